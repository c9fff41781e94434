// Records stay in byte buffers from the map's output to the reduce's input. None is ever an object.

/** Takes records whose key and value are ranges of bytes, and is done with the bytes when it returns. */
export interface RecordSink {
  write(
    key: Buffer,
    keyStart: number,
    keyEnd: number,
    value: Buffer,
    valueStart: number,
    valueEnd: number,
  ): void;
}

/** Sorted records, a key at a time. The key holds until `nextKey`, and the value until either call. */
export interface KeyGroups {
  nextKey(): boolean;
  readonly key: Buffer;
  readonly keyStart: number;
  readonly keyEnd: number;
  nextValue(): boolean;
  readonly value: Buffer;
  readonly valueStart: number;
  readonly valueEnd: number;
}

/** Reduces one partition of one spill. */
export type Combiner = (groups: KeyGroups, sink: RecordSink) => void;

export function copyGroups(groups: KeyGroups, sink: RecordSink): void {
  while (groups.nextKey()) {
    while (groups.nextValue()) {
      sink.write(
        groups.key,
        groups.keyStart,
        groups.keyEnd,
        groups.value,
        groups.valueStart,
        groups.valueEnd,
      );
    }
  }
}

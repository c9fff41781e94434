import type { SortBuffer } from "./sort-buffer.js";

/** Where a map's records go when the job has reducers. */
export interface MapOutput {
  add(
    partition: number,
    key: Buffer,
    keyStart: number,
    keyEnd: number,
    value: Buffer,
    valueStart: number,
    valueEnd: number,
  ): void;
  close(): void;
}

/** Fills the buffer, and has `spill` drain it each time it is full and at the end. */
export function bufferedOutput(buffer: SortBuffer, spill: () => void): MapOutput {
  return {
    add(partition, key, keyStart, keyEnd, value, valueStart, valueEnd) {
      while (!buffer.add(partition, key, keyStart, keyEnd, value, valueStart, valueEnd)) spill();
    },
    close() {
      if (!buffer.isEmpty) spill();
    },
  };
}

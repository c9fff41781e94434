import { ByteBuilder } from "../support/bytes.js";
import type { RecordBatch } from "./line-splitter.js";
import type { Convert } from "./writables.js";

/** Records that have keys. Key `i` is `data[keyStarts[i], starts[i])`, and its value follows it. */
export class PairBatch implements RecordBatch {
  count = 0;
  readonly keyStarts: number[] = [];
  readonly starts: number[] = [];
  readonly ends: number[] = [];
  readonly offsets: number[] = [];
  private readonly bytes = new ByteBuilder();

  get data(): Buffer {
    return this.bytes.bytes;
  }

  get size(): number {
    return this.bytes.length;
  }

  clear(): void {
    this.count = this.bytes.length = 0;
  }

  addKey(offset: number, convert: Convert, bytes: Buffer, start: number, end: number): void {
    this.offsets[this.count] = offset;
    this.keyStarts[this.count] = this.size;
    convert(bytes, start, end, this.bytes);
  }

  addValue(convert: Convert, bytes: Buffer, start: number, end: number): void {
    this.starts[this.count] = this.size;
    convert(bytes, start, end, this.bytes);
    this.ends[this.count++] = this.size;
  }
}

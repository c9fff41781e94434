import { readSync } from "node:fs";
import { SplitwrightError } from "../../core/support/errors.js";
import type { BufferedFile } from "../buffered-file.js";
import { ByteBuilder, int32At, sameBytes } from "../../support/bytes.js";
import type { KeyGroups, RecordSink } from "../sort/record-groups.js";

// Hadoop Streaming's "rawbytes": each key and each value follows its length, so any bytes can pass.
// A key in the shuffle begins with bytes that make BinaryPartitioner choose the partition that we chose.

export const PARTITION_PREFIX_BYTES = 4;

/** Four base-31 digits hash to 31^4 plus their value. */
const DIGITS_RANGE = 31 ** PARTITION_PREFIX_BYTES;

export class RawWriter implements RecordSink {
  partition = 0;

  constructor(
    private readonly output: BufferedFile,
    private readonly reducers: number,
  ) {
    if (reducers > DIGITS_RANGE) {
      throw new SplitwrightError(
        "BAD_CONF_VALUE",
        `a module cannot have more than ${DIGITS_RANGE} reducers.`,
      );
    }
  }

  write(
    key: Buffer,
    keyStart: number,
    keyEnd: number,
    value: Buffer,
    valueStart: number,
    valueEnd: number,
  ): void {
    const { output, reducers } = this;
    const digits = (this.partition + reducers - (DIGITS_RANGE % reducers)) % reducers;
    output.int32(PARTITION_PREFIX_BYTES + keyEnd - keyStart);
    for (let unit = DIGITS_RANGE / 31; unit >= 1; unit /= 31) output.byte(Math.floor(digits / unit) % 31);
    output.append(key, keyStart, keyEnd);
    output.int32(valueEnd - valueStart);
    output.append(value, valueStart, valueEnd);
    output.flushIfFull();
  }
}

/** After `next`, the key is `bytes[keyStart, keyEnd)` and the value `bytes[valueStart, valueEnd)`. */
export class RawReader {
  bytes = Buffer.allocUnsafeSlow(1 << 17);
  keyStart = 0;
  keyEnd = 0;
  valueStart = 0;
  valueEnd = 0;
  private limit = 0;

  constructor(private readonly descriptor: number) {}

  next(): boolean {
    if (!this.have(4)) return false;
    const keyLength = int32At(this.bytes, this.valueEnd);
    this.have(8 + keyLength);
    const valueLength = int32At(this.bytes, this.valueEnd + 4 + keyLength);
    this.have(8 + keyLength + valueLength);
    this.keyStart = this.valueEnd + 4;
    this.keyEnd = this.keyStart + keyLength;
    this.valueStart = this.keyEnd + 4;
    this.valueEnd = this.valueStart + valueLength;
    return true;
  }

  /** Reads until `count` bytes lie past the last record. False if the input ends with that record. */
  private have(count: number): boolean {
    if (this.valueEnd + count <= this.limit) return true;
    const old = this.bytes;
    if (count > old.length) this.bytes = Buffer.allocUnsafeSlow(count);
    this.limit = old.copy(this.bytes, 0, this.valueEnd, this.limit);
    this.valueEnd = 0;
    while (this.limit < count) {
      const read = readSync(this.descriptor, this.bytes, this.limit, this.bytes.length - this.limit, null);
      if (read === 0 && this.limit === 0) return false;
      if (read === 0) throw new SplitwrightError("DAMAGED_DATA", "the task's input ends inside a record.");
      this.limit += read;
    }
    return true;
  }
}

/** A reducer's input, in which equal keys follow each other. */
export class RawGroups implements KeyGroups {
  private readonly keyCopy = new ByteBuilder();
  key = this.keyCopy.bytes;
  readonly keyStart = PARTITION_PREFIX_BYTES;
  keyEnd = 0;
  value = this.key;
  valueStart = 0;
  valueEnd = 0;
  private state: "between" | "first" | "within" | "ended";

  constructor(private readonly reader: RawReader) {
    this.state = reader.next() ? "between" : "ended";
  }

  nextKey(): boolean {
    while (this.nextValue());
    if (this.state === "ended") return false;
    const { keyCopy, reader } = this;
    keyCopy.length = 0;
    keyCopy.append(reader.bytes, reader.keyStart, reader.keyEnd);
    this.key = keyCopy.bytes;
    this.keyEnd = keyCopy.length;
    this.state = "first";
    return true;
  }

  nextValue(): boolean {
    const { reader, keyEnd } = this;
    if (this.state === "first") this.state = "within";
    else if (this.state === "within") {
      if (!reader.next()) this.state = "ended";
      else if (
        reader.keyEnd - reader.keyStart !== keyEnd ||
        !sameBytes(reader.bytes, reader.keyStart, this.key, 0, keyEnd)
      ) {
        this.state = "between";
      }
    }
    this.value = reader.bytes;
    this.valueStart = reader.valueStart;
    this.valueEnd = reader.valueEnd;
    return this.state === "within";
  }
}

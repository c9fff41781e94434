import { SplitwrightError } from "../core/support/errors.js";
import { WireBytes } from "../core/support/wire-bytes.js";

/** For callers in Node, which want a Buffer. */
export class WireWriter extends WireBytes {
  override finish(): Buffer {
    return Buffer.from(super.finish().buffer);
  }
}

/** Checks every read against the end of the data; `name` is what its errors blame. */
export class WireReader {
  private readonly data: Buffer;
  position = 0;

  constructor(
    data: Uint8Array,
    private readonly name: string,
  ) {
    this.data = Buffer.from(data.buffer, data.byteOffset, data.length);
  }

  get remaining(): number {
    return this.data.length - this.position;
  }

  damaged(cause: string): SplitwrightError {
    return new SplitwrightError(
      "DAMAGED_DATA",
      `${this.name} is damaged at byte ${this.position}: ${cause}.`,
      { cure: "Copy or write it again." },
    );
  }

  bytes(count: number): Buffer {
    const start = this.skip(count);
    return this.data.subarray(start, start + count);
  }

  int32(): number {
    return this.data.readInt32BE(this.skip(4));
  }

  int64(): number {
    const start = this.skip(8);
    return this.exact(this.data.readInt32BE(start) * 2 ** 32 + this.data.readUInt32BE(start + 4));
  }

  vlong(): number {
    const marker = this.data.readInt8(this.skip(1));
    if (marker >= -112) return marker;
    const negative = marker < -120;
    let value = 0;
    for (let at = this.skip((negative ? -120 : -112) - marker); at < this.position; at++) {
      value = value * 256 + this.data[at];
    }
    return this.exact(negative ? -value - 1 : value);
  }

  text(): string {
    const start = this.skip(this.vlong());
    return this.data.toString("utf8", start, this.position);
  }

  private skip(count: number): number {
    if (count < 0) throw this.damaged(`a length is negative (${count})`);
    if (count > this.remaining) throw this.damaged("it is cut short");
    this.position += count;
    return this.position - count;
  }

  private exact(value: number): number {
    if (!Number.isSafeInteger(value)) throw this.damaged("a number is past 2^53");
    return value;
  }
}

import { MalformedProto } from "../../support/protobuf.js";

// The run-length encodings of ORC's streams. Each generator runs on until its stream ends, and then throws.

export type Values<Value> = Generator<Value, never>;

/** The widths in bits that version 2 packs numbers in, by their five-bit codes. */
const WIDTHS = [...Array.from({ length: 24 }, (_, code) => code + 1), 26, 28, 30, 32, 40, 48, 56, 64];
const MIN_RUN = 3;

/** Reads one stream, and decompresses a chunk only when it gets there. */
export class OrcStream {
  private readonly chunks: Iterator<Uint8Array>;
  private chunk: Buffer = Buffer.alloc(0);
  private at = 0;
  private current = 0;
  private bitsLeft = 0;

  constructor(chunks: Iterable<Uint8Array>) {
    this.chunks = chunks[Symbol.iterator]();
  }

  /** Drops what `bits` left of the byte before. */
  byte(): number {
    this.bitsLeft = 0;
    this.refill();
    return this.chunk[this.at++];
  }

  /** A big-endian number. */
  bits(count: number): number {
    let value = 0;
    while (count > 0) {
      if (this.bitsLeft === 0) [this.current, this.bitsLeft] = [this.byte(), 8];
      const taken = Math.min(count, this.bitsLeft);
      value = value * (1 << taken) + ((this.current >> (this.bitsLeft -= taken)) & ((1 << taken) - 1));
      count -= taken;
    }
    return exact(value);
  }

  packed(count: number, width: number): number[] {
    const values = Array.from({ length: count }, () => this.bits(width));
    this.bitsLeft = 0;
    return values;
  }

  varint(): number {
    for (let value = 0, scale = 1; scale <= 2 ** 63; scale *= 128) {
      const byte = this.byte();
      value += (byte & 127) * scale;
      if (byte < 128) return exact(value);
    }
    throw new MalformedProto();
  }

  text(length: number): string {
    if (length <= this.chunk.length - this.at)
      return this.chunk.toString("utf8", this.at, (this.at += length));
    return Buffer.from(Array.from({ length }, () => this.byte())).toString();
  }

  private refill(): void {
    while (this.at === this.chunk.length) {
      const { done, value } = this.chunks.next();
      if (done) throw new MalformedProto();
      [this.chunk, this.at] = [Buffer.from(value.buffer, value.byteOffset, value.length), 0];
    }
  }
}

function exact(value: number): number {
  if (value > Number.MAX_SAFE_INTEGER) throw new MalformedProto();
  return value;
}

function fromZigzag(value: number): number {
  return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
}

export function* booleans(stream: OrcStream): Values<boolean> {
  for (;;) {
    const control = stream.byte();
    const repeated = control < 128 ? stream.byte() : undefined;
    for (let count = control < 128 ? control + MIN_RUN : 256 - control; count > 0; count--) {
      const byte = repeated ?? stream.byte();
      for (let bit = 128; bit > 0; bit >>= 1) yield (byte & bit) !== 0;
    }
  }
}

export function* integers(stream: OrcStream, version: 1 | 2, isSigned: boolean): Values<number> {
  const signed = isSigned ? fromZigzag : (value: number) => value;
  for (;;) yield* (version === 1 ? runOfVersion1 : runOfVersion2)(stream, signed);
}

function steps(count: number, first: number, step: number): number[] {
  return Array.from({ length: count }, (_, index) => first + index * step);
}

function runOfVersion1(stream: OrcStream, signed: (value: number) => number): number[] {
  const control = stream.byte();
  if (control >= 128) return Array.from({ length: 256 - control }, () => signed(stream.varint()));
  const step = (stream.byte() << 24) >> 24;
  return steps(control + MIN_RUN, signed(stream.varint()), step);
}

function runOfVersion2(stream: OrcStream, signed: (value: number) => number): number[] {
  const [SHORT_REPEAT, DIRECT, PATCHED_BASE] = [0, 1, 2];
  const header = stream.byte();
  const kind = header >> 6;
  if (kind === SHORT_REPEAT) {
    return steps((header & 7) + MIN_RUN, signed(stream.bits(8 * (((header >> 3) & 7) + 1))), 0);
  }
  const code = (header >> 1) & 31;
  const count = (((header & 1) << 8) | stream.byte()) + 1;
  if (kind === DIRECT) return stream.packed(count, WIDTHS[code]).map(signed);
  if (kind === PATCHED_BASE) return patchedRun(stream, count, WIDTHS[code]);

  // Differences: the first in full, and the others with its sign. The code 0 means that all are the same.
  const first = signed(stream.varint());
  const step = fromZigzag(stream.varint());
  if (code === 0) return steps(count, first, step);
  if (count < 2) throw new MalformedProto();
  let last = first + step;
  return [first, last, ...stream.packed(count - 2, WIDTHS[code]).map((by) => (last += step < 0 ? -by : by))];
}

/** Distances from a base. The few that need more than `width` bits get their upper bits from a list of patches. */
function patchedRun(stream: OrcStream, count: number, width: number): number[] {
  const baseBits = 8 * (stream.bits(3) + 1);
  const patchWidth = WIDTHS[stream.bits(5)];
  const gapWidth = stream.bits(3) + 1;
  const patches = stream.bits(5);
  const base = (stream.bits(1) ? -1 : 1) * stream.bits(baseBits - 1);
  const values = stream.packed(count, width);
  const entryWidth = WIDTHS.find((bits) => bits >= gapWidth + patchWidth);
  if (entryWidth === undefined) throw new MalformedProto();
  for (let patch = 0, at = 0; patch < patches; patch++) {
    if ((at += stream.bits(entryWidth - patchWidth)) >= count) throw new MalformedProto();
    values[at] = exact(values[at] + stream.bits(patchWidth) * 2 ** width);
  }
  return values.map((value) => base + value);
}

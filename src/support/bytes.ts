// Keys and values are mostly a few bytes long, and for those a loop beats a call into Node's native code.
const SHORT = 32;
const charCodes = Array.from({ length: SHORT + 1 }, (_, length) => new Array<number>(length).fill(0));

export function copyBytes(from: Uint8Array, start: number, end: number, to: Uint8Array, at: number): void {
  if (end - start > SHORT) to.set(from.subarray(start, end), at);
  else while (start < end) to[at++] = from[start++];
}

/** From the end, because sorted neighbours share their beginnings. */
export function sameBytes(
  a: Uint8Array,
  aStart: number,
  b: Uint8Array,
  bStart: number,
  length: number,
): boolean {
  while (--length >= 0) if (a[aStart + length] !== b[bStart + length]) return false;
  return true;
}

export function decodeUtf8(bytes: Buffer, start: number, end: number): string {
  if (end - start <= SHORT) {
    const codes = charCodes[end - start];
    let bits = 0;
    for (let at = start; at < end; at++) bits |= codes[at - start] = bytes[at];
    if (bits < 0x80) return String.fromCharCode.apply(null, codes);
  }
  return bytes.toString("utf8", start, end);
}

/** Hadoop's hash of a Text, over signed bytes, when `hash` starts at 1. */
export function hashBytes(bytes: Uint8Array, start: number, end: number, hash: number = 1): number {
  for (let at = start; at < end; at++) hash = (Math.imul(hash, 31) + ((bytes[at] << 24) >> 24)) | 0;
  return hash;
}

export function partitionOfHash(hash: number, reducers: number): number {
  return (hash & 0x7fffffff) % reducers;
}

/** A buffer that grows as bytes are appended, to be emptied and used again. */
export class ByteBuilder {
  bytes: Buffer;
  length = 0;

  constructor(capacity: number = 256) {
    this.bytes = Buffer.allocUnsafeSlow(capacity);
  }

  /** Makes room for `count` more bytes. */
  reserve(count: number): void {
    if (this.length + count <= this.bytes.length) return;
    const larger = Buffer.allocUnsafeSlow(Math.max(this.length + count, this.bytes.length * 2));
    this.bytes.copy(larger, 0, 0, this.length);
    this.bytes = larger;
  }

  byte(value: number): void {
    this.reserve(1);
    this.bytes[this.length++] = value;
  }

  int32(value: number): void {
    this.reserve(4);
    const { bytes, length } = this;
    bytes[length] = value >> 24;
    bytes[length + 1] = value >> 16;
    bytes[length + 2] = value >> 8;
    bytes[length + 3] = value;
    this.length = length + 4;
  }

  append(from: Uint8Array, start: number = 0, end: number = from.length): void {
    this.reserve(end - start);
    copyBytes(from, start, end, this.bytes, this.length);
    this.length += end - start;
  }

  text(value: string): void {
    const count = value.length;
    if (count <= SHORT) {
      this.reserve(count);
      const { bytes, length } = this;
      let bits = 0;
      for (let index = 0; index < count; index++) bits |= bytes[length + index] = value.charCodeAt(index);
      if (bits < 0x80) {
        this.length = length + count;
        return;
      }
    }
    this.reserve(count * 3);
    this.length += this.bytes.write(value, this.length);
  }

  /** Valid until the next change. */
  view(): Buffer {
    return this.bytes.subarray(0, this.length);
  }
}

export function int32At(bytes: Uint8Array, at: number): number {
  return (bytes[at] << 24) | (bytes[at + 1] << 16) | (bytes[at + 2] << 8) | bytes[at + 3];
}

export function asBuffer({ buffer, byteOffset, byteLength }: Uint8Array): Buffer {
  return Buffer.from(buffer, byteOffset, byteLength);
}

/** Like `target.set(source, at)`, which copies byte by byte when either is shared and they are not aligned. */
export function copyInto(target: Uint8Array, at: number, source: Uint8Array): void {
  if (source.length < 64) target.set(source, at);
  else asBuffer(target).fill(source, at, at + source.length);
}

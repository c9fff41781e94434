// A bzip2 stream is "BZh" and a level, then blocks, then an end marker with a checksum. Blocks and the end
// marker begin with 48 fixed bits at any bit position, and nothing says how long a block is.

export const MARKER_BITS = 48;
export const CHECKSUM_BITS = 32;
export const STREAM_HEADER_BYTES = 4;
/** A marker touches at most this many bytes. */
export const MARKER_SPAN_BYTES = 7;

const BLOCK_MARKER = 0x314159265359n;
const END_MARKER = 0x177245385090n;

export interface Marker {
  readonly bit: number;
  readonly startsBlock: boolean;
}

/** For each marker and alignment, the five whole bytes that follow the marker's first byte. */
const PATTERNS = [BLOCK_MARKER, END_MARKER].flatMap((marker) =>
  Array.from({ length: 8 }, (_, shift) => {
    const middle = Buffer.alloc(5);
    middle.writeUIntBE(Number((marker >> BigInt(shift)) & 0xff_ffff_ffffn), 0, 5);
    return { marker, shift, middle };
  }),
);

/** Up to 48 bits; those past the end read as zero. */
export function bitsAt(bytes: Uint8Array, bit: number, count: number): number {
  let value = 0;
  for (const end = bit + count; bit < end; bit++)
    value = value * 2 + ((bytes[bit >> 3] >> (7 - (bit & 7))) & 1);
  return value;
}

function putBits(bytes: Uint8Array, bit: number, count: number, value: number): void {
  for (; count-- > 0; bit++) {
    const mask = 0x80 >> (bit & 7);
    bytes[bit >> 3] = Math.floor(value / 2 ** count) % 2 ? bytes[bit >> 3] | mask : bytes[bit >> 3] & ~mask;
  }
}

/** In order, all that looks like a marker and begins in the first `length` of `bytes`, which lie at `offset`. */
export function findMarkers(bytes: Buffer, length: number, offset: number): Marker[] {
  const markers: Marker[] = [];
  for (const { marker, shift, middle } of PATTERNS) {
    for (let at = 0; (at = bytes.indexOf(middle, at + 1)) > 0 && at <= length;) {
      const bit = (at - 1) * 8 + shift;
      if (bitsAt(bytes, bit, MARKER_BITS) !== Number(marker)) continue;
      markers.push({ bit: offset * 8 + bit, startsBlock: marker === BLOCK_MARKER });
    }
  }
  return markers.sort((a, b) => a.bit - b.bit);
}

/** Wraps the block of `count` bits that begins `shift` bits into `bytes`, so that any decoder can read it. */
export function streamOfBlock(bytes: Uint8Array, shift: number, count: number): Buffer {
  const end = STREAM_HEADER_BYTES * 8 + count;
  const stream = Buffer.alloc(Math.ceil((end + MARKER_BITS + CHECKSUM_BITS) / 8));
  stream.write("BZh9");
  for (let at = 0; at * 8 < count; at++) {
    stream[STREAM_HEADER_BYTES + at] = (bytes[at] << shift) | (bytes[at + 1] >> (8 - shift));
  }
  putBits(stream, end, MARKER_BITS, Number(END_MARKER));
  putBits(stream, end + MARKER_BITS, CHECKSUM_BITS, bitsAt(bytes, shift + MARKER_BITS, CHECKSUM_BITS));
  return stream;
}

/** A stream's checksum so far, after one more block. */
export function addChecksum(stream: number, block: number): number {
  return (((stream << 1) | (stream >>> 31)) ^ block) >>> 0;
}

/** Joins streams of one block each into a single stream, which some readers insist on. */
export class StreamJoiner {
  /** What has not been handed out: the header at first, then the bits that do not fill a byte. */
  private held = Buffer.from("BZh9");
  private heldBits = STREAM_HEADER_BYTES * 8;
  private checksum = 0;

  add(stream: Buffer): Buffer {
    const tail = stream.length - MARKER_SPAN_BYTES - CHECKSUM_BITS / 8;
    const end = findMarkers(stream.subarray(tail), MARKER_SPAN_BYTES, tail).at(-1)!.bit;
    const block = stream.subarray(STREAM_HEADER_BYTES);
    this.checksum = addChecksum(this.checksum, bitsAt(block, MARKER_BITS, CHECKSUM_BITS));
    return this.append(block, end - STREAM_HEADER_BYTES * 8);
  }

  finish(): Buffer {
    const trailer = Buffer.alloc((MARKER_BITS + CHECKSUM_BITS) / 8);
    putBits(trailer, 0, MARKER_BITS, Number(END_MARKER));
    putBits(trailer, MARKER_BITS, CHECKSUM_BITS, this.checksum);
    return Buffer.concat([this.append(trailer, trailer.length * 8), this.held]);
  }

  /** Returns the bytes that are whole by now. */
  private append(bytes: Buffer, count: number): Buffer {
    const [first, shift, total] = [this.heldBits >> 3, this.heldBits & 7, this.heldBits + count];
    const joined = Buffer.alloc((total >> 3) + 2);
    this.held.copy(joined);
    for (let at = 0; at * 8 < count; at++) {
      joined[first + at] |= bytes[at] >> shift;
      joined[first + at + 1] = bytes[at] << (8 - shift);
    }
    putBits(joined, total, 8, 0);
    this.heldBits = total & 7;
    this.held = joined.subarray(total >> 3, Math.ceil(total / 8));
    return joined.subarray(0, total >> 3);
  }
}

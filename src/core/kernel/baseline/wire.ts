// The twin of assembly/wire.ts, on a DataView. Each returns the position after what it wrote, and may
// scribble on the 8 bytes that follow.

const HIGH_WORD = 2 ** -32;

export function viewOf(bytes: Uint8Array): DataView {
  // Takes in the slack that follows every column.
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length + 8);
}

/** One column of bytes, for fields of every width. */
export function viewsOf(bytes: Uint8Array): {
  halves: Uint16Array;
  words: Uint32Array;
  doubles: Float64Array;
  view: DataView;
} {
  const { buffer, byteOffset, length } = bytes;
  return {
    halves: new Uint16Array(buffer, byteOffset, length >>> 1),
    words: new Uint32Array(buffer, byteOffset, length >>> 2),
    doubles: new Float64Array(buffer, byteOffset, length >>> 3),
    view: viewOf(bytes),
  };
}

/**
 * Copies UTF-8 as doubles, the widest move that JavaScript has. No eight bytes of UTF-8 spell a NaN, whose
 * bits an engine might change, so the last move overlaps the one before rather than read past the text.
 */
export function copyText(out: DataView, at: number, source: DataView, from: number, count: number): number {
  if (count < 8) {
    out.setInt32(at, source.getInt32(from, true), true);
    out.setInt32(at + 4, source.getInt32(from + 4, true), true);
    return at + count;
  }
  const last = count - 8;
  for (let done = 0; done < last; done += 8)
    out.setFloat64(at + done, source.getFloat64(from + done, true), true);
  out.setFloat64(at + last, source.getFloat64(from + last, true), true);
  return at + count;
}

export function writeInt64(out: DataView, at: number, value: number): number {
  out.setInt32(at, value * HIGH_WORD);
  out.setInt32(at + 4, value);
  return at + 8;
}

/** For values that are not negative. */
export function writeVLong(out: DataView, at: number, value: number): number {
  if (value < 128) {
    out.setUint8(at, value);
    return at + 1;
  }
  const isLong = value >= 2 ** 32;
  const lead = isLong ? (value * HIGH_WORD) | 0 : value | 0;
  const unusedBits = Math.clz32(lead) & 24;
  const leadBytes = 4 - (unusedBits >> 3);
  out.setInt32(at + 1, lead << unusedBits);
  if (isLong) out.setInt32(at + 1 + leadBytes, value);
  const bytes = isLong ? leadBytes + 4 : leadBytes;
  out.setUint8(at, 0x90 - bytes);
  return at + 1 + bytes;
}

// Hadoop's Writable primitives. Each returns the address after what it wrote, and may scribble on the
// 32 bytes that follow: output goes front to back, and every column ends in slack.

export function copyBytes(out: usize, from: usize, count: usize): usize {
  let done: usize = 0;
  do {
    v128.store(out + done, v128.load(from + done));
    v128.store(out + done, v128.load(from + done, 16), 16);
    done += 32;
  } while (done < count);
  return out + count;
}

/** WebAssembly has no byte swap, but a shuffle does it in one instruction. */
function bigEndian(value: u64): v128 {
  const lanes = i64x2.splat(value);
  return i8x16.shuffle(lanes, lanes, 7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8);
}

export function writeInt32(out: usize, value: u32): usize {
  store<u32>(out, bswap<u32>(value));
  return out + 4;
}

export function writeInt64(out: usize, value: u64): usize {
  v128.store64_lane(out, bigEndian(value), 0);
  return out + 8;
}

/** For values that are not negative. */
export function writeVLong(out: usize, value: u64): usize {
  if (value < 128) {
    store<u8>(out, <u8>value);
    return out + 1;
  }
  const unusedBits = clz<u64>(value) & 56;
  const bytes: u32 = 8 - <u32>(unusedBits >> 3);
  store<u8>(out, <u8>(0x90 - bytes));
  v128.store64_lane(out, bigEndian(value << unusedBits), 0, 1);
  return out + 1 + bytes;
}

/** Copies in steps of 16 bytes, and so scribbles on at most 15. */
export function copyShort(out: usize, from: usize, count: usize): void {
  for (let done: usize = 0; done < count; done += 16) v128.store(out + done, v128.load(from + done));
}

/** A Hadoop Text made of two parts. */
export function writeJoined(out: usize, head: usize, headSize: usize, tail: usize, tailSize: usize): usize {
  out = inline.always(writeVLong(out, headSize + tailSize));
  return inline.always(copyBytes(inline.always(copyBytes(out, head, headSize)), tail, tailSize));
}

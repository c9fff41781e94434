const LF: i8 = 0x0a;
const CR: i8 = 0x0d;

export function findGroupStarts(
  bytes: usize,
  count: u32,
  linesPerGroup: u32,
  lines: usize,
  starts: usize,
): u32 {
  const lf = i8x16.splat(LF);
  const cr = i8x16.splat(CR);
  let left = linesPerGroup - load<u32>(lines);
  let found: u32 = 0;
  for (let at: u32 = 0; at < count; at += 16) {
    const before = v128.load(bytes + at);
    const loneCr = v128.and(i8x16.eq(before, cr), i8x16.ne(v128.load(bytes + at, 1), lf));
    let lineStarts = <u32>i8x16.bitmask(v128.or(i8x16.eq(before, lf), loneCr));
    if (count - at < 16) lineStarts &= (1 << (count - at)) - 1;
    if (popcnt(lineStarts) < left) {
      left -= popcnt(lineStarts);
      continue;
    }
    for (; lineStarts != 0; lineStarts &= lineStarts - 1) {
      if (--left > 0) continue;
      store<u32>(starts + 4 * found++, at + ctz(lineStarts));
      left = linesPerGroup;
    }
  }
  store<u32>(lines, linesPerGroup - left);
  return found;
}

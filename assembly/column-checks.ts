import { f64At, u32At } from "./memory";

// What a snapshot's columns must prove. Each goes by vectors for as long as it can.

export function areBelow(values: usize, count: u32, width: u32, limit: f64): bool {
  const end = values + usize(count) * width;
  let most = i32x4.splat(0);
  for (; values + 16 <= end; values += 16)
    most = width == 2 ? i16x8.max_u(most, v128.load(values)) : i32x4.max_u(most, v128.load(values));
  if (width == 2) most = i32x4.max_u(i32x4.extend_low_i16x8_u(most), i32x4.extend_high_i16x8_u(most));
  let greatest = max<u32>(
    max<u32>(i32x4.extract_lane(most, 0), i32x4.extract_lane(most, 1)),
    max<u32>(i32x4.extract_lane(most, 2), i32x4.extract_lane(most, 3)),
  );
  for (; values < end; values += width)
    greatest = max(greatest, width == 2 ? u32(load<u16>(values)) : load<u32>(values));
  return count == 0 || f64(greatest) < limit;
}

export function neverFall(values: usize, count: u32): bool {
  let falls = i32x4.splat(0);
  let index: u32 = 0;
  for (; index + 4 < count; index += 4) {
    const at = values + (usize(index) << 2);
    falls = v128.or(falls, i32x4.gt_u(v128.load(at), v128.load(at, 4)));
  }
  for (; index + 1 < count; index++) if (u32At(values, index) > u32At(values, index + 1)) return false;
  return !v128.any_true(falls);
}

export function areSizes(values: usize, count: u32): bool {
  const limit = f64x2.splat(9007199254740992);
  let sound = i32x4.splat(-1);
  let signs = i32x4.splat(0);
  for (let index: u32 = 0; index < count; index += 2) {
    const pair =
      index + 1 < count ? v128.load(values + (usize(index) << 3)) : f64x2.splat(f64At(values, index));
    sound = v128.and(sound, v128.and(f64x2.eq(f64x2.floor(pair), pair), f64x2.lt(pair, limit)));
    signs = v128.or(signs, pair);
  }
  return i64x2.all_true(sound) && i64x2.bitmask(signs) == 0;
}

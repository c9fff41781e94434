// Checks on columns that come from outside. Each looks at elements [from, to) and nothing past them.
// The twin is src/kernel/baseline/column-checks.ts.

import { f64At, u32At } from "./memory";

const MAX_SIZE: f64 = 9007199254740991;

export function allBelow(column: usize, from: u32, to: u32, mask: u32, limit: u32): bool {
  let refused = i32x4.splat(0);
  for (; to - from >= 4; from += 4) {
    const values = v128.and(v128.load(column + usize(from) * 4), i32x4.splat(mask));
    refused = v128.or(refused, i32x4.ge_u(values, i32x4.splat(limit)));
  }
  for (; from < to; from++) if ((u32At(column, from) & mask) >= limit) return false;
  return !v128.any_true(refused);
}

export function noneFall(column: usize, from: u32, to: u32, strictly: bool): bool {
  let index = max(from, 1);
  const equalRefused = i32x4.splat(strictly ? -1 : 0);
  let refused = i32x4.splat(0);
  for (; index + 4 <= to; index += 4) {
    const before = v128.load(column + usize(index - 1) * 4);
    const values = v128.load(column + usize(index) * 4);
    refused = v128.or(
      refused,
      v128.or(i32x4.lt_u(values, before), v128.and(i32x4.eq(values, before), equalRefused)),
    );
  }
  for (; index < to; index++) {
    if (u64(u32At(column, index)) < u64(u32At(column, index - 1)) + u64(strictly)) return false;
  }
  return !v128.any_true(refused);
}

export function areSizes(column: usize, from: u32, to: u32): bool {
  for (; from < to; from++) {
    // As unsigned bits, negative numbers, minus zero and NaN all lie above the limit.
    const value = f64At(column, from);
    if (reinterpret<u64>(value) > reinterpret<u64>(MAX_SIZE) || floor(value) != value) return false;
  }
  return true;
}

export function blocksCover(fileLength: usize, firstBlock: usize, blockEnd: usize, from: u32, to: u32): bool {
  for (let file = from; file < to; file++) {
    const first = u32At(firstBlock, file);
    const limit = u32At(firstBlock, file + 1);
    if (first == limit) continue;
    for (let block = first + 1; block < limit; block++) {
      if (f64At(blockEnd, block) < f64At(blockEnd, block - 1)) return false;
    }
    if (f64At(blockEnd, limit - 1) < f64At(fileLength, file)) return false;
  }
  return true;
}

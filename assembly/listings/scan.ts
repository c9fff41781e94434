// Scans for the listing decoders. Their text ends in a line feed and no scan passes one, so the only reads
// beyond the text are the tails of vector loads, which the slack after every column covers.

export const LF: u8 = 0x0a;
export const CR: u8 = 0x0d;
export const SPACE: u8 = 0x20;
export const COMMA: u8 = 0x2c;
export const DOT: u8 = 0x2e;
export const SLASH: u8 = 0x2f;
export const COLON: u8 = 0x3a;
export const OPEN_BRACKET: u8 = 0x5b;
export const CLOSE_BRACKET: u8 = 0x5d;

/** No text lies at address 0. */
export const FAILED: usize = 0;
/** Stands in the block-size column until the whole listing has been seen. */
export const UNKNOWN_BLOCK_SIZE: f64 = -1;
/** Numbers this short are exact as doubles, and so is the sum of two. Longer ones are left to TypeScript. */
export const MAX_DIGITS: usize = 15;

/** What passes between a decoder and src/core/kernel/line-decoder.ts, beside the rows. */
@unmanaged
export class LineCounts {
  /** Out: the number of lines decoded. */
  lines!: i32;
  /** In and out, for fsck: how many block lines of the last file are still to come. */
  blocksDue!: i32;
}

function equalTo(bytes: v128, byte: u8): v128 {
  return i8x16.eq(bytes, i8x16.splat(byte));
}

/** The first `one`, `other` or line feed from `at` on. */
export function findEither(at: usize, one: u8, other: u8): usize {
  while (true) {
    const bytes = v128.load(at);
    const found = i8x16.bitmask(
      v128.or(v128.or(equalTo(bytes, one), equalTo(bytes, other)), equalTo(bytes, LF)),
    );
    if (found != 0) return at + ctz(found);
    at += 16;
  }
}

export function find(at: usize, byte: u8): usize {
  return inline.always(findEither(at, byte, byte));
}

/** The first `one`, `other` or control character from `at` on. */
export function findEitherOrControl(at: usize, one: u8, other: u8): usize {
  while (true) {
    const bytes = v128.load(at);
    const control = i8x16.lt_u(bytes, i8x16.splat(SPACE));
    const found = i8x16.bitmask(v128.or(v128.or(equalTo(bytes, one), equalTo(bytes, other)), control));
    if (found != 0) return at + ctz(found);
    at += 16;
  }
}

export function isDigit(byte: u8): bool {
  return u32(byte) - 0x30 < 10;
}

/** The value of the digits that `readDigits` last passed. */
export let digitsValue: f64 = 0;

/** The address after the digits at `at`; FAILED if there are none, or too many. */
export function readDigits(at: usize): usize {
  if (at == FAILED) return FAILED;
  const start = at;
  let value: i64 = 0;
  for (; isDigit(load<u8>(at)); at++) value = value * 10 + (load<u8>(at) & 15);
  digitsValue = f64(value);
  return at - start - 1 < MAX_DIGITS ? at : FAILED;
}

/** Whether the bytes at `at` spell `literal`: ASCII, of at most 32 characters, and without a line feed. */
function matches(at: usize, literal: string): bool {
  // A string is a run of 16-bit units, which narrow to bytes.
  const units = changetype<usize>(literal);
  let same = i8x16.bitmask(i8x16.eq(v128.load(at), narrowed(units)));
  if (lengthOf(literal) > 16) same |= i8x16.bitmask(i8x16.eq(v128.load(at, 16), narrowed(units + 32))) << 16;
  return ctz(~same) >= lengthOf(literal);
}

/** A string's size in bytes precedes it. The compiler cannot inline `String#length` under `inline.always`. */
export function lengthOf(literal: string): i32 {
  return load<i32>(changetype<usize>(literal) - 4) >> 1;
}

function narrowed(units: usize): v128 {
  return i8x16.narrow_i16x8_u(v128.load(units), v128.load(units, 16));
}

/** The address after `literal` if it stands at `at`, else FAILED. Failure carries through a chain of calls. */
export function after(at: usize, literal: string): usize {
  return at != FAILED && inline.always(matches(at, literal)) ? at + lengthOf(literal) : FAILED;
}

/** The start of the next line if only a line end is at `at`, else FAILED. */
export function afterLineEnd(at: usize): usize {
  if (at == FAILED) return FAILED;
  if (load<u8>(at) == CR) at++;
  return load<u8>(at) == LF ? at + 1 : FAILED;
}

function isLowerCase(byte: u8): bool {
  return u32(byte) - 0x61 < 26;
}

/** True only of a path, in [at, end), that `normalizePath` would leave alone. */
export function isTidyPath(at: usize, end: usize): bool {
  if (end <= at || load<u8>(end - 1) == SLASH) return false;
  if (isLowerCase(load<u8>(at))) {
    while (isLowerCase(load<u8>(at)) || isDigit(load<u8>(at))) at++;
    if (load<u8>(at++) != COLON) return false;
    if (load<u8>(at) == SLASH && load<u8>(at, 1) == SLASH) at++;
  }
  if (at >= end || load<u8>(at) != SLASH) return false;
  for (; at < end; at += 16) {
    const next = v128.load(at, 1);
    const suspect = v128.and(
      equalTo(v128.load(at), SLASH),
      v128.or(equalTo(next, SLASH), equalTo(next, DOT)),
    );
    for (let found = i8x16.bitmask(suspect); found != 0; found &= found - 1) {
      const slash = at + ctz(found);
      if (slash >= end) return true;
      // Only a hidden name, such as /.crc, is innocent.
      const third = load<u8>(slash, 2);
      if (load<u8>(slash, 1) == SLASH || slash + 2 >= end || third == SLASH || third == DOT) return false;
    }
  }
  return true;
}

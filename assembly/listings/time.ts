import { COLON, digitsValue, DOT, FAILED, readDigits } from "./scan";

const DASH: u8 = 0x2d;
const LETTER_T: u8 = 0x54;
const LETTER_Z: u8 = 0x5a;

/** Milliseconds since 1970 of the time that `readUtcTime` last passed. */
export let timeValue: f64 = 0;
let cursor: usize = 0;

/** Reads a number of exactly so many digits, from `least` to `most`, and passes `mark` after it unless that is 0. */
function field(digits: usize, least: i32, most: i32, mark: u8): i32 {
  const end = inline.always(readDigits(cursor));
  const isSound = end != FAILED && end - cursor == digits && digitsValue >= least && digitsValue <= most;
  cursor = !isSound ? FAILED : mark == 0 ? end : load<u8>(end) == mark ? end + 1 : FAILED;
  return isSound ? i32(digitsValue) : least;
}

/** Counts from a year that starts in March, so that a leap day is its last. */
function daysSince1970(year: i32, month: i32, day: i32): i32 {
  if (month < 3) year--;
  const dayOfYear = (153 * ((month + 9) % 12) + 2) / 5 + day - 1;
  return year * 365 + year / 4 - year / 100 + year / 400 + dayOfYear - 719468;
}

/** The address after a time such as `2026-01-02T03:04:05Z`, which may have milliseconds; else FAILED. */
export function readUtcTime(at: usize): usize {
  cursor = at;
  const year = field(4, 1, 9999, DASH);
  const month = field(2, 1, 12, DASH);
  const day = field(2, 1, 31, LETTER_T);
  const minutes = field(2, 0, 23, COLON) * 60 + field(2, 0, 59, COLON);
  let milliseconds = field(2, 0, 59, 0) * 1000;
  if (cursor != FAILED && load<u8>(cursor) == DOT) {
    cursor++;
    milliseconds += field(3, 0, 999, 0);
  }
  timeValue = (f64(daysSince1970(year, month, day)) * 1440 + minutes) * 60000 + milliseconds;
  return cursor != FAILED && load<u8>(cursor) == LETTER_Z ? cursor + 1 : FAILED;
}

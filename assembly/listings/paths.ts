import { u32At } from "../memory";
import { Rows } from "../rows";

/**
 * Appends an empty file for each of the paths [from, to) of `text`, and returns the first that it leaves: one that is
 * not spelled as Hadoop spells it, or for which there is no room.
 */
export function decodePaths(rowsAt: usize, text: usize, starts: usize, from: u32, to: u32): u32 {
  const rows = changetype<Rows>(rowsAt);
  for (; from < to; from++) {
    const counts = rows.counts();
    const path = text + u32At(starts, from);
    const end = text + u32At(starts, from + 1);
    if (rows.setTidyPath(path, end - path) && rows.endFile(0, 0, 0)) continue;
    rows.restore(counts);
    break;
  }
  return from;
}

export function isAscii(text: usize, length: usize): bool {
  let bits = i8x16.splat(0);
  let at: usize = 0;
  for (; at + 16 <= length; at += 16) bits = v128.or(bits, v128.load(text + at));
  for (; at < length; at++) bits = v128.or(bits, v128.load8_splat(text + at));
  return i8x16.bitmask(bits) == 0;
}

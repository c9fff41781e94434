import type { Stretch } from "../columns.js";

const LF = 0x0a;
const CR = 0x0d;

/**
 * Finds where groups of lines start in `count` bytes, and returns how many do. `bytes` begins with the byte
 * before them, so that a CRLF may straddle two calls; `lines[0]` carries the lines of the open group.
 */
export function findGroupStarts(
  _: Stretch,
  bytes: Uint8Array,
  count: number,
  linesPerGroup: number,
  lines: Uint32Array,
  starts: Uint32Array,
): number {
  let left = linesPerGroup - lines[0];
  let found = 0;
  for (let at = 0; at < count; at++) {
    const before = bytes[at];
    if (before > CR || !(before === LF || (before === CR && bytes[at + 1] !== LF)) || --left > 0) continue;
    starts[found++] = at;
    left = linesPerGroup;
  }
  lines[0] = linesPerGroup - left;
  return found;
}

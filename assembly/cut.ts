import { blockSize, fileLength, fileNames, fileNameStart, rowOf, sizeAt } from "./columns";
import { f64At, setF64, u32At } from "./memory";

/** Consecutive splits of one file and one length. */
@unmanaged
export class Run {
  length!: f64;
  file!: u32;
  /** How many splits, from the file's start on; or TAIL. */
  count!: u32;
}

/** In place of a count: one split that ends the file, and does not start it. */
export const TAIL: u32 = 0;

export function runAt(runs: usize, index: u32): Run {
  return changetype<Run>(runs + <usize>index * offsetof<Run>());
}

/** Hadoop lets the last split run 10% over rather than leave a sliver. */
const SPLIT_SLOP: f64 = 1.1;

/** `suffixes` holds a length byte and lower-case ASCII for each, and ends with a zero. */
function hasSuffix(row: u32, suffixes: usize): bool {
  const nameSize = <usize>sizeAt(fileNameStart, row);
  const end = fileNames + u32At(fileNameStart, row + 1);
  for (let size: usize; (size = load<u8>(suffixes)) != 0; suffixes += size + 1) {
    // A name that is nothing but the suffix selects no codec.
    if (nameSize <= size) continue;
    const before = end - size - 1;
    let left = size;
    while (left > 0 && lowerCase(load<u8>(before + left)) == load<u8>(suffixes + left)) left--;
    if (left == 0) return true;
  }
  return false;
}

function lowerCase(byte: u32): u32 {
  return byte - 0x41 < 26 ? byte | 0x20 : byte;
}

function staysWhole(file: u32, suffixes: usize, exempt: usize, exemptCount: u32): bool {
  return hasSuffix(rowOf(file), suffixes) && !(file < exemptCount && load<u8>(exempt + file) != 0);
}

/** How many splits of exactly `size` bytes a longer file starts with. */
function fullSplits(length: f64, size: f64): f64 {
  // Hadoop's loop, entered at its last turns: the earlier ones cannot end it.
  let count = floor(length / size) - 1;
  let remaining = length - count * size;
  for (; remaining / size > SPLIT_SLOP; count++) remaining -= size;
  return remaining == size ? count + 1 : count;
}

function splitSize(row: u32, least: f64, most: f64): f64 {
  const size = f64At(blockSize, row);
  const capped = size < most ? size : most;
  return capped > least ? capped : least;
}

export function countRuns(
  files: u32,
  least: f64,
  most: f64,
  suffixes: usize,
  exempt: usize,
  exemptCount: u32,
  totals: usize,
): void {
  let extraRuns: u32 = 0;
  let extraSplits: f64 = 0;
  let worstSplits: f64 = 1;
  let worstFile: u32 = 0;
  for (let file: u32 = 0; file < files; file++) {
    const row = inline.always(rowOf(file));
    const length = f64At(fileLength, row);
    const size = inline.always(splitSize(row, least, most));
    if (length <= size || staysWhole(file, suffixes, exempt, exemptCount)) continue;
    const full = fullSplits(length, size);
    const hasTail = full * size < length;
    const splits = hasTail ? full + 1 : full;
    if (hasTail && full > 0) extraRuns++;
    extraSplits += splits - 1;
    if (splits > worstSplits) {
      worstSplits = splits;
      worstFile = file;
    }
  }
  setF64(totals, 0, <f64>files + <f64>extraRuns);
  setF64(totals, 1, <f64>files + extraSplits);
  setF64(totals, 2, worstSplits);
  setF64(totals, 3, <f64>worstFile);
}

export function cutRuns(
  files: u32,
  least: f64,
  most: f64,
  suffixes: usize,
  exempt: usize,
  exemptCount: u32,
  runs: usize,
): void {
  let written: u32 = 0;
  for (let file: u32 = 0; file < files; file++) {
    const row = inline.always(rowOf(file));
    let length = f64At(fileLength, row);
    const size = inline.always(splitSize(row, least, most));
    const whole = length <= size || staysWhole(file, suffixes, exempt, exemptCount);
    const full = whole ? 0.0 : fullSplits(length, size);
    if (full > 0) {
      const head = runAt(runs, written++);
      head.length = size;
      head.file = file;
      head.count = <u32>full;
      length -= full * size;
      if (length == 0) continue;
    }
    const last = runAt(runs, written++);
    last.length = length;
    last.file = file;
    last.count = full > 0 ? TAIL : 1;
  }
}

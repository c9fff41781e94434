import { blockSize, fileLength, findBlock, firstBlock } from "./inventory";
import { f64At, setF64, u32At } from "./memory";
import { runAt } from "./run";
import { hasSuffix } from "./suffixes";

/** Hadoop lets the last split run 10% over rather than leave a sliver. */
const SPLIT_SLOP: f64 = 1.1;

/** How many splits of exactly `size` bytes a longer file starts with. */
function fullSplits(length: f64, size: f64): f64 {
  // Hadoop's loop, entered at its last turns: the earlier ones cannot end it.
  let count = floor(length / size) - 1;
  let remaining = length - count * size;
  for (; remaining / size > SPLIT_SLOP; count++) remaining -= size;
  return remaining == size ? count + 1 : count;
}

function splitSize(file: u32, least: f64, most: f64): f64 {
  const size = f64At(blockSize, file);
  const capped = size < most ? size : most;
  return capped > least ? capped : least;
}

/** Writes four f64 to `totals`: runs, splits, the most splits of any one file, and that file. */
export function countRuns(files: u32, least: f64, most: f64, suffixes: usize, totals: usize): void {
  let extraRuns: u32 = 0;
  let extraSplits: f64 = 0;
  let worstSplits: f64 = 1;
  let worstFile: u32 = 0;
  for (let file: u32 = 0; file < files; file++) {
    const length = f64At(fileLength, file);
    const size = inline.always(splitSize(file, least, most));
    if (length <= size || hasSuffix(file, suffixes)) continue;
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

/** Each file becomes a run of full-size splits, a tail, or both. */
export function cutRuns(files: u32, least: f64, most: f64, suffixes: usize, runs: usize): void {
  let written: u32 = 0;
  for (let file: u32 = 0; file < files; file++) {
    const length = f64At(fileLength, file);
    const size = inline.always(splitSize(file, least, most));
    const blockLimit = u32At(firstBlock, file + 1);
    let block = length > 0 ? u32At(firstBlock, file) : blockLimit;
    let start: f64 = 0;
    const full = length <= size || hasSuffix(file, suffixes) ? 0.0 : fullSplits(length, size);
    if (full > 0) {
      const head = runAt(runs, written++);
      head.length = size;
      head.start = 0;
      head.file = file;
      head.count = <u32>full;
      head.block = block;
      head.blockLimit = blockLimit;
      start = full * size;
      if (start == length) continue;
      block = findBlock(block, blockLimit, start);
    }
    const tail = runAt(runs, written++);
    tail.length = length - start;
    tail.start = start;
    tail.file = file;
    tail.count = 1;
    tail.block = block;
    tail.blockLimit = blockLimit;
  }
}

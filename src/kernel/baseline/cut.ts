import type { InventoryColumns } from "../columns.js";
import * as Run from "../runs.js";
import { findBlock } from "./blocks.js";
import { hasSuffix } from "./suffixes.js";

// The twin of assembly/cut.ts, which explains the steps.

const SPLIT_SLOP = 1.1;
// Module-local constants fold into the optimised code; imported ones are loaded each time.
const { LENGTH, START, FILE, COUNT, BLOCK, BLOCK_LIMIT, RUN_DOUBLES, RUN_WORDS } = Run;

function fullSplits(length: number, size: number): number {
  let count = Math.floor(length / size) - 1;
  let remaining = length - count * size;
  for (; remaining / size > SPLIT_SLOP; count++) remaining -= size;
  return remaining === size ? count + 1 : count;
}

function splitSize(blockSize: number, least: number, most: number): number {
  const capped = blockSize < most ? blockSize : most;
  return capped > least ? capped : least;
}

export function countRuns(
  columns: InventoryColumns,
  least: number,
  most: number,
  suffixes: Uint8Array,
  totals: Float64Array,
): void {
  const files = columns.fileLength.length;
  const fileLength = columns.fileLength.array;
  const blockSize = columns.blockSize.array;
  let extraRuns = 0;
  let extraSplits = 0;
  let worstSplits = 1;
  let worstFile = 0;
  for (let file = 0; file < files; file++) {
    const length = fileLength[file];
    const size = splitSize(blockSize[file], least, most);
    if (length <= size || hasSuffix(columns, file, suffixes)) continue;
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
  totals.set([files + extraRuns, files + extraSplits, worstSplits, worstFile]);
}

export function cutRuns(
  columns: InventoryColumns,
  least: number,
  most: number,
  suffixes: Uint8Array,
  runs: Run.Runs,
): void {
  const files = columns.fileLength.length;
  const fileLength = columns.fileLength.array;
  const blockSize = columns.blockSize.array;
  const firstBlock = columns.firstBlock.array;
  const blockEnd = columns.blockEnd.array;
  const doubles = runs.array;
  const words = Run.runWords(runs);
  let run = 0;
  for (let file = 0; file < files; file++) {
    const length = fileLength[file];
    const size = splitSize(blockSize[file], least, most);
    const blockLimit = firstBlock[file + 1];
    let block = length > 0 ? firstBlock[file] : blockLimit;
    let start = 0;
    const full = length <= size || hasSuffix(columns, file, suffixes) ? 0 : fullSplits(length, size);
    if (full > 0) {
      doubles[run * RUN_DOUBLES + LENGTH] = size;
      doubles[run * RUN_DOUBLES + START] = 0;
      words[run * RUN_WORDS + FILE] = file;
      words[run * RUN_WORDS + COUNT] = full;
      words[run * RUN_WORDS + BLOCK] = block;
      words[run++ * RUN_WORDS + BLOCK_LIMIT] = blockLimit;
      start = full * size;
      if (start === length) continue;
      block = findBlock(blockEnd, block, blockLimit, start);
    }
    doubles[run * RUN_DOUBLES + LENGTH] = length - start;
    doubles[run * RUN_DOUBLES + START] = start;
    words[run * RUN_WORDS + FILE] = file;
    words[run * RUN_WORDS + COUNT] = 1;
    words[run * RUN_WORDS + BLOCK] = block;
    words[run++ * RUN_WORDS + BLOCK_LIMIT] = blockLimit;
  }
}

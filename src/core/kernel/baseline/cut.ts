import type { Segment, Stretch } from "../columns.js";
import { Run, RUN_DOUBLES, RUN_WORDS, TAIL, wordsOf } from "../layouts.js";

// The twin of assembly/cut.ts, which explains the steps.

const SPLIT_SLOP = 1.1;
const { length: LENGTH, file: FILE, count: COUNT } = Run;

function hasSuffix(names: Uint8Array, start: number, end: number, suffixes: Uint8Array): boolean {
  for (let at = 0, size; (size = suffixes[at]) !== 0; at += size + 1) {
    const before = end - size - 1;
    if (before < start) continue;
    let left = size;
    while (left > 0 && lowerCase(names[before + left]) === suffixes[at + left]) left--;
    if (left === 0) return true;
  }
  return false;
}

function lowerCase(byte: number): number {
  return byte >= 0x41 && byte <= 0x5a ? byte | 0x20 : byte;
}

function staysWhole(columns: Segment, row: number, suffixes: Uint8Array, isExempt: boolean): boolean {
  const starts = columns.fileNameStart.array;
  return !isExempt && hasSuffix(columns.fileNames.array, starts[row], starts[row + 1], suffixes);
}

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

/**
 * Writes four numbers to `totals`: runs, splits, the most splits of any one file, and that file. The first
 * `exemptCount` files have a byte in `exempt`, which lets them be cut whatever their suffix.
 */
export function countRuns(
  { columns, rows }: Stretch,
  files: number,
  least: number,
  most: number,
  suffixes: Uint8Array,
  exempt: Uint8Array,
  exemptCount: number,
  totals: Float64Array,
): void {
  const fileLength = columns.fileLength.array;
  const blockSize = columns.blockSize.array;
  let extraRuns = 0;
  let extraSplits = 0;
  let worstSplits = 1;
  let worstFile = 0;
  for (let file = 0; file < files; file++) {
    const row = rows ? rows[file] : file;
    const length = fileLength[row];
    const size = splitSize(blockSize[row], least, most);
    if (length <= size || staysWhole(columns, row, suffixes, file < exemptCount && exempt[file] !== 0))
      continue;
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

/** Each file becomes a run of full-size splits, a tail, or both. */
export function cutRuns(
  { columns, rows }: Stretch,
  files: number,
  least: number,
  most: number,
  suffixes: Uint8Array,
  exempt: Uint8Array,
  exemptCount: number,
  runs: Float64Array,
): void {
  const fileLength = columns.fileLength.array;
  const blockSize = columns.blockSize.array;
  const words = wordsOf(runs);
  let run = 0;
  for (let file = 0; file < files; file++) {
    const row = rows ? rows[file] : file;
    let length = fileLength[row];
    const size = splitSize(blockSize[row], least, most);
    const whole =
      length <= size || staysWhole(columns, row, suffixes, file < exemptCount && exempt[file] !== 0);
    const full = whole ? 0 : fullSplits(length, size);
    if (full > 0) {
      runs[run * RUN_DOUBLES + LENGTH] = size;
      words[run * RUN_WORDS + FILE] = file;
      words[run++ * RUN_WORDS + COUNT] = full;
      length -= full * size;
      if (length === 0) continue;
    }
    runs[run * RUN_DOUBLES + LENGTH] = length;
    words[run * RUN_WORDS + FILE] = file;
    words[run++ * RUN_WORDS + COUNT] = full > 0 ? TAIL : 1;
  }
}

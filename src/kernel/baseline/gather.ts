import { findBlock, type SelectedColumns } from "../columns.js";
import {
  OVERSIZE,
  Run,
  RUN_DOUBLES,
  RUN_WORDS,
  SIEVE,
  Slot,
  SLOT_HEAD_BYTES,
  StartKind,
  TAIL,
  wordsOf,
} from "../layouts.js";
import { copyText, viewOf, viewsOf } from "./wire.js";

// The twin of assembly/gather.ts, which explains the steps.

/** Inverts `order`, for the ranks in [from, to). */
export function rankRuns(
  _columns: SelectedColumns,
  order: Uint32Array,
  from: number,
  to: number,
  ranks: Uint32Array,
): void {
  for (let rank = from; rank < to; rank++) ranks[order[rank]] = rank;
}

function sift(
  ranks: Uint32Array,
  from: number,
  to: number,
  firstRank: number,
  slots: number,
  picked: Uint32Array,
): number {
  let count = 0;
  for (let run = from; run < to; run++) {
    picked[count] = run;
    const slot = (ranks[run] - firstRank) | 0;
    count += (~slot & (slot - slots)) >>> 31;
  }
  return count;
}

/** Of the runs in [firstRun, runLimit), puts those whose ranks fall in the batch in their slots. `picked` is scratch. */
export function gatherRuns(
  columns: SelectedColumns,
  runs: Float64Array,
  starts: Float64Array,
  startKind: number,
  ranks: Uint32Array,
  firstRun: number,
  runLimit: number,
  firstRank: number,
  slots: number,
  slotBytes: number,
  picked: Uint32Array,
  batch: Uint8Array,
): void {
  const { rows } = columns;
  const fileLength = columns.fileLength.array;
  const filePrefix = columns.filePrefix.array;
  const nameStart = columns.fileNameStart.array;
  const names = viewOf(columns.fileNames.array);
  const firstBlock = columns.firstBlock.array;
  const blockEnd = columns.blockEnd.array;
  const firstReplica = columns.firstReplica.array;
  const replicas = columns.replicas.array;
  const runWords = wordsOf(runs);
  const { halves, words, doubles, view } = viewsOf(batch);
  const room = slotBytes - SLOT_HEAD_BYTES;
  for (let from = firstRun; from < runLimit; from += SIEVE) {
    const count = sift(ranks, from, Math.min(from + SIEVE, runLimit), firstRank, slots, picked);
    for (let at = 0; at < count; at++) {
      const run = picked[at];
      const file = runWords[run * RUN_WORDS + Run.file];
      const splits = runWords[run * RUN_WORDS + Run.count];
      const row = rows ? rows[file] : file;
      const length = runs[run * RUN_DOUBLES + Run.length];
      let start = 0;
      if (startKind !== StartKind.fromCounts) start = starts[run];
      else if (splits === TAIL) start = fileLength[row] - length;
      const blockLimit = firstBlock[row + 1];
      let block = firstBlock[row];
      if (length === 0 || startKind === StartKind.listedWithoutHosts) block = blockLimit;
      else if (start > 0) block = findBlock(blockEnd, block, blockLimit, start);
      const first = firstReplica[block];
      const hosts = block < blockLimit ? firstReplica[block + 1] - first : 0;
      const nameSize = nameStart[row + 1] - nameStart[row];

      const slot = (ranks[run] - firstRank) * slotBytes;
      const word = slot >>> 2;
      const nodes = word + (SLOT_HEAD_BYTES >> 2);
      doubles[(slot >>> 3) + Slot.length] = length;
      doubles[(slot >>> 3) + Slot.start] = start;
      words[word + Slot.count] = splits === TAIL ? 1 : splits;
      words[word + Slot.block] = block;
      words[word + Slot.blockLimit] = blockLimit;
      words[word + Slot.prefix] = filePrefix[row];
      if (4 * hosts + Math.max(nameSize, 8) > room) {
        halves[(slot >>> 1) + Slot.hosts] = OVERSIZE;
        words[nodes] = row;
        continue;
      }
      halves[(slot >>> 1) + Slot.hosts] = hosts;
      halves[(slot >>> 1) + Slot.nameSize] = nameSize;
      for (let host = 0; host < hosts; host++) words[nodes + host] = replicas[first + host];
      copyText(view, slot + SLOT_HEAD_BYTES + 4 * hosts, names, nameStart[row], nameSize);
    }
  }
}

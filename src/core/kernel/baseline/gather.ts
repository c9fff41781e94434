import { Blocks } from "../blocks.js";
import type { Stretch } from "../columns.js";
import {
  NOT_GATHERED,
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
export function rankRuns(_: Stretch, order: Uint32Array, from: number, to: number, ranks: Uint32Array): void {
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
  { columns, rows }: Stretch,
  runs: Float64Array,
  starts: Float64Array,
  startKind: number,
  ranked: boolean,
  ranks: Uint32Array,
  firstRun: number,
  runLimit: number,
  firstRank: number,
  slots: number,
  slotBytes: number,
  picked: Uint32Array,
  batch: Uint8Array,
): void {
  const fileLength = columns.fileLength.array;
  const filePrefix = columns.filePrefix.array;
  const nameStart = columns.fileNameStart.array;
  const names = viewOf(columns.fileNames.array);
  const blocks = new Blocks();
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

      const slot = (ranks[run] - firstRank) * slotBytes;
      const word = slot >>> 2;
      let hosts = 0;
      if (splits > 1) hosts = NOT_GATHERED;
      else if (length > 0 && startKind !== StartKind.listedWithoutHosts) {
        const block = blocks.open(columns, row).find(start);
        if (block < blocks.count) hosts = blocks.select(block);
        if (4 * hosts > room || (ranked && block + 1 < blocks.count && blocks.end(block) < start + length))
          hosts = NOT_GATHERED;
      }
      const gathered = hosts === NOT_GATHERED ? 0 : hosts;
      for (let host = 0; host < gathered; host++)
        words[word + (SLOT_HEAD_BYTES >> 2) + host] = blocks.node(host);
      const nameSize = nameStart[row + 1] - nameStart[row];
      const fits = 4 * gathered + Math.max(nameSize, 8) <= room;
      if (fits) copyText(view, slot + SLOT_HEAD_BYTES + 4 * gathered, names, nameStart[row], nameSize);
      doubles[(slot >>> 3) + Slot.length] = length;
      doubles[(slot >>> 3) + Slot.start] = start;
      words[word + Slot.count] = splits === TAIL ? 1 : splits;
      words[word + Slot.row] = row;
      words[word + Slot.prefix] = filePrefix[row];
      halves[(slot >>> 1) + Slot.hosts] = hosts;
      halves[(slot >>> 1) + Slot.nameSize] = fits ? nameSize : NOT_GATHERED;
    }
  }
}

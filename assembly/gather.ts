import { blockEnd, findBlock, nodeAt, openBlocks, selectBlock } from "./blocks";
import { fileLength, fileNames, fileNameStart, filePrefix, rowOf, sizeAt } from "./columns";
import { runAt, TAIL } from "./cut";
import { f64At, setU32, u32At } from "./memory";
import { copyShort } from "./wire";

// Sorted runs lie all over the inventory, and reading them in that order waits for memory six times a run.
// So the inventory is swept in its own order, once for each batch of the sorted order, and each run of the
// batch is copied into the slot of its rank. Scattered writes overlap, where dependent reads cannot.

/** What the encoder needs of a run. Its nodes follow, as a u32 each, and then its file's name. */
@unmanaged
export class Slot {
  length!: f64;
  start!: f64;
  count!: u32;
  row!: u32;
  prefix!: u32;
  hosts!: u16;
  nameSize!: u16;
}

/** In `hosts` or `nameSize`: not in the slot, so the encoder reads them where they lie. */
export const NOT_GATHERED: u16 = 0xffff;
/** How many ranks are sifted at a time; `picked` takes a u32 for each. */
export const SIEVE: u32 = 1024;

/** Where the splits of runs start. */
const FROM_COUNTS: u32 = 0;
const LISTED_WITHOUT_HOSTS: u32 = 2;

export function rankRuns(order: usize, from: u32, to: u32, ranks: usize): void {
  for (let rank = from; rank < to; rank++) setU32(ranks, u32At(order, rank), rank);
}

/** Lists the runs of [from, to) whose rank is in the batch, without a branch to mispredict. */
function sift(ranks: usize, from: u32, to: u32, firstRank: u32, slots: u32, picked: usize): u32 {
  let count: u32 = 0;
  for (let run = from; run < to; run++) {
    setU32(picked, count, run);
    count += u32(u32At(ranks, run) - firstRank < slots);
  }
  return count;
}

/** Copies the nodes of a lone split that has those of one block, and returns how many; else NOT_GATHERED. */
function gatherNodes(row: u32, start: f64, end: f64, ranked: bool, nodes: usize, room: u32): u32 {
  const blocks = inline.always(openBlocks(row));
  const block = inline.always(findBlock(start));
  if (block == blocks) return 0;
  if (ranked && block + 1 < blocks && blockEnd(block) < end) return NOT_GATHERED;
  const hosts = inline.always(selectBlock(block));
  if (hosts > room >> 2) return NOT_GATHERED;
  for (let index: u32 = 0; index < hosts; index++) setU32(nodes, index, inline.always(nodeAt(index)));
  return hosts;
}

export function gatherRuns(
  runs: usize,
  starts: usize,
  startKind: u32,
  ranked: bool,
  ranks: usize,
  firstRun: u32,
  runLimit: u32,
  firstRank: u32,
  slots: u32,
  slotBytes: u32,
  picked: usize,
  batch: usize,
): void {
  const room = slotBytes - <u32>offsetof<Slot>();
  for (let from = firstRun; from < runLimit; from += SIEVE) {
    const count = sift(ranks, from, min(from + SIEVE, runLimit), firstRank, slots, picked);
    for (let at: u32 = 0; at < count; at++) {
      const index = u32At(picked, at);
      const run = runAt(runs, index);
      const file = run.file;
      const row = inline.always(rowOf(file));
      const length = run.length;
      let start: f64 = 0;
      if (startKind != FROM_COUNTS) start = f64At(starts, index);
      else if (run.count == TAIL) start = f64At(fileLength, row) - length;

      const slot = changetype<Slot>(batch + <usize>(u32At(ranks, index) - firstRank) * slotBytes);
      const nodes = changetype<usize>(slot) + offsetof<Slot>();
      let hosts: u32 = 0;
      if (run.count > 1) hosts = NOT_GATHERED;
      else if (length > 0 && startKind != LISTED_WITHOUT_HOSTS)
        hosts = inline.always(gatherNodes(row, start, start + length, ranked, nodes, room));
      const used: u32 = hosts == NOT_GATHERED ? 0 : hosts << 2;
      const nameSize = inline.always(sizeAt(fileNameStart, row));
      // The copy rounds up to 16 bytes, and must stay inside the slot.
      const fits = used + ((nameSize + 15) & ~15) <= room;
      if (fits) inline.always(copyShort(nodes + used, fileNames + u32At(fileNameStart, row), nameSize));
      slot.length = length;
      slot.start = start;
      slot.count = max(run.count, 1);
      slot.row = row;
      slot.prefix = u32At(filePrefix, row);
      slot.hosts = <u16>hosts;
      slot.nameSize = fits ? <u16>nameSize : NOT_GATHERED;
    }
  }
}

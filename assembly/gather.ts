import { runAt, TAIL } from "./cut";
import { fileLength, fileNames, fileNameStart, filePrefix, findBlock, firstBlock } from "./inventory";
import { firstReplica, replicas, rowOf, sizeAt } from "./inventory";
import { f64At, setU32, u32At } from "./memory";
import { copyShort } from "./wire";

// Sorted runs lie all over the inventory, and reading them in that order waits for memory six times a run.
// So the inventory is swept in its own order, once for each batch of the sorted order, and each run of the
// batch is copied into the slot of its rank. Scattered writes overlap, where dependent reads cannot.

/** What the encoder needs of a run. The replicas of its first block follow, and then its file's name. */
@unmanaged
export class Slot {
  length!: f64;
  start!: f64;
  count!: u32;
  /** The block that holds `start`; `blockLimit`, one past the file's last, if none does. */
  block!: u32;
  blockLimit!: u32;
  prefix!: u32;
  hosts!: u16;
  nameSize!: u16;
}

/** In `hosts`: the replicas and the name did not fit, and the file's row follows in their place. */
export const OVERSIZE: u16 = 0xffff;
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

export function gatherRuns(
  runs: usize,
  starts: usize,
  startKind: u32,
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
      const blockLimit = u32At(firstBlock, row + 1);
      let block = u32At(firstBlock, row);
      if (length == 0 || startKind == LISTED_WITHOUT_HOSTS) block = blockLimit;
      else if (start > 0) block = findBlock(block, blockLimit, start);
      const hosts = block < blockLimit ? inline.always(sizeAt(firstReplica, block)) : 0;
      const nameSize = inline.always(sizeAt(fileNameStart, row));

      const slot = changetype<Slot>(batch + <usize>(u32At(ranks, index) - firstRank) * slotBytes);
      const nodes = changetype<usize>(slot) + offsetof<Slot>();
      slot.length = length;
      slot.start = start;
      slot.count = max(run.count, 1);
      slot.block = block;
      slot.blockLimit = blockLimit;
      slot.prefix = u32At(filePrefix, row);
      // The copies round up to 16 bytes, and must stay inside the slot.
      if ((hosts << 2) + ((nameSize + 15) & ~15) > room || ((hosts + 3) & ~3) << 2 > room) {
        slot.hosts = OVERSIZE;
        store<u32>(nodes, row);
        continue;
      }
      slot.hosts = <u16>hosts;
      slot.nameSize = <u16>nameSize;
      inline.always(copyShort(nodes, replicas + ((<usize>u32At(firstReplica, block)) << 2), hosts << 2));
      inline.always(copyShort(nodes + (hosts << 2), fileNames + u32At(fileNameStart, row), nameSize));
    }
  }
}

import { firstReplica, pathBytes, pathStart, replicas } from "./inventory";
import { setU32, u32At } from "./memory";
import { runAt } from "./run";
import { copyBytes } from "./wire";

// Sorted runs lie all over the inventory, and reading them in that order misses the cache and the TLB
// five times a run. So a batch of them is first copied out one tile of the inventory at a time. Each tile
// gives a stream in sorted order, and the encoder takes each run from the front of its tile's stream.

export const TILES: u32 = 512;
/** Reading this many runs ahead lets their cache misses overlap. */
export const LOOKAHEAD: u32 = 64;

/** A run, followed by the replicas of its first block and then its path. src/kernel/encoding.ts has the same. */
@unmanaged
export class GatheredRun {
  length: f64;
  start: f64;
  count: u32;
  block: u32;
  blockLimit: u32;
  hosts: u32;
  pathSize: u32;
  /** Of all three, rounded up to 8. */
  size: u32;
}

/** Takes the sum of what was read ahead, which keeps the compiler from dropping the reads. */
export let warmth: u32 = 0;

export function keepWarm(sum: u32): void {
  warmth += sum;
}

function warmUp(runs: usize, grouped: usize, from: u32, to: u32): void {
  let sum: u32 = 0;
  for (let at = from; at < to; at++) sum += runAt(runs, u32At(grouped, at)).file;
  for (let at = from; at < to; at++) {
    const run = runAt(runs, u32At(grouped, at));
    sum += u32At(pathStart, run.file) + u32At(firstReplica, run.block);
  }
  for (let at = from; at < to; at++) {
    const run = runAt(runs, u32At(grouped, at));
    sum += load<u8>(pathBytes + u32At(pathStart, run.file));
    sum += load<u8>(pathBytes + u32At(pathStart, run.file + 1));
    sum += u32At(replicas, u32At(firstReplica, run.block));
  }
  keepWarm(sum);
}

/** A stable counting sort. Leaves where each tile ends in `tiles`. */
function groupByTile(order: usize, count: u32, tileShift: u32, tiles: usize, grouped: usize): void {
  memory.fill(tiles, 0, TILES << 2);
  for (let at: u32 = 0; at < count; at++) {
    const tile = u32At(order, at) >> tileShift;
    setU32(tiles, tile, u32At(tiles, tile) + 1);
  }
  for (let tile: u32 = 0, next: u32 = 0; tile < TILES; tile++) {
    const size = u32At(tiles, tile);
    setU32(tiles, tile, next);
    next += size;
  }
  for (let at: u32 = 0; at < count; at++) {
    const run = u32At(order, at);
    const place = u32At(tiles, run >> tileShift);
    setU32(tiles, run >> tileShift, place + 1);
    setU32(grouped, place, run);
  }
}

/** Returns the address after the copies, or 0 if they would pass `end`. */
function copyRuns(runs: usize, grouped: usize, from: u32, to: u32, out: usize, end: usize): usize {
  for (let at = from; at < to; at++) {
    const run = runAt(runs, u32At(grouped, at));
    const path = u32At(pathStart, run.file);
    const pathSize = u32At(pathStart, run.file + 1) - path;
    const first = u32At(firstReplica, run.block);
    const hosts = run.block < run.blockLimit ? u32At(firstReplica, run.block + 1) - first : 0;
    const size = (<u32>offsetof<GatheredRun>() + (hosts << 2) + pathSize + 7) & ~7;
    if (<usize>size > end - out) return 0;
    const copy = changetype<GatheredRun>(out);
    copy.length = run.length;
    copy.start = run.start;
    copy.count = run.count;
    copy.block = run.block;
    copy.blockLimit = run.blockLimit;
    copy.hosts = hosts;
    copy.pathSize = pathSize;
    copy.size = size;
    const nodes = out + offsetof<GatheredRun>();
    const afterNodes = inline.always(copyBytes(nodes, replicas + ((<usize>first) << 2), hosts << 2));
    inline.always(copyBytes(afterNodes, pathBytes + path, pathSize));
    out += size;
  }
  return out;
}

/**
 * Copies the `count` runs that `order` names into `batch`, and leaves in `tiles` the offset at which each
 * stream starts. A run's tile is `run >> tileShift`. `grouped` is scratch, a u32 for each run.
 * Returns false if `capacity` is too small.
 */
export function gatherRuns(
  runs: usize,
  order: usize,
  count: u32,
  tileShift: u32,
  tiles: usize,
  grouped: usize,
  batch: usize,
  capacity: usize,
): bool {
  groupByTile(order, count, tileShift, tiles, grouped);
  let out = batch;
  for (let tile: u32 = 0, at: u32 = 0; tile < TILES; tile++) {
    const tileEnd = u32At(tiles, tile);
    setU32(tiles, tile, <u32>(out - batch));
    while (at < tileEnd) {
      const to = min(at + LOOKAHEAD, tileEnd);
      warmUp(runs, grouped, at, to);
      out = copyRuns(runs, grouped, at, to, out, batch + capacity);
      if (out == 0) return false;
      at = to;
    }
  }
  return true;
}

import { GatheredRun, keepWarm, LOOKAHEAD } from "./gather";
import {
  blockEnd,
  firstReplica,
  nameBytes,
  nameStart,
  NODE_MASK,
  nodeAddress,
  nodeHost,
  replicas,
} from "./inventory";
import { f64At, setU32, u32At } from "./memory";
import { rankedNodes, rankHosts } from "./rank-hosts";
import { copyBytes, writeInt64, writeText, writeVLong } from "./wire";

/** An encoding under way. src/kernel/encode-runs.ts sets it up, and names the same fields. */
@unmanaged
class Encoding {
  /** How many runs are done, how many splits of the next one, and the block that it has reached. */
  position: f64;
  within: f64;
  block: f64;
  /** The size of job.split so far. */
  offset: f64;
  done: f64;
  /** How many splits lost hosts to the cap. */
  capped: f64;
  /** What the last call wrote. */
  splitBytes: f64;
  metaBytes: f64;
}

/** Three vlongs. */
const META_NUMBER_BYTES: usize = 27;

function warmUp(order: usize, from: u32, to: u32, tileShift: u32, tiles: usize, batch: usize): void {
  let sum: u32 = 0;
  for (let at = from; at < to; at++) {
    const run = batch + u32At(tiles, u32At(order, at) >> tileShift);
    sum += load<u8>(run, 63) + load<u8>(run, 127);
  }
  keepWarm(sum);
}

function writeHosts(out: usize, nodes: usize, count: u32, nameOfNode: usize): usize {
  const names = nameBytes;
  const starts = nameStart;
  out = inline.always(writeVLong(out, count));
  for (const end = nodes + ((<usize>count) << 2); nodes < end; nodes += 4) {
    const name = u32At(nameOfNode, load<u32>(nodes) & NODE_MASK);
    const from = u32At(starts, name);
    out = inline.always(copyBytes(out, names + from, u32At(starts, name + 1) - from));
  }
  return out;
}

/** A run's records differ only in their start, so the first is doubled until there are enough. */
function repeatRecord(record: usize, size: usize, total: usize): void {
  for (let filled = size; filled < total; filled <<= 1) {
    memory.copy(record + filled, record, min(filled, total - filled));
  }
}

/** Encodes splits until the gathered runs end, at `batchEnd`, or a buffer is full. Both take `capacity` bytes. */
export function encodeRuns(
  state: usize,
  order: usize,
  batchEnd: u32,
  tileShift: u32,
  tiles: usize,
  batch: usize,
  className: usize,
  classBytes: usize,
  ranked: bool,
  maxHosts: u32,
  longestName: usize,
  splitOut: usize,
  metaOut: usize,
  capacity: usize,
): void {
  const encoding = changetype<Encoding>(state);
  const splitEnd = splitOut + capacity;
  const metaEnd = metaOut + capacity;
  const splitToFile = <i64>encoding.offset - <i64>splitOut;
  let split = splitOut;
  let meta = metaOut;
  let position = <u32>encoding.position;
  let within = <u32>encoding.within;
  let block = <u32>encoding.block;
  let done: u32 = 0;
  let warmed = position;

  for (; position < batchEnd; position++) {
    if (position == warmed) {
      warmed = min(position + LOOKAHEAD, batchEnd);
      warmUp(order, position, warmed, tileShift, tiles, batch);
    }
    const tile = u32At(order, position) >> tileShift;
    const run = changetype<GatheredRun>(batch + u32At(tiles, tile));
    const count = run.count;
    const pathSize = run.pathSize;
    const length = <i64>run.length;
    let start = <i64>run.start + <i64>within * length;
    let nodes = changetype<usize>(run) + offsetof<GatheredRun>();
    let hosts = run.hosts;
    if (within == 0) block = run.block;

    if (classBytes + pathSize + 21 > splitEnd - split) break;
    let at = inline.always(copyBytes(split, className, classBytes));
    at = inline.always(writeText(at, nodes + (hosts << 2), pathSize));
    const recordSize = inline.always(writeInt64(at + 8, length)) - split;
    let limit = count;
    if (count > 1) {
      limit = min(count, within + <u32>((splitEnd - split) / recordSize));
      repeatRecord(split, recordSize, <usize>(limit - within) * recordSize);
    }

    for (; within < limit; within++) {
      let nameOfNode = nodeHost;
      if (within > 0) {
        while (block < run.blockLimit && f64At(blockEnd, block) <= <f64>start) block++;
        const first = u32At(firstReplica, block);
        hosts = block < run.blockLimit ? u32At(firstReplica, block + 1) - first : 0;
        nodes = replicas + ((<usize>first) << 2);
      }
      if (ranked && block + 1 < run.blockLimit && f64At(blockEnd, block) < <f64>(start + length)) {
        hosts = rankHosts(block, run.blockLimit, <f64>start, <f64>(start + length));
        nodes = rankedNodes();
        nameOfNode = nodeAddress;
      }
      const kept = min(hosts, maxHosts);
      if (<u64>kept * longestName + META_NUMBER_BYTES > <u64>(metaEnd - meta)) break;
      if (kept < hosts) encoding.capped++;

      meta = inline.always(writeHosts(meta, nodes, kept, nameOfNode));
      meta = inline.always(writeVLong(meta, splitToFile + <i64>split));
      meta = inline.always(writeVLong(meta, length));
      split += recordSize;
      inline.always(writeInt64(split - 16, start));
      start += length;
      done++;
    }
    if (within < count) break;
    within = 0;
    setU32(tiles, tile, u32At(tiles, tile) + run.size);
  }

  encoding.position = position;
  encoding.within = within;
  encoding.block = block;
  encoding.offset += split - splitOut;
  encoding.done += done;
  encoding.splitBytes = split - splitOut;
  encoding.metaBytes = meta - metaOut;
}

import {
  blockEnd,
  firstReplica,
  nameBytes,
  nameStart,
  NODE_MASK,
  nodeAddress,
  nodeHost,
  pathBytes,
  pathStart,
  replicas,
} from "./inventory";
import { f64At, u32At } from "./memory";
import { rankedNodes, rankHosts } from "./rank-hosts";
import { runAt } from "./run";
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

/** Sorted runs lie all over the inventory. Reading this many ahead lets their cache misses overlap. */
const LOOKAHEAD: u32 = 64;
/** Three vlongs. */
const META_NUMBER_BYTES: usize = 27;

function warmUp(runs: usize, order: usize, from: u32, to: u32): u32 {
  let sum: u32 = 0;
  for (let at = from; at < to; at++) sum += runAt(runs, u32At(order, at)).file;
  for (let at = from; at < to; at++) {
    const run = runAt(runs, u32At(order, at));
    sum += u32At(pathStart, run.file) + u32At(firstReplica, run.block);
  }
  for (let at = from; at < to; at++) {
    const run = runAt(runs, u32At(order, at));
    sum += load<u8>(pathBytes + u32At(pathStart, run.file));
    sum += load<u8>(pathBytes + u32At(pathStart, run.file + 1));
    sum += u32At(replicas, u32At(firstReplica, run.block));
  }
  return sum;
}

/**
 * Encodes splits until the runs end or a buffer is full. Both buffers take `capacity` bytes.
 * The result means nothing; returning it keeps the compiler from dropping the warm-up reads.
 */
export function encodeRuns(
  state: usize,
  runs: usize,
  order: usize,
  runCount: u32,
  className: usize,
  classBytes: usize,
  ranked: bool,
  maxHosts: u32,
  longestName: usize,
  splitOut: usize,
  metaOut: usize,
  capacity: usize,
): u32 {
  const encoding = changetype<Encoding>(state);
  const splitEnd = splitOut + capacity;
  const metaEnd = metaOut + capacity;
  const names = nameBytes;
  const nameStarts = nameStart;
  let split = splitOut;
  let meta = metaOut;
  let position = <u32>encoding.position;
  let within = <u32>encoding.within;
  let block = <u32>encoding.block;
  let offset = <i64>encoding.offset;
  let done: u32 = 0;
  let warmed = position;
  let warmth: u32 = 0;

  for (; position < runCount; position++) {
    if (position == warmed) {
      warmed = min(position + LOOKAHEAD, runCount);
      warmth += warmUp(runs, order, position, warmed);
    }
    const run = runAt(runs, u32At(order, position));
    const count = run.count;
    const blockLimit = run.blockLimit;
    const length = <i64>run.length;
    const path = u32At(pathStart, run.file);
    const pathSize = u32At(pathStart, run.file + 1) - path;
    const recordBound = classBytes + pathSize + 21;
    let start = <i64>run.start + <i64>within * length;
    if (within == 0) block = run.block;

    for (; within < count; within++) {
      if (within > 0) while (block < blockLimit && f64At(blockEnd, block) <= <f64>start) block++;
      let hosts: u32 = 0;
      let nodes: usize = 0;
      let nameOfNode = nodeHost;
      if (ranked && block + 1 < blockLimit && f64At(blockEnd, block) < <f64>(start + length)) {
        hosts = rankHosts(block, blockLimit, <f64>start, <f64>(start + length));
        nodes = rankedNodes();
        nameOfNode = nodeAddress;
      } else if (block < blockLimit) {
        const first = u32At(firstReplica, block);
        hosts = u32At(firstReplica, block + 1) - first;
        nodes = replicas + ((<usize>first) << 2);
      }
      const kept = min(hosts, maxHosts);
      if (recordBound > splitEnd - split) break;
      if (<u64>kept * longestName + META_NUMBER_BYTES > <u64>(metaEnd - meta)) break;
      if (kept < hosts) encoding.capped++;

      meta = inline.always(writeVLong(meta, kept));
      for (const end = nodes + ((<usize>kept) << 2); nodes < end; nodes += 4) {
        const name = u32At(nameOfNode, load<u32>(nodes) & NODE_MASK);
        const from = u32At(nameStarts, name);
        meta = inline.always(copyBytes(meta, names + from, u32At(nameStarts, name + 1) - from));
      }
      meta = inline.always(writeVLong(meta, offset));
      meta = inline.always(writeVLong(meta, length));

      const record = split;
      split = inline.always(copyBytes(split, className, classBytes));
      split = inline.always(writeText(split, pathBytes + path, pathSize));
      split = inline.always(writeInt64(split, start));
      split = inline.always(writeInt64(split, length));
      offset += split - record;
      start += length;
      done++;
    }
    if (within < count) break;
    within = 0;
  }

  encoding.position = position;
  encoding.within = within;
  encoding.block = block;
  encoding.offset = <f64>offset;
  encoding.done += done;
  encoding.splitBytes = split - splitOut;
  encoding.metaBytes = meta - metaOut;
  return warmth;
}

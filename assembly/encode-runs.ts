import { OVERSIZE, Slot } from "./gather";
import {
  blockEnd,
  fileNames,
  fileNameStart,
  firstReplica,
  hostBytes,
  hostStart,
  NODE_MASK,
} from "./inventory";
import { nodeAddress, nodeHost, prefixBytes, prefixStart, replicas, sizeAt } from "./inventory";
import { f64At, u32At } from "./memory";
import { bindRanking, rankedNodes, rankHosts } from "./rank-hosts";
import { copyBytes, writeInt64, writeJoined, writeVLong } from "./wire";

/** An encoding under way. */
@unmanaged
export class Encoding {
  /** How many slots of the batch are done, how many splits of the next one, and the block that it has reached. */
  position!: f64;
  within!: f64;
  block!: f64;
  /** The size of job.split so far. */
  offset!: f64;
  done!: f64;
  /** How many splits lost hosts to the cap. */
  capped!: f64;
  /** How much of each buffer is filled. */
  splitBytes!: f64;
  metaBytes!: f64;
}

/** Three vlongs. */
const META_NUMBER_BYTES: usize = 27;
/** A path's length, a start and a length. */
const SPLIT_NUMBER_BYTES: usize = 21;
/** Reading the directories of this many slots ahead lets their cache misses overlap. */
const LOOKAHEAD: u32 = 64;

/** Takes the sum of what was read ahead, which keeps the compiler from dropping the reads. */
export let warmth: u32 = 0;

function warmUp(slot: usize, end: usize, slotBytes: u32): void {
  let sum: u32 = 0;
  for (; slot < end; slot += slotBytes) {
    sum += load<u8>(prefixBytes + u32At(prefixStart, changetype<Slot>(slot).prefix));
  }
  warmth += sum;
}

function writeHosts(out: usize, nodes: usize, count: u32, nameOfNode: usize): usize {
  const names = hostBytes;
  const starts = hostStart;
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

export function encodeRuns(
  encoding: Encoding,
  batch: usize,
  slots: u32,
  slotBytes: u32,
  className: usize,
  classBytes: usize,
  ranked: bool,
  ranking: usize,
  nodeCount: u32,
  maxHosts: u32,
  longestHost: usize,
  splitOut: usize,
  metaOut: usize,
  capacity: usize,
): void {
  bindRanking(ranking, nodeCount);
  const splitEnd = splitOut + capacity;
  const metaEnd = metaOut + capacity;
  let split = splitOut + <usize>encoding.splitBytes;
  let meta = metaOut + <usize>encoding.metaBytes;
  const splitToFile = <i64>encoding.offset - <i64>split;
  let position = <u32>encoding.position;
  let within = <u32>encoding.within;
  let block = <u32>encoding.block;
  let done: u32 = 0;
  let warmed = position;

  for (; position < slots; position++) {
    const slot = changetype<Slot>(batch + position * slotBytes);
    if (position == warmed) {
      warmed = min(position + LOOKAHEAD, slots);
      warmUp(changetype<usize>(slot), batch + warmed * slotBytes, slotBytes);
    }
    const count = slot.count;
    const blockLimit = slot.blockLimit;
    const length = <i64>slot.length;
    let start = <i64>slot.start + <i64>within * length;
    let nodes = changetype<usize>(slot) + offsetof<Slot>();
    let hosts: u32 = slot.hosts;
    let name = nodes + (hosts << 2);
    let nameSize: u32 = slot.nameSize;
    const isOversize = hosts == OVERSIZE;
    if (isOversize) {
      name = fileNames + u32At(fileNameStart, load<u32>(nodes));
      nameSize = sizeAt(fileNameStart, load<u32>(nodes));
    }
    if (within == 0) block = slot.block;

    const directory = slot.prefix;
    const prefix = prefixBytes + u32At(prefixStart, directory);
    const prefixSize = inline.always(sizeAt(prefixStart, directory));
    if (classBytes + prefixSize + nameSize + SPLIT_NUMBER_BYTES > splitEnd - split) break;
    let at = inline.always(copyBytes(split, className, classBytes));
    at = inline.always(writeJoined(at, prefix, prefixSize, name, nameSize));
    const recordSize = inline.always(writeInt64(at + 8, length)) - split;
    let limit = count;
    if (count > 1) {
      limit = min(count, within + <u32>((splitEnd - split) / recordSize));
      repeatRecord(split, recordSize, <usize>(limit - within) * recordSize);
    }

    for (; within < limit; within++) {
      let nameOfNode = nodeHost;
      if (within > 0 || isOversize) {
        if (within > 0) while (block < blockLimit && f64At(blockEnd, block) <= <f64>start) block++;
        const first = u32At(firstReplica, block);
        hosts = block < blockLimit ? u32At(firstReplica, block + 1) - first : 0;
        nodes = replicas + ((<usize>first) << 2);
      }
      if (ranked && block + 1 < blockLimit && f64At(blockEnd, block) < <f64>(start + length)) {
        hosts = rankHosts(block, blockLimit, <f64>start, <f64>(start + length));
        nodes = rankedNodes();
        nameOfNode = nodeAddress;
      }
      const kept = min(hosts, maxHosts);
      if (<u64>kept * longestHost + META_NUMBER_BYTES > <u64>(metaEnd - meta)) break;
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
  }

  encoding.position = position;
  encoding.within = within;
  encoding.block = block;
  encoding.offset = <f64>(splitToFile + <i64>split);
  encoding.done += done;
  encoding.splitBytes = split - splitOut;
  encoding.metaBytes = meta - metaOut;
}

import { blockEnd, findBlock, nodeAt, openBlocks, selectBlock } from "./blocks";
import { fileNames, fileNameStart, prefixBytes, prefixStart, sizeAt } from "./columns";
import { NOT_GATHERED, Slot } from "./gather";
import { u32At } from "./memory";
import { bindRanking, rankedNodes, rankHosts } from "./rank-hosts";
import { copyBytes, writeInt64, writeJoined, writeVLong } from "./wire";

/** An encoding under way. */
@unmanaged
export class Encoding {
  /** How many slots of the batch are done, and how many splits of the next one. */
  position!: f64;
  within!: f64;
  /** The size of job.split so far. */
  offset!: f64;
  done!: f64;
  /** How many splits lost hosts to the cap. */
  capped!: f64;
  /** How much of each buffer is filled. */
  splitBytes!: f64;
  metaBytes!: f64;
}

/** Where a node's two names lie among the encoded names. */
@unmanaged
export class NodeEntry {
  host!: u32;
  hostSize!: u32;
  address!: u32;
  addressSize!: u32;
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

function entryOf(entries: usize, node: u32): NodeEntry {
  return changetype<NodeEntry>(entries + usize(node) * offsetof<NodeEntry>());
}

function writeHost(out: usize, names: usize, entry: NodeEntry): usize {
  const name = names + entry.host;
  const size = entry.hostSize;
  return inline.always(copyBytes(out, name, size));
}

/** A run's records differ only in their start, so the first is doubled until there are enough. */
function repeatRecord(record: usize, size: usize, total: usize): void {
  for (let filled = size; filled < total; filled <<= 1) {
    memory.copy(record + filled, record, min(filled, total - filled));
  }
}

export function encodeRuns(
  state: Encoding,
  batch: usize,
  slots: u32,
  slotBytes: u32,
  className: usize,
  classBytes: usize,
  nodeNames: usize,
  entries: usize,
  longestName: usize,
  maxHosts: u32,
  racks: usize,
  rankedCount: u32,
  ranking: usize,
  splitBuffer: usize,
  metaBuffer: usize,
  capacity: usize,
): void {
  bindRanking(ranking, racks, rankedCount);
  const splitEnd = splitBuffer + capacity;
  const metaEnd = metaBuffer + capacity;
  let split = splitBuffer + <usize>state.splitBytes;
  let meta = metaBuffer + <usize>state.metaBytes;
  const splitToFile = <i64>state.offset - <i64>split;
  let position = <u32>state.position;
  let within = <u32>state.within;
  let done: u32 = 0;
  let warmed = position;

  for (; position < slots; position++) {
    const slot = changetype<Slot>(batch + position * slotBytes);
    if (position == warmed) {
      warmed = min(position + LOOKAHEAD, slots);
      warmUp(changetype<usize>(slot), batch + warmed * slotBytes, slotBytes);
    }
    const length = <i64>slot.length;
    let start = <i64>slot.start + <i64>within * length;
    const nodes = changetype<usize>(slot) + offsetof<Slot>();
    const gathered: u32 = slot.hosts;
    let name = gathered == NOT_GATHERED ? nodes : nodes + (gathered << 2);
    let nameSize: u32 = slot.nameSize;
    if (nameSize == NOT_GATHERED) {
      name = fileNames + u32At(fileNameStart, slot.row);
      nameSize = sizeAt(fileNameStart, slot.row);
    }
    const directory = slot.prefix;
    const prefix = prefixBytes + u32At(prefixStart, directory);
    const prefixSize = inline.always(sizeAt(prefixStart, directory));
    if (classBytes + prefixSize + nameSize + SPLIT_NUMBER_BYTES > splitEnd - split) break;
    let at = inline.always(copyBytes(split, className, classBytes));
    at = inline.always(writeJoined(at, prefix, prefixSize, name, nameSize));
    const recordSize = inline.always(writeInt64(at + 8, length)) - split;

    if (gathered != NOT_GATHERED) {
      const kept = min(gathered, maxHosts);
      if (<u64>kept * longestName + META_NUMBER_BYTES > <u64>(metaEnd - meta)) break;
      if (kept < gathered) state.capped++;
      meta = inline.always(writeVLong(meta, kept));
      for (let index: u32 = 0; index < kept; index++)
        meta = inline.always(writeHost(meta, nodeNames, entryOf(entries, u32At(nodes, index))));
      meta = inline.always(writeVLong(meta, splitToFile + <i64>split));
      meta = inline.always(writeVLong(meta, length));
      inline.always(writeInt64(at, start));
      split += recordSize;
      done++;
      continue;
    }

    const count = slot.count;
    const limit = min(count, within + <u32>((splitEnd - split) / recordSize));
    repeatRecord(split, recordSize, <usize>(limit - within) * recordSize);
    // The length is encoded once for the run, in room that its first split then takes.
    const lengthSize = inline.always(writeVLong(meta, length)) - meta;
    const lengthBytes = v128.load(meta);
    const blocks = openBlocks(slot.row);
    let block = findBlock(<f64>start);
    for (; within < limit; within++) {
      let hosts: u32 = 0;
      let end: f64 = 0;
      let isRanked = false;
      if (block < blocks) {
        end = inline.always(blockEnd(block));
        isRanked = rankedCount > 0 && block + 1 < blocks && end < <f64>(start + length);
        if (isRanked) hosts = rankHosts(block, blocks, <f64>start, <f64>(start + length));
        else hosts = inline.always(selectBlock(block));
      }
      const kept = min(hosts, maxHosts);
      if (<u64>kept * longestName + META_NUMBER_BYTES > <u64>(metaEnd - meta)) break;
      if (kept < hosts) state.capped++;

      meta = inline.always(writeVLong(meta, kept));
      for (let index: u32 = 0; index < kept; index++) {
        if (isRanked) {
          const entry = entryOf(entries, u32At(rankedNodes(), index));
          meta = copyBytes(meta, nodeNames + entry.address, entry.addressSize);
        } else
          meta = inline.always(writeHost(meta, nodeNames, entryOf(entries, inline.always(nodeAt(index)))));
      }
      meta = inline.always(writeVLong(meta, splitToFile + <i64>split));
      v128.store(meta, lengthBytes);
      meta += lengthSize;
      split += recordSize;
      inline.always(writeInt64(split - 16, start));
      start += length;
      done++;
      if (block == blocks || end > <f64>start) continue;
      // The next split mostly starts in the next block.
      if (++block < blocks && inline.always(blockEnd(block)) <= <f64>start) block = findBlock(<f64>start);
    }
    if (within < count) break;
    within = 0;
  }

  state.position = position;
  state.within = within;
  state.offset = <f64>(splitToFile + <i64>split);
  state.done += done;
  state.splitBytes = split - splitBuffer;
  state.metaBytes = meta - metaBuffer;
}

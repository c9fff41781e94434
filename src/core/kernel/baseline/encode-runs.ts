import { Blocks } from "../blocks.js";
import type { Segment, Stretch } from "../columns.js";
import { HostRanker } from "../host-ranker.js";
import { Encoding, NodeEntry, NOT_GATHERED, Slot, SLOT_HEAD_BYTES } from "../layouts.js";
import { copyText, viewOf, viewsOf, writeInt64, writeVLong } from "./wire.js";

// The twin of assembly/encode-runs.ts, which explains the steps.

const META_NUMBER_BYTES = 27;
const SPLIT_NUMBER_BYTES = 21;
const LOOKAHEAD = 64;
const ENTRY_WORDS = 4;

const warmth = new Int32Array(1);
/** The twin's ranker has arrays of its own. An encoding's scratch only stands for it. */
const rankers = new WeakMap<Uint8Array, HostRanker>();

function warmUp(columns: Segment, words: Uint32Array, from: number, to: number, step: number): void {
  const bytes = columns.prefixBytes.array;
  const starts = columns.prefixStart.array;
  let sum = 0;
  for (let word = from; word < to; word += step) sum ^= bytes[starts[words[word + Slot.prefix]]];
  warmth[0] ^= sum;
}

function repeatRecord(bytes: Uint8Array, record: number, size: number, total: number): void {
  for (let filled = size; filled < total; filled *= 2) {
    bytes.copyWithin(record + filled, record, record + Math.min(filled, total - filled));
  }
}

/** Each name is padded to whole doubles, so it moves without a look at its end. `entry` is where its place and size stand. */
function writeName(
  out: DataView,
  at: number,
  names: Float64Array,
  entries: Uint32Array,
  entry: number,
): number {
  const end = at + entries[entry + 1];
  for (let from = entries[entry] >>> 3; at < end; at += 8) out.setFloat64(at, names[from++], true);
  return end;
}

/**
 * Adds the splits of a gathered batch to both buffers, from where `state` stands, until the batch ends or a buffer
 * is full. Each buffer takes `capacity` bytes. `className` and the `nodeNames` are Hadoop Texts, and `entries` has a
 * NodeEntry for each node. Hosts are ranked if `rankedCount`, the number of `racks`, is not 0; `ranking` is zeroed scratch.
 */
export function encodeRuns(
  { columns }: Stretch,
  state: Float64Array,
  batch: Uint8Array,
  slots: number,
  slotBytes: number,
  className: Uint8Array,
  classBytes: number,
  nodeNames: Uint8Array,
  entries: Uint32Array,
  longestName: number,
  maxHosts: number,
  racks: Uint32Array,
  rankedCount: number,
  ranking: Uint8Array,
  splitBuffer: Uint8Array,
  metaBuffer: Uint8Array,
  capacity: number,
): void {
  if (!rankers.has(ranking)) rankers.set(ranking, new HostRanker(racks));
  const ranker = rankers.get(ranking) as HostRanker;
  const blocks = new Blocks();
  const { halves, words, doubles, view: gatheredBytes } = viewsOf(batch);
  const names = viewsOf(nodeNames).doubles;
  const classView = viewOf(className);
  const splitOut = viewOf(splitBuffer);
  const metaOut = viewOf(metaBuffer);
  const prefixBytes = viewOf(columns.prefixBytes.array);
  const fileNames = viewOf(columns.fileNames.array);
  const prefixStart = columns.prefixStart.array;
  const nameStart = columns.fileNameStart.array;
  const slotWords = slotBytes >>> 2;
  let split = state[Encoding.splitBytes] | 0;
  let meta = state[Encoding.metaBytes] | 0;
  const offset = state[Encoding.offset] - split;
  let position = state[Encoding.position] | 0;
  let within = state[Encoding.within] | 0;
  let done = 0;
  let warmed = position;

  for (; position < slots; position++) {
    const slot = position * slotWords;
    if (position === warmed) {
      warmed = Math.min(position + LOOKAHEAD, slots);
      warmUp(columns, words, slot, warmed * slotWords, slotWords);
    }
    const length = doubles[(slot >>> 1) + Slot.length];
    const nodes = slot + (SLOT_HEAD_BYTES >> 2);
    const gathered = halves[2 * slot + Slot.hosts];
    let nameBytes = gatheredBytes;
    let name = 4 * (gathered === NOT_GATHERED ? nodes : nodes + gathered);
    let nameSize = halves[2 * slot + Slot.nameSize];
    if (nameSize === NOT_GATHERED) {
      nameBytes = fileNames;
      name = nameStart[words[slot + Slot.row]];
      nameSize = nameStart[words[slot + Slot.row] + 1] - name;
    }
    const prefix = prefixStart[words[slot + Slot.prefix]];
    const prefixSize = prefixStart[words[slot + Slot.prefix] + 1] - prefix;
    if (classBytes + prefixSize + nameSize + SPLIT_NUMBER_BYTES > capacity - split) break;
    let at = copyText(splitOut, split, classView, 0, classBytes);
    at = copyText(splitOut, writeVLong(splitOut, at, prefixSize + nameSize), prefixBytes, prefix, prefixSize);
    at = copyText(splitOut, at, nameBytes, name, nameSize);
    const recordSize = writeInt64(splitOut, at + 8, length) - split;
    let start = doubles[(slot >>> 1) + Slot.start] + within * length;

    if (gathered !== NOT_GATHERED) {
      const kept = gathered < maxHosts ? gathered : maxHosts;
      if (kept * longestName + META_NUMBER_BYTES > capacity - meta) break;
      if (kept < gathered) state[Encoding.capped]++;
      meta = writeVLong(metaOut, meta, kept);
      for (let index = 0; index < kept; index++)
        meta = writeName(metaOut, meta, names, entries, words[nodes + index] * ENTRY_WORDS);
      meta = writeVLong(metaOut, writeVLong(metaOut, meta, offset + split), length);
      writeInt64(splitOut, at, start);
      split += recordSize;
      done++;
      continue;
    }

    const count = words[slot + Slot.count];
    const limit = Math.min(count, within + (((capacity - split) / recordSize) | 0));
    repeatRecord(splitBuffer, split, recordSize, (limit - within) * recordSize);
    const lengthSize = writeVLong(metaOut, meta, length) - meta;
    const lengthHead = metaOut.getInt32(meta, true);
    const lengthTail = metaOut.getInt32(meta + 4, true);
    const blockCount = blocks.open(columns, words[slot + Slot.row]).count;
    for (let block = blocks.find(start); within < limit; within++) {
      let hosts = 0;
      let end = 0;
      let isRanked = false;
      if (block < blockCount) {
        end = blocks.end(block);
        isRanked = rankedCount > 0 && block + 1 < blockCount && end < start + length;
        hosts = isRanked ? ranker.rank(blocks, block, start, start + length) : blocks.select(block);
      }
      const kept = hosts < maxHosts ? hosts : maxHosts;
      if (kept * longestName + META_NUMBER_BYTES > capacity - meta) break;
      if (kept < hosts) state[Encoding.capped]++;

      meta = writeVLong(metaOut, meta, kept);
      for (let index = 0; index < kept; index++) {
        const entry = isRanked
          ? ranker.nodes[index] * ENTRY_WORDS + NodeEntry.address
          : blocks.node(index) * ENTRY_WORDS;
        meta = writeName(metaOut, meta, names, entries, entry);
      }
      meta = writeVLong(metaOut, meta, offset + split);
      metaOut.setInt32(meta, lengthHead, true);
      metaOut.setInt32(meta + 4, lengthTail, true);
      meta += lengthSize;
      split += recordSize;
      writeInt64(splitOut, split - 16, start);
      start += length;
      done++;
      if (block === blockCount || end > start) continue;
      if (++block < blockCount && blocks.end(block) <= start) block = blocks.find(start);
    }
    if (within < count) break;
    within = 0;
  }

  state[Encoding.position] = position;
  state[Encoding.within] = within;
  state[Encoding.offset] = offset + split;
  state[Encoding.done] += done;
  state[Encoding.splitBytes] = split;
  state[Encoding.metaBytes] = meta;
}

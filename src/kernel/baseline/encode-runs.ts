import { NODE_MASK, type SelectedColumns } from "../columns.js";
import { HostRanker } from "../host-ranker.js";
import { Encoding, OVERSIZE, Slot, SLOT_HEAD_BYTES } from "../layouts.js";
import { copyText, viewOf, viewsOf, writeInt64, writeVLong } from "./wire.js";

// The twin of assembly/encode-runs.ts, which explains the steps.

const META_NUMBER_BYTES = 27;
const SPLIT_NUMBER_BYTES = 21;
const LOOKAHEAD = 64;

const warmth = new Int32Array(1);
/** The twin's ranker has arrays of its own. An encoding's scratch only stands for it. */
const rankers = new WeakMap<Uint8Array, HostRanker>();

function warmUp(columns: SelectedColumns, words: Uint32Array, from: number, to: number, step: number): void {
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

/**
 * Adds the splits of a gathered batch to both buffers, from where `state` stands, until the batch ends or a buffer
 * is full. Each buffer takes `capacity` bytes. `className` is a Hadoop Text, and `ranking` zeroed scratch.
 */
export function encodeRuns(
  columns: SelectedColumns,
  state: Float64Array,
  batch: Uint8Array,
  slots: number,
  slotBytes: number,
  className: Uint8Array,
  classBytes: number,
  ranked: boolean,
  ranking: Uint8Array,
  _nodeCount: number,
  maxHosts: number,
  longestHost: number,
  splitBuffer: Uint8Array,
  metaBuffer: Uint8Array,
  capacity: number,
): void {
  if (!rankers.has(ranking)) rankers.set(ranking, new HostRanker(columns));
  const ranker = rankers.get(ranking) as HostRanker;
  const { halves, words, doubles, view: gathered } = viewsOf(batch);
  const classView = viewOf(className);
  const splitOut = viewOf(splitBuffer);
  const metaOut = viewOf(metaBuffer);
  const hostBytes = viewOf(columns.hostBytes.array);
  const prefixBytes = viewOf(columns.prefixBytes.array);
  const fileNames = viewOf(columns.fileNames.array);
  const hostStart = columns.hostStart.array;
  const prefixStart = columns.prefixStart.array;
  const nameStart = columns.fileNameStart.array;
  const blockEnd = columns.blockEnd.array;
  const firstReplica = columns.firstReplica.array;
  const replicas = columns.replicas.array;
  const nodeHost = columns.nodeHost.array;
  const nodeAddress = columns.nodeAddress.array;
  const slotWords = slotBytes >>> 2;
  let split = state[Encoding.splitBytes] | 0;
  let meta = state[Encoding.metaBytes] | 0;
  const offset = state[Encoding.offset] - split;
  let position = state[Encoding.position] | 0;
  let within = state[Encoding.within] | 0;
  let block = state[Encoding.block] | 0;
  let done = 0;
  let warmed = position;

  for (; position < slots; position++) {
    const slot = position * slotWords;
    if (position === warmed) {
      warmed = Math.min(position + LOOKAHEAD, slots);
      warmUp(columns, words, slot, warmed * slotWords, slotWords);
    }
    const count = words[slot + Slot.count];
    const blockLimit = words[slot + Slot.blockLimit];
    const length = doubles[(slot >>> 1) + Slot.length];
    let start = doubles[(slot >>> 1) + Slot.start] + within * length;
    let nodes = words;
    let first = slot + (SLOT_HEAD_BYTES >> 2);
    let hosts = halves[2 * slot + Slot.hosts];
    let names = gathered;
    let name = 4 * (first + hosts);
    let nameSize = halves[2 * slot + Slot.nameSize];
    const isOversize = hosts === OVERSIZE;
    if (isOversize) {
      names = fileNames;
      name = nameStart[words[first]];
      nameSize = nameStart[words[first] + 1] - name;
    }
    if (within === 0) block = words[slot + Slot.block];

    const prefix = prefixStart[words[slot + Slot.prefix]];
    const prefixSize = prefixStart[words[slot + Slot.prefix] + 1] - prefix;
    if (classBytes + prefixSize + nameSize + SPLIT_NUMBER_BYTES > capacity - split) break;
    let at = copyText(splitOut, split, classView, 0, classBytes);
    at = copyText(splitOut, writeVLong(splitOut, at, prefixSize + nameSize), prefixBytes, prefix, prefixSize);
    at = copyText(splitOut, at, names, name, nameSize);
    const recordSize = writeInt64(splitOut, at + 8, length) - split;
    let limit = count;
    if (count > 1) {
      limit = Math.min(count, within + (((capacity - split) / recordSize) | 0));
      repeatRecord(splitBuffer, split, recordSize, (limit - within) * recordSize);
    }

    for (; within < limit; within++) {
      let nameOfNode = nodeHost;
      if (within > 0 || isOversize) {
        if (within > 0) while (block < blockLimit && blockEnd[block] <= start) block++;
        first = firstReplica[block];
        hosts = block < blockLimit ? firstReplica[block + 1] - first : 0;
        nodes = replicas;
      }
      if (ranked && block + 1 < blockLimit && blockEnd[block] < start + length) {
        hosts = ranker.rank(block, blockLimit, start, start + length);
        nodes = ranker.nodes;
        first = 0;
        nameOfNode = nodeAddress;
      }
      const kept = hosts < maxHosts ? hosts : maxHosts;
      if (kept * longestHost + META_NUMBER_BYTES > capacity - meta) break;
      if (kept < hosts) state[Encoding.capped]++;

      meta = writeVLong(metaOut, meta, kept);
      for (let index = 0; index < kept; index++) {
        const host = nameOfNode[nodes[first + index] & NODE_MASK];
        const from = hostStart[host];
        meta = copyText(metaOut, meta, hostBytes, from, hostStart[host + 1] - from);
      }
      meta = writeVLong(metaOut, meta, offset + split);
      meta = writeVLong(metaOut, meta, length);
      split += recordSize;
      writeInt64(splitOut, split - 16, start);
      start += length;
      done++;
    }
    if (within < count) break;
    within = 0;
  }

  state[Encoding.position] = position;
  state[Encoding.within] = within;
  state[Encoding.block] = block;
  state[Encoding.offset] = offset + split;
  state[Encoding.done] += done;
  state[Encoding.splitBytes] = split;
  state[Encoding.metaBytes] = meta;
}

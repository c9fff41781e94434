import * as Columns from "../columns.js";
import * as Encoding from "../encoding.js";
import { keepWarm } from "./gather.js";
import type { HostRanker } from "./rank-hosts.js";
import * as Wire from "./wire.js";

// The twin of assembly/encode-runs.ts, which explains the steps.

const META_NUMBER_BYTES = 27;
// Module-local constants fold into the optimised code; imported ones are loaded each time.
const { Gathered, LOOKAHEAD, State } = Encoding;
const { copyText, viewOf, writeInt64, writeVLong } = Wire;
const { NODE_MASK } = Columns;

function warmUp(order: Uint32Array, from: number, to: number, batch: Encoding.RunBatch): void {
  const { tileShift } = batch;
  const tiles = batch.tiles.array;
  const bytes = batch.bytes.array;
  let sum = 0;
  for (let at = from; at < to; at++) {
    const run = tiles[order[at] >>> tileShift];
    sum ^= bytes[run + 63] ^ bytes[run + 127];
  }
  keepWarm(sum);
}

function repeatRecord(bytes: Uint8Array, record: number, size: number, total: number): void {
  for (let filled = size; filled < total; filled *= 2) {
    bytes.copyWithin(record + filled, record, record + Math.min(filled, total - filled));
  }
}

export function encodeRuns(
  columns: Columns.InventoryColumns,
  encoding: Encoding.RunEncoding,
  ranker: HostRanker,
): void {
  const { batch, ranked, maxHosts, longestName } = encoding;
  const { end: batchEnd, tileShift } = batch;
  const state = encoding.state.array;
  const order = encoding.order.array;
  const tiles = batch.tiles.array;
  const { words, doubles, view: gathered } = Wire.viewsOf(batch.bytes.array);
  const className = viewOf(encoding.className.array);
  const classBytes = encoding.className.length;
  const capacity = encoding.split.length;
  const splitBytes = encoding.split.array;
  const splitOut = viewOf(splitBytes);
  const metaOut = viewOf(encoding.meta.array);
  const names = viewOf(columns.nameBytes.array);
  const nameStart = columns.nameStart.array;
  const blockEnd = columns.blockEnd.array;
  const firstReplica = columns.firstReplica.array;
  const replicas = columns.replicas.array;
  const nodeHost = columns.nodeHost.array;
  const nodeAddress = columns.nodeAddress.array;
  const offset = state[State.offset];
  let split = 0;
  let meta = 0;
  let position = state[State.position] | 0;
  let within = state[State.within] | 0;
  let block = state[State.block] | 0;
  let done = 0;
  let warmed = position;

  for (; position < batchEnd; position++) {
    if (position === warmed) {
      warmed = Math.min(position + LOOKAHEAD, batchEnd);
      warmUp(order, position, warmed, batch);
    }
    const tile = order[position] >>> tileShift;
    const run = tiles[tile] >>> 2;
    const count = words[run + Gathered.count];
    const blockLimit = words[run + Gathered.blockLimit];
    const pathSize = words[run + Gathered.pathSize];
    const length = doubles[(run >>> 1) + Gathered.length];
    let start = doubles[(run >>> 1) + Gathered.start] + within * length;
    let nodes = words;
    let first = run + Gathered.words;
    let hosts = words[run + Gathered.hosts];
    if (within === 0) block = words[run + Gathered.block];

    if (classBytes + pathSize + 21 > capacity - split) break;
    let at = copyText(splitOut, split, className, 0, classBytes);
    at = copyText(splitOut, writeVLong(splitOut, at, pathSize), gathered, (first + hosts) * 4, pathSize);
    const recordSize = writeInt64(splitOut, at + 8, length) - split;
    let limit = count;
    if (count > 1) {
      limit = Math.min(count, within + (((capacity - split) / recordSize) | 0));
      repeatRecord(splitBytes, split, recordSize, (limit - within) * recordSize);
    }

    for (; within < limit; within++) {
      let nameOfNode = nodeHost;
      if (within > 0) {
        while (block < blockLimit && blockEnd[block] <= start) block++;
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
      if (kept * longestName + META_NUMBER_BYTES > capacity - meta) break;
      if (kept < hosts) state[State.capped]++;

      meta = writeVLong(metaOut, meta, kept);
      for (let index = 0; index < kept; index++) {
        const name = nameOfNode[nodes[first + index] & NODE_MASK];
        const from = nameStart[name];
        meta = copyText(metaOut, meta, names, from, nameStart[name + 1] - from);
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
    tiles[tile] += words[run + Gathered.size];
  }

  state[State.position] = position;
  state[State.within] = within;
  state[State.block] = block;
  state[State.offset] = offset + split;
  state[State.done] += done;
  state[State.splitBytes] = split;
  state[State.metaBytes] = meta;
}

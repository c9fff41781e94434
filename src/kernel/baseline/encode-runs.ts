import * as Columns from "../columns.js";
import { State, type RunEncoding } from "../encoding.js";
import * as Run from "../runs.js";
import type { HostRanker } from "./rank-hosts.js";
import * as Wire from "./wire.js";

// The twin of assembly/encode-runs.ts, which explains the steps.

const LOOKAHEAD = 64;
const META_NUMBER_BYTES = 27;
// Module-local constants fold into the optimised code; imported ones are loaded each time.
const { LENGTH, START, FILE, COUNT, BLOCK, BLOCK_LIMIT, RUN_DOUBLES, RUN_WORDS } = Run;
const { copyText, viewOf, writeInt64, writeVLong } = Wire;
const { NODE_MASK } = Columns;

function warmUp(
  columns: Columns.InventoryColumns,
  words: Uint32Array,
  order: Uint32Array,
  from: number,
  to: number,
): number {
  const pathStart = columns.pathStart.array;
  const pathBytes = columns.pathBytes.array;
  const firstReplica = columns.firstReplica.array;
  const replicas = columns.replicas.array;
  let sum = 0;
  for (let at = from; at < to; at++) sum ^= words[order[at] * RUN_WORDS + FILE];
  for (let at = from; at < to; at++) {
    const run = order[at] * RUN_WORDS;
    sum ^= pathStart[words[run + FILE]] ^ firstReplica[words[run + BLOCK]];
  }
  for (let at = from; at < to; at++) {
    const run = order[at] * RUN_WORDS;
    const file = words[run + FILE];
    sum ^= pathBytes[pathStart[file]] ^ pathBytes[pathStart[file + 1] - 1];
    sum ^= replicas[firstReplica[words[run + BLOCK]]];
  }
  return sum;
}

export function encodeRuns(
  columns: Columns.InventoryColumns,
  encoding: RunEncoding,
  ranker: HostRanker,
): number {
  const { ranked, maxHosts, longestName } = encoding;
  const state = encoding.state.array;
  const doubles = encoding.runs.array;
  const words = Run.runWords(encoding.runs);
  const order = encoding.order.array;
  const runCount = encoding.order.length;
  const className = viewOf(encoding.className.array);
  const classBytes = encoding.className.length;
  const capacity = encoding.split.length;
  const splitBytes = encoding.split.array;
  const splitOut = viewOf(splitBytes);
  const metaOut = viewOf(encoding.meta.array);
  const paths = viewOf(columns.pathBytes.array);
  const names = viewOf(columns.nameBytes.array);
  const pathStart = columns.pathStart.array;
  const nameStart = columns.nameStart.array;
  const blockEnd = columns.blockEnd.array;
  const firstReplica = columns.firstReplica.array;
  const replicas = columns.replicas.array;
  const nodeHost = columns.nodeHost.array;
  const nodeAddress = columns.nodeAddress.array;
  let split = 0;
  let meta = 0;
  let position = state[State.position] | 0;
  let within = state[State.within] | 0;
  let block = state[State.block] | 0;
  const offset = state[State.offset];
  let done = 0;
  let warmed = position;
  let warmth = 0;

  for (; position < runCount; position++) {
    if (position === warmed) {
      warmed = Math.min(position + LOOKAHEAD, runCount);
      warmth ^= warmUp(columns, words, order, position, warmed);
    }
    const run = order[position];
    const file = words[run * RUN_WORDS + FILE];
    const count = words[run * RUN_WORDS + COUNT];
    const blockLimit = words[run * RUN_WORDS + BLOCK_LIMIT];
    const length = doubles[run * RUN_DOUBLES + LENGTH];
    const path = pathStart[file];
    const pathSize = pathStart[file + 1] - path;
    const recordBound = classBytes + pathSize + 21;
    let start = doubles[run * RUN_DOUBLES + START] + within * length;
    let recordSize = 0;
    if (within === 0) block = words[run * RUN_WORDS + BLOCK];

    for (; within < count; within++) {
      if (within > 0) while (block < blockLimit && blockEnd[block] <= start) block++;
      let hosts = 0;
      let nodes: Uint32Array = replicas;
      let first = 0;
      let nameOfNode = nodeHost;
      if (ranked && block + 1 < blockLimit && blockEnd[block] < start + length) {
        hosts = ranker.rank(block, blockLimit, start, start + length);
        nodes = ranker.nodes;
        nameOfNode = nodeAddress;
      } else if (block < blockLimit) {
        first = firstReplica[block];
        hosts = firstReplica[block + 1] - first;
      }
      const kept = hosts < maxHosts ? hosts : maxHosts;
      if (recordBound > capacity - split || kept * longestName + META_NUMBER_BYTES > capacity - meta) break;
      if (kept < hosts) state[State.capped]++;

      meta = writeVLong(metaOut, meta, kept);
      for (let index = 0; index < kept; index++) {
        const name = nameOfNode[nodes[first + index] & NODE_MASK];
        const from = nameStart[name];
        meta = copyText(metaOut, meta, names, from, nameStart[name + 1] - from);
      }
      meta = writeVLong(metaOut, meta, offset + split);
      meta = writeVLong(metaOut, meta, length);

      if (recordSize === 0) {
        let at = copyText(splitOut, split, className, 0, classBytes);
        at = copyText(splitOut, writeVLong(splitOut, at, pathSize), paths, path, pathSize);
        recordSize = writeInt64(splitOut, at + 8, length) - split;
        if (count > 1) repeatRecord(splitBytes, split, recordSize, count - within);
      }
      split += recordSize;
      writeInt64(splitOut, split - 16, start);
      start += length;
      done++;
    }
    if (within < count) break;
    within = 0;
  }

  state[State.position] = position;
  state[State.within] = within;
  state[State.block] = block;
  state[State.offset] = offset + split;
  state[State.done] += done;
  state[State.splitBytes] = split;
  state[State.metaBytes] = meta;
  return warmth;
}

/** A run's records differ only in their start, and a few doubling native copies beat any JavaScript loop. */
function repeatRecord(bytes: Uint8Array, at: number, size: number, times: number): void {
  const total = Math.min(size * times, bytes.length - at);
  for (let filled = size; filled < total; filled *= 2) {
    bytes.copyWithin(at + filled, at, at + Math.min(filled, total - filled));
  }
}

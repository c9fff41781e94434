import type { InventoryColumns } from "../columns.js";
import * as Encoding from "../encoding.js";
import * as Run from "../runs.js";
import * as Wire from "./wire.js";

// The twin of assembly/gather.ts, which explains the steps.

// Module-local constants fold into the optimised code; imported ones are loaded each time.
const { Gathered, LOOKAHEAD, TILES } = Encoding;
const { LENGTH, START, FILE, COUNT, BLOCK, BLOCK_LIMIT, RUN_DOUBLES, RUN_WORDS } = Run;
const { copyText } = Wire;

const warmth = new Int32Array(1);

export function keepWarm(sum: number): void {
  warmth[0] ^= sum;
}

/** What the loops read and write, taken from the columns once for a batch. */
interface Views extends ReturnType<typeof Wire.viewsOf> {
  readonly runDoubles: Float64Array;
  readonly runWords: Uint32Array;
  readonly grouped: Uint32Array;
  readonly pathStart: Uint32Array;
  readonly paths: DataView;
  readonly firstReplica: Uint32Array;
  readonly replicas: Uint32Array;
  readonly capacity: number;
}

function viewsFor(columns: InventoryColumns, runs: Run.Runs, batch: Encoding.RunBatch): Views {
  return {
    runDoubles: runs.array,
    runWords: Run.runWords(runs),
    grouped: batch.grouped.array,
    pathStart: columns.pathStart.array,
    paths: Wire.viewOf(columns.pathBytes.array),
    firstReplica: columns.firstReplica.array,
    replicas: columns.replicas.array,
    capacity: batch.bytes.length - Gathered.overreadBytes,
    ...Wire.viewsOf(batch.bytes.array),
  };
}

function warmUp(views: Views, from: number, to: number): void {
  const { runWords, grouped, pathStart, paths, firstReplica, replicas } = views;
  let sum = 0;
  for (let at = from; at < to; at++) sum ^= runWords[grouped[at] * RUN_WORDS + FILE];
  for (let at = from; at < to; at++) {
    const run = grouped[at] * RUN_WORDS;
    sum ^= pathStart[runWords[run + FILE]] ^ firstReplica[runWords[run + BLOCK]];
  }
  for (let at = from; at < to; at++) {
    const run = grouped[at] * RUN_WORDS;
    const file = runWords[run + FILE];
    sum ^= paths.getUint8(pathStart[file]) ^ paths.getUint8(pathStart[file + 1]);
    sum ^= replicas[firstReplica[runWords[run + BLOCK]]];
  }
  keepWarm(sum);
}

function groupByTile(order: Uint32Array, tileShift: number, tiles: Uint32Array, grouped: Uint32Array): void {
  tiles.fill(0);
  for (let at = 0; at < order.length; at++) tiles[order[at] >>> tileShift]++;
  for (let tile = 0, next = 0; tile < TILES; tile++) {
    const size = tiles[tile];
    tiles[tile] = next;
    next += size;
  }
  for (let at = 0; at < order.length; at++) grouped[tiles[order[at] >>> tileShift]++] = order[at];
}

/** Returns the offset after the copies, or -1 if they do not fit. */
function copyRuns(views: Views, from: number, to: number, out: number): number {
  const { runDoubles, runWords, grouped, pathStart, paths, firstReplica, replicas } = views;
  const { capacity, words, doubles, view } = views;
  for (let at = from; at < to; at++) {
    const run = grouped[at];
    const file = runWords[run * RUN_WORDS + FILE];
    const block = runWords[run * RUN_WORDS + BLOCK];
    const blockLimit = runWords[run * RUN_WORDS + BLOCK_LIMIT];
    const path = pathStart[file];
    const pathSize = pathStart[file + 1] - path;
    const first = firstReplica[block];
    const hosts = block < blockLimit ? firstReplica[block + 1] - first : 0;
    const size = (Gathered.bytes + 4 * hosts + pathSize + 7) & ~7;
    if (size > capacity - out) return -1;
    const copy = out >>> 2;
    doubles[(out >>> 3) + Gathered.length] = runDoubles[run * RUN_DOUBLES + LENGTH];
    doubles[(out >>> 3) + Gathered.start] = runDoubles[run * RUN_DOUBLES + START];
    words[copy + Gathered.count] = runWords[run * RUN_WORDS + COUNT];
    words[copy + Gathered.block] = block;
    words[copy + Gathered.blockLimit] = blockLimit;
    words[copy + Gathered.hosts] = hosts;
    words[copy + Gathered.pathSize] = pathSize;
    words[copy + Gathered.size] = size;
    for (let host = 0; host < hosts; host++) words[copy + Gathered.words + host] = replicas[first + host];
    copyText(view, out + Gathered.bytes + 4 * hosts, paths, path, pathSize);
    out += size;
  }
  return out;
}

export function gatherRuns(
  columns: InventoryColumns,
  { runs, order }: Encoding.SortedRuns,
  batch: Encoding.RunBatch,
): boolean {
  const views = viewsFor(columns, runs, batch);
  const tiles = batch.tiles.array;
  groupByTile(order.array.subarray(batch.start, batch.end), batch.tileShift, tiles, views.grouped);
  for (let tile = 0, at = 0, out = 0; tile < TILES; tile++) {
    const tileEnd = tiles[tile];
    tiles[tile] = out;
    while (at < tileEnd) {
      const to = Math.min(at + LOOKAHEAD, tileEnd);
      warmUp(views, at, to);
      out = copyRuns(views, at, to, out);
      if (out < 0) return false;
      at = to;
    }
  }
  return true;
}

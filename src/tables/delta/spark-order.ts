import type { Pace } from "../../core/support/pace.js";
import { inHashMapOrder } from "../../core/support/scala-hash-map.js";
import { Cell, type LoggedFiles } from "./logged-files.js";
import type { PartitionPairs } from "./partitions.js";

// The order in which Delta hands files to Spark. It decides only which of several equally long parts goes where.

function rotated(word: number, bits: number): number {
  return (word << bits) | (word >>> (32 - bits));
}

/** The steps of Murmur3. */
function mixLast(hash: number, word: number): number {
  return hash ^ Math.imul(rotated(Math.imul(word, 0xcc9e2d51), 15), 0x1b873593);
}

function mix(hash: number, word: number): number {
  return (Math.imul(rotated(mixLast(hash, word), 13), 5) + 0xe6546b64) | 0;
}

function finished(hash: number, length: number): number {
  hash ^= length;
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return hash ^ (hash >>> 16);
}

/** Spark's hash of a string, which mixes each of the last few bytes as a signed word of its own. */
export function sparkHash(bytes: Uint8Array, start: number, end: number): number {
  let hash = 42;
  let at = start;
  for (; at + 4 <= end; at += 4)
    hash = mix(hash, bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24));
  for (; at < end; at++) hash = mix(hash, (bytes[at] << 24) >> 24);
  return finished(hash, end - start);
}

function javaHash(text: string | null): number {
  let hash = 0;
  for (let at = 0; text !== null && at < text.length; at++)
    hash = (Math.imul(hash, 31) + text.charCodeAt(at)) | 0;
  return hash;
}

/** The hash code of a Scala 2.13 map. */
function scalaMapHash(values: PartitionPairs): number {
  let [sum, difference, product] = [0, 0, 1];
  for (const [column, value] of values) {
    const pair = finished([javaHash("Tuple2"), javaHash(column), javaHash(value)].reduce(mix, 0xcafebabe), 2);
    [sum, difference, product] = [(sum + pair) | 0, difference ^ pair, Math.imul(product, pair | 1)];
  }
  return finished(mixLast(mix(mix(javaHash("Map"), sum), difference), product), values.length);
}

/** Visits the planned files: by partition, then by which of `tasks` replayed them, and then by path. */
export async function inSparkOrder(
  files: LoggedFiles,
  partitions: readonly PartitionPairs[],
  tasks: number,
  pace: Pace,
  visit: (file: number) => void,
): Promise<void> {
  const places = placesOf(files, partitions, tasks).sort();
  for (let from = 0; from < places.length;) {
    from = visitSome(files, places, from, visit);
    if (pace.due()) await pace.turn();
  }
}

/** For each planned file, one number: the place of its partition and task, times the count of files, plus its own. */
function placesOf(
  { partition, hash, count }: LoggedFiles,
  partitions: readonly PartitionPairs[],
  tasks: number,
): Float64Array {
  const isUsed = new Uint8Array(partitions.length);
  for (let file = 0; file < count; file++) if (partition[file] >= 0) isUsed[partition[file]] = 1;
  const used = Uint32Array.from(partitions.keys()).filter((at) => isUsed[at]);
  const rank = new Uint32Array(partitions.length);
  inHashMapOrder(used, Int32Array.from(partitions, scalaMapHash)).forEach((at, place) => (rank[at] = place));
  tasks = Math.max(1, Math.min(tasks, Math.floor(Number.MAX_SAFE_INTEGER / (used.length * count))));
  const places = new Float64Array(count);
  let planned = 0;
  for (let file = 0; file < count; file++) {
    const task = hash[file] % tasks;
    if (partition[file] >= 0)
      places[planned++] = (rank[partition[file]] * tasks + (task < 0 ? task + tasks : task)) * count + file;
  }
  return places.subarray(0, planned);
}

const FILES_BETWEEN_TURNS = 4096;

/** Each task's files of a partition are sorted just before they are visited, so their paths are fetched from memory once. */
function visitSome(
  files: LoggedFiles,
  places: Float64Array,
  from: number,
  visit: (file: number) => void,
): number {
  const { count } = files;
  for (const stop = Math.min(places.length, from + FILES_BETWEEN_TURNS); from < stop;) {
    const base = Math.floor(places[from] / count) * count;
    const run: number[] = [];
    while (from < places.length && places[from] < base + count) run.push((places[from++] - base) | 0);
    sortByPath(run, files);
    for (let at = 0; at < run.length; at++) visit(run[at]);
  }
  return from;
}

function sortByPath(run: number[], files: LoggedFiles): void {
  const { bytes } = files.keys;
  const starts = run.map((file) => files.get(file, Cell.keyStart) >>> 0);
  let shared = Infinity;
  for (let at = 0; at < run.length; at++) {
    const most = Math.min(shared, files.get(run[at], Cell.pathEnd) - starts[at]);
    for (shared = 0; shared < most && bytes[starts[at] + shared] === bytes[starts[0] + shared];) shared++;
  }
  run.sort((a, b) => {
    let atA = (files.get(a, Cell.keyStart) + shared) >>> 0;
    let atB = (files.get(b, Cell.keyStart) + shared) >>> 0;
    const endA = files.get(a, Cell.pathEnd) >>> 0;
    const endB = files.get(b, Cell.pathEnd) >>> 0;
    for (; atA < endA && atB < endB; atA++, atB++)
      if (bytes[atA] !== bytes[atB]) return bytes[atA] - bytes[atB];
    return endA - atA - (endB - atB);
  });
}

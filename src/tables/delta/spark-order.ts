import { inHashMapOrder } from "../../support/scala-hash-map.js";
import type { PartitionValues } from "./partitions.js";
import type { LoggedFiles } from "./replay.js";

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
function scalaMapHash(values: PartitionValues): number {
  let [sum, difference, product] = [0, 0, 1];
  for (const [column, value] of values) {
    const pair = finished([javaHash("Tuple2"), javaHash(column), javaHash(value)].reduce(mix, 0xcafebabe), 2);
    [sum, difference, product] = [(sum + pair) | 0, difference ^ pair, Math.imul(product, pair | 1)];
  }
  return finished(mixLast(mix(mix(javaHash("Map"), sum), difference), product), values.length);
}

/** The planned files: by partition, then by which of `buckets` tasks replayed them, and then by path. */
export function inSparkOrder(
  files: LoggedFiles,
  partitions: readonly PartitionValues[],
  buckets: number,
): Uint32Array {
  const { partition, hash, pathEnd, count } = files;
  const counts = new Uint32Array(partitions.length);
  for (let file = 0; file < count; file++) if (partition[file] >= 0) counts[partition[file]]++;
  const used = Uint32Array.from(partitions.keys()).filter((at) => counts[at] > 0);
  const next = new Uint32Array(partitions.length);
  let total = 0;
  for (const at of inHashMapOrder(used, Int32Array.from(partitions, scalaMapHash))) {
    next[at] = total;
    total += counts[at];
  }
  const order = new Uint32Array(total);
  for (let file = 0; file < count; file++) if (partition[file] >= 0) order[next[partition[file]]++] = file;

  const { bytes } = files.keys;
  const bucket = hash.subarray(0, count).map((hash) => ((hash % buckets) + buckets) % buckets);
  const byPath = (a: number, b: number): number => {
    let [atA, atB] = [files.keyStart(a), files.keyStart(b)];
    for (; atA < pathEnd[a] && atB < pathEnd[b]; atA++, atB++)
      if (bytes[atA] !== bytes[atB]) return bytes[atA] - bytes[atB];
    return pathEnd[a] - atA - (pathEnd[b] - atB);
  };
  for (const at of used)
    order.subarray(next[at] - counts[at], next[at]).sort((a, b) => bucket[a] - bucket[b] || byPath(a, b));
  return order;
}

const BITS_PER_LEVEL = 5;

function mixed(hash: number): number {
  hash = (hash + ~(hash << 9)) | 0;
  hash ^= hash >>> 14;
  hash = (hash + (hash << 4)) | 0;
  return hash ^ (hash >>> 10);
}

/**
 * The keys in the order of Scala 2.13's immutable HashMap. A key is an index into `hashCodes`. A node of the map's trie
 * branches on five bits of the hash, and gives its lone keys before its subtrees. With `isScala212` it gives all
 * its branches in their order, as that release does.
 */
export function inHashMapOrder(
  keys: Uint32Array,
  hashCodes: Int32Array,
  isScala212: boolean = false,
): Uint32Array {
  const hashes = hashCodes.map(mixed);
  // The lowest bits branch first, so neighbours in this order share a subtree.
  const sorted = keys.toSorted((a, b) => {
    const differing = hashes[a] ^ hashes[b];
    const lowest = 31 - Math.clz32(differing & -differing);
    const shift = lowest - (lowest % BITS_PER_LEVEL);
    return differing === 0 ? 0 : ((hashes[a] >>> shift) & 31) - ((hashes[b] >>> shift) & 31);
  });
  if (isScala212) return sorted;
  const result = new Uint32Array(sorted.length);
  let count = 0;
  const visit = (from: number, to: number, shift: number): void => {
    const branchAt = (at: number): number => (shift < 32 ? (hashes[sorted[at]] >>> shift) & 31 : at);
    for (const wantsLone of [true, false]) {
      for (let start = from, end = from; start < to; start = end) {
        while (end < to && branchAt(end) === branchAt(start)) end++;
        if (wantsLone && end - start === 1) result[count++] = sorted[start];
        if (!wantsLone && end - start > 1) visit(start, end, shift + BITS_PER_LEVEL);
      }
    }
  };
  visit(0, sorted.length, 0);
  return result;
}

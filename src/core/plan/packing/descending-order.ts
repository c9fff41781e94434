import type { Inventory } from "../../inventory/inventory.js";
import { Workspace } from "../../kernel/workspace.js";
import type { Pace } from "../../support/pace.js";
import type { ByteCounts } from "./pieces.js";

// A radix sort in two levels. The first spreads the rows over buckets by the leading bits of their keys as doubles,
// 128 buckets to each power of two. The second sorts one bucket at a time, so its scratch is small and stays in the cache.

const BUCKET_SHIFT = 13;
/** The leading bits of 2^-1, which is the least that `bucketOf` sees. */
const LOWEST_BITS = 0x3fe0_0000 >>> BUCKET_SHIFT;
const BUCKETS = 66 * 128;
const DIGIT_BITS = 11;
/** A bucket with fewer rows is sorted by insertion. */
const FEW_ROWS = 24;

/** The kernel sorts several times as fast, but takes 28 bytes a row and cannot be interrupted. */
const MOST_KERNEL_ROWS = 2 ** 21;

const asDouble = new Float64Array(1);
const asWords = new Uint32Array(asDouble.buffer);

/**
 * The rows by descending key, and rows of one key in their old order. Keys are whole numbers from 0 to 2^64. If they are
 * at most 2^53, give the `inventory` whose kernel may sort them.
 */
export async function descendingOrder(
  keys: ByteCounts,
  pace: Pace,
  inventory?: Inventory,
): Promise<Uint32Array> {
  if (inventory !== undefined && keys.length <= MOST_KERNEL_ROWS) {
    const stretch = { ...inventory.stretches()[0], rows: undefined };
    return Workspace.run(
      stretch,
      (space) => new Uint32Array(space.sortDescending(space.doublesOf(keys)).view()),
    );
  }
  const ends = new Uint32Array(BUCKETS + 1);
  await pace.inSlices(keys.length, (from, to) => countBuckets(keys, from, to, ends));
  addUp(ends);
  const order = new Uint32Array(keys.length);
  await pace.inSlices(keys.length, (from, to) => spread(keys, from, to, ends, order));

  const sorter = new BucketSorter(keys);
  // Only the buckets that hold rows are visited, which for a small input are few.
  for (let start = 0, end; start < order.length; start = end) {
    end = ends[bucketOf(keys[order[start]])];
    if (end - start > FEW_ROWS) await sorter.sort(order.subarray(start, end), pace);
    else if (end - start > 1) sortByInsertion(keys, order, start, end);
  }
  return order;
}

function bucketOf(key: number): number {
  asDouble[0] = key + 0.5;
  return BUCKETS - 1 - ((asWords[1] >>> BUCKET_SHIFT) - LOWEST_BITS);
}

function addUp(counts: Uint32Array): void {
  for (let at = 1, sum = 0; at < counts.length; at++) counts[at] = sum += counts[at];
}

function countBuckets(keys: ByteCounts, from: number, to: number, counts: Uint32Array): void {
  for (let row = from; row < to; row++) counts[bucketOf(keys[row]) + 1]++;
}

function spread(keys: ByteCounts, from: number, to: number, next: Uint32Array, order: Uint32Array): void {
  for (let row = from; row < to; row++) order[next[bucketOf(keys[row])]++] = row;
}

function sortByInsertion(keys: ByteCounts, order: Uint32Array, start: number, end: number): void {
  for (let next = start + 1; next < end; next++) {
    const row = order[next];
    let at = next;
    for (; at > start && keys[order[at - 1]] < keys[row]; at--) order[at] = order[at - 1];
    order[at] = row;
  }
}

/** Sorts by how far each key lies below the bucket's greatest, 30 bits of that at a time. */
class BucketSorter {
  private readonly counts = new Uint32Array((1 << DIGIT_BITS) + 1);
  /** An item is a row, and then its bits. */
  private items = new Int32Array(0);
  private spare = new Int32Array(0);

  constructor(private readonly keys: ByteCounts) {}

  async sort(rows: Uint32Array, pace: Pace): Promise<void> {
    const [least, most] = this.range(rows);
    if (least < most && this.items.length < 2 * rows.length) {
      this.items = new Int32Array(4 * rows.length);
      this.spare = new Int32Array(4 * rows.length);
    }
    for (let unit = 1; unit <= most - least; unit *= 2 ** 30) {
      const bits = 32 - Math.clz32(Math.min((most - least) / unit, 2 ** 30 - 1));
      const widest = Math.min(DIGIT_BITS, 32 - Math.clz32(rows.length));
      const width = Math.ceil(bits / Math.ceil(bits / widest));
      this.load(rows, most, 1 / unit);
      for (let shift = 0; shift < bits; shift += width) {
        if (pace.due()) await pace.turn();
        this.sortByDigit(2 * rows.length, shift, (1 << width) - 1);
      }
      this.store(rows);
    }
  }

  private range(rows: Uint32Array): [least: number, most: number] {
    const { keys } = this;
    let least = Infinity;
    let most = 0;
    for (let at = 0; at < rows.length; at++) {
      const key = keys[rows[at]];
      if (key < least) least = key;
      if (key > most) most = key;
    }
    return [least, most];
  }

  private load(rows: Uint32Array, most: number, scale: number): void {
    const { keys, items } = this;
    for (let at = 0; at < rows.length; at++) {
      items[2 * at] = rows[at];
      items[2 * at + 1] = ((most - keys[rows[at]]) * scale) & (2 ** 30 - 1);
    }
  }

  private sortByDigit(end: number, shift: number, mask: number): void {
    const { counts, items, spare } = this;
    counts.fill(0, 0, mask + 2);
    for (let at = 1; at < end; at += 2) counts[((items[at] >> shift) & mask) + 1]++;
    for (let digit = 0; digit < mask; digit++) counts[digit + 1] += counts[digit];
    for (let at = 0; at < end; at += 2) {
      const place = 2 * counts[(items[at + 1] >> shift) & mask]++;
      spare[place] = items[at];
      spare[place + 1] = items[at + 1];
    }
    this.items = spare;
    this.spare = items;
  }

  private store(rows: Uint32Array): void {
    const { items } = this;
    for (let at = 0; at < rows.length; at++) rows[at] = items[2 * at];
  }
}

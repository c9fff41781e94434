import { startOfBytes, KEY_LENGTH, PARTITION, type EntryMemory } from "./entries.js";

const FEW_DIGITS = 24;
const FEW_KEYS = 4;
/** Keys that agree this far are compared whole, which also bounds the recursion. */
const MAX_RADIX_DEPTH = 120;
/** A digit is three bytes of a key, then how many bytes were left: this value if more follow. */
const CONTINUES = 4;

/**
 * A stable radix sort of entries by partition, then by key bytes. Each entry travels with a 32-bit digit of its
 * key, so that the passes run through two flat arrays and the memory is visited once for every three bytes.
 */
export class EntrySorter {
  /** The caller fills this, and finds it sorted. */
  readonly entries: Int32Array;
  private readonly digits: Int32Array;
  private readonly spareEntries: Int32Array;
  private readonly spareDigits: Int32Array;
  private readonly bucketEnds = Array.from({ length: 4 }, () => new Int32Array(256));
  private memory!: EntryMemory;

  static readonly BYTES_PER_ENTRY = 16;

  constructor(capacity: number) {
    this.entries = new Int32Array(capacity);
    this.digits = new Int32Array(capacity);
    this.spareEntries = new Int32Array(capacity);
    this.spareDigits = new Int32Array(capacity);
  }

  sort(memory: EntryMemory, count: number): void {
    this.memory = memory;
    const { entries, digits } = this;
    for (let index = 0; index < count; index++) digits[index] = memory.words[entries[index] + PARTITION];
    this.sortByDigit(0, count, 0);
    for (let from = 0, to; from < count; from = to) this.sortByKey(from, (to = this.runEnd(from, count)), 0);
  }

  // Each long loop has a method to itself. V8 optimises a function while its first long loop still runs. It has seen
  // no types for the code after that loop, and would drop the optimised code on getting there.

  /** The keys agree in their first `depth` bytes. */
  private sortByKey(from: number, to: number, depth: number): void {
    if (to - from <= FEW_KEYS) return this.insertByKey(from, to, depth);
    if (depth > MAX_RADIX_DEPTH) return this.sortLongKeys(from, to, depth);
    this.loadDigits(from, to, depth);
    this.sortByDigit(from, to, 0);
    for (let end; from < to; from = end) {
      end = this.runEnd(from, to);
      if (end - from > 1 && (this.digits[from] & 0xff) === CONTINUES) this.sortByKey(from, end, depth + 3);
    }
  }

  private loadDigits(from: number, to: number, depth: number): void {
    const { entries, digits } = this;
    const { bytes, words } = this.memory;
    for (let index = from; index < to; index++) {
      const at = startOfBytes(entries[index]) + depth;
      const left = words[entries[index] + KEY_LENGTH] - depth;
      const three = (bytes[at] << 24) | (bytes[at + 1] << 16) | (bytes[at + 2] << 8);
      digits[index] = left >= CONTINUES ? three | CONTINUES : (three & ~(-1 >>> (left << 3))) | left;
    }
  }

  private runEnd(from: number, to: number): number {
    const { digits } = this;
    let end = from + 1;
    while (end < to && digits[end] === digits[from]) end++;
    return end;
  }

  /** Deals into buckets by the highest eight bits in which the digits differ, and sorts each bucket. */
  private sortByDigit(from: number, to: number, level: number): void {
    if (to - from <= FEW_DIGITS) return this.insertByDigit(from, to);
    const differing = this.differingBits(from, to);
    if (differing === 0) return;
    const shift = Math.max(24 - Math.clz32(differing), 0);
    const ends = this.bucketEnds[level].fill(0);
    this.countBuckets(from, to, shift, ends);
    for (let bucket = 0, start = from; bucket < 256; bucket++) {
      const size = ends[bucket];
      ends[bucket] = start;
      start += size;
    }
    this.deal(from, to, shift, ends);
    this.takeBack(from, to);
    for (let bucket = 0; shift > 0 && from < to; from = ends[bucket++]) {
      if (ends[bucket] - from > 1) this.sortByDigit(from, ends[bucket], level + 1);
    }
  }

  private differingBits(from: number, to: number): number {
    const { digits } = this;
    let bits = 0;
    for (let index = from; index < to; index++) bits |= digits[index] ^ digits[from];
    return bits;
  }

  private countBuckets(from: number, to: number, shift: number, sizes: Int32Array): void {
    const { digits } = this;
    for (let index = from; index < to; index++) sizes[(digits[index] >> shift) & 0xff]++;
  }

  private deal(from: number, to: number, shift: number, places: Int32Array): void {
    const { entries, digits, spareEntries, spareDigits } = this;
    for (let index = from; index < to; index++) {
      const place = places[(digits[index] >> shift) & 0xff]++;
      spareDigits[place] = digits[index];
      spareEntries[place] = entries[index];
    }
  }

  private takeBack(from: number, to: number): void {
    const { entries, digits, spareEntries, spareDigits } = this;
    for (let index = from; index < to; index++) {
      digits[index] = spareDigits[index];
      entries[index] = spareEntries[index];
    }
  }

  private insertByDigit(from: number, to: number): void {
    const { entries, digits } = this;
    for (let index = from + 1; index < to; index++) {
      const digit = digits[index];
      const entry = entries[index];
      let place = index;
      for (; place > from && digits[place - 1] >>> 0 > digit >>> 0; place--) {
        digits[place] = digits[place - 1];
        entries[place] = entries[place - 1];
      }
      digits[place] = digit;
      entries[place] = entry;
    }
  }

  private insertByKey(from: number, to: number, depth: number): void {
    const { entries } = this;
    for (let index = from + 1; index < to; index++) {
      const entry = entries[index];
      let place = index;
      for (; place > from && this.compare(entries[place - 1], entry, depth) > 0; place--) {
        entries[place] = entries[place - 1];
      }
      entries[place] = entry;
    }
  }

  /** Earlier entries lie lower in the memory, which settles ties. */
  private sortLongKeys(from: number, to: number, depth: number): void {
    this.entries.subarray(from, to).sort((a, b) => this.compare(a, b, depth) || a - b);
  }

  private compare(a: number, b: number, depth: number): number {
    const { bytes, words } = this.memory;
    const shared = Math.min(words[a + KEY_LENGTH], words[b + KEY_LENGTH]);
    for (let at = depth; at < shared; at++) {
      const difference = bytes[startOfBytes(a) + at] - bytes[startOfBytes(b) + at];
      if (difference !== 0) return difference;
    }
    return words[a + KEY_LENGTH] - words[b + KEY_LENGTH];
  }
}

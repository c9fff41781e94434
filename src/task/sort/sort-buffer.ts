import { copyBytes, hashBytes, partitionOfHash, sameBytes } from "../../support/bytes.js";
import {
  startOfBytes,
  KEY_LENGTH,
  LAST_VALUE,
  NEXT_VALUE,
  PARTITION,
  REPEATS,
  VALUE_LENGTH,
  wordsFor,
  type EntryMemory,
} from "./entries.js";
import { EntrySorter } from "./entry-sorter.js";
import type { KeyGroups } from "./record-groups.js";
import { SortedEntries } from "./sorted-entries.js";

/** In place of a partition: Hadoop's HashPartitioner on the key's bytes. */
export const BY_HASH = -1;

const MAX_TABLE_BITS = 18;
const MAX_REPEATS = 2 ** 30;
/** After this many new keys with hardly a hit, the table is left alone for `SKIPPED_RECORDS` records. */
const TRIAL_KEYS = 1 << 14;
const SKIPPED_RECORDS = 1 << 17;
/** Room for the reads that run a little past the last entry. */
const SLACK_BYTES = 64;

/**
 * Collects a map's output in a fixed amount of memory, and hands it back sorted.
 *
 * A table of recent keys lets a repeated key join its earlier entry, and a repeated value become a count, so
 * that only distinct keys take room and sorting time. The table is a cache: a key that it forgets gets a second
 * entry, and the sort brings the two together.
 */
export class SortBuffer {
  private memory: EntryMemory;
  private usedWords = 0;
  private count = 0;
  private readonly sorter: EntrySorter;
  /** Buckets of two (hash, entry + 1) pairs, the newer first. */
  private readonly table: Int32Array;
  private readonly tableShift: number;
  private hits = 0;
  private misses = 0;
  private skipping = 0;

  constructor(
    readonly capacity: number,
    readonly partitions: number,
  ) {
    this.memory = newEntryMemory(capacity);
    this.sorter = new EntrySorter(Math.ceil(capacity / (8 * wordsFor(0) + EntrySorter.BYTES_PER_ENTRY)) + 1);
    const tableBits = Math.min(Math.max(24 - Math.clz32(capacity), 1), MAX_TABLE_BITS);
    this.table = new Int32Array(4 << tableBits);
    this.tableShift = 32 - tableBits;
  }

  get isEmpty(): boolean {
    return this.count === 0;
  }

  /** False if the record does not fit until the buffer is drained. An empty buffer takes any record. */
  add(
    partition: number,
    key: Buffer,
    keyStart: number,
    keyEnd: number,
    value: Buffer,
    valueStart: number,
    valueEnd: number,
  ): boolean {
    const keyLength = keyEnd - keyStart;
    const wordsAfter = this.usedWords + wordsFor(keyLength) + wordsFor(valueEnd - valueStart);
    if (wordsAfter * 4 + this.count * EntrySorter.BYTES_PER_ENTRY > this.capacity) {
      if (!this.isEmpty) return false;
      this.memory = newEntryMemory(wordsAfter * 4);
    }
    const { bytes, words } = this.memory;
    if (this.skipping > 0) this.skipping--;
    else {
      const known = this.findOrRemember(partition, key, keyStart, keyEnd);
      if (known >= 0) {
        this.addValue(known, value, valueStart, valueEnd);
        return true;
      }
    }
    const entry = (this.sorter.entries[this.count++] = this.usedWords);
    words[entry + PARTITION] =
      partition === BY_HASH ? partitionOfHash(hashBytes(key, keyStart, keyEnd), this.partitions) : partition;
    words[entry + KEY_LENGTH] = keyLength;
    copyBytes(key, keyStart, keyEnd, bytes, startOfBytes(entry));
    this.usedWords += wordsFor(keyLength);
    words[entry + LAST_VALUE] = this.newValue(value, valueStart, valueEnd);
    return true;
  }

  /** Shows each partition that has records, in order, and empties the buffer. Equal keys keep their order. */
  drain(consume: (partition: number, groups: KeyGroups) => void): void {
    const { memory, count } = this;
    const { entries } = this.sorter;
    this.sorter.sort(memory, count);
    for (let from = 0; from < count;) {
      const partition = memory.words[entries[from] + PARTITION];
      let to = count;
      for (let low = from + 1; low < to;) {
        const middle = (low + to) >>> 1;
        if (memory.words[entries[middle] + PARTITION] === partition) low = middle + 1;
        else to = middle;
      }
      consume(partition, new SortedEntries(memory, entries, from, to));
      from = to;
    }
    this.usedWords = this.count = 0;
    this.table.fill(0);
    if (memory.bytes.length > this.capacity + SLACK_BYTES) this.memory = newEntryMemory(this.capacity);
  }

  /** The key's newest entry. If there is none, the next entry to be made is remembered for it. */
  private findOrRemember(partition: number, key: Buffer, start: number, end: number): number {
    const { table } = this;
    const { bytes, words } = this.memory;
    let hash = partition;
    for (let at = start; at < end; at++) hash = Math.imul(hash ^ key[at], 0x01000193);
    const bucket = (Math.imul(hash, 0x9e3779b1) >>> this.tableShift) << 2;
    for (let slot = bucket; slot < bucket + 4; slot += 2) {
      const entry = table[slot + 1] - 1;
      if (
        table[slot] === hash &&
        entry >= 0 &&
        words[entry + KEY_LENGTH] === end - start &&
        (partition === BY_HASH || words[entry + PARTITION] === partition) &&
        sameBytes(key, start, bytes, startOfBytes(entry), end - start)
      ) {
        this.hits = (this.hits + 1) & 0x3fffffff;
        return entry;
      }
    }
    table[bucket + 2] = table[bucket];
    table[bucket + 3] = table[bucket + 1];
    table[bucket] = hash;
    table[bucket + 1] = this.usedWords + 1;
    if (++this.misses === TRIAL_KEYS) this.judgeTable();
    return -1;
  }

  private judgeTable(): void {
    if (this.hits < this.misses / 16) {
      this.skipping = SKIPPED_RECORDS;
      // A value must never join an entry older than one made while skipping: it would jump the queue.
      this.table.fill(0);
    }
    this.hits = this.misses = 0;
  }

  private addValue(entry: number, value: Buffer, start: number, end: number): void {
    const { bytes, words } = this.memory;
    const last = words[entry + LAST_VALUE];
    if (
      words[last + VALUE_LENGTH] === end - start &&
      words[last + REPEATS] < MAX_REPEATS &&
      sameBytes(value, start, bytes, startOfBytes(last), end - start)
    ) {
      words[last + REPEATS]++;
    } else words[entry + LAST_VALUE] = words[last + NEXT_VALUE] = this.newValue(value, start, end);
  }

  private newValue(value: Buffer, start: number, end: number): number {
    const { bytes, words } = this.memory;
    const node = this.usedWords;
    words[node + NEXT_VALUE] = 0;
    words[node + REPEATS] = 1;
    words[node + VALUE_LENGTH] = end - start;
    copyBytes(value, start, end, bytes, startOfBytes(node));
    this.usedWords += wordsFor(end - start);
    return node;
  }
}

/** Pages that are never touched cost no memory. */
function newEntryMemory(size: number): EntryMemory {
  const memory = new ArrayBuffer(size + SLACK_BYTES);
  return { bytes: Buffer.from(memory), words: new Int32Array(memory, 0, memory.byteLength >> 2) };
}

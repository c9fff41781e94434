import { sameBytes } from "../../support/bytes.js";
import {
  startOfBytes,
  KEY_LENGTH,
  NEXT_VALUE,
  REPEATS,
  VALUE_LENGTH,
  wordsFor,
  type EntryMemory,
} from "./entries.js";
import type { KeyGroups } from "./record-groups.js";

const FETCH_AHEAD = 64;

/** Walks one partition's sorted entries. Several in a row may have the same key. */
export class SortedEntries implements KeyGroups {
  readonly key: Buffer;
  keyStart = 0;
  keyEnd = 0;
  readonly value: Buffer;
  valueStart = 0;
  valueEnd = 0;

  private readonly words: Int32Array;
  private inGroup = false;
  private nextNode = 0;
  private repeatsLeft = 0;
  /** Keeps the compiler from dropping the reads that fetch ahead. */
  private fetched = 0;

  constructor(
    memory: EntryMemory,
    private readonly entries: Int32Array,
    private next: number,
    private readonly end: number,
  ) {
    this.key = this.value = memory.bytes;
    this.words = memory.words;
  }

  nextKey(): boolean {
    while (this.inGroup) this.inGroup = this.enterSameKey();
    if (this.next === this.end) return false;
    const entry = this.entries[this.next];
    this.keyStart = startOfBytes(entry);
    this.keyEnd = this.keyStart + this.words[entry + KEY_LENGTH];
    this.enter(entry);
    return (this.inGroup = true);
  }

  nextValue(): boolean {
    if (this.repeatsLeft > 0) {
      this.repeatsLeft--;
      return true;
    }
    if (this.nextNode === 0 && !(this.inGroup &&= this.enterSameKey())) return false;
    const { words, nextNode: node } = this;
    this.valueStart = startOfBytes(node);
    this.valueEnd = this.valueStart + words[node + VALUE_LENGTH];
    this.repeatsLeft = words[node + REPEATS] - 1;
    this.nextNode = words[node + NEXT_VALUE];
    return true;
  }

  private enterSameKey(): boolean {
    if (this.next === this.end) return false;
    const entry = this.entries[this.next];
    const length = this.keyEnd - this.keyStart;
    if (this.words[entry + KEY_LENGTH] !== length) return false;
    if (!sameBytes(this.key, this.keyStart, this.key, startOfBytes(entry), length)) return false;
    this.enter(entry);
    return true;
  }

  private enter(entry: number): void {
    this.nextNode = entry + wordsFor(this.words[entry + KEY_LENGTH]);
    this.repeatsLeft = 0;
    if (++this.next % FETCH_AHEAD === 0) this.fetchAhead();
  }

  /** Sorted entries lie all over the memory. Touched together, their cache misses overlap. */
  private fetchAhead(): void {
    const { words, entries } = this;
    let bits = 0;
    for (let index = this.next, end = Math.min(index + FETCH_AHEAD + 1, this.end); index < end; index++) {
      bits |= words[entries[index] + KEY_LENGTH] | words[entries[index] + 9];
    }
    this.fetched |= bits;
  }
}

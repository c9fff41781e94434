import { rmSync } from "node:fs";
import { join } from "node:path";
import { ByteBuilder, sameBytes } from "../../support/bytes.js";
import type { KeyGroups } from "./record-groups.js";
import { findSegment, SegmentReader, SpillWriter, type SpillSegment } from "./spill-file.js";

const LAST = 0x7fffffff;

/** Merges sorted segments with a tree of losers. Equal keys keep the order of the segments. */
export class Merge implements KeyGroups {
  key: Buffer;
  readonly keyStart = 0;
  keyEnd = 0;
  value: Buffer;
  valueStart = 0;
  valueEnd = 0;
  groups = 0;
  records = 0;

  private readonly readers: SegmentReader[];
  private readonly keyCopy = new ByteBuilder();
  /** The first eight bytes of each reader's key, which settle most matches. */
  private readonly highs: Int32Array;
  private readonly lows: Int32Array;
  private readonly finished: Uint8Array;
  private readonly losers: Int32Array;
  private winner = 0;
  private inGroup = false;

  constructor(
    segments: readonly SpillSegment[],
    private readonly onRecord: () => void,
  ) {
    this.key = this.value = this.keyCopy.bytes;
    this.readers = segments.map((segment) => new SegmentReader(segment));
    this.highs = new Int32Array(segments.length);
    this.lows = new Int32Array(segments.length);
    this.losers = new Int32Array(segments.length);
    this.finished = new Uint8Array(segments.length + 1).fill(1);
    this.readers.forEach((_, index) => this.advance(index));
    if (segments.length > 0) this.winner = this.play(1);
  }

  /** From 0 to 1. */
  get progress(): number {
    let read = 0;
    let total = 1;
    for (const { position, segment } of this.readers) {
      read += position - segment.start;
      total += segment.end - segment.start;
    }
    return read / total;
  }

  nextKey(): boolean {
    while (this.inGroup) this.nextValue();
    if (this.finished[this.winner] === 1) return false;
    const { keyCopy } = this;
    const reader = this.readers[this.winner];
    keyCopy.length = 0;
    keyCopy.append(reader.bytes, reader.start, reader.end);
    this.key = keyCopy.bytes;
    this.keyEnd = keyCopy.length;
    this.groups++;
    return (this.inGroup = true);
  }

  nextValue(): boolean {
    while (this.inGroup) {
      const reader = this.readers[this.winner];
      if (reader.next()) {
        this.value = reader.bytes;
        this.valueStart = reader.start;
        this.valueEnd = reader.end;
        this.records++;
        this.onRecord();
        return true;
      }
      this.advance(this.winner);
      this.replay();
      const { bytes, start, end } = this.readers[this.winner];
      this.inGroup =
        this.finished[this.winner] === 0 &&
        end - start === this.keyEnd &&
        sameBytes(bytes, start, this.key, 0, this.keyEnd);
    }
    return false;
  }

  close(): void {
    for (const reader of this.readers) reader.close();
  }

  private advance(index: number): void {
    const reader = this.readers[index];
    const hasKey = reader.next();
    this.finished[index] = hasKey ? 0 : 1;
    this.highs[index] = hasKey ? reader.prefix(0) : LAST;
    this.lows[index] = hasKey ? reader.prefix(4) : LAST;
  }

  /** The winner below a node. Reader `i` is the leaf `readers.length + i`. */
  private play(node: number): number {
    if (node >= this.readers.length) return node - this.readers.length;
    const left = this.play(2 * node);
    const right = this.play(2 * node + 1);
    this.losers[node] = this.precedes(left, right) ? right : left;
    return left + right - this.losers[node];
  }

  private replay(): void {
    const { losers } = this;
    let { winner } = this;
    for (let node = (losers.length + winner) >> 1; node > 0; node >>= 1) {
      const rival = losers[node];
      // Who wins is a coin toss to the processor, so the two swap by arithmetic instead of a branch.
      const swap = (rival ^ winner) & -Number(this.precedes(rival, winner));
      losers[node] = rival ^ swap;
      winner ^= swap;
    }
    this.winner = winner;
  }

  private precedes(a: number, b: number): boolean {
    const { highs, lows } = this;
    if (highs[a] !== highs[b]) return highs[a] < highs[b];
    return lows[a] !== lows[b] ? lows[a] < lows[b] : this.compareRest(a, b) < 0;
  }

  private compareRest(a: number, b: number): number {
    if (this.finished[a] + this.finished[b] > 0) return this.finished[a] - this.finished[b];
    const first = this.readers[a];
    const second = this.readers[b];
    const shared = Math.min(first.end - first.start, second.end - second.start);
    for (let at = 8; at < shared; at++) {
      const difference = first.bytes[first.start + at] - second.bytes[second.start + at];
      if (difference !== 0) return difference;
    }
    return first.end - first.start - (second.end - second.start) || a - b;
  }
}

export interface MergeOptions {
  /** The most segments that are open at once. */
  readonly factor: number;
  readonly scratch: string;
  readonly onRecord: () => void;
}

/** One partition of many spills. If there are too many, neighbours are first merged into longer files. */
export function mergeSpills(
  spills: readonly string[],
  partition: number,
  partitions: number,
  { factor, scratch, onRecord }: MergeOptions,
): Merge {
  let segments = spills
    .map((path) => (onRecord(), findSegment(path, partition, partitions)))
    .filter(({ start, end }) => end > start);
  const own = new Set<string>();
  for (let at = 0; segments.length > factor; at++) {
    const count = Math.min(factor, segments.length - factor + 1);
    if (at + count > segments.length) at = 0;
    const inputs = segments.slice(at, at + count);
    const path = join(scratch, `merged-${own.size}`);
    const merge = new Merge(inputs, onRecord);
    const writer = new SpillWriter(path, 1);
    writer.startPartition(0);
    writer.writeGroups(merge);
    writer.close();
    merge.close();
    own.add(path);
    for (const input of inputs) if (own.has(input.path)) rmSync(input.path);
    segments = segments.toSpliced(at, count, findSegment(path, 0, 1));
  }
  return new Merge(segments, onRecord);
}

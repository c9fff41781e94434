import type { RecordBatch } from "../records/line-splitter.js";
import { PairBatch } from "../records/pair-batch.js";

/** Counts and digests records by file. The digest is a sum of hashes, so the order of records plays no part. */
export class RecordTally {
  private readonly counts: Float64Array;
  /** Two 32-bit sums a file. */
  private readonly sums: Uint32Array;

  constructor(files: number) {
    this.counts = new Float64Array(files);
    this.sums = new Uint32Array(2 * files);
  }

  add(file: number, batch: RecordBatch): void {
    const { data, count, ends } = batch;
    const starts = batch instanceof PairBatch ? batch.keyStarts : batch.starts;
    let [firstSum, secondSum] = [0, 0];
    for (let record = 0; record < count; record++) {
      let first = 0x811c9dc5 | 0;
      let second = 1;
      for (let at = starts[record], end = ends[record]; at < end; at++) {
        first = Math.imul(first ^ data[at], 0x01000193);
        second = Math.imul(second ^ (second >>> 15) ^ data[at], 0x2c1b3c6d);
      }
      firstSum = (firstSum + scramble(first)) | 0;
      secondSum = (secondSum + scramble(second)) | 0;
    }
    this.counts[file] += count;
    this.sums[2 * file] += firstSum;
    this.sums[2 * file + 1] += secondSum;
  }

  recordsOf(file: number): number {
    return this.counts[file];
  }

  agreesWith(other: RecordTally, file: number): boolean {
    return (
      this.counts[file] === other.counts[file] &&
      this.sums[2 * file] === other.sums[2 * file] &&
      this.sums[2 * file + 1] === other.sums[2 * file + 1]
    );
  }

  total(): RecordDigest {
    const halves = new Uint32Array(2);
    this.sums.forEach((sum, at) => (halves[at % 2] += sum));
    return {
      records: this.counts.reduce((sum, count) => sum + count, 0),
      digest: Array.from(halves, (half) => half.toString(16).padStart(8, "0")).join(""),
    };
  }
}

/** A count of records, and a digest of them that ignores their order. */
export interface RecordDigest {
  readonly records: number;
  /** 64 bits in hexadecimal. It catches accidents, and is no proof against design. */
  readonly digest: string;
}

/** Without this, records that swap their last bytes could leave a sum unchanged. */
function scramble(hash: number): number {
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return hash ^ (hash >>> 16);
}

import { SplitwrightError } from "../core/support/errors.js";
import { formatBytes } from "../core/support/format.js";

/** Record `i` is `data[starts[i], ends[i])`, without its terminator. The next batch overwrites all of it. */
export interface RecordBatch {
  readonly data: Buffer;
  readonly count: number;
  readonly starts: ArrayLike<number>;
  readonly ends: ArrayLike<number>;
  /** Where each record begins in its file, after decompression: Hadoop's key. */
  readonly offsets: ArrayLike<number>;
}

export interface LineFormat {
  /** Replaces LF, CR and CRLF. */
  readonly delimiter?: Buffer;
  /** Records that reach this length, terminator included, are skipped. */
  readonly maxLineLength?: number;
}

export interface SplitterOptions extends LineFormat {
  /** What errors blame. */
  readonly name: string;
  /** The offset of the first byte pushed. */
  readonly offset?: number;
  /** Where ownership begins, if the data starts in the middle of a file. */
  readonly ownedStart?: number;
  readonly stripBom?: boolean;
}

export const MAX_LINE_LENGTH_KEY = "mapreduce.input.linerecordreader.line.maxlength";

export const MAX_RECORD_BYTES = 2 ** 30;
const LF = 0x0a;
const CR = 0x0d;
const BOM = Buffer.from("\ufeff");

/**
 * Cuts a stream of bytes into records, and keeps those that one split owns.
 *
 * A record belongs to the split that holds the terminator before it: the last byte of a line ending, or the
 * first byte of a custom delimiter. That is Hadoop's boundary rule, stated so that it needs no special cases.
 */
export class LineSplitter {
  /** Where ownership ends. It must be set before any byte past it is pushed. */
  ownedEnd = Infinity;
  /** No later record is owned, so nothing more need be pushed. */
  done = false;
  /** How many records reached the maximum length. */
  skipped = 0;

  private readonly batch = {
    data: Buffer.alloc(0),
    count: 0,
    starts: new Int32Array(256),
    ends: new Int32Array(256),
    offsets: new Float64Array(256),
  };
  private readonly maxLineLength: number;
  private readonly ownedStart: number;
  private store = Buffer.alloc(0);
  /** The offset of `batch.data[0]`. */
  private base: number;
  /** No terminator of the current record begins before this index. */
  private scanned = 0;
  private recordOffset: number;
  private recordIsOwned: boolean;

  constructor(private readonly options: SplitterOptions) {
    this.maxLineLength = options.maxLineLength ?? Infinity;
    this.base = this.recordOffset = options.offset ?? 0;
    this.ownedStart = options.ownedStart ?? this.base;
    this.recordIsOwned = options.ownedStart === undefined;
  }

  /** The offset of the next byte to be pushed. */
  get position(): number {
    return this.base + this.batch.data.length;
  }

  /** The records that the chunk completes. The chunk is copied. */
  push(chunk: Uint8Array): RecordBatch {
    this.append(chunk);
    if (this.options.delimiter === undefined) this.cutLines();
    else this.cutAtDelimiter(this.options.delimiter);
    if (!this.recordIsOwned && this.base + this.scanned >= this.ownedEnd) this.done = true;
    return this.batch;
  }

  /** The last record, if the data did not end it. */
  finish(): RecordBatch {
    const { data } = this.batch;
    this.batch.count = 0;
    if (this.done) return this.batch;
    const endsInCr = this.options.delimiter === undefined && this.scanned < data.length;
    if (this.position > this.recordOffset)
      this.endRecord(data.length - Number(endsInCr), data.length, Infinity);
    return this.batch;
  }

  /** Drops what has been dealt with. Records that nobody will see are dropped as they come, however long. */
  private append(chunk: Uint8Array): void {
    const { batch } = this;
    const wanted = this.recordIsOwned && this.position - this.recordOffset < this.maxLineLength + BOM.length;
    const dropped = wanted ? this.recordOffset - this.base : this.scanned;
    const kept = batch.data.length - dropped;
    if (kept > MAX_RECORD_BYTES) throw this.recordTooLong();
    const length = kept + chunk.length;
    if (length > this.store.length) this.store = Buffer.allocUnsafe(Math.ceil(length * 1.5));
    if (
      dropped > 0 ||
      this.store.buffer !== batch.data.buffer ||
      this.store.byteOffset !== batch.data.byteOffset
    ) {
      batch.data.copy(this.store, 0, dropped);
    }
    this.store.set(chunk, kept);
    batch.data = this.store.subarray(0, length);
    batch.count = 0;
    this.base += dropped;
    this.scanned -= dropped;
  }

  private cutLines(): void {
    const { data } = this.batch;
    const find = (byte: number, from: number): number => {
      const index = data.indexOf(byte, from);
      return index < 0 ? data.length : index;
    };
    let at = this.scanned;
    for (let lf = -1, cr = -1; !this.done;) {
      if (lf < at) lf = find(LF, at);
      if (cr < at) cr = find(CR, at);
      const end = Math.min(lf, cr);
      // A CR at the very end may be half of a CRLF.
      if (lf === data.length && cr >= data.length - 1) {
        this.scanned = end;
        return;
      }
      at = lf === cr + 1 ? lf + 1 : end + 1;
      this.endRecord(end, at, at - 1);
    }
  }

  private cutAtDelimiter(delimiter: Buffer): void {
    const { data } = this.batch;
    let at = this.scanned;
    for (let end; !this.done && (end = data.indexOf(delimiter, at)) >= 0;) {
      at = end + delimiter.length;
      this.endRecord(end, at, end);
    }
    this.scanned = Math.max(at, data.length - delimiter.length + 1);
  }

  /** The terminator is `data[end, next)`; the split that holds index `anchor` owns the record after it. */
  private endRecord(end: number, next: number, anchor: number): void {
    if (this.recordIsOwned) this.emit(end, next);
    this.recordOffset = this.base + next;
    this.recordIsOwned = this.base + anchor >= this.ownedStart;
    this.done = this.base + anchor >= this.ownedEnd;
  }

  private emit(end: number, next: number): void {
    const { batch } = this;
    let start = this.recordOffset - this.base;
    if (this.recordOffset === 0 && this.options.stripBom && start === 0 && end >= BOM.length) {
      if (BOM.compare(batch.data, 0, BOM.length) === 0) start = BOM.length;
      if (start === next) return;
    }
    if (next - start >= this.maxLineLength) {
      this.skipped++;
      return;
    }
    if (batch.count === batch.starts.length) this.growBatch();
    batch.starts[batch.count] = start;
    batch.ends[batch.count] = end;
    batch.offsets[batch.count++] = this.recordOffset;
  }

  private growBatch(): void {
    const { starts, ends, offsets, count } = this.batch;
    (this.batch.starts = new Int32Array(count * 2)).set(starts);
    (this.batch.ends = new Int32Array(count * 2)).set(ends);
    (this.batch.offsets = new Float64Array(count * 2)).set(offsets);
  }

  private recordTooLong(): SplitwrightError {
    return new SplitwrightError(
      "RECORD_TOO_LONG",
      `${this.options.name} has a record of more than ${formatBytes(MAX_RECORD_BYTES)} at byte ${this.recordOffset}.`,
      { cure: `Check the record delimiter, or set ${MAX_LINE_LENGTH_KEY} to skip such records.` },
    );
  }
}

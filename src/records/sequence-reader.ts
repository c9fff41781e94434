// After its header a SequenceFile holds records, with a sync point now and then: -1 and the file's own marker.
//   plain and record layouts   record: its length, its key's length, the key, the value (perhaps compressed)
//   block layout               sync point, record count, then compressed: key lengths, keys, value lengths, values

import { codecNameOf, loadCodec } from "../compression/codecs.js";
import type { CompressedSource } from "../compression/transcoding.js";
import { ByteWindow } from "../support/byte-window.js";
import { SplitwrightError } from "../core/support/errors.js";
import { PairBatch } from "./pair-batch.js";
import { parseSequenceHeader, SYNC_MARKER_BYTES, type SequenceHeader } from "./sequence-header.js";
import type { InputFile } from "./split-data.js";
import { copy, findWritable, vlongAt, vlongWidth, type Convert } from "./writables.js";

export const SYNC_ESCAPE = -1;
const SYNC_BYTES = 4 + SYNC_MARKER_BYTES;
const READ_BYTES = 1 << 17;
const BATCH_BYTES = 1 << 20;
const MAX_HEADER_BYTES = 1 << 26;

/** What to make of each key and of each value, given the class that the file names for it. */
export type FieldDecoder = (className: string) => Convert;

export const AS_SERIALIZED: FieldDecoder = () => copy;
const WHERE_KNOWN: FieldDecoder = (className) => findWritable(className)?.deserialize ?? copy;

export async function isSequenceFile(file: InputFile): Promise<boolean> {
  const head = await file.bytes(0, 4);
  // The fourth byte is the version, which tells the file from text that begins with these letters.
  return head.toString("latin1", 0, 3) === "SEQ" && head[3] < 9;
}

export async function readSequenceHeader(file: InputFile): Promise<SequenceHeader> {
  const name = file.path.toString();
  for (let size = 1024; ; size *= 16) {
    const head = await file.bytes(0, size);
    if (head.toString("latin1", 0, 3) !== "SEQ") {
      throw new SplitwrightError(
        "DAMAGED_INPUT",
        `${name} is not a SequenceFile${head.length > 0 ? "" : ": it has no bytes"}.`,
        {
          cure: "Leave it out, or use an input format that suits it.",
        },
      );
    }
    const header = parseSequenceHeader(head, name);
    if (header !== undefined) return header;
    if (size >= Math.min(file.length, MAX_HEADER_BYTES)) throw damagedAt(name, 0, "its header has no end");
  }
}

function damagedAt(name: string, offset: number, cause: string): SplitwrightError {
  return new SplitwrightError(
    "DAMAGED_INPUT",
    `the SequenceFile ${name} is damaged at byte ${offset}: ${cause}.`,
    {
      cure: "Copy or write the file again.",
    },
  );
}

export interface SequenceRange {
  readonly start: number;
  readonly end: number;
  /** By default, the form in which a task holds a value, for the classes that have one. */
  readonly decoder?: FieldDecoder;
  /** The sizes of Hadoop's buffers, by codec. */
  readonly bufferBytes?: Readonly<Record<string, number | undefined>>;
}

/**
 * The records of a range, in batches that are never empty. As in Hadoop, a range owns all that follows each sync
 * point that begins in it, up to the next; the end of the header counts as one.
 */
export async function* sequenceBatches(
  file: InputFile,
  header: SequenceHeader,
  { start, end, decoder = WHERE_KNOWN, bufferBytes }: SequenceRange,
): AsyncGenerator<PairBatch> {
  const from = Math.max(start, header.length);
  if (from >= end) return;
  const { codecClass } = header;
  const source = file.source(bufferBytes?.[codecNameOf(codecClass ?? "") ?? ""]);
  const codec = codecClass === undefined ? undefined : await loadCodec(codecClass, source.name);
  const unpack = codec && ((packed: Buffer) => asBuffer(codec.decompressWhole(packed, source)));
  const parser = new RecordParser(header, source, decoder, end, file.length, unpack);
  const window = new ByteWindow(file.readOn(from, end), from);
  try {
    let position = from === header.length ? from : await findSyncPoint(window, header.sync, from, end);
    for (let wanted = READ_BYTES; position < file.length && !parser.done;) {
      window.release(position);
      position += parser.parse(await window.slice(position, position + wanted), position);
      wanted = Math.max(parser.needed, READ_BYTES);
      if (parser.batch.count > 0) yield parser.batch;
    }
  } finally {
    await window.close();
  }
}

function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** The first sync point that begins in `[from, end)`, or Infinity. */
async function findSyncPoint(window: ByteWindow, marker: Buffer, from: number, end: number): Promise<number> {
  for (; from < end; from += READ_BYTES) {
    const found = (await window.slice(from, from + READ_BYTES + SYNC_BYTES)).indexOf(marker, 4);
    if (found >= 0) return from + found - 4 < end ? from + found - 4 : Infinity;
    window.release(from);
  }
  return Infinity;
}

class RecordParser {
  readonly batch = new PairBatch();
  /** A sync point of a later range has been reached. */
  done = false;
  /** How many bytes the next call needs at least. */
  needed = 0;
  private readonly decodeKey: Convert;
  private readonly decodeValue: Convert;
  private bytes: Buffer = Buffer.alloc(0);
  /** The offset of `bytes` in the file. */
  private base = 0;

  constructor(
    private readonly header: SequenceHeader,
    private readonly source: CompressedSource,
    decoder: FieldDecoder,
    private readonly end: number,
    private readonly fileLength: number,
    private readonly unpack?: (packed: Buffer) => Buffer,
  ) {
    this.decodeKey = decoder(header.keyClass);
    this.decodeValue = decoder(header.valueClass);
  }

  /** Fills the batch from `bytes`, which lie at `base`, and returns how many of them it is done with. */
  parse(bytes: Buffer, base: number): number {
    [this.bytes, this.base, this.needed] = [bytes, base, 0];
    this.batch.clear();
    let at = 0;
    try {
      while (at < bytes.length && !this.done && this.needed === 0 && this.batch.size < BATCH_BYTES) {
        at = this.step(at);
      }
    } catch (error) {
      throw error instanceof RangeError ? damagedAt(this.source.name, base + at, error.message) : error;
    }
    return at;
  }

  /** Takes a sync point, a record or a block, and returns where it ends: `at` itself, if more bytes are needed. */
  private step(at: number): number {
    const { bytes, header } = this;
    if (this.lacks(at, at + 4)) return at;
    const length = bytes.readInt32BE(at);
    if (length === SYNC_ESCAPE) {
      if (this.lacks(at, at + SYNC_BYTES)) return at;
      if (header.sync.compare(bytes, at + 4, at + SYNC_BYTES) !== 0)
        throw new RangeError("a sync marker is wrong");
      this.done = this.base + at >= this.end;
      const isLast = this.done || this.base + at + SYNC_BYTES === this.fileLength;
      return header.layout === "block" && !isLast ? this.block(at) : at + SYNC_BYTES;
    }
    if (header.layout === "block") throw new RangeError("no sync marker begins the block");
    if (this.lacks(at, at + 8 + Math.max(length, 0))) return at;
    const [key, value, end] = [at + 8, at + 8 + bytes.readInt32BE(at + 4), at + 8 + length];
    if (value < key || value > end) throw new RangeError("a record's lengths do not agree");
    this.batch.addKey(this.base + at, this.decodeKey, bytes, key, value);
    const plain = this.unpack && value < end ? this.unpack(bytes.subarray(value, end)) : undefined;
    if (plain === undefined) this.batch.addValue(this.decodeValue, bytes, value, end);
    else this.batch.addValue(this.decodeValue, plain, 0, plain.length);
    return end;
  }

  private block(start: number): number {
    const { bytes, batch } = this;
    const packed: Buffer[] = [];
    let records = 0;
    let at = start + SYNC_BYTES;
    for (let field = 0; field <= 4; field++) {
      if (this.lacks(start, at + 1) || this.lacks(start, at + vlongWidth(bytes[at]))) return start;
      const count = countAt(bytes, at);
      at += vlongWidth(bytes[at]);
      if (field === 0) records = count;
      else if (this.lacks(start, at + count)) return start;
      else packed.push(bytes.subarray(at, (at += count)));
    }
    const [keyLengths, keys, valueLengths, values] = packed.map((part) =>
      part.length > 0 ? this.unpack!(part) : part,
    );
    const [key, value] = [new FieldCursor(keyLengths, keys), new FieldCursor(valueLengths, values)];
    for (let record = 0; record < records; record++) {
      batch.addKey(this.base + start, this.decodeKey, keys, key.end, key.advance());
      batch.addValue(this.decodeValue, values, value.end, value.advance());
    }
    if (key.end < keys.length || value.end < values.length)
      throw new RangeError("a block holds more than its records");
    return at;
  }

  /** Whether what begins at `start` and reaches to `end` must wait for more bytes. */
  private lacks(start: number, end: number): boolean {
    if (end <= this.bytes.length) return false;
    if (this.base + end > this.fileLength) throw new RangeError("it is cut short");
    this.needed = end - start + READ_BYTES;
    return true;
  }
}

function countAt(bytes: Buffer, at: number): number {
  const count = at + vlongWidth(bytes[at]) <= bytes.length ? Number(vlongAt(bytes, at)) : -1;
  if (count < 0) throw new RangeError("a length is missing or negative");
  return count;
}

/** Walks a block's keys or values by their lengths. */
class FieldCursor {
  end = 0;
  private at = 0;

  constructor(
    private readonly lengths: Buffer,
    private readonly fields: Buffer,
  ) {}

  /** Where the next field ends. */
  advance(): number {
    this.end += countAt(this.lengths, this.at);
    this.at += vlongWidth(this.lengths[this.at]);
    if (this.end > this.fields.length) throw new RangeError("a block holds less than its records");
    return this.end;
  }
}

import { parseSequenceHeader, SYNC_MARKER_BYTES, type SequenceHeader } from "../records/sequence-header.js";
import { messageOf } from "../core/support/errors.js";
import { formatBytes, formatCount } from "../core/support/format.js";
import type { ByteRanges } from "./byte-ranges.js";
import {
  damagedLayout,
  MAX_FOOTER_BYTES,
  UnitList,
  UnknownLayout,
  type FileUnits,
  type FileFormat,
} from "../core/units/file-units.js";

// Avro files and SequenceFiles have no footer. Their units are found by walking from length to length through
// the whole file, without decoding or decompressing a record.

/** Passing over more than this costs more than a new request. */
const LONGEST_SKIP_BYTES = 4 * 2 ** 20;
const LONGEST_NUMBER_BYTES = 10;
const SYNC_ESCAPE = -1;

/** Reads a file forward. `load` waits for bytes; the other methods take only what it has loaded. */
class Walker {
  position = 0;
  private window = Buffer.alloc(0);
  private windowStart = 0;
  private chunks: AsyncGenerator<Uint8Array> | undefined;

  constructor(
    private readonly file: ByteRanges,
    private readonly format: FileFormat,
  ) {}

  get atEnd(): boolean {
    return this.position === this.file.length;
  }

  /** Whether `count` bytes are at hand. Asking first spares most records a promise. */
  has(count: number): boolean {
    return this.position + count <= this.windowStart + this.window.length;
  }

  /** Brings the next `count` bytes to hand, or all that the file still has. */
  async load(count: number): Promise<void> {
    if (this.has(count)) return;
    let loadedEnd = this.windowStart + this.window.length;
    if (this.chunks === undefined || this.position - loadedEnd > LONGEST_SKIP_BYTES) {
      await this.close();
      this.chunks = this.file.read((loadedEnd = this.position), this.file.length);
    }
    const parts: Uint8Array[] = [this.window.subarray(this.position - this.windowStart)];
    while (loadedEnd < this.position + count) {
      const { done, value } = await this.chunks.next();
      if (done) break;
      parts.push(value.subarray(Math.max(0, this.position - loadedEnd)));
      loadedEnd += value.length;
    }
    this.window = Buffer.concat(parts);
    this.windowStart = this.position;
  }

  loaded(): Buffer {
    return this.window.subarray(this.position - this.windowStart);
  }

  skip(count: number): void {
    if (!(count >= 0)) throw this.damaged("a length is negative");
    if (count > this.file.length - this.position) throw this.damaged("it is cut short");
    this.position += count;
  }

  bytes(count: number): Buffer {
    const at = this.advance(count);
    return this.window.subarray(at, at + count);
  }

  int32(): number {
    return this.window.readInt32BE(this.advance(4));
  }

  /** Avro's long: seven bits to a byte, lowest first, with the sign in the lowest bit. */
  zigzag(): number {
    let value = 0;
    for (let digit = 0; digit < LONGEST_NUMBER_BYTES; digit++) {
      const byte = this.window[this.advance(1)];
      value += (byte & 127) * 128 ** digit;
      if (byte < 128) return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
    }
    throw this.damaged("a number has no end");
  }

  /** Hadoop's variable-length integer, where it counts something. */
  vint(): number {
    const marker = this.window.readInt8(this.advance(1));
    if (marker >= 0) return marker;
    const width = -112 - marker;
    if (width < 1 || width > 4) throw this.damaged("a length is out of range");
    return this.window.readUIntBE(this.advance(width), width);
  }

  expectMarker(marker: Buffer): void {
    if (!this.bytes(SYNC_MARKER_BYTES).equals(marker)) throw this.damaged("a sync marker is wrong");
  }

  damaged(reason: string): UnknownLayout {
    return damagedLayout(this.format, `${reason}, near byte ${formatCount(this.position)}`);
  }

  async close(): Promise<void> {
    await this.chunks?.return(undefined);
  }

  /** Moves past `count` loaded bytes, and returns their place in the window. */
  private advance(count: number): number {
    if (!this.has(count)) throw this.damaged("it is cut short");
    this.position += count;
    return this.position - count - this.windowStart;
  }
}

export async function readSyncBlocks(file: ByteRanges, format: "avro" | "sequence"): Promise<FileUnits> {
  const walker = new Walker(file, format);
  const units = new UnitList(format, file.length);
  try {
    await (format === "avro" ? walkAvro : walkSequenceFile)(walker, units);
    return units;
  } finally {
    await walker.close();
  }
}

/** A block is its row count, its length, its data and the marker. It starts at the marker before it. */
async function walkAvro(walker: Walker, units: UnitList): Promise<void> {
  const number = async (): Promise<number> => {
    await walker.load(LONGEST_NUMBER_BYTES);
    return walker.zigzag();
  };
  walker.skip("Obj\x01".length);
  // The header is a map, in runs of entries. A negative count is followed by the length of its run.
  for (let entries; (entries = await number()) !== 0;) {
    if (entries < 0) walker.skip(await number());
    for (let text = 0; text < 2 * entries; text++) walker.skip(await number());
  }
  await walker.load(SYNC_MARKER_BYTES);
  const marker = Buffer.from(walker.bytes(SYNC_MARKER_BYTES));
  while (!walker.atEnd) {
    const start = walker.position - SYNC_MARKER_BYTES;
    const rows = await number();
    walker.skip(await number());
    units.add(start, walker.position - start, rows);
    await walker.load(SYNC_MARKER_BYTES);
    walker.expectMarker(marker);
  }
}

/** A unit runs from one sync point, a -1 and the marker, to the next. The first starts where the header ends. */
async function walkSequenceFile(walker: Walker, units: UnitList): Promise<void> {
  const { layout, sync, length: headerBytes } = await sequenceHeader(walker);
  walker.skip(headerBytes);
  const lookAhead = 4 + SYNC_MARKER_BYTES + LONGEST_NUMBER_BYTES;
  let start = walker.position;
  let rows = 0;
  const closeUnit = (end: number): void => {
    if (rows > 0) units.add(start, end - start, rows);
    [start, rows] = [end, 0];
  };
  while (!walker.atEnd) {
    if (!walker.has(lookAhead)) await walker.load(lookAhead);
    const recordBytes = walker.int32();
    if (recordBytes === SYNC_ESCAPE) {
      closeUnit(walker.position - 4);
      walker.expectMarker(sync);
      if (layout !== "block" || walker.atEnd) continue;
      rows = walker.vint();
      // The lengths of the keys, the keys, the lengths of the values and the values.
      for (let buffer = 0; buffer < 4; buffer++) {
        await walker.load(LONGEST_NUMBER_BYTES);
        walker.skip(walker.vint());
      }
    } else {
      if (layout === "block") throw walker.damaged("a block has no sync point");
      const keyBytes = walker.int32();
      if (keyBytes < 0 || keyBytes > recordBytes) throw walker.damaged("a key is longer than its record");
      walker.skip(recordBytes);
      rows++;
    }
  }
  closeUnit(walker.position);
}

async function sequenceHeader(walker: Walker): Promise<SequenceHeader> {
  for (let wanted = 512; wanted <= MAX_FOOTER_BYTES; wanted *= 4) {
    await walker.load(wanted);
    let header: SequenceHeader | undefined;
    try {
      header = parseSequenceHeader(walker.loaded(), "it");
    } catch (error) {
      throw damagedLayout("sequence", messageOf(error));
    }
    if (header !== undefined) return header;
    if (!walker.has(wanted)) throw damagedLayout("sequence", "its header is cut short");
  }
  throw new UnknownLayout(
    "sequence",
    "oversized",
    `its header has more than ${formatBytes(MAX_FOOTER_BYTES)}`,
  );
}

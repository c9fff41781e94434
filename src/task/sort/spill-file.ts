import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { SplitwrightError } from "../../core/support/errors.js";
import { BufferedFile } from "../buffered-file.js";
import { copyBytes, int32At } from "../../support/bytes.js";
import type { KeyGroups, RecordSink } from "./record-groups.js";

// A spill holds one segment of sorted groups for each partition, then the segments' offsets as doubles.
// A group is a key, its values and a zero byte. Each key or value follows its length + 1, as a varint.

const READ_BYTES = 1 << 16;
const MAX_VARINT_BYTES = 5;
const PREFIX_BYTES = 8;
const SIGN = 1 << 31;

export class SpillWriter implements RecordSink {
  records = 0;
  private readonly file: BufferedFile;
  private readonly offsets: Float64Array;
  private started = 0;

  constructor(path: string, partitions: number) {
    this.file = new BufferedFile(path);
    this.offsets = new Float64Array(partitions + 1);
  }

  /** Partitions come in order; those left out are empty. */
  startPartition(partition: number): void {
    this.offsets.fill(this.file.position, this.started, (this.started = partition + 1));
  }

  write(
    key: Buffer,
    keyStart: number,
    keyEnd: number,
    value: Buffer,
    valueStart: number,
    valueEnd: number,
  ): void {
    this.field(key, keyStart, keyEnd);
    this.field(value, valueStart, valueEnd);
    this.file.byte(0);
    this.records++;
  }

  writeGroups(groups: KeyGroups): void {
    while (groups.nextKey()) {
      this.field(groups.key, groups.keyStart, groups.keyEnd);
      for (; groups.nextValue(); this.records++) this.field(groups.value, groups.valueStart, groups.valueEnd);
      this.file.byte(0);
    }
  }

  close(): void {
    this.startPartition(this.offsets.length - 1);
    this.file.append(new Uint8Array(this.offsets.buffer));
    this.file.close();
  }

  private field(from: Buffer, start: number, end: number): void {
    const { file } = this;
    file.flushIfFull();
    file.reserve(MAX_VARINT_BYTES + end - start);
    const { bytes } = file;
    let at = file.length;
    let header = end - start + 1;
    for (; header > 0x7f; header >>>= 7) bytes[at++] = header | 0x80;
    bytes[at++] = header;
    copyBytes(from, start, end, bytes, at);
    file.length = at + end - start;
  }
}

export interface SpillSegment {
  readonly path: string;
  readonly start: number;
  readonly end: number;
}

export function findSegment(path: string, partition: number, partitions: number): SpillSegment {
  const descriptor = openSync(path, "r");
  try {
    const range = new Float64Array(2);
    readSync(descriptor, range, 0, 16, fstatSync(descriptor).size - 8 * (partitions + 1 - partition));
    return { path, start: range[0], end: range[1] };
  } finally {
    closeSync(descriptor);
  }
}

/** Reads a segment through a small window. After `next`, the key or value is `bytes[start, end)`. */
export class SegmentReader {
  bytes: Buffer;
  start = 0;
  end = 0;
  /** How far the file has been read. */
  position: number;
  private limit = 0;
  private readonly descriptor: number;

  constructor(readonly segment: SpillSegment) {
    this.bytes = Buffer.allocUnsafeSlow(Math.min(segment.end - segment.start, READ_BYTES) + PREFIX_BYTES);
    this.position = segment.start;
    this.descriptor = openSync(segment.path, "r");
  }

  /** False at the end of a group, and at the end of the segment. */
  next(): boolean {
    if (this.end + MAX_VARINT_BYTES > this.limit) {
      this.refill(MAX_VARINT_BYTES);
      if (this.limit === 0) return false;
    }
    let header = 0;
    for (let shift = 0, byte = 0x80; byte > 0x7f; shift += 7) {
      byte = this.bytes[this.end++];
      header |= (byte & 0x7f) << shift;
    }
    if (header === 0) return false;
    if (this.end + header - 1 > this.limit) this.refill(header - 1);
    this.start = this.end;
    this.end += header - 1;
    return true;
  }

  /** Four bytes of the key from `offset`, padded with zeros, as a number that orders as they do. */
  prefix(offset: number): number {
    const left = this.end - this.start - offset;
    if (left <= 0) return SIGN;
    const four = int32At(this.bytes, this.start + offset);
    return (left >= 4 ? four : four & ~(-1 >>> (left << 3))) ^ SIGN;
  }

  close(): void {
    closeSync(this.descriptor);
  }

  /** Moves the unread bytes to the front, and reads until the window, at least `wanted` wide, is full. */
  private refill(wanted: number): void {
    const old = this.bytes;
    if (wanted + PREFIX_BYTES > old.length) this.bytes = Buffer.allocUnsafeSlow(wanted + READ_BYTES);
    this.limit = old.copy(this.bytes, 0, this.end, this.limit);
    this.end = 0;
    const { path, end } = this.segment;
    for (
      let room;
      (room = Math.min(this.bytes.length - PREFIX_BYTES - this.limit, end - this.position)) > 0;
    ) {
      const count = readSync(this.descriptor, this.bytes, this.limit, room, this.position);
      if (count === 0) throw new SplitwrightError("DAMAGED_DATA", `${path} was cut short while the job ran.`);
      this.limit += count;
      this.position += count;
    }
  }
}

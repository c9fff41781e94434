import type { Inventory } from "../../inventory/inventory.js";
import { copyText, writeInt64, writeVLong } from "../../kernel/baseline/wire.js";
import { WireBytes } from "../../support/wire-bytes.js";
import type { SplitFileChunk } from "../split-plan.js";
import { GroupCursor } from "./group-cursor.js";
import type { Groups } from "./groups.js";

// A CombineFileSplit in job.split is its class and length, and then three counted lists: the lengths, paths and starts
// of its parts. Its record in job.splitmetainfo is its hosts, its offset in job.split, and its length again.

const CHUNK_BYTES = 256 * 1024;
/** Room for the numbers around a text, and for what the writers scribble past their end. */
const MARGIN_BYTES = 48;
const PATHS_AHEAD = 128;

export interface GroupEncodeOptions {
  readonly className: string;
  readonly maxHosts: number;
  /** Where in job.split the first record stands. */
  readonly firstOffset: number;
}

/** The records of job.split and job.splitmetainfo, without the files' headers. A record may span chunks. */
export function* encodeGroups(
  inventory: Inventory,
  groups: Groups,
  options: GroupEncodeOptions,
): Generator<SplitFileChunk> {
  const encoder = new GroupEncoder(inventory, groups, options);
  while (encoder.done < groups.count) yield encoder.nextChunk();
}

function bothEnds(bytes: Uint8Array, start: number, end: number): number {
  return start < end ? bytes[start] ^ bytes[end - 1] : 0;
}

class Chunk {
  view = new DataView(new ArrayBuffer(CHUNK_BYTES));
  size = 0;

  /** An empty chunk grows to take anything. */
  hasRoom(bytes: number): boolean {
    const needed = this.size + bytes + MARGIN_BYTES;
    if (needed <= this.view.byteLength) return true;
    if (this.size === 0) this.view = new DataView(new ArrayBuffer(needed));
    return this.size === 0;
  }

  take(): Uint8Array {
    const bytes = new Uint8Array(this.view.buffer, 0, this.size);
    this.size = 0;
    return bytes;
  }
}

class GroupEncoder {
  done = 0;
  /** Of the group in hand: 0 before its head, and then 1 more than the elements of its lists that are written. */
  private step = 0;
  /** How many of the next paths are in the cache. The sum only keeps the compiler from leaving their reads out. */
  private fetchedPaths = 0;
  private fetchedSum = 0;
  /** Where in job.split the chunk starts. */
  private offset: number;
  private readonly split = new Chunk();
  private readonly meta = new Chunk();
  /** The class and each host as Hadoop Texts, end to end. */
  private readonly texts: DataView;
  private readonly textEnds: Uint32Array;
  private readonly maxHosts: number;
  private readonly cursor: GroupCursor;

  constructor(
    private readonly inventory: Inventory,
    groups: Groups,
    { className, maxHosts, firstOffset }: GroupEncodeOptions,
  ) {
    const writer = new WireBytes();
    this.textEnds = Uint32Array.from(
      [className, ...inventory.nodes.names],
      (text) => writer.text(text).length,
    );
    const { buffer, byteOffset, length } = writer.int64(0).finish();
    this.texts = new DataView(buffer, byteOffset, length);
    this.offset = firstOffset;
    this.maxHosts = maxHosts;
    this.cursor = new GroupCursor(groups);
    this.cursor.next();
  }

  nextChunk(): SplitFileChunk {
    while ((this.step > 0 || this.writeHead()) && this.writeLists()) {
      this.done++;
      this.step = 0;
      if (!this.cursor.next()) break;
    }
    this.offset += this.split.size;
    return { split: this.split.take(), meta: this.meta.take(), done: this.done };
  }

  /** Returns false if there is no room for it, as does `writeLists`. */
  private writeHead(): boolean {
    const { split, meta, texts, textEnds, cursor } = this;
    const hostCount = Math.min(cursor.locate(), this.maxHosts);
    let hostBytes = 0;
    for (let index = 0; index < hostCount; index++) {
      hostBytes += textEnds[cursor.hostId(index) + 1] - textEnds[cursor.hostId(index)];
    }
    if (!split.hasRoom(textEnds[0]) || !meta.hasRoom(hostBytes)) return false;

    const { length } = cursor;
    let at = writeVLong(meta.view, meta.size, hostCount);
    for (let index = 0; index < hostCount; index++) {
      const host = cursor.hostId(index);
      at = copyText(meta.view, at, texts, textEnds[host], textEnds[host + 1] - textEnds[host]);
    }
    meta.size = writeVLong(meta.view, writeVLong(meta.view, at, this.offset + split.size), length);
    split.size = writeInt64(split.view, copyText(split.view, split.size, texts, 0, textEnds[0]), length);
    this.step = 1;
    return true;
  }

  private writeLists(): boolean {
    const { inventory, split, cursor } = this;
    const parts = cursor.partCount;
    let { step } = this;
    for (; step <= parts && split.hasRoom(0); step++) {
      split.size = writeInt64(split.view, this.startOfElement(step - 1), cursor.partLength(step - 1));
    }
    for (; step > parts && step <= 2 * parts; step++) {
      const part = step - 1 - parts;
      if (this.fetchedPaths === 0) this.fetchPaths(part);
      const file = cursor.partFile(part);
      const pathSize = inventory.pathSize(file);
      if (!split.hasRoom(pathSize)) break;
      this.fetchedPaths--;
      split.size = inventory.copyPath(
        file,
        split.view,
        writeVLong(split.view, this.startOfElement(part), pathSize),
      );
    }
    for (; step > 2 * parts && step <= 3 * parts && split.hasRoom(0); step++) {
      const part = step - 1 - 2 * parts;
      split.size = writeInt64(split.view, this.startOfElement(part), cursor.partStart(part));
    }
    this.step = step;
    return step > 3 * parts;
  }

  /** Brings the next paths into the cache. Short loops have many such reads under way at once, where copying has one. */
  private fetchPaths(part: number): void {
    const { inventory } = this;
    const files = this.cursor.filesAhead(part, PATHS_AHEAD);
    let sum = 0;
    for (let at = 0; at < files.length; at++) sum ^= inventory.pathSize(files[at]);
    for (let at = 0; at < files.length; at++) sum ^= inventory.withName(files[at], bothEnds);
    this.fetchedSum ^= sum;
    this.fetchedPaths = files.length;
  }

  /** A list's count comes before its first element. */
  private startOfElement(part: number): number {
    const { view, size } = this.split;
    if (part > 0) return size;
    view.setInt32(size, this.cursor.partCount);
    return size + 4;
  }
}

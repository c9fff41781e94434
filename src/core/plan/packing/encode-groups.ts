import type { Inventory } from "../../inventory/inventory.js";
import { copyText, writeInt64, writeVLong } from "../../kernel/baseline/wire.js";
import { PathQueue } from "../../kernel/path-queue.js";
import { WireBytes } from "../../support/wire-bytes.js";
import type { SplitFileChunk } from "../split-plan.js";
import { GroupCursor } from "./group-cursor.js";
import type { Groups } from "./groups.js";

// A CombineFileSplit in job.split is its class and length, and then three counted lists: the lengths, paths and starts
// of its parts. Its record in job.splitmetainfo is its hosts, its offset in job.split, and its length again.

const CHUNK_BYTES = 256 * 1024;
/** Room for the numbers around a text, and for what the writers scribble past their end. */
const MARGIN_BYTES = 48;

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
  const paths = new PathQueue(inventory.stretches());
  try {
    const encoder = new GroupEncoder(inventory, groups, paths, options);
    while (encoder.done < groups.count) {
      const chunk = encoder.nextChunk();
      if (chunk.split.length > 0) yield chunk;
    }
  } finally {
    paths.close();
  }
}

class Chunk {
  view = new DataView(new ArrayBuffer(CHUNK_BYTES));
  size = 0;
  private wanted = CHUNK_BYTES;

  /** If there is none, the next chunk will have room. */
  hasRoom(bytes: number): boolean {
    if (this.size + bytes + MARGIN_BYTES <= this.view.byteLength) return true;
    this.makeRoom(bytes);
    return false;
  }

  /** From the next chunk on. */
  makeRoom(bytes: number): void {
    this.wanted = Math.max(this.wanted, bytes + MARGIN_BYTES);
  }

  take(): Uint8Array {
    const bytes = new Uint8Array(this.view.buffer, 0, this.size);
    if (this.wanted > this.view.byteLength) this.view = new DataView(new ArrayBuffer(this.wanted));
    this.size = 0;
    return bytes;
  }
}

class GroupEncoder {
  done = 0;
  /** Of the group in hand: 0 before its head, and then 1 more than the elements of its lists that are written. */
  private step = 0;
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
    inventory: Inventory,
    groups: Groups,
    private readonly paths: PathQueue,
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
    if (!meta.hasRoom(hostBytes) || !split.hasRoom(textEnds[0])) return false;

    if (cursor.firstPart === 0) this.paths.load(cursor.withRanges().files.subarray(0, cursor.windowParts));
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
    const { split, cursor, paths } = this;
    const { view } = split;
    const { starts, lengths, firstPart, partCount: parts } = cursor;
    const limit = view.byteLength - MARGIN_BYTES;
    let { step } = this;
    let at = split.size;
    for (; step <= parts && at <= limit; step++)
      at = writeInt64(view, afterCount(view, at, step - 1, parts), lengths[firstPart + step - 1]);
    for (; step > parts && step <= 2 * parts; step++) {
      const part = step - 1 - parts;
      const size = paths.nextSize();
      if (at + size > limit) {
        split.makeRoom(size);
        break;
      }
      at = paths.take(view, afterCount(view, at, part, parts), size);
    }
    for (; step > 2 * parts && step <= 3 * parts && at <= limit; step++) {
      const part = step - 1 - 2 * parts;
      at = writeInt64(view, afterCount(view, at, part, parts), starts[firstPart + part]);
    }
    split.size = at;
    this.step = step;
    return step > 3 * parts;
  }
}

/** A list's count comes before its first element. */
function afterCount(view: DataView, at: number, element: number, count: number): number {
  if (element > 0) return at;
  view.setInt32(at, count);
  return at + 4;
}

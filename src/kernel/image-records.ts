import { asBuffer, copyInto } from "../support/bytes.js";
import {
  type AnyColumn,
  Arena,
  type Column,
  type EngineName,
  type NumberArray,
  requireMemory,
} from "./arena.js";
import type * as twins from "./baseline/image.js";
import { fieldCount, ImageWalk, InodeRecord, INODE_RECORD_BYTES, NO_RANK } from "./layouts.js";
import type { FileBatch } from "./row-writer.js";
import { baseline, kernelOn } from "./wasm.js";

// Sorts the inodes of a NameNode image into listing order, in two passes that each stay in the processor's cache.
// As the image streams by, each inode is decoded into a short record and set aside with those of neighbouring
// ranks. Then each such group is unpacked in order, and its memory is given back as the inventory grows.

type Twins = typeof twins;
type AsColumns<Arguments> = {
  [Index in keyof Arguments]: Arguments[Index] extends NumberArray
    ? Column<Arguments[Index]>
    : Arguments[Index];
};

/** What went wrong in `unpack`. */
export type RecordProblem = "missing" | "repeated" | "badName" | "notADirectory" | "pathTooLong";

const LEAST_MESSAGE_BYTES = 7;
const MOST_GROWTH = 5;
const MOST_GROUPS = 256;
const BATCH_ROWS = 4096;
const PATH_BYTES = 2 ** 20;
const SHELF_BYTES = 2 ** 20;
const SLASH = 0x2f;

/** A group spans at least 2 to this power of ranks. Tests lower it. */
export const grouping = { leastShift: 14 };

/** Its memory goes back to the system when it is resized to nothing, without waiting for the collector. */
const ResizableBuffer = ArrayBuffer as unknown as new (
  bytes: number,
  options: { maxByteLength: number },
) => ArrayBuffer & { resize(bytes: number): void };

/** Holds one group's records outside the kernel's 4 GiB. */
class Shelf {
  length = 0;
  private readonly buffers: InstanceType<typeof ResizableBuffer>[] = [];
  private last = new Uint8Array(0);

  add(bytes: Uint8Array, start: number, end: number): void {
    while (start < end) {
      const at = this.length % SHELF_BYTES;
      if (at === 0) {
        this.buffers.push(new ResizableBuffer(SHELF_BYTES, { maxByteLength: SHELF_BYTES }));
        this.last = new Uint8Array(this.buffers[this.buffers.length - 1], 0, SHELF_BYTES);
      }
      const size = Math.min(end - start, SHELF_BYTES - at);
      copyInto(this.last, at, bytes.subarray(start, (start += size)));
      this.length += size;
    }
  }

  moveTo(column: Column<Uint8Array>): void {
    column.resize(0).reserve(this.length);
    for (const buffer of this.buffers.splice(0)) {
      column.append(new Uint8Array(buffer, 0, Math.min(SHELF_BYTES, this.length - column.length)));
      buffer.resize(0);
    }
  }
}

/** The kernel's side of reading an image. */
export class ImageRecords {
  /** For the caller to fill with messages of the INODE section. */
  readonly text: Column<Uint8Array>;
  /** How many symbolic links `unpack` has passed over. */
  links = 0;
  private readonly arena: Arena;
  private readonly records: Column<Uint8Array>;
  private readonly starts: Column<Uint32Array>;
  private readonly decodedIds: Column<Float64Array>;
  private readonly consumed: Column<Uint32Array>;
  private readonly ranks: Column<Uint32Array>;
  private readonly grouped: Column<Uint8Array>;
  private readonly groupStart: Column<Uint32Array>;
  private readonly groupEnd: Column<Uint32Array>;
  private shelves: Shelf[] = [];
  private shift = 0;
  private uncountedBytes = 0;

  constructor(engine: EngineName) {
    const arena = (this.arena = new Arena(engine));
    this.consumed = arena.column(Uint32Array, 1);
    this.groupStart = arena.column(Uint32Array, MOST_GROUPS);
    this.groupEnd = arena.column(Uint32Array, MOST_GROUPS);
    this.text = arena.column(Uint8Array);
    this.records = arena.column(Uint8Array);
    this.starts = arena.column(Uint32Array);
    this.decodedIds = arena.column(Float64Array);
    this.ranks = arena.column(Uint32Array);
    this.grouped = arena.column(Uint8Array);
  }

  /** Of the inodes that the last `decode` took. */
  get ids(): Float64Array {
    return this.decodedIds.view();
  }

  /** Decodes the whole messages in `text`, and returns their size; -1 if one is damaged. */
  decode(): number {
    const { text, records, starts, decodedIds, consumed } = this;
    const most = Math.ceil(text.length / LEAST_MESSAGE_BYTES);
    records.resize(0).reserve(MOST_GROWTH * text.length + 64 * 1024);
    for (const column of [starts, decodedIds, this.ranks]) column.resize(0).reserve(most + 4096);
    const count = this.call("decodeInodes", text, text.length, records, starts, decodedIds, consumed);
    decodedIds.length = Math.max(0, count);
    return count < 0 ? -1 : consumed.array[0];
  }

  /** The name of one of the inodes that the last `decode` took. */
  nameOf(inode: number): Uint8Array {
    const [start, end] = [this.starts.array[inode], this.starts.array[inode + 1]];
    const record = asBuffer(this.records.array.subarray(start, end));
    return record.subarray(INODE_RECORD_BYTES + 8 * record.readUInt32LE(InodeRecord.blocks));
  }

  /** Says how many ranks there are, before the first `setAside`. */
  expect(ranks: number): void {
    this.shift = Math.max(grouping.leastShift, Math.ceil(Math.log2(ranks / MOST_GROUPS)));
    this.shelves = Array.from({ length: Math.ceil(ranks / 2 ** this.shift) }, () => new Shelf());
  }

  /** Keeps the inodes that the last `decode` took. `rankAll` writes the rank of each id, or NO_RANK. */
  setAside(rankAll: (ids: Float64Array, ranks: Uint32Array) => void): void {
    const { records, starts, ranks, shelves, groupStart, groupEnd, grouped, ids } = this;
    rankAll(ids, ranks.array);
    const bytes = starts.array[ids.length];
    grouped.resize(0).reserve(records.capacity + 32 * MOST_GROUPS);
    this.call(
      "groupRecords",
      records,
      starts,
      ranks,
      ids.length,
      this.shift,
      shelves.length,
      groupStart,
      groupEnd,
      grouped,
    );
    shelves.forEach((shelf, group) =>
      shelf.add(grouped.array, groupStart.array[group], groupEnd.array[group]),
    );
    if ((this.uncountedBytes += bytes) < 2 ** 26) return;
    requireMemory(this.uncountedBytes);
    this.uncountedBytes = 0;
  }

  /**
   * The inodes that were set aside, in the order of their ranks. `owner` holds numbers of the image's string table.
   * Each batch overwrites the one before. A problem ends the batches.
   */
  *unpack(depthByRank: Uint16Array): Generator<(FileBatch & { owner: Uint32Array }) | RecordProblem> {
    const { arena, records } = this;
    const words = (length: number): Column<Uint32Array> => arena.column(Uint32Array, length).zero();
    const walk = words(fieldCount(ImageWalk));
    const places = words(0);
    const depths = words(0);
    const path = arena.column(Uint8Array, PATH_BYTES);
    const pathEnds = words(2 ** 16 + 1);
    path.array[0] = SLASH;
    pathEnds.array[1] = 1;
    // In the order of unpackRecords's parameters.
    const batch = {
      prefixBytes: arena.column(Uint8Array, PATH_BYTES),
      prefixStart: words(BATCH_ROWS + 1),
      filePrefix: words(BATCH_ROWS),
      fileNames: this.text,
      fileNameStart: words(BATCH_ROWS + 1),
      fileLength: arena.column(Float64Array, BATCH_ROWS),
      blockSize: arena.column(Float64Array, BATCH_ROWS),
      fileFlags: arena.column(Uint8Array, BATCH_ROWS),
      firstBlock: words(BATCH_ROWS + 1),
      blockEnd: this.decodedIds,
      modified: arena.column(Float64Array, BATCH_ROWS),
      owner: words(BATCH_ROWS),
    };
    const { prefixBytes, prefixStart, filePrefix, fileNames, fileNameStart, fileLength } = batch;
    const { blockSize, fileFlags, firstBlock, blockEnd, modified, owner } = batch;
    const paths = [
      path,
      pathEnds,
      PATH_BYTES,
      prefixBytes,
      prefixStart,
      filePrefix,
      fileNames,
      fileNameStart,
    ] as const;
    const rest = [fileLength, blockSize, fileFlags, firstBlock, blockEnd, modified, owner] as const;

    for (const [group, shelf] of this.shelves.entries()) {
      const firstRank = group * 2 ** this.shift;
      depths.resize(0).append(depthByRank.subarray(firstRank, firstRank + 2 ** this.shift));
      const count = depths.length;
      shelf.moveTo(records);
      places.resize(count).array.fill(NO_RANK);
      const placed = this.call("placeRecords", records, records.length, firstRank, places);
      if (places.view().includes(NO_RANK)) return yield "missing";
      if (placed > count) return yield "repeated";
      fileNames.resize(0).reserve(records.length);
      blockEnd.resize(0).reserve(records.length >>> 3);
      const arrays = Object.fromEntries(Object.entries(batch).map(([name, { array }]) => [name, array])) as {
        [Name in keyof typeof batch]: (typeof batch)[Name]["array"];
      };
      for (walk.array[ImageWalk.next] = 0; walk.array[ImageWalk.next] < count;) {
        const limit = Math.min(count, walk.array[ImageWalk.next] + BATCH_ROWS);
        const rows = this.call("unpackRecords", walk, records, places, depths, limit, ...paths, ...rest);
        if (rows < 0) return yield (["badName", "notADirectory", "pathTooLong"] as const)[~rows];
        yield { ...arrays, count: rows };
      }
    }
    this.links = walk.array[ImageWalk.links];
  }

  private call<Name extends keyof Twins>(
    name: Name,
    ...args: AsColumns<Parameters<Twins[Name]>>
  ): ReturnType<Twins[Name]> {
    type Functions = Record<Name, (...args: unknown[]) => ReturnType<Twins[Name]>>;
    const isCompiled = this.arena.engine === "wasm";
    const functions = isCompiled
      ? kernelOn<Functions>(this.arena)
      : (baseline().imageTwins as unknown as Functions);
    const values = (args as (AnyColumn | number)[]).map((value) =>
      typeof value === "number" ? value : isCompiled ? value.address : value.array,
    );
    return functions[name](...values);
  }
}

import { Arena, Column, type EngineName } from "./arena.js";

/** Set in a replica whose DataNode holds the block in memory. The other bits are the node. */
export const CACHED = 0x8000_0000;
export const NODE_MASK = 0x7fff_ffff;

/** Bits of the `fileFlags` column. Snapshots store them, so their values are fixed. */
export const FileFlag = {
  directory: 1,
  erasureCoded: 2,
  /** Still being written: its length may lag behind its data. */
  open: 4,
  /** Has a missing or corrupt block. */
  corrupt: 8,
} as const;

/** A segment that has reached one of these takes no further file. */
export interface SegmentLimits {
  files: number;
  blocks: number;
  replicas: number;
  /** Of names, and of prefixes. */
  textBytes: number;
}

/** A segment at all of these limits leaves half of its 4 GiB to plans. Tests lower them. */
export const SEGMENT_LIMITS: SegmentLimits = {
  files: 2 ** 22,
  blocks: 2 ** 25,
  replicas: 3 * 2 ** 25,
  textBytes: 2 ** 28,
};

export const NO_LIMITS: SegmentLimits = {
  files: Infinity,
  blocks: Infinity,
  replicas: Infinity,
  textBytes: Infinity,
};

/** Room for the blocks of the file that reaches a limit. */
const LAST_FILE_ELEMENTS = 2 ** 22;

/**
 * One segment of the table of files, blocks and replicas.
 *
 * A column of starts has one more element than it has rows: row `i` owns `[start[i], start[i + 1])`.
 */
export class InventoryColumns {
  readonly arena: Arena;

  /**
   * A path is a prefix and a name, both UTF-8 as the split files spell them. A prefix runs up to the last slash
   * and includes it. Neighbouring files of one directory share theirs.
   */
  readonly prefixBytes: Column<Uint8Array>;
  readonly prefixStart: Column<Uint32Array>;
  readonly filePrefix: Column<Uint32Array>;
  readonly fileNames: Column<Uint8Array>;
  readonly fileNameStart: Column<Uint32Array>;

  readonly fileLength: Column<Float64Array>;
  readonly blockSize: Column<Float64Array>;
  readonly fileFlags: Column<Uint8Array>;
  /** Milliseconds since 1970, or NaN. Empty if the source gave none; likewise `owner`, where 0 is unknown. */
  readonly modified: Column<Float64Array>;
  readonly owner: Column<Uint32Array>;

  /** A file without blocks is empty, or comes from a listing without locations. */
  readonly firstBlock: Column<Uint32Array>;
  /** A block starts where the file's previous block ends, so gaps and overlaps cannot be stored. */
  readonly blockEnd: Column<Float64Array>;
  readonly firstReplica: Column<Uint32Array>;
  readonly replicas: Column<Uint32Array>;

  /** By node: the name of its host, the name in its topology path, and its rack. Filled when sealed. */
  readonly nodeHost: Column<Uint32Array>;
  readonly nodeAddress: Column<Uint32Array>;
  readonly nodeRack: Column<Uint32Array>;
  /** Each of those names as a Hadoop Text, length and all, ready to be copied into job.splitmetainfo. */
  readonly hostBytes: Column<Uint8Array>;
  readonly hostStart: Column<Uint32Array>;

  constructor(
    engine: EngineName,
    readonly limits: SegmentLimits = SEGMENT_LIMITS,
  ) {
    const arena = (this.arena = new Arena(engine));
    const [files, blocks, replicas, textBytes] = [
      limits.files,
      limits.blocks,
      limits.replicas,
      limits.textBytes,
    ].map((limit) => limit + LAST_FILE_ELEMENTS);
    const starts = (ceiling?: number): Column<Uint32Array> => arena.column(Uint32Array, 1, ceiling).zero();
    this.prefixBytes = arena.column(Uint8Array, 0, textBytes);
    this.prefixStart = starts(files);
    this.filePrefix = arena.column(Uint32Array, 0, files);
    this.fileNames = arena.column(Uint8Array, 0, textBytes);
    this.fileNameStart = starts(files);
    this.fileLength = arena.column(Float64Array, 0, files);
    this.blockSize = arena.column(Float64Array, 0, files);
    this.fileFlags = arena.column(Uint8Array, 0, files);
    this.modified = arena.column(Float64Array, 0, files);
    this.owner = arena.column(Uint32Array, 0, files);
    this.firstBlock = starts(files);
    this.blockEnd = arena.column(Float64Array, 0, blocks);
    this.firstReplica = starts(blocks);
    this.replicas = arena.column(Uint32Array, 0, replicas);
    this.nodeHost = arena.column(Uint32Array);
    this.nodeAddress = arena.column(Uint32Array);
    this.nodeRack = arena.column(Uint32Array);
    this.hostBytes = arena.column(Uint8Array);
    this.hostStart = starts();
  }

  get isFull(): boolean {
    const { limits } = this;
    return (
      this.fileLength.length >= limits.files ||
      this.blockEnd.length >= limits.blocks ||
      this.replicas.length >= limits.replicas ||
      this.fileNames.length >= limits.textBytes ||
      this.prefixBytes.length >= limits.textBytes
    );
  }

  /** Leaves the room that was set aside for growth to plans. */
  trim(): void {
    for (const column of Object.values(this)) if (column instanceof Column) column.trim();
  }
}

export type ColumnName = Exclude<keyof InventoryColumns, "arena" | "limits" | "isFull" | "trim">;

/** Consecutive files of an inventory that lie in one segment. The kernel works on one stretch at a time. */
export interface Stretch {
  readonly columns: InventoryColumns;
  /** The row of each file; absent if the files are all the rows, in order. */
  readonly rows?: Uint32Array;
  /** The inventory's number for the first of the files. The kernel counts them from 0. */
  readonly first: number;
  readonly count: number;
}

/** What a function of the baseline is handed in place of the kernel's binding. */
export type SelectedColumns = Pick<InventoryColumns, ColumnName> & Pick<Stretch, "rows">;

/** The first block in `[low, high)` that ends after `offset`, or `high`. */
export function findBlock(blockEnd: Float64Array, low: number, high: number, offset: number): number {
  // Most offsets that are asked for are those of a file's tail.
  if (high - low > 1 && blockEnd[high - 2] <= offset) low = high - 1;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (blockEnd[middle] > offset) high = middle;
    else low = middle + 1;
  }
  return low;
}

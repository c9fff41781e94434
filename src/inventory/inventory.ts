import type { ArrayType, EngineName, NumberArray } from "../kernel/arena.js";
import { copyText, viewOf } from "../kernel/baseline/wire.js";
import { Blocks } from "../kernel/blocks.js";
import {
  CACHED,
  type ColumnName,
  FileFlag,
  findBlock,
  InventoryColumns,
  NO_LIMITS,
  NODE_MASK,
  SEGMENT_LIMITS,
  type SegmentLimits,
  type Stretch,
} from "../kernel/columns.js";
import { batchOf, RowWriter, forEachRange } from "../kernel/row-writer.js";
import { Workspace } from "../kernel/workspace.js";
import { asBuffer } from "../support/bytes.js";
import type { Warning } from "../support/observer.js";
import type { Nodes } from "./nodes.js";

export { FileFlag };

/** One block of a file, and the hosts that hold it. */
export interface BlockLocation {
  readonly offset: number;
  readonly length: number;
  readonly hosts: readonly string[];
  readonly cachedHosts: readonly string[];
  /** The rack of each host. */
  readonly racks: readonly string[];
}

/** @internal What an inventory shares with the selections that are made of it. */
export interface InventoryBase {
  /** The engine that was asked for. */
  readonly engine: EngineName;
  readonly nodes: Nodes;
  /** By id. The first is empty, and stands for an unknown owner. */
  readonly owners: readonly string[];
  readonly notes: Warning[];
}

/** Named bytes that a snapshot keeps beside the columns. */
export type Attachments = Readonly<Record<string, Uint8Array>>;

/** Each stretch costs buffers and a step of the merge, so a selection with more than this for a segment is copied. */
const STRETCHES_PER_SEGMENT = 4;
const UNDERSCORE = 0x5f;
const DOT = 0x2e;

/**
 * Files, their blocks and where those lie. A file is known by its number, counting from 0 in listing order.
 * An inventory never changes, so any number of plans and snapshots can be made of it at once.
 */
export class Inventory {
  /** What the listing lacked, and what was assumed instead. */
  readonly notes: Warning[];
  /** @internal */
  readonly engine: EngineName;
  /** @internal */
  readonly nodes: Nodes;
  /** @internal */
  readonly owners: readonly string[];
  /** @internal What a snapshot kept for the layers above, about the files of `source`. */
  attachments: Attachments = {};
  /** @internal Whether this is all that a store showed, hidden names included, and not input that was already chosen. */
  isListing = false;
  /** @internal The inventory that this one was selected from, or else itself. */
  readonly source: Inventory;
  /** @internal The stretch that was last asked about. */
  protected current: Stretch;
  private readonly sourceFiles?: Uint32Array;
  private readonly copies = new Map<string, readonly Stretch[]>();
  private readonly openBlocks = new Blocks();
  private bytes?: number;
  private blocks?: number;

  /** @internal `parts` holds at least one stretch. */
  constructor(
    base: InventoryBase,
    /** @internal */
    protected readonly parts: Stretch[],
    selection?: { readonly source: Inventory; readonly files: Uint32Array },
  ) {
    ({ engine: this.engine, nodes: this.nodes, owners: this.owners, notes: this.notes } = base);
    this.current = parts[0];
    this.source = selection?.source ?? this;
    this.sourceFiles = selection?.files;
  }

  /** How many files there are. In an inventory as it was read, directories count too. */
  get fileCount(): number {
    const { first, count } = this.parts[this.parts.length - 1];
    return first + count;
  }

  /** How many blocks the listing shows. */
  get blockCount(): number {
    return (this.blocks ??= this.parts.reduce((sum, stretch) => {
      const firstBlock = stretch.columns.firstBlock.array;
      forEachRange(stretch, (from, to) => (sum += firstBlock[to] - firstBlock[from]));
      return sum;
    }, 0));
  }

  /** The sum of the files' lengths. */
  get totalBytes(): number {
    return (this.bytes ??= this.parts.reduce(addLengths, 0));
  }

  /** As the split files spell it. */
  path(file: number): string {
    const row = this.rowOf(file);
    const { prefixBytes, prefixStart, filePrefix, fileNames, fileNameStart } = this.current.columns;
    return (
      textAt(prefixBytes.array, prefixStart.array, filePrefix.array[row]) +
      textAt(fileNames.array, fileNameStart.array, row)
    );
  }

  /** In bytes. */
  length(file: number): number {
    const row = this.rowOf(file);
    return this.current.columns.fileLength.array[row];
  }

  /** In bytes. */
  blockSize(file: number): number {
    const row = this.rowOf(file);
    return this.current.columns.blockSize.array[row];
  }

  /** Milliseconds since 1970; undefined if the listing does not tell. */
  modificationTime(file: number): number | undefined {
    const row = this.rowOf(file);
    const { array, length } = this.current.columns.modified;
    return row < length && !Number.isNaN(array[row]) ? array[row] : undefined;
  }

  /** Undefined if the listing does not tell. */
  owner(file: number): string | undefined {
    const row = this.rowOf(file);
    const { array, length } = this.current.columns.owner;
    return (row < length && this.owners[array[row]]) || undefined;
  }

  /** Which of the file's blocks holds the byte at `offset`, counting from 0; -1 if none does. */
  blockIndex(file: number, offset: number): number {
    if (!(Number.isInteger(file) && file >= 0 && file < this.fileCount && offset >= 0)) return -1;
    const row = this.rowOf(file);
    const { columns } = this.current;
    const firstBlock = columns.firstBlock.array;
    const block = findBlock(columns.blockEnd.array, firstBlock[row], firstBlock[row + 1], offset);
    return block < firstBlock[row + 1] ? block - firstBlock[row] : -1;
  }

  /** The block that holds the byte at `offset`, if the listing has one. */
  blockAt(file: number, offset: number): BlockLocation | undefined {
    const index = this.blockIndex(file, offset);
    if (index < 0) return undefined;
    const row = this.rowOf(file);
    const { blockEnd, firstBlock, firstReplica, replicas } = this.current.columns;
    const block = firstBlock.array[row] + index;
    const start = index === 0 ? 0 : blockEnd.array[block - 1];
    const held = [...replicas.array.subarray(firstReplica.array[block], firstReplica.array[block + 1])];
    const hostOf = (replica: number): string => this.nodes.host(replica & NODE_MASK);
    return {
      offset: start,
      length: blockEnd.array[block] - start,
      hosts: held.map(hostOf),
      cachedHosts: held.filter((replica) => replica & CACHED).map(hostOf),
      racks: held.map((replica) => this.nodes.rack(replica & NODE_MASK)),
    };
  }

  /** @internal The path's last component. */
  name(file: number): string {
    const row = this.rowOf(file);
    const { fileNames, fileNameStart } = this.current.columns;
    return textAt(fileNames.array, fileNameStart.array, row);
  }

  /** @internal A view. */
  nameBytes(file: number): Uint8Array {
    const row = this.rowOf(file);
    const { fileNames, fileNameStart } = this.current.columns;
    return fileNames.array.subarray(fileNameStart.array[row], fileNameStart.array[row + 1]);
  }

  /** @internal A copy. */
  pathBytes(file: number): Uint8Array {
    const row = this.rowOf(file);
    const { prefixBytes, prefixStart, filePrefix } = this.current.columns;
    const prefix = filePrefix.array[row];
    return Buffer.concat([
      prefixBytes.array.subarray(prefixStart.array[prefix], prefixStart.array[prefix + 1]),
      this.nameBytes(file),
    ]);
  }

  /** @internal In bytes of UTF-8. */
  pathSize(file: number): number {
    const row = this.rowOf(file);
    const { prefixStart, filePrefix, fileNameStart } = this.current.columns;
    const prefix = filePrefix.array[row];
    const nameSize = fileNameStart.array[row + 1] - fileNameStart.array[row];
    return prefixStart.array[prefix + 1] - prefixStart.array[prefix] + nameSize;
  }

  /** @internal Writes the path as UTF-8, and returns where it ends. It may scribble on the 8 bytes that follow. */
  copyPath(file: number, out: DataView, at: number): number {
    const row = this.rowOf(file);
    const { prefixBytes, prefixStart, filePrefix, fileNames, fileNameStart } = this.current.columns;
    at = copyTextAt(prefixBytes.array, prefixStart.array, filePrefix.array[row], out, at);
    return copyTextAt(fileNames.array, fileNameStart.array, row, out, at);
  }

  /** @internal */
  isNamed(file: number, name: Uint8Array): boolean {
    const row = this.rowOf(file);
    const bytes = this.current.columns.fileNames.array;
    const starts = this.current.columns.fileNameStart.array;
    if (starts[row + 1] - starts[row] !== name.length) return false;
    for (let at = 0; at < name.length; at++) if (bytes[starts[row] + at] !== name[at]) return false;
    return true;
  }

  /** @internal Shows `use` where the name's bytes lie. */
  withName(file: number, use: (bytes: Uint8Array, start: number, end: number) => number): number {
    const row = this.rowOf(file);
    const { fileNames, fileNameStart } = this.current.columns;
    return use(fileNames.array, fileNameStart.array[row], fileNameStart.array[row + 1]);
  }

  /** @internal Whether the name starts with `_` or `.`. */
  isHidden(file: number): boolean {
    const row = this.rowOf(file);
    const starts = this.current.columns.fileNameStart.array;
    const first = this.current.columns.fileNames.array[starts[row]];
    return (first === UNDERSCORE || first === DOT) && starts[row] < starts[row + 1];
  }

  /** @internal */
  hasFlag(file: number, flag: number): boolean {
    const row = this.rowOf(file);
    return (this.current.columns.fileFlags.array[row] & flag) !== 0;
  }

  /** @internal */
  anyHasFlag(flag: number): boolean {
    const flags = this.flags();
    let seen = 0;
    for (let file = 0; file < flags.length; file++) seen |= flags[file];
    return (seen & flag) !== 0;
  }

  /** @internal The file's blocks, until the next call that is handed the same `into`. */
  blocksOf(file: number, into: Blocks = this.openBlocks): Blocks {
    const row = this.rowOf(file);
    return into.open(this.current.columns, row);
  }

  /** @internal */
  blockCountOf(file: number): number {
    const row = this.rowOf(file);
    const firstBlock = this.current.columns.firstBlock.array;
    return firstBlock[row + 1] - firstBlock[row];
  }

  /** @internal Where the file's block of this index ends; 0 for the index -1. */
  blockEnd(file: number, index: number): number {
    const row = this.rowOf(file);
    const { blockEnd, firstBlock } = this.current.columns;
    return index < 0 ? 0 : blockEnd.array[firstBlock.array[row] + index];
  }

  /** @internal Reports each replica of the blocks that a range touches, with the bytes of the range in that block. */
  forEachHolder(
    file: number,
    start: number,
    end: number,
    visit: (node: number, bytes: number, isFirstOfBlock: boolean) => void,
  ): void {
    const row = this.rowOf(file);
    const { columns } = this.current;
    const blockEnd = columns.blockEnd.array;
    const firstReplica = columns.firstReplica.array;
    const limit = columns.firstBlock.array[row + 1];
    let block = findBlock(blockEnd, columns.firstBlock.array[row], limit, start);
    for (; block < limit && start < end; start = blockEnd[block++]) {
      const bytes = Math.min(end, blockEnd[block]) - start;
      for (let replica = firstReplica[block]; replica < firstReplica[block + 1]; replica++) {
        visit(columns.replicas.array[replica] & NODE_MASK, bytes, replica === firstReplica[block]);
      }
    }
  }

  /** @internal By file, as are the next three. Each may be a view, and must not be written to. */
  lengths(): Float64Array {
    return this.byFile("fileLength", Float64Array);
  }

  /** @internal */
  flags(): Uint8Array {
    return this.byFile("fileFlags", Uint8Array);
  }

  /** @internal NaN where unknown. */
  modificationTimes(): Float64Array {
    return this.byFile("modified", Float64Array, NaN);
  }

  /** @internal Indexes into `owners`. */
  ownerIds(): Uint32Array {
    return this.byFile("owner", Uint32Array);
  }

  /** @internal By file: 1 if its name ends in one of these lower-case suffixes, in any case. */
  markSuffixes(suffixes: readonly string[]): Uint8Array {
    const marks = new Uint8Array(this.fileCount);
    for (const stretch of this.parts) {
      Workspace.run(stretch, (space) => {
        marks.set(space.markUnsplittable({ unsplittableSuffixes: suffixes }).view(), stretch.first);
        return marks;
      });
    }
    return marks;
  }

  /** @internal The file's number in `source`. */
  sourceFile(file: number): number {
    return this.sourceFiles ? this.sourceFiles[file] : file;
  }

  /** @internal These files, in this order, sharing this inventory's columns. `files` is kept. */
  select(files: Uint32Array): Inventory {
    if (countsUp(files, 0, this.fileCount)) return this;
    const { source, sourceFiles } = this;
    if (sourceFiles) return source.select(files.map((file) => sourceFiles[file]));
    const parts: Stretch[] = [];
    for (let start = 0, end = 0; start < files.length; start = end) {
      this.rowOf(files[start]);
      const { columns, first, count } = this.current;
      while (end < files.length && files[end] >= first && files[end] < first + count) end++;
      const chosen = files.subarray(start, end);
      const rows = countsUp(chosen, first, count)
        ? undefined
        : first === 0
          ? chosen
          : chosen.map((file) => file - first);
      parts.push({ columns, rows, first: start, count: end - start });
    }
    if (parts.length === 0) parts.push({ columns: this.parts[0].columns, rows: files, first: 0, count: 0 });
    const isScattered = parts.length > STRETCHES_PER_SEGMENT * this.parts.length;
    return new Inventory(this, isScattered ? this.copy(parts, this.engine, SEGMENT_LIMITS) : parts, {
      source,
      files,
    });
  }

  /** @internal The files as the kernel takes them. Another engine than the inventory's own works on a copy. */
  stretches(engine: EngineName = this.engine): readonly Stretch[] {
    return engine === this.engine ? this.parts : this.keptCopy(engine, SEGMENT_LIMITS);
  }

  /** @internal All the files in one stretch, for work that cannot be done segment by segment. */
  whole(engine: EngineName = this.engine): Stretch {
    return (
      engine === this.engine && this.parts.length === 1 ? this.parts : this.keptCopy(engine, NO_LIMITS)
    )[0];
  }

  /** @internal Makes `current` the file's stretch, and returns its row there. */
  protected rowOf(file: number): number {
    let stretch = this.current;
    if (file < stretch.first || file - stretch.first >= stretch.count) stretch = this.seek(file);
    return stretch.rows ? stretch.rows[file - stretch.first] : file - stretch.first;
  }

  private seek(file: number): Stretch {
    const { parts } = this;
    let low = 0;
    for (let high = parts.length - 1; low < high;) {
      const middle = (low + high + 1) >> 1;
      if (parts[middle].first <= file) low = middle;
      else high = middle - 1;
    }
    return (this.current = parts[low]);
  }

  private byFile<T extends NumberArray>(name: ColumnName, type: ArrayType<T>, unknown: number = 0): T {
    const [{ columns, rows, count }] = this.parts;
    if (this.parts.length === 1 && !rows && columns[name].length === count) return columns[name].view() as T;
    const values = new type(new ArrayBuffer(this.fileCount * type.BYTES_PER_ELEMENT), 0, this.fileCount);
    for (const { columns, rows, first, count } of this.parts) {
      const column = columns[name].view();
      if (column.length === 0) values.fill(unknown, first, first + count);
      else if (rows) for (let file = 0; file < count; file++) values[first + file] = column[rows[file]];
      else values.set(column, first);
    }
    return values;
  }

  private keptCopy(engine: EngineName, limits: SegmentLimits): readonly Stretch[] {
    const key = `${engine} ${limits.files}`;
    if (!this.copies.has(key)) this.copies.set(key, this.copy(this.parts, engine, limits));
    return this.copies.get(key) as readonly Stretch[];
  }

  private copy(stretches: readonly Stretch[], engine: EngineName, limits: SegmentLimits): Stretch[] {
    const writers = [new RowWriter(new InventoryColumns(engine, limits))];
    const next = (): RowWriter => {
      if (writers[writers.length - 1].columns.isFull)
        writers.push(new RowWriter(new InventoryColumns(engine, limits)));
      return writers[writers.length - 1];
    };
    for (const stretch of stretches) {
      const batch = batchOf(stretch.columns);
      forEachRange(stretch, (from, to) => {
        while (from < to) from = next().appendSome(batch, from, to);
      });
    }
    for (const writer of writers) writer.finish();
    return sealSegments(
      writers.map(({ columns }) => columns),
      this.nodes,
    );
  }
}

/** @internal Completes finished segments with the tables of nodes, and numbers their files. */
export function sealSegments(segments: readonly InventoryColumns[], nodes: Nodes): Stretch[] {
  nodes.writeTo(segments);
  let end = 0;
  return segments.map((columns) => {
    const count = columns.fileLength.length;
    return { columns, rows: undefined, first: (end += count) - count, count };
  });
}

function textAt(bytes: Uint8Array, starts: Uint32Array, index: number): string {
  return index + 1 < starts.length ? asBuffer(bytes).toString("utf8", starts[index], starts[index + 1]) : "";
}

const textViews = new WeakMap<Uint8Array, DataView>();

function copyTextAt(
  bytes: Uint8Array,
  starts: Uint32Array,
  index: number,
  out: DataView,
  at: number,
): number {
  let view = textViews.get(bytes);
  if (view === undefined) textViews.set(bytes, (view = viewOf(bytes)));
  return copyText(out, at, view, starts[index], starts[index + 1] - starts[index]);
}

function addLengths(total: number, { columns, rows, count }: Stretch): number {
  const lengths = columns.fileLength.array;
  if (rows) for (let file = 0; file < count; file++) total += lengths[rows[file]];
  else for (let row = 0; row < count; row++) total += lengths[row];
  return total;
}

function countsUp(files: Uint32Array, first: number, count: number): boolean {
  if (files.length !== count) return false;
  for (let index = 0; index < count; index++) if (files[index] !== first + index) return false;
  return true;
}

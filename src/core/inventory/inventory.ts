import type { ArrayType, EngineName, NumberArray } from "../kernel/arena.js";
import { Blocks } from "../kernel/blocks.js";
import { forEachRange, newSegment, type Segment, type Stretch } from "../kernel/columns.js";
import { RowWriter } from "../kernel/row-writer.js";
import { FileFlag, SCHEMA, type FactName, type ListName, type ValuesOf } from "../kernel/schema.js";
import type { Warning } from "../support/observer.js";
import { joinedText, textOf } from "../support/utf8.js";
import type { DirectoryTable } from "./directory-table.js";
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

/** @internal The attachments that tell of directories and not of files, and so hold for any selection. */
export const TableAttachment = {
  /** The table whose log gave the files. */
  scanned: "table",
  /** The managed tables that hidden names showed. */
  managed: "managedTables",
  /** Empty. It is there if hidden names were dropped unseen, so that any directory may be a managed table. */
  unseen: "unseenLogs",
} as const;

/** @internal Facts by file. */
export type Facts = { readonly [Name in FactName]?: ValuesOf<Name> };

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
  /** @internal Once they are known; see `readDirectories`. */
  directories?: DirectoryTable;
  /** @internal Facts that were learnt after sealing. They stand in for the columns of their names. */
  readonly addedFacts: Facts;
  /** @internal The stretch that was last asked about. */
  protected current: Stretch;
  /** Only in a selection that had to be copied: the number of each file in `source`. */
  private readonly sourceFiles?: Uint32Array;
  private otherEngine?: readonly Stretch[];
  private readonly openBlocks = new Blocks();
  /** For the methods here, so that they leave alone what `blocksOf` gave to a caller. */
  private readonly ownBlocks = new Blocks();
  private bytes?: number;
  private blocks?: number;

  /** @internal `parts` holds at least one stretch. */
  constructor(
    base: InventoryBase,
    /** @internal */
    protected readonly parts: Stretch[],
    selection?: { readonly source: Inventory; readonly files?: Uint32Array; readonly facts?: Facts },
  ) {
    ({ engine: this.engine, nodes: this.nodes, owners: this.owners, notes: this.notes } = base);
    this.current = parts[0];
    this.source = selection?.source ?? this;
    this.sourceFiles = selection?.files;
    this.addedFacts = selection?.facts ?? {};
  }

  /** How many files there are. In an inventory as it was read, directories count too. */
  get fileCount(): number {
    const { first, count } = this.parts[this.parts.length - 1];
    return first + count;
  }

  /** How many blocks the listing shows. */
  get blockCount(): number {
    return (this.blocks ??= this.parts.reduce((sum, stretch) => sum + sumOf(stretch, "blockCount"), 0));
  }

  /** The sum of the files' lengths. */
  get totalBytes(): number {
    return (this.bytes ??= this.parts.reduce((sum, stretch) => sum + sumOf(stretch, "fileLength"), 0));
  }

  /** As the split files spell it. */
  path(file: number): string {
    const row = this.rowOf(file);
    const { prefixBytes, prefixStart, filePrefix, fileNames, fileNameStart } = this.current.columns;
    const prefix = filePrefix.array[row];
    const starts = prefixStart.array;
    const nameStarts = fileNameStart.array;
    return joinedText(
      prefixBytes.array,
      starts[prefix],
      starts[prefix + 1],
      fileNames.array,
      nameStarts[row],
      nameStarts[row + 1],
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
    const time = this.fact("modified", file);
    return Number.isNaN(time) ? undefined : time;
  }

  /** Undefined if the listing does not tell. */
  owner(file: number): string | undefined {
    return this.owners[this.fact("owner", file)] || undefined;
  }

  /** Which of the file's blocks holds the byte at `offset`, counting from 0; -1 if none does. */
  blockIndex(file: number, offset: number): number {
    if (!(Number.isInteger(file) && file >= 0 && file < this.fileCount && offset >= 0)) return -1;
    const blocks = this.blocksOf(file, this.ownBlocks);
    const block = blocks.find(offset);
    return block < blocks.count ? block : -1;
  }

  /** The block that holds the byte at `offset`, if the listing has one. */
  blockAt(file: number, offset: number): BlockLocation | undefined {
    const block = this.blockIndex(file, offset);
    if (block < 0) return undefined;
    const blocks = this.blocksOf(file, this.ownBlocks);
    const nodes = Array.from({ length: blocks.select(block) }, (_, replica) => blocks.node(replica));
    const hosts = nodes.map((node) => this.nodes.host(node));
    return {
      offset: blocks.end(block - 1),
      length: blocks.end(block) - blocks.end(block - 1),
      hosts,
      cachedHosts: hosts.filter((_, replica) => blocks.isCached(replica)),
      racks: nodes.map((node) => this.nodes.rack(node)),
    };
  }

  /** @internal The path's last component. */
  name(file: number): string {
    const row = this.rowOf(file);
    const { fileNames, fileNameStart } = this.current.columns;
    return textOf(fileNames.array, fileNameStart.array[row], fileNameStart.array[row + 1]);
  }

  /** @internal In bytes of UTF-8. */
  pathSize(file: number): number {
    const row = this.rowOf(file);
    const { prefixStart, filePrefix, fileNameStart } = this.current.columns;
    const prefix = filePrefix.array[row];
    const nameSize = fileNameStart.array[row + 1] - fileNameStart.array[row];
    return prefixStart.array[prefix + 1] - prefixStart.array[prefix] + nameSize;
  }

  /** @internal */
  isNamed(file: number, name: Uint8Array, start: number = 0, end: number = name.length): boolean {
    const row = this.rowOf(file);
    const bytes = this.current.columns.fileNames.array;
    const starts = this.current.columns.fileNameStart.array;
    let at = starts[row + 1];
    if (at - starts[row] !== end - start) return false;
    while (end > start) if (bytes[--at] !== name[--end]) return false;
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
    let seen = 0;
    for (const { columns, rows, count } of this.parts) {
      const flags = columns.fileFlags.array;
      for (let file = 0; file < count; file++) seen |= flags[rows ? rows[file] : file];
    }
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
    return this.current.columns.blockCount.array[row];
  }

  /** @internal Where the file's block of this index ends; 0 for the index -1. */
  blockEnd(file: number, index: number): number {
    return this.blocksOf(file, this.ownBlocks).end(index);
  }

  /** @internal Reports each replica of the blocks that a range touches, with the bytes of the range in that block. */
  forEachHolder(
    file: number,
    start: number,
    end: number,
    visit: (node: number, bytes: number, isFirstOfBlock: boolean) => void,
  ): void {
    const blocks = this.blocksOf(file, this.ownBlocks);
    for (let block = blocks.find(start); block < blocks.count && start < end; start = blocks.end(block++)) {
      const bytes = Math.min(end, blocks.end(block)) - start;
      for (let replica = 0, replicas = blocks.select(block); replica < replicas; replica++)
        visit(blocks.node(replica), bytes, replica === 0);
    }
  }

  /** @internal By file, as are `flags` and `facts`. Each may be a view, and must not be written to. */
  lengths(): Float64Array {
    return this.byFile("fileLength");
  }

  /** @internal */
  flags(): Uint8Array {
    return this.byFile("fileFlags");
  }

  /** @internal */
  facts<Name extends FactName>(name: Name): ValuesOf<Name> {
    return (this.addedFacts[name] as ValuesOf<Name> | undefined) ?? this.byFile(name);
  }

  /** @internal False if every file has the value that the schema gives for absence. */
  hasFact(name: FactName): boolean {
    return name in this.addedFacts || this.parts.some(({ columns }) => columns[name].length > 0);
  }

  /** @internal */
  fact(name: FactName, file: number): number {
    const added = this.addedFacts[name];
    if (added) return added[file];
    const row = this.rowOf(file);
    const column = this.current.columns[name];
    return row < column.length ? column.array[row] : SCHEMA[name].absent;
  }

  /** @internal A view. */
  list<Name extends ListName>(name: Name, file: number): ValuesOf<Name> {
    const row = this.rowOf(file);
    const { array, length } = this.current.columns[SCHEMA[name].starts];
    const values = this.current.columns[name].array;
    return (
      row + 1 < length ? values.subarray(array[row], array[row + 1]) : values.subarray(0, 0)
    ) as ValuesOf<Name>;
  }

  /** @internal The same files, with more facts about them. The arrays are kept. */
  withFacts(facts: Facts): Inventory {
    const { source, sourceFiles: files, attachments, isListing, directories } = this;
    const known = new Inventory(this, this.parts, { source, files, facts: { ...this.addedFacts, ...facts } });
    return Object.assign(known, { attachments, isListing, directories });
  }

  /** @internal The file's number in `source`. */
  sourceFile(file: number): number {
    if (this.sourceFiles) return this.sourceFiles[file];
    const row = this.rowOf(file);
    return row + (this.current.sourceFirst ?? this.current.first);
  }

  /** @internal These files, in this order, sharing this inventory's columns. `files` may be kept. */
  select(files: Uint32Array): Inventory {
    if (countsUp(files, 0, this.fileCount)) return this;
    const { source } = this;
    if (source !== this) {
      const chosen = source.select(files.map((file) => this.sourceFile(file)));
      const facts = Object.entries(this.addedFacts).map(([name, values]) => [name, picked(values, files)]);
      return facts.length > 0 ? chosen.withFacts(Object.fromEntries(facts)) : chosen;
    }
    const parts: Stretch[] = [];
    for (let start = 0, end = 0; start < files.length; start = end) {
      this.rowOf(files[start]);
      const { columns, first, count } = this.current;
      while (end < files.length && files[end] >= first && files[end] < first + count) end++;
      const chosen = files.subarray(start, end);
      const rows = countsUp(chosen, first, count)
        ? undefined
        : first === 0 && chosen.length === files.length
          ? chosen
          : lessBy(chosen, first);
      parts.push({ columns, rows, first: start, count: end - start, sourceFirst: first });
    }
    if (parts.length === 0) parts.push({ columns: this.parts[0].columns, rows: files, first: 0, count: 0 });
    const isScattered = parts.length > STRETCHES_PER_SEGMENT * this.parts.length;
    return isScattered
      ? new Inventory(this, this.copy(parts, this.engine), { source, files })
      : new Inventory(this, parts, { source });
  }

  /** @internal The files as the kernel takes them. Another engine than the inventory's own works on a copy. */
  stretches(engine: EngineName = this.engine): readonly Stretch[] {
    return engine === this.engine ? this.parts : (this.otherEngine ??= this.copy(this.parts, engine));
  }

  /** @internal A copy that has nothing more to do with this inventory's source. */
  detached(): Inventory {
    return new Inventory(this, this.copy(this.parts, this.engine));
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

  private byFile<Name extends FactName | "fileLength" | "fileFlags">(name: Name): ValuesOf<Name> {
    const [{ columns, rows, count }] = this.parts;
    if (this.parts.length === 1 && !rows && columns[name].length === count)
      return columns[name].view() as ValuesOf<Name>;
    const { type, absent = 0 }: { type: ArrayType<NumberArray>; absent?: number } = SCHEMA[name];
    const values = new type(new ArrayBuffer(this.fileCount * type.BYTES_PER_ELEMENT), 0, this.fileCount);
    for (const { columns, rows, first, count } of this.parts) {
      const column = columns[name].view();
      if (column.length === 0) values.fill(absent, first, first + count);
      else if (rows) for (let file = 0; file < count; file++) values[first + file] = column[rows[file]];
      else values.set(column, first);
    }
    return values as ValuesOf<Name>;
  }

  private copy(stretches: readonly Stretch[], engine: EngineName): Stretch[] {
    const writers = [new RowWriter(newSegment(engine, this.nodes))];
    const next = (): RowWriter => {
      if (writers[writers.length - 1].isFull) writers.push(new RowWriter(newSegment(engine, this.nodes)));
      return writers[writers.length - 1];
    };
    for (const stretch of stretches) {
      forEachRange(stretch, (from, to) => {
        while (from < to) from = next().appendSome(stretch.columns, from, to);
      });
    }
    for (const writer of writers) writer.finish();
    return stretchesOf(writers.map(({ columns }) => columns));
  }
}

/** @internal Numbers the files of finished segments. */
export function stretchesOf(segments: readonly Segment[]): Stretch[] {
  let end = 0;
  return segments.map((columns) => {
    const count = columns.fileLength.length;
    return { columns, rows: undefined, first: (end += count) - count, count };
  });
}

function sumOf({ columns, rows, count }: Stretch, name: "fileLength" | "blockCount"): number {
  const values = columns[name].array;
  let sum = 0;
  if (rows) for (let file = 0; file < count; file++) sum += values[rows[file]];
  else for (let row = 0; row < count; row++) sum += values[row];
  return sum;
}

function lessBy(numbers: Uint32Array, amount: number): Uint32Array {
  const result = new Uint32Array(numbers.length);
  for (let at = 0; at < numbers.length; at++) result[at] = numbers[at] - amount;
  return result;
}

function picked<Values extends NumberArray>(values: Values, rows: Uint32Array): Values {
  const result = new (values.constructor as new (length: number) => Values)(rows.length);
  for (let at = 0; at < rows.length; at++) result[at] = values[rows[at]];
  return result;
}

function countsUp(files: Uint32Array, first: number, count: number): boolean {
  if (files.length !== count) return false;
  for (let index = 0; index < count; index++) if (files[index] !== first + index) return false;
  return true;
}

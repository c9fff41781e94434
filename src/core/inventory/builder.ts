import type { EngineName } from "../kernel/arena.js";
import { appendBlock, appendReplica, moveLastBlockEnd } from "../kernel/blocks.js";
import { newSegment, type Segment } from "../kernel/columns.js";
import { RowWriter } from "../kernel/row-writer.js";
import type { FactName, ListName } from "../kernel/schema.js";
import { Inventory, stretchesOf } from "./inventory.js";
import { idOf, Nodes } from "./nodes.js";

/** The count of the stretch that is still growing. */
const OPEN_ENDED = 2 ** 30 - 1;
/** So few rows cannot take a segment far past its limits. */
const ROWS_PER_COPY = 1024;
const encoder = new TextEncoder();

/**
 * The only thing that adds to columns. Single files can be read back as they are added; everything else is for the
 * inventory that `seal` returns.
 */
export class InventoryBuilder extends Inventory {
  /** Appends to the last segment. */
  writer: RowWriter;
  declare readonly owners: string[];
  private readonly ownerIdsByName = new Map([["", 0]]);
  private spelling = new Uint8Array(1024);
  /** How many blocks the first so many files have. */
  private readonly counted = { files: 0, blocks: 0 };

  /** With the `nodes` of another inventory, it can take that one's files. */
  constructor(engine: EngineName = "wasm", nodes: Nodes = new Nodes()) {
    const columns = newSegment(engine, nodes);
    super({ engine, nodes, owners: [""], notes: [] }, [
      { columns, rows: undefined, first: 0, count: OPEN_ENDED },
    ]);
    this.writer = new RowWriter(columns);
  }

  override get fileCount(): number {
    return this.parts[this.parts.length - 1].first + this.writer.columns.fileLength.length;
  }

  override get blockCount(): number {
    const { counted, fileCount } = this;
    while (counted.files < fileCount - 1) counted.blocks += this.blockCountOf(counted.files++);
    return fileCount > 0 ? counted.blocks + this.blockCountOf(fileCount - 1) : 0;
  }

  /** The segments so far, for a reader that has to go over what it has added. */
  get segments(): Segment[] {
    return this.parts.map(({ columns }) => columns);
  }

  /** Appends a file and returns its number. Its blocks and facts must follow before any other file does. */
  addFile(path: string, length: number, blockSize: number, flags: number = 0): number {
    if (path.length * 3 > this.spelling.length) this.spelling = new Uint8Array(path.length * 3);
    const end = encoder.encodeInto(path, this.spelling).written;
    return this.addFileAt(this.spelling, 0, end, length, blockSize, flags);
  }

  /** As `addFile`, for a path that is UTF-8 already. */
  addFileAt(
    bytes: Uint8Array,
    start: number,
    end: number,
    length: number,
    blockSize: number,
    flags: number = 0,
  ): number {
    const writer = this.makeRoom();
    writer.setPath(bytes, start, end);
    writer.endFile(length, blockSize, flags);
    return this.fileCount - 1;
  }

  /** Appends a block to the last file, ending at offset `end` of that file. */
  addBlock(end: number): void {
    appendBlock(this.writer.columns, end);
  }

  /** Appends a replica to the last block. */
  addReplica(node: number, cached: boolean = false): void {
    appendReplica(this.writer.columns, node, cached);
  }

  /** Of the last file. */
  setFact(name: FactName, value: number): void {
    this.writer.setFact(name, this.writer.columns.fileLength.length - 1, value);
  }

  /** Of the last file, once. */
  setList(name: ListName, values: ArrayLike<number>): void {
    this.writer.addToList(name, values);
  }

  /** `modified` is in milliseconds since 1970. NaN and an empty name stand for what is not known. */
  describeLast(modified: number, owner: string = ""): void {
    this.setFact("modified", modified);
    this.setFact("owner", this.ownerId(owner));
  }

  /** What the `owner` column holds for this name. */
  ownerId(name: string): number {
    return idOf(name, this.ownerIdsByName, this.owners);
  }

  /** Copies files, with their blocks and facts, from an inventory whose nodes this one shares. */
  addFiles(files: Inventory): void {
    for (const { columns, rows, count } of files.stretches()) {
      for (let from = 0; from < count;) {
        const writer = this.makeRoom();
        if (rows === undefined) from = writer.appendSome(columns, from, count);
        else writer.appendRows(columns, rows.subarray(from, (from += ROWS_PER_COPY)));
      }
    }
  }

  flagLast(flag: number): void {
    const { fileFlags } = this.writer.columns;
    fileFlags.array[fileFlags.length - 1] |= flag;
  }

  moveLastBlockEnd(end: number): void {
    moveLastBlockEnd(this.writer.columns, end);
  }

  /** For a file that was added with a negative block size, because its listing tells that only at the end. */
  setBlockSize(file: number, bytes: number): void {
    const row = this.rowOf(file);
    this.current.columns.blockSize.array[row] = bytes;
  }

  /** Whether the path starts with this directory, which ends in a slash. */
  pathStartsWith(file: number, directory: Uint8Array): boolean {
    const row = this.rowOf(file);
    const { prefixBytes, prefixStart, filePrefix } = this.current.columns;
    const start = prefixStart.array[filePrefix.array[row]];
    if (prefixStart.array[filePrefix.array[row] + 1] - start < directory.length) return false;
    for (let at = 0; at < directory.length; at++)
      if (prefixBytes.array[start + at] !== directory[at]) return false;
    return true;
  }

  /** Starts a new segment if the last is full. Only between files. */
  makeRoom(): RowWriter {
    return this.writer.isFull ? this.startSegment() : this.writer;
  }

  startSegment(): RowWriter {
    const { parts, fileCount } = this;
    const last = parts[parts.length - 1];
    this.writer.finish();
    const columns = newSegment(this.engine, this.nodes);
    parts[parts.length - 1] = { ...last, count: fileCount - last.first };
    parts.push((this.current = { columns, rows: undefined, first: fileCount, count: OPEN_ENDED }));
    return (this.writer = new RowWriter(columns));
  }

  /** Nothing may be added afterwards. */
  seal(): Inventory {
    this.writer.finish();
    const segments = this.segments.filter((columns, index) => index === 0 || columns.fileLength.length > 0);
    return new Inventory(this, stretchesOf(segments));
  }
}

import type { EngineName } from "../kernel/arena.js";
import { CACHED, InventoryColumns } from "../kernel/columns.js";
import { RowWriter, type FileBatch } from "../kernel/row-writer.js";
import { Inventory, sealSegments } from "./inventory.js";
import { idOf, Nodes } from "./nodes.js";

export type { FileBatch };

/** The count of the stretch that is still growing. */
const OPEN_ENDED = 2 ** 30 - 1;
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

  constructor(engine: EngineName = "wasm") {
    const columns = new InventoryColumns(engine);
    super({ engine, nodes: new Nodes(), owners: [""], notes: [] }, [
      { columns, rows: undefined, first: 0, count: OPEN_ENDED },
    ]);
    this.writer = new RowWriter(columns);
  }

  override get fileCount(): number {
    return this.parts[this.parts.length - 1].first + this.writer.columns.fileLength.length;
  }

  override get blockCount(): number {
    let blocks = 0;
    for (const { columns } of this.parts) blocks += columns.blockEnd.length;
    return blocks;
  }

  /** The segments so far, for a reader that has to go over what it has added. */
  get segments(): InventoryColumns[] {
    return this.parts.map(({ columns }) => columns);
  }

  /** Appends a file and returns its number. Its blocks must follow before any other file does. */
  addFile(path: string, length: number, blockSize: number, flags: number = 0): number {
    const writer = this.makeRoom();
    if (path.length * 3 > this.spelling.length) this.spelling = new Uint8Array(path.length * 3);
    writer.setPath(this.spelling, 0, encoder.encodeInto(path, this.spelling).written);
    writer.endFile(length, blockSize, flags);
    return this.fileCount - 1;
  }

  /** Appends a block to the last file, ending at offset `end` of that file. */
  addBlock(end: number): void {
    this.writer.endBlock(end);
    this.writer.extendLastFile();
  }

  /** Appends a replica to the last block. */
  addReplica(node: number, cached: boolean = false): void {
    const { firstReplica, replicas } = this.writer.columns;
    replicas.push(cached ? node + CACHED : node);
    firstReplica.array[firstReplica.length - 1] = replicas.length;
  }

  /** `modified` is in milliseconds since 1970. NaN and an empty name stand for what is not known. */
  describeLast(modified: number, owner: string = ""): void {
    this.writer.describe(this.writer.columns.fileLength.length - 1, modified, this.ownerId(owner));
  }

  /** What the `owner` column holds for this name. */
  ownerId(name: string): number {
    return idOf(name, this.ownerIdsByName, this.owners);
  }

  /** Copies many files at once. */
  addBatch(batch: FileBatch): void {
    for (let from = 0; from < batch.count;) from = this.makeRoom().appendSome(batch, from, batch.count);
  }

  flagLast(flag: number): void {
    const { fileFlags } = this.writer.columns;
    fileFlags.array[fileFlags.length - 1] |= flag;
  }

  moveLastBlockEnd(end: number): void {
    const { blockEnd } = this.writer.columns;
    blockEnd.array[blockEnd.length - 1] = end;
  }

  /** For listings that tell block sizes only once they have been read to the end. */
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
    return this.writer.columns.isFull ? this.startSegment() : this.writer;
  }

  startSegment(): RowWriter {
    const { parts, fileCount } = this;
    const last = parts[parts.length - 1];
    this.writer.finish();
    const columns = new InventoryColumns(this.engine);
    parts[parts.length - 1] = { ...last, count: fileCount - last.first };
    parts.push((this.current = { columns, rows: undefined, first: fileCount, count: OPEN_ENDED }));
    return (this.writer = new RowWriter(columns));
  }

  /** Nothing may be added afterwards. */
  seal(): Inventory {
    this.writer.finish();
    const segments = this.segments.filter((columns, index) => index === 0 || columns.fileLength.length > 0);
    return new Inventory(this, sealSegments(segments, this.nodes));
  }
}

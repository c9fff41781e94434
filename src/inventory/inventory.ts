import { findBlock } from "../kernel/baseline/blocks.js";
import { CACHED, InventoryColumns, NODE_MASK } from "../kernel/columns.js";
import type { Warning } from "../support/observer.js";
import { Nodes } from "./nodes.js";

/** Bits of the `fileFlags` column. Snapshots store them, so their values are fixed. */
export const FileFlag = {
  directory: 1,
  erasureCoded: 2,
  /** Still being written: its length may lag behind its data. */
  open: 4,
  /** Has a missing or corrupt block. */
  corrupt: 8,
} as const;

export interface BlockLocation {
  readonly offset: number;
  readonly length: number;
  readonly hosts: readonly string[];
  readonly cachedHosts: readonly string[];
  /** The rack of each host. */
  readonly racks: readonly string[];
}

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** Files, their blocks and where those lie, in columns. A file is known by its row number. */
export class Inventory {
  /** @internal */
  readonly columns = new InventoryColumns();
  /** @internal */
  readonly nodes = new Nodes(this.columns);
  /** What the listing lacked, and what was assumed instead. */
  readonly notes: Warning[] = [];

  get fileCount(): number {
    return this.columns.fileLength.length;
  }

  get blockCount(): number {
    return this.columns.blockEnd.length;
  }

  get totalBytes(): number {
    const lengths = this.columns.fileLength.view();
    let total = 0;
    for (let file = 0; file < lengths.length; file++) total += lengths[file];
    return total;
  }

  path(file: number): string {
    return decoder.decode(this.pathBytes(file));
  }

  length(file: number): number {
    return this.columns.fileLength.array[file];
  }

  blockSize(file: number): number {
    return this.columns.blockSize.array[file];
  }

  /** Which of the file's blocks holds the byte at `offset`, counting from 0; -1 if none does. */
  blockIndex(file: number, offset: number): number {
    if (!(Number.isInteger(file) && file >= 0 && file < this.fileCount && offset >= 0)) return -1;
    const firstBlock = this.columns.firstBlock.array;
    const block = findBlock(this.columns.blockEnd.array, firstBlock[file], firstBlock[file + 1], offset);
    return block < firstBlock[file + 1] ? block - firstBlock[file] : -1;
  }

  /** The block that holds the byte at `offset`, if the listing has one. */
  blockAt(file: number, offset: number): BlockLocation | undefined {
    const index = this.blockIndex(file, offset);
    if (index < 0) return undefined;
    const { blockEnd, firstBlock, firstReplica, replicas } = this.columns;
    const block = firstBlock.array[file] + index;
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

  /** @internal A view, valid until the next allocation. */
  pathBytes(file: number): Uint8Array {
    const { pathBytes, pathStart } = this.columns;
    return pathBytes.array.subarray(pathStart.array[file], pathStart.array[file + 1]);
  }

  /** @internal */
  hasFlag(file: number, flag: number): boolean {
    return (this.columns.fileFlags.array[file] & flag) !== 0;
  }

  /** @internal Appends a file and returns its row. Its blocks must follow before any other file does. */
  addFile(path: string, length: number, blockSize: number, flags: number = 0): number {
    const { pathBytes } = this.columns;
    pathBytes.reserve(path.length * 3);
    pathBytes.length += encoder.encodeInto(path, pathBytes.array.subarray(pathBytes.length)).written;
    return this.addFileWithPendingPath(length, blockSize, flags);
  }

  /** @internal As `addFile`, for a path whose bytes the caller has appended to `columns.pathBytes`. */
  addFileWithPendingPath(length: number, blockSize: number, flags: number = 0): number {
    const { columns } = this;
    columns.pathStart.push(columns.pathBytes.length);
    columns.blockSize.push(blockSize);
    columns.fileFlags.push(flags);
    columns.firstBlock.push(this.blockCount);
    columns.fileLength.push(length);
    return this.fileCount - 1;
  }

  /** @internal Appends a block to the last file, ending at offset `end` of that file. */
  addBlock(end: number): void {
    const { blockEnd, firstBlock, firstReplica, replicas } = this.columns;
    blockEnd.push(end);
    firstReplica.push(replicas.length);
    firstBlock.array[firstBlock.length - 1] = blockEnd.length;
  }

  /** @internal Appends a replica to the last block. */
  addReplica(node: number, cached: boolean = false): void {
    const { firstReplica, replicas } = this.columns;
    replicas.push(cached ? node + CACHED : node);
    firstReplica.array[firstReplica.length - 1] = replicas.length;
  }
}

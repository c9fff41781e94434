import { Arena, type Column } from "./arena.js";

/** Set in a replica whose DataNode holds the block in memory. The other bits are the node. */
export const CACHED = 0x8000_0000;
export const NODE_MASK = 0x7fff_ffff;

/**
 * The table of files, blocks and replicas that both engines read.
 *
 * A column of starts has one more element than it has rows: row `i` owns `[start[i], start[i + 1])`.
 */
export class InventoryColumns {
  readonly arena = new Arena();

  // Largest first, since growing a column slides the ones after it.
  readonly replicas = this.arena.column(Uint32Array);
  /** A block starts where the file's previous block ends, so gaps and overlaps cannot be stored. */
  readonly blockEnd = this.arena.column(Float64Array);
  readonly firstReplica = this.starts();

  /** UTF-8, as the split files spell it. */
  readonly pathBytes = this.arena.column(Uint8Array);
  readonly pathStart = this.starts();
  readonly fileLength = this.arena.column(Float64Array);
  readonly blockSize = this.arena.column(Float64Array);
  /** A file without blocks is empty, or comes from a listing without locations. */
  readonly firstBlock = this.starts();
  readonly fileFlags = this.arena.column(Uint8Array);

  /** By node: the name of its host, the name in its topology path, and its rack. */
  readonly nodeHost = this.arena.column(Uint32Array);
  readonly nodeAddress = this.arena.column(Uint32Array);
  readonly nodeRack = this.arena.column(Uint32Array);
  /** Each name as a Hadoop Text, length and all, ready to be copied into job.splitmetainfo. */
  readonly nameBytes = this.arena.column(Uint8Array);
  readonly nameStart = this.starts();

  private starts(): Column<Uint32Array> {
    return this.arena.columnOf(Uint32Array, [0]);
  }
}

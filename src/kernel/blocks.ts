import { CACHED, findBlock, NODE_MASK, type InventoryColumns } from "./columns.js";

/** The blocks of one file, by their index in it. One object serves file after file. */
export class Blocks {
  count = 0;
  private first = 0;
  private columns!: InventoryColumns;
  private selected = 0;

  open(columns: InventoryColumns, row: number): this {
    this.columns = columns;
    this.first = columns.firstBlock.array[row];
    this.count = columns.firstBlock.array[row + 1] - this.first;
    return this;
  }

  /** The offset at which a block ends; 0 for the index -1. */
  end(block: number): number {
    return block < 0 ? 0 : this.columns.blockEnd.array[this.first + block];
  }

  /** The block that holds the byte at `offset`, or `count` if none does. */
  find(offset: number): number {
    return findBlock(this.columns.blockEnd.array, this.first, this.first + this.count, offset) - this.first;
  }

  /** Makes `node` and `isCached` speak of this block, and returns how many replicas it has. */
  select(block: number): number {
    const firstReplica = this.columns.firstReplica.array;
    this.selected = firstReplica[this.first + block];
    return firstReplica[this.first + block + 1] - this.selected;
  }

  node(replica: number): number {
    return this.columns.replicas.array[this.selected + replica] & NODE_MASK;
  }

  isCached(replica: number): boolean {
    return (this.columns.replicas.array[this.selected + replica] & CACHED) !== 0;
  }
}

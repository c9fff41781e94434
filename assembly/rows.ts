import { findInterned } from "./interner";

/**
 * Appends to an inventory's columns; src/kernel/rows.ts fills these fields in, in this order. Every method
 * returns false rather than write past a column's capacity.
 */
@unmanaged
export class Rows {
  files!: u32;
  blocks!: u32;
  replicaCount!: u32;
  pathLength!: u32;

  fileCapacity!: u32;
  blockCapacity!: u32;
  replicaCapacity!: u32;
  pathCapacity!: u32;

  replicas!: usize;
  blockEnd!: usize;
  firstReplica!: usize;
  pathBytes!: usize;
  pathStart!: usize;
  fileLength!: usize;
  blockSize!: usize;
  firstBlock!: usize;
  fileFlags!: usize;

  nodeTable!: usize;
  nodeKeys!: usize;

  /** The four counts, for `restore`. */
  @inline
  counts(): v128 {
    return v128.load(changetype<usize>(this));
  }

  /** Undoes all that was added since `counts` were taken. */
  @inline
  restore(counts: v128): void {
    v128.store(changetype<usize>(this), counts);
  }

  /** The node that these bytes stand for, or -1. */
  @inline
  findNode(at: usize, length: usize): i32 {
    return findInterned(this.nodeTable, this.nodeKeys, at, u32(length));
  }

  /** Adds to the block that the next `endBlock` closes. */
  @inline
  addReplica(replica: u32): bool {
    if (this.replicaCount >= this.replicaCapacity) return false;
    store<u32>(this.replicas + usize(this.replicaCount++) * 4, replica);
    return true;
  }

  /** Closes a block that ends at offset `end` of its file. The next `endFile` or `extendLastFile` takes it. */
  @inline
  endBlock(end: f64): bool {
    if (this.blocks >= this.blockCapacity) return false;
    store<f64>(this.blockEnd + usize(this.blocks++) * 8, end);
    store<u32>(this.firstReplica + usize(this.blocks) * 4, this.replicaCount);
    return true;
  }

  /** Adds to the path of the file that the next `endFile` closes. */
  @inline
  addToPath(at: usize, length: usize): bool {
    if (length > this.pathCapacity - this.pathLength) return false;
    const to = this.pathBytes + this.pathLength;
    for (let done: usize = 0; done < length; done += 16) v128.store(to + done, v128.load(at + done));
    this.pathLength += u32(length);
    return true;
  }

  endFile(length: f64, blockSize: f64, flags: u8): bool {
    if (this.files >= this.fileCapacity) return false;
    const file = usize(this.files++);
    store<u32>(this.pathStart + file * 4, this.pathLength, 4);
    store<f64>(this.fileLength + file * 8, length);
    store<f64>(this.blockSize + file * 8, blockSize);
    store<u8>(this.fileFlags + file, flags);
    this.extendLastFile();
    return true;
  }

  @inline
  extendLastFile(): void {
    store<u32>(this.firstBlock + usize(this.files) * 4, this.blocks);
  }
}

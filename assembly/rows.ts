import { findInterned } from "./interner";
import { copyShort } from "./wire";

export const FLAG_DIRECTORY: u8 = 1;
export const FLAG_ERASURE_CODED: u8 = 2;
export const FLAG_OPEN: u8 = 4;
export const FLAG_CORRUPT: u8 = 8;
/** Set in a replica whose DataNode holds the block in memory. */
export const CACHED: u32 = 0x80000000;

const SLASH: u8 = 0x2f;

/**
 * The one way in which a decoder appends to a segment; src/kernel/rows.ts fills these fields in. Every method
 * returns false rather than write past a column's capacity.
 */
@unmanaged
export class Rows {
  files!: u32;
  blocks!: u32;
  replicaCount!: u32;
  nameLength!: u32;
  prefixes!: u32;
  prefixLength!: u32;

  fileCapacity!: u32;
  blockCapacity!: u32;
  replicaCapacity!: u32;
  nameCapacity!: u32;
  prefixCapacity!: u32;
  prefixLengthCapacity!: u32;

  replicas!: usize;
  blockEnd!: usize;
  firstReplica!: usize;
  prefixBytes!: usize;
  prefixStart!: usize;
  filePrefix!: usize;
  fileNames!: usize;
  fileNameStart!: usize;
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

  /** Undoes what was added since `counts` were taken. A new prefix stays, and does no harm unused. */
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

  /** Gives the path of the file that the next `endFile` closes. */
  setPath(at: usize, length: usize): bool {
    let name = at + length;
    while (name > at && load<u8>(name - 1) != SLASH) name--;
    return this.setPrefix(at, name - at) && this.setName(name, at + length - name);
  }

  /** Gives the directory, with its last slash, of the files that follow. */
  @inline
  setPrefix(at: usize, length: usize): bool {
    if (this.prefixes > 0) {
      const last = load<u32>(this.prefixStart + usize(this.prefixes - 1) * 4);
      if (this.prefixLength - last == u32(length) && sameBytes(this.prefixBytes + last, at, length))
        return true;
    }
    if (this.prefixes >= this.prefixCapacity || length > this.prefixLengthCapacity - this.prefixLength)
      return false;
    copyShort(this.prefixBytes + this.prefixLength, at, length);
    this.prefixLength += u32(length);
    store<u32>(this.prefixStart + usize(++this.prefixes) * 4, this.prefixLength);
    return true;
  }

  @inline
  setName(at: usize, length: usize): bool {
    if (length > this.nameCapacity - this.nameLength) return false;
    copyShort(this.fileNames + this.nameLength, at, length);
    this.nameLength += u32(length);
    return true;
  }

  endFile(length: f64, blockSize: f64, flags: u8): bool {
    if (this.files >= this.fileCapacity) return false;
    const file = usize(this.files++);
    store<u32>(this.filePrefix + file * 4, this.prefixes - 1);
    store<u32>(this.fileNameStart + file * 4, this.nameLength, 4);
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

function sameBytes(left: usize, right: usize, length: usize): bool {
  for (let done: usize = 0; done < length; done += 16) {
    const differing = i8x16.bitmask(i8x16.ne(v128.load(left + done), v128.load(right + done)));
    if (differing != 0) return done + ctz(differing) >= length;
  }
  return true;
}

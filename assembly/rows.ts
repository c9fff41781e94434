import { compactBlocks, putBlock, putReplica, VALUES_PER_BLOCK } from "./blocks";
import {
  blockCount,
  blockList,
  blockListStart,
  blockSize,
  fileFlags,
  fileLength,
  fileNames,
} from "./columns";
import {
  fileNameStart,
  filePrefix,
  modified,
  owner,
  prefixBytes,
  prefixStart,
  replicaStart,
} from "./columns";
import { findInterned } from "./interner";
import { f64At, setF64, setU32, u32At } from "./memory";
import { DOT, isTidyPath } from "./listings/scan";
import { copyShort } from "./wire";

const SLASH: u8 = 0x2f;

/**
 * The one way in which a decoder appends to a segment; src/core/kernel/rows.ts fills these fields in. Every method
 * returns false rather than write past a column's capacity.
 */
@unmanaged
export class Rows {
  files!: u32;
  fileNames!: u32;
  blockList!: u32;
  replicas!: u32;
  prefixes!: u32;
  prefixBytes!: u32;

  filesRoom!: u32;
  fileNamesRoom!: u32;
  blockListRoom!: u32;
  replicasRoom!: u32;
  prefixesRoom!: u32;
  prefixBytesRoom!: u32;

  nodeTable!: usize;
  nodeKeys!: usize;
  ownerTable!: usize;
  ownerKeys!: usize;

  /** The first four counts, for `restore`. */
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

  /** The owner that these bytes stand for, or -1. */
  @inline
  findOwner(at: usize, length: usize): i32 {
    return owner == 0 ? -1 : findInterned(this.ownerTable, this.ownerKeys, at, u32(length));
  }

  /** Adds to the block that the next `endBlock` closes. */
  @inline
  addReplica(node: u32, isCached: bool): bool {
    if (this.replicas >= this.replicasRoom) return false;
    putReplica(this.replicas++, node, isCached);
    return true;
  }

  /** Closes a block that ends at offset `end` of a file: the last one, or the one that the next `endFile` closes. */
  @inline
  endBlock(file: u32, end: f64): bool {
    if (blockListStart == 0 || this.blockListRoom - this.blockList < VALUES_PER_BLOCK) return false;
    const values = blockList + usize(this.blockList) * 8;
    putBlock(values, 0, end, this.replicas - u32At(replicaStart, file));
    this.blockList += VALUES_PER_BLOCK;
    return true;
  }

  /** Gives the path of the file that the next `endFile` closes. */
  setPath(at: usize, length: usize): bool {
    const name = inline.always(afterLastSlash(at, at + length));
    return this.setPrefix(at, name - at) && this.setName(name, at + length - name);
  }

  /** As `setPath`, but false also if Hadoop may spell the path otherwise. */
  setTidyPath(at: usize, length: usize): bool {
    const end = at + length;
    const name = inline.always(afterLastSlash(at, end));
    // The last file's directory has passed already.
    const isPlain = at < name && name < end && load<u8>(name) != DOT && this.hasPrefix(at, name - at);
    return isPlain ? this.setName(name, end - name) : isTidyPath(at, end) && this.setPath(at, length);
  }

  @inline
  private hasPrefix(at: usize, length: usize): bool {
    if (this.prefixes == 0) return false;
    const last = u32At(prefixStart, this.prefixes - 1);
    return this.prefixBytes - last == u32(length) && sameBytes(prefixBytes + last, at, length);
  }

  /** Gives the directory, with its last slash, of the files that follow. */
  @inline
  setPrefix(at: usize, length: usize): bool {
    if (this.hasPrefix(at, length)) return true;
    if (this.prefixes >= this.prefixesRoom || length > this.prefixBytesRoom - this.prefixBytes) return false;
    copyShort(prefixBytes + this.prefixBytes, at, length);
    this.prefixBytes += u32(length);
    setU32(prefixStart, ++this.prefixes, this.prefixBytes);
    return true;
  }

  @inline
  setName(at: usize, length: usize): bool {
    if (length > this.fileNamesRoom - this.fileNames) return false;
    copyShort(fileNames + this.fileNames, at, length);
    this.fileNames += u32(length);
    return true;
  }

  endFile(length: f64, size: f64, flags: u8): bool {
    if (this.files >= this.filesRoom) return false;
    const file = this.files++;
    setU32(filePrefix, file, this.prefixes - 1);
    setU32(fileNameStart, file + 1, this.fileNames);
    setF64(fileLength, file, length);
    setF64(blockSize, file, size);
    store<u8>(fileFlags + file, flags);
    this.describeLastFile(NaN, 0);
    this.extendLastFile(true);
    return true;
  }

  /** A fact whose column is not in use is dropped. */
  @inline
  describeLastFile(time: f64, ownerId: u32): void {
    if (modified != 0) setF64(modified, this.files - 1, time);
    if (owner != 0) setU32(owner, this.files - 1, ownerId);
  }

  /** Gives the last file the blocks that were closed for it. No more may follow once it `isWhole`. */
  extendLastFile(isWhole: bool): void {
    const file = this.files - 1;
    let blocks: u32 = 0;
    if (blockListStart != 0) {
      const first = u32At(blockListStart, file);
      blocks = (this.blockList - first) / VALUES_PER_BLOCK;
      if (isWhole) {
        const values = blockList + usize(first) * 8;
        this.blockList =
          first + compactBlocks(values, blocks, f64At(fileLength, file), f64At(blockSize, file));
      }
      setU32(blockListStart, file + 1, this.blockList);
      setU32(replicaStart, file + 1, this.replicas);
    }
    setU32(blockCount, file, blocks);
  }
}

/** Reads up to 15 bytes before `start`, and no column starts that low. */
function afterLastSlash(start: usize, end: usize): usize {
  for (; end > start; end -= 16) {
    const slashes = i8x16.bitmask(i8x16.eq(v128.load(end - 16), i8x16.splat(SLASH)));
    if (slashes != 0) return max(start, end + 16 - usize(clz(slashes)));
  }
  return start;
}

function sameBytes(left: usize, right: usize, length: usize): bool {
  for (let done: usize = 0; done < length; done += 16) {
    const differing = i8x16.bitmask(i8x16.ne(v128.load(left + done), v128.load(right + done)));
    if (differing != 0) return done + ctz(differing) >= length;
  }
  return true;
}

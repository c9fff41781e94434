import { blockCount, blockList, blockListStart, blockSize, fileLength } from "./columns";
import { replicas, replicaStart, replicaWidth, sizeAt } from "./columns";
import { f64At, setF64, u32At } from "./memory";

// The only file of the kernel that knows how blocks lie. src/core/kernel/blocks.ts is its twin, and describes the layout.

/** The values of `blockList` for each block of an irregular file. */
export const VALUES_PER_BLOCK: u32 = 2;

// The file that `openBlocks` was last given.
let count: u32 = 0;
let length: f64 = 0;
/** The address of its list if it is irregular, and otherwise 0. */
let list: usize = 0;
let stride: f64 = 0;
let firstReplica: u32 = 0;
let replication: u32 = 0;
/** The first replica of the block that `selectBlock` was last given. */
let selected: u32 = 0;

/** Makes the functions below speak of this file, and returns its number of blocks. */
export function openBlocks(row: u32): u32 {
  const blocks = u32At(blockCount, row);
  const values = blockListStart == 0 ? 0 : inline.always(sizeAt(blockListStart, row));
  const at: usize = values == 0 ? 0 : blockList + usize(u32At(blockListStart, row)) * 8;
  const held = replicaStart == 0 ? 0 : inline.always(sizeAt(replicaStart, row));
  length = f64At(fileLength, row);
  list = values > 1 ? at : 0;
  stride = values == 1 ? load<f64>(at) : f64At(blockSize, row);
  firstReplica = held == 0 ? 0 : u32At(replicaStart, row);
  replication = blocks > 1 ? held / blocks : held;
  return (count = blocks);
}

export function blockEnd(block: u32): f64 {
  if (list != 0) return f64At(list, block * VALUES_PER_BLOCK);
  return block + 1 < count ? f64(block + 1) * stride : length;
}

/** The block that holds the byte at `offset`, or the number of blocks if none does. */
export function findBlock(offset: f64): u32 {
  if (list == 0) {
    if (offset >= length) return count;
    return count > 1 ? u32(i64(min(offset / stride, f64(count - 1)))) : 0;
  }
  let low: u32 = 0;
  for (let high = count; low < high;) {
    const middle = (low + high) >> 1;
    if (f64At(list, middle * VALUES_PER_BLOCK) > offset) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Makes `nodeAt` speak of this block, and returns how many replicas it has. */
export function selectBlock(block: u32): u32 {
  if (list == 0) {
    selected = firstReplica + block * replication;
    return replication;
  }
  const before = block == 0 ? 0 : u32(f64At(list, block * VALUES_PER_BLOCK - 1));
  selected = firstReplica + before;
  return u32(f64At(list, block * VALUES_PER_BLOCK + 1)) - before;
}

export function nodeAt(replica: u32): u32 {
  return inline.always(storedReplica(selected + replica)) >> 1;
}

function storedReplica(index: u32): u32 {
  return replicaWidth == 2 ? u32(load<u16>(replicas + (usize(index) << 1))) : u32At(replicas, index);
}

// For decoders. They list a file's blocks as if it were irregular, and then compact that list.

export function putReplica(index: u32, node: u32, isCached: bool): void {
  const value = (node << 1) | u32(isCached);
  if (replicaWidth == 2) store<u16>(replicas + (usize(index) << 1), u16(value));
  else store<u32>(replicas + (usize(index) << 2), value);
}

export function markCached(index: u32): void {
  putReplica(index, storedReplica(index) >> 1, true);
}

/** `replicasSoFar` counts those of the file's blocks up to and including this one. */
export function putBlock(values: usize, block: u32, end: f64, replicasSoFar: u32): void {
  setF64(values, block * VALUES_PER_BLOCK, end);
  setF64(values, block * VALUES_PER_BLOCK + 1, f64(replicasSoFar));
}

/** Returns how many of a file's listed values have to be kept. */
export function compactBlocks(values: usize, blocks: u32, bytes: f64, size: f64): u32 {
  if (blocks == 0) return 0;
  const all = blocks * VALUES_PER_BLOCK;
  if (f64At(values, all - VALUES_PER_BLOCK) != bytes) return all;
  if (blocks == 1) return 0;
  const step = f64At(values, 0);
  const each = f64At(values, 1);
  if (step == 0 || f64(blocks - 1) * step >= bytes || f64At(values, all - 1) != f64(blocks) * each)
    return all;
  for (let block: u32 = 1; block + 1 < blocks; block++) {
    const at = block * VALUES_PER_BLOCK;
    if (f64At(values, at) != f64(block + 1) * step || f64At(values, at + 1) != f64(block + 1) * each)
      return all;
  }
  return u32(step != size);
}

import type { Column } from "./arena.js";
import { padStarts, widen, type Segment } from "./columns.js";
import { FIELDS, type Field } from "./schema.js";

// The only TypeScript that knows how blocks lie; assembly/blocks.ts is its twin.
//
// A file is regular if all its blocks but the last have one length, the last ends the file, and all have as many
// replicas. It then stores only its number of blocks and their replicas, so a block with three takes 6 bytes.
//
// - `blockCount` is the number of blocks. A file without any is empty, or comes from a listing without locations.
// - `blockList` holds nothing for a regular file, or else the length of its blocks if that is not its block size. For
//   an irregular file it holds two values a block: where it ends, and how many replicas the file has up to there.
// - `replicas` holds twice the node, plus one if the node has the block in memory. It has 16 bits until a node needs more.

const VALUES_PER_BLOCK = 2;
const FIRST_WIDE_NODE = 2 ** 15;
/** In one file. */
export const MOST_BLOCKS = 2 ** 31 - 1;
const REPLICAS = FIELDS.find(({ name }) => name === "replicas") as Field;

/** The blocks of one file, by their index in it. One object serves file after file. */
export class Blocks {
  count = 0;
  private row = 0;
  /** Read only when they are needed, since each read may miss the cache. */
  private lengths: Float64Array = new Float64Array(0);
  /** A fraction, so that V8 lays it out as a double from the start. */
  private stride = 0.5;
  private values: Float64Array = new Float64Array(0);
  /** Where an irregular file's values start; -1 for a regular file. */
  private list = -1;
  private replicas: Uint16Array | Uint32Array = new Uint16Array(0);
  private firstReplica = 0;
  private replication = 0;
  private selected = 0;

  open(columns: Segment, row: number): this {
    const { blockListStart, replicaStart } = columns;
    const count = (this.count = columns.blockCount.array[row]);
    const held = sizeAt(replicaStart, row);
    this.row = row;
    this.lengths = columns.fileLength.array;
    this.replicas = columns.replicas.array;
    this.firstReplica = held > 0 ? replicaStart.array[row] : 0;
    this.replication = held;
    this.list = -1;
    const values = columns.blockList.length === 0 ? 0 : sizeAt(blockListStart, row);
    if (values > 1) {
      this.values = columns.blockList.array;
      this.list = blockListStart.array[row];
    } else if (count > 1) {
      this.stride =
        values === 1 ? columns.blockList.array[blockListStart.array[row]] : columns.blockSize.array[row];
      this.replication = (held / count) | 0;
    }
    return this;
  }

  get fileLength(): number {
    return this.lengths[this.row];
  }

  /** The offset at which a block ends; 0 for the index -1. */
  end(block: number): number {
    if (block < 0) return 0;
    if (this.list >= 0) return this.values[this.list + block * VALUES_PER_BLOCK];
    return block + 1 < this.count ? (block + 1) * this.stride : this.fileLength;
  }

  /** The block that holds the byte at `offset`, or `count` if none does. */
  find(offset: number): number {
    const { count, list, values } = this;
    if (list < 0) {
      if (offset >= this.fileLength) return count;
      return count > 1 ? Math.min(offset / this.stride, count - 1) | 0 : 0;
    }
    let low = 0;
    for (let high = count; low < high;) {
      const middle = (low + high) >>> 1;
      if (values[list + middle * VALUES_PER_BLOCK] > offset) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  /** Makes `node` and `isCached` speak of this block, and returns how many replicas it has. */
  select(block: number): number {
    if (this.list < 0) {
      this.selected = this.firstReplica + block * this.replication;
      return this.replication;
    }
    const at = this.list + block * VALUES_PER_BLOCK;
    const before = block === 0 ? 0 : this.values[at - 1] | 0;
    this.selected = this.firstReplica + before;
    return (this.values[at + 1] | 0) - before;
  }

  node(replica: number): number {
    return this.replicas[this.selected + replica] >>> 1;
  }

  /** Writes `placeOfNode` of each replica of the selected block, of which there are so many. */
  copyPlaces(replicas: number, placeOfNode: Uint32Array, into: Uint32Array, at: number): void {
    const { replicas: stored, selected } = this;
    for (let replica = 0; replica < replicas; replica++)
      into[at + replica] = placeOfNode[stored[selected + replica] >>> 1];
  }

  isCached(replica: number): boolean {
    return (this.replicas[this.selected + replica] & 1) !== 0;
  }
}

function sizeAt(starts: Column<Uint32Array>, row: number): number {
  return row + 1 < starts.length ? starts.array[row + 1] - starts.array[row] : 0;
}

export function hasCachedReplica({ replicas }: Segment): boolean {
  const { array, length } = replicas;
  let bits = 0;
  for (let index = 0; index < length; index++) bits |= array[index];
  return (bits & 1) !== 0;
}

// Writing. The last file's blocks are listed as if it were irregular, and `compactLastFile` then shortens that list.

/** Lets the files after the first so many have blocks. */
export function allowBlocks({ blockListStart, replicaStart }: Segment, files: number): void {
  padStarts(blockListStart, files);
  padStarts(replicaStart, files);
}

export function allowNode(columns: Segment, node: number): void {
  if (node >= FIRST_WIDE_NODE) widen(columns, REPLICAS);
}

/** Appends a block that ends at offset `end` to the last file of `blockCount`. */
export function appendBlock(columns: Segment, end: number): void {
  const { blockCount, blockList, blockListStart, replicaStart } = columns;
  const row = blockCount.length - 1;
  allowBlocks(columns, row + 1);
  blockList.push(end);
  blockList.push(sizeAt(replicaStart, row));
  blockListStart.array[row + 1] = blockList.length;
  blockCount.array[row]++;
}

/** Appends a replica to the block that was appended last. */
export function appendReplica(columns: Segment, node: number, isCached: boolean): void {
  allowNode(columns, node);
  const { blockList, replicas, replicaStart } = columns;
  replicas.push(2 * node + (isCached ? 1 : 0));
  replicaStart.array[replicaStart.length - 1]++;
  blockList.array[blockList.length - 1]++;
}

export function moveLastBlockEnd({ blockList }: Segment, end: number): void {
  blockList.array[blockList.length - VALUES_PER_BLOCK] = end;
}

/** No block can be appended to that file afterwards. */
export function compactLastFile(columns: Segment): void {
  const { blockCount, blockList, blockListStart } = columns;
  const row = blockCount.length - 1;
  if (row < 0 || sizeAt(blockListStart, row) < VALUES_PER_BLOCK) return;
  const first = blockListStart.array[row];
  const length = columns.fileLength.array[row];
  const kept = compactBlocks(
    blockList.array,
    first,
    blockCount.array[row],
    length,
    columns.blockSize.array[row],
  );
  blockList.length = blockListStart.array[row + 1] = first + kept;
}

/** Lists a block for `compactBlocks`. `replicasSoFar` counts the file's, up to and including this block's. */
export function putBlock(values: Float64Array, block: number, end: number, replicasSoFar: number): void {
  values[block * VALUES_PER_BLOCK] = end;
  values[block * VALUES_PER_BLOCK + 1] = replicasSoFar;
}

/** Returns how many of a file's values, listed from `first` on, have to be kept. */
export function compactBlocks(
  values: Float64Array,
  first: number,
  blocks: number,
  length: number,
  blockSize: number,
): number {
  if (blocks === 0) return 0;
  const all = blocks * VALUES_PER_BLOCK;
  if (values[first + all - VALUES_PER_BLOCK] !== length) return all;
  if (blocks === 1) return 0;
  const step = values[first];
  const each = values[first + 1];
  if (step === 0 || (blocks - 1) * step >= length || values[first + all - 1] !== blocks * each) return all;
  for (let block = 1; block + 1 < blocks; block++) {
    const at = first + block * VALUES_PER_BLOCK;
    if (values[at] !== (block + 1) * step || values[at + 1] !== (block + 1) * each) return all;
  }
  return step === blockSize ? 0 : 1;
}

/**
 * Cuts every file of a segment into blocks of its block size, each held by `replication` nodes. `hosts` has those,
 * block after block from `first` on, as indexes into `nodeOfHost`.
 */
export function setRegularBlocks(
  columns: Segment,
  replication: number,
  hosts: ArrayLike<number>,
  first: number,
  nodeOfHost: Uint32Array,
): void {
  const files = columns.fileLength.length;
  const [lengths, sizes, counts] = [
    columns.fileLength.array,
    columns.blockSize.array,
    columns.blockCount.array,
  ];
  const starts = columns.replicaStart.resize(files + 1).array;
  starts[0] = 0;
  for (let row = 0; row < files; row++) {
    counts[row] = Math.ceil(lengths[row] / sizes[row]);
    starts[row + 1] = starts[row] + counts[row] * replication;
  }
  allowNode(columns, columns.nodes.hostOf.length - 1);
  const { array, length } = columns.replicas.resize(starts[files]);
  for (let index = 0; index < length; index++) array[index] = 2 * nodeOfHost[hosts[first + index]];
}

/** One more than the largest value of `replicas`, among so many nodes. */
export function replicaLimit(nodes: number): number {
  return 2 * nodes;
}

/** Whether the blocks of a segment that comes from outside can be read. Each column must be sound by itself already. */
export function areBlocksSound(columns: Segment): boolean {
  const { blockCount, blockListStart, replicaStart } = columns;
  const values = columns.blockList.array;
  const lengths = columns.fileLength.array;
  for (let row = 0; row < blockCount.length; row++) {
    const count = blockCount.array[row];
    const size = sizeAt(blockListStart, row);
    const held = sizeAt(replicaStart, row);
    if (size === 0 && count <= 1) {
      if (count === 0 && held > 0) return false;
    } else if (size <= 1) {
      const stride = size === 1 ? values[blockListStart.array[row]] : columns.blockSize.array[row];
      const fits = stride > 0 && (count - 1) * stride < lengths[row];
      if (!fits || count < 2 || count > MOST_BLOCKS || held % count !== 0) return false;
    } else {
      const [first, limit] = [blockListStart.array[row], blockListStart.array[row + 1]];
      if (size !== count * VALUES_PER_BLOCK || values[limit - 1] !== held) return false;
      // The blocks may run past the length, as those of a file being written do.
      if (values[limit - VALUES_PER_BLOCK] < lengths[row]) return false;
      for (let at = first + VALUES_PER_BLOCK; at < limit; at++)
        if (values[at] < values[at - VALUES_PER_BLOCK]) return false;
    }
  }
  return true;
}

import { f64At } from "./memory";

// The addresses of the inventory's columns; src/kernel/columns.ts says what each holds.
// Columns move, so the host binds them again before each call.

export let replicas: usize = 0;
export let blockEnd: usize = 0;
export let firstReplica: usize = 0;
export let pathBytes: usize = 0;
export let pathStart: usize = 0;
export let fileLength: usize = 0;
export let blockSize: usize = 0;
export let firstBlock: usize = 0;
export let nodeHost: usize = 0;
export let nodeAddress: usize = 0;
export let nodeRack: usize = 0;
export let nameBytes: usize = 0;
export let nameStart: usize = 0;

/** Clears a replica's cached flag. */
export const NODE_MASK: u32 = 0x7fffffff;

export function bindFiles(bytes: usize, starts: usize, lengths: usize, sizes: usize, blocks: usize): void {
  pathBytes = bytes;
  pathStart = starts;
  fileLength = lengths;
  blockSize = sizes;
  firstBlock = blocks;
}

export function bindBlocks(ends: usize, starts: usize, nodes: usize): void {
  blockEnd = ends;
  firstReplica = starts;
  replicas = nodes;
}

export function bindNodes(hosts: usize, addresses: usize, racks: usize, bytes: usize, starts: usize): void {
  nodeHost = hosts;
  nodeAddress = addresses;
  nodeRack = racks;
  nameBytes = bytes;
  nameStart = starts;
}

/** The first block in [low, high) that ends after `offset`, or `high`. */
export function findBlock(low: u32, high: u32, offset: f64): u32 {
  while (low < high) {
    const middle = (low + high) >> 1;
    if (f64At(blockEnd, middle) > offset) high = middle;
    else low = middle + 1;
  }
  return low;
}

import { f64At, u32At } from "./memory";

// The addresses of one segment's columns; src/kernel/columns.ts says what each holds.

export let replicas: usize = 0;
export let blockEnd: usize = 0;
export let firstReplica: usize = 0;
export let prefixBytes: usize = 0;
export let prefixStart: usize = 0;
export let filePrefix: usize = 0;
export let fileNames: usize = 0;
export let fileNameStart: usize = 0;
export let fileLength: usize = 0;
export let blockSize: usize = 0;
export let firstBlock: usize = 0;
export let nodeHost: usize = 0;
export let nodeAddress: usize = 0;
export let nodeRack: usize = 0;
export let hostBytes: usize = 0;
export let hostStart: usize = 0;
/** The row of each selected file; 0 if every row is selected. */
let rows: usize = 0;

/** Clears a replica's cached flag. */
export const NODE_MASK: u32 = 0x7fffffff;

@unmanaged
export class Binding {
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
  nodeHost!: usize;
  nodeAddress!: usize;
  nodeRack!: usize;
  hostBytes!: usize;
  hostStart!: usize;
  rows!: usize;
}

/** Says which columns the next calls work on. Each thread has its own instance, and so its own binding. */
export function bind(binding: Binding): void {
  replicas = binding.replicas;
  blockEnd = binding.blockEnd;
  firstReplica = binding.firstReplica;
  prefixBytes = binding.prefixBytes;
  prefixStart = binding.prefixStart;
  filePrefix = binding.filePrefix;
  fileNames = binding.fileNames;
  fileNameStart = binding.fileNameStart;
  fileLength = binding.fileLength;
  blockSize = binding.blockSize;
  firstBlock = binding.firstBlock;
  nodeHost = binding.nodeHost;
  nodeAddress = binding.nodeAddress;
  nodeRack = binding.nodeRack;
  hostBytes = binding.hostBytes;
  hostStart = binding.hostStart;
  rows = binding.rows;
}

export function rowOf(file: u32): u32 {
  return rows == 0 ? file : load<u32>(rows + ((<usize>file) << 2));
}

/** How many elements a row owns, in a column of starts. */
export function sizeAt(starts: usize, row: u32): u32 {
  return u32At(starts, row + 1) - u32At(starts, row);
}

/** The first block in [low, high) that ends after `offset`, or `high`. */
export function findBlock(low: u32, high: u32, offset: f64): u32 {
  // Most offsets that are asked for are those of a file's tail.
  if (high - low > 1 && f64At(blockEnd, high - 2) <= offset) low = high - 1;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (f64At(blockEnd, middle) > offset) high = middle;
    else low = middle + 1;
  }
  return low;
}

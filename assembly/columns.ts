import { u32At } from "./memory";

// The addresses of one segment's columns, which src/core/kernel/schema.ts describes. Before each call, the caller sets
// every global here that has a column's name. An optional column that the segment lacks is at 0.

export let prefixBytes: usize = 0;
export let prefixStart: usize = 0;
export let filePrefix: usize = 0;
export let fileNames: usize = 0;
export let fileNameStart: usize = 0;
export let fileLength: usize = 0;
export let blockSize: usize = 0;
export let fileFlags: usize = 0;
export let blockCount: usize = 0;
export let blockList: usize = 0;
export let blockListStart: usize = 0;
export let replicas: usize = 0;
export let replicaStart: usize = 0;
export let modified: usize = 0;
export let owner: usize = 0;

/** The bytes of one element of `replicas`. */
export let replicaWidth: usize = 2;
/** The row of each selected file; 0 if every row is selected. */
export let selection: usize = 0;

export const FLAG_DIRECTORY: u8 = 1;
export const FLAG_ERASURE_CODED: u8 = 2;
export const FLAG_OPEN: u8 = 4;
export const FLAG_CORRUPT: u8 = 8;
export const FLAG_LINK: u8 = 16;

export function rowOf(file: u32): u32 {
  return selection == 0 ? file : u32At(selection, file);
}

/** How many elements a row owns, in a column of starts. */
export function sizeAt(starts: usize, row: u32): u32 {
  return u32At(starts, row + 1) - u32At(starts, row);
}

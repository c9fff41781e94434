import type { Column } from "./arena.js";

// A run is a stretch of one file, cut into splits of one length. A file gives at most two, so a plan's
// size follows its files and not its splits. A run takes 32 bytes, laid out as in assembly/run.ts.

export type Runs = Column<Float64Array>;

export const RUN_DOUBLES = 4;
export const LENGTH = 0;
export const START = 1;

export const RUN_WORDS = 8;
export const FILE = 4;
export const COUNT = 5;
/** The block that holds the run's start; equal to BLOCK_LIMIT if none does. */
export const BLOCK = 6;
export const BLOCK_LIMIT = 7;

/** The same memory as `runs.array`, for the fields that are u32. */
export function runWords(runs: Runs): Uint32Array {
  return new Uint32Array(runs.array.buffer, runs.array.byteOffset, runs.length * 2);
}

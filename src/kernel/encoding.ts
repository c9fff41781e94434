import type { Column } from "./arena.js";
import type { Runs } from "./runs.js";

/** The fields of an encoding's state, as assembly/encode-runs.ts lays them out and explains them. */
export const State = {
  position: 0,
  within: 1,
  block: 2,
  offset: 3,
  done: 4,
  capped: 5,
  splitBytes: 6,
  metaBytes: 7,
} as const;

export const TILES = 512;
export const LOOKAHEAD = 64;

/** A gathered run, as assembly/gather.ts lays it out: two doubles, then fields that are counted in words. */
export const Gathered = {
  length: 0,
  start: 1,
  count: 4,
  block: 5,
  blockLimit: 6,
  hosts: 7,
  pathSize: 8,
  size: 9,
  words: 10,
  bytes: 40,
  /** How far past a run's start the encoder reads ahead. */
  overreadBytes: 128,
} as const;

export interface SortedRuns {
  readonly runs: Runs;
  readonly order: Column<Uint32Array>;
  /** Whether a split that spans blocks ranks their hosts, as the old API does. */
  readonly ranked: boolean;
}

/** The runs from `start` to `end` of the sorted order, in a stream for each tile. */
export interface RunBatch {
  readonly start: number;
  readonly end: number;
  readonly tileShift: number;
  /** Where in `bytes` each tile's next run stands. */
  readonly tiles: Column<Uint32Array>;
  readonly grouped: Column<Uint32Array>;
  readonly bytes: Column<Uint8Array>;
}

export interface RunEncoding extends SortedRuns {
  readonly batch: RunBatch;
  readonly state: Column<Float64Array>;
  /** As a Hadoop Text. */
  readonly className: Column<Uint8Array>;
  readonly maxHosts: number;
  readonly longestName: number;
  /** The two buffers, which are equally long. */
  readonly split: Column<Uint8Array>;
  readonly meta: Column<Uint8Array>;
}

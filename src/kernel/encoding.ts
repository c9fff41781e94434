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

export interface SortedRuns {
  readonly runs: Runs;
  readonly order: Column<Uint32Array>;
  /** Whether a split that spans blocks ranks their hosts, as the old API does. */
  readonly ranked: boolean;
}

export interface RunEncoding extends SortedRuns {
  readonly state: Column<Float64Array>;
  /** As a Hadoop Text. */
  readonly className: Column<Uint8Array>;
  readonly maxHosts: number;
  readonly longestName: number;
  /** The two buffers, which are equally long. */
  readonly split: Column<Uint8Array>;
  readonly meta: Column<Uint8Array>;
}

import type { Arena, Column } from "./arena.js";
import { kernelOn, type EngineName } from "./wasm.js";

type Ids = Column<Uint32Array>;
type Sizes = Column<Float64Array>;

/** Checks on elements [from, to) of columns that come from outside. */
export interface ColumnChecks {
  /** Whether each, under `mask`, is below `limit`. */
  allBelow(column: Ids, from: number, to: number, mask: number, limit: number): boolean;
  /** Whether each is at least the one before it or, `strictly`, more. */
  noneFall(column: Ids, from: number, to: number, strictly: boolean): boolean;
  /** Whether each is a whole number from 0 to 2^53 - 1. Minus zero is not: its bits sort elsewhere. */
  areSizes(column: Sizes, from: number, to: number): boolean;
  /**
   * Whether the blocks of each file that has any are in order and reach its length. They may run past it,
   * as those of a file being written do. `firstBlock` must have been checked already.
   */
  blocksCover(fileLength: Sizes, firstBlock: Ids, blockEnd: Sizes, from: number, to: number): boolean;
}

export async function columnChecks(arena: Arena, engine: EngineName = "wasm"): Promise<ColumnChecks> {
  if (engine === "ts") return import("./baseline/column-checks.js");
  const kernel = kernelOn<Record<keyof ColumnChecks, (...values: number[]) => number>>(arena);
  return {
    allBelow: (column, ...rest) => kernel.allBelow(column.address, ...rest) !== 0,
    noneFall: (column, from, to, strictly) =>
      kernel.noneFall(column.address, from, to, Number(strictly)) !== 0,
    areSizes: (column, from, to) => kernel.areSizes(column.address, from, to) !== 0,
    blocksCover: (fileLength, firstBlock, blockEnd, from, to) =>
      kernel.blocksCover(fileLength.address, firstBlock.address, blockEnd.address, from, to) !== 0,
  };
}

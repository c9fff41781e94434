import * as baseline from "./baseline/cut.js";
import { boundKernel } from "./bind.js";
import type { InventoryColumns } from "./columns.js";
import { RUN_DOUBLES, type Runs } from "./runs.js";
import { suffixTable } from "./suffixes.js";
import type { EngineName } from "./wasm.js";

interface CutKernel {
  countRuns(files: number, least: number, most: number, suffixes: number, totals: number): void;
  cutRuns(files: number, least: number, most: number, suffixes: number, runs: number): void;
}

/** A file's split size is its block size, lowered to `most` and then raised to `least`, which is at least 1. */
export interface CutRule {
  readonly least: number;
  readonly most: number;
  readonly unsplittableSuffixes: readonly string[];
}

export interface SplitCount {
  readonly runs: number;
  readonly splits: number;
  /** The file with the most splits, and how many it has. */
  readonly worstFile: number;
  readonly worstSplits: number;
}

/** Counts by arithmetic, so an absurd plan costs no more than a sane one. */
export function countSplits(columns: InventoryColumns, rule: CutRule, engine: EngineName): SplitCount {
  const suffixes = suffixTable(columns, rule.unsplittableSuffixes);
  const totals = columns.arena.column(Float64Array, 4);
  if (engine === "wasm") {
    const kernel = boundKernel<CutKernel>(columns);
    kernel.countRuns(columns.fileLength.length, rule.least, rule.most, suffixes.address, totals.address);
  } else baseline.countRuns(columns, rule.least, rule.most, suffixes.array, totals.array);
  const [runs, splits, worstSplits, worstFile] = totals.array;
  totals.release();
  suffixes.release();
  return { runs, splits, worstFile, worstSplits };
}

/** The runs in listing order. `count` is what `countSplits` gave for the same rule. */
export function cutRuns(
  columns: InventoryColumns,
  rule: CutRule,
  count: SplitCount,
  engine: EngineName,
): Runs {
  const runs = columns.arena.column(Float64Array, count.runs * RUN_DOUBLES);
  const suffixes = suffixTable(columns, rule.unsplittableSuffixes);
  if (engine === "wasm") {
    const kernel = boundKernel<CutKernel>(columns);
    kernel.cutRuns(columns.fileLength.length, rule.least, rule.most, suffixes.address, runs.address);
  } else baseline.cutRuns(columns, rule.least, rule.most, suffixes.array, runs);
  suffixes.release();
  return runs;
}

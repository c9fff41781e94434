import type { Configuration } from "../../config/configuration.js";
import type { Inventory } from "../../inventory/inventory.js";
import { countSplits, cutRuns, type SplitCount } from "../../kernel/cut.js";
import { unsplittableSuffixes } from "../../records/codec-suffixes.js";
import { SplitwrightError } from "../../support/errors.js";
import { formatCount, plural } from "../../support/format.js";
import { FileSplitPlan } from "../file-split-plan.js";
import { Key } from "../keys.js";
import type { PlanRequest } from "../planner.js";
import { MAX_SPLITS } from "../split-format.js";
import type { SplitPlan } from "../split-plan.js";

/** A file's split size is `max(least, min(most, its block size))`. */
export interface SizeBounds {
  readonly least: number;
  readonly most: number;
  /** The key that sets `most`. */
  readonly mostKey: string;
}

export function fileBounds(conf: Configuration): SizeBounds {
  return { least: leastSize(conf), most: conf.getSize(Key.maxSize, Infinity), mostKey: Key.maxSize };
}

/** The old API never reads the maximum size; it aims at a number of maps instead. */
export function mapredBounds(conf: Configuration, inventory: Inventory): SizeBounds {
  const goal = exactTotal(inventory) / BigInt(conf.getInt(Key.maps, 2) || 1);
  return { least: leastSize(conf), most: Number(goal), mostKey: Key.maps };
}

/** The new API's FileInputFormat. */
export function planFile(request: PlanRequest): SplitPlan {
  const { conf, observer } = request;
  const bounds = fileBounds(conf);
  const plan = cut(request, bounds, false);
  if (bounds.most <= 0 && bounds.least === 1) {
    const message = `${conf.describe(Key.maxSize)} does not mean "no limit": it gives one split for each byte. Unset it.`;
    observer.onWarning?.({ code: "MAX_SIZE_NOT_POSITIVE", message });
  }
  return plan;
}

/** The old API's FileInputFormat, which Hadoop Streaming uses. */
export function planMapred(request: PlanRequest): SplitPlan {
  const { conf, inventory, observer } = request;
  if (conf.isSetByUser(Key.maxSize)) {
    const message = `the mapred planner never reads ${Key.maxSize}. It aims at ${Key.maps} tasks, so set that for smaller splits.`;
    observer.onWarning?.({ code: "KEY_NOT_READ", message });
  }
  return cut(request, mapredBounds(conf, inventory), true);
}

function leastSize(conf: Configuration): number {
  return Math.max(1, conf.getSize(Key.minSize, 0));
}

/** A hundred million blocks add up to more than a double can count in bytes. */
function exactTotal(inventory: Inventory): bigint {
  const rough = inventory.totalBytes;
  if (Number.isSafeInteger(rough)) return BigInt(rough);
  return inventory.columns.fileLength.view().reduce((sum, length) => sum + BigInt(length), 0n);
}

function cut(request: PlanRequest, bounds: SizeBounds, ranked: boolean): SplitPlan {
  const { conf, engine, inventory, observer } = request;
  const rule = { ...bounds, unsplittableSuffixes: unsplittableSuffixes(conf, observer) };
  const count = countSplits(inventory.columns, rule, engine);
  if (count.splits > MAX_SPLITS) throw tooManySplits(request, bounds, count);
  return new FileSplitPlan(request, cutRuns(inventory.columns, rule, count, engine), count.splits, ranked);
}

function tooManySplits(
  { conf, inventory }: PlanRequest,
  bounds: SizeBounds,
  count: SplitCount,
): SplitwrightError {
  const blockSize = inventory.blockSize(count.worstFile);
  const size = Math.max(bounds.least, Math.min(bounds.most, blockSize));
  const cause =
    bounds.most < blockSize
      ? `because of ${conf.describe(bounds.mostKey)}. Correct that setting, or`
      : `because its block size is ${formatCount(blockSize)}. Correct the block size, or`;
  return new SplitwrightError(
    "TOO_MANY_SPLITS",
    `the plan would have ${formatCount(count.splits)} splits, and the limit is ${formatCount(MAX_SPLITS)}. ` +
      `${inventory.path(count.worstFile)} alone gives ${formatCount(count.worstSplits)} of ${plural(size, "byte")} ` +
      `${cause} raise ${Key.minSize}.`,
  );
}

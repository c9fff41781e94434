import type { Settings } from "../../config/settings.js";
import { Key } from "../../config/keys.js";
import type { Inventory } from "../../inventory/inventory.js";
import {
  countSplits,
  type CutRule,
  cutRuns,
  keepRuns,
  type Runs,
  type SortedRuns,
  sortRuns,
  type SplitCount,
} from "../../kernel/cut.js";
import { encodeRuns } from "../../kernel/encode-runs.js";
import {
  forEachRun,
  RunCursor,
  tasksOfSplits,
  wholeFilesInOrder,
  type CursorOrder,
} from "../../kernel/run-cursor.js";
import { threadsFor } from "../../kernel/threads.js";
import type { Effort } from "../../kernel/workspace.js";
import { unsplittableSuffixes } from "../../records/codec-suffixes.js";
import { SplitwrightError } from "../../support/errors.js";
import { formatCount, plural } from "../../support/format.js";
import { Pace } from "../../support/pace.js";
import { hostsOfSplits, rangesOfFiles, rangesOfSplits, type RangeColumns } from "../plan-columns.js";
import type { Lists } from "../packing/lists.js";
import type { PlanRequest, Sizing } from "../planner.js";
import { FILE_SPLIT_CLASS, metaHeader, SPLIT_HEADER, splitLimit } from "../split-format.js";
import { type SplitCursor, type SplitFileChunk, SplitPlan } from "../split-plan.js";
import { blockSizes, sizeText } from "./planner-parts.js";

/** A plan of FileSplits, held as runs (see src/core/kernel/cut.ts). */
class FileSplitPlan extends SplitPlan {
  readonly packed = false;
  readonly release: () => void;
  private readonly className: string;

  /** Takes over `sorted`, which has the runs of each stretch of the inventory, and `count` splits in all. */
  constructor(
    request: PlanRequest,
    readonly sorted: readonly SortedRuns[],
    readonly count: number,
  ) {
    super(request);
    this.className = FILE_SPLIT_CLASS[request.api];
    this.release = keepRuns(sorted);
  }

  cursor(order?: CursorOrder): SplitCursor {
    return new RunCursor(this.sorted, order);
  }

  encode(): Iterable<SplitFileChunk> {
    return this.records();
  }

  *records(): Iterable<SplitFileChunk> {
    const { className, maxHosts } = this;
    yield { split: SPLIT_HEADER, meta: metaHeader(this.count), done: 0 };
    yield* encodeRuns(this.sorted, { className, maxHosts, firstOffset: SPLIT_HEADER.length });
  }

  protected rangeColumns(): RangeColumns {
    const files = wholeFilesInOrder(this.sorted, this.count);
    if (files !== undefined) return rangesOfFiles(this, files);
    return rangesOfSplits(this, tasksOfSplits(this.sorted, this.count));
  }

  hostLists(): Lists {
    return hostsOfSplits(this, tasksOfSplits(this.sorted, this.count));
  }

  override forEachLength(visit: (length: number, splits: number) => void): void {
    forEachRun(this.sorted, visit);
  }
}

// The cut of Hadoop's FileInputFormat. Its two APIs differ only in their bounds and in how they choose hosts.

/** A file's split size is `max(least, min(most, its block size))`. */
export interface SizeBounds {
  readonly least: number;
  readonly most: number;
  /** The key that sets `most`. */
  readonly mostKey: string;
}

/** Splits in listing order. */
export interface BlockCut {
  /** For each stretch of the inventory. */
  readonly runs: readonly Runs[];
  readonly count: number;
}

export function fileBounds(conf: Settings): SizeBounds {
  return { least: leastSize(conf), most: conf.getSize(Key.maxSize, Infinity), mostKey: Key.maxSize };
}

/** The old API never reads the maximum size; it aims at a number of maps instead. */
export function mapredBounds(conf: Settings, inventory: Inventory): SizeBounds {
  const goal = exactTotal(inventory) / BigInt(conf.getInt(Key.maps, 2) || 1);
  return { least: leastSize(conf), most: Number(goal), mostKey: Key.maps };
}

function leastSize(conf: Settings): number {
  return Math.max(1, conf.getSize(Key.minSize, 0));
}

/** A hundred million blocks add up to more than a double can count in bytes. */
function exactTotal(inventory: Inventory): bigint {
  const rough = inventory.totalBytes;
  if (Number.isSafeInteger(rough)) return BigInt(rough);
  let total = 0n;
  for (let file = 0; file < inventory.fileCount; file++) total += BigInt(inventory.length(file));
  return total;
}

function cutRule({ conf, observer, inventory }: PlanRequest, bounds: SizeBounds): CutRule {
  const splittable = inventory.hasFact("splittable") ? inventory.facts("splittable") : undefined;
  return { ...bounds, unsplittableSuffixes: unsplittableSuffixes(conf, observer), splittable };
}

/** How many splits `cutAtBlocks` would make; Infinity if it would refuse so many. */
export function countAtBlocks(request: PlanRequest, bounds: SizeBounds): number {
  const { splits } = countSplits(request.inventory.stretches(request.engine), cutRule(request, bounds));
  return splits > splitLimit(request.inventory.blockCount) ? Infinity : splits;
}

/** With `ranked`, a split that spans blocks lists the hosts with most of it, and not those of its first byte. */
export async function cutAtBlocks(
  request: PlanRequest,
  bounds: SizeBounds,
  ranked: boolean,
): Promise<BlockCut> {
  const { engine, inventory } = request;
  const limit = splitLimit(inventory.blockCount);
  const rule = cutRule(request, bounds);
  const stretches = inventory.stretches(engine);
  const count = countSplits(stretches, rule);
  if (count.splits > limit) throw tooManySplits(request, bounds, count, limit);
  return { runs: await cutRuns(stretches, rule, count, ranked, effortFor(request)), count: count.splits };
}

/** The order of Hadoop's job submitter: longest first, and equals as they were cut. */
export async function longestFirst(request: PlanRequest, { runs, count }: BlockCut): Promise<SplitPlan> {
  return new FileSplitPlan(request, await sortRuns(runs, effortFor(request)), count);
}

function effortFor({ conf, inventory, observer }: PlanRequest): Effort {
  return { threads: threadsFor(inventory.fileCount, conf), pace: new Pace(observer.signal) };
}

function tooManySplits(
  { conf, inventory }: PlanRequest,
  bounds: SizeBounds,
  count: SplitCount,
  limit: number,
): SplitwrightError {
  const blockSize = inventory.blockSize(count.worstFile);
  const size = Math.max(bounds.least, Math.min(bounds.most, blockSize));
  const [cause, culprit] =
    bounds.most < blockSize
      ? [`of ${conf.describe(bounds.mostKey)}`, "that setting"]
      : [`its block size is ${formatCount(blockSize)}`, "the block size"];
  return new SplitwrightError(
    "TOO_MANY_SPLITS",
    `the plan would have ${formatCount(count.splits)} splits, and the limit is ${formatCount(limit)}. ` +
      `${inventory.path(count.worstFile)} alone gives ${formatCount(count.worstSplits)} of ${plural(size, "byte")} ` +
      `because ${cause}.`,
    { cure: `Correct ${culprit}, or raise ${Key.minSize}.` },
  );
}

/** `lead` holds the formula's lines that come before the cut's own. */
export function blockCutSizing(inventory: Inventory, bounds: SizeBounds, lead: string[] = []): Sizing {
  const { least, most, mostKey } = bounds;
  const [mostName, mostRule] = mostKey === Key.maxSize ? ["maxsize", "maxsize"] : ["goal", "the goal"];
  const sizeFor = (blockSize: number): number => Math.max(least, Math.min(most, blockSize));
  const { commonest, kinds } = blockSizes(inventory);
  const others = kinds > 1 ? ` (${plural(kinds - 1, "other block size")} in use)` : "";
  const numbers = `max(${sizeText(least)}, min(${sizeText(most)}, ${sizeText(commonest)}))`;
  return {
    formula: [
      ...lead,
      `split size = max(minsize, min(${mostName}, block size))`,
      `           = ${numbers} = ${sizeText(sizeFor(commonest))}${others}`,
      "each file is cut on its own; its last split may run 10% over",
    ],
    sizeFor,
    decidedBy: (blockSize) =>
      least > Math.min(most, blockSize) ? "minsize" : most < blockSize ? mostRule : "the block size",
  };
}

import type { Configuration } from "../config/configuration.js";
import type { Inventory } from "../inventory/inventory.js";
import { Key } from "../plan/keys.js";
import { fileBounds, mapredBounds, type SizeBounds } from "../plan/planners/file.js";
import { balancedSettings, combineSettings, linesPerMap } from "../plan/planners/packing-settings.js";
import { SparkKey, sparkSettings } from "../plan/planners/spark-settings.js";
import type { PlannerName, SplitPlan } from "../plan/split-plan.js";
import { formatBytes, formatCount, plural } from "../support/format.js";
import type { Finding } from "./finding.js";

/** How a planner arrives at the size of a split, with the user's numbers. */
export interface Sizing {
  readonly formula: readonly string[];
  /** The size aimed at for a file of this block size; Infinity if bytes play no part. */
  sizeFor(blockSize: number): number;
  /** What settles that size, such as "the block size". */
  decidedBy(blockSize: number): string;
  /** The size that a packing planner fills a task to. */
  readonly cap?: number;
}

const MAX_INT = 2 ** 31 - 1;
const UNLIMITED = Number.MAX_SAFE_INTEGER;

const size = (bytes: number): string => (bytes >= UNLIMITED ? "unlimited" : formatBytes(bytes));

export function sizingOf({ planner, inventory }: SplitPlan, conf: Configuration): Sizing {
  switch (planner) {
    case "file":
      return cutting(inventory, fileBounds(conf), []);
    case "mapred": {
      const maps = conf.getInt(Key.maps, 2) || 1;
      const bounds = mapredBounds(conf, inventory);
      const line = `goal = total / job.maps = ${size(inventory.totalBytes)} / ${formatCount(maps)} = ${size(bounds.most)}`;
      return cutting(inventory, bounds, [line]);
    }
    case "nline": {
      const lines = linesPerMap(conf);
      const formula = [
        lines === Infinity
          ? "linespermap is 0 or less, so each file is one split"
          : `splits of a file = ceil(lines / linespermap) = ceil(lines / ${formatCount(lines)})`,
      ];
      return { formula, sizeFor: () => Infinity, decidedBy: () => "linespermap" };
    }
    case "combine": {
      const { maxSize, minSizePerNode, minSizePerRack } = combineSettings(conf);
      return packing(maxSize || Infinity, "maxsize", [
        `a split takes whole blocks until it reaches maxsize = ${size(maxSize || UNLIMITED)}: host by host, then by rack, then the rest`,
        `leftovers stand alone from minsize.per.node = ${minSizePerNode ? size(minSizePerNode) : "off"}, ` +
          `minsize.per.rack = ${minSizePerRack ? size(minSizePerRack) : "off"}`,
        ...(maxSize > 0 ? [estimate("total / maxsize", inventory.totalBytes, maxSize)] : []),
      ]);
    }
    case "balanced": {
      const { maxSize, fileCost } = balancedSettings(conf);
      return packing(maxSize, "maxsize", [
        `cost of a task = its bytes + ${size(fileCost)} for each file or block that it opens`,
        `tasks get equal cost and at most maxsize = ${size(maxSize)}, from one host where possible`,
        estimate(
          "total cost / (maxsize + file cost)",
          inventory.totalBytes + fileCost * Math.max(inventory.fileCount, inventory.blockCount),
          maxSize + fileCost,
        ),
      ]);
    }
    case "spark": {
      const spark = sparkSettings(conf, inventory);
      return packing(spark.splitSize, "the partition size", [
        "partition size = min(maxPartitionBytes, max(openCost, (bytes + files x openCost) / cores))",
        `               = min(${size(spark.maxPartitionBytes)}, max(${size(spark.openCost)}, ` +
          `${size(spark.totalCost)} / ${formatCount(spark.cores)})) = ${size(spark.splitSize)}`,
        estimate("total cost / partition size", spark.totalCost, spark.splitSize),
        `cores come from ${spark.coresKey ?? `this machine; set ${SparkKey.parallelism} to the cluster's`}`,
      ]);
    }
  }
}

function cutting(inventory: Inventory, { least, most, mostKey }: SizeBounds, lead: string[]): Sizing {
  const [mostName, mostRule] = mostKey === Key.maps ? ["goal", "the goal"] : ["maxsize", "maxsize"];
  const sizeFor = (blockSize: number): number => Math.max(least, Math.min(most, blockSize));
  const { commonest, kinds } = blockSizes(inventory);
  const others = kinds > 1 ? ` (${plural(kinds - 1, "other block size")} in use)` : "";
  return {
    formula: [
      ...lead,
      `split size = max(minsize, min(${mostName}, block size))`,
      `           = max(${size(least)}, min(${size(most)}, ${size(commonest)})) = ${size(sizeFor(commonest))}${others}`,
      "each file is cut on its own; its last split may run 10% over",
    ],
    sizeFor,
    decidedBy: (blockSize) =>
      least > Math.min(most, blockSize) ? "minsize" : most < blockSize ? mostRule : "the block size",
  };
}

/** A packer's count has no closed form. */
function estimate(quotient: string, total: number, each: number): string {
  return `tasks are near ${quotient} = ${size(total)} / ${size(each)} = ${formatCount(Math.ceil(total / (each || 1)))}`;
}

function packing(cap: number, name: string, formula: string[]): Sizing {
  return { formula, cap, sizeFor: () => cap, decidedBy: () => name };
}

/** The block size that most bytes have, and how many different ones there are. */
export function blockSizes(inventory: Inventory): { commonest: number; largest: number; kinds: number } {
  const bytesBySize = new Map<number, number>();
  for (let file = 0, count = inventory.fileCount; file < count; file++) {
    const blockSize = inventory.blockSize(file);
    bytesBySize.set(blockSize, (bytesBySize.get(blockSize) ?? 0) + inventory.length(file));
  }
  let [commonest, largest, mostBytes] = [0, 0, -1];
  for (const [blockSize, bytes] of bytesBySize) {
    if (bytes > mostBytes) [commonest, mostBytes] = [blockSize, bytes];
    largest = Math.max(largest, blockSize);
  }
  return { commonest, largest, kinds: bytesBySize.size };
}

/** The cure that is a change to the balanced planner. */
export function balancedAt(size: number, cure: string): Pick<Finding, "cure" | "planner" | "settings"> {
  return { cure, planner: "balanced", settings: settingsForSize("balanced", size, 0) };
}

/**
 * The settings that make a planner aim at one size, whatever the block sizes and the other settings are.
 * For `nline` the size is in lines.
 */
export function settingsForSize(
  planner: PlannerName,
  size: number,
  totalBytes: number,
): Record<string, string> {
  switch (planner) {
    case "file":
      return { [Key.minSize]: `${size}`, [Key.maxSize]: `${size}` };
    case "mapred":
      // Enough maps to bring the goal down to the size; minsize then holds it there.
      return {
        [Key.minSize]: `${size}`,
        [Key.maps]: `${Math.min(MAX_INT, Math.max(1, Math.ceil(totalBytes / size)))}`,
      };
    case "nline":
      return { [Key.linesPerMap]: `${Math.min(MAX_INT, size)}` };
    case "spark":
      return { [SparkKey.maxPartitionBytes]: `${size}`, [SparkKey.minPartitions]: "1" };
    case "combine":
    case "balanced":
      return { [Key.maxSize]: `${size}` };
  }
}

import { Key } from "../keys.js";
import type { PlannerName } from "../split-plan.js";
import { FILE_COST_KEY } from "./packing-settings.js";
import { SparkKey } from "./spark-settings.js";

export interface PlannerFacts {
  /** Whose plan this is. */
  readonly origin: string;
  /** The keys that change how it cuts. Keys for input selection, codecs and the host cap apply to all. */
  readonly keys: readonly string[];
  /** The key to turn first, for more or fewer tasks. */
  readonly sizeKey: string;
}

export const PLANNER_FACTS: Readonly<Record<PlannerName, PlannerFacts>> = {
  file: {
    origin: "Hadoop's FileInputFormat, new API",
    keys: [Key.minSize, Key.maxSize],
    sizeKey: Key.maxSize,
  },
  mapred: { origin: "Hadoop's FileInputFormat, old API", keys: [Key.minSize, Key.maps], sizeKey: Key.maps },
  nline: { origin: "Hadoop's NLineInputFormat", keys: [Key.linesPerMap], sizeKey: Key.linesPerMap },
  combine: {
    origin: "Hadoop's CombineFileInputFormat",
    keys: [Key.maxSize, Key.minSizePerNode, Key.minSizePerRack],
    sizeKey: Key.maxSize,
  },
  spark: { origin: "Spark's file scan", keys: Object.values(SparkKey), sizeKey: SparkKey.maxPartitionBytes },
  balanced: {
    origin: "splitwright's own, not Hadoop's",
    keys: [Key.maxSize, FILE_COST_KEY],
    sizeKey: Key.maxSize,
  },
};

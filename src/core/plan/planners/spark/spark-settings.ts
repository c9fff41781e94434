import type { Settings } from "../../../config/settings.js";
import type { Inventory } from "../../../inventory/inventory.js";
import { formatCount, plural } from "../../../support/format.js";
import { machineCores } from "../../../support/platform.js";
import { badSetting } from "../../planner.js";
import { SparkKey, sparkRelease } from "./spark-keys.js";

/** Spark lists Parquet's summary files, and enters directories of their names, but does not scan such a file. */
export function isSummaryName(name: string): boolean {
  return name.startsWith("_metadata") || name.startsWith("_common_metadata");
}

export interface SparkSettings {
  readonly maxPartitionBytes: number;
  readonly openCost: number;
  /** Infinity when unset. */
  readonly maxPartitions: number;
  readonly cores: number;
  /** The key that gave `cores`; absent when they are this machine's. */
  readonly coresKey?: string;
  /** Why Spark may have other cores than these; absent when the settings fix them. */
  readonly doubt?: string;
  /** The bytes of the files that are not empty, plus `openCost` for each. */
  readonly totalCost: number;
  /** Where files are cut, and partitions close. */
  readonly splitSize: number;
}

export function sparkSizes(conf: Settings): Pick<SparkSettings, "maxPartitionBytes" | "openCost"> {
  const maxPartitionBytes = sparkBytes(conf, SparkKey.maxPartitionBytes, 128 * 2 ** 20);
  const openCost = sparkBytes(conf, SparkKey.openCost, 4 * 2 ** 20);
  if (maxPartitionBytes === 0) {
    throw badSetting(
      conf,
      SparkKey.maxPartitionBytes,
      "leaves no room in a partition.",
      "Give a size like 128m.",
    );
  }
  return { maxPartitionBytes, openCost };
}

export function sparkSettings(conf: Settings, inventory: Inventory): SparkSettings {
  const { maxPartitionBytes, openCost } = sparkSizes(conf);
  const { cores, coresKey, doubt } = coreCount(conf);
  let totalCost = 0;
  for (let file = 0, count = inventory.fileCount; file < count; file++) {
    const length = inventory.length(file);
    if (length > 0) totalCost += length + openCost;
  }
  const splitSize = splitSizeOf({ maxPartitionBytes, openCost, totalCost }, cores);
  if (splitSize === 0 && totalCost > 0) {
    throw badSetting(
      conf,
      SparkKey.openCost,
      "gives pieces of 0 bytes, with more cores than bytes.",
      "Raise it.",
    );
  }
  const maxPartitions =
    (sparkRelease(conf) < 3.5 ? undefined : positive(conf, SparkKey.maxPartitions)) ?? Infinity;
  return { maxPartitionBytes, openCost, maxPartitions, cores, coresKey, doubt, totalCost, splitSize };
}

export function splitSizeOf(
  {
    maxPartitionBytes,
    openCost,
    totalCost,
  }: Pick<SparkSettings, "maxPartitionBytes" | "openCost" | "totalCost">,
  cores: number,
): number {
  return Math.min(maxPartitionBytes, Math.max(openCost, Math.floor(totalCost / cores)));
}

type Cores = Pick<SparkSettings, "cores" | "coresKey" | "doubt">;

function coreCount(conf: Settings): Cores {
  for (const coresKey of [SparkKey.minPartitions, SparkKey.leafParallelism]) {
    const cores = positive(conf, coresKey);
    if (cores !== undefined) return { cores, coresKey };
  }
  return jobCores(conf);
}

/** What Spark calls its default parallelism. */
export function jobCores(conf: Settings): Cores {
  const given = positive(conf, SparkKey.parallelism);
  if (given !== undefined) return { cores: given, coresKey: SparkKey.parallelism };
  const master = conf.getTrimmed(SparkKey.master, "");
  const local = /^local(?:\[([1-9]\d*|\*)(?:\s*,\s*\d+)?\])?$/.exec(master);
  if (local !== null) {
    const threads = local[1] ?? "1";
    return { cores: threads === "*" ? machineCores() : Number(threads), coresKey: SparkKey.master };
  }
  const isDynamic = conf.getBoolean(SparkKey.dynamicAllocation, false);
  const granted = grantedCores(conf, master, isDynamic);
  if (granted === undefined) {
    const cores = machineCores();
    return { cores, doubt: `this machine's ${plural(cores, "core")} stood in` };
  }
  const cores = Math.max(2, granted.cores);
  const doubt = `under ${SparkKey.dynamicAllocation} they come and go, so ${formatCount(cores)} is a guess`;
  return { ...granted, cores, doubt: isDynamic ? doubt : granted.doubt };
}

/** What YARN and Kubernetes start when no number is asked for. */
const DEFAULT_EXECUTORS = 2;

/** A standalone master grants cores up to `spark.cores.max`. YARN and Kubernetes grant a number of executors. */
function grantedCores(conf: Settings, master: string, isDynamic: boolean): Cores | undefined {
  const each = positive(conf, SparkKey.executorCores) ?? 1;
  const isStandalone = master.startsWith("spark://");
  const countsExecutors = /^(yarn|k8s:)/.test(master);
  const keys = isDynamic
    ? [SparkKey.executors, SparkKey.initialExecutors, SparkKey.minExecutors]
    : [SparkKey.executors];
  // Dynamic allocation starts with the largest of its three numbers, which may be 0.
  const countOf = (key: string): number => (isDynamic ? conf.getInt(key, 0) : (positive(conf, key) ?? 0));
  const [coresKey] = isStandalone
    ? []
    : keys.filter((key) => conf.isSetByUser(key)).sort((a, b) => countOf(b) - countOf(a));
  if (coresKey !== undefined) return { cores: countOf(coresKey) * each, coresKey };
  if (countsExecutors) {
    const doubt = `the ${DEFAULT_EXECUTORS} executors of a job that asks for no number stood in`;
    return { cores: isDynamic ? 0 : DEFAULT_EXECUTORS * each, coresKey: SparkKey.master, doubt };
  }
  const most = isStandalone || master === "" ? positive(conf, SparkKey.maxCores) : undefined;
  return most === undefined ? undefined : { cores: most - (most % each), coresKey: SparkKey.maxCores };
}

function positive(conf: Settings, key: string): number | undefined {
  if (conf.get(key) === undefined) return undefined;
  const count = conf.getInt(key, 0);
  if (count <= 0) throw badSetting(conf, key, "must be 1 or more.", "Correct it, or leave it unset.");
  return count;
}

/** Spark spells sizes as Hadoop does, but also with a final b. */
function sparkBytes(conf: Settings, key: string, defaultValue: number): number {
  const text = conf.getTrimmed(key);
  if (text === undefined) return defaultValue;
  const match = /^(\d+)(?:([kmgtp])(ib?|b)?|b)?$/.exec(text.toLowerCase());
  if (match === null || (match[3]?.startsWith("i") && sparkRelease(conf) < 4))
    throw badSetting(
      conf,
      key,
      `is not a size to Spark ${sparkRelease(conf)}.`,
      "Write one like 134217728, 128m or 128MB.",
    );
  const unit = 1024 ** (match[2] === undefined ? 0 : "kmgtp".indexOf(match[2]) + 1);
  return Math.min(Number(match[1]) * unit, Number.MAX_SAFE_INTEGER);
}

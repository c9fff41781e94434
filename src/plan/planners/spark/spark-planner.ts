import type { Settings } from "../../../config/settings.js";
import type { Inventory } from "../../../inventory/inventory.js";
import { formatCount, plural } from "../../../support/format.js";
import type { Observer } from "../../../support/observer.js";
import { Pace } from "../../../support/pace.js";
import { PackedPlan } from "../../packed-plan.js";
import { cutEvenly } from "../../packing/cuts.js";
import { packAsSpark } from "../../packing/spark-packer.js";
import type { Planner, PlanRequest, Sizing } from "../../planner.js";
import type { SplitPlan } from "../../split-plan.js";
import { packingSizing, sizeText } from "../planner-parts.js";
import { isSummaryName, SparkKey, sparkSettings, splitSizeOf, type SparkSettings } from "./spark-settings.js";

/** The partitions that Spark's file scan would make. */
export const sparkPlanner: Planner = {
  origin: "Spark's file scan",
  taskNoun: "partition",
  takesFilter: true,
  api: "mapreduce",
  keys: Object.values(SparkKey),
  sizeKey: SparkKey.maxPartitionBytes,
  shownKeys: [SparkKey.maxPartitionBytes, SparkKey.openCost, SparkKey.minPartitions],
  defaults: { [SparkKey.maxPartitionBytes]: "128MB", [SparkKey.openCost]: "4MB" },
  siteFiles: ({ SPARK_CONF_DIR, SPARK_HOME }) => {
    const directory = SPARK_CONF_DIR || (SPARK_HOME && `${SPARK_HOME}/conf`);
    return directory ? [`${directory}/spark-defaults.conf`] : [];
  },
  sizedBy: "bytes",
  packs: true,
  select: (conf) => ({
    subdirectories: "enter",
    keeps: (name) => isSummaryName(name) || (name.startsWith("_") && name.includes("=")),
    readsHiddenRoots: true,
    narrow: async (listed, observer) =>
      (await import("./spark-files.js")).chooseAsSpark(listed, conf, observer),
  }),
  plan,
  sizing,
  settingsForSize: (size) => ({ [SparkKey.maxPartitionBytes]: `${size}`, [SparkKey.minPartitions]: "1" }),
  advice: {
    hasFineSteps: true,
    // The cost of opening a file trades one skew for the other, so neither cure turns it.
    byteSkewCure:
      "Spark gives partitions of small files fewer bytes. Compact those files; `splitwright survey` lists their directories.",
    fileSkewCure: "Compact the small files; `splitwright survey` lists their directories.",
    localityCure: "Spark packs by size, not by host. Files of about one block each stay local.",
    unknownCodecNote: "Spark 4.1 and later decode .gzip and .zstd by themselves.",
  },
};

async function plan(request: PlanRequest): Promise<SplitPlan> {
  const { conf, inventory, observer } = request;
  const settings = sparkSettings(conf, inventory);
  const { splitSize, maxPartitionBytes } = settings;
  warnOfCores(settings, inventory, observer);
  const key = splitSize < maxPartitionBytes ? SparkKey.openCost : SparkKey.maxPartitionBytes;
  const pieces = await cutEvenly(request, { size: splitSize, key });
  const groups = await packAsSpark(inventory, pieces, settings, new Pace(observer.signal));
  return new PackedPlan(request, groups, { predicts: "Spark" });
}

/** No job has more cores than this. */
const MOST_CORES = 100_000;

/** More cores make smaller partitions, down to the cost of opening a file. */
function warnOfCores(settings: SparkSettings, inventory: Inventory, observer: Observer): void {
  const { doubt, totalCost, openCost, maxPartitionBytes, splitSize } = settings;
  const sizeWith = (cores: number): number => splitSizeOf(settings, cores);
  const isOneSmallFile = totalCost - inventory.totalBytes <= openCost && inventory.totalBytes <= openCost;
  if (doubt === undefined || isOneSmallFile || sizeWith(1) === sizeWith(MOST_CORES)) return;
  const reach =
    splitSize === maxPartitionBytes
      ? ` The plan holds for up to ${plural(Math.floor(totalCost / splitSize), "core")}.`
      : "";
  const message = `Spark's partitions depend on its cores, and ${doubt}.${reach} Give the job's number with --conf ${SparkKey.parallelism}=N.`;
  observer.onWarning?.({ code: "CORES_ASSUMED", message });
}

function sizing({ inventory, count }: SplitPlan, conf: Settings): Sizing {
  const spark = sparkSettings(conf, inventory);
  return packingSizing(spark.splitSize, "the partition size", [
    "partition size = min(maxPartitionBytes, max(openCost, (bytes + files x openCost) / cores))",
    `               = min(${sizeText(spark.maxPartitionBytes)}, max(${sizeText(spark.openCost)}, ` +
      `${sizeText(spark.totalCost)} / ${formatCount(spark.cores)})) = ${sizeText(spark.splitSize)}`,
    `parts fill partitions largest first, each adding openCost, which makes ${plural(count, "partition")}` +
      (spark.maxPartitions < Infinity
        ? `; past maxPartitionNum = ${formatCount(spark.maxPartitions)} they are packed again`
        : ""),
    `cores come from ${spark.coresKey ?? `this machine; set ${SparkKey.parallelism} to the cluster's`}`,
  ]);
}

import type { Configuration } from "../../../config/configuration.js";
import { packForSpark, type SparkRule } from "../../../kernel/packing/spark.js";
import { formatCount, plural } from "../../../support/format.js";
import { PackedPlan, packingRule } from "../../packed-plan.js";
import { asGrouped, planningOnly, type Planner, type PlanRequest, type Sizing } from "../../planner.js";
import type { SplitPlan } from "../../split-plan.js";
import { estimateLine, hadoopSelection, packingSizing, sizeText } from "../planner-parts.js";
import { SparkKey, sparkSettings } from "./spark-settings.js";

/** The partitions that Spark's file scan would make. */
export const sparkPlanner: Planner = {
  origin: "Spark's file scan",
  taskNoun: "partition",
  api: "mapreduce",
  keys: Object.values(SparkKey),
  sizeKey: SparkKey.maxPartitionBytes,
  shownKeys: [SparkKey.maxPartitionBytes, SparkKey.openCost, SparkKey.minPartitions],
  sizedBy: "bytes",
  select: hadoopSelection,
  stages: { cut, group, order: asGrouped },
  sizing,
  settingsForSize: (size) => ({ [SparkKey.maxPartitionBytes]: `${size}`, [SparkKey.minPartitions]: "1" }),
  advice: {
    hasFineSteps: true,
    byteSkewCure: `Lower ${SparkKey.openCost}, so that small files fill their partitions, or compact them.`,
    fileSkewCure: `Raise ${SparkKey.openCost}, which is what a file counts for, or compact the small files.`,
    localityCure: "Spark packs by size, not by host. Files of about one block each stay local.",
  },
};

class SparkPlan extends PackedPlan {
  override encode(): never {
    throw planningOnly(this.planner, "Spark");
  }
}

/** Only the rule: the kernel makes the pieces as it packs them. */
function cut(request: PlanRequest): SparkRule {
  const { conf, inventory, observer } = request;
  const settings = sparkSettings(conf, inventory);
  const { cores, coresKey, splitSize, maxPartitionBytes } = settings;
  if (coresKey === undefined && splitSize < maxPartitionBytes) {
    const message = `Spark's partitions depend on its cores; this machine's ${plural(cores, "core")} stood in. Set ${SparkKey.parallelism} to the cluster's number.`;
    observer.onWarning?.({ code: "CORES_ASSUMED", message });
  }
  const sizeKey = splitSize < maxPartitionBytes ? SparkKey.openCost : SparkKey.maxPartitionBytes;
  const localhost = inventory.nodes.names.indexOf("localhost");
  return {
    ...packingRule(request, sizeKey, splitSize),
    ...settings,
    totalBytes: inventory.totalBytes,
    localhost: localhost < 0 ? undefined : localhost,
  };
}

function group(request: PlanRequest, rule: SparkRule): SplitPlan {
  return new SparkPlan(request, (space) => packForSpark(space, rule));
}

function sizing({ inventory }: SplitPlan, conf: Configuration): Sizing {
  const spark = sparkSettings(conf, inventory);
  return packingSizing(spark.splitSize, "the partition size", [
    "partition size = min(maxPartitionBytes, max(openCost, (bytes + files x openCost) / cores))",
    `               = min(${sizeText(spark.maxPartitionBytes)}, max(${sizeText(spark.openCost)}, ` +
      `${sizeText(spark.totalCost)} / ${formatCount(spark.cores)})) = ${sizeText(spark.splitSize)}`,
    estimateLine("total cost / partition size", spark.totalCost, spark.splitSize),
    `cores come from ${spark.coresKey ?? `this machine; set ${SparkKey.parallelism} to the cluster's`}`,
  ]);
}

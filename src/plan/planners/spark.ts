import { packForSpark } from "../../kernel/packing/spark.js";
import { SplitwrightError } from "../../support/errors.js";
import { plural } from "../../support/format.js";
import { PackedPlan, packingRule } from "../packed-plan.js";
import type { PlanRequest } from "../planner.js";
import type { SplitPlan } from "../split-plan.js";
import { SparkKey, sparkSettings } from "./spark-settings.js";

class SparkPlan extends PackedPlan {
  override encode(): never {
    throw new SplitwrightError(
      "PLANNING_ONLY",
      "the spark planner only shows what Spark would do, and Spark has no split files. " +
        "To write splits or run a job, choose the balanced or combine planner.",
    );
  }
}

/** The partitions that Spark's file scan would make. */
export function planSpark(request: PlanRequest): SplitPlan {
  const { conf, inventory, observer } = request;
  const settings = sparkSettings(conf, inventory);
  const { cores, coresKey, splitSize, maxPartitionBytes } = settings;
  if (coresKey === undefined && splitSize < maxPartitionBytes) {
    const message = `Spark's partitions depend on its cores; this machine's ${plural(cores, "core")} stood in. Set ${SparkKey.parallelism} to the cluster's number.`;
    observer.onWarning?.({ code: "CORES_ASSUMED", message });
  }
  const sizeKey = splitSize < maxPartitionBytes ? SparkKey.openCost : SparkKey.maxPartitionBytes;
  const localhost = inventory.nodes.names.indexOf("localhost");
  const rule = {
    ...packingRule(request, sizeKey, splitSize),
    ...settings,
    totalBytes: inventory.totalBytes,
    localhost: localhost < 0 ? undefined : localhost,
  };
  return new SparkPlan(request, (space) => packForSpark(space, rule));
}

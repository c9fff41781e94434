import { Key } from "../../../config/keys.js";
import { optionKey } from "../../../config/reader-options.js";
import type { Settings } from "../../../config/settings.js";
import { formatCount } from "../../../support/format.js";
import { Pace } from "../../../support/pace.js";
import { PackedPlan } from "../../packed-plan.js";
import { counting } from "../../packing/lists.js";
import type { Planner, PlanRequest } from "../../planner.js";
import type { SplitPlan } from "../../split-plan.js";
import { blockCutSizing, mapredBounds } from "../block-cut.js";
import { miscasedFiles, warnOfMiscased } from "../codec-case.js";
import { blockSplits, reordered, taskForEach, ungroupedSizing } from "../format-splits.js";
import { hadoopSelection, sizeText, tasksOfSize } from "../planner-parts.js";
import {
  CoreKey,
  SessionKey,
  SPARK_RELEASES,
  SPARK_SETTINGS,
  SparkOption,
  sparkRelease,
} from "./spark-keys.js";
import { jobCores } from "./spark-settings.js";

/** The partitions of `sc.textFile`: the splits of Hadoop's old API, as they were cut. */
export const textFilePlanner: Planner = {
  origin: "Spark's sc.textFile",
  taskNoun: "partition",
  api: "mapred",
  keys: [SparkOption.minPartitions, Key.minSize, SessionKey.ignoreEmptySplits],
  sizeKey: SparkOption.minPartitions,
  shownKeys: [SparkOption.minPartitions, Key.minSize],
  defaults: { [SparkOption.minPartitions]: "2" },
  sizedBy: "bytes",
  packs: true,
  model: {
    releases: SPARK_RELEASES,
    settings: SPARK_SETTINGS,
    releasesThatMayDiffer: (request) => (miscasedFiles(request) ? [3.5] : []),
  },
  splittable: (input) => (sparkRelease(input.conf) < 4 ? miscasedFiles(input) : undefined),
  select: (conf) => hadoopSelection(conf),
  plan,
  sizing: (plan) => (plan as PackedPlan).sizing!,
  settingsForSize: (size, totalBytes, basis) => ({
    [Key.minSize]: `${size}`,
    [basis ? optionKey(basis.conf, SparkOption.minPartitions) : SparkOption.minPartitions]: tasksOfSize(
      size,
      totalBytes,
    ),
  }),
  advice: {
    fewerTasksCure:
      "sc.textFile gives each file a partition at least. spark.read.text packs small files together.",
    byteSkewCure: "sc.textFile joins no files. spark.read.text packs them evenly.",
  },
};

async function plan(request: PlanRequest): Promise<SplitPlan> {
  const { conf, inventory, observer } = request;
  warnOfMiscased(request, SPARK_RELEASES);
  const key = optionKey(conf, SparkOption.minPartitions);
  const least = conf.getInt(key, defaultPartitions(conf));
  const bounds = { ...mapredBounds(conf.copy().set(Key.maps, least), inventory), mostKey: key };
  const splits = await blockSplits(request, bounds, true);
  const dropsEmpty = conf.getBoolean(SessionKey.ignoreEmptySplits, true);
  const kept = counting(splits.count).filter((split) => !dropsEmpty || splits.length[split] > 0);
  const localhost = inventory.nodes.names.indexOf("localhost");
  const groups = taskForEach(await reordered(splits, kept, localhost, new Pace(observer.signal)));
  const goal = `goal = total / minPartitions = ${sizeText(inventory.totalBytes)} / ${formatCount(least)} = ${sizeText(bounds.most)}`;
  const sizing = ungroupedSizing(inventory, blockCutSizing(inventory, bounds, [goal]));
  return new PackedPlan(request, groups, { predicts: "Spark", maxHosts: Infinity, sizing });
}

/** Two, unless the job is known to have one core. */
function defaultPartitions(conf: Settings): number {
  const { cores, coresKey } = jobCores(conf);
  return coresKey === CoreKey.parallelism || coresKey === CoreKey.master ? Math.min(2, cores) : 2;
}

import { optionKey } from "../../../config/reader-options.js";
import type { Settings } from "../../../config/settings.js";
import type { Inventory } from "../../../inventory/inventory.js";
import { formatCount, plural } from "../../../support/format.js";
import type { Observer } from "../../../support/observer.js";
import { Pace } from "../../../support/pace.js";
import { TABLE_FORMATS } from "../../../tables/formats.js";
import { tableOf } from "../../../tables/scanned-table.js";
import { PackedPlan } from "../../packed-plan.js";
import { cutEvenly } from "../../packing/cuts.js";
import { NO_HOSTS } from "../../packing/groups.js";
import { packAsSpark } from "../../packing/spark-packer.js";
import {
  badSetting,
  type FileSelection,
  type Planner,
  type PlanRequest,
  type Sizing,
} from "../../planner.js";
import type { SplitPlan } from "../../split-plan.js";
import { miscasedFiles, warnOfMiscased } from "../codec-case.js";
import { packingSizing, sizeText } from "../planner-parts.js";
import { icebergPlanner } from "./iceberg-planner.js";
import {
  formatCut,
  SessionKey,
  SHUFFLE_PARTITIONS,
  SPARK_RELEASES,
  SPARK_SETTINGS,
  sparkFormat,
  SparkKey,
  SparkOption,
  TEXT_FILE,
  wholeFileCause,
} from "./spark-keys.js";
import {
  isSummaryName,
  sparkSettings,
  sparkSizes,
  splitSizeOf,
  type SparkSettings,
} from "./spark-settings.js";
import { textFilePlanner } from "./text-file-planner.js";
import { filesToOpen, splittable, wholeFiles } from "./whole-files.js";

/** The partitions that Spark's file scan would make. */
export const sparkPlanner: Planner = {
  origin: "Spark's file scan",
  taskNoun: "partition",
  takesFilter: true,
  api: "mapreduce",
  keys: Object.values(SparkKey),
  sizeKey: SparkKey.maxPartitionBytes,
  shownKeys: [SparkKey.maxPartitionBytes, SparkKey.openCost, SparkKey.minPartitions],
  defaults: {
    [SparkKey.maxPartitionBytes]: "128MB",
    [SparkKey.openCost]: "4MB",
    [SparkKey.dynamicAllocation]: "false",
    [SparkKey.ignoreInvalidPartitions]: "false",
    [SessionKey.caseSensitive]: "false",
    [SessionKey.ignoreLocality]: "false",
    [SessionKey.ignoreEmptySplits]: "true",
    [SHUFFLE_PARTITIONS]: "200",
    [SPARK_RELEASES.key]: `${SPARK_RELEASES.numbers.at(-1)}`,
  },
  siteFiles: ({ SPARK_CONF_DIR, SPARK_HOME }) => {
    const directory = SPARK_CONF_DIR || (SPARK_HOME && `${SPARK_HOME}/conf`);
    return directory ? [`${directory}/spark-defaults.conf`] : [];
  },
  sizedBy: "bytes",
  packs: true,
  variant,
  model: { releases: SPARK_RELEASES, settings: SPARK_SETTINGS, releasesThatMayDiffer },
  inspection: { filesToOpen, isOptional: true },
  splittable,
  select,
  plan,
  sizing,
  settingsForSize: (size) => ({ [SparkKey.maxPartitionBytes]: `${size}`, [SparkKey.minPartitions]: "1" }),
  advice: {
    hasFineSteps: true,
    // The cost of opening a file trades one skew for the other, so neither cure turns it.
    byteSkewCure:
      "Spark gives partitions of small files fewer bytes. `splitwright survey --format sql` on the same input prints the statements that compact those files.",
    fileSkewCure:
      "Compact the small files: `splitwright survey --format sql` on the same input prints the statements.",
    localityCure: "Spark packs by size, not by host. Files of about one block each stay local.",
    unknownCodecNote: "Spark 4.1 and later decode .gzip and .zstd by themselves.",
  },
};

function select(conf: Settings): FileSelection {
  // A misspelt size should not cost a listing.
  sparkSizes(conf);
  return {
    subdirectories: "enter",
    keeps: (name) => isSummaryName(name) || (name.startsWith("_") && name.includes("=")),
    readsHiddenRoots: true,
    narrow: async (listed, observer) =>
      (await import("./spark-files.js")).chooseAsSpark(listed, conf, observer),
  };
}

function variant(conf: Settings, inventory?: Inventory): Planner | undefined {
  if (inventory && tableOf(inventory)?.format === "iceberg") return icebergPlanner(sparkPlanner);
  if (sparkFormat(conf) === TEXT_FILE) return textFilePlanner;
  const cause = wholeFileCause(conf);
  if (cause === undefined) return undefined;
  const byteSkewCure = `Under ${cause}, a task takes whole files. Write files of more even size.`;
  return { ...sparkPlanner, advice: { ...sparkPlanner.advice, byteSkewCure, wholeFileCause: cause } };
}

function releasesThatMayDiffer(request: PlanRequest): number[] {
  const isCapped = request.conf.get(SparkKey.maxPartitions) !== undefined;
  return [...(miscasedFiles(request) ? [3.5] : []), ...(isCapped ? [3.4] : [])];
}

/** Which files are live depends on whether a log is read, so a format that the input does not have is refused. */
function checkFormat({ conf, inventory }: PlanRequest): void {
  const key = optionKey(conf, SparkOption.format);
  const format = conf.getTrimmed(key)?.toLowerCase();
  const table = tableOf(inventory)?.format;
  if (format === undefined || format === table) return;
  if (table !== undefined && table !== "stream")
    throw badSetting(
      conf,
      key,
      `is not the format of the input, which is ${TABLE_FORMATS[table].kind}.`,
      "Leave it unset.",
    );
  if (Object.hasOwn(TABLE_FORMATS, format))
    throw badSetting(
      conf,
      key,
      "needs that format's log, and the input has none.",
      "Name the table's directory.",
    );
}

async function plan(request: PlanRequest): Promise<SplitPlan> {
  const { conf, inventory, observer } = request;
  checkFormat(request);
  if (formatCut(conf) !== "always") warnOfMiscased(request, SPARK_RELEASES);
  const pace = new Pace(observer.signal);
  const settings = await pace.step(() => sparkSettings(conf, inventory));
  const { splitSize, maxPartitionBytes } = settings;
  warnOfCores(settings, inventory, observer);
  const key = splitSize < maxPartitionBytes ? SparkKey.openCost : SparkKey.maxPartitionBytes;
  const pieces = await cutEvenly(
    request,
    { size: splitSize, key },
    await pace.step(() => wholeFiles(request)),
  );
  const groups = await packAsSpark(inventory, pieces, settings, pace);
  const hosts = conf.getBoolean(SessionKey.ignoreLocality, false) ? NO_HOSTS : groups.hosts;
  return new PackedPlan(request, { ...groups, hosts }, { predicts: "Spark" });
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
  const cause = inventory.facts("splittable").includes(0) ? wholeFileCause(conf) : undefined;
  return packingSizing(spark.splitSize, "the partition size", [
    "partition size = min(maxPartitionBytes, max(openCost, (bytes + files x openCost) / cores))",
    `               = min(${sizeText(spark.maxPartitionBytes)}, max(${sizeText(spark.openCost)}, ` +
      `${sizeText(spark.totalCost)} / ${formatCount(spark.cores)})) = ${sizeText(spark.splitSize)}`,
    ...(cause === undefined ? [] : [`under ${cause}, no file is cut`]),
    `parts fill partitions largest first, each adding openCost, which makes ${plural(count, "partition")}` +
      (spark.maxPartitions < Infinity
        ? `; past maxPartitionNum = ${formatCount(spark.maxPartitions)} they are packed again`
        : ""),
    `cores come from ${spark.coresKey ?? `this machine; set ${SparkKey.parallelism} to the cluster's`}`,
  ]);
}

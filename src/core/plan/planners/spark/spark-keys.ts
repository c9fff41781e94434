// Every key and reader option that bears on which files Spark reads or how it cuts them, from Spark 3.3 to 4.
import { Key, RECURSIVE_OPTION } from "../../../config/keys.js";
import { booleanOption, readerOption } from "../../../config/reader-options.js";
import type { Settings } from "../../../config/settings.js";
import { TABLE_FORMATS } from "../../../tables/formats.js";
import { tableOf } from "../../../tables/scanned-table.js";
import type { KnownInput } from "../../planner.js";
import {
  chosenRelease,
  isSetForThisJob,
  JAVA_PATH_FILTER,
  type EngineSetting,
  type Refusal,
  type Releases,
} from "../engine-settings.js";

export const SPARK_RELEASES: Releases = {
  engine: "Spark",
  key: "splitwright.spark.version",
  numbers: [3.3, 3.4, 3.5, 4],
};

export function sparkRelease(conf: Settings): number {
  return chosenRelease(conf, SPARK_RELEASES);
}

/** The keys that give a job its cores. */
export const CoreKey = {
  parallelism: "spark.default.parallelism",
  master: "spark.master",
  executors: "spark.executor.instances",
  executorCores: "spark.executor.cores",
  maxCores: "spark.cores.max",
  dynamicAllocation: "spark.dynamicAllocation.enabled",
  minExecutors: "spark.dynamicAllocation.minExecutors",
  initialExecutors: "spark.dynamicAllocation.initialExecutors",
} as const;

export const SparkKey = {
  maxPartitionBytes: "spark.sql.files.maxPartitionBytes",
  openCost: "spark.sql.files.openCostInBytes",
  minPartitions: "spark.sql.files.minPartitionNum",
  maxPartitions: "spark.sql.files.maxPartitionNum",
  leafParallelism: "spark.sql.leafNodeDefaultParallelism",
  ...CoreKey,
  ignoreInvalidPartitions: "spark.sql.files.ignoreInvalidPartitionPaths",
} as const;

/** It sizes only Iceberg's scans. */
export const SHUFFLE_PARTITIONS = "spark.sql.shuffle.partitions";

/** Keys that are modelled, and have no part in sizing. */
export const SessionKey = {
  defaultFormat: "spark.sql.sources.default",
  timeZone: "spark.sql.session.timeZone",
  caseSensitive: "spark.sql.caseSensitive",
  ignoreLocality: "spark.sql.sources.ignoreDataLocality",
  ignoreEmptySplits: "spark.hadoopRDD.ignoreEmptySplits",
} as const;

/** Options of `spark.read`, with its `format` and the `minPartitions` of `sc.textFile`. They are given as keys. */
export const SparkOption = {
  format: "format",
  recursive: "recursiveFileLookup",
  basePath: "basePath",
  nameFilter: "pathGlobFilter",
  modifiedBefore: "modifiedBefore",
  modifiedAfter: "modifiedAfter",
  timeZone: "timeZone",
  ignoreInvalidPartitions: "ignoreInvalidPartitionPaths",
  multiLine: "multiLine",
  wholeText: "wholetext",
  minPartitions: "minPartitions",
} as const;

export const TEXT_FILE = "sc.textfile";

/** `suffix` cuts a file unless its suffix names a codec that cannot be split. */
const FORMAT_CUTS: Readonly<Record<string, "always" | "suffix" | "never">> = {
  parquet: "always",
  orc: "always",
  avro: "always",
  delta: "always",
  iceberg: "always",
  hudi: "always",
  text: "suffix",
  csv: "suffix",
  json: "suffix",
  xml: "suffix",
  libsvm: "suffix",
  [TEXT_FILE]: "suffix",
  binaryfile: "never",
  image: "never",
};

/** In lower case. Undefined leaves it to the files. */
export function sparkFormat(conf: Settings): string | undefined {
  // A cluster's default says nothing about a scan that names its format, as nearly all do.
  const fallback = isSetForThisJob(conf, SessionKey.defaultFormat)
    ? conf.getTrimmed(SessionKey.defaultFormat)
    : undefined;
  return (readerOption(conf, SparkOption.format) ?? fallback)?.toLowerCase();
}

export function formatCut(conf: Settings): "always" | "suffix" | "never" | undefined {
  return FORMAT_CUTS[sparkFormat(conf) ?? ""];
}

const MULTI_LINE_FORMATS = ["csv", "json", "xml"];

/** What makes the reader take each file whole, if anything does. Without a format, table files are still cut. */
export function wholeFileCause(conf: Settings): string | undefined {
  const format = sparkFormat(conf);
  const isOneOf = (formats: readonly string[]): boolean => format === undefined || formats.includes(format);
  if (formatCut(conf) === "never") return `the format ${format}`;
  if (isOneOf(MULTI_LINE_FORMATS) && (booleanOption(conf, SparkOption.multiLine) ?? format === "xml"))
    return SparkOption.multiLine;
  return isOneOf(["text"]) && booleanOption(conf, SparkOption.wholeText) ? SparkOption.wholeText : undefined;
}

function refuseFormat(value: string, conf: Settings): Refusal | undefined {
  const format = value.toLowerCase();
  if (format === "xml" && sparkRelease(conf) < 4)
    return ["is a package of its own before Spark 4, and is not modelled.", "Plan it with --planner file."];
  if (Object.hasOwn(FORMAT_CUTS, format)) return undefined;
  return ["is no format that is modelled.", `Choose one of ${Object.keys(FORMAT_CUTS).join(", ")}.`];
}

/** The second kind of source sorts the parts within each partition directory, and so packs them otherwise. */
function refuseSecondSources(value: string, conf: Settings): Refusal | undefined {
  const format = sparkFormat(conf);
  const first = value.toLowerCase().split(/\s*,\s*/);
  const second = ["parquet", "orc", "avro", "csv", "json", "text"].filter((name) => !first.includes(name));
  if (format === undefined ? second.length === 0 : !second.includes(format)) return undefined;
  return [
    `gives ${format ?? second.join(", ")} to Spark's V2 file sources, which are not modelled.`,
    `Leave it unset${format === undefined ? `, or name a format that it lists with -D ${SparkOption.format}=NAME` : ""}.`,
  ];
}

function refuseSegmentPattern(value: string): Refusal | undefined {
  if (value === "^[._]") return undefined;
  return [
    "changes which names Spark hides, which is not modelled.",
    "Leave it unset, and choose the files with a glob.",
  ];
}

const isTextFile = (conf: Settings): boolean => sparkFormat(conf) === TEXT_FILE;
const ofScans = ({ conf }: KnownInput): string | undefined =>
  isTextFile(conf) ? "only spark.read goes by it, and not sc.textFile" : undefined;
const ofTextFile = ({ conf }: KnownInput): string | undefined =>
  isTextFile(conf)
    ? undefined
    : `only sc.textFile goes by it, which -D ${SparkOption.format}=sc.textFile plans`;
/** A stream's log only stands in for a listing. */
const ofListings = (input: KnownInput): string | undefined =>
  (tableOf(input.inventory)?.format ?? "stream") === "stream"
    ? ofScans(input)
    : "the table's log chooses the files";
const ofFormats =
  (formats: readonly string[]) =>
  ({ conf }: KnownInput) =>
    formats.includes(sparkFormat(conf) ?? formats[0])
      ? undefined
      : `only the readers of ${formats.join(", ")} go by it`;

const key = (key: string, more: Partial<EngineSetting> = {}): EngineSetting => ({
  key,
  idle: ofScans,
  ...more,
});
const option = (name: string, more: Partial<EngineSetting> = {}): EngineSetting =>
  key(name, { isOption: true, ...more });
const because = (reason: string): Partial<EngineSetting> => ({ idle: () => reason });

/** What a table's log decides, where a directory of files has nothing to go by. */
const LOG_OPTIONS = [
  ...new Set(Object.values(TABLE_FORMATS).flatMap(({ log }) => log?.versionOptions ?? [])),
  ...["split-size", "lookback", "file-open-cost"],
];

export const SPARK_SETTINGS: readonly EngineSetting[] = [
  ...[SPARK_RELEASES.key, SessionKey.timeZone, SessionKey.caseSensitive, ...Object.values(CoreKey)].map(
    (key) => ({ key }),
  ),
  ...[SparkKey.maxPartitionBytes, SparkKey.openCost, SparkKey.minPartitions, SparkKey.leafParallelism].map(
    (name) => key(name),
  ),
  key(SparkKey.maxPartitions, { since: 3.5 }),
  key(SparkKey.ignoreInvalidPartitions, { since: 4 }),
  key(SessionKey.ignoreLocality),
  key(SessionKey.ignoreEmptySplits, { idle: ofTextFile }),
  key(SessionKey.defaultFormat, {
    refusal: (value, conf) =>
      sparkFormat(conf) === value.toLowerCase() ? refuseFormat(value, conf) : undefined,
  }),

  { key: SparkOption.format, isOption: true, isPlainWord: true, refusal: refuseFormat },
  ...[
    SparkOption.recursive,
    SparkOption.nameFilter,
    SparkOption.modifiedBefore,
    SparkOption.modifiedAfter,
  ].map((name) => option(name, { idle: ofListings })),
  option(SparkOption.basePath, { isPlainWord: true }),
  option(SparkOption.timeZone, { isPlainWord: true }),
  option(SparkOption.ignoreInvalidPartitions, { since: 4 }),
  option(SparkOption.multiLine, { idle: ofFormats(MULTI_LINE_FORMATS) }),
  option(SparkOption.wholeText, { idle: ofFormats(["text"]) }),
  option(SparkOption.minPartitions, { idle: ofTextFile }),

  JAVA_PATH_FILTER,
  key("spark.sql.sources.useV1SourceList", { refusal: refuseSecondSources }),
  key("spark.sql.files.ignoredPathSegmentRegex", { since: 4, refusal: refuseSegmentPattern }),
  option("ignoredPathSegmentRegex", { since: 4, refusal: refuseSegmentPattern }),
  key("spark.sql.files.archive.reader.enabled", {
    since: 4,
    refusal: (value) =>
      value.toLowerCase() === "true"
        ? ["has Spark read inside archives, which is not modelled.", "Leave it unset."]
        : undefined,
  }),

  key(
    "spark.files.maxPartitionBytes",
    because(`only sc.binaryFiles goes by it, and spark.read by ${SparkKey.maxPartitionBytes}`),
  ),
  key(
    "spark.files.openCostInBytes",
    because(`only sc.binaryFiles goes by it, and spark.read by ${SparkKey.openCost}`),
  ),
  option(
    "maxPartitionBytes",
    because(`it is no option of the reader, which goes by ${SparkKey.maxPartitionBytes}`),
  ),
  option("numPartitions", { ...because("only the JDBC reader goes by it"), isPlainWord: true }),
  option("wholeFile", {
    ...because(`the option is called ${SparkOption.multiLine} or ${SparkOption.wholeText}`),
    isPlainWord: true,
  }),
  ...["maxFilesPerTrigger", "maxBytesPerTrigger"].map((name) =>
    option(name, because("only a stream goes by it")),
  ),
  ...["Parquet", "Orc"].map((format) =>
    key(
      `spark.sql.hive.convertMetastore${format}`,
      because("it is for tables of a metastore, and the plan is that of a path"),
    ),
  ),
  ...LOG_OPTIONS.map((name) =>
    option(name, {
      isPlainWord: true,
      idle: ({ inventory }) => (tableOf(inventory) ? undefined : "the input is no table with a log"),
    }),
  ),
  key(Key.recursive, {
    idle: ({ conf }) =>
      isTextFile(conf) || isRecursiveOption(conf) || !conf.getBoolean(Key.recursive, false)
        ? undefined
        : `spark.read goes by ${SparkOption.recursive}, which --recursive sets`,
  }),
];

/** Whether `--recursive`, or the library's `recursive`, was given. */
export function isRecursiveOption(conf: Settings): boolean {
  return (
    conf.getPropertySources(Key.recursive).includes(RECURSIVE_OPTION) && conf.getBoolean(Key.recursive, false)
  );
}

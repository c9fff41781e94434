// Hive's keys, and how their values are read.
import { Key } from "../../../config/keys.js";
import type { Settings } from "../../../config/settings.js";
import { SITE_FILES } from "../../../config/site-order.js";
import { badSetting } from "../../planner.js";
import { chosenRelease, type Releases } from "../engine-settings.js";

export const HIVE_RELEASES: Releases = { engine: "Hive", key: "splitwright.hive.version", numbers: [3.1, 4] };

export function isHive3(conf: Settings): boolean {
  return chosenRelease(conf, HIVE_RELEASES) < 4;
}

export const HiveKey = {
  engine: "hive.execution.engine",
  inputFormat: "hive.input.format",
  tezInputFormat: "hive.tez.input.format",
  strategy: "hive.exec.orc.split.strategy",
  blobSchemes: "hive.blobstore.supported.schemes",
  blobSplitSize: "hive.exec.orc.blob.storage.split.size",
  columns: "splitwright.hive.columns",
  allowsOriginals: "hive.mm.allow.originals",
} as const;

/** Properties of the table, which are given as keys. */
export const TableProperty = {
  headerLines: "skip.header.line.count",
  footerLines: "skip.footer.line.count",
  transactionalKind: "transactional_properties",
} as const;

/** Whether the settings describe a Hive query, and not a plain Tez job. */
export function isHive(conf: Settings): boolean {
  // Spark and Hadoop's own site files have keys of Hive's too, to reach its metastore.
  const isHives = (key: string): boolean =>
    /^(splitwright\.)?hive\./.test(key)
      ? !isFromHadoop(conf, key) && conf.getRaw(`spark.hadoop.${key}`) === undefined
      : conf.getPropertySources(key).some((source) => /(^|[/\\])hive(server2)?-site\.xml$/.test(source));
  const telling = [HiveKey.engine, HiveKey.strategy, HIVE_RELEASES.key];
  return telling.some((key) => conf.isSetByUser(key)) || Array.from(conf).some(([key]) => isHives(key));
}

export function isOnMapReduce(conf: Settings): boolean {
  return conf.getTrimmed(HiveKey.engine)?.toLowerCase() === "mr";
}

export const HIVE_INPUT = "org.apache.hadoop.hive.ql.io.HiveInputFormat";
export const COMBINE_INPUT = "org.apache.hadoop.hive.ql.io.CombineHiveInputFormat";

/** What becomes of the splits: Tez groups them, Hive combines blocks in their place, or each is a task. */
export function packing(conf: Settings): "grouped" | "combined" | "none" {
  if (isOnMapReduce(conf)) return conf.getTrimmed(HiveKey.inputFormat) === HIVE_INPUT ? "none" : "combined";
  return conf.getTrimmed(HiveKey.tezInputFormat) === COMBINE_INPUT ? "combined" : "grouped";
}

/** HiveConf's own values for keys of Hadoop's. They are read after Hadoop's site files, and so overrule them. */
export const HIVE_DEFAULTS: Readonly<Record<string, string>> = {
  [Key.maxSize]: "256000000",
  [Key.minSize]: "1",
  [Key.minSizePerNode]: "1",
  [Key.minSizePerRack]: "1",
};

function isFromHadoop(conf: Settings, key: string): boolean {
  return SITE_FILES.includes(
    conf
      .getPropertySources(key)
      .at(-1)
      ?.replace(/.*[/\\]/s, "") ?? "",
  );
}

export function isOverruled(conf: Settings, key: string): boolean {
  return isFromHadoop(conf, key) && !conf.isFinal(key);
}

/** One of the sizes in HIVE_DEFAULTS, as Hive sees it. */
export function hiveSize(conf: Settings, key: string): number {
  return conf.isSetByUser(key) && !isOverruled(conf, key) ? conf.getSize(key, 0) : Number(HIVE_DEFAULTS[key]);
}

const STRATEGIES = ["BI", "ETL", "HYBRID"];

export function strategyOf(conf: Settings): string {
  const strategy = conf.getTrimmed(HiveKey.strategy, "HYBRID").toUpperCase();
  if (STRATEGIES.includes(strategy)) return strategy;
  throw badSetting(conf, HiveKey.strategy, "is no strategy.", `Choose one of ${STRATEGIES.join(", ")}.`);
}

/** The columns that the query reads, in lower case; undefined for all. */
export function readColumns(conf: Settings): string[] | undefined {
  if (conf.get(HiveKey.columns) === undefined) return undefined;
  return conf.getTrimmedStrings(HiveKey.columns).map((name) => name.toLowerCase());
}

/** The key of header or footer lines, if the table has any. */
export function skippedLinesKey(conf: Settings): string | undefined {
  return [TableProperty.headerLines, TableProperty.footerLines].find((key) => conf.getInt(key, 0) !== 0);
}

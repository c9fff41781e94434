import { optionKey } from "../../../config/reader-options.js";
import type { Settings } from "../../../config/settings.js";
import type { Inventory } from "../../../inventory/inventory.js";
import { SplitwrightError } from "../../../support/errors.js";
import { formatCount, plural } from "../../../support/format.js";
import { Pace } from "../../../support/pace.js";
import { IcebergProperty, VERSION_OPTIONS } from "../../../tables/iceberg/iceberg-format.js";
import { tableOf, type ScannedTable } from "../../../tables/scanned-table.js";
import { PackedPlan } from "../../packed-plan.js";
import { admitPieces } from "../../packing/cuts.js";
import { countIcebergPieces, packAsIceberg, type IcebergRule } from "../../packing/iceberg-packer.js";
import { sumOf } from "../../packing/lists.js";
import { badSetting, type Planner, type PlanRequest, type Sizing } from "../../planner.js";
import type { SplitPlan } from "../../split-plan.js";
import type { EngineSetting } from "../engine-settings.js";
import { MIB, packingSizing, sizeText } from "../planner-parts.js";
import {
  CoreKey,
  SessionKey,
  SHUFFLE_PARTITIONS,
  SPARK_RELEASES,
  SparkKey,
  SparkOption,
} from "./spark-keys.js";
import { jobCores } from "./spark-settings.js";

const IcebergOption = { splitSize: "split-size", openCost: "file-open-cost", lookback: "lookback" } as const;

const IcebergKey = {
  splitSize: "spark.sql.iceberg.read.split-size",
  adaptive: "spark.sql.iceberg.read.adaptive-split-size.enabled",
  parallelism: "spark.sql.iceberg.read.adaptive-split-size.parallelism",
  shufflePartitions: SHUFFLE_PARTITIONS,
} as const;

const FILE_SCAN_KEYS = [
  SparkKey.maxPartitionBytes,
  SparkKey.openCost,
  SparkKey.minPartitions,
  SparkKey.maxPartitions,
  SparkKey.leafParallelism,
];

const SETTINGS: readonly EngineSetting[] = [
  ...[SPARK_RELEASES.key, SessionKey.timeZone, SessionKey.caseSensitive].map((key) => ({ key })),
  {
    key: SparkOption.format,
    isOption: true,
    refusal: (value) =>
      value.toLowerCase() === "iceberg"
        ? undefined
        : ["is not the format of the input, which is an Iceberg table.", "Leave it unset."],
  },
  ...[...Object.values(IcebergOption), ...VERSION_OPTIONS].map((key) => ({ key, isOption: true })),
  ...FILE_SCAN_KEYS.map((key) => ({
    key,
    idle: () => `Iceberg sizes its partitions itself, by ${IcebergOption.splitSize}`,
  })),
  ...Object.entries(IcebergProperty).map(([name, key]) => ({
    key,
    idle: () =>
      `it is a property of the table, which ${{ ...IcebergKey, ...IcebergOption }[name]} overrides for one read`,
  })),
  ...["start-snapshot-id", "end-snapshot-id"].map((key) => ({
    key,
    isOption: true,
    refusal: () =>
      [
        "asks for the changes between two snapshots, which are not modelled.",
        "Plan one snapshot, with -D versionAsOf=ID.",
      ] as const,
  })),
  {
    key: "spark.sql.iceberg.planning.preserve-data-grouping",
    refusal: (value) =>
      value.toLowerCase() === "true"
        ? [
            "packs each partition of the table apart, by the columns that the query joins on, which is not modelled.",
            "Leave it out to see the plan of a plain scan.",
          ]
        : undefined,
  },
];

/** The `spark` planner on an Iceberg table, whose scan is Iceberg's own code. */
export function icebergPlanner(spark: Planner): Planner {
  const { api, taskNoun, takesFilter, siteFiles, select } = spark;
  const compact =
    "Compact the table with rewrite_data_files; `splitwright survey --format sql` on the table prints the statement.";
  return {
    ...{ api, taskNoun, takesFilter, siteFiles, select },
    origin: "Iceberg's scan under Spark",
    model: { releases: SPARK_RELEASES, settings: SETTINGS, releasesThatMayDiffer: () => [] },
    keys: [...Object.values(IcebergOption), ...Object.values(IcebergKey), ...Object.values(CoreKey)],
    sizeKey: IcebergOption.splitSize,
    shownKeys: [IcebergOption.splitSize, IcebergKey.shufflePartitions],
    defaults: { [IcebergKey.shufflePartitions]: "200" },
    sizedBy: "bytes",
    packs: true,
    splittable: ({ inventory }) => new Uint8Array(inventory.fileCount).fill(1),
    plan,
    sizing,
    settingsForSize: (size, _, basis) => ({
      [basis ? optionKey(basis.conf, IcebergOption.splitSize) : IcebergOption.splitSize]: `${size}`,
    }),
    advice: {
      hasFineSteps: true,
      byteSkewCure: `Iceberg never cuts a row group, and gives fewer bytes to partitions of small files or of files with deletes. ${compact}`,
      fileSkewCure: compact,
    },
  };
}

/** Adapting never goes below this, unless the target does. */
const LEAST_ADAPTED_SIZE = 16 * MIB;

const MOST_LIKELY_CORES = 20_000;

/** A number, and the key, option or property that gave it. */
interface Given {
  readonly value: number;
  readonly from?: string;
}

interface IcebergSettings extends IcebergRule {
  readonly target: Given;
  /** The bytes of the files, each with those of its deletes. */
  readonly scanBytes: number;
  /** Absent unless the size adapts to the scan. */
  readonly parallelism?: Given & { readonly isAssumed?: boolean };
}

function icebergSettings(conf: Settings, inventory: Inventory): IcebergSettings {
  const { path, properties = {} } = tableOf(inventory) as ScannedTable;
  const number = (keys: string[], property: string | undefined, least: number, otherwise: number): Given => {
    const key = keys.find((each) => conf.get(each) !== undefined);
    const text = (key === undefined ? properties[property ?? ""] : conf.get(key))?.trim();
    if (text === undefined) return { value: otherwise };
    if (/^\+?\d+$/.test(text) && Number(text) >= least)
      return {
        value: Math.min(Number(text), Number.MAX_SAFE_INTEGER),
        from: key ?? `the table's ${property}`,
      };
    const problem = `must be a whole number of ${least} or more.`;
    if (key !== undefined)
      throw badSetting(conf, key, problem, "Iceberg takes digits alone, so 128 MiB is 134217728.");
    throw new SplitwrightError("BAD_CONF_VALUE", `the property ${property}=${text} of ${path} ${problem}`, {
      cure: "Correct it with ALTER TABLE … SET TBLPROPERTIES.",
    });
  };
  const option = (name: string): string[] => [optionKey(conf, name), `spark.datasource.iceberg.${name}`];
  const sizeKeys = [...option(IcebergOption.splitSize), IcebergKey.splitSize];
  const target = number(sizeKeys, IcebergProperty.splitSize, 1, 128 * MIB);
  const fixed = {
    target,
    splitSize: target.value,
    openCost: number(option(IcebergOption.openCost), IcebergProperty.openCost, 0, 4 * MIB).value,
    lookback: number(option(IcebergOption.lookback), IcebergProperty.lookback, 1, 10).value,
    scanBytes: inventory.totalBytes + sumOf(inventory.facts("deleteBytes")),
  };
  const adapts = conf.getTrimmed(IcebergKey.adaptive) ?? properties[IcebergProperty.adaptive] ?? "true";
  if (sizeKeys.includes(target.from ?? "") || adapts.toLowerCase() !== "true") return fixed;

  let parallelism: IcebergSettings["parallelism"] & Given = number([IcebergKey.parallelism], undefined, 1, 0);
  if (parallelism.from === undefined) {
    const shuffle = {
      ...number([IcebergKey.shufflePartitions], undefined, 1, 200),
      from: IcebergKey.shufflePartitions,
    };
    const { cores, coresKey, doubt } = jobCores(conf);
    const larger =
      coresKey !== undefined && cores > shuffle.value ? { value: cores, from: coresKey } : shuffle;
    parallelism = { ...larger, isAssumed: doubt !== undefined };
  }
  return { ...fixed, parallelism, splitSize: adaptedSize(fixed.scanBytes, target.value, parallelism.value) };
}

function adaptedSize(scanBytes: number, target: number, parallelism: number): number {
  if (Math.ceil(scanBytes / target) >= parallelism) return target;
  return Math.max(Math.floor(scanBytes / parallelism), Math.min(LEAST_ADAPTED_SIZE, target));
}

async function plan(request: PlanRequest): Promise<SplitPlan> {
  const { conf, inventory, observer } = request;
  const settings = icebergSettings(conf, inventory);
  const { splitSize, parallelism, scanBytes, target } = settings;
  const most = Math.max(parallelism?.value ?? 0, Math.ceil(scanBytes / target.value));
  if (parallelism?.isAssumed && splitSize > LEAST_ADAPTED_SIZE && most < MOST_LIKELY_CORES) {
    const message = `Iceberg makes smaller partitions for a job that has more than ${plural(most, "core")}. If yours has, give its number with --conf ${SparkKey.parallelism}=N.`;
    observer.onWarning?.({ code: "CORES_ASSUMED", message });
  }
  const count = countIcebergPieces(inventory, splitSize);
  admitPieces(request, count, { size: splitSize, key: optionKey(conf, IcebergOption.splitSize) });
  const groups = await packAsIceberg(inventory, count, settings, new Pace(observer.signal));
  return new PackedPlan(request, groups, { predicts: "Spark" });
}

function sizing({ inventory, count }: SplitPlan, conf: Settings): Sizing {
  const { target, splitSize, openCost, lookback, scanBytes, parallelism } = icebergSettings(conf, inventory);
  const source = target.from ?? IcebergProperty.splitSize;
  const size =
    parallelism === undefined || splitSize === target.value
      ? [`split size = ${sizeText(splitSize)}, from ${source}`]
      : [
          `split size = max(scan / parallelism, 16 MiB) = max(${sizeText(scanBytes)} / ${formatCount(parallelism.value)}, 16 MiB) = ${sizeText(splitSize)},`,
          `  since ${source}, ${sizeText(target.value)}, gives fewer splits than ${parallelism.from}`,
        ];
  return packingSizing(splitSize, "the split size", [
    ...size,
    `each row group weighs max(its bytes + its file's deletes, ${sizeText(openCost)} x (1 + delete files))`,
    `they fill ${plural(lookback, "partition")} at a time, which makes ${formatCount(count)}; Iceberg's threads may move that count a little`,
  ]);
}

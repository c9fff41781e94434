// Every key and table property that bears on which files Hive 3.1 and 4 read, or on how they cut and group them.
import { Key } from "../../../config/keys.js";
import type { Settings } from "../../../config/settings.js";
import type { KnownInput } from "../../planner.js";
import { JAVA_PATH_FILTER, type EngineSetting, type Refusal } from "../engine-settings.js";
import { TezKey } from "../tez/tez-settings.js";
import {
  COMBINE_INPUT,
  HIVE_DEFAULTS,
  HIVE_INPUT,
  HIVE_RELEASES,
  HiveKey,
  isOnMapReduce,
  isOverruled,
  packing,
  TableProperty,
} from "./hive-keys.js";
import { tableFormat } from "./table-format.js";

type Applies = (conf: Settings) => boolean;
const isGrouped: Applies = (conf) => packing(conf) === "grouped";
const isCombined: Applies = (conf) => packing(conf) === "combined";

/** A key of which only some values are modelled, where it `applies`. The first of them is its default. */
function only(
  key: string,
  values: readonly string[],
  applies: Applies = () => true,
  more: Partial<EngineSetting> = {},
): EngineSetting {
  const refusal = (value: string, conf: Settings): Refusal | undefined =>
    !applies(conf) || values.some((known) => known.toLowerCase() === value.toLowerCase())
      ? undefined
      : ["changes Hive's tasks in a way that is not modelled.", `Set it to ${values.join(" or ")}.`];
  return { key, refusal, ...more };
}

function ofOrc(input: KnownInput): string | undefined {
  if (isCombined(input.conf)) return "CombineHiveInputFormat cuts every format at its blocks";
  return tableFormat(input) === "orc" ? undefined : "only ORC's reader goes by it";
}

function size(key: string, idle: NonNullable<EngineSetting["idle"]>): EngineSetting {
  return {
    key,
    idle,
    overruled: (conf) =>
      isOverruled(conf, key) && conf.getSize(key, 0) > 1 && conf.getTrimmed(key) !== HIVE_DEFAULTS[key]
        ? `Hive's own ${HIVE_DEFAULTS[key]} overrules Hadoop's site files, though not hive-site.xml`
        : undefined,
  };
}

const unless =
  (applies: Applies, reason: string) =>
  ({ conf }: KnownInput) =>
    applies(conf) ? undefined : reason;
const ofCombine = unless(isCombined, "only CombineHiveInputFormat goes by it");

export const HIVE_SETTINGS: readonly EngineSetting[] = [
  { key: HIVE_RELEASES.key },
  only(HiveKey.engine, ["tez", "mr"]),
  only(HiveKey.inputFormat, [COMBINE_INPUT, HIVE_INPUT], isOnMapReduce, {
    idle: unless(isOnMapReduce, `on Tez, Hive goes by ${HiveKey.tezInputFormat}`),
  }),
  only(HiveKey.tezInputFormat, [HIVE_INPUT, COMBINE_INPUT], (conf) => !isOnMapReduce(conf), {
    idle: unless((conf) => !isOnMapReduce(conf), `on MapReduce, Hive goes by ${HiveKey.inputFormat}`),
  }),
  ...Object.values(TezKey).map((key) => ({
    key,
    idle: unless(isGrouped, "Tez groups only the splits of HiveInputFormat"),
  })),
  ...[HiveKey.strategy, HiveKey.blobSchemes, HiveKey.columns].map((key) => ({ key, idle: ofOrc })),
  { key: HiveKey.blobSplitSize, since: 4, idle: ofOrc },
  size(Key.minSize, () => undefined),
  size(Key.maxSize, (input) => (isCombined(input.conf) ? undefined : ofOrc(input))),
  size(Key.minSizePerNode, ofCombine),
  size(Key.minSizePerRack, ofCombine),
  {
    key: Key.maps,
    idle: unless((conf) => packing(conf) === "none", "Hive goes by it only for HiveInputFormat on MapReduce"),
  },
  { key: HiveKey.allowsOriginals },
  { key: TableProperty.transactionalKind },
  ...[TableProperty.headerLines, TableProperty.footerLines].map((key) => only(key, ["0"], isCombined)),

  JAVA_PATH_FILTER,
  only("hive.compute.splits.in.am", ["true"], isGrouped),
  only("hive.execution.mode", ["container"], isGrouped),
  only("hive.mapper.cannot.span.multiple.partitions", ["false"], isCombined),
  only("hive.split.grouping.mode", ["query"], isGrouped, { since: 4 }),
  only(
    "hive.llap.split.location.provider.class",
    ["org.apache.hadoop.hive.ql.exec.tez.HostAffinitySplitLocationProvider"],
    isGrouped,
    { since: 4 },
  ),

  ...["hive.merge.size.per.task", "hive.merge.smallfiles.avgsize"].map((key) => ({
    key,
    idle: () => "it sizes the files that a query writes, and not the tasks that read",
  })),
  {
    key: "hive.exec.reducers.bytes.per.reducer",
    idle: () => "it sizes reducers, and not the tasks that read",
  },
];

// Hive's three ways from a table to tasks. Each is a variant of the tez planner.
import { Key } from "../../../config/keys.js";
import type { Settings } from "../../../config/settings.js";
import { NONE } from "../../../inventory/directories.js";
import { SplitwrightError } from "../../../support/errors.js";
import { Pace } from "../../../support/pace.js";
import { PackedPlan } from "../../packed-plan.js";
import { descendingOrder } from "../../packing/descending-order.js";
import { longestGroupFirst } from "../../packing/groups.js";
import { sumOf } from "../../packing/lists.js";
import type { EngineModel, FileSelection, Planner, PlanRequest, SizeBasis } from "../../planner.js";
import type { SplitPlan } from "../../split-plan.js";
import { miscasedFiles, warnOfMiscased } from "../codec-case.js";
import { combinePlanner } from "../combine/combine-planner.js";
import { reordered, taskForEach, ungroupedSizing, type FormatCut } from "../format-splits.js";
import { mapredPlanner } from "../mapred/mapred-planner.js";
import { blockSizes, MAX_INT } from "../planner-parts.js";
import { groupSplits, groupSizeSettings, tezPlanner } from "../tez/tez-planner.js";
import { TezKey, tezSettings, type TezSettings } from "../tez/tez-settings.js";
import {
  HIVE_DEFAULTS,
  HIVE_RELEASES,
  HiveKey,
  hiveSize,
  isHive3,
  isOnMapReduce,
  packing,
  readColumns,
} from "./hive-keys.js";
import { HIVE_SETTINGS } from "./hive-settings.js";
import { cutAsHive, filesToOpen, splittable } from "./hive-splits.js";
import { byPath } from "./path-order.js";
import { tableFormat } from "./table-format.js";
import { readLayout } from "./table-layout.js";

export function hivePlanner(conf: Settings): Planner {
  if (packing(conf) === "combined") return isOnMapReduce(conf) ? combinedOnMapReduce : combinedOnTez;
  return packing(conf) === "grouped" ? grouped : ungrouped;
}

const model: EngineModel = {
  releases: HIVE_RELEASES,
  settings: HIVE_SETTINGS,
  releasesThatMayDiffer: () => [3.1],
};

const siteFiles: Planner["siteFiles"] = ({ HIVE_CONF_DIR: directory }) =>
  directory ? [`${directory}/hive-site.xml`] : [];

const unitsAsRead: Planner["unitsAsRead"] = (units) => units.asHiveReads();

/** Hive reads every partition of a table. */
function select(conf: Settings): FileSelection {
  return {
    subdirectories: "enter",
    findsLiveFilesOf: "hive",
    narrow: async (listed, observer) =>
      (await import("./hive-files.js")).chooseAsHive(listed, conf, observer),
  };
}

const grouped: Planner = {
  ...tezPlanner,
  origin: "Hive on Tez",
  keys: [...Object.values(TezKey), ...Object.values(HiveKey), Key.minSize, Key.maxSize],
  defaults: {
    ...tezPlanner.defaults,
    ...HIVE_DEFAULTS,
    [HiveKey.strategy]: "HYBRID",
    [HiveKey.blobSplitSize]: "134217728",
    [HIVE_RELEASES.key]: `${HIVE_RELEASES.numbers.at(-1)}`,
  },
  siteFiles,
  model,
  inspection: { filesToOpen, columns: readColumns },
  splittable,
  unitsAsRead,
  select,
  plan: planGrouped,
  settingsForSize,
};

const ungrouped: Planner = {
  ...grouped,
  origin: "Hive on MapReduce, with HiveInputFormat",
  keys: [...Object.values(HiveKey), Key.minSize, Key.maxSize, Key.maps],
  sizeKey: Key.maps,
  shownKeys: [Key.maps, Key.minSize],
  plan: planUngrouped,
  settingsForSize: (size, totalBytes, basis) => ({
    ...mapredPlanner.settingsForSize(size, totalBytes),
    ...(basis && isOrc(basis) && { [Key.maxSize]: `${size}` }),
  }),
  advice: {
    fewerTasksCure: `HiveInputFormat joins no files. Leave ${HiveKey.inputFormat} unset to have them combined.`,
  },
};

const combinedOnMapReduce: Planner = {
  ...combinePlanner,
  origin: "Hive on MapReduce, with CombineHiveInputFormat",
  inputFormat: undefined,
  keys: [...combinePlanner.keys, Key.minSize, HiveKey.engine],
  defaults: HIVE_DEFAULTS,
  siteFiles,
  model: { ...model, releasesThatMayDiffer: (request) => (miscasedFiles(request) ? [3.1] : []) },
  // It goes by a codec's suffix even in a table of Parquet or ORC.
  splittable: (input) => (isHive3(input.conf) ? miscasedFiles(input) : undefined),
  unitsAsRead,
  select,
  plan: planCombined,
  sizing: (plan, conf) => combinePlanner.sizing(plan, withCombineSizes(conf)),
};

const combinedOnTez: Planner = {
  ...combinedOnMapReduce,
  origin: "Hive on Tez, with CombineHiveInputFormat",
  plan: (request) => planCombined({ ...request, maxHosts: Infinity }),
};

/** The least split size stands in for each of the three that is 0. */
function withCombineSizes(conf: Settings): Settings {
  const sized = conf.copy();
  for (const key of combinePlanner.keys) {
    const size = hiveSize(conf, key) || hiveSize(conf, Key.minSize);
    if (conf.get(key) !== `${size}`) sized.set(key, size, "Hive's own value");
  }
  return sized;
}

async function planCombined(request: PlanRequest): Promise<SplitPlan> {
  const { directories, writeOf } = await readLayout(request);
  const write = writeOf.find((directory) => directory !== NONE);
  if (write !== undefined) {
    throw new SplitwrightError(
      "UNSUPPORTED_OPTION",
      `${directories.pathOf(write)} belongs to a transactional table, and what CombineHiveInputFormat makes of one is not modelled.`,
      { cure: `Leave ${HiveKey.engine} and ${HiveKey.tezInputFormat} at their defaults for Tez.` },
    );
  }
  warnOfMiscased(request, HIVE_RELEASES);
  return combinePlanner.plan({ ...request, conf: withCombineSizes(request.conf) });
}

async function planGrouped(request: PlanRequest): Promise<SplitPlan> {
  const cut = await sortedAsHive(request, await cutAsHive(request));
  const { groups, sizing } = await groupSplits(
    request,
    cut,
    tasksAsked(tezSettings(request.conf), sumOf(cut.splits.length)),
  );
  // Hive has sorted the splits, and leaves the groups as they come.
  return new PackedPlan(request, groups, { predicts: "Tez", maxHosts: Infinity, sizing });
}

async function planUngrouped(request: PlanRequest): Promise<SplitPlan> {
  const cut = await cutAsHive(request);
  const groups = await longestGroupFirst(
    request.inventory,
    taskForEach(cut.splits),
    new Pace(request.observer.signal),
  );
  return new PackedPlan(request, groups, {
    predicts: "Hive",
    sizing: ungroupedSizing(request.inventory, cut),
  });
}

/** Longest first, then by path and start. */
async function sortedAsHive({ inventory, observer }: PlanRequest, cut: FormatCut): Promise<FormatCut> {
  const { splits } = cut;
  const pace = new Pace(observer.signal);
  const inPathOrder = await byPath(inventory, splits, pace);
  const lengths = splits.length.map((_, at) => splits.length[inPathOrder[at]]);
  const order = (await descendingOrder(lengths, pace)).map((at) => inPathOrder[at]);
  // Hive takes a lone localhost for no host at all.
  const sorted = await reordered(splits, order, inventory.nodes.names.indexOf("localhost"), pace);
  // It counts an empty split as 2 GiB, so that it gets a task to itself.
  const weight = lengths.includes(0) ? sorted.length.map((bytes) => bytes || MAX_INT) : sorted.weight;
  return { ...cut, splits: { ...sorted, weight } };
}

/** Hive shares the tasks among a query's inputs by their bytes, in 32-bit floats, and gives each at least one. */
function tasksAsked({ slots, waves }: TezSettings, bytes: number): number {
  if (slots === undefined) return 0;
  const { fround } = Math;
  const tasks = fround(fround(slots) * fround(waves));
  return Math.trunc(fround(fround(tasks * fround(bytes)) / fround(bytes))) || 1;
}

function isOrc(basis: SizeBasis): boolean {
  return tableFormat({ ...basis, observer: {} }) === "orc";
}

/** Tez only joins splits, so a size below theirs needs Hive to cut more finely too. */
function settingsForSize(size: number, totalBytes: number, basis?: SizeBasis): Record<string, string> {
  if (basis === undefined) return groupSizeSettings(size, totalBytes, false);
  const { slots, fixedCount } = tezSettings(basis.conf);
  const isWeighed = isOrc(basis);
  // ORC's splits do not weigh their bytes, so only a number of groups gives them a size.
  const grouping = groupSizeSettings(size, totalBytes, isWeighed || fixedCount > 0);
  if (size >= blockSizes(basis.inventory).commonest) return grouping;
  if (isWeighed) return { ...grouping, [Key.maxSize]: `${size}` };
  // Text is cut for the slots times the waves.
  return {
    ...grouping,
    [Key.minSize]: `${size}`,
    ...(slots && { [TezKey.waves]: `${Math.ceil(totalBytes / size / slots) || 1}` }),
  };
}

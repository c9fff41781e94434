import type { Settings } from "../../../config/settings.js";
import { Key } from "../../../config/keys.js";
import type { Inventory } from "../../../inventory/inventory.js";
import { formatCount, plural } from "../../../support/format.js";
import { Pace } from "../../../support/pace.js";
import { PackedPlan } from "../../packed-plan.js";
import { longestGroupFirst } from "../../packing/groups.js";
import { sumOf } from "../../packing/lists.js";
import { groupAsTez } from "../../packing/tez-grouper.js";
import type { Planner, PlanRequest, SizeBasis, Sizing } from "../../planner.js";
import type { SplitPlan } from "../../split-plan.js";
import { blockCutSizing, fileBounds, mapredBounds } from "../block-cut.js";
import { blockSizes, hadoopSelection, MAX_INT, packingSizing, sizeText } from "../planner-parts.js";
import { blockSplits, type FormatCut, type FormatSplits } from "../format-splits.js";
import { cutAsHive, readOrcFacts } from "./hive-splits.js";
import {
  aimOf,
  askedByHive,
  askedTasks,
  HiveKey,
  isHive,
  TezKey,
  tezSettings,
  type Aim,
  type Load,
} from "./tez-settings.js";

/** The tasks that Tez, or Hive on Tez, would make by grouping an input format's splits. */
export const tezPlanner: Planner = {
  origin: "Tez's grouping of splits",
  taskNoun: "task",
  takesFilter: true,
  api: "mapred",
  keys: [...Object.values(TezKey), ...Object.values(HiveKey), Key.minSize, Key.maxSize, Key.maps],
  sizeKey: TezKey.maxSize,
  shownKeys: [TezKey.slots, TezKey.waves, TezKey.minSize, TezKey.maxSize],
  defaults: { [TezKey.waves]: "1.7", [TezKey.minSize]: "52428800", [TezKey.maxSize]: "1073741824" },
  sizedBy: "bytes",
  packs: true,
  siteFiles: ({ TEZ_CONF_DIR: directory }) => (directory ? [`${directory}/tez-site.xml`] : []),
  // Hive reads every partition of a table, and whatever lies beneath each.
  select: (conf) => (isHive(conf) ? { subdirectories: "enter" } : hadoopSelection(conf)),
  plan,
  sizing: (plan) => (plan as PackedPlan).sizing!,
  settingsForSize,
  advice: {
    fewerTasksCure: "Tez groups by host and by rack, and never across racks. Take the nearest count.",
    byteSkewCure: `Tez never divides a split. Make the splits smaller than a task, or raise ${TezKey.minSize}.`,
    fileSkewCure: `Compact the small files, or set ${TezKey.byCount}=true, so that a task has a limit on its splits too.`,
    localityCure: `Set ${TezKey.nodeLocalOnly}=true, which makes more and smaller tasks, or keep splits within a block.`,
  },
};

async function cut(request: PlanRequest): Promise<FormatCut> {
  const { conf, api, inventory, observer } = request;
  if (isHive(conf)) return cutAsHive(request, await readOrcFacts(request));
  const isOldApi = api === "mapred";
  if (isOldApi && conf.isSetByUser(Key.maxSize)) {
    const message = `the old API, whose splits Tez groups here, never reads ${Key.maxSize}. Set ${Key.maps} for smaller splits, or add --api mapreduce.`;
    observer.onWarning?.({ code: "KEY_NOT_READ", message });
  }
  const bounds = isOldApi ? mapredBounds(conf, inventory) : fileBounds(conf);
  const { formula, sizeFor } = blockCutSizing(inventory, bounds);
  return { splits: await blockSplits(request, bounds, isOldApi), formula, sizeFor };
}

async function plan(request: PlanRequest): Promise<SplitPlan> {
  const { conf, inventory, observer } = request;
  const formatCut = await cut(request);
  const { splits, fewestSplits = Infinity } = formatCut;
  const settings = tezSettings(conf);
  const load = {
    splits: splits.count,
    weight: sumOf(splits.weight ?? splits.length),
    isAllOnLocalhost: isAllOnLocalhost(splits, inventory),
  };
  const asked = isHive(conf) ? askedByHive(settings, sumOf(splits.length)) : askedTasks(settings);
  const aim = aimOf(settings, asked, load);
  const pace = new Pace(observer.signal);
  const groups = await groupAsTez(inventory, splits, { ...settings, wanted: aim.wanted }, pace);
  const fewest = Math.min(fewestSplits, aimOf(settings, 1, load).wanted);
  if (settings.slots === undefined && fewest < Math.min(aim.wanted || Infinity, splits.count)) {
    const message =
      `Tez's tasks depend on the room in its queue, which was taken to be ample. With little room it would aim at ` +
      `${plural(fewest, "task")}. Set ${TezKey.slots} to the queue's free memory divided by a task's.`;
    observer.onWarning?.({ code: "SLOTS_ASSUMED", message });
  }
  // Tez starts the longest groups first. Hive has sorted the splits instead, and leaves the groups as they come.
  return new PackedPlan(request, isHive(conf) ? groups : await longestGroupFirst(groups, pace), {
    predicts: "Tez",
    maxHosts: Infinity,
    sizing: sizing(conf, formatCut, load, aim),
  });
}

function isAllOnLocalhost({ count, hosts: { first, items } }: FormatSplits, { nodes }: Inventory): boolean {
  const isLocalhost = nodes.names.map((name) => name.toLowerCase() === "localhost");
  for (let split = 0; split < count; split++) if (first[split] === first[split + 1]) return false;
  return items.every((host) => isLocalhost[host]);
}

function sizing(conf: Settings, { formula, sizeFor }: FormatCut, load: Load, aim: Aim): Sizing {
  const { slots, waves, minSize, maxSize } = tezSettings(conf);
  const wanted = formatCount(aim.wanted);
  const isGrouped = aim.wanted > 0 && aim.wanted < load.splits;
  const size = Math.ceil(load.weight / (isGrouped ? aim.wanted : load.splits || 1));
  const bounded = (name: string, bound: number): string =>
    `that passes ${name}, so tasks wanted = total / ${name} + 1 = ${sizeText(load.weight)} / ${sizeText(bound)} + 1 = ${wanted}`;
  const asked =
    slots === undefined
      ? `tasks wanted = as many as there are splits, since ${TezKey.slots} is not set`
      : `tasks wanted = slots x split-waves = ${formatCount(slots)} x ${waves} = ${formatCount(aim.asked)}`;
  const withinBounds = load.isAllOnLocalhost
    ? `that keeps a task within max-size = ${sizeText(maxSize)}; min-size does not apply, as every split is on localhost`
    : `that keeps a task between min-size = ${sizeText(minSize)} and max-size = ${sizeText(maxSize)}`;
  const reasons: Record<string, string[]> = {
    [TezKey.count]: [`tasks wanted = split-count = ${wanted}`],
    [TezKey.maxSize]: [asked, bounded("max-size", maxSize)],
    [TezKey.minSize]: [asked, bounded("min-size", minSize)],
    [TezKey.slots]: [asked, withinBounds],
  };
  const packing = packingSizing(size, aim.key, [
    ...formula,
    ...reasons[aim.key],
    isGrouped
      ? `${plural(load.splits, "split")} are grouped up to total / tasks wanted = ${sizeText(size)}: by host, then by rack`
      : `there are only ${plural(load.splits, "split")}, so each is a task`,
  ]);
  const filledTo = (blockSize: number): number => {
    // A listing may give a block size of 0.
    const split = (sizeFor?.(blockSize) ?? blockSize) || size;
    return Math.max(1, Math.floor(size / split)) * split;
  };
  return { ...packing, filledTo };
}

/** Tez only joins splits, so a size below theirs needs the input format's setting too. */
function settingsForSize(size: number, totalBytes: number, basis?: SizeBasis): Record<string, string> {
  const count = `${Math.min(MAX_INT, Math.max(1, Math.ceil(totalBytes / size)))}`;
  // Tez adds one task to the quotient, even to an exact one.
  const bound = `${totalBytes > 0 && totalBytes % size === 0 ? size + 1 : size}`;
  const sizes = { [TezKey.minSize]: bound, [TezKey.maxSize]: bound };
  if (basis === undefined) return sizes;
  const { conf, api = tezPlanner.api, inventory } = basis;
  const { names } = inventory.nodes;
  const ignoresMinSize = !isHive(conf) && names.some((name) => name.toLowerCase() === "localhost");
  const grouping = ignoresMinSize || tezSettings(conf).fixedCount > 0 ? { [TezKey.count]: count } : sizes;
  if (size >= blockSizes(inventory).commonest) return grouping;
  return {
    ...grouping,
    ...(api === "mapred" && !isHive(conf) ? { [Key.maps]: count } : { [Key.maxSize]: `${size}` }),
  };
}

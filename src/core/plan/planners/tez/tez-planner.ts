import type { Settings } from "../../../config/settings.js";
import { Key } from "../../../config/keys.js";
import type { Inventory } from "../../../inventory/inventory.js";
import { formatCount, plural } from "../../../support/format.js";
import { Pace } from "../../../support/pace.js";
import { PackedPlan } from "../../packed-plan.js";
import { longestGroupFirst, type Groups } from "../../packing/groups.js";
import { sumOf } from "../../packing/lists.js";
import { groupAsTez } from "../../packing/tez-grouper.js";
import type { Planner, PlanRequest, SizeBasis, Sizing } from "../../planner.js";
import type { SplitPlan } from "../../split-plan.js";
import { blockCutSizing, fileBounds, mapredBounds } from "../block-cut.js";
import { blockSizes, hadoopSelection, packingSizing, sizeText, tasksOfSize } from "../planner-parts.js";
import { blockSplits, type FormatCut, type FormatSplits } from "../format-splits.js";
import { aimOf, askedTasks, TezKey, tezSettings, type Aim, type Load } from "./tez-settings.js";

/** The tasks that Tez would make by grouping an input format's splits. */
export const tezPlanner: Planner = {
  origin: "Tez's grouping of splits",
  taskNoun: "task",
  takesFilter: true,
  api: "mapred",
  keys: [...Object.values(TezKey), Key.minSize, Key.maxSize, Key.maps],
  sizeKey: TezKey.maxSize,
  shownKeys: [TezKey.slots, TezKey.waves, TezKey.minSize, TezKey.maxSize],
  defaults: {
    [TezKey.waves]: "1.7",
    [TezKey.minSize]: "52428800",
    [TezKey.maxSize]: "1073741824",
    [TezKey.byLength]: "true",
    [TezKey.byCount]: "false",
    [TezKey.rackReduction]: "0.75",
    [TezKey.nodeLocalOnly]: "false",
    [TezKey.repeatable]: "true",
  },
  sizedBy: "bytes",
  packs: true,
  siteFiles: ({ TEZ_CONF_DIR: directory }) => (directory ? [`${directory}/tez-site.xml`] : []),
  select: (conf) => hadoopSelection(conf),
  plan,
  sizing: (plan) => (plan as PackedPlan).sizing!,
  settingsForSize,
  advice: {
    fewerTasksCure: "Tez groups by host and by rack, and never across racks. Take the nearest count.",
    byteSkewCure: `Tez never divides a split. Make the splits smaller than a task, or raise ${TezKey.minSize}.`,
    fileSkewCure: `Compact the small files with the statements of \`splitwright survey --format sql\` on the same input, or set ${TezKey.byCount}=true, so that a task has a limit on its splits too.`,
    localityCure: `Set ${TezKey.nodeLocalOnly}=true, which makes more and smaller tasks, or keep splits within a block.`,
  },
};

async function cut(request: PlanRequest): Promise<FormatCut> {
  const { conf, api, inventory, observer } = request;
  const isOldApi = api === "mapred";
  if (isOldApi && conf.isSetByUser(Key.maxSize)) {
    const message = `the old API, whose splits Tez groups here, never reads ${Key.maxSize}. Set ${Key.maps} for smaller splits, or add --api mapreduce.`;
    observer.onWarning?.({ code: "KEY_NOT_READ", message });
  }
  const bounds = isOldApi ? mapredBounds(conf, inventory) : fileBounds(conf);
  const { formula, sizeFor } = await new Pace(observer.signal).step(() => blockCutSizing(inventory, bounds));
  return { splits: await blockSplits(request, bounds, isOldApi), formula, sizeFor };
}

async function plan(request: PlanRequest): Promise<SplitPlan> {
  const { groups, sizing } = await groupSplits(
    request,
    await cut(request),
    askedTasks(tezSettings(request.conf)),
  );
  const inOrder = await longestGroupFirst(request.inventory, groups, new Pace(request.observer.signal));
  return new PackedPlan(request, inOrder, { predicts: "Tez", maxHosts: Infinity, sizing });
}

/** `asked` is the number of tasks that the slots and waves ask for. The groups are in the order of their making. */
export async function groupSplits(
  { conf, inventory, observer }: PlanRequest,
  formatCut: FormatCut,
  asked: number,
): Promise<{ groups: Groups; sizing: Sizing }> {
  const { splits, fewestSplits = Infinity, slotsNeeded = 0 } = formatCut;
  const settings = tezSettings(conf);
  const load = {
    splits: splits.count,
    weight: sumOf(splits.weight ?? splits.length),
    isAllOnLocalhost: isAllOnLocalhost(splits, inventory),
  };
  const aim = aimOf(settings, asked, load);
  const pace = new Pace(observer.signal);
  const groups = await groupAsTez(inventory, splits, { ...settings, wanted: aim.wanted }, pace);
  const fewest = Math.min(fewestSplits, aimOf(settings, 1, load).wanted);
  const aimedAt = Math.min(aim.wanted || Infinity, splits.count);
  if (settings.slots === undefined && (fewest < aimedAt || slotsNeeded > 1)) {
    const needed = Math.max(slotsNeeded, fewest < aimedAt ? Math.ceil(aimedAt / (settings.waves || 1)) : 0);
    const message =
      `Tez's tasks depend on the room in its queue, which was taken to be ample: the plan needs about ${plural(needed, "free slot")}. ` +
      (fewest < aimedAt ? `With little room it would aim at ${plural(fewest, "task")}. ` : "") +
      `Set ${TezKey.slots} to the queue's free memory divided by a task's.`;
    observer.onWarning?.({ code: "SLOTS_ASSUMED", message });
  }
  return { groups, sizing: sizing(conf, formatCut, load, aim) };
}

function isAllOnLocalhost({ count, hosts: { first, items } }: FormatSplits, { nodes }: Inventory): boolean {
  const isLocalhost = nodes.names.map((name) => name.toLowerCase() === "localhost");
  for (let split = 0; split < count; split++) if (first[split] === first[split + 1]) return false;
  return items.every((host) => isLocalhost[host]);
}

function sizing(conf: Settings, { splits, formula, sizeFor }: FormatCut, load: Load, aim: Aim): Sizing {
  const { slots, waves, minSize, maxSize } = tezSettings(conf);
  const wanted = formatCount(aim.wanted);
  const isGrouped = aim.wanted > 0 && aim.wanted < load.splits;
  const tasks = isGrouped ? aim.wanted : load.splits || 1;
  // In bytes, which a split may not weigh.
  const size = Math.ceil(sumOf(splits.length) / tasks);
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
      ? `${plural(load.splits, "split")} are grouped up to total / tasks wanted = ${sizeText(Math.ceil(load.weight / tasks))}: by host, then by rack`
      : `there are only ${plural(load.splits, "split")}, so each is a task`,
  ]);
  const filledTo = (blockSize: number): number => {
    // A listing may give a block size of 0.
    const split = (sizeFor?.(blockSize) ?? blockSize) || size;
    return Math.max(1, Math.floor(size / split)) * split;
  };
  return { ...packing, filledTo };
}

/** The settings that make groups of one size: by the bounds on a group, or else by their number. */
export function groupSizeSettings(
  size: number,
  totalBytes: number,
  byNumber: boolean,
): Record<string, string> {
  if (byNumber) return { [TezKey.count]: tasksOfSize(size, totalBytes) };
  // Tez adds one task to the quotient, even to an exact one.
  const bound = `${totalBytes > 0 && totalBytes % size === 0 ? size + 1 : size}`;
  return { [TezKey.minSize]: bound, [TezKey.maxSize]: bound };
}

/** Tez only joins splits, so a size below theirs needs the input format's setting too. */
function settingsForSize(size: number, totalBytes: number, basis?: SizeBasis): Record<string, string> {
  if (basis === undefined) return groupSizeSettings(size, totalBytes, false);
  const { conf, api = tezPlanner.api, inventory } = basis;
  const ignoresMinSize = inventory.nodes.names.some((name) => name.toLowerCase() === "localhost");
  const grouping = groupSizeSettings(size, totalBytes, ignoresMinSize || tezSettings(conf).fixedCount > 0);
  if (size >= blockSizes(inventory).commonest) return grouping;
  return {
    ...grouping,
    ...(api === "mapred" ? { [Key.maps]: tasksOfSize(size, totalBytes) } : { [Key.maxSize]: `${size}` }),
  };
}

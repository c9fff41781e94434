import type { Settings } from "../../../config/settings.js";
import { Key } from "../../../config/keys.js";
import type { SplitwrightError } from "../../../support/errors.js";
import { formatBytes, plural } from "../../../support/format.js";
import { Pace } from "../../../support/pace.js";
import { PackedPlan } from "../../packed-plan.js";
import { packAsCombine, type CombineRule } from "../../packing/combine-packer.js";
import { cutIntoBlocks, unsplittableFiles } from "../../packing/cuts.js";
import { longestGroupFirst } from "../../packing/groups.js";
import { badSetting, type Planner, type PlanRequest, type Sizing } from "../../planner.js";
import type { SplitPlan } from "../../split-plan.js";
import { estimateLine, hadoopSelection, packingSizing, sizeText, withUsualKeys } from "../planner-parts.js";

const KEYS = [Key.maxSize, Key.minSizePerNode, Key.minSizePerRack];

/** Hadoop's CombineFileInputFormat; both APIs plan alike. */
export const combinePlanner: Planner = {
  origin: "Hadoop's CombineFileInputFormat",
  taskNoun: "map task",
  api: "mapreduce",
  inputFormat: { cuts: "packs", text: "CombineTextInputFormat" },
  keys: KEYS,
  sizeKey: Key.maxSize,
  shownKeys: withUsualKeys(KEYS),
  sizedBy: "bytes",
  packs: true,
  // It is the one format of Hadoop's that passes over directories unasked.
  select: (conf) => hadoopSelection(conf, "skip"),
  plan,
  sizing,
  settingsForSize: (size) => ({ [Key.maxSize]: `${size}` }),
  advice: { overshootsCap: true, fewerTasksCure: "Lower or unset the minimum sizes per node and per rack." },
};

function combineSettings(conf: Settings): CombineRule {
  const maxSize = conf.getSize(Key.maxSize, 0) || Infinity;
  const minSizePerNode = conf.getSize(Key.minSizePerNode, 0);
  const minSizePerRack = conf.getSize(Key.minSizePerRack, 0);
  const exceeds = (lower: string, upper: string): SplitwrightError =>
    badSetting(
      conf,
      lower,
      `is larger than ${conf.describe(upper)}.`,
      "Lower the first or raise the second.",
    );
  if (maxSize < 0) throw badSetting(conf, Key.maxSize, "is negative.", "Give a size, or 0 for no limit.");
  if (minSizePerNode > maxSize) throw exceeds(Key.minSizePerNode, Key.maxSize);
  if (minSizePerRack > maxSize) throw exceeds(Key.minSizePerRack, Key.maxSize);
  if (minSizePerRack !== 0 && minSizePerNode > minSizePerRack) {
    throw exceeds(Key.minSizePerNode, Key.minSizePerRack);
  }
  return { maxSize, minSizePerNode, minSizePerRack };
}

async function plan(request: PlanRequest): Promise<SplitPlan> {
  const { conf, inventory, observer } = request;
  const rule = combineSettings(conf);
  const pace = new Pace(observer.signal);
  const blockRule = { maxLength: rule.maxSize, trustsBlocks: true, unsplittable: unsplittableFiles(request) };
  const pieces = await cutIntoBlocks(request, { size: rule.maxSize, key: Key.maxSize }, blockRule);
  const groups = await packAsCombine(inventory, pieces, rule, pace);
  const plan = new PackedPlan(request, await longestGroupFirst(inventory, groups, pace));
  if (rule.maxSize === Infinity && inventory.fileCount > 0) {
    const outcome = `${formatBytes(inventory.totalBytes)} go into ${plural(plan.count, "split")}`;
    const message = `nothing caps a combined split, so ${outcome}. Set ${Key.maxSize} to the size that a task should read.`;
    observer.onWarning?.({ code: "NO_SIZE_CAP", message });
  }
  return plan;
}

function sizing({ inventory }: SplitPlan, conf: Settings): Sizing {
  const { maxSize, minSizePerNode, minSizePerRack } = combineSettings(conf);
  const unlessOff = (bytes: number): string => (bytes ? sizeText(bytes) : "off");
  const packing = packingSizing(maxSize, "maxsize", [
    `a split takes whole blocks until it reaches maxsize = ${sizeText(maxSize)}: host by host, then by rack, then the rest`,
    `leftovers stand alone from minsize.per.node = ${unlessOff(minSizePerNode)}, minsize.per.rack = ${unlessOff(minSizePerRack)}`,
    ...(maxSize < Infinity ? [estimateLine("total / maxsize", inventory.totalBytes, maxSize)] : []),
  ]);
  const filledTo = (blockSize: number): number =>
    blockSize > 0 && blockSize < maxSize ? Math.ceil(maxSize / blockSize) * blockSize : maxSize;
  return { ...packing, filledTo };
}

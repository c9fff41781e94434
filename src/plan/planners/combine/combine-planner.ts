import type { Configuration } from "../../../config/configuration.js";
import { Key } from "../../../config/keys.js";
import { DEFAULT_RACK } from "../../../inventory/nodes.js";
import { packCombined } from "../../../kernel/packing/combine.js";
import type { PackingRule } from "../../../kernel/packing/pieces.js";
import type { SplitwrightError } from "../../../support/errors.js";
import { formatBytes, plural } from "../../../support/format.js";
import { pack, PackedPlan, packingRule } from "../../packed-plan.js";
import { asGrouped, badSetting, type Planner, type PlanRequest, type Sizing } from "../../planner.js";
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
  // It is the one format of Hadoop's that passes over directories unasked.
  select: (conf) => hadoopSelection(conf, "skip"),
  stages: { cut, group, order: asGrouped },
  sizing,
  settingsForSize: (size) => ({ [Key.maxSize]: `${size}` }),
  advice: { overshootsCap: true, fewerTasksCure: "Lower or unset the minimum sizes per node and per rack." },
};

/** In bytes. */
interface CombineSettings {
  /** Infinity when there is none. */
  readonly maxSize: number;
  /** Zero turns it off; likewise for racks. */
  readonly minSizePerNode: number;
  readonly minSizePerRack: number;
}

function combineSettings(conf: Configuration): CombineSettings {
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

/** Only the rule: the kernel makes the pieces as it packs them. */
function cut(request: PlanRequest): PackingRule & CombineSettings {
  const settings = combineSettings(request.conf);
  return { ...packingRule(request, Key.maxSize, settings.maxSize), ...settings };
}

async function group(request: PlanRequest, rule: PackingRule & CombineSettings): Promise<SplitPlan> {
  const { inventory, observer } = request;
  const { names, racks: known } = inventory.nodes;
  const racks = known.includes(DEFAULT_RACK) ? known : [...known, DEFAULT_RACK];
  const topology = { names, racks, defaultRack: racks.indexOf(DEFAULT_RACK) };
  const plan = new PackedPlan(
    request,
    await pack(request, (space) => packCombined(space, { ...rule, ...topology })),
  );
  if (rule.maxSize === Infinity && inventory.fileCount > 0) {
    const outcome = `${formatBytes(inventory.totalBytes)} go into ${plural(plan.count, "split")}`;
    const message = `nothing caps a combined split, so ${outcome}. Set ${Key.maxSize} to the size that a task should read.`;
    observer.onWarning?.({ code: "NO_SIZE_CAP", message });
  }
  return plan;
}

function sizing({ inventory }: SplitPlan, conf: Configuration): Sizing {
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

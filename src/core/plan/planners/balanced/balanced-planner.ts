import type { Settings } from "../../../config/settings.js";
import { Key } from "../../../config/keys.js";
import type { Inventory } from "../../../inventory/inventory.js";
import { SplitwrightError } from "../../../support/errors.js";
import { formatBytes } from "../../../support/format.js";
import { Pace } from "../../../support/pace.js";
import { PackedPlan } from "../../packed-plan.js";
import { packBalanced } from "../../packing/balanced-packer.js";
import { admitPieces, cutIntoBlocks, unsplittableFiles } from "../../packing/cuts.js";
import { longestGroupFirst } from "../../packing/groups.js";
import { badSetting, type Planner, type PlanRequest, type Sizing } from "../../planner.js";
import type { SplitPlan } from "../../split-plan.js";
import {
  estimateLine,
  hadoopSelection,
  MIB,
  packingSizing,
  sizeText,
  withUsualKeys,
} from "../planner-parts.js";

const FILE_COST_KEY = "splitwright.balanced.file.cost";
const KEYS = [Key.maxSize, FILE_COST_KEY];

/** Sums of costs, and the sort keys made from them, must stay exact. */
const MAX_COST = 2 ** 52;

/** Our own plan, not Hadoop's: tasks of even cost, each as local to one host as it can be. */
export const balancedPlanner: Planner = {
  origin: "splitwright's own, not Hadoop's",
  taskNoun: "map task",
  api: "mapreduce",
  inputFormat: { cuts: "packs", text: "CombineTextInputFormat" },
  keys: KEYS,
  sizeKey: Key.maxSize,
  shownKeys: withUsualKeys(KEYS),
  sizedBy: "bytes",
  packs: true,
  select: hadoopSelection,
  plan,
  sizing,
  settingsForSize: (size) => ({ [Key.maxSize]: `${size}` }),
  advice: {
    evensOutCost: true,
    hasFineSteps: true,
    fileSkewCure: `Such tasks were given fewer bytes. If they still finish last, raise ${FILE_COST_KEY}.`,
    localityCure: "No host holds enough for a task of this size. Lower the size, or raise the replication.",
  },
};

export interface BalancedSettings {
  /** No task reads more bytes than this, unless it is one file that cannot be split. */
  readonly maxSize: number;
  /** What opening one part costs, in bytes. */
  readonly fileCost: number;
}

export function balancedSettings(conf: Settings): BalancedSettings {
  const maxSize = conf.getSize(Key.maxSize, 128 * MIB);
  if (maxSize <= 0) {
    throw badSetting(
      conf,
      Key.maxSize,
      "leaves no room in a task.",
      "Give the most that one task should read.",
    );
  }
  const fileCost = conf.getLongBytes(FILE_COST_KEY, Math.min(MIB, Math.floor(maxSize / 128)));
  if (fileCost < 0 || fileCost > maxSize / 2) {
    const range = `0 to ${Math.floor(maxSize / 2)}, which is half of ${Key.maxSize}`;
    throw badSetting(conf, FILE_COST_KEY, "is out of range.", `Give a size from ${range}.`);
  }
  return { maxSize, fileCost };
}

function totalCost(inventory: Inventory, fileCost: number): number {
  return inventory.totalBytes + fileCost * Math.max(inventory.fileCount, inventory.blockCount);
}

async function plan(request: PlanRequest): Promise<SplitPlan> {
  const settings = balancedSettings(request.conf);
  const cost = totalCost(request.inventory, settings.fileCost);
  if (cost >= MAX_COST) {
    throw new SplitwrightError(
      "INPUT_TOO_LARGE",
      `the balanced planner packs less than ${formatBytes(MAX_COST)} at a time, and the input costs ${formatBytes(cost)}.`,
      { cure: `Plan fewer paths, or lower ${FILE_COST_KEY}.` },
    );
  }
  const size = { size: settings.maxSize, key: Key.maxSize };
  const unsplittable = unsplittableFiles(request);
  const pieces = await cutIntoBlocks(request, size, {
    maxLength: Infinity,
    trustsBlocks: false,
    unsplittable,
  });
  const pace = new Pace(request.observer.signal);
  const rule = { ...settings, unsplittable, admit: (tasks: number) => admitPieces(request, tasks, size) };
  const groups = await packBalanced(request.inventory, pieces, rule, pace);
  return new PackedPlan(request, await longestGroupFirst(request.inventory, groups, pace));
}

function sizing({ inventory, count }: SplitPlan, conf: Settings): Sizing {
  const { maxSize, fileCost } = balancedSettings(conf);
  const cost = totalCost(inventory, fileCost);
  const packing = packingSizing(maxSize, "maxsize", [
    `cost of a task = its bytes + ${sizeText(fileCost)} for each file or block that it opens`,
    `tasks get equal cost and at most maxsize = ${sizeText(maxSize)}, from one host where possible`,
    estimateLine("total cost / (maxsize + file cost)", cost, maxSize + fileCost),
  ]);
  // Tasks are filled to an even cost below the cap, and each block takes its file cost out of that.
  return { ...packing, filledTo: (blockSize) => cost / count / (1 + fileCost / (blockSize || maxSize)) };
}

import { packBalanced } from "../../kernel/packing/balanced.js";
import { SplitwrightError } from "../../support/errors.js";
import { formatBytes } from "../../support/format.js";
import { Key } from "../keys.js";
import { PackedPlan, packingRule } from "../packed-plan.js";
import type { PlanRequest } from "../planner.js";
import type { SplitPlan } from "../split-plan.js";
import { balancedSettings, FILE_COST_KEY } from "./packing-settings.js";

/** Sums of costs, and the sort keys made from them, must stay exact. */
const MAX_COST = 2 ** 51;

/** Our own plan, not Hadoop's: tasks of even cost, each as local to one host as it can be. */
export function planBalanced(request: PlanRequest): SplitPlan {
  const { conf, inventory } = request;
  const settings = balancedSettings(conf);
  const cost = inventory.totalBytes + settings.fileCost * Math.max(inventory.fileCount, inventory.blockCount);
  if (cost > MAX_COST) {
    throw new SplitwrightError(
      "INPUT_TOO_LARGE",
      `the balanced planner packs at most ${formatBytes(MAX_COST)} at a time, and the input costs ` +
        `${formatBytes(cost)}. Plan fewer paths, or lower ${FILE_COST_KEY}.`,
    );
  }
  const rule = { ...packingRule(request, Key.maxSize, settings.maxSize), ...settings };
  return new PackedPlan(request, (space) => packBalanced(space, rule));
}

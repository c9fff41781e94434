import { DEFAULT_RACK } from "../../inventory/nodes.js";
import { packCombined } from "../../kernel/packing/combine.js";
import { formatBytes, plural } from "../../support/format.js";
import { Key } from "../keys.js";
import { PackedPlan, packingRule } from "../packed-plan.js";
import type { PlanRequest } from "../planner.js";
import type { SplitPlan } from "../split-plan.js";
import { combineSettings } from "./packing-settings.js";

/** Hadoop's CombineFileInputFormat; both APIs plan alike. */
export function planCombine(request: PlanRequest): SplitPlan {
  const { conf, inventory, observer } = request;
  const settings = combineSettings(conf);
  const maxSize = settings.maxSize || Infinity;
  const { names, racks: known } = inventory.nodes;
  const racks = known.includes(DEFAULT_RACK) ? known : [...known, DEFAULT_RACK];
  const topology = { names, racks, defaultRack: racks.indexOf(DEFAULT_RACK) };
  const rule = { ...packingRule(request, Key.maxSize, maxSize), ...settings, maxSize, ...topology };
  const plan = new PackedPlan(request, (space) => packCombined(space, rule));
  if (maxSize === Infinity && inventory.fileCount > 0) {
    const outcome = `${formatBytes(inventory.totalBytes)} go into ${plural(plan.count, "split")}`;
    const message = `nothing caps a combined split, so ${outcome}. Set ${Key.maxSize} to the size that a task should read.`;
    observer.onWarning?.({ code: "NO_SIZE_CAP", message });
  }
  return plan;
}

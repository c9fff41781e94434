import type { Inventory } from "../../inventory/inventory.js";
import { tableOf } from "../../tables/scanned-table.js";
import type { Planner } from "../planner.js";
import type { PlannerName } from "../split-plan.js";
import { balancedPlanner } from "./balanced/balanced-planner.js";
import { combinePlanner } from "./combine/combine-planner.js";
import { filePlanner } from "./file/file-planner.js";
import { mapredPlanner } from "./mapred/mapred-planner.js";
import { nlinePlanner } from "./nline/nline-planner.js";
import { sparkPlanner } from "./spark/spark-planner.js";
import { tezPlanner } from "./tez/tez-planner.js";

/** Every planner. Of those that one input format can read, the first is that format's own. */
export const PLANNERS: Readonly<Record<PlannerName, Planner>> = {
  file: filePlanner,
  mapred: mapredPlanner,
  nline: nlinePlanner,
  combine: combinePlanner,
  spark: sparkPlanner,
  tez: tezPlanner,
  balanced: balancedPlanner,
};

export const PLANNER_NAMES = Object.keys(PLANNERS) as readonly PlannerName[];

export const DEFAULT_PLANNER: PlannerName = "file";

/** For input that names no planner: only Spark reads a table by its log. */
export function defaultPlannerFor(inventory: Inventory): PlannerName {
  return tableOf(inventory) === undefined ? DEFAULT_PLANNER : "spark";
}

/** For a name that has been through a file or a configuration, and may be anything. */
export function plannerNamed(name: string | undefined): Planner | undefined {
  return PLANNER_NAMES.includes(name as PlannerName) ? PLANNERS[name as PlannerName] : undefined;
}

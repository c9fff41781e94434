import { tableOf } from "../../tables/scanned-table.js";
import type { Settings } from "../../config/settings.js";
import type { Inventory } from "../../inventory/inventory.js";
import type { Planner } from "../planner.js";
import type { PlannerName } from "../split-plan.js";
import { balancedPlanner } from "./balanced/balanced-planner.js";
import { combinePlanner } from "./combine/combine-planner.js";
import { givenSettings, idleSettings, isSetForThisJob, type IdleSetting } from "./engine-settings.js";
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
export function defaultPlannerFor(inventory?: Inventory): PlannerName {
  return inventory && tableOf(inventory) ? "spark" : DEFAULT_PLANNER;
}

/** The descriptor in force: the planner's own, or its variant for these settings and this input. */
export function descriptorOf(name: PlannerName, conf: Settings, inventory?: Inventory): Planner {
  return PLANNERS[name].variant?.(conf, inventory) ?? PLANNERS[name];
}

/** The settings of Spark, Tez or Hive that were given for this job, and that the planner passes over. */
export function unreadEngineSettings(
  { model, keys }: Planner,
  conf: Settings,
  inventory: Inventory,
): IdleSetting[] {
  const own = model ? idleSettings(conf, inventory, model) : [];
  const known = [...keys, ...(model?.settings ?? []).map(({ key }) => key)].map((key) => key.toLowerCase());
  const foreign = PLANNER_NAMES.flatMap((name) => {
    const { inputFormat, keys, model, origin } = PLANNERS[name];
    const settings = inputFormat ? [] : (model?.settings ?? keys.map((key) => ({ key })));
    return givenSettings(conf, settings)
      .filter(({ key, isOption, isPlainWord }) => (isOption ? !isPlainWord : ENGINE_KEY.test(key)))
      .filter(({ key }) => !known.includes(key.toLowerCase()) && isSetForThisJob(conf, key))
      .map(({ key }) => ({
        key,
        reason: "it is another engine's",
        cure: `To predict ${origin}, use --planner ${name}. Otherwise remove the setting.`,
      }));
  });
  return [...own, ...foreign];
}

const ENGINE_KEY = /^(splitwright\.)?(spark|tez|hive)\./;

/** For a name that has been through a file or a configuration, and may be anything. */
export function plannerNamed(name: string | undefined): Planner | undefined {
  return PLANNER_NAMES.includes(name as PlannerName) ? PLANNERS[name as PlannerName] : undefined;
}

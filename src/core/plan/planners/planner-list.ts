import { tableOf } from "../../tables/scanned-table.js";
import type { Settings } from "../../config/settings.js";
import type { Inventory } from "../../inventory/inventory.js";
import type { KnownInput, Planner } from "../planner.js";
import type { PlannerName } from "../split-plan.js";
import { balancedPlanner } from "./balanced/balanced-planner.js";
import { combinePlanner } from "./combine/combine-planner.js";
import { givenSettings, idleSettings, isSetForThisJob, type IdleSetting } from "./engine-settings.js";
import { filePlanner } from "./file/file-planner.js";
import { HiveKey, isHive, isOnMapReduce } from "./hive/hive-keys.js";
import { hivePlanner } from "./hive/hive-planners.js";
import { HIVE_SETTINGS } from "./hive/hive-settings.js";
import { mapredPlanner } from "./mapred/mapred-planner.js";
import { nlinePlanner } from "./nline/nline-planner.js";
import { SPARK_SETTINGS } from "./spark/spark-keys.js";
import { sparkPlanner } from "./spark/spark-planner.js";
import { tezPlanner } from "./tez/tez-planner.js";

/** Every planner. Of those that one input format can read, the first is that format's own. */
export const PLANNERS: Readonly<Record<PlannerName, Planner>> = {
  file: filePlanner,
  mapred: mapredPlanner,
  nline: nlinePlanner,
  combine: {
    ...combinePlanner,
    // A cluster's hive-site.xml does not make a job a query.
    variant: (conf) =>
      isSetForThisJob(conf, HiveKey.engine) && isOnMapReduce(conf) ? hivePlanner(conf) : undefined,
  },
  spark: sparkPlanner,
  tez: { ...tezPlanner, variant: (conf) => (isHive(conf) ? hivePlanner(conf) : undefined) },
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

/** Each engine's settings and site files, and the planner that reads them. */
const ENGINES = [
  { planner: "spark", engine: "Spark", settings: SPARK_SETTINGS, file: /spark-defaults\.conf$/ },
  { planner: "tez", engine: "Tez or Hive", settings: HIVE_SETTINGS, file: /(hive|tez)-site\.xml$/ },
];
const ENGINE_KEY = /^(splitwright\.)?(spark|tez|hive)\./;

/** The keys that belong to Spark, Tez or Hive, whatever the planner is. */
export const ENGINE_KEYS: readonly string[] = ENGINES.flatMap(({ settings }) =>
  settings.map(({ key }) => key),
).filter((key) => ENGINE_KEY.test(key));

/** The settings of Spark, Tez or Hive that were given for this job, and that the planner passes over. */
export function unreadEngineSettings({ model, keys }: Planner, input: KnownInput): IdleSetting[] {
  const { conf } = input;
  const known = [...keys, ...(model?.settings ?? []).map(({ key }) => key)].map((key) => key.toLowerCase());
  // Hadoop's planners look for no engine's site files.
  const isPassedByHand = (key: string, file: RegExp): boolean =>
    model === undefined && conf.getPropertySources(key).some((source) => file.test(source));
  const foreign = ENGINES.filter(({ engine }) => engine !== model?.releases.engine).flatMap(
    ({ planner, engine, settings, file }) =>
      givenSettings(conf, settings)
        .filter(({ key, isOption, isPlainWord }) => (isOption ? !isPlainWord : ENGINE_KEY.test(key)))
        .filter(
          ({ key }) =>
            !known.includes(key.toLowerCase()) && (isSetForThisJob(conf, key) || isPassedByHand(key, file)),
        )
        .map(({ key }) => ({
          key,
          reason: `it is a setting of ${engine}`,
          cure: `To predict the tasks of ${engine}, use --planner ${planner}. Otherwise remove the setting.`,
        })),
  );
  return [...(model ? idleSettings(input, model) : []), ...foreign];
}

/** For a name that has been through a file or a configuration, and may be anything. */
export function plannerNamed(name: string | undefined): Planner | undefined {
  return PLANNER_NAMES.includes(name as PlannerName) ? PLANNERS[name as PlannerName] : undefined;
}

import { Configuration } from "../config/configuration.js";
import type { SettingValues } from "../core/config/settings.js";
import type { FileSystem } from "../fs/file-system.js";
import { Stores } from "../fs/stores.js";
import { tableOf } from "../core/tables/scanned-table.js";
import { UnitTable } from "../core/units/unit-table.js";
import { dataReader } from "./data-reader.js";
import { findInput, type InputOptions } from "./input/list-input.js";
import { chosenPlanner, inspected, planFor, type ListedInput } from "../core/plan/plan-request.js";
import type { HadoopApi, NarrowablePlan, SplitPlan } from "../core/plan/split-plan.js";

export { chosenPlanner, type ListedInput };

/** What to plan, and how. */
export interface PlanOptions extends InputOptions {
  /** Values by key, as `-D` gives them. They beat those of `conf`, which is left as it is. */
  readonly settings?: SettingValues;
  /** Whose split classes job.split names. By default `mapred` for that planner, else `mapreduce`. */
  readonly api?: HadoopApi;
  /** File systems of your own, such as a MemoryFileSystem. Each serves the paths under its root. */
  readonly fileSystems?: readonly FileSystem[];
  /**
   * Reads the layout of every Parquet, ORC, Avro and SequenceFile, so that each split has its `rows`. Layouts that a
   * snapshot kept are used in place of reading, and also unasked, unless this is false.
   */
  readonly rows?: boolean;
}

/** Finds the files that a job would read, and looks into those that `rows` or the planner asks for. */
export async function listInput(
  options: PlanOptions & { readonly conf: Configuration },
  stores: Stores,
  isForOnePlan: boolean = false,
): Promise<ListedInput> {
  const listed = await findInput(options, stores);
  const { inventory } = listed;
  let units = options.rows === false ? undefined : UnitTable.keptWith(inventory);
  if (options.rows && !units && tableOf(inventory)) {
    const trial = { ...options, isTrial: true, onWarning: undefined, onTrace: undefined };
    const plan = isForOnePlan ? await planFor(listed, trial) : undefined;
    units = await (await import("./table-units.js")).readTableUnits(inventory, stores, options, plan);
  }
  if (options.rows)
    units ??= await (await import("../units/read-units.js")).readUnits(inventory, stores, options);
  const reader = options.inventory === undefined ? dataReader(stores, options.conf) : undefined;
  return inspected({ ...listed, units }, options, reader);
}

/** The options with a Configuration that holds their `settings`, and the planner that a `where` implies. */
export function withConfiguration<Options extends PlanOptions>(
  options: Options,
): Options & { readonly conf: Configuration } {
  const { onWarning, onTrace, settings, conf = new Configuration({ onWarning, onTrace }) } = options;
  const planner = options.planner ?? (options.where === undefined ? undefined : "spark");
  return { ...options, planner, conf: settings === undefined ? conf : conf.copy().setAll(settings) };
}

/** Lists the input and plans its splits as Hadoop would. */
export async function planSplits(options: PlanOptions = {}): Promise<NarrowablePlan> {
  const resolved = withConfiguration(options);
  const stores = new Stores(resolved.conf, options, options.fileSystems);
  try {
    // A misspelt planner should not cost a listing.
    chosenPlanner(resolved);
    const listed = await listInput(resolved, stores, true);
    const plan = await planListed(listed, resolved, options.inventory === undefined ? stores : undefined);
    plan.settings = options.settings && { ...options.settings };
    return plan as NarrowablePlan;
  } finally {
    await stores.close();
  }
}

/** Plans input that has been listed already; one listing can be planned many times. */
export async function planListed(
  listed: ListedInput,
  options: PlanOptions & { readonly conf: Configuration; readonly isTrial?: boolean },
  stores?: Stores,
): Promise<SplitPlan> {
  return planFor(listed, options, stores && dataReader(stores, options.conf));
}

import { Configuration } from "../config/configuration.js";
import { Key } from "../config/keys.js";
import type { FileSystem } from "../fs/file-system.js";
import { Stores } from "../fs/stores.js";
import { SplitwrightError } from "../support/errors.js";
import { plural } from "../support/format.js";
import { tableFiles } from "../units/table-names.js";
import { UnitTable } from "../units/unit-table.js";
import {
  listInput as listFiles,
  type InputOptions,
  type ListedInput as ListedFiles,
} from "./input/list-input.js";
import type { Planner, PlanRequest } from "./planner.js";
import { DEFAULT_PLANNER, PLANNER_NAMES, PLANNERS } from "./planners/planner-list.js";
import type { HadoopApi, NarrowablePlan, SplitPlan } from "./split-plan.js";

export interface ListedInput extends ListedFiles {
  /** The row groups, stripes and sync blocks of the files, if they were asked for or a snapshot kept them. */
  readonly units?: UnitTable;
  /** By file: not 0 for a table file, which its reader cuts whatever its suffix. */
  readonly splittable?: Uint8Array;
}

/** What to plan, and how. */
export interface PlanOptions extends InputOptions {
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

/** Finds the files that a job would read and, with `rows`, looks into them. */
export async function listInput(
  options: PlanOptions & { readonly conf: Configuration },
  stores: Stores,
): Promise<ListedInput> {
  const listed = await listFiles(options, stores);
  const { inventory } = listed;
  let units = options.rows === false ? undefined : UnitTable.keptWith(inventory);
  if (options.rows)
    units ??= await (await import("../units/read-units.js")).readUnits(inventory, stores, options);
  // A name is enough for an engine that picks its reader by the table's format. Hadoop's planners stand for
  // TextInputFormat until a file's content says otherwise.
  const trustsNames = chosenPlanner(options).inputFormat === undefined;
  return { ...listed, units, splittable: tableFiles(inventory, units, trustsNames) };
}

/** Lists the input and plans its splits as Hadoop would. */
export async function planSplits(options: PlanOptions = {}): Promise<NarrowablePlan> {
  const { onWarning, onTrace } = options;
  const resolved = { ...options, conf: options.conf ?? new Configuration({ onWarning, onTrace }) };
  const stores = new Stores(resolved.conf, options, options.fileSystems);
  try {
    // A misspelt planner should not cost a listing.
    chosenPlanner(options);
    const listed = await listInput(resolved, stores);
    const plan = await planListed(listed, resolved, options.inventory === undefined ? stores : undefined);
    return plan as NarrowablePlan;
  } finally {
    await stores.close();
  }
}

/** Plans input that has been listed already; one listing can be planned many times. */
export async function planListed(
  listed: ListedInput,
  options: PlanOptions & { readonly conf: Configuration },
  stores?: Stores,
): Promise<SplitPlan> {
  const request = planRequest(listed, options, stores);
  const plan = await PLANNERS[request.planner].plan(request);
  options.onTrace?.(
    `${plural(plan.count, "split")} planned by ${request.planner} on the ${request.engine} engine`,
  );
  return plan;
}

/** What each stage of a planner is handed. */
export function planRequest(
  listed: ListedInput,
  options: PlanOptions & { readonly conf: Configuration },
  stores?: Stores,
): PlanRequest {
  const { conf, planner = DEFAULT_PLANNER, engine = listed.inventory.engine } = options;
  const descriptor = chosenPlanner(options);
  const { api = descriptor.api } = options;
  options.signal?.throwIfAborted();
  const maxHosts = conf.getInt(Key.maxLocations, 15);
  if (maxHosts < 0) {
    throw new SplitwrightError("BAD_CONF_VALUE", `cannot use ${conf.describe(Key.maxLocations)}.`, {
      cure: "Write 0 or more.",
    });
  }
  return { ...listed, planner, maxHosts, conf, engine, api, stores, observer: options };
}

/** The planner that the options name. It refuses an unknown engine or API too, before anything is listed. */
export function chosenPlanner({
  planner = DEFAULT_PLANNER,
  engine = "wasm",
  api = "mapreduce",
}: PlanOptions): Planner {
  requireOneOf("engine", engine, ["wasm", "ts"]);
  requireOneOf("API", api, ["mapreduce", "mapred"]);
  requireOneOf("planner", planner, PLANNER_NAMES);
  return PLANNERS[planner];
}

function requireOneOf(what: string, name: string, names: readonly string[]): void {
  if (names.includes(name)) return;
  throw new SplitwrightError("BAD_OPTION", `there is no ${what} "${name}".`, {
    cure: `Choose one of ${names.join(", ")}.`,
  });
}

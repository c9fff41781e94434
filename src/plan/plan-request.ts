import { Key } from "../config/keys.js";
import type { Settings } from "../config/settings.js";
import type { EngineName } from "../kernel/wasm.js";
import { SplitwrightError } from "../support/errors.js";
import { plural } from "../support/format.js";
import type { Observer } from "../support/observer.js";
import { tableFiles } from "../units/table-names.js";
import type { UnitTable } from "../units/unit-table.js";
import type { ManagedTable } from "./managed-tables.js";
import type { DataReader, Planner, PlanRequest, SelectedInput } from "./planner.js";
import { DEFAULT_PLANNER, PLANNER_NAMES, PLANNERS } from "./planners/planner-list.js";
import type { HadoopApi, PlannerName, SplitPlan } from "./split-plan.js";

// From the selected files to their plan. Both `planSplits`, that of the core and that of the package, end here.

export interface ListedInput extends SelectedInput {
  /** @internal */
  readonly managedTables?: readonly ManagedTable[];
  /** The row groups, stripes and sync blocks of the files, if they were asked for or a snapshot kept them. */
  readonly units?: UnitTable;
  /** By file: not 0 for a table file, which its reader cuts whatever its suffix. */
  readonly splittable?: Uint8Array;
}

export interface PlannerChoice extends Observer {
  readonly planner?: PlannerName;
  readonly engine?: EngineName;
  readonly api?: HadoopApi;
}

/** Marks the table files among the input, by their `units` or else by their names. */
export function withTableFiles(
  listed: ListedInput,
  units: UnitTable | undefined,
  choice: PlannerChoice,
): ListedInput {
  // A name is enough for an engine that picks its reader by the table's format. Hadoop's planners stand for
  // TextInputFormat until a file's content says otherwise.
  const trustsNames = chosenPlanner(choice).inputFormat === undefined;
  return { ...listed, units, splittable: tableFiles(listed.inventory, units, trustsNames) };
}

export async function planFor(request: PlanRequest): Promise<SplitPlan> {
  const plan = await PLANNERS[request.planner].plan(request);
  request.observer.onTrace?.(
    `${plural(plan.count, "split")} planned by ${request.planner} on the ${request.engine} engine`,
  );
  return plan;
}

/** @internal What a planner is handed. */
export function planRequest(
  listed: ListedInput,
  options: PlannerChoice & { readonly conf: Settings },
  reader?: DataReader,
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
  return { ...listed, planner, maxHosts, conf, engine, api, reader, observer: options };
}

/** The planner that the options name. It refuses an unknown engine or API too, before anything is listed. */
export function chosenPlanner({
  planner = DEFAULT_PLANNER,
  engine = "wasm",
  api = "mapreduce",
}: PlannerChoice): Planner {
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

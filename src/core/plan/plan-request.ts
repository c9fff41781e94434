import { Key } from "../config/keys.js";
import type { Settings } from "../config/settings.js";
import type { Inventory } from "../inventory/inventory.js";
import type { EngineName } from "../kernel/wasm.js";
import { SplitwrightError } from "../support/errors.js";
import { plural } from "../support/format.js";
import type { Observer } from "../support/observer.js";
import { Pace } from "../support/pace.js";
import { tableFiles } from "../units/table-names.js";
import type { UnitTable } from "../units/unit-table.js";
import type { ManagedTable } from "./managed-tables.js";
import type { DataReader, KnownInput, Planner, PlanRequest, SelectedInput } from "./planner.js";
import { refuseUnmodelled } from "./planners/engine-settings.js";
import {
  defaultPlannerFor,
  descriptorOf,
  PLANNER_NAMES,
  PLANNERS,
  unreadEngineSettings,
} from "./planners/planner-list.js";
import { predict } from "./prediction.js";
import type { HadoopApi, PlannerName, SplitPlan } from "./split-plan.js";

// From the selected files to their plan. Both `planSplits`, that of the core and that of the package, end here.

export interface ListedInput extends SelectedInput {
  /** @internal */
  readonly managedTables?: readonly ManagedTable[];
  /** The row groups, stripes and sync blocks of the files, if they were asked for or a snapshot kept them. */
  readonly units?: UnitTable;
  /** What the planner's own look into the files showed. */
  readonly footers?: UnitTable;
  /** For a job whose input format cuts a file whatever its suffix is. */
  readonly cutsEveryFile?: boolean;
}

export interface PlannerChoice extends Observer {
  readonly planner?: PlannerName;
  readonly engine?: EngineName;
  readonly api?: HadoopApi;
  readonly conf?: Settings;
  /** Set for one of many plans in a search, which is not compared with other releases. */
  readonly isTrial?: boolean;
}

/** @internal With what the planner's own look into the files shows. Files that are open already are not read again. */
export async function inspected(
  listed: ListedInput,
  options: PlannerChoice & { readonly conf: Settings },
  reader?: DataReader,
): Promise<ListedInput> {
  const { inventory, units, footers = units } = listed;
  const { inspection } = chosenPlanner(options, inventory);
  if (inspection === undefined || reader === undefined) return listed;
  const input = { inventory, conf: options.conf, footers, observer: options };
  return { ...listed, footers: await reader.readFooters(input, inspection) };
}

/** @internal */
export async function planFor(
  listed: ListedInput,
  options: PlannerChoice & { readonly conf: Settings },
  reader?: DataReader,
): Promise<SplitPlan> {
  // Other settings than those of the listing may need more footers.
  const input = await inspected(listed, options, reader);
  const request = await new Pace(options.signal).step(() => planRequest(input, options, reader));
  const { conf, descriptor, planner } = request;
  for (const { key, reason, cure } of options.isTrial ? [] : unreadEngineSettings(descriptor, request)) {
    const message = `the ${planner} planner never reads ${conf.describe(key)}: ${reason}. ${cure}`;
    options.onWarning?.({ code: "KEY_NOT_READ", message });
  }
  const planUnder = (conf: Settings): Promise<SplitPlan> =>
    planFor(input, { ...options, conf, onWarning: undefined, onTrace: undefined }, reader);
  const plan = descriptor.inputFormat
    ? await descriptor.plan(request)
    : await predict(request, options.isTrial ? undefined : planUnder);
  options.onTrace?.(`${plural(plan.count, "split")} planned by ${planner} on the ${request.engine} engine`);
  return plan;
}

/** @internal What a planner is handed. */
export function planRequest(
  listed: ListedInput,
  options: PlannerChoice & { readonly conf: Settings },
  reader?: DataReader,
): PlanRequest {
  const { conf, planner = defaultPlannerFor(listed.inventory), engine = listed.inventory.engine } = options;
  const descriptor = chosenPlanner(options, listed.inventory);
  const { api = descriptor.api } = options;
  options.signal?.throwIfAborted();
  const maxHosts = conf.getInt(Key.maxLocations, 15);
  if (maxHosts < 0) {
    throw new SplitwrightError("BAD_CONF_VALUE", `cannot use ${conf.describe(Key.maxLocations)}.`, {
      cure: "Write 0 or more.",
    });
  }
  const { inventory, units, footers = units } = listed;
  const known = { inventory, conf, footers, observer: options };
  const splittable = splittableFiles(listed, descriptor, known);
  return {
    ...listed,
    ...known,
    units: units && (descriptor.unitsAsRead?.(units) ?? units),
    inventory: splittable ? inventory.withFacts({ splittable }) : inventory,
    planner,
    descriptor,
    maxHosts,
    engine,
    api,
    reader,
  };
}

function splittableFiles(
  { cutsEveryFile, units }: ListedInput,
  descriptor: Planner,
  known: KnownInput,
): Uint8Array | undefined {
  const { inventory } = known;
  if (cutsEveryFile) return new Uint8Array(inventory.fileCount).fill(1);
  // Hadoop's planners stand for TextInputFormat until a file's content says otherwise.
  const marks = descriptor.splittable
    ? descriptor.splittable(known)
    : tableFiles(inventory, units, !descriptor.inputFormat);
  // What another plan found of these files does not hold for this one.
  return marks ?? (inventory.hasFact("splittable") ? new Uint8Array(inventory.fileCount) : undefined);
}

/** The planner that the options name. It refuses what it cannot plan with, before anything is listed. */
export function chosenPlanner(choice: PlannerChoice, inventory?: Inventory): Planner {
  const { planner = defaultPlannerFor(inventory), engine = "wasm", api = "mapreduce", conf } = choice;
  requireOneOf("engine", engine, ["wasm", "ts"]);
  requireOneOf("API", api, ["mapreduce", "mapred"]);
  requireOneOf("planner", planner, PLANNER_NAMES);
  if (conf === undefined) return PLANNERS[planner];
  const descriptor = descriptorOf(planner, conf, inventory);
  if (descriptor.model) refuseUnmodelled(conf, descriptor.model);
  return descriptor;
}

function requireOneOf(what: string, name: string, names: readonly string[]): void {
  if (names.includes(name)) return;
  throw new SplitwrightError("BAD_OPTION", `there is no ${what} "${name}".`, {
    cure: `Choose one of ${names.join(", ")}.`,
  });
}

import { Key } from "../config/keys.js";
import { Settings, type SettingValues } from "../config/settings.js";
import { Inventory } from "../inventory/inventory.js";
import type { EngineName } from "../kernel/wasm.js";
import { SplitwrightError } from "../support/errors.js";
import type { Observer } from "../support/observer.js";
import { tableOf } from "../tables/scanned-table.js";
import { UnitTable } from "../units/unit-table.js";
import { everyFile } from "./input/whole-listing.js";
import { findManagedTables, logNeeded, reportManagedTables } from "./managed-tables.js";
import { chosenPlanner, planFor, type ListedInput, type PlannerChoice } from "./plan-request.js";
import { defaultPlannerFor } from "./planners/planner-list.js";
import { SkippedEntries } from "./skipped-entries.js";
import type { HadoopApi, NarrowablePlan, PlannerName } from "./split-plan.js";

/** What to plan, and how. */
export interface InventoryPlanOptions extends Observer {
  /** The files, from `createInventory`. */
  readonly inventory: Inventory;
  /** `file` by default. `nline` counts lines, and so needs the whole package. */
  readonly planner?: PlannerName;
  /** Values by key, as `-D` gives them. */
  readonly settings?: SettingValues;
  /** Whose splits `tez` groups. */
  readonly api?: HadoopApi;
  /** By default, that of the inventory; both give the same plan. */
  readonly engine?: EngineName;
}

const OPTIONS = [
  "inventory",
  "planner",
  "settings",
  "api",
  "engine",
  "signal",
  "onProgress",
  "onWarning",
  "onTrace",
];

/** Plans the splits of every file in an inventory. It reads no file, and nothing from the environment. */
export async function planInventory(options: InventoryPlanOptions): Promise<NarrowablePlan> {
  const conf = new Settings(options).setAll(options?.settings ?? {});
  refuseWhatNeedsThePackage(options, conf);
  const { inventory, planner = defaultPlannerFor(inventory) } = options;
  const choice = { ...options, planner, conf };
  const input = await selectInput(inventory, choice);
  const plan = await planFor({ ...input, units: UnitTable.keptWith(input.inventory) }, choice);
  plan.settings = options.settings && { ...options.settings };
  return plan as NarrowablePlan;
}

/** An option that was ignored would give a plan of other files than were meant. */
function refuseWhatNeedsThePackage(options: InventoryPlanOptions, conf: Settings): void {
  if (!(options?.inventory instanceof Inventory)) {
    throw new SplitwrightError("NO_INPUT", "splitwright/core plans an inventory, and was given none.", {
      cure: "Pass what createInventory returns, as `inventory`.",
    });
  }
  const [option] =
    Object.entries(options).find(([name, value]) => value !== undefined && !OPTIONS.includes(name)) ?? [];
  if (option === undefined && !conf.getTrimmed(Key.inputDir)) return;
  throw new SplitwrightError(
    "BAD_OPTION",
    `splitwright/core does not take ${option ? `the option "${option}"` : Key.inputDir}.`,
    {
      cure: `It plans the whole inventory, and takes ${OPTIONS.join(", ")}. The whole package has a planSplits that takes more.`,
    },
  );
}

async function selectInput(
  inventory: Inventory,
  choice: PlannerChoice & { readonly conf: Settings },
): Promise<ListedInput> {
  const rules = chosenPlanner(choice, inventory).select(choice.conf);
  // A table's log has chosen its files already.
  if (tableOf(inventory)) return { inventory, skipped: new SkippedEntries((file) => inventory.path(file)) };
  const files = await everyFile(inventory, rules, choice.signal);
  const found = findManagedTables(files.inventory, files.skipped.directories());
  const logged = choice.planner === "spark" && found.find(({ format }) => format.log);
  if (logged) throw logNeeded(logged);
  const managedTables = reportManagedTables(found, rules, choice);
  return { ...((await rules.narrow?.(files, choice)) ?? files), managedTables };
}

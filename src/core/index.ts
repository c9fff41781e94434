// splitwright/core: planning an inventory in memory, wherever JavaScript runs. Everything here is a promise to users.

export { SplitwrightError, type ErrorCode } from "./support/errors.js";
export type { Observer, Progress, Warning } from "./support/observer.js";
export type { SettingValues } from "./config/settings.js";

export { createInventory, type FileColumns } from "./inventory/create-inventory.js";
export type { Numbers } from "./inventory/given-columns.js";
export type { Utf8Paths } from "./inventory/given-paths.js";
export type { BlockLocation, Inventory } from "./inventory/inventory.js";
export type { EngineName } from "./kernel/wasm.js";

export {
  planInventory as planSplits,
  type InventoryPlanOptions as PlanOptions,
} from "./plan/plan-inventory.js";
export type { PlanColumns } from "./plan/plan-columns.js";
export type {
  FilePart,
  FilePlan,
  FileSplit,
  HadoopApi,
  NarrowablePlan as SplitPlan,
  PackedSplit,
  PackingPlan,
  PlannerName,
  SkippedEntry,
  Split,
} from "./plan/split-plan.js";

export { Configuration, type ConfigurationOptions } from "./config/configuration.js";
export type { FileStatus, FileSystem } from "./fs/file-system.js";
export {
  MemoryFileSystem,
  type MemoryFileOptions,
  type MemoryLayout,
} from "./fs/memory/memory-file-system.js";
export { Path } from "./fs/path.js";
export type { BlockLocation, Inventory } from "./inventory/inventory.js";
export { readInventory } from "./inventory/read-inventory.js";
export type { PathFilter } from "./plan/input/walk.js";
export { planSplits, type PlanOptions } from "./plan/plan-splits.js";
export type { StoredSplit, StoredSplits } from "./plan/read-split-files.js";
export { readSplits, writeSplits } from "./plan/split-directory.js";
export type { FilePart, FileSplit, PackedSplit, SkippedEntry, Split, SplitPlan } from "./plan/split-plan.js";
export { SplitwrightError } from "./support/errors.js";
export type { Observer, Progress, Warning } from "./support/observer.js";

// Everything here is a promise to users: test/surface fails when a name goes.

export { Configuration, type ConfigurationOptions } from "./config/configuration.js";
export { SplitwrightError, type ErrorCode } from "./support/errors.js";
export type { Observer, Progress, Warning } from "./support/observer.js";

export type { StoreTraits } from "./config/store-traits.js";
export type {
  ByteSource,
  CreateOptions,
  DirectoryEntry,
  FileBlock,
  FileStatus,
  FileSystem,
  ListDirectoryOptions,
  ReadOptions,
} from "./fs/file-system.js";
export { MemoryFileSystem } from "./fs/memory/memory-file-system.js";
export { Path } from "./fs/path.js";
export { getFileSystem } from "./fs/stores.js";

export type { BlockLocation, Inventory } from "./inventory/inventory.js";
export { readInventory } from "./inventory/read-inventory.js";
export { writeSnapshot } from "./inventory/snapshot-writer.js";

export { planSplits, type PlanOptions } from "./plan/plan-splits.js";
export type { StoredSplit, StoredSplits } from "./plan/read-split-files.js";
export { readSplits, writeSplits } from "./plan/split-directory.js";
export { readRecords, type InputRecord, type ReadRecordsOptions } from "./plan/split-records.js";
export type { FilePart, FileSplit, PackedSplit, SkippedEntry, Split, SplitPlan } from "./plan/split-plan.js";

export { explainPlan, type Explanation } from "./advice/explain.js";
export type { Finding } from "./advice/finding.js";
export { htmlReport } from "./advice/report/plan-report.js";
export { tuneSplits, type Tuning } from "./advice/tune.js";
export { verifyPlan, type Verification } from "./advice/verify.js";

export { FileInputFormat, FileOutputFormat } from "./job/file-formats.js";
export { PreflightError } from "./job/job-findings.js";
export { Job, type JobOptions } from "./job/job.js";
export type { Counters, JobStatus, TaskLog } from "./runner/runner.js";
export type {
  Codec,
  Context,
  InputFormat,
  InputSplit,
  JobModule,
  OutputCommitter,
  OutputFormat,
  TaskContext,
} from "./task/job-module.js";

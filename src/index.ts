// Everything here is a promise to users: test/surface fails when a name goes.

export { Configuration, type ConfigurationOptions } from "./config/configuration.js";
export { SplitwrightError, type ErrorCode } from "./core/support/errors.js";
export type { Observer, Progress, Warning } from "./core/support/observer.js";

export type { StoreTraits } from "./config/store-traits.js";
export type { Environment } from "./core/config/substitution.js";
export type {
  ByteSource,
  CreateOptions,
  DeleteOptions,
  DirectoryEntry,
  FileBlock,
  FileStatus,
  FileSystem,
  ListDirectoryOptions,
  MkdirsOptions,
  ReadOptions,
  RenameOptions,
} from "./fs/file-system.js";
export {
  MemoryFileSystem,
  type MemoryFileOptions,
  type MemoryLayout,
} from "./fs/memory/memory-file-system.js";
export { Path } from "./core/fs/path.js";
export { getFileSystem } from "./fs/stores.js";

export type { BlockLocation, Inventory } from "./core/inventory/inventory.js";
export { createInventory, type FileColumns } from "./core/inventory/create-inventory.js";
export type { Numbers } from "./core/inventory/given-columns.js";
export type { Utf8Paths } from "./core/inventory/given-paths.js";
export { readInventory } from "./inventory/read-inventory.js";
export { writeSnapshot } from "./inventory/snapshot-writer.js";
export type { InventoryOptions } from "./inventory/listings/listing.js";
export type { PathParts } from "./core/inventory/path-spelling.js";
export type { EngineName } from "./core/kernel/arena.js";

export { planSplits, type PlanOptions } from "./plan/plan-splits.js";
export type { StoredSplit, StoredSplits } from "./plan/read-split-files.js";
export { readSplits, writeSplits, type DirectoryOptions } from "./plan/split-directory.js";
export { readRecords, type InputRecord, type ReadRecordsOptions } from "./plan/split-records.js";
export type {
  FilePart,
  FilePlan,
  FileSplit,
  NarrowablePlan as SplitPlan,
  PackedSplit,
  PackingPlan,
  SkippedEntry,
  Split,
  SplitPlan as SplitPlanBase,
  HadoopApi,
  PlannerName,
} from "./core/plan/split-plan.js";
export type { PlanColumns } from "./core/plan/plan-columns.js";
export type { SettingValues } from "./core/config/settings.js";
export type { InputPath } from "./plan/input-paths.js";
export type { PathFilter } from "./plan/input/walk.js";
export type { SplitFileSizes } from "./plan/split-files.js";

export {
  explainPlan,
  type Explanation,
  type ExplainedSetting,
  type FileGroup,
  type RowSpread,
  type Spread,
} from "./advice/explain.js";
export type { ExplainedDeletes, ExplainedTable } from "./advice/table-facts.js";
export type { IdleTerm, Pruning, TableFormatName } from "./core/tables/scanned-table.js";
export type { Finding, Severity } from "./advice/finding.js";
export { htmlReport } from "./advice/report/plan-report.js";
export { tuneSplits, type Tuning, type TuneTarget } from "./advice/tune.js";
export { verifyPlan, type Verification, type VerifyOptions } from "./advice/verify.js";
export type { HostLoad } from "./advice/locality.js";
export type { RecordDigest } from "./advice/record-tally.js";
export type { ReportOptions } from "./advice/report/page.js";
export type { SurveyedDirectory } from "./advice/directory-figures.js";
export { surveyReport } from "./advice/report/survey-report.js";
export { surveyTables, type SurveyOptions } from "./advice/survey/survey-tables.js";
export type {
  EarlierFigures,
  Survey,
  SurveyedOwner,
  SurveyedTable,
  SurveyTotals,
} from "./advice/survey/survey.js";

export { FileInputFormat, FileOutputFormat } from "./job/file-formats.js";
export { PreflightError } from "./job/job-findings.js";
export { Job, type JobOptions } from "./job/job.js";
export type { Counters, JobStatus, TaskLog, JobState, PhaseStatus, RunnerName } from "./runner/runner.js";
export type {
  Codec,
  Context,
  InputFormat,
  InputSplit,
  JobModule,
  OutputCommitter,
  OutputFormat,
  TaskContext,
  Awaitable,
  CodecNameFor,
  JobSettings,
  OutputContext,
  RecordWriter,
  StorageContext,
  OutputFile,
} from "./task/job-module.js";
export type { Prediction } from "./core/plan/prediction.js";

import type { Warning } from "../../core/support/observer.js";
import type { CounterRow, Reporter } from "../../task/reporter.js";
import type { TaskInput } from "../../task/task.js";

// What the runner and its worker processes say to each other.

export interface WorkerSetup {
  readonly jobXml: Uint8Array;
  /** The job's local directory for spills and for each attempt's own directory. */
  readonly scratch: string;
  /** What to link into each attempt's working directory: local files by name. */
  readonly links: ReadonlyMap<string, string>;
  readonly moduleFile?: string;
  /** The roots of the file systems that live in the runner's process. */
  readonly suppliedRoots: readonly string[];
  readonly sortBytes: number;
  readonly beatMilliseconds: number;
}

/** The steps of a module's own committer that run outside a task. */
export type CommitterStep = "setupJob" | "commitJob" | "abortJob" | "abortTask";

export type Work =
  | { readonly step: "map"; readonly input: TaskInput }
  | { readonly step: "reduce"; readonly spills: readonly string[] }
  | { readonly step: CommitterStep };

export interface Attempt {
  readonly id: string;
  readonly phase: "map" | "reduce";
  readonly partition: number;
  /** Where its output goes until it is committed. */
  readonly workPath?: string;
  readonly work: Work;
}

export interface AttemptResult {
  readonly counters: readonly CounterRow[];
  readonly spills: readonly string[];
  /** The task left memory or timers behind, so the process should not run another. */
  readonly wornOut: boolean;
}

export interface Failure {
  readonly code?: string;
  readonly message: string;
}

export interface StoreCall {
  readonly type: "call";
  readonly id: number;
  readonly method: string;
  readonly args: readonly unknown[];
}

export interface StoreReply {
  readonly type: "reply";
  readonly id: number;
  readonly value?: unknown;
  readonly failure?: Failure;
}

export type ToWorker =
  | { readonly type: "setup"; readonly setup: WorkerSetup }
  | { readonly type: "attempt"; readonly attempt: Attempt }
  | StoreReply;

export type FromWorker =
  | { readonly type: "beat"; readonly fraction: number; readonly status: string }
  | { readonly type: "warning"; readonly warning: Warning }
  | { readonly type: "done"; readonly result: AttemptResult }
  | { readonly type: "failed"; readonly failure: Failure; readonly lastRecord: Reporter["lastRecord"] }
  | StoreCall;

import type { Configuration } from "../config/configuration.js";
import type { Stores } from "../fs/stores.js";
import type { RecordRange } from "../records/read-records.js";
import type { Warning } from "../core/support/observer.js";
import type { InputSplit } from "./job-module.js";
import type { OutputFiles } from "./output-files.js";
import type { Reporter } from "./reporter.js";
import type { MapOutput } from "./sort/map-output.js";
import type { Combiner, KeyGroups, RecordSink } from "./sort/record-groups.js";

/** Ranges of files, or whatever a module's `getSplits` made. */
export type TaskInput = { readonly parts: readonly RecordRange[] } | { readonly custom: InputSplit };

/** What one attempt at a task has to work with. */
export interface Task {
  readonly phase: "map" | "reduce";
  readonly partition: number;
  readonly attemptId: string;
  readonly reducers: number;
  /** The job's settings and the task's own. */
  readonly conf: Configuration;
  readonly stores: Stores;
  readonly reporter: Reporter;
  readonly output: OutputFiles;
  /** A local directory for the attempt's temporary files. */
  readonly scratch: string;
  warn(warning: Warning): void;
  /** Adds to the attempt's log. */
  log(text: string): void;
}

export interface ShuffleOutput extends MapOutput {
  /** For a combiner that must be waited for: has it rewrite the spills since the last call. Add nothing meanwhile. */
  combineSpills(combiner: (groups: KeyGroups, sink: RecordSink) => Promise<void>): Promise<void>;
}

/** Opens a map's way to the reducers. The combiner runs whenever the sort buffer is spilled. */
export type Shuffle = (combiner?: Combiner) => ShuffleOutput;

/** The user's side of a job: a module, or streaming commands. */
export interface Program {
  /** `shuffle` is absent when the job has no reducers, and the map writes the output itself. */
  map(input: TaskInput, shuffle?: Shuffle): Promise<void>;
  reduce(groups: KeyGroups): Promise<void>;
}

import type { Finding } from "../advice/finding.js";
import type { Configuration } from "../config/configuration.js";
import type { Path } from "../core/fs/path.js";
import type { Stores } from "../fs/stores.js";
import type { Observer, Warning } from "../core/support/observer.js";

/** Where a job runs: on this machine, or on a cluster. */
export type RunnerName = "local" | "yarn";

/** What a job's tasks run: commands, a JavaScript module, or Java classes. */
export type JobKind = "streaming" | "module" | "java";

/** Hadoop's names for the states of a job. The last three are final. */
export type JobState = "PREP" | "RUNNING" | "SUCCEEDED" | "FAILED" | "KILLED";

/** How far a job's maps, or its reduces, have come. */
export interface PhaseStatus {
  readonly total: number;
  readonly completed: number;
  /** From 0 to 1. */
  readonly progress: number;
}

/** Where a submitted job stands. */
export interface JobStatus {
  readonly id: string;
  readonly name: string;
  readonly state: JobState;
  readonly maps: PhaseStatus;
  readonly reduces: PhaseStatus;
  /** Why the job waits or why it failed, with the end of the failing task's log. Empty otherwise. */
  readonly diagnostics: string;
  readonly trackingUrl?: string;
}

/** By group, then by name, both as Hadoop spells them: `org.apache.hadoop.mapreduce.TaskCounter`, `MAP_INPUT_RECORDS`. */
export type Counters = Record<string, Record<string, number>>;

/** One log file of a job. */
export interface TaskLog {
  /** A task attempt's id, or another name for what wrote the log. */
  readonly source: string;
  /** Such as "stderr". */
  readonly file: string;
  readonly text: string;
}

/** A submitted job. Every call works both while it runs and after it has ended. */
export interface RunningJob {
  readonly id: string;
  /** Resolves when the job has ended, where the runner knows that without polling. Never rejects. */
  readonly ended?: Promise<void>;
  status(): Promise<JobStatus>;
  counters(): Promise<Counters>;
  logs(): AsyncIterable<TaskLog>;
  /** Resolves once the job has stopped and cleaned up. A job that has ended is left as it is. */
  kill(): Promise<void>;
}

/** A job directory as Hadoop's client stages it: job.xml, job.split, job.splitmetainfo and the uploads. */
export interface StagedJob {
  readonly id: string;
  readonly directory: Path;
  /** What job.xml holds. */
  readonly conf: Configuration;
}

/** What follows from where a runner's tasks run. Code that must tell runners apart asks these, and not the name. */
export interface RunnerTraits {
  /** Tasks run on this machine: they see its files and programs, use our stores, and end with this process. */
  readonly runsHere: boolean;
  /** Tasks are Hadoop's own JVMs, so they can load Java classes, and they fail wherever Hadoop does. */
  readonly runsJava: boolean;
  /** Tasks run in containers of limited memory, which a NodeManager's shell script starts. */
  readonly hasContainers: boolean;
}

/** Where jobs run. The submitter calls the methods in the order in which they stand here. */
export interface Runner {
  readonly name: RunnerName;
  readonly traits: RunnerTraits;
  /** A script of this package to bundle and ship beside a module, as `LAUNCHER_FILE`. */
  readonly moduleLauncher?: string;

  /** What would stop the job on this runner in particular. Writes nothing, and changes no key. */
  check(conf: Configuration, kind: JobKind): Promise<Finding[]>;

  /** The user's `.staging` directory, qualified. The submitter makes it, or checks its owner and mode. */
  stagingRoot(): Promise<Path>;

  newJobId(): Promise<string>;

  /**
   * Sees to it that the job's directory goes even if this process is killed. The submitter calls the function
   * that this returns if the job does not start.
   */
  guardStaging?(directory: Path): () => Promise<void>;

  /** Adds the runner's own keys before anything is uploaded, so it may name a jar or cache files. */
  configure(conf: Configuration, kind: JobKind): Promise<void>;

  /**
   * Starts the job and returns at once. From then on the directory is the runner's to remove; if this
   * rejects, the submitter removes it.
   */
  submit(job: StagedJob): Promise<RunningJob>;

  /** Finds a job that another process submitted. An unknown id is the error `JOB_NOT_FOUND`. */
  attach(id: string): Promise<RunningJob>;
}

export interface RunnerContext {
  readonly conf: Configuration;
  /** Open until the job has ended. It includes the file systems that the user supplied. */
  readonly stores: Stores;
  /** The first of each kind that the stores have given. */
  readonly storeWarnings?: readonly Warning[];
  /** Its signal cancels the calls of a Runner. A submitted job is stopped by `kill` alone. */
  readonly observer: Observer;
}

/** The names under which a module job's bundles appear in a task's working directory. */
export const MODULE_FILE = "splitwright-job.mjs";
export const LAUNCHER_FILE = "splitwright-task.mjs";

/** The class name in job.split of a split made by a module's own input format. Its body is JSON, as a Text. */
export const CUSTOM_SPLIT_CLASS = "splitwright.CustomSplit";

export function isComplete(state: JobState): boolean {
  return state !== "PREP" && state !== "RUNNING";
}

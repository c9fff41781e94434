import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { cureText, type Finding } from "../advice/finding.js";
import { Configuration } from "../config/configuration.js";
import { Key, type ClassRole } from "../core/config/keys.js";
import type { FileSystem } from "../fs/file-system.js";
import { localPath } from "../fs/qualify.js";
import { Stores } from "../fs/stores.js";
import type { Inventory } from "../core/inventory/inventory.js";
import type { EngineName } from "../core/kernel/wasm.js";
import type { HadoopApi, PlannerName } from "../core/plan/split-plan.js";
import { cacheUri } from "../runner/cache-list.js";
import {
  type Counters,
  isComplete,
  type JobStatus,
  type RunnerContext,
  type RunnerName,
  type RunningJob,
  type TaskLog,
} from "../runner/runner.js";
import { SplitwrightError } from "../core/support/errors.js";
import { printable } from "../core/support/format.js";
import type { Observer, Warning } from "../core/support/observer.js";
import { appendToList } from "./shipped-files.js";
import type { JobDefinition } from "./definition.js";
import { PreflightError } from "./job-findings.js";
import { follow, printableLines, type Outcome } from "./monitor.js";
import { openRunner } from "./open-runner.js";

/** Aborting the signal cancels any call under way, and kills a job that runs on this machine. */
export interface JobOptions extends Observer {
  readonly name?: string;
  /** File systems of your own, such as a MemoryFileSystem. Each serves the paths under its root. */
  readonly fileSystems?: readonly FileSystem[];
  /** Which of the two planning kernels to use; both give the same splits. */
  readonly engine?: EngineName;
  /** Takes what `waitForCompletion(true)` prints, in place of standard error. */
  readonly print?: (text: string) => void;
  /** @internal Words the counters for `print`. */
  readonly countersText?: (counters: Counters) => string;
}

/** A MapReduce job: defined, checked, submitted and followed, with the names that Hadoop's Job has. */
export class Job {
  private readonly definition: JobDefinition = { commands: {}, classes: {} };
  /** @internal What `waitForCompletion` saw last. Asking a cluster again might fail. */
  outcome?: Outcome;
  private isSubmitting = false;
  private submitted?: { readonly job: RunningJob; readonly stores: Stores };

  private constructor(
    private conf: Configuration,
    private readonly options: JobOptions,
  ) {
    this.definition.engine = options.engine;
    if (options.name !== undefined) this.setJobName(options.name);
  }

  /** Copies `conf`, so later changes to it do not reach the job; `getConfiguration()` gives the copy. */
  static getInstance(conf?: Configuration, nameOrOptions: string | JobOptions = {}): Job {
    const options = typeof nameOrOptions === "string" ? { name: nameOrOptions } : nameOrOptions;
    return new Job(
      new Configuration(conf ?? { onWarning: options.onWarning, onTrace: options.onTrace }),
      options,
    );
  }

  /** A job that was submitted earlier. Its id, or that of its YARN application, tells which runner has it. */
  static async attach(id: string, conf?: Configuration, options: JobOptions = {}): Promise<Job> {
    if (!/^(?:job|application)_(?:local)?\d+_\d+$/.test(id)) {
      throw new SplitwrightError("BAD_JOB_ID", `"${id}" is not a job id.`, {
        cure: "One looks like job_1700000000000_0001.",
      });
    }
    const job = Job.getInstance(conf, options);
    const context = job.newContext();
    try {
      const runner = await openRunner(id.startsWith("job_local") ? "local" : "yarn", context);
      job.submitted = { job: await runner.attach(id.replace(/^application/, "job")), stores: context.stores };
      return job;
    } finally {
      await context.stores.close();
    }
  }

  /** After submission, what job.xml holds. */
  getConfiguration(): Configuration {
    return this.conf;
  }

  /** Empty if the job has none. */
  getJobName(): string {
    return this.conf.get(Key.jobName, "");
  }

  /** 1 unless it was set. */
  getNumReduceTasks(): number {
    return this.conf.getInt(Key.reduces, 1);
  }

  /** Undefined until the job is submitted. */
  getJobID(): string | undefined {
    return this.submitted?.job.id;
  }

  /** The name that the cluster shows. */
  setJobName(name: string): this {
    return this.set(Key.jobName, name);
  }

  /** With 0, what the maps write is the output. */
  setNumReduceTasks(count: number): this {
    return this.set(Key.reduces, count);
  }

  /** Where the job runs. By default `mapreduce.framework.name` decides. */
  setRunner(name: RunnerName): this {
    return this.set(Key.framework, name);
  }

  /** By default the one that the input format implies. */
  setPlanner(planner: PlannerName): this {
    return this.define({ planner });
  }

  /** Plans from a saved listing, or the file that holds one, instead of listing the input. */
  setInventory(inventory: Inventory | string): this {
    return this.define({ inventory });
  }

  /** Runs a TypeScript or JavaScript module, bundled with its imports. */
  setModule(file: string | URL): this {
    return this.define({ module: file instanceof URL ? fileURLToPath(file) : resolve(file) });
  }

  /** A command, as Hadoop Streaming's -mapper takes it. */
  setMapperCommand(map: string): this {
    return this.define({ commands: { ...this.definition.commands, map } });
  }

  /** A command, as Hadoop Streaming's -combiner takes it. */
  setCombinerCommand(combine: string): this {
    return this.define({ commands: { ...this.definition.commands, combine } });
  }

  /** A command, as Hadoop Streaming's -reducer takes it. */
  setReducerCommand(reduce: string): this {
    return this.define({ commands: { ...this.definition.commands, reduce } });
  }

  /** Adds `NAME=value` to the environment of tasks, as -cmdenv does. */
  addTaskEnvironment(assignment: string): this {
    return this.set(
      Key.streamEnvironment,
      `${this.conf.getRaw(Key.streamEnvironment) ?? ""} ${assignment}`.trim(),
    );
  }

  /** A local file, or a URI. */
  setJar(jar: string): this {
    return this.set(Key.jar, jar);
  }

  /** Which API a Java job's classes are written for, where that cannot be read from them. */
  setApi(api: HadoopApi): this {
    return this.define({ api });
  }

  /** The Java class that maps. Classes are given by their full names. */
  setMapperClass(className: string): this {
    return this.setClass("mapper", className);
  }

  /** The Java class that combines a map's output before the shuffle. */
  setCombinerClass(className: string): this {
    return this.setClass("combiner", className);
  }

  /** The Java class that reduces. */
  setReducerClass(className: string): this {
    return this.setClass("reducer", className);
  }

  /** The Java class that chooses each key's reducer. */
  setPartitionerClass(className: string): this {
    return this.setClass("partitioner", className);
  }

  /** The Java class that reads the input. It also decides the planner. */
  setInputFormatClass(className: string): this {
    return this.setClass("inputFormat", className);
  }

  /** A record reader and its properties, as in `StreamXmlRecordReader,begin=<page>,end=</page>`. */
  setInputReader(inputReader: string): this {
    return this.define({ inputReader });
  }

  /** The Java class that writes the output. */
  setOutputFormatClass(className: string): this {
    return this.setClass("outputFormat", className);
  }

  /** Makes a part file only once a record is written to it. */
  setLazyOutput(lazyOutput: boolean): this {
    return this.define({ lazyOutput });
  }

  /** The Writable class of the output's keys. */
  setOutputKeyClass(className: string): this {
    return this.set(Key.outputKeyClass, className);
  }

  /** The Writable class of the output's values. */
  setOutputValueClass(className: string): this {
    return this.set(Key.outputValueClass, className);
  }

  /** The class of the maps' keys, if it is not the output's. */
  setMapOutputKeyClass(className: string): this {
    return this.set(Key.mapOutputKeyClass, className);
  }

  /** The class of the maps' values, if it is not the output's. */
  setMapOutputValueClass(className: string): this {
    return this.set(Key.mapOutputValueClass, className);
  }

  /** The Java class that orders keys for the reducers. */
  setSortComparatorClass(className: string): this {
    return this.set(Key.sortComparatorClass, className);
  }

  /** The Java class that says which keys go to one call of the reducer. */
  setGroupingComparatorClass(className: string): this {
    return this.set(Key.groupingComparatorClass, className);
  }

  /** Links a file into each task's directory, under its name or a `#alias`. A path with no scheme is on fs.defaultFS. */
  addCacheFile(uri: string): this {
    appendToList(this.definableConf(), Key.cacheFiles, uri.replaceAll(",", "%2C"));
    return this;
  }

  /** As `addCacheFile`, for an archive to unpack. */
  addCacheArchive(uri: string): this {
    appendToList(this.definableConf(), Key.cacheArchives, uri.replaceAll(",", "%2C"));
    return this;
  }

  /** The preflight: all findings at once, worst first. It leaves nothing behind and does not change the job. */
  async init(): Promise<Finding[]> {
    const { preflight } = await import("./preflight/preflight.js");
    const context = this.newContext(this.definableConf());
    try {
      return (await preflight(this.definition, context)).findings;
    } finally {
      await context.stores.close();
    }
  }

  /** Checks, stages and starts the job. After a failure, such as a PreflightError, it can be mended and submitted again. */
  submit(): Promise<void> {
    return this.submitUnder(this.options.onWarning);
  }

  /** Submits the job unless that is done, waits for its end, and says whether it succeeded. */
  async waitForCompletion(verbose: boolean = false): Promise<boolean> {
    const { print = (text) => console.error(printableLines(text)), onWarning } = this.options;
    if (this.submitted === undefined) {
      await this.submitUnder(onWarning ?? (({ message }) => verbose && print(`warning: ${message}`)));
    }
    const job = this.running();
    try {
      this.outcome = await follow(job, this.conf, { ...this.options, print: verbose ? print : undefined });
      return this.outcome.state === "SUCCEEDED";
    } catch (error) {
      if (job.ended !== undefined) await job.kill();
      throw error;
    } finally {
      await this.submitted?.stores.close();
    }
  }

  /** Asks the runner for the job's state and progress. */
  async getStatus(): Promise<JobStatus> {
    return this.running().status();
  }

  /** Whether the job has ended, in any way. */
  async isComplete(): Promise<boolean> {
    return isComplete((await this.getStatus()).state);
  }

  /** False also while the job runs. */
  async isSuccessful(): Promise<boolean> {
    return (await this.getStatus()).state === "SUCCEEDED";
  }

  /** The job's counters, by group and name. */
  async getCounters(): Promise<Counters> {
    return this.running().counters();
  }

  /** What the tasks logged. */
  getLogs(): AsyncIterable<TaskLog> {
    return this.running().logs();
  }

  /** Resolves once the job has stopped. */
  async killJob(): Promise<void> {
    await this.running().kill();
    await this.submitted?.stores.close();
  }

  /** @internal Streaming's -file, which takes a plain name: a comma or a # in it means nothing. */
  addPackagedFile(file: string): this {
    const isUri = /^[a-z][a-z0-9]*:\//i.test(file);
    appendToList(this.definableConf(), Key.shippedFiles, isUri ? file : cacheUri(localPath(file)));
    return this.define({ packagedFiles: [...(this.definition.packagedFiles ?? []), resolve(file)] });
  }

  /** @internal The configuration, while the job may still be changed. */
  definableConf(): Configuration {
    if (this.submitted === undefined && !this.isSubmitting) return this.conf;
    throw new SplitwrightError("ILLEGAL_STATE", "Job in state RUNNING instead of DEFINE.", {
      cure: "A submitted job cannot be changed or submitted again; make a new one.",
    });
  }

  private async submitUnder(onWarning: Observer["onWarning"]): Promise<void> {
    const context = this.newContext(this.definableConf(), onWarning);
    const { signal } = this.options;
    this.isSubmitting = true;
    try {
      const { preflight } = await import("./preflight/preflight.js");
      const { submitJob } = await import("./submitter.js");
      const { findings, job: checked } = await preflight(this.definition, context);
      if (checked === undefined) throw new PreflightError(findings);
      for (const finding of findings.filter(({ severity }) => severity === "warning")) {
        onWarning?.({ code: finding.code, message: printable(`${finding.message} ${cureText(finding)}`) });
      }
      const job = await submitJob(checked, context);
      this.submitted = { job, stores: context.stores };
      this.conf = context.conf;
      if (job.ended === undefined) return;
      const kill = (): void => void job.kill().catch(() => {});
      if (signal?.aborted) kill();
      signal?.addEventListener("abort", kill);
      void job.ended.then(() => {
        signal?.removeEventListener("abort", kill);
        return context.stores.close();
      });
    } finally {
      this.isSubmitting = false;
      // Open connections would keep the process alive, and a store opens again when it is next used.
      if (this.submitted?.job.ended === undefined) await context.stores.close();
    }
  }

  private newContext(from: Configuration = this.conf, onWarning = this.options.onWarning): RunnerContext {
    const { signal, onProgress, onTrace, fileSystems } = this.options;
    const observer: Observer = { signal, onProgress, onTrace, onWarning };
    const conf = new Configuration(from);
    const storeWarnings: Warning[] = [];
    // Clean-up after an abort needs the stores, so they get no signal of their own.
    const ofStores: Observer = {
      onProgress,
      onTrace,
      onWarning(warning) {
        if (!storeWarnings.some(({ code }) => code === warning.code)) storeWarnings.push(warning);
        onWarning?.(warning);
      },
    };
    return { conf, observer, stores: new Stores(conf, ofStores, fileSystems), storeWarnings };
  }

  private running(): RunningJob {
    if (this.submitted !== undefined) return this.submitted.job;
    throw new SplitwrightError("ILLEGAL_STATE", "Job in state DEFINE instead of RUNNING.", {
      cure: "Submit the job first.",
    });
  }

  private set(key: string, value: string | number): this {
    this.definableConf().set(key, value);
    return this;
  }

  private define(change: Partial<JobDefinition>): this {
    this.definableConf();
    Object.assign(this.definition, change);
    return this;
  }

  private setClass(role: ClassRole, className: string): this {
    return this.define({ classes: { ...this.definition.classes, [role]: className } });
  }
}

import { mkdir, mkdtemp } from "node:fs/promises";
import { join, resolve } from "node:path";
import { Configuration } from "../../config/configuration.js";
import { Key } from "../../core/config/keys.js";
import { qualify } from "../../fs/qualify.js";
import { plannerNamed } from "../../core/plan/planners/planner-list.js";
import { readSplitFiles, type StoredSplits } from "../../plan/read-split-files.js";
import { partsOf, type FilePart } from "../../core/plan/split-plan.js";
import type { RecordRange } from "../../records/read-records.js";
import { messageOf, SplitwrightError, systemCause } from "../../core/support/errors.js";
import type { Warning } from "../../core/support/observer.js";
import { WireReader } from "../../support/data-streams.js";
import { FileOutputCommitter } from "../../task/committer.js";
import type { TaskInput } from "../../task/task.js";
import {
  MODULE_FILE,
  type Counters,
  type JobState,
  type JobStatus,
  type RunnerContext,
  type RunningJob,
  type StagedJob,
  type TaskLog,
} from "../runner.js";
import { localizeCache } from "./cache.js";
import type { Work } from "./messages.js";
import { Reaper } from "./reaper.js";
import { localSettings, type LocalSettings } from "./local-settings.js";
import { namingLimit } from "./supervision.js";
import { JobRecord, TaskPool } from "./task-pool.js";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

const cleanUps = new Set<() => Promise<void>>();

/**
 * Runs `cleanUp` before a signal ends the process, until the returned function is called. A program that listens
 * for the signal itself is not about to end, and decides for itself.
 */
function beforeInterrupt(cleanUp: () => Promise<void>): () => void {
  if (cleanUps.size === 0) for (const signal of SIGNALS) process.prependListener(signal, onSignal);
  cleanUps.add(cleanUp);
  return () => {
    cleanUps.delete(cleanUp);
    if (cleanUps.size === 0) stopListening();
  };
}

function stopListening(): void {
  for (const signal of SIGNALS) process.off(signal, onSignal);
}

function onSignal(signal: NodeJS.Signals): void {
  if (process.listenerCount(signal) > 1) return;
  stopListening();
  void Promise.all(Array.from(cleanUps, (cleanUp) => cleanUp())).then(() =>
    process.kill(process.pid, signal),
  );
}

const MAX_BEAT_MILLISECONDS = 250;

/** What the staged directory holds. */
interface Staged extends StagedJob {
  readonly jobXml: Uint8Array;
  readonly splits: StoredSplits;
  /** Ends the guard over the directory. */
  readonly releaseStaging: () => Promise<void>;
}

/** Claims the output directory, which only one job can, and starts the tasks. */
export async function startLocalJob(
  { id, directory, conf: submitted }: StagedJob,
  context: RunnerContext,
  releaseStaging: () => Promise<void>,
): Promise<RunningJob> {
  const { stores, observer } = context;
  const staging = await stores.of(directory);
  // The staged file lacks the delegation token, which tasks need to reach HDFS.
  const jobXml = Buffer.from(submitted.toXml());
  const conf = Configuration.fromXml(jobXml);
  const splits = await readSplitFiles(staging, directory, observer.signal);
  const settings = localSettings(conf);
  const outputName = conf.get(Key.outputDir);
  const output = outputName === undefined ? undefined : qualify(outputName, conf);
  const committer = output && new FileOutputCommitter(await stores.of(output), output, conf);
  await committer?.setupJob(id);
  return new LocalJob({ id, directory, conf, jobXml, splits, releaseStaging }, settings, committer, context);
}

class LocalJob implements RunningJob {
  readonly id: string;
  readonly ended: Promise<void>;
  private state: JobState = "RUNNING";
  private diagnostics = "";
  private readonly record: JobRecord;
  private readonly killer = new AbortController();
  private readonly warned = new Set<string>();
  private reaper: Reaper | undefined;
  private pool: TaskPool | undefined;

  constructor(
    private readonly staged: Staged,
    private readonly settings: LocalSettings,
    private readonly committer: FileOutputCommitter | undefined,
    private readonly context: RunnerContext,
  ) {
    this.id = staged.id;
    this.record = new JobRecord({ map: staged.splits.count, reduce: settings.reducers });
    const stopGuarding = beforeInterrupt(() => this.kill());
    this.ended = this.runToEnd().finally(stopGuarding);
  }

  async status(): Promise<JobStatus> {
    const { id, state, diagnostics, record } = this;
    const done = state === "SUCCEEDED" ? { progress: 1 } : {};
    return {
      id,
      name: this.staged.conf.get(Key.jobName, ""),
      state,
      maps: { ...record.phaseStatus("map"), ...done },
      reduces: { ...record.phaseStatus("reduce"), ...done },
      diagnostics,
    };
  }

  async counters(): Promise<Counters> {
    return this.record.counters.toJSON();
  }

  async *logs(): AsyncIterable<TaskLog> {
    yield* [...this.record.logs];
  }

  kill(): Promise<void> {
    this.killer.abort();
    return this.ended;
  }

  /** The state changes last, so whoever sees the end finds no process and no temporary file. */
  private async runToEnd(): Promise<void> {
    const { directory } = this.staged;
    let state: JobState = "SUCCEEDED";
    try {
      await this.run(this.killer.signal);
    } catch (error) {
      state = this.killer.signal.aborted ? "KILLED" : "FAILED";
      this.diagnostics = state === "KILLED" ? "The job was killed." : messageOf(namingLimit(error));
      await this.tidy(async () => this.pool?.stopWorkers());
      await this.tidy(async () => this.committer?.abortJob());
      await this.tidy(async () => this.pool?.runStep("abortJob"));
      await this.tidy(async () => this.pool?.stopWorkers());
    }
    await this.tidy(async () =>
      (await this.context.stores.of(directory)).delete(directory, { recursive: true }),
    );
    await Promise.all([this.reaper?.finish(), this.staged.releaseStaging()]);
    this.state = state;
  }

  private async run(signal: AbortSignal): Promise<void> {
    const pool = (this.pool = await this.preparePool(signal));
    await pool.runStep("setupJob", signal);
    const spills = await pool.runPhase("map", this.mapWorks(), signal);
    await pool.runPhase(
      "reduce",
      new Array<Work>(this.settings.reducers).fill({ step: "reduce", spills }),
      signal,
    );
    // Nothing that a task left running may write once the output is final.
    await pool.stopWorkers();
    await this.committer?.commitJob();
    await pool.runStep("commitJob", signal);
    await pool.stopWorkers();
    signal.throwIfAborted();
    await this.committer?.markSuccess();
    const excess = excessCounters(this.record.counters.toJSON(), this.staged.conf);
    if (excess !== undefined) this.warnOnce(excess);
  }

  private *mapWorks(): Iterable<Work> {
    for (const input of mapInputs(this.staged.splits, this.staged.conf)) yield { step: "map", input };
  }

  private async preparePool(signal: AbortSignal): Promise<TaskPool> {
    const { settings, committer, record } = this;
    const { conf, jobXml } = this.staged;
    const { stores, observer } = this.context;
    const scratch = await makeScratch(settings.localDirectory, this.id);
    const reaper = (this.reaper = new Reaper([scratch]));
    await mkdir(join(scratch, "shared"));
    const links = await localizeCache(conf, stores, join(scratch, "cache"), signal);
    const { timeout, sortBytes } = settings;
    const setup = {
      jobXml,
      scratch,
      links,
      moduleFile: conf.get(Key.jobKind) === "module" ? links.get(MODULE_FILE) : undefined,
      suppliedRoots: stores.supplied.map(({ root }) => root.toString()),
      sortBytes,
      beatMilliseconds: timeout > 0 ? Math.min(timeout / 10, MAX_BEAT_MILLISECONDS) : MAX_BEAT_MILLISECONDS,
    };
    return new TaskPool({
      jobId: this.id,
      settings,
      worker: { setup, stores, reaper, timeout, onWarning: (warning) => this.warnOnce(warning) },
      committer,
      moduleCommits: conf.getTrimmedStrings(Key.moduleParts).includes("committer"),
      record,
      observer,
    });
  }

  private warnOnce(warning: Warning): void {
    if (this.warned.has(warning.message)) return;
    this.warned.add(warning.message);
    this.context.observer.onWarning?.(warning);
  }

  private async tidy(step: () => Promise<unknown>): Promise<void> {
    await step().catch((error: unknown) => {
      this.warnOnce({ code: "CLEANUP_FAILED", message: `cleaning up after ${this.id}: ${messageOf(error)}` });
    });
  }
}

/** Hadoop's limits also count the 8 counters, in 3 groups, that it keeps of the shuffle and the formats. */
function excessCounters(counters: Counters, conf: Configuration): Warning | undefined {
  const groups = Object.entries(counters).filter(
    ([name]) => !name.startsWith("org.apache.hadoop.mapreduce."),
  );
  const total = groups.reduce((sum, [, values]) => sum + Object.keys(values).length, 0);
  const [key, count] =
    [
      [Key.countersMax, total + 8, 120] as const,
      ["mapreduce.job.counters.groups.max", groups.length + 3, 50] as const,
    ].find(([key, count, usual]) => count > (Number(conf.get(key)) || usual)) ?? [];
  if (key === undefined) return undefined;
  const message = `the job has more counters than ${key} allows, so Hadoop would fail it. Use fewer, or have the cluster's limit raised to ${count}.`;
  return { code: "TOO_MANY_COUNTERS", message };
}

async function makeScratch(parent: string, jobId: string): Promise<string> {
  try {
    await mkdir(parent, { recursive: true });
    return await mkdtemp(resolve(parent, `splitwright-${jobId}-`));
  } catch (error) {
    throw new SplitwrightError("IO_ERROR", `cannot make a directory in ${parent}: ${systemCause(error)}.`, {
      cure: "Set mapreduce.cluster.local.dir to another place.",
    });
  }
}

/** Each map's input, in task order. The splits of a file add up to its planned length, which tasks then check. */
function* mapInputs(splits: StoredSplits, conf: Configuration): Generator<TaskInput> {
  const ends = new Map<string, number>();
  for (const { split } of splits) {
    for (const { path, start, length } of split === undefined ? [] : partsOf(split)) {
      ends.set(path, Math.max(ends.get(path) ?? 0, start + length));
    }
  }
  // NLine's splits stop one byte short of their file.
  const shortfall = plannerNamed(conf.get(Key.jobPlanner))?.inputFormat?.cuts === "lines" ? 1 : 0;
  const ranged = ({ path, start, length }: FilePart): RecordRange => ({
    // A saved listing may spell its paths without a scheme.
    path: qualify(path, conf).toString(),
    start,
    length,
    fileLength: ends.get(path)! + shortfall,
  });
  for (const { split, body } of splits) {
    yield split === undefined
      ? { custom: JSON.parse(new WireReader(body, "job.split").text()) }
      : { parts: partsOf(split).map(ranged) };
  }
}

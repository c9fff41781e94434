import { setMaxListeners } from "node:events";
import { maskText } from "../../core/config/secrets.js";
import { codeOf, messageOf, SplitwrightError, type ErrorCode } from "../../core/support/errors.js";
import { plural, printable } from "../../core/support/format.js";
import type { Observer } from "../../core/support/observer.js";
import { taskIdOf, type FileOutputCommitter } from "../../task/committer.js";
import { CounterTable, JOB_COUNTERS } from "../../task/reporter.js";
import type { PhaseStatus, TaskLog } from "../runner.js";
import type { Attempt, AttemptResult, CommitterStep, Work } from "./messages.js";
import type { LocalSettings, Phase } from "./local-settings.js";
import { WorkerProcess, type WorkerOptions } from "./worker-process.js";

const SHOWN_LOG_LINES = 20;
const KEPT_LOGS = 1000;
/** Another attempt would meet the same input and settings. */
const FATAL_CODES: readonly (string | undefined)[] = [
  "CLASS_MISMATCH",
  "DAMAGED_INPUT",
  "INPUT_CHANGED",
  "INPUT_NOT_READ",
  "RECORD_TOO_LONG",
  "UNSPLITTABLE_INPUT",
  "UNSUPPORTED_CLASS",
  "UNSUPPORTED_CODEC",
] satisfies ErrorCode[];

/** What a job shows of itself while it runs. */
export class JobRecord {
  readonly counters = new CounterTable();
  readonly logs: TaskLog[] = [];
  readonly completed = { map: 0, reduce: 0 };
  /** How far each running task is, by its number. */
  readonly running = { map: new Map<number, number>(), reduce: new Map<number, number>() };

  constructor(readonly totals: Readonly<Record<Phase, number>>) {}

  phaseStatus(phase: Phase): PhaseStatus {
    const [total, completed] = [this.totals[phase], this.completed[phase]];
    const partial = [...this.running[phase].values()].reduce((sum, fraction) => sum + fraction, 0);
    return { total, completed, progress: (completed + partial) / (total || 1) };
  }
}

export interface PoolOptions {
  readonly jobId: string;
  readonly settings: LocalSettings;
  readonly worker: WorkerOptions;
  readonly committer: FileOutputCommitter | undefined;
  readonly moduleCommits: boolean;
  readonly record: JobRecord;
  readonly observer: Observer;
}

/** Runs tasks on worker processes, tries again when they fail, and commits those that succeed. */
export class TaskPool {
  /** Each is warned of once, so that the retries do not bury the failure. */
  private readonly retriedCauses = new Set<string>();
  private readonly idle: WorkerProcess[] = [];

  constructor(private readonly options: PoolOptions) {}

  /** Returns every task's spills, in task order. The first task to run out of attempts stops the others. */
  async runPhase(phase: Phase, works: Iterable<Work>, killed: AbortSignal): Promise<string[]> {
    const failed = new AbortController();
    const signal = AbortSignal.any([killed, failed.signal]);
    setMaxListeners(0, signal);
    const queue = works[Symbol.iterator]();
    const spills: (readonly string[])[] = [];
    const runSlot = async (): Promise<void> => {
      for (let next; !signal.aborted && !(next = queue.next()).done;) {
        const partition = spills.push([]) - 1;
        spills[partition] = await this.runTask(phase, partition, next.value, signal);
      }
    };
    const length = Math.min(this.options.settings.slots[phase], this.options.record.totals[phase]);
    await Promise.all(Array.from({ length }, () => runSlot().catch((error: unknown) => failed.abort(error))));
    signal.throwIfAborted();
    return spills.flat();
  }

  /** Runs a step of the module's own committer, if it has one. */
  async runStep(step: CommitterStep, signal?: AbortSignal, task?: Attempt): Promise<void> {
    if (!this.options.moduleCommits) return;
    const attempt: Attempt = {
      id: this.attemptId("map", 0, 0),
      phase: "map",
      partition: 0,
      ...task,
      work: { step },
    };
    await this.runAttempt(attempt, signal).catch((error: unknown) => {
      signal?.throwIfAborted();
      throw new SplitwrightError("COMMITTER_FAILED", `The committer's ${step} failed: ${messageOf(error)}`);
    });
  }

  async stopWorkers(): Promise<void> {
    await Promise.all(this.idle.splice(0).map((worker) => worker.stop()));
  }

  private async runTask(
    phase: Phase,
    partition: number,
    work: Work,
    signal: AbortSignal,
  ): Promise<readonly string[]> {
    const { committer, record, settings, observer } = this.options;
    const noun = `${phase.toUpperCase()}S`;
    for (let tries = 1; ; tries++) {
      const id = this.attemptId(phase, partition, tries - 1);
      const attempt = { id, phase, partition, work, workPath: committer?.workPath(id).toString() };
      record.counters.add(JOB_COUNTERS, `TOTAL_LAUNCHED_${noun}`, 1);
      await committer?.setupTask(id);
      let result: AttemptResult;
      try {
        result = await this.runAttempt(attempt, signal);
      } catch (error) {
        signal.throwIfAborted();
        record.running[phase].delete(partition);
        record.counters.add(JOB_COUNTERS, `NUM_FAILED_${noun}`, 1);
        await committer?.abortTask(id);
        await this.runStep("abortTask", signal, attempt);
        if (tries >= settings.maxAttempts[phase] || FATAL_CODES.includes(codeOf(error))) {
          const task = `Task ${taskIdOf(id)}${describeInput(work)}`;
          throw new SplitwrightError(
            "TASK_FAILED",
            `${task} failed ${plural(tries, "time")}: ${messageOf(error)}`,
          );
        }
        const cause = messageOf(error).split("\n")[0];
        const message = `${id} failed and is tried again: ${cause}`;
        if (this.retriedCauses.has(cause)) observer.onTrace?.(message);
        else observer.onWarning?.({ code: "TASK_RETRIED", message });
        this.retriedCauses.add(cause);
        continue;
      }
      await committer?.commitTask(id);
      for (const row of result.counters) record.counters.add(...row);
      record.running[phase].delete(partition);
      record.completed[phase]++;
      return result.spills;
    }
  }

  /** A failure's message ends with the last lines that the attempt printed. */
  private async runAttempt(attempt: Attempt, signal?: AbortSignal): Promise<AttemptResult> {
    const { record, observer } = this.options;
    const worker = this.idle.pop() ?? new WorkerProcess(this.options.worker);
    let lastStatus = "";
    const onBeat = (fraction: number, status: string): void => {
      record.running[attempt.phase].set(attempt.partition, fraction);
      if (status !== lastStatus)
        observer.onTrace?.(`${attempt.id} status: ${printable((lastStatus = status))}`);
    };
    try {
      const result = await worker.run(attempt, onBeat, signal);
      this.keepLog(attempt, worker.takeLog());
      if (result.wornOut) await worker.stop();
      else this.idle.push(worker);
      return result;
    } catch (error) {
      const lines = this.keepLog(attempt, worker.takeLog()).slice(-SHOWN_LOG_LINES);
      await worker.stop();
      const log = lines.length === 0 ? "" : `\nThe end of its stderr:\n  ${lines.join("\n  ")}`;
      const { lastRecord } = worker;
      const place = lastRecord
        ? `\nThe last record that the mapper was given is at byte ${lastRecord.offset} of ${printable(lastRecord.path)}.`
        : "";
      throw new SplitwrightError(
        (codeOf(error) ?? "TASK_FAILED") as ErrorCode,
        shown(messageOf(error)) + place + log,
      );
    }
  }

  /** Returns the lines in a form fit for a terminal. */
  private keepLog({ id }: Attempt, text: string): string[] {
    const { record, observer } = this.options;
    if (text === "") return [];
    if (record.logs.push({ source: id, file: "stderr", text }) > KEPT_LOGS) record.logs.shift();
    const lines = text.trimEnd().split(/\r?\n/).map(shown);
    for (const line of lines) observer.onTrace?.(`${id}: ${line}`);
    return lines;
  }

  private attemptId(phase: Phase, partition: number, attempt: number): string {
    const job = this.options.jobId.replace(/^job/, "");
    return `attempt${job}_${phase[0]}_${String(partition).padStart(6, "0")}_${attempt}`;
  }
}

function shown(text: string): string {
  return printable(maskText(text).replaceAll("\t", "  "));
}

function describeInput(work: Work): string {
  if (work.step !== "map" || !("parts" in work.input) || work.input.parts.length === 0) return "";
  const [{ path, start, length }, ...others] = work.input.parts;
  return ` (${printable(path)}:${start}+${length}${others.length > 0 ? ` and ${others.length} more` : ""})`;
}

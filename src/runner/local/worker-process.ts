import { fork, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Key } from "../../core/config/keys.js";
import type { Stores } from "../../fs/stores.js";
import { messageOf, SplitwrightError, type ErrorCode } from "../../core/support/errors.js";
import type { Warning } from "../../core/support/observer.js";
import { packageFile } from "../../support/package-file.js";
import type { Reporter } from "../../task/reporter.js";
import type { Attempt, AttemptResult, FromWorker, ToWorker, WorkerSetup } from "./messages.js";
import type { Reaper } from "./reaper.js";
import { StoreServer } from "./store-server.js";
import { namingLimit, takeLogTail, TICK_MILLISECONDS, trimLog, Watchdog } from "./supervision.js";

export interface WorkerOptions {
  readonly setup: WorkerSetup;
  readonly stores: Stores;
  readonly reaper: Reaper;
  /** How long a task may show no sign of life; 0 for ever. */
  readonly timeout: number;
  readonly onWarning: (warning: Warning) => void;
}

export type BeatListener = (fraction: number, status: string) => void;

/** A worker, with whatever it starts, in a process group of its own, so that one signal ends them all. */
export class WorkerProcess {
  /** How far a map had read when it failed. */
  lastRecord: Reporter["lastRecord"];
  private readonly child: ChildProcess;
  private readonly server: StoreServer;
  private readonly log: number;
  /** Says how it ended. */
  private readonly exited: Promise<string>;
  private ending: string | undefined;
  private listener: ((message: FromWorker | undefined) => void) | undefined;

  constructor(private readonly options: WorkerOptions) {
    const { setup, reaper } = options;
    // A file, unlike a pipe, has a crashing task's last words and never makes it wait.
    const logFile = join(setup.scratch, "log");
    this.log = openSync(logFile, "a+");
    rmSync(logFile);
    this.server = new StoreServer(options.stores);
    this.child = fork(packageFile("dist/runner/local/worker.js"), {
      detached: true,
      execArgv: [],
      serialization: "advanced",
      stdio: ["ignore", this.log, this.log, "ipc"],
    });
    if (this.child.pid !== undefined) reaper.watch(this.child.pid);
    this.exited = once(this.child, "exit")
      .then(
        ([status, signal]) => (signal ? `was killed by ${signal}` : `exited with status ${status}`),
        (error: unknown) => `did not start: ${messageOf(namingLimit(error)).replace(/\.$/, "")}`,
      )
      .then((how) => {
        this.ending = how;
        this.listener?.(undefined);
        return how;
      });
    this.child.on("message", (message: FromWorker) => {
      if (message.type === "call") void this.server.answer(message).then((reply) => this.send(reply));
      else if (message.type === "warning") options.onWarning(message.warning);
      else this.listener?.(message);
    });
    this.send({ type: "setup", setup });
  }

  /** Once this has rejected, the process is fit only to be stopped. */
  async run(attempt: Attempt, onBeat: BeatListener, signal?: AbortSignal): Promise<AttemptResult> {
    signal?.throwIfAborted();
    const { timeout } = this.options;
    let timer: NodeJS.Timeout | undefined;
    let onAbort = (): void => {};
    try {
      return await new Promise((resolve, reject) => {
        const fail = (code: ErrorCode, message: string): void => reject(new SplitwrightError(code, message));
        const watchdog = new Watchdog(timeout);
        timer = setInterval(() => {
          try {
            trimLog(this.log);
          } catch (error) {
            reject(namingLimit(error));
          }
          if (!watchdog.tick()) return;
          fail(
            "TASK_TIMED_OUT",
            `timed out after ${timeout / 1000} s without reading, writing or reporting anything. ` +
              `Have it report progress, or raise ${Key.taskTimeout}.`,
          );
        }, TICK_MILLISECONDS);
        signal?.addEventListener("abort", (onAbort = () => reject(signal.reason)));
        this.listener = (message) => {
          if (message === undefined) fail("TASK_CRASHED", `its process ${this.ending}.`);
          else if (message.type === "done") resolve(message.result);
          else if (message.type === "failed") {
            this.lastRecord = message.lastRecord;
            fail((message.failure.code ?? "TASK_FAILED") as ErrorCode, message.failure.message);
          } else if (message.type === "beat") {
            watchdog.beat();
            onBeat(message.fraction, message.status);
          }
        };
        if (this.ending === undefined) this.send({ type: "attempt", attempt });
        else this.listener(undefined);
      });
    } finally {
      clearInterval(timer);
      signal?.removeEventListener("abort", onAbort);
      this.listener = undefined;
    }
  }

  /** The end of what was printed since the last call. */
  takeLog(): string {
    return takeLogTail(this.log).toString();
  }

  async stop(): Promise<void> {
    const group = this.child.pid;
    if (group !== undefined) {
      killGroup(group);
      await this.exited;
      this.options.reaper.forget(group);
    }
    closeSync(this.log);
    await this.server.close();
  }

  /** A worker that cannot be reached has exited, which is reported. */
  private send(message: ToWorker): void {
    this.child.send?.(message, () => {});
  }
}

function killGroup(group: number): void {
  try {
    process.kill(-group, "SIGKILL");
  } catch {
    // All of it has ended already.
  }
}

// What keeps a task from taking unbounded time or disk.

import { fstatSync, ftruncateSync, readSync, writeSync } from "node:fs";
import { codeOf, messageOf, SplitwrightError } from "../../core/support/errors.js";

const FEWER_TASKS = "lower mapreduce.local.map.tasks.maximum and mapreduce.local.reduce.tasks.maximum";

/** By the system's error code: which limit was reached, and the cure. */
const LIMITS = new Map([
  ["EMFILE", ["too many files are open", `Raise ulimit -n, or ${FEWER_TASKS}.`]],
  ["ENFILE", ["the system has too many files open", `Raise fs.file-max, or ${FEWER_TASKS}.`]],
  ["EAGAIN", ["no more processes can be started", `Raise ulimit -u, or ${FEWER_TASKS}.`]],
  ["ENOMEM", ["the system has no memory left", `Lower mapreduce.task.io.sort.mb, or ${FEWER_TASKS}.`]],
  [
    "E2BIG",
    [
      "the job's settings do not fit in a command's environment",
      "Set stream.jobconf.truncate.limit, for example to 20000.",
    ],
  ],
]);

/** An error that names the limit and its cure, if `error` is the system's word for one. Otherwise `error` itself. */
export function namingLimit(error: unknown): unknown {
  const code = codeOf(error) ?? "";
  if (["ENOSPC", "EDQUOT"].includes(code)) {
    return new SplitwrightError("DISK_FULL", `a disk is full (${messageOf(error)}).`, {
      cure: "Free some space, or move the output or mapreduce.cluster.local.dir to a larger disk.",
    });
  }
  const isAllocation = error instanceof RangeError && error.message === "Array buffer allocation failed";
  const [limit, cure] = LIMITS.get(isAllocation ? "ENOMEM" : code) ?? [];
  return limit === undefined
    ? error
    : new SplitwrightError("SYSTEM_LIMIT", `${limit} (${messageOf(error)}).`, { cure });
}

export const TICK_MILLISECONDS = 100;
/** A longer gap between ticks means that this process was suspended, and heard nothing because of that. */
const LONGEST_TICK_MILLISECONDS = 500;
/** Added to the time-out until a task first reports, so that a slow start of Node is not held against it. */
const START_MILLISECONDS = 10_000;

/** Measures a task's silence in the time during which the runner was listening. */
export class Watchdog {
  private lastTick = performance.now();
  private silence = -START_MILLISECONDS;

  /** A time-out of 0 or less never passes. */
  constructor(private readonly timeout: number) {}

  beat(): void {
    this.silence = 0;
    this.lastTick = performance.now();
  }

  /** Call it every `TICK_MILLISECONDS`. True once the time-out has passed. */
  tick(): boolean {
    const now = performance.now();
    this.silence += Math.min(now - this.lastTick, LONGEST_TICK_MILLISECONDS);
    this.lastTick = now;
    return this.timeout > 0 && this.silence >= this.timeout;
  }
}

const LOG_TAIL_BYTES = 16 * 1024;
const MAX_LOG_BYTES = 1 << 20;

/** Empties a log, which is open for reading and appending, and returns its end. */
export function takeLogTail(log: number): Buffer {
  const { size } = fstatSync(log);
  const tail = Buffer.alloc(Math.min(size, LOG_TAIL_BYTES));
  if (size === 0) return tail;
  const length = readSync(log, tail, 0, tail.length, size - tail.length);
  ftruncateSync(log);
  return tail.subarray(0, length);
}

/** Cuts a long log down to the end that is shown. */
export function trimLog(log: number): void {
  if (fstatSync(log).size > MAX_LOG_BYTES) writeSync(log, takeLogTail(log));
}

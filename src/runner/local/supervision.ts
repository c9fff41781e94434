// What keeps a task from taking unbounded time or disk.

import { fstatSync, ftruncateSync, readSync, writeSync } from "node:fs";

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

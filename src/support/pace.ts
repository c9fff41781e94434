import { setImmediate } from "node:timers/promises";

const TURN_EVERY_MS = 40;

/** Lets the event loop turn during long work, so that signals, timers and progress are heard. */
export class Pace {
  private nextTurn = performance.now() + TURN_EVERY_MS;

  constructor(private readonly signal?: AbortSignal) {}

  /** Reads the clock, so ask once in thousands of rows. */
  due(): boolean {
    return performance.now() >= this.nextTurn;
  }

  /** Throws if the work was aborted meanwhile. */
  async turn(): Promise<void> {
    await setImmediate();
    this.signal?.throwIfAborted();
    this.nextTurn = performance.now() + TURN_EVERY_MS;
  }
}

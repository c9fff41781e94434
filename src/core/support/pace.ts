const TURN_EVERY_MS = 40;
const SLICE_ROWS = 2 ** 14;

/** A browser has no `setImmediate`, and in Node a timer would wait for a millisecond. */
const schedule: (resume: () => void) => unknown = globalThis.setImmediate ?? setTimeout;

/** Lets the event loop turn during long work, so that signals, timers and progress are heard. */
export class Pace {
  private nextTurn = performance.now() + TURN_EVERY_MS;
  private rowsSinceClock = 0;

  constructor(private readonly signal?: AbortSignal) {}

  /** Reads the clock, so ask once in thousands of rows. */
  due(): boolean {
    return performance.now() >= this.nextTurn;
  }

  /** As `due`, for a loop whose steps vary. It reads the clock only once thousands of `rows` have added up. */
  dueAfter(rows: number): boolean {
    if ((this.rowsSinceClock += rows + 1) < SLICE_ROWS) return false;
    this.rowsSinceClock = 0;
    return this.due();
  }

  /** Throws if the work was aborted meanwhile. */
  async turn(): Promise<void> {
    await new Promise<void>((resume) => schedule(resume));
    this.signal?.throwIfAborted();
    this.nextTurn = performance.now() + TURN_EVERY_MS;
  }

  /** Does one step that cannot be sliced, and then lets the event loop turn if that is due. */
  async step<Result>(work: () => Result): Promise<Result> {
    const result = work();
    if (this.due()) await this.turn();
    return result;
  }

  /** Hands `work` the rows from 0 up to `count`, some thousands at a time, with turns in between. */
  async inSlices(count: number, work: (from: number, to: number) => void): Promise<void> {
    for (let from = 0; from < count; from += SLICE_ROWS) {
      if (this.due()) await this.turn();
      work(from, Math.min(count, from + SLICE_ROWS));
    }
  }
}

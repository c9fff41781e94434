import { SplitwrightError } from "../core/support/errors.js";

export const TASK_COUNTERS = "org.apache.hadoop.mapreduce.TaskCounter";
export const JOB_COUNTERS = "org.apache.hadoop.mapreduce.JobCounter";
export const INPUT_COUNTERS = "org.apache.hadoop.mapreduce.lib.input.FileInputFormatCounter";
export const OUTPUT_COUNTERS = "org.apache.hadoop.mapreduce.lib.output.FileOutputFormatCounter";

export type CounterRow = readonly [group: string, name: string, amount: number];

export class CounterTable {
  private readonly groups = new Map<string, Map<string, number>>();

  add(group: string, name: string, amount: number): void {
    let counters = this.groups.get(group);
    if (counters === undefined) this.groups.set(group, (counters = new Map()));
    counters.set(name, (counters.get(name) ?? 0) + amount);
  }

  get(group: string, name: string): number {
    return this.groups.get(group)?.get(name) ?? 0;
  }

  rows(): CounterRow[] {
    return [...this.groups].flatMap(([group, counters]) =>
      Array.from(counters, ([name, amount]) => [group, name, amount] as const),
    );
  }

  toJSON(): Record<string, Record<string, number>> {
    return Object.fromEntries(
      Array.from(this.groups, ([group, named]) => [group, Object.fromEntries(named)]),
    );
  }
}

const MAX_STRIDE = 64;

/** A task's counters and signs of life. Its methods can be passed around on their own. */
export class Reporter {
  readonly counters = new CounterTable();
  status = "";
  /** How much of the task is done, from 0 to 1. */
  fraction: () => number = () => 0;
  /** The last record that the mapper was given, which a failure names. */
  lastRecord: { readonly path: string; offset: number } | undefined;

  private countdown = 1;
  private stride = 1;
  private lastLook = 0;
  private lastBeat = 0;

  constructor(
    private readonly beatMilliseconds: number,
    private readonly onBeat: (reporter: Reporter) => void,
  ) {}

  /** `progress` for every record: while records come fast, it looks at the clock only now and then. */
  readonly tick = (): void => {
    if (--this.countdown <= 0) this.progress();
  };

  readonly progress = (): void => {
    const now = Date.now();
    this.countdown = this.stride = now === this.lastLook ? Math.min(2 * this.stride, MAX_STRIDE) : 1;
    this.lastLook = now;
    if (Math.abs(now - this.lastBeat) < this.beatMilliseconds) return;
    this.lastBeat = now;
    this.onBeat(this);
  };

  readonly count = (group: string, name: string, amount: number = 1): void => {
    if (typeof group !== "string" || typeof name !== "string" || !Number.isInteger(amount)) {
      throw new SplitwrightError(
        "BAD_COUNTER",
        "count takes a group, a name and a whole number, in that order.",
      );
    }
    this.counters.add(group, name, amount);
    this.tick();
  };

  readonly setStatus = (status: string): void => {
    this.status = String(status);
    this.progress();
  };

  /** Adds to Hadoop's own task counters, by name. */
  countTask(amounts: Record<string, number>): void {
    for (const [name, amount] of Object.entries(amounts)) this.counters.add(TASK_COUNTERS, name, amount);
  }
}

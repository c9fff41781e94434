import { cpus, totalmem } from "node:os";

export interface Timing {
  /** Milliseconds. */
  readonly median: number;
  readonly min: number;
  readonly max: number;
}

export function timingOf(samples: readonly number[]): Timing {
  const sorted = samples.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  const median = (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
  return { median, min: sorted[0], max: sorted[sorted.length - 1] };
}

export interface RaceOptions {
  readonly rounds?: number;
  /** Rounds that come first, and are not timed. */
  readonly warmUps?: number;
  /** Runs after each task, outside the timing. */
  readonly between?: () => unknown;
}

/** Times each task once in every round. The tasks take turns, so that a slow spell of the machine falls on all alike. */
export async function race<Name extends string>(
  tasks: Record<Name, () => unknown>,
  { rounds = 7, warmUps = 2, between }: RaceOptions = {},
): Promise<Record<Name, Timing>> {
  const { Bench } = await import("tinybench");
  const names = Object.keys(tasks) as Name[];
  const samples = names.map((): number[] => []);
  for (let round = -warmUps; round < rounds; round++) {
    for (const [index, name] of names.entries()) {
      const bench = new Bench({ time: 0, iterations: 1, warmup: false, throws: true });
      const [{ result }] = await bench.add(name, async () => await tasks[name](), { async: true }).run();
      if (round >= 0 && result.state === "completed") samples[index].push(result.latency.mean);
      await between?.();
    }
  }
  return Object.fromEntries(names.map((name, index) => [name, timingOf(samples[index])])) as Record<
    Name,
    Timing
  >;
}

export function milliseconds(value: number): string {
  return value >= 100 ? Math.round(value).toLocaleString("en") : value.toPrecision(value >= 1 ? 3 : 2);
}

export function describeMachine(): string {
  const memory = Math.round(totalmem() / 2 ** 30);
  const model = cpus()[0]?.model.trim() ?? "unknown processor";
  return `${model}, ${cpus().length} cores, ${memory} GiB, Node ${process.versions.node}`;
}

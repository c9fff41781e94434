import { cpus, totalmem } from "node:os";
import { Bench } from "tinybench";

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

/**
 * Times each task `rounds` times, after `warmUps` untimed rounds. The tasks take turns, so that a slow
 * spell of the machine falls on all of them alike. `between` runs after each, outside the timing.
 */
export async function race<Name extends string>(
  tasks: Record<Name, () => unknown>,
  { rounds = 7, warmUps = 2, between = (): unknown => undefined } = {},
): Promise<Record<Name, Timing>> {
  const names = Object.keys(tasks) as Name[];
  const samples = names.map((): number[] => []);
  for (let round = -warmUps; round < rounds; round++) {
    const bench = new Bench({ time: 0, iterations: 1, warmup: false, throws: true });
    for (const name of names) {
      bench.add(name, async () => await tasks[name](), {
        async: true,
        afterEach: async () => void (await between()),
      });
    }
    for (const [index, { result }] of (await bench.run()).entries()) {
      if (round >= 0 && result.state === "completed") samples[index].push(result.latency.mean);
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

export function withSpread({ median, min, max }: Timing): string {
  if (min === max) return milliseconds(median);
  return `${milliseconds(median)} (${milliseconds(min)}-${milliseconds(max)})`;
}

export function verdict(met: boolean): string {
  return met ? "met" : "MISSED";
}

export function machine(): string {
  const memory = Math.round(totalmem() / 2 ** 30);
  return `${cpus()[0].model.trim()}, ${cpus().length} cores, ${memory} GiB, Node ${process.versions.node}`;
}

/** Prints a Markdown table, so that results can be pasted into the docs. */
export function printTable(header: readonly string[], rows: readonly (readonly string[])[]): void {
  const widths = header.map((title, column) =>
    Math.max(title.length, ...rows.map((row) => row[column].length)),
  );
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`;
  console.log(
    [line(header), line(widths.map((width) => "-".repeat(width))), ...rows.map(line), ""].join("\n"),
  );
}

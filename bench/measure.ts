import { milliseconds, type Timing } from "../src/bench/race.js";

export { describeMachine, milliseconds, race, timingOf, type Timing } from "../src/bench/race.js";

export function withSpread({ median, min, max }: Timing): string {
  if (min === max) return milliseconds(median);
  return `${milliseconds(median)} (${milliseconds(min)}-${milliseconds(max)})`;
}

export function verdict(met: boolean): string {
  return met ? "met" : "MISSED";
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

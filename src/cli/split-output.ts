import { fstatSync } from "node:fs";
import type { Option } from "commander";
import { partsOf, type Split } from "../plan/split-plan.js";
import type { Observer } from "../support/observer.js";
import { choiceOption } from "./options.js";
import { printAll } from "./terminal.js";

export type OutputFormat = "summary" | "json" | "jsonl" | "csv";

/** A split of a class that only its own Java code can read. */
export interface OpaqueSplit {
  readonly className: string;
  readonly length: number;
  readonly hosts: readonly string[];
}

const CSV_COLUMNS = ["task", "path", "start", "length", "hosts", "cachedHosts"];

export function formatOption(): Option {
  return choiceOption("--format <name>", "what to print", ["summary", "json", "jsonl", "csv"]).default(
    "summary",
  );
}

/** Streams splits in task order. JSON puts them under `splits`, after the members of `head`. */
export async function printSplits(
  all: Iterable<Split | OpaqueSplit>,
  format: Exclude<OutputFormat, "summary">,
  head: { readonly count: number },
  { signal, onProgress }: Observer,
): Promise<void> {
  function* counted(): Iterable<Split | OpaqueSplit> {
    let done = 0;
    for (const split of all) {
      yield split;
      if (++done % 4096 === 0) onProgress?.({ step: "printing", done, total: head.count, unit: "splits" });
    }
  }
  // What reads a pipe may be drawing on the same terminal.
  const splits = fstatSync(process.stdout.fd).isFile() ? counted() : all;

  function* jsonLines(): Iterable<string> {
    for (const split of splits) yield `${JSON.stringify(split)}\n`;
  }

  function* json(): Iterable<string> {
    yield `${JSON.stringify(head).slice(0, -1)},"splits":[`;
    let separator = "\n";
    for (const split of splits) {
      yield separator + JSON.stringify(split);
      separator = ",\n";
    }
    yield "\n]}\n";
  }

  await printAll(format === "csv" ? await csvRows(splits) : format === "json" ? json() : jsonLines(), signal);
}

/** One row for each part of a split. A cell that a spreadsheet would take for a formula gets a quote in front. */
async function csvRows(splits: Iterable<Split | OpaqueSplit>): Promise<Iterable<string>> {
  const { stringify } = await import("csv-stringify/sync");
  return (function* () {
    let rows: unknown[][] = [CSV_COLUMNS];
    let task = 0;
    for (const split of splits) {
      const cached = "cachedHosts" in split ? split.cachedHosts.join(" ") : "";
      const parts = "className" in split ? [{ path: "", start: "", length: split.length }] : partsOf(split);
      for (const { path, start, length } of parts)
        rows.push([task, path, start, length, split.hosts.join(" "), cached]);
      task++;
      if (rows.length < 500) continue;
      yield stringify(rows, { escape_formulas: true });
      rows = [];
    }
    yield stringify(rows, { escape_formulas: true });
  })();
}

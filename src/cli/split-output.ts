import { fstatSync } from "node:fs";
import type { Option } from "commander";
import type { TextChunk, TextFormat, TextOptions } from "../plan/split-text.js";
import type { Observer } from "../core/support/observer.js";
import { Pace } from "../core/support/pace.js";
import { choiceOption } from "./options.js";
import { print } from "./terminal.js";

export type PlanOutput = "summary" | TextFormat;

export function formatOption(): Option {
  return choiceOption("--format <name>", "what to print", ["summary", "json", "jsonl", "csv"]).default(
    "summary",
  );
}

/** Streams splits to standard output. JSON puts them under `splits`, after the members of `head`. */
export async function printSplits(
  textOf: (options: TextOptions) => AsyncIterable<TextChunk>,
  format: TextFormat,
  head: { readonly count: number },
  { signal, onProgress }: Observer,
): Promise<void> {
  // What reads a pipe may be drawing on the same terminal.
  const showsProgress = fstatSync(process.stdout.fd).isFile();
  // Writes to files and terminals are synchronous, and Ctrl-C needs a turn of the event loop.
  const pace = new Pace(signal);
  for await (const { text, done } of textOf({ format, head, escapesControls: process.stdout.isTTY })) {
    await print(text);
    if (!pace.due()) continue;
    if (showsProgress) onProgress?.({ step: "printing", done, total: head.count, unit: "splits" });
    await pace.turn();
  }
}

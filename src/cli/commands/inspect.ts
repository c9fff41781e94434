import type { Command } from "commander";
import { SizeHistogram, sizeLines, summaryRow } from "../../advice/summary.js";
import { readSplits } from "../../plan/split-directory.js";
import { META_FILE, SPLIT_FILE } from "../../core/plan/split-format.js";
import { CheckedSplits } from "../../plan/split-text.js";
import { formatBytes, printable } from "../../core/support/format.js";
import { addConfOptions, addExamples, inSession, type ConfFlags } from "../options.js";
import { formatOption, printSplits, type PlanOutput } from "../split-output.js";
import { print } from "../terminal.js";

interface Flags extends ConfFlags {
  readonly format: PlanOutput;
}

export function define(command: Command): void {
  addConfOptions(command)
    .argument("<dir>", `the directory that holds ${SPLIT_FILE} and ${META_FILE}`)
    .addOption(formatOption())
    .action(inspect);
  addExamples(command, "splitwright inspect out/splits --format jsonl");
}

function inspect(directory: string, { format, ...flags }: Flags): Promise<void> {
  return inSession(flags, async (session) => {
    const stored = await readSplits(directory, session);
    // This first pass also means that damaged files print nothing but their error.
    let histogram = new SizeHistogram();
    const checked = new CheckedSplits(
      stored,
      (length) => histogram.add(length),
      () => (histogram = new SizeHistogram()),
    );
    const { classes } = checked;
    if (format !== "summary") {
      const head = { classes: [...classes], bytes: histogram.bytes, count: stored.count };
      return printSplits((options) => checked.text(options), format, head, session);
    }
    const sizes = `${SPLIT_FILE} ${formatBytes(stored.splitBytes)}, ${META_FILE} ${formatBytes(stored.metaInfoBytes)}`;
    const classRows = [...classes].map((name) => summaryRow("Class", printable(name)));
    await print(`${[summaryRow("Stored as", sizes), ...classRows, ...sizeLines(histogram)].join("\n")}\n`);
  });
}

import type { Command } from "commander";
import { summarize } from "../../advice/summary.js";
import { tableFacts } from "../../advice/table-facts.js";
import { tinyTaskWarning } from "../../advice/findings/task-findings.js";
import { planSplits } from "../../plan/plan-splits.js";
import { DEFAULT_PLANNER } from "../../core/plan/planners/planner-list.js";
import { addExamples } from "../options.js";
import {
  addPlanOptions,
  inPlanSession,
  planOptions,
  rowsOption,
  whereOption,
  refuseToOverwrite,
  type PlanFlags,
} from "../plan-options.js";
import { formatOption, printSplits, type PlanOutput } from "../split-output.js";
import { print } from "../terminal.js";

interface Flags extends PlanFlags {
  readonly format: PlanOutput;
  readonly writeSplits?: string;
  readonly html?: string;
}

export function define(command: Command): void {
  addPlanOptions(command)
    .argument("[paths...]", "files, directories and globs; commas separate them too")
    .addOption(whereOption())
    .addOption(rowsOption())
    .addOption(formatOption())
    .option("--write-splits <dir>", "write job.split and job.splitmetainfo there")
    .option("--html <file>", "also write a report as one web page")
    .action(plan);
  addExamples(
    command,
    "splitwright plan examples/data",
    "splitwright plan 'hdfs://namenode:8020/logs/2026-*' --recursive --format jsonl",
    "splitwright plan --inventory fsck.txt.gz --planner combine -D mapreduce.input.fileinputformat.split.maxsize=1073741824",
  );
}

function plan(paths: string[], flags: Flags): Promise<void> {
  return inPlanSession(flags, async (session) => {
    if (flags.html !== undefined) await refuseToOverwrite("--html", flags.html, flags);
    const asked = planOptions(paths, flags, session);
    // Only Hadoop's planners have split files.
    const planner = asked.planner ?? (flags.writeSplits === undefined ? undefined : DEFAULT_PLANNER);
    const result = await planSplits({ ...asked, planner });
    const tiny = tinyTaskWarning(result, session.conf);
    if (tiny !== undefined) session.onWarning?.(tiny);
    if (flags.writeSplits !== undefined) {
      const { writeSplits } = await import("../../plan/split-directory.js");
      await writeSplits(result, flags.writeSplits, session);
      session.onTrace?.(`split files written to ${flags.writeSplits}`);
    }
    if (flags.html !== undefined) {
      const { inputName, planReport, writeReport } = await import("../report-file.js");
      const { analyseInSteps } = await import("../../advice/analysis.js");
      const page = planReport(await analyseInSteps(result, session), { input: inputName(paths, flags) });
      await writeReport(page, flags.html, session);
    }
    if (flags.format === "summary") return print(summarize(result, session.conf));
    const { inventory, count, skipped } = result;
    for (const note of inventory.notes) session.onWarning?.(note);
    const head = {
      planner: result.planner,
      ...(result.prediction && { prediction: result.prediction }),
      ...tableFacts(result),
      files: inventory.fileCount,
      bytes: inventory.totalBytes,
      count,
      skipped,
    };
    const { planText } = await import("../../plan/split-text.js");
    const usesKernel = flags.engine !== "ts";
    await printSplits((options) => planText(result, { ...options, usesKernel }), flags.format, head, session);
  });
}

import type { Command } from "commander";
import { analyseInSteps } from "../../advice/analysis.js";
import { explanationOf } from "../../advice/explain.js";
import { explanationText } from "../../advice/explanation-text.js";
import { sampleLayouts } from "../../advice/layout-sample.js";
import { withoutRepeats } from "../../advice/plan-findings.js";
import { readDirectories } from "../../core/inventory/directories.js";
import { planSplits } from "../../plan/plan-splits.js";
import {
  applyFailOn,
  failOnOption,
  printAdvice,
  textOrJsonOption,
  type AdviceFlags,
} from "../advice-output.js";
import { addExamples } from "../options.js";
import {
  addPlanOptions,
  inPlanSession,
  planOptions,
  rowsOption,
  whereOption,
  refuseToOverwrite,
} from "../plan-options.js";

interface Flags extends AdviceFlags {
  readonly html?: string;
  readonly all?: boolean;
}

export function define(command: Command): void {
  addPlanOptions(command)
    .argument("[paths...]", "files, directories and globs; commas separate them too")
    .addOption(whereOption())
    .addOption(rowsOption())
    .addOption(textOrJsonOption())
    .addOption(failOnOption())
    .option("--all", "show every finding and skipped entry, past one screen")
    .option("--html <file>", "also write a report as one web page")
    .action(explain);
  addExamples(
    command,
    "splitwright explain examples/data",
    "splitwright explain examples/events --where \"ts >= '2026-03-12 00:00:00Z' AND country = 'DE'\"",
    "splitwright explain /warehouse/clicks --inventory examples/warehouse.jsonl.gz --planner spark --conf spark.default.parallelism=64",
    "splitwright explain --inventory fsck.txt --planner mapred -D mapreduce.job.maps=500 --html plan.html",
  );
}

function explain(paths: string[], flags: Flags): Promise<void> {
  return inPlanSession(flags, async (session) => {
    if (flags.html !== undefined) await refuseToOverwrite("--html", flags.html, flags);
    const plan = await planSplits(planOptions(paths, flags, withoutRepeats(session)));
    // A saved listing may describe a store that is far away, or gone.
    const sample = flags.inventory === undefined ? await sampleLayouts(plan, session) : {};
    const analysis = await analyseInSteps(plan, session, sample);
    const explanation = explanationOf(analysis, await readDirectories(plan.inventory, session.signal));
    if (flags.html !== undefined) {
      const { inputName, planReport, writeReport } = await import("../report-file.js");
      await writeReport(
        planReport(analysis, { input: inputName(paths, flags) }, explanation),
        flags.html,
        session,
      );
    }
    await printAdvice(explanation, flags, (result) => explanationText(result, plan.skippedList, flags.all));
    applyFailOn(explanation.findings, flags);
  });
}

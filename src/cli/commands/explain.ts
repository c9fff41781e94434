import type { Command } from "commander";
import { explainPlan } from "../../advice/explain.js";
import { explanationText } from "../../advice/explanation-text.js";
import { planSplits } from "../../plan/plan-splits.js";
import type { Warning } from "../../support/observer.js";
import { printAdvice, textOrJsonOption, type AdviceFlags } from "../advice-output.js";
import { addExamples, addPlanOptions, inSession, planOptions } from "../options.js";

interface Flags extends AdviceFlags {
  readonly html?: string;
  readonly all?: boolean;
}

/** The planners' warnings that a finding repeats, with a cure. */
const SAID_BY_FINDINGS = ["KEY_NOT_READ", "NO_SIZE_CAP", "HOSTS_CAPPED"];

export function define(command: Command): void {
  addPlanOptions(command)
    .argument("[paths...]", "files, directories and globs; commas separate them too")
    .addOption(textOrJsonOption())
    .option("--all", "show every finding and skipped entry, past one screen")
    .option("--html <file>", "also write a report as one web page")
    .action(explain);
  addExamples(
    command,
    "splitwright explain examples/data",
    "splitwright explain --inventory fsck.txt --planner mapred -D mapreduce.job.maps=500 --html plan.html",
  );
}

function explain(paths: string[], flags: Flags): Promise<void> {
  return inSession(flags, async (session) => {
    const onWarning = (warning: Warning): void => {
      if (!SAID_BY_FINDINGS.includes(warning.code)) session.onWarning?.(warning);
    };
    const plan = await planSplits(planOptions(paths, flags, { ...session, onWarning }));
    if (flags.html !== undefined)
      await (await import("../report-file.js")).writeReport(plan, flags.html, session);
    await printAdvice(explainPlan(plan, session.conf), flags, (result) => explanationText(result, flags.all));
  });
}

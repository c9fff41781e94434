import type { Command } from "commander";
import { findingsAsText } from "../../advice/finding.js";
import { withoutRepeats } from "../../advice/plan-findings.js";
import type { RecordDigest } from "../../advice/record-tally.js";
import { summaryRow } from "../../advice/summary.js";
import { verifyPlan, type Verification } from "../../advice/verify.js";
import { planSplits } from "../../plan/plan-splits.js";
import { plural } from "../../core/support/format.js";
import { printAdvice, textOrJsonOption, type AdviceFlags } from "../advice-output.js";
import { addExamples } from "../options.js";
import { addPlannerOptions, inPlanSession, planOptions } from "../plan-options.js";

export function define(command: Command): void {
  addPlannerOptions(command)
    .argument("[paths...]", "files, directories and globs; commas separate them too")
    .addOption(textOrJsonOption())
    .action(verify);
  addExamples(
    command,
    "splitwright verify examples/data -D mapreduce.input.fileinputformat.split.maxsize=100",
  );
}

function verify(paths: string[], flags: AdviceFlags): Promise<void> {
  return inPlanSession(flags, async (session) => {
    const plan = await planSplits({
      ...planOptions(paths, flags, withoutRepeats(session, ["FIRST_LINE_DOUBLED"])),
      rows: false,
      readsTableLogs: flags.planner !== undefined,
    });
    const result = await verifyPlan(plan, session);
    if (!result.ok) process.exitCode = 1;
    await printAdvice(result, flags, verificationText);
  });
}

function verificationText({ ok, files, splits, bySplits, inOnePass, findings }: Verification): string {
  const tally = ({ records, digest }: RecordDigest): string =>
    `${plural(records, "record")}, digest ${digest}`;
  const lines = [
    summaryRow("Input", `${plural(files, "file")} in ${plural(splits, "split")}`),
    summaryRow("By splits", tally(bySplits)),
    summaryRow("In one pass", tally(inOnePass)),
    summaryRow("Result", ok ? "ok: every record is read exactly once" : "FAILED"),
  ];
  return `${lines.join("\n")}\n${findings.length > 0 ? `\n${findingsAsText(findings)}` : ""}`;
}

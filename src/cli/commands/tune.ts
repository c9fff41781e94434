import { Option, type Command } from "commander";
import { wrappedFindings } from "../../advice/finding-text.js";
import { settingsLine } from "../../advice/finding.js";
import { tuneSplits, type TuneTarget, type Tuning } from "../../advice/tune.js";
import { reservations } from "../../core/plan/prediction.js";
import { SplitwrightError } from "../../core/support/errors.js";
import { plural } from "../../core/support/format.js";
import { printAdvice, sizeOption, textOrJsonOption, type AdviceFlags } from "../advice-output.js";
import { addExamples } from "../options.js";
import { addPlanOptions, inPlanSession, planOptions, rowsOption, whereOption } from "../plan-options.js";

interface Flags extends AdviceFlags {
  readonly maps?: string;
  readonly splitSize?: number;
}

export function define(command: Command): void {
  addPlanOptions(command)
    .argument("[paths...]", "files, directories and globs; commas separate them too")
    .addOption(whereOption())
    .addOption(rowsOption())
    .addOption(new Option("--maps <count>", "the number of map tasks to aim at").conflicts("splitSize"))
    .addOption(sizeOption("--split-size <bytes>", "the size of a split to aim at, such as 512m"))
    .addOption(textOrJsonOption())
    .action(tune);
  addExamples(
    command,
    "splitwright tune examples/data --maps 8",
    "splitwright tune --inventory fsck.txt --planner mapred --split-size 512m --format json",
  );
}

function tune(paths: string[], flags: Flags): Promise<void> {
  return inPlanSession(flags, async (session) => {
    await printAdvice(
      await tuneSplits(targetOf(flags), planOptions(paths, flags, session)),
      flags,
      tuningText,
    );
  });
}

function targetOf({ maps, splitSize }: Flags): TuneTarget {
  if (maps !== undefined) {
    if (/^\d+$/.test(maps.trim())) return { maps: Number(maps) };
    throw new SplitwrightError("BAD_OPTION", `--maps ${maps} is not a count.`, {
      cure: "Write it in digits alone, such as 2000.",
    });
  }
  if (splitSize === undefined) {
    throw new SplitwrightError("BAD_OPTION", "tune needs a target.", {
      cure: "Give --maps N or --split-size BYTES.",
    });
  }
  return { splitSize };
}

function tuningText({ settings, splits, reached, planner, prediction, findings }: Tuning): string {
  const lead = reached ? "These settings give" : "The nearest settings give";
  const release = prediction?.release ? `, as in ${prediction.release}` : "";
  const head = `${lead} ${plural(splits, "split")} with the ${planner} planner${release}${reservations(prediction)}:\n  ${settingsLine(settings)}\n`;
  return findings.length > 0 ? `${head}\n${wrappedFindings(findings)}` : head;
}

import { Option, type Command } from "commander";
import { findingsAsText, hasErrors, worthReading, type Finding } from "../../advice/finding.js";
import { plural } from "../../core/support/format.js";
import {
  applyFailOn,
  failOnOption,
  printAdvice,
  textOrJsonOption,
  type AdviceFlags,
} from "../advice-output.js";
import { addJobOptions, jobOfFlags, type JobFlags } from "../job-options.js";
import { addExamples } from "../options.js";
import { inPlanSession } from "../plan-options.js";

export function define(command: Command): void {
  addJobOptions(command)
    .addOption(textOrJsonOption())
    .addOption(failOnOption())
    // Accepted, so that any line of `run` can be checked as it stands.
    .addOption(new Option("--detach").hideHelp())
    .addOption(new Option("--background").hideHelp())
    .action((paths: string[], flags: JobFlags & AdviceFlags) =>
      inPlanSession(flags, async (session) => {
        const findings = await jobOfFlags(paths, flags, session).init();
        const ok = !hasErrors(findings);
        if (!ok) process.exitCode = 1;
        await printAdvice(
          { ok, findings },
          flags,
          () => `${findingsAsText(worthReading(findings))}${verdict(findings)}\n`,
        );
        applyFailOn(findings, flags);
      }),
    );
  addExamples(command, "splitwright check -input examples/data -output lines -mapper cat -reducer 'wc -l'");
}

function verdict(findings: readonly Finding[]): string {
  const count = (wanted: string): string =>
    plural(findings.filter(({ severity }) => severity === wanted).length, wanted);
  const head = hasErrors(findings) ? "The job cannot run" : "The job can be submitted";
  return `${head}: ${count("error")}, ${count("warning")}.`;
}

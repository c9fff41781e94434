import { Option, type Command } from "commander";
import { findingsAsJson, findingsAsText, hasErrors, type Finding } from "../../advice/finding.js";
import { plural } from "../../support/format.js";
import { addJobOptions, jobOfFlags, type JobFlags } from "../job-options.js";
import { addExamples, choiceOption, inSession } from "../options.js";
import { print } from "../terminal.js";

export function define(command: Command): void {
  addJobOptions(command)
    .addOption(choiceOption("--format <name>", "what to print", ["text", "json"]).default("text"))
    .addOption(new Option("--detach").hideHelp())
    .addOption(new Option("--background").hideHelp())
    .action((paths: string[], flags: JobFlags) =>
      inSession(flags, async (session) => {
        const findings = await jobOfFlags(paths, flags, session).init();
        const ok = !hasErrors(findings);
        if (!ok) process.exitCode = 1;
        await print(
          flags.format === "json"
            ? `${JSON.stringify({ ok, findings: findingsAsJson(findings) }, null, 2)}\n`
            : `${findingsAsText(findings)}${ok ? "The job can be submitted" : "The job cannot run"}: ${tally(findings)}.\n`,
        );
      }),
    );
  addExamples(command, "splitwright check -input examples/data -output lines -mapper cat -reducer 'wc -l'");
}

function tally(findings: readonly Finding[]): string {
  const count = (wanted: string): string =>
    plural(findings.filter(({ severity }) => severity === wanted).length, wanted);
  return `${count("error")}, ${count("warning")}`;
}

import { Option, type Command } from "commander";
import { textOrJsonOption } from "../advice-output.js";
import { addJobOptions, jobOfFlags, type JobFlags } from "../job-options.js";
import { runJob, type RunVoice } from "../job-run.js";
import { addExamples } from "../options.js";
import { inPlanSession } from "../plan-options.js";
import { printMessage, printStatus } from "../terminal.js";

const VOICE: RunVoice = {
  print: printStatus,
  note: printStatus,
  refusal(findings) {
    printStatus(findings);
    printMessage("error", "the job was not submitted.");
  },
};

export function define(command: Command): void {
  addJobOptions(command)
    .option("--detach", "print the id of a YARN job and return, without waiting for it")
    .addOption(textOrJsonOption())
    .addOption(new Option("--background").hideHelp())
    .action((paths: string[], flags: JobFlags) =>
      inPlanSession(flags, (session) =>
        runJob(jobOfFlags(paths, flags, { ...session, ...VOICE }), flags, VOICE),
      ),
    );
  addExamples(
    command,
    "splitwright run -input examples/data -output lines -mapper cat -reducer 'wc -l'",
    "splitwright run --job examples/wordcount.ts -input examples/data -output counts",
    "splitwright run --runner yarn --jar app.jar --mapper-class my.Mapper -input /in -output /out --detach",
  );
}

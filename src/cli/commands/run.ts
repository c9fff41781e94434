import { Option, type Command } from "commander";
import { findingsAsText } from "../../advice/finding.js";
import { PreflightError } from "../../job/job-findings.js";
import type { Job } from "../../job/job.js";
import { runnerNameOf } from "../../job/runners.js";
import { SplitwrightError } from "../../support/errors.js";
import { TaskKey } from "../../task/keys.js";
import { addJobOptions, jobOfFlags, type JobFlags } from "../job-options.js";
import { addExamples, inSession } from "../options.js";
import { print, printMessage, printStatus } from "../terminal.js";

export function define(command: Command): void {
  addJobOptions(command)
    .option("--detach", "print the id of a YARN job and return, without waiting for it")
    .addOption(new Option("--background").hideHelp())
    .action((paths: string[], flags: JobFlags) =>
      inSession(flags, async (session) => {
        const job = jobOfFlags(paths, flags, session);
        const isLocal = runnerNameOf(job.getConfiguration()) === "local";
        if (flags.detach && isLocal) {
          throw new SplitwrightError(
            "BAD_OPTION",
            "--detach needs --runner yarn: a local job lives in this process.",
            { cure: "Use the shell's & instead." },
          );
        }
        if (!(await submit(job))) process.exitCode = 1;
        // Hadoop's client does not end before its local job either, -background or not.
        else if ((flags.detach || flags.background) && !isLocal) await print(`${job.getJobID()}\n`);
        else await follow(job, isLocal);
      }),
    );
  addExamples(
    command,
    "splitwright run -input examples/data -output lines -mapper cat -reducer 'wc -l'",
    "splitwright run --job examples/wordcount.ts -input examples/data -output counts",
    "splitwright run --runner yarn --jar app.jar --mapper-class my.Mapper -input /in -output /out --detach",
  );
}

async function submit(job: Job): Promise<boolean> {
  try {
    await job.submit();
    return true;
  } catch (error) {
    if (!(error instanceof PreflightError)) throw error;
    printStatus(findingsAsText(error.findings.filter(({ severity }) => severity !== "info")).trimEnd());
    printMessage("error", "the job was not submitted.");
    return false;
  }
}

async function follow(job: Job, isLocal: boolean): Promise<void> {
  const id = job.getJobID();
  try {
    const output = job.getConfiguration().get(TaskKey.outputDir);
    if (!(await job.waitForCompletion(true))) process.exitCode = 1;
    else if (output !== undefined) printStatus(`Output directory: ${output}`);
  } catch (error) {
    printStatus(
      isLocal
        ? `Job ${id} was killed.`
        : `Job ${id} stays on the cluster: see \`splitwright status ${id}\`, or stop it with \`splitwright kill ${id}\`.`,
    );
    throw error;
  }
}

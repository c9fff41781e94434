// Submits a job and follows it, for `run` and `jar`.
import { findingsAsJson, findingsAsText } from "../advice/finding.js";
import { Key } from "../core/config/keys.js";
import { PreflightError } from "../job/job-findings.js";
import type { Job, JobOptions } from "../job/job.js";
import { runnerNameOf } from "../job/open-runner.js";
import type { Counters } from "../runner/runner.js";
import { SplitwrightError } from "../core/support/errors.js";
import { printable } from "../core/support/format.js";
import type { JobFlags } from "./job-options.js";
import { terminalJson, print } from "./terminal.js";

/** How a command words what becomes of a job, on standard error. */
export interface RunVoice extends Pick<JobOptions, "print" | "countersText"> {
  submitted?(id: string): void;
  note(text: string): void;
  /** The findings for which the job was not submitted. */
  refusal(text: string): void;
}

/** Sets the exit status, and prints the outcome on standard output if the flags ask for it. */
export async function runJob(job: Job, flags: JobFlags, voice: RunVoice): Promise<void> {
  const isLocal = runnerNameOf(job.getConfiguration()) === "local";
  if (flags.detach && isLocal) {
    throw new SplitwrightError(
      "BAD_OPTION",
      "--detach needs --runner yarn: a local job lives in this process.",
      {
        cure: "Use the shell's & instead.",
      },
    );
  }
  const asJson = flags.format === "json";
  try {
    await job.submit();
  } catch (error) {
    if (!(error instanceof PreflightError)) throw error;
    const findings = error.findings.filter(({ severity }) => severity !== "info");
    voice.refusal(findingsAsText(findings).trimEnd());
    process.exitCode = 1;
    if (asJson) await printOutcome({ state: "NOT_SUBMITTED", findings: findingsAsJson(findings) });
    return;
  }
  const id = job.getJobID() as string;
  const output = job.getConfiguration().get(Key.outputDir);
  voice.submitted?.(id);
  // Hadoop's client does not end before its local job either, -background or not.
  if ((flags.detach || flags.background) && !isLocal)
    return asJson ? printOutcome({ id, state: "PREP", output }) : print(`${id}\n`);

  const succeeded = await job.waitForCompletion(true).catch((error: unknown) => {
    voice.note(
      isLocal
        ? `Job ${id} was killed.`
        : `Job ${id} stays on the cluster: see \`splitwright status ${id}\`, or stop it with \`splitwright kill ${id}\`.`,
    );
    throw error;
  });
  if (!succeeded) process.exitCode = 1;
  else if (output !== undefined) voice.note(`Output directory: ${printable(output)}`);
  if (asJson) await printOutcome({ id, output: succeeded ? output : undefined, ...job.outcome });
}

/** Every member is there, whatever became of the job. */
function printOutcome(outcome: {
  id?: string;
  state?: string;
  counters?: Counters;
  output?: string;
  diagnostics?: string;
  findings?: object[];
}): Promise<void> {
  const { id = null, state, counters = {}, output = null, diagnostics = "", findings = [] } = outcome;
  return print(`${terminalJson({ id, state, counters, output, diagnostics, findings }, 2)}\n`);
}

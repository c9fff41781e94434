import type { Command } from "commander";
import { countersText, progressPercent, printableLines } from "../../job/monitor.js";
import type { Counters, JobStatus, PhaseStatus } from "../../runner/runner.js";
import { formatCount } from "../../core/support/format.js";
import { textOrJsonOption } from "../advice-output.js";
import { addExamples } from "../options.js";
import { actOnJob } from "../submitted-job.js";
import { terminalJson, print } from "../terminal.js";

export function define(command: Command): void {
  actOnJob<{ format: "text" | "json"; wait?: boolean }>(command, async (job, { format, wait }) => {
    if (wait) await job.waitForCompletion();
    const status = await job.getStatus();
    const counters = await job.getCounters();
    if (status.state === "FAILED" || status.state === "KILLED") process.exitCode = 1;
    await print(
      `${format === "json" ? terminalJson({ ...status, counters }, 2) : asText(status, counters)}\n`,
    );
  })
    .addOption(textOrJsonOption())
    .option("--wait", "wait until the job has ended");
  addExamples(command, "splitwright status job_1700000000000_0001");
}

function asText(
  { id, name, state, maps, reduces, trackingUrl, diagnostics }: JobStatus,
  counters: Counters,
): string {
  const phase = ({ completed, total, progress }: PhaseStatus): string =>
    `${formatCount(completed)} of ${formatCount(total)} (${progressPercent(progress)})`;
  const rows = {
    Job: id,
    Name: name,
    State: state,
    Maps: phase(maps),
    Reduces: phase(reduces),
    URL: trackingUrl,
    Diagnostics: diagnostics.trimEnd(),
  };
  const lines = Object.entries(rows).flatMap(([label, value]) =>
    value ? `${`${label}:`.padEnd(13)}${value}` : [],
  );
  return printableLines([...lines, countersText(counters)].join("\n"));
}

import type { Command } from "commander";
import { printableLines } from "../../job/monitor.js";
import { addExamples } from "../options.js";
import { actOnJob } from "../submitted-job.js";
import { print, printStatus } from "../terminal.js";

export function define(command: Command): void {
  actOnJob<{ task?: string; log?: string }>(command, async (job, { task = "", log }) => {
    let printed = false;
    for await (const { source, file, text } of job.getLogs()) {
      if (text === "" || !source.includes(task) || (log ?? file) !== file) continue;
      await print(`${printableLines(`==> ${source} ${file} <==\n${text.trimEnd()}`)}\n\n`);
      printed = true;
    }
    if (!printed) printStatus(`Job ${job.getJobID()} has no ${task || log ? "such " : ""}logs.`);
  })
    .option("--task <text>", "only attempts whose id holds this text, such as m_000003")
    .option("--log <name>", "only this log, such as stderr");
  addExamples(command, "splitwright logs job_1700000000000_0001 --log stderr");
}

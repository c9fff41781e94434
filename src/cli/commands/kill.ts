import type { Command } from "commander";
import { addExamples } from "../options.js";
import { actOnJob } from "../submitted-job.js";
import { print } from "../terminal.js";

export function define(command: Command): void {
  actOnJob(command, async (job) => {
    await job.killJob();
    const { id, state } = await job.getStatus();
    await print(state === "KILLED" ? `Killed job ${id}\n` : `Job ${id} had already ended: ${state}\n`);
  });
  addExamples(command, "splitwright kill job_1700000000000_0001");
}

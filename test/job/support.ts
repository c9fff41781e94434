import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import type { Finding } from "../../src/advice/finding.js";
import { Configuration } from "../../src/config/configuration.js";
import { FileInputFormat, FileOutputFormat } from "../../src/job/file-formats.js";
import { Job, type JobOptions } from "../../src/job/job.js";
import { scratch } from "../support/cli.js";

export type Files = Record<string, string | Uint8Array>;

/** A job from `in` to `out`, in a new working directory that also holds its staging area. */
export function jobIn(
  files: Files = {},
  settings: Record<string, string | number> = {},
  options: JobOptions = {},
) {
  const directory = scratch({ "in/a": "b\na\n", ...files });
  const before = process.cwd();
  process.chdir(directory);
  onTestFinished(() => process.chdir(before));
  const conf = new Configuration().set("mapreduce.jobtracker.staging.root.dir", join(directory, "staging"));
  const job = Job.getInstance(conf, options);
  FileInputFormat.addInputPath(job, "in");
  FileOutputFormat.setOutputPath(job, "out");
  for (const [key, value] of Object.entries(settings)) job.getConfiguration().set(key, value);
  return job;
}

/** Each error and warning as "severity CODE: message cure". */
export async function problems(job: Job) {
  const line = ({ severity, code, message, cure }: Finding) => `${severity} ${code}: ${message} ${cure}`;
  return (await job.init()).filter(({ severity }) => severity !== "info").map(line);
}

/** The part files of an output directory, in order. */
export function parts(directory: string = "out") {
  const names = readdirSync(directory).filter((name) => name.startsWith("part-"));
  return names.sort().map((name) => readFileSync(join(directory, name), "utf8"));
}

import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { Configuration } from "../../../src/config/configuration.js";
import { FileInputFormat, FileOutputFormat } from "../../../src/job/file-formats.js";
import { Job, type JobOptions } from "../../../src/job/job.js";
import { TASK_COUNTERS } from "../../../src/task/reporter.js";
import { scratch } from "../../support/cli.js";

export interface TestJob extends JobOptions {
  /** Laid out in the job's own directory; `in` is the input, and `job.ts` the module if there is one. */
  files?: Record<string, string | Uint8Array>;
  /** `$DIR` stands for that directory, here and in `files` and the commands. */
  settings?: Record<string, string | number>;
  mapper?: string;
  combiner?: string;
  reducer?: string;
  input?: string;
  output?: string;
}

/** Every file under a directory, by its relative path. */
export function filesIn(directory: string, encoding: BufferEncoding = "utf8") {
  const entries = readdirSync(directory, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  const paths = entries.map((entry) => join(entry.parentPath, entry.name)).sort();
  return Object.fromEntries(paths.map((path) => [relative(directory, path), readFileSync(path, encoding)]));
}

export function defineJob({
  files = {},
  settings = {},
  mapper,
  combiner,
  reducer,
  input,
  output,
  ...options
}: TestJob) {
  const directory = scratch();
  const placed = (text: string) => text.replaceAll("$DIR", directory);
  for (const [name, data] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), typeof data === "string" ? placed(data) : data);
  }
  const warnings: string[] = [];
  const conf = new Configuration()
    .set("mapreduce.cluster.local.dir", join(directory, "local"))
    .set("mapreduce.jobtracker.staging.root.dir", join(directory, "local"))
    .set("mapreduce.job.maps", 1)
    .set("mapreduce.map.maxattempts", 1)
    .set("mapreduce.reduce.maxattempts", 1);
  for (const [key, value] of Object.entries(settings)) conf.set(key, placed(`${value}`));
  const job = Job.getInstance(conf, { onWarning: ({ code }) => warnings.push(code), ...options });
  if ("job.ts" in files) job.setModule(join(directory, "job.ts"));
  if (mapper) job.setMapperCommand(placed(mapper));
  if (combiner) job.setCombinerCommand(placed(combiner));
  if (reducer) job.setReducerCommand(placed(reducer));
  const out = join(directory, "out");
  if (input !== "") FileInputFormat.addInputPath(job, input ?? join(directory, "in"));
  if (output !== "") FileOutputFormat.setOutputPath(job, output ?? out);

  async function finish() {
    await job.waitForCompletion();
    const { state, diagnostics } = await job.getStatus();
    const counters = await job.getCounters();
    return {
      state,
      diagnostics,
      counters,
      tasks: counters[TASK_COUNTERS],
      warnings,
      directory,
      /** Undefined if there is no output directory. */
      output: existsSync(out) ? filesIn(out) : undefined,
      leftovers: Object.keys(filesIn(join(directory, "local"))),
    };
  }
  return { job, directory, finish };
}

export function runJob(definition: TestJob) {
  return defineJob(definition).finish();
}

/** A zombie has ended, though it may wait long for a container's first process to collect it. */
export function isRunning(pid: number | string) {
  const { stdout } = spawnSync("ps", ["-o", "stat=", "-p", `${pid}`.trim()], { encoding: "utf8" });
  return /^\s*[^Z\s]/.test(stdout);
}

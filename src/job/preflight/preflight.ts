import { hasErrors, sortFindings, type Finding } from "../../advice/finding.js";
import type { Configuration } from "../../config/configuration.js";
import type { HadoopApi, SplitPlan } from "../../plan/split-plan.js";
import { RunnerKey, type JobKind, type Runner, type RunnerContext } from "../../runner/runner.js";
import { SplitwrightError } from "../../support/errors.js";
import { TaskKey } from "../../task/keys.js";
import { cacheEntries, linkName, type CacheEntry } from "../cache.js";
import { configureClasses, javaApi, needsOutputDirectory } from "../classes.js";
import type { JobDefinition } from "../definition.js";
import { curable, jobError, jobWarning } from "../findings.js";
import { configureInputFormat } from "../input-formats.js";
import { ClassKey, JobKey } from "../keys.js";
import { CustomSplits } from "../module/custom-splits.js";
import { PROBE_VARIABLE } from "../module/inspect.js";
import { openRunner, runnerNameOf } from "../runners.js";
import { configureStreaming } from "../streaming.js";
import { traced } from "../trace.js";
import { checkCache } from "./cache.js";
import { checkCommands } from "./commands.js";
import { checkInput } from "./inputs.js";
import { checkMemory } from "./memory.js";
import { checkModule, checkModuleClasses, type CheckedModule } from "./module.js";
import { checkOutput } from "./output.js";

/** All that the submitter needs beside the job's keys. */
export interface CheckedJob {
  readonly kind: JobKind;
  readonly runner: Runner;
  readonly splits: SplitPlan | CustomSplits;
  /** The bundle of a module job. */
  readonly module?: Uint8Array;
}

export interface Preflight {
  readonly findings: Finding[];
  /** Absent if any finding is an error. */
  readonly job?: CheckedJob;
}

/** Turns a definition into keys on `context.conf`, and runs every check that those allow. Nothing lasting is written. */
export async function preflight(definition: JobDefinition, context: RunnerContext): Promise<Preflight> {
  if (process.env[PROBE_VARIABLE]) {
    throw new SplitwrightError("BAD_MODULE", "it submits a job when it is loaded.", {
      cure: "Submit from another file",
    });
  }
  const { conf, stores, observer } = context;
  const findings: Finding[] = [];
  /** A setting that cannot be read ends one check, and not the others. */
  const check = async <T>(name: string, work: () => T | Promise<T>): Promise<T | undefined> => {
    try {
      const result = await traced(observer, `check ${name}`, async () => work());
      findings.push(...(Array.isArray(result) ? result : ((result as Partial<Preflight>).findings ?? [])));
      return result;
    } catch (error) {
      const message = curable(error);
      if (!findings.some((finding) => finding.message === message)) {
        findings.push(jobError("BAD_SETTING", message, `The check of the job's ${name} stopped here.`));
      }
      return undefined;
    }
  };

  const runnerName = runnerNameOf(conf);
  const runner = await openRunner(runnerName, context);
  const kind = kindOf(definition, conf);
  conf.set(JobKey.framework, runnerName).set(RunnerKey.kind, kind);
  await check("settings", () => checkSettings(definition, kind, conf));

  let shipped: CacheEntry[] = [];
  const cache = await check("cache files", async () =>
    checkCache((shipped = await cacheEntries(conf, stores)), context),
  );
  const jars = cache?.jars ?? { libJars: [] };
  let module: CheckedModule | undefined;
  if (kind === "module") {
    module = await check("module", () =>
      checkModule(definition.module as string, cache?.usable ?? [], context),
    );
  } else if (kind === "streaming") {
    await check("commands", () => [
      ...configureStreaming(conf, definition.commands, new Set(shipped.map(linkName))),
      ...checkCommands(conf, shipped),
    ]);
  }

  const api: HadoopApi = kind === "java" ? await javaApi(definition, conf, jars) : "mapred";
  await check("classes", () => configureClasses(conf, definition, api));
  const planning = await check("input format", () => configureInputFormat(conf, definition, kind, api));
  if (kind === "module") await check("module classes", () => checkModuleClasses(conf, module?.shape));
  if (needsOutputDirectory(conf, api, module)) await check("output", () => checkOutput(context));
  await check("memory", () => checkMemory(conf));
  await check("runner", () =>
    kind === "java" && runnerName === "local"
      ? [
          jobError(
            "JAVA_NEEDS_YARN",
            "the job runs Java classes, and the local runner has no JVM.",
            "Add --runner yarn.",
          ),
        ]
      : runner.check(conf, kind, jars),
  );

  let splits: CheckedJob["splits"] | undefined;
  if (module?.splits !== undefined) {
    const made = module.splits;
    await check("splits", () => (splits = new CustomSplits(made, conf)).limitFindings(conf));
  } else if (planning !== undefined && !module?.shape?.makesSplits) {
    splits = (await check("input", () => checkInput(definition, planning, api, context)))?.plan;
  }
  if (splits !== undefined) observer.onTrace?.(`map tasks: ${splits.count}`);
  const job = splits && !hasErrors(findings) ? { kind, runner, splits, module: module?.code } : undefined;
  return { findings: sortFindings(findings), job };
}

function kindOf({ module, commands, classes }: JobDefinition, conf: Configuration): JobKind {
  if (module !== undefined) return "module";
  if (Object.keys(commands).length > 0 || conf.get("stream.map.streamprocessor") !== undefined)
    return "streaming";
  const java = classes.mapper ?? classes.combiner ?? classes.reducer;
  const keys = [JobKey.jar, ClassKey.mapreduce.mapper, ClassKey.mapreduce.reducer];
  return java !== undefined || keys.some((key) => conf.get(key) !== undefined) ? "java" : "streaming";
}

function checkSettings(
  { commands, classes, api }: JobDefinition,
  kind: JobKind,
  conf: Configuration,
): Finding[] {
  const findings: Finding[] = [];
  const hasClasses = (classes.mapper ?? classes.combiner ?? classes.reducer) !== undefined;
  if ((kind !== "java" && hasClasses) || (kind === "module" && Object.keys(commands).length > 0)) {
    const message =
      "the job names its code in two ways: a job runs a module, streaming commands or Java classes.";
    findings.push(
      jobError(
        "JOB_KIND_CONFLICT",
        message,
        "Keep one. To mix classes with commands, give both to -mapper and -reducer.",
      ),
    );
  }
  if (kind !== "java" && api === "mapreduce") {
    const message = `a ${kind} job always uses Hadoop's mapred API.`;
    findings.push(
      jobError("API_MISMATCH", message, "Leave out --api; --planner file cuts as the new API does."),
    );
  }
  if (conf.get(JobKey.directory) !== undefined) {
    const message = `${conf.describe(JobKey.directory)} is ignored: the job directory is deleted when the job ends.`;
    findings.push(
      jobWarning(
        "JOB_DIR_IGNORED",
        message,
        "Remove the setting. yarn.app.mapreduce.am.staging-dir moves the staging area.",
      ),
    );
    conf.unset(JobKey.directory);
  }
  // Streaming and modules hand every key to their tasks, so a cycle of variables in any of them stops the job.
  for (const [key] of conf) {
    try {
      if (kind !== "java" || key === JobKey.name) conf.get(key);
    } catch (error) {
      findings.push(jobError("BAD_SETTING", curable(error), "Every value that tasks get must expand."));
      break;
    }
  }
  if (conf.getInt(TaskKey.reduces, 1) < 0) {
    findings.push(
      jobError("BAD_SETTING", `${conf.describe(TaskKey.reduces)} is negative.`, "Write 0 or more."),
    );
  }
  return findings;
}

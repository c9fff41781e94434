import type { Finding } from "../../advice/finding.js";
import type { Configuration } from "../../config/configuration.js";
import { ClassKey, Key } from "../../core/config/keys.js";
import type { Path } from "../../core/fs/path.js";
import { qualify } from "../../fs/qualify.js";
import type { HadoopApi, SplitPlan } from "../../core/plan/split-plan.js";
import { type JobKind, type Runner, type RunnerContext } from "../../runner/runner.js";
import { SplitwrightError } from "../../core/support/errors.js";
import type { JobDefinition } from "../definition.js";
import { FindingLog, jobError, jobWarning } from "../job-findings.js";
import { CustomSplits } from "../module/custom-splits.js";
import { PROBE_VARIABLE } from "../module/inspect-module.js";
import { resolveModule, type ResolvedModule } from "../module/resolve-module.js";
import { openRunner, runnerNameOf } from "../open-runner.js";
import { configureClasses, javaApi, needsOutputDirectory } from "./class-keys.js";
import { linksOf, resolveCommands, withPackagedNames, type StreamingCommand } from "./command-lines.js";
import { configureInputFormat, configureInputReader } from "./input-formats.js";
import { resolveInput, type JobInput } from "./job-input.js";
import { locateShipped, NOTHING_SHIPPED, type Shipped } from "./locate-shipped.js";
import { configureStreaming } from "./streaming-keys.js";

/** A job with every choice made. Checks only read it, and the submitter stages it. */
export interface ResolvedJob {
  readonly kind: JobKind;
  readonly api: HadoopApi;
  readonly runner: Runner;
  /** Every key that defines the job. Staging adds those that say where it lies. */
  readonly conf: Configuration;
  readonly shipped: Shipped;
  readonly commands: readonly StreamingCommand[];
  readonly module?: ResolvedModule;
  /** Absent if nothing could be listed, or if the module makes its own splits. */
  readonly input?: JobInput;
  readonly splits?: SplitPlan | CustomSplits;
  /** Qualified. Absent if the job writes no directory. */
  readonly output?: Path;
  /** Why a part above is missing, and what was noticed on the way. */
  readonly findings: readonly Finding[];
}

/** A job whose input could be cut. */
export type PlannedJob = ResolvedJob & Required<Pick<ResolvedJob, "splits">>;

/**
 * Turns a definition into keys on `context.conf`, finds the job's code and plans its input. Each step reads the
 * keys of those before it, and nothing else changes the job before it is staged. Nothing lasting is written.
 */
export async function resolveJob(definition: JobDefinition, context: RunnerContext): Promise<ResolvedJob> {
  if (process.env[PROBE_VARIABLE]) {
    throw new SplitwrightError("BAD_MODULE", "it submits a job when it is loaded.", {
      cure: "Submit from another file",
    });
  }
  const { conf, observer } = context;
  const log = new FindingLog(observer);
  const resolve = <T>(part: string, work: (findings: Finding[]) => T | Promise<T>): Promise<T | undefined> =>
    log.step(`resolve ${part}`, work);

  const runner = await openRunner(runnerNameOf(conf), context);
  const kind = kindOf(definition, conf);
  conf.set(Key.framework, runner.name).set(Key.jobKind, kind);
  await resolve("kind", (findings) =>
    findings.push(...kindConflicts(definition, kind), ...dropJobDirectory(conf)),
  );

  const shipped =
    (await resolve("shipped files", (findings) => locateShipped(context, runner.traits, findings))) ??
    NOTHING_SHIPPED;
  const { module: file } = definition;
  const module =
    file === undefined
      ? undefined
      : await resolve("module", (findings) => resolveModule(file, shipped.usable, context, findings));
  const commands = await resolve("commands", (findings) => {
    if (kind !== "streaming") return [];
    const links = linksOf(shipped.entries);
    findings.push(...configureStreaming(conf, withPackagedNames(definition), new Set(links.keys())));
    return resolveCommands(conf, links, runner.traits);
  });

  const api = kind === "java" ? await javaApi(definition, conf, shipped.jars) : "mapred";
  await resolve("classes", (findings) => findings.push(...configureClasses(conf, definition, api)));
  const output = await resolve("output", (findings) =>
    needsOutputDirectory(conf, api, module?.shape) ? resolveOutput(conf, findings) : undefined,
  );
  const input = await resolve("input", (findings) => {
    findings.push(...configureInputReader(conf, definition));
    const planning = configureInputFormat(conf, definition, kind, api);
    findings.push(...planning.findings);
    // Only the module knows what its own reader expects of a file.
    const reads = module?.shape?.parts.includes("inputFormat") ? undefined : planning.reads;
    return module?.shape?.makesSplits
      ? undefined
      : resolveInput(definition, { ...planning, reads }, api, context, findings);
  });
  const splits = await resolve("splits", () =>
    module?.splits === undefined ? input?.plan : new CustomSplits(module.splits, conf),
  );
  if (splits !== undefined) observer.onTrace?.(`map tasks: ${splits.count}`);
  const { findings } = log;
  return {
    kind,
    api,
    runner,
    conf,
    shipped,
    commands: commands ?? [],
    module,
    input,
    splits,
    output,
    findings,
  };
}

function kindOf({ module, commands, classes }: JobDefinition, conf: Configuration): JobKind {
  if (module !== undefined) return "module";
  if (Object.keys(commands).length > 0 || conf.get(Key.streamMapCommand) !== undefined) return "streaming";
  const java = classes.mapper ?? classes.combiner ?? classes.reducer;
  const keys = [Key.jar, ClassKey.mapreduce.mapper, ClassKey.mapreduce.reducer];
  return java !== undefined || keys.some((key) => conf.get(key) !== undefined) ? "java" : "streaming";
}

function* kindConflicts({ commands, classes, api }: JobDefinition, kind: JobKind): Generator<Finding> {
  const hasClasses = (classes.mapper ?? classes.combiner ?? classes.reducer) !== undefined;
  if ((kind !== "java" && hasClasses) || (kind === "module" && Object.keys(commands).length > 0)) {
    yield jobError(
      "JOB_KIND_CONFLICT",
      "the job names its code in two ways: a job runs a module, streaming commands or Java classes.",
      "Keep one. To mix classes with commands, give both to -mapper and -reducer.",
    );
  }
  if (kind !== "java" && api === "mapreduce") {
    const message = `a ${kind} job always uses Hadoop's mapred API.`;
    yield jobError("API_MISMATCH", message, "Leave out --api; --planner file cuts as the new API does.");
  }
}

function dropJobDirectory(conf: Configuration): Finding[] {
  if (conf.get(Key.jobDirectory) === undefined) return [];
  const message = `${conf.describe(Key.jobDirectory)} is ignored: the job directory is deleted when the job ends.`;
  conf.unset(Key.jobDirectory);
  const cure = "Remove the setting. yarn.app.mapreduce.am.staging-dir moves the staging area.";
  return [jobWarning("JOB_DIR_IGNORED", message, cure)];
}

function resolveOutput(conf: Configuration, findings: Finding[]): Path | undefined {
  const text = conf.get(Key.outputDir);
  if (!text) {
    const cure = "Name a new directory with -output, or with FileOutputFormat.setOutputPath.";
    findings.push(jobError("OUTPUT_UNSET", "Output directory not set.", cure));
    return undefined;
  }
  const output = qualify(text, conf);
  conf.set(Key.outputDir, output.toString());
  return output;
}

import { hasErrors, sortFindings, type Finding } from "../../advice/finding.js";
import { Configuration } from "../../config/configuration.js";
import type { RunnerContext } from "../../runner/runner.js";
import type { JobDefinition } from "../definition.js";
import { FindingLog, jobError } from "../job-findings.js";
import { resolveJob, type PlannedJob, type ResolvedJob } from "../resolve/resolve-job.js";
import { checkShipped } from "./cache-checks.js";
import { checkClasses } from "./class-checks.js";
import { checkCommands, checkModule } from "./command-checks.js";
import { checkData } from "./data-checks.js";
import { checkInput } from "./input-checks.js";
import { checkImports } from "./job-code.js";
import { checkLeftOut } from "./left-out-checks.js";
import { checkOutput } from "./output-checks.js";
import { checkPlan } from "./plan-checks.js";
import { checkMemory, checkSettings } from "./setting-checks.js";
import { checkUnhonouredKeys } from "./unhonoured-keys.js";

type Check = (job: ResolvedJob, context: RunnerContext) => Finding[] | Promise<Finding[]>;

/** None changes the job, so their order decides only that of their findings. */
const CHECKS: Readonly<Record<string, Check>> = {
  settings: checkSettings,
  "shipped files": checkShipped,
  "unhonoured keys": checkUnhonouredKeys,
  commands: checkCommands,
  imports: checkImports,
  classes: checkClasses,
  module: checkModule,
  output: checkOutput,
  memory: checkMemory,
  runner: checkRunner,
  input: checkInput,
  "what is left out": checkLeftOut,
  data: checkData,
  plan: checkPlan,
};

export interface Preflight {
  readonly findings: Finding[];
  /** Absent if any finding is an error. */
  readonly job?: PlannedJob;
}

/** Resolves a job, and runs every check on as much of it as could be resolved. Nothing lasting is written. */
export async function preflight(definition: JobDefinition, context: RunnerContext): Promise<Preflight> {
  const job = await resolveJob(definition, context);
  const conf = new SealedConfiguration(job.conf);
  const log = new FindingLog(context.observer, [...job.findings]);
  for (const [name, check] of Object.entries(CHECKS)) {
    await log.step(`check ${name}`, async (findings) =>
      findings.push(...(await check({ ...job, conf }, { ...context, conf }))),
    );
  }
  const { splits } = job;
  const findings = sortFindings(log.findings);
  return { findings, job: splits === undefined || hasErrors(findings) ? undefined : { ...job, splits } };
}

/** What checks read. A copy of it can be changed again. */
class SealedConfiguration extends Configuration {
  override set(key: string): never {
    throw new Error(`a check tried to change ${key}`);
  }

  override unset(key: string): never {
    return this.set(key);
  }
}

async function checkRunner({ kind, runner, conf }: ResolvedJob): Promise<Finding[]> {
  if (kind !== "java" || runner.traits.runsJava) return runner.check(conf, kind);
  const message = "the job runs Java classes, and the local runner has no JVM.";
  return [jobError("JAVA_NEEDS_YARN", message, "Add --runner yarn.")];
}

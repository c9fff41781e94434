import { setTimeout as sleep } from "node:timers/promises";
import type { Finding } from "../../advice/finding.js";
import type { Configuration } from "../../config/configuration.js";
import { Key } from "../../core/config/keys.js";
import type { Path } from "../../core/fs/path.js";
import { defaultFileSystem } from "../../fs/qualify.js";
import { shortUserName, usesKerberos } from "../../security/credentials.js";
import { isLoginFailure } from "../../security/kerberos-failures.js";
import { SplitwrightError } from "../../core/support/errors.js";
import { printable, quoteServer } from "../../core/support/format.js";
import { packageFile } from "../../support/package-file.js";
import type { JobKind, Runner, RunnerContext, RunningJob, StagedJob } from "../runner.js";
import {
  applicationIdOf,
  isOlder,
  jobIdOf,
  PROTOCOL_KEY,
  type Application,
  type Submission,
} from "./application.js";
import { jobTokens, renewerFor } from "./job-tokens.js";
import { checkMasterEnvironment } from "./master-launch.js";
import { ResourceManager } from "./resource-manager.js";
import { checkScheduling } from "./scheduler-checks.js";
import { checkSharedPaths, checkStaging, configureStaging, stagingRootOf } from "./staging.js";
import { refuseBadSettings, submissionOf } from "./submission.js";
import { checkTasks, configureTasks } from "./task-launch.js";
import { ifAvailable, WebServices } from "./web-services.js";
import { YarnJob } from "./yarn-job.js";

/** A wrong address should be reported in seconds. */
const PREFLIGHT_ROUNDS = 4;
const VERDICT_WAIT_MS = 60_000;

export function createYarnRunner(context: RunnerContext): Runner {
  return new YarnRunner(context);
}

/** Hands a staged job to Hadoop's own MRAppMaster, through the ResourceManager. */
class YarnRunner implements Runner {
  readonly name = "yarn";
  readonly traits = { runsHere: false, runsJava: true, hasContainers: true };
  readonly moduleLauncher = packageFile("dist/task/on-yarn/launcher.js");
  private readonly manager: ResourceManager;

  constructor(private readonly context: RunnerContext) {
    const { conf, observer } = context;
    this.manager = new ResourceManager(conf, new WebServices(conf), { observer });
  }

  async check(conf: Configuration, kind: JobKind): Promise<Finding[]> {
    const { stores, observer } = this.context;
    refuseBadSettings(conf);
    if (usesKerberos(conf)) renewerFor(defaultFileSystem(conf), conf);
    const manager = this.manager.with({ observer, unprovenRounds: PREFLIGHT_ROUNDS });
    const scheduling = async (): Promise<Finding[]> => {
      await manager.reach();
      return checkScheduling(conf, await manager.scheduler(), await manager.nodeSizes());
    };
    return [
      ...(await orUnavailable(scheduling())),
      ...(await orUnavailable(checkStaging(conf, stores, observer.signal))),
      ...(await orUnavailable(checkTasks(conf, kind, stores))),
      ...checkSharedPaths(conf),
      ...checkMasterEnvironment(conf),
    ];
  }

  async stagingRoot(): Promise<Path> {
    return stagingRootOf(this.context.conf, shortUserName(this.context.conf));
  }

  async newJobId(): Promise<string> {
    return jobIdOf(await this.manager.newApplicationId());
  }

  async configure(conf: Configuration, kind: JobKind): Promise<void> {
    // The application master must find the job where we put it, whatever its own site files say.
    conf.set(Key.defaultFileSystem, String(defaultFileSystem(conf)));
    await configureStaging(conf, this.context.stores);
    conf.set(Key.reduces, conf.getInt(Key.reduces, 1));
    const version = await this.manager.version();
    // Older releases take `libjars/*` for the name of a file.
    if (version === undefined || isOlder(version, "2.9")) conf.set(Key.libJarsWildcard, false);
    await configureTasks(conf, kind);
  }

  async submit(job: StagedJob): Promise<RunningJob> {
    const version = await this.manager.version();
    const tokens = await jobTokens(job.conf, job.directory, this.context);
    try {
      const submission = await submissionOf(job, this.context.stores, version, tokens);
      const application = await this.offer(job.id, submission).catch((error: unknown) =>
        this.withdraw(job.id, error),
      );
      if (application.state === "FAILED" && !application.hadContainer) {
        throw new SplitwrightError(
          "JOB_REJECTED",
          `the ResourceManager rejected ${job.id}: ${quoteServer(application.diagnostics ?? "")}.`,
        );
      }
    } catch (error) {
      await tokens.cancelUnused();
      throw error;
    }
    return new YarnJob(job.id, this.context, this.manager, job);
  }

  async attach(id: string): Promise<RunningJob> {
    const jobId = jobIdOf(id);
    if (!/^job_\d+_\d+$/.test(jobId)) {
      throw new SplitwrightError("JOB_NOT_FOUND", `"${printable(id)}" is no job id.`, {
        cure: "One looks like job_1700000000000_0001.",
      });
    }
    const job = new YarnJob(jobId, this.context, this.manager);
    await job.status();
    return job;
  }

  /** Submits, and waits until the scheduler has accepted or rejected the job. */
  private async offer(id: string, submission: Submission): Promise<Application> {
    const { signal } = this.context.observer;
    let application: Application | null = null;
    for (
      const deadline = Date.now() + VERDICT_WAIT_MS;
      Date.now() < deadline;
      await sleep(100, undefined, { signal })
    ) {
      // A ResourceManager that fails before it has saved the job forgets it.
      if (application === null) await this.manager.submit(submission);
      application = await this.manager.application(applicationIdOf(id));
      if (application !== null) this.refuseAnotherOwner(application);
      if (application !== null && !["NEW", "NEW_SAVING", "SUBMITTED"].includes(application.state))
        return application;
    }
    if (application !== null) return application;
    throw new SplitwrightError("JOB_REJECTED", `the ResourceManager does not keep ${id}.`, {
      cure: "See its log.",
    });
  }

  /** The last guard, for a server that could not be asked beforehand whom it takes us for. */
  private refuseAnotherOwner({ id, user }: Application): void {
    const expected = shortUserName(this.context.conf);
    if (user === expected) return;
    const problem = `the ResourceManager took ${jobIdOf(id)} for a job of ${quoteServer(user)}, not of ${expected}.`;
    throw new SplitwrightError("JOB_REJECTED", problem, {
      cure: `Set ${PROTOCOL_KEY}=rpc. Under Kerberos, check that hadoop.security.auth_to_local is the cluster's.`,
    });
  }

  /** A submission that seemed to fail may have arrived, and its directory is about to be removed. */
  private async withdraw(id: string, error: unknown): Promise<never> {
    const manager = this.manager.with({ observer: {}, rounds: 1 });
    const withdrawn = await ifAvailable(manager.kill(applicationIdOf(id)).then(() => true));
    if (withdrawn || !(error instanceof SplitwrightError)) throw error;
    const doubt = `The job may have arrived all the same: see \`splitwright status ${id}\` before submitting again.`;
    throw new SplitwrightError(error.code, error.problem, { cure: `${error.cure ?? ""} ${doubt}`.trim() });
  }
}

async function orUnavailable(check: Promise<Finding[]>): Promise<Finding[]> {
  return check.catch((error: unknown) => {
    if (!(error instanceof SplitwrightError) || error.code === "BAD_CONF_VALUE" || isLoginFailure(error.code))
      throw error;
    const cure = `${error.cure ?? ""} HADOOP_CONF_DIR must name a copy of the cluster's site files.`.trim();
    return [{ code: "CLUSTER_UNAVAILABLE", severity: "error", message: error.problem, cure }];
  });
}

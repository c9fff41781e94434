import { setTimeout as sleep } from "node:timers/promises";
import type { Finding } from "../../advice/finding.js";
import type { Configuration } from "../../config/configuration.js";
import type { Path } from "../../fs/path.js";
import { currentUser, defaultFileSystem } from "../../fs/qualify.js";
import { messageOf, SplitwrightError } from "../../support/errors.js";
import { printable } from "../../support/format.js";
import { packageFile } from "../../support/package-file.js";
import { quoteServer } from "../../support/quote-server.js";
import type { JobJars, JobKind, Runner, RunnerContext, RunningJob, StagedJob } from "../runner.js";
import { checkClasses } from "./class-checks.js";
import { masterEnvironment } from "./master-environment.js";
import { ResourceManager, type Application } from "./resource-manager.js";
import { checkScheduling } from "./scheduler-checks.js";
import { checkSharedPaths, checkStaging, STAGING_KEY, stagingRootOf } from "./staging.js";
import { applicationIdOf, masterCommand, priorityOf, submissionOf, type Submission } from "./submission.js";
import { checkTasks, configureTasks } from "./task-launch.js";
import { ifAvailable, KERBEROS_CURE, WebServices } from "./web-services.js";
import { YarnJob } from "./yarn-job.js";

/** A wrong address should be reported in seconds; a failover in mid-job deserves more patience. */
const PREFLIGHT_ATTEMPTS = 4;
const VERDICT_WAIT_MS = 60_000;

export function createYarnRunner(context: RunnerContext): Runner {
  return new YarnRunner(context);
}

/** Hands a staged job to Hadoop's own MRAppMaster, through the ResourceManager's REST API. */
class YarnRunner implements Runner {
  readonly name = "yarn";
  readonly traits = { runsHere: false, runsJava: true, hasContainers: true };
  readonly moduleLauncher = packageFile("dist/task/hosted/launcher.js");
  private readonly web: WebServices;
  private readonly manager: ResourceManager;

  constructor(private readonly context: RunnerContext) {
    this.web = new WebServices(context.conf);
    this.manager = new ResourceManager(context.conf, this.web, context.observer);
  }

  async check(conf: Configuration, kind: JobKind, jars: JobJars): Promise<Finding[]> {
    const { stores, observer } = this.context;
    if (conf.getTrimmed("hadoop.security.authentication", "").toLowerCase() === "kerberos") {
      const message = `the cluster is secured: ${conf.describe("hadoop.security.authentication")}.`;
      return [{ code: "KERBEROS_REQUIRED", severity: "error", message, cure: KERBEROS_CURE }];
    }
    // Each refuses a bad setting, which is better heard of before the upload.
    for (const read of [masterCommand, masterEnvironment, priorityOf]) read(conf);

    const manager = new ResourceManager(conf, this.web, observer, PREFLIGHT_ATTEMPTS);
    const scheduling = async (): Promise<Finding[]> =>
      checkScheduling(conf, await manager.scheduler(), await manager.nodeSizes());
    return [
      ...(await orUnavailable(scheduling())),
      ...(await orUnavailable(checkStaging(conf, stores, observer.signal))),
      ...(await orUnavailable(checkTasks(conf, kind, stores))),
      ...(await checkClasses(conf, jars, this.context)),
      ...checkSharedPaths(conf),
    ];
  }

  async stagingRoot(): Promise<Path> {
    return stagingRootOf(this.context.conf, currentUser());
  }

  async newJobId(): Promise<string> {
    return (await this.manager.newApplicationId()).replace("application_", "job_");
  }

  async configure(conf: Configuration, kind: JobKind): Promise<void> {
    // The application master must find the job where we put it, whatever its own site files say.
    conf.set("fs.defaultFS", String(defaultFileSystem(conf)));
    conf.set(STAGING_KEY, String(stagingRootOf(conf, currentUser()).parent.parent));
    conf.set("mapreduce.job.reduces", conf.getInt("mapreduce.job.reduces", 1));
    await configureTasks(conf, kind);
  }

  async submit(job: StagedJob): Promise<RunningJob> {
    const submission = await submissionOf(job, this.context.stores);
    const application = await this.offer(job.id, submission).catch((error: unknown) =>
      this.withdraw(job.id, error),
    );
    if (application.state === "FAILED" && !application.amHostHttpAddress) {
      throw new SplitwrightError(
        "JOB_REJECTED",
        `the ResourceManager rejected ${job.id}: ${quoteServer(application.diagnostics ?? "")}.`,
      );
    }
    return new YarnJob(job.id, this.context, job);
  }

  async attach(id: string): Promise<RunningJob> {
    const jobId = id.replace(/^application_/, "job_");
    if (!/^job_\d+_\d+$/.test(jobId)) {
      throw new SplitwrightError(
        "JOB_NOT_FOUND",
        `"${printable(id)}" is no job id. One looks like job_1700000000000_0001.`,
      );
    }
    const job = new YarnJob(jobId, this.context);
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
      if (application !== null && !["NEW", "NEW_SAVING", "SUBMITTED"].includes(application.state))
        return application;
    }
    if (application !== null) return application;
    throw new SplitwrightError("JOB_REJECTED", `the ResourceManager does not keep ${id}.`, {
      cure: "See its log.",
    });
  }

  /** A submission that seemed to fail may have arrived, and its directory is about to be removed. */
  private async withdraw(id: string, error: unknown): Promise<never> {
    const manager = new ResourceManager(this.context.conf, this.web, {}, 1);
    const withdrawn = await ifAvailable(manager.kill(applicationIdOf(id)).then(() => true));
    if (withdrawn || !(error instanceof SplitwrightError)) throw error;
    const doubt = `The job may have arrived all the same: see \`splitwright status ${id}\` before submitting again.`;
    throw new SplitwrightError(error.code, `${error.message} ${doubt}`);
  }
}

async function orUnavailable(check: Promise<Finding[]>): Promise<Finding[]> {
  return check.catch((error: unknown) => {
    if (!(error instanceof SplitwrightError) || error.code === "BAD_CONF_VALUE") throw error;
    const cure = "HADOOP_CONF_DIR must name a copy of the cluster's site files.";
    return [{ code: "CLUSTER_UNAVAILABLE", severity: "error", message: messageOf(error), cure }];
  });
}

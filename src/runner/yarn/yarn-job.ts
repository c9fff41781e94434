import { setTimeout as sleep } from "node:timers/promises";
import type { WarningCode } from "../../core/support/codes.js";
import { messageOf, SplitwrightError } from "../../core/support/errors.js";
import { retrying } from "../../support/retry.js";
import {
  isComplete,
  type Counters,
  type JobState,
  type JobStatus,
  type PhaseStatus,
  type RunnerContext,
  type RunningJob,
  type StagedJob,
  type TaskLog,
} from "../runner.js";
import {
  applicationIdOf,
  isOlder,
  jobStateOf,
  MAPREDUCE,
  type Application,
  type Container,
} from "./application.js";
import { historyServerUrl, webProxyUrl } from "./yarn-addresses.js";
import { ContainerLogs } from "./container-logs.js";
import { condensed, explainFailure } from "./job-failure.js";
import { JobReports, phaseOf, type JobReport } from "./job-reports.js";
import type { ResourceManager } from "./resource-manager.js";
import { cleanUpAfter, removeEmptyOutput, stagingRootOf } from "./staging.js";
import { ifAvailable, type WebServices } from "./web-services.js";

const LOG_FILES = ["stdout", "stderr", "syslog"];
const LOG_BYTES = 2 ** 20;
/** Every job waits about this long for its first container, which needs no explaining. */
const USUAL_WAIT_MS = 3000;
const KILL_WAIT_MS = 120_000;
/** Retries that bridge the moment in which a job moves from its application master to the history server. */
const HANDOVER = { attempts: 4, baseMs: 300, maxMs: 2000 };

/** The ResourceManager alone decides a job's state. The other servers add detail, and may be absent. */
export class YarnJob implements RunningJob {
  private readonly applicationId: string;
  private readonly web: WebServices;
  private readonly manager: ResourceManager;
  private readonly history: JobReports;
  private readonly containerLogs: ContainerLogs;
  private report?: JobReport;
  private final?: JobStatus;

  /** `staged` is absent for a job that another process submitted. */
  constructor(
    readonly id: string,
    private readonly context: RunnerContext,
    manager: ResourceManager,
    private readonly staged?: StagedJob,
  ) {
    const { conf, observer } = context;
    this.applicationId = applicationIdOf(id);
    this.web = manager.web;
    this.manager = manager.with({
      observer: {
        ...observer,
        // The signal ends the calls under way, but the job must stay killable after it has fired.
        get signal() {
          return observer.signal?.aborted ? undefined : observer.signal;
        },
      },
    });
    this.history = new JobReports(this.web, historyServerUrl(conf), `/ws/v1/history/mapreduce/jobs/${id}`);
    this.containerLogs = new ContainerLogs(conf, this.web);
  }

  async status(): Promise<JobStatus> {
    if (this.final !== undefined) return this.final;
    const application = await this.application();
    const reports = this.reportsOf(application);
    const latest = reports && (await ifAvailable(reports.job()));
    const state = application === null ? this.archivedState(latest) : jobStateOf(application);
    const report = (this.report = latest ?? this.report);

    const diagnostics = await this.diagnose(state, application);
    const phase = (name: "map" | "reduce"): PhaseStatus => {
      const planned = this.staged?.conf.getInt(`mapreduce.job.${name}s`, 0) ?? 0;
      const known = report ? phaseOf(report, name) : { total: planned, completed: 0, progress: 0 };
      return state === "SUCCEEDED" ? { total: known.total, completed: known.total, progress: 1 } : known;
    };
    const status: JobStatus = {
      id: this.id,
      name: application?.name ?? report?.name ?? "",
      state,
      maps: phase("map"),
      reduces: phase("reduce"),
      diagnostics,
      trackingUrl: application?.trackingUrl,
    };
    if (!isComplete(state)) return status;
    if (this.staged !== undefined && application !== null) await this.cleanUp(application);
    return (this.final = status);
  }

  async counters(): Promise<Counters> {
    const action = `get the counters of ${this.id}`;
    try {
      return await retrying({ action, ...HANDOVER }, async () => {
        return (await this.reportsOf(await this.application())?.counters()) ?? {};
      });
    } catch (error) {
      if (!(error instanceof SplitwrightError)) throw error;
      const lead = error.code === "PLAIN_HTTP_REFUSED" ? "progress and counters are left out: " : "";
      this.warn("NO_COUNTERS", lead + error.message);
      return {};
    }
  }

  async *logs(): AsyncIterable<TaskLog> {
    this.web.requireProtection(this.manager.url, "logs");
    let missing = 0;
    for await (const [source, container] of this.containers()) {
      const texts = await Promise.all(
        LOG_FILES.map((file) => this.containerLogs.tail(container, file, LOG_BYTES)),
      );
      if (texts.every((text) => text === undefined)) missing++;
      for (const [index, text] of texts.entries()) if (text) yield { source, file: LOG_FILES[index], text };
    }
    if (missing === 0) return;
    const version = await this.manager.version();
    const why =
      version !== undefined && isOlder(version, "3.3")
        ? `The history server of Hadoop ${version} does not hand logs out; \`yarn logs -applicationId ${this.applicationId}\` reads them from HDFS.`
        : "They have expired, or are not written yet.";
    this.warn(
      "NO_LOGS",
      `no node or history server gave the logs of ${missing} of the job's containers. ${why}`,
    );
  }

  async kill(): Promise<void> {
    let application = await this.application();
    if (application === null || isComplete(jobStateOf(application))) return;
    await this.manager.kill(this.applicationId);
    for (const deadline = Date.now() + KILL_WAIT_MS; Date.now() < deadline; await sleep(200)) {
      application = await this.application();
      if (application === null) return;
      if (isComplete(jobStateOf(application))) return this.cleanUp(application);
    }
    throw new SplitwrightError("TIMEOUT", `${this.id} was told to stop, but still runs.`, {
      cure: "See the ResourceManager's log.",
    });
  }

  /** Null once the ResourceManager has forgotten the job, which the history server may still know. */
  private async application(): Promise<Application | null> {
    const application = await this.manager.application(this.applicationId);
    if (application === null || application.applicationType === MAPREDUCE) return application;
    throw this.notFound();
  }

  private async diagnose(state: JobState, application: Application | null): Promise<string> {
    const verdict = (application ?? this.report)?.diagnostics ?? "";
    if (state === "FAILED") {
      const masters = application === null ? [] : await this.manager.masterContainers(this.applicationId);
      return explainFailure(verdict, this.history, this.containerLogs, masters.at(-1));
    }
    const isStuck =
      state === "PREP" && !application?.hadContainer && (application?.elapsedTime ?? 0) > USUAL_WAIT_MS;
    // The scheduler's time stamp would make the same reason look new at every poll.
    return isStuck || state === "KILLED" ? condensed(verdict.replace(/^\[[^\]]*\] /, "")).trim() : "";
  }

  private archivedState(report: JobReport | undefined): JobState {
    const state = report?.state;
    if (state === undefined) throw this.notFound();
    return state === "SUCCEEDED" || state === "KILLED" ? state : "FAILED";
  }

  private notFound(): SplitwrightError {
    return new SplitwrightError(
      "JOB_NOT_FOUND",
      `${this.id} is no MapReduce job that the ResourceManager at ${this.manager.url.host} or the history server knows.`,
      { cure: "Check the id and HADOOP_CONF_DIR." },
    );
  }

  /** Undefined before an application master runs, and after one that ended without handing in its history. */
  private reportsOf(application: Application | null): JobReports | undefined {
    if (application === null || application.state === "FINISHED") return this.history;
    if (application.state !== "RUNNING") return undefined;
    const proxy = webProxyUrl(this.context.conf) ?? this.manager.url;
    return new JobReports(this.web, proxy, `/proxy/${this.applicationId}/ws/v1/mapreduce/jobs/${this.id}`);
  }

  private async *containers(): AsyncIterable<[source: string, container: Container]> {
    const application = await this.application();
    const masters = application === null ? [] : await this.manager.masterContainers(this.applicationId);
    for (const [index, master] of masters.entries()) yield [`application master ${index + 1}`, master];
    const reports = this.reportsOf(application);
    const taskIds = reports && (await ifAvailable(reports.taskIds()));
    if (reports !== undefined && taskIds !== undefined) {
      for (const taskId of taskIds) {
        const attempts = await retrying({ action: `list the attempts of ${taskId}`, ...HANDOVER }, () =>
          reports.attempts(taskId).catch(() => this.history.attempts(taskId)),
        );
        for (const attempt of attempts) yield [attempt.id, attempt];
      }
    } else if (masters.length > 0) {
      const aggregated = await this.containerLogs.aggregated(this.applicationId);
      const tasks = aggregated.filter(({ containerId }) =>
        masters.every((master) => master.containerId !== containerId),
      );
      for (const task of tasks) yield [task.containerId, task];
      if (tasks.length === 0)
        this.warn("NO_LOGS", `no server lists the tasks of ${this.id}, so their logs are left out.`);
    }
  }

  private async cleanUp(application: Application): Promise<void> {
    const { state, user, hadContainer } = application;
    const { conf, stores } = this.context;
    try {
      if (state !== "FINISHED") {
        // Containers hear of the end with their node's next heartbeat, and may write until then.
        const heartbeatMs = conf.getLong("yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", 1000);
        if (hadContainer) await sleep(500 + 2 * heartbeatMs);
        const directory = this.staged?.directory ?? stagingRootOf(conf, user).child(this.id);
        await cleanUpAfter(directory, hadContainer, stores);
      } else if (this.staged !== undefined && jobStateOf(application) !== "SUCCEEDED") {
        await removeEmptyOutput(this.staged.conf, stores);
      }
    } catch (error) {
      this.warn("STAGING_LEFT_BEHIND", `${this.id} has ended, but left files behind: ${messageOf(error)}`);
    }
  }

  private warn(code: WarningCode, message: string): void {
    this.context.observer.onWarning?.({ code, message });
  }
}

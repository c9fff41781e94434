import type { Counters, PhaseStatus } from "../runner.js";
import type { Container } from "./application.js";
import { listOf, member, unexpectedReply, type WebServices } from "./web-services.js";

export interface JobReport {
  readonly name: string;
  readonly state: string;
  readonly diagnostics?: string;
  readonly mapsTotal: number;
  readonly mapsCompleted: number;
  readonly reducesTotal: number;
  readonly reducesCompleted: number;
  /** Percentages, which only a running job reports. */
  readonly mapProgress?: number;
  readonly reduceProgress?: number;
  readonly successfulMapAttempts?: number;
  readonly successfulReduceAttempts?: number;
  readonly runningMapAttempts?: number;
  readonly runningReduceAttempts?: number;
}

/**
 * An application master counts a task that has failed or was killed as wholly done, so a failing job would
 * race to 100%. Here only attempts that succeeded or still run count.
 */
export function phaseOf(report: JobReport, phase: "map" | "reduce"): PhaseStatus {
  const [total, ended, percent] = [
    report[`${phase}sTotal`],
    report[`${phase}sCompleted`],
    report[`${phase}Progress`],
  ];
  const name = phase === "map" ? "Map" : "Reduce";
  const completed = Math.min(ended ?? 0, report[`successful${name}Attempts`] ?? Infinity);
  const most = (completed + (report[`running${name}Attempts`] ?? Infinity)) / (total || 1);
  const progress = percent === undefined ? completed / (total || 1) : Math.min(percent / 100, most);
  return { total, completed, progress };
}

export interface TaskAttempt extends Container {
  readonly id: string;
  readonly state: string;
  readonly diagnostics?: string;
}

interface CounterGroup {
  readonly counterGroupName: string;
  readonly counter?: { readonly name: string; readonly totalCounterValue: number }[];
}

/** What is known of a job's tasks. The application master and the history server answer in the same shapes. */
export class JobReports {
  constructor(
    private readonly web: WebServices,
    private readonly origin: URL,
    private readonly jobPath: string,
  ) {}

  job(): Promise<JobReport> {
    return this.get("", "job");
  }

  async counters(): Promise<Counters> {
    const { counterGroup } = await this.get<{ counterGroup?: CounterGroup[] }>("/counters", "jobCounters");
    return Object.fromEntries(
      listOf(counterGroup).map(({ counterGroupName, counter }) => [
        counterGroupName,
        Object.fromEntries(listOf(counter).map(({ name, totalCounterValue }) => [name, totalCounterValue])),
      ]),
    );
  }

  async taskIds(): Promise<string[]> {
    const { task } = await this.get<{ task?: { id: string }[] }>("/tasks", "tasks");
    return listOf(task).map(({ id }) => id);
  }

  /** Those that were given a container, oldest first. */
  async attempts(taskId: string): Promise<TaskAttempt[]> {
    type Reported = Omit<TaskAttempt, "containerId"> & { assignedContainerId: string };
    const path = `/tasks/${encodeURIComponent(taskId)}/attempts`;
    const { taskAttempt } = await this.get<{ taskAttempt?: Reported[] }>(path, "taskAttempts");
    return listOf(taskAttempt)
      .map((attempt) => ({ ...attempt, containerId: attempt.assignedContainerId }))
      .filter(({ containerId }) => /^container_(?!-1_)\w+$/.test(containerId))
      .sort((a, b) => a.id.localeCompare(b.id, "en", { numeric: true }));
  }

  private async get<T>(path: string, name: string): Promise<T> {
    // Without the parameter, the proxy shows other users a warning page.
    const reply = await this.web.send(this.origin, `${this.jobPath}${path}?proxyapproved=true`);
    const answer = member<T>(reply.text, name);
    if (answer === undefined) throw unexpectedReply(reply, "a server that knows the job");
    return answer;
  }
}

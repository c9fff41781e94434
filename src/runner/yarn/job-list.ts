import type { Configuration } from "../../config/configuration.js";
import type { Observer } from "../../core/support/observer.js";
import type { JobState } from "../runner.js";
import { jobIdOf, jobStateOf, type ApplicationState } from "./application.js";
import { ResourceManager } from "./resource-manager.js";
import { WebServices } from "./web-services.js";

/** The application states in which a job of each state may be found. */
const FOUND_IN: Record<JobState, ApplicationState[]> = {
  PREP: ["NEW", "NEW_SAVING", "SUBMITTED", "ACCEPTED"],
  RUNNING: ["RUNNING"],
  SUCCEEDED: ["FINISHED"],
  FAILED: ["FINISHED", "FAILED"],
  KILLED: ["FINISHED", "KILLED"],
};

export interface JobFilter {
  readonly states: readonly JobState[];
  readonly user?: string;
  /** Its own name or its whole path. A queue that holds others stands for them all. */
  readonly queue?: string;
}

export interface ListedJob {
  readonly id: string;
  readonly name: string;
  readonly state: JobState;
  readonly user: string;
  readonly queue: string;
  /** From 0 to 1. */
  readonly progress: number;
  /** In ISO 8601. */
  readonly submitted: string;
  readonly elapsedSeconds: number;
  readonly trackingUrl?: string;
}

/** The MapReduce jobs that the ResourceManager remembers, the newest first. */
export async function listJobs(
  conf: Configuration,
  filter: JobFilter,
  observer: Observer,
): Promise<ListedJob[]> {
  const manager = new ResourceManager(conf, new WebServices(conf), { observer, unprovenRounds: 4 });
  const states = [...new Set(filter.states.flatMap((state) => FOUND_IN[state]))];
  const applications = await manager.applications({ states, user: filter.user });
  // Releases differ in whether they report a queue's whole path, so the server's own filter is not used.
  const isInQueue = (queue: string): boolean =>
    filter.queue === undefined ||
    `.${queue}.`.includes(`.${filter.queue}.`) ||
    filter.queue.endsWith(`.${queue}`);
  return applications
    .filter((application) => filter.states.includes(jobStateOf(application)) && isInQueue(application.queue))
    .sort((a, b) => b.startedTime - a.startedTime)
    .map((application) => ({
      id: jobIdOf(application.id),
      name: application.name,
      state: jobStateOf(application),
      user: application.user,
      queue: application.queue,
      progress: application.progress,
      submitted: new Date(application.startedTime).toISOString(),
      elapsedSeconds: Math.round(application.elapsedTime / 1000),
      trackingUrl: application.trackingUrl,
    }));
}

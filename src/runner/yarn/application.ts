// What we ask of a ResourceManager and what it answers, in one shape for its REST API and for its RPC.
import type { Path } from "../../core/fs/path.js";
import type { Token } from "../../security/tokens.js";
import type { JobState } from "../runner.js";

/** In the order of YARN's own enumeration. */
export const APPLICATION_STATES = [
  "NEW",
  "NEW_SAVING",
  "SUBMITTED",
  "ACCEPTED",
  "RUNNING",
  "FINISHED",
  "FAILED",
  "KILLED",
] as const;

export type ApplicationState = (typeof APPLICATION_STATES)[number];

export const MAPREDUCE = "MAPREDUCE";

/** A job as the ResourceManager sees it. */
export interface Application {
  readonly id: string;
  readonly user: string;
  readonly name: string;
  readonly queue: string;
  readonly applicationType: string;
  readonly state: ApplicationState;
  /** What the application master reported: FINISHED alone does not mean success. */
  readonly finalStatus: string;
  readonly diagnostics?: string;
  /** From 0 to 1, as the application master last reported it. */
  readonly progress: number;
  /** Milliseconds since 1970. */
  readonly startedTime: number;
  readonly elapsedTime: number;
  readonly trackingUrl?: string;
  /** Whether an application master has been given a container. */
  readonly hadContainer: boolean;
}

export interface ApplicationFilter {
  readonly states: readonly ApplicationState[];
  readonly user?: string;
}

export interface Container {
  readonly containerId: string;
  readonly nodeHttpAddress: string;
}

export interface Resources {
  /** In mebibytes. */
  readonly memory: number;
  readonly vCores: number;
}

/** An amount of a resource type that the cluster defines, such as yarn.io/gpu. */
export interface CustomResource {
  readonly name: string;
  readonly value: number;
  readonly units: string;
}

/** A file that a NodeManager fetches before it starts the application master. */
export interface LocalResource {
  readonly path: Path;
  readonly type: "FILE" | "ARCHIVE" | "PATTERN";
  /** Which entries of a PATTERN jar to unpack. */
  readonly pattern?: string;
  readonly visibility: "APPLICATION" | "PRIVATE" | "PUBLIC";
  readonly size: number;
  readonly timestamp: number;
}

/** One entry of a request for a container: `*`, a rack or a node. */
export interface RequestedPlace {
  readonly name: string;
  /** False forbids a container that is granted for this entry, and not for a narrower one. */
  readonly relaxLocality: boolean;
}

export interface Submission {
  readonly id: string;
  readonly name: string;
  readonly queue: string;
  readonly priority: number;
  readonly maxAttempts: number;
  readonly tags: readonly string[];
  readonly nodeLabel?: string;
  readonly reservation?: string;
  readonly acls: { readonly VIEW_APP: string; readonly MODIFY_APP: string };
  /** These two are by alias. */
  readonly tokens: ReadonlyMap<string, Token>;
  readonly secrets: ReadonlyMap<string, Uint8Array>;
  readonly cancelTokensWhenComplete: boolean;
  /** Settings, as a Writable, with which the ResourceManager renews tokens of clusters that it does not know. */
  readonly renewalSettings?: Uint8Array;
  readonly master: {
    readonly resources: Resources;
    readonly customResources: readonly CustomResource[];
    readonly places: readonly RequestedPlace[];
    readonly nodeLabel?: string;
    /** By the name of the link in the container's directory. */
    readonly files: ReadonlyMap<string, LocalResource>;
    readonly environment: ReadonlyMap<string, string>;
    readonly command: string;
  };
}

/** Chooses the route: RPC, as with Hadoop's client, or REST for those who can reach only HTTP. */
export const PROTOCOL_KEY = "splitwright.yarn.protocol";

/**
 * One way to act as the user on one ResourceManager. A server that is down or stands by is a TransientError.
 * Every call is safe to repeat: a second submission under the same id is ignored.
 */
export interface Route {
  newApplicationId(signal?: AbortSignal): Promise<string>;
  submit(submission: Submission, signal?: AbortSignal): Promise<void>;
  /** Null if the ResourceManager does not know it. */
  application(id: string, signal?: AbortSignal): Promise<Application | null>;
  /** MapReduce jobs only, in no order. */
  applications(filter: ApplicationFilter, signal?: AbortSignal): Promise<Application[]>;
  kill(id: string, signal?: AbortSignal): Promise<void>;
}

export function applicationIdOf(jobId: string): string {
  return jobId.replace(/^job_/, "application_");
}

export function jobIdOf(applicationId: string): string {
  return applicationId.replace(/^application_/, "job_");
}

export function jobStateOf({ state, finalStatus }: Application): JobState {
  if (state === "FINISHED") {
    return finalStatus === "SUCCEEDED" || finalStatus === "KILLED" ? finalStatus : "FAILED";
  }
  return state === "RUNNING" || state === "FAILED" || state === "KILLED" ? state : "PREP";
}

/** Compares a version as a cluster reports it, such as 3.3.6-amzn-2, with a release such as 3.4. */
export function isOlder(version: string, release: string): boolean {
  return version.localeCompare(release, "en", { numeric: true }) < 0;
}

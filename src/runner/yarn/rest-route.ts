import type { Path } from "../../core/fs/path.js";
import { urlStringOf } from "../../security/tokens.js";
import { TransientError } from "../../support/retry.js";
import {
  MAPREDUCE,
  type Application,
  type ApplicationFilter,
  type Container,
  type Resources,
  type Route,
  type Submission,
} from "./application.js";
import {
  listOf,
  member,
  unexpectedReply,
  type Reply,
  type Request,
  type WebServices,
} from "./web-services.js";

/** A queue of the capacity scheduler, which is itself the root. */
export interface CapacityQueue {
  readonly queueName?: string;
  readonly state?: string;
  readonly queues?: { readonly queue?: CapacityQueue[] };
  readonly maximumAllocation?: Resources;
}

/** A queue of the fair scheduler. Its name is its whole path. */
export interface FairQueue {
  readonly type?: string;
  readonly queueName: string;
  readonly maxResources?: Resources;
  readonly childQueues?: { readonly queue?: FairQueue[] };
}

export interface Scheduler extends CapacityQueue {
  readonly type?: string;
  readonly rootQueue?: FairQueue;
}

interface NodeReport {
  readonly usedMemoryMB: number;
  readonly availMemoryMB: number;
}

/** Its progress is a percentage. */
type ReportedApplication = Omit<Application, "hadContainer"> & { readonly amHostHttpAddress?: string };

/** One ResourceManager's REST API. */
export class RestRoute implements Route {
  /** Where the last answer came from: a standby redirects to the active ResourceManager. */
  url: URL;

  constructor(
    private readonly web: WebServices,
    private readonly configured: URL,
  ) {
    this.url = configured;
  }

  newApplicationId(signal?: AbortSignal): Promise<string> {
    return this.ask("apps/new-application", { method: "POST", signal }, ({ text }) =>
      /^application_\d+_\d+$/.exec(member(text, "application-id") ?? "")?.at(0),
    );
  }

  async submit(submission: Submission, signal?: AbortSignal): Promise<void> {
    const request = { method: "POST", body: bodyOf(submission), signal } as const;
    await this.ask("apps", request, ({ status }) => status === 202 || undefined);
  }

  application(id: string, signal?: AbortSignal): Promise<Application | null> {
    return this.ask(`apps/${id}`, { signal }, ({ status, text }) => {
      if (status === 404 && member(text, "RemoteException")) return null;
      const reported = member<ReportedApplication>(text, "app");
      return typeof reported?.state === "string" ? applicationOf(reported) : undefined;
    });
  }

  applications({ states, user }: ApplicationFilter, signal?: AbortSignal): Promise<Application[]> {
    const query = new URLSearchParams({
      applicationTypes: MAPREDUCE,
      states: states.join(),
      deSelects: "resourceRequests",
      ...(user && { user }),
    });
    return this.ask(`apps?${query}`, { signal }, (reply) =>
      itemsOf<ReportedApplication>(reply, "apps", "app")?.map(applicationOf),
    );
  }

  async kill(id: string, signal?: AbortSignal): Promise<void> {
    const request = { method: "PUT", body: { state: "KILLED" }, signal } as const;
    await this.ask(`apps/${id}/state`, request, ({ status, text }) =>
      status === 404 ? true : member(text, "state"),
    );
  }

  /** Hadoop's version, such as 3.3.6. Null if the server does not tell. */
  version(signal?: AbortSignal): Promise<string | null> {
    return this.fact("info", "clusterInfo", "hadoopVersion", signal);
  }

  /** Whom the server takes us for. Null if it does not tell, as older releases do not. */
  user(signal?: AbortSignal): Promise<string | null> {
    return this.fact("userinfo", "clusterUserInfo", "requestedUser", signal);
  }

  /** The containers of the application master's attempts, oldest first. */
  masterContainers(id: string, signal?: AbortSignal): Promise<Container[]> {
    return this.ask(`apps/${id}/appattempts`, { signal }, (reply) =>
      reply.status === 404
        ? []
        : itemsOf<Container>(reply, "appAttempts", "appAttempt")?.filter(({ containerId }) => containerId),
    );
  }

  scheduler(signal?: AbortSignal): Promise<Scheduler> {
    return this.ask("scheduler", { signal }, ({ text }) => {
      return member<{ schedulerInfo?: Scheduler }>(text, "scheduler")?.schedulerInfo;
    });
  }

  /** The memory, in megabytes, of each healthy node. */
  nodeSizes(signal?: AbortSignal): Promise<number[]> {
    return this.ask("nodes?states=RUNNING", { signal }, (reply) =>
      itemsOf<NodeReport>(reply, "nodes", "node")?.map((node) => node.usedMemoryMB + node.availMemoryMB),
    );
  }

  private fact(path: string, holder: string, name: string, signal?: AbortSignal): Promise<string | null> {
    return this.ask(path, { signal }, ({ status, text }) => {
      if (status === 404) return null;
      // Whether the holder is there depends on the release.
      const value = member<Record<string, unknown>>(text, holder)?.[name] ?? member(text, name);
      return value === undefined ? undefined : String(value);
    });
  }

  /** `read` gives undefined for a reply that is not the answer, such as a standby's notice. */
  private async ask<T>(path: string, request: Request, read: (reply: Reply) => T | undefined): Promise<T> {
    let url = this.url;
    this.url = this.configured;
    let reply = await this.web.send(url, `/ws/v1/cluster/${path}`, request);
    if (reply.status === 307 && reply.location?.startsWith(url.protocol) && URL.canParse(reply.location)) {
      url = new URL(new URL(reply.location).origin);
      reply = await this.web.send(url, `/ws/v1/cluster/${path}`, request);
    }
    const answer = read(reply);
    if (answer !== undefined) {
      this.url = url;
      return answer;
    }
    if (!/standby|active RM/.test(reply.text)) throw unexpectedReply(reply, "a ResourceManager");
    throw new TransientError("STANDBY", `${reply.server} is a standby, and no ResourceManager is active`);
  }
}

/** The list in `{"apps": {"app": […]}}`. An empty one comes as `{"apps": null}` or `{"apps": {}}`. */
function itemsOf<T>({ text }: Reply, holder: string, name: string): T[] | undefined {
  const items = member<Record<string, T[]>>(text, holder);
  return items === undefined && !text.startsWith(`{"${holder}"`) ? undefined : listOf(items?.[name]);
}

function applicationOf(reported: ReportedApplication): Application {
  return {
    ...reported,
    progress: reported.progress / 100,
    hadContainer: Boolean(reported.amHostHttpAddress),
  };
}

function bodyOf({ master, ...submission }: Submission): object {
  const files = Array.from(master.files, ([link, { path, type, visibility, size, timestamp }]) => {
    return [link, { resource: uriOf(path), type, visibility, size, timestamp }] as const;
  });
  const secrets = Array.from(submission.secrets, ([name, bytes]) => {
    return [name, Buffer.from(bytes).toString("base64")] as const;
  });
  const tokens = Array.from(submission.tokens, ([alias, token]) => [alias, urlStringOf(token)] as const);
  return {
    "application-id": submission.id,
    "application-name": submission.name,
    "application-type": MAPREDUCE,
    "application-tags": { tag: submission.tags },
    queue: submission.queue,
    priority: submission.priority,
    "max-app-attempts": submission.maxAttempts,
    "app-node-label-expression": submission.nodeLabel,
    "am-container-node-label-expression": master.nodeLabel,
    "reservation-id": submission.reservation,
    "cancel-tokens-when-complete": submission.cancelTokensWhenComplete,
    resource: master.resources,
    "am-container-spec": {
      "local-resources": entries(files),
      environment: entries(master.environment),
      commands: { command: master.command },
      credentials: { tokens: entries(tokens), secrets: entries(secrets) },
      "application-acls": entries(Object.entries(submission.acls)),
    },
  };
}

function uriOf(path: Path): string {
  return String(path.withPathname(path.pathname.split("/").map(encodeURIComponent).join("/")));
}

function entries<T>(map: Iterable<readonly [string, T]>): { entry: { key: string; value: T }[] } {
  return { entry: Array.from(map, ([key, value]) => ({ key, value })) };
}

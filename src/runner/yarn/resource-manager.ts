import type { Configuration } from "../../config/configuration.js";
import type { Observer } from "../../support/observer.js";
import { retrying, TransientError } from "../../support/retry.js";
import { resourceManagerUrls } from "./yarn-addresses.js";
import type { Submission } from "./submission.js";
import {
  listOf,
  member,
  unexpectedReply,
  type Reply,
  type Request,
  type WebServices,
} from "./web-services.js";

const ATTEMPTS_KEY = "splitwright.yarn.attempts";

export interface Application {
  readonly user: string;
  readonly name: string;
  readonly applicationType: string;
  readonly state:
    "NEW" | "NEW_SAVING" | "SUBMITTED" | "ACCEPTED" | "RUNNING" | "FINISHED" | "FAILED" | "KILLED";
  /** What the application master reported: FINISHED alone does not mean success. */
  readonly finalStatus: string;
  readonly diagnostics?: string;
  readonly elapsedTime: number;
  readonly trackingUrl?: string;
  /** Present once an application master has had a container. */
  readonly amHostHttpAddress?: string;
}

export interface Container {
  readonly containerId: string;
  readonly nodeHttpAddress: string;
}

export interface Resources {
  readonly memory: number;
  readonly vCores: number;
}

/** A queue as the capacity scheduler reports it; the scheduler itself is the root. */
export interface Queue {
  readonly type?: string;
  readonly queueName?: string;
  readonly state?: string;
  readonly queues?: { readonly queue?: Queue[] };
  readonly maximumAllocation?: Resources;
  readonly autoCreateChildQueueEnabled?: boolean;
  readonly autoCreationEligibility?: string;
}

interface NodeReport {
  readonly usedMemoryMB: number;
  readonly availMemoryMB: number;
}

/** The ResourceManager's REST API, with failover. Every call here is safe to repeat. */
export class ResourceManager {
  private readonly urls: URL[];
  private readonly attempts: number;
  /** The one that answered last. */
  url: URL;

  constructor(
    conf: Configuration,
    private readonly web: WebServices,
    private readonly observer: Observer,
    attempts: number = conf.getInt(ATTEMPTS_KEY, 15),
  ) {
    this.urls = resourceManagerUrls(conf);
    this.url = this.urls[0];
    this.attempts = attempts;
  }

  newApplicationId(): Promise<string> {
    return this.call("get a job id", "apps/new-application", { method: "POST" }, ({ text }) =>
      /^application_\d+_\d+$/.exec(member(text, "application-id") ?? "")?.at(0),
    );
  }

  /** The ResourceManager ignores a second submission under the same id, so a lost reply does no harm. */
  async submit(submission: Submission): Promise<void> {
    const request = { method: "POST", body: submission } as const;
    await this.call("submit the job", "apps", request, ({ status }) => status === 202 || undefined);
  }

  /** Null if the ResourceManager does not know it. */
  application(id: string): Promise<Application | null> {
    return this.call(`get the state of ${id}`, `apps/${id}`, {}, ({ status, text }) => {
      if (status === 404 && member(text, "RemoteException")) return null;
      const application = member<Application>(text, "app");
      return typeof application?.state === "string" ? application : undefined;
    });
  }

  /** The containers of the application master's attempts, oldest first. */
  masterContainers(id: string): Promise<Container[]> {
    return this.call(`list the attempts of ${id}`, `apps/${id}/appattempts`, {}, ({ text }) => {
      const attempts = member<{ appAttempt?: Container[] }>(text, "appAttempts");
      return listOf(attempts?.appAttempt).filter(({ containerId }) => containerId);
    });
  }

  async kill(id: string): Promise<void> {
    const request = { method: "PUT", body: { state: "KILLED" } } as const;
    await this.call(`kill ${id}`, `apps/${id}/state`, request, ({ status, text }) =>
      status === 404 ? true : member(text, "state"),
    );
  }

  scheduler(): Promise<Queue> {
    return this.call("list the queues", "scheduler", {}, ({ text }) => {
      return member<{ schedulerInfo?: Queue }>(text, "scheduler")?.schedulerInfo;
    });
  }

  /** The memory, in megabytes, of each healthy node. */
  nodeSizes(): Promise<number[]> {
    return this.call("list the nodes", "nodes?states=RUNNING", {}, ({ text }) => {
      const nodes = member<{ node?: NodeReport[] }>(text, "nodes");
      if (nodes === undefined && !text.startsWith('{"nodes"')) return undefined;
      return listOf(nodes?.node).map((node) => node.usedMemoryMB + node.availMemoryMB);
    });
  }

  /** `read` gives undefined for a reply that is not the answer, such as a standby's notice. */
  private call<T>(
    action: string,
    path: string,
    request: Request,
    read: (reply: Reply) => T | undefined,
  ): Promise<T> {
    const { signal } = this.observer;
    const ask = async (url: URL): Promise<Reply> =>
      this.web.send(url, `/ws/v1/cluster/${path}`, { ...request, signal });
    const askActive = async (url: URL): Promise<T> => {
      let reply = await ask(url);
      if (reply.status === 307 && reply.location?.startsWith(url.protocol) && URL.canParse(reply.location)) {
        url = new URL(new URL(reply.location).origin);
        reply = await ask(url);
      }
      const answer = read(reply);
      if (answer !== undefined) {
        this.url = url;
        return answer;
      }
      if (!/standby|active RM/.test(reply.text)) throw unexpectedReply(reply, "a ResourceManager");
      throw new TransientError("STANDBY", `${reply.server} is a standby, and no ResourceManager is active`);
    };
    const options = { ...this.observer, action, attempts: this.attempts, baseMs: 200, maxMs: 10_000 };
    return retrying(options, async () => {
      const failures: TransientError[] = [];
      for (const url of [this.url, ...this.urls.filter(({ href }) => href !== this.url.href)]) {
        try {
          return await askActive(url);
        } catch (error) {
          if (!(error instanceof TransientError)) throw error;
          failures.push(error);
        }
      }
      const reasons = new Set(failures.map(({ reason }) => reason));
      throw new TransientError(failures[0].code, [...reasons].join(", and "), failures[0].cure);
    });
  }
}

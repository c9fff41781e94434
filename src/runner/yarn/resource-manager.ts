import type { Configuration } from "../../config/configuration.js";
import { askInTurn } from "../../remote/failover.js";
import { shortUserName } from "../../security/credentials.js";
import { SplitwrightError } from "../../core/support/errors.js";
import type { Observer } from "../../core/support/observer.js";
import { retrying, TransientError } from "../../support/retry.js";
import {
  PROTOCOL_KEY,
  type Application,
  type ApplicationFilter,
  type Container,
  type Route,
  type Submission,
} from "./application.js";
import { RestRoute, type Scheduler } from "./rest-route.js";
import { keyThatNeedsRpc } from "./submission.js";
import { ifAvailable, type WebServices } from "./web-services.js";
import { resourceManagerUrls } from "./yarn-addresses.js";

const ATTEMPTS_KEY = "splitwright.yarn.attempts";
const MAX_WAIT_KEY = "yarn.resourcemanager.connect.max-wait.ms";
const INTERVAL_KEY = "yarn.resourcemanager.connect.retry-interval.ms";
/** A wait is announced after this many rounds, which take about ten seconds. */
const QUIET_ROUNDS = 7;

/** What has been learnt of the cluster. All the handles on one cluster share it. */
interface Knowledge {
  /** One for each ResourceManager; `routes` is in the same order. */
  readonly rest: readonly RestRoute[];
  /** How we act as the user: by RPC, or by `rest` itself. Unset until it is needed. */
  routes?: readonly Route[];
  /** Which one answered last. */
  active: number;
  /** Whether any has answered, if only as a standby. Until then, silence may mean a wrong address. */
  isProven: boolean;
  version?: string | null;
}

export interface Patience {
  readonly observer: Observer;
  /** Rounds over addresses at which no ResourceManager has answered yet. */
  readonly unprovenRounds?: number;
  /** Rounds in any case. */
  readonly rounds?: number;
}

/** A cluster's ResourceManagers as one: it finds the active one, and waits through a failover. */
export class ResourceManager {
  constructor(
    private readonly conf: Configuration,
    readonly web: WebServices,
    private readonly patience: Patience,
    private readonly known: Knowledge = {
      rest: resourceManagerUrls(conf).map((url) => new RestRoute(web, url)),
      active: 0,
      isProven: false,
    },
  ) {}

  /** A handle on the same cluster whose calls wait, and are cancelled, in another way. */
  with(patience: Patience): ResourceManager {
    return new ResourceManager(this.conf, this.web, patience, this.known);
  }

  /** The web address of the one that answered last. */
  get url(): URL {
    return this.known.rest[this.known.active].url;
  }

  newApplicationId(): Promise<string> {
    return this.act("get a job id", (to, signal) => to.newApplicationId(signal));
  }

  submit(submission: Submission): Promise<void> {
    return this.act("submit the job", (to, signal) => to.submit(submission, signal));
  }

  /** Null if the ResourceManager does not know it. */
  application(id: string): Promise<Application | null> {
    return this.act(`get the state of ${id}`, (to, signal) => to.application(id, signal));
  }

  applications(filter: ApplicationFilter): Promise<Application[]> {
    return this.act("list the jobs", (to, signal) => to.applications(filter, signal));
  }

  kill(id: string): Promise<void> {
    return this.act(`kill ${id}`, (to, signal) => to.kill(id, signal));
  }

  /** Hadoop's version, such as 3.3.6. */
  async version(): Promise<string | undefined> {
    this.known.version ??= await this.look("ask for Hadoop's version", (at, signal) => at.version(signal));
    return this.known.version ?? undefined;
  }

  /** The containers of the application master's attempts, oldest first. */
  async masterContainers(id: string): Promise<Container[]> {
    const action = `list the attempts of ${id}`;
    return (await this.look(action, (at, signal) => at.masterContainers(id, signal))) ?? [];
  }

  scheduler(): Promise<Scheduler | undefined> {
    return this.look("list the queues", (at, signal) => at.scheduler(signal));
  }

  /** The memory, in megabytes, of each healthy node. */
  nodeSizes(): Promise<number[] | undefined> {
    return this.look("list the nodes", (at, signal) => at.nodeSizes(signal));
  }

  /** Fails unless a job could be handed over. The REST API has shown that by the time that it is taken. */
  async reach(): Promise<void> {
    if ((await this.routes()) === this.known.rest) return;
    await this.act("reach the ResourceManager", (to, signal) => to.application("application_0_0000", signal));
  }

  private async act<T>(action: string, ask: (route: Route, signal?: AbortSignal) => Promise<T>): Promise<T> {
    return this.failOver(await this.routes(), action, ask);
  }

  /** For what only the REST API tells. A job that goes over RPC can do without it, and then gets undefined. */
  private async look<T>(
    action: string,
    ask: (route: RestRoute, signal?: AbortSignal) => Promise<T>,
  ): Promise<T | undefined> {
    const { rest } = this.known;
    if ((await this.routes()) === rest) return this.failOver(rest, action, ask);
    return ifAvailable(this.with({ ...this.patience, rounds: 1 }).failOver(rest, action, ask));
  }

  private async routes(): Promise<readonly Route[]> {
    if (this.known.routes !== undefined) return this.known.routes;
    if (!asksForRest(this.conf))
      return (this.known.routes ??= (await import("./rpc-route.js")).rpcRoutes(this.conf));
    const obstacle = await this.obstacleToRest();
    if (obstacle === undefined) return (this.known.routes ??= this.known.rest);
    throw new SplitwrightError(
      "BAD_CONF_VALUE",
      `cannot use ${this.conf.describe(PROTOCOL_KEY)}: ${obstacle}.`,
      {
        cure: "Unset it, so that the ResourceManager's RPC is used.",
      },
    );
  }

  /** Without an authentication filter, the REST API would run a job as its static user, whoever sent it. */
  private async obstacleToRest(): Promise<string | undefined> {
    const key = keyThatNeedsRpc(this.conf);
    if (key !== undefined) return `the REST API cannot carry ${key}`;
    const user = await this.failOver(this.known.rest, "reach the ResourceManager", (at, signal) =>
      at.user(signal),
    );
    return user === null || user === shortUserName(this.conf)
      ? undefined
      : `the REST API takes us for ${user}`;
  }

  /** Asks each in turn, round after round, for as long as Hadoop's client would. */
  private failOver<R, T>(
    routes: readonly R[],
    action: string,
    ask: (route: R, signal?: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const { conf, known } = this;
    const { observer, unprovenRounds = 15, rounds = conf.getInt(ATTEMPTS_KEY, Infinity) } = this.patience;
    const { signal, onTrace } = observer;
    const maxWaitMs = conf.getLong(MAX_WAIT_KEY, 900_000);
    const deadline = maxWaitMs < 0 ? Infinity : performance.now() + maxWaitMs;
    const maxMs = Math.min(Math.max(conf.getLong(INTERVAL_KEY, 30_000), 1), 10_000);

    const giveUp = (failures: readonly TransientError[], failed: number): Error => {
      if (failures.some(({ code }) => code === "STANDBY")) known.isProven = true;
      const [{ code, cure }] = failures;
      const reason = [...new Set(failures.map((failure) => failure.reason))].join(", and ");
      // Whoever sets the key wants to wait even for a first answer, unless the address is plainly wrong.
      const waits =
        known.isProven || (conf.isSetByUser(MAX_WAIT_KEY) && code !== "BAD_REPLY" && code !== "UNKNOWN_HOST");
      if (performance.now() >= deadline || (!waits && failed + 1 >= unprovenRounds)) {
        return new SplitwrightError(code, `cannot ${action}: ${reason} (tried ${failed + 1} times).`, {
          cure,
        });
      }
      if (waits && failed + 1 === QUIET_ROUNDS) {
        const message = `cannot ${action} yet: ${reason}. Waiting for as long as ${MAX_WAIT_KEY}=${maxWaitMs} allows.`;
        observer.onWarning?.({ code: "RESOURCE_MANAGER_AWAY", message });
      }
      return new TransientError(code, reason, cure);
    };
    return retrying({ action, signal, onTrace, attempts: rounds, baseMs: 200, maxMs }, async (failed) => {
      const answer = await askInTurn(
        routes,
        known,
        (route) => ask(route, signal),
        (failures) => giveUp(failures, failed),
      );
      known.isProven = true;
      return answer;
    });
  }
}

function asksForRest(conf: Configuration): boolean {
  const protocol = (conf.getTrimmed(PROTOCOL_KEY) || "rpc").toLowerCase();
  if (["auto", "rpc", "rest"].includes(protocol)) return protocol === "rest";
  throw new SplitwrightError("BAD_CONF_VALUE", `cannot use ${conf.describe(PROTOCOL_KEY)}.`, {
    cure: "Write rpc or rest.",
  });
}

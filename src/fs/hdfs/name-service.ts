import { setMaxListeners } from "node:events";
import type { Configuration } from "../../config/configuration.js";
import { limiter, type Limiter } from "../../support/concurrency.js";
import { SplitwrightError } from "../../support/errors.js";
import type { Observer } from "../../support/observer.js";
import { retrying, TransientError, type RetryOptions } from "../../support/retry.js";
import type { Address } from "./addresses.js";

type Work<T> = (server: Address, signal: AbortSignal) => Promise<T>;

/** The NameNodes of one file system: finds the active one, and tries again when none answers. */
export class NameService {
  /** Bounds the metadata calls under way. */
  readonly inTurn: Limiter;
  readonly concurrency: number;
  private readonly policy: Pick<RetryOptions, "attempts" | "baseMs" | "maxMs">;
  private readonly closing = new AbortController();
  private readonly signals = new WeakMap<AbortSignal, AbortSignal>();
  private preferred = 0;
  private warned = false;

  constructor(
    private readonly servers: readonly Address[],
    conf: Configuration,
    readonly observer: Observer,
  ) {
    this.concurrency = Math.max(1, conf.getInt("splitwright.hdfs.concurrency", 16));
    this.inTurn = limiter(this.concurrency);
    const tries =
      servers.length > 1
        ? conf.getInt("dfs.client.failover.max.attempts", 15)
        : conf.getInt("dfs.client.retry.max.attempts", 4);
    this.policy = {
      attempts: Math.ceil(tries / servers.length),
      baseMs: conf.getInt("dfs.client.failover.sleep.base.millis", 500),
      maxMs: conf.getInt("dfs.client.failover.sleep.max.millis", 15_000),
    };
  }

  /** The NameNode that answered last. */
  get active(): string {
    return this.servers[this.preferred].name;
  }

  /** `action` completes "cannot ...". `work` may run many times. */
  call<T>(action: string, signal: AbortSignal | undefined, work: Work<T>): Promise<T> {
    return retrying(this.retryOptions(action, signal), (failures) =>
      this.tryEach(action, signal, work).catch((error: unknown) => {
        if (failures === 2 && failures + 1 < this.policy.attempts) this.warnOfWait(action, error);
        throw error;
      }),
    );
  }

  /** One round, without pauses. */
  async tryEach<T>(action: string, given: AbortSignal | undefined, work: Work<T>): Promise<T> {
    const signal = this.untilClosed(given);
    const failures: TransientError[] = [];
    for (const first = this.preferred; failures.length < this.servers.length;) {
      const index = (first + failures.length) % this.servers.length;
      signal.throwIfAborted();
      try {
        const result = await work(this.servers[index], signal);
        this.preferred = index;
        return result;
      } catch (error) {
        if (!(error instanceof SplitwrightError)) throw error;
        if (!(error instanceof TransientError)) {
          this.preferred = index;
          throw new SplitwrightError(error.code, `cannot ${action}: ${error.problem}`, { cure: error.cure });
        }
        this.observer.onTrace?.(`${action}: ${error.reason}`);
        failures.push(error);
      }
    }
    const { code, cure } = failures.find((failure) => failure.code !== "STANDBY") ?? failures[0];
    const noneActive = code === "STANDBY" && failures.length > 1;
    const reasons = new Set(failures.map(({ reason }) => reason));
    throw new TransientError(
      code,
      [...reasons].join("; "),
      noneActive ? "See `hdfs haadmin -getAllServiceState`." : cure,
    );
  }

  retryOptions(action: string, signal?: AbortSignal): RetryOptions {
    return { ...this.policy, action, signal: this.untilClosed(signal), onTrace: this.observer.onTrace };
  }

  /** Ends the calls that are waiting or pausing, which would keep the process alive after a failure. */
  close(): void {
    this.closing.abort(new SplitwrightError("CLOSED", `the connection to ${this.active} has been closed.`));
  }

  private untilClosed(given: AbortSignal = this.closing.signal): AbortSignal {
    let signal = this.signals.get(given);
    if (signal === undefined) {
      this.signals.set(given, (signal = AbortSignal.any([given, this.closing.signal])));
      setMaxListeners(Infinity, signal);
    }
    return signal;
  }

  private warnOfWait(action: string, error: unknown): void {
    if (this.warned || !(error instanceof TransientError)) return;
    this.warned = true;
    this.observer.onWarning?.({ code: "RETRYING", message: `still trying to ${action}: ${error.reason}.` });
  }
}

/** Hadoop reads zero as "wait for ever", which nobody at a terminal wants. */
export function timeoutOf(key: string, conf: Configuration, defaultMs: number = 60_000): number {
  const timeoutMs = conf.getTimeDuration(key, 0);
  return timeoutMs > 0 ? Math.min(timeoutMs, 2 ** 31 - 1) : defaultMs;
}

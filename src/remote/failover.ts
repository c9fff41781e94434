import { setMaxListeners } from "node:events";
import type { Configuration } from "../config/configuration.js";
import { SplitwrightError } from "../core/support/errors.js";
import type { Observer } from "../core/support/observer.js";
import { retrying, TransientError, type RetryOptions } from "../support/retry.js";

/** `attempts` counts rounds, in each of which every server is tried. */
export type FailoverPolicy = Pick<RetryOptions, "attempts" | "baseMs" | "maxMs">;

type Work<Server, T> = (server: Server, signal: AbortSignal) => Promise<T>;

/**
 * One round of a failover: asks each server in turn, from the one that answered last, and notes in `last` which one
 * answers now. A refusal is an answer too. If all fail with a TransientError, it throws what `giveUp` makes of those.
 */
export async function askInTurn<Server, T>(
  servers: readonly Server[],
  last: { active: number },
  ask: (server: Server) => Promise<T>,
  giveUp: (failures: readonly TransientError[]) => Error,
): Promise<T> {
  const failures: TransientError[] = [];
  for (const first = last.active; failures.length < servers.length;) {
    const index = (first + failures.length) % servers.length;
    try {
      const answer = await ask(servers[index]);
      last.active = index;
      return answer;
    } catch (error) {
      if (!(error instanceof TransientError)) {
        if (error instanceof SplitwrightError) last.active = index;
        throw error;
      }
      failures.push(error);
    }
  }
  throw giveUp(failures);
}

/** The servers of one service: finds the active one, keeps to it, and tries again when none answers. */
export class Failover<Server> {
  private readonly closing = new AbortController();
  private readonly signals = new WeakMap<AbortSignal, AbortSignal>();
  private readonly last = { active: 0 };
  private warned = false;

  constructor(
    readonly servers: readonly Server[],
    private readonly policy: FailoverPolicy,
    readonly observer: Observer,
    /** What to tell the user when all of several servers are standbys. */
    private readonly noneActiveCure?: string,
  ) {}

  /** The server that answered last. */
  get active(): Server {
    return this.servers[this.last.active];
  }

  /** `action` completes "cannot ...". `work` runs again for as long as it throws a TransientError. */
  call<T>(action: string, signal: AbortSignal | undefined, work: Work<Server, T>): Promise<T> {
    return retrying(this.retryOptions(action, signal), (failures) =>
      this.tryEach(action, signal, work).catch((error: unknown) => {
        if (failures === 2 && failures + 1 < this.policy.attempts) this.warnOfWait(action, error);
        throw error;
      }),
    );
  }

  /** One round, without pauses. */
  async tryEach<T>(action: string, given: AbortSignal | undefined, work: Work<Server, T>): Promise<T> {
    const signal = this.untilClosed(given);
    const ask = async (server: Server): Promise<T> => {
      signal.throwIfAborted();
      try {
        return await work(server, signal);
      } catch (error) {
        if (error instanceof TransientError) this.observer.onTrace?.(`${action}: ${error.reason}`);
        else if (error instanceof SplitwrightError)
          throw new SplitwrightError(error.code, `cannot ${action}: ${error.problem}`, { cure: error.cure });
        throw error;
      }
    };
    return askInTurn(this.servers, this.last, ask, (failures) => {
      const { code, cure } = failures.find((failure) => failure.code !== "STANDBY") ?? failures[0];
      const noneActive = code === "STANDBY" && failures.length > 1;
      const reason = [...new Set(failures.map((failure) => failure.reason))].join("; ");
      return new TransientError(code, reason, noneActive ? (this.noneActiveCure ?? cure) : cure);
    });
  }

  retryOptions(action: string, signal?: AbortSignal): RetryOptions {
    return { ...this.policy, action, signal: this.untilClosed(signal), onTrace: this.observer.onTrace };
  }

  /** Ends the calls that are waiting or pausing, which would keep the process alive after a failure. */
  close(): void {
    this.closing.abort(new SplitwrightError("CLOSED", "the connection has been closed."));
  }

  /** A signal that also fires when this is closed. */
  untilClosed(given: AbortSignal = this.closing.signal): AbortSignal {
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
export function timeoutOf(key: string, conf: Configuration, defaultMs: number): number {
  const timeoutMs = conf.getTimeDuration(key, 0);
  return timeoutMs > 0 ? Math.min(timeoutMs, 2 ** 31 - 1) : defaultMs;
}

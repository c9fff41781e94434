import type { Address } from "../../remote/address.js";
import type { RpcClient, SeenState } from "../../remote/rpc-client.js";
import { TransientError } from "../../support/retry.js";
import { getHAServiceState, msync, OBSERVER_STATE } from "./client-protocol.js";
import type { NameService } from "./name-service.js";

/** A NameNode that is down must not hold up the reads. */
const STATE_TIMEOUT_MS = 5000;

/**
 * Sends reads to an observer NameNode, which spares the active one. Each read first learns the active NameNode's last
 * transaction, and the observer answers only once it has applied that, so no answer is stale.
 */
export class ObserverReads {
  private readonly seen: SeenState = { id: 0 };
  private observer?: Promise<Address | undefined>;
  private syncing: Promise<unknown> = Promise.resolve();
  private nextSync?: Promise<unknown>;

  constructor(
    private readonly rpc: RpcClient,
    private readonly service: NameService,
  ) {}

  /** Undefined if the active NameNode must be asked. */
  async attempt<T>(
    action: string,
    given: AbortSignal | undefined,
    work: (server: Address, signal: AbortSignal, seen: SeenState) => Promise<T>,
  ): Promise<{ readonly result: T } | undefined> {
    const observer = await (this.observer ??= this.findObserver());
    if (observer === undefined) return undefined;
    const signal = this.service.untilClosed(given);
    try {
      await this.sync(action);
      return { result: await work(observer, signal, this.seen) };
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof TransientError)) return undefined;
      this.service.observer.onTrace?.(`${action}: ${error.reason}`);
      // An observer that lacks a block's locations calls itself a standby for that one read.
      if (error.code !== "STANDBY") this.observer = Promise.resolve(undefined);
      return undefined;
    }
  }

  private findObserver(): Promise<Address | undefined> {
    const signal = this.service.untilClosed(AbortSignal.timeout(STATE_TIMEOUT_MS));
    const asked = this.service.servers.map(async (server) => {
      const { state } = await this.rpc.call(server, getHAServiceState, {}, signal, this.seen);
      if (state === OBSERVER_STATE) return server;
      throw new TransientError("STANDBY", `${server.name} is no observer`);
    });
    return Promise.any(asked).catch(() => undefined);
  }

  /** Reads share one call, but never one that began before they did. */
  private sync(action: string): Promise<unknown> {
    const begin = (): Promise<unknown> => {
      this.nextSync = undefined;
      return (this.syncing = this.service.tryEach(action, undefined, (server, signal) =>
        this.rpc.call(server, msync, {}, signal, this.seen),
      ));
    };
    return (this.nextSync ??= this.syncing.then(begin, begin));
  }
}

import type { Configuration } from "../../config/configuration.js";
import type { Address } from "../../remote/address.js";
import { Failover, type FailoverPolicy } from "../../remote/failover.js";
import { limiter, type Limiter } from "../../support/concurrency.js";
import type { Observer } from "../../core/support/observer.js";

/** The NameNodes or Routers of one file system. */
export class NameService extends Failover<Address> {
  /** Bounds the metadata calls under way. */
  readonly inTurn: Limiter;
  readonly concurrency: number;

  constructor(servers: readonly Address[], conf: Configuration, observer: Observer) {
    super(servers, patienceWith(servers.length, conf), observer, "See `hdfs haadmin -getAllServiceState`.");
    this.concurrency = Math.max(1, conf.getInt("splitwright.hdfs.concurrency", 16));
    this.inTurn = limiter(this.concurrency);
  }
}

/**
 * Hadoop's pauses, which add up to nearly three minutes where another NameNode may take over, and to ten seconds
 * where none can. Its first failover has no pause, so its first pause is twice the base.
 */
function patienceWith(servers: number, conf: Configuration): FailoverPolicy {
  const baseMs = conf.getInt("dfs.client.failover.sleep.base.millis", 500);
  const maxMs = conf.getInt("dfs.client.failover.sleep.max.millis", 15_000);
  if (servers > 1)
    return { attempts: conf.getInt("dfs.client.failover.max.attempts", 15), baseMs: 2 * baseMs, maxMs };
  return {
    attempts: conf.getInt("dfs.client.retry.max.attempts", 10),
    baseMs,
    maxMs: Math.min(maxMs, 2 * baseMs),
  };
}

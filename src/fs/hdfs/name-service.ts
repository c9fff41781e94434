import type { Configuration } from "../../config/configuration.js";
import type { Address } from "../../remote/address.js";
import { Failover, type FailoverPolicy } from "../../remote/failover.js";
import type { Credentials } from "../../security/credentials.js";
import { HDFS_TOKEN_KINDS, type Token } from "../../security/tokens.js";
import { limiter, type Limiter } from "../../support/concurrency.js";
import type { Observer } from "../../support/observer.js";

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
export function patienceWith(servers: number, conf: Configuration): FailoverPolicy {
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

/** The user's own delegation token for a cluster. One from a file goes only to the service that it names. */
export async function findToken(
  nameService: string | undefined,
  servers: readonly Address[],
  credentials: Credentials,
): Promise<Token | undefined> {
  if (credentials.hdfsToken !== undefined) return credentials.hdfsToken;
  const tokens = [...credentials.tokens.values()].filter(({ kind }) => HDFS_TOKEN_KINDS.includes(kind));
  const names = [nameService, ...servers.map(({ name }) => name)];
  const named = tokens.find(({ service }) => names.includes(service.replace(/^ha-s?(?:web)?hdfs:/, "")));
  if (named !== undefined || tokens.length === 0) return named;
  // Hadoop names a service by IP address, and with the port through which the token was fetched.
  const { lookup } = await import("node:dns/promises");
  const resolved = await Promise.all(servers.map(({ host }) => lookup(host, { all: true }).catch(() => [])));
  const hosts = [...servers.map(({ host }) => host), ...resolved.flat().map(({ address }) => address)];
  const onHost = tokens.filter(({ service }) => hosts.includes(service.replace(/:\d+$/, "")));
  return onHost.find(({ service }) => servers.some(({ port }) => service.endsWith(`:${port}`))) ?? onHost[0];
}

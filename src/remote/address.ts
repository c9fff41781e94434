import type { Configuration } from "../config/configuration.js";

export interface Address {
  readonly host: string;
  readonly port: number;
  /** Both, as messages and URLs spell them. */
  readonly name: string;
}

export function addressOf(host: string, port: number): Address {
  return { host, port, name: `${host.includes(":") ? `[${host}]` : host}:${port}` };
}

/** How a delegation token names a server. Hadoop's daemons find the token by exactly this text. */
export async function tokenServiceOf({ host, port }: Address, conf: Configuration): Promise<string> {
  if (!conf.getBoolean("hadoop.security.token.service.use_ip", true)) return `${host.toLowerCase()}:${port}`;
  const { lookup } = await import("node:dns/promises");
  // Java prefers IPv4.
  const resolved = await lookup(host, { verbatim: false }).catch(() => undefined);
  return `${resolved?.address ?? host}:${port}`;
}

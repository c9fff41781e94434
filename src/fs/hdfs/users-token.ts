import { Configuration } from "../../config/configuration.js";
import { Key } from "../../core/config/keys.js";
import type { Credentials } from "../../security/credentials.js";
import { HDFS_TOKEN_KINDS, urlStringOf, type Token } from "../../security/tokens.js";
import { printable } from "../../core/support/format.js";
import type { Observer } from "../../core/support/observer.js";
import type { Path } from "../../core/fs/path.js";
import { everyAddressOf, nameServiceOf } from "./addresses.js";

const SERVICE_KEY = "splitwright.hdfs.delegation.service";

/** The user's own delegation token for a cluster. A token goes only to the service that it names. */
export async function findToken(
  root: Path,
  conf: Configuration,
  { hdfsToken, tokens: stored }: Credentials,
  observer: Observer,
): Promise<Token | undefined> {
  const given = hdfsToken && { ...hdfsToken, service: conf.getTrimmed(SERVICE_KEY) || hdfsToken.service };
  const tokens = [
    given ?? [],
    [...stored.values()].filter(({ kind }) => HDFS_TOKEN_KINDS.includes(kind)),
  ].flat();
  if (tokens.length === 0) return undefined;

  // Hadoop names a service by IP address, and with the port through which the token was fetched.
  const { lookup } = await import("node:dns/promises");
  const spellings = everyAddressOf(root, conf).map(async ({ host, port, name }) => {
    const resolved = await lookup(host, { all: true }).catch(() => []);
    return [name, ...resolved.map(({ address }) => `${address}:${port}`)];
  });
  const names = [root.authority, nameServiceOf(root, conf) ?? [], ...(await Promise.all(spellings))].flat();
  const isNamed = (service: string): boolean =>
    names.some((name) => name.toLowerCase() === service.toLowerCase());
  const found = tokens.find(({ service }) => isNamed(service.replace(/^ha-s?(?:web)?hdfs:/, "")));
  if (found === undefined && given !== undefined) {
    const message = `the token in ${Key.hdfsDelegationToken} is for "${printable(given.service)}", so ${root} does not get it. If they are one service, set ${SERVICE_KEY}=${root.authority}.`;
    observer.onWarning?.({ code: "TOKEN_NOT_SENT", message });
  }
  return found;
}

/** Settings under which `root` is shown the token without its password. */
export function withBlankToken(root: Path, conf: Configuration, token: Token): Configuration {
  const blank = urlStringOf({ ...token, password: Buffer.alloc(0) });
  return new Configuration(conf).set(Key.hdfsDelegationToken, blank).set(SERVICE_KEY, root.authority);
}

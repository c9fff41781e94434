// Hadoop's client does over RPC and the DataNodes' own protocol what we do over HTTP. Where it would sign or encrypt,
// or would show no secret, plain HTTP is refused.

import type { Configuration } from "../config/configuration.js";
import { SplitwrightError } from "../core/support/errors.js";
import { usesKerberos } from "./credentials.js";
import { PROTECTION_KEY, protectionsOf } from "./sasl.js";

const PLAIN_HTTP_KEY = "splitwright.allow.plain.http";
const ENCRYPT_KEY = "dfs.encrypt.data.transfer";
const TRANSFER_KEY = "dfs.data.transfer.protection";

/** RPC proves a Kerberos login afresh on each connection. Over HTTP, it earns a secret that works for any listener. */
export const SHOWS_LOGIN = "a token or cookie in it would let a listener use your Kerberos login";

export function acceptsPlainHttp(conf: Configuration): boolean {
  return conf.getBoolean(PLAIN_HTTP_KEY, false);
}

/** The setting, if any, by which Hadoop's client may sign or encrypt its calls. */
export function rpcProtectedBy(conf: Configuration): string | undefined {
  return usesKerberos(conf) ? unlessPlain(PROTECTION_KEY, conf) : undefined;
}

/** The same for the contents of files. */
export function transferProtectedBy(conf: Configuration): string | undefined {
  return conf.getBoolean(ENCRYPT_KEY, false) ? conf.describe(ENCRYPT_KEY) : unlessPlain(TRANSFER_KEY, conf);
}

function unlessPlain(key: string, conf: Configuration): string | undefined {
  const isPlain = protectionsOf(conf, key).every((protection) => protection === "authentication");
  return isPlain ? undefined : conf.describe(key);
}

/** `reason` completes "although ...". `otherwise` is a whole sentence that names a protected way. */
export function plainHttpRefused(what: string, reason: string, otherwise: string): SplitwrightError {
  return new SplitwrightError(
    "PLAIN_HTTP_REFUSED",
    `${what} would travel over plain HTTP, although ${reason}.`,
    { cure: `${otherwise} To accept plain HTTP, set ${PLAIN_HTTP_KEY}=true.` },
  );
}

import type { Configuration } from "../config/configuration.js";
import { Key } from "../core/config/keys.js";
import { accountName } from "../support/account.js";
import { SplitwrightError } from "../core/support/errors.js";
import { defaultRealm, ticketPrincipal } from "./gssapi.js";
import { shortNameOf } from "./principals.js";
import {
  HDFS_TOKEN_KINDS,
  ownerOf,
  readTokenFile,
  tokenOfUrlString,
  type Token,
  type TokenStorage,
} from "./tokens.js";

export const AUTHENTICATION_KEY = "hadoop.security.authentication";
const FALLBACK_KEY = "ipc.client.fallback-to-simple-auth-allowed";
const TOKEN_FILES = "HADOOP_TOKEN_FILE_LOCATION";

/** Who we are to a cluster, and what we can show for it. The tokens and secrets are the user's own. */
export interface Credentials extends TokenStorage {
  /** Whether the configuration asks for Kerberos. */
  readonly kerberos: boolean;
  /** Whether a server may take us at our word. */
  readonly allowsSimple: boolean;
  /** The short name of who has logged in. */
  readonly login: string;
  /** Whom the login acts for. */
  readonly proxyUser?: string;
  /** The short name that owns what we make: the proxy user, or else the login. */
  readonly user: string;
  /** The token in `splitwright.hdfs.delegation.token`. */
  readonly hdfsToken?: Token;
}

export function usesKerberos(conf: Configuration): boolean {
  const method = conf.getTrimmed(AUTHENTICATION_KEY, "").toLowerCase();
  if (["", "simple", "kerberos"].includes(method)) return method === "kerberos";
  throw new SplitwrightError(
    "BAD_CONF_VALUE",
    `cannot authenticate by ${conf.describe(AUTHENTICATION_KEY)}.`,
    {
      cure: "Write simple or kerberos.",
    },
  );
}

/** Reads the environment, the token files and the ticket cache. A missing ticket is no error until one is needed. */
export function credentialsOf(conf: Configuration): Credentials {
  const kerberos = usesKerberos(conf);
  const files = (conf.env[TOKEN_FILES] ?? "").split(",").map((file) => file.trim());
  const stored = files.filter(Boolean).map((file) => readTokenFile(file, TOKEN_FILES));
  const tokens = new Map(stored.flatMap((storage) => [...storage.tokens]));
  const setting = conf.getTrimmed(Key.hdfsDelegationToken);
  const hdfsToken = setting ? tokenOfUrlString(setting, Key.hdfsDelegationToken) : undefined;
  const token = hdfsToken ?? [...tokens.values()].find(({ kind }) => HDFS_TOKEN_KINDS.includes(kind));
  const login = kerberos ? kerberosLogin(conf, token) : simpleLogin(conf);
  const proxyUser = proxyUserOf(conf);
  return {
    kerberos,
    allowsSimple: !kerberos || conf.getBoolean(FALLBACK_KEY, false),
    login,
    proxyUser,
    user: proxyUser ?? login,
    tokens,
    secrets: new Map(stored.flatMap((storage) => [...storage.secrets])),
    hdfsToken,
  };
}

/** Hadoop's short name for the user, which names the home and staging directories. */
export function shortUserName(conf: Configuration): string {
  return usesKerberos(conf) ? credentialsOf(conf).user : (proxyUserOf(conf) ?? simpleLogin(conf));
}

/** Refuses a server that would take us at our word, where the configuration asks for Kerberos. */
export function downgradeRefused(server: string): SplitwrightError {
  return new SplitwrightError(
    "INSECURE_SERVER",
    `${server} does not use Kerberos, although ${AUTHENTICATION_KEY} asks for it.`,
    { cure: `Check the address. If that cluster has no security, set ${FALLBACK_KEY}=true.` },
  );
}

function simpleLogin(conf: Configuration): string {
  return shortNameOf(variable(conf, "HADOOP_USER_NAME") ?? accountName(), conf);
}

/** Under Kerberos, Hadoop ignores HADOOP_USER_NAME. */
function kerberosLogin(conf: Configuration, token: Token | undefined): string {
  const principal = ticketPrincipal();
  if (principal) return shortNameOf(principal, conf, defaultRealm);
  const owner = token && ownerOf(token);
  // A machine that has only a token need not know the cluster's realm, so its own default realm has no say.
  return owner ? shortNameOf(owner, conf, () => undefined) : simpleLogin(conf);
}

function proxyUserOf(conf: Configuration): string | undefined {
  const name = variable(conf, "HADOOP_PROXY_USER");
  return name && shortNameOf(name, conf, usesKerberos(conf) ? defaultRealm : undefined);
}

function variable(conf: Configuration, name: string): string | undefined {
  return conf.env[name] || process.env[name] || undefined;
}

import type { PutObjectRequest } from "@aws-sdk/client-s3";
import type { Configuration } from "../../config/configuration.js";
import { SplitwrightError } from "../../support/errors.js";
import type { Observer } from "../../support/observer.js";

export interface AccessKeys {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
}

export interface S3Settings {
  /** Absent for AWS itself. */
  readonly endpoint?: URL;
  readonly region: string;
  readonly pathStyle: boolean;
  /** "sdk" leaves the search to the AWS SDK: profiles, SSO, web identity, container and instance roles. */
  readonly credentials: AccessKeys | "anonymous" | "sdk";
  readonly requesterPays: boolean;
  readonly blockSize: number;
  readonly pageSize: number;
  readonly listVersion: 1 | 2;
  readonly concurrency: number;
  readonly timeoutMs: number;
  readonly attempts: number;
  readonly retryIntervalMs: number;
  readonly copyPartBytes: number;
  readonly newObjects: Pick<
    PutObjectRequest,
    "ServerSideEncryption" | "SSEKMSKeyId" | "ACL" | "StorageClass"
  >;
}

/** More requests than this at once gain nothing: one thread parses all the replies. */
const MAX_CONCURRENCY = 64;

const KEY_PROVIDER = /\.(?:Simple|Temporary)AWSCredentialsProvider$/;
const ANONYMOUS_PROVIDER = /\.Anonymous(?:AWS)?CredentialsProvider$/;
const SDK_PROVIDER =
  /^(?:com\.amazonaws|software\.amazon\.awssdk)\.|\.(?:IAMInstance|ProfileAWS)CredentialsProvider$/;

/** Gives the full name of an S3A option: the bucket's own key where that is set. */
type KeyOf = (option: string) => string;

export function s3Settings(bucket: string, conf: Configuration, observer: Observer): S3Settings {
  const key: KeyOf = (option) => {
    const own = `fs.s3a.bucket.${bucket}.${option}`;
    return conf.getRaw(own) === undefined ? `fs.s3a.${option}` : own;
  };
  const atLeast = (least: number, option: string, read: (key: string) => number): number => {
    const value = read(key(option));
    if (value < least) throw badSetting(conf, key(option), `Choose ${least} or more`);
    return value;
  };
  refuseUnsupported(conf, key);
  const endpoint = endpointOf(conf, key);
  const connections = atLeast(1, "connection.maximum", (name) => conf.getInt(name, MAX_CONCURRENCY));
  return {
    endpoint,
    region:
      conf.getTrimmed(key("endpoint.region")) ||
      /(?:^|[.-])([a-z]{2}(?:-[a-z]+)+-\d+)\.(?:vpce\.)?amazonaws\.com/.exec(endpoint?.hostname ?? "")?.[1] ||
      conf.env.AWS_REGION ||
      "us-east-1",
    pathStyle: conf.getBoolean(key("path.style.access"), false),
    credentials: credentialsOf(conf, key, observer),
    requesterPays: conf.getBoolean(key("requester.pays.enabled"), false),
    blockSize: atLeast(1, "block.size", (name) => conf.getLongBytes(name, 32 * 2 ** 20)),
    pageSize: atLeast(1, "paging.maximum", (name) => conf.getInt(name, 5000)),
    listVersion: conf.getInt(key("list.version"), 2) === 1 ? 1 : 2,
    concurrency: Math.min(connections, MAX_CONCURRENCY),
    timeoutMs: atLeast(0, "connection.timeout", (name) => conf.getTimeDuration(name, 60_000)) || Infinity,
    attempts: 1 + atLeast(0, "retry.limit", (name) => conf.getInt(name, 4)),
    retryIntervalMs: atLeast(0, "retry.interval", (name) => conf.getTimeDuration(name, 500)),
    copyPartBytes: Math.max(5 * 2 ** 20, conf.getLongBytes(key("multipart.size"), 64 * 2 ** 20)),
    newObjects: newObjectsOf(conf, key),
  };
}

/** The server judges the values, and only when something is written. */
function newObjectsOf(conf: Configuration, key: KeyOf): S3Settings["newObjects"] {
  const get = (option: string): string | undefined => conf.getTrimmed(key(option)) || undefined;
  const algorithm = get("encryption.algorithm") ?? get("server-side-encryption-algorithm");
  const kms = { "SSE-KMS": "aws:kms", "DSSE-KMS": "aws:kms:dsse" }[algorithm?.toUpperCase() ?? ""];
  return {
    ServerSideEncryption: kms ?? algorithm?.toUpperCase(),
    SSEKMSKeyId: kms && (get("encryption.key") ?? get("server-side-encryption.key")),
    ACL: get("acl.default")
      ?.replace(/(?<=[a-z])(?=[A-Z])/g, "-")
      .toLowerCase(),
    StorageClass: get("create.storage.class")?.toUpperCase(),
  } as S3Settings["newObjects"];
}

function badSetting(conf: Configuration, key: string, cure: string): SplitwrightError {
  return new SplitwrightError("BAD_CONF_VALUE", `cannot use ${conf.describe(key)}.`, { cure: `${cure}.` });
}

/** Going on without these would bypass a proxy, or hand ciphertext to a job. */
function refuseUnsupported(conf: Configuration, key: KeyOf): void {
  const cure = "Unset it, or plan from a saved listing with --inventory";
  if (conf.getTrimmed(key("proxy.host"))) {
    throw badSetting(conf, key("proxy.host"), `S3 cannot be reached through a proxy. ${cure}`);
  }
  for (const name of [key("encryption.algorithm"), key("server-side-encryption-algorithm")]) {
    if (/^(?:CSE-|SSE-C$)/i.test(conf.getTrimmed(name, ""))) {
      throw badSetting(conf, name, `Only objects that the server decrypts by itself can be read. ${cure}`);
    }
  }
}

function endpointOf(conf: Configuration, key: KeyOf): URL | undefined {
  const text = conf.getTrimmed(key("endpoint"));
  // The central endpoint stands for "any region", which the SDK finds by itself.
  if (!text || text === "s3.amazonaws.com") return undefined;
  const scheme = conf.getBoolean(key("connection.ssl.enabled"), true) ? "https" : "http";
  const full = text.includes("://") ? text : `${scheme}://${text}`;
  if (/^https?:\/\/[^@]+$/i.test(full) && URL.canParse(full)) return new URL(full);
  throw badSetting(conf, key("endpoint"), "Write HOST[:PORT], http://HOST[:PORT] or https://HOST[:PORT]");
}

function credentialsOf(conf: Configuration, key: KeyOf, observer: Observer): S3Settings["credentials"] {
  const providersKey = key("aws.credentials.provider");
  const providers = conf.getTrimmedStrings(providersKey);
  if (ANONYMOUS_PROVIDER.test(providers[0] ?? "")) return "anonymous";
  for (const name of providers) {
    if ([KEY_PROVIDER, ANONYMOUS_PROVIDER, SDK_PROVIDER].some((known) => known.test(name))) continue;
    observer.onWarning?.({
      code: "S3_PROVIDER_IGNORED",
      message: `${conf.describe(providersKey)} names a Java class that cannot run here, so the usual credentials are used. To assume a role, name a profile with role_arn in AWS_PROFILE.`,
    });
    break;
  }
  const useConf = !providers.every((name) => SDK_PROVIDER.test(name)) || providers.length === 0;
  const confNames = [key("access.key"), key("secret.key"), key("session.token")];
  const envNames = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"];
  return (
    (useConf ? accessKeys(confNames, (name) => conf.getTrimmed(name)) : undefined) ??
    accessKeys(envNames, (name) => conf.env[name]?.trim()) ??
    (providers.some((name) => ANONYMOUS_PROVIDER.test(name)) ? "anonymous" : "sdk")
  );
}

function accessKeys(names: string[], read: (name: string) => string | undefined): AccessKeys | undefined {
  const [accessKeyId, secretAccessKey, sessionToken] = names.map((name) => read(name) || undefined);
  if (accessKeyId && secretAccessKey) return { accessKeyId, secretAccessKey, sessionToken };
  if (!accessKeyId && !secretAccessKey) return undefined;
  const [present, missing] = accessKeyId ? names : [names[1], names[0]];
  throw new SplitwrightError("NO_CREDENTIALS", `${present} is set, but ${missing} is not.`, {
    cure: "Set both or neither.",
  });
}

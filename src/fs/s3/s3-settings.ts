import type { PutObjectRequest } from "@aws-sdk/client-s3";
import { blockSizeRule } from "../../config/block-size-keys.js";
import type { Configuration } from "../../config/configuration.js";
import { SplitwrightError } from "../../support/errors.js";
import type { Observer } from "../../support/observer.js";
import type { Path } from "../path.js";
import { credentialSources, type CredentialSource, type KeyOf } from "./credential-sources.js";

export interface S3Settings {
  /** Absent for AWS itself. */
  readonly endpoint?: URL;
  readonly region: string;
  /** Whether to go to the region that the server names for the bucket. */
  readonly followsRegion: boolean;
  readonly fips: boolean;
  readonly pathStyle: boolean;
  readonly credentials: readonly CredentialSource[];
  readonly requesterPays: boolean;
  readonly blockSize: number;
  readonly pageSize: number;
  readonly listVersion: 1 | 2;
  readonly concurrency: number;
  readonly timeoutMs: number;
  readonly attempts: number;
  readonly retryIntervalMs: number;
  /** A request that is told to slow down has retries of its own. */
  readonly throttling: { readonly attempts: number; readonly baseMs: number };
  readonly copyPartBytes: number;
  readonly newObjects: Pick<
    PutObjectRequest,
    "ServerSideEncryption" | "SSEKMSKeyId" | "ACL" | "StorageClass"
  >;
}

/** More requests than this at once gain nothing: one thread parses all the replies. */
const MAX_CONCURRENCY = 64;

export function s3Settings(
  { scheme, authority: bucket }: Path,
  conf: Configuration,
  observer: Observer,
): S3Settings {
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
    followsRegion: conf.getBoolean(key("cross.region.access.enabled"), true),
    fips: conf.getBoolean(key("endpoint.fips"), false),
    pathStyle: conf.getBoolean(key("path.style.access"), false),
    credentials: credentialSources(conf, key, observer),
    requesterPays: conf.getBoolean(key("requester.pays.enabled"), false),
    blockSize: blockSizeRule(scheme, bucket, conf).bytes,
    pageSize: atLeast(1, "paging.maximum", (name) => conf.getInt(name, 5000)),
    listVersion: conf.getInt(key("list.version"), 2) === 1 ? 1 : 2,
    concurrency: Math.min(connections, MAX_CONCURRENCY),
    timeoutMs: atLeast(0, "connection.timeout", (name) => conf.getTimeDuration(name, 60_000)) || Infinity,
    attempts: 1 + atLeast(0, "retry.limit", (name) => conf.getInt(name, 4)),
    retryIntervalMs: atLeast(0, "retry.interval", (name) => conf.getTimeDuration(name, 500)),
    copyPartBytes: Math.max(5 * 2 ** 20, conf.getLongBytes(key("multipart.size"), 64 * 2 ** 20)),
    throttling: {
      attempts: 1 + atLeast(0, "retry.throttle.limit", (name) => conf.getInt(name, 20)),
      baseMs: atLeast(0, "retry.throttle.interval", (name) => conf.getTimeDuration(name, 100)),
    },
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

/** Going on without these would bypass a proxy or an access point, or hand ciphertext to a job. */
function refuseUnsupported(conf: Configuration, key: KeyOf): void {
  const cure = "Unset it, or plan from a saved listing with --inventory";
  if (conf.getTrimmed(key("proxy.host"))) {
    throw badSetting(conf, key("proxy.host"), `S3 cannot be reached through a proxy. ${cure}`);
  }
  if (conf.getTrimmed(key("accesspoint.arn"))) {
    throw badSetting(
      conf,
      key("accesspoint.arn"),
      `Use the access point's alias as the bucket's name. ${cure}`,
    );
  }
  if (conf.getBoolean(key("accesspoint.required"), false)) {
    throw badSetting(
      conf,
      key("accesspoint.required"),
      `Access points are reached by their aliases. ${cure}`,
    );
  }
  for (const name of [key("encryption.algorithm"), key("server-side-encryption-algorithm")]) {
    if (/^(?:CSE-|SSE-C$)/i.test(conf.getTrimmed(name, ""))) {
      throw badSetting(conf, name, `Only objects that the server decrypts by itself can be read. ${cure}`);
    }
  }
}

function endpointOf(conf: Configuration, key: KeyOf): URL | undefined {
  const text = conf.getTrimmed(key("endpoint"));
  // The central endpoint stands for any region.
  if (!text || /^(?:https?:\/\/)?s3\.amazonaws\.com\/?$/i.test(text)) return undefined;
  const scheme = conf.getBoolean(key("connection.ssl.enabled"), true) ? "https" : "http";
  const full = text.includes("://") ? text : `${scheme}://${text}`;
  if (/^https?:\/\/[^@]+$/i.test(full) && URL.canParse(full)) return new URL(full);
  throw badSetting(conf, key("endpoint"), "Write HOST[:PORT], http://HOST[:PORT] or https://HOST[:PORT]");
}

import type { StorageClass } from "@aws-sdk/client-s3";
import { blockSizeRule } from "../../config/block-size-keys.js";
import type { Configuration } from "../../config/configuration.js";
import type { Observer } from "../../core/support/observer.js";
import type { Path } from "../../core/fs/path.js";
import { readCredentialStores } from "./credential-stores.js";
import { protectionOf, withEmrSite, type BucketProtection } from "./protection.js";
import { S3Options } from "./s3-options.js";

export interface S3Settings extends BucketProtection {
  /** Absent for AWS itself. */
  readonly endpoint?: URL;
  readonly region: string;
  /** Whether to go to the region that the server names for the bucket. */
  readonly followsRegion: boolean;
  readonly fips: boolean;
  readonly pathStyle: boolean;
  readonly requesterPays: boolean;
  readonly blockSize: number;
  readonly pageSize: number;
  readonly listVersion: 1 | 2;
  readonly concurrency: number;
  readonly timeoutMs: number;
  /** What a request may take on top of `timeoutMs` to store a whole part. */
  readonly partTimeoutMs: number;
  readonly attempts: number;
  readonly retryIntervalMs: number;
  /** A request that is told to slow down has retries of its own. */
  readonly throttling: { readonly attempts: number; readonly baseMs: number };
  /** Whether the server is asked to write only where nothing is, and to remove only the version that was copied. */
  readonly isConditional: boolean;
  /** An object of this size or more is copied in parts. */
  readonly copyThresholdBytes: number;
  readonly copyPartBytes: number;
  /** These two are for new files. The server judges them. */
  readonly storageClass?: StorageClass;
  readonly contentEncoding?: string;
}

const MIB = 2 ** 20;
/** More requests than this at once gain nothing: one thread parses all the replies. */
const MAX_CONCURRENCY = 64;

export async function s3Settings(root: Path, given: Configuration, observer: Observer): Promise<S3Settings> {
  const [scheme, bucket] = [root.scheme.toLowerCase(), root.authority];
  const conf = withEmrSite(scheme, given);
  const stored = await readCredentialStores(new S3Options(bucket, conf), observer);
  const options = new S3Options(bucket, conf, stored);
  const flag = (option: string, usual: boolean): boolean => conf.getBoolean(options.key(option), usual);
  const atLeast = (least: number, option: string, read: (key: string) => number): number => {
    const value = read(options.key(option));
    if (value < least) throw options.refusal(options.key(option), `Choose ${least} or more`);
    return value;
  };
  const count = (least: number, option: string, usual: number): number =>
    atLeast(least, option, (key) => conf.getInt(key, usual));
  const milliseconds = (option: string, usual: number): number =>
    atLeast(0, option, (key) => conf.getTimeDuration(key, usual));
  // These are the least that S3 takes for a part, and the most that it copies in one request.
  const copyBytes = (option: string, usual: number): number =>
    Math.min(Math.max(5 * MIB, conf.getLongBytes(options.key(option), usual)), 5000 * MIB);

  const named = options.url("endpoint", flag("connection.ssl.enabled", true) ? "https" : "http");
  // The central endpoint stands for any region.
  const endpoint = named?.host === "s3.amazonaws.com" ? undefined : named;
  return {
    ...protectionOf(scheme, options),
    endpoint,
    region:
      options.text("endpoint.region") ||
      /(?:^|[.-])([a-z]{2}(?:-[a-z]+)+-\d+)\.(?:vpce\.)?amazonaws\.com/.exec(endpoint?.hostname ?? "")?.[1] ||
      conf.env.AWS_REGION ||
      "us-east-1",
    followsRegion: flag("cross.region.access.enabled", true),
    fips: flag("endpoint.fips", false),
    pathStyle: flag("path.style.access", false),
    requesterPays: flag("requester.pays.enabled", false),
    blockSize: blockSizeRule(scheme, bucket, conf).bytes,
    pageSize: count(1, "paging.maximum", 5000),
    listVersion: conf.getInt(options.key("list.version"), 2) === 1 ? 1 : 2,
    concurrency: Math.min(count(1, "connection.maximum", MAX_CONCURRENCY), MAX_CONCURRENCY),
    timeoutMs: milliseconds("connection.timeout", 60_000) || Infinity,
    partTimeoutMs: milliseconds("connection.part.upload.timeout", 15 * 60_000) || Infinity,
    attempts: 1 + count(0, "retry.limit", 4),
    retryIntervalMs: milliseconds("retry.interval", 500),
    throttling: {
      attempts: 1 + count(0, "retry.throttle.limit", 20),
      baseMs: milliseconds("retry.throttle.interval", 100),
    },
    isConditional: flag("create.conditional.enabled", true),
    copyThresholdBytes: copyBytes("multipart.threshold", 128 * MIB),
    copyPartBytes: copyBytes("multipart.size", 64 * MIB),
    storageClass: options.text("create.storage.class")?.toUpperCase() as StorageClass | undefined,
    contentEncoding: options.text("object.content.encoding"),
  };
}

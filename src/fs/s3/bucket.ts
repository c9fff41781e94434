import type { Readable } from "node:stream";
import {
  GetObjectCommand,
  HeadObjectCommand,
  ListObjectsCommand,
  ListObjectsV2Command,
  S3Client,
  type HeadObjectOutput,
  type S3ClientConfig,
} from "@aws-sdk/client-s3";
import { limiter, type Limiter } from "../../support/concurrency.js";
import { codeOf, SplitwrightError } from "../../core/support/errors.js";
import { guardedChunks } from "../../support/http.js";
import type { Observer } from "../../core/support/observer.js";
import { resuming, retrying, TransientError, unlessStalled, type RetryOptions } from "../../support/retry.js";
import type { ReadOptions } from "../file-system.js";
import type { Path } from "../../core/fs/path.js";
import { findKeys, type KeyProvider } from "./credential-sources.js";
import {
  badS3Reply,
  changedWhileRead,
  isThrottled,
  regionNamedBy,
  s3Failure,
  statusOf,
  tooSlow,
} from "./failures.js";
import { bareTag, readPage, withValidSize, type ObjectPage, type S3Object } from "./listing-page.js";
import type { S3Settings } from "./s3-settings.js";

/** Where a page starts: `from` the `next` of another page, or `after` any key. */
export interface Position {
  readonly from?: string;
  readonly after?: string;
}

export interface PageQuery extends Position {
  readonly prefix: string;
  readonly size: number;
  /** Lists all the objects below `prefix`, and no prefixes. */
  readonly isFlat?: boolean;
  readonly withVersions?: boolean;
}

export interface BucketCall {
  /** Completes "cannot ...". */
  readonly action: string;
  readonly signal?: AbortSignal;
  /** How much the server has to take in or copy before it can answer. */
  readonly bytes?: number;
}

interface Target {
  readonly Bucket: string;
  readonly RequestPayer?: "requester";
}

interface SendOptions {
  readonly abortSignal: AbortSignal;
}

type Request<T> = (client: S3Client, options: SendOptions) => Promise<T>;

export type Send<T> = (client: S3Client, target: Target, options: SendOptions) => Promise<T>;

/** An upload of this size or more goes in parts. */
export const UPLOAD_PART_BYTES = 8 * 2 ** 20;
const MAX_PAUSE_MS = 10_000;

export function keyOf(path: Path): string {
  return path.pathname.slice(1);
}

/** Requests to one bucket, with time-outs, retries and errors in our words. */
export class Bucket {
  /** False for AWS's directory buckets, which list in no order. */
  readonly isSorted: boolean;
  readonly name: string;
  /** What messages call the server. */
  readonly server: string;
  /** By region. */
  private readonly clients = new Map<string, S3Client>();
  private region: string;
  private closings = 0;
  private keys?: Promise<KeyProvider | undefined>;
  private readonly limit: Limiter;
  private readonly target: Target;

  constructor(
    private readonly root: Path,
    private readonly settings: S3Settings,
    private readonly observer: Observer,
  ) {
    // The SDK would print a notice about its future on Node 20, and the library prints nothing.
    process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ||= "true";
    const name = (this.name = root.authority);
    this.isSorted = !name.endsWith("--x-s3");
    this.region = settings.region;
    this.server = settings.endpoint?.host ?? "S3";
    this.limit = limiter(settings.concurrency);
    this.target = { Bucket: name, RequestPayer: settings.requesterPays ? "requester" : undefined };
  }

  urlOf(key: string): string {
    return `${this.root}${key}`;
  }

  /** Undefined if there is no such object. */
  async head(key: string, call: BucketCall): Promise<S3Object | undefined> {
    const reply = await this.describe(key, call);
    return reply && objectOf(key, reply);
  }

  /** All that the server tells of an object; undefined if there is none. */
  async describe(key: string, call: BucketCall): Promise<HeadObjectOutput | undefined> {
    try {
      return await this.request(call, async (client, target, options) => {
        const reply = await client.send(new HeadObjectCommand({ ...target, Key: key }), options);
        withValidSize(objectOf(key, reply), this.server);
        return reply;
      });
    } catch (error) {
      if (codeOf(error) === "NOT_FOUND") return undefined;
      // The reply to HEAD has no body; that to a listing says why the server refuses.
      if (statusOf((error as Error).cause) !== undefined) await this.page({ prefix: key, size: 1 }, call);
      throw error;
    }
  }

  /** Whether any key lies below this one, whether or not it names an object too. The root always counts. */
  async hasDirectory(key: string, call: BucketCall): Promise<boolean> {
    if (key === "") return true;
    // A page may be empty although more follow, as it is where many versions were deleted.
    for await (const page of this.pages({ prefix: `${key}/`, size: 2 }, call)) {
      if (page.objects.length + page.prefixes.length > 0) return true;
    }
    return false;
  }

  async *pages(query: PageQuery, call: BucketCall): AsyncGenerator<ObjectPage> {
    const seen = new Set(query.from === undefined ? [] : [query.from]);
    for (;;) {
      const page = await this.page(query, call, seen);
      yield page;
      if (page.next === undefined) return;
      query = { ...query, from: page.next, after: undefined };
      seen.add(page.next);
    }
  }

  /** `seen` holds the places to which the page must not lead back. */
  page(asked: PageQuery, call: BucketCall, seen?: Set<string>): Promise<ObjectPage> {
    const { prefix, size, from, after, isFlat } = asked;
    // XML cannot carry every key, so they are asked for percent-encoded.
    const query = {
      ...this.target,
      Prefix: prefix,
      Delimiter: isFlat ? undefined : "/",
      MaxKeys: size,
      EncodingType: "url" as const,
    };
    return this.retried(call, async () => {
      const { listVersion } = this.settings;
      const xml = await this.send(call, (client, options) => {
        const command =
          listVersion === 1
            ? new ListObjectsCommand({ ...query, Marker: from ?? after })
            : new ListObjectsV2Command({ ...query, ContinuationToken: from, StartAfter: after });
        return textOfReply(client, command as ListObjectsV2Command, options);
      });
      const page = readPage(xml, asked, listVersion, this.server);
      if (page.next !== undefined && seen?.has(page.next))
        throw badS3Reply(this.server, "the same page twice");
      return page;
    });
  }

  /** A broken transfer resumes where it stopped, on the same version of the object. */
  read(
    key: string,
    { start = 0, end = Infinity, version }: ReadOptions,
    call: BucketCall,
  ): AsyncIterable<Uint8Array> {
    const pinned = { version };
    return resuming(this.retryOptions(call), (skip) => this.range(key, start + skip, end, pinned, call));
  }

  /** Any other request, which must be safe to repeat. */
  request<T>(call: BucketCall, send: Send<T>): Promise<T> {
    return this.retried(call, () => this.send(call, (client, options) => send(client, this.target, options)));
  }

  /** Requests that are waiting or under way fail, and are not tried again. */
  close(): void {
    this.closings++;
    for (const client of this.clients.values()) client.destroy();
  }

  private async *range(
    key: string,
    start: number,
    end: number,
    pinned: { version?: string },
    call: BucketCall,
  ): AsyncGenerator<Uint8Array> {
    if (start >= end) return;
    const whole = start === 0 && end === Infinity;
    const Range = whole ? undefined : `bytes=${start}-${end === Infinity ? "" : end - 1}`;
    const IfMatch = pinned.version && `"${pinned.version}"`;
    const command = new GetObjectCommand({ ...this.target, Key: key, Range, IfMatch });
    const reply = await this.send(call, (client, options) => client.send(command, options)).catch(
      (error: Error) => {
        // As with a file, there is nothing to read past the end.
        if (statusOf(error.cause) !== 416) throw error;
      },
    );
    if (!reply) return;
    const body = reply.Body as Readable;
    const abort = (): void => void body.destroy();
    call.signal?.addEventListener("abort", abort);
    try {
      const [, first, size] = /^bytes (\d+)-\d+\/(\d+)$/.exec(reply.ContentRange ?? "") ?? [];
      if (!whole && Number(first) !== start) throw badS3Reply(this.server, "other bytes than were asked for");
      const version = reply.ETag && bareTag(reply.ETag);
      // Not every server heeds If-Match.
      if (version && version !== (pinned.version ??= version))
        throw changedWhileRead(call.action, this.server);
      let missing = whole ? reply.ContentLength : Math.min(end, Number(size)) - start;
      for await (const chunk of guardedChunks(body, this.server, this.settings.timeoutMs, call.signal)) {
        if (missing !== undefined && (missing -= chunk.length) < 0) break;
        yield chunk;
      }
      if (missing) throw badS3Reply(this.server, "data of the wrong length");
    } finally {
      call.signal?.removeEventListener("abort", abort);
      body.destroy();
    }
  }

  private retried<T>(call: BucketCall, work: () => Promise<T>): Promise<T> {
    const { closings } = this;
    const checkOpen = (): void => {
      if (closings !== this.closings)
        throw new SplitwrightError("CLOSED", `cannot ${call.action}: the store was closed.`);
    };
    return this.limit(() =>
      retrying(this.retryOptions(call), () => (checkOpen(), work().finally(checkOpen))),
    );
  }

  private retryOptions({ action, signal }: BucketCall): RetryOptions {
    const { attempts, retryIntervalMs: baseMs } = this.settings;
    return { action, signal, attempts, baseMs, maxMs: MAX_PAUSE_MS, onTrace: this.observer.onTrace };
  }

  /** Waits while the server throttles. Any other TransientError is for the caller's own retries. */
  private async send<T>(call: BucketCall, request: Request<T>): Promise<T> {
    const keys = await (this.keys ??= findKeys(this.settings.credentials, {
      ...this.settings,
      region: this.region,
    }).catch((error: unknown) => {
      this.keys = undefined;
      throw error;
    }));
    const outcome = await retrying({ ...this.retryOptions(call), ...this.settings.throttling }, () =>
      this.sendToRegion(keys, request, call).then(
        (reply) => ({ reply }),
        (error: unknown) => {
          call.signal?.throwIfAborted();
          if (!isThrottled(error)) return { error };
          const cure = "Lower fs.s3a.connection.maximum, or raise fs.s3a.retry.throttle.limit.";
          throw new TransientError(
            "SERVER_BUSY",
            `${this.server} asks for fewer requests (${statusOf(error)})`,
            cure,
          );
        },
      ),
    );
    if ("reply" in outcome) return outcome.reply;
    throw s3Failure(outcome.error, call.action, this.server);
  }

  /** The SDK can follow a bucket to its region too, but forgets it, and so sends every request twice. */
  private async sendToRegion<T>(
    keys: KeyProvider | undefined,
    request: Request<T>,
    { signal, bytes }: BucketCall,
  ): Promise<T> {
    const { timeoutMs, partTimeoutMs } = this.settings;
    // The system's buffers hide whether an upload is moving, so it gets time by its size, as it does in S3A.
    const allowedMs =
      timeoutMs + (bytes ? Math.floor(partTimeoutMs * Math.min(1, bytes / UPLOAD_PART_BYTES)) : 0);
    for (let mayMove = this.settings.followsRegion; ; mayMove = false) {
      const { region } = this;
      let client = this.clients.get(region);
      if (!client) this.clients.set(region, (client = createClient({ ...this.settings, region }, keys)));
      const controller = new AbortController();
      const abort = (): void => controller.abort();
      signal?.throwIfAborted();
      signal?.addEventListener("abort", abort);
      try {
        const reply = request(client, { abortSignal: controller.signal });
        return await unlessStalled(reply, this.server, allowedMs);
      } catch (error) {
        abort();
        if (bytes && codeOf(error) === "TIMEOUT") throw tooSlow(this.server, bytes, allowedMs);
        const named = regionNamedBy(error) ?? region;
        if (!mayMove || named === region) throw error;
        if (named !== this.region) this.observer.onTrace?.(`the bucket ${this.target.Bucket} is in ${named}`);
        this.region = named;
      } finally {
        signal?.removeEventListener("abort", abort);
      }
    }
  }
}

function objectOf(key: string, { ContentLength, LastModified, ETag }: HeadObjectOutput): S3Object {
  const modificationTime = Number(LastModified) || 0;
  return { key, length: ContentLength ?? NaN, modificationTime, version: ETag && bareTag(ETag) };
}

/** Takes the body of a success before the SDK can parse it. Failures are still the SDK's to read. */
async function textOfReply(
  client: S3Client,
  command: ListObjectsV2Command,
  options: SendOptions,
): Promise<string> {
  let text = "";
  command.middlewareStack.add(
    (next) => async (args) => {
      const result = await next(args);
      const response = result.response as { statusCode: number; body: Readable | Uint8Array };
      if (response.statusCode >= 300) return result;
      text = String(Buffer.concat(await (response.body as Readable).toArray()));
      response.body = new Uint8Array();
      return result;
    },
    { step: "deserialize", priority: "low" },
  );
  await client.send(command, options);
  return text;
}

function createClient({ endpoint, region, pathStyle, fips }: S3Settings, keys?: KeyProvider): S3Client {
  const unsigned: S3ClientConfig = {
    credentials: { accessKeyId: "", secretAccessKey: "" },
    signer: { sign: async (request) => request },
  };
  // A request that queued for a socket would count as stalled; `limit` bounds them instead.
  const agent = { keepAlive: true, maxSockets: Infinity };
  return new S3Client({
    endpoint: endpoint?.href,
    region,
    forcePathStyle: pathStyle,
    useFipsEndpoint: fips || undefined,
    maxAttempts: 1,
    // Many servers know none of the newer checksums. The signature covers the body.
    requestChecksumCalculation: "WHEN_REQUIRED",
    responseChecksumValidation: "WHEN_REQUIRED",
    requestHandler: { httpAgent: agent, httpsAgent: agent },
    ...(keys ? { credentials: keys } : unsigned),
  });
}

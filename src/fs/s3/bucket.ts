import type { Readable } from "node:stream";
import {
  GetObjectCommand,
  HeadObjectCommand,
  ListObjectsCommand,
  ListObjectsV2Command,
  S3Client,
  type S3ClientConfig,
} from "@aws-sdk/client-s3";
import { limiter, type Limiter } from "../../support/concurrency.js";
import { codeOf } from "../../support/errors.js";
import { guardedChunks } from "../../support/http.js";
import type { Observer } from "../../support/observer.js";
import { resuming, retrying, TransientError, unlessStalled, type RetryOptions } from "../../support/retry.js";
import type { ReadOptions } from "../file-system.js";
import { findKeys, type KeyProvider } from "./credential-sources.js";
import { badReply, isThrottled, regionNamedBy, s3Failure, statusOf } from "./failures.js";
import { readPage, withValidSize, type Page, type S3Object } from "./listing-page.js";
import type { S3Settings } from "./s3-settings.js";

/** Where a page starts: `from` the `next` of another page, or `after` any key. */
export interface Position {
  readonly from?: string;
  readonly after?: string;
}

interface PageQuery extends Position {
  readonly prefix: string;
  readonly size: number;
  /** Lists all the objects below `prefix`, and no prefixes. */
  readonly isFlat?: boolean;
}

export interface Call {
  /** Completes "cannot ...". */
  readonly action: string;
  readonly signal?: AbortSignal;
}

interface Target {
  readonly Bucket: string;
  readonly RequestPayer?: "requester";
}

interface SendOptions {
  readonly abortSignal: AbortSignal;
}

type Request<T> = (client: S3Client, options: SendOptions) => Promise<T>;

const MAX_PAUSE_MS = 10_000;

/** Requests to one bucket, with time-outs, retries and errors in our words. */
export class Bucket {
  /** False for AWS's directory buckets, which list in no order. */
  readonly isSorted: boolean;
  /** By region. */
  private readonly clients = new Map<string, S3Client>();
  private region: string;
  private keys?: Promise<KeyProvider | undefined>;
  private readonly server: string;
  private readonly limit: Limiter;
  private readonly target: Target;

  constructor(
    name: string,
    private readonly settings: S3Settings,
    private readonly observer: Observer,
  ) {
    // The SDK would print a notice about its future on Node 20, and the library prints nothing.
    process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ||= "true";
    this.isSorted = !name.endsWith("--x-s3");
    this.region = settings.region;
    this.server = settings.endpoint?.host ?? "S3";
    this.limit = limiter(settings.concurrency);
    this.target = { Bucket: name, RequestPayer: settings.requesterPays ? "requester" : undefined };
  }

  /** Undefined if there is no such object. */
  async head(key: string, call: Call): Promise<S3Object | undefined> {
    const command = new HeadObjectCommand({ ...this.target, Key: key });
    try {
      return await this.retried(call, async () => {
        const reply = await this.send(call, (client, options) => client.send(command, options));
        return withValidSize(
          { key, length: reply.ContentLength ?? NaN, modificationTime: Number(reply.LastModified) || 0 },
          this.server,
        );
      });
    } catch (error) {
      if (codeOf(error) === "NOT_FOUND") return undefined;
      // The reply to HEAD has no body; that to a listing says why the server refuses.
      if (statusOf((error as Error).cause) !== undefined) await this.page({ prefix: key, size: 1 }, call);
      throw error;
    }
  }

  /** Whether any key lies below this one, whether or not it names an object too. The root always counts. */
  async hasDirectory(key: string, call: Call): Promise<boolean> {
    if (key === "") return true;
    // A page may be empty although more follow, as it is where many versions were deleted.
    for await (const page of this.pages(`${key}/`, 2, call)) {
      if (page.objects.length + page.prefixes.length > 0) return true;
    }
    return false;
  }

  /** What lies directly under `prefix`, page by page. */
  async *pages(prefix: string, size: number, call: Call, start: Position = {}): AsyncGenerator<Page> {
    const seen = new Set(start.from === undefined ? [] : [start.from]);
    for (let position = start; ;) {
      const page = await this.page({ prefix, size, ...position }, call, seen);
      yield page;
      if (page.next === undefined) return;
      position = { from: page.next };
      seen.add(page.next);
    }
  }

  /** `seen` holds the places to which the page must not lead back. */
  page({ prefix, size, from, after, isFlat }: PageQuery, call: Call, seen?: Set<string>): Promise<Page> {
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
      const page = readPage(xml, prefix, listVersion, this.server);
      if (page.next !== undefined && seen?.has(page.next)) throw badReply(this.server, "the same page twice");
      return page;
    });
  }

  /** A broken transfer resumes where it stopped, on the same version of the object. */
  read(key: string, { start = 0, end = Infinity }: ReadOptions, call: Call): AsyncIterable<Uint8Array> {
    const version: { etag?: string } = {};
    return resuming(this.retryOptions(call), (skip) => this.range(key, start + skip, end, version, call));
  }

  /** Any other request, which must be safe to repeat. */
  request<T>(
    call: Call,
    send: (client: S3Client, target: Target, options: SendOptions) => Promise<T>,
  ): Promise<T> {
    return this.retried(call, () => this.send(call, (client, options) => send(client, this.target, options)));
  }

  close(): void {
    for (const client of this.clients.values()) client.destroy();
  }

  private async *range(
    key: string,
    start: number,
    end: number,
    version: { etag?: string },
    call: Call,
  ): AsyncGenerator<Uint8Array> {
    if (start >= end) return;
    const whole = start === 0 && end === Infinity;
    const Range = whole ? undefined : `bytes=${start}-${end === Infinity ? "" : end - 1}`;
    const command = new GetObjectCommand({ ...this.target, Key: key, Range, IfMatch: version.etag });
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
      if (!whole && Number(first) !== start) throw badReply(this.server, "other bytes than were asked for");
      version.etag ??= reply.ETag;
      let missing = whole ? reply.ContentLength : Math.min(end, Number(size)) - start;
      for await (const chunk of guardedChunks(body, this.server, this.settings.timeoutMs, call.signal)) {
        if (missing !== undefined && (missing -= chunk.length) < 0) break;
        yield chunk;
      }
      if (missing) throw badReply(this.server, "data of the wrong length");
    } finally {
      call.signal?.removeEventListener("abort", abort);
      body.destroy();
    }
  }

  private retried<T>(call: Call, work: () => Promise<T>): Promise<T> {
    return this.limit(() => retrying(this.retryOptions(call), work));
  }

  private retryOptions({ action, signal }: Call): RetryOptions {
    const { attempts, retryIntervalMs: baseMs } = this.settings;
    return { action, signal, attempts, baseMs, maxMs: MAX_PAUSE_MS, onTrace: this.observer.onTrace };
  }

  /** Waits while the server throttles. Any other TransientError is for the caller's own retries. */
  private async send<T>(call: Call, request: Request<T>): Promise<T> {
    const keys = await (this.keys ??= findKeys(this.settings.credentials, this.region).catch(
      (error: unknown) => {
        this.keys = undefined;
        throw error;
      },
    ));
    const outcome = await retrying({ ...this.retryOptions(call), ...this.settings.throttling }, () =>
      this.sendToRegion(keys, request, call.signal).then(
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
    signal?: AbortSignal,
  ): Promise<T> {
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
        return await unlessStalled(reply, this.server, this.settings.timeoutMs);
      } catch (error) {
        abort();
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

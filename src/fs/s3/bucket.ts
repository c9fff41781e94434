import type { Readable } from "node:stream";
import {
  GetObjectCommand,
  HeadObjectCommand,
  ListObjectsCommand,
  ListObjectsV2Command,
  S3Client,
  type ListObjectsOutput,
  type ListObjectsV2Output,
  type S3ClientConfig,
} from "@aws-sdk/client-s3";
import { limiter, type Limiter } from "../../support/concurrency.js";
import { codeOf } from "../../support/errors.js";
import { guardedChunks } from "../../support/http.js";
import type { Observer } from "../../support/observer.js";
import { resuming, retrying, unlessStalled, type RetryOptions } from "../../support/retry.js";
import type { ReadOptions } from "../file-system.js";
import { badReply, s3Failure, statusOf } from "./failures.js";
import type { S3Settings } from "./settings.js";

export interface S3Object {
  readonly key: string;
  readonly length: number;
  readonly modificationTime: number;
}

export interface Page {
  readonly objects: readonly S3Object[];
  /** Each ends in a slash. */
  readonly prefixes: readonly string[];
  /** Where the next page starts; absent on the last. */
  readonly next?: string;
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

const MAX_PAUSE_MS = 10_000;

/** Requests to one bucket, with time-outs, retries and errors in our words. */
export class Bucket {
  private readonly client: S3Client;
  private readonly server: string;
  private readonly limit: Limiter;
  private readonly target: Target;

  constructor(
    name: string,
    private readonly settings: S3Settings,
    private readonly observer: Observer,
  ) {
    this.client = createClient(settings);
    this.server = settings.endpoint?.host ?? "S3";
    this.limit = limiter(settings.concurrency);
    this.target = { Bucket: name, RequestPayer: settings.requesterPays ? "requester" : undefined };
  }

  /** Undefined if there is no such object. */
  async head(key: string, call: Call): Promise<S3Object | undefined> {
    const command = new HeadObjectCommand({ ...this.target, Key: key });
    try {
      return await this.retried(call, async () => {
        const reply = await this.send(call, (abortSignal) => this.client.send(command, { abortSignal }));
        return this.objectOf(key, reply.ContentLength, reply.LastModified);
      });
    } catch (error) {
      if (codeOf(error) === "NOT_FOUND") return undefined;
      // The reply to HEAD has no body; that to a listing says why the server refuses.
      if (statusOf((error as Error).cause) !== undefined) await this.page(key, 1, call);
      throw error;
    }
  }

  /** What lies directly under `prefix`, page by page. */
  async *pages(prefix: string, pageSize: number, call: Call): AsyncGenerator<Page> {
    const seen = new Set<string>();
    for (let from: string | undefined; ; seen.add(from)) {
      const page: Page = await this.page(prefix, pageSize, call, from, seen);
      yield page;
      if (page.next === undefined) return;
      from = page.next;
    }
  }

  /** A broken transfer resumes where it stopped, on the same version of the object. */
  read(key: string, { start = 0, end = Infinity }: ReadOptions, call: Call): AsyncIterable<Uint8Array> {
    const version: { etag?: string } = {};
    return resuming(this.retryOptions(call), (skip) => this.range(key, start + skip, end, version, call));
  }

  /** Any other request, which must be safe to repeat. */
  request<T>(
    call: Call,
    send: (client: S3Client, target: Target, options: { abortSignal: AbortSignal }) => Promise<T>,
  ): Promise<T> {
    return this.retried(call, () =>
      this.send(call, (abortSignal) => send(this.client, this.target, { abortSignal })),
    );
  }

  close(): void {
    this.client.destroy();
  }

  private page(prefix: string, size: number, call: Call, from?: string, seen?: Set<string>): Promise<Page> {
    // XML cannot carry every key, so they are asked for percent-encoded.
    const query = {
      ...this.target,
      Prefix: prefix,
      Delimiter: "/",
      MaxKeys: size,
      EncodingType: "url" as const,
    };
    return this.retried(call, async () => {
      const reply = await this.send<ListObjectsOutput & ListObjectsV2Output>(call, (abortSignal) =>
        this.settings.listVersion === 1
          ? this.client.send(new ListObjectsCommand({ ...query, Marker: from }), { abortSignal })
          : this.client.send(new ListObjectsV2Command({ ...query, ContinuationToken: from }), {
              abortSignal,
            }),
      );
      const page = this.pageOf(reply, prefix);
      if (page.next !== undefined && seen?.has(page.next)) throw badReply(this.server, "the same page twice");
      return page;
    });
  }

  /** Checks all that can be checked, since a page that is misread would make a smaller plan. */
  private pageOf(reply: ListObjectsOutput & ListObjectsV2Output, prefix: string): Page {
    const decode = (text: string = ""): string => {
      const key = reply.EncodingType === "url" ? decodeKey(text) : text;
      if (!key?.startsWith(prefix)) throw badReply(this.server, "a key that was not asked for");
      return key;
    };
    const objects = (reply.Contents ?? []).map((it) =>
      this.objectOf(decode(it.Key), it.Size, it.LastModified),
    );
    const prefixes = (reply.CommonPrefixes ?? []).map((it) => decode(it.Prefix));
    if (reply.IsTruncated === undefined || (reply.KeyCount ?? 0) > objects.length + prefixes.length) {
      throw badReply(this.server, "a reply that is cut short, or is no listing");
    }
    if (!reply.IsTruncated) return { objects, prefixes };
    const next = reply.NextContinuationToken || (this.settings.listVersion === 1 && decode(reply.NextMarker));
    if (!next)
      throw badReply(this.server, "part of a listing with no way to go on; try fs.s3a.list.version=1");
    return { objects, prefixes, next };
  }

  private objectOf(key: string, length: number = NaN, modified?: Date): S3Object {
    if (!(Number.isSafeInteger(length) && length >= 0))
      throw badReply(this.server, "an object without a valid size");
    return { key, length, modificationTime: modified?.getTime() ?? 0 };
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
    const reply = await this.send(call, (abortSignal) => this.client.send(command, { abortSignal })).catch(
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

  private async send<T>({ action, signal }: Call, request: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const controller = new AbortController();
    const abort = (): void => controller.abort();
    signal?.addEventListener("abort", abort);
    try {
      return await unlessStalled(request(controller.signal), this.server, this.settings.timeoutMs);
    } catch (error) {
      abort();
      signal?.throwIfAborted();
      throw s3Failure(error, action, this.server);
    } finally {
      signal?.removeEventListener("abort", abort);
    }
  }
}

function decodeKey(text: string): string | undefined {
  try {
    return decodeURIComponent(text.replaceAll("+", " "));
  } catch {
    return undefined;
  }
}

function createClient({ endpoint, region, pathStyle, credentials }: S3Settings): S3Client {
  // The SDK would print a notice about its future on Node 20, and the library prints nothing.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ||= "true";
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
    followRegionRedirects: endpoint === undefined,
    maxAttempts: 1,
    // Many servers know none of the newer checksums. The signature covers the body.
    requestChecksumCalculation: "WHEN_REQUIRED",
    responseChecksumValidation: "WHEN_REQUIRED",
    requestHandler: { httpAgent: agent, httpsAgent: agent },
    ...(credentials === "anonymous"
      ? unsigned
      : credentials === "sdk"
        ? {}
        : { credentials: { ...credentials } }),
  });
}

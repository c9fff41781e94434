import http, { type ClientRequest, type IncomingHttpHeaders, type IncomingMessage } from "node:http";
import type { Readable } from "node:stream";
import { formatBytes } from "../core/support/format.js";
import { networkError, TransientError, unlessStalled } from "./retry.js";

const MAX_TEXT_BYTES = 256 * 2 ** 20;
const UPLOAD_SLICE_BYTES = 2 ** 20;

export interface HttpRequest {
  readonly method?: string;
  readonly headers?: Readonly<Record<string, string>>;
  /** Each chunk is sent before the next is asked for. */
  readonly body?: string | Iterable<Uint8Array> | AsyncIterable<Uint8Array>;
  readonly signal?: AbortSignal;
  /** What to tell the user if nothing answers at the address. */
  readonly addressCure?: string;
}

/** Its body must be read, by one of the three methods, to free the connection. */
export interface HttpReply {
  /** Host and port: the only part of a URL that is fit for a message. */
  readonly server: string;
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  chunks(): AsyncIterable<Uint8Array>;
  text(): Promise<string>;
  json(): Promise<unknown>;
}

/**
 * Single exchanges over kept-alive connections; redirects and retries are the caller's. A server that is
 * unreachable, silent for `timeoutMs` or cut off gives a TransientError.
 */
export class HttpClient {
  private readonly plain = new http.Agent({ keepAlive: true });
  private secure?: http.Agent;

  /** `ca` holds PEM certificates to trust in place of Node's own. */
  constructor(private readonly options: { readonly timeoutMs: number; readonly ca?: string }) {}

  async send(
    url: URL,
    { method = "GET", headers, body, signal, addressCure }: HttpRequest = {},
  ): Promise<HttpReply> {
    const server = url.host;
    const { timeoutMs } = this.options;
    const request = http.request(url, { method, headers, signal, ...(await this.transport(url)) });
    const replied = new Promise<IncomingMessage>((resolve, reject) => {
      request
        .on("response", resolve)
        .on("error", (error) => reject(networkError(error, server, addressCure)));
    });
    try {
      if (typeof body === "object") await upload(request, body, replied, server, timeoutMs);
      else request.end(body);
      const response = await unlessStalled(replied, server, timeoutMs);
      // A reply that comes early leaves the upload unfinished, and the connection unfit for reuse.
      if (!request.writableEnded) response.once("close", () => request.destroy());
      return replyOf(response, server, () => guardedChunks(response, server, timeoutMs, signal));
    } catch (error) {
      request.destroy();
      signal?.throwIfAborted();
      throw error;
    }
  }

  close(): void {
    this.plain.destroy();
    this.secure?.destroy();
  }

  private async transport(url: URL): Promise<http.RequestOptions> {
    if (url.protocol !== "https:") return { agent: this.plain };
    const { Agent } = await import("node:https");
    this.secure ??= new Agent({ keepAlive: true, ca: this.options.ca });
    return { agent: this.secure, defaultPort: 443 };
  }
}

/** A reply's body, in which a stall or a break is a TransientError. */
export async function* guardedChunks(
  body: Readable,
  server: string,
  timeoutMs: number,
  signal?: AbortSignal,
): AsyncGenerator<Uint8Array> {
  const chunks: AsyncIterator<Uint8Array> = body[Symbol.asyncIterator]();
  try {
    for (;;) {
      const next = await unlessStalled(chunks.next(), server, timeoutMs);
      if (next.done) return;
      yield next.value;
    }
  } catch (error) {
    signal?.throwIfAborted();
    throw networkError(error, server);
  } finally {
    body.destroy();
  }
}

async function upload(
  request: ClientRequest,
  body: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
  replied: Promise<unknown>,
  server: string,
  timeoutMs: number,
): Promise<void> {
  let settled = false;
  let wake = (): void => {};
  const stop = (): void => {
    settled = true;
    wake();
  };
  replied.then(stop, stop);
  for await (const chunk of body) {
    for (let start = 0; start < chunk.length && !settled; start += UPLOAD_SLICE_BYTES) {
      const written = new Promise<void>((resolve) => {
        wake = resolve;
        request.write(chunk.subarray(start, start + UPLOAD_SLICE_BYTES), () => resolve());
      });
      await unlessStalled(written, server, timeoutMs);
    }
    if (settled) return;
  }
  request.end();
}

function replyOf(response: IncomingMessage, server: string, chunks: HttpReply["chunks"]): HttpReply {
  const badReply = (what: string): TransientError =>
    new TransientError(
      "BAD_REPLY",
      `${server} sent ${what}`,
      "Check that the address is the right service's.",
    );

  async function text(): Promise<string> {
    const parts: Uint8Array[] = [];
    let length = 0;
    for await (const chunk of chunks()) {
      parts.push(chunk);
      if ((length += chunk.length) > MAX_TEXT_BYTES) throw badReply(`over ${formatBytes(MAX_TEXT_BYTES)}`);
    }
    return Buffer.concat(parts).toString();
  }

  async function json(): Promise<unknown> {
    const body = await text();
    try {
      return JSON.parse(body);
    } catch {
      throw badReply("a reply that is cut short, or is not JSON");
    }
  }

  return { server, status: response.statusCode ?? 0, headers: response.headers, chunks, text, json };
}

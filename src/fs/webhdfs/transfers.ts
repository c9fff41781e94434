import type { Address } from "../../remote/address.js";
import { badReply } from "../../remote/remote-errors.js";
import { codeOf, SplitwrightError } from "../../support/errors.js";
import type { HttpReply, HttpRequest } from "../../support/http.js";
import { resuming, TransientError } from "../../support/retry.js";
import { chunksOf } from "../contents.js";
import type { ByteSource, CreateOptions, ReadOptions } from "../file-system.js";
import type { Path } from "../path.js";
import type { Operation, WebHdfsClient } from "./webhdfs-client.js";

const DATANODE_CURE = "File contents need a route to the DataNodes' HTTP ports, or an HttpFS gateway.";

/** One file's way to or from a DataNode. After a failure, the NameNode is asked for a different one. */
class Route {
  private failedHost?: string;

  constructor(private readonly client: WebHdfsClient) {}

  async follow(
    server: Address,
    operation: Operation,
    request: HttpRequest & { signal: AbortSignal },
  ): Promise<HttpReply> {
    const ask = (excludedatanodes?: string): Promise<HttpReply> =>
      this.client.send(
        server,
        { ...operation, parameters: { ...operation.parameters, excludedatanodes } },
        request.signal,
      );
    const reply = await ask(this.failedHost).catch((error: unknown) => {
      // It may have been the only one.
      if (this.failedHost === undefined || error instanceof TransientError) throw error;
      return ask();
    });
    // Gateways serve reads themselves.
    if (reply.status === 200 && operation.op === "OPEN") return reply;
    const url = await this.client.locationOf(reply, operation.path);
    this.failedHost = url.hostname;
    const answer = await this.client.exchange(url, {
      ...request,
      method: operation.method,
      addressCure: DATANODE_CURE,
    });
    if (answer.status < 300) return answer;
    await answer.text();
    throw badReply(answer.server, "a second redirect");
  }
}

export function download(client: WebHdfsClient, path: Path, options: ReadOptions): AsyncIterable<Uint8Array> {
  const { start = 0, end = Infinity, signal } = options;
  const action = `read ${path}`;
  const route = new Route(client);
  let promisedEnd = 0;
  return resuming(client.service.retryOptions(action, signal), async function* (skip) {
    let offset = start + skip;
    if (offset >= end) return;
    const parameters = { offset, length: end < Number.MAX_SAFE_INTEGER ? end - offset : undefined };
    const reply = await client.service
      .tryEach(action, signal, (server, signal) =>
        route.follow(server, { path, op: "OPEN", parameters }, { signal }),
      )
      .catch((error: unknown) => {
        if (codeOf(error) !== "PAST_THE_END") throw error;
      });
    promisedEnd = Math.max(promisedEnd, offset + Number(reply?.headers["content-length"] ?? -offset));
    for await (const chunk of reply?.chunks() ?? []) {
      offset += chunk.length;
      yield chunk;
    }
    if (offset < promisedEnd) {
      throw new SplitwrightError("INPUT_CHANGED", `cannot ${action}: it shrank while it was being read.`);
    }
  });
}

/** The caller has made sure that the path may be written. `discard` removes what a failure leaves. */
export async function upload(
  client: WebHdfsClient,
  path: Path,
  data: ByteSource,
  options: CreateOptions & { readonly blockSize?: number },
  discard: () => Promise<unknown>,
): Promise<void> {
  const route = new Route(client);
  let begun = false;
  async function* body(): AsyncGenerator<Uint8Array> {
    begun = true;
    yield* chunksOf(data);
  }
  try {
    await client.service.call(`write ${path}`, options.signal, async (server, signal) => {
      const parameters = {
        // What an earlier try left behind is ours to replace.
        overwrite: begun || (options.overwrite ?? false),
        permission: options.permission?.toString(8),
        replication: options.replication,
        blocksize: options.blockSize,
      };
      const request = { signal, body: body(), headers: { "content-type": "application/octet-stream" } };
      try {
        await (await route.follow(server, { method: "PUT", path, op: "CREATE", parameters }, request)).text();
      } catch (error) {
        const isSpent = begun && !(data instanceof Uint8Array);
        throw isSpent && error instanceof TransientError
          ? new SplitwrightError(error.code, error.problem, { cure: error.cure })
          : error;
      }
    });
  } catch (error) {
    const wasRefused = ["ALREADY_EXISTS", "PERMISSION_DENIED", "SAFE_MODE"].includes(codeOf(error) ?? "");
    if (begun && !wasRefused) await discard().catch(() => {});
    throw error;
  }
}

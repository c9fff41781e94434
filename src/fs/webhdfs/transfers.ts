import type { Address } from "../../remote/address.js";
import { badReply } from "../../remote/remote-errors.js";
import { codeOf, SplitwrightError } from "../../core/support/errors.js";
import type { HttpReply, HttpRequest } from "../../support/http.js";
import { resuming, TransientError } from "../../support/retry.js";
import { chunksOf, fileChanged } from "../contents.js";
import type { ByteSource, CreateOptions, FileStatus, ReadOptions } from "../file-system.js";
import type { Path } from "../../core/fs/path.js";
import type { Operation, WebHdfsClient } from "./webhdfs-client.js";

const LAST_REPLY_MS = 3000;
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

/** `lookUp` gives the file's status. A reply may end early without a sign, and the name may pass to another file. */
export function download(
  client: WebHdfsClient,
  path: Path,
  { start = 0, end = Infinity, signal, version }: ReadOptions,
  lookUp: () => Promise<FileStatus | undefined>,
): AsyncIterable<Uint8Array> {
  const action = `read ${path}`;
  const route = new Route(client);
  let file: FileStatus | undefined;
  /** Once a transfer has begun, this shows which file it is of. */
  async function requireSameFile(): Promise<void> {
    const now = await lookUp();
    const wanted = version ?? file?.version;
    if (!now || (wanted && now.version && now.version !== wanted))
      throw fileChanged(path, "was replaced or removed");
    file ??= now;
    // A file keeps its number when it is cut and written again.
    if (now.modificationTime !== file.modificationTime || now.length < file.length)
      throw fileChanged(path, "changed");
  }
  return resuming(client.service.retryOptions(action, signal), async function* (skip) {
    let offset = start + skip;
    if (offset >= end) return;
    // Without a version, the file is the one that has the name just before the first bytes are asked for.
    let isChecked = skip === 0 && version === undefined && (file = await lookUp()) !== undefined;
    const parameters = { offset, length: end < Number.MAX_SAFE_INTEGER ? end - offset : undefined };
    const reply = await client.service
      .tryEach(action, signal, (server, signal) =>
        route.follow(server, { path, op: "OPEN", parameters }, { signal }),
      )
      .catch((error: unknown) => {
        if (codeOf(error) !== "PAST_THE_END") throw error;
      });
    for await (const chunk of reply?.chunks() ?? []) {
      if (!isChecked) await requireSameFile();
      isChecked = true;
      offset += chunk.length;
      yield chunk;
    }
    if (!isChecked) await requireSameFile();
    const promised = Math.min(end, file?.length ?? 0);
    if (offset < promised)
      throw new TransientError("CONNECTION_LOST", `the reply ended at byte ${offset} of ${promised}`);
  });
}

/**
 * Writes a draft: a name that no other writer uses, and whose caller removes what a failure leaves. A DataNode may
 * make the file after its client has hung up, too late for that. So a signal or a failure of the data only cuts the
 * data short, and the reply is waited for.
 */
export async function upload(
  client: WebHdfsClient,
  draft: Path,
  data: ByteSource,
  options: CreateOptions & { readonly blockSize?: number },
): Promise<void> {
  const route = new Route(client);
  const stop = client.service.untilClosed(options.signal);
  const hangUp = new AbortController();
  let begun = false;
  let failure: { readonly error: unknown } | undefined;
  const fail = (error: unknown): void => {
    failure ??= { error };
    if (begun) setTimeout(() => hangUp.abort(), LAST_REPLY_MS).unref();
    else hangUp.abort();
  };
  async function* body(): AsyncGenerator<Uint8Array> {
    begun = true;
    try {
      for await (const chunk of chunksOf(data)) {
        if (failure) return;
        yield chunk;
      }
    } catch (error) {
      fail(error);
    }
  }
  async function send(server: Address, signal: AbortSignal): Promise<void> {
    const parameters = {
      // What an earlier try left behind is ours to replace.
      overwrite: begun,
      permission: options.permission?.toString(8),
      unmaskedpermission: options.unmasked?.toString(8),
      replication: options.replication,
      blocksize: options.blockSize,
    };
    const request = { signal, body: body(), headers: { "content-type": "application/octet-stream" } };
    try {
      if (failure) return;
      await (
        await route.follow(server, { method: "PUT", path: draft, op: "CREATE", parameters }, request)
      ).text();
    } catch (error) {
      if (failure) return;
      const isSpent = begun && !(data instanceof Uint8Array);
      throw isSpent && error instanceof TransientError
        ? new SplitwrightError(error.code, error.problem, { cure: error.cure })
        : error;
    }
  }

  stop.throwIfAborted();
  const onStop = (): void => fail(stop.reason);
  stop.addEventListener("abort", onStop);
  await client.service
    .call(`write ${draft}`, hangUp.signal, send)
    .catch((error: unknown) => (failure ??= { error }))
    .finally(() => stop.removeEventListener("abort", onStop));
  if (failure) throw failure.error;
}

import { setImmediate } from "node:timers/promises";
import type { Configuration } from "../../config/configuration.js";
import type { Address } from "../../remote/address.js";
import { timeoutOf } from "../../remote/failover.js";
import { badReply, remoteError } from "../../remote/remote-errors.js";
import { ServiceHttp, trustedCertificates } from "../../remote/service-http.js";
import { downgradeRefused } from "../../security/credentials.js";
import {
  TOKEN_CURE,
  tokenOfUrlString,
  urlStringOf,
  type JobToken,
  type Token,
} from "../../security/tokens.js";
import { codeOf, SplitwrightError } from "../../core/support/errors.js";
import type { HttpReply, HttpRequest } from "../../support/http.js";
import type { Observer } from "../../core/support/observer.js";
import { quoteServer } from "../../core/support/format.js";
import { TransientError } from "../../support/retry.js";
import { nameNodeAddresses, tokenServiceFor, webProtocolOf } from "../hdfs/addresses.js";
import { NameService } from "../hdfs/name-service.js";
import { findToken } from "../hdfs/users-token.js";
import type { Path } from "../../core/fs/path.js";
import { tokenIn } from "./replies.js";

const CANCEL_MS = 5000;
const NOT_ACTIVE = 405;
const REFUSED_NAME = /does not belong to the domain|^Parameter \[(?:user\.name|doas)\], invalid/;

/** Refusals that callers work around. Only their wording marks them: the NameNode's, HttpFS's, a Router's. */
const CALLERS_CASES = [
  [
    "UNSUPPORTED",
    /^Invalid value for webhdfs parameter "op"|No enum constant \S+Operation\.|Invalid Operation \[|^op=\w+ is not supported/,
  ],
  ["PAST_THE_END", /Offset=\d+ out of the range|Premature EOF from inputStream after skipping/],
] as const;

export interface Operation {
  readonly method?: "PUT" | "DELETE";
  readonly path: Path;
  readonly op: string;
  readonly parameters?: Readonly<Record<string, string | number | boolean | undefined>>;
}

/** Speaks WebHDFS: URLs, authentication, redirects and the translation of failures. */
export class WebHdfsClient {
  private readonly protocol: "http" | "https";
  /** The token that we fetched for our own requests. Without one, the NameNode makes a new one for each transfer. */
  private sessionToken?: Promise<string | undefined>;
  private activeCheck?: { readonly server: Address; readonly passed: Promise<void> };

  private constructor(
    private readonly root: Path,
    private readonly conf: Configuration,
    readonly service: NameService,
    private readonly http: ServiceHttp,
    private readonly usersToken: Token | undefined,
  ) {
    this.protocol = webProtocolOf(root, conf);
  }

  static async open(root: Path, conf: Configuration, observer: Observer): Promise<WebHdfsClient> {
    const protocol = webProtocolOf(root, conf);
    const servers = nameNodeAddresses(root, protocol, conf);
    const http = new ServiceHttp(conf, {
      timeoutMs: timeoutOf("dfs.webhdfs.socket.read-timeout", conf, 60_000),
      ca: protocol === "https" ? await trustedCertificates(conf) : undefined,
    });
    // The RPC side of an hdfs:// root has given any warning already.
    const token = await findToken(
      root,
      conf,
      http.credentials,
      root.scheme.toLowerCase() === "hdfs" ? {} : observer,
    );
    return new WebHdfsClient(root, conf, new NameService(servers, conf, observer), http, token);
  }

  /** An operation that the NameNode answers itself. `parse` gives undefined for a reply of the wrong shape. */
  ask<T>(
    action: string,
    operation: Operation,
    signal: AbortSignal | undefined,
    parse: (json: unknown) => T | undefined,
  ): Promise<T> {
    const { service } = this;
    return service.inTurn(() =>
      service.call(action, signal, async (server, signal) => {
        const reply = await this.send(server, operation, signal);
        if (reply.status >= 300) {
          const { origin } = await this.locationOf(reply, operation.path);
          throw new SplitwrightError("BAD_REPLY", `${server.name} redirects to ${origin}.`, {
            cure: "Name that server in the path.",
          });
        }
        const result = parse(
          reply.headers["content-length"] === "0" ? await reply.text() : await reply.json(),
        );
        if (result === undefined) throw badReply(server.name, `an unexpected reply to ${operation.op}`);
        return result;
      }),
    );
  }

  /** One exchange. The reply is a success or a redirect. */
  async send(server: Address, operation: Operation, signal: AbortSignal): Promise<HttpReply> {
    try {
      if (operation.method === undefined) await this.requireActive(server);
      // A request that shows a token can neither get nor cancel one.
      const delegation = operation.op.endsWith("DELEGATIONTOKEN") ? undefined : await this.token(server);
      return await this.request(
        server,
        { ...operation, parameters: { delegation, ...operation.parameters } },
        signal,
      );
    } catch (error) {
      if (error instanceof TransientError && this.activeCheck?.server === server)
        this.activeCheck = undefined;
      if (codeOf(error) !== "BAD_TOKEN" || this.usersToken !== undefined) throw error;
      this.sessionToken = undefined;
      throw new TransientError("BAD_TOKEN", `${server.name} refused a delegation token that it had issued`);
    }
  }

  async delegationToken(renewer: string, signal?: AbortSignal): Promise<JobToken | undefined> {
    const { root } = this;
    const kind = `${root.scheme.toUpperCase()} delegation`;
    const service = await tokenServiceFor(root, this.service.servers, this.conf);
    if (this.usersToken !== undefined) return { token: { ...this.usersToken, kind, service } };
    const operation = { path: root, op: "GETDELEGATIONTOKEN", parameters: { renewer } };
    const text = await this.ask(`get a delegation token for ${root}`, operation, signal, tokenIn);
    if (text === "") return undefined;
    const token = { ...tokenOfUrlString(text, `the token from ${root}`), service };
    return { token, cancel: (signal) => this.cancel(text, signal) };
  }

  /** Where a redirect points: at a DataNode, or at a gateway's data endpoint. */
  async locationOf(redirect: HttpReply, path: Path): Promise<URL> {
    await redirect.text();
    const location = redirect.headers.location ?? "";
    if (!/^https?:/.test(location) || !URL.canParse(location)) {
      throw badReply(redirect.server, "no address for the data");
    }
    const url = new URL(location);
    if (this.protocol === "https" && url.protocol !== "https:") {
      throw new SplitwrightError(
        "INSECURE_REDIRECT",
        `${redirect.server} redirects to ${url.host} without TLS.`,
        { cure: "Mend the gateway, or use webhdfs://." },
      );
    }
    // The NameNode composes accents as it writes the URL, which names another file or none.
    const composed = path.pathname.normalize("NFC");
    if (composed !== path.pathname) {
      const kept = url.pathname.split("/").slice(0, 1 - composed.split("/").length);
      url.pathname = kept.join("/") + encodePath(path.pathname);
    }
    return url;
  }

  async exchange(url: URL, request: HttpRequest): Promise<HttpReply> {
    const csrfHeader = this.conf.getTrimmed("dfs.webhdfs.rest-csrf.custom-header", "X-XSRF-HEADER");
    const reply = await this.http.send(url, {
      ...request,
      headers: { [csrfHeader]: "true", ...request.headers },
    });
    if (reply.status < 400) return reply;
    throw failureOf(reply, await reply.text(), url, this.http.credentials.user);
  }

  async close(): Promise<void> {
    const fetched = this.sessionToken;
    this.sessionToken = undefined;
    // A token that is still on its way is not waited for.
    const token = await Promise.race([fetched, setImmediate()]).catch(() => undefined);
    if (token) await this.cancel(token, AbortSignal.timeout(CANCEL_MS)).catch(() => {});
    this.service.close();
    this.http.close();
  }

  private request(
    server: Address,
    { method, path, op, parameters }: Operation,
    signal: AbortSignal,
  ): Promise<HttpReply> {
    const query = Object.entries({ op, ...parameters })
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => `${name}=${encodeURIComponent(value)}`);
    const url = new URL(
      `${this.protocol}://${server.name}/webhdfs/v1${encodePath(path.pathname)}?${query.join("&")}`,
    );
    return this.exchange(url, { method, signal, addressCure: this.addressCure });
  }

  private get addressCure(): string {
    return `Check that the NameNode is running, and that this is its dfs.namenode.${this.protocol}-address.`;
  }

  /** An observer would answer a read from its own state, which may be stale. Old releases and gateways cannot say. */
  private requireActive(server: Address): Promise<void> | undefined {
    if (this.service.servers.length === 1) return undefined;
    const check = async (): Promise<void> => {
      const url = new URL(`${this.protocol}://${server.name}/isActive`);
      if (this.usersToken !== undefined) url.searchParams.set("delegation", urlStringOf(this.usersToken));
      const reply = await this.http.send(url, {
        signal: this.service.untilClosed(),
        addressCure: this.addressCure,
      });
      await reply.text();
      if (reply.status === NOT_ACTIVE) throw remoteError(server.name, "StandbyException", "");
    };
    if (this.activeCheck?.server === server) return this.activeCheck.passed;
    const passed = check();
    this.activeCheck = { server, passed };
    passed.catch(() => this.activeCheck?.passed === passed && (this.activeCheck = undefined));
    return passed;
  }

  private async token(server: Address): Promise<string | undefined> {
    const { kerberos, allowsSimple, login } = this.http.credentials;
    if (this.usersToken !== undefined) return urlStringOf(this.usersToken);
    if (!kerberos) return undefined;
    const fetch = async (): Promise<string | undefined> => {
      const operation = { path: this.root, op: "GETDELEGATIONTOKEN", parameters: { renewer: login } };
      const token = tokenIn(await (await this.request(server, operation, this.service.untilClosed())).json());
      if (token === "" && !allowsSimple) throw downgradeRefused(server.name);
      return token || undefined;
    };
    return (this.sessionToken ??= fetch().catch((error: unknown) => {
      this.sessionToken = undefined;
      throw error;
    }));
  }

  private async cancel(token: string, signal: AbortSignal): Promise<void> {
    const operation = {
      method: "PUT",
      path: this.root,
      op: "CANCELDELEGATIONTOKEN",
      parameters: { token },
    } as const;
    await this.service.tryEach(`cancel a delegation token for ${this.root}`, signal, async (server, signal) =>
      (await this.send(server, operation, signal)).text(),
    );
  }
}

/** Old NameNodes, Routers and gateways lack some operations. */
export function unlessUnsupported<T>(result: Promise<T>): Promise<T | undefined> {
  return result.catch((error: unknown) => {
    if (codeOf(error) === "UNSUPPORTED") return undefined;
    throw error;
  });
}

function failureOf(
  { server, status }: HttpReply,
  body: string,
  { searchParams }: URL,
  user: string,
): SplitwrightError {
  const token = searchParams.get("delegation") ?? searchParams.get("token");
  const text = token ? body.replaceAll(token, "***") : body;
  const remote = remoteExceptionIn(text);
  if (status === 400 && text === "" && searchParams.get("op") === "GETFILEBLOCKLOCATIONS") {
    return new SplitwrightError("UNSUPPORTED", `${server} does not tell where blocks are.`);
  }
  if (text.includes(user) && REFUSED_NAME.test(remote?.message ?? text)) {
    return new SplitwrightError(
      "BAD_USER_NAME",
      `${server} does not accept the user name "${quoteServer(user)}".`,
      {
        cure: "Set HADOOP_USER_NAME to another, or ask for a wider dfs.webhdfs.user.provider.user.pattern on the cluster.",
      },
    );
  }
  const [code] = CALLERS_CASES.find(([, pattern]) => pattern.test(remote?.message ?? text)) ?? [];
  if (code) return new SplitwrightError(code, `${server} says: ${quoteServer(remote?.message ?? text)}.`);
  if (remote !== undefined) return remoteError(server, remote.exception, remote.message);
  // Authentication filters and proxies answer in HTML.
  if (/StandbyException|InvalidToken/.test(text)) return remoteError(server, "SecurityException", text);
  if (status === 401 && token) {
    return new SplitwrightError("BAD_TOKEN", `${server} refused the delegation token.`, {
      cure: TOKEN_CURE,
    });
  }
  const said = `${server} answered HTTP ${status}: ${quoteServer(text) || "no reason given"}`;
  if (status >= 500 || status === 429) return new TransientError("SERVER_BUSY", said);
  if (status === 401 || status === 403) return new SplitwrightError("PERMISSION_DENIED", `${said}.`);
  // A 404 that is not Hadoop's own says nothing about the file.
  return new SplitwrightError("BAD_REPLY", `${said}.`, {
    cure: "Check that this is a NameNode's HTTP port or a WebHDFS gateway.",
  });
}

function encodePath(pathname: string): string {
  return pathname.split("/").map(encodeURIComponent).join("/");
}

function remoteExceptionIn(text: string): { exception: string; message: string } | undefined {
  try {
    const { exception, message } = JSON.parse(text).RemoteException;
    return { exception: String(exception), message: String(message) };
  } catch {
    return undefined;
  }
}

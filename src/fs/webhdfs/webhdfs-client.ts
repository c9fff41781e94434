import { readFile } from "node:fs/promises";
import type { Configuration } from "../../config/configuration.js";
import { SplitwrightError, systemCause, type ErrorCode } from "../../support/errors.js";
import { HttpClient, type HttpReply, type HttpRequest } from "../../support/http.js";
import type { Observer } from "../../support/observer.js";
import { quoteServer } from "../../support/quote-server.js";
import { TransientError } from "../../support/retry.js";
import { nameNodeAddresses, type Address } from "../hdfs/addresses.js";
import { NameService, timeoutOf } from "../hdfs/name-service.js";
import { badReply, kerberosRequired, remoteError } from "../hdfs/remote-errors.js";
import { findToken, TOKEN_CURE, urlStringOf } from "../hdfs/tokens.js";
import type { Path } from "../path.js";
import { currentUser } from "../qualify.js";

const CA_FILE_KEY = "splitwright.webhdfs.ca.file";

/** Refusals that callers work around. Only their wording marks them: the NameNode's, then HttpFS's. */
const CALLERS_CASES = [
  [
    "UNSUPPORTED",
    /^Invalid value for webhdfs parameter "op"|No enum constant \S+Operation\.|Invalid Operation \[/,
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
  private constructor(
    readonly service: NameService,
    private readonly http: HttpClient,
    private readonly protocol: "http" | "https",
    private readonly token: string | undefined,
    private readonly headers: Readonly<Record<string, string>>,
  ) {}

  static async open(
    root: Path,
    secure: boolean,
    conf: Configuration,
    observer: Observer,
  ): Promise<WebHdfsClient> {
    const protocol = secure ? "https" : "http";
    const servers = nameNodeAddresses(root, protocol, conf);
    const token = await findToken(root.authority, servers, conf);
    const timeoutMs = timeoutOf("dfs.webhdfs.socket.read-timeout", conf);
    const http = new HttpClient({ timeoutMs, ca: secure ? await trustedCertificates(conf) : undefined });
    const csrfHeader = conf.getTrimmed("dfs.webhdfs.rest-csrf.custom-header", "X-XSRF-HEADER");
    const service = new NameService(servers, conf, observer);
    return new WebHdfsClient(service, http, protocol, token && urlStringOf(token), { [csrfHeader]: "true" });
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
  send(server: Address, operation: Operation, signal: AbortSignal): Promise<HttpReply> {
    const { method, path, op, parameters } = operation;
    const identity = this.token ? { delegation: this.token } : { "user.name": currentUser() };
    const query = Object.entries({ op, ...identity, ...parameters })
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => `${name}=${encodeURIComponent(value)}`);
    const pathname = encodePath(path.pathname);
    const url = new URL(`${this.protocol}://${server.name}/webhdfs/v1${pathname}?${query.join("&")}`);
    const addressCure = `Check that the NameNode is running, and that this is its dfs.namenode.${this.protocol}-address.`;
    return this.exchange(url, { method, signal, addressCure });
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
    const reply = await this.http.send(url, { ...request, headers: { ...this.headers, ...request.headers } });
    if (reply.status < 400) return reply;
    throw this.failureOf(reply, await reply.text());
  }

  close(): void {
    this.service.close();
    this.http.close();
  }

  private failureOf({ server, status, headers }: HttpReply, body: string): SplitwrightError {
    const text = this.token ? body.replaceAll(this.token, "***") : body;
    const remote = remoteExceptionIn(text);
    const [code] = CALLERS_CASES.find(([, pattern]) => pattern.test(remote?.message ?? text)) ?? [];
    if (code) return new SplitwrightError(code, `${server} says: ${quoteServer(remote?.message ?? text)}.`);
    if (remote !== undefined) return remoteError(server, remote.exception, remote.message);
    // Authentication filters and proxies answer in HTML.
    if (/StandbyException|InvalidToken/.test(text)) return remoteError(server, "SecurityException", text);
    if (status === 401 && this.token) {
      return new SplitwrightError("BAD_TOKEN", `${server} refused the delegation token.`, {
        cure: TOKEN_CURE,
      });
    }
    if (status === 401 && /^negotiate/i.test(headers["www-authenticate"] ?? ""))
      return kerberosRequired(server);
    const said = `${server} answered HTTP ${status}: ${quoteServer(text) || "no reason given"}`;
    if (status >= 500 || status === 429) return new TransientError("SERVER_BUSY", said);
    if (status === 401 || status === 403) return new SplitwrightError("PERMISSION_DENIED", `${said}.`);
    // A 404 that is not Hadoop's own says nothing about the file.
    return new SplitwrightError("BAD_REPLY", `${said}.`, {
      cure: "Check that this is a NameNode's HTTP port or a WebHDFS gateway.",
    });
  }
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

async function trustedCertificates(conf: Configuration): Promise<string | undefined> {
  const file = conf.getTrimmed(CA_FILE_KEY);
  if (!file) return undefined;
  const refuse = (cause: string): never => {
    throw new SplitwrightError("BAD_CONF_VALUE", `cannot use ${conf.describe(CA_FILE_KEY)}: ${cause}.`);
  };
  const pem = await readFile(file, "utf8").catch((error: unknown) => refuse(systemCause(error)));
  if (pem.includes("-----BEGIN CERTIFICATE-----")) return pem;
  return refuse(
    "it holds no PEM certificate. `keytool -list -rfc -keystore FILE` prints a trust store as PEM",
  );
}

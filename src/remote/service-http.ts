import { readFile } from "node:fs/promises";
import type { Configuration } from "../config/configuration.js";
import { credentialsOf, type Credentials } from "../security/credentials.js";
import { GssContext } from "../security/gssapi.js";
import { ticketRefused } from "../security/kerberos-failures.js";
import { codeOf, SplitwrightError, systemCause } from "../core/support/errors.js";
import { HttpClient, type HttpReply, type HttpRequest } from "../support/http.js";
import { quoteServer } from "../core/support/format.js";
import { TransientError } from "../support/retry.js";

const CA_FILE_KEY = "splitwright.webhdfs.ca.file";
const COOKIE = /^hadoop\.auth=("?)([^;]*)\1(?:;|$)/;
const CHALLENGE = /(?:^|,\s*)negotiate(?: +([\w+/=]+))?/i;

/**
 * HTTP to Hadoop's services as the configured user: by name, or by SPNEGO and then the cookie that it earns.
 * It makes single exchanges; redirects and retries are the caller's.
 */
export class ServiceHttp {
  readonly credentials: Credentials;
  private readonly http: HttpClient;
  /** The origins that have asked for SPNEGO, each with the cookie that it gave. No other origin sees it. */
  private readonly sessions = new Map<string, string | undefined>();

  /** `ca` holds PEM certificates to trust in place of Node's own. */
  constructor(conf: Configuration, options: { readonly timeoutMs: number; readonly ca?: string }) {
    this.credentials = credentialsOf(conf);
    this.http = new HttpClient(options);
  }

  /** A URL that carries a delegation token goes as it is. */
  async send(given: URL, request: HttpRequest = {}): Promise<HttpReply> {
    if (given.searchParams.has("delegation")) return this.http.send(given, request);
    const url = this.withUser(given);
    const cookie = this.sessions.get(url.origin);
    if (cookie === undefined && this.sessions.has(url.origin)) return this.negotiate(url, request);
    const reply = await this.http.send(url, {
      ...request,
      headers: { ...request.headers, ...(cookie && { cookie }) },
    });
    if (reply.status !== 401 || !CHALLENGE.test(reply.headers["www-authenticate"] ?? "")) return reply;
    await reply.text();
    this.sessions.set(url.origin, undefined);
    if (typeof request.body !== "object") return this.negotiate(url, request);
    throw new TransientError("CONNECTION_LOST", `${url.host} asked for a new login during an upload`);
  }

  close(): void {
    this.http.close();
  }

  /** The rest of the query keeps its spelling, since a redirect must be followed to the letter. */
  private withUser(given: URL): URL {
    const { login, proxyUser } = this.credentials;
    const url = new URL(given);
    const named = new Set([...url.searchParams.keys()].map((name) => name.toLowerCase()));
    // A DataNode is told the user by the NameNode's redirect, in which a proxy user is already the user.
    if (named.has("user.name")) return url;
    const identity = Object.entries({ "user.name": login, doas: named.has("doas") ? undefined : proxyUser });
    const added = identity.flatMap(([name, value]) => (value ? `${name}=${encodeURIComponent(value)}` : []));
    url.search = [url.search.slice(1), ...added].filter(Boolean).join("&");
    return url;
  }

  /** A SPNEGO token works only once, so each request gets its own. */
  private async negotiate(url: URL, request: HttpRequest): Promise<HttpReply> {
    const host = url.hostname.replace(/^\[|\]$/g, "");
    const context = new GssContext(`HTTP@${host}`, "spnego");
    try {
      const token = await context.step().catch((error: SplitwrightError) => explain(error, host));
      const authorization = `Negotiate ${token.toString("base64")}`;
      const reply = await this.http.send(url, { ...request, headers: { ...request.headers, authorization } });
      const proof = CHALLENGE.exec(reply.headers["www-authenticate"] ?? "")?.[1];
      if (proof === undefined && (reply.status === 401 || reply.status === 403)) {
        return await unlessTicketRefused(reply);
      }
      // Gateways drop the server's proof, and Hadoop's client does without it. A wrong one is refused.
      if (proof !== undefined) await context.step(Buffer.from(proof, "base64"));
      const cookie = reply.headers["set-cookie"]?.map((line) => COOKIE.exec(line)).findLast((match) => match);
      if (cookie?.[2]) this.sessions.set(url.origin, cookie[0].replace(/;$/, ""));
      return reply;
    } finally {
      context.dispose();
    }
  }
}

/** SPNEGO reports only that no mechanism worked, where Kerberos itself says why. */
async function explain(error: SplitwrightError, host: string): Promise<never> {
  if (codeOf(error) !== "KERBEROS_FAILED" && codeOf(error) !== "KERBEROS_REQUIRED") throw error;
  const context = new GssContext(`HTTP/${host}`, "kerberos");
  await context.step().finally(() => context.dispose());
  throw error;
}

/** The same statuses also refuse a user who has logged in, and then the reply is the caller's to read. */
async function unlessTicketRefused(reply: HttpReply): Promise<HttpReply> {
  const text = await reply.text();
  const reason = /GSSException: ([^<\n]*)/.exec(text)?.[1];
  if (reason !== undefined || reply.status === 401)
    throw ticketRefused(reply.server, quoteServer(reason ?? text));
  return { ...reply, text: async () => text };
}

/** The certificates that the configuration says to trust in place of Node's own. */
export async function trustedCertificates(conf: Configuration): Promise<string | undefined> {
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

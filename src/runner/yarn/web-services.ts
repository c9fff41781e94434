import type { Configuration } from "../../config/configuration.js";
import { ServiceHttp } from "../../remote/service-http.js";
import { usesKerberos } from "../../security/credentials.js";
import {
  acceptsPlainHttp,
  plainHttpRefused,
  rpcProtectedBy,
  SHOWS_LOGIN,
  transferProtectedBy,
} from "../../security/plain-http.js";
import { SplitwrightError } from "../../core/support/errors.js";
import { quoteServer } from "../../core/support/format.js";
import { TransientError } from "../../support/retry.js";

const TIMEOUT_KEY = "splitwright.yarn.timeout";

export interface Request {
  readonly method?: "POST" | "PUT";
  readonly body?: object;
  readonly accept?: string;
  readonly signal?: AbortSignal;
}

/** A success, a redirect or a 404: what these mean depends on what was asked. */
export interface Reply {
  readonly server: string;
  readonly status: number;
  readonly location?: string;
  readonly text: string;
}

/** Single exchanges with any of YARN's web services: authentication, and failures put into words. */
export class WebServices {
  private readonly http: ServiceHttp;
  private readonly csrfHeader: string;

  constructor(private readonly conf: Configuration) {
    this.http = new ServiceHttp(conf, { timeoutMs: conf.getTimeDuration(TIMEOUT_KEY, 30_000) });
    this.csrfHeader = conf.getTrimmed("yarn.resourcemanager.webapp.rest-csrf.custom-header", "X-XSRF-Header");
  }

  /** Hadoop's client learns and does all of this over RPC, and reads a job's logs from HDFS. */
  requireProtection(origin: URL, what: "calls" | "logs" = "calls"): void {
    const { conf } = this;
    if (origin.protocol === "https:" || acceptsPlainHttp(conf)) return;
    const setting = rpcProtectedBy(conf) ?? (what === "logs" ? transferProtectedBy(conf) : undefined);
    if (setting === undefined && !usesKerberos(conf)) return;
    throw plainHttpRefused(
      what === "logs" ? "the job's logs" : `what is sent to ${origin.host} and back`,
      setting === undefined ? SHOWS_LOGIN : `${setting} asks for protection`,
      "If the cluster serves HTTPS, use its site files, in which yarn.http.policy and mapreduce.jobhistory.http.policy say so.",
    );
  }

  async send(origin: URL, path: string, { method, body, accept, signal }: Request = {}): Promise<Reply> {
    this.requireProtection(origin);
    const url = new URL(path, origin);
    const headers = {
      accept: accept ?? "application/json",
      ...(method && { "content-type": "application/json", [this.csrfHeader]: "true" }),
    };
    const reply = await this.http.send(url, { method, headers, body: body && JSON.stringify(body), signal });
    const { server, status } = reply;
    const text = await reply.text();
    if (status < 400 || status === 404) return { server, status, location: reply.headers.location, text };

    const reason = member<{ message?: string }>(text, "RemoteException")?.message ?? text;
    const said = `${server} answered HTTP ${status}: ${quoteServer(String(reason)) || "no reason given"}`;
    if (status >= 500 || status === 429) throw new TransientError("SERVER_BUSY", said);
    if (status === 401 || status === 403) {
      throw new SplitwrightError("PERMISSION_DENIED", `${said}.`, {
        cure: "Ask for access, or act as another user: with kinit under Kerberos, and otherwise with HADOOP_USER_NAME.",
      });
    }
    throw new SplitwrightError("REMOTE_ERROR", `${said}.`);
  }
}

/** One member of a JSON object; undefined for any other text. */
export function member<T>(text: string, name: string): T | undefined {
  try {
    return JSON.parse(text)[name] ?? undefined;
  } catch {
    return undefined;
  }
}

/** YARN writes an empty list as nothing, and some lists of one as the bare item. */
export function listOf<T>(items: T | readonly T[] | null | undefined): T[] {
  return [items ?? []].flat() as T[];
}

export function unexpectedReply({ server, status, text }: Reply, service: string): TransientError {
  return new TransientError(
    "BAD_REPLY",
    `${server} sent an unexpected reply (HTTP ${status}: ${quoteServer(text).slice(0, 120)})`,
    `Check that this is the web address of ${service}.`,
  );
}

/** For details that a job can do without: a server's failure gives undefined. */
export async function ifAvailable<T>(detail: Promise<T>): Promise<T | undefined> {
  try {
    return await detail;
  } catch (error) {
    if (error instanceof SplitwrightError) return undefined;
    throw error;
  }
}

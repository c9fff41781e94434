import type { Configuration } from "../config/configuration.js";
import { tokenOfUrlString, type JobToken, type Token } from "../security/tokens.js";
import { SplitwrightError } from "../core/support/errors.js";
import { printable, quoteServer } from "../core/support/format.js";
import type { Observer } from "../core/support/observer.js";
import { TransientError } from "../support/retry.js";
import { addressOf, tokenServiceOf, type Address } from "./address.js";
import { Failover } from "./failover.js";
import { badReply, remoteError } from "./remote-errors.js";
import { ServiceHttp, trustedCertificates } from "./service-http.js";

// Hadoop's key management server, which holds the keys of HDFS's encryption zones.

const TOKEN_KIND = "kms-dt";
const PROVIDER = /^kms:\/\/(https?)@([\w.;-]+)(?::(\d{1,5}))?(\/[\w./-]*)?(?:#.*)?$/;
const PATIENCE = { attempts: 3, baseMs: 200, maxMs: 2000 };

/** One KMS, of one or more servers. Its URI is spelled like kms://https@kms1;kms2:9600/kms. */
export class Kms {
  /** How a token names it. */
  readonly service: string;
  private readonly protocol: string;
  private readonly prefix: string;
  private readonly servers: Failover<Address>;

  constructor(
    uri: string,
    private readonly conf: Configuration,
    observer: Observer,
  ) {
    const [, protocol, hosts, port, prefix = ""] = PROVIDER.exec(uri) ?? [];
    if (protocol === undefined || Number(port) > 65535) {
      throw new SplitwrightError("BAD_ADDRESS", `the key provider "${printable(uri)}" is no KMS address.`, {
        cure: "Write hadoop.security.key.provider.path like kms://https@kms1;kms2:9600/kms.",
      });
    }
    [this.service, this.protocol, this.prefix] = [
      uri.replace(/#.*/, ""),
      protocol,
      prefix.replace(/\/$/, ""),
    ];
    const usualPort = protocol === "https" ? 443 : 80;
    const addresses = hosts
      .split(";")
      .flatMap((host) => (host ? addressOf(host, Number(port ?? usualPort)) : []));
    this.servers = new Failover(addresses, PATIENCE, observer);
  }

  /** Whether one of `tokens` is for this KMS. Older clients name it by one server's address. */
  async acceptsOneOf(tokens: Iterable<Token>): Promise<boolean> {
    const named = [...tokens].filter(({ kind }) => kind === TOKEN_KIND).map(({ service }) => service);
    if (named.length === 0 || named.includes(this.service)) return named.length > 0;
    const addresses = await Promise.all(
      this.servers.servers.map((server) => tokenServiceOf(server, this.conf)),
    );
    return addresses.some((address) => named.includes(address));
  }

  async delegationToken(renewer: string, signal?: AbortSignal): Promise<JobToken> {
    const { service } = this;
    const query = { op: "GETDELEGATIONTOKEN", renewer };
    const text = await this.ask(`get a delegation token for ${service}`, "GET", query, signal, urlStringIn);
    const cancel = async (signal: AbortSignal): Promise<void> => {
      const query = { op: "CANCELDELEGATIONTOKEN", token: text };
      await this.ask(`cancel a delegation token for ${service}`, "PUT", query, signal, () => "");
    };
    return { token: { ...tokenOfUrlString(text, `the token from ${service}`), service }, cancel };
  }

  private async ask(
    action: string,
    method: string,
    query: Record<string, string>,
    signal: AbortSignal | undefined,
    parse: (body: string) => string | undefined,
  ): Promise<string> {
    const { conf, protocol } = this;
    const http = new ServiceHttp(conf, {
      timeoutMs: 1000 * (conf.getInt("hadoop.security.kms.client.timeout", 60) || 60),
      ca: protocol === "https" ? await trustedCertificates(conf) : undefined,
    });
    const addressCure = "Check that the KMS is running: every job on this cluster needs a token from it.";
    const attempt = async (server: Address, signal: AbortSignal): Promise<string> => {
      const url = new URL(`${protocol}://${server.name}${this.prefix}/v1/?${new URLSearchParams(query)}`);
      const reply = await http.send(url, { method, signal, addressCure });
      const body = await reply.text();
      if (body.includes("InvalidToken")) throw remoteError(server.name, "InvalidToken", body);
      if (reply.status !== 200) {
        const shown = quoteServer(query.token ? body.replaceAll(query.token, "***") : body);
        const said = `${server.name} answered HTTP ${reply.status}: ${shown || "no reason given"}`;
        if (reply.status >= 500) throw new TransientError("SERVER_BUSY", said);
        throw new SplitwrightError(
          [401, 403].includes(reply.status) ? "PERMISSION_DENIED" : "REMOTE_ERROR",
          `${said}.`,
        );
      }
      const result = parse(body);
      if (result === undefined) throw badReply(server.name, "no token", "KMS");
      return result;
    };
    return this.servers.call(action, signal, attempt).finally(() => http.close());
  }
}

function urlStringIn(body: string): string | undefined {
  try {
    return String(JSON.parse(body).Token.urlString);
  } catch {
    return undefined;
  }
}

import type { Configuration } from "../config/configuration.js";
import { credentialsOf } from "../security/credentials.js";
import type { Token } from "../security/tokens.js";
import { SplitwrightError } from "../core/support/errors.js";
import { MalformedProto } from "../support/protobuf.js";
import type { Address } from "./address.js";
import { timeoutOf } from "./failover.js";
import type { RpcMethod } from "./proto-schema.js";
import { badReply } from "./remote-errors.js";
import { RpcConnection, type RpcProtocol, type RpcSettings, type SeenState } from "./rpc-connection.js";

export type { RpcProtocol, SeenState };

/**
 * Calls one of Hadoop's RPC protocols as the configured user, over one connection to each server. It makes single
 * calls: a failure that another try may cure is a TransientError, for a Failover to act on.
 */
export class RpcClient {
  private readonly connections = new Map<string, RpcConnection>();
  private readonly settings: RpcSettings;

  /** `token` is a delegation token for this service. */
  constructor(protocol: RpcProtocol, conf: Configuration, { token }: { readonly token?: Token } = {}) {
    const timeoutMs = timeoutOf("ipc.client.rpc-timeout.ms", conf, 120_000);
    this.settings = {
      protocol,
      identity: { conf, credentials: credentialsOf(conf), token, principalKeys: protocol.principalKeys },
      timeoutMs,
      connectTimeoutMs: Math.min(timeoutMs, timeoutOf("ipc.client.connect.timeout", conf, 20_000)),
      maxReplyBytes: Math.max(0, conf.getInt("ipc.maximum.response.length", 128 * 2 ** 20)) || 2 ** 31,
    };
  }

  async call<Argument, Result>(
    server: Address,
    method: RpcMethod<Argument, Result>,
    argument: NoInfer<Argument>,
    signal?: AbortSignal,
    seen?: SeenState,
  ): Promise<Result> {
    const bytes = method.argument.encodeDelimited(argument);
    try {
      return method.result.decode(await this.connectionTo(server).call(method.name, bytes, signal, seen));
    } catch (error) {
      if (!(error instanceof MalformedProto)) throw error;
      throw badReply(server.name, "a damaged reply", this.settings.protocol.server);
    }
  }

  /** Whether a server has taken a ticket or a token, and not merely our word. */
  get isAuthenticated(): boolean {
    return [...this.connections.values()].some(({ isAuthenticated }) => isAuthenticated);
  }

  /** Whether a server has agreed to sign or encrypt. */
  get isProtected(): boolean {
    return [...this.connections.values()].some(({ isProtected }) => isProtected);
  }

  close(): void {
    const closed = new SplitwrightError("CLOSED", "the connection has been closed.");
    for (const connection of this.connections.values()) connection.close(closed);
  }

  private connectionTo(server: Address): RpcConnection {
    let connection = this.connections.get(server.name);
    if (connection === undefined || connection.failure !== undefined) {
      this.connections.set(server.name, (connection = new RpcConnection(server, this.settings)));
    }
    return connection;
  }
}

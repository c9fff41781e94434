import { connect, type Socket } from "node:net";
import { SplitwrightError } from "../../support/errors.js";
import { formatBytes } from "../../support/format.js";
import {
  delimited,
  MalformedProto,
  ProtoMessage,
  ProtoReader,
  type ProtoFields,
} from "../../support/protobuf.js";
import { networkError, stalled, TransientError } from "../../support/retry.js";
import type { Address } from "./addresses.js";
import { badReply, remoteError } from "./remote-errors.js";
import type { Token } from "./tokens.js";

const PROTOCOL = "org.apache.hadoop.hdfs.protocol.ClientProtocol";
const VERSION = 9;
const CONTEXT_CALL = -3;
const SASL_CALL = -33;
const SaslState = { success: 0, negotiate: 1, initiate: 2 } as const;
const ReplyStatus = { success: 0, error: 1 } as const;
const LENGTH_BYTES = 4;
const ADDRESS_CURE =
  "Check the address, and that the NameNode is running. A name service needs HADOOP_CONF_DIR.";

export interface RpcSettings {
  readonly user: string;
  readonly token?: Token;
  readonly connectTimeoutMs: number;
  readonly timeoutMs: number;
  readonly maxReplyBytes: number;
}

interface Waiter {
  resolve(result: Uint8Array): void;
  reject(error: unknown): void;
}

/** One connection to a NameNode in Hadoop's RPC protocol. Calls are pipelined, and answered in any order. */
export class RpcConnection {
  /** Once set, the connection is of no more use. */
  failure?: unknown;
  private readonly socket: Socket;
  private readonly ready: Promise<void>;
  private readonly waiters = new Map<number, Waiter>();
  /** Only tells clients apart in the NameNode's retry cache, so it need not be secret. */
  private readonly clientId = Uint8Array.from({ length: 16 }, () => Math.random() * 256);
  private nextCall = 0;
  private chunks: Buffer[] = [];
  private buffered = 0;
  private needed = LENGTH_BYTES;

  constructor(
    private readonly server: Address,
    private readonly settings: RpcSettings,
  ) {
    const { host, port, name } = server;
    const socket = connect({ host, port, noDelay: true, timeout: settings.connectTimeoutMs });
    this.socket = socket
      .on("connect", () => socket.setTimeout(settings.timeoutMs))
      .on("data", (chunk) => this.receive(chunk))
      .on("timeout", () => this.close(stalled(name, socket.timeout ?? 0)))
      .on("error", (error) => this.close(networkError(error, name, ADDRESS_CURE)))
      .on("close", () => this.close(new TransientError("CONNECTION_LOST", `${name} closed the connection`)));
    this.ready = this.greet().catch((error: unknown) => this.close(error));
  }

  /** The bytes of the method's result. */
  async call(method: string, argument: ProtoFields, signal: AbortSignal): Promise<Uint8Array> {
    let abort = (): void => {};
    const aborted = new Promise<never>((_, reject) => (abort = () => reject(signal.reason)));
    signal.addEventListener("abort", abort);
    try {
      const reply = this.ready.then(() =>
        this.request(this.nextCall++, { 1: method, 2: PROTOCOL, 3: 1 }, argument),
      );
      return await Promise.race([reply, aborted]);
    } finally {
      signal.removeEventListener("abort", abort);
    }
  }

  /** Fails the calls under way with `cause`. */
  close(cause: unknown): void {
    this.failure ??= cause;
    this.socket.destroy();
    for (const waiter of this.waiters.values()) waiter.reject(this.failure);
    this.waiters.clear();
  }

  private async greet(): Promise<void> {
    const { user, token } = this.settings;
    this.socket.write(Uint8Array.of(...Buffer.from("hrpc"), VERSION, 0, token ? SASL_CALL : 0));
    const byToken = token !== undefined && (await this.authenticate(token));
    this.write(CONTEXT_CALL, [{ 2: byToken ? undefined : { 1: user }, 3: PROTOCOL }]);
  }

  /** False if the server has no use for tokens. */
  private async authenticate(token: Token): Promise<boolean> {
    const { name } = this.server;
    const offer = new ProtoMessage(await this.request(SASL_CALL, { 2: SaslState.negotiate }));
    if (offer.number(2) === SaslState.success) return false;
    const method = offer
      .messages(4)
      .find((auth) => auth.text(1) === "TOKEN" && auth.text(2) === "DIGEST-MD5");
    const { answerChallenge } = await import("./digest.js");
    const answer = method && answerChallenge(method.text(5), `${method.text(3)}/${method.text(4)}`, token);
    if (!answer) throw new SplitwrightError("RPC_PROTECTED", `${name} accepts only signed or encrypted RPC.`);
    const chosen = { 1: method.text(1), 2: method.text(2), 3: method.text(3), 4: method.text(4) };
    const verdict = await this.request(SASL_CALL, { 2: SaslState.initiate, 3: answer.response, 4: chosen });
    if (new ProtoMessage(verdict).text(3) === answer.serverProof) return true;
    throw new SplitwrightError("BAD_TOKEN", `${name} did not prove that it issued the token.`, {
      cure: "Check the address.",
    });
  }

  private request(call: number, ...messages: ProtoFields[]): Promise<Uint8Array> {
    return new Promise((resolve, reject) => {
      if (this.failure !== undefined) return reject(this.failure);
      this.waiters.set(call, { resolve, reject });
      this.socket.ref();
      this.write(call, messages);
    });
  }

  private write(call: number, messages: ProtoFields[]): void {
    const zigzag = call < 0 ? -2 * call - 1 : 2 * call;
    const header = { 1: 2, 2: 0, 3: zigzag, 4: this.clientId };
    const frame = Buffer.concat([Buffer.alloc(LENGTH_BYTES), ...[header, ...messages].map(delimited)]);
    frame.writeUInt32BE(frame.length - LENGTH_BYTES);
    this.socket.write(frame);
  }

  private receive(chunk: Buffer): void {
    this.chunks.push(chunk);
    this.buffered += chunk.length;
    try {
      while (this.buffered >= this.needed && this.failure === undefined) {
        const data = this.chunks.length === 1 ? this.chunks[0] : Buffer.concat(this.chunks, this.buffered);
        this.chunks = [data];
        this.needed = LENGTH_BYTES + this.frameLength(data);
        if (data.length < this.needed) return;
        this.dispatch(data.subarray(LENGTH_BYTES, this.needed));
        this.chunks = data.length > this.needed ? [data.subarray(this.needed)] : [];
        this.buffered -= this.needed;
        this.needed = LENGTH_BYTES;
      }
    } catch (error) {
      this.close(error instanceof MalformedProto ? badReply(this.server.name, "a damaged reply") : error);
    }
  }

  private frameLength(data: Buffer): number {
    const { name } = this.server;
    const length = data.readUInt32BE();
    if (length <= this.settings.maxReplyBytes) return length;
    const isHttp = data.toString("latin1", 0, LENGTH_BYTES) === "HTTP";
    throw new SplitwrightError(
      "BAD_REPLY",
      isHttp
        ? `${name} speaks HTTP. Use webhdfs://${name}, or the NameNode's RPC port, which is often 8020.`
        : `${name} announces a reply of ${formatBytes(length)}. Check that this is a NameNode's RPC port, or raise ipc.maximum.response.length.`,
    );
  }

  private dispatch(frame: Buffer): void {
    const reader = new ProtoReader(frame);
    const header = new ProtoMessage(reader.bytes());
    const status = header.number(2, -1);
    if (status < 0) throw new MalformedProto();
    const error =
      status === ReplyStatus.success
        ? undefined
        : remoteError(this.server.name, header.text(4), header.text(5));
    if (status > ReplyStatus.error) throw error;
    const call = header.number(1) | 0;
    const waiter = this.waiters.get(call);
    if (waiter === undefined) throw error ?? new MalformedProto();
    if (error === undefined) waiter.resolve(reader.bytes());
    else waiter.reject(error);
    this.waiters.delete(call);
    // An idle connection must not keep the process alive.
    if (this.waiters.size === 0) this.socket.unref();
  }
}

import { connect, type Socket } from "node:net";
import { SplitwrightError } from "../core/support/errors.js";
import { formatBytes } from "../core/support/format.js";
import { MalformedProto, ProtoReader } from "../support/protobuf.js";
import { networkError, stalled, TransientError } from "../support/retry.js";
import type { Address } from "./address.js";
import { badReply, remoteError, simpleNameOf } from "./remote-errors.js";
import { logIn, needsSasl, type Identity, type Login } from "./rpc-login.js";
import {
  ConnectionContext,
  MethodHeader,
  ReplyStatus,
  RequestHeader,
  ResponseHeader,
  RpcKind,
  RpcOp,
  SaslMessage,
  SaslState,
} from "./rpc-messages.js";

const VERSION = 9;
const CONTEXT_CALL = -3;
const SASL_CALL = -33;
const LENGTH_BYTES = 4;

/** One of the interfaces that Hadoop's daemons serve. */
export interface RpcProtocol {
  /** Its Java name. */
  readonly name: string;
  /** What serves it, such as "NameNode". */
  readonly server: string;
  /** The keys that may hold the server's Kerberos principal. */
  readonly principalKeys: readonly string[];
  /** What to tell the user if nothing answers at the address. */
  readonly addressCure?: string;
  /** For exceptions of its own. `exception` is the class's name without its package. */
  translate?(server: string, exception: string, message: string): SplitwrightError | undefined;
}

export interface RpcSettings {
  readonly protocol: RpcProtocol;
  readonly identity: Identity;
  readonly connectTimeoutMs: number;
  readonly timeoutMs: number;
  readonly maxReplyBytes: number;
}

/** The newest transaction that a client has heard of. A server that is told of it answers from no older state. */
export interface SeenState {
  id: number;
}

interface Waiter {
  readonly seen?: SeenState;
  resolve(result: Uint8Array): void;
  reject(error: unknown): void;
}

/** Cuts a stream into frames, each of which starts with its length. */
class FrameReader {
  private chunks: Buffer[] = [];
  private buffered = 0;
  private needed = LENGTH_BYTES;

  /** `lengthOf` reads the length at the start of the bytes, and may refuse it. */
  constructor(private readonly lengthOf: (start: Buffer) => number) {}

  *add(chunk: Buffer): Generator<Buffer> {
    this.chunks.push(chunk);
    this.buffered += chunk.length;
    while (this.buffered >= this.needed) {
      const data = this.chunks.length === 1 ? this.chunks[0] : Buffer.concat(this.chunks, this.buffered);
      const end = LENGTH_BYTES + this.lengthOf(data);
      [this.chunks, this.needed] = [[data], end];
      if (data.length < end) return;
      [this.chunks, this.needed] = [data.length > end ? [data.subarray(end)] : [], LENGTH_BYTES];
      this.buffered -= end;
      yield data.subarray(LENGTH_BYTES, end);
    }
  }
}

/**
 * One connection in Hadoop's RPC protocol. Calls are pipelined, and answered in any order. Under `integrity` or
 * `privacy`, the stream of frames is wrapped, and travels inside SASL frames.
 */
export class RpcConnection {
  /** Once set, the connection is of no more use. */
  failure?: unknown;
  private readonly socket: Socket;
  private readonly ready: Promise<void>;
  private readonly waiters = new Map<number, Waiter>();
  /** Only tells clients apart in the server's retry cache, so it need not be secret. */
  private readonly clientId = Uint8Array.from({ length: 16 }, () => Math.random() * 256);
  private readonly frames = new FrameReader((start) => this.frameLength(start));
  private readonly unwrappedFrames = new FrameReader((start) => this.frameLength(start));
  private login?: Login;
  private nextCall = 0;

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
      .on("error", (error) => this.close(networkError(error, name, settings.protocol.addressCure)))
      .on("close", () => this.close(new TransientError("CONNECTION_LOST", `${name} closed the connection`)));
    this.ready = this.greet().catch((error: unknown) => {
      // The login may have put the failure that closed the connection into better words.
      this.failure = undefined;
      this.close(error);
    });
  }

  get isAuthenticated(): boolean {
    return this.login?.session !== undefined;
  }

  get isProtected(): boolean {
    return this.login?.layer !== undefined;
  }

  /** The bytes of the method's result. `argument` starts with its length. */
  async call(
    method: string,
    argument: Uint8Array,
    signal?: AbortSignal,
    seen?: SeenState,
  ): Promise<Uint8Array> {
    signal?.throwIfAborted();
    const header = MethodHeader.encodeDelimited({
      methodName: method,
      declaringClassProtocolName: this.settings.protocol.name,
      clientProtocolVersion: 1,
    });
    let abort = (): void => {};
    const aborted = new Promise<never>((_, reject) => (abort = () => reject(signal?.reason)));
    signal?.addEventListener("abort", abort);
    try {
      const reply = this.ready.then(() => this.request(this.nextCall++, [header, argument], seen));
      return await Promise.race([reply, aborted]);
    } finally {
      signal?.removeEventListener("abort", abort);
    }
  }

  /** Fails the calls under way with `cause`. */
  close(cause: unknown): void {
    const { server, settings } = this;
    const isDamage = cause instanceof MalformedProto;
    this.failure ??= isDamage ? badReply(server.name, "a damaged reply", settings.protocol.server) : cause;
    this.socket.destroy();
    this.login?.session?.dispose();
    for (const waiter of this.waiters.values()) waiter.reject(this.failure);
    this.waiters.clear();
  }

  private async greet(): Promise<void> {
    const { identity, protocol } = this.settings;
    this.socket.write(Uint8Array.of(...Buffer.from("hrpc"), VERSION, 0, needsSasl(identity) ? SASL_CALL : 0));
    this.login = await logIn(this.server, identity, {
      exchange: async (message) =>
        SaslMessage.decode(await this.request(SASL_CALL, [SaslMessage.encodeDelimited(message)])),
      send: (message) => this.write(this.frameOf(SASL_CALL, [SaslMessage.encodeDelimited(message)])),
    });
    if (this.failure !== undefined) throw this.failure;
    const context = { userInfo: this.login.userInfo, protocol: protocol.name };
    this.write(this.frameOf(CONTEXT_CALL, [ConnectionContext.encodeDelimited(context)]));
  }

  private request(call: number, messages: Uint8Array[], seen?: SeenState): Promise<Uint8Array> {
    return new Promise((resolve, reject) => {
      if (this.failure !== undefined) return reject(this.failure);
      this.write(this.frameOf(call, messages, seen?.id));
      this.waiters.set(call, { resolve, reject, seen });
      this.socket.ref();
    });
  }

  private frameOf(callId: number, messages: Uint8Array[], stateId?: number): Buffer {
    const { clientId } = this;
    const header = { rpcKind: RpcKind.protocolBuffer, rpcOp: RpcOp.finalPacket, callId, clientId, stateId };
    const frame = Buffer.concat([
      Buffer.alloc(LENGTH_BYTES),
      RequestHeader.encodeDelimited(header),
      ...messages,
    ]);
    frame.writeUInt32BE(frame.length - LENGTH_BYTES);
    return frame;
  }

  private write(frame: Buffer): void {
    const layer = this.login?.layer;
    if (layer === undefined) return void this.socket.write(frame);
    for (const token of layer.wrap(frame)) {
      this.socket.write(
        this.frameOf(SASL_CALL, [SaslMessage.encodeDelimited({ state: SaslState.wrap, token })]),
      );
    }
  }

  private receive(chunk: Buffer): void {
    try {
      for (const frame of this.frames.add(chunk)) {
        for (const reply of this.unwrap(frame)) this.dispatch(reply);
      }
    } catch (error) {
      this.close(error);
    }
  }

  private unwrap(frame: Buffer): Iterable<Buffer> {
    const layer = this.login?.layer;
    if (layer === undefined) return [frame];
    const reader = new ProtoReader(frame);
    const isSasl = (ResponseHeader.decode(reader.bytes()).callId | 0) === SASL_CALL;
    const message = isSasl ? SaslMessage.decode(reader.bytes()) : undefined;
    const plain = message?.state === SaslState.wrap ? layer.unwrap(message.token) : undefined;
    if (plain !== undefined) return this.unwrappedFrames.add(plain);
    throw new TransientError(
      "BAD_REPLY",
      `a reply from ${this.server.name} is not signed, or was changed on its way`,
      "Check the network between here and the server.",
    );
  }

  private frameLength(start: Buffer): number {
    const { name } = this.server;
    const { maxReplyBytes, protocol } = this.settings;
    const length = start.readUInt32BE();
    if (length <= maxReplyBytes) return length;
    if (start.toString("latin1", 0, LENGTH_BYTES) === "HTTP") {
      const cure = protocol.server === "NameNode" ? `webhdfs://${name}, or ` : "";
      throw new SplitwrightError("BAD_REPLY", `${name} speaks HTTP.`, {
        cure: `Use ${cure}the ${protocol.server}'s RPC port.`,
      });
    }
    throw new SplitwrightError("BAD_REPLY", `${name} announces a reply of ${formatBytes(length)}.`, {
      cure: `Check that this is a ${protocol.server}'s RPC port, or raise ipc.maximum.response.length.`,
    });
  }

  private dispatch(frame: Buffer): void {
    const { name } = this.server;
    const reader = new ProtoReader(frame);
    const { callId, status, exceptionClassName, errorMsg, stateId } = ResponseHeader.decode(reader.bytes());
    const error =
      status === ReplyStatus.success
        ? undefined
        : (this.settings.protocol.translate?.(name, simpleNameOf(exceptionClassName), errorMsg) ??
          remoteError(name, exceptionClassName, errorMsg));
    if (status >= ReplyStatus.fatal) throw error;
    const waiter = this.waiters.get(callId | 0);
    if (waiter === undefined) throw error ?? new MalformedProto();
    if (waiter.seen !== undefined) waiter.seen.id = Math.max(waiter.seen.id, stateId);
    if (error === undefined) waiter.resolve(reader.bytes());
    else waiter.reject(error);
    this.waiters.delete(callId | 0);
    // An idle connection must not keep the process alive.
    if (this.waiters.size === 0 && this.login !== undefined) this.socket.unref();
  }
}

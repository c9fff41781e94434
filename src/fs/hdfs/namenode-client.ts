import type { Configuration } from "../../config/configuration.js";
import type { InventoryBuilder } from "../../core/inventory/builder.js";
import { FileFlag } from "../../core/inventory/inventory.js";
import { DEFAULT_RACK } from "../../core/inventory/nodes.js";
import { ListingDecoder, type DecodedPage, type PageNames } from "../../inventory/hdfs-listing.js";
import type { Address } from "../../remote/address.js";
import type { DecodedOf, RpcMethod } from "../../remote/proto-schema.js";
import { badReply, unlessAbsent } from "../../remote/remote-errors.js";
import { RpcClient, type SeenState } from "../../remote/rpc-client.js";
import { credentialsOf } from "../../security/credentials.js";
import { HDFS_TOKEN_KIND, type JobToken, type Token } from "../../security/tokens.js";
import { codeOf, SplitwrightError } from "../../core/support/errors.js";
import type { Observer } from "../../core/support/observer.js";
import { DELIMITED, MalformedProto, ProtoMessage, ProtoReader } from "../../support/protobuf.js";
import { TransientError } from "../../support/retry.js";
import type { FileStatus, ListDirectoryOptions, ListOptions } from "../file-system.js";
import type { Path } from "../../core/fs/path.js";
import { keySuffixes, nameNodeAddresses, nameServiceOf, tokenServiceFor } from "./addresses.js";
import * as hdfs from "./client-protocol.js";
import { getHAServiceState, msync, OBSERVER_STATE } from "./client-protocol.js";
import { NameService } from "./name-service.js";
import { listPages, statusPages, symbolicLink, type ListedPage } from "./paging.js";
import { findToken } from "./users-token.js";

const FileType = { directory: 1, file: 2, link: 3 } as const;

const NODE_ID_TAG = (1 << 3) | DELIMITED;

/** Decodes getListing replies into one inventory. */
export class PageDecoder implements PageNames {
  private readonly nodes = new Map<string, number>();
  private decoder?: ListingDecoder;

  constructor(private readonly inventory: InventoryBuilder) {}

  /** `listing` is a DirectoryListing, and `directory` the path that was listed. A link is given by its row. */
  decode(listing: Buffer, directory: Buffer): DecodedPage {
    const first = this.inventory.fileCount;
    const writer = this.inventory.makeRoom();
    if (this.decoder?.writer !== writer) {
      this.decoder?.release();
      this.decoder = new ListingDecoder(writer, this);
    }
    const page = this.decoder.decode(listing, directory);
    return page.link < 0 ? page : { ...page, link: first + page.link };
  }

  nodeOf(info: Buffer): { node: number; id: Uint8Array } {
    const reader = new ProtoReader(info);
    for (let tag = reader.tag(); tag !== NODE_ID_TAG; tag = reader.tag()) reader.skip(tag);
    const idEnd = reader.span();
    const id = info.subarray(reader.position, idEnd);
    if (id.length === 0) throw new MalformedProto();
    const key = id.toString("latin1");
    let node = this.nodes.get(key);
    if (node === undefined) {
      const fields = new ProtoMessage(id);
      const rack = new ProtoMessage(info).text(8) || DEFAULT_RACK;
      node = this.inventory.nodes.intern(fields.text(2), rack, `${fields.text(1)}:${fields.number(4)}`);
      this.nodes.set(key, node);
    }
    return { node, id };
  }

  ownerId(name: string): number {
    return this.inventory.ownerId(name);
  }
}

/** A NameNode that is down must not hold up the reads. */
const STATE_TIMEOUT_MS = 5000;

/**
 * Sends reads to an observer NameNode, which spares the active one. Each read first learns the active NameNode's last
 * transaction, and the observer answers only once it has applied that, so no answer is stale.
 */
class ObserverReads {
  private readonly seen: SeenState = { id: 0 };
  private observer?: Promise<Address | undefined>;
  private syncing: Promise<unknown> = Promise.resolve();
  private nextSync?: Promise<unknown>;

  constructor(
    private readonly rpc: RpcClient,
    private readonly service: NameService,
  ) {}

  /** Undefined if the active NameNode must be asked. */
  async attempt<T>(
    action: string,
    given: AbortSignal | undefined,
    work: (server: Address, signal: AbortSignal, seen: SeenState) => Promise<T>,
  ): Promise<{ readonly result: T } | undefined> {
    const observer = await (this.observer ??= this.findObserver());
    if (observer === undefined) return undefined;
    const signal = this.service.untilClosed(given);
    try {
      await this.sync(action);
      return { result: await work(observer, signal, this.seen) };
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof TransientError)) return undefined;
      this.service.observer.onTrace?.(`${action}: ${error.reason}`);
      // An observer that lacks a block's locations calls itself a standby for that one read.
      if (error.code !== "STANDBY") this.observer = Promise.resolve(undefined);
      return undefined;
    }
  }

  private findObserver(): Promise<Address | undefined> {
    const signal = this.service.untilClosed(AbortSignal.timeout(STATE_TIMEOUT_MS));
    const asked = this.service.servers.map(async (server) => {
      const { state } = await this.rpc.call(server, getHAServiceState, {}, signal, this.seen);
      if (state === OBSERVER_STATE) return server;
      throw new TransientError("STANDBY", `${server.name} is no observer`);
    });
    return Promise.any(asked).catch(() => undefined);
  }

  /** Reads share one call, but never one that began before they did. */
  private sync(action: string): Promise<unknown> {
    const begin = (): Promise<unknown> => {
      this.nextSync = undefined;
      return (this.syncing = this.service.tryEach(action, undefined, (server, signal) =>
        this.rpc.call(server, msync, {}, signal, this.seen),
      ));
    };
    return (this.nextSync ??= this.syncing.then(begin, begin));
  }
}

type Invoke = <Argument, Result>(
  method: RpcMethod<Argument, Result>,
  argument: NoInfer<Argument>,
) => Promise<Result>;
type Work<T> = (invoke: Invoke) => Promise<T>;

const decoders = new WeakMap<InventoryBuilder, PageDecoder>();

/** The metadata calls of HDFS, over RPC. One call lists hundreds of files with their locations. */
export class NameNodeClient {
  private readonly rpc: RpcClient;
  private readonly observerReads?: ObserverReads;

  private constructor(
    private readonly root: Path,
    private readonly conf: Configuration,
    private readonly service: NameService,
    readonly usersToken: Token | undefined,
  ) {
    const name = nameServiceOf(root, conf);
    const suffixes = name === undefined ? [] : [`.${name}`, ...keySuffixes(name, conf)];
    this.rpc = new RpcClient(hdfs.clientProtocol(suffixes), conf, { token: usersToken });
    const provider = name && conf.getTrimmed(`dfs.client.failover.proxy.provider.${name}`);
    if (provider?.includes(".ObserverReadProxyProvider"))
      this.observerReads = new ObserverReads(this.rpc, service);
  }

  static async open(root: Path, conf: Configuration, observer: Observer): Promise<NameNodeClient> {
    const servers = nameNodeAddresses(root, "rpc", conf);
    const token = await findToken(root, conf, credentialsOf(conf), observer);
    return new NameNodeClient(root, conf, new NameService(servers, conf, observer), token);
  }

  /** Whether the calls so far needed a ticket or a token. */
  get isAuthenticated(): boolean {
    return this.rpc.isAuthenticated;
  }

  /** Whether the calls so far were signed or encrypted. */
  get isProtected(): boolean {
    return this.rpc.isProtected;
  }

  status(path: Path, signal?: AbortSignal): Promise<FileStatus | undefined> {
    return this.read(`look up ${path}`, signal, async (invoke) => {
      const { fs } = await invoke(hdfs.getFileInfo, { src: path.pathname });
      return fs && statusOf(path, fs);
    });
  }

  list(path: Path, { signal }: ListDirectoryOptions = {}): AsyncIterable<readonly FileStatus[]> {
    return statusPages(path, this.service, (startAfter) =>
      this.read(`list ${path}`, signal, async (invoke) => {
        const { dirList } = await invoke(hdfs.getListing, {
          src: path.pathname,
          startAfter,
          needLocation: false,
        });
        if (dirList === undefined) return undefined;
        const entries = dirList.partialListing;
        const rows = entries.map((entry) => {
          const name = entry.path.toString();
          // A download would otherwise write where the server tells it to.
          if (/\/|^\.\.?$/.test(name)) throw new MalformedProto();
          return statusOf(name === "" ? path : path.child(name), entry);
        });
        return {
          rows,
          hasMore: dirList.remainingEntries > 0,
          lastName: Buffer.from(entries.at(-1)?.path ?? []),
        };
      }),
    );
  }

  /** `trashInterval` is in minutes. */
  serverDefaults(
    signal?: AbortSignal,
  ): Promise<{ encryptDataTransfer: boolean; trashInterval: number; keyProviderUri: string }> {
    return this.askActive(
      `read the defaults of ${this.root}`,
      signal,
      async (invoke) => (await invoke(hdfs.getServerDefaults, {})).serverDefaults,
    );
  }

  async keyProvider(signal?: AbortSignal): Promise<string | undefined> {
    return (await this.serverDefaults(signal)).keyProviderUri || undefined;
  }

  async delegationToken(renewer: string, signal?: AbortSignal): Promise<JobToken | undefined> {
    // The NameNode leaves the service empty, and the user's token may be spelled for WebHDFS.
    const service = await tokenServiceFor(this.root, this.service.servers, this.conf);
    if (this.usersToken !== undefined)
      return { token: { ...this.usersToken, kind: HDFS_TOKEN_KIND, service } };
    const { token } = await this.askActive(`get a delegation token for ${this.root}`, signal, (invoke) =>
      invoke(hdfs.getDelegationToken, { renewer }),
    );
    const cancel = async (signal: AbortSignal): Promise<void> => {
      await this.askActive(`cancel a delegation token for ${this.root}`, signal, (invoke) =>
        invoke(hdfs.cancelDelegationToken, { token }),
      );
    };
    return token && { token: { ...token, service }, cancel };
  }

  listInto(
    path: Path,
    inventory: InventoryBuilder,
    { signal, under = path }: ListOptions,
  ): Promise<number[] | undefined> {
    const decoder = decoders.get(inventory) ?? new PageDecoder(inventory);
    decoders.set(inventory, decoder);
    const directory = Buffer.from(under.toString());
    const page = async (invoke: Invoke, cursor: Buffer): Promise<ListedPage | undefined> => {
      const request = { src: path.pathname, startAfter: cursor, needLocation: true };
      const { dirList } = await invoke(hdfs.getRawListing, request);
      if (dirList.length === 0) return undefined;
      const first = inventory.fileCount;
      const { hasMore, lastName, link } = decoder.decode(dirList, directory);
      if (link >= 0) throw symbolicLink(inventory.path(link));
      const rows: number[] = [];
      for (let row = first; row < inventory.fileCount; row++) rows.push(requireBlocks(inventory, row));
      await probeSafeMode(invoke, inventory, rows, (row) =>
        lastName.length > 0 ? path.child(inventory.name(row)) : path,
      );
      return { rows, hasMore, lastName };
    };
    return listPages(path, this.service, (cursor) =>
      this.read(`list ${path}`, signal, (invoke) => page(invoke, cursor)),
    );
  }

  close(): void {
    this.service.close();
    this.rpc.close();
  }

  /** Runs `work` against an observer or the active NameNode. Undefined if its path is not there. */
  private async read<T>(
    action: string,
    signal: AbortSignal | undefined,
    work: Work<T>,
  ): Promise<T | undefined> {
    const observed =
      this.observerReads &&
      (await this.service.inTurn(async () =>
        this.observerReads?.attempt(action, signal, this.attemptOf(work)),
      ));
    return observed ? observed.result : unlessAbsent(this.askActive(action, signal, work));
  }

  /** `work` runs again after a failure that another try may cure. */
  private askActive<T>(action: string, signal: AbortSignal | undefined, work: Work<T>): Promise<T> {
    return this.service.inTurn(() => this.service.call(action, signal, this.attemptOf(work)));
  }

  private attemptOf<T>(
    work: Work<T>,
  ): (server: Address, signal: AbortSignal, seen?: SeenState) => Promise<T> {
    return (server, signal, seen) =>
      work((method, argument) => this.rpc.call(server, method, argument, signal, seen)).catch(
        (error: unknown) => {
          throw error instanceof MalformedProto ? badReply(server.name, "a damaged reply") : error;
        },
      );
  }
}

function statusOf(path: Path, status: DecodedOf<typeof hdfs.HdfsFileStatus>): FileStatus {
  const { length, modificationTime, accessTime, owner, group } = status;
  const mode = status.permission?.perm ?? 0;
  // Hadoop 2 has these flags above the permission's bits, and Hadoop 3 in a field of their own too.
  const flags = status.flags | (mode >> 12);
  return {
    path,
    isDirectory: status.fileType === FileType.directory,
    length,
    blockSize: status.blocksize,
    modificationTime,
    accessTime,
    owner,
    group,
    permission: mode & 0o1777,
    replication: status.blockReplication,
    version: status.fileId ? String(status.fileId) : undefined,
    hasAcl: (flags & 1) !== 0,
    isEncrypted: (flags & 2) !== 0,
    isErasureCoded: (flags & 4) !== 0,
  };
}

function requireBlocks(inventory: InventoryBuilder, row: number): number {
  const covered = inventory.blockEnd(row, inventory.blockCountOf(row) - 1);
  if (covered >= inventory.length(row) || inventory.hasFlag(row, FileFlag.directory)) return row;
  throw new SplitwrightError(
    "BAD_REPLY",
    `${inventory.path(row)} has ${inventory.length(row)} bytes, but blocks for only ${covered}.`,
    { cure: "Check it with `hdfs fsck`." },
  );
}

/**
 * A NameNode that is starting lists blocks that no DataNode has reported yet as if they were lost.
 * Only getBlockLocations tells the two apart, by raising safe mode, or by having the reports that came meanwhile.
 */
async function probeSafeMode(
  invoke: Invoke,
  inventory: InventoryBuilder,
  rows: readonly number[],
  pathOf: (row: number) => Path,
): Promise<void> {
  const row = rows.find((row) => inventory.hasFlag(row, FileFlag.corrupt));
  if (row === undefined) return;
  const argument = { src: pathOf(row).pathname, offset: 0, length: inventory.length(row) };
  const reply = await invoke(hdfs.getBlockLocations, argument).catch((error: unknown) => {
    if (error instanceof TransientError || codeOf(error) === "SAFE_MODE") throw error;
  });
  const blocks = reply?.locations?.blocks ?? [];
  if (blocks.length > 0 && blocks.every(({ locs, corrupt }) => locs.length > 0 && !corrupt))
    throw new TransientError(
      "SAFE_MODE",
      `the blocks of ${pathOf(row)} were reported only after it was listed`,
    );
}

import type { Configuration } from "../../config/configuration.js";
import { FileFlag, type Inventory } from "../../inventory/inventory.js";
import { codeOf, SplitwrightError } from "../../support/errors.js";
import type { Observer } from "../../support/observer.js";
import { MalformedProto, ProtoMessage, type ProtoFields } from "../../support/protobuf.js";
import { TransientError } from "../../support/retry.js";
import type { FileStatus, ListDirectoryOptions, ListOptions } from "../file-system.js";
import { Path } from "../path.js";
import { currentUser } from "../qualify.js";
import { nameNodeAddresses, type Address } from "./addresses.js";
import { NameService, timeoutOf } from "./name-service.js";
import { PageDecoder } from "./page-decoder.js";
import { listPages, statusPages, type ListedPage } from "./paging.js";
import { FileType } from "./plain-page.js";
import { badReply, symbolicLink, unlessAbsent } from "./remote-errors.js";
import { RpcConnection, type RpcSettings } from "./rpc-connection.js";
import { findToken } from "./tokens.js";

type Invoke = (method: string, argument: ProtoFields) => Promise<ProtoMessage>;

const decoders = new WeakMap<Inventory, PageDecoder>();

/** The metadata calls of HDFS's ClientProtocol. One call lists hundreds of files with their locations. */
export class RpcClient {
  private readonly connections = new Map<Address, RpcConnection>();

  private constructor(
    private readonly service: NameService,
    private readonly settings: RpcSettings,
  ) {}

  static async open(root: Path, conf: Configuration, observer: Observer): Promise<RpcClient> {
    const servers = nameNodeAddresses(root, "rpc", conf);
    const timeoutMs = timeoutOf("ipc.client.rpc-timeout.ms", conf);
    return new RpcClient(new NameService(servers, conf, observer), {
      user: currentUser(),
      token: await findToken(root.authority, servers, conf),
      timeoutMs,
      connectTimeoutMs: Math.min(timeoutMs, timeoutOf("ipc.client.connect.timeout", conf, 20_000)),
      maxReplyBytes: Math.max(0, conf.getInt("ipc.maximum.response.length", 128 * 2 ** 20)) || 2 ** 31,
    });
  }

  status(path: Path, signal?: AbortSignal): Promise<FileStatus | undefined> {
    return this.session(`look up ${path}`, signal, async (invoke) => {
      const reply = await invoke("getFileInfo", { 1: path.pathname });
      return reply.has(1) ? statusOf(path, reply.message(1)) : undefined;
    });
  }

  list(path: Path, { signal }: ListDirectoryOptions = {}): AsyncIterable<readonly FileStatus[]> {
    return statusPages(path, this.service, (cursor) =>
      this.session(`list ${path}`, signal, async (invoke) => {
        const reply = await invoke("getListing", { 1: path.pathname, 2: cursor, 3: 0 });
        if (!reply.has(1)) return undefined;
        const listing = reply.message(1);
        const entries = listing.messages(1);
        const rows = entries.map((entry) => {
          const name = entry.text(2);
          // A download would otherwise write where the server tells it to.
          if (/\/|^\.\.?$/.test(name)) throw new MalformedProto();
          return statusOf(name === "" ? path : path.child(name), entry);
        });
        return {
          rows,
          hasMore: listing.number(2) > 0,
          lastName: Buffer.from(entries.at(-1)?.bytes(2) ?? []),
        };
      }),
    );
  }

  /** The server's `fs.trash.interval`. */
  async trashMinutes(): Promise<number> {
    const ask = async (invoke: Invoke): Promise<number> =>
      (await invoke("getServerDefaults", {})).message(1).number(7);
    return (await this.session("read the NameNode's defaults", undefined, ask)) ?? 0;
  }

  listInto(path: Path, inventory: Inventory, { signal, engine }: ListOptions): Promise<number[] | undefined> {
    const decoder = decoders.get(inventory) ?? new PageDecoder(inventory);
    decoders.set(inventory, decoder);
    const directory = Buffer.from(path.toString());
    const page = async (invoke: Invoke, cursor: Buffer): Promise<ListedPage | undefined> => {
      const reply = await invoke("getListing", { 1: path.pathname, 2: cursor, 3: 1 });
      if (!reply.has(1)) return undefined;
      const first = inventory.fileCount;
      const { hasMore, lastName, link } = decoder.decode(reply.bytes(1), directory, engine);
      if (link >= 0) throw symbolicLink(inventory.path(link));
      const rows: number[] = [];
      for (let row = first; row < inventory.fileCount; row++) rows.push(requireBlocks(inventory, row));
      await probeSafeMode(invoke, inventory, rows);
      return { rows, hasMore, lastName };
    };
    return listPages(path, this.service, (cursor) =>
      this.session(`list ${path}`, signal, (invoke) => page(invoke, cursor)),
    );
  }

  close(): void {
    this.service.close();
    for (const connection of this.connections.values()) connection.close(new Error("closed"));
  }

  /** Runs `work` against the active NameNode, again if need be. */
  private session<T>(
    action: string,
    signal: AbortSignal | undefined,
    work: (invoke: Invoke) => Promise<T | undefined>,
  ): Promise<T | undefined> {
    const attempt = (server: Address, signal: AbortSignal): Promise<T | undefined> =>
      work(
        async (method, argument) =>
          new ProtoMessage(await this.connectionTo(server).call(method, argument, signal)),
      ).catch((error: unknown) => {
        throw error instanceof MalformedProto ? badReply(server.name, "a damaged reply") : error;
      });
    return unlessAbsent(this.service.inTurn(() => this.service.call(action, signal, attempt)));
  }

  private connectionTo(server: Address): RpcConnection {
    let connection = this.connections.get(server);
    if (connection === undefined || connection.failure !== undefined) {
      this.connections.set(server, (connection = new RpcConnection(server, this.settings)));
    }
    return connection;
  }
}

function statusOf(path: Path, status: ProtoMessage): FileStatus {
  const mode = status.message(4).number(1);
  // Hadoop 2 has these flags above the permission's bits, and Hadoop 3 in a field of their own too.
  const flags = status.number(18) | (mode >> 12);
  return {
    path,
    isDirectory: status.number(1) === FileType.directory,
    length: status.number(3),
    blockSize: status.number(11),
    modificationTime: status.number(7),
    accessTime: status.number(8),
    owner: status.text(5),
    group: status.text(6),
    permission: mode & 0o1777,
    replication: status.number(10),
    hasAcl: (flags & 1) !== 0,
    isEncrypted: (flags & 2) !== 0,
    isErasureCoded: (flags & 4) !== 0,
  };
}

function requireBlocks(inventory: Inventory, row: number): number {
  const { blockEnd, firstBlock } = inventory.columns;
  const end = firstBlock.array[row + 1];
  const covered = end > firstBlock.array[row] ? blockEnd.array[end - 1] : 0;
  if (covered >= inventory.length(row) || inventory.hasFlag(row, FileFlag.directory)) return row;
  throw new SplitwrightError(
    "BAD_REPLY",
    `${inventory.path(row)} has ${inventory.length(row)} bytes, but blocks for only ${covered}.`,
    { cure: `Check it with \`hdfs fsck\`.` },
  );
}

/**
 * A NameNode that is starting lists blocks that no DataNode has reported yet as if they were lost.
 * Only getBlockLocations tells the two apart, by raising safe mode.
 */
async function probeSafeMode(invoke: Invoke, inventory: Inventory, rows: readonly number[]): Promise<void> {
  const row = rows.find((row) => inventory.hasFlag(row, FileFlag.corrupt));
  if (row === undefined) return;
  const argument = { 1: new Path(inventory.path(row)).pathname, 2: 0, 3: inventory.length(row) };
  await invoke("getBlockLocations", argument).catch((error: unknown) => {
    if (error instanceof TransientError || codeOf(error) === "SAFE_MODE") throw error;
  });
}

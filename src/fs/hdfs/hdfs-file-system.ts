import type { Configuration } from "../../config/configuration.js";
import type { InventoryBuilder } from "../../core/inventory/builder.js";
import type { JobToken } from "../../security/tokens.js";
import { codeOf } from "../../core/support/errors.js";
import type { Observer } from "../../core/support/observer.js";
import { withBlocks } from "../contents.js";
import type {
  Attributes,
  ByteSource,
  ContentSummary,
  CreateOptions,
  DeleteOptions,
  DirectoryEntry,
  FileStatus,
  FileSystem,
  ListDirectoryOptions,
  ListOptions,
  MkdirsOptions,
  ReadOptions,
  RenameOptions,
} from "../file-system.js";
import type { Path } from "../../core/fs/path.js";
import { NameNodeClient } from "./namenode-client.js";
import { WebRoute } from "./web-route.js";

export async function createHdfsFileSystem(
  root: Path,
  conf: Configuration,
  observer: Observer,
): Promise<FileSystem> {
  return new HdfsFileSystem(root, await NameNodeClient.open(root, conf, observer), conf, observer);
}

/** Metadata comes over RPC. Contents and changes go through WebHDFS, which a plan never has to load. */
class HdfsFileSystem implements FileSystem {
  private readonly webRoute: WebRoute;
  private rpcIsProtected = false;

  constructor(
    readonly root: Path,
    private readonly rpc: NameNodeClient,
    conf: Configuration,
    private readonly observer: Observer,
  ) {
    this.webRoute = new WebRoute(root, rpc, conf, observer);
  }

  status(path: Path, signal?: AbortSignal): Promise<FileStatus | undefined> {
    return this.metadata((source) => source.status(path, signal));
  }

  listInto(
    path: Path,
    inventory: InventoryBuilder,
    options: ListOptions = {},
  ): Promise<number[] | undefined> {
    return this.metadata((source) => source.listInto!(path, inventory, options));
  }

  async *list(
    path: Path,
    { locations, signal }: ListDirectoryOptions = {},
  ): AsyncIterable<readonly DirectoryEntry[]> {
    // Only a call shows whether RPC takes the token.
    if (this.rpc.usersToken !== undefined) await this.status(this.root, signal);
    const pages = (this.rpcIsProtected ? await this.web() : this.rpc).list(path, { signal });
    yield* locations ? withBlocks(this, path, pages, signal) : pages;
  }

  async contentSummary(path: Path, signal?: AbortSignal): Promise<ContentSummary | undefined> {
    return (await this.web()).contentSummary!(path, signal);
  }

  trashMinutes(signal?: AbortSignal): Promise<number> {
    return this.metadata(async (source) =>
      source instanceof NameNodeClient
        ? (await source.serverDefaults(signal)).trashInterval
        : source.trashMinutes!(signal),
    );
  }

  async trashRoot(path: Path, signal?: AbortSignal): Promise<Path | undefined> {
    return (await this.web()).trashRoot!(path, signal);
  }

  async allows(path: Path, access: "read" | "write"): Promise<boolean> {
    return (await this.web()).allows!(path, access);
  }

  async setAttributes(path: Path, attributes: Attributes, signal?: AbortSignal): Promise<void> {
    return (await this.web()).setAttributes!(path, attributes, signal);
  }

  async rawAttributes(path: Path, signal?: AbortSignal): Promise<ReadonlyMap<string, string>> {
    return (await this.web()).rawAttributes!(path, signal);
  }

  async disableErasureCoding(directory: Path): Promise<void> {
    return (await this.web()).disableErasureCoding!(directory);
  }

  async *read(path: Path, options?: ReadOptions): AsyncIterable<Uint8Array> {
    yield* (await this.webRoute.openForContents(path, options?.signal)).read(path, options);
  }

  async create(path: Path, data: ByteSource, options?: CreateOptions): Promise<void> {
    return (await this.webRoute.openForContents(path, options?.signal)).create(path, data, options);
  }

  async mkdirs(path: Path, permission?: number, options?: MkdirsOptions): Promise<void> {
    return (await this.web()).mkdirs(path, permission, options);
  }

  async rename(from: Path, to: Path, options?: RenameOptions): Promise<void> {
    return (await this.web()).rename(from, to, options);
  }

  async delete(path: Path, options?: DeleteOptions): Promise<boolean> {
    return (await this.web()).delete(path, options);
  }

  async setPermission(path: Path, permission: number): Promise<void> {
    return (await this.web()).setPermission(path, permission);
  }

  delegationToken(renewer: string, signal?: AbortSignal): Promise<JobToken | undefined> {
    return this.rpc.delegationToken(renewer, signal);
  }

  keyProvider(signal?: AbortSignal): Promise<string | undefined> {
    return this.metadata((source) => source.keyProvider!(signal));
  }

  async close(): Promise<void> {
    this.rpc.close();
    await this.webRoute.close();
  }

  private async metadata<T>(ask: (source: NameNodeClient | FileSystem) => Promise<T>): Promise<T> {
    try {
      if (!this.rpcIsProtected) return await ask(this.rpc);
    } catch (error) {
      if (codeOf(error) !== "RPC_PROTECTED") throw error;
      await this.web();
      if (!this.rpcIsProtected) {
        const message = `${this.root} needs signed or encrypted RPC, which a token cannot give, so it is listed over WebHDFS, at one call for each file. Run kinit to list it faster.`;
        this.observer.onWarning?.({ code: "RPC_PROTECTED", message });
      }
      this.rpcIsProtected = true;
    }
    return ask(await this.web());
  }

  private web(): Promise<FileSystem> {
    return this.webRoute.open();
  }
}

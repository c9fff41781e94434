import type { Configuration } from "../../config/configuration.js";
import type { Inventory } from "../../inventory/inventory.js";
import { codeOf } from "../../support/errors.js";
import type { Observer } from "../../support/observer.js";
import { withBlocks } from "../contents.js";
import type {
  ByteSource,
  ContentSummary,
  CreateOptions,
  DirectoryEntry,
  FileStatus,
  FileSystem,
  ListDirectoryOptions,
  ListOptions,
  ReadOptions,
} from "../file-system.js";
import type { Path } from "../path.js";
import { RpcClient } from "./rpc-client.js";

export async function createHdfsFileSystem(
  root: Path,
  conf: Configuration,
  observer: Observer,
): Promise<FileSystem> {
  return new HdfsFileSystem(root, await RpcClient.open(root, conf, observer), conf, observer);
}

/** Metadata comes over RPC. Contents and changes go through WebHDFS, which a plan never has to load. */
class HdfsFileSystem implements FileSystem {
  private opened?: Promise<FileSystem>;
  private rpcIsProtected = false;

  constructor(
    readonly root: Path,
    private readonly rpc: RpcClient,
    private readonly conf: Configuration,
    private readonly observer: Observer,
  ) {}

  status(path: Path, signal?: AbortSignal): Promise<FileStatus | undefined> {
    return this.metadata((source) => source.status(path, signal));
  }

  listInto(path: Path, inventory: Inventory, options: ListOptions = {}): Promise<number[] | undefined> {
    return this.metadata((source) => source.listInto!(path, inventory, options));
  }

  async *list(
    path: Path,
    { locations, signal }: ListDirectoryOptions = {},
  ): AsyncIterable<readonly DirectoryEntry[]> {
    const pages = (this.rpcIsProtected ? await this.web() : this.rpc).list(path, { signal });
    yield* locations ? withBlocks(this, path, pages, signal) : pages;
  }

  async contentSummary(path: Path, signal?: AbortSignal): Promise<ContentSummary | undefined> {
    return (await this.web()).contentSummary!(path, signal);
  }

  trashMinutes(): Promise<number> {
    return this.rpc.trashMinutes();
  }

  async trashRoot(path: Path): Promise<Path | undefined> {
    return (await this.web()).trashRoot!(path);
  }

  async allows(path: Path, access: "read" | "write"): Promise<boolean> {
    return (await this.web()).allows!(path, access);
  }

  async setAttributes(path: Path, like: FileStatus): Promise<void> {
    return (await this.web()).setAttributes!(path, like);
  }

  async *read(path: Path, options?: ReadOptions): AsyncIterable<Uint8Array> {
    yield* (await this.web()).read(path, options);
  }

  async create(path: Path, data: ByteSource, options?: CreateOptions): Promise<void> {
    return (await this.web()).create(path, data, options);
  }

  async mkdirs(path: Path, permission?: number): Promise<void> {
    return (await this.web()).mkdirs(path, permission);
  }

  async rename(from: Path, to: Path): Promise<void> {
    return (await this.web()).rename(from, to);
  }

  async delete(path: Path, options?: { readonly recursive?: boolean }): Promise<boolean> {
    return (await this.web()).delete(path, options);
  }

  async setPermission(path: Path, permission: number): Promise<void> {
    return (await this.web()).setPermission(path, permission);
  }

  async close(): Promise<void> {
    this.rpc.close();
    await (await this.opened?.catch(() => undefined))?.close();
  }

  private async metadata<T>(ask: (source: RpcClient | FileSystem) => Promise<T>): Promise<T> {
    try {
      if (!this.rpcIsProtected) return await ask(this.rpc);
    } catch (error) {
      if (codeOf(error) !== "RPC_PROTECTED") throw error;
      if (!this.rpcIsProtected) {
        const message = `${this.root} accepts only signed or encrypted RPC, so it is listed over WebHDFS, at one call for each file.`;
        this.observer.onWarning?.({ code: "RPC_PROTECTED", message });
      }
      this.rpcIsProtected = true;
    }
    return ask(await this.web());
  }

  private web(): Promise<FileSystem> {
    return (this.opened ??= import("../webhdfs/webhdfs-file-system.js").then(({ createWebHdfsFileSystem }) =>
      createWebHdfsFileSystem(this.root, this.conf, this.observer),
    ));
  }
}

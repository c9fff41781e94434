import type { Configuration } from "../../config/configuration.js";
import { Key } from "../../config/keys.js";
import type { InventoryBuilder } from "../../inventory/builder.js";
import { unlessAbsent } from "../../remote/remote-errors.js";
import type { JobToken } from "../../security/tokens.js";
import { codeOf, SplitwrightError, type ErrorCode } from "../../support/errors.js";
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
import {
  booleanIn,
  keyProviderIn,
  pathIn,
  statusAt,
  statusIn,
  summaryIn,
  trashMinutesIn,
} from "./replies.js";
import { download, upload } from "./transfers.js";
import { unlessUnsupported, WebHdfsClient, type Operation } from "./webhdfs-client.js";
import { WebHdfsLister } from "./webhdfs-lister.js";

const CLEAN_UP_MS = 5000;

/** Also serves an hdfs:// root, through the HTTP addresses of its NameNodes. */
export async function createWebHdfsFileSystem(
  root: Path,
  conf: Configuration,
  observer: Observer,
): Promise<FileSystem> {
  return new WebHdfsFileSystem(root, await WebHdfsClient.open(root, conf, observer), conf);
}

class WebHdfsFileSystem implements FileSystem {
  private readonly lister: WebHdfsLister;

  constructor(
    readonly root: Path,
    private readonly client: WebHdfsClient,
    private readonly conf: Configuration,
  ) {
    this.lister = new WebHdfsLister(client);
  }

  async status(path: Path, signal?: AbortSignal): Promise<FileStatus | undefined> {
    const entry = await unlessAbsent(
      this.client.ask(`look up ${path}`, { path, op: "GETFILESTATUS" }, signal, statusIn),
    );
    return entry && statusAt(path, entry);
  }

  list(
    path: Path,
    { locations, signal }: ListDirectoryOptions = {},
  ): AsyncIterable<readonly DirectoryEntry[]> {
    const pages = this.lister.list(path, signal);
    return locations ? withBlocks(this, path, pages, signal) : pages;
  }

  contentSummary(path: Path, signal?: AbortSignal): Promise<ContentSummary | undefined> {
    return this.client.ask(`add up ${path}`, { path, op: "GETCONTENTSUMMARY" }, signal, summaryIn);
  }

  async trashMinutes(): Promise<number> {
    return (await this.askIfKnown(this.root, "GETSERVERDEFAULTS", trashMinutesIn)) ?? 0;
  }

  /** Inside an encryption zone it is the zone's own. */
  async trashRoot(path: Path): Promise<Path | undefined> {
    const root = await this.askIfKnown(path, "GETTRASHROOT", pathIn);
    // The server's idea of the home directory gives way to the client's, as in Hadoop.
    return root?.startsWith("/") && !root.endsWith("/.Trash") ? path.withPathname(root) : undefined;
  }

  allows(path: Path, access: "read" | "write"): Promise<boolean> {
    const parameters = { fsaction: access === "read" ? "r--" : "-w-" };
    return this.client
      .ask(`check access to ${path}`, { path, op: "CHECKACCESS", parameters }, undefined, () => true)
      .catch((error: unknown) => {
        if (codeOf(error) === "PERMISSION_DENIED") return false;
        throw error;
      });
  }

  listInto(
    path: Path,
    inventory: InventoryBuilder,
    options: ListOptions = {},
  ): Promise<number[] | undefined> {
    return this.lister.listInto(path, inventory, options);
  }

  read(path: Path, options: ReadOptions = {}): AsyncIterable<Uint8Array> {
    return download(this.client, path, options);
  }

  async create(path: Path, data: ByteSource, options: CreateOptions = {}): Promise<void> {
    if (!options.overwrite) await this.requireAbsent(`write ${path}`, path, options.signal);
    const { conf } = this;
    // Hadoop's client decides these; left out, they are the server's.
    const replication = conf.isSetByUser("dfs.replication") ? conf.getInt("dfs.replication", 0) : undefined;
    const blockSize = conf.isSetByUser(Key.hdfsBlockSize)
      ? conf.getLongBytes(Key.hdfsBlockSize, 0)
      : undefined;
    const settled = { ...options, replication: options.replication ?? replication, blockSize };
    await upload(this.client, path, data, settled, () =>
      this.remove(path, false, AbortSignal.timeout(CLEAN_UP_MS)),
    );
  }

  async mkdirs(path: Path, permission?: number): Promise<void> {
    const action = `create the directory ${path}`;
    const parameters = { permission: permission?.toString(8) };
    if (!(await this.change(action, { path, op: "MKDIRS", parameters })))
      throw this.declined("REMOTE_ERROR", action, "was refused");
  }

  async rename(from: Path, to: Path): Promise<void> {
    const action = `rename ${from} to ${to}`;
    // HttpFS ignores renameoptions, and would move the source into a directory of that name.
    await this.requireAbsent(action, to);
    const parameters = { destination: to.pathname, renameoptions: "NONE" };
    if (await unlessAbsent(this.change(action, { path: from, op: "RENAME", parameters }))) return;
    const [source, target] = await Promise.all([this.status(from), this.status(to)]);
    // An earlier try went through, and its reply was lost.
    if (source === undefined && target !== undefined) return;
    if (target !== undefined) throw this.declined("ALREADY_EXISTS", action, "already exists");
    throw this.declined("NOT_FOUND", action, source ? "has no such parent directory" : "does not exist");
  }

  delete(path: Path, { recursive = false } = {}): Promise<boolean> {
    return this.remove(path, recursive);
  }

  async setPermission(path: Path, permission: number): Promise<void> {
    const parameters = { permission: permission.toString(8) };
    await this.change(`set the permission of ${path}`, { path, op: "SETPERMISSION", parameters });
  }

  async disableErasureCoding(path: Path): Promise<void> {
    const parameters = { ecpolicy: "replication" };
    await this.change(`switch erasure coding off for ${path}`, { path, op: "SETECPOLICY", parameters });
  }

  async setAttributes(path: Path, like: FileStatus): Promise<void> {
    const times = { modificationtime: like.modificationTime, accesstime: like.accessTime };
    await this.change(`set the times of ${path}`, { path, op: "SETTIMES", parameters: times });
    await this.setPermission(path, like.permission & 0o1777);
    if (like.owner === "") return;
    const parameters = { owner: like.owner, group: like.group };
    await this.change(`set the owner of ${path}`, { path, op: "SETOWNER", parameters });
  }

  delegationToken(renewer: string, signal?: AbortSignal): Promise<JobToken | undefined> {
    return this.client.delegationToken(renewer, signal);
  }

  async keyProvider(signal?: AbortSignal): Promise<string | undefined> {
    const operation = { path: this.root, op: "GETSERVERDEFAULTS" };
    const asked = this.client.ask(`read the defaults of ${this.root}`, operation, signal, keyProviderIn);
    return (await unlessUnsupported(asked)) || undefined;
  }

  close(): Promise<void> {
    return this.client.close();
  }

  /** Undefined from an old NameNode or a gateway that lacks the operation. */
  private askIfKnown<T>(
    path: Path,
    op: string,
    parse: (json: unknown) => T | undefined,
  ): Promise<T | undefined> {
    return unlessUnsupported(this.client.ask(`find the trash of ${path}`, { path, op }, undefined, parse));
  }

  private async remove(path: Path, recursive: boolean, signal?: AbortSignal): Promise<boolean> {
    const operation: Operation = { method: "DELETE", path, op: "DELETE", parameters: { recursive } };
    return (await unlessAbsent(this.change(`delete ${path}`, operation, signal))) ?? false;
  }

  /** Some changes answer with a boolean, and the others with nothing. */
  private change(action: string, operation: Operation, signal?: AbortSignal): Promise<boolean> {
    return this.client.ask(
      action,
      { method: "PUT", ...operation },
      signal,
      (json) => json === "" || booleanIn(json),
    );
  }

  private async requireAbsent(action: string, path: Path, signal?: AbortSignal): Promise<void> {
    if (await this.status(path, signal)) throw this.declined("ALREADY_EXISTS", action, "already exists");
  }

  private declined(code: ErrorCode, action: string, cause: string): SplitwrightError {
    return new SplitwrightError(code, `cannot ${action}: it ${cause} on ${this.client.service.active.name}.`);
  }
}

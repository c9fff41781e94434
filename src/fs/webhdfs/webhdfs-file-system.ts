import type { Configuration } from "../../config/configuration.js";
import { Key } from "../../core/config/keys.js";
import type { InventoryBuilder } from "../../core/inventory/builder.js";
import { unlessAbsent } from "../../remote/remote-errors.js";
import type { JobToken } from "../../security/tokens.js";
import { codeOf, SplitwrightError, type ErrorCode } from "../../core/support/errors.js";
import type { Observer } from "../../core/support/observer.js";
import { requireUnchanged, withBlocks } from "../contents.js";
import { writeThroughDraft } from "../drafts.js";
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
import { newMode } from "../modes.js";
import type { Path } from "../../core/fs/path.js";
import { changeOnce, isSameEntry } from "./change-once.js";
import {
  booleanIn,
  keyProviderIn,
  pathIn,
  rawAttributesIn,
  statusAt,
  statusIn,
  summaryIn,
  trashMinutesIn,
} from "./replies.js";
import { download, upload } from "./transfers.js";
import { unlessUnsupported, WebHdfsClient, type Operation } from "./webhdfs-client.js";
import { WebHdfsLister } from "./webhdfs-lister.js";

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
  private isNameNode?: boolean;

  constructor(
    readonly root: Path,
    private readonly client: WebHdfsClient,
    private readonly conf: Configuration,
  ) {
    this.lister = new WebHdfsLister(client);
  }

  async status(path: Path, signal?: AbortSignal): Promise<FileStatus | undefined> {
    // A URL would resolve it, to another path than the caller has checked.
    if (`${path.pathname}/`.includes("/../"))
      throw new SplitwrightError("BAD_PATH", `${path} leads above the root directory.`);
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

  trashMinutes(signal?: AbortSignal): Promise<number> {
    const operation = { path: this.root, op: "GETSERVERDEFAULTS" };
    return this.client.ask(`read the defaults of ${this.root}`, operation, signal, trashMinutesIn);
  }

  /** Inside an encryption zone it is the zone's own. */
  async trashRoot(path: Path, signal?: AbortSignal): Promise<Path | undefined> {
    const root = await unlessUnsupported(
      this.client.ask(`find the trash of ${path}`, { path, op: "GETTRASHROOT" }, signal, pathIn),
    );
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
    return download(this.client, path, options, () => this.status(path, options.signal));
  }

  async create(path: Path, data: ByteSource, options: CreateOptions = {}): Promise<void> {
    if (!options.isDraft) {
      // After a broken upload, only a name of our own shows that what lies there is ours to replace or remove.
      const existing = await this.status(path, options.signal);
      if (existing && (existing.isDirectory || !options.overwrite))
        throw this.declined("ALREADY_EXISTS", `write ${path}`, "already exists");
      return writeThroughDraft(this, path, data, options);
    }
    const { conf } = this;
    // Hadoop's client decides these; left out, they are the server's.
    const replication = conf.isSetByUser("dfs.replication") ? conf.getInt("dfs.replication", 0) : undefined;
    const blockSize = conf.isSetByUser(Key.hdfsBlockSize)
      ? conf.getLongBytes(Key.hdfsBlockSize, 0)
      : undefined;
    const mode = options.permission === undefined ? newMode(conf, "file") : {};
    const settled = { ...options, ...mode, replication: options.replication ?? replication, blockSize };
    await upload(this.client, path, data, settled);
  }

  async mkdirs(path: Path, permission?: number, { unmasked, signal }: MkdirsOptions = {}): Promise<void> {
    const action = `create the directory ${path}`;
    const mode = permission === undefined ? newMode(this.conf, "directory") : { permission, unmasked };
    const parameters = {
      permission: mode.permission.toString(8),
      unmaskedpermission: mode.unmasked?.toString(8),
    };
    if (!(await this.change(action, { path, op: "MKDIRS", parameters }, signal)))
      throw this.declined("REMOTE_ERROR", action, "was refused");
  }

  async rename(from: Path, to: Path, { overwrite, toTrash, signal }: RenameOptions = {}): Promise<void> {
    const action = `rename ${from} to ${to}`;
    const [source, old] = await Promise.all([this.status(from, signal), this.status(to, signal)]);
    // HttpFS ignores renameoptions, and would move the source into a directory of that name.
    if (old && (old.isDirectory || !overwrite))
      throw this.declined("ALREADY_EXISTS", action, "already exists");
    if (!source) throw this.declined("NOT_FOUND", action, "does not exist");
    if (old && !(await this.replacesInOneStep(signal))) return this.replaceInTwoSteps(from, to, signal);

    const renameoptions = overwrite ? "OVERWRITE" : toTrash ? "TO_TRASH" : "NONE";
    const parameters = { destination: to.pathname, renameoptions };
    const operation: Operation = { method: "PUT", path: from, op: "RENAME", parameters };
    const outcome = await changeOnce(this.client, action, operation, source, signal);
    if (outcome === "done") return;
    const [left, target] = await Promise.all([this.status(from, signal), this.status(to, signal)]);
    if (outcome === "refused") {
      // HttpFS does not overwrite.
      if (left && overwrite && target?.isDirectory === false) return this.replaceInTwoSteps(from, to, signal);
    } else if (target && isSameEntry(target, source)) return;
    else if (outcome === "accepted") {
      const inside = target?.isDirectory && (await this.status(to.child(from.name), signal));
      if (!inside || !isSameEntry(inside, source)) return;
      // A directory took the name first, and HttpFS has moved the source into it.
      await this.rename(inside.path, from);
    }
    if (target) throw this.declined("ALREADY_EXISTS", action, "already exists");
    throw this.declined("NOT_FOUND", action, left ? "has no such parent directory" : "does not exist");
  }

  async delete(path: Path, { recursive = false, expected, signal }: DeleteOptions = {}): Promise<boolean> {
    const action = `delete ${path}`;
    const status = await this.status(path, signal);
    if (!status) return false;
    if (expected) requireUnchanged(status, expected);
    const operation: Operation = { method: "DELETE", path, op: "DELETE", parameters: { recursive } };
    return (await changeOnce(this.client, action, operation, status, signal)) !== "refused";
  }

  async setPermission(path: Path, permission: number): Promise<void> {
    const parameters = { permission: permission.toString(8) };
    await this.change(`set the permission of ${path}`, { path, op: "SETPERMISSION", parameters });
  }

  async disableErasureCoding(path: Path): Promise<void> {
    const parameters = { ecpolicy: "replication" };
    await this.change(`switch erasure coding off for ${path}`, { path, op: "SETECPOLICY", parameters });
  }

  /** The owner comes last, since it is what most often cannot be set. */
  async setAttributes(path: Path, attributes: Attributes, signal?: AbortSignal): Promise<void> {
    const set = async (
      what: string,
      op: string,
      parameters: Required<Operation>["parameters"],
    ): Promise<void> => {
      if (Object.values(parameters).every((value) => value === undefined)) return;
      const action = `set the ${what} of ${path}`;
      if (!(await this.change(action, { path, op, parameters }, signal)))
        throw this.declined("REMOTE_ERROR", action, "was refused");
    };
    const { raw = [], modificationTime, accessTime, permission, replication, owner, group } = attributes;
    for (const [name, value] of raw) {
      const parameters = { "xattr.name": name, "xattr.value": value || undefined, flag: "CREATE,REPLACE" };
      await set(`attribute ${name}`, "SETXATTR", parameters);
    }
    await set("times", "SETTIMES", { modificationtime: modificationTime, accesstime: accessTime });
    await set("permission", "SETPERMISSION", {
      permission: (permission && permission & 0o1777)?.toString(8),
    });
    await set("replication", "SETREPLICATION", { replication });
    await set("owner", "SETOWNER", { owner: owner || undefined, group: group || undefined });
  }

  rawAttributes(path: Path, signal?: AbortSignal): Promise<ReadonlyMap<string, string>> {
    const operation = { path, op: "GETXATTRS", parameters: { encoding: "HEX" } };
    return this.client.ask(`read the attributes of ${path}`, operation, signal, rawAttributesIn);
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

  /**
   * A Router may keep the two files on different clusters, where a rename would leave both under one name. It is
   * known by its lack of server defaults.
   */
  private async replacesInOneStep(signal?: AbortSignal): Promise<boolean> {
    return (this.isNameNode ??= (await unlessUnsupported(this.trashMinutes(signal))) !== undefined);
  }

  /** No signal comes between the steps, which would leave the name empty. */
  private async replaceInTwoSteps(from: Path, to: Path, signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    await this.delete(to);
    await this.rename(from, to);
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

  private declined(code: ErrorCode, action: string, cause: string): SplitwrightError {
    return new SplitwrightError(code, `cannot ${action}: it ${cause} on ${this.client.service.active.name}.`);
  }
}

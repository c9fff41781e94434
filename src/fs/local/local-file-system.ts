import { isUtf8 } from "node:buffer";
import { lstatSync, readdirSync, rmdirSync, statSync, unlinkSync, type Dirent, type Stats } from "node:fs";
import { access, chmod, constants, open, readdir, realpath, stat, unlink } from "node:fs/promises";
import { parse } from "node:path";
import { setImmediate } from "node:timers/promises";
import type { Configuration } from "../../config/configuration.js";
import { checkedBlockSize } from "../../config/block-size-keys.js";
import { schemeOf } from "../../config/store-traits.js";
import type { InventoryBuilder } from "../../core/inventory/builder.js";
import { FileFlag } from "../../core/inventory/inventory.js";
import { groupName, userName } from "../../support/account.js";
import { limiter } from "../../support/concurrency.js";
import { SplitwrightError } from "../../core/support/errors.js";
import { makeDirectories, pathnameOf } from "../../support/local-files.js";
import { chunksOf, nothingToList, requireUnchanged } from "../contents.js";
import type {
  Attributes,
  ByteSource,
  CreateOptions,
  DeleteOptions,
  FileStatus,
  FileSystem,
  ListDirectoryOptions,
  ListOptions,
  MkdirsOptions,
  ReadOptions,
  RenameOptions,
} from "../file-system.js";
import { compareNames, type Path } from "../../core/fs/path.js";
import { attempt, entryStat, nameBelow, nameOf, statOf, translate, versionOf } from "./system-calls.js";

const SET_GROUP_ID = 0o2000;
/** Node refuses a write of 2 GiB. */
const LARGEST_WRITE_BYTES = 2 ** 30;
/** Synchronous calls are several times faster than the thread pool; this many run between two turns of the event loop. */
const STATS_PER_TURN = 2048;

export function createLocalFileSystem(root: Path, conf: Configuration): FileSystem {
  if (root.authority !== "" && root.authority !== "localhost") {
    throw new SplitwrightError("BAD_PATH", `file://${root.authority} names a host.`, {
      cure: `A local path has three slashes: file:///${root.authority}/...`,
    });
  }
  const { blockSizeKey, defaultBlockBytes } = schemeOf("file");
  const blockSize = conf.getSize(blockSizeKey, defaultBlockBytes);
  return new LocalFileSystem(root, checkedBlockSize(conf, blockSizeKey, blockSize));
}

class LocalFileSystem implements FileSystem {
  private readonly oneAtATime = limiter(1);

  constructor(
    readonly root: Path,
    private readonly blockSize: number,
  ) {}

  async status(path: Path): Promise<FileStatus | undefined> {
    const stats = statOf(path);
    return stats && this.statusOf(path, stats);
  }

  statusAsIs(path: Path): Promise<FileStatus | undefined> {
    return attempt("read", path, async () => this.entryAt(path));
  }

  async realPath(path: Path): Promise<Path> {
    const real = await realpath(nameOf(path)).catch(() => undefined);
    if (real !== undefined) return path.withPathname(pathnameOf(real));
    return path.name === "" ? path : (await this.realPath(path.parent)).child(path.name);
  }

  async *list(path: Path, { signal, asIs }: ListDirectoryOptions = {}): AsyncIterable<readonly FileStatus[]> {
    const stats = statOf(path);
    if (stats === undefined) throw nothingToList(path);
    if (!stats.isDirectory()) return yield [this.statusOf(path, stats)];
    refuseLoop(path, stats);
    if (asIs) return yield* this.listAsIs(path, signal);
    const entries = entriesOf(path);
    for (let first = 0; first < entries.length; first += STATS_PER_TURN) {
      await setImmediate();
      signal?.throwIfAborted();
      yield entries.slice(first, first + STATS_PER_TURN).map(({ name }) => {
        const child = path.child(name);
        return this.statusOf(child, requireStat(child));
      });
    }
  }

  listInto(
    path: Path,
    inventory: InventoryBuilder,
    options: ListOptions = {},
  ): Promise<number[] | undefined> {
    return this.oneAtATime(async () => {
      const { under = path } = options;
      const stats = statOf(path);
      if (stats === undefined) return refuseGarbledName(path);
      if (!stats.isDirectory()) return [this.addRow(inventory, under, stats, true)];
      refuseLoop(path, stats);
      const rows: number[] = [];
      for (const entry of entriesOf(path)) {
        if (rows.length % STATS_PER_TURN === 0) await setImmediate();
        options.signal?.throwIfAborted();
        const child = path.child(entry.name);
        const shown = under === path ? child : under.child(entry.name);
        // Taking the directory's word for it means that one we cannot reach fails when entered, and is never passed over.
        if (entry.isDirectory()) {
          rows.push(addDirectory(inventory, shown));
          continue;
        }
        const wanted = options.needsLocations?.(entry.name) ?? true;
        rows.push(this.addRow(inventory, shown, wanted ? requireStat(child) : quietStat(child), wanted));
      }
      return rows;
    });
  }

  async *read(path: Path, options: ReadOptions = {}): AsyncIterable<Uint8Array> {
    yield* (await import("./reading.js")).readLocal(path, options);
  }

  async create(path: Path, data: ByteSource, options: CreateOptions = {}): Promise<void> {
    options.signal?.throwIfAborted();
    await this.mkdirs(path.parent);
    if (options.overwrite) {
      const [{ writeThroughDraft }, { requireReplaceable }] = await Promise.all([
        import("../drafts.js"),
        import("./moving.js"),
      ]);
      const old = statOf(path);
      requireReplaceable(path);
      const kept = old && { permission: options.permission ?? old.mode & 0o777, flush: true };
      return writeThroughDraft(this, await this.realPath(path), data, { ...options, ...kept });
    }
    await attempt("write", path, async () => {
      const file = await open(nameOf(path), "wx", options.permission);
      try {
        if (options.permission !== undefined) await file.chmod(options.permission);
        for await (const chunk of chunksOf(data)) {
          options.signal?.throwIfAborted();
          // Not writeFile, which goes to the thread pool and back for every 512 KiB.
          for (let at = 0; at < chunk.length;) {
            at += (await file.write(chunk.subarray(at, at + LARGEST_WRITE_BYTES))).bytesWritten;
          }
        }
        if (options.flush) await file.sync();
      } catch (error) {
        const named = entryStat(nameOf(path));
        if (named && versionOf(named) === versionOf(await file.stat()))
          await unlink(nameOf(path)).catch(() => {});
        throw error;
      } finally {
        await file.close();
      }
    });
  }

  async mkdirs(path: Path, permission?: number, { signal }: MkdirsOptions = {}): Promise<void> {
    signal?.throwIfAborted();
    await attempt("create the directory", path, async () => {
      const made = await makeDirectories(nameOf(path), permission);
      if (!made || permission === undefined) return;
      // In a directory that a group shares, a new one inherits the bit by which files get that group.
      await chmod(nameOf(path), permission | ((await stat(nameOf(path))).mode & SET_GROUP_ID));
    });
  }

  async rename(from: Path, to: Path, options: RenameOptions = {}): Promise<void> {
    const { move } = await import("./moving.js");
    await attempt(`rename ${from} to`, to, () => move(from, to, options));
  }

  async delete(path: Path, { recursive, expected, signal }: DeleteOptions = {}): Promise<boolean> {
    const { removeTree } = await import("./moving.js");
    return attempt("delete", path, async () => {
      signal?.throwIfAborted();
      const name = nameOf(path);
      const stats = entryStat(name);
      if (stats === undefined) return false;
      if (expected) requireUnchanged(this.entryAt(path) ?? expected, expected);
      if (!stats.isDirectory()) unlinkSync(name);
      else if (versionOf(stats) === versionOf(statSync(parse(name).root)))
        throw new SplitwrightError("BAD_PATH", `cannot delete ${path}: it is the root directory.`);
      else if (recursive) await removeTree(name, signal);
      else rmdirSync(name);
      return true;
    });
  }

  setPermission(path: Path, permission: number): Promise<void> {
    return attempt("set the permission of", path, () => chmod(nameOf(path), permission));
  }

  allows(path: Path, what: "read" | "write"): Promise<boolean> {
    return access(nameOf(path), what === "read" ? constants.R_OK : constants.W_OK).then(
      () => true,
      () => false,
    );
  }

  async setAttributes(path: Path, attributes: Attributes, signal?: AbortSignal): Promise<void> {
    const { setLocalAttributes } = await import("./attributes.js");
    signal?.throwIfAborted();
    await attempt("change", path, () => setLocalAttributes(path, attributes));
  }

  async close(): Promise<void> {}

  private async *listAsIs(directory: Path, signal?: AbortSignal): AsyncGenerator<FileStatus[]> {
    const names = await attempt("list", directory, () => readdir(nameOf(directory), "buffer"));
    const entries = names.map((bytes) => ({ bytes, name: bytes.toString() }));
    entries.sort((a, b) => compareNames(a.name, b.name));
    const statusOf = ({ bytes, name }: (typeof entries)[number]): FileStatus | undefined => {
      if (isUtf8(bytes)) return this.entryAt(directory.child(name));
      const stats = entryStat(nameBelow(nameOf(directory), bytes));
      return stats && { ...this.statusOf(directory.child(name), stats), oddity: "not named in valid UTF-8" };
    };
    for (let first = 0; first < entries.length; first += STATS_PER_TURN) {
      await setImmediate();
      signal?.throwIfAborted();
      const page = entries.slice(first, first + STATS_PER_TURN);
      yield await attempt("list", directory, async () => page.flatMap((entry) => statusOf(entry) ?? []));
    }
  }

  private entryAt(path: Path): FileStatus | undefined {
    const entry = entryStat(nameOf(path));
    if (!entry?.isSymbolicLink()) return entry && this.statusOf(path, entry);
    const stats = quietStat(path);
    if (stats) return { ...this.statusOf(path, stats), isLink: true };
    return { ...this.statusOf(path, entry), isLink: true, oddity: "a symbolic link to nothing" };
  }

  private statusOf(path: Path, stats: Stats): FileStatus {
    return {
      path,
      isDirectory: stats.isDirectory(),
      length: stats.isDirectory() ? 0 : stats.size,
      directoryBytes: stats.isDirectory() ? stats.size : undefined,
      blockSize: this.blockSize,
      modificationTime: Math.floor(stats.mtimeMs),
      accessTime: Math.floor(stats.atimeMs),
      owner: userName(stats.uid),
      group: groupName(stats.gid),
      permission: stats.mode & 0o7777,
      version: versionOf(stats),
      oddity: stats.isFile() || stats.isDirectory() ? undefined : "a pipe, socket or device",
    };
  }

  private addRow(inventory: InventoryBuilder, path: Path, stats: Stats | undefined, wanted: boolean): number {
    if (stats?.isDirectory()) return addDirectory(inventory, path);
    if (wanted && !stats?.isFile()) {
      throw new SplitwrightError(
        "NOT_A_FILE",
        `${path} is a pipe, socket or device, so it has no length to split.`,
        { cure: "Save its data to a file." },
      );
    }
    const length = stats?.size ?? 0;
    const row = inventory.addFile(path.toString(), length, this.blockSize);
    if (stats) inventory.describeLast(Math.floor(stats.mtimeMs), userName(stats.uid));
    if (length > 0) {
      inventory.addBlock(length);
      inventory.addReplica(inventory.nodes.intern("localhost"));
    }
    return row;
  }
}

function addDirectory(inventory: InventoryBuilder, path: Path): number {
  return inventory.addFile(path.toString(), 0, 0, FileFlag.directory);
}

function entriesOf(directory: Path): Dirent[] {
  try {
    return readdirSync(nameOf(directory), { withFileTypes: true }).sort((a, b) =>
      compareNames(a.name, b.name),
    );
  } catch (error) {
    throw translate(error, "list", directory);
  }
}

/** For an entry that is no input: a broken link among those must not stop the listing. */
function quietStat(path: Path): Stats | undefined {
  try {
    return statOf(path);
  } catch {
    return undefined;
  }
}

function requireStat(path: Path): Stats {
  const stats = statOf(path);
  if (stats !== undefined) return stats;
  refuseGarbledName(path);
  const cause = lstatSync(nameOf(path), { throwIfNoEntry: false })
    ? "it is a symbolic link to nothing. Mend or remove the link."
    : "it vanished while its directory was listed. Plan again when the directory is at rest.";
  throw new SplitwrightError("NOT_FOUND", `cannot read ${path}: ${cause}`);
}

/** For a path that was not found: a name that is not UTF-8 is listed with U+FFFD, and cannot be opened by that. */
function refuseGarbledName(path: Path): undefined {
  if (!path.pathname.includes("\ufffd")) return;
  throw new SplitwrightError("NOT_FOUND", `cannot read ${path}: a name in it is not valid UTF-8.`, {
    cure: "Rename it.",
  });
}

function refuseLoop(directory: Path, stats: Stats): void {
  if (!lstatSync(nameOf(directory)).isSymbolicLink()) return;
  for (let above = directory; above.pathname !== "/";) {
    above = above.parent;
    const other = statOf(above);
    if (other?.ino === stats.ino && other.dev === stats.dev) {
      throw new SplitwrightError(
        "SYMLINK_LOOP",
        `${directory} is a symbolic link back to ${above}, which makes a loop.`,
        { cure: `Remove the link, or start its name with "_" to hide it.` },
      );
    }
  }
}

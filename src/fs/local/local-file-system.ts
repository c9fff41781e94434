import { createReadStream, lstatSync, readdirSync, statSync, type Dirent, type Stats } from "node:fs";
import {
  access,
  chmod,
  constants,
  link,
  mkdir,
  open,
  rename,
  rm,
  rmdir,
  stat,
  unlink,
  utimes,
} from "node:fs/promises";
import { setImmediate } from "node:timers/promises";
import type { Configuration } from "../../config/configuration.js";
import { Key } from "../../config/keys.js";
import type { InventoryBuilder } from "../../inventory/builder.js";
import { FileFlag } from "../../inventory/inventory.js";
import { groupName, userName } from "../../support/account.js";
import { limiter } from "../../support/concurrency.js";
import { codeOf, SplitwrightError, systemCause, type ErrorCode } from "../../support/errors.js";
import { makeDirectories, nativeName } from "../../support/local-files.js";
import { chunksOf, nothingToList } from "../contents.js";
import type {
  ByteSource,
  CreateOptions,
  FileStatus,
  FileSystem,
  ListDirectoryOptions,
  ListOptions,
  ReadOptions,
} from "../file-system.js";
import { compareNames, type Path } from "../path.js";

const READ_CHUNK_BYTES = 256 * 1024;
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
  return new LocalFileSystem(root, conf.getSize(Key.localBlockSize, 32 * 2 ** 20));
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

  async *list(path: Path, { signal }: ListDirectoryOptions = {}): AsyncIterable<readonly FileStatus[]> {
    const stats = statOf(path);
    if (stats === undefined) throw nothingToList(path);
    if (!stats.isDirectory()) return yield [this.statusOf(path, stats)];
    refuseLoop(path, stats);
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

  async *read(
    path: Path,
    { start = 0, end = Infinity, signal }: ReadOptions = {},
  ): AsyncIterable<Uint8Array> {
    if (end <= start) return;
    try {
      yield* createReadStream(nameOf(path), {
        start,
        end: end - 1,
        signal,
        highWaterMark: READ_CHUNK_BYTES,
      });
    } catch (error) {
      throw translate(error, "read", path);
    }
  }

  async create(path: Path, data: ByteSource, options: CreateOptions = {}): Promise<void> {
    await this.mkdirs(path.parent);
    await attempt("write", path, async () => {
      const file = await open(nameOf(path), options.overwrite ? "w" : "wx", options.permission);
      try {
        if (options.permission !== undefined) await file.chmod(options.permission);
        for await (const chunk of chunksOf(data)) {
          options.signal?.throwIfAborted();
          // Not writeFile, which goes to the thread pool and back for every 512 KiB.
          for (let at = 0; at < chunk.length;) {
            at += (await file.write(chunk.subarray(at, at + LARGEST_WRITE_BYTES))).bytesWritten;
          }
        }
      } finally {
        await file.close();
      }
    });
  }

  async mkdirs(path: Path, permission?: number): Promise<void> {
    await attempt("create the directory", path, async () => {
      const made = await makeDirectories(nameOf(path), permission);
      if (made && permission !== undefined) await chmod(nameOf(path), permission);
    });
  }

  async rename(from: Path, to: Path): Promise<void> {
    await attempt(`rename ${from} to`, to, async () => {
      // rename(2) replaces its target, so the name is claimed first, by a call that fails if it is taken.
      if ((await stat(nameOf(from))).isDirectory()) {
        await mkdir(nameOf(to));
        await rename(nameOf(from), nameOf(to)).catch(async (error: unknown) => {
          await rmdir(nameOf(to));
          throw error;
        });
      } else {
        await link(nameOf(from), nameOf(to)).catch(async (error: unknown) => {
          // Some mounts have no hard links.
          if (codeOf(error) === "EEXIST" || statOf(to) !== undefined) throw error;
          await rename(nameOf(from), nameOf(to));
        });
        await rm(nameOf(from), { force: true });
      }
    });
  }

  delete(path: Path, { recursive = false } = {}): Promise<boolean> {
    return attempt("delete", path, async () => {
      const stats = lstatSync(nameOf(path), { throwIfNoEntry: false });
      if (stats === undefined) return false;
      if (recursive) await rm(nameOf(path), { recursive, force: true });
      else await (stats.isDirectory() ? rmdir : unlink)(nameOf(path));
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

  async setAttributes(path: Path, like: FileStatus): Promise<void> {
    const { modificationTime, accessTime = modificationTime } = like;
    await this.setPermission(path, like.permission);
    await attempt("set the times of", path, () =>
      utimes(nameOf(path), new Date(accessTime), new Date(modificationTime)),
    );
  }

  async close(): Promise<void> {}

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

function nameOf(path: Path): string {
  return nativeName(path.pathname);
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

function statOf(path: Path): Stats | undefined {
  try {
    return statSync(nameOf(path), { throwIfNoEntry: false });
  } catch (error) {
    if (codeOf(error) === "ENOTDIR") return undefined;
    throw translate(error, "read", path);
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

async function attempt<T>(verb: string, path: Path, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw translate(error, verb, path);
  }
}

const CODES: Record<string, ErrorCode> = {
  ENOENT: "NOT_FOUND",
  EEXIST: "ALREADY_EXISTS",
  EACCES: "PERMISSION_DENIED",
  EPERM: "PERMISSION_DENIED",
  EROFS: "READ_ONLY",
  ENOSPC: "DISK_FULL",
  ELOOP: "SYMLINK_LOOP",
};

/** Errors that are not the operating system's, such as an abort, pass through. */
function translate(error: unknown, verb: string, path: Path): unknown {
  if (!(error instanceof Error && "syscall" in error)) return error;
  const code = CODES[codeOf(error) ?? ""] ?? "IO_ERROR";
  return new SplitwrightError(code, `cannot ${verb} ${path}: ${systemCause(error)}.`, { cause: error });
}

import type { Configuration } from "../config/configuration.js";
import type { StoreTraits } from "../config/store-traits.js";
import type { InventoryBuilder } from "../core/inventory/builder.js";
import type { JobToken } from "../security/tokens.js";
import type { SplitwrightError } from "../core/support/errors.js";
import type { Observer } from "../core/support/observer.js";
import type { Path } from "../core/fs/path.js";

/** What a store knows of one file or directory. */
export interface FileStatus {
  readonly path: Path;
  readonly isDirectory: boolean;
  readonly length: number;
  readonly blockSize: number;
  /** Milliseconds since 1970. */
  readonly modificationTime: number;
  /** Empty where the store has no owners. */
  readonly owner: string;
  /** Such as 0o755. */
  readonly permission: number;
  readonly group?: string;
  /** How many copies of a file the store keeps; 1 if absent. */
  readonly replication?: number;
  /** Milliseconds since 1970. */
  readonly accessTime?: number;
  /** Whether an access control list adds to `permission`. */
  readonly hasAcl?: boolean;
  /** Whether it lies in an HDFS encryption zone. */
  readonly isEncrypted?: boolean;
  readonly isErasureCoded?: boolean;
  /** @internal What a local directory takes up itself, which Hadoop's shell shows as its length. */
  readonly directoryBytes?: number;
  /** @internal Differs once another file has taken the name: an ETag, or the number of an inode. */
  readonly version?: string;
  /** @internal From a listing `asIs`: the name is a symbolic link, and the rest describes what it leads to. */
  readonly isLink?: boolean;
  /** @internal What a local entry is, if no file or directory. The words complete "it is". */
  readonly oddity?: "a pipe, socket or device" | "a symbolic link to nothing" | "not named in valid UTF-8";
}

/** A range of a file, and the hosts that hold it. */
export interface FileBlock {
  readonly offset: number;
  readonly length: number;
  readonly hosts: readonly string[];
  /** The rack of each host. */
  readonly racks?: readonly (string | undefined)[];
}

/** One entry of a directory. */
export interface DirectoryEntry extends FileStatus {
  /** They cover the file in order. Without them it counts as one block on "localhost", as in Hadoop. */
  readonly blocks?: readonly FileBlock[];
}

/** For `FileSystem.list`. */
export interface ListDirectoryOptions {
  /** Asks for each file's `blocks`, from a store that has any. */
  readonly locations?: boolean;
  readonly signal?: AbortSignal;
  /**
   * @internal
   * Is told of each entry that cannot be listed, such as an S3 key that no path can name, in place of a warning or a
   * failure of the whole listing. The other entries are still listed.
   */
  readonly onLeftOut?: (problem: SplitwrightError) => void;
  /** @internal Marks links, and lists an entry that cannot be opened with its `oddity` instead of failing. */
  readonly asIs?: boolean;
}

/** The totals of a tree, its top included. */
export interface ContentSummary {
  readonly directoryCount: number;
  readonly fileCount: number;
  readonly length: number;
  /** With every replica counted. */
  readonly spaceConsumed: number;
  /** The limits on names and on space; -1 where there is none. */
  readonly quota: number;
  readonly spaceQuota: number;
  /** The name of its policy, or "Replicated". */
  readonly erasureCoding?: string;
  /** The part of the above that only snapshots still hold. */
  readonly inSnapshots?: Pick<ContentSummary, "directoryCount" | "fileCount" | "length" | "spaceConsumed">;
}

export interface ListOptions {
  readonly signal?: AbortSignal;
  /** The rows spell this path in place of the one that is listed, as beneath a mount point. */
  readonly under?: Path;
  /**
   * Says, by name, which files need their block locations. A store that gets locations for free may
   * ignore it; either way every entry gets a row.
   */
  readonly needsLocations?: (name: string) => boolean;
  /** A listing has shown it as a directory, or a wildcard searches it. On S3 an object may have the same name. */
  readonly asDirectory?: boolean;
}

/** Gets what `listInto` would return for the directory at this place in a list. */
export type OnListed = (index: number, rows: number[] | undefined) => void;

/** For `FileSystem.read`. */
export interface ReadOptions {
  readonly start?: number;
  /** Exclusive; the end of the file by default. */
  readonly end?: number;
  readonly signal?: AbortSignal;
  /** @internal The `version` of an earlier status. If another file has the name by now, the error is `INPUT_CHANGED`. */
  readonly version?: string;
}

/** For `FileSystem.create`. */
export interface CreateOptions {
  /** Without it, an existing file is the error `ALREADY_EXISTS`, even one that appears during the write. */
  readonly overwrite?: boolean;
  readonly permission?: number;
  /** @internal The permission before the umask, which is what HDFS uses under a default ACL. */
  readonly unmasked?: number;
  /** @internal With `overwrite`, on a store whose writes take a condition: only the file of this `version` is replaced. */
  readonly version?: string;
  /** @internal No other writer uses the name, and the caller removes what a failure leaves. */
  readonly isDraft?: boolean;
  /** @internal The data must be on the disk when the call returns, since its other copy is about to go. */
  readonly flush?: boolean;
  readonly replication?: number;
  readonly signal?: AbortSignal;
}

/** For `FileSystem.mkdirs`. */
export interface MkdirsOptions {
  /** @internal As for `create`. */
  readonly unmasked?: number;
  readonly signal?: AbortSignal;
}

/** For `FileSystem.rename`. */
export interface RenameOptions {
  /** Stops a store that moves a directory one file at a time. Each file is then under at least one of its names. */
  readonly signal?: AbortSignal;
  /** @internal The target lies in a trash, so the store checks the right to delete the source. */
  readonly toTrash?: boolean;
  /** @internal The source, a file, takes the place of any file at the target. Only for a store with `atomicRename`. */
  readonly overwrite?: boolean;
}

/** For `FileSystem.delete`. */
export interface DeleteOptions {
  /** Without it, a directory that has entries is the error `NOT_EMPTY`. */
  readonly recursive?: boolean;
  /** @internal An earlier status. If the file has changed since, it stays, and the error is `INPUT_CHANGED`. */
  readonly expected?: FileStatus;
  /** Stops a store that removes a directory one file at a time. */
  readonly signal?: AbortSignal;
}

/** @internal What can be changed of an existing file or directory. */
export interface Attributes extends Partial<
  Pick<FileStatus, "permission" | "owner" | "group" | "modificationTime" | "accessTime" | "replication">
> {
  /** What `rawAttributes` gave for another file. */
  readonly raw?: ReadonlyMap<string, string>;
}

/** A consumer must be done with each chunk before it asks for the next: producers may reuse the buffer. */
export type ByteSource = Uint8Array | Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

/**
 * One store. Paths given to it are absolute and never globs. Failures are SplitwrightErrors that name the
 * path and the cause; `NOT_FOUND`, `ALREADY_EXISTS`, `PERMISSION_DENIED` and `READ_ONLY` mean the same on all.
 */
export interface FileSystem {
  /** The root directory, with this store's scheme and authority. */
  readonly root: Path;

  /** Without them, a store on a scheme of S3 or `gs` is an object store. Any other is writable, with permissions and an atomic rename. */
  readonly traits?: StoreTraits;

  /** Undefined if nothing is there. */
  status(path: Path, signal?: AbortSignal): Promise<FileStatus | undefined>;

  /** @internal What a listing `asIs` says of the path. */
  statusAsIs?(path: Path, signal?: AbortSignal): Promise<FileStatus | undefined>;

  /** @internal The path past every symbolic link in the part of it that exists. */
  realPath?(path: Path): Promise<Path>;

  /**
   * The entries of a directory, in pages of any size, or the one entry of a file. Their order is the order of
   * equal splits. Where a path names both, as it can on S3, this lists the directory. Throws `NOT_FOUND` if nothing
   * is there.
   */
  list(path: Path, options?: ListDirectoryOptions): AsyncIterable<readonly DirectoryEntry[]>;

  /**
   * @internal
   * The planner's short cut past `list`, with no object for each file.
   * Appends a row, with its blocks, for each entry of a directory, or for the file itself, and returns the
   * rows in the store's order; undefined if nothing is there. Rows spell their paths with the scheme and
   * authority of `path`, and directories get `FileFlag.directory`. Many calls run at once on one inventory:
   * each store bounds its own concurrency, and adds a file and its blocks without awaiting in between.
   */
  listInto?(path: Path, inventory: InventoryBuilder, options?: ListOptions): Promise<number[] | undefined>;

  /**
   * @internal
   * `listInto` for many directories, from a store that serves several in one request. They are given by the rows
   * that its own listings appended.
   */
  listRowsInto?(
    directories: readonly number[],
    inventory: InventoryBuilder,
    options: ListOptions,
    onListed: OnListed,
  ): Promise<void>;

  /** The chunks are the caller's to keep. A transfer that breaks off is an error, never a short read. */
  read(path: Path, options?: ReadOptions): AsyncIterable<Uint8Array>;

  /** Writes a whole file, making its parents. */
  create(path: Path, data: ByteSource, options?: CreateOptions): Promise<void>;

  /** Makes the directory and its parents; an existing one is fine. */
  mkdirs(path: Path, permission?: number, options?: MkdirsOptions): Promise<void>;

  /** Atomic. The target's parent must exist; an existing target is the error `ALREADY_EXISTS`. */
  rename(from: Path, to: Path, options?: RenameOptions): Promise<void>;

  /** False if nothing was there. */
  delete(path: Path, options?: DeleteOptions): Promise<boolean>;

  /** Takes a mode such as 0o644. A store without permissions does nothing. */
  setPermission(path: Path, permission: number): Promise<void>;

  /** @internal Undefined where the caller has to walk the tree itself. */
  contentSummary?(path: Path, signal?: AbortSignal): Promise<ContentSummary | undefined>;

  /** @internal The server's `fs.trash.interval`, which beats the client's unless it is 0. `UNSUPPORTED` if it cannot say. */
  trashMinutes?(signal?: AbortSignal): Promise<number>;

  /** @internal Where the trash of a path is, if not `.Trash` in the home directory. */
  trashRoot?(path: Path, signal?: AbortSignal): Promise<Path | undefined>;

  /** @internal Whether the store would let this user do that. */
  allows?(path: Path, access: "read" | "write"): Promise<boolean>;

  /** @internal From a mount table: where a path leads. For a "change" it refuses the table's own paths. */
  resolve?(path: Path, purpose?: "change"): Path;

  /** @internal From a mount table: the mount point at or above a path, or the root for one in the fallback. */
  mountPointOf?(path: Path): Path;

  /** @internal From a mount table: every directory that it leads to. */
  readonly mountTargets?: readonly Path[];

  /** @internal Changes those that are given, and that the store keeps. */
  setAttributes?(path: Path, attributes: Attributes, signal?: AbortSignal): Promise<void>;

  /** @internal The `raw.*` extended attributes of a path under /.reserved/raw. They hold an encrypted file's key. */
  rawAttributes?(path: Path, signal?: AbortSignal): Promise<ReadonlyMap<string, string>>;

  /**
   * @internal
   * The token with which a job's tasks reach this store: the user's own, or else a new one that `renewer` may renew.
   */
  delegationToken?(renewer: string, signal?: AbortSignal): Promise<JobToken | undefined>;

  /**
   * @internal
   * The URI of the key provider that the server names for its encryption zones.
   */
  keyProvider?(signal?: AbortSignal): Promise<string | undefined>;

  /** @internal Has new files in a directory replicated, whatever erasure coding it inherits. */
  disableErasureCoding?(directory: Path): Promise<void>;

  /** Drops connections. */
  close(): Promise<void>;
}

export type FileSystemFactory = (
  root: Path,
  conf: Configuration,
  observer: Observer,
) => FileSystem | Promise<FileSystem>;

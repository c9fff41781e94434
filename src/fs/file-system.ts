import type { Configuration } from "../config/configuration.js";
import type { Inventory } from "../inventory/inventory.js";
import type { EngineName } from "../kernel/wasm.js";
import type { Observer } from "../support/observer.js";
import type { Path } from "./path.js";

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
}

export interface ListOptions {
  readonly signal?: AbortSignal;
  /** For stores whose replies the kernel decodes. */
  readonly engine?: EngineName;
  /**
   * Says, by name, which files need their block locations. A store that gets locations for free may
   * ignore it; either way every entry gets a row.
   */
  readonly needsLocations?: (name: string) => boolean;
}

export interface ReadOptions {
  readonly start?: number;
  /** Exclusive; the end of the file by default. */
  readonly end?: number;
  readonly signal?: AbortSignal;
}

export interface CreateOptions {
  /** Without it, an existing file is the error `ALREADY_EXISTS`. */
  readonly overwrite?: boolean;
  readonly permission?: number;
  readonly replication?: number;
  readonly signal?: AbortSignal;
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

  /** Undefined if nothing is there. */
  status(path: Path, signal?: AbortSignal): Promise<FileStatus | undefined>;

  /**
   * @internal
   * Appends a row, with its blocks, for each entry of a directory, or for the file itself, and returns the
   * rows in the store's order; undefined if nothing is there. Rows spell their paths with the scheme and
   * authority of `path`, and directories get `FileFlag.directory`. Many calls run at once on one inventory:
   * each store bounds its own concurrency, and adds a file and its blocks without awaiting in between.
   */
  listInto(path: Path, inventory: Inventory, options?: ListOptions): Promise<number[] | undefined>;

  /** The chunks are the caller's to keep. A transfer that breaks off is an error, never a short read. */
  read(path: Path, options?: ReadOptions): AsyncIterable<Uint8Array>;

  /** Writes a whole file, making its parents. */
  create(path: Path, data: ByteSource, options?: CreateOptions): Promise<void>;

  /** Makes the directory and its parents; an existing one is fine. */
  mkdirs(path: Path, permission?: number): Promise<void>;

  /** Atomic. The target's parent must exist; an existing target is the error `ALREADY_EXISTS`. */
  rename(from: Path, to: Path): Promise<void>;

  /** False if nothing was there. Without `recursive`, a directory must be empty. */
  delete(path: Path, options?: { readonly recursive?: boolean }): Promise<boolean>;

  setPermission(path: Path, permission: number): Promise<void>;

  /** Drops connections. */
  close(): Promise<void>;
}

export type FileSystemFactory = (
  root: Path,
  conf: Configuration,
  observer: Observer,
) => FileSystem | Promise<FileSystem>;

import type { Configuration } from "../../config/configuration.js";
import type { InventoryBuilder } from "../../core/inventory/builder.js";
import { FileFlag } from "../../core/inventory/inventory.js";
import { SplitwrightError } from "../../core/support/errors.js";
import { printable } from "../../core/support/format.js";
import type { Observer } from "../../core/support/observer.js";
import { nothingToList } from "../contents.js";
import type {
  FileStatus,
  FileSystem,
  ListDirectoryOptions,
  ListOptions,
  OnListed,
  ReadOptions,
} from "../file-system.js";
import type { Path } from "../../core/fs/path.js";
import { Bucket, keyOf, type BucketCall } from "./bucket.js";
import type { TakeEntry } from "./key-ranges.js";
import type { S3Object } from "./listing-page.js";
import { S3Writer } from "./s3-writer.js";
import { s3Settings, type S3Settings } from "./s3-settings.js";
import { TreeLister } from "./tree-lister.js";

/** The directory marker of the old s3n client and of EMR. */
const FOLDER_SUFFIX = "_$folder$";

export async function createS3FileSystem(
  root: Path,
  conf: Configuration,
  observer: Observer,
): Promise<FileSystem> {
  if (!/^[\w.-]+$/.test(root.authority)) {
    // The authority is not repeated, as it may be id:secret@bucket.
    throw new SplitwrightError("BAD_PATH", `an S3 path must read ${root.scheme}://BUCKET/KEY.`, {
      cure: "Give a server in fs.s3a.endpoint, and keys in fs.s3a.access.key and fs.s3a.secret.key.",
    });
  }
  return new S3FileSystem(root, await s3Settings(root, conf, observer), observer);
}

/** A bucket seen as S3A shows it: a tree of directories, in which each file is one block on "localhost". */
class S3FileSystem implements FileSystem {
  private readonly bucket: Bucket;
  private readonly writer: S3Writer;
  /** One for each walk, which is known by the inventory that it fills. */
  private readonly listers = new WeakMap<object, TreeLister>();

  constructor(
    readonly root: Path,
    private readonly settings: S3Settings,
    private readonly observer: Observer,
  ) {
    this.bucket = new Bucket(root, settings, observer);
    this.writer = new S3Writer(this, this.bucket, settings, observer.signal);
  }

  async status(path: Path, signal?: AbortSignal): Promise<FileStatus | undefined> {
    const call = this.call("read", path, signal);
    const key = keyOf(path);
    if (key === "") {
      // This fails if there is no such bucket.
      await this.bucket.page({ prefix: "", size: 2 }, call);
      return this.statusOf(path);
    }
    const object = await this.bucket.head(key, call);
    if (!object && !(await this.bucket.hasDirectory(key, call))) return undefined;
    return this.statusOf(path, object);
  }

  async *list(
    path: Path,
    { signal, onLeftOut }: ListDirectoryOptions = {},
  ): AsyncIterable<readonly FileStatus[]> {
    const call = this.call("list", path, signal);
    const key = keyOf(path);
    const prefix = prefixOf(key);
    const bucketUrl = path.withPathname("/").toString();
    const entryAt = (key: string, object?: S3Object): FileStatus[] =>
      this.hasPath(bucketUrl, key, onLeftOut) ? [this.statusOf(path.withPathname(`/${key}`), object)] : [];
    let exists = key === "";
    const query = { prefix, size: this.settings.pageSize, withVersions: true };
    for await (const { objects, prefixes } of this.bucket.pages(query, call)) {
      exists ||= objects.length + prefixes.length > 0;
      if (!exists) continue;
      yield [
        ...objects.flatMap((entry) => {
          const isHidden = entry.key === prefix || entry.key.endsWith(FOLDER_SUFFIX);
          if (!isHidden && !entry.key.endsWith("/")) return entryAt(entry.key, entry);
          if (entry.length > 0)
            onLeftOut?.(
              leftOut(bucketUrl + entry.key, "it holds data under the name of a directory's marker"),
            );
          return isHidden ? [] : entryAt(entry.key.slice(0, -1));
        }),
        ...prefixes.flatMap((entry) => (entry === prefix ? [] : entryAt(entry.slice(0, -1)))),
      ];
    }
    if (exists) return;
    // The object comes second, as in S3A, or it would hide a directory of the same name from a walk.
    const object = await this.bucket.head(key, call);
    if (!object) throw nothingToList(path);
    yield [this.statusOf(path, object)];
  }

  async listInto(
    path: Path,
    inventory: InventoryBuilder,
    options: ListOptions = {},
  ): Promise<number[] | undefined> {
    const call = this.call("list", path, options.signal);
    const key = keyOf(path);
    const prefix = prefixOf(key);
    const url = (options.under ?? path).toString();
    // As in S3A, an object hides a directory of the same name only from a path that names it outright.
    const object = key !== "" && !options.asDirectory && (await this.bucket.head(key, call));
    if (object) return [this.addObject(inventory, url, object)];
    let found: number[] | undefined;
    await this.listerFor(inventory).list([prefix], {
      callFor: () => call,
      takerFor: () => this.takerFor(inventory, url, prefix),
      onListed: (_, rows) => (found = rows),
    });
    return found;
  }

  listRowsInto(
    directories: readonly number[],
    inventory: InventoryBuilder,
    { signal }: ListOptions,
    onListed: OnListed,
  ): Promise<void> {
    const urls = directories.map((row) => inventory.path(row));
    // Only the letter case of the scheme may differ from the root's.
    const keyStart = this.root.toString().length;
    const prefixes = urls.map((url) => prefixOf(url.slice(keyStart)));
    return this.listerFor(inventory).list(prefixes, {
      callFor: (index) => this.call("list", urls[index], signal),
      takerFor: (index) => this.takerFor(inventory, urls[index], prefixes[index]),
      onListed,
    });
  }

  read(path: Path, options: ReadOptions = {}): AsyncIterable<Uint8Array> {
    return this.bucket.read(keyOf(path), options, this.call("read", path, options.signal));
  }

  create: FileSystem["create"] = (path, data, options) => this.writer.create(path, data, options);
  mkdirs: FileSystem["mkdirs"] = (path, _permission, options) => this.writer.mkdirs(path, options);
  rename: FileSystem["rename"] = (from, to, options) => this.writer.rename(from, to, options);
  delete: FileSystem["delete"] = (path, options) => this.writer.delete(path, options);

  /** S3 keeps no permissions, and S3A too passes them over. */
  async setPermission(): Promise<void> {}

  async close(): Promise<void> {
    this.bucket.close();
  }

  /** Without an object, a directory's. */
  private statusOf(path: Path, object?: S3Object): FileStatus {
    return {
      path,
      isDirectory: !object,
      length: object?.length ?? 0,
      blockSize: object ? this.settings.blockSize : 0,
      modificationTime: object?.modificationTime ?? 0,
      owner: "",
      permission: object ? 0o666 : 0o777,
      version: object?.version,
    };
  }

  private call(verb: string, path: Path | string, signal = this.observer.signal): BucketCall {
    return { action: `${verb} ${path}`, signal };
  }

  private listerFor(inventory: InventoryBuilder): TreeLister {
    let lister = this.listers.get(inventory);
    if (!lister) this.listers.set(inventory, (lister = new TreeLister(this.bucket, this.settings)));
    return lister;
  }

  private takerFor(inventory: InventoryBuilder, directoryUrl: string, prefix: string): TakeEntry {
    const base = directoryUrl.endsWith("/") ? directoryUrl : `${directoryUrl}/`;
    return (entry, object) => {
      if (entry === prefix || entry.endsWith(FOLDER_SUFFIX)) return undefined;
      const file = entry.endsWith("/") ? undefined : object;
      const name = entry.slice(prefix.length, file ? undefined : -1);
      if (!this.hasPath(base, name)) return undefined;
      const url = base + name;
      return file ? this.addObject(inventory, url, file) : inventory.addFile(url, 0, 0, FileFlag.directory);
    };
  }

  private addObject(
    inventory: InventoryBuilder,
    url: string,
    { length, modificationTime }: S3Object,
  ): number {
    const row = inventory.addFile(url, length, this.settings.blockSize);
    inventory.describeLast(modificationTime || NaN);
    if (length > 0) {
      inventory.addBlock(length);
      inventory.addReplica(inventory.nodes.intern("localhost"));
    }
    return row;
  }

  /** Paths drop empty, "." and ".." components, so a key with one would name some other object. */
  private hasPath(base: string, key: string, onLeftOut?: ListDirectoryOptions["onLeftOut"]): boolean {
    if (!/(?:^|\/)\.{0,2}$/.test(key)) return true;
    const problem = leftOut(`${base}${key}/`, 'no path can name a key with an empty, "." or ".." component');
    if (onLeftOut) onLeftOut(problem);
    else this.observer.onWarning?.({ code: "S3_KEY_SKIPPED", message: problem.message });
    return false;
  }
}

function leftOut(url: string, reason: string): SplitwrightError {
  return new SplitwrightError("BAD_PATH", `what lies at ${printable(url)} is left out: ${reason}.`, {
    cure: "Copy it to a plain key.",
  });
}

function prefixOf(key: string): string {
  return key === "" ? "" : `${key}/`;
}

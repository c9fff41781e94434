import { codeOf, SplitwrightError } from "../../core/support/errors.js";
import { requireUnchanged } from "../contents.js";
import type {
  ByteSource,
  CreateOptions,
  DeleteOptions,
  FileSystem,
  MkdirsOptions,
  RenameOptions,
} from "../file-system.js";
import type { Path } from "../../core/fs/path.js";
import { keyOf, type Bucket, type BucketCall } from "./bucket.js";
import type { S3Object } from "./listing-page.js";
import { ObjectWriter } from "./object-writer.js";
import type { S3Settings } from "./s3-settings.js";

/** Changes a bucket as S3A does. An empty object whose key ends in a slash stands for a directory. */
export class S3Writer {
  private readonly objects: ObjectWriter;

  /** `usualSignal` stops a call that brings none. */
  constructor(
    private readonly store: Pick<FileSystem, "status">,
    private readonly bucket: Bucket,
    private readonly settings: S3Settings,
    private readonly usualSignal?: AbortSignal,
  ) {
    this.objects = new ObjectWriter(bucket, settings);
  }

  async create(
    path: Path,
    data: ByteSource,
    { overwrite = false, version, signal = this.usualSignal }: CreateOptions = {},
  ): Promise<void> {
    const existing = await this.store.status(path, signal);
    if (existing && (existing.isDirectory || !overwrite)) throw this.objects.taken(keyOf(path));
    await this.objects.upload(keyOf(path), data, overwrite, { action: `write ${path}`, signal }, version);
  }

  async mkdirs(path: Path, { signal = this.usualSignal }: MkdirsOptions = {}): Promise<void> {
    const call = { action: `create ${path}`, signal };
    const { nearest, isFile } = await this.nearestTo(path, call);
    if (isFile) throw this.objects.taken(keyOf(nearest));
    if (nearest !== path) await this.objects.putMarker(`${keyOf(path)}/`, call);
  }

  /** Moves object by object, so a failure half way leaves each under at least one name. */
  async rename(from: Path, to: Path, { signal = this.usualSignal }: RenameOptions = {}): Promise<void> {
    const call = { action: `rename ${from} to ${to}`, signal };
    const [source, target] = await Promise.all([from, to].map((path) => this.store.status(path, signal)));
    if (!source) throw new SplitwrightError("NOT_FOUND", `cannot rename ${from}: it does not exist.`);
    if (target) throw this.objects.taken(keyOf(to));
    if (`${to.pathname}/`.startsWith(`${from.pathname}/`) || from.pathname === "/") {
      throw new SplitwrightError("BAD_PATH", `cannot move ${from} into itself.`);
    }
    const { nearest, isFile } = await this.nearestTo(to.parent, call);
    if (isFile) {
      throw new SplitwrightError("NOT_A_DIRECTORY", `cannot ${call.action}: ${nearest} is a file.`, {
        cure: "Move it into a directory.",
      });
    }
    if (!source.isDirectory) await this.objects.move(keyOf(from), keyOf(to), call);
    else {
      await this.forEachUnder(from, call, async ({ key, length }) => {
        const newKey = keyOf(to) + key.slice(keyOf(from).length);
        if (length > 0 || !key.endsWith("/")) return this.objects.move(key, newKey, call);
        await this.objects.putMarker(newKey, call);
        await this.objects.remove(key, call);
      });
    }
    await this.keepDirectory(from.parent, call);
  }

  async delete(
    path: Path,
    { recursive, expected, signal = this.usualSignal }: DeleteOptions = {},
  ): Promise<boolean> {
    // A look-up would give an object that has the directory's name.
    const status = expected?.isDirectory ? expected : await this.store.status(path, signal);
    if (!status) return false;
    if (expected) requireUnchanged(status, expected);
    if (path.pathname === "/")
      throw new SplitwrightError("BAD_PATH", `cannot delete ${path}: it is the whole bucket.`);
    const call = { action: `delete ${path}`, signal };
    const key = keyOf(path);
    if (!status.isDirectory) await this.objects.remove(key, call, status.version);
    else if (recursive) await this.forEachUnder(path, call, ({ key }) => this.objects.remove(key, call));
    else {
      for await (const { objects, prefixes } of this.bucket.pages({ prefix: `${key}/`, size: 2 }, call)) {
        if (prefixes.length === 0 && objects.every((object) => object.key === `${key}/`)) continue;
        throw new SplitwrightError("NOT_EMPTY", `cannot delete ${path}: the directory is not empty.`);
      }
      await this.objects.remove(`${key}/`, call);
    }
    await this.keepDirectory(path.parent, call);
    return true;
  }

  /** The path itself, or the first above it that exists. It is a file only where no directory has its name. */
  private async nearestTo(path: Path, call: BucketCall): Promise<{ nearest: Path; isFile: boolean }> {
    for (let nearest = path; ; nearest = nearest.parent) {
      if (await this.bucket.hasDirectory(keyOf(nearest), call)) return { nearest, isFile: false };
      if (await this.bucket.head(keyOf(nearest), call)) return { nearest, isFile: true };
    }
  }

  /** Without a marker, a directory would vanish with its last entry. */
  private async keepDirectory(path: Path, call: BucketCall): Promise<void> {
    try {
      if (!(await this.bucket.hasDirectory(keyOf(path), call)))
        await this.objects.putMarker(`${keyOf(path)}/`, call);
    } catch (error) {
      // What was asked for is done. A user's rights may end at the directory that went, and S3A allows for that too.
      if (codeOf(error) !== "PERMISSION_DENIED") throw error;
    }
  }

  /**
   * Goes by keys, so it also reaches those that no path can name. After a failure no more work starts, and what has
   * started is waited for, so nothing changes once this has returned.
   */
  private async forEachUnder(
    path: Path,
    call: BucketCall,
    work: (object: S3Object) => Promise<void>,
  ): Promise<void> {
    const { pageSize: size, concurrency } = this.settings;
    for await (const { objects } of this.bucket.pages(
      { prefix: `${keyOf(path)}/`, size, isFlat: true },
      call,
    )) {
      const failures: unknown[] = [];
      let next = 0;
      const worker = async (): Promise<void> => {
        while (next < objects.length && failures.length === 0) {
          await work(objects[next++]).catch((error: unknown) => failures.push(error));
        }
      };
      await Promise.all(Array.from({ length: concurrency }, worker));
      if (failures.length > 0) throw failures[0];
    }
  }
}

import type { Configuration } from "../config/configuration.js";
import { Key } from "../core/config/keys.js";
import { listEntries } from "../fs/contents.js";
import type { ByteSource, FileStatus, FileSystem } from "../fs/file-system.js";
import type { Path } from "../core/fs/path.js";
import { cacheUri } from "../runner/cache-list.js";
import type { RunnerContext, RunnerTraits } from "../runner/runner.js";
import { limiter } from "../support/concurrency.js";
import { SplitwrightError } from "../core/support/errors.js";
import { appendToList, cacheEntries, shippedPath, type CacheEntry } from "./shipped-files.js";

export const DIRECTORY_MODE = 0o700;
export const FILE_MODE = 0o644;
const PARALLEL_UPLOADS = 8;

/** Copies a job's code and cache files into its directory, and records them as Hadoop's client does. */
export class Uploader {
  private readonly conf: Configuration;
  private readonly limit = limiter(PARALLEL_UPLOADS);
  private readonly taken = new Set<string>();

  constructor(
    private readonly context: RunnerContext,
    private readonly fileSystem: FileSystem,
    private readonly directory: Path,
  ) {
    this.conf = context.conf;
  }

  /** `generated` are files that exist only in memory, by name. */
  async uploadAll(generated: ReadonlyMap<string, Uint8Array>, traits: RunnerTraits): Promise<void> {
    const entries: CacheEntry[] = [];
    for (const entry of await cacheEntries(this.conf, this.context.stores, traits))
      entries.push(await this.stage(entry));
    for (const [name, bytes] of generated) {
      const path = await this.placeIn("files", name);
      await this.write(path, bytes);
      entries.push({ folder: "files", path, uploads: true });
    }
    await this.stageJar();

    const of = (folder: string): CacheEntry[] => entries.filter((entry) => entry.folder === folder);
    const jars = of("libjars");
    if (jars.length > 0)
      appendToList(this.conf, Key.classpathFiles, ...jars.map(({ path }) => path.pathname));
    await this.record(Key.cacheFiles, [...of("files"), ...this.withWildcard(jars)]);
    await this.record(Key.cacheArchives, of("archives"));
  }

  private async stage(entry: CacheEntry): Promise<CacheEntry> {
    if (!entry.uploads || (await this.context.stores.of(entry.path)) === this.fileSystem) return entry;
    const path = await this.placeIn(entry.folder, entry.path.name);
    await this.copy(entry.path, path);
    return { ...entry, path };
  }

  private async stageJar(): Promise<void> {
    const text = this.conf.getTrimmed(Key.jar);
    if (!text) return;
    let jar = shippedPath(text, this.conf);
    this.conf.setIfUnset(Key.jobName, jar.name);
    if (jar.scheme === "file") await this.copy(jar, (jar = this.directory.child("job.jar")));
    this.conf.set(Key.jar, jar.toString());
  }

  /** Two files of one name, under different aliases, must not land on each other. */
  private async placeIn(folder: string, name: string): Promise<Path> {
    let parent = this.directory.child(folder);
    if (this.taken.has(`${folder}/${name}`)) parent = this.directory.child(`${folder}-${this.taken.size}`);
    this.taken.add(`${parent.name}/${name}`);
    await this.fileSystem.mkdirs(parent, DIRECTORY_MODE);
    return parent.child(name);
  }

  private async copy(from: Path, to: Path): Promise<void> {
    const { signal } = this.context.observer;
    const source = await this.context.stores.of(from);
    if (!(await this.statusOf(from)).isDirectory) {
      return this.limit(() => this.write(to, source.read(from, { signal })));
    }
    await this.fileSystem.mkdirs(to);
    const children = await listEntries(source, from, signal);
    // Every copy must have stopped before a failure removes the job directory.
    const copies = await Promise.allSettled(children.map(({ path }) => this.copy(path, to.child(path.name))));
    for (const copy of copies) if (copy.status === "rejected") throw copy.reason;
  }

  private write(path: Path, data: ByteSource): Promise<void> {
    const replication = this.conf.getInt(Key.stagingReplication, 10);
    const { signal } = this.context.observer;
    return this.fileSystem.create(path, data, { permission: FILE_MODE, replication, signal });
  }

  /** One `libjars/*` entry stands for all uploaded jars, which keeps each container's launch context short. */
  private withWildcard(jars: CacheEntry[]): CacheEntry[] {
    const folder = this.directory.child("libjars");
    const isPlain = ({ path, alias }: CacheEntry): boolean => !alias && `${path.parent}` === `${folder}`;
    const applies = jars.length > 0 && jars.every(isPlain);
    if (!applies || !this.conf.getBoolean(Key.libJarsWildcard, true)) return jars;
    return [{ ...jars[0], path: folder.child("*") }];
  }

  private async record(key: string, entries: CacheEntry[]): Promise<void> {
    if (entries.length === 0) return;
    const statuses = await Promise.all(
      entries.map(({ path }) => this.statusOf(path.name === "*" ? path.parent : path)),
    );
    this.conf.set(key, entries.map(({ path, alias }) => cacheUri(path, alias)).join(","));
    this.conf.set(`${key}.filesizes`, statuses.map(({ length }) => length).join(","));
    this.conf.set(`${key}.timestamps`, statuses.map(({ modificationTime }) => modificationTime).join(","));
    this.conf.set(
      `${key}.visibilities`,
      (await Promise.all(statuses.map((at) => this.isPublic(at)))).join(","),
    );
  }

  /** NodeManagers share one copy of a file among all users if everyone can reach and read it. */
  private async isPublic({ path, permission, isEncrypted }: FileStatus): Promise<boolean> {
    // A shared copy is fetched as YARN's own user, and would lie decrypted where all can read it.
    if (isEncrypted || (permission & 0o004) === 0) return false;
    // The NodeManager judges by the real directories above the file, and not by those of a mount table.
    const { stores, observer } = this.context;
    const target = await stores.targetOf(path);
    const store = await stores.unmounted(target);
    for (let above = target; above.pathname !== "/";) {
      above = above.parent;
      if ((((await store.status(above, observer.signal))?.permission ?? 0) & 0o001) === 0) return false;
    }
    return true;
  }

  private async statusOf(path: Path): Promise<FileStatus> {
    const status = await (await this.context.stores.of(path)).status(path, this.context.observer.signal);
    if (status !== undefined) return status;
    throw new SplitwrightError(
      "NOT_FOUND",
      `File ${path} does not exist, so it cannot be shipped with the job.`,
    );
  }
}

import type { Configuration } from "../../config/configuration.js";
import type { InventoryBuilder } from "../../core/inventory/builder.js";
import { codeOf, SplitwrightError } from "../../core/support/errors.js";
import type { Observer } from "../../core/support/observer.js";
import { listEntries, appendListing, appendPages, nothingToList } from "../contents.js";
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
import type { Path } from "../../core/fs/path.js";
import { currentUser } from "../qualify.js";
import { MountTable, type Mounted } from "./mount-table.js";

const AS_LINKS_KEY = "fs.viewfs.mount.links.as.symlinks";

/** For viewfs://, and for a scheme whose `fs.SCHEME.impl` puts a mount table in front of it. */
export async function createViewFileSystem(
  root: Path,
  conf: Configuration,
  observer: Observer,
  storeOf: (path: Path) => Promise<FileSystem>,
): Promise<FileSystem> {
  const table = await MountTable.load(root, conf, storeOf);
  const isViewFs = root.scheme.toLowerCase() === "viewfs";
  if (!table.isEmpty)
    return new ViewFileSystem(root, table, conf.getBoolean(AS_LINKS_KEY, isViewFs), observer, storeOf);
  if (!isViewFs) return storeOf(root);
  throw new SplitwrightError(
    "BAD_PATH",
    `${root} has no mount table: no key starts with "${table.prefix}".`,
    {
      cure: "Check the table's name, and that HADOOP_CONF_DIR has the cluster's site files.",
    },
  );
}

/** Maps paths onto other stores, and spells what they list as its own. */
class ViewFileSystem implements FileSystem {
  private readonly openedAt = Date.now();
  private readonly used = new Set<FileSystem>();

  constructor(
    readonly root: Path,
    private readonly table: MountTable,
    private readonly showsLinks: boolean,
    private readonly observer: Observer,
    private readonly storeOf: (path: Path) => Promise<FileSystem>,
  ) {}

  get mountTargets(): readonly Path[] {
    return this.table.targets;
  }

  mountPointOf(path: Path): Path {
    return path.withPathname(this.require(path).point || "/");
  }

  resolve(path: Path, purpose?: "change"): Path {
    return purpose ? this.changeable(path).target : (this.find(path)?.target ?? path);
  }

  async status(path: Path, signal?: AbortSignal): Promise<FileStatus | undefined> {
    if (this.isAboveMounts(path)) return this.madeUp(path, true);
    const target = this.find(path)?.target;
    const status = target && (await (await this.open(target)).status(target, signal));
    return status && { ...status, path };
  }

  async statusAsIs(path: Path, signal?: AbortSignal): Promise<FileStatus | undefined> {
    const target = this.find(path)?.target;
    const store = target && (await this.open(target));
    if (!target || !store?.statusAsIs) return this.status(path, signal);
    const status = await store.statusAsIs(target, signal);
    return status && { ...status, path };
  }

  async *list(path: Path, options: ListDirectoryOptions = {}): AsyncIterable<readonly DirectoryEntry[]> {
    if (this.isAboveMounts(path)) return yield await this.listAboveMounts(path, options);
    const target = this.find(path)?.target;
    if (target === undefined) throw nothingToList(path);
    for await (const page of (await this.open(target)).list(target, options)) {
      yield page.map((entry) => ({
        ...entry,
        path: entry.path.pathname === target.pathname ? path : path.child(entry.path.name),
      }));
    }
  }

  async listInto(
    path: Path,
    inventory: InventoryBuilder,
    options: ListOptions = {},
  ): Promise<number[] | undefined> {
    if (this.isAboveMounts(path)) return appendPages(this, path, inventory, options);
    const target = this.find(path)?.target;
    return (
      target &&
      appendListing(await this.open(target), target, inventory, { ...options, under: options.under ?? path })
    );
  }

  async *read(path: Path, options?: ReadOptions): AsyncIterable<Uint8Array> {
    const { target } = this.require(path);
    yield* (await this.open(target)).read(target, options);
  }

  async create(path: Path, data: ByteSource, options?: CreateOptions): Promise<void> {
    const { target } = this.changeable(path);
    await (await this.open(target)).create(target, data, options);
  }

  async mkdirs(path: Path, permission?: number, options?: MkdirsOptions): Promise<void> {
    if (this.isAboveMounts(path)) return;
    const { target } = this.find(path) ?? this.changeable(path);
    await (await this.open(target)).mkdirs(target, permission, options);
  }

  async rename(from: Path, to: Path, options?: RenameOptions): Promise<void> {
    const [source, destination] = [this.changeable(from), this.changeable(to)];
    if (source.point !== destination.point) {
      throw new SplitwrightError(
        "BAD_PATH",
        `cannot rename ${from} to ${to}: they lie under different mount points.`,
        {
          cure: "Copy it, and remove the original.",
        },
      );
    }
    await (await this.open(source.target)).rename(source.target, destination.target, options);
  }

  async delete(path: Path, options?: DeleteOptions): Promise<boolean> {
    const { target } = this.changeable(path);
    return (await this.open(target)).delete(target, options);
  }

  async setPermission(path: Path, permission: number): Promise<void> {
    const { target } = this.require(path);
    await (await this.open(target)).setPermission(target, permission);
  }

  async setAttributes(path: Path, attributes: Attributes, signal?: AbortSignal): Promise<void> {
    const { target } = this.require(path);
    await (await this.open(target)).setAttributes?.(target, attributes, signal);
  }

  async disableErasureCoding(directory: Path): Promise<void> {
    const { target } = this.require(directory);
    await (await this.open(target)).disableErasureCoding?.(target);
  }

  async allows(path: Path, access: "read" | "write"): Promise<boolean> {
    const target = this.find(path)?.target;
    return target ? ((await (await this.open(target)).allows?.(target, access)) ?? true) : access === "read";
  }

  async contentSummary(path: Path, signal?: AbortSignal): Promise<ContentSummary | undefined> {
    const target = this.find(path)?.target;
    return target && (await this.open(target)).contentSummary?.(target, signal);
  }

  async close(): Promise<void> {
    await Promise.all(Array.from(this.used, (store) => store.close()));
  }

  private async open(target: Path): Promise<FileSystem> {
    const store = await this.storeOf(target);
    this.used.add(store);
    return store;
  }

  /** Such a directory exists only in the table. */
  private isAboveMounts({ pathname }: Path): boolean {
    return !this.table.mountOf(pathname) && (pathname === "/" || this.table.childrenOf(pathname).size > 0);
  }

  private find(path: Path): Mounted | undefined {
    const { pathname } = path;
    return (
      this.table.mountOf(pathname) ?? (this.isAboveMounts(path) ? undefined : this.table.inFallback(pathname))
    );
  }

  private require(path: Path): Mounted {
    const mounted = this.find(path);
    if (mounted) return mounted;
    throw new SplitwrightError("NOT_FOUND", `${path} lies under no mount point.`, {
      cure: `See the keys that start with "${this.table.prefix}".`,
    });
  }

  private changeable(path: Path): Mounted {
    const mounted = this.find(path);
    if (mounted && mounted.point !== path.pathname) return mounted;
    throw new SplitwrightError(
      "READ_ONLY",
      `cannot change ${path}: only the mount table decides what lies there.`,
      {
        cure: "Name a path below a mount point.",
      },
    );
  }

  private madeUp(path: Path, isDirectory: boolean): FileStatus {
    const [owner, modificationTime] = [currentUser(), this.openedAt];
    return {
      path,
      isDirectory,
      length: 0,
      blockSize: 0,
      modificationTime,
      owner,
      permission: 0o555,
      replication: 0,
    };
  }

  /** In Hadoop's order: mount points, then what the fallback has, then directories that lead to mount points. */
  private async listAboveMounts(
    path: Path,
    { locations, signal }: ListDirectoryOptions,
  ): Promise<DirectoryEntry[]> {
    const children = [...this.table.childrenOf(path.pathname)];
    const named = (isPoint: boolean): Path[] =>
      inHashOrder(children.filter((child) => child[1] === isPoint).map(([name]) => path.child(name)));
    const points = await Promise.all(
      named(true).map(async (point) => {
        if (this.showsLinks) return { ...this.madeUp(point, false), isLink: true };
        const status = await this.status(point, signal);
        if (status === undefined) throw nothingToList(this.resolve(point));
        if (status.isDirectory) return status;
        // Only a listing has the blocks. On S3 it may be that of a directory with the same name.
        for await (const [entry] of this.list(point, { locations, signal })) {
          return entry?.path.pathname === point.pathname ? entry : status;
        }
        return status;
      }),
    );
    if (this.showsLinks && locations && points.length > 0) {
      this.observer.onWarning?.({
        code: "MOUNTS_NOT_READ",
        message:
          `${path} lies above mount points, such as ${points[0].path}. Hadoop takes each for an empty file, and reads nothing under it. ` +
          `Name the mount points themselves, or set ${AS_LINKS_KEY}=false.`,
      });
    }
    const entries = [
      ...points,
      ...(await this.listFallback(path, { locations, signal })),
      ...named(false).map((at) => this.madeUp(at, true)),
    ];
    const seen = new Set<string>();
    return entries.filter(({ path }) => !seen.has(path.name) && seen.add(path.name));
  }

  private async listFallback(path: Path, options: ListDirectoryOptions): Promise<DirectoryEntry[]> {
    const target = this.table.inFallback(path.pathname)?.target;
    if (target === undefined) return [];
    const entries = await listEntries(
      await this.open(target),
      target,
      options.signal,
      options.locations,
    ).catch((error: unknown) => {
      if (codeOf(error) === "NOT_FOUND") return [];
      throw error;
    });
    return entries.map((entry) => ({ ...entry, path: path.child(entry.path.name) }));
  }
}

/** Hadoop lists mounts out of a Java HashSet of URIs, and that order breaks ties between splits. */
function inHashOrder(paths: readonly Path[]): Path[] {
  const mix = (hash: number, text: string): number =>
    text.split("").reduce((sum, letter) => (Math.imul(sum, 31) + letter.charCodeAt(0)) | 0, hash);
  const uriHash = ({ scheme, authority, pathname }: Path): number => {
    const [host, port = -1] = authority.toLowerCase().split(":");
    const hash = (Math.imul(mix(0, scheme.toLowerCase()), 127) + mix(0, pathname)) | 0;
    return host ? (mix(hash, host) + 1949 * Number(port)) | 0 : hash;
  };
  let buckets = 16;
  while (paths.length > 0.75 * buckets) buckets *= 2;
  const bucket = (hash: number): number => (hash ^ (hash >>> 16)) & (buckets - 1);
  return paths.toSorted(
    (a, b) => bucket(uriHash(a)) - bucket(uriHash(b)) || bucket(mix(0, a.name)) - bucket(mix(0, b.name)),
  );
}

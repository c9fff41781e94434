import { Configuration } from "../config/configuration.js";
import { knownSchemes, schemeOf, type Scheme, type StoreTraits } from "../config/store-traits.js";
import "../machine/this-machine.js";
import { SplitwrightError } from "../core/support/errors.js";
import type { Observer } from "../core/support/observer.js";
import type { FileSystem, FileSystemFactory } from "./file-system.js";
import type { Path } from "../core/fs/path.js";
import { qualify, takesMountTable } from "./qualify.js";

/** Each is loaded on first use, so a local plan pays for none of the others. A mount table stands in front of them. */
const CLIENTS: Record<Exclude<Scheme["client"], "viewfs" | undefined>, () => Promise<FileSystemFactory>> = {
  local: async () => (await import("./local/local-file-system.js")).createLocalFileSystem,
  s3: async () => (await import("./s3/s3-file-system.js")).createS3FileSystem,
  hdfs: async () => (await import("./hdfs/hdfs-file-system.js")).createHdfsFileSystem,
  webhdfs: async () => (await import("./webhdfs/webhdfs-file-system.js")).createWebHdfsFileSystem,
};

/** Opens each file system once, and closes them together. */
export class Stores {
  private readonly opened = new Map<string, Promise<FileSystem>>();

  /** `supplied` file systems take the place of built-in ones, and stay the caller's to close. */
  constructor(
    private readonly conf: Configuration,
    private readonly observer: Observer = {},
    readonly supplied: readonly FileSystem[] = [],
  ) {}

  /** The file system that holds a qualified path. */
  async of(path: Path): Promise<FileSystem> {
    const scheme = path.scheme.toLowerCase();
    if (!takesMountTable(scheme, this.conf)) return this.unmounted(path);
    return this.once(path, "view of ", async () => {
      const { createViewFileSystem } = await import("./viewfs/view-file-system.js");
      const storeOf = (target: Path): Promise<FileSystem> =>
        scheme === "viewfs" ? this.of(target) : this.unmounted(target);
      return createViewFileSystem(path.withPathname("/"), this.conf, this.observer, storeOf);
    });
  }

  /** The store itself, past any mount table in front of its scheme. */
  unmounted(path: Path): Promise<FileSystem> {
    return this.once(path, "", () => this.open(path));
  }

  /** Where a qualified path leads, for someone who lacks our mount tables. `unmounted` opens its store. */
  async targetOf(path: Path): Promise<Path> {
    const scheme = path.scheme.toLowerCase();
    if (!takesMountTable(scheme, this.conf)) return path;
    const target = (await this.of(path)).resolve?.(path) ?? path;
    // A target of viewfs may lie behind the table of another scheme.
    return scheme === "viewfs" && target !== path ? this.targetOf(target) : target;
  }

  /** Of the store that a qualified path leads to. It need not be one that we can open. */
  async traitsAt(path: Path): Promise<StoreTraits> {
    const target = await this.targetOf(path);
    return this.suppliedFor(target)?.traits ?? schemeOf(target.scheme).traits;
  }

  async close(): Promise<void> {
    const opened = [...this.opened.values()];
    this.opened.clear();
    await Promise.allSettled(opened.map(async (fileSystem) => (await fileSystem).close()));
  }

  private suppliedFor(path: Path): FileSystem | undefined {
    return this.supplied.find(({ root }) => keyOf(root) === keyOf(path));
  }

  private async once(path: Path, kind: string, open: () => Promise<FileSystem>): Promise<FileSystem> {
    const supplied = this.suppliedFor(path);
    if (supplied !== undefined) return supplied;
    const key = kind + keyOf(path);
    let fileSystem = this.opened.get(key);
    if (fileSystem === undefined) this.opened.set(key, (fileSystem = open()));
    return fileSystem;
  }

  private async open(path: Path): Promise<FileSystem> {
    const { client } = schemeOf(path.scheme);
    if (client === undefined || client === "viewfs") {
      const names = knownSchemes().flatMap(([name, { client }]) => (client ? [name] : []));
      throw new SplitwrightError("UNKNOWN_SCHEME", `no file system for the scheme "${path.scheme}".`, {
        cure: `Use one of ${names.join(", ")}, or plan from a saved listing with --inventory.`,
      });
    }
    return (await CLIENTS[client]())(path.withPathname("/"), this.conf, this.observer);
  }
}

function keyOf(path: Path): string {
  return `${path.scheme.toLowerCase()}://${path.authority}`;
}

/** Runs `work` on the file system that holds a qualified path, and closes it afterwards. */
export async function withFileSystem<T>(
  path: Path,
  options: Observer & { readonly conf: Configuration; readonly fileSystems?: readonly FileSystem[] },
  work: (fileSystem: FileSystem) => Promise<T>,
): Promise<T> {
  const stores = new Stores(options.conf, options, options.fileSystems);
  try {
    return await work(await stores.of(path));
  } finally {
    await stores.close();
  }
}

/**
 * Opens the store that holds a path or URI. One without a scheme means `fs.defaultFS`. Close the store when you
 * are done with it, since it may hold connections.
 */
export async function getFileSystem(
  uri: string | Path,
  conf: Configuration = new Configuration(),
  observer: Observer = {},
): Promise<FileSystem> {
  return new Stores(conf, observer).of(qualify(uri, conf));
}

import { Configuration } from "../../config/configuration.js";
import { SplitwrightError } from "../../core/support/errors.js";
import { collectBytes, listEntries } from "../contents.js";
import type { FileSystem } from "../file-system.js";
import { Path } from "../../core/fs/path.js";
import { qualify } from "../qualify.js";

const PREFIX = "fs.viewfs.mounttable.";
const ELSEWHERE_KEY = "fs.viewfs.mounttable.path";

/** Where one path of a view leads. */
export interface Mounted {
  /** The mount point; empty for the fallback. */
  readonly point: string;
  readonly target: Path;
}

/** A client-side mount table: which store, and which directory on it, stands behind each path. */
export class MountTable {
  private readonly links = new Map<string, Path>();
  /** Mount points of a kind that is not modelled, with their keys. */
  private readonly unsupported = new Map<string, string>();
  fallback?: Path;

  private constructor(readonly prefix: string) {}

  /** The table of the view at `root`, from the configuration and from the file that it may name. */
  static async load(
    root: Path,
    conf: Configuration,
    storeOf: (path: Path) => Promise<FileSystem>,
  ): Promise<MountTable> {
    const isOverloaded = root.scheme.toLowerCase() !== "viewfs";
    const ignoresPort = conf.getBoolean("fs.viewfs.ignore.port.in.mount.table.name", isOverloaded);
    const name = ignoresPort ? root.authority.replace(/:\d+$/, "") : root.authority;
    const table = new MountTable(`${PREFIX}${name || conf.get(`${PREFIX}default.name.key`, "default")}.`);
    const elsewhere = isOverloaded ? conf.getTrimmed(ELSEWHERE_KEY) : undefined;
    const sources = elsewhere ? [await newestTableIn(qualify(elsewhere, conf), storeOf), conf] : [conf];
    for (const source of sources) {
      for (const [key, value] of source)
        if (key.startsWith(table.prefix)) table.add(key, value, source, conf);
    }
    return table;
  }

  get isEmpty(): boolean {
    return this.links.size + this.unsupported.size === 0 && this.fallback === undefined;
  }

  get targets(): Path[] {
    return [...this.links.values(), ...(this.fallback ? [this.fallback] : [])];
  }

  /** The innermost mount point at or above a path. The fallback is not one. */
  mountOf(pathname: string): Mounted | undefined {
    // Such a path would lead to what lies beside a target.
    if (`${pathname}/`.includes("/../"))
      throw new SplitwrightError("BAD_PATH", `${pathname} leads above the root of the mount table.`);
    for (let point = pathname; ; point = point.slice(0, point.lastIndexOf("/")) || "/") {
      const key = this.unsupported.get(point);
      if (key !== undefined) throw notModelled(key);
      const target = this.links.get(point);
      if (target) return { point, target: below(target, pathname.slice(point.length)) };
      if (point === "/") return undefined;
    }
  }

  inFallback(pathname: string): Mounted | undefined {
    return this.fallback && { point: "", target: below(this.fallback, pathname) };
  }

  /** The names in a directory that lead to mount points, and whether each is one itself. */
  childrenOf(pathname: string): Map<string, boolean> {
    const prefix = pathname === "/" ? "/" : `${pathname}/`;
    const children = new Map<string, boolean>();
    for (const point of [...this.links.keys(), ...this.unsupported.keys()].sort()) {
      if (!point.startsWith(prefix) || point === "/") continue;
      const [name, ...rest] = point.slice(prefix.length).split("/");
      children.set(name, children.get(name) === true || rest.length === 0);
    }
    return children;
  }

  private add(key: string, value: string, source: Configuration, conf: Configuration): void {
    const [, kind, point] = /^([^./]*)[^/]*(.*)$/s.exec(key.slice(this.prefix.length)) ?? [];
    const target = (): Path => {
      const path = value.trim() === "" ? undefined : new Path(value.trim());
      if (path?.isAbsolute && path.scheme !== "" && path.scheme !== "viewfs") return qualify(path, conf);
      throw new SplitwrightError("BAD_CONF_VALUE", `cannot mount ${source.describe(key)}.`, {
        cure: "Give the whole URI of a directory on another store, such as hdfs://nameservice/data.",
      });
    };
    if (kind === "link" && point) this.links.set(new Path(`/.${point}`).pathname, target());
    else if (kind === "linkMergeSlash") this.links.set("/", target());
    else if (kind === "linkFallback") this.fallback = target();
    else if (kind === "linkNfly" || kind === "linkMerge")
      this.unsupported.set(new Path(`/.${point}`).pathname, key);
    // An expression may take any path.
    else if (kind !== "homedir") throw notModelled(key);
  }
}

function notModelled(key: string): SplitwrightError {
  return new SplitwrightError(
    "UNSUPPORTED_OPTION",
    `the mount table has ${key}, and only link, linkFallback and linkMergeSlash are followed here.`,
    { cure: "Name the path on the store that it leads to." },
  );
}

function below(directory: Path, pathname: string): Path {
  return directory.withPathname(new Path(`/./${directory.pathname}/${pathname}`).pathname);
}

/** Tables kept in a store are named like mount-table.7.xml, and the highest number counts. */
async function newestTableIn(
  place: Path,
  storeOf: (path: Path) => Promise<FileSystem>,
): Promise<Configuration> {
  const store = await storeOf(place);
  const [newest] = (await listEntries(store, place))
    .map(({ path, isDirectory }) => ({
      path,
      version: isDirectory ? NaN : Number(path.name.split(".").at(-2)),
    }))
    .filter(({ version }) => Number.isInteger(version))
    .sort((a, b) => b.version - a.version);
  if (newest === undefined) return new Configuration({ loadDefaults: false });
  return Configuration.fromXml(await collectBytes(store.read(newest.path)), `${newest.path}`, {
    loadDefaults: false,
  });
}

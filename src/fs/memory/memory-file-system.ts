import { SplitwrightError } from "../../core/support/errors.js";
import { collectBytes, nothingToList } from "../contents.js";
import type {
  ByteSource,
  CreateOptions,
  DirectoryEntry,
  FileBlock,
  FileStatus,
  ListDirectoryOptions,
  FileSystem,
  ReadOptions,
} from "../file-system.js";
import { compareNames, Path } from "../../core/fs/path.js";
import { currentUser } from "../qualify.js";

/** The cluster that a MemoryFileSystem stands in for. */
export interface MemoryLayout {
  /** 128 MiB by default. */
  readonly blockSize?: number;
  /** Blocks go round these hosts in turn. */
  readonly hosts?: readonly string[];
  /** How many of the hosts hold each block; 3 by default. */
  readonly replication?: number;
  /** The rack of each host that has one, such as `{ h1: "/rack1" }`. */
  readonly racks?: Readonly<Record<string, string>>;
}

/** The blocks of one file of a MemoryFileSystem. */
export interface MemoryFileOptions {
  readonly blockSize?: number;
  /** The hosts of each block, in place of the rotation. A list that is too short repeats. */
  readonly blockHosts?: readonly (readonly string[])[];
}

interface Node {
  permission: number;
  readonly modificationTime: number;
  /** Absent for a file. */
  readonly children?: Map<string, Node>;
  readonly data: Uint8Array;
  readonly blockSize: number;
  readonly hostsOfBlock?: (block: number) => readonly string[];
}

/** A file system in memory, with blocks and hosts, for testing jobs and plans. Listings are sorted by name. */
export class MemoryFileSystem implements FileSystem {
  readonly root: Path;
  private readonly top = directoryNode();
  private blocksPlaced = 0;

  /** `uri` gives the scheme and authority that it answers to. */
  constructor(
    uri: string = "mem://test",
    private readonly layout: MemoryLayout = {},
  ) {
    this.root = new Path(uri).withPathname("/");
  }

  /** Stores a file at once, replacing any earlier one, and returns its full path. */
  addFile(path: string | Path, data: string | Uint8Array, options: MemoryFileOptions = {}): Path {
    const { hosts = ["host1", "host2", "host3"], replication = 3 } = this.layout;
    const { blockSize = this.layout.blockSize ?? 128 * 2 ** 20, blockHosts } = options;
    const full = this.absolute(path);
    if (!(Number.isSafeInteger(blockSize) && blockSize > 0)) {
      throw new SplitwrightError("BAD_OPTION", `cannot store ${full} in blocks of ${blockSize} bytes.`, {
        cure: "Choose a positive whole number.",
      });
    }
    const siblings = this.makeDirectory(full.parent);
    if (full.name === "" || siblings.get(full.name)?.children) throw exists(full);
    const bytes = Buffer.from(data);
    const first = this.blocksPlaced;
    this.blocksPlaced += Math.ceil(bytes.length / blockSize);
    const hostsOfBlock = (block: number): readonly string[] =>
      blockHosts?.[block % blockHosts.length] ??
      hosts.slice(0, replication).map((_, replica) => hosts[(first + block + replica) % hosts.length]);
    siblings.set(full.name, {
      permission: 0o644,
      modificationTime: Date.now(),
      data: bytes,
      blockSize,
      hostsOfBlock,
    });
    return full;
  }

  /** A whole file as UTF-8 text. */
  readText(path: string | Path): string {
    return Buffer.from(this.file(this.absolute(path)).data).toString();
  }

  async status(path: Path): Promise<FileStatus | undefined> {
    const node = this.find(path);
    return node && statusOf(path, node);
  }

  async *list(path: Path, options: ListDirectoryOptions = {}): AsyncIterable<readonly DirectoryEntry[]> {
    const node = this.find(path);
    if (node === undefined) throw nothingToList(path);
    const entryOf = (at: Path, node: Node): DirectoryEntry =>
      options.locations ? { ...statusOf(at, node), blocks: this.blocksOf(node) } : statusOf(at, node);
    if (node.children === undefined) yield [entryOf(path, node)];
    else {
      yield [...node.children]
        .sort(([a], [b]) => compareNames(a, b))
        .map(([name, child]) => entryOf(path.child(name), child));
    }
  }

  async *read(path: Path, { start, end }: ReadOptions = {}): AsyncIterable<Uint8Array> {
    const bytes = Buffer.from(this.file(path).data.subarray(start, end));
    if (bytes.length > 0) yield bytes;
  }

  async create(path: Path, data: ByteSource, options: CreateOptions = {}): Promise<void> {
    const bytes = await collectBytes(data);
    if (!options.overwrite && this.find(path)) throw exists(path);
    this.addFile(path, bytes);
    await this.setPermission(path, options.permission ?? 0o644);
  }

  async mkdirs(path: Path, permission?: number): Promise<void> {
    this.makeDirectory(path, permission);
  }

  async rename(from: Path, to: Path): Promise<void> {
    const node = this.require(from);
    const siblings = this.require(to.parent).children;
    if (siblings === undefined || this.find(to)) throw exists(to);
    if (from.name === "" || to.pathname.startsWith(`${from.pathname}/`)) {
      throw new SplitwrightError("IO_ERROR", `cannot move ${from} into itself.`);
    }
    this.find(from.parent)?.children?.delete(from.name);
    siblings.set(to.name, node);
  }

  async delete(path: Path, { recursive = false }: { readonly recursive?: boolean } = {}): Promise<boolean> {
    if (!recursive && this.find(path)?.children?.size) {
      throw new SplitwrightError("NOT_EMPTY", `cannot delete ${path}: directory not empty.`);
    }
    return this.find(path.parent)?.children?.delete(path.name) ?? false;
  }

  async setPermission(path: Path, permission: number): Promise<void> {
    this.require(path).permission = permission;
  }

  async close(): Promise<void> {}

  private absolute(path: string | Path): Path {
    return this.root.withPathname(new Path(`/./${new Path(path).pathname}`).pathname);
  }

  private find(path: Path): Node | undefined {
    return namesOf(path).reduce<Node | undefined>((node, name) => node?.children?.get(name), this.top);
  }

  private require(path: Path): Node {
    const node = this.find(path);
    if (node === undefined) throw new SplitwrightError("NOT_FOUND", `${path} does not exist.`);
    return node;
  }

  private file(path: Path): Node {
    const node = this.require(path);
    if (node.children) throw new SplitwrightError("NOT_A_FILE", `cannot read ${path}: it is a directory.`);
    return node;
  }

  private makeDirectory(path: Path, permission?: number): Map<string, Node> {
    let { children } = this.top;
    for (const name of namesOf(path)) {
      if (children?.has(name) === false) children.set(name, directoryNode(permission));
      children = children?.get(name)?.children;
    }
    if (children === undefined) throw exists(path);
    return children;
  }

  private blocksOf({ data, blockSize, hostsOfBlock }: Node): FileBlock[] {
    return Array.from({ length: data.length && Math.ceil(data.length / blockSize) }, (_, block) => {
      const offset = block * blockSize;
      const hosts = hostsOfBlock?.(block) ?? [];
      const racks = hosts.map((host) => this.layout.racks?.[host]);
      return { offset, length: Math.min(blockSize, data.length - offset), hosts, racks };
    });
  }
}

function statusOf(path: Path, { children, data, blockSize, modificationTime, permission }: Node): FileStatus {
  const isDirectory = children !== undefined;
  return {
    path,
    isDirectory,
    length: data.length,
    blockSize,
    modificationTime,
    owner: currentUser(),
    permission,
  };
}

function directoryNode(permission: number = 0o755): Node {
  return {
    permission,
    modificationTime: Date.now(),
    children: new Map(),
    data: new Uint8Array(0),
    blockSize: 0,
  };
}

function namesOf(path: Path): string[] {
  return path.pathname.split("/").filter(Boolean);
}

function exists(path: Path): SplitwrightError {
  return new SplitwrightError("ALREADY_EXISTS", `cannot create ${path}: something is in its place already.`);
}

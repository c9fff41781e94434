import { Arena, type Column } from "../kernel/arena.js";
import { textOf, utf8 } from "../support/utf8.js";
import { NameIndex, type NameSource } from "./name-index.js";
import { parsePath, spellPath } from "./path-spelling.js";

/** Ends a list, and stands for the parent of a root. */
export const NONE = -1;

/** A growable array outside the JavaScript heap. Room for `expected` numbers spares it the copies of growing. */
export function numberList(expected: number = 0): Column<Int32Array> {
  return new Arena("ts").column(Int32Array, expected).resize(0);
}

/**
 * The entries of each directory in listing order, as a chain of links. A link is a range of neighbouring files, or one
 * directory, which is written as `~directory` to tell it from a file.
 */
export class EntryLists {
  /** By link. */
  readonly starts: Column<Int32Array>;
  readonly ends: Column<Int32Array>;
  private readonly nexts: Column<Int32Array>;
  /** By directory. */
  private readonly heads: Column<Int32Array>;
  private readonly tails: Column<Int32Array>;

  constructor(expectedDirectories: number = 0) {
    [this.heads, this.tails] = [0, 1].map(() => numberList(expectedDirectories));
    // A directory is a link in its parent, and its files are mostly one more.
    [this.starts, this.ends, this.nexts] = [0, 1, 2].map(() => numberList(2 * expectedDirectories));
  }

  /** Numbers a new directory, which has no entries yet. */
  addDirectory(): number {
    this.heads.push(NONE);
    this.tails.push(NONE);
    return this.heads.length - 1;
  }

  /** Appends the entries from `start` up to `end`. */
  add(directory: number, start: number, end: number): void {
    const tail = this.tails.array[directory];
    if (tail !== NONE && start > 0 && this.ends.array[tail] === start) {
      this.ends.array[tail] = end;
      return;
    }
    const link = this.starts.length;
    this.starts.push(start);
    this.ends.push(end);
    this.nexts.push(NONE);
    if (tail === NONE) this.heads.array[directory] = link;
    else this.nexts.array[tail] = link;
    this.tails.array[directory] = link;
  }

  first(directory: number): number {
    return this.heads.array[directory];
  }

  next(link: number): number {
    return this.nexts.array[link];
  }

  start(link: number): number {
    return this.starts.array[link];
  }

  end(link: number): number {
    return this.ends.array[link];
  }

  /** By link: the directory whose entry it is. */
  holders(): Int32Array {
    const holders = new Int32Array(this.starts.length);
    for (let directory = 0; directory < this.heads.length; directory++)
      for (let link = this.first(directory); link !== NONE; link = this.next(link)) holders[link] = directory;
    return holders;
  }

  /** Chains links that were put straight into `starts` and `ends`. It takes over `holders`, and nothing can be added. */
  chain(holders: Column<Int32Array>, directories: number): void {
    const heads = this.heads.resize(directories).array.fill(NONE);
    const nexts = Object.assign(this.nexts, holders).array;
    for (let link = holders.length - 1; link >= 0; link--) {
      const directory = nexts[link];
      nexts[link] = heads[directory];
      heads[directory] = link;
    }
  }
}

/**
 * An inventory's directories, a row each: its parent, its name and its entries. A parent comes before its children.
 * There is a root for each scheme and authority, and that is its name. A relative path hangs from the root without either.
 */
export class DirectoryTable implements NameSource {
  readonly roots: number[] = [];
  readonly entries: EntryLists;
  readonly parents: Column<Int32Array>;
  readonly nameStart: Column<Int32Array>;
  readonly names = new Arena("ts").column(Uint8Array);
  private index?: NameIndex;
  /** How many entries `child` has looked through, for want of an index. */
  private searched = 0;

  constructor(
    private readonly fileCount: number,
    private readonly expected: number = 0,
  ) {
    this.entries = new EntryLists(expected);
    [this.parents, this.nameStart] = [numberList(expected), numberList(expected + 1)];
    this.nameStart.push(0);
  }

  get count(): number {
    return this.parents.length;
  }

  /** NONE for a root. */
  parent(directory: number): number {
    return this.parents.array[directory];
  }

  /** Empty for a root. */
  name(directory: number): string {
    return this.parent(directory) === NONE ? "" : this.textOf(directory);
  }

  /** The name's first byte, or 0. */
  initial(directory: number): number {
    return this.parent(directory) === NONE ? 0 : this.names.array[this.nameStart.array[directory]];
  }

  /** Shows `use` where the name's bytes lie. */
  withName(directory: number, use: (bytes: Uint8Array, start: number, end: number) => number): number {
    return use(this.names.array, this.nameStart.array[directory], this.nameStart.array[directory + 1]);
  }

  pathOf(directory: number): string {
    let path = this.parent(directory) === NONE ? "/" : "";
    for (; this.parent(directory) !== NONE; directory = this.parent(directory))
      path = `/${this.textOf(directory)}${path}`;
    return this.textOf(directory) + path;
  }

  /** NONE if there is no such directory. */
  child(directory: number, name: Uint8Array, start: number = 0, end: number = name.length): number {
    // An index costs several times as much as one look at every directory.
    if (this.index || this.searched > 4 * this.count) return this.indexed().find(directory, name, start, end);
    if (directory === NONE) {
      this.searched += this.roots.length;
      return this.roots.find((root) => this.isNamed(root, NONE, name, start, end)) ?? NONE;
    }
    const { entries } = this;
    for (let link = entries.first(directory); link !== NONE; link = entries.next(link), this.searched++) {
      const entry = entries.start(link);
      if (entry < 0 && this.isNamed(~entry, directory, name, start, end)) return ~entry;
    }
    return NONE;
  }

  /** The directory with this path, as `pathOf` spells it; NONE if there is none. */
  find(path: string): number {
    const { scheme, authority, pathname } = parsePath(path);
    let directory = this.child(NONE, utf8(spellPath({ scheme, authority, pathname: "" })));
    for (const name of pathname.split("/")) {
      if (name !== "" && directory !== NONE) directory = this.child(directory, utf8(name));
    }
    return directory;
  }

  /** By file: the directory that holds it. A row that is itself a directory has 0. */
  ofFiles(): Uint32Array {
    const directories = new Uint32Array(this.fileCount);
    this.forEachRange((directory, from, to) => {
      while (from < to) directories[from++] = directory;
    });
    return directories;
  }

  /** Reports each range of neighbouring files, directory by directory. */
  forEachRange(visit: (directory: number, from: number, to: number) => void): void {
    const { entries } = this;
    for (let directory = 0; directory < this.count; directory++) {
      for (let link = entries.first(directory); link !== NONE; link = entries.next(link))
        if (entries.start(link) >= 0) visit(directory, entries.start(link), entries.end(link));
    }
  }

  /** Appends a directory that is known to be new. */
  add(parent: number, bytes: Uint8Array, start: number, end: number): number {
    const directory = this.entries.addDirectory();
    this.parents.push(parent);
    let at = this.names.length;
    for (const names = this.names.extend(end - start); start < end;) names[at++] = bytes[start++];
    this.nameStart.push(at);
    if (parent === NONE) this.roots.push(directory);
    else this.entries.add(parent, ~directory, ~directory + 1);
    return directory;
  }

  /** The directory of this name, which is appended if it is new. */
  enter(parent: number, bytes: Uint8Array, start: number, end: number): number {
    const directory = this.indexed().findOrAdd(parent, bytes, start, end, this.count);
    return directory < this.count ? directory : this.add(parent, bytes, start, end);
  }

  isNamed(directory: number, parent: number, bytes: Uint8Array, start: number, end: number): boolean {
    const names = this.names.array;
    let at = this.nameStart.array[directory + 1];
    if (at - this.nameStart.array[directory] !== end - start || this.parent(directory) !== parent)
      return false;
    while (end > start) if (names[--at] !== bytes[--end]) return false;
    return true;
  }

  private indexed(): NameIndex {
    if (this.index) return this.index;
    const index = new NameIndex(this, Math.max(this.count, this.expected));
    const starts = this.nameStart.array;
    for (let directory = 0; directory < this.count; directory++)
      index.findOrAdd(
        this.parent(directory),
        this.names.array,
        starts[directory],
        starts[directory + 1],
        directory,
      );
    return (this.index = index);
  }

  private textOf(directory: number): string {
    return textOf(this.names.array, this.nameStart.array[directory], this.nameStart.array[directory + 1]);
  }
}

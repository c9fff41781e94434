import { Arena, type Column } from "../kernel/arena.js";
import { FileFlag, type Stretch } from "../kernel/columns.js";
import { asBuffer } from "../support/bytes.js";
import { Pace } from "../support/pace.js";
import type { Inventory } from "./inventory.js";
import { parsePath, spellPath } from "./path-spelling.js";

/** Ends a list, and stands for the parent of a root. */
export const NONE = -1;
const SLASH = 0x2f;
const FILES_PER_STEP = 2 ** 16;
/** No more room than for this many directories is taken on a guess. */
const MOST_EXPECTED = 2 ** 22;

/** A growable array outside the JavaScript heap. Room for `expected` numbers spares it the copies of growing. */
export function numberList(expected: number = 0): Column<Int32Array> {
  return new Arena("ts").column(Int32Array, expected).resize(0);
}

/**
 * The entries of each directory in listing order, as a chain of links. A link is a range of neighbouring files, or one
 * directory, which is written as `~directory` to tell it from a file.
 */
export class EntryLists {
  private readonly heads: Column<Int32Array>;
  private readonly tails: Column<Int32Array>;
  private readonly starts: Column<Int32Array>;
  private readonly ends: Column<Int32Array>;
  private readonly nexts: Column<Int32Array>;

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
}

/** Rebuilds an inventory's directories from its paths, since listings may leave them out. */
export async function readDirectories(inventory: Inventory, signal?: AbortSignal): Promise<DirectoryTable> {
  const table = new DirectoryTable(inventory);
  const pace = new Pace(signal);
  for (const stretch of inventory.stretches()) {
    for (let from = 0; from < stretch.count; from += FILES_PER_STEP) {
      table.addFiles(stretch, from, Math.min(stretch.count, from + FILES_PER_STEP));
      if (pace.due()) await pace.turn();
    }
  }
  return table;
}

/** As `readDirectories`, for callers that cannot wait. */
export function directoriesOf(inventory: Inventory): DirectoryTable {
  const table = new DirectoryTable(inventory);
  for (const stretch of inventory.stretches()) table.addFiles(stretch, 0, stretch.count);
  return table;
}

/**
 * Directories by number, in columns; a parent comes before its children. There is a root for each scheme and
 * authority, and that is its name. A relative path hangs from the root without either.
 */
export class DirectoryTable {
  readonly roots: number[] = [];
  readonly entries: EntryLists;
  private readonly parents: Column<Int32Array>;
  private readonly hashes: Column<Int32Array>;
  private readonly nameStart: Column<Int32Array>;
  private readonly names = new Arena("ts").column(Uint8Array);
  /** A hash table by parent and name. A slot holds one more than a directory, or 0. */
  private slots: Int32Array;
  private readonly seed = (Math.random() * 2 ** 32) | 0;

  /** The path that was last looked up; and the directories along it, with where each one's slash ends. */
  private path = new Uint8Array(1024);
  private readonly trail: number[] = [];
  private readonly trailEnds: number[] = [];
  private depth = 0;

  constructor(private readonly inventory: Inventory) {
    // A listing that keeps each directory's files together has one prefix for each, and few ancestors besides.
    const prefixes = inventory
      .stretches()
      .reduce((sum, { columns, count }) => sum + Math.min(count, columns.prefixStart.length), 0);
    const expected = Math.min(MOST_EXPECTED, prefixes) + 512;
    this.entries = new EntryLists(expected);
    [this.parents, this.hashes, this.nameStart] = [0, 1, 2].map(() => numberList(expected));
    this.slots = new Int32Array(2 ** Math.ceil(Math.log2(2 * expected)));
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

  pathOf(directory: number): string {
    let path = this.parent(directory) === NONE ? "/" : "";
    for (; this.parent(directory) !== NONE; directory = this.parent(directory))
      path = `/${this.textOf(directory)}${path}`;
    return this.textOf(directory) + path;
  }

  /** NONE if there is no such directory. */
  child(directory: number, name: Uint8Array, start: number = 0, end: number = name.length): number {
    const hash = this.hashOf(directory, name, start, end);
    return this.slots[this.slotFor(directory, name, start, end, hash)] - 1;
  }

  /** The directory with this path, as `pathOf` spells it; NONE if there is none. */
  find(path: string): number {
    const { scheme, authority, pathname } = parsePath(path);
    let directory = this.child(NONE, Buffer.from(spellPath({ scheme, authority, pathname: "" })));
    for (const name of pathname.split("/")) {
      if (name !== "" && directory !== NONE) directory = this.child(directory, Buffer.from(name));
    }
    return directory;
  }

  /** By file: the directory that holds it. A row that is itself a directory has 0. */
  ofFiles(): Uint32Array {
    const { entries } = this;
    const directories = new Uint32Array(this.inventory.fileCount);
    for (let directory = 0; directory < this.count; directory++) {
      for (let link = entries.first(directory); link !== NONE; link = entries.next(link)) {
        for (let file = entries.start(link); file >= 0 && file < entries.end(link); file++)
          directories[file] = directory;
      }
    }
    return directories;
  }

  /** For `readDirectories` and `directoriesOf` alone. */
  addFiles({ columns, rows, first }: Stretch, from: number, to: number): void {
    const filePrefix = columns.filePrefix.array;
    const flags = columns.fileFlags.array;
    const prefixBytes = columns.prefixBytes.array;
    const prefixStart = columns.prefixStart.array;
    const nameStart = columns.fileNameStart.array;
    for (let file = from; file < to;) {
      const row = rows ? rows[file] : file;
      const prefix = filePrefix[row];
      const start = prefixStart[prefix];
      const length = prefixStart[prefix + 1] - start;
      this.spell(0, prefixBytes, start, length);
      if (flags[row] & FileFlag.directory) {
        const nameLength = nameStart[row + 1] - nameStart[row];
        this.spell(length, columns.fileNames.array, nameStart[row], nameLength);
        if (nameLength > 0) this.spell(length + nameLength, ONE_SLASH, 0, 1);
        this.lookUp(nameLength > 0 ? length + nameLength + 1 : length);
        file++;
        continue;
      }
      const firstFile = file++;
      for (; file < to; file++) {
        const next = rows ? rows[file] : file;
        if (filePrefix[next] !== prefix || flags[next] & FileFlag.directory) break;
      }
      this.entries.add(this.lookUp(length), first + firstFile, first + file);
    }
  }

  /** Writes part of the next path over the last, and shortens the trail to what the two share. */
  private spell(at: number, bytes: Uint8Array, start: number, length: number): void {
    if (at + length > this.path.length) {
      const grown = new Uint8Array(2 * (at + length));
      grown.set(this.path);
      this.path = grown;
    }
    const { path } = this;
    let same = 0;
    while (same < length && path[at + same] === bytes[start + same]) same++;
    if (same < length) this.shortenTrail(at + same);
    for (; same < length; same++) path[at + same] = bytes[start + same];
  }

  private shortenTrail(length: number): void {
    while (this.depth > 0 && this.trailEnds[this.depth - 1] > length) this.depth--;
  }

  /** The directory that the first `length` bytes of `path` spell, made if need be. */
  private lookUp(length: number): number {
    const { path, trail, trailEnds } = this;
    this.shortenTrail(length);
    // What follows a root can make it another: "/" begins "//host/" too, and nothing begins everything.
    if (this.depth === 0 || (this.depth === 1 && (trailEnds[0] === 0 || path[trailEnds[0]] === SLASH)))
      this.startTrail(length);
    let directory = trail[this.depth - 1];
    for (let start = trailEnds[this.depth - 1], end = start; start < length; start = ++end) {
      while (end < length && path[end] !== SLASH) end++;
      if (end === start) continue;
      trail[this.depth] = directory = this.enter(directory, path, start, end);
      trailEnds[this.depth++] = end + 1;
    }
    return directory;
  }

  private startTrail(length: number): void {
    const { scheme, authority } = parsePath(asBuffer(this.path).toString("utf8", 0, length));
    const root = Buffer.from(spellPath({ scheme, authority, pathname: "" }));
    this.trail[0] = this.enter(NONE, root, 0, root.length);
    this.trailEnds[0] =
      root.length < length && this.path[root.length] === SLASH ? root.length + 1 : root.length;
    this.depth = 1;
  }

  private enter(parent: number, bytes: Uint8Array, start: number, end: number): number {
    const hash = this.hashOf(parent, bytes, start, end);
    const slot = this.slotFor(parent, bytes, start, end, hash);
    if (this.slots[slot] > 0) return this.slots[slot] - 1;
    const directory = this.entries.addDirectory();
    this.slots[slot] = directory + 1;
    this.parents.push(parent);
    this.hashes.push(hash);
    let at = this.names.length;
    for (const names = this.names.extend(end - start); start < end;) names[at++] = bytes[start++];
    this.nameStart.push(at);
    if (parent === NONE) this.roots.push(directory);
    else this.entries.add(parent, ~directory, ~directory + 1);
    if (2 * this.count > this.slots.length) this.growSlots();
    return directory;
  }

  private hashOf(parent: number, bytes: Uint8Array, start: number, end: number): number {
    let hash = Math.imul(parent ^ this.seed, 0x9e3779b1);
    for (let at = start; at < end; at++) hash = Math.imul(hash ^ bytes[at], 0x01000193);
    hash = Math.imul(hash ^ (hash >>> 15), 0x85ebca6b);
    return hash ^ (hash >>> 13);
  }

  /** The slot that holds this directory, or else the free one that would. */
  private slotFor(parent: number, bytes: Uint8Array, start: number, end: number, hash: number): number {
    const { slots } = this;
    const names = this.names.array;
    for (let slot = hash & (slots.length - 1); ; slot = (slot + 1) & (slots.length - 1)) {
      const directory = slots[slot] - 1;
      if (directory === NONE) return slot;
      if (this.hashes.array[directory] !== hash || this.parent(directory) !== parent) continue;
      const name = this.nameStart.array[directory];
      if (this.nameStart.array[directory + 1] - name !== end - start) continue;
      let same = 0;
      while (start + same < end && names[name + same] === bytes[start + same]) same++;
      if (start + same === end) return slot;
    }
  }

  private growSlots(): void {
    const slots = (this.slots = new Int32Array(4 * this.slots.length));
    const hashes = this.hashes.view();
    for (let directory = 0; directory < hashes.length; directory++) {
      let slot = hashes[directory] & (slots.length - 1);
      while (slots[slot] !== 0) slot = (slot + 1) & (slots.length - 1);
      slots[slot] = directory + 1;
    }
  }

  private textOf(directory: number): string {
    return asBuffer(this.names.array).toString(
      "utf8",
      this.nameStart.array[directory],
      this.nameStart.array[directory + 1],
    );
  }
}

const ONE_SLASH = Uint8Array.of(SLASH);

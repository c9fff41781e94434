import { maskText } from "../../core/config/secrets.js";
import { familyOfScheme } from "../../config/store-traits.js";
import { appendListing } from "../../fs/contents.js";
import type { FileSystem, ListOptions } from "../../fs/file-system.js";
import { isHiddenName, Path } from "../../core/fs/path.js";
import type { Stores } from "../../fs/stores.js";
import { InventoryBuilder } from "../../core/inventory/builder.js";
import { EntryLists, NONE, numberList, type DirectoryTable } from "../../core/inventory/directories.js";
import { FileFlag, type Inventory } from "../../core/inventory/inventory.js";
import { NameIndex, type NameSource } from "../../core/inventory/name-index.js";
import { parsePath } from "../../core/inventory/path-spelling.js";
import type { EngineName } from "../../core/kernel/wasm.js";
import { SplitwrightError } from "../../core/support/errors.js";
import { printable } from "../../core/support/format.js";
import type { Observer } from "../../core/support/observer.js";
import { utf8 } from "../../core/support/utf8.js";

/** A file's number in `Tree.inventory`, or `~directory`, which is negative. */
export type Entry = number;

export type NameTest = (name: string) => boolean;

type UseName = (bytes: Uint8Array, start: number, end: number) => number;

/** What input selection needs of a namespace: live file systems, or a saved listing in their place. */
export abstract class Tree {
  constructor(
    readonly inventory: Inventory,
    /** Of the directories that are open. */
    readonly entries: EntryLists,
  ) {}

  /** Whether directories have to be opened before their entries are read. */
  abstract readonly isLive: boolean;

  /** What goes by this name in a directory. A live tree takes it for a directory until it is opened. */
  abstract child(directory: Entry, name: string): Entry | undefined;

  /**
   * Makes the entries of directories known, and returns what each turned out to be: an open directory, a file, or
   * undefined if nothing is there. Only the files whose names pass `needsLocations` can be input. A search opens
   * directories to match a wildcard, and so enters only some of what they hold.
   */
  abstract open(
    directories: readonly Entry[],
    needsLocations: NameTest,
    isSearch?: boolean,
  ): Promise<readonly (Entry | undefined)[]>;

  abstract isClosed(directory: Entry): boolean;

  abstract isHidden(entry: Entry): boolean;

  /** The inventory, once nothing more is to be opened. */
  abstract seal(): Inventory;

  pathOf(entry: Entry): string {
    return entry < 0 ? this.directoryPath(~entry) : this.inventory.path(entry);
  }

  nameOf(entry: Entry): string {
    return entry < 0 ? this.directoryName(~entry) : this.inventory.name(entry);
  }

  /** Shows `use` where the bytes of the entry's name lie. */
  withName(entry: Entry, use: UseName): number {
    return entry < 0 ? this.withDirectoryName(~entry, use) : this.inventory.withName(entry, use);
  }

  protected abstract withDirectoryName(directory: number, use: UseName): number;
  protected abstract directoryPath(directory: number): string;
  protected abstract directoryName(directory: number): string;
}

/** A saved listing as a namespace. Every directory is open. */
export class SavedTree extends Tree {
  readonly isLive = false;
  /** One for each scheme and authority in the listing. */
  readonly roots: { readonly path: Path; readonly entry: Entry }[];
  private lastName = { text: "", bytes: utf8("") };
  /** The directory in which a file was last looked for. A second search there indexes it. */
  private searched?: { readonly directory: Entry; files?: NameIndex };
  /** The file that has a directory's path, for those whose parent is marked in `compared`. */
  private readonly namesakes = new Map<Entry, Entry>();
  private readonly compared: Uint8Array;
  private readonly warnedOf = new Set<"file" | "directory">();

  constructor(
    inventory: Inventory,
    private readonly directories: DirectoryTable,
    private readonly observer: Observer,
  ) {
    super(inventory, directories.entries);
    this.compared = new Uint8Array(directories.count);
    this.roots = directories.roots.map((root) => ({
      path: new Path(directories.pathOf(root)),
      entry: ~root,
    }));
  }

  child(directory: Entry, name: string): Entry | undefined {
    if (directory >= 0) return undefined;
    if (name !== this.lastName.text) this.lastName = { text: name, bytes: utf8(name) };
    const { bytes } = this.lastName;
    const below = this.directories.child(~directory, bytes);
    if (below !== NONE) return ~below;
    if (this.searched?.directory === directory) {
      const file = (this.searched.files ??= this.indexOfFiles(directory)).find(0, bytes, 0, bytes.length);
      return file < 0 ? undefined : file;
    }
    this.searched = { directory };
    let found: Entry | undefined;
    this.forEachFile(directory, (file) => (found = this.inventory.isNamed(file, bytes) ? file : found));
    return found;
  }

  async open(directories: readonly Entry[], _: NameTest, isSearch?: boolean): Promise<readonly Entry[]> {
    if (isSearch) return directories;
    for (const entry of directories) if (entry < 0) this.findNamesakes(this.directories.parent(~entry));
    return directories.map((entry) => this.meaningOf(entry));
  }

  isClosed(): boolean {
    return false;
  }

  seal(): Inventory {
    return this.inventory;
  }

  isHidden(entry: Entry): boolean {
    if (entry >= 0) return this.inventory.isHidden(entry);
    const initial = this.directories.initial(~entry);
    return initial === UNDERSCORE || initial === DOT;
  }

  protected withDirectoryName(directory: number, use: UseName): number {
    return this.directories.withName(directory, use);
  }

  protected directoryPath(directory: number): string {
    return this.directories.pathOf(directory);
  }

  protected directoryName(directory: number): string {
    return this.directories.name(directory);
  }

  /**
   * In S3A an object hides a directory of its name from a path that ends there. But a listing may also show the
   * directory itself as a file: an empty one for a marker or a mount point, and of any size outside S3.
   */
  private meaningOf(entry: Entry): Entry {
    const file = this.namesakes.get(entry);
    if (file === undefined) return entry;
    const path = this.pathOf(file);
    const isOnS3 = familyOfScheme(parsePath(path).scheme) === "s3";
    const taken = isOnS3 && this.inventory.length(file) > 0 ? "file" : "directory";
    if (!this.warnedOf.has(taken)) {
      this.warnedOf.add(taken);
      const choice =
        taken === "file"
          ? 'The file is taken, as Hadoop takes it on S3. For the directory, end the path in "/*".'
          : 'The directory is taken. If the file is an object on S3, Hadoop reads that alone, unless the path ends in "/*".';
      this.observer.onWarning?.({
        code: "FILE_AND_DIRECTORY",
        message: `the saved listing has both a file and a directory at ${printable(maskText(path))}. ${choice}`,
      });
    }
    return taken === "file" ? file : entry;
  }

  /** Where a listing has a name twice, the later file counts. */
  private indexOfFiles(directory: Entry): NameIndex {
    const { inventory } = this;
    const files = numberList();
    this.forEachFile(directory, (file) => files.push(file));
    const isNamed: NameSource["isNamed"] = (file, _, bytes, start, end) =>
      inventory.isNamed(file, bytes, start, end);
    const index = new NameIndex({ isNamed }, files.length);
    let at = files.length;
    const add: UseName = (bytes, start, end) => index.findOrAdd(0, bytes, start, end, files.array[at]);
    while (--at >= 0) inventory.withName(files.array[at], add);
    return index;
  }

  private findNamesakes(parent: number): void {
    if (parent === NONE || this.compared[parent]) return;
    this.compared[parent] = 1;
    const subdirectory = (bytes: Uint8Array, start: number, end: number): number =>
      this.directories.child(parent, bytes, start, end);
    this.forEachFile(~parent, (file) => {
      const directory = this.inventory.withName(file, subdirectory);
      if (directory !== NONE) this.namesakes.set(~directory, file);
    });
  }

  private forEachFile(directory: Entry, visit: (file: Entry) => void): void {
    const { entries } = this;
    for (let link = entries.first(~directory); link !== NONE; link = entries.next(link)) {
      for (let file = entries.start(link); file >= 0 && file < entries.end(link); file++) visit(file);
    }
  }
}

const UNDERSCORE = 0x5f;
const DOT = 0x2e;
/** Each store bounds its own calls, by default far lower. */
const LISTINGS_AT_ONCE = 2048;

/** The file systems themselves. Opening a directory lists it, and gives it a new number. */
export class LiveTree extends Tree {
  readonly isLive = true;
  declare readonly inventory: InventoryBuilder;
  /** By directory: its row, if a listing has shown it, or else its path. */
  private readonly places: (number | Path)[] = [];
  /** By directory: the store whose listing has shown it. */
  private readonly shownBy: (FileSystem | undefined)[] = [];
  private readonly opened: boolean[] = [];

  constructor(
    private readonly stores: Stores,
    private readonly options: Observer & { readonly engine?: EngineName },
  ) {
    super(new InventoryBuilder(options.engine), new EntryLists());
  }

  root(path: Path): Entry {
    return this.add(path, false);
  }

  child(directory: Entry, name: string): Entry | undefined {
    return directory < 0 ? this.add(this.placeOf(~directory).child(name), false) : undefined;
  }

  async open(
    directories: readonly Entry[],
    needsLocations: NameTest,
    isSearch: boolean = false,
  ): Promise<(Entry | undefined)[]> {
    const { signal } = this.options;
    const options = { signal, needsLocations, asDirectory: isSearch };
    const optionsIfShown = { ...options, asDirectory: true };
    const found: (Entry | undefined)[] = [...directories];
    // These hold indexes into `directories`.
    const singles: number[] = [];
    const batches = new Map<FileSystem, number[]>();
    directories.forEach((entry, index) => {
      if (entry >= 0) return;
      const store = this.shownBy[~entry];
      if (!store?.listRowsInto) singles.push(index);
      else if (batches.has(store)) batches.get(store)?.push(index);
      else batches.set(store, [index]);
    });
    let next = 0;
    const listSingles = async (): Promise<void> => {
      while (next < singles.length) {
        const index = singles[next++];
        const directory = ~directories[index];
        found[index] = await this.list(directory, this.shownBy[directory] ? optionsIfShown : options);
      }
    };
    const listBatch = async ([store, indexes]: [FileSystem, number[]]): Promise<void> => {
      const ownRows = indexes.map((index) => this.places[~directories[index]] as number);
      await store.listRowsInto?.(ownRows, this.inventory, optionsIfShown, (at, rows) => {
        found[indexes[at]] = this.enter(~directories[indexes[at]], store, rows);
      });
    };
    signal?.throwIfAborted();
    await Promise.all([
      ...Array.from({ length: Math.min(singles.length, LISTINGS_AT_ONCE) }, listSingles),
      ...Array.from(batches, listBatch),
    ]);
    return found;
  }

  isClosed(directory: Entry): boolean {
    return !this.opened[~directory];
  }

  seal(): Inventory {
    return this.inventory.seal();
  }

  isHidden(entry: Entry): boolean {
    const place = entry < 0 ? this.places[~entry] : entry;
    return typeof place === "number" ? this.inventory.isHidden(place) : isHiddenName(place.name);
  }

  reportProgress(): void {
    this.options.onProgress?.({ step: "listing", done: this.inventory.fileCount, unit: "files" });
  }

  protected withDirectoryName(directory: number, use: UseName): number {
    const place = this.places[directory];
    if (typeof place === "number") return this.inventory.withName(place, use);
    const name = utf8(place.name);
    return use(name, 0, name.length);
  }

  protected directoryPath(directory: number): string {
    const place = this.places[directory];
    return typeof place === "number" ? this.inventory.path(place) : place.toString();
  }

  protected directoryName(directory: number): string {
    const place = this.places[directory];
    return typeof place === "number" ? this.inventory.name(place) : place.name;
  }

  private async list(directory: number, options: ListOptions): Promise<Entry | undefined> {
    const path = this.placeOf(directory);
    options.signal?.throwIfAborted();
    const store = await this.stores.of(path);
    return this.enter(directory, store, await appendListing(store, path, this.inventory, options));
  }

  /** Takes in the rows of a directory's listing, and returns what it turned out to be. */
  private enter(directory: number, store: FileSystem, rows: number[] | undefined): Entry | undefined {
    const { inventory, entries } = this;
    this.options.signal?.throwIfAborted();
    this.reportProgress();
    if (rows === undefined && this.shownBy[directory]) {
      const path = this.directoryPath(directory);
      throw new SplitwrightError("INPUT_CHANGED", `${path} vanished while the input was being listed.`, {
        cure: "Plan again when the input is at rest.",
      });
    }
    if (rows === undefined) return undefined;
    const isDirectory = (row: number): boolean => inventory.hasFlag(row, FileFlag.directory);
    if (
      rows.length === 1 &&
      !isDirectory(rows[0]) &&
      inventory.path(rows[0]) === this.placeOf(directory).toString()
    )
      return rows[0];
    const opened = this.add(this.places[directory], true, this.shownBy[directory]);
    for (const row of rows) {
      const entry = isDirectory(row) ? this.add(row, false, store) : row;
      entries.add(~opened, entry, entry + 1);
    }
    return opened;
  }

  private add(place: number | Path, isOpen: boolean, shownBy?: FileSystem): Entry {
    this.shownBy.push(shownBy);
    this.places.push(place);
    this.opened.push(isOpen);
    return ~this.entries.addDirectory();
  }

  private placeOf(directory: number): Path {
    const place = this.places[directory];
    return typeof place === "number" ? new Path(this.inventory.path(place)) : place;
  }
}

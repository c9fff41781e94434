// Gives an inventory its directories, once. An image and a snapshot bring theirs. A selection takes them from its
// source, and only where nothing has stated them are they read out of the paths.
import type { Segment, Stretch } from "../kernel/columns.js";
import { FileFlag } from "../kernel/schema.js";
import { Pace } from "../support/pace.js";
import { textOf, utf8 } from "../support/utf8.js";
import { DirectoryTable, NONE } from "./directory-table.js";
import type { Inventory } from "./inventory.js";
import { parsePath, spellPath } from "./path-spelling.js";

export { DirectoryTable, EntryLists, NONE, numberList } from "./directory-table.js";

const SLASH = 0x2f;
const ONE_SLASH = Uint8Array.of(SLASH);
const FILES_PER_STEP = 2 ** 16;
/** No more room than for this many directories is taken on a guess. */
const MOST_EXPECTED = 2 ** 22;

export async function readDirectories(inventory: Inventory, signal?: AbortSignal): Promise<DirectoryTable> {
  const pace = new Pace(signal);
  const steps = findDirectories(inventory);
  for (let step; ;) {
    if (pace.due()) await pace.turn();
    if ((step = steps.next()).done) return step.value;
  }
}

/** As `readDirectories`, for callers that cannot wait. */
export function directoriesOf(inventory: Inventory): DirectoryTable {
  for (let step, steps = findDirectories(inventory); ;) if ((step = steps.next()).done) return step.value;
}

function* findDirectories(inventory: Inventory): Generator<void, DirectoryTable> {
  if (inventory.directories) return inventory.directories;
  const stretches = inventory.stretches();
  // A listing that keeps each directory's files together has one prefix for each, and few ancestors besides.
  const prefixes = stretches.reduce(
    (sum, { columns, count }) => sum + Math.min(count, columns.prefixStart.length),
    0,
  );
  const table = new DirectoryTable(inventory.fileCount, Math.min(MOST_EXPECTED, prefixes) + 16);
  const finder: DirectoryFinder = SourceDirectories.of(inventory, table) ?? new PathDirectories(table);
  for (const stretch of stretches) {
    for (let from = 0; from < stretch.count; from += FILES_PER_STEP) {
      addFiles(table, finder, stretch, from, Math.min(stretch.count, from + FILES_PER_STEP));
      yield;
    }
  }
  finder.finish?.();
  return (inventory.directories ??= table);
}

/** Enters directories in the table as they are first met. */
interface DirectoryFinder {
  /** The directory that holds a row's file; or, for a row that is a directory, itself. */
  directoryOf(columns: Segment, row: number): number;
  finish?(): void;
}

function addFiles(
  table: DirectoryTable,
  finder: DirectoryFinder,
  { columns, rows, first }: Stretch,
  from: number,
  to: number,
): void {
  const filePrefix = columns.filePrefix.array;
  const flags = columns.fileFlags.array;
  for (let file = from; file < to;) {
    const firstFile = file++;
    const row = rows ? rows[firstFile] : firstFile;
    const directory = finder.directoryOf(columns, row);
    if (flags[row] & FileFlag.directory) continue;
    for (; file < to; file++) {
      const next = rows ? rows[file] : file;
      if (filePrefix[next] !== filePrefix[row] || flags[next] & FileFlag.directory) break;
    }
    table.entries.add(directory, first + firstFile, first + file);
  }
}

/** What the selections of one inventory share. */
interface SourceMaps {
  /** By prefix of each segment: the directory. */
  readonly ofPrefix: Map<Segment, Int32Array>;
  /** Taken by one selection at a time, since several may be under way. It spares each a pass over all directories. */
  idle?: Copies;
}

interface Copies {
  /** By directory: the table into which it was last copied, and its number there. */
  readonly copiedTo: Int32Array;
  readonly copies: Int32Array;
  tables: number;
}

const sourceMaps = new WeakMap<DirectoryTable, SourceMaps>();

/** Copies the rows that a selection needs from the table of its source. */
class SourceDirectories implements DirectoryFinder {
  private readonly id: number;
  private readonly copied: Copies;
  private readonly missing: number[] = [];

  private constructor(
    private readonly table: DirectoryTable,
    private readonly source: DirectoryTable,
    private readonly maps: SourceMaps,
  ) {
    const { count } = source;
    this.copied = maps.idle ?? { copiedTo: new Int32Array(count), copies: new Int32Array(count), tables: 0 };
    maps.idle = undefined;
    this.id = ++this.copied.tables;
  }

  static of(inventory: Inventory, table: DirectoryTable): SourceDirectories | undefined {
    const { source } = inventory;
    const { directories } = source;
    if (directories === undefined || inventory.anyHasFlag(FileFlag.directory)) return undefined;
    const maps = sourceMaps.get(directories) ?? mapsOf(source, directories);
    sourceMaps.set(directories, maps);
    const sharesColumns = inventory.stretches().every(({ columns }) => maps.ofPrefix.has(columns));
    return sharesColumns ? new SourceDirectories(table, directories, maps) : undefined;
  }

  directoryOf(columns: Segment, row: number): number {
    const { table, source, missing, id } = this;
    const { ofPrefix } = this.maps;
    const { copiedTo, copies } = this.copied;
    let directory = (ofPrefix.get(columns) as Int32Array)[columns.filePrefix.array[row]];
    for (; directory !== NONE && copiedTo[directory] !== id; directory = source.parent(directory))
      missing.push(directory);
    let copy = directory === NONE ? NONE : copies[directory];
    const starts = source.nameStart.array;
    while (missing.length > 0) {
      directory = missing.pop() as number;
      copiedTo[directory] = id;
      copies[directory] = copy = table.add(
        copy,
        source.names.array,
        starts[directory],
        starts[directory + 1],
      );
    }
    return copy;
  }

  finish(): void {
    this.maps.idle = this.copied;
  }
}

function mapsOf(source: Inventory, table: DirectoryTable): SourceMaps {
  const stretches = source.stretches();
  const ofPrefix = stretches.map(({ columns }) => new Int32Array(columns.prefixStart.length));
  let at = 0;
  table.forEachRange((directory, from, to) => {
    for (let file = from; file < to; file++) {
      while (file < stretches[at].first) at--;
      while (file >= stretches[at].first + stretches[at].count) at++;
      ofPrefix[at][stretches[at].columns.filePrefix.array[file - stretches[at].first]] = directory;
    }
  });
  return {
    ofPrefix: new Map(stretches.map(({ columns }, index) => [columns, ofPrefix[index]])),
  };
}

/** Reads directories out of paths, looking only at where each differs from the one before. */
class PathDirectories implements DirectoryFinder {
  /** The path that was last looked up; and the directories along it, with where each one's slash ends. */
  private path = new Uint8Array(1024);
  private readonly trail: number[] = [];
  private readonly trailEnds: number[] = [];
  private depth = 0;

  constructor(private readonly table: DirectoryTable) {}

  directoryOf(columns: Segment, row: number): number {
    const prefixStart = columns.prefixStart.array;
    const prefix = columns.filePrefix.array[row];
    const length = prefixStart[prefix + 1] - prefixStart[prefix];
    this.spell(0, columns.prefixBytes.array, prefixStart[prefix], length);
    const nameStart = columns.fileNameStart.array;
    const nameLength = nameStart[row + 1] - nameStart[row];
    if (!(columns.fileFlags.array[row] & FileFlag.directory) || nameLength === 0) return this.lookUp(length);
    this.spell(length, columns.fileNames.array, nameStart[row], nameLength);
    this.spell(length + nameLength, ONE_SLASH, 0, 1);
    return this.lookUp(length + nameLength + 1);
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
      trail[this.depth] = directory = this.table.enter(directory, path, start, end);
      trailEnds[this.depth++] = end + 1;
    }
    return directory;
  }

  private startTrail(length: number): void {
    const { scheme, authority } = parsePath(textOf(this.path, 0, length));
    const root = utf8(spellPath({ scheme, authority, pathname: "" }));
    this.trail[0] = this.table.enter(NONE, root, 0, root.length);
    this.trailEnds[0] =
      root.length < length && this.path[root.length] === SLASH ? root.length + 1 : root.length;
    this.depth = 1;
  }
}

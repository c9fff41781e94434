// Input that is a table, or lies in one.
import { setTimeout } from "node:timers/promises";
import type { Configuration } from "../../config/configuration.js";
import { Key } from "../../core/config/keys.js";
import { readerOption } from "../../core/config/reader-options.js";
import { parseGlob, type NamePattern } from "../../core/fs/glob-pattern.js";
import { Path } from "../../core/fs/path.js";
import { NONE, readDirectories } from "../../core/inventory/directories.js";
import type { Inventory } from "../../core/inventory/inventory.js";
import { codeOf, SplitwrightError } from "../../core/support/errors.js";
import { TABLE_FORMATS } from "../../core/tables/formats.js";
import { scanTable, tableAt, type FoundTable } from "../../tables/scan-table.js";
import { tableOf, type ScannedTable } from "../../core/tables/scanned-table.js";
import { TableStore } from "../../tables/table-store.js";
import { qualifyPattern } from "../input-paths.js";
import {
  findManagedTables,
  logNeeded,
  rememberTables,
  type ManagedTable,
} from "../../core/plan/managed-tables.js";
import type { SkippedEntries } from "../../core/plan/skipped-entries.js";
import type { InputOptions, Walked } from "./list-input.js";

type Options = InputOptions & { readonly conf: Configuration };
type Walker = (signal?: AbortSignal) => Promise<Walked>;

/** Each directory that is looked into costs a request for each format. */
const MOST_LOOKS = 16;
const LONG_LISTING_MS = 2000;
const SAMPLED_FILES = 64;
/** What a look may run into where the input itself is in order. */
const NO_TABLE_CODES = ["NOT_FOUND", "NOT_A_DIRECTORY", "PERMISSION_DENIED"];
/** How tables, and streams in any format, name their files. */
const DATA_FILE = /\.(parquet|orc|avro)$|\/part-\d+-[\da-f]{8}-[^/]*$/;
/** Hudi keeps this file in each partition, whose directories may have any names. */
const HUDI_PARTITION_MARK = "/.hoodie_partition_metadata";

/** One of the patterns that an input path stands for. */
interface Pattern {
  /** The directories before the first wildcard, or else the whole path. */
  readonly fixed: Path;
  readonly names: readonly NamePattern[];
  readonly isGlob: boolean;
}

function patternsOf(paths: readonly Path[], conf: Configuration): Pattern[] {
  return paths.flatMap((path) => {
    const qualified = qualifyPattern(path, conf);
    return parseGlob(qualified.pathname, path.toString()).map((names) => {
      const wildcard = names.findIndex((name) => typeof name !== "string");
      const fixed = qualified.withPathname(`/${(wildcard < 0 ? names : names.slice(0, wildcard)).join("/")}`);
      return { fixed, names, isGlob: wildcard >= 0 };
    });
  });
}

/** The directories whose table this path would be part of, by the names that the formats give to what is inside. */
function likelyRoots(path: Path): Path[] {
  const { pathname } = path;
  const ends = [/\/[^/=]+=/, /\/data(?!.*\/data(\/|$))(\/|$)/s, /\/metadata$/, /\/[^/]{2}$/];
  return ends.flatMap((end) => {
    const at = pathname.search(end);
    return at > 0 ? [path.withPathname(pathname.slice(0, at))] : [];
  });
}

/** The directories above one that Hudi has marked as a partition, the nearest first. */
function directoriesAboveMark(skipped: SkippedEntries): Path[] {
  const mark = skipped.slice(0, SAMPLED_FILES).find(({ path }) => path.includes(HUDI_PARTITION_MARK));
  const above: Path[] = [];
  for (let up = mark && new Path(mark.path).parent; up?.parent.name; up = up.parent) above.push(up.parent);
  return above;
}

function isWithin(path: string, directory: string): boolean {
  return `${path}/`.startsWith(`${directory}/`);
}

/** Looks for tables on the live stores, once in each directory. */
export class TableFinder {
  private readonly looks = new Map<string, Promise<FoundTable | undefined>>();
  /** Whether a directory that may be a table around the input was not looked into. */
  private mayMissSome = false;

  constructor(
    private readonly store: TableStore,
    private readonly options: Options,
  ) {}

  /** The live files, if the paths are to be read by a table's log. Otherwise, what `walk` lists. */
  async readOrWalk(paths: readonly Path[], walk: Walker): Promise<Inventory | Walked> {
    try {
      return await this.liveOrListed(paths, walk);
    } catch (error) {
      if (!(error instanceof SplitwrightError) || error.code !== "NOT_A_FILE") throw error;
      // The usual cure, to read the subdirectories too, would read dead files.
      const [first, ...others] = patternsOf(paths, this.options.conf);
      const table = first && others.length === 0 && (await this.tableHolding(first).catch(() => undefined));
      if (!table) throw error;
      throw new SplitwrightError(error.code, `${error.problem} ${table.root} is ${table.format.kind}.`, {
        cure: `For its live files, plan its own directory with --planner spark. With --recursive (${Key.recursive}=true), Hadoop reads every file there, including ${table.format.deadFiles}.`,
      });
    }
  }

  private async liveOrListed(paths: readonly Path[], walk: Walker): Promise<Inventory | Walked> {
    const { conf, planner, readsTableLogs = true, signal } = this.options;
    const isSpark = asksForSpark(this.options);
    if (!readsTableLogs || (!isSpark && planner !== undefined)) return walk(signal);
    const patterns = patternsOf(paths, conf);
    const only = patterns.length === 1 && !patterns[0].isGlob ? patterns[0].fixed : undefined;
    if (isSpark || (only && isEntryFile(only))) {
      const live = await this.liveFiles(patterns);
      if (live) return live;
      const walked = await walk(signal);
      const marked = directoriesAboveMark(walked.skipped);
      return (marked.length > 0 && (await this.liveFiles(patterns, marked))) || walked;
    }
    if (only === undefined) return walk(signal);

    // Most input is no table, and should cost no request more. So this looks only if the listing gives cause, or is long.
    const stop = new AbortController();
    const untilStopped = signal ? AbortSignal.any([signal, stop.signal]) : stop.signal;
    const walking = walk(untilStopped);
    const givesCause = walking.then(showsLog, (error: unknown) => codeOf(error) === "NOT_A_FILE");
    const isLong = setTimeout(LONG_LISTING_MS, true, { ref: false });
    if (!(await Promise.race([givesCause, isLong]))) return walking;
    try {
      const look = tableAt(only, new TableStore(this.store.stores, untilStopped)).catch(() => undefined);
      const table = await Promise.race([look, givesCause.then((cause) => (cause ? look : undefined))]);
      return table ? this.scan(table, []) : await walking;
    } finally {
      stop.abort();
    }
  }

  /** `hints` are directories that may be a table's, though their names do not show it. */
  private async liveFiles(
    patterns: readonly Pattern[],
    hints: readonly Path[] = [],
  ): Promise<Inventory | undefined> {
    if (patterns.length === 0) return undefined;
    // A store that cannot be reached should be reported with the user's own path.
    const first = await this.store.status(patterns[0].fixed);
    if (first?.isDirectory === false && !isEntryFile(first.path)) return undefined;

    const tables = await Promise.all(patterns.map((pattern) => this.tableHolding(pattern, hints)));
    const table = tables.find(Boolean);
    if (table === undefined) return undefined;
    const [root, named] = [table.root.toString(), (table.entry ?? table.root).toString()];
    const other = patterns.find(({ fixed }) => !isWithin(fixed.toString(), root));
    if (other !== undefined) {
      throw new SplitwrightError(
        "AMBIGUOUS_TABLE",
        `${root} is ${table.format.kind}, which Spark reads in a scan of its own, and the input also names ${other.fixed}.`,
        { cure: "Plan one table at a time. `splitwright survey --by table` goes over many." },
      );
    }
    const wholes = [named, `${root}/${table.log.directory}`];
    const isWhole = patterns.some(({ fixed, isGlob }) => !isGlob && wholes.includes(fixed.toString()));
    return !isWhole && table.log.onlyAtRoot ? undefined : this.scan(table, isWhole ? [] : patterns);
  }

  private async scan(table: FoundTable, within: readonly Pattern[]): Promise<Inventory> {
    this.options.onTable?.();
    return chosenFiles(await scanTable(table, this.store, this.options), within, this.options);
  }

  /** The tables that listed input holds or lies in, whose dead files are therefore part of it. */
  async listedTables(
    paths: readonly Path[],
    saved: Inventory | undefined,
    { inventory, skipped }: Walked,
  ): Promise<ManagedTable[]> {
    const inside = findManagedTables(inventory, skipped.directories());
    const ofSaved = saved && findManagedTables(saved.source, []);
    const around = ofSaved
      ? await savedTablesAround(ofSaved, inventory, this.options.signal)
      : await this.tablesAround(paths, inventory, skipped);
    if (saved && asksForSpark(this.options) && this.options.readsTableLogs !== false) {
      const logged =
        inside.find(({ format }) => format.log) ?? around.find(({ format }) => !format.log?.onlyAtRoot);
      if (logged) throw logNeeded(logged);
    }
    const tables = [...new Map([...around, ...inside].map((table) => [table.path, table])).values()];
    rememberTables(inventory.source, ofSaved ?? tables, this.mayMissSome);
    return tables;
  }

  private async tablesAround(
    paths: readonly Path[],
    files: Inventory,
    skipped: SkippedEntries,
  ): Promise<ManagedTable[]> {
    const sample = samplePaths(files);
    if (!sample.some((path) => DATA_FILE.test(path))) return [];
    const patterns = patternsOf(paths, this.options.conf);
    const roots = patterns.flatMap(({ fixed, isGlob }) => [
      ...(isGlob ? [fixed] : DATA_FILE.test(fixed.pathname) ? [fixed.parent] : []),
      ...likelyRoots(fixed),
    ]);
    for (const { fixed } of patterns.filter(({ isGlob }) => isGlob).slice(0, 1)) {
      const beneath = (root: Path): boolean => isWithin(root.pathname, fixed.pathname);
      roots.push(...sample.flatMap((path) => likelyRoots(new Path(path).parent).filter(beneath)));
    }
    // What a wildcard matched on the way to the input is known only from the sample.
    this.mayMissSome ||= patterns.some(({ names }) => {
      const wildcard = names.findIndex((name) => typeof name !== "string");
      return wildcard >= 0 && wildcard < names.length - 1;
    });
    roots.push(...directoriesAboveMark(skipped));
    // The input has been listed, so nothing that goes wrong outside it is a reason to fail.
    const found = await Promise.all(roots.map(async (root) => this.look(root)?.catch(() => undefined)));
    this.options.signal?.throwIfAborted();
    return [...new Set(found)].flatMap((table) =>
      table ? [{ path: table.root.toString(), format: table.format }] : [],
    );
  }

  private async tableHolding(
    { fixed }: Pattern,
    hints: readonly Path[] = [],
  ): Promise<FoundTable | undefined> {
    const above = hints.filter((hint) => isWithin(fixed.toString(), hint.toString()));
    const places = [...above, ...likelyRoots(fixed), fixed];
    return (await Promise.all(places.map((place) => this.look(place)))).findLast(Boolean);
  }

  private look(path: Path): Promise<FoundTable | undefined> | undefined {
    const key = path.toString();
    if (!this.looks.has(key) && this.looks.size < MOST_LOOKS) {
      const passOver = (error: unknown): undefined => {
        if (!NO_TABLE_CODES.includes(codeOf(error) ?? "")) throw error;
      };
      this.looks.set(key, tableAt(path, this.store).catch(passOver));
    }
    this.mayMissSome ||= !this.looks.has(key);
    return this.looks.get(key);
  }
}

function asksForSpark({ planner, where }: Options): boolean {
  return planner === undefined ? where !== undefined : planner === "spark";
}

function showsLog({ inventory, skipped }: Walked): boolean {
  const directories = skipped.directories();
  const logs = Object.values(TABLE_FORMATS).flatMap(({ log }) => (log ? `/${log.directory}` : []));
  return (
    directories.some((path) => logs.some((log) => path.endsWith(log))) ||
    findManagedTables(inventory, []).length > 0
  );
}

function isEntryFile({ name }: Path): boolean {
  return Object.values(TABLE_FORMATS).some(({ log }) => log?.entryFile?.test(name));
}

function samplePaths(files: Inventory): string[] {
  const count = Math.min(files.fileCount, SAMPLED_FILES);
  return Array.from({ length: count }, (_, at) => files.path(Math.floor((at * files.fileCount) / count)));
}

/** The live files beneath what the patterns match, or all of them if there is no pattern. */
function chosenFiles(files: Inventory, patterns: readonly Pattern[], { filter }: Options): Inventory {
  if (patterns.length === 0 && !filter) return files;
  const chosen = new Uint32Array(files.fileCount);
  let [count, matched] = [0, 0];
  for (let file = 0; file < files.fileCount; file++) {
    const path = new Path(files.path(file));
    const own = path.pathname.split("/").slice(1);
    const matches = ({ names }: Pattern): boolean =>
      names.length <= own.length &&
      names.every((name, at) => (typeof name === "string" ? name === own[at] : name(own[at])));
    if (patterns.length > 0 && !patterns.some(matches)) continue;
    matched++;
    if (!filter || filter(path)) chosen[count++] = file;
  }
  const table = tableOf(files) as ScannedTable;
  if (matched === 0 && files.fileCount > 0 && !table.pruning) {
    throw new SplitwrightError(
      "INPUT_NOT_FOUND",
      `${table.path} is ${TABLE_FORMATS[table.format].kind}, and none of its live files, such as ${files.path(0)}, lies in the input's paths.`,
      { cure: "Name the table's own directory, and choose its partitions with --where." },
    );
  }
  return files.select(chosen.subarray(0, count));
}

/** If the saved inventory was taken from a table's log: its files that the paths name. */
export function keptLiveFiles(
  saved: Inventory,
  paths: readonly Path[],
  options: Options,
): Inventory | undefined {
  const table = tableOf(saved);
  if (table === undefined) return undefined;
  const { conf, where } = options;
  const asked =
    where === undefined
      ? TABLE_FORMATS[table.format].log?.versionOptions.find((name) => readerOption(conf, name) !== undefined)
      : "--where";
  if (asked !== undefined) {
    throw new SplitwrightError(
      "TABLE_LOG_NEEDED",
      `the snapshot holds the live files of ${table.path} at ${table.version}, and ${asked} needs the table's log.`,
      { cure: `Plan the table itself, or give ${asked} when you take the snapshot.` },
    );
  }
  options.onTable?.();
  const patterns = patternsOf(paths, conf);
  const { pathname } = new Path(table.path);
  const isWhole = patterns.some(({ fixed, isGlob }) => !isGlob && fixed.pathname === pathname);
  return chosenFiles(saved, isWhole ? [] : patterns, options);
}

/** The tables of a saved listing that the files, which were chosen from it, lie in. */
async function savedTablesAround(
  tables: readonly ManagedTable[],
  files: Inventory,
  signal?: AbortSignal,
): Promise<ManagedTable[]> {
  const logged = tables.filter(({ format }) => format.log);
  if (logged.length === 0) return [];
  const directories = await readDirectories(files, signal);
  return logged.filter(({ path }) => directories.find(path) !== NONE);
}

import type { Settings } from "../../../config/settings.js";
import { Key } from "../../../config/keys.js";
import { parseGlob } from "../../../fs/glob-pattern.js";
import { NONE, numberList, readDirectories, type DirectoryTable } from "../../../inventory/directories.js";
import { suffixIndex } from "../../../inventory/name-scans.js";
import type { Inventory } from "../../../inventory/inventory.js";
import { plural } from "../../../support/format.js";
import type { Observer } from "../../../support/observer.js";
import { badSetting, type InputRoot, type SelectedInput } from "../../planner.js";
import { SkippedEntries } from "../../skipped-entries.js";
import { partitionsAmong } from "./partition-discovery.js";
import { inScalaMapOrder } from "./scala-map-order.js";
import { isSummaryName, SparkKey, SparkOption } from "./spark-settings.js";

// Spark lists everything beneath its input paths, and only then decides what the table is: its partition directories,
// or the files that lie directly in the input paths, or with recursiveFileLookup all of them.

const COPYING = "._COPYING_";
/** Keys of Spark's that change which files it reads, in ways that are not modelled. */
const UNREAD_KEYS = ["spark.sql.files.ignoredPathSegmentRegex", "spark.sql.files.archive.reader.enabled"];

/** Of all the files beneath the input paths, those that Spark scans, in Spark's order. */
export async function chooseAsSpark(
  listed: SelectedInput,
  conf: Settings,
  observer: Observer,
): Promise<SelectedInput> {
  for (const key of UNREAD_KEYS.filter((key) => conf.get(key, "false") !== "false")) {
    const message = `${conf.describe(key)} is not applied, so Spark may read other files than the plan holds.`;
    observer.onWarning?.({ code: "PATH_FILTER_IGNORED", message });
  }
  const { inventory } = listed;
  const roots = listed.roots?.();
  const listing = new SparkListing(inventory, await readDirectories(inventory, observer.signal));
  // --recursive sets Hadoop's key. Spark never reads that, so a site file's value says nothing about its scan.
  const isAsked =
    conf.getBoolean(Key.recursive, false) &&
    !conf.getPropertySources(Key.recursive).some((source) => source.endsWith(".xml"));
  const isRecursive = conf.getBoolean(SparkOption.recursive, isAsked);
  if (roots === undefined) listing.takeAll();
  else if (isRecursive) listing.takeBeneath(roots);
  else listing.takeTable(roots, conf, listed.pathnameOf);

  const { files, skipped } = listing.result(nameFilter(conf));
  const outside = skipped.firstWith("outside");
  if (outside !== undefined) {
    const message = `Spark reads partition directories (name=value), or else only the files directly in its input, so it leaves out ${plural(listing.outsiders, "file")}, such as ${outside.path}. --recursive (Spark's recursiveFileLookup) reads them all.`;
    observer.onWarning?.({ code: "SUBDIRECTORY_SKIPPED", message });
  }
  const partitionColumns = roots && listing.partitionColumns;
  return {
    ...listed,
    partitionColumns,
    inventory: inventory.select(files),
    skipped: skipped.after(listed.skipped),
  };
}

function nameFilter(conf: Settings): ((name: string) => boolean) | undefined {
  const glob = conf.getTrimmed(SparkOption.nameFilter);
  if (!glob) return undefined;
  const patterns = parseGlob(`/${glob}`, conf.describe(SparkOption.nameFilter));
  return (name) =>
    patterns.some(
      ([test, ...more]) => more.length === 0 && (typeof test === "string" ? test === name : test(name)),
    );
}

/** What Spark makes of a listed file. */
const DATA = 0;
const SUMMARY = 1;
const IN_FLIGHT = 2;
/** Overlapping input paths have listed it before. */
const REPEAT = 3;

class SparkListing {
  outsiders = 0;
  partitionColumns = 0;
  private readonly kinds: Uint8Array;
  private readonly directoryOf: Uint32Array;
  private readonly taken = numberList();
  /** For the directories in which a file has been looked up. */
  private readonly filesByName = new Map<number, Map<string, number>>();

  constructor(
    private readonly inventory: Inventory,
    private readonly table: DirectoryTable,
  ) {
    this.directoryOf = table.ofFiles();
    const isCopying = new Uint8Array(table.count);
    for (let directory = 0; directory < table.count; directory++) {
      isCopying[directory] =
        isCopying[table.parent(directory)] || Number(table.name(directory).endsWith(COPYING));
    }
    this.kinds = suffixIndex(inventory, [COPYING.toLowerCase()]).map((mayBeCopying, file) => {
      if (inventory.isHidden(file) && isSummaryName(inventory.name(file))) return SUMMARY;
      const isInFlight = mayBeCopying ? inventory.name(file).endsWith(COPYING) : false;
      return isInFlight || isCopying[this.directoryOf[file]] ? IN_FLIGHT : DATA;
    });
  }

  /** For a saved listing without paths, which is planned as it stands. */
  takeAll(): void {
    for (let file = 0; file < this.kinds.length; file++) this.taken.push(file);
  }

  /** Each file once: a directory's own files, and then those of its subdirectories. */
  takeBeneath(roots: readonly InputRoot[]): void {
    this.markRepeats(roots);
    const { entries } = this.table;
    const seen = new Uint8Array(this.kinds.length);
    const take = (file: number): void => {
      if (!seen[file]) this.taken.push(file);
      seen[file] = 1;
    };
    for (const root of roots) {
      if (root.isFile) take(this.fileAt(root.path));
      const waiting = root.isFile ? [] : [this.table.find(root.path)];
      for (let directory; (directory = waiting.pop() ?? NONE) !== NONE;) {
        this.forEachFile(directory, take);
        const below: number[] = [];
        for (let link = entries.first(directory); link !== NONE; link = entries.next(link)) {
          if (entries.start(link) < 0) below.push(~entries.start(link));
        }
        while (below.length > 0) waiting.push(below.pop() as number);
      }
    }
  }

  takeTable(
    roots: readonly InputRoot[],
    conf: Settings,
    pathnameOf: (path: string) => string = String,
  ): void {
    this.markRepeats(roots);
    const { table, kinds, directoryOf } = this;
    const take = (file: number): void => void this.taken.push(file);
    const [holdsFiles, holdsData] = [new Uint8Array(table.count), new Uint8Array(table.count)];
    for (let file = 0; file < kinds.length; file++) {
      if (kinds[file] !== IN_FLIGHT) holdsFiles[directoryOf[file]] = 1;
      if (kinds[file] === DATA) holdsData[directoryOf[file]] = 1;
    }
    const holders = new Uint32Array(table.count).map((_, at) => at).filter((at) => holdsFiles[at]);
    const leaves = inScalaMapOrder(holders, table).filter((at) => holdsData[at]);
    const allowsStrays = conf.getBoolean(SparkKey.ignoreInvalidPartitions, false);
    const { partitions, columnCount } = partitionsAmong(
      leaves,
      table,
      this.bases(roots, conf, pathnameOf),
      allowsStrays,
    );
    this.partitionColumns = columnCount;
    for (const partition of partitions) this.forEachFile(partition, take);
    // Without partitions, a path that is given twice is read twice.
    for (const root of partitions.length > 0 ? [] : roots) {
      if (root.isFile) take(this.fileAt(root.path));
      else this.forEachFile(table.find(root.path), take);
    }
  }

  result(acceptsName?: (name: string) => boolean): { files: Uint32Array; skipped: SkippedEntries } {
    const { inventory, kinds } = this;
    const taken = Uint32Array.from(this.taken.view());
    const isTaken = new Uint8Array(kinds.length);
    for (let at = 0; at < taken.length; at++) isTaken[taken[at]] = 1;
    const skipped = new SkippedEntries((file) => inventory.path(file));
    for (let file = 0; file < kinds.length; file++) {
      if (kinds[file] === REPEAT) continue;
      if (kinds[file] !== DATA) skipped.add(file, kinds[file] === SUMMARY ? "hidden" : "copying");
      else if (acceptsName && !acceptsName(inventory.name(file))) skipped.add(file, "filtered");
      else if (isTaken[file]) continue;
      else {
        skipped.add(file, "outside");
        this.outsiders++;
      }
      isTaken[file] = 0;
    }
    return { files: taken.filter((file) => isTaken[file]), skipped };
  }

  /** The directories above which Spark looks for no partition column. */
  private bases(
    roots: readonly InputRoot[],
    conf: Settings,
    pathnameOf: (path: string) => string,
  ): Set<number> {
    const given = conf.getTrimmed(SparkOption.basePath);
    if (!given) return new Set(roots.map((root) => this.directoryAt(root)));
    // Taken on the store of the input, however a saved listing spells that.
    const store = /^(?:[^:/]+:)?(?:\/\/[^/]*)?/.exec(roots[0].path)?.[0];
    const base = `${store}${pathnameOf(given)}`;
    const stray = roots.find(({ path }) => !path.startsWith(base));
    if (stray === undefined) return new Set([this.table.find(base)]);
    throw badSetting(
      conf,
      SparkOption.basePath,
      `is not above ${stray.path}.`,
      "Give the table's directory.",
    );
  }

  /** A root that is a directory, or the directory of one that is a file. */
  private directoryAt({ path, isFile }: InputRoot): number {
    return this.table.find(isFile ? path.slice(0, path.lastIndexOf("/") + 1) || "/" : path);
  }

  /** Files are listed twice only where an input path lies in another, or is another. */
  private markRepeats(roots: readonly InputRoot[]): void {
    if (roots.length === 1) return;
    const { table, inventory, kinds, directoryOf } = this;
    const covers = new Uint32Array(table.count);
    for (const root of roots) covers[this.directoryAt(root)] += root.isFile ? 2 : 1;
    for (let directory = 0; directory < table.count; directory++) {
      covers[directory] += covers[table.parent(directory)] ?? 0;
    }
    for (let file = 0; file < kinds.length; file++) {
      const directory = directoryOf[file];
      if (covers[directory] > 1 && this.namesIn(directory).get(inventory.name(file)) !== file)
        kinds[file] = REPEAT;
    }
  }

  private fileAt(path: string): number {
    const directory = this.directoryAt({ path, isFile: true });
    return this.namesIn(directory).get(path.slice(path.lastIndexOf("/") + 1)) as number;
  }

  /** The last file of each name, since a directory's whole listing is in order wherever it comes. */
  private namesIn(directory: number): Map<string, number> {
    let files = this.filesByName.get(directory);
    if (files === undefined) {
      const found = (files = new Map<string, number>());
      this.forEachFile(directory, (file) => found.set(this.inventory.name(file), file));
      this.filesByName.set(directory, files);
    }
    return files;
  }

  private forEachFile(directory: number, visit: (file: number) => void): void {
    const { entries } = this.table;
    for (
      let link = directory === NONE ? NONE : entries.first(directory);
      link !== NONE;
      link = entries.next(link)
    ) {
      for (let file = entries.start(link); file >= 0 && file < entries.end(link); file++) {
        if (this.kinds[file] !== REPEAT) visit(file);
      }
    }
  }
}

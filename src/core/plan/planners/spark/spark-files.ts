import { booleanOption, optionKey } from "../../../config/reader-options.js";
import type { Settings } from "../../../config/settings.js";
import { NONE, numberList, readDirectories, type DirectoryTable } from "../../../inventory/directories.js";
import { suffixIndex } from "../../../inventory/name-scans.js";
import type { Inventory } from "../../../inventory/inventory.js";
import { plural } from "../../../support/format.js";
import type { Observer } from "../../../support/observer.js";
import { Pace } from "../../../support/pace.js";
import { counting } from "../../packing/lists.js";
import { badSetting, type InputRoot, type SelectedInput } from "../../planner.js";
import { SkippedEntries } from "../../skipped-entries.js";
import { FilesByName } from "./files-by-name.js";
import { partitionsAmong } from "./partition-discovery.js";
import { inScalaMapOrder } from "./scala-map-order.js";
import { FileFilters } from "./spark-filters.js";
import { isRecursiveOption, SessionKey, SparkOption, sparkRelease } from "./spark-keys.js";
import { isSummaryName } from "./spark-settings.js";

// Spark lists everything beneath its input paths, and only then decides what the table is: its partition directories,
// or the files that lie directly in the input paths, or with recursiveFileLookup all of them.

const COPYING = "._COPYING_";
const UNDERSCORE = 0x5f;

/** Of all the files beneath the input paths, those that Spark scans, in Spark's order. */
export async function chooseAsSpark(
  listed: SelectedInput,
  conf: Settings,
  observer: Observer,
): Promise<SelectedInput> {
  const { inventory, roots, pathnameOf = String } = listed;
  const filters = new FileFilters(conf, inventory);
  const pace = new Pace(observer.signal);
  const directories = await readDirectories(inventory, observer.signal);
  const listing = await pace.step(() => new SparkListing(inventory, directories, roots));
  await pace.step(() => {
    if (roots === undefined) listing.takeAll();
    else if (booleanOption(conf, SparkOption.recursive) ?? isRecursiveOption(conf))
      listing.takeBeneath(roots);
    else listing.takeTable(roots, conf, pathnameOf);
  });

  const { files, skipped } = await pace.step(() => listing.result(filters));
  const { doubtful } = filters;
  if (doubtful !== undefined) {
    const message = `whether Spark reads ${inventory.path(doubtful)} depends on its time zone, and this machine's stood in. Give the job's with --conf ${SessionKey.timeZone}=ZONE.`;
    observer.onWarning?.({ code: "TIME_ZONE_ASSUMED", message });
  }
  const outside = skipped.firstWith("outside");
  if (outside !== undefined) {
    const message = `Spark reads partition directories (name=value), or else only the files directly in its input, so it leaves out ${plural(listing.outsiders, "file")}, such as ${outside.path}. --recursive (Spark's recursiveFileLookup) reads them all.`;
    observer.onWarning?.({ code: "SUBDIRECTORY_SKIPPED", message });
  }
  return {
    ...listed,
    partitionColumns: roots && listing.partitionColumns,
    inventory: inventory.select(files),
    skipped: skipped.after(listed.skipped),
    isEstimate: doubtful !== undefined,
  };
}

type Roots = () => Iterable<InputRoot>;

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
  private ofFiles?: Uint32Array;
  private readonly taken: ReturnType<typeof numberList>;

  constructor(
    private readonly inventory: Inventory,
    private readonly table: DirectoryTable,
    roots?: Roots,
  ) {
    this.taken = numberList(inventory.fileCount);
    const kinds = (this.kinds = suffixIndex(inventory, [COPYING.toLowerCase()]));
    for (let file = 0; file < kinds.length; file++) {
      if (inventory.isHidden(file) && isSummaryName(inventory.name(file))) kinds[file] = SUMMARY;
      else if (kinds[file] !== 0) kinds[file] = inventory.name(file).endsWith(COPYING) ? IN_FLIGHT : DATA;
    }
    this.markCopyingDirectories(roots);
  }

  /** By file. Most listings never need it. */
  private get directoryOf(): Uint32Array {
    return (this.ofFiles ??= this.table.ofFiles());
  }

  private markCopyingDirectories(roots?: Roots): void {
    const { table, kinds } = this;
    const lastByte = (bytes: Uint8Array, _: number, end: number): number => bytes[end - 1];
    const isCopying = new Uint8Array(table.count).map((_, at) =>
      Number(table.withName(at, lastByte) === UNDERSCORE && table.name(at).endsWith(COPYING)),
    );
    if (!isCopying.includes(1)) return;
    // Spark judges only the names beneath an input path.
    const isRoot = new Uint8Array(table.count);
    for (const root of roots?.() ?? []) isRoot[this.directoryAt(root)] = 1;
    for (let directory = 0; directory < table.count; directory++) {
      isCopying[directory] = isRoot[directory]
        ? 0
        : isCopying[directory] || isCopying[table.parent(directory)];
      if (isCopying[directory]) this.forEachFile(directory, (file) => (kinds[file] ||= IN_FLIGHT));
    }
  }

  /** For a saved listing without paths, which is planned as it stands. */
  takeAll(): void {
    for (let file = 0; file < this.kinds.length; file++) this.taken.push(file);
  }

  /** Each file once. */
  takeBeneath(roots: Roots): void {
    this.forEachBeneath(this.entriesOf(roots), (file) => this.taken.push(file));
  }

  takeTable(roots: Roots, conf: Settings, pathnameOf: (path: string) => string): void {
    const { table, kinds, directoryOf } = this;
    const entries = this.entriesOf(roots);
    const take = (file: number): void => void this.taken.push(file);
    const [holdsFiles, holdsData] = [new Uint8Array(table.count), new Uint8Array(table.count)];
    const holders = numberList();
    this.forEachBeneath(entries, (file) => {
      const directory = directoryOf[file];
      if (kinds[file] === IN_FLIGHT) return;
      if (!holdsFiles[directory]) holders.push(directory);
      holdsFiles[directory] = 1;
      if (kinds[file] === DATA) holdsData[directory] = 1;
    });
    // The usual builds of Spark 3 are on Scala 2.12.
    const leaves = inScalaMapOrder(
      Uint32Array.from(holders.view()),
      holdsData,
      table,
      sparkRelease(conf) < 4,
    );
    const { partitions, columnCount } = partitionsAmong(
      leaves,
      table,
      this.bases(roots, conf, pathnameOf),
      conf,
    );
    this.partitionColumns = columnCount;
    for (const partition of partitions) this.forEachFile(partition, take);
    // Without partitions, a path that is given twice is read twice.
    for (const entry of partitions.length > 0 ? [] : entries) {
      if (entry >= 0) take(entry);
      else this.forEachFile(~entry, take);
    }
  }

  result(filters: FileFilters): { files: Uint32Array; skipped: SkippedEntries } {
    const { inventory, kinds } = this;
    const { buffer, byteOffset, length } = this.taken.view();
    const taken = new Uint32Array(buffer, byteOffset, length);
    const isTaken = new Uint8Array(kinds.length);
    for (let at = 0; at < taken.length; at++) isTaken[taken[at]] = 1;
    const skipped = new SkippedEntries((file) => inventory.path(file));
    for (let file = 0; file < kinds.length; file++) {
      if (kinds[file] === REPEAT) continue;
      if (kinds[file] !== DATA) skipped.add(file, kinds[file] === SUMMARY ? "hidden" : "copying");
      else if (!filters.accepts(file)) skipped.add(file, "filtered");
      else if (isTaken[file]) continue;
      else {
        skipped.add(file, "outside");
        this.outsiders++;
      }
      isTaken[file] = 0;
    }
    let count = 0;
    for (let at = 0; at < taken.length; at++) if (isTaken[taken[at]]) taken[count++] = taken[at];
    return { files: taken.subarray(0, count), skipped };
  }

  /** By directory: 1 if Spark looks for no partition column above it. */
  private bases(roots: Roots, conf: Settings, pathnameOf: (path: string) => string): Uint8Array {
    const key = optionKey(conf, SparkOption.basePath);
    const given = conf.getTrimmed(key);
    const isBase = new Uint8Array(this.table.count);
    let base: string | undefined;
    for (const root of roots()) {
      // Taken on the store of the input, however a saved listing spells that.
      if (given) base ??= `${/^(?:[^:/]+:)?(?:\/\/[^/]*)?/.exec(root.path)?.[0]}${pathnameOf(given)}`;
      if (base === undefined) isBase[this.directoryAt(root)] = 1;
      else if (!root.path.startsWith(base))
        throw badSetting(conf, key, `is not above ${root.path}.`, "Give the table's directory.");
    }
    if (base !== undefined) isBase[this.table.find(base)] = 1;
    return isBase;
  }

  /** A root that is a directory, or the directory of one that is a file. */
  private directoryAt({ path, isFile }: InputRoot): number {
    return this.table.find(isFile ? path.slice(0, path.lastIndexOf("/") + 1) || "/" : path);
  }

  /** Each root as a file, or as `~directory`. It also marks the files that overlapping roots have listed twice. */
  private entriesOf(roots: Roots): Int32Array {
    const { table, inventory, kinds } = this;
    // Names need comparing only where one root lies in another, is another, or is a file.
    const covers = new Uint32Array(table.count);
    for (const root of roots()) covers[this.directoryAt(root)] += root.isFile ? 2 : 1;
    for (let directory = 0; directory < table.count; directory++) {
      covers[directory] += covers[table.parent(directory)] ?? 0;
    }
    const directoryOf = covers.some((count) => count > 1) ? this.directoryOf : new Uint32Array(0);
    const shared = counting(directoryOf.length).filter((file) => covers[directoryOf[file]] > 1);
    // The last file of each name counts, since a directory's whole listing is in order wherever it comes.
    const byName = new FilesByName(inventory, directoryOf, shared);
    for (const file of shared)
      if (byName.find(directoryOf[file], inventory.name(file)) !== file) kinds[file] = REPEAT;
    const entries = numberList();
    for (const root of roots()) {
      const directory = this.directoryAt(root);
      const name = root.path.slice(root.path.lastIndexOf("/") + 1);
      if (directory !== NONE) entries.push(root.isFile ? byName.find(directory, name) : ~directory);
    }
    return entries.view();
  }

  /** Each file once, as Spark lists them: a directory's own files, and then those of its subdirectories. */
  private forEachBeneath(roots: Int32Array, visit: (file: number) => void): void {
    const { entries } = this.table;
    const seen = new Uint8Array(this.kinds.length);
    const visitOnce = (file: number): void => {
      if (!seen[file]) visit(file);
      seen[file] = 1;
    };
    const waiting = numberList();
    for (const root of roots) {
      if (root >= 0) visitOnce(root);
      else waiting.push(~root);
      while (waiting.length > 0) {
        const top = waiting.length - 1;
        const directory = waiting.array[top];
        waiting.resize(top);
        this.forEachFile(directory, visitOnce);
        for (let link = entries.first(directory); link !== NONE; link = entries.next(link)) {
          if (entries.start(link) < 0) waiting.push(~entries.start(link));
        }
        if (waiting.length > top + 1) waiting.array.subarray(top, waiting.length).reverse();
      }
    }
  }

  private forEachFile(directory: number, visit: (file: number) => void): void {
    const { entries } = this.table;
    for (let link = entries.first(directory); link !== NONE; link = entries.next(link)) {
      for (let file = entries.start(link); file >= 0 && file < entries.end(link); file++) {
        if (this.kinds[file] !== REPEAT) visit(file);
      }
    }
  }
}

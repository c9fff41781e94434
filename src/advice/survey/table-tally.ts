// Goes over the tables of a warehouse, and adds up what each holds and what each would gain.
import type { Stores } from "../../fs/stores.js";
import { NONE } from "../../core/inventory/directories.js";
import { withinFilter } from "../../plan/input/filtered-input.js";
import { chosenPlanner } from "../../core/plan/plan-request.js";
import { SplitwrightError } from "../../core/support/errors.js";
import { Pace } from "../../core/support/pace.js";
import { COMPACTIONS } from "../../tables/compaction.js";
import { tableOf, type ScannedTable } from "../../core/tables/scanned-table.js";
import type { PartitionValues } from "../../tables/sql.js";
import type { TableFormat } from "../../core/tables/table-format.js";
import { TableStore } from "../../tables/table-store.js";
import type { DirectoryFigures } from "../directory-figures.js";
import { OwnerVote } from "../small-files.js";
import { doubtsOf, keeperOf } from "./keepers.js";
import { findRewrites, type CompactionRule, type Rewrite } from "./rewrites.js";
import { listedFiles, liveFiles, type TableFiles } from "./table-files.js";
import { TablePlanner } from "./table-planner.js";
import type { ListingOptions, Warehouse } from "./warehouse.js";

/** One table. Its tasks are those of its directories. */
export interface Table {
  readonly directory: number;
  readonly format?: TableFormat;
  readonly files: number;
  readonly bytes: number;
  readonly smallFiles: number;
  readonly owner: string | null;
  /** When its newest file was modified; -Infinity if the listing does not tell. */
  readonly newest: number;
  readonly dead: TableFiles["dead"];
  /** Absent unless its log was read. */
  readonly scanned?: ScannedTable;
  /** Why its log was not read, if it has one. */
  readonly unread?: string;
  /** Why the planner refuses it. */
  refusal?: string;
  /** Why its small files must stay as they are. */
  readonly hindrance?: string;
  /** Why it may be a managed table after all. */
  readonly doubt?: string;
  readonly rewrites: readonly Rewrite[];
  /** What the `partition` of a rewrite stands for, where it is no directory. */
  readonly partitions?: readonly PartitionValues[];
  /** How many partitions were left alone because they are being written. */
  readonly busy: number;
}

/** How many logs are read at once. */
const LOGS_AHEAD = 4;

export class TableTally {
  readonly tables: Table[] = [];
  readonly planner: TablePlanner;
  // By index into the warehouse's owners.
  readonly ownedFiles: Float64Array;
  readonly ownedBytes: Float64Array;
  readonly ownedSmallFiles: Float64Array;
  private readonly vote: OwnerVote;
  private readonly doubtOf: ReturnType<typeof doubtsOf>;

  /** It fills `figures`, and with that the `directoryOf` of their files, which must be NONE throughout. */
  constructor(
    private readonly warehouse: Warehouse,
    private readonly figures: DirectoryFigures,
    private readonly rule: CompactionRule,
    private readonly options: ListingOptions & { readonly owner?: string },
    private readonly stores: Stores,
  ) {
    const { owners } = warehouse.inventory;
    [this.ownedFiles, this.ownedBytes, this.ownedSmallFiles] = [0, 1, 2].map(
      () => new Float64Array(owners.length),
    );
    this.vote = new OwnerVote(owners);
    this.doubtOf = doubtsOf(warehouse);
    this.planner = new TablePlanner(warehouse, figures, rule, options, stores);
  }

  async run(): Promise<void> {
    const { warehouse, options } = this;
    const { first, files } = warehouse.filesByTable();
    const filesOf = (table: number): Uint32Array => files.subarray(first[table], first[table + 1]);
    const canReadLogs = options.inventory === undefined;
    const logged = [...warehouse.formats].flatMap(([table, { log }]) => (log && canReadLogs ? [table] : []));
    logged.sort((a, b) => b - a);
    const reading = new Map<number, Promise<TableFiles | string>>();
    const pace = new Pace(options.signal);
    for (let table = 0; table < warehouse.tableOf.length; table++) {
      if (first[table] === first[table + 1] && !warehouse.formats.has(table)) continue;
      while (reading.size < LOGS_AHEAD && logged.length > 0) {
        const next = logged.pop() as number;
        const live = liveFiles(warehouse, next, filesOf(next), options, this.stores);
        // It is awaited in its turn, and a failure before then is not an unhandled one.
        live.catch(() => {});
        reading.set(next, live);
      }
      const live = await reading.get(table);
      reading.delete(table);
      if (typeof live === "object") await this.add(table, live);
      else await this.addListed(table, filesOf(table), live);
      if (!pace.due()) continue;
      options.onProgress?.({ step: "surveying", done: first[table + 1], total: files.length, unit: "files" });
      await pace.turn();
    }
    await this.planner.finish();
  }

  /** `unread` says why a log that could be opened was not read. */
  private async addListed(table: number, listed: Uint32Array, unread?: string): Promise<void> {
    const { inventory, formats } = this.warehouse;
    const format = formats.get(table);
    let [read, refusal]: [Uint32Array, string?] = [listed];
    try {
      if (format === undefined) read = await this.chosenOf(table, listed);
    } catch (error) {
      if (!(error instanceof SplitwrightError)) throw error;
      refusal = error.problem;
    }
    const hasLog = format?.log !== undefined && tableOf(inventory) === undefined;
    const why = hasLog ? (unread ?? "a saved listing has only the names of its files.") : undefined;
    if (read.length > 0 || format) await this.add(table, listedFiles(this.warehouse, read), why, refusal);
  }

  /** Two choices of an engine go by the table: its filter, and what it makes of files outside regular partitions. */
  private async chosenOf(table: number, listed: Uint32Array): Promise<Uint32Array> {
    const { inventory, directories } = this.warehouse;
    const { recursive, where } = this.options;
    if (where === undefined && (recursive || this.warehouse.isRegular(listed))) return listed;
    const options = { ...this.options, onWarning: undefined };
    const roots = [{ path: directories.pathOf(table), isFile: false }];
    const input = { ...this.warehouse.listed, inventory: inventory.select(listed), roots: () => roots };
    const narrowed = (await chosenPlanner(options).select(options.conf).narrow?.(input, options)) ?? input;
    const store = options.inventory === undefined ? new TableStore(this.stores, options.signal) : undefined;
    const chosen = (await withinFilter(narrowed, options, store)).inventory;
    if (chosen.fileCount === listed.length) return listed;
    const kept = new Set(Array.from({ length: chosen.fileCount }, (_, file) => chosen.sourceFile(file)));
    return listed.filter((file) => kept.has(inventory.sourceFile(file)));
  }

  private async add(directory: number, files: TableFiles, unread?: string, refusal?: string): Promise<void> {
    const { warehouse, figures, rule } = this;
    const { inventory, directoryOf, dead, partitions } = files;
    const lengths = inventory.lengths();
    const owner = this.ownerOf(files, lengths);
    if (this.options.owner !== undefined && owner !== this.options.owner) return;
    figures.addFiles(lengths, directoryOf);

    const format = warehouse.formats.get(directory);
    const partitionOf =
      files.partitionOf ?? (format?.name === "hive" ? this.hivePartitions(files) : directoryOf);
    const { rewrites, busy } = findRewrites(files, lengths, partitionOf, rule);
    const hindrance = this.dropHindered(rewrites, files, format);
    const [first] = rewrites.values();
    const table: Table = {
      directory,
      format,
      ...this.count(files, lengths),
      owner,
      dead,
      scanned: tableOf(inventory),
      unread,
      refusal,
      hindrance,
      doubt: first && !format ? this.doubtOf(directory, inventory.name(first.model)) : undefined,
      rewrites: [...rewrites.values()],
      partitions,
      busy,
    };
    this.tables.push(table);
    if (refusal !== undefined) return;
    // Where it is not known which files are live, nothing is promised.
    const isPromised = format === undefined || table.scanned !== undefined;
    await this.planner.add({
      files,
      lengths,
      partitionOf,
      rewrites: isPromised ? rewrites : new Map(),
      fillsFiles: (format && COMPACTIONS[format.name]?.fillsFiles) ?? false,
      path: () => warehouse.directories.pathOf(directory),
      onRefusal: (problem) => (table.refusal = problem),
    });
  }

  private ownerOf({ owners }: TableFiles, lengths: Float64Array): string | null {
    const { vote, rule } = this;
    for (let file = 0; file < lengths.length; file++) vote.add(owners[file], lengths[file] < rule.smallBelow);
    return vote.close();
  }

  private count(
    { listedAs, directoryOf, owners, times }: TableFiles,
    lengths: Float64Array,
  ): Pick<Table, "files" | "bytes" | "smallFiles" | "newest"> {
    const { ownedFiles, ownedBytes, ownedSmallFiles } = this;
    const { smallBelow } = this.rule;
    const countsIn = this.figures.listed.directoryOf;
    let bytes = 0;
    let smallFiles = 0;
    let newest = -Infinity;
    for (let file = 0; file < lengths.length; file++) {
      const length = lengths[file];
      const small = length < smallBelow ? 1 : 0;
      bytes += length;
      smallFiles += small;
      ownedFiles[owners[file]]++;
      ownedBytes[owners[file]] += length;
      ownedSmallFiles[owners[file]] += small;
      if (times[file] > newest) newest = times[file];
      if (listedAs[file] !== NONE) countsIn[listedAs[file]] = directoryOf[file];
    }
    return { files: lengths.length, bytes, smallFiles, newest };
  }

  /** Hive keeps a partition's files in the base and delta directories beneath it. */
  private hivePartitions({ directoryOf }: TableFiles): Int32Array {
    const { directories, tableOf } = this.warehouse;
    const isPartition = (at: number): boolean => tableOf[at] === at || directories.name(at).includes("=");
    return directoryOf.map((directory) =>
      isPartition(directory) ? directory : directories.parent(directory),
    );
  }

  /** Drops the rewrites that would do harm or nothing. Where that is all of them, it says why. */
  private dropHindered(
    rewrites: Map<number, Rewrite>,
    files: TableFiles,
    format?: TableFormat,
  ): string | undefined {
    const [first] = rewrites.values();
    if (first === undefined) return undefined;
    const hindrance =
      format && !COMPACTIONS[format.name]
        ? "Its log names each of its files, so none may be rewritten. Give the stream a longer trigger, or copy its output to another table."
        : format
          ? undefined
          : keeperOf(files.inventory.path(first.model));
    for (const { partition, directory, isSpread } of rewrites.values()) {
      // Told to read a directory that has partitions beneath it, Spark reads those in place of its files.
      const isBarred = format ? format.name === "hive" && !isSpread : this.warehouse.hasPartitions[directory];
      if (hindrance !== undefined || isBarred) rewrites.delete(partition);
    }
    return hindrance;
  }
}

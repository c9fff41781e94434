import type { Settings, SettingValues } from "../config/settings.js";
import type { Inventory } from "../inventory/inventory.js";
import type { Pruning } from "../tables/scanned-table.js";
import type { UnitTable } from "../units/unit-table.js";
import type { ManagedTable } from "./managed-tables.js";
import type { Planner } from "./planner.js";
import type { Prediction } from "./prediction.js";
import type { Lists } from "./packing/lists.js";
import { completeColumns, type PlanColumns, type RangeColumns } from "./plan-columns.js";

/** What `--planner` takes. */
export type PlannerName = "file" | "mapred" | "nline" | "combine" | "spark" | "tez" | "balanced";

/** Which of Hadoop's two APIs will read the splits. It decides the class names in job.split. */
export type HadoopApi = "mapreduce" | "mapred";

/** A range of one file's bytes. */
export interface FilePart {
  readonly path: string;
  readonly start: number;
  readonly length: number;
}

/** The input of one task: a range of one file, and the hosts that hold it. */
export interface FileSplit extends FilePart {
  readonly hosts: readonly string[];
  readonly cachedHosts: readonly string[];
  /** Only in a plan made with `rows`: how many its task reads, or null if a file's layout does not tell. */
  readonly rows?: number | null;
}

/** The input of one task that reads ranges of several files. */
export interface PackedSplit {
  readonly length: number;
  readonly hosts: readonly string[];
  readonly parts: readonly FilePart[];
  /** As in a FileSplit, for all the parts together. */
  readonly rows?: number | null;
}

/** The input of one task. The plan's `packed` says which kind. */
export type Split = FileSplit | PackedSplit;

/** @internal A split whose parts, if they are many, are made one at a time. */
export type StreamedSplit = FileSplit | (Omit<PackedSplit, "parts"> & { readonly parts: Iterable<FilePart> });

/** @internal */
export const MANY_PARTS = 500;

export function partsOf(split: Split): readonly FilePart[] {
  return "parts" in split ? split.parts : [split];
}

/** A listed entry that is no input. */
export interface SkippedEntry {
  readonly path: string;
  readonly rule: "hidden" | "filtered" | "subdirectory" | "copying" | "outside" | "transactional" | "empty";
}

/** Skipped entries that are spelled out only when asked for. */
export interface SkippedList {
  readonly length: number;
  slice(start?: number, end?: number): SkippedEntry[];
  firstWith(rule: SkippedEntry["rule"]): SkippedEntry | undefined;
}

/** Walks a plan in task order without making an object per split. Call `next` before reading. */
export interface SplitCursor {
  next(): boolean;
  /** In task order: makes `next` step to this task. */
  seek(task: number): void;
  readonly length: number;
  readonly partCount: number;
  /** A row of the plan's inventory. */
  partFile(part: number): number;
  partStart(part: number): number;
  partLength(part: number): number;
  /** Looks up the split's hosts, before the host cap, and returns how many there are. */
  locate(): number;
  /** After `locate`: true if the split lies in one block and names its hosts, each of which then holds it all. */
  readonly isInOneBlock?: boolean;
  /** After `locate`: an index into `inventory.nodes.names`. */
  hostId(index: number): number;
  hostIsCached(index: number): boolean;
}

/** The next bytes of job.split and of job.splitmetainfo; both are overwritten by the chunk that follows. */
export interface SplitFileChunk {
  readonly split: Uint8Array;
  readonly meta: Uint8Array;
  /** How many splits have been encoded so far. */
  readonly done: number;
  /** How many of them lost hosts to the cap, from planners that have not warned of it already. */
  readonly capped?: number;
}

export interface PlanOrigin {
  readonly planner: PlannerName;
  /** @internal */
  readonly descriptor: Planner;
  readonly inventory: Inventory;
  /** @internal */
  readonly skipped: SkippedList;
  readonly units?: UnitTable;
  /** What is known of the files' content: `units`, or else what the planner's `inspection` opened. */
  readonly footers?: UnitTable;
  /** @internal */
  readonly managedTables?: readonly ManagedTable[];
  /** @internal */
  readonly pruning?: Pruning;
  /** `mapreduce.job.max.split.locations`. */
  readonly maxHosts: number;
}

/** The splits of a job in task order: longest first. Iterating makes each split as it is asked for. */
export abstract class SplitPlan implements Iterable<Split> {
  readonly planner: PlannerName;
  /** @internal That planner, or the variant of it that made the plan. */
  readonly descriptor: Planner;
  /** For a plan of Spark, Tez or Hive: the release that it stands for, and whether it is an estimate. */
  prediction?: Prediction;
  /** @internal The `settings` that the plan was asked for with. */
  settings?: SettingValues;
  /** The files that were planned, in listing order. */
  readonly inventory: Inventory;
  /** @internal `skipped`, without an object for each entry. */
  readonly skippedList: SkippedList;
  private allSkipped?: readonly SkippedEntry[];
  private seeker?: SplitCursor;
  /** @internal */
  readonly maxHosts: number;
  /** @internal The row groups, stripes and sync blocks of the files, if they were read. */
  readonly units?: UnitTable;
  /** @internal */
  readonly footers?: UnitTable;
  /** @internal The tables in the input whose engines read only some of their files. */
  readonly managedTables: readonly ManagedTable[];
  /** @internal What a filter dropped from input that has no log. */
  readonly pruning?: Pruning;
  /** The number of splits, and so of map tasks. */
  abstract readonly count: number;
  /** Whether the splits are PackedSplits rather than FileSplits. */
  abstract readonly packed: boolean;

  protected constructor(origin: PlanOrigin) {
    this.planner = origin.planner;
    this.descriptor = origin.descriptor;
    this.inventory = origin.inventory;
    this.skippedList = origin.skipped;
    this.maxHosts = origin.maxHosts;
    this.units = origin.units;
    this.footers = origin.footers;
    this.managedTables = origin.managedTables ?? [];
    this.pruning = origin.pruning;
  }

  /** The listed entries that are no input, and why. */
  get skipped(): readonly SkippedEntry[] {
    return (this.allSkipped ??= this.skippedList.slice());
  }

  /** @internal What the plan was made with, given the `conf` that its `settings` were laid over. */
  withSettings<Conf extends Settings>(conf: Conf): Conf {
    return this.settings ? conf.copy().setAll(this.settings) : conf;
  }

  /** @internal `listing` asks for whatever order is quickest, which for FileSplits is file by file. */
  abstract cursor(order?: "task" | "listing"): SplitCursor;

  /** @internal Both split files from their first byte. */
  abstract encode(): Iterable<SplitFileChunk>;

  /** @internal As `encode`, also for a plan that no job could take, so that the kernel can print it. */
  abstract records(): Iterable<SplitFileChunk>;

  /** @internal Frees the plan's columns at once, for callers that plan many times over. */
  abstract readonly release: () => void;

  /** @internal Reports every split's length once, in any order, equal ones perhaps together. */
  forEachLength(visit: (length: number, splits: number) => void): void {
    for (const cursor = this.cursor(); cursor.next();) visit(cursor.length, 1);
  }

  /** @internal The columns that `columns` makes at once. */
  protected abstract rangeColumns(): RangeColumns;

  /** @internal The hosts of each task, up to the cap. */
  abstract hostLists(): Lists;

  /** The whole plan as typed arrays, which are yours to keep or change. It makes no object for a split. */
  columns(): PlanColumns {
    return completeColumns(this, this.rangeColumns());
  }

  /** The split of one task. As with an array, a negative number counts from the end, and there is none past it. */
  at(task: number): Split | undefined {
    const given = Math.trunc(task) || 0;
    const index = given < 0 ? given + this.count : given;
    if (index < 0 || index >= this.count) return undefined;
    const cursor = (this.seeker ??= this.cursor());
    cursor.seek(index);
    cursor.next();
    return whole(this.splitAt(cursor, (file) => this.inventory.path(file)));
  }

  /** The splits in task order. */
  *[Symbol.iterator](): Iterator<Split> {
    for (const split of this.streamed()) yield whole(split);
  }

  /** @internal The splits in task order, for a reader that takes each one's parts before it asks for the next. */
  *streamed(): Iterable<StreamedSplit> {
    let lastFile = -1;
    let path = "";
    const pathOf = (file: number): string =>
      file === lastFile ? path : (path = this.inventory.path((lastFile = file)));
    for (const cursor = this.cursor(); cursor.next();) yield this.splitAt(cursor, pathOf);
  }

  private splitAt(cursor: SplitCursor, pathOf: (file: number) => string): StreamedSplit {
    const { inventory, units } = this;
    const hosts: string[] = [];
    const cachedHosts: string[] = [];
    for (let index = 0, count = Math.min(cursor.locate(), this.maxHosts); index < count; index++) {
      hosts.push(inventory.nodes.names[cursor.hostId(index)]);
      if (cursor.hostIsCached(index)) cachedHosts.push(hosts[index]);
    }
    const rows = units && { rows: rowsOf(cursor, units) };
    const { length } = cursor;
    if (!this.packed) {
      return {
        path: pathOf(cursor.partFile(0)),
        start: cursor.partStart(0),
        length,
        hosts,
        cachedHosts,
        ...rows,
      };
    }
    const partAt = (part: number): FilePart => ({
      path: pathOf(cursor.partFile(part)),
      start: cursor.partStart(part),
      length: cursor.partLength(part),
    });
    function* eachPart(): Iterable<FilePart> {
      for (let part = 0; part < cursor.partCount; part++) yield partAt(part);
    }
    const { partCount } = cursor;
    const parts =
      partCount > MANY_PARTS ? eachPart() : Array.from({ length: partCount }, (_, part) => partAt(part));
    return { length, hosts, parts, ...rows };
  }
}

function whole(split: StreamedSplit): Split {
  return "parts" in split && !Array.isArray(split.parts)
    ? { ...split, parts: [...split.parts] }
    : (split as Split);
}

/** A plan whose splits are each one range of one file. */
export interface FilePlan extends SplitPlan {
  readonly packed: false;
  /** The split of one task. */
  at(task: number): FileSplit | undefined;
  /** The splits in task order. */
  [Symbol.iterator](): Iterator<FileSplit>;
}

/** A plan whose splits are each made of parts of files. */
export interface PackingPlan extends SplitPlan {
  readonly packed: true;
  /** The split of one task. */
  at(task: number): PackedSplit | undefined;
  /** The whole plan as typed arrays, with a row for each part. */
  columns(): PlanColumns & { readonly task: Uint32Array };
  /** The splits in task order. */
  [Symbol.iterator](): Iterator<PackedSplit>;
}

/**
 * The splits of a job. Testing `packed` tells the compiler which kind they are.
 *
 * @privateRemarks No plan has the third type. It lets `Array.from(plan)` infer Split before `packed` is tested.
 */
export type NarrowablePlan = FilePlan | PackingPlan | (SplitPlan & { readonly packed: never });

function rowsOf(split: SplitCursor, units: UnitTable): number | null {
  let rows = 0;
  for (let part = 0; part < split.partCount; part++) {
    rows += units.rowsIn(split.partFile(part), split.partStart(part), split.partLength(part));
  }
  return Number.isNaN(rows) ? null : rows;
}

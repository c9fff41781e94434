import type { Configuration } from "../config/configuration.js";
import type { Sizing } from "../core/plan/planner.js";
import type { PlannerName, SplitCursor, SplitPlan } from "../core/plan/split-plan.js";
import type { CodecInfo } from "../core/records/codec-suffixes.js";
import type { Observer } from "../core/support/observer.js";
import { Pace } from "../core/support/pace.js";
import type { FileFormat } from "../core/units/file-units.js";
import type { UnitTable } from "../core/units/unit-table.js";
import { FileSet } from "./file-set.js";
import { LocalityMeter, type Locality } from "./locality.js";
import { NameKinds } from "./name-kinds.js";
import { SizeHistogram } from "./summary.js";

/** What advice may go by, besides the plan. */
export interface AdviceOptions {
  /** The layouts of a sample of the files, for a plan that was made without `rows`. */
  readonly sample?: UnitTable;
  /** Why no sample could be read, where one was tried. */
  readonly sampleFailure?: string;
  /** The planners under which the job gets the same records. A cure names no other. */
  readonly planners?: readonly PlannerName[];
  /** Why any other splits would give the job other records. Cures then say so, and change no size. */
  readonly boundToSplits?: string;
}

/** One task, by what it really reads: whole units where a file's layout is known, and else its part of the file. */
export interface TaskLoad {
  bytes: number;
  /** NaN unless the layout of each of its files is known. */
  rows: number;
  /** The file that gives it most of its bytes. */
  file: number;
  /** The bytes of the largest row group, stripe or sync block that it reads from that file; 0 if unknown. */
  unitBytes: number;
}

export interface ListedTask extends TaskLoad {
  readonly files: number;
  /** Where its first part of `file` begins. */
  readonly start: number;
}

export interface TaskFigures {
  /** The lengths of the splits, added up. */
  totalBytes: number;
  /** What the tasks really read, added up. It leaves out the footers of table files. */
  readBytes: number;
  /** The task that reads most bytes. */
  readonly heaviest: TaskLoad;
  /** The few tasks that read most bytes, heaviest first. */
  readonly largest: ListedTask[];
  /** Summed over the splits: a file counts once in each split that holds some of it. */
  totalFiles: number;
  mostFiles: number;
  /** Splits longer than `Sizing.cap`, other than those with a part that is longer by itself. */
  overCap: number;
  largestOverCap: number;
  /** The files of the tasks that have no bytes at all. */
  readonly emptyFiles: FileSet;
}

/** The tasks whose rows are known. */
export interface RowFigures {
  tasks: number;
  total: number;
  /** The task with most rows. */
  readonly fullest: TaskLoad;
  /** Tasks that were given bytes and find no row in them. */
  emptyTasks: number;
  /** By file: 1 if it gives such a task most of its bytes. */
  readonly leavesEmpty: Uint8Array;
  /** All tasks, by what they really read. */
  readonly sizes: SizeHistogram;
}

/** What the explanation, the findings and the reports are all made from: one walk over the plan. */
export interface Analysis extends AdviceOptions {
  readonly plan: SplitPlan;
  readonly conf: Configuration;
  readonly sizing: Sizing;
  readonly tasks: TaskFigures;
  readonly locality: Locality;
  /** The layouts that were read, of all files or of a sample. */
  readonly units?: UnitTable;
  /** Absent unless some file's layout is known. */
  readonly rows?: RowFigures;
  readonly names: NameKinds;
  /** By file: its length. */
  readonly lengths: Float64Array;
  /** By file: into how many splits, or parts of splits, it went. */
  readonly pieces: Uint32Array;
  /** The codec for whose suffix the plan keeps a file whole, if there is one. */
  readonly wholeFileCodec: (file: number) => CodecInfo | undefined;
  /** A file's table format: by its content if it was opened, and else by its name. */
  readonly formatOf: (file: number) => FileFormat | undefined;
}

/** `conf` is the configuration that the plan was made with. */
export function analyse(plan: SplitPlan, conf: Configuration, options: AdviceOptions = {}): Analysis {
  const steps = analysisSteps(plan, conf, options);
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

/** As `analyse`, but it lets the event loop turn, so that a command hears Ctrl-C and shows progress. */
export async function analyseInSteps(
  plan: SplitPlan,
  { conf, signal, onProgress }: Observer & { readonly conf: Configuration },
  options: AdviceOptions = {},
): Promise<Analysis> {
  const steps = analysisSteps(plan, conf, options);
  for (const pace = new Pace(signal); ;) {
    const step = steps.next();
    if (step.done) return step.value;
    if (!pace.due()) continue;
    onProgress?.({ step: "analysing", done: step.value, total: plan.count, unit: "splits" });
    await pace.turn();
  }
}

const SPLITS_PER_STEP = 2 ** 15;
const LISTED_TASKS = 10;

/** Yields the number of splits done so far. */
function* analysisSteps(
  plan: SplitPlan,
  given: Configuration,
  options: AdviceOptions,
): Generator<number, Analysis> {
  const { inventory } = plan;
  const conf = plan.withSettings(given);
  const sizing = plan.descriptor.sizing(plan, conf);
  const units = plan.units ?? options.sample;
  const names = new NameKinds(inventory, conf);
  const tally = new TaskTally(plan, sizing.cap ?? Infinity, units?.knownFiles ? units : undefined);
  const meter = new LocalityMeter(inventory, plan.maxHosts);
  const split = plan.cursor("listing");
  for (let done = 0; done < plan.count; done += SPLITS_PER_STEP) {
    yield done;
    addSplits(split, tally, meter);
  }
  return {
    ...options,
    plan,
    conf,
    sizing,
    units,
    names,
    tasks: tally.tasks,
    rows: tally.rows,
    pieces: tally.pieces,
    locality: meter.result(),
    lengths: inventory.lengths(),
    wholeFileCodec(file) {
      const { codec } = names.of(file);
      return codec === undefined || codec.splittable || inventory.fact("splittable", file)
        ? undefined
        : codec;
    },
    formatOf: (file) => (units?.isOpened(file) ? units.formatOf(file) : names.of(file).format),
  };
}

function addSplits(split: SplitCursor, tally: TaskTally, meter: LocalityMeter): void {
  for (let left = SPLITS_PER_STEP; left > 0 && split.next(); left--) {
    tally.add(split);
    meter.add(split);
  }
}

function noLoad(): TaskLoad {
  return { bytes: 0, rows: NaN, file: 0, unitBytes: 0 };
}

/** Adds up the figures of the tasks, split by split. */
class TaskTally {
  readonly tasks: TaskFigures;
  readonly rows?: RowFigures;
  readonly pieces: Uint32Array;
  /** By file: the number of the last split that held some of it. Only a packed split can hold a file twice. */
  private readonly lastSplitOf: Uint32Array;
  private splits = 0;
  /** A task must read more than this to be among the largest. */
  private listedAbove = 0;
  private readonly load = noLoad();

  constructor(
    { inventory, packed }: SplitPlan,
    private readonly cap: number,
    private readonly units?: UnitTable,
  ) {
    const { fileCount } = inventory;
    this.tasks = {
      totalBytes: 0,
      readBytes: 0,
      get heaviest() {
        return this.largest[0] ?? noLoad();
      },
      largest: [],
      totalFiles: 0,
      mostFiles: 0,
      overCap: 0,
      largestOverCap: 0,
      emptyFiles: new FileSet(inventory, 1),
    };
    this.pieces = new Uint32Array(fileCount);
    this.lastSplitOf = new Uint32Array(packed ? fileCount : 0);
    this.rows = units && {
      tasks: 0,
      total: 0,
      fullest: { ...noLoad(), rows: 0 },
      emptyTasks: 0,
      leavesEmpty: new Uint8Array(fileCount),
      sizes: new SizeHistogram(),
    };
  }

  add(split: SplitCursor): void {
    const { tasks, load, pieces, lastSplitOf } = this;
    const { length, partCount } = split;
    let files = partCount;
    let longest = 0;
    this.splits++;
    for (let part = 0; part < partCount; part++) {
      const file = split.partFile(part);
      pieces[file]++;
      if (length === 0) tasks.emptyFiles.add(file);
      if (partCount === 1) break;
      if (lastSplitOf[file] === this.splits) files--;
      lastSplitOf[file] = this.splits;
      if (split.partLength(part) > split.partLength(longest)) longest = part;
    }
    load.bytes = length;
    load.file = split.partFile(longest);
    if (this.units && this.rows) this.addRows(split, this.units, this.rows);
    tasks.totalBytes += length;
    tasks.readBytes += load.bytes;
    tasks.totalFiles += files;
    if (files > tasks.mostFiles) tasks.mostFiles = files;
    if (load.bytes > this.listedAbove) this.list(split, files);
    if (length > this.cap && split.partLength(longest) <= this.cap) {
      tasks.overCap++;
      tasks.largestOverCap = Math.max(tasks.largestOverCap, length);
    }
  }

  private list(split: SplitCursor, files: number): void {
    const { load } = this;
    const { largest } = this.tasks;
    let part = 0;
    while (split.partFile(part) !== load.file) part++;
    const place = largest.findLastIndex(({ bytes }) => bytes >= load.bytes) + 1;
    const { bytes, rows, file, unitBytes } = load;
    largest.splice(place, 0, { bytes, rows, file, unitBytes, files, start: split.partStart(part) });
    if (largest.length > LISTED_TASKS) largest.pop();
    if (largest.length === LISTED_TASKS) this.listedAbove = largest[LISTED_TASKS - 1].bytes;
  }

  /** Corrects `load` by the layouts of the split's files. */
  private addRows(split: SplitCursor, units: UnitTable, rows: RowFigures): void {
    const { load } = this;
    load.bytes = load.rows = load.unitBytes = 0;
    for (let part = 0, most = 0; part < split.partCount; part++) {
      const file = split.partFile(part);
      const length = split.partLength(part);
      const owned = units.ownedBy(file, split.partStart(part), length);
      const bytes = owned?.bytes ?? length;
      load.bytes += bytes;
      load.rows += owned?.rows ?? (length === 0 ? 0 : NaN);
      if (bytes <= most) continue;
      most = bytes;
      load.file = file;
      load.unitBytes = owned?.largest ?? 0;
    }
    rows.sizes.add(load.bytes);
    if (Number.isNaN(load.rows)) return;
    rows.tasks++;
    rows.total += load.rows;
    if (load.rows > rows.fullest.rows) Object.assign(rows.fullest, load);
    if (load.rows > 0 || split.length === 0) return;
    rows.emptyTasks++;
    rows.leavesEmpty[load.file] = 1;
  }
}

// What each directory holds and costs. Directories are numbers and their figures are columns; only those that are
// shown become objects.
import { NONE, type DirectoryTable } from "../core/inventory/directories.js";
import type { Inventory } from "../core/inventory/inventory.js";
import type { SplitPlan } from "../core/plan/split-plan.js";
import { formatBytes, formatCount, plural } from "../core/support/format.js";
import type { UnitTable } from "../core/units/unit-table.js";
import { COMPACT_CURE, FILE_OPEN_SECONDS, MANY_TASKS, TINY_TASK_BYTES } from "./cures.js";
import type { Finding } from "./finding.js";
import { best, indexesWhere, medianOf } from "./selection.js";
import { CROWD, merit, OwnerVote } from "./small-files.js";

/** A directory that holds input, or with `--depth` one that stands for those below it. */
export interface SurveyedDirectory {
  readonly path: string;
  readonly files: number;
  readonly bytes: number;
  readonly medianBytes: number;
  /** The files under a quarter of the size that a compaction aims at. */
  readonly smallFiles: number;
  /** The tasks that read from it. A packed task that reads from several directories counts in each. */
  readonly tasks: number;
  /** The same, once its small files have been joined. */
  readonly tasksIfCompacted: number;
  readonly bytesToRewrite: number;
  /** Null unless the layout of each of its files was read. */
  readonly rows: number | null;
  /** When its newest file was modified, in ISO 8601. Null if the listing does not tell; likewise `owner`. */
  readonly modified: string | null;
  /** Who owns most of its small files or, if it has none, most of its files. */
  readonly owner: string | null;
}

const NAMED_DIRECTORIES = 3;

/** The tasks that read from each directory. */
export class TaskCounts {
  /** By row. A packed task that reads from several rows counts in each. */
  readonly tasks: Float64Array;
  /** By directory. A packed task is shared out by bytes, so that it counts once. */
  readonly shares: Float64Array;
  tinyTasks = 0;
  private readonly lastTask: Uint32Array;
  private task = 0;

  /** `rowOf` gives, by directory, the one in whose row it counts. */
  constructor(private readonly rowOf: Int32Array) {
    this.tasks = new Float64Array(rowOf.length);
    this.shares = new Float64Array(rowOf.length);
    this.lastTask = new Uint32Array(rowOf.length);
  }

  addCounts({ tasks, shares, tinyTasks }: TaskCounts): void {
    this.tinyTasks += tinyTasks;
    for (let at = 0; at < tasks.length; at++) {
      this.tasks[at] += tasks[at];
      this.shares[at] += shares[at];
    }
  }

  /** `directoryOf` is by file of the plan. */
  add(plan: SplitPlan, directoryOf: Int32Array): void {
    const { rowOf, tasks, shares, lastTask } = this;
    for (const split = plan.cursor("listing"); split.next();) {
      const { length, partCount } = split;
      const task = ++this.task;
      if (length < TINY_TASK_BYTES) this.tinyTasks++;
      for (let part = 0; part < partCount; part++) {
        const directory = directoryOf[split.partFile(part)];
        const row = rowOf[directory];
        if (lastTask[row] !== task) tasks[row]++;
        lastTask[row] = task;
        shares[directory] += length > 0 ? split.partLength(part) / length : 1 / partCount;
      }
    }
  }
}

/** The files that rows are made of. */
export interface ListedFiles {
  readonly inventory: Inventory;
  readonly directories: DirectoryTable;
  /** By file: its directory, or NONE if it counts nowhere. */
  readonly directoryOf: Int32Array;
  readonly units?: UnitTable;
}

export class DirectoryFigures {
  // By directory, of its own files alone.
  readonly files: Uint32Array;
  readonly bytes: Float64Array;
  readonly smallFiles: Uint32Array;
  readonly smallBytes: Float64Array;
  readonly bytesToRewrite: Float64Array;
  readonly now: TaskCounts;
  readonly compacted: TaskCounts;

  /** Without `rowOf`, each directory is a row. */
  constructor(
    readonly listed: ListedFiles,
    readonly smallBelow: number,
    readonly rowOf: Int32Array = new Int32Array(listed.directories.count).map((_, directory) => directory),
  ) {
    [this.files, this.smallFiles] = [0, 1].map(() => new Uint32Array(rowOf.length));
    [this.bytes, this.smallBytes, this.bytesToRewrite] = [0, 1, 2].map(() => new Float64Array(rowOf.length));
    this.now = new TaskCounts(rowOf);
    this.compacted = new TaskCounts(rowOf);
  }

  addFiles(lengths: Float64Array, directoryOf: Int32Array): void {
    const { files, bytes, smallFiles, smallBytes, smallBelow } = this;
    for (let file = 0; file < lengths.length; file++) {
      const directory = directoryOf[file];
      const length = lengths[file];
      files[directory]++;
      bytes[directory] += length;
      if (length >= smallBelow) continue;
      smallFiles[directory]++;
      smallBytes[directory] += length;
    }
  }

  /** Names the directories that are full of small files. A packer hides their cost in tasks, but not in opens. */
  crowdFindings(isExempt: (directory: number) => boolean): Finding[] {
    const { files, bytes } = this;
    const crowded = indexesWhere(
      files.length,
      (at) => files[at] >= CROWD && bytes[at] < files[at] * TINY_TASK_BYTES && !isExempt(at),
    );
    const sum = (column: ArrayLike<number>): number => crowded.reduce((total, at) => total + column[at], 0);
    const figures = { directories: crowded.length, files: sum(files), bytes: sum(bytes) };
    if (figures.files < MANY_TASKS) return [];
    const all = files.reduce((total, count) => total + count, 0);
    const worst = [...best(crowded, NAMED_DIRECTORIES, (a, b) => files[b] - files[a] || a - b)];
    const paths = worst.map((directory) => this.listed.directories.pathOf(directory));
    const named = paths.map((path, at) => `${path} (${plural(files[worst[at]], "file")})`);
    const rest =
      crowded.length > paths.length ? ` and ${formatCount(crowded.length - paths.length)} more` : "";
    return [
      {
        code: "SMALL_FILES",
        severity: figures.files >= all / 4 ? "warning" : "info",
        message:
          `${formatCount(figures.files)} of ${plural(all, "file")}, with a mean size of ${formatBytes(figures.bytes / figures.files)}, ` +
          `lie in ${plural(crowded.length, "directory", "directories")}: ${named.join(", ")}${rest}.`,
        cure: COMPACT_CURE,
        cost: (figures.files - crowded.length) * FILE_OPEN_SECONDS,
        figures,
        paths,
      },
    ];
  }
}

/** The figures of directories, added up into their rows. */
export class DirectoryRows {
  /** The directories that have a row, in listing order. */
  readonly all: Uint32Array;
  // By row.
  private readonly files: Float64Array;
  private readonly bytes: Float64Array;
  private readonly smallFiles: Float64Array;
  private readonly bytesToRewrite: Float64Array;
  private readonly merits: Float64Array;

  constructor(private readonly figures: DirectoryFigures) {
    const { rowOf, now, compacted } = figures;
    const byRow = (column: ArrayLike<number>): Float64Array => {
      const sums = new Float64Array(rowOf.length);
      for (let directory = 0; directory < sums.length; directory++)
        sums[rowOf[directory]] += column[directory];
      return sums;
    };
    this.files = byRow(figures.files);
    this.bytes = byRow(figures.bytes);
    this.smallFiles = byRow(figures.smallFiles);
    this.bytesToRewrite = byRow(figures.bytesToRewrite);
    const after = byRow(compacted.shares);
    this.merits = byRow(now.shares).map((shares, row) => {
      const bytes = this.bytesToRewrite[row];
      // Its neighbours' compaction can change a directory's share, but is no reason to compact it.
      const isRewritten = this.smallFiles[row] > 1 && compacted.tasks[row] < now.tasks[row];
      return isRewritten ? merit(shares - after[row], bytes) : 0;
    });
    this.all = indexesWhere(rowOf.length, (row) => this.files[row] > 0);
  }

  /** At most `top` rows: first what saves most for least, and of equals the one with most small files. */
  worst(top: number): Uint32Array {
    const { merits, smallFiles, files } = this;
    return best(
      this.all,
      top,
      (a, b) => merits[b] - merits[a] || smallFiles[b] - smallFiles[a] || files[b] - files[a] || a - b,
    );
  }

  /** Those of the `top` worst whose compaction would save a task. */
  worthCompacting(top: number): Uint32Array {
    return this.worst(top).filter((row) => this.merits[row] > 0);
  }

  /** These rows, in their order. It takes one pass over the files, however many the rows are. */
  *describe(chosen: Uint32Array): Generator<SurveyedDirectory> {
    const { listed, rowOf, now, compacted, smallBelow } = this.figures;
    const { inventory, directories, directoryOf, units } = listed;
    // The files of the chosen rows, row after row. A log may count files that were not listed, so some room is spare.
    const next = new Int32Array(rowOf.length).fill(NONE);
    let total = 0;
    for (const row of chosen) next[row] = (total += this.files[row]) - this.files[row];
    const members = new Uint32Array(total);
    for (let file = 0; total > 0 && file < directoryOf.length; file++) {
      const row = directoryOf[file] === NONE ? NONE : rowOf[directoryOf[file]];
      if (row !== NONE && next[row] !== NONE) members[next[row]++] = file;
    }
    const sizes = new Float64Array(chosen.reduce((most, row) => Math.max(most, this.files[row]), 0));
    const vote = new OwnerVote(inventory.owners);
    let first = 0;
    for (const row of chosen) {
      const [files, count] = [this.files[row], next[row] - first];
      let [newest, rows] = [-Infinity, units && count === files ? 0 : NaN];
      for (let index = 0; index < count; index++) {
        const file = members[first + index];
        const length = (sizes[index] = inventory.length(file));
        newest = Math.max(newest, inventory.modificationTime(file) ?? -Infinity);
        vote.add(inventory.fact("owner", file), length < smallBelow);
        if (units) rows += units.rowsIn(file, 0, length);
      }
      first += files;
      yield {
        path: directories.pathOf(row),
        files,
        bytes: this.bytes[row],
        medianBytes: count > 0 ? medianOf(sizes, count) : Math.floor(this.bytes[row] / files),
        smallFiles: this.smallFiles[row],
        tasks: now.tasks[row],
        tasksIfCompacted: compacted.tasks[row],
        bytesToRewrite: this.bytesToRewrite[row],
        rows: Number.isNaN(rows) ? null : rows,
        modified: newest === -Infinity ? null : new Date(newest).toJSON(),
        owner: vote.close(),
      };
    }
  }
}

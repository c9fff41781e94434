// Which directories cost the most tasks for their bytes. Directories are numbers and their figures are columns;
// only those that are shown become objects.
import { NONE, type DirectoryTable } from "../inventory/directories.js";
import type { InputRoot } from "../plan/planner.js";
import { blockSizes as blockSizesIn } from "../plan/planners/planner-parts.js";
import { formatBytes, formatCount, plural } from "../support/format.js";
import type { Analysis } from "./analysis.js";
import { COMPACT_CURE, FILE_OPEN_SECONDS, MANY_TASKS, TINY_TASK_BYTES } from "./cures.js";
import type { Finding } from "./finding.js";

/** A directory that holds input, or with `--depth` one that stands for those below it. */
export interface SurveyedDirectory {
  readonly path: string;
  readonly files: number;
  readonly bytes: number;
  readonly medianBytes: number;
  /** The tasks that read from it. A packed task that reads from several directories counts in each. */
  readonly tasks: number;
  /** The tasks that it would take, at the same split size, if its bytes were one splittable file. */
  readonly tasksIfCompacted: number;
  /** Null unless the layout of each of its files was read. */
  readonly rows: number | null;
  /** When its newest file was modified, in ISO 8601, and who owns that file. Null if the listing does not tell. */
  readonly modified: string | null;
  readonly owner: string | null;
}

/** How far below the input paths directories are kept apart. */
export interface SurveyDepth {
  readonly levels: number;
  /** What the input paths matched. Without them, levels count from the root of the file system. */
  readonly roots?: readonly InputRoot[];
}

/** The last split of a file may run this much over the split size. */
const SLOP = 1.1;
/** A directory with fewer files is not worth a compaction, however small they are. */
const CROWD = 8;
const NAMED_DIRECTORIES = 3;
/** A sum of fractions may pass a whole number by this much. */
const ROUNDING = 1e-9;

export class Survey {
  /** The directories that have a row, in listing order. */
  readonly listed: Uint32Array;
  // These five are indexed by directory.
  private readonly files: Uint32Array;
  private readonly bytes: Float64Array;
  private readonly tasks: Float64Array;
  /** As `tasks`, but a packed task is shared out among its directories by their bytes, so that it counts once. */
  private readonly shares: Float64Array;
  /** Under a packing planner it has a fraction, since a file's last task would be shared too. */
  private readonly tasksIfCompacted: Float64Array;
  /** By file: the directory in whose row it counts. */
  private readonly rowOf: Uint32Array;
  /** The directories that are full of small files, whatever the depth. */
  private readonly crowded: { directories: number; files: number; bytes: number; worst: number[] };
  private readonly crowdedFiles: Uint32Array;

  constructor(
    private readonly analysis: Analysis,
    private readonly directories: DirectoryTable,
    depth?: SurveyDepth,
  ) {
    const { count } = directories;
    this.files = new Uint32Array(count);
    [this.bytes, this.tasks, this.tasksIfCompacted] = [0, 1, 2].map(() => new Float64Array(count));
    const { packed } = analysis.plan;
    this.shares = packed ? new Float64Array(count) : this.tasks;
    this.rowOf = directories.ofFiles();
    const blockSizes = this.addFiles();
    const offLimits = offLimitsIn(directories, analysis);
    this.crowdedFiles = this.files.map((files, directory) =>
      !offLimits[directory] && files >= CROWD && this.bytes[directory] < files * TINY_TASK_BYTES ? files : 0,
    );
    this.crowded = this.findCrowded();
    if (packed) this.packCompacted(blockSizes);
    else this.cutCompacted(blockSizes);
    offLimits.forEach((isOffLimits, directory) => {
      if (isOffLimits) this.tasksIfCompacted[directory] = this.tasks[directory];
    });
    if (depth !== undefined) this.addUp(rowsAtDepth(directories, depth));
    if (packed) this.countPackedTasks();
    this.listed = indexesOf(this.files);
  }

  /** The tasks that compacting every directory would save. Those that it would cut into more do not count. */
  get tasksSaved(): number {
    return this.listed.reduce((sum, directory) => sum + Math.max(0, this.saved(directory)), 0);
  }

  /** Those of the `top` worst directories whose compaction would save a task. */
  worthCompacting(top: number): Uint32Array {
    return this.worst(top).filter((directory) => this.files[directory] > 1 && this.saved(directory) > 0);
  }

  /** At most `top` directories: the most tasks saved first, and of equals the one with most files. */
  worst(top: number): Uint32Array {
    const { files } = this;
    return best(this.listed, top, (a, b) => this.saved(b) - this.saved(a) || files[b] - files[a] || a - b);
  }

  /** At most `top` directories: the most files first. */
  fullest(top: number): Uint32Array {
    return best(this.listed, top, (a, b) => this.files[b] - this.files[a] || a - b);
  }

  /** The rows of these directories, in their order. It takes one pass over the files, however many they are. */
  *describe(chosen: Uint32Array): Generator<SurveyedDirectory> {
    const { plan, lengths, units } = this.analysis;
    const { inventory } = plan;
    const { rowOf, files } = this;
    // The files of the chosen directories, sorted by directory. `next` ends up at the end of each one's files.
    const next = new Int32Array(files.length).fill(NONE);
    let total = 0;
    for (const directory of chosen) next[directory] = (total += files[directory]) - files[directory];
    const members = new Uint32Array(total);
    for (let file = 0; total > 0 && file < rowOf.length; file++) {
      if (next[rowOf[file]] !== NONE) members[next[rowOf[file]]++] = file;
    }
    const sizes = new Float64Array(chosen.reduce((most, directory) => Math.max(most, files[directory]), 0));
    for (const directory of chosen) {
      const first = next[directory] - files[directory];
      let [newest, newestTime, rows] = [members[first], -Infinity, units ? 0 : NaN];
      for (let index = 0; index < files[directory]; index++) {
        const file = members[first + index];
        const time = inventory.modificationTime(file) ?? -Infinity;
        if (time > newestTime) [newest, newestTime] = [file, time];
        sizes[index] = lengths[file];
        if (units) rows += units.rowsIn(file, 0, lengths[file]);
      }
      yield {
        path: this.directories.pathOf(directory),
        files: files[directory],
        bytes: this.bytes[directory],
        medianBytes: medianOf(sizes, files[directory]),
        tasks: this.tasks[directory],
        tasksIfCompacted:
          Math.ceil(this.tasksIfCompacted[directory] - ROUNDING) || Math.min(1, this.tasks[directory]),
        rows: Number.isNaN(rows) ? null : rows,
        modified: newestTime === -Infinity ? null : new Date(newestTime).toJSON(),
        owner: inventory.owner(newest) ?? null,
      };
    }
  }

  /** Names the directories that are full of small files. A packer hides their cost in tasks, but not in opens. */
  findings(): Finding[] {
    const { directories, files, bytes, worst } = this.crowded;
    if (files < MANY_TASKS) return [];
    const all = this.analysis.lengths.length;
    const paths = worst.map((directory) => this.directories.pathOf(directory));
    const named = paths.map((path, at) => `${path} (${plural(this.crowdedFiles[worst[at]], "file")})`);
    const rest = directories > paths.length ? ` and ${formatCount(directories - paths.length)} more` : "";
    return [
      {
        code: "SMALL_FILES",
        severity: files >= all / 4 ? "warning" : "info",
        message:
          `${formatCount(files)} of ${plural(all, "file")}, with a mean size of ${formatBytes(bytes / files)}, ` +
          `lie in ${plural(directories, "directory", "directories")}: ${named.join(", ")}${rest}.`,
        cure: COMPACT_CURE,
        cost: (files - directories) * FILE_OPEN_SECONDS,
        figures: { directories, files, bytes },
        paths,
      },
    ];
  }

  private saved(directory: number): number {
    const estimate = Math.round(this.shares[directory] - this.tasksIfCompacted[directory]);
    // However few its bytes, a directory keeps one task.
    return Math.min(estimate, Math.max(0, this.tasks[directory] - 1));
  }

  /** Returns the largest block size in each directory, which a compacted file is taken to have. */
  private addFiles(): Float64Array {
    const { plan, lengths, pieces } = this.analysis;
    const { rowOf, files, bytes, tasks } = this;
    const { inventory } = plan;
    const { kinds, largest } = blockSizesIn(inventory);
    const blockSizes = new Float64Array(files.length).fill(kinds === 1 ? largest : 0);
    for (let file = 0; file < rowOf.length; file++) {
      const directory = rowOf[file];
      files[directory]++;
      bytes[directory] += lengths[file];
      tasks[directory] += pieces[file];
      if (kinds > 1) blockSizes[directory] = Math.max(blockSizes[directory], inventory.blockSize(file));
    }
    return blockSizes;
  }

  private findCrowded(): Survey["crowded"] {
    const { crowdedFiles } = this;
    const crowded = indexesOf(crowdedFiles);
    return {
      directories: crowded.length,
      files: crowded.reduce((sum, directory) => sum + crowdedFiles[directory], 0),
      bytes: crowded.reduce((sum, directory) => sum + this.bytes[directory], 0),
      worst: [...best(crowded, NAMED_DIRECTORIES, (a, b) => crowdedFiles[b] - crowdedFiles[a] || a - b)],
    };
  }

  /** Cuts each directory's bytes as FileInputFormat cuts one file. */
  private cutCompacted(blockSizes: Float64Array): void {
    const { sizeFor } = this.analysis.sizing;
    for (let directory = 0; directory < blockSizes.length; directory++) {
      if (this.tasks[directory] === 0) continue;
      const splits = this.bytes[directory] / sizeFor(blockSizes[directory]);
      this.tasksIfCompacted[directory] = splits > SLOP ? Math.ceil(splits - SLOP) + 1 : 1;
    }
  }

  private packCompacted(blockSizes: Float64Array): void {
    const { sizeFor, filledTo = sizeFor } = this.analysis.sizing;
    for (let directory = 0; directory < blockSizes.length; directory++) {
      if (this.bytes[directory] > 0)
        this.tasksIfCompacted[directory] = this.bytes[directory] / filledTo(blockSizes[directory]);
    }
  }

  /** Moves the figures of each directory into the row that stands for it. */
  private addUp(rowOfDirectory: Int32Array): void {
    for (const column of [this.files, this.bytes, this.tasks, this.tasksIfCompacted]) {
      rowOfDirectory.forEach((row, directory) => {
        if (row === directory) return;
        column[row] += column[directory];
        column[directory] = 0;
      });
    }
    const { rowOf } = this;
    for (let file = 0; file < rowOf.length; file++) rowOf[file] = rowOfDirectory[rowOf[file]];
  }

  private countPackedTasks(): void {
    const { plan, sizing } = this.analysis;
    const { rowOf, tasks, shares } = this;
    const lastTask = new Uint32Array(tasks.length);
    tasks.fill(0);
    for (let split = plan.cursor(), task = 1; split.next(); task++) {
      const { length, partCount } = split;
      for (let part = 0; part < partCount; part++) {
        const directory = rowOf[split.partFile(part)];
        if (lastTask[directory] !== task) tasks[directory]++;
        lastTask[directory] = task;
        shares[directory] += length > 0 ? split.partLength(part) / length : 1 / partCount;
      }
    }
    // With no cap, it is the hosts that decide the tasks, and not the files.
    if (sizing.cap === Infinity) {
      shares.set(tasks);
      this.tasksIfCompacted.set(tasks);
    }
  }
}

/** By directory: 1 in a managed table or under a hidden name, where no file may be changed by hand. */
function offLimitsIn(directories: DirectoryTable, { plan }: Analysis): Uint8Array {
  const marks = new Uint8Array(directories.count);
  for (const { path } of plan.managedTables) marks[directories.find(path)] = 1;
  for (let directory = 0; directory < marks.length; directory++) {
    const isHidden = "_.".includes(String.fromCharCode(directories.initial(directory)));
    if (isHidden || marks[directories.parent(directory)]) marks[directory] = 1;
  }
  return marks;
}

/** By directory: itself, or its ancestor that lies `levels` below the nearest input path. */
function rowsAtDepth(directories: DirectoryTable, { levels, roots }: SurveyDepth): Int32Array {
  const levelOf = new Int32Array(directories.count).fill(NONE);
  const tops =
    roots?.map(({ path, isFile }) => (isFile ? NONE : directories.find(path))) ?? directories.roots;
  for (const top of tops) if (top !== NONE) levelOf[top] = 0;
  const rows = new Int32Array(directories.count);
  for (let directory = 0; directory < rows.length; directory++) {
    const parent = directories.parent(directory);
    if (levelOf[directory] === NONE && parent !== NONE && levelOf[parent] !== NONE) {
      levelOf[directory] = levelOf[parent] + 1;
    }
    rows[directory] = levelOf[directory] > levels ? rows[parent] : directory;
  }
  return rows;
}

/** The places of the counts that are not 0. */
function indexesOf(counts: Uint32Array): Uint32Array {
  const indexes = new Uint32Array(counts.length);
  let found = 0;
  for (let index = 0; index < counts.length; index++) if (counts[index] > 0) indexes[found++] = index;
  return indexes.subarray(0, found);
}

/** The first `top` items in the order of `compare`, without sorting the others. */
function best(items: Uint32Array, top: number, compare: (a: number, b: number) => number): Uint32Array {
  if (2 * top >= items.length) return items.toSorted(compare).subarray(0, top);
  // Each time the buffer fills, its better half is kept, and an item must beat the last of those to get in.
  const buffer = new Uint32Array(2 * top);
  let [length, hasBar] = [0, false];
  for (let index = 0; index < items.length; index++) {
    if (hasBar && compare(items[index], buffer[top - 1]) > 0) continue;
    buffer[length++] = items[index];
    if (length < buffer.length) continue;
    buffer.sort(compare);
    [length, hasBar] = [top, true];
  }
  return buffer.subarray(0, length).sort(compare).subarray(0, top);
}

/** Of the first `count` values, which it reorders; rounded down. It is Hoare's selection, in linear time. */
function medianOf(values: Float64Array, count: number): number {
  const middle = count >> 1;
  for (let low = 0, high = count - 1; low < high;) {
    const pivot = values[low + Math.floor(Math.random() * (high - low))];
    let [left, right] = [low, high];
    while (left <= right) {
      while (values[left] < pivot) left++;
      while (values[right] > pivot) right--;
      if (left > right) break;
      const value = values[left];
      values[left++] = values[right];
      values[right--] = value;
    }
    if (right < middle) low = left;
    if (left > middle) high = right;
  }
  let below = count % 2 === 1 ? values[middle] : 0;
  for (let index = 0; index < middle; index++) below = Math.max(below, values[index]);
  return Math.floor((below + values[middle]) / 2);
}

import type { Attachments, Inventory } from "../inventory/inventory.js";
import { SplitwrightError } from "../support/errors.js";
import {
  decidingOffset,
  FILE_FORMATS,
  type ColumnWeight,
  type FileUnits,
  type LayoutFault,
  type FileFormat,
} from "./file-units.js";

/** A file whose units could not be read. */
export interface LayoutProblem {
  /** A row of the inventory. */
  readonly file: number;
  readonly format: FileFormat | undefined;
  readonly fault: LayoutFault;
  readonly reason: string;
}

/** The units that one range of a file owns: those from `first` up to but not including `end`. */
export interface OwnedUnits {
  readonly first: number;
  readonly end: number;
  readonly rows: number;
  readonly bytes: number;
  /** The bytes of the largest of them. */
  readonly largest: number;
}

/** What is known of a file. A table format whose units were read is `KNOWN` plus its place in FILE_FORMATS. */
const UNOPENED = 0;
const NO_TABLE = 1;
const KNOWN = 16;
const FORMAT_ONLY = 32;

const ATTACHMENTS = ["units.states", "units.counts", "units.numbers", "units.problems"];
/** Early snapshots lack these two. */
const DATA_STARTS = "units.dataStarts";
const WEIGHTS = "units.weights";

/** The units of an inventory's files, by row. Files that were not opened, or are no table files, have none. */
export class UnitTable {
  readonly problems: LayoutProblem[] = [];
  /** How many files were found to have a table format, and how many of those have known units. */
  tableFiles = 0;
  knownFiles = 0;
  private readonly states: Uint8Array;
  private readonly firstUnit: Uint32Array;
  private readonly unitCounts: Uint32Array;
  private starts: Float64Array = new Float64Array(0);
  private lengths: Float64Array = new Float64Array(0);
  private rows: Float64Array = new Float64Array(0);
  private dataStarts: Float64Array = new Float64Array(0);
  private unitCount = 0;
  /** Two numbers for each file, once one has any: the sums of `values` and of `containers`, or NaN. */
  private weights?: Float64Array;
  /** Those of `weighedColumns` that no file has shown so far. */
  readonly unseenColumns: Set<string>;
  private goesByData = false;

  constructor(
    readonly fileCount: number,
    /** Whether the files to open were a sample. */
    readonly isSample: boolean = false,
    /** The ORC columns that `weightOf` counts, in lower case; all by default. */
    readonly weighedColumns?: readonly string[],
  ) {
    this.unseenColumns = new Set(weighedColumns);
    this.states = new Uint8Array(fileCount);
    this.firstUnit = new Uint32Array(fileCount);
    this.unitCounts = new Uint32Array(fileCount);
  }

  /** The layouts that a snapshot kept for these files, if it kept any. */
  static keptWith(inventory: Inventory): UnitTable | undefined {
    const { attachments, fileCount } = inventory.source;
    if (!ATTACHMENTS.every((name) => name in attachments)) return undefined;
    const [states, counts, numbers, problems] = ATTACHMENTS.map((name) => attachments[name]);
    const damaged = (): SplitwrightError =>
      new SplitwrightError("DAMAGED_SNAPSHOT", "the layouts in the snapshot do not fit its files.", {
        cure: "Take the snapshot again.",
      });
    if (states.length !== fileCount || counts.length !== 4 * fileCount) throw damaged();
    // Copies, because an attachment may begin at any byte.
    const unitCounts = new Uint32Array(new Uint8Array(counts).buffer);
    const firstUnit = new Float64Array(fileCount + 1);
    unitCounts.forEach((count, file) => (firstUnit[file + 1] = firstUnit[file] + count));
    const total = firstUnit[fileCount];
    const doubles = (bytes: Uint8Array, count: number): Float64Array => {
      if (bytes.length !== 8 * count) throw damaged();
      return new Float64Array(new Uint8Array(bytes).buffer);
    };
    const columns = doubles(numbers, 3 * total);
    const weights = attachments[WEIGHTS] && doubles(attachments[WEIGHTS], 2 * fileCount);
    const problemList: LayoutProblem[] = JSON.parse(new TextDecoder().decode(problems));
    const problemOf = new Map(problemList.map((problem) => [problem.file, problem]));

    const table = new UnitTable(inventory.fileCount);
    [table.starts, table.lengths, table.rows] = [0, 1, 2].map((at) =>
      columns.subarray(at * total, (at + 1) * total),
    );
    table.dataStarts = attachments[DATA_STARTS] ? doubles(attachments[DATA_STARTS], total) : table.starts;
    table.unitCount = total;
    for (let file = 0; file < inventory.fileCount; file++) {
      const kept = inventory.sourceFile(file);
      table.states[file] = states[kept];
      table.firstUnit[file] = firstUnit[kept];
      table.unitCounts[file] = unitCounts[kept];
      if (weights) table.setWeight(file, weights[2 * kept], weights[2 * kept + 1]);
      if (table.formatOf(file) !== undefined) table.tableFiles++;
      if (table.isKnown(file)) table.knownFiles++;
      const problem = problemOf.get(kept);
      if (problem !== undefined) table.problems.push({ ...problem, file });
    }
    return table;
  }

  /** What a snapshot keeps; docs/inventories.md describes it. Units go in the order of their files. */
  toAttachments(): Attachments {
    const { firstUnit, unitCounts } = this;
    const total = unitCounts.reduce((sum, count) => sum + count, 0);
    const numbers = new Float64Array(4 * total);
    let at = 0;
    for (const column of [this.starts, this.lengths, this.rows, this.dataStarts]) {
      unitCounts.forEach((count, file) => {
        for (let unit = 0; unit < count; unit++) numbers[at++] = column[firstUnit[file] + unit];
      });
    }
    const parts = [
      this.states,
      new Uint8Array(unitCounts.buffer),
      new Uint8Array(numbers.buffer, 0, 3 * 8 * total),
      new TextEncoder().encode(JSON.stringify(this.problems)),
    ];
    return {
      ...Object.fromEntries(ATTACHMENTS.map((name, index) => [name, parts[index]])),
      [DATA_STARTS]: new Uint8Array(numbers.buffer, 3 * 8 * total),
      ...(this.weights && { [WEIGHTS]: new Uint8Array(this.weights.buffer) }),
    };
  }

  /** The same units for Hive, whose Parquet reader gives a row group to the split that holds its first data page. */
  asHiveReads(): UnitTable {
    return Object.assign(new UnitTable(0), this, { goesByData: true });
  }

  /** Records what opening a file showed: its units, only its format, or that it has no table format. */
  set(file: number, found: FileUnits | FileFormat | undefined): void {
    if (found !== undefined) this.tableFiles++;
    if (typeof found !== "object") {
      this.states[file] = found === undefined ? NO_TABLE : FORMAT_ONLY + FILE_FORMATS.indexOf(found);
      return;
    }
    const first = this.unitCount;
    this.unitCount += found.starts.length;
    for (const column of ["starts", "lengths", "rows", "dataStarts"] as const) {
      if (this.unitCount > this[column].length) {
        const grown = new Float64Array(2 * this.unitCount);
        grown.set(this[column]);
        this[column] = grown;
      }
      this[column].set(found[column], first);
    }
    this.states[file] = KNOWN + FILE_FORMATS.indexOf(found.format);
    this.firstUnit[file] = first;
    this.unitCounts[file] = found.starts.length;
    this.knownFiles++;
    if (found.columns !== undefined) this.weigh(file, found.columns);
  }

  private weigh(file: number, columns: readonly ColumnWeight[]): void {
    let [values, containers] = [0, 0];
    for (const column of columns) {
      if (column.name !== undefined && this.weighedColumns?.includes(column.name) === false) continue;
      this.unseenColumns.delete(column.name ?? "");
      values += column.values;
      containers += column.containers;
    }
    this.setWeight(file, values, containers);
  }

  private setWeight(file: number, values: number, containers: number): void {
    (this.weights ??= new Float64Array(2 * this.fileCount).fill(NaN)).set([values, containers], 2 * file);
  }

  /** What the weighed columns of an ORC file would fill in memory; NaN if that is not known. */
  weightOf(file: number, withContainers: boolean): number {
    const { weights } = this;
    return weights === undefined ? NaN : weights[2 * file] + (withContainers ? weights[2 * file + 1] : 0);
  }

  setProblem(problem: LayoutProblem): void {
    this.set(problem.file, problem.format);
    this.problems.push(problem);
  }

  /** Whether a file that was opened has no table format. */
  showsText(): boolean {
    return this.states.includes(NO_TABLE);
  }

  isOpened(file: number): boolean {
    return this.states[file] !== UNOPENED;
  }

  isKnown(file: number): boolean {
    return (this.states[file] & KNOWN) !== 0;
  }

  formatOf(file: number): FileFormat | undefined {
    return this.states[file] < KNOWN ? undefined : FILE_FORMATS[this.states[file] % KNOWN];
  }

  unitsOf(file: number): FileUnits | undefined {
    if (!this.isKnown(file)) return undefined;
    const first = this.firstUnit[file];
    const part = (column: Float64Array): Float64Array =>
      column.subarray(first, first + this.unitCounts[file]);
    const format = this.formatOf(file) as FileFormat;
    return {
      format,
      starts: part(this.starts),
      lengths: part(this.lengths),
      rows: part(this.rows),
      dataStarts: part(this.dataStarts),
    };
  }

  /** What the reader of a range of a file reads; undefined if the file's units are not known. */
  ownedBy(file: number, start: number, length: number): OwnedUnits | undefined {
    if (!this.isKnown(file)) return undefined;
    const [first, end] = [this.unitsBefore(file, start), this.unitsBefore(file, start + length)];
    let [rows, bytes, largest] = [0, 0, 0];
    for (let unit = this.firstUnit[file] + first; unit < this.firstUnit[file] + end; unit++) {
      rows += this.rows[unit];
      bytes += this.lengths[unit];
      largest = Math.max(largest, this.lengths[unit]);
    }
    return { first, end, rows, bytes, largest };
  }

  /** NaN if unknown, so that a sum over several ranges is unknown too. An empty range has no rows in any format. */
  rowsIn(file: number, start: number, length: number): number {
    return length === 0 ? 0 : (this.ownedBy(file, start, length)?.rows ?? NaN);
  }

  /** How many of a file's units have their deciding offset before `offset`. */
  private unitsBefore(file: number, offset: number): number {
    const format = this.formatOf(file) as FileFormat;
    const first = this.firstUnit[file];
    let [low, high] = [0, this.unitCounts[file]];
    while (low < high) {
      const middle = (low + high) >>> 1;
      const unit = first + middle;
      const deciding = this.goesByData
        ? this.dataStarts[unit]
        : decidingOffset(format, this.starts[unit], this.lengths[unit]);
      if (deciding < offset) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

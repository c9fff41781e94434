import type { AnyColumn, Column } from "./arena.js";
import { compactLastFile } from "./blocks.js";
import {
  finishSegment,
  fullness,
  isInUse,
  pad,
  padStarts,
  padValues,
  widen,
  type Segment,
} from "./columns.js";
import { SEGMENT_LIMITS } from "./limits.js";
import { machine } from "./machine.js";
import { COLUMN_NAMES, FIELDS, SCHEMA, type ColumnName, type FactName, type ListName } from "./schema.js";

const SLASH = 0x2f;
/** How many files are copied between two looks at a segment's limits. */
const STEP_FILES = 2 ** 12;
/** A view costs about as much as copying this many bytes one by one. */
const SHORT_COPY = 96;

/** Appends rows to a segment from TypeScript, as assembly/rows.ts does from the kernel. */
export class RowWriter {
  private readonly limits = Object.entries(SEGMENT_LIMITS) as [ColumnName, number][];
  private limited: { readonly column: AnyColumn; readonly limit: number }[] = [];
  private replicas?: AnyColumn;

  constructor(readonly columns: Segment) {}

  /** Asked before each file, so it keeps the limited columns at hand. */
  get isFull(): boolean {
    const { columns } = this;
    if (this.replicas !== columns.replicas) {
      this.replicas = columns.replicas;
      this.limited = this.limits.map(([name, limit]) => ({ column: columns[name], limit }));
    }
    const { limited } = this;
    for (let at = 0; at < limited.length; at++)
      if (limited[at].column.length >= limited[at].limit) return true;
    return false;
  }

  /** Gives the path of the file that the next `endFile` closes. */
  setPath(bytes: Uint8Array, start: number, end: number): void {
    let name = end;
    while (name > start && bytes[name - 1] !== SLASH) name--;
    this.setPrefix(bytes, start, name);
    this.setName(bytes, name, end);
  }

  /** Gives the directory, with its last slash, of the files that follow, and returns the number of that prefix. */
  setPrefix(bytes: Uint8Array, start: number, end: number): number {
    const { prefixBytes, prefixStart } = this.columns;
    const known = prefixBytes.array;
    let at = prefixBytes.length;
    if (prefixStart.length > 1 && at - prefixStart.array[prefixStart.length - 2] === end - start) {
      let left = end;
      while (left > start && known[--at] === bytes[left - 1]) left--;
      if (left === start) return prefixStart.length - 2;
    }
    appendText(prefixBytes, bytes, start, end);
    prefixStart.push(prefixBytes.length);
    return prefixStart.length - 2;
  }

  setName(bytes: Uint8Array, start: number, end: number): void {
    appendText(this.columns.fileNames, bytes, start, end);
  }

  /** Closes a file's path. Its blocks and facts may follow. */
  endFile(length: number, blockSize: number, flags: number): void {
    const { columns } = this;
    compactLastFile(columns);
    columns.fileLength.push(length);
    columns.filePrefix.push(columns.prefixStart.length - 2);
    columns.fileNameStart.push(columns.fileNames.length);
    columns.blockSize.push(blockSize);
    columns.fileFlags.push(flags);
    columns.blockCount.push(0);
  }

  setFact(name: FactName, row: number, value: number): void {
    const column = this.columns[name];
    const { absent } = SCHEMA[name];
    if (row >= column.length) {
      if (Object.is(value, absent)) return;
      padValues(column, row + 1, absent);
    }
    column.array[row] = value;
  }

  /** Appends to a list of the last file. */
  addToList(name: ListName, values: ArrayLike<number>): void {
    if (values.length === 0) return;
    const [column, starts] = [this.columns[name], this.columns[SCHEMA[name].starts]];
    padStarts(starts, this.columns.fileLength.length);
    column.append(values);
    starts.array[starts.length - 1] = column.length;
  }

  /** How many files the segment may have in all, before a decoder must stop for a new one. */
  filesAllowed(): number {
    return this.isFull ? this.columns.fileLength.length : SEGMENT_LIMITS.fileLength;
  }

  /** Returns a function that takes back all the files that are appended from now on. */
  mark(): () => void {
    const { columns } = this;
    compactLastFile(columns);
    const lengths = COLUMN_NAMES.map((name) => columns[name].length);
    return () => COLUMN_NAMES.forEach((name, index) => (columns[name].length = lengths[index]));
  }

  /** Copies rows of a finished segment, from `from` on, and says where it stopped: at `to`, or to look at its limits. */
  appendSome(source: Segment, from: number, to: number): number {
    const { columns } = this;
    let stop = Math.min(to, from + STEP_FILES, from + SEGMENT_LIMITS.fileLength - columns.fileLength.length);
    const room = stop > from + 1 ? 1 - fullness(columns) : 1;
    for (const { name, starts, per } of stop > from + 1 ? FIELDS : []) {
      if (starts === undefined || per || source[starts].length === 0) continue;
      const [first, most] = [source[starts].array, room * (SEGMENT_LIMITS[name] ?? Infinity)];
      while (stop > from + 1 && first[stop - 1] - first[from] > most) stop = from + ((stop - from) >> 1);
    }
    this.appendAll(source, from, stop);
    return stop;
  }

  /** As `appendSome`, whatever the limits. */
  appendAll(source: Segment, from: number, to: number): void {
    const { columns } = this;
    const files = columns.fileLength.length;
    for (const field of FIELDS) {
      const { name, starts } = field;
      if (field.per || !isInUse(source, field)) continue;
      pad(columns, field, files);
      if (source[name].type === field.widerType) widen(columns, field);
      if (starts === undefined) appendRange(columns[name], source[name], from, to);
      else {
        appendStarts(columns[starts], source[starts].array, from, to);
        appendRange(columns[name], source[name], source[starts].array[from], source[starts].array[to]);
      }
    }
    this.adoptPrefixes(source, files);
  }

  /** As `appendAll`, for rows that lie apart. It goes column by column, which spares each row a visit to every field. */
  appendRows(source: Segment, rows: Uint32Array): void {
    const { columns } = this;
    const files = columns.fileLength.length;
    for (const field of FIELDS) {
      const { name, starts } = field;
      if (field.per || !isInUse(source, field)) continue;
      pad(columns, field, files);
      if (source[name].type === field.widerType) widen(columns, field);
      if (starts === undefined) appendPicked(columns[name], source[name], rows);
      else appendPickedLists(columns[name], columns[starts], source[name], source[starts].array, rows);
    }
    this.adoptPrefixes(source, files);
  }

  /** The rows from `first` on were copied from `source`, and still name its prefixes. */
  private adoptPrefixes(source: Segment, first: number): void {
    const { filePrefix, fileLength } = this.columns;
    const prefixOf = filePrefix.array;
    const prefixStart = source.prefixStart.array;
    for (let row = first, last = -1, prefix = 0; row < fileLength.length; row++) {
      if (prefixOf[row] !== last) {
        last = prefixOf[row];
        prefix = this.setPrefix(source.prefixBytes.array, prefixStart[last], prefixStart[last + 1]);
      }
      prefixOf[row] = prefix;
    }
  }

  finish(): void {
    compactLastFile(this.columns);
    finishSegment(this.columns);
  }
}

function appendStarts(column: Column<Uint32Array>, starts: Uint32Array, from: number, to: number): void {
  let at = column.length;
  const target = column.extend(to - from);
  const shift = target[at - 1] - starts[from];
  while (from < to) target[at++] = starts[++from] + shift;
}

function appendRange(column: AnyColumn, source: AnyColumn, from: number, to: number): void {
  if (to === from + 1) column.push(source.array[from]);
  else if (to > from) column.append(source.array.subarray(from, to));
}

function appendPicked(column: AnyColumn, { array }: AnyColumn, rows: Uint32Array): void {
  const first = column.length;
  const target = column.extend(rows.length);
  for (let at = 0; at < rows.length; at++) target[first + at] = array[rows[at]];
}

function appendPickedLists(
  column: AnyColumn,
  starts: Column<Uint32Array>,
  { array }: AnyColumn,
  sourceStarts: Uint32Array,
  rows: Uint32Array,
): void {
  const firstEnd = starts.length;
  const ends = starts.extend(rows.length);
  let next = column.length;
  for (let at = 0, end = next; at < rows.length; at++) {
    ends[firstEnd + at] = end += sourceStarts[rows[at] + 1] - sourceStarts[rows[at]];
  }
  const target = column.extend(ends[starts.length - 1] - next);
  for (let at = 0; at < rows.length; at++) {
    for (let from = sourceStarts[rows[at]], to = sourceStarts[rows[at] + 1]; from < to;)
      target[next++] = array[from++];
  }
}

function appendText(column: Column<Uint8Array>, bytes: Uint8Array, from: number, to: number): void {
  let at = column.length;
  const target = column.extend(to - from);
  if (to - from > SHORT_COPY) machine.copy(target, at, bytes.subarray(from, to));
  else while (from < to) target[at++] = bytes[from++];
}

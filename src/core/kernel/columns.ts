import { Arena, type AnyColumn, type Column, type EngineName } from "./arena.js";
import { SEGMENT_LIMITS } from "./limits.js";
import { COLUMN_NAMES, FIELDS, type ColumnName, type Columns, type Field } from "./schema.js";

/** What the kernel needs of the places that hold replicas. */
export interface NodeTable {
  /** Host names and addresses, by name id. */
  readonly names: readonly string[];
  /** By node: the name id of its host, that of its address less the port, and its rack's id. */
  readonly hostOf: readonly number[];
  readonly addressOf: readonly number[];
  readonly rackOf: readonly number[];
}

/**
 * One segment of the table of files: the columns of the schema, in one arena. While a segment is written, an optional
 * column may be shorter than the others; afterwards it is empty or whole.
 */
export type Segment = Columns & { readonly arena: Arena; readonly nodes: NodeTable };

/** Consecutive files of an inventory that lie in one segment. The kernel works on one stretch at a time. */
export interface Stretch {
  readonly columns: Segment;
  /** The row of each file; absent if the files are all the rows, in order. */
  readonly rows?: Uint32Array;
  /** The inventory's number for the first of the files. The kernel counts them from 0. */
  readonly first: number;
  readonly count: number;
  /** In a selection: its source's number for the segment's first row. */
  readonly sourceFirst?: number;
}

/** Room for what the file that reaches a limit may add. */
const LAST_FILE_SHARE = 1.05;
/** Later files may have longer names, or more blocks, than the first. */
const FORECAST_MARGIN = 1.5;

export function newSegment(engine: EngineName, nodes: NodeTable): Segment {
  const arena = new Arena(engine);
  const ceilingOf = (name: ColumnName, isByRow: boolean) => (needed: number) => {
    const limit = isByRow ? SEGMENT_LIMITS.fileLength : (SEGMENT_LIMITS[name] ?? Infinity);
    return Math.ceil(Math.min(LAST_FILE_SHARE * limit, (FORECAST_MARGIN * needed) / fullness(segment)));
  };
  const columns = FIELDS.flatMap(({ name, type, starts, absent }): [string, AnyColumn][] => {
    const values = arena.column(type, 0, ceilingOf(name, starts === undefined));
    if (starts === undefined) return [[name, values]];
    const first = arena.column(Uint32Array, absent === undefined ? 1 : 0, ceilingOf(starts, true)).zero();
    return [
      [starts, first],
      [name, values],
    ];
  });
  const segment = Object.fromEntries([["arena", arena], ["nodes", nodes], ...columns]) as Segment;
  return segment;
}

/** A stretch of no files, for work that needs only an arena and the kernel. */
export function emptyStretch(engine: EngineName): Stretch {
  return {
    columns: newSegment(engine, { names: [], hostOf: [], addressOf: [], rackOf: [] }),
    first: 0,
    count: 0,
  };
}

/** From 0 for an empty segment to 1 or more for one that takes no further file. */
export function fullness(segment: Segment): number {
  let most = 0;
  for (const [name, limit] of Object.entries(SEGMENT_LIMITS))
    most = Math.max(most, segment[name as ColumnName].length / limit);
  return most;
}

/** Whether a column that may be optional has any rows. */
export function isInUse(segment: Segment, { name, starts, absent }: Field): boolean {
  return absent === undefined || segment[starts ?? name].length > 0;
}

/** Brings an optional column into use, and up to so many rows. */
export function pad(segment: Segment, { name, starts, absent }: Field, rows: number): void {
  if (starts) padStarts(segment[starts], rows);
  else padValues(segment[name], rows, absent ?? 0);
}

export function padValues(column: AnyColumn, rows: number, value: number): void {
  const from = column.length;
  if (rows === from + 1) column.push(value);
  else if (rows > from) column.extend(rows - from).fill(value, from, rows);
}

export function padStarts(starts: Column<Uint32Array>, rows: number): void {
  if (starts.length <= rows)
    padValues(starts, rows + 1, starts.length > 0 ? starts.array[starts.length - 1] : 0);
}

/** Gives a column its wider type. */
export function widen(segment: Segment, { name, widerType }: Field): void {
  const narrow: AnyColumn = segment[name];
  if (widerType === undefined || narrow.type === widerType) return;
  const wide = segment.arena.column(widerType, 0, narrow.ceiling);
  wide.append(narrow.view());
  narrow.release();
  Object.assign(segment, { [name]: wide });
}

/** Makes the optional columns empty or whole, and leaves to plans the room that was set aside for growth. */
export function finishSegment(segment: Segment): void {
  for (const field of FIELDS) {
    if (field.absent === undefined) continue;
    if (segment[field.name].length > 0) pad(segment, field, segment.fileLength.length);
    else if (field.starts) segment[field.starts].release();
  }
  for (const name of COLUMN_NAMES) segment[name].trim();
}

/** Calls `visit` for each range of neighbouring rows that a stretch is made of, in order. */
export function forEachRange({ rows, count }: Stretch, visit: (from: number, to: number) => void): void {
  if (rows === undefined) return count > 0 ? visit(0, count) : undefined;
  for (let start = 0, end = 1; start < count; start = end++) {
    while (end < count && rows[end] === rows[end - 1] + 1) end++;
    visit(rows[start], rows[end - 1] + 1);
  }
}

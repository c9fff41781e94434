import type { ArrayType, Column, NumberArray } from "./arena.js";

/** What every element of a column must be. A snapshot has to prove it, since the planners index without checking. */
export type ValueCheck = "any" | "size" | "number" | "text" | "prefix" | "owner" | "replica";

export interface ColumnSpec {
  readonly type: ArrayType<NumberArray>;
  /** Takes the place of `type` in a segment that has a value too large for it. */
  readonly widerType?: ArrayType<NumberArray>;
  /** What a row is; by default a file. */
  readonly per?: "prefix";
  /** Makes it a list for each row, and names a further column: row `i` owns `[starts[i], starts[i + 1])`. */
  readonly starts?: string;
  /** Makes it optional: it takes no room until a file has a value, and the others have this. Give 0 for a list. */
  readonly absent?: number;
  readonly check: ValueCheck;
}

/**
 * Every column of the table of files. Growing, copying, selecting, snapshots and the kernel's addresses all follow
 * from this, so a new fact about a file is one optional row here.
 */
export const SCHEMA = {
  /**
   * A path is a prefix and a name, both UTF-8 as the split files spell them. A prefix runs up to the last slash and
   * includes it. Neighbouring files of one directory share theirs.
   */
  prefixBytes: { type: Uint8Array, per: "prefix", starts: "prefixStart", check: "text" },
  filePrefix: { type: Uint32Array, check: "prefix" },
  fileNames: { type: Uint8Array, starts: "fileNameStart", check: "text" },
  fileLength: { type: Float64Array, check: "size" },
  blockSize: { type: Float64Array, check: "size" },
  /** Bits that have no meaning yet are never read. */
  fileFlags: { type: Uint8Array, check: "any" },

  /** Only blocks.ts knows what these three mean. */
  blockCount: { type: Uint32Array, check: "any" },
  blockList: { type: Float64Array, starts: "blockListStart", absent: 0, check: "size" },
  replicas: {
    type: Uint16Array,
    widerType: Uint32Array,
    starts: "replicaStart",
    absent: 0,
    check: "replica",
  },

  /** Milliseconds since 1970. */
  modified: { type: Float64Array, absent: NaN, check: "number" },
  /** An index into the inventory's owners. */
  owner: { type: Uint32Array, absent: 0, check: "owner" },
  /** Of a plan's files: not 0 if its reader cuts it whatever its suffix. */
  splittable: { type: Uint8Array, absent: 0, check: "any" },
  /** From a table's log: the file's rows, and the delete files that apply to it. */
  rows: { type: Float64Array, absent: NaN, check: "number" },
  deleteFiles: { type: Uint32Array, absent: 0, check: "any" },
  deleteBytes: { type: Float64Array, absent: 0, check: "size" },
  /** From a table's log: the offsets at which the file is best cut. */
  splitOffsets: { type: Float64Array, starts: "splitOffsetStart", absent: 0, check: "size" },
} as const satisfies Record<string, ColumnSpec>;

/** Bits of the `fileFlags` column. Snapshots store them, so their values are fixed. */
export const FileFlag = {
  directory: 1,
  erasureCoded: 2,
  /** Still being written: its length may lag behind its data. */
  open: 4,
  /** Has a missing or corrupt block. */
  corrupt: 8,
  /** Only while an image is read. */
  link: 16,
} as const;

type Schema = typeof SCHEMA;
type NamesWith<Shape> = { [Name in keyof Schema]: Schema[Name] extends Shape ? Name : never }[keyof Schema];
type ArrayOf<Type> = Type extends Uint8ArrayConstructor
  ? Uint8Array
  : Type extends Uint32ArrayConstructor
    ? Uint32Array
    : Type extends Float64ArrayConstructor
      ? Float64Array
      : Uint16Array | Uint32Array;

export type ValuesName = keyof Schema;
type AnyListName = NamesWith<{ starts: string }>;
export type StartsName = Schema[AnyListName]["starts"];
export type ColumnName = ValuesName | StartsName;
/** The optional numbers of a file. */
export type FactName = Exclude<NamesWith<{ absent: number }>, AnyListName>;
/** The optional lists of a file. */
export type ListName = Exclude<NamesWith<{ absent: number; starts: string }>, "blockList" | "replicas">;
export type ValuesOf<Name extends ValuesName> = ArrayOf<Schema[Name]["type"]>;

export type Columns = { [Name in ValuesName]: Column<ValuesOf<Name>> } & {
  [Name in StartsName]: Column<Uint32Array>;
};

/** A row of the schema, for code that loops over them. */
export type Field = Omit<ColumnSpec, "starts"> & { readonly name: ValuesName; readonly starts?: StartsName };

export const FIELDS: readonly Field[] = Object.entries(SCHEMA).map(
  ([name, { type, widerType, per, starts, absent, check }]: [string, ColumnSpec]) =>
    ({ name, type, widerType, per, starts, absent, check }) as Field,
);

export const COLUMN_NAMES: readonly ColumnName[] = FIELDS.flatMap(({ name, starts }) =>
  starts ? [starts, name] : [name],
);

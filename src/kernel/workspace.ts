import type { AnyColumn, ArrayType, Column, NumberArray } from "./arena.js";
import * as twins from "./baseline/twins.js";
import type { InventoryColumns, SelectedColumns, Stretch } from "./columns.js";
import { Binding, BOUND_COLUMNS, fieldCount } from "./layouts.js";
import { kernelOn } from "./wasm.js";

type Twins = typeof twins;
type AsColumns<Arguments> = {
  [Index in keyof Arguments]: Arguments[Index] extends NumberArray
    ? Column<Arguments[Index]>
    : Arguments[Index];
};

/** The functions of either engine, bound to one stretch. They take a column wherever a twin takes an array. */
export type Kernel = {
  readonly [Name in keyof Twins]: Twins[Name] extends (
    columns: SelectedColumns,
    ...rest: infer Rest
  ) => infer Result
    ? (...args: AsColumns<Rest>) => Result
    : never;
};

type Argument = AnyColumn | number | boolean;
type Functions = Record<string, (...args: unknown[]) => unknown>;

/** Which files stay whole. */
export interface SplittingRule {
  readonly unsplittableSuffixes: readonly string[];
  /** By file of the inventory: not 0 for one that can be cut whatever its suffix. */
  readonly splittable?: Uint8Array;
}

/** Three tables of 2,048 digits. */
const SORT_COUNTS = 3 * 2048;

/** One piece of work on a stretch of files: its scratch columns, and the kernel of the stretch's engine. */
export class Workspace {
  readonly columns: InventoryColumns;
  readonly kernel: Kernel;
  private readonly owned = new Set<AnyColumn>();

  constructor(readonly stretch: Stretch) {
    this.columns = stretch.columns;
    const call = this.columns.arena.engine === "wasm" ? this.compiledCaller() : this.twinCaller();
    const functions = Object.keys(twins).map((name) => [name, (...args: Argument[]) => call(name, args)]);
    this.kernel = Object.fromEntries(functions) as Kernel;
  }

  /** Runs `work`, then frees every column that is neither its result nor a field of it. */
  static run<Result extends object>(stretch: Stretch, work: (space: Workspace) => Result): Result {
    const space = new Workspace(stretch);
    try {
      const result = work(space);
      for (const kept of [result, ...(ArrayBuffer.isView(result) ? [] : Object.values(result))])
        space.owned.delete(kept);
      return result;
    } finally {
      space.close();
    }
  }

  close(): void {
    for (const column of this.owned) column.release();
    this.owned.clear();
  }

  /** Holds garbage; so do `words` and `doubles`, unless `fill` is given. */
  bytes(length: number): Column<Uint8Array> {
    return this.column(Uint8Array, length);
  }

  words(length: number, fill?: number): Column<Uint32Array> {
    return this.column(Uint32Array, length, fill);
  }

  doubles(length: number, fill?: number): Column<Float64Array> {
    return this.column(Float64Array, length, fill);
  }

  bytesOf(values: ArrayLike<number>): Column<Uint8Array> {
    return this.own(this.columns.arena.columnOf(Uint8Array, values));
  }

  wordsOf(values: ArrayLike<number>): Column<Uint32Array> {
    return this.own(this.columns.arena.columnOf(Uint32Array, values));
  }

  doublesOf(values: ArrayLike<number>): Column<Float64Array> {
    return this.own(this.columns.arena.columnOf(Float64Array, values));
  }

  /** A plan's column where this kernel can read it: the column itself, or else a copy. */
  borrow<T extends NumberArray>(column: Column<T>): Column<T> {
    const { arena } = this.columns;
    return column.arena === arena ? column : this.own(arena.columnOf(column.type, column.view()));
  }

  /** 0, 1, 2 and so on. */
  counting(length: number): Column<Uint32Array> {
    const column = this.words(length);
    const { array } = column;
    for (let index = 0; index < length; index++) array[index] = index;
    return column;
  }

  /**
   * The rows by descending key, equal keys in their old order. Keys are whole numbers from 0 to 2^53, one in
   * every `stride` elements.
   */
  sortDescending(keys: Column<Float64Array>, stride: number = 1): Column<Uint32Array> {
    const rows = keys.length / stride;
    const order = this.words(rows);
    const counts = this.column(Int32Array, SORT_COUNTS);
    const scratch = this.column(Int32Array, rows * 4);
    this.kernel.sortDescending(keys, stride, rows, order, scratch, counts);
    counts.release();
    scratch.release();
    return order;
  }

  /** A length byte and lower-case ASCII for each suffix, then a zero. */
  suffixTable(suffixes: readonly string[]): Column<Uint8Array> {
    return this.bytesOf([...suffixes.flatMap((suffix) => [suffix.length, ...Buffer.from(suffix)]), 0]);
  }

  /** A byte for each file: 1 if its name ends in one of the suffixes, in any case, and it is not exempt. */
  markUnsplittable({ unsplittableSuffixes, splittable }: SplittingRule): Column<Uint8Array> {
    const { first, count } = this.stretch;
    const marks = this.bytes(count);
    this.kernel.markSuffixes(count, this.suffixTable(unsplittableSuffixes), marks);
    if (splittable)
      for (let file = 0; file < count; file++) if (splittable[first + file]) marks.array[file] = 0;
    return marks;
  }

  private column<T extends NumberArray>(type: ArrayType<T>, length: number, fill?: number): Column<T> {
    const column = this.own(this.columns.arena.column(type, length));
    if (fill === 0) column.zero();
    else if (fill !== undefined) column.array.fill(fill);
    return column;
  }

  private own<T extends NumberArray>(column: Column<T>): Column<T> {
    this.owned.add(column);
    return column;
  }

  private twinCaller(): (name: string, args: Argument[]) => unknown {
    const selected: SelectedColumns = { ...this.columns, rows: this.stretch.rows };
    const arrayOf = (value: Argument): unknown => (typeof value === "object" ? value.array : value);
    return (name, args) => (twins as unknown as Functions)[name](selected, ...args.map(arrayOf));
  }

  private compiledCaller(): (name: string, args: Argument[]) => unknown {
    const { columns, stretch } = this;
    const binding = this.words(fieldCount(Binding));
    for (const name of BOUND_COLUMNS) binding.array[Binding[name]] = columns[name].address;
    binding.array[Binding.rows] = stretch.rows ? this.wordsOf(stretch.rows).address : 0;
    const compiled = kernelOn<Functions>(columns.arena);
    const addressOf = (value: Argument): number => {
      if (typeof value !== "object") return Number(value);
      if (value.arena !== columns.arena)
        throw new RangeError("the kernel was given a column of another arena");
      return value.address;
    };
    return (name, args) => {
      compiled.bind(binding.address);
      return compiled[name](...args.map(addressOf));
    };
  }
}

import type { Column, NumberArray } from "../arena.js";
import { boundKernel } from "../bind.js";
import type { InventoryColumns } from "../columns.js";
import { sortDescending } from "../sort.js";
import { markUnsplittable } from "../suffixes.js";
import type { EngineName } from "../wasm.js";

type Arguments<Twin extends unknown[]> = {
  [Index in keyof Twin]: Twin[Index] extends NumberArray ? Column<Twin[Index]> : Twin[Index];
};

/** The scratch columns of one piece of work, and the engine that does it. */
export class Workspace {
  private readonly owned = new Set<Column<NumberArray>>();

  constructor(
    readonly columns: InventoryColumns,
    private readonly engine: EngineName,
  ) {}

  /** Runs `work`, then frees every column that is not a field of its result. */
  static run<Result extends object>(
    columns: InventoryColumns,
    engine: EngineName,
    work: (space: Workspace) => Result,
  ): Result {
    const space = new Workspace(columns, engine);
    try {
      const result = work(space);
      for (const kept of Object.values(result)) space.owned.delete(kept);
      return result;
    } finally {
      space.close();
    }
  }

  close(): void {
    for (const column of this.owned) column.release();
  }

  /** Calls a baseline function, or the kernel's of the same name, which takes addresses for the arrays. */
  call<Twin extends unknown[], Result>(
    name: string,
    twin: (columns: InventoryColumns, ...args: Twin) => Result,
    ...args: Arguments<Twin>
  ): Result {
    const field = this.engine === "wasm" ? "address" : "array";
    const values = (args as unknown[]).map((value) =>
      typeof value === "object" ? (value as Column<NumberArray>)[field] : value,
    );
    if (this.engine === "ts") return twin(this.columns, ...(values as Twin));
    return boundKernel<Record<string, (...args: unknown[]) => Result>>(this.columns)[name](...values);
  }

  bytes(length: number): Column<Uint8Array> {
    return this.own(this.columns.arena.column(Uint8Array, length));
  }

  /** Holds garbage, unless `fill` is given. */
  words(length: number, fill?: number): Column<Uint32Array> {
    const column = this.own(this.columns.arena.column(Uint32Array, length));
    if (fill !== undefined) column.array.fill(fill);
    return column;
  }

  doubles(length: number, fill?: number): Column<Float64Array> {
    const column = this.own(this.columns.arena.column(Float64Array, length));
    if (fill !== undefined) column.array.fill(fill);
    return column;
  }

  /** `values` must not be a view of the arena. */
  wordsOf(values: ArrayLike<number>): Column<Uint32Array> {
    return this.own(this.columns.arena.columnOf(Uint32Array, values));
  }

  /** 0, 1, 2 and so on. */
  counting(length: number): Column<Uint32Array> {
    const column = this.words(length);
    const { array } = column;
    for (let index = 0; index < length; index++) array[index] = index;
    return column;
  }

  sortDescending(keys: Column<Float64Array>, stride?: number): Column<Uint32Array> {
    return this.own(sortDescending(this.columns.arena, keys, this.engine, stride));
  }

  markUnsplittable(suffixes: readonly string[]): Column<Uint8Array> {
    return this.own(markUnsplittable(this.columns, suffixes, this.engine));
  }

  private own<T extends NumberArray>(column: Column<T>): Column<T> {
    this.owned.add(column);
    return column;
  }
}

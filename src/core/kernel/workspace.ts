import baseline from "#baseline";
import type { Pace } from "../support/pace.js";
import type { AnyColumn, ArrayType, Column, NumberArray } from "./arena.js";
import type * as twins from "./baseline/twins.js";
import { boundKernel, globalsOf, kernelFields } from "./binding.js";
import type { Segment, Stretch } from "./columns.js";
import { machine, type Call } from "./machine.js";
import { compiledKernel } from "./wasm.js";

type Twins = typeof twins;
type AsColumns<Arguments> = {
  [Index in keyof Arguments]: Arguments[Index] extends NumberArray
    ? Column<Arguments[Index]>
    : Arguments[Index];
};

/** The functions of either engine, bound to one stretch. They take a column wherever a twin takes an array. */
export type Kernel = {
  readonly [Name in keyof Twins]: Twins[Name] extends (stretch: Stretch, ...rest: infer Rest) => infer Result
    ? (...args: AsColumns<Rest>) => Result
    : never;
};

/** The same functions, but each only describes its call, for `runAll`. */
export type Calls = { readonly [Name in keyof Kernel]: (...args: Parameters<Kernel[Name]>) => Call };

type Argument = AnyColumn | number | boolean;
type Functions = Record<string, (...args: unknown[]) => number>;

/** How long work is done: on how many threads, and with which turns of the event loop. */
export interface Effort {
  readonly threads: number;
  readonly pace: Pace;
}

/** Three tables of 2,048 digits. */
const SORT_COUNTS = 3 * 2048;

/** One piece of work on a stretch of files: its scratch columns, and the kernel of the stretch's engine. */
export class Workspace {
  readonly columns: Segment;
  readonly kernel: Kernel;
  readonly calls: Calls;
  private readonly owned = new Set<AnyColumn>();

  constructor(readonly stretch: Stretch) {
    this.columns = stretch.columns;
    const callOf = this.columns.arena.engine === "wasm" ? this.compiledCalls() : this.twinCalls();
    this.calls = byName((name, args) => callOf(name, args));
    this.kernel = byName((name, args) => callOf(name, args).run());
  }

  /** Runs `work`, then frees every column that is neither its result nor a field of it. */
  static run<Result extends object>(stretch: Stretch, work: (space: Workspace) => Result): Result {
    const space = new Workspace(stretch);
    try {
      return space.handOver(work(space));
    } finally {
      space.close();
    }
  }

  /**
   * Makes one call for each item's stretch, `threads` at a time, and returns what `prepare` gave as each call's result.
   * The event loop turns in between.
   */
  static async runEach<Item extends { readonly stretch: Stretch }, Result extends object>(
    items: readonly Item[],
    { threads, pace }: Effort,
    prepare: (space: Workspace, item: Item) => { readonly call: Call; readonly result: Result },
  ): Promise<Result[]> {
    const results: Result[] = [];
    for (let first = 0; first < items.length; first += threads) {
      if (pace.due()) await pace.turn();
      const spaces: Workspace[] = [];
      try {
        const prepared = items
          .slice(first, first + threads)
          .map((item, index) => prepare((spaces[index] = new Workspace(item.stretch)), item));
        machine.runAll(
          prepared.map(({ call }) => call),
          threads,
        );
        results.push(...prepared.map(({ result }, index) => spaces[index].handOver(result)));
      } finally {
        for (const space of spaces) space.close();
      }
    }
    return results;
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

  /**
   * The rows by descending key, equal keys in their old order. Keys are whole numbers from 0 to 2^53, one in
   * every `stride` elements.
   */
  sortDescending(keys: Column<Float64Array>, stride: number = 1): Column<Uint32Array> {
    const { call, order, scratch } = this.prepareSort(keys, stride);
    call.run();
    for (const column of scratch) column.release();
    return order;
  }

  /** `sortDescending`, for `runAll`. */
  prepareSort(
    keys: Column<Float64Array>,
    stride: number,
  ): { call: Call; order: Column<Uint32Array>; scratch: AnyColumn[] } {
    const rows = keys.length / stride;
    const order = this.words(rows);
    const scratch = [this.column(Int32Array, rows * 4), this.column(Int32Array, SORT_COUNTS)] as const;
    return {
      call: this.calls.sortDescending(keys, stride, rows, order, ...scratch),
      order,
      scratch: [...scratch],
    };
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

  private handOver<Result extends object>(result: Result): Result {
    for (const kept of [result, ...(ArrayBuffer.isView(result) ? [] : Object.values(result))])
      this.owned.delete(kept);
    return result;
  }

  private twinCalls(): (name: string, args: Argument[]) => Call {
    const { stretch } = this;
    const functions = baseline.twins as unknown as Functions;
    const arrayOf = (value: Argument): unknown => (typeof value === "object" ? value.array : value);
    return (name, args) => ({
      subject: stretch.columns.nodes,
      run: () => functions[name](stretch, ...args.map(arrayOf)),
    });
  }

  private compiledCalls(): (name: string, args: Argument[]) => Call {
    const { columns, stretch } = this;
    const { arena, nodes: subject } = columns;
    const globals = globalsOf(columns, kernelFields(columns), stretch.rows && this.wordsOf(stretch.rows));
    const addressOf = (value: Argument): number => {
      if (typeof value !== "object") return Number(value);
      if (value.arena !== arena) throw new RangeError("the kernel was given a column of another arena");
      return value.address;
    };
    return (name, values) => {
      const args = values.map(addressOf);
      const shared = {
        kernel: compiledKernel(),
        memory: arena.memory as WebAssembly.Memory,
        globals,
        name,
        args,
      };
      return { subject, shared, run: () => boundKernel<Functions>(columns, globals)[name](...args) };
    };
  }
}

/** An object that has a function of any name. */
function byName<Functions>(call: (name: string, args: Argument[]) => unknown): Functions {
  return new Proxy(
    {},
    {
      get:
        (_, name: string) =>
        (...args: Argument[]) =>
          call(name, args),
    },
  ) as Functions;
}

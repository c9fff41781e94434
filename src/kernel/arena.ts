import { totalmem } from "node:os";
import { SplitwrightError } from "../support/errors.js";
import { formatBytes } from "../support/format.js";

export type NumberArray = Uint8Array | Int32Array | Uint32Array | Float64Array;

interface ArrayType<T> {
  new (buffer: ArrayBuffer, byteOffset: number, length: number): T;
  readonly BYTES_PER_ELEMENT: number;
}

const PAGE_BYTES = 65536;
/** The kernel's own constants live below this address. */
const FIRST_ADDRESS = PAGE_BYTES;
/** Follows every column, so that the kernel may copy in whole vectors without minding the end. */
const SLACK_BYTES = 64;
const ADDRESS_SPACE_BYTES = 2 ** 32 - PAGE_BYTES;
/** Doubling is fastest, but spare capacity that has been moved through stays resident. */
const GENTLE_GROWTH_FROM_BYTES = 64 * 2 ** 20;

/**
 * A growable array of numbers in the kernel's memory.
 *
 * Any allocation in the arena may move every column, so read `array` and `address` afresh after one.
 * Elements past `length` hold garbage.
 */
export class Column<T extends NumberArray> {
  /** Spans the whole capacity. */
  array: T;
  address = 0;
  length = 0;
  capacity = 0;

  constructor(
    private readonly arena: Arena,
    readonly type: ArrayType<T>,
  ) {
    this.array = new type(new ArrayBuffer(0), 0, 0);
  }

  /** The elements in use. */
  view(): T {
    return this.array.subarray(0, this.length) as T;
  }

  push(value: number): void {
    if (this.length === this.capacity) this.arena.grow(this, this.length + 1);
    this.array[this.length++] = value;
  }

  append(values: ArrayLike<number>): void {
    this.reserve(values.length);
    this.array.set(values, this.length);
    this.length += values.length;
  }

  /** Makes room for `extra` more elements, with some to spare. */
  reserve(extra: number): void {
    if (this.length + extra > this.capacity) this.arena.grow(this, this.length + extra);
  }

  /** Sets the length, allocating exactly that much if need be. New elements hold garbage. */
  resize(length: number): this {
    if (length > this.capacity) this.arena.arrange(new Map([[this, length]]));
    this.length = length;
    return this;
  }

  release(): void {
    this.arena.release(this);
  }
}

type AnyColumn = Column<NumberArray>;

/**
 * One WebAssembly memory, holding columns end to end. A column grows by sliding its neighbours along,
 * so there are no holes, and nearly all of the 4 GiB can hold data.
 */
export class Arena {
  readonly memory = new WebAssembly.Memory({ initial: 4, maximum: 65536 });
  private columns: AnyColumn[] = [];
  private readonly growing = new Set<AnyColumn>();
  private results: readonly AnyColumn[] = [];

  /** A new column of `length` elements, which hold garbage. */
  column<T extends NumberArray>(type: ArrayType<T>, length: number = 0): Column<T> {
    const column = new Column(this, type);
    this.admit(column, length);
    column.length = length;
    return column;
  }

  /** A new column with a copy of `values`, which must not be a view of this arena. */
  columnOf<T extends NumberArray>(type: ArrayType<T>, values: ArrayLike<number>): Column<T> {
    const column = this.column(type, values.length);
    column.array.set(values);
    return column;
  }

  release(column: AnyColumn): void {
    this.columns = this.columns.filter((other) => other !== column);
    this.results = this.results.filter((other) => other !== column);
    this.growing.delete(column);
  }

  /**
   * Declares the columns of the plan in use, and brings them back if they were parked. The former plan's
   * columns are parked on the JavaScript heap, where they stay readable and the collector can free them.
   * So callers may plan one inventory any number of times, and need not dispose of plans.
   */
  holdResults(results: readonly AnyColumn[]): void {
    for (const column of this.results) {
      if (results.includes(column)) continue;
      column.array = column.view().slice();
      this.release(column);
    }
    for (const column of results) {
      if (this.columns.includes(column)) continue;
      const parked = column.view();
      this.admit(column, parked.length);
      column.array.set(parked);
    }
    this.results = results;
  }

  /** Gives back the spare capacity of columns that have stopped growing. */
  trim(): void {
    this.arrange(new Map([...this.growing].map((column) => [column, column.length])));
    this.growing.clear();
  }

  /** For Column alone. Columns that fill side by side grow together, which saves most of the sliding. */
  grow(full: AnyColumn, needed: number): void {
    this.growing.add(full);
    const used = this.bytesFor(new Map());
    const wanted = used < GENTLE_GROWTH_FROM_BYTES ? 2 : 1.25;
    const factor = Math.max(1, Math.min(wanted, (1 + memoryLimit() / used) / 2));
    const capacities = new Map<AnyColumn, number>();
    for (const column of this.growing) {
      const least = column === full ? Math.max(needed, 256) : column.capacity;
      capacities.set(column, Math.max(least, Math.ceil(column.length * factor)));
    }
    this.arrange(capacities);
  }

  /** For Column alone. Lays all columns out again, some with a new capacity. */
  arrange(capacities: ReadonlyMap<AnyColumn, number>): void {
    this.ensureBytes(this.bytesFor(capacities));
    const { buffer } = this.memory;
    const bytes = new Uint8Array(buffer);
    const upward: [to: number, from: number, end: number][] = [];
    let address = FIRST_ADDRESS;
    for (const column of this.columns) {
      const from = column.address;
      const end = from + Math.min(column.length, column.capacity) * column.type.BYTES_PER_ELEMENT;
      if (address < from) bytes.copyWithin(address, from, end);
      else if (address > from) upward.unshift([address, from, end]);
      column.address = address;
      column.capacity = capacities.get(column) ?? column.capacity;
      column.array = new column.type(buffer, address, column.capacity);
      address += footprint(column, column.capacity);
    }
    for (const move of upward) bytes.copyWithin(...move);
  }

  private admit(column: AnyColumn, capacity: number): void {
    this.ensureBytes(this.bytesFor(new Map()) + footprint(column, capacity));
    column.capacity = 0;
    this.columns.push(column);
    this.arrange(new Map([[column, capacity]]));
  }

  private bytesFor(capacities: ReadonlyMap<AnyColumn, number>): number {
    return this.columns.reduce(
      (sum, column) => sum + footprint(column, capacities.get(column) ?? column.capacity),
      FIRST_ADDRESS,
    );
  }

  private ensureBytes(needed: number): void {
    const missing = needed - this.memory.buffer.byteLength;
    if (missing <= 0) return;
    const limit = memoryLimit();
    if (needed > limit) throw tooBig(needed, `at most ${formatBytes(limit)} can be used here`);
    try {
      this.memory.grow(Math.ceil(missing / PAGE_BYTES));
    } catch {
      throw tooBig(needed, "the system would not give that much");
    }
  }
}

function footprint(column: AnyColumn, capacity: number): number {
  return Math.ceil((capacity * column.type.BYTES_PER_ELEMENT) / 64) * 64 + SLACK_BYTES;
}

let limitBytes: number | undefined;

/** WebAssembly's 4 GiB, or most of what the machine or container has, so that we refuse before it swaps. */
function memoryLimit(): number {
  limitBytes ??= Math.min(
    ADDRESS_SPACE_BYTES,
    0.85 * Math.min(totalmem(), process.constrainedMemory() || Infinity),
  );
  return limitBytes;
}

function tooBig(needed: number, cause: string): SplitwrightError {
  return new SplitwrightError(
    "OUT_OF_MEMORY",
    `the listing and its plan need at least ${formatBytes(needed)} of memory, and ${cause}.`,
    { cure: "Plan fewer paths at a time, or choose larger splits." },
  );
}

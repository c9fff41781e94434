import { totalmem } from "node:os";
import { asBuffer, copyInto } from "../support/bytes.js";
import { SplitwrightError } from "../support/errors.js";
import { formatBytes } from "../support/format.js";

export type NumberArray = Uint8Array | Int32Array | Uint32Array | Float64Array;

/** `wasm` is the kernel compiled from assembly/; `ts` is its twin in TypeScript, which needs no WebAssembly. */
export type EngineName = "wasm" | "ts";

export interface ArrayType<T> {
  new (buffer: ArrayBuffer, byteOffset: number, length: number): T;
  readonly BYTES_PER_ELEMENT: number;
}

const PAGE_BYTES = 65536;
/** The kernel's own constants live below this address. */
export const FIRST_ADDRESS = PAGE_BYTES;
/** Follows every column, so that the kernel may copy in whole vectors without minding the end. */
const SLACK_BYTES = 64;
const ADDRESS_SPACE_BYTES = 2 ** 32 - PAGE_BYTES;
/** From this size on, a column that has a ceiling sets all of its addresses aside. */
const RESERVE_FROM_BYTES = 256 * 1024;

/**
 * A growable array of numbers in an arena. It moves only when it is itself made larger, so `array` and `address`
 * outlast any other allocation. Elements past `length` hold garbage.
 */
export class Column<T extends NumberArray> {
  /** Spans the whole capacity. */
  array: T;
  address = 0;
  length = 0;
  capacity = 0;
  /** For the arena: how many bytes from `address` on are this column's. */
  room = 0;

  constructor(
    public arena: Arena,
    readonly type: ArrayType<T>,
    /** The length that a growing column is expected to stay under. */
    readonly ceiling: number = Infinity,
  ) {
    this.array = new type(NO_BYTES, 0, 0);
  }

  /** The elements in use. */
  view(): T {
    return this.array.subarray(0, this.length) as T;
  }

  push(value: number): void {
    if (this.length === this.capacity) this.reserve(1);
    this.array[this.length++] = value;
  }

  append(values: ArrayLike<number>): void {
    this.reserve(values.length);
    if (values instanceof this.type) {
      copyInto(bytesOf(this.array), this.length * this.type.BYTES_PER_ELEMENT, bytesOf(values));
    } else this.array.set(values, this.length);
    this.length += values.length;
  }

  /** Adds `count` elements, which hold garbage, and returns the array to fill them in. */
  extend(count: number): T {
    if (this.length + count > this.capacity) this.reserve(count);
    this.length += count;
    return this.array;
  }

  /** Makes room for `extra` more elements, with some to spare. */
  reserve(extra: number): void {
    const needed = this.length + extra;
    if (needed <= this.capacity) return;
    const wanted = Math.max(256, Math.ceil(1.5 * this.length));
    this.arena.place(
      this,
      Math.max(needed, needed > this.ceiling ? wanted : Math.min(wanted, this.ceiling)),
      true,
    );
  }

  /** Sets the length, allocating exactly that much if need be. New elements hold garbage. */
  resize(length: number): this {
    if (length > this.capacity) this.arena.place(this, length, false);
    this.length = length;
    return this;
  }

  zero(): this {
    asBuffer(bytesOf(this.view())).fill(0);
    return this;
  }

  /** Gives back the spare capacity of a column that has stopped growing. */
  trim(): void {
    this.array = this.view();
    this.capacity = this.length;
    this.room = Math.min(this.room, footprint(this, this.length));
  }

  release(): void {
    this.arena.forget(this);
    this.array = new this.type(NO_BYTES, 0, 0);
    this.address = this.length = this.capacity = this.room = 0;
  }
}

export type AnyColumn = Column<NumberArray>;

const NO_BYTES = new ArrayBuffer(SLACK_BYTES);
const abandoned = new FinalizationRegistry<() => void>((release) => release());

/**
 * Where columns live. For the `wasm` engine it is one WebAssembly memory of at most 4 GiB. That memory is shared,
 * so it grows without detaching any view, and threads can work on it. For `ts`, each column is an ArrayBuffer.
 */
export class Arena {
  /** `ts` also when the system has no room for a WebAssembly memory. */
  readonly engine: EngineName;
  readonly memory: WebAssembly.Memory | undefined;
  /** The columns in `memory`, by address. */
  private readonly placed: AnyColumn[] = [];
  private holdsPlan = false;

  constructor(engine: EngineName = "wasm") {
    this.memory = engine === "wasm" ? newMemory() : undefined;
    this.engine = this.memory ? "wasm" : "ts";
  }

  /** A new column of `length` elements, which hold garbage. */
  column<T extends NumberArray>(type: ArrayType<T>, length: number = 0, ceiling?: number): Column<T> {
    const column = new Column(this, type, ceiling);
    this.place(column, length, false);
    column.length = length;
    return column;
  }

  /** A new column with a copy of `values`. */
  columnOf<T extends NumberArray>(type: ArrayType<T>, values: ArrayLike<number>): Column<T> {
    const column = this.column(type, values.length).resize(0);
    column.append(values);
    return column;
  }

  /**
   * Keeps a plan's columns for as long as `owner` lives, or until the returned function is called. The collector
   * cannot see how full this memory is, so only one plan stays in it; any other is moved to plain arrays now.
   */
  keep(owner: object, columns: readonly AnyColumn[]): () => void {
    if (this.memory === undefined) return () => {};
    if (this.holdsPlan) {
      const plain = new Arena("ts");
      for (const column of columns) {
        const copy = plain.columnOf(column.type, column.view());
        column.release();
        Object.assign(column, copy);
      }
      return () => {};
    }
    const release = this.hold(columns);
    abandoned.register(owner, release);
    return release;
  }

  /** For Column alone. Gives a column a larger capacity, where it is if that can be done. */
  place(column: AnyColumn, capacity: number, isGrowing: boolean): void {
    const bytes = footprint(column, capacity);
    countTowardsLimit((capacity - column.capacity) * column.type.BYTES_PER_ELEMENT);
    const former = bytesOf(column.array.subarray(0, Math.min(column.length, column.capacity)));
    const formerAddress = column.address;
    if (this.memory === undefined) column.array = new column.type(newBuffer(bytes), 0, capacity);
    else {
      // Addresses cost nothing until they are written to, and a column that has them all never moves again.
      const reserves =
        isGrowing && column.ceiling < Infinity && bytes >= RESERVE_FROM_BYTES && capacity <= column.ceiling;
      const fits =
        bytes <= column.room ||
        (reserves && this.findRoom(this.memory, column, footprint(column, column.ceiling))) ||
        this.findRoom(this.memory, column, bytes);
      if (!fits) {
        const needed = this.placed.reduce((sum, { room }) => sum + room, bytes);
        const isFull = this.endOf(this.placed.length - 1) + bytes > ADDRESS_SPACE_BYTES;
        throw tooBig(
          needed,
          isFull ? "one step can use at most 4 GiB" : "the system would not give that much",
        );
      }
      column.array = new column.type(this.memory.buffer, column.address, capacity);
    }
    column.capacity = capacity;
    if (this.memory === undefined || column.address !== formerAddress)
      copyInto(bytesOf(column.array), 0, former);
  }

  /** For Column alone. */
  forget(column: AnyColumn): void {
    const index = this.placed.indexOf(column);
    if (index >= 0) this.placed.splice(index, 1);
  }

  /** A method of its own, so that the function returned cannot hold on to the owner. */
  private hold(columns: readonly AnyColumn[]): () => void {
    let isHeld = (this.holdsPlan = true);
    return () => {
      if (!isHeld) return;
      isHeld = this.holdsPlan = false;
      for (const column of columns) column.release();
    };
  }

  private findRoom(memory: WebAssembly.Memory, column: AnyColumn, room: number): boolean {
    const { placed } = this;
    const limitAt = (index: number): number => placed[index]?.address ?? ADDRESS_SPACE_BYTES;
    const own = placed.indexOf(column);
    if (own >= 0 && column.address + room <= limitAt(own + 1)) {
      if (!reach(memory, column.address + room)) return false;
    } else {
      let next = 0;
      while (next <= placed.length && this.endOf(next - 1) + room > limitAt(next)) next++;
      if (next > placed.length || !reach(memory, this.endOf(next - 1) + room)) return false;
      column.address = this.endOf(next - 1);
      placed.splice(next, 0, column);
      if (own >= 0) placed.splice(own < next ? own : own + 1, 1);
    }
    column.room = room;
    return true;
  }

  private endOf(index: number): number {
    return index < 0 ? FIRST_ADDRESS : this.placed[index].address + this.placed[index].room;
  }
}

function footprint(column: AnyColumn, capacity: number): number {
  return Math.ceil((capacity * column.type.BYTES_PER_ELEMENT) / 64) * 64 + SLACK_BYTES;
}

/** Each memory reserves some 10 GiB of addresses, and a process has room for about 12,000. */
let mostMemories = 4096;
let liveMemories = 0;
const collected = new FinalizationRegistry(() => liveMemories--);

/** Undefined if there is no room for one, as under `ulimit -v`. */
function newMemory(): WebAssembly.Memory | undefined {
  if (liveMemories >= mostMemories) return undefined;
  try {
    const memory = new WebAssembly.Memory({ initial: 4, maximum: 65536, shared: true });
    collected.register(memory, undefined);
    liveMemories++;
    return memory;
  } catch {
    // A failure costs several collections, so there is no second attempt until a memory has gone.
    mostMemories = liveMemories;
    return undefined;
  }
}

function reach(memory: WebAssembly.Memory, end: number): boolean {
  const missing = end - memory.buffer.byteLength;
  try {
    if (missing > 0) memory.grow(Math.ceil(missing / PAGE_BYTES));
    return true;
  } catch {
    return false;
  }
}

function newBuffer(bytes: number): ArrayBuffer {
  if (bytes > ADDRESS_SPACE_BYTES) throw tooBig(bytes, "one step can use at most 4 GiB");
  try {
    return new ArrayBuffer(bytes);
  } catch {
    throw tooBig(
      process.memoryUsage.rss() + bytes,
      "the system would not give that much (see ulimit -v and -d)",
    );
  }
}

export function bytesOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}

/** Most of what the machine or container has, so that we refuse before it swaps. Tests lower it. */
export const memoryLimit = { bytes: 0 };
const CHECK_EVERY_BYTES = 16 * 2 ** 20;
let uncheckedBytes = 0;

/** Refuses work that would take `extraBytes` more than the process holds now, if the machine lacks them. */
export function requireMemory(extraBytes: number): void {
  if (extraBytes < CHECK_EVERY_BYTES) return;
  memoryLimit.bytes ||= 0.85 * Math.min(totalmem(), process.constrainedMemory() || Infinity);
  const needed = process.memoryUsage.rss() + extraBytes;
  if (needed > memoryLimit.bytes)
    throw tooBig(needed, `at most ${formatBytes(memoryLimit.bytes)} can be used here`);
}

function countTowardsLimit(bytes: number): void {
  uncheckedBytes += bytes;
  if (uncheckedBytes < CHECK_EVERY_BYTES) return;
  const extraBytes = uncheckedBytes;
  uncheckedBytes = 0;
  requireMemory(extraBytes);
}

function tooBig(needed: number, cause: string): SplitwrightError {
  return new SplitwrightError(
    "OUT_OF_MEMORY",
    `the listing and its plan need at least ${formatBytes(needed)} of memory, and ${cause}.`,
    { cure: "Plan fewer paths at a time, or choose larger splits." },
  );
}

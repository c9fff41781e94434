import { countMemory, machine, outOfMemory } from "./machine.js";

export type NumberArray = Uint8Array | Uint16Array | Int32Array | Uint32Array | Float64Array;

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
    /** Given the length that a growing column needs now, the length that it is expected to stay under. */
    readonly ceiling?: (needed: number) => number,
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
      machine.copy(bytesOf(this.array), this.length * this.type.BYTES_PER_ELEMENT, bytesOf(values));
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
    const wanted = Math.max(256, needed, Math.ceil(1.5 * this.length));
    const ceiling = this.ceiling?.(needed) ?? 0;
    this.arena.place(this, needed > ceiling ? wanted : Math.min(wanted, ceiling), ceiling);
  }

  /** Sets the length, allocating exactly that much if need be. New elements hold garbage. */
  resize(length: number): this {
    if (length > this.capacity) this.arena.place(this, length);
    this.length = length;
    return this;
  }

  zero(): this {
    this.array.fill(0, 0, this.length);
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
/** Holds no column, so that an inventory and its plan can go in one collection. */
const abandoned = new FinalizationRegistry<{ isWanted: boolean }>((claim) => (claim.isWanted = false));
/** The sizes that an arena's ballast goes through. It is never written to, so it takes addresses and no memory. */
const BALLAST_BYTES = [2 ** 26, 2 ** 23, 2 ** 20];

/**
 * Where columns live. For the `wasm` engine it is one WebAssembly memory of at most 4 GiB. That memory is shared,
 * so it grows without detaching any view, and threads can work on it. For `ts`, each column is an ArrayBuffer.
 */
export class Arena {
  /** `ts` also when the system has no room for a WebAssembly memory. */
  readonly engine: EngineName;
  /** @internal */
  readonly memory: WebAssembly.Memory | undefined;
  /** The columns in `memory`, by address. */
  private readonly placed: AnyColumn[] = [];
  /** The one plan that lies in `memory`. */
  private held?: { readonly claim: { isWanted: boolean }; readonly columns: readonly AnyColumn[] };
  private placedBytes = 0;
  /** A shared memory never prompts a collection, however large it is. A buffer that goes with it does. */
  private ballast: ArrayBuffer = NO_BYTES;

  constructor(engine: EngineName = "wasm") {
    this.memory = engine === "wasm" ? newMemory() : undefined;
    this.engine = this.memory ? "wasm" : "ts";
  }

  /** A new column of `length` elements, which hold garbage. */
  column<T extends NumberArray>(
    type: ArrayType<T>,
    length: number = 0,
    ceiling?: Column<T>["ceiling"],
  ): Column<T> {
    const column = new Column(this, type, ceiling);
    this.place(column, length);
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
    this.dropAbandonedPlan();
    if (this.held) {
      const plain = new Arena("ts");
      for (const column of columns) {
        const copy = plain.columnOf(column.type, column.view());
        column.release();
        Object.assign(column, copy);
      }
      return () => {};
    }
    const claim = { isWanted: true };
    this.held = { claim, columns };
    abandoned.register(owner, claim);
    return () => {
      claim.isWanted = false;
      this.dropAbandonedPlan();
    };
  }

  /** For Column alone. Gives a column a larger capacity, where it is if that can be done. */
  place(column: AnyColumn, capacity: number, ceiling: number = 0): void {
    const bytes = footprint(column, capacity);
    const extraBytes = (capacity - column.capacity) * column.type.BYTES_PER_ELEMENT;
    countMemory(extraBytes);
    const former = bytesOf(column.array.subarray(0, Math.min(column.length, column.capacity)));
    const formerAddress = column.address;
    if (this.memory === undefined) column.array = new column.type(newBuffer(bytes), 0, capacity);
    else {
      this.dropAbandonedPlan();
      // Addresses cost nothing until they are written to, and a column that has them all never moves again.
      const reserves = bytes >= RESERVE_FROM_BYTES && capacity < ceiling && ceiling < Infinity;
      const fits =
        bytes <= column.room ||
        (reserves && this.findRoom(this.memory, column, footprint(column, ceiling))) ||
        this.findRoom(this.memory, column, bytes);
      if (!fits) {
        const end = this.endOf(this.placed.length - 1) + bytes;
        throw end > ADDRESS_SPACE_BYTES ? pastAddressSpace(end) : refusedBySystem(bytes);
      }
      this.weigh(extraBytes);
      column.array = new column.type(this.memory.buffer, column.address, capacity);
    }
    column.capacity = capacity;
    if (this.memory === undefined || column.address !== formerAddress)
      machine.copy(bytesOf(column.array), 0, former);
  }

  /** For Column alone. */
  forget(column: AnyColumn): void {
    const index = this.placed.indexOf(column);
    if (index < 0) return;
    this.placed.splice(index, 1);
    this.placedBytes -= column.capacity * column.type.BYTES_PER_ELEMENT;
  }

  private dropAbandonedPlan(): void {
    if (this.held === undefined || this.held.claim.isWanted) return;
    for (const column of this.held.columns) column.release();
    this.held = undefined;
  }

  private weigh(extraBytes: number): void {
    this.placedBytes += extraBytes;
    // The largest sets off a collection at once, which is wasted where there is no other memory to free.
    const due =
      BALLAST_BYTES.slice(liveMemories > 1 ? 0 : 1).find((bytes) => 2 * this.placedBytes >= bytes) ?? 0;
    if (due > this.ballast.byteLength) this.ballast = newBuffer(due);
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
  if (bytes > ADDRESS_SPACE_BYTES) throw pastAddressSpace(bytes);
  try {
    return new ArrayBuffer(bytes);
  } catch {
    throw refusedBySystem(bytes);
  }
}

export function bytesOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}

function pastAddressSpace(bytes: number): Error {
  return outOfMemory(bytes, "one step can use at most 4 GiB");
}

function refusedBySystem(extraBytes: number): Error {
  return outOfMemory(
    machine.memory().used + extraBytes,
    "the system would not give that much (see ulimit -v and -d)",
  );
}

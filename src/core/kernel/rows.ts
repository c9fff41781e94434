import type { AnyColumn, Arena, Column } from "./arena.js";
import { boundKernel, globalsOf, kernelFields } from "./binding.js";
import { allowNode } from "./blocks.js";
import { isInUse, pad } from "./columns.js";
import { fieldCount, Rows } from "./layouts.js";
import type { RowWriter } from "./row-writer.js";
import type { Field } from "./schema.js";
import { kernelOn } from "./wasm.js";

interface InternerExports {
  addInterned(table: number, keys: number, keyStart: number, keyLength: number, value: number): void;
}

const WORDS_PER_SLOT = 4;
const FIRST_SLOTS = 64;

/**
 * Lets a decoder in the kernel turn bytes into a number, such as a host's name into its node, without making
 * a string. The decoder calls `findInterned(table.address, keys.address, at, length)`; where that gives -1 it
 * hands its input back, and TypeScript works out the value and adds it here.
 */
export class Interner {
  readonly table: Column<Uint32Array>;
  readonly keys: Column<Uint8Array>;
  private readonly entries: [keyStart: number, keyLength: number, value: number][] = [];
  private slots = 0;

  constructor(private readonly arena: Arena) {
    this.table = arena.column(Uint32Array);
    this.keys = arena.column(Uint8Array);
    this.rebuild(FIRST_SLOTS);
  }

  /** `key` must not be a view of the arena, and an empty one is never found. `value` is below 2^31. */
  add(key: Uint8Array, value: number): void {
    if (key.length === 0) return;
    this.entries.push([this.keys.length, key.length, value]);
    this.keys.append(key);
    // A sparse table keeps nearly every look-up to one probe.
    if (this.entries.length * 4 > this.slots) this.rebuild(this.slots * 2);
    else this.enter(this.entries.slice(-1));
  }

  release(): void {
    this.table.release();
    this.keys.release();
  }

  private rebuild(slots: number): void {
    this.slots = slots;
    const words = this.table.resize((1 + slots) * WORDS_PER_SLOT).view();
    words.fill(0).set([slots - 1, Math.random() * 2 ** 32]);
    this.enter(this.entries);
  }

  private enter(entries: Interner["entries"]): void {
    const kernel = kernelOn<InternerExports>(this.arena);
    for (const entry of entries) kernel.addInterned(this.table.address, this.keys.address, ...entry);
  }
}

/** Lets a decoder in the kernel append to one segment: the other half of assembly/rows.ts. */
export class KernelRows {
  /** From the bytes that name an owner, as the decoder meets them, to the owner's id. */
  readonly owners: Interner;
  private readonly nodes: Interner;
  private readonly state: Column<Uint32Array>;
  private readonly fields: readonly Field[];

  constructor(readonly writer: RowWriter) {
    const { arena } = writer.columns;
    [this.nodes, this.owners] = [new Interner(arena), new Interner(arena)];
    this.state = arena.column(Uint32Array, fieldCount(Rows));
    this.fields = kernelFields(writer.columns);
  }

  /** Says which node the decoder's input means by these bytes. */
  learnNode(key: Uint8Array, node: number): void {
    allowNode(this.writer.columns, node);
    this.nodes.add(key, node);
  }

  /** Makes room for at least so many more rows, values of lists, and bytes of text. */
  reserve(rows: number, values: number, textBytes: number): void {
    const { columns } = this.writer;
    for (const field of this.fieldsInUse()) {
      columns[field.starts ?? field.name].reserve(rows);
      if (field.starts) columns[field.name].reserve(field.check === "text" ? textBytes : values);
    }
  }

  /**
   * Calls `decode` with the kernel and the address of a `Rows`, and keeps what it appended. The decoder gets the room
   * that the columns have now, and no more files than `mostFiles` in all.
   */
  append<Decoders, Result>(
    decode: (kernel: Decoders, rows: number) => Result,
    mostFiles: number = this.writer.filesAllowed(),
  ): Result {
    const { columns } = this.writer;
    const state = this.state.array;
    // Each column, the count of `Rows` that it follows, and how many more elements than that it has.
    const counted = this.fieldsInUse().flatMap(({ name, starts, per }): [AnyColumn, number, number][] => {
      const rows = per ? Rows.prefixes : Rows.files;
      if (starts === undefined) return [[columns[name], rows, 0]];
      return [
        [columns[starts], rows, 1],
        [columns[name], Rows[name as keyof typeof Rows], 0],
      ];
    });
    const roomOf = Rows.filesRoom - Rows.files;
    state.fill(0);
    for (const [, count] of counted) state[count + roomOf] = -1;
    state[Rows.filesRoom] = Math.min(state[Rows.filesRoom], mostFiles);
    for (const [{ length, capacity }, count, extra] of counted) {
      state[count] = length - extra;
      state[count + roomOf] = Math.min(state[count + roomOf], capacity - extra);
    }
    state.set(
      [this.nodes, this.owners].flatMap(({ table, keys }) => [table.address, keys.address]),
      Rows.nodeTable,
    );

    const result = decode(boundKernel(columns, globalsOf(columns, this.fields)), this.state.address);
    for (const [column, count, extra] of counted) column.length = state[count] + extra;
    return result;
  }

  release(): void {
    for (const owned of [this.nodes, this.owners, this.state]) owned.release();
  }

  /** The kernel writes a value to each of these for every file, so none may lag. */
  private fieldsInUse(): Field[] {
    const { columns } = this.writer;
    const fields = this.fields.filter((field) => isInUse(columns, field));
    for (const field of fields)
      if (field.absent !== undefined) pad(columns, field, columns.fileLength.length);
    return fields;
  }
}

import type { Arena, Column } from "./arena.js";
import { APPENDED_COLUMNS, fieldCount, Rows } from "./layouts.js";
import type { RowWriter } from "./row-writer.js";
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
  /** From the bytes that name a node, as the decoder meets them, to that node. */
  readonly nodes: Interner;
  private readonly fields: Column<Uint32Array>;

  constructor(readonly writer: RowWriter) {
    this.nodes = new Interner(writer.columns.arena);
    this.fields = writer.columns.arena.column(Uint32Array, fieldCount(Rows));
  }

  /** Makes room for at least this much more. */
  reserve(files: number, blocks: number, replicas: number, textBytes: number): void {
    const { columns } = this.writer;
    const { prefixStart, filePrefix, fileNameStart, fileLength, blockSize, firstBlock, fileFlags } = columns;
    for (const column of [
      prefixStart,
      filePrefix,
      fileNameStart,
      fileLength,
      blockSize,
      firstBlock,
      fileFlags,
    ])
      column.reserve(files);
    columns.blockEnd.reserve(blocks);
    columns.firstReplica.reserve(blocks);
    columns.replicas.reserve(replicas);
    columns.prefixBytes.reserve(textBytes);
    columns.fileNames.reserve(textBytes);
  }

  /**
   * Calls `decode` with the address of a `Rows`, and keeps what it appended. The decoder gets the room that the
   * columns have now, and no more files than `mostFiles` in all.
   */
  append<T>(decode: (rows: number) => T, mostFiles: number = this.writer.filesAllowed()): T {
    const { columns } = this.writer;
    const fields = this.fields.array;
    fields.set(this.writer.lengths(), Rows.files);
    fields[Rows.prefixes] = columns.prefixStart.length - 1;
    fields[Rows.prefixLength] = columns.prefixBytes.length;
    fields[Rows.fileCapacity] = Math.min(
      mostFiles,
      columns.filePrefix.capacity,
      columns.fileNameStart.capacity - 1,
      columns.fileLength.capacity,
      columns.blockSize.capacity,
      columns.firstBlock.capacity - 1,
      columns.fileFlags.capacity,
    );
    fields[Rows.blockCapacity] = Math.min(columns.blockEnd.capacity, columns.firstReplica.capacity - 1);
    fields[Rows.replicaCapacity] = columns.replicas.capacity;
    fields[Rows.nameCapacity] = columns.fileNames.capacity;
    fields[Rows.prefixCapacity] = columns.prefixStart.capacity - 1;
    fields[Rows.prefixLengthCapacity] = columns.prefixBytes.capacity;
    for (const name of APPENDED_COLUMNS) fields[Rows[name]] = columns[name].address;
    fields[Rows.nodeTable] = this.nodes.table.address;
    fields[Rows.nodeKeys] = this.nodes.keys.address;

    const result = decode(this.fields.address);
    this.writer.restore(
      fields[Rows.files],
      fields[Rows.blocks],
      fields[Rows.replicaCount],
      fields[Rows.nameLength],
    );
    columns.prefixStart.length = fields[Rows.prefixes] + 1;
    columns.prefixBytes.length = fields[Rows.prefixLength];
    return result;
  }

  release(): void {
    this.nodes.release();
    this.fields.release();
  }
}

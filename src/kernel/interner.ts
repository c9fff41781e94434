import type { Arena, Column } from "./arena.js";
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

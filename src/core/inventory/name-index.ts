/** Rows that each have a parent and a name. */
export interface NameSource {
  isNamed(row: number, parent: number, bytes: Uint8Array, start: number, end: number): boolean;
}

/** A hash table from a parent and a name to a row. It keeps no name of its own. */
export class NameIndex {
  /** Two numbers a slot: one more than a row, or 0, and its hash. */
  private slots: Int32Array;
  private count = 0;
  private readonly seed = (Math.random() * 2 ** 32) | 0;

  constructor(
    private readonly source: NameSource,
    expected: number,
  ) {
    this.slots = new Int32Array(2 * 2 ** Math.ceil(Math.log2(1.5 * expected + 16)));
  }

  /** -1 if there is no such row. */
  find(parent: number, bytes: Uint8Array, start: number, end: number): number {
    return this.slots[this.slotFor(this.hashOf(parent, bytes, start, end), parent, bytes, start, end)] - 1;
  }

  /** The row that has this name. If none has, `newRow` does from now on. */
  findOrAdd(parent: number, bytes: Uint8Array, start: number, end: number, newRow: number): number {
    const { slots } = this;
    const hash = this.hashOf(parent, bytes, start, end);
    const slot = this.slotFor(hash, parent, bytes, start, end);
    if (slots[slot] !== 0) return slots[slot] - 1;
    slots[slot] = newRow + 1;
    slots[slot + 1] = hash;
    if (3 * ++this.count > slots.length) this.grow();
    return newRow;
  }

  private hashOf(parent: number, bytes: Uint8Array, start: number, end: number): number {
    let hash = Math.imul(parent ^ this.seed, 0x9e3779b1);
    for (let at = start; at < end; at++) hash = Math.imul(hash ^ bytes[at], 0x01000193);
    hash = Math.imul(hash ^ (hash >>> 15), 0x85ebca6b);
    return hash ^ (hash >>> 13);
  }

  /** The slot that holds this name, or else the free one that would. */
  private slotFor(hash: number, parent: number, bytes: Uint8Array, start: number, end: number): number {
    const { slots } = this;
    const mask = slots.length - 2;
    for (let slot = hash & mask; ; slot = (slot + 2) & mask) {
      if (slots[slot] === 0) return slot;
      if (slots[slot + 1] === hash && this.source.isNamed(slots[slot] - 1, parent, bytes, start, end))
        return slot;
    }
  }

  private grow(): void {
    const former = this.slots;
    const slots = (this.slots = new Int32Array(2 * former.length));
    const mask = slots.length - 2;
    for (let from = 0; from < former.length; from += 2) {
      if (former[from] === 0) continue;
      let slot = former[from + 1] & mask;
      while (slots[slot] !== 0) slot = (slot + 2) & mask;
      slots[slot] = former[from];
      slots[slot + 1] = former[from + 1];
    }
  }
}

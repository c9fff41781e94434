const FIRST_SLOTS = 64;
/** A slot holds a key's hash, start and length, and its value. A key of no bytes marks a free one. */
const SLOT_WORDS = 4;

/** The twin of assembly/interner.ts: a table from byte strings to numbers. */
export class PlainInterner {
  private slots = new Int32Array(FIRST_SLOTS * SLOT_WORDS);
  private keys = new DataView(new ArrayBuffer(1024));
  private keyBytes = 0;
  private count = 0;
  private readonly seed = (Math.random() * 2 ** 32) | 0;

  /** The value of these bytes, or -1. */
  find(text: DataView, at: number, length: number): number {
    if (length === 0) return -1;
    const slot = this.slotFor(text, at, length, this.hashOf(text, at, length));
    return this.slots[slot + 2] === 0 ? -1 : this.slots[slot + 3];
  }

  add(key: Uint8Array, value: number): void {
    if (key.length === 0) return;
    if (this.keyBytes + key.length > this.keys.byteLength) {
      const grown = new Uint8Array(2 * (this.keyBytes + key.length));
      grown.set(new Uint8Array(this.keys.buffer));
      this.keys = new DataView(grown.buffer);
    }
    new Uint8Array(this.keys.buffer).set(key, this.keyBytes);
    // A sparse table keeps nearly every look-up to one probe.
    if (++this.count * 4 * SLOT_WORDS > this.slots.length) {
      const old = this.slots;
      this.slots = new Int32Array(2 * old.length);
      for (let at = 0; at < old.length; at += SLOT_WORDS)
        if (old[at + 2] > 0) this.enter(old[at + 1], old[at + 2], old[at + 3]);
    }
    this.enter(this.keyBytes, key.length, value);
    this.keyBytes += key.length;
  }

  private enter(start: number, length: number, value: number): void {
    const hash = this.hashOf(this.keys, start, length);
    this.slots.set([hash, start, length, value], this.slotFor(this.keys, start, length, hash));
  }

  private hashOf(text: DataView, at: number, length: number): number {
    const end = at + length;
    let hash = this.seed ^ length;
    for (; at + 4 <= end; at += 4)
      hash = Math.imul(hash ^ (hash >>> 15) ^ text.getInt32(at, true), 0x9e3779b1);
    for (; at < end; at++) hash = Math.imul(hash ^ (hash >>> 15) ^ text.getUint8(at), 0x9e3779b1);
    return hash ^ (hash >>> 16);
  }

  /** The slot that holds the key, or else the free one that would. */
  private slotFor(text: DataView, at: number, length: number, hash: number): number {
    const { slots, keys } = this;
    const mask = slots.length - 1;
    for (let slot = (hash << 2) & mask; ; slot = (slot + SLOT_WORDS) & mask) {
      if (slots[slot + 2] === 0) return slot;
      if (slots[slot] !== hash || slots[slot + 2] !== length) continue;
      const key = slots[slot + 1];
      let same = 0;
      while (same + 4 <= length && keys.getInt32(key + same, true) === text.getInt32(at + same, true))
        same += 4;
      while (same < length && keys.getUint8(key + same) === text.getUint8(at + same)) same++;
      if (same === length) return slot;
    }
  }
}

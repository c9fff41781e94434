import type { Arena, Column } from "./arena.js";

/** The slot that holds an id, or else the free one that would. assembly/image/inodes.ts probes in the same way. */
export function slotOf(slots: Uint32Array, mask: number, ids: Float64Array, id: number): number {
  // The NameNode saves inodes by their ids' low bits, so first tries run through the slots in order.
  let slot = id & mask;
  while (slots[slot] !== 0 && ids[slots[slot] - 1] !== id)
    slot = (slot + ((Math.imul(id ^ (id / 2 ** 32), 0x9e3779b1) >>> 2) | 1)) & mask;
  return slot;
}

/** Numbers the ids of inodes in the order in which they are added. */
export class IdIndex {
  /** An index plus one; 0 is free. */
  readonly slots: Column<Uint32Array>;
  readonly ids: Column<Float64Array>;

  constructor(arena: Arena, mostIds: number) {
    this.slots = arena.column(Uint32Array, IdIndex.slotsFor(mostIds)).zero();
    this.ids = arena.column(Float64Array, mostIds).resize(0);
  }

  static bytesFor(mostIds: number): number {
    return 4 * IdIndex.slotsFor(mostIds) + 8 * mostIds;
  }

  private static slotsFor(mostIds: number): number {
    return 2 ** Math.ceil(Math.log2(1.3 * mostIds + 2));
  }

  /** False if the id is there already. */
  add(id: number): boolean {
    const { slots, ids } = this;
    const slot = slotOf(slots.array, slots.length - 1, ids.array, id);
    if (slots.array[slot] !== 0) return false;
    ids.array[ids.length++] = id;
    slots.array[slot] = ids.length;
    return true;
  }

  /** -1 if the id is absent. */
  find(id: number): number {
    const { slots, ids } = this;
    return slots.array[slotOf(slots.array, slots.length - 1, ids.array, id)] - 1;
  }
}

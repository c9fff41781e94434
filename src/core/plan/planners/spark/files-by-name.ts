import type { Inventory } from "../../../inventory/inventory.js";
import { javaHash } from "./scala-map-order.js";

/** Finds a file by its directory and its name, and keeps no string. Of files with one path, it has the last. */
export class FilesByName {
  /** A hash table. A slot holds one more than a file, or 0. */
  private readonly slots: Uint32Array;

  constructor(
    private readonly inventory: Inventory,
    private readonly directoryOf: Uint32Array,
    files: Uint32Array,
  ) {
    this.slots = new Uint32Array(2 ** Math.ceil(Math.log2(2 * files.length + 1)));
    for (const file of files) this.slots[this.slotOf(directoryOf[file], inventory.name(file))] = file + 1;
  }

  /** -1 if there is none. */
  find(directory: number, name: string): number {
    return this.slots[this.slotOf(directory, name)] - 1;
  }

  private slotOf(directory: number, name: string): number {
    const { slots, directoryOf, inventory } = this;
    const hash = Math.imul(javaHash(name, Math.imul(directory, 0x85ebca6b)), 0x9e3779b1);
    for (let slot = (hash ^ (hash >>> 15)) & (slots.length - 1); ; slot = (slot + 1) & (slots.length - 1)) {
      const file = slots[slot] - 1;
      if (file < 0 || (directoryOf[file] === directory && inventory.name(file) === name)) return slot;
    }
  }
}

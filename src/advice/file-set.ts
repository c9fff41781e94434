import type { Inventory } from "../inventory/inventory.js";
import { formatBytes, plural } from "../support/format.js";

/** Counts files without keeping them, apart from the largest few. */
export class FileSet {
  count = 0;
  bytes = 0;
  /** Rows, largest first. */
  readonly largest: number[] = [];

  constructor(
    private readonly inventory: Inventory,
    private readonly kept: number = 3,
  ) {}

  static where(inventory: Inventory, test: (file: number) => boolean, kept?: number): FileSet {
    const files = new FileSet(inventory, kept);
    for (let file = 0, count = inventory.fileCount; file < count; file++) if (test(file)) files.add(file);
    return files;
  }

  add(file: number): void {
    const { inventory, largest } = this;
    const length = inventory.length(file);
    this.count++;
    this.bytes += length;
    let place = largest.length;
    while (place > 0 && inventory.length(largest[place - 1]) < length) place--;
    if (place === this.kept) return;
    largest.splice(place, 0, file);
    largest.length = Math.min(largest.length, this.kept);
  }

  /** Such as "/a (2 GiB), /b (1 GiB) and 40 more files". */
  toString(): string {
    const { inventory, largest } = this;
    const named = largest.map((file) => `${inventory.path(file)} (${formatBytes(inventory.length(file))})`);
    const rest = this.count - named.length;
    return named.join(", ") + (rest > 0 ? ` and ${plural(rest, "more file")}` : "");
  }
}

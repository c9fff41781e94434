import type { Inventory } from "../core/inventory/inventory.js";
import { formatBytes, plural } from "../core/support/format.js";
import type { Finding } from "./finding.js";

/** Counts files without keeping them, apart from the largest few. */
export class FileSet {
  count = 0;
  bytes = 0;
  /** Rows, largest first. */
  readonly largest: number[] = [];
  /** The length that a file must pass to be kept. */
  private threshold: number;

  constructor(
    private readonly inventory: Inventory,
    private readonly kept: number = 3,
  ) {
    this.threshold = kept > 0 ? -1 : Infinity;
  }

  static where(inventory: Inventory, test: (file: number) => boolean, kept?: number): FileSet {
    const files = new FileSet(inventory, kept);
    for (let file = 0, count = inventory.fileCount; file < count; file++) if (test(file)) files.add(file);
    return files;
  }

  /** The `count` largest files that are not empty, largest first. */
  static largestOf(inventory: Inventory, count: number): number[] {
    const files = new FileSet(inventory, count);
    const lengths = inventory.lengths();
    for (let file = 0; file < lengths.length; file++) {
      if (lengths[file] > 0 && lengths[file] > files.threshold) files.add(file);
    }
    return files.largest;
  }

  add(file: number): void {
    const length = this.inventory.length(file);
    this.count++;
    this.bytes += length;
    if (length <= this.threshold) return;
    const { inventory, largest, kept } = this;
    let place = largest.length;
    while (place > 0 && inventory.length(largest[place - 1]) < length) place--;
    largest.splice(place, 0, file);
    if (largest.length < kept) return;
    largest.length = kept;
    this.threshold = inventory.length(largest[kept - 1]);
  }

  /** The members of a finding about these files. */
  facts(more: Finding["figures"] = {}): Pick<Finding, "figures" | "paths"> {
    return {
      figures: { files: this.count, bytes: this.bytes, ...more },
      paths: this.largest.map((file) => this.inventory.path(file)),
    };
  }

  /** Such as "/a (2 GiB), /b (1 GiB) and 40 more files". */
  toString(): string {
    const { inventory, largest } = this;
    const named = largest.map((file) => `${inventory.path(file)} (${formatBytes(inventory.length(file))})`);
    const rest = this.count - named.length;
    return named.join(", ") + (rest > 0 ? ` and ${plural(rest, "more file")}` : "");
  }
}

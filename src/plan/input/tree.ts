import { appendListing } from "../../fs/contents.js";
import type { Path } from "../../fs/path.js";
import type { Stores } from "../../fs/stores.js";
import { FileFlag, Inventory } from "../../inventory/inventory.js";
import type { EngineName } from "../../kernel/wasm.js";
import type { Observer } from "../../support/observer.js";

/** A file's row in `Tree.inventory`, or whatever number the tree gives a directory. */
export type Entry = number;

/** What input selection needs of a namespace: live file systems, or a saved listing in their place. */
export abstract class Tree {
  constructor(readonly inventory: Inventory) {}

  /** A directory's entries, or the file itself; undefined if nothing is there. */
  abstract list(path: Path, needsLocations: (name: string) => boolean): Promise<Entry[] | undefined>;

  pathOf(entry: Entry): string {
    return this.inventory.path(entry);
  }

  isDirectory(entry: Entry): boolean {
    return this.inventory.hasFlag(entry, FileFlag.directory);
  }

  /** Reads the name's first byte in place, since most entries never need their path as a string. */
  isHidden(entry: Entry): boolean {
    const { pathBytes, pathStart } = this.inventory.columns;
    const bytes = pathBytes.array;
    const start = pathStart.array[entry];
    let name = pathStart.array[entry + 1];
    while (name > start && bytes[name - 1] !== SLASH) name--;
    return name < pathStart.array[entry + 1] && (bytes[name] === UNDERSCORE || bytes[name] === DOT);
  }

  /** Whether `list(path)` answered with a file rather than with a directory's entries. */
  isFileListing(path: Path, entries: readonly Entry[]): boolean {
    return (
      entries.length === 1 && !this.isDirectory(entries[0]) && this.pathOf(entries[0]) === path.toString()
    );
  }
}

export const SLASH = 0x2f;
const UNDERSCORE = 0x5f;
const DOT = 0x2e;

export class LiveTree extends Tree {
  constructor(
    private readonly stores: Stores,
    private readonly options: Observer & { readonly engine?: EngineName },
  ) {
    super(new Inventory());
  }

  async list(path: Path, needsLocations: (name: string) => boolean): Promise<Entry[] | undefined> {
    const { signal, engine } = this.options;
    signal?.throwIfAborted();
    const fileSystem = await this.stores.of(path);
    const entries = await appendListing(fileSystem, path, this.inventory, { signal, needsLocations, engine });
    signal?.throwIfAborted();
    this.reportProgress();
    return entries;
  }

  reportProgress(): void {
    this.options.onProgress?.({ step: "listing", done: this.inventory.fileCount, unit: "files" });
  }
}

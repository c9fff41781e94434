import { isHiddenName } from "../../fs/names.js";
import { Path } from "../../fs/path.js";
import { FileFlag, type Inventory } from "../../inventory/inventory.js";
import { SLASH, Tree, type Entry } from "./tree.js";

interface Directory {
  readonly path: Path;
  readonly entries: Entry[];
  /** Made on the first look-up by name. */
  files?: Map<string, Entry>;
}

/**
 * A saved listing as a namespace. Listings may leave directories out, so those are rebuilt from the files'
 * paths and numbered from -1 down. Entries keep the listing's order. A relative path hangs from the root.
 */
export class SavedTree extends Tree {
  /** One for each scheme and authority in the listing. */
  readonly roots: Path[] = [];
  private readonly directories: Directory[] = [];
  private readonly byPath = new Map<string, Directory>();

  constructor(inventory: Inventory) {
    super(inventory);
    const bytes = inventory.columns.pathBytes.array;
    const starts = inventory.columns.pathStart.array;
    let parent: Directory | undefined;
    let parentStart = 0;
    let parentLength = -1;
    for (let row = 0; row < inventory.fileCount; row++) {
      if (inventory.hasFlag(row, FileFlag.directory)) {
        this.directory(rooted(inventory.path(row)));
        continue;
      }
      const start = starts[row];
      let length = starts[row + 1] - start;
      while (length > 0 && bytes[start + length - 1] !== SLASH) length--;
      // Neighbours mostly share a directory, and then no string is made.
      if (parent === undefined || length !== parentLength || !sameBytes(bytes, start, parentStart, length)) {
        parent = this.directory(rooted(inventory.path(row)).parent);
        parentStart = start;
        parentLength = length;
      }
      parent.entries.push(row);
    }
  }

  async list(path: Path): Promise<Entry[] | undefined> {
    const directory = this.byPath.get(path.toString());
    if (directory !== undefined) return directory.entries;
    const parent = this.byPath.get(path.parent.toString());
    if (parent === undefined) return undefined;
    parent.files ??= new Map(parent.entries.map((entry) => [new Path(this.pathOf(entry)).name, entry]));
    const file = parent.files.get(path.name);
    return file === undefined ? undefined : [file];
  }

  override pathOf(entry: Entry): string {
    return entry < 0 ? this.directories[~entry].path.toString() : super.pathOf(entry);
  }

  override isDirectory(entry: Entry): boolean {
    return entry < 0;
  }

  override isHidden(entry: Entry): boolean {
    return entry < 0 ? isHiddenName(this.directories[~entry].path.name) : super.isHidden(entry);
  }

  override isFileListing(path: Path): boolean {
    return !this.byPath.has(path.toString());
  }

  private directory(path: Path): Directory {
    const missing: Path[] = [];
    let known = this.byPath.get(path.toString());
    for (let above = path; known === undefined; known = this.byPath.get(above.toString())) {
      missing.push(above);
      if (above.pathname === "/") break;
      above = above.parent;
    }
    for (const made of missing.reverse()) {
      if (known === undefined) this.roots.push(made);
      else known.entries.push(~this.directories.length);
      known = { path: made, entries: [] };
      this.directories.push(known);
      this.byPath.set(made.toString(), known);
    }
    return known as Directory;
  }
}

export function rooted(text: string): Path {
  const path = new Path(text);
  return path.isAbsolute ? path : path.withPathname(`/${path.pathname}`);
}

function sameBytes(bytes: Uint8Array, a: number, b: number, length: number): boolean {
  while (length > 0 && bytes[a + length - 1] === bytes[b + length - 1]) length--;
  return length === 0;
}

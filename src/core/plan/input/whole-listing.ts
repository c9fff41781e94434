// What is planned of an inventory when no input path is given.
import { Path } from "../../fs/path.js";
import { NONE, readDirectories, type DirectoryTable } from "../../inventory/directories.js";
import { FileFlag, type Inventory } from "../../inventory/inventory.js";
import type { FileSelection, SelectedInput } from "../planner.js";
import { SkippedEntries } from "../skipped-entries.js";

const UNDERSCORE = 0x5f;
const DOT = 0x2e;

/**
 * Every file, in the inventory's order. A store's listing loses the hidden names beneath its root, as the store would.
 * Input that was already chosen, as in a snapshot or a program's own inventory, loses none.
 */
export async function everyFile(
  saved: Inventory,
  { filter, keeps }: FileSelection & { readonly filter?: (path: Path) => boolean },
  signal?: AbortSignal,
): Promise<SelectedInput & { readonly skipped: SkippedEntries }> {
  const table = saved.isListing ? await readDirectories(saved, signal) : undefined;
  const skipped = new SkippedEntries((entry) =>
    table && entry < 0 ? table.pathOf(~entry) : saved.path(entry),
  );
  if (!table && !filter && !saved.anyHasFlag(FileFlag.directory)) return { inventory: saved, skipped };

  const liesInHidden = table && markHiddenTrees(saved, table, keeps, skipped);
  const flags = saved.flags();
  const files = new Uint32Array(flags.length);
  let count = 0;
  for (let file = 0; file < flags.length; file++) {
    if (flags[file] & FileFlag.directory || liesInHidden?.[file]) continue;
    if (table && saved.isHidden(file) && !keeps?.(saved.name(file))) skipped.add(file, "hidden");
    else if (filter && !filter(new Path(saved.path(file)))) skipped.add(file, "filtered");
    else files[count++] = file;
  }
  return { inventory: saved.select(files.subarray(0, count)), skipped };
}

/** By file: 1 if a hidden directory lies between it and the root. Undefined if there is no such directory. */
function markHiddenTrees(
  saved: Inventory,
  table: DirectoryTable,
  keeps: FileSelection["keeps"],
  skipped: SkippedEntries,
): Uint8Array | undefined {
  const { entries } = table;
  const exempt = rootAndAbove(saved, table);
  const isHidden = new Uint8Array(table.count);
  let marks: Uint8Array | undefined;
  for (let directory = 0; directory < table.count; directory++) {
    if (table.parent(directory) === NONE) continue;
    if (!isHidden[table.parent(directory)]) {
      const initial = table.initial(directory);
      if (initial !== UNDERSCORE && initial !== DOT) continue;
      if (exempt.has(directory) || keeps?.(table.name(directory))) continue;
      skipped.add(~directory, "hidden");
    }
    isHidden[directory] = 1;
    marks ??= new Uint8Array(saved.fileCount);
    for (let link = entries.first(directory); link !== NONE; link = entries.next(link)) {
      if (entries.start(link) >= 0) marks.fill(1, entries.start(link), entries.end(link));
    }
  }
  return marks;
}

/** A listing's root, on each store, is the deepest directory that lies above all of its rows. */
export function rootAndAbove(saved: Inventory, table: DirectoryTable): Set<number> {
  const { entries } = table;
  // A directory that has a row of its own comes before what it holds.
  const startsWithDirectory = saved.fileCount > 0 && saved.hasFlag(0, FileFlag.directory);
  const firstListed = startsWithDirectory ? table.find(saved.path(0)) : NONE;
  const found = new Set<number>();
  for (const root of table.roots) {
    for (let directory = root; directory !== firstListed;) {
      found.add(directory);
      const link = entries.first(directory);
      if (link === NONE || entries.next(link) !== NONE || entries.start(link) >= 0) break;
      directory = ~entries.start(link);
    }
  }
  return found;
}

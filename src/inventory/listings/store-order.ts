// Hadoop's clients for object stores list a directory in another order than the stores' own tools do. That order
// decides which files a packing planner puts together, and so the number of tasks.
import { Pace } from "../../core/support/pace.js";
import { precedes } from "../../core/support/utf8.js";
import { NONE, numberList, readDirectories, type DirectoryTable } from "../../core/inventory/directories.js";
import { FileFlag, type Inventory } from "../../core/inventory/inventory.js";

/** Whether one entry is listed before another. A directory's name ends in a slash. */
export type EntryOrder = (a: string, b: string) => boolean;

/** By the family of a scheme. */
export const ENTRY_ORDERS: ReadonlyMap<string, EntryOrder> = new Map([
  ["s3", (a, b) => (a.endsWith("/") === b.endsWith("/") ? precedes(a, b) : b.endsWith("/"))],
  ["gs", (a, b) => (a.length === b.length ? a < b : a.length < b.length)],
]);

/** `orders` goes by the path of a store's root. The inventory is copied only if it is not in order already. */
export async function inStoreOrder(
  inventory: Inventory,
  orders: ReadonlyMap<string, EntryOrder>,
  signal?: AbortSignal,
): Promise<Inventory> {
  if (orders.size === 0) return inventory;
  const table = await readDirectories(inventory, signal);
  const nameOf = (entry: number): string => (entry < 0 ? `${table.name(~entry)}/` : inventory.name(entry));
  const pace = new Pace(signal);
  const files = numberList(inventory.fileCount);
  let isInOrder = true;
  for (const root of table.roots) {
    const order = orders.get(table.pathOf(root));
    let lastShown = -1;
    for (const waiting = [~root]; waiting.length > 0;) {
      const entry = waiting.pop() as number;
      if (entry < 0) {
        const entries = entriesOf(table, ~entry);
        const listed = order ? sorted(entries, entries.map(nameOf), order) : entries;
        while (listed.length > 0) waiting.push(listed.pop() as number);
        if (pace.due()) await pace.turn();
        continue;
      }
      files.push(entry);
      // A hidden file is not planned, so its place is no reason for a copy.
      if (!order || inventory.isHidden(entry)) continue;
      isInOrder &&= entry > lastShown;
      lastShown = entry;
    }
  }
  if (isInOrder) return inventory;
  for (let row = 0; row < inventory.fileCount; row++)
    if (inventory.hasFlag(row, FileFlag.directory)) files.push(row);
  return inventory.select(Uint32Array.from(files.view())).detached();
}

/** Each is a file's number, or `~directory`. */
function entriesOf({ entries }: DirectoryTable, directory: number): number[] {
  const found: number[] = [];
  for (let link = entries.first(directory); link !== NONE; link = entries.next(link)) {
    for (let entry = entries.start(link); entry < entries.end(link); entry++) found.push(entry);
  }
  return found;
}

function sorted(entries: readonly number[], names: readonly string[], order: EntryOrder): number[] {
  const places = entries.map((_, place) => place).sort((a, b) => (order(names[a], names[b]) ? -1 : 1));
  return places.map((place) => entries[place]);
}

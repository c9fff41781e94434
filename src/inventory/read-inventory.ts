import { plural } from "../support/format.js";
import type { Inventory } from "./inventory.js";
import type { InventoryOptions } from "./listings/listing.js";
import { isSnapshot } from "./snapshot-format.js";
import { readSnapshot } from "./snapshot-reader.js";
import { Source } from "./source.js";

export type { InventoryOptions };

/**
 * Reads a snapshot or a saved listing, gzipped or not, whose format it tells from the content. `file` is a
 * path on this machine, or `-` for standard input. The result's `notes` say what the listing lacked.
 */
export async function readInventory(file: string, options: InventoryOptions = {}): Promise<Inventory> {
  const source = await Source.open(file, options);
  try {
    const inventory = isSnapshot(source.head)
      ? await readSnapshot(source, options.engine)
      : await readListing(source, options);
    options.onTrace?.(
      `read ${plural(inventory.fileCount, "entry", "entries")} and ${plural(inventory.blockCount, "block")} from ${source.name}`,
    );
    return inventory;
  } finally {
    await source.close();
  }
}

async function readListing(source: Source, options: InventoryOptions): Promise<Inventory> {
  const [{ recognise }, { Listing }] = await Promise.all([
    import("./listings/recognise.js"),
    import("./listings/listing.js"),
  ]);
  const format = recognise(source);
  options.onTrace?.(`reading ${source.name} as ${format.name}`);
  const listing = new Listing(source.name, options);
  await (await format.load()).read(source, listing);
  return listing.inventory.seal();
}

import "../machine/this-machine.js";
import { plural } from "../core/support/format.js";
import type { Inventory } from "../core/inventory/inventory.js";
import type { InventoryOptions } from "./listings/listing.js";
import { isSnapshot } from "./snapshot-format.js";
import { readSnapshot } from "./snapshot-reader.js";
import { Source } from "./source.js";

export type { InventoryOptions };

/**
 * Reads a NameNode image, a snapshot or a saved listing, and tells which from the content. `file` is a
 * path on this machine, or `-` for standard input. The result's `notes` say what the listing lacked.
 */
export async function readInventory(file: string, options: InventoryOptions = {}): Promise<Inventory> {
  const source = await Source.open(file, options);
  try {
    const inventory = await readSource(source, options);
    inventory.isListing ||= !isSnapshot(source.head);
    options.onTrace?.(
      `read ${plural(inventory.fileCount, "entry", "entries")} and ${plural(inventory.blockCount, "block")} from ${source.name}`,
    );
    return inventory;
  } finally {
    await source.close();
  }
}

async function readSource(source: Source, options: InventoryOptions): Promise<Inventory> {
  if (isSnapshot(source.head)) return readSnapshot(source, options.engine);
  if (source.isImage) return (await import("./image/read-image.js")).readImage(source, options);
  const [{ recognise }, { Listing }] = await Promise.all([
    import("./listings/recognise.js"),
    import("./listings/listing.js"),
  ]);
  const format = recognise(source);
  options.onTrace?.(`reading ${source.name} as ${format.name}`);
  const listing = new Listing(source.name, options, format.scheme);
  await (await format.load()).read(source, listing);
  return listing.finish();
}

import { randomUUID } from "node:crypto";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Configuration } from "../../src/config/configuration.js";
import type { Inventory } from "../../src/core/inventory/inventory.js";
import { readInventory, type InventoryOptions } from "../../src/inventory/read-inventory.js";
import { planSplits } from "../../src/plan/plan-splits.js";
import { SplitwrightError } from "../../src/core/support/errors.js";
import { packageFile } from "../../src/support/package-file.js";

export function fixture(name: string) {
  return readFileSync(packageFile(`test/fixtures/listings/${name}`), "utf8");
}

export function confOf(settings: Record<string, string | number> = {}) {
  const conf = new Configuration();
  for (const [key, value] of Object.entries(settings)) conf.set(key, value);
  return conf;
}

/** Reads `data` as a listing, whose messages call it "listing". */
export async function readListing(data: string | Uint8Array, options: InventoryOptions = {}) {
  // A directory for each of thousands of listings would take longer than reading them.
  const prefix = join(tmpdir(), `splitwright-${randomUUID()}-`);
  const file = `${prefix}listing`;
  const unplaced = (message: string) => message.replaceAll(prefix, "");
  writeFileSync(file, data, { flag: "wx" });
  try {
    const inventory = await readInventory(file, options);
    inventory.notes.forEach(
      (note, at) => (inventory.notes[at] = { ...note, message: unplaced(note.message) }),
    );
    return inventory;
  } catch (error) {
    throw error instanceof SplitwrightError
      ? new SplitwrightError(error.code, unplaced(error.message))
      : error;
  } finally {
    rmSync(file);
  }
}

/** All that an inventory holds, as plain arrays by file. Nodes are spelled out, since their numbers mean nothing. */
export function columnsOf(inventory: Inventory) {
  const { nodes } = inventory;
  const blocks = Array.from({ length: inventory.fileCount }, (_, file) => {
    const blocks = inventory.blocksOf(file);
    const spelled = (_, replica: number) => {
      const node = blocks.node(replica);
      return `${nodes.rack(node)}/${nodes.host(node)} ${nodes.addresses[node]} ${blocks.isCached(replica)}`;
    };
    return Array.from({ length: blocks.count }, (_, block) =>
      [blocks.end(block), ...Array.from({ length: blocks.select(block) }, spelled)].join(),
    );
  });
  return {
    paths: pathsOf(inventory),
    lengths: [...inventory.lengths()],
    blockSizes: blockSizesOf(inventory),
    flags: [...inventory.flags()],
    modified: [...inventory.facts("modified")],
    owners: Array.from(inventory.facts("owner"), (id) => inventory.owners[id]),
    blocks,
  };
}

/** Each directory's path and entries. */
export function treeOf(table) {
  const { entries } = table;
  return Array.from({ length: table.count }, (_, directory) => {
    const links = [];
    for (let link = entries.first(directory); link >= 0; link = entries.next(link))
      links.push([entries.start(link), entries.end(link)]);
    return [table.pathOf(directory), table.roots.includes(directory), ...links];
  });
}

/** What reading gives, or the message that refuses it. Any other failure is thrown. */
export async function outcomeOf(data: string | Uint8Array, options: InventoryOptions = {}) {
  try {
    const inventory = await readListing(data, options);
    return { columns: columnsOf(inventory), notes: inventory.notes };
  } catch (error) {
    if (error instanceof SplitwrightError) return { refused: error.message };
    throw error;
  }
}

export function pathsOf(inventory: Inventory) {
  return Array.from({ length: inventory.fileCount }, (_, file) => inventory.path(file));
}

export function rowOf(inventory: Inventory, path: string) {
  const row = pathsOf(inventory).indexOf(path);
  if (row < 0) throw new Error(`${path} is not in the inventory`);
  return row;
}

export function noteCodes(inventory: Inventory) {
  return inventory.notes.map(({ code }) => code);
}

/** The splits of a recursive plan, as sorted lines of path, start and length. */
export async function cutsOf(inventory: Inventory, path: string) {
  const plan = await planSplits({ inventory, paths: path, recursive: true });
  return [...plan].map((split) => Object.values(split).slice(0, 3).join("\t")).sort();
}

export function blockSizesOf(inventory: Inventory): number[] {
  return Array.from({ length: inventory.fileCount }, (_, file) => inventory.blockSize(file));
}

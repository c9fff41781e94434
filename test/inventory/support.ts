import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Configuration } from "../../src/config/configuration.js";
import type { Inventory } from "../../src/inventory/inventory.js";
import { readInventory, type InventoryOptions } from "../../src/inventory/read-inventory.js";
import { CACHED, NODE_MASK } from "../../src/kernel/columns.js";
import { planSplits } from "../../src/plan/plan-splits.js";
import { SplitwrightError } from "../../src/support/errors.js";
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
  const directory = mkdtempSync(join(tmpdir(), "splitwright-"));
  const unplaced = (message: string) => message.replaceAll(`${directory}/`, "");
  try {
    writeFileSync(join(directory, "listing"), data);
    const inventory = await readInventory(join(directory, "listing"), options);
    inventory.notes.forEach(
      (note, at) => (inventory.notes[at] = { ...note, message: unplaced(note.message) }),
    );
    return inventory;
  } catch (error) {
    throw error instanceof SplitwrightError
      ? new SplitwrightError(error.code, unplaced(error.message))
      : error;
  } finally {
    rmSync(directory, { recursive: true });
  }
}

/** All that an inventory holds, as plain arrays by file. Nodes are spelled out, since their numbers mean nothing. */
export function columnsOf(inventory: Inventory) {
  const { nodes } = inventory;
  const blocks = inventory.stretches().flatMap(({ columns, rows, count }) => {
    const { firstBlock, blockEnd, firstReplica, replicas } = columns;
    const replicasOf = (block: number) =>
      Array.from(
        replicas.array.subarray(firstReplica.array[block], firstReplica.array[block + 1]),
        (replica) => {
          const node = replica & NODE_MASK;
          return `${nodes.rack(node)}/${nodes.host(node)} ${nodes.addresses[node]} ${replica >= CACHED}`;
        },
      );
    return Array.from({ length: count }, (_, file) => {
      const [first, limit] = firstBlock.array.subarray(rows ? rows[file] : file);
      return Array.from(blockEnd.array.subarray(first, limit), (end, index) =>
        [end, ...replicasOf(first + index)].join(),
      );
    });
  });
  return {
    paths: pathsOf(inventory),
    lengths: [...inventory.lengths()],
    blockSizes: blockSizesOf(inventory),
    flags: [...inventory.flags()],
    modified: [...inventory.modificationTimes()],
    owners: Array.from(inventory.ownerIds(), (id) => inventory.owners[id]),
    blocks,
  };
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

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Configuration } from "../../src/config/configuration.js";
import type { Inventory } from "../../src/inventory/inventory.js";
import { readInventory, type InventoryOptions } from "../../src/inventory/read-inventory.js";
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

/** Every column, as plain arrays. */
export function columnsOf({ columns }: Inventory) {
  return Object.fromEntries(
    Object.entries(columns).flatMap(([name, column]) =>
      "view" in column ? [[name, [...column.view()]]] : [],
    ),
  );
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

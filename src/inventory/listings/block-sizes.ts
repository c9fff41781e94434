import type { Configuration } from "../../config/configuration.js";
import { SplitwrightError } from "../../support/errors.js";
import { formatBytes, plural, printable } from "../../support/format.js";
import type { Inventory } from "../inventory.js";
import type { Listing } from "./listing.js";

/**
 * Stands in the block-size column until the whole listing has been seen. An erasure-coded file has this
 * times its number of data units, since each of its listed blocks is a group of that many.
 */
export const UNKNOWN_BLOCK_SIZE = -1;

export interface Store {
  /** The settings that give the block size, strongest first. */
  readonly keys: readonly string[];
  readonly defaultBlockSize: number;
  /** Every block size is a multiple of this, which tells a full block from one that was closed early. */
  readonly granularity: number;
}

export const ANY_STORE: Store = { keys: ["dfs.blocksize"], defaultBlockSize: 128 * 2 ** 20, granularity: 1 };
export const HDFS: Store = { ...ANY_STORE, granularity: 512 };
export const S3: Store = {
  keys: ["fs.s3a.block.size", "dfs.blocksize"],
  defaultBlockSize: 32 * 2 ** 20,
  granularity: 1,
};

/** Gives every file a block size, and notes what the listing lacked. */
export function settleBlocks(listing: Listing, store: Store): void {
  const { inventory, options } = listing;
  noteMissingLocations(listing);
  if (!inventory.columns.blockSize.view().some((size) => size < 0)) return;
  const key = store.keys.find((key) => options.conf?.isSetByUser(key));
  if (options.conf && key) useSetting(listing, store, options.conf, key);
  else infer(listing, store);
}

function useSetting(listing: Listing, store: Store, conf: Configuration, key: string): void {
  const { inventory } = listing;
  const setting = conf.getLongBytes(key, 0);
  if (setting <= 0) {
    throw new SplitwrightError("BAD_BLOCK_SIZE", `${conf.describe(key)} is no block size.`, {
      cure: "Set a positive one, such as 128m.",
    });
  }
  const sizes = inventory.columns.blockSize.view();
  let files = 0;
  let contradicted = 0;
  let example = 0;
  for (let file = 0; file < sizes.length; file++) {
    if (sizes[file] >= 0) continue;
    const shown = shownBlockSize(inventory, file, store);
    if (shown > 0 ? shown !== setting : leastBlockSize(inventory, file) > setting) {
      if (contradicted++ === 0) example = file;
    }
    sizes[file] = setting;
    files++;
  }
  const lack = `${listing.name} gives no block size for ${plural(files, "file")}`;
  listing.note("BLOCK_SIZE_FROM_SETTING", `${lack}; used ${conf.describe(key)}.`);
  if (contradicted === 0) return;
  listing.note(
    "BLOCK_SIZE_CONTRADICTED",
    `the blocks of ${plural(contradicted, "file")}, such as ${printable(inventory.path(example))}, show another ` +
      `block size than ${key}, so Hadoop would cut them differently. Leave ${key} unset to go by the blocks.`,
  );
}

function infer(listing: Listing, store: Store): void {
  const { inventory } = listing;
  const sizes = inventory.columns.blockSize.view();
  const filesBySize = new Map<number, number>();
  let inferred = 0;
  for (let file = 0; file < sizes.length; file++) {
    const shown = sizes[file] < 0 ? shownBlockSize(inventory, file, store) : 0;
    if (shown === 0) continue;
    sizes[file] = shown;
    filesBySize.set(shown, (filesBySize.get(shown) ?? 0) + 1);
    inferred++;
  }
  let usual = store.defaultBlockSize;
  for (const [size, files] of filesBySize) if (files > (filesBySize.get(usual) ?? 0)) usual = size;

  // A file that is empty, or lies in one block, is cut the same way at any block size that can hold it.
  let assumed = 0;
  for (let file = 0; file < sizes.length; file++) {
    if (sizes[file] >= 0) continue;
    const least = leastBlockSize(inventory, file);
    if (least < inventory.length(file)) assumed++;
    sizes[file] = Math.max(usual, least);
  }
  if (inferred > 0) {
    listing.note(
      "BLOCK_SIZE_FROM_BLOCKS",
      `${listing.name} gives no block size for ${plural(inferred, "file")} of several blocks; used the largest block of each.`,
    );
  }
  if (assumed > 0) {
    listing.note(
      "BLOCK_SIZE_ASSUMED",
      `${listing.name} does not show the block size of ${plural(assumed, "file")}; assumed ${formatBytes(usual)}. ` +
        `Set ${store.keys[0]} if that is wrong.`,
    );
  }
}

/** The block size that a file of several blocks gives away, or 0. */
function shownBlockSize(inventory: Inventory, file: number, store: Store): number {
  const firstBlock = inventory.columns.firstBlock.array;
  if (firstBlock[file + 1] - firstBlock[file] < 2) return 0;
  const size = leastBlockSize(inventory, file);
  return size % store.granularity === 0 ? size : 0;
}

function leastBlockSize(inventory: Inventory, file: number): number {
  const firstBlock = inventory.columns.firstBlock.array;
  const blockEnd = inventory.columns.blockEnd.array;
  let largest = 0;
  for (let block = firstBlock[file], start = 0; block < firstBlock[file + 1]; start = blockEnd[block++]) {
    largest = Math.max(largest, blockEnd[block] - start);
  }
  const dataUnits = inventory.blockSize(file) / UNKNOWN_BLOCK_SIZE;
  return Math.ceil(largest / dataUnits);
}

function noteMissingLocations(listing: Listing): void {
  const lengths = listing.inventory.columns.fileLength.view();
  const firstBlock = listing.inventory.columns.firstBlock.array;
  let files = 0;
  for (let file = 0; file < lengths.length; file++) {
    if (firstBlock[file] === firstBlock[file + 1] && lengths[file] > 0) files++;
  }
  if (files === 0) return;
  listing.note(
    "NO_LOCATIONS",
    `${listing.name} gives no block locations for ${plural(files, "file")}, so their splits name no hosts.`,
  );
}

import { blockSizeRule, type BlockSizeRule } from "../../config/block-size-keys.js";
import { formatBytes, plural, printable } from "../../core/support/format.js";
import { InventoryBuilder } from "../../core/inventory/builder.js";
import type { Inventory } from "../../core/inventory/inventory.js";
import { parsePath } from "../../core/inventory/path-spelling.js";
import { copyFile } from "./listed-stores.js";
import type { Listing } from "./listing.js";

/**
 * Stands in the block-size column until the whole listing has been seen. An erasure-coded file has this
 * times its number of data units, since each of its listed blocks is a group of that many.
 */
export const UNKNOWN_BLOCK_SIZE = -1;

/** What a format tells of the block sizes that it does not give. */
export interface BlockSizeHints {
  /** Every block size is a multiple of this, which tells a full block from one that was closed early. */
  readonly granularity?: number;
}

/** The files that one key speaks for. */
interface Tally {
  readonly rule: BlockSizeRule;
  /** How many files show each block size. */
  readonly shown: Map<number, number>;
  /** For the files that show none. */
  fallback: number;
  /** How many of those are cut by `fallback`, and would be cut otherwise by another size. */
  guessed: number;
}

/** Gives every file a block size, and notes what the listing lacked. */
export function settleBlocks(listing: Listing, hints: BlockSizeHints = {}): void {
  if (unlocatedFiles(listing) > 0) {
    locateObjects(listing);
    noteMissingLocations(listing);
  }
  const { inventory } = listing;
  if (!inventory.segments.some(({ blockSize }) => anyNegative(blockSize.view()))) return;
  const { fileCount } = inventory;
  const tallies = new Tallies(listing);

  let shownFiles = 0;
  let contradicting = 0;
  let example = 0;
  for (let file = 0; file < fileCount; file++) {
    const size = inventory.blockSize(file) < 0 ? shownBlockSize(inventory, file, hints.granularity ?? 1) : 0;
    if (size === 0) continue;
    const { rule, shown } = tallies.of(file);
    inventory.setBlockSize(file, size);
    shown.set(size, (shown.get(size) ?? 0) + 1);
    shownFiles++;
    if (rule.isSet && size !== rule.bytes && contradicting++ === 0) example = file;
  }
  for (const tally of tallies.all()) if (!tally.rule.isSet) tally.fallback = commonest(tally);

  for (let file = 0; file < fileCount; file++) {
    if (inventory.blockSize(file) >= 0) continue;
    const tally = tallies.of(file);
    const least = tally.rule.keepsBlocks ? leastBlockSize(inventory, file) : 0;
    // A file that is empty, or lies in one block, is cut the same way at any block size that can hold it.
    if (least < inventory.length(file)) tally.guessed++;
    inventory.setBlockSize(file, Math.max(tally.fallback, least));
  }

  if (shownFiles > 0) {
    listing.note(
      "BLOCK_SIZE_FROM_BLOCKS",
      `${listing.name} gives no block size for ${plural(shownFiles, "file")} of several blocks; used the largest block of each.`,
    );
  }
  if (contradicting > 0) {
    listing.note(
      "BLOCK_SIZE_CONTRADICTED",
      `the blocks of ${plural(contradicting, "file")}, such as ${printable(inventory.path(example))}, show another ` +
        `block size than ${tallies.of(example).rule.key}. Went by the blocks, as Hadoop does.`,
    );
  }
  for (const tally of tallies.all()) if (tally.guessed > 0) noteGuess(listing, tally);
}

function anyNegative(sizes: Float64Array): boolean {
  for (let row = 0; row < sizes.length; row++) if (sizes[row] < 0) return true;
  return false;
}

function noteGuess({ name, inventory, options }: Listing, { rule, guessed, fallback }: Tally): void {
  const lack = `${name} does not show the block size of ${plural(guessed, "file")}`;
  inventory.notes.push(
    options.conf && rule.isSet
      ? { code: "BLOCK_SIZE_FROM_SETTING", message: `${lack}; used ${options.conf.describe(rule.key)}.` }
      : {
          code: "BLOCK_SIZE_ASSUMED",
          message: `${lack}; assumed ${formatBytes(fallback)}. Set ${printable(rule.key)} if that is wrong.`,
        },
  );
}

function commonest({ rule, shown }: Tally): number {
  let usual = rule.bytes;
  for (const [size, files] of shown) if (files > (shown.get(usual) ?? 0)) usual = size;
  return usual;
}

/** Finds each file's store. A path is parsed only where it begins otherwise than the one asked for before. */
class Tallies {
  private readonly byKey = new Map<string, Tally>();
  private readonly byRoot = new Map<string, Tally>();
  private lastRoot: Uint8Array = new Uint8Array(0);
  private last?: Tally;

  constructor(private readonly listing: Listing) {}

  all(): Iterable<Tally> {
    return this.byKey.values();
  }

  of(file: number): Tally {
    const { inventory } = this.listing;
    if (this.last && inventory.pathStartsWith(file, this.lastRoot)) return this.last;

    const { scheme, authority } = parsePath(inventory.path(file));
    const root = scheme && `${scheme}:${authority && `//${authority}`}`;
    this.lastRoot = Buffer.from(`${root}/`);
    this.last = this.byRoot.get(root) ?? this.tallyOf(scheme, authority);
    this.byRoot.set(root, this.last);
    return this.last;
  }

  private tallyOf(scheme: string, authority: string): Tally {
    const store = scheme === "" ? this.listing.stores.usual : { scheme, authority };
    const rule = blockSizeRule(store.scheme, store.authority, this.listing.options.conf);
    const id = `${rule.key} ${rule.bytes}`;
    const tally = this.byKey.get(id) ?? { rule, shown: new Map(), fallback: rule.bytes, guessed: 0 };
    this.byKey.set(id, tally);
    return tally;
  }
}

/** The block size that a file of several blocks gives away, or 0. */
function shownBlockSize(inventory: Inventory, file: number, granularity: number): number {
  if (inventory.blockCountOf(file) < 2) return 0;
  const size = leastBlockSize(inventory, file);
  return size % granularity === 0 ? size : 0;
}

function leastBlockSize(inventory: Inventory, file: number): number {
  let largest = 0;
  const blocks = inventory.blocksOf(file);
  for (let block = 0; block < blocks.count; block++)
    largest = Math.max(largest, blocks.end(block) - blocks.end(block - 1));
  const dataUnits = inventory.blockSize(file) / UNKNOWN_BLOCK_SIZE;
  return Math.ceil(largest / dataUnits);
}

function unlocatedFiles({ inventory }: Listing): number {
  let files = 0;
  for (const columns of inventory.segments) {
    const lengths = columns.fileLength.view();
    const blockCount = columns.blockCount.array;
    for (let row = 0; row < lengths.length; row++) if (blockCount[row] === 0 && lengths[row] > 0) files++;
  }
  return files;
}

function noteMissingLocations(listing: Listing): void {
  const files = unlocatedFiles(listing);
  if (files === 0) return;
  listing.note(
    "NO_LOCATIONS",
    `${listing.name} gives no block locations for ${plural(files, "file")} in it, so any splits of those name no hosts.`,
  );
}

/**
 * JSON Lines may list objects without the blocks that their store's client makes up. Blocks can only be appended to the
 * last file, so the inventory is then made anew.
 */
function locateObjects(listing: Listing): void {
  const { inventory: from, stores } = listing;
  const isBare = (file: number): boolean => from.blockCountOf(file) === 0 && stores.makesUpHost(from, file);
  let first = 0;
  while (first < from.fileCount && !(from.length(first) > 0 && isBare(first))) first++;
  if (first === from.fileCount) return;
  const to = (listing.inventory = new InventoryBuilder(from.engine));
  to.notes.push(...from.notes);
  for (let file = 0; file < from.fileCount; file++) {
    if (isBare(file)) {
      listing.add(from.path(file), from.length(file), from.blockSize(file));
      to.describeLast(from.modificationTime(file) ?? NaN, from.owner(file));
    } else copyFile(from, file, to, from.path(file), 0);
  }
}

import type { Settings } from "../../config/settings.js";
import { Key } from "../../config/keys.js";
import type { Inventory } from "../../inventory/inventory.js";
import { formatBytes, formatCount } from "../../support/format.js";
import type { FileSelection, Sizing } from "../planner.js";

// What several descriptors are put together from.

export const MAX_INT = 2 ** 31 - 1;
export const MIB = 2 ** 20;

/** `keys`, and those that people expect to matter to every Hadoop job, whether they are read or not. */
export function withUsualKeys(keys: readonly string[]): string[] {
  return [...new Set([...keys, Key.minSize, Key.maxSize, Key.maps])];
}

/** The files that Hadoop's FileInputFormat takes. `unasked` is what it does with a directory by default. */
export function hadoopSelection(conf: Settings, unasked: "skip" | "refuse" = "refuse"): FileSelection {
  if (conf.getBoolean(Key.recursive, false)) return { subdirectories: "enter" };
  return { subdirectories: conf.getBoolean(Key.ignoreSubdirs, false) ? "skip" : unasked };
}

/** How many tasks of this size the input needs, as the value of a setting. */
export function tasksOfSize(size: number, totalBytes: number): string {
  return `${Math.min(MAX_INT, Math.max(1, Math.ceil(totalBytes / size)))}`;
}

/** A size in a formula. */
export function sizeText(bytes: number): string {
  return bytes >= Number.MAX_SAFE_INTEGER ? "unlimited" : formatBytes(bytes);
}

/** A formula's line for the number of tasks of a packer, which has no closed form. */
export function estimateLine(quotient: string, total: number, each: number): string {
  const tasks = formatCount(Math.ceil(total / (each || 1)));
  return `tasks are near ${quotient} = ${sizeText(total)} / ${sizeText(each)} = ${tasks}`;
}

/** The sizing of a planner that fills tasks to `cap`, which goes by `name`. */
export function packingSizing(cap: number, name: string, formula: readonly string[]): Sizing {
  return { formula, cap, sizeFor: () => cap, decidedBy: () => name };
}

interface BlockSizes {
  /** The one that most bytes have. */
  readonly commonest: number;
  readonly largest: number;
  /** How many different ones there are. */
  readonly kinds: number;
}

/** An inventory never changes, and one explanation asks about it several times. */
const knownBlockSizes = new WeakMap<Inventory, BlockSizes>();

export function blockSizes(inventory: Inventory): BlockSizes {
  const sizes = knownBlockSizes.get(inventory) ?? countBlockSizes(inventory);
  knownBlockSizes.set(inventory, sizes);
  return sizes;
}

function countBlockSizes(inventory: Inventory): BlockSizes {
  const bytesBySize = new Map<number, number>();
  // Neighbours mostly have one block size, so each stretch of them goes into the map at once.
  for (let file = 0, count = inventory.fileCount; file < count;) {
    const blockSize = inventory.blockSize(file);
    let bytes = 0;
    do bytes += inventory.length(file++);
    while (file < count && inventory.blockSize(file) === blockSize);
    bytesBySize.set(blockSize, (bytesBySize.get(blockSize) ?? 0) + bytes);
  }
  let [commonest, largest, mostBytes] = [0, 0, -1];
  for (const [blockSize, bytes] of bytesBySize) {
    if (bytes > mostBytes) [commonest, mostBytes] = [blockSize, bytes];
    largest = Math.max(largest, blockSize);
  }
  return { commonest, largest, kinds: bytesBySize.size };
}

// The files that one table's readers read.
import { Path } from "../../core/fs/path.js";
import type { Stores } from "../../fs/stores.js";
import { NONE } from "../../core/inventory/directories.js";
import type { Inventory } from "../../core/inventory/inventory.js";
import { SplitwrightError } from "../../core/support/errors.js";
import { scanTable, tableAt } from "../../tables/scan-table.js";
import { tableOf } from "../../core/tables/scanned-table.js";
import type { PartitionValues } from "../../tables/sql.js";
import { TableStore } from "../../tables/table-store.js";
import type { ListingOptions, Warehouse } from "./warehouse.js";

export interface TableFiles {
  readonly inventory: Inventory;
  /** By file: the directory in which it counts. */
  readonly directoryOf: Int32Array;
  /** By file: its number in the warehouse, or NONE if only a log names it. */
  readonly listedAs: Int32Array;
  /** By file, as the listing has them: an index into its owners, and a time or NaN. */
  readonly owners: Uint32Array;
  readonly times: Float64Array;
  /** From a log: by file, an index into `partitions`. */
  readonly partitionOf?: Int32Array;
  readonly partitions?: readonly PartitionValues[];
  /** The listed files that a log does not name, where that is known. */
  readonly dead?: { readonly files: number; readonly bytes: number };
}

export function listedFiles({ inventory, directoryOf }: Warehouse, files: Uint32Array): TableFiles {
  const directories = new Int32Array(files.length);
  for (let at = 0; at < files.length; at++) directories[at] = directoryOf[files[at]];
  const listedAs = new Int32Array(files.buffer, files.byteOffset, files.length);
  const own = inventory.select(files);
  return {
    inventory: own,
    directoryOf: directories,
    listedAs,
    owners: own.facts("owner"),
    times: own.facts("modified"),
  };
}

/** The live files of a table whose listed files are `listed`, or else why its log cannot be read. */
export async function liveFiles(
  warehouse: Warehouse,
  table: number,
  listed: Uint32Array,
  options: ListingOptions,
  stores: Stores,
): Promise<TableFiles | string> {
  const store = new TableStore(stores, options.signal);
  const numbers = new Map<string, number>();
  const partitions: PartitionValues[] = [];
  const partitionOf: number[] = [];
  const onPartition = (values: PartitionValues): void => {
    const key = JSON.stringify(values);
    if (!numbers.has(key)) numbers.set(key, partitions.push(values) - 1);
    partitionOf.push(numbers.get(key) as number);
  };
  try {
    const found = await tableAt(new Path(warehouse.directories.pathOf(table)), store);
    if (found === undefined) return "it was not found.";
    // A WebAssembly memory for each of thousands of tables would use up the address space.
    const live = await scanTable(found, store, {
      ...options,
      engine: "ts",
      onProgress: undefined,
      onPartition,
    });
    const { chosen, ...files } = matched(warehouse, table, listed, live);
    if (partitionOf.length !== live.fileCount) return files;
    return { ...files, partitions, partitionOf: Int32Array.from(chosen, (file) => partitionOf[file]) };
  } catch (error) {
    options.signal?.throwIfAborted();
    if (error instanceof SplitwrightError) return error.problem;
    throw error;
  }
}

/** A log may spell the store otherwise than the listing does. */
function pathnameOf(path: string): string {
  return path.replace(/^[^:/]+:(?:\/\/[^/]*)?/, "");
}

/** Finds each live file in the listing, which knows its owner and its age. */
function matched(
  warehouse: Warehouse,
  table: number,
  listed: Uint32Array,
  live: Inventory,
): TableFiles & { readonly chosen: Uint32Array } {
  const { inventory, tableOf: tableOfDirectory } = warehouse;
  const unclaimed = new Map(Array.from(listed, (file) => [pathnameOf(inventory.path(file)), file]));
  // Where the input names only some of the table's directories, the others are no part of the survey.
  const isWhole = warehouse.levelOf[table] !== NONE;
  const chosen: number[] = [];
  const listedAs: number[] = [];
  const directoryOf: number[] = [];
  for (let file = 0; file < live.fileCount; file++) {
    const path = live.path(file);
    const own = unclaimed.get(pathnameOf(path));
    unclaimed.delete(pathnameOf(path));
    if (own === undefined && !isWhole) continue;
    const directory = own === undefined ? warehouse.nearestDirectory(path) : warehouse.directoryOf[own];
    chosen.push(file);
    listedAs.push(own ?? NONE);
    directoryOf.push(tableOfDirectory[directory] === table ? directory : table);
  }
  const { deletes, pruning, format } = tableOf(live) ?? {};
  // Delete files lie among the data and are in use. Hudi's have hidden names, and so were not listed.
  const inUse = format === "hudi" ? undefined : deletes;
  let bytes = -(inUse?.bytes ?? 0);
  for (const file of unclaimed.values()) bytes += inventory.length(file);
  const files = Math.max(0, unclaimed.size - (inUse?.files ?? 0));
  return {
    chosen: Uint32Array.from(chosen),
    inventory: live.select(Uint32Array.from(chosen)),
    listedAs: Int32Array.from(listedAs),
    directoryOf: Int32Array.from(directoryOf),
    owners: Uint32Array.from(listedAs, (file) => (file === NONE ? 0 : inventory.fact("owner", file))),
    times: Float64Array.from(listedAs, (file) => (file === NONE ? NaN : inventory.fact("modified", file))),
    // The files that a filter dropped are live too, and a part of a table has only some of its deletes.
    dead:
      pruning || (!isWhole && inUse?.files)
        ? undefined
        : { files, bytes: files > 0 ? Math.max(0, bytes) : 0 },
  };
}

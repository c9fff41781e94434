// Only the metastore knows a table's partitions. Here they are told from the directories' names.
import { NONE, readDirectories, type DirectoryTable } from "../../../inventory/directories.js";
import type { Inventory } from "../../../inventory/inventory.js";
import type { KnownInput } from "../../planner.js";
import { TableProperty } from "./hive-keys.js";

/** A directory that one write or compaction of a transactional table has made, with the ids of its writes. */
export const WRITE_DIRECTORY = /^(?:base_(-?\d+)|(?:delete_)?delta_(\d+)_(\d+)(?:_(\d+))?)(?:_v(\d+))?$/;
const QUERY_DIRECTORY = /^(HIVE_UNION_SUBDIR_|-ext-)\d+$/;

export interface TableLayout {
  readonly directories: DirectoryTable;
  /** By file. */
  readonly directoryOf: Uint32Array;
  /** By directory: the partition that it is or lies in. */
  readonly partitionOf: Uint32Array;
  /** By directory: the base or delta that it is or lies in, or NONE. */
  readonly writeOf: Int32Array;
  /** Absent if the table is not transactional. An insert-only one has files of any format, as they were written. */
  readonly transactions?: "full" | "insert_only";
}

/** `markRoots` gives 1 for each input directory. Such a directory is a partition whatever its name is. */
export async function readLayout(
  { inventory, conf, observer }: KnownInput,
  markRoots?: (directories: DirectoryTable) => Uint8Array,
): Promise<TableLayout> {
  const directories = await readDirectories(inventory, observer.signal);
  const isRoot = markRoots?.(directories);
  const partitionOf = new Uint32Array(directories.count);
  const writeOf = new Int32Array(directories.count).fill(NONE);
  const isNamedPartition = new Uint8Array(directories.count);
  for (let directory = 0; directory < directories.count; directory++) {
    const parent = directories.parent(directory);
    const name = directories.name(directory);
    partitionOf[directory] = directory;
    isNamedPartition[directory] = Number(name.includes("="));
    if (parent === NONE) continue;
    writeOf[directory] = writeOf[parent] === NONE && WRITE_DIRECTORY.test(name) ? directory : writeOf[parent];
    const isInside =
      !isNamedPartition[directory] && (isNamedPartition[partitionOf[parent]] || QUERY_DIRECTORY.test(name));
    if (writeOf[directory] !== NONE || (isInside && !isRoot?.[directory]))
      partitionOf[directory] = partitionOf[parent];
  }
  const directoryOf = directories.ofFiles();
  const layout = { directories, directoryOf, partitionOf, writeOf };
  if (writeOf.every((write) => write === NONE)) return layout;
  const stated = conf.getTrimmed(TableProperty.transactionalKind)?.toLowerCase();
  const isFull =
    stated === undefined
      ? directoryOf.some((directory, file) => writeOf[directory] !== NONE && isBucketFile(inventory, file))
      : stated !== "insert_only";
  return { ...layout, transactions: isFull ? "full" : "insert_only" };
}

/** Whether it has the name of a file that wraps each row in a transaction's columns. */
export function isBucketFile(inventory: Inventory, file: number): boolean {
  return inventory.name(file).startsWith("bucket_");
}

export function partitionCount({ directoryOf, partitionOf }: TableLayout): number {
  const holdsFiles = new Uint8Array(partitionOf.length);
  for (let file = 0; file < directoryOf.length; file++) holdsFiles[partitionOf[directoryOf[file]]] = 1;
  return holdsFiles.reduce((sum, mark) => sum + mark, 0);
}

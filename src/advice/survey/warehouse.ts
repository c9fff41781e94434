// One listing of everything, and the tables that it falls into.
import type { Configuration } from "../../config/configuration.js";
import { Path } from "../../core/fs/path.js";
import type { Stores } from "../../fs/stores.js";
import { NONE, readDirectories, type DirectoryTable } from "../../core/inventory/directories.js";
import type { Inventory } from "../../core/inventory/inventory.js";
import { findInput, type FoundInput } from "../../plan/input/list-input.js";
import { findManagedTables, type ManagedTable } from "../../core/plan/managed-tables.js";
import type { PlanOptions } from "../../plan/plan-splits.js";
import { codeOf } from "../../core/support/errors.js";
import { TABLE_FORMATS } from "../../core/tables/formats.js";
import { tableAt } from "../../tables/scan-table.js";
import { tableOf } from "../../core/tables/scanned-table.js";
import type { TableFormat } from "../../core/tables/table-format.js";
import { TableStore } from "../../tables/table-store.js";
import { withoutRepeats } from "../plan-findings.js";
import { indexesWhere } from "../selection.js";

export type ListingOptions = PlanOptions & { readonly conf: Configuration };

const SLASH_AND_NAME = /\/[^/]*$/;
const LOOKS_AT_ONCE = 32;
/** Of a directory in a table, where it or one above it lacks a column's name or value. */
const IRREGULAR = -1;

/** A snapshot or a program's inventory may hold markers and logs too, which are never a table's data. */
export async function asListing(saved: Inventory | string, options: ListingOptions): Promise<Inventory> {
  const inventory =
    typeof saved === "string"
      ? await (await import("../../inventory/read-inventory.js")).readInventory(saved, options)
      : saved;
  return inventory.isListing ? inventory : Object.assign(inventory.withFacts({}), { isListing: true });
}

function isPartitionName(name: string): boolean {
  return name.indexOf("=") > 0;
}

/** The user may read the input and not what lies above it. */
function unlessForbidden(error: unknown): undefined {
  if (codeOf(error) !== "PERMISSION_DENIED") throw error;
}

/**
 * A table is a directory with a log; or else the directory above the first `name=value` level; or else a directory
 * of files. It is known by the number of its directory.
 */
export class Warehouse {
  /** The files that the planner would take if all were one input. A managed table's dead files are among them. */
  readonly inventory: Inventory;
  /** By file. */
  readonly directoryOf: Int32Array;
  /** By directory: its table, or NONE in a table's log. */
  readonly tableOf: Int32Array;
  /** By directory: 1 if a `name=value` directory lies somewhere beneath it. */
  readonly hasPartitions: Uint8Array;
  /** By directory: a number that is the same for those of a table that have the same partition columns, or IRREGULAR. */
  private readonly columnsOf: Int32Array;
  /** By directory: how far it lies below the nearest input path, or NONE above them all. */
  readonly levelOf: Int32Array;
  readonly formats = new Map<number, TableFormat>();

  static async list(options: ListingOptions, stores: Stores): Promise<Warehouse> {
    const inventory =
      options.inventory === undefined ? undefined : await asListing(options.inventory, options);
    const asked = { ...options, inventory, readsTableLogs: false, where: undefined };
    const listed = await findInput(withoutRepeats(asked, ["DEAD_FILES"]), stores);
    const warehouse = new Warehouse(listed, await readDirectories(listed.inventory.source, options.signal));
    await warehouse.findManagedTables(
      options.inventory === undefined ? new TableStore(stores, options.signal) : undefined,
    );
    warehouse.findTables();
    return warehouse;
  }

  private constructor(
    readonly listed: FoundInput,
    readonly directories: DirectoryTable,
  ) {
    const inventory = (this.inventory = listed.inventory);
    const ofSource = directories.ofFiles();
    const directoryOf = (this.directoryOf = new Int32Array(inventory.fileCount));
    for (let file = 0; file < directoryOf.length; file++)
      directoryOf[file] = ofSource[inventory.sourceFile(file)];
    this.tableOf = new Int32Array(directories.count);
    this.hasPartitions = new Uint8Array(directories.count);
    this.columnsOf = new Int32Array(directories.count);
    this.levelOf = this.findLevels();
  }

  /** The directory that holds a path, or else the nearest that was listed above it; NONE if there is none. */
  nearestDirectory(path: string): number {
    for (let above = path; ; above = above.replace(SLASH_AND_NAME, "")) {
      const directory = this.directories.find(above);
      if (directory !== NONE || !above.includes("/")) return directory;
    }
  }

  /** The files of each table, in listing order: those of table `t` lie from `first[t]` up to `first[t + 1]`. */
  filesByTable(): { first: Uint32Array; files: Uint32Array } {
    const { directoryOf, tableOf } = this;
    const first = new Uint32Array(tableOf.length + 2);
    for (let file = 0; file < directoryOf.length; file++) {
      const table = tableOf[directoryOf[file]];
      if (table !== NONE) first[table + 2]++;
    }
    for (let at = 1; at < first.length; at++) first[at] += first[at - 1];
    const files = new Uint32Array(first[first.length - 1]);
    for (let file = 0; file < directoryOf.length; file++) {
      const table = tableOf[directoryOf[file]];
      if (table !== NONE) files[first[table + 1]++] = file;
    }
    return { first, files };
  }

  /** By directory: itself, or its ancestor that lies `depth` levels below the nearest input path. */
  rowsAtDepth(depth: number): Int32Array {
    const rows = new Int32Array(this.levelOf.length);
    for (let directory = 0; directory < rows.length; directory++) {
      rows[directory] =
        this.levelOf[directory] > depth ? rows[this.directories.parent(directory)] : directory;
    }
    return rows;
  }

  /** Whether these files of one table all lie directly in partitions of the same columns, so that any engine takes them all. */
  isRegular(files: Uint32Array): boolean {
    const { columnsOf, directoryOf } = this;
    const columns = columnsOf[directoryOf[files[0]]];
    for (let at = 1; at < files.length; at++) if (columnsOf[directoryOf[files[at]]] !== columns) return false;
    return columns !== IRREGULAR;
  }

  /** The path of a directory below its table's; empty for the table's own. */
  pathInTable(directory: number): string {
    const names: string[] = [];
    for (let at = directory; at !== this.tableOf[directory]; at = this.directories.parent(at)) {
      names.unshift(this.directories.name(at));
    }
    return names.join("/");
  }

  /**
   * To take a managed table for plain files would be to advise breaking it, so every directory above the input is
   * looked at too: in the listing, or else on `store`.
   */
  private async findManagedTables(store?: TableStore): Promise<void> {
    const { inventory, directories, directoryOf, levelOf, formats } = this;
    const holdsInput = new Uint8Array(directories.count);
    for (let file = 0; file < directoryOf.length; file++) {
      for (let at = directoryOf[file]; at !== NONE && !holdsInput[at]; at = directories.parent(at))
        holdsInput[at] = 1;
    }
    const add = ({ path, format }: ManagedTable, isSeen: boolean): void => {
      const directory = directories.find(path);
      if (directory !== NONE && (isSeen || holdsInput[directory])) formats.set(directory, format);
    };
    const scanned = tableOf(inventory);
    if (scanned) return add({ path: scanned.path, format: TABLE_FORMATS[scanned.format] }, true);
    for (const table of store ? [] : findManagedTables(inventory.source, [])) add(table, false);
    for (const table of this.listed.managedTables ?? []) add(table, true);
    const above = store
      ? indexesWhere(levelOf.length, (at) => levelOf[at] === NONE && holdsInput[at] === 1)
      : [];
    for (let from = 0; store && from < above.length; from += LOOKS_AT_ONCE) {
      const looks = Array.from(above.slice(from, from + LOOKS_AT_ONCE), async (directory) => {
        const found = await tableAt(new Path(directories.pathOf(directory)), store).catch(unlessForbidden);
        if (found !== undefined) formats.set(directory, found.format);
      });
      await Promise.all(looks);
    }
  }

  private findLevels(): Int32Array {
    const { directories } = this;
    const levelOf = new Int32Array(directories.count).fill(NONE);
    const roots =
      this.listed.roots &&
      Array.from(this.listed.roots(), ({ path, isFile }) => (isFile ? NONE : directories.find(path)));
    for (const top of roots ?? directories.roots) if (top !== NONE) levelOf[top] = 0;
    for (let directory = 0; directory < levelOf.length; directory++) {
      const parent = directories.parent(directory);
      if (levelOf[directory] === NONE && parent !== NONE && levelOf[parent] !== NONE) {
        levelOf[directory] = levelOf[parent] + 1;
      }
    }
    return levelOf;
  }

  private findTables(): void {
    const { directories, tableOf, formats, levelOf, hasPartitions, columnsOf } = this;
    const numbers = new Map<string, number>();
    // By directory: 1 if all that lies beneath it belongs to its table.
    const isInside = new Uint8Array(directories.count);
    // A `name=value` far above an input path, as in /env=prod/warehouse, does not make one table of all below it.
    const isTop = new Uint8Array(directories.count);
    for (let root of indexesWhere(levelOf.length, (at) => levelOf[at] === 0)) {
      while (isPartitionName(directories.name(root))) root = directories.parent(root);
      isTop[root] = 1;
    }
    for (let directory = 0; directory < tableOf.length; directory++) {
      const parent = directories.parent(directory);
      const name = directories.name(directory);
      const isPartition = isPartitionName(name);
      if (isPartition) {
        for (let at = parent; at !== NONE && !hasPartitions[at]; at = directories.parent(at))
          hasPartitions[at] = 1;
      }
      const startsAnew = isTop[directory] === 1 && !formats.has(tableOf[parent]);
      if (formats.has(directory)) [tableOf[directory], isInside[directory]] = [directory, 1];
      else if (parent !== NONE && isInside[parent] && !startsAnew) {
        tableOf[directory] = formats.get(parent)?.log?.directory === name ? NONE : tableOf[parent];
        isInside[directory] = 1;
      } else if (isPartition) [tableOf[directory], isInside[directory]] = [parent, 1];
      else tableOf[directory] = directory;
      if (tableOf[directory] === directory) continue;
      if (!isPartition || name.endsWith("=") || columnsOf[parent] === IRREGULAR)
        columnsOf[directory] = IRREGULAR;
      else {
        const columns = `${columnsOf[parent]}/${name.slice(0, name.indexOf("="))}`;
        if (!numbers.has(columns)) numbers.set(columns, numbers.size + 1);
        columnsOf[directory] = numbers.get(columns) as number;
      }
    }
  }
}

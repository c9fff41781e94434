// What an earlier listing held, by the directories and tables of today's.
import type { Stores } from "../../fs/stores.js";
import { NONE } from "../../core/inventory/directories.js";
import type { Inventory } from "../../core/inventory/inventory.js";
import { parsePathList } from "../../plan/input-paths.js";
import { codeOf } from "../../core/support/errors.js";
import { asListing, Warehouse, type ListingOptions } from "./warehouse.js";

export interface Amount {
  files: number;
  bytes: number;
}

/** In place of a table: a log, or a table that the survey leaves out. */
const LEFT_OUT = -2;

function addTo<Key>(amounts: Map<Key, Amount>, key: Key, files: number, bytes: number): void {
  const amount = amounts.get(key) ?? { files: 0, bytes: 0 };
  amounts.set(key, amount);
  amount.files += files;
  amount.bytes += bytes;
}

export class EarlierListing {
  /** By today's row. */
  readonly rowFiles: Float64Array;
  readonly rowBytes: Float64Array;
  /** By today's table. */
  readonly tables = new Map<number, Amount>();
  readonly owners = new Map<string | null, Amount>();
  /** Of all its tables, those that are gone too. */
  readonly total: Amount = { files: 0, bytes: 0 };

  /** `isWanted` is asked about each of today's tables, and about NONE for those that are gone. */
  private constructor(
    private readonly today: Warehouse,
    private readonly depth: number,
    private readonly isWanted: (table: number) => boolean,
  ) {
    [this.rowFiles, this.rowBytes] = [0, 1].map(() => new Float64Array(today.directories.count));
  }

  static async read(
    since: Inventory | string,
    today: Warehouse,
    depth: number,
    isWanted: (table: number) => boolean,
    options: ListingOptions,
    stores: Stores,
  ): Promise<EarlierListing> {
    const inventory = await asListing(since, options);
    const earlier = new EarlierListing(today, depth, isWanted);
    const list = (paths: ListingOptions["paths"]): Promise<Warehouse | undefined> =>
      Warehouse.list({ ...options, inventory, paths }, stores).catch((error: unknown) => {
        if (codeOf(error) === "INPUT_NOT_FOUND") return undefined;
        throw error;
      });
    const whole = await list(options.paths);
    // Some of the paths are new since then.
    const parts = whole
      ? [whole]
      : await Promise.all(parsePathList(...[options.paths ?? []].flat()).map(list));
    for (const part of parts) if (part) earlier.add(part);
    if (earlier.tables.size === 0 && today.inventory.fileCount > 0 && inventory.fileCount > 0) {
      const message = `the earlier listing has none of these tables, so each counts as new. It has paths such as ${inventory.path(inventory.fileCount - 1)}.`;
      options.onWarning?.({ code: "NOTHING_TO_COMPARE", message });
    }
    return earlier;
  }

  private add(earlier: Warehouse): void {
    const { rowOf, tableOf } = this.place(earlier);
    const { inventory, directoryOf } = earlier;
    const ownerOf = inventory.facts("owner");
    const [files, bytes] = [0, 1].map(() => new Float64Array(rowOf.length));
    const [ownedFiles, ownedBytes] = [0, 1].map(() => new Float64Array(inventory.owners.length));
    for (let file = 0; file < directoryOf.length; file++) {
      const directory = directoryOf[file];
      if (tableOf[directory] === LEFT_OUT) continue;
      const [owner, length] = [ownerOf[file], inventory.length(file)];
      files[directory]++;
      bytes[directory] += length;
      ownedFiles[owner]++;
      ownedBytes[owner] += length;
    }
    files.forEach((count, directory) => {
      if (count === 0) return;
      this.total.files += count;
      this.total.bytes += bytes[directory];
      if (tableOf[directory] !== NONE) addTo(this.tables, tableOf[directory], count, bytes[directory]);
      if (rowOf[directory] === NONE) return;
      this.rowFiles[rowOf[directory]] += count;
      this.rowBytes[rowOf[directory]] += bytes[directory];
    });
    inventory.owners.forEach((name, owner) =>
      addTo(this.owners, name || null, ownedFiles[owner], ownedBytes[owner]),
    );
  }

  /** By earlier directory: today's row and table, or NONE if that is gone. */
  private place(earlier: Warehouse): { rowOf: Int32Array; tableOf: Int32Array } {
    const { today, depth } = this;
    const { directories } = earlier;
    const rowsToday = today.rowsAtDepth(depth);
    // By earlier directory: the same one today, or NONE; and the nearest that is still there, itself or above.
    const [same, nearest, rowOf, tableOf] = [0, 1, 2, 3].map(() => new Int32Array(directories.count));
    for (let directory = 0; directory < directories.count; directory++) {
      const parent = directories.parent(directory);
      if (parent === NONE) same[directory] = this.rootFor(directories.pathOf(directory));
      else if (same[parent] === NONE) same[directory] = NONE;
      else same[directory] = today.directories.child(same[parent], Buffer.from(directories.name(directory)));
      const near = (nearest[directory] =
        same[directory] === NONE && parent !== NONE ? nearest[parent] : same[directory]);
      const hasRow = same[directory] !== NONE || (near !== NONE && today.levelOf[near] >= depth);
      rowOf[directory] = hasRow ? rowsToday[near] : NONE;

      // An earlier snapshot may not show that a directory was a managed table.
      const around = near === NONE ? undefined : today.tableOf[near];
      const isLog = earlier.tableOf[directory] === NONE || around === NONE;
      const table = isLog
        ? NONE
        : today.formats.has(around ?? NONE)
          ? (around as number)
          : same[earlier.tableOf[directory]];
      tableOf[directory] = isLog || !this.isWanted(table) ? LEFT_OUT : table;
    }
    return { rowOf, tableOf };
  }

  /** One listing may spell a store that the other leaves out, or by another of its names. */
  private rootFor(path: string): number {
    const { directories } = this.today;
    const named = directories.find(path);
    return named === NONE && directories.roots.length === 1 ? directories.roots[0] : named;
  }
}

// A plan that is made from a listing of a table, and not from its log, holds every file of every version.
import type { Attachments, Inventory } from "../inventory/inventory.js";
import { forEachDirectoryWith } from "../inventory/name-scans.js";
import { plural } from "../support/format.js";
import { TABLE_FORMATS } from "../tables/formats.js";
import type { TableFormat } from "../tables/table-format.js";

/** A directory whose engine reads only some of the files beneath it. */
export interface ManagedTable {
  readonly path: string;
  readonly format: TableFormat;
  /** Set if the planner has left its dead files out. */
  readonly isNarrowed?: boolean;
}

const FORMATS = Object.values(TABLE_FORMATS);
const MARKER_WORDS = FORMATS.flatMap(({ markerWords }) => markerWords);

/** The managed tables that show in the paths of the input's files, or in the directories that it left out. */
export function findManagedTables(
  inventory: Inventory,
  skippedDirectories: readonly string[],
): ManagedTable[] {
  const tables = new Map<string, ManagedTable>();
  const look = (inside: string): void => {
    for (const format of FORMATS) {
      const at = inside.search(format.marker);
      if (at < 0) continue;
      // Hive keeps the deltas in each partition.
      const path = inside.slice(0, at).replace(/(\/[^/=]+=[^/]*)+$/, "");
      const known = tables.get(path)?.format;
      if (!known || FORMATS.indexOf(format) < FORMATS.indexOf(known)) tables.set(path, { path, format });
      return;
    }
  };
  if (inventory === inventory.source)
    for (const table of keptTables(inventory)) tables.set(table.path, table);
  for (const directory of skippedDirectories) look(`${directory}/`);
  forEachDirectoryWith(inventory, MARKER_WORDS, (file) => look(inventory.path(file)));
  return [...tables.values()];
}

const ATTACHMENT = "managedTables";

/** For a snapshot, which leaves out the hidden names that would show these tables. */
export function managedTablesAttachment(tables: readonly ManagedTable[]): Attachments {
  const text = JSON.stringify(tables.map(({ path, format }) => [path, format.name]));
  return tables.length > 0 ? { [ATTACHMENT]: new TextEncoder().encode(text) } : {};
}

function keptTables({ attachments }: Inventory): ManagedTable[] {
  const bytes = attachments[ATTACHMENT];
  const tables: [string, TableFormat["name"]][] = bytes ? JSON.parse(new TextDecoder().decode(bytes)) : [];
  return tables.map(([path, name]) => ({ path, format: TABLE_FORMATS[name] }));
}

export function withDeadFiles(tables: readonly ManagedTable[] = []): ManagedTable[] {
  return tables.filter(({ isNarrowed }) => !isNarrowed);
}

export function deadFilesMessage([{ path, format }, ...more]: readonly ManagedTable[]): string {
  const others =
    more.length > 0
      ? ` The input has ${plural(more.length, "more such table")}, such as ${more[0].path}.`
      : "";
  return `${path} is ${format.kind}, and the plan counts dead files that its engine does not read: ${format.deadFiles}.${others}`;
}

export const DEAD_FILES_CURE =
  "For the live files, plan the table's own directory with --planner spark, or with tez if it is Hive's. A job that reads the files themselves may see rows twice, and rows that were deleted.";

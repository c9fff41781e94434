// A plan that is made from a listing of a table, and not from its log, holds every file of every version.
import { TableAttachment, type Inventory } from "../inventory/inventory.js";
import { forEachDirectoryWith } from "../inventory/name-scans.js";
import { SplitwrightError } from "../support/errors.js";
import { plural, shellWord } from "../support/format.js";
import type { Observer } from "../support/observer.js";
import { TABLE_FORMATS } from "../tables/formats.js";
import type { TableFormat } from "../tables/table-format.js";
import type { FileSelection } from "./planner.js";

/** A directory whose engine reads only some of the files beneath it. */
export interface ManagedTable {
  readonly path: string;
  readonly format: TableFormat;
  /** Set if the planner has left its dead files out. */
  readonly isNarrowed?: boolean;
}

const FORMATS = Object.values(TABLE_FORMATS);
const MARKER_WORDS = FORMATS.flatMap(({ markerWords }) => markerWords);
const FILES_PER_DIRECTORY = 8;

/** The managed tables that show in the paths of the input's files, or in the directories that it left out. */
export function findManagedTables(
  inventory: Inventory,
  skippedDirectories: readonly string[],
): ManagedTable[] {
  const tables = new Map<string, ManagedTable>();
  const look = (inside: string): boolean => {
    for (const format of FORMATS) {
      const at = inside.search(format.marker);
      if (at < 0) continue;
      // Hive keeps the deltas in each partition.
      const path = inside.slice(0, at).replace(/(\/[^/=]+=[^/]*)+$/, "");
      const known = tables.get(path)?.format;
      if (!known || FORMATS.indexOf(format) < FORMATS.indexOf(known)) tables.set(path, { path, format });
      return true;
    }
    return false;
  };
  if (inventory === inventory.source)
    for (const table of keptTables(inventory)) tables.set(table.path, table);
  for (const directory of skippedDirectories) look(`${directory}/`);
  forEachDirectoryWith(inventory, MARKER_WORDS, (first) => {
    // Other files may come before the one whose name tells.
    const end = Math.min(inventory.fileCount, first + FILES_PER_DIRECTORY);
    for (let file = first; file < end && !look(inventory.path(file));) file++;
  });
  return [...tables.values()];
}

/**
 * For a snapshot of any selection from `source`, which leaves out the hidden names that would show these tables.
 * `mayMissSome` says that the files may lie in others too.
 */
export function rememberTables(
  source: Inventory,
  tables: readonly ManagedTable[],
  mayMissSome: boolean = false,
): void {
  const text = JSON.stringify(tables.map(({ path, format }) => [path, format.name]));
  source.attachments = {
    ...source.attachments,
    ...(tables.length > 0 && { [TableAttachment.managed]: new TextEncoder().encode(text) }),
    ...(mayMissSome && { [TableAttachment.unseen]: new Uint8Array(0) }),
  };
}

/** Whether the files may lie in managed tables of which nothing shows. */
export function mayHideTables({ source }: Inventory): boolean {
  return TableAttachment.unseen in source.attachments;
}

function keptTables({ attachments }: Inventory): ManagedTable[] {
  const bytes = attachments[TableAttachment.managed];
  const tables: [string, TableFormat["name"]][] = bytes ? JSON.parse(new TextDecoder().decode(bytes)) : [];
  return tables.map(([path, name]) => ({ path, format: TABLE_FORMATS[name] }));
}

export function withDeadFiles(tables: readonly ManagedTable[] = []): ManagedTable[] {
  return tables.filter(({ isNarrowed }) => !isNarrowed);
}

/** Marks the tables whose dead files the planner leaves out, and warns of the others. */
export function reportManagedTables(
  found: readonly ManagedTable[],
  { findsLiveFilesOf }: FileSelection,
  observer: Observer,
): ManagedTable[] {
  const tables = found.map((table) => ({ ...table, isNarrowed: table.format.name === findsLiveFilesOf }));
  const dead = withDeadFiles(tables);
  if (dead.length > 0)
    observer.onWarning?.({ code: "DEAD_FILES", message: `${deadFilesMessage(dead)} ${deadFilesCure(dead)}` });
  return tables;
}

/** For a table that Spark reads by its log, in a listing that has only the names of the log's files. */
export function logNeeded({ path, format }: ManagedTable): SplitwrightError {
  const copy = format.log?.needsListing
    ? "whole table, with its hidden files"
    : `table, which needs only its ${format.log?.directory} directory`;
  return new SplitwrightError(
    "TABLE_LOG_NEEDED",
    `${path} is ${format.kind}. Spark takes its live files from ${path}/${format.log?.directory}, which a saved listing cannot open.`,
    {
      cure: `Run \`splitwright plan ${shellWord(path)}\` without --inventory, or plan a copy of the ${copy}.`,
    },
  );
}

export function deadFilesMessage([{ path, format }, ...more]: readonly ManagedTable[]): string {
  const others =
    more.length > 0
      ? ` The input has ${plural(more.length, "more such table")}, such as ${more[0].path}.`
      : "";
  return `${path} is ${format.kind}, and the plan counts dead files that its engine does not read: ${format.deadFiles}.${others}`;
}

export function deadFilesCure([{ format }]: readonly ManagedTable[]): string {
  return `For the live files, plan the table's own directory with --planner ${format.log ? "spark" : "tez"}. A job that reads the files themselves may see rows twice, and rows that were deleted.`;
}

// Some tables keep a log or a manifest of the files that are live. Those are not read here, so a plan of such a
// table holds every file of every version.
import { forEachDirectoryWith } from "../inventory/name-scans.js";
import type { Inventory } from "../inventory/inventory.js";
import { plural } from "../support/format.js";

/** A directory whose engine reads only some of the files beneath it. */
export interface ManagedTable {
  readonly path: string;
  /** With its article: "a Delta table". */
  readonly kind: string;
  /** The files that its engine passes over. */
  readonly deadFiles: string;
}

interface Kind extends Omit<ManagedTable, "path"> {
  /** Matches a path inside such a table, from the slash after the table's directory. */
  readonly marker: RegExp;
}

const KINDS: readonly Kind[] = [
  { kind: "a Delta table", marker: /\/_delta_log\//, deadFiles: "files that its log has removed" },
  { kind: "a Hudi table", marker: /\/\.hoodie\//, deadFiles: "old versions of its files" },
  {
    kind: "an Iceberg table",
    marker: /\/metadata\/[^/]*(metadata\.json|-m\d+\.avro|snap-\d+[^/]*\.avro|version-hint\.text)[^/]*$/,
    deadFiles: "its metadata, and the files of old snapshots",
  },
  {
    kind: "a transactional Hive table",
    marker: /\/(base_\d{7,}|(delete_)?delta_\d{7,}_\d{7,})(_v?\d+)*\//,
    deadFiles: "compacted, aborted and delete deltas",
  },
  {
    kind: "the output of a Spark stream",
    marker: /\/_spark_metadata\//,
    deadFiles: "files that _spark_metadata does not list",
  },
];

/** Every marker's directory has one of these in its path, which a search of the bytes finds quickly. */
const MARKER_WORDS = ["delta_", "/.hoodie/", "metadata/", "/base_"];

/** The managed tables that show in the paths of the input's files, or in the directories that it left out. */
export function findManagedTables(
  inventory: Inventory,
  skippedDirectories: readonly string[],
): ManagedTable[] {
  const tables = new Map<string, ManagedTable>();
  const look = (inside: string): void => {
    for (const { marker, ...kind } of KINDS) {
      const at = inside.search(marker);
      if (at < 0) continue;
      // Hive keeps the deltas in each partition.
      const path = inside.slice(0, at).replace(/(\/[^/=]+=[^/]*)+$/, "");
      if (!tables.has(path)) tables.set(path, { path, ...kind });
      return;
    }
  };
  for (const directory of skippedDirectories) look(`${directory}/`);
  forEachDirectoryWith(inventory, MARKER_WORDS, (file) => look(inventory.path(file)));
  return [...tables.values()];
}

export function deadFilesMessage([{ path, kind, deadFiles }, ...more]: readonly ManagedTable[]): string {
  const others =
    more.length > 0
      ? ` The input has ${plural(more.length, "more such table")}, such as ${more[0].path}.`
      : "";
  return `${path} is ${kind}, and the plan counts dead files that its engine does not read: ${deadFiles}.${others}`;
}

export const DEAD_FILES_CURE =
  "Such tables are not modelled, so ask the engine for its plan. A job that reads the files themselves may see rows twice, and rows that were deleted.";

import type { Configuration } from "../config/configuration.js";
import type { Path } from "../core/fs/path.js";
import type { InventoryBuilder } from "../core/inventory/builder.js";
import type { Observer } from "../core/support/observer.js";
import type { ScannedTable } from "../core/tables/scanned-table.js";
import type { TableStore } from "./table-store.js";

/** Reads one format's log. It adds the live files that the filter keeps to `files`, in the order in which Spark takes them. */
export type LogReader = (request: ScanRequest) => Promise<TableState>;

export interface ScanRequest {
  /** The table's directory, qualified. It may be a copy, so the log can name another place. */
  readonly root: Path;
  /** The `entryFile` that was given. */
  readonly entry?: Path;
  readonly store: TableStore;
  readonly conf: Configuration;
  /** An option of Spark's reader, however its letters are cased. */
  option(name: string): string | undefined;
  /** The filter, in Spark's SQL. */
  readonly where?: string;
  /** Takes each file by `addLiveFile`, and then its facts. */
  readonly files: InventoryBuilder;
  readonly observer: Observer;
  /** To be called if the session's time zone has a part in choosing the version or the files. */
  readonly onZoneUsed: () => void;
  /** Is told the partition of each file that has been added: its values as text, by the names in `partitionedBy`. */
  readonly onPartition?: (values: Readonly<Record<string, string | null>>) => void;
}

/** What a format's reader tells of the table. It gives a `path` only if the data does not lie in `root`. */
export type TableState = Omit<ScannedTable, "format" | "path"> & { readonly path?: string };

/** A log knows no blocks, so the file is one block that lies nowhere. */
export function addLiveFile(files: InventoryBuilder, path: string, length: number): void {
  files.addFile(path, length, length);
  if (length > 0) files.addBlock(length);
}

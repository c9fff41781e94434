import type { Configuration } from "../config/configuration.js";
import type { Path } from "../fs/path.js";
import type { InventoryBuilder } from "../inventory/builder.js";
import type { Observer } from "../support/observer.js";
import type { ScannedTable, TableFormatName } from "./scanned-table.js";
import type { TableStore } from "./table-store.js";

/**
 * A kind of directory whose engine reads only some of the files beneath it. Each is one folder here, and its
 * descriptor stays small, since every plan loads it: `scan` imports the reader.
 */
export interface TableFormat {
  readonly name: TableFormatName;
  /** With its article: "a Delta table". */
  readonly kind: string;
  /** The files that its engine passes over. */
  readonly deadFiles: string;

  /** Matches a path that only such a table holds, from the slash after the table's directory. */
  readonly marker: RegExp;
  /** The directory of every such path has one of these in it, which a search of the bytes finds quickly. */
  readonly markerWords: readonly string[];

  /** Absent if names alone tell the live files. */
  readonly log?: TableLog;

  /** The statements that compact the table, for Spark SQL. */
  compaction?(target: CompactionTarget): string[];
}

export interface TableLog {
  /** The directory in the table's own that holds the log, such as `_delta_log`. */
  readonly directory: string;
  /** Asked once that directory is known to exist, where its name alone proves nothing. */
  confirms?(directory: Path, store: TableStore): Promise<boolean>;
  /** Matches the name of a file in that directory that may be given as the input, to plan the table as of it. */
  readonly entryFile?: RegExp;
  /** Whether Spark heeds the log only if the table's own directory is the input, and else lists the files. */
  readonly onlyAtRoot?: boolean;
  /** The options of Spark's reader that choose a version. */
  readonly versionOptions: readonly string[];
  /** Adds the live files that the filter keeps to `request.files`, in the order in which Spark takes them. */
  scan(request: ScanRequest): Promise<TableState>;
}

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
}

/** What a format's reader tells of the table. */
export type TableState = Omit<ScannedTable, "format" | "path">;

export interface CompactionTarget {
  /** The table's directory. */
  readonly path: string;
  /** The size of file to aim at. */
  readonly fileBytes: number;
}

/** A log knows no blocks, so the file is one block that lies nowhere. */
export function addLiveFile(files: InventoryBuilder, path: string, length: number): void {
  files.addFile(path, length, length);
  if (length > 0) files.addBlock(length);
}

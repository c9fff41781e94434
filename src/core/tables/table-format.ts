import type { TableFormatName } from "./scanned-table.js";

/**
 * A kind of directory whose engine reads only some of the files beneath it. Each is one folder here. Its descriptor
 * is plain data, which every plan loads; scan-table.ts loads its `LogReader` when a table is met.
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
}

export interface TableLog {
  /** The directory in the table's own that holds the log, such as `_delta_log`. */
  readonly directory: string;
  /** Where that name alone proves nothing: matches the name of a file that the directory must hold. */
  readonly proof?: RegExp;
  /** Matches the name of a file in that directory that may be given as the input, to plan the table as of it. */
  readonly entryFile?: RegExp;
  /** Whether Spark heeds the log only if the table's own directory is the input, and else lists the files. */
  readonly onlyAtRoot?: boolean;
  /** Whether the log names only some of the live files, so that a copy of it alone cannot be planned. */
  readonly needsListing?: boolean;
  /** The options of Spark's reader that choose a version. */
  readonly versionOptions: readonly string[];
}

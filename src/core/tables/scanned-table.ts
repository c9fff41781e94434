// What is known of a table once its log has been read. It is plain data, so that a snapshot can keep it.
import { TableAttachment, type Inventory } from "../inventory/inventory.js";

/** The kinds of table that have a log or a layout of their own. "stream" is the output of a Spark stream. */
export type TableFormatName = "iceberg" | "delta" | "hudi" | "stream" | "hive";

/** A table whose live files were taken from its log. */
export interface ScannedTable {
  readonly format: TableFormatName;
  /** Its directory. */
  readonly path: string;
  /** In the format's own words, such as "version 12" or "snapshot 8744736658442914487". */
  readonly version: string;
  /** When that version was committed, in milliseconds since 1970. */
  readonly committed?: number;
  /** The file that the state was read from, where there was a choice. */
  readonly metadataFile?: string;
  /** The columns, or transforms of columns, that it is partitioned by. */
  readonly partitionedBy: readonly string[];
  /** Those of the table's own properties that planning reads. */
  readonly properties?: Readonly<Record<string, string>>;
  /** Whether Spark reads each file whole, as in a merge-on-read scan. */
  readonly keepsFilesWhole?: boolean;
  /** The delete files, deletion vectors or log files that the planned files are read with, each counted once. */
  readonly deletes?: { readonly files: number; readonly bytes: number };
  /** Whether Spark may prune by something that is not modelled. */
  readonly isEstimate?: boolean;
  /** Absent without a filter. */
  readonly pruning?: Pruning;
}

/** What a filter spared the scan. */
export interface Pruning {
  readonly filter: string;
  /** The live files that were dropped, by their partition values and by their statistics. */
  readonly filesByPartition: number;
  readonly filesByStatistics: number;
  /** The bytes of those files, where the log tells. */
  readonly bytes?: number;
  /** The files in a dropped manifest count as dropped by partition. */
  readonly manifests?: { readonly dropped: number; readonly total: number };
  /** The terms between the filter's top ANDs that dropped no file. */
  readonly idleTerms: readonly IdleTerm[];
}

/** A term of the filter that left no file out. */
export interface IdleTerm {
  /** As the user wrote it. */
  readonly term: string;
  /** Completes "It pruned nothing, because …", without a full stop. */
  readonly reason: string;
}

/** The table whose live files these are, if they came from a log or from a snapshot of one. */
export function tableOf(inventory: Inventory): ScannedTable | undefined {
  const bytes = inventory.source.attachments[TableAttachment.scanned];
  return bytes && (JSON.parse(new TextDecoder().decode(bytes)) as ScannedTable);
}

export function attachTable(inventory: Inventory, table: ScannedTable): void {
  const bytes = new TextEncoder().encode(JSON.stringify(table));
  inventory.attachments = { ...inventory.attachments, [TableAttachment.scanned]: bytes };
}

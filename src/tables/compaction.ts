import { deltaCompaction } from "./delta/delta-compaction.js";
import { hiveCompaction } from "./hive/hive-compaction.js";
import { hudiCompaction } from "./hudi/hudi-compaction.js";
import { icebergCompaction } from "./iceberg/iceberg-compaction.js";
import type { TableFormatName } from "../core/tables/scanned-table.js";
import type { PartitionValues } from "./sql.js";

/** How a format's own engine joins small files. */
export interface Compaction {
  /** Whether it fills each new file before it begins the next, or else makes them of one size. */
  readonly fillsFiles: boolean;
  /** What removes the table's dead files. */
  readonly cleanUp: string;
  /** The partition that a directory stands for, by its path below the table's, where no log tells. */
  partitionAt(path: string): PartitionValues;
  /** Each ends in a semicolon. */
  statements(target: CompactionTarget): string[];
}

export interface CompactionTarget {
  /** The table's directory. */
  readonly path: string;
  /** The size of file to aim at. */
  readonly fileBytes: number;
  /** Files of this size or more are left alone. */
  readonly smallBytes: number;
  /** Those that need it. A table without partitions has one, with no values. */
  readonly partitions: readonly PartitionValues[];
}

/** A stream's output has none: its log names each file for good. */
export const COMPACTIONS: Readonly<Partial<Record<TableFormatName, Compaction>>> = {
  delta: deltaCompaction,
  hudi: hudiCompaction,
  iceberg: icebergCompaction,
  hive: hiveCompaction,
};

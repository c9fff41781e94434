// What a table's log, and a filter, have to say about a plan.
import type { SplitPlan } from "../core/plan/split-plan.js";
import { formatBytes, formatCount, plural, printable } from "../core/support/format.js";
import { TABLE_FORMATS } from "../core/tables/formats.js";
import {
  tableOf,
  type Pruning,
  type ScannedTable,
  type TableFormatName,
} from "../core/tables/scanned-table.js";

/** A table whose files were taken from its log. A member is null where the log does not tell. */
export interface ExplainedTable {
  readonly format: TableFormatName;
  readonly path: string;
  /** In the format's own words, such as "version 12" or "snapshot 8744736658442914487". */
  readonly version: string;
  /** When that version was committed, in ISO 8601. */
  readonly committed: string | null;
  /** The file that the state was read from, where there was a choice. */
  readonly metadataFile: string | null;
  readonly partitionedBy: readonly string[];
  /** In the planned files, with those that delete files remove. */
  readonly rows: number | null;
  /** The delete files, deletion vectors or log files that the planned files are read with. */
  readonly deletes: ExplainedDeletes | null;
}

/** Each of them is counted once in `files` and `bytes`. */
export interface ExplainedDeletes {
  readonly files: number;
  readonly bytes: number;
  /** What they add to the scan, in which each counts again for every data file that it applies to. */
  readonly weight: number;
}

export interface TableFacts {
  readonly table?: ExplainedTable;
  readonly pruning?: Pruning;
}

export function tableFacts(plan: SplitPlan): TableFacts {
  const scanned = tableOf(plan.inventory);
  const table = scanned && explained(scanned, plan);
  return { table, pruning: scanned?.pruning ?? plan.pruning };
}

function explained(table: ScannedTable, { inventory }: SplitPlan): ExplainedTable {
  const { format, path, version, committed, metadataFile = null, partitionedBy, deletes } = table;
  const sum = (name: "rows" | "deleteBytes"): number =>
    inventory.facts(name).reduce((all, one) => all + one, 0);
  const rows = sum("rows");
  return {
    format,
    path,
    version,
    committed: committed === undefined ? null : new Date(committed).toISOString(),
    metadataFile,
    partitionedBy,
    rows: Number.isNaN(rows) ? null : rows,
    deletes: deletes ? { ...deletes, weight: sum("deleteBytes") } : null,
  };
}

const DELETE_NOUNS: Partial<Record<TableFormatName, string>> = { delta: "deletion vector", hudi: "log file" };

/** A label and its text for each line, for the terminal and the report alike. */
export function tableFactRows({ table, pruning }: TableFacts, files: number): [string, string][] {
  const rows = [...(table ? rowsOfTable(table) : []), ...(pruning ? rowsOfPruning(pruning, files) : [])];
  return rows.map(([label, text]) => [label, printable(text)]);
}

function rowsOfTable({
  format,
  version,
  committed,
  metadataFile,
  partitionedBy,
  rows,
  deletes,
}: ExplainedTable): [string, string][] {
  const when = committed ? ` of ${committed.slice(0, 19).replace("T", " ")} UTC` : "";
  const from = metadataFile ? `, from ${metadataFile.slice(metadataFile.lastIndexOf("/") + 1)}` : "";
  const lines: [string, string][] = [["Table", `${TABLE_FORMATS[format].kind} at ${version}${when}${from}`]];
  if (partitionedBy.length > 0) lines.push(["Partitions", `by ${partitionedBy.join(", ")}`]);
  if (rows !== null)
    lines.push(["Rows", `${formatCount(rows)} by its log${deletes ? ", before deletes" : ""}`]);
  if (deletes) {
    const weight =
      deletes.weight > 0 ? `, which add ${formatBytes(deletes.weight)} to the scan's weight` : "";
    lines.push([
      "Deletes",
      `${plural(deletes.files, DELETE_NOUNS[format] ?? "delete file")} of ${formatBytes(deletes.bytes)}${weight}`,
    ]);
  }
  return lines;
}

function rowsOfPruning(pruning: Pruning, kept: number): [string, string][] {
  const { filesByPartition, filesByStatistics, bytes, manifests, idleTerms } = pruning;
  const pruned = filesByPartition + filesByStatistics;
  const unread = manifests?.dropped
    ? ` (${formatCount(manifests.dropped)} of ${plural(manifests.total, "manifest")} unread)`
    : "";
  const ways = [
    ...(filesByPartition > 0 ? [`${formatCount(filesByPartition)} by partition${unread}`] : []),
    ...(filesByStatistics > 0 ? [`${formatCount(filesByStatistics)} by statistics`] : []),
  ];
  const share = `pruned ${formatCount(pruned)} of ${plural(pruned + kept, "file")}${bytes ? `, ${formatBytes(bytes)}` : ""}`;
  return [
    ["Filter", ways.length > 0 ? `${share}: ${ways.join(", ")}` : share],
    ...idleTerms.map(({ term, reason }): [string, string] => [
      "",
      `${term} pruned nothing, because ${reason}`,
    ]),
  ];
}

// What the survey's page knows of each table, and the columns of its list. The page's script shares this file.
import { formatBytes, formatCount, signed } from "../../core/support/format.js";

/** A box of the picture: its name, and its files, small files and bytes. */
export type Part = readonly [name: string, files: number, smallFiles: number, bytes: number];

/** What is not known is left out. */
export interface PageTable {
  /** Its path below the page's `root`. */
  readonly name: string;
  readonly format?: string;
  readonly owner?: string;
  readonly files: number;
  readonly small: number;
  readonly bytes: number;
  readonly growth?: number;
  readonly dead?: number;
  readonly rewrite?: number;
  readonly tasks?: number;
  readonly saved?: number;
  readonly note?: string;
  /** If it has statements: their index in the page's, which may have no room for so many. */
  readonly sql?: number;
  readonly partitions?: readonly Part[];
}

export interface PageData {
  readonly root: string;
  /** The worst first. */
  readonly tables: readonly PageTable[];
  /** The tables that the page has no room for. */
  readonly others?: Part;
  /** A JSON array of strings, gzipped and in Base64. Statements are much alike, so this fits twenty times as many. */
  readonly statements: string;
}

export interface ListColumn {
  readonly title: string;
  readonly key: Exclude<keyof PageTable, "partitions">;
  /** For a column of numbers. */
  readonly format?: (value: number) => string;
}

const LIST_COLUMNS: readonly ListColumn[] = [
  { title: "Table", key: "name" },
  { title: "Owner", key: "owner" },
  { title: "Format", key: "format" },
  { title: "Files", key: "files", format: formatCount },
  { title: "Change", key: "growth", format: signed },
  { title: "Small files", key: "small", format: formatCount },
  { title: "Size", key: "bytes", format: formatBytes },
  { title: "Dead", key: "dead", format: formatBytes },
  { title: "Tasks", key: "tasks", format: formatCount },
  { title: "Tasks saved", key: "saved", format: formatCount },
  { title: "To rewrite", key: "rewrite", format: formatBytes },
];

/** How many rows the list shows at a time. */
export const ROWS_SHOWN = 25;

/** Those in which some table has a value. */
export function listColumns({ tables }: PageData): ListColumn[] {
  return LIST_COLUMNS.filter(({ key }) => tables.some((table) => table[key] !== undefined));
}

export function cellText(table: PageTable, { key, format }: ListColumn): string {
  const value = table[key];
  return typeof value === "number" && format ? format(value) : String(value ?? "");
}

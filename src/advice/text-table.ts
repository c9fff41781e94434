// Tables as rows of text, for the terminal and the reports alike.
import { plural, printable } from "../core/support/format.js";

export interface TextColumn<Row> {
  readonly title: string;
  /** Numbers are aligned on the right. */
  readonly isNumber?: boolean;
  /** Null where there is nothing to say. */
  cell(row: Row): string | null;
}

/** The heading and the rows, and which columns hold numbers. Columns with nothing to say are left out. */
export function cellsOf<Row>(
  columns: readonly TextColumn<Row>[],
  rows: readonly Row[],
): [string[][], number[]] {
  const known = columns.filter(({ cell }, at) => at === 0 || rows.some((row) => cell(row) !== null));
  return [
    [known.map(({ title }) => title), ...rows.map((row) => known.map(({ cell }) => cell(row) ?? ""))],
    known.flatMap(({ isNumber }, at) => (isNumber ? [at] : [])),
  ];
}

export function columnLines<Row>(
  columns: readonly TextColumn<Row>[],
  rows: readonly Row[],
  shorten: (cell: string) => string = (cell) => cell,
): string[] {
  const [cells, numbers] = cellsOf(columns, rows);
  return tableLines(
    cells.map((row) => row.map(shorten)),
    numbers,
  );
}

/** Nothing for a table that has only its heading. */
export function tableLines(rows: string[][], rightAligned: readonly number[] = []): string[] {
  if (rows.length === 1) return [];
  const cells = rows.map((row) => row.map(printable));
  const widths = cells[0].map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, row[column].length), 0),
  );
  return cells.map((row) =>
    row
      .map((cell, column) =>
        rightAligned.includes(column) ? cell.padStart(widths[column]) : cell.padEnd(widths[column]),
      )
      .join("  ")
      .trimEnd(),
  );
}

/** Each section that has lines, with a blank line after it. */
export function paragraphs(sections: readonly string[][]): string {
  return sections.map((lines) => (lines.length > 0 ? `${lines.join("\n")}\n\n` : "")).join("");
}

export function ageOf(modified: string): string {
  const hours = Math.max(0, Math.floor((Date.now() - Date.parse(modified)) / 3_600_000));
  return hours < 48 ? plural(hours, "hour") : plural(Math.floor(hours / 24), "day");
}

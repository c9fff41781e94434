import type { Column } from "./arena.js";
import { hasSuffix } from "./baseline/suffixes.js";
import { boundKernel } from "./bind.js";
import type { InventoryColumns } from "./columns.js";
import type { EngineName } from "./wasm.js";

interface SuffixKernel {
  markSuffixes(files: number, suffixes: number, marks: number): void;
}

/** A length byte and lower-case ASCII for each suffix, then a zero. */
export function suffixTable(columns: InventoryColumns, suffixes: readonly string[]): Column<Uint8Array> {
  const bytes = suffixes.flatMap((suffix) => [suffix.length, ...Buffer.from(suffix)]);
  return columns.arena.columnOf(Uint8Array, [...bytes, 0]);
}

/** A byte for each file: 1 if its name ends in one of the suffixes, in any case. The caller releases it. */
export function markUnsplittable(
  columns: InventoryColumns,
  suffixes: readonly string[],
  engine: EngineName,
): Column<Uint8Array> {
  const files = columns.fileLength.length;
  const marks = columns.arena.column(Uint8Array, files);
  const table = suffixTable(columns, suffixes);
  if (engine === "wasm") boundKernel<SuffixKernel>(columns).markSuffixes(files, table.address, marks.address);
  else for (let file = 0; file < files; file++) marks.array[file] = +hasSuffix(columns, file, table.array);
  table.release();
  return marks;
}

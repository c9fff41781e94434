import type { Stores } from "../fs/stores.js";
import type { Inventory } from "../core/inventory/inventory.js";
import { readUnits, type ReadUnitsOptions } from "../units/read-units.js";
import { TABLE_SUFFIXES } from "../core/units/table-names.js";
import { UnitTable } from "../core/units/unit-table.js";
import type { SplitPlan } from "../core/plan/split-plan.js";

/**
 * The layouts of a table's live files. Its log counts their rows, so a file is opened only if tasks may share it.
 * Given the `plan` that the layouts are for, that is only the files that it cuts.
 */
export async function readTableUnits(
  inventory: Inventory,
  stores: Stores,
  options: ReadUnitsOptions,
  plan?: SplitPlan,
): Promise<UnitTable> {
  const parts = new Uint32Array(inventory.fileCount);
  for (const cursor = plan?.cursor("listing"); cursor?.next();)
    for (let part = 0; part < cursor.partCount; part++) parts[cursor.partFile(part)]++;
  const into = new UnitTable(inventory.fileCount);
  const files: number[] = [];
  for (let file = 0; file < inventory.fileCount; file++) {
    const [rows, offsets] = [inventory.fact("rows", file), inventory.list("splitOffsets", file)];
    if (Number.isNaN(rows) || (parts[file] !== 1 && offsets.length !== 1)) {
      files.push(file);
      continue;
    }
    const format = TABLE_SUFFIXES.get(/\.[^.]*$|$/.exec(inventory.name(file))?.[0] ?? "") ?? "parquet";
    const start = offsets[0] ?? 0;
    into.set(file, {
      format,
      starts: [start],
      dataStarts: [start],
      lengths: [inventory.length(file) - start],
      rows: [rows],
    });
  }
  return readUnits(inventory, stores, { ...options, files, into });
}

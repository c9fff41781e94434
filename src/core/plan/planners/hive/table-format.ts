import type { Inventory } from "../../../inventory/inventory.js";
import type { FileFormat } from "../../../units/file-units.js";
import { formatOfName } from "../../../units/table-names.js";
import { codecFor, configuredCodecs } from "../../../records/codec-suffixes.js";
import type { KnownInput } from "../../planner.js";
import { isSetForThisJob } from "../engine-settings.js";
import { HiveKey } from "./hive-keys.js";

/** The file that stands for the table, which has one format; -1 if all are empty. */
export function firstWithBytes(inventory: Inventory): number {
  for (let file = 0; file < inventory.fileCount; file++) if (inventory.length(file) > 0) return file;
  return -1;
}

/** By a file's content, or else by its name. Undefined if neither tells, since Hive's own files have no suffix. */
export function tableFormat({ inventory, conf, footers }: KnownInput): FileFormat | "text" | undefined {
  const file = firstWithBytes(inventory);
  if (file < 0) return "text";
  const name = inventory.name(file);
  const isUnreadable = footers?.problems.some((problem) => problem.file === file && !problem.format);
  if (footers?.isOpened(file) && !isUnreadable) return footers.formatOf(file) ?? "text";
  if (/^bucket_\d+(_\d+)?$/.test(name)) return "orc";
  const named = formatOfName(name) ?? (codecFor(name, configuredCodecs(conf)) && "text");
  // A site file spells out the strategy for all tables, and says nothing of this one.
  return named ?? (isSetForThisJob(conf, HiveKey.strategy) ? "orc" : undefined);
}

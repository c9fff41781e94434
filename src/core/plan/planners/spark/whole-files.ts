// Which files Spark's reader cuts, and which one task reads whole.
import { suffixIndex } from "../../../inventory/name-scans.js";
import { unsplittableSuffixes } from "../../../records/codec-suffixes.js";
import { tableOf } from "../../../tables/scanned-table.js";
import { formatOfName, tableFiles } from "../../../units/table-names.js";
import { unsplittableFiles } from "../../packing/cuts.js";
import type { KnownInput, PlanRequest } from "../../planner.js";
import { miscasedFiles } from "../codec-case.js";
import { formatCut, sparkFormat, sparkRelease, wholeFileCause } from "./spark-keys.js";

const SAMPLED_FILES = 8;

/** A name such as `000000_0.snappy` may be that of Parquet. A scan has one format, so the largest such files tell. */
export function filesToOpen({ inventory, conf }: KnownInput): number[] {
  if (sparkFormat(conf) !== undefined || tableOf(inventory) !== undefined) return [];
  const isCompressed = suffixIndex(inventory, unsplittableSuffixes(conf));
  const largest: number[] = [];
  for (let file = 0, least = 0; file < isCompressed.length; file++) {
    if (isCompressed[file] === 0 || inventory.length(file) <= least) continue;
    largest.push(file);
    largest.sort((a, b) => inventory.length(b) - inventory.length(a)).splice(SAMPLED_FILES);
    if (largest.length === SAMPLED_FILES) least = inventory.length(largest[SAMPLED_FILES - 1]);
  }
  return largest.filter((file) => formatOfName(inventory.name(file)) === undefined);
}

/** By file: not 0 if it is cut whatever its suffix, and whatever the options for text say. */
export function splittable(input: KnownInput): Uint8Array | undefined {
  const tables = tableFilesOf(input);
  const isCutAsText = sparkRelease(input.conf) < 4 && wholeFileCause(input.conf) === undefined;
  const miscased = isCutAsText ? miscasedFiles(input) : undefined;
  return miscased?.map((mark, file) => mark || (tables?.[file] ?? 0)) ?? tables;
}

function tableFilesOf({ inventory, conf, footers }: KnownInput): Uint8Array | undefined {
  const cut = formatCut(conf);
  if (cut !== undefined && cut !== "always") return undefined;
  const isLogged = (tableOf(inventory)?.format ?? "stream") !== "stream";
  const sample = footers?.isSample ? footers : undefined;
  if (cut === "always" || isLogged || (sample && sample.tableFiles > 0 && !sample.showsText()))
    return new Uint8Array(inventory.fileCount).fill(1);
  const marks = tableFiles(inventory, sample ? undefined : footers, true);
  return sample?.tableFiles
    ? marks?.map((mark, file) => mark || Number(sample.formatOf(file) !== undefined))
    : marks;
}

/** By file: 1 if one task reads all of it. */
export function wholeFiles(request: PlanRequest): Uint8Array {
  const { conf, inventory } = request;
  if (tableOf(inventory)?.keepsFilesWhole) return new Uint8Array(inventory.fileCount).fill(1);
  if (wholeFileCause(conf) === undefined) return unsplittableFiles(request);
  return inventory.facts("splittable").map((mark) => Number(mark === 0));
}

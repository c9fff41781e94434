// What a file's name suggests of its format, where its content cannot be read. Content always has the last word.
import type { Inventory } from "../inventory/inventory.js";
import { suffixIndex } from "../inventory/name-scans.js";
import type { FileFormat } from "./file-units.js";
import type { UnitTable } from "./unit-table.js";

const SUFFIXES: readonly (readonly [string, FileFormat])[] = [
  [".parquet", "parquet"],
  [".parq", "parquet"],
  [".orc", "orc"],
  [".avro", "avro"],
  [".seq", "sequence"],
];

/** Some writers add the codec of the pages inside to the name. The file as a whole is not compressed. */
const CODEC_SUFFIXES = [".gz", ".gzip", ".snappy", ".deflate", ".lz4", ".lzo", ".zst", ".zstd", ".br"];

/** Each ending of a table file's name, such as ".orc" and ".parquet.gz", with its format. */
export const TABLE_SUFFIXES: ReadonlyMap<string, FileFormat> = new Map(
  SUFFIXES.flatMap(([suffix, format]) => ["", ...CODEC_SUFFIXES].map((codec) => [suffix + codec, format])),
);

/** By file: not 0 for a table file, as told by `units`, or else by its name if names are to be trusted. */
export function tableFiles(
  inventory: Inventory,
  units: UnitTable | undefined,
  byName: boolean,
): Uint8Array | undefined {
  if (units === undefined) return byName ? suffixIndex(inventory, [...TABLE_SUFFIXES.keys()]) : undefined;
  return new Uint8Array(inventory.fileCount).map((_, file) => (units.formatOf(file) === undefined ? 0 : 1));
}

const TEXT_NAME = /\.(csv|tsv|psv|txt|text|log|json|jsonl|ndjson|xml)(\.\w+)?$/i;

/** Undefined if the name does not tell, as when it has no suffix but a codec's. */
export function formatOfName(name: string): FileFormat | "text" | undefined {
  const lower = name.toLowerCase();
  const [, format] = [...TABLE_SUFFIXES].find(([suffix]) => lower.endsWith(suffix)) ?? [];
  return format ?? (TEXT_NAME.test(name) ? "text" : undefined);
}

export function hasTableSuffix(path: string): boolean {
  return [...TABLE_SUFFIXES.keys()].some((suffix) => path.toLowerCase().endsWith(suffix));
}

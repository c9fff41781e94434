// What a file's name suggests of its format, where its content cannot be read. Content always has the last word.
import type { TableFormat } from "./file-units.js";

const SUFFIXES: readonly (readonly [string, TableFormat])[] = [
  [".parquet", "parquet"],
  [".parq", "parquet"],
  [".orc", "orc"],
  [".avro", "avro"],
  [".seq", "sequence"],
];

/** Some writers add the codec of the pages inside to the name. The file as a whole is not compressed. */
const CODEC_SUFFIXES = [".gz", ".gzip", ".snappy", ".deflate", ".lz4", ".lzo", ".zst", ".zstd", ".br"];

/** Each ending of a table file's name, such as ".orc" and ".parquet.gz", with its format. */
export const TABLE_SUFFIXES: ReadonlyMap<string, TableFormat> = new Map(
  SUFFIXES.flatMap(([suffix, format]) => ["", ...CODEC_SUFFIXES].map((codec) => [suffix + codec, format])),
);

export function hasTableSuffix(path: string): boolean {
  return [...TABLE_SUFFIXES.keys()].some((suffix) => path.toLowerCase().endsWith(suffix));
}

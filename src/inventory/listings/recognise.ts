import { SplitwrightError } from "../../support/errors.js";
import type { Source } from "../source.js";
import { quoted, type Listing } from "./listing.js";
import { NoiseFilter, withoutLeadingMarks } from "./noise.js";
import { tableFormatOf } from "./s3-objects.js";

export interface ListingFormat {
  readonly name: string;
  load(): Promise<{ read(source: Source, listing: Listing): Promise<void> }>;
}

interface TextFormat extends ListingFormat {
  /** Matches a line that no other format has. */
  readonly telltale: RegExp;
}

const JSON_LINES: TextFormat = {
  name: "JSON Lines",
  telltale: /^\s*(?:\{|\[\s*(?:\{|$))/,
  load: () => import("./json-lines.js"),
};

const FORMATS: readonly TextFormat[] = [
  {
    name: "hdfs fsck -files -blocks -locations",
    telltale:
      /^(?:Federated )?FSCK started |^Connecting to namenode via |^\/.* (?:<dir> *$|\d+ block\(s\)[:,])/,
    load: () => import("./fsck.js"),
  },
  {
    name: "hdfs dfs -ls -R",
    telltale: /^[-dl][-rwxsStT]{9}\+? +(?:\d+|-) |^Found \d+ items/,
    load: () => import("./hadoop-ls.js"),
  },
  {
    name: "hdfs oiv -p Delimited",
    telltale:
      /^ ?"?Path.{1,10}Replication|^"?\/[^\t]*\t\d+\t[^\t]+\t[^\t]+\t\d+\t\d+\t\d+\t|^"?\/.*\d:\d\d(\D{1,8})\d{4}-\d\d-\d\d \d\d:\d\d\1\d+\1\d+\1/i,
    load: () => import("./oiv.js"),
  },
  {
    name: "aws s3 ls --recursive",
    telltale: /^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d +\d[\d.,]* |^ +PRE /,
    load: () => import("./s3-ls.js"),
  },
  {
    name: "S3 Inventory CSV",
    // Quoted as S3 writes it, under a header, or saved again without quotes.
    telltale:
      /^"[a-z0-9][a-z0-9.-]+"[,;\t]"[^"]+"[,;\t]"|^(?=(?:.*[,;\t] ?)?"?bucket"?(?:[,;\t]|$))(?:.*[,;\t] ?)?"?key"?(?:[,;\t]|$)|^[a-z0-9.-]{3,63},[^,]+,(?:\d+,\d{4}-\d\d-\d\dT|[^,]*(?:,true|,false){2},)/i,
    load: () => import("./s3-inventory.js"),
  },
  JSON_LINES,
];

const S3_MANIFEST: TextFormat = {
  name: "S3 Inventory manifest.json",
  // It may be spread over lines, so this is tried on the whole text, up to any row of JSON Lines.
  telltale: /^\s*\{(?:(?!"path")[^])*?"(?:sourceBucket|fileSchema)"\s*:/,
  load: () => import("./s3-manifest.js"),
};

const S3_TABLE: ListingFormat = {
  name: "S3 Inventory Parquet or ORC",
  load: () => import("./s3-inventory.js"),
};

const UNPACK = "Unpack it first, or pipe it to --inventory -.";

/** Files that people may well pass, by their first bytes. */
const UNREADABLE: readonly (readonly [magic: string, what: string, cure: string])[] = [
  ["PK\x03\x04", "a zip archive or a spreadsheet", UNPACK],
  ["\x1f\x8b", "gzipped twice", UNPACK],
  ["BZh", "compressed with bzip2", UNPACK],
  ["\xfd7zXZ", "compressed with xz", UNPACK],
  ["\x28\xb5\x2f\xfd", "compressed with zstd", UNPACK],
];

/** Tells a listing's format from its first lines. */
export function recognise({ name, head }: Source): ListingFormat {
  const refuse = (problem: string, cure: string): Error =>
    new SplitwrightError("BAD_INVENTORY", `${name} ${problem}.`, { cure });
  for (const [magic, what, cure] of UNREADABLE) {
    if (head.toString("latin1", 0, magic.length) === magic) throw refuse(`is ${what}`, cure);
  }
  const text = head.toString();
  if (/^(?:[^\0]\0){8}|^(?:\0[^\0]){8}/.test(text)) {
    throw refuse("looks like UTF-16 without a byte-order mark", "Convert it to UTF-8, with iconv.");
  }
  if (tableFormatOf(head)) return S3_TABLE;
  if (S3_MANIFEST.telltale.test(text)) return S3_MANIFEST;
  const lines = text.split(/\r*\n/).map(withoutLeadingMarks);
  if (lines.length <= 2 && /\r./.test(lines[0])) {
    throw refuse("ends its lines with carriage returns alone", "Convert it, with tr '\\r' '\\n'.");
  }
  for (const line of lines) {
    const format = FORMATS.find(({ telltale }) => telltale.test(line));
    if (format) return format;
  }
  const noise = new NoiseFilter();
  const first = lines.findIndex((line, index) => !noise.isNoise(line, index + 1));
  if (first < 0) {
    // Anything else that is empty is more likely the output of a command that failed.
    if (/\.(?:jsonl|ndjson)(?:\.gz)?$/i.test(name)) return JSON_LINES;
    throw refuse("is empty", "Check that the command that wrote it succeeded.");
  }
  throw refuse(
    `is not a listing that splitwright knows, or is damaged: line ${first + 1} is ${quoted(lines[first])}`,
    `Give a snapshot, a NameNode image, or one of: ${[...FORMATS, S3_TABLE, S3_MANIFEST].map((format) => format.name).join("; ")}.`,
  );
}

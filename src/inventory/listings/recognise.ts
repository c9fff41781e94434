import { SplitwrightError } from "../../core/support/errors.js";
import type { Source } from "../source.js";
import { isJsonLine, JSON_TOOLS } from "./json-tools.js";
import { quoted, type Listing } from "./listing.js";
import { NoiseFilter, withoutLeadingMarks } from "./noise.js";
import { tableFormatOf } from "./objects.js";

export interface ListingFormat {
  readonly name: string;
  /** Stands for the kind of store that it lists, where it lists only one. */
  readonly scheme?: string;
  load(): Promise<{ read(source: Source, listing: Listing): Promise<void> }>;
}

interface TextFormat extends ListingFormat {
  /** Matches a line, without its indent, that no other format has. */
  readonly telltale: RegExp;
}

const JSON_LINES: TextFormat = {
  name: "JSON Lines",
  telltale: /^(?:\{|\[\s*(?:\{|$))/,
  load: () => import("./json-lines.js"),
};

const FORMATS: readonly TextFormat[] = [
  {
    name: "hdfs fsck -files -blocks -locations",
    scheme: "hdfs",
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
    scheme: "hdfs",
    telltale:
      /^"?Path.{1,10}Replication|^"?\/[^\t]*\t\d+\t[^\t]+\t[^\t]+\t\d+\t\d+\t\d+\t|^"?\/.*\d:\d\d(\D{1,8})\d{4}-\d\d-\d\d \d\d:\d\d\1\d+\1\d+\1/i,
    load: () => import("./oiv.js"),
  },
  {
    name: "hdfs oiv -p XML",
    scheme: "hdfs",
    telltale: /^(?:<\?xml[^>]*>\s*)?<fsimage>/,
    load: () => import("./oiv-xml.js"),
  },
  {
    name: "gsutil ls -l -r",
    telltale: /^(?:\d\S*(?: \w*B)?\s+\d{4}-\d\d-\d\dT\S+\s+(?:gs|s3)|gs):\/\//,
    load: () => import("./gsutil-ls.js"),
  },
  {
    name: "aws s3 ls --recursive",
    scheme: "s3a",
    telltale: /^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d +\d[\d.,]* |^PRE .*\/$/,
    load: () => import("./s3-ls.js"),
  },
  {
    name: "S3 Inventory CSV",
    scheme: "s3a",
    // Quoted as S3 writes it, under a header, or saved again without quotes.
    telltale:
      /^"[a-z0-9][a-z0-9.-]+"[,;\t]"[^"]+"[,;\t]"|^(?=(?:.*[,;\t] ?)?"?bucket"?(?:[,;\t]|$))(?:.*[,;\t] ?)?"?key"?(?:[,;\t]|$)|^[a-z0-9.-]{3,63},[^,]+,(?:\d+,\d{4}-\d\d-\d\dT|[^,]*(?:,true|,false){2},)/i,
    load: () => import("./s3-inventory.js"),
  },
  JSON_LINES,
];

/** These may be spread over lines, so their telltales are tried on all the JSON at the start of the file. */
const JSON_FORMATS: readonly TextFormat[] = [
  {
    name: "S3 Inventory manifest.json",
    scheme: "s3a",
    telltale: /"(?:sourceBucket|fileSchema)"\s*:/,
    load: () => import("./s3-manifest.js"),
  },
  ...JSON_TOOLS.map((tool) => ({
    ...tool,
    load: async () => {
      const { readJsonListing } = await import("./json-listing.js");
      return { read: (source: Source, listing: Listing) => readJsonListing(source, listing, tool) };
    },
  })),
];

const S3_TABLE: ListingFormat = {
  name: "S3 Inventory Parquet or ORC",
  scheme: "s3a",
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
  const lines = text.split(/\r*\n/).map(withoutLeadingMarks);
  if (lines.length <= 2 && /\r./.test(lines[0])) {
    throw refuse("ends its lines with carriage returns alone", "Convert it, with tr '\\r' '\\n'.");
  }
  for (const line of lines) {
    const format = FORMATS.find(({ telltale }) => telltale.test(line));
    if (format) return format === JSON_LINES ? jsonFormatOf(lines) : format;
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
    `Give a snapshot, a NameNode image, or one of: ${[...FORMATS, S3_TABLE, ...JSON_FORMATS].map((format) => format.name).join("; ")}.`,
  );
}

/** A row of JSON Lines may have any keys besides its own. */
function jsonFormatOf(lines: readonly string[]): ListingFormat {
  const json = lines.filter(isJsonLine);
  const text = json.join("\n");
  return (
    (!/"path"\s*:/.test(json[0]) && JSON_FORMATS.find(({ telltale }) => telltale.test(text))) || JSON_LINES
  );
}

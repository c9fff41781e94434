import Papa from "papaparse";
import type { Source } from "../source.js";
import { settleBlocks } from "./block-sizes.js";
import { parseLines, type LineParser } from "./line-parsing.js";
import { quoted, type Listing } from "./listing.js";
import { addReportedObject, tableFormatOf } from "./objects.js";
import { zonedTime } from "./times.js";

const DOWNLOAD_AGAIN = "Download the report again.";

/** Reads one file of a report, without the manifest that says what else belongs to it. */
export async function read(source: Source, listing: Listing): Promise<void> {
  await readPart(source, listing);
  listing.note(
    "INVENTORY_PART",
    `${listing.name} may be one of several parts of an S3 Inventory report. Give its manifest.json to read them all.`,
  );
  settleBlocks(listing);
}

/** `schema` names the columns of CSV. Without it a header row does, or else they are taken to be in S3's order. */
export async function readPart(source: Source, listing: Listing, schema?: readonly string[]): Promise<void> {
  const table = tableFormatOf(source.head);
  if (table) return (await import("./s3-tables.js")).readTablePart(source, listing, table);
  const delimiter = /(?:"|bucket|\bkey)([,;\t])/i.exec(source.head.toString())?.[1] ?? ",";
  await parseLines(source, listing, new CsvParser(listing, delimiter, schema));
}

/** Where each field stands in a row; -1 for one that the report lacks. */
interface Columns {
  readonly count: number;
  readonly bucket: number;
  readonly key: number;
  readonly size: number;
  readonly isLatest: number;
  readonly isDeleteMarker: number;
  readonly modified: number;
  readonly owner: number;
}

/** S3 encodes its keys, so a row is always one line. */
class CsvParser implements LineParser {
  private readonly csv: Papa.Parser;
  private columns?: Columns;

  constructor(
    private readonly listing: Listing,
    delimiter: string,
    private readonly schema?: readonly string[],
  ) {
    this.csv = new Papa.Parser({ delimiter, newline: "\n" });
  }

  parse(line: string): void {
    const { listing } = this;
    const { data, errors } = this.csv.parse(line, 0, false) as Papa.ParseResult<string[]>;
    const row = (data[0] ?? []).map((field) => field.trim());
    if (errors.length > 0 && line.startsWith('"')) {
      throw listing.bad(`the CSV is damaged or cut short at ${quoted(line)}`, DOWNLOAD_AGAIN);
    }
    const { bucket = 0, key = 1 } = this.columns ?? {};
    if (this.isHeader(row)) this.columns = this.columnsOf(row);
    else if (row.length >= 3 && row[key] && /^[\w.-]+$/.test(row[bucket] ?? "")) this.addRow(row);
    // A spreadsheet pads a title and an empty row with separators.
    else if (row.some(Boolean))
      listing.skip(row.findLastIndex(Boolean) > 0 ? line : data[0][0], "an S3 Inventory report");
  }

  /** A bucket and a key could have the names of their columns, but a row also has a size or a flag. */
  private isHeader(row: readonly string[]): boolean {
    const has = (pattern: RegExp): boolean => row.some((field) => pattern.test(field));
    return has(/^bucket$/i) && has(/^key$/i) && !has(/^(?:\d+|true|false)$/i);
  }

  private addRow(row: readonly string[]): void {
    const { listing } = this;
    const columns = (this.columns ??= this.columnsOf(this.schema ?? usualNames(row)));
    if (row.length !== columns.count) {
      throw listing.bad(
        `${quoted(row.join(","))} has ${row.length} fields where ${columns.count} are due`,
        DOWNLOAD_AGAIN,
      );
    }
    if (this.flag(row[columns.isLatest]) === false || this.flag(row[columns.isDeleteMarker])) return;
    addReportedObject(listing, row[columns.bucket], {
      size: listing.bytes(row[columns.size], "the size"),
      key: this.decodeKey(row[columns.key]),
      modified: columns.modified < 0 ? NaN : zonedTime(row[columns.modified]),
      owner: columns.owner < 0 ? undefined : row[columns.owner],
    });
  }

  private flag(field: string | undefined): boolean | undefined {
    if (!field) return undefined;
    if (/^(?:true|false)$/i.test(field)) return field.toLowerCase() === "true";
    throw this.listing.bad(`${quoted(field)} is neither true nor false`, "Give the report as S3 wrote it.");
  }

  private columnsOf(header: readonly string[]): Columns {
    this.listing.isPastHeader = true;
    // Athena spells IsLatest as is_latest.
    const names = header.map((name) => name.toLowerCase().replace(/[ _]/g, ""));
    const [bucket, key, size] = ["bucket", "key", "size"].map((name) => {
      if (names.includes(name)) return names.indexOf(name);
      throw this.listing.bad(
        `the report has no ${name} column`,
        "Add that field to the inventory's configuration.",
      );
    });
    const optional = ["islatest", "isdeletemarker", "lastmodifieddate", "objectowner"];
    const [isLatest, isDeleteMarker, modified, owner] = optional.map((name) => names.indexOf(name));
    return { count: names.length, bucket, key, size, isLatest, isDeleteMarker, modified, owner };
  }

  private decodeKey(key: string): string {
    if (!/[%+"\ufffd]/.test(key)) return key;
    try {
      if (!/[ "\x80-\uffff]/.test(key)) return decodeURIComponent(key.replaceAll("+", " "));
    } catch {
      // Reported below, as is a key with characters that encoding removes.
    }
    throw this.listing.bad(
      `the key ${quoted(key)} is not URL-encoded UTF-8`,
      "Give the report as S3 wrote it.",
    );
  }
}

function usualNames(row: readonly string[]): string[] {
  const versioned = /^(?:true|false)$/i.test(row[3]) && /^(?:true|false)$/i.test(row[4]);
  const names = ["bucket", "key", ...(versioned ? ["versionid", "islatest", "isdeletemarker"] : []), "size"];
  // Where a report has the time, it follows the size. Any other field there is no time, and reads as unknown.
  names.push("lastmodifieddate");
  return row.map((_, index) => names[index] ?? "");
}

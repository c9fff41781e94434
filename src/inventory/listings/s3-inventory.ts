import Papa from "papaparse";
import type { Source } from "../source.js";
import { settleBlocks } from "./block-sizes.js";
import { parseLines, type LineParser } from "./lines.js";
import { quoted, type Listing } from "./listing.js";
import { addReportedObject } from "./s3-objects.js";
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
  if (source.head.toString("latin1", 0, 4) === "PAR1") {
    return (await import("./s3-parquet.js")).readParquetPart(source, listing);
  }
  const delimiter = /(?:"|bucket)([,;\t])/i.exec(source.head.toString())?.[1] ?? ",";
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
    const row = data[0] ?? [];
    if (errors.length > 0 && line.startsWith('"')) {
      throw listing.bad(`the CSV is damaged or cut short at ${quoted(line)}`, DOWNLOAD_AGAIN);
    }
    if (/^bucket$/i.test(row[0]) && /^ ?key$/i.test(row[1])) this.columns = this.columnsOf(row);
    else if (row.length >= 3 && row[1] !== "" && /^[\w.-]+$/.test(row[0])) this.addRow(row);
    else if (row.some((field) => field !== "")) listing.skip(line, "an S3 Inventory report");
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
    if (columns.isLatest >= 0 && row[columns.isLatest].toLowerCase() === "false") return;
    if (columns.isDeleteMarker >= 0 && row[columns.isDeleteMarker].toLowerCase() === "true") return;
    addReportedObject(listing, row[columns.bucket], {
      size: listing.bytes(row[columns.size], "the size"),
      key: this.decodeKey(row[columns.key]),
      modified: columns.modified < 0 ? NaN : zonedTime(row[columns.modified]),
      owner: columns.owner < 0 ? undefined : row[columns.owner],
    });
  }

  private columnsOf(header: readonly string[]): Columns {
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
      if (!/["\ufffd]/.test(key)) return decodeURIComponent(key.replaceAll("+", " "));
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

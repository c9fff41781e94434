import { pipeline } from "node:stream/promises";
import { CsvError, parse } from "csv-parse";
import { printable } from "../../support/format.js";
import type { Source } from "../source.js";
import { S3, settleBlocks } from "./block-sizes.js";
import { isNoise, quoted, type Listing } from "./listing.js";
import { addObject } from "./s3-objects.js";

/** Keys are at most 1 KiB before they are encoded; an object's access control list is the longest field. */
const MAX_ROW_BYTES = 2 ** 20;

/** Reads one CSV file of a report, without the manifest that says what else belongs to it. */
export async function read(source: Source, listing: Listing): Promise<void> {
  await readPart(source, listing);
  listing.note(
    "INVENTORY_PART",
    `${listing.name} may be one of several parts of an S3 Inventory report. Give its manifest.json to read them all.`,
  );
  settleBlocks(listing, S3);
}

/** `schema` names the columns. Without it a header row does, or else they are taken to be in S3's order. */
export async function readPart(source: Source, listing: Listing, schema?: readonly string[]): Promise<void> {
  let columns = schema && columnsOf(schema);
  const takeRow = (row: string[]): void => {
    if (isNoise(row.join(""))) return;
    if (/^bucket$/i.test(row[0]) && /^ ?key$/i.test(row[1])) columns = columnsOf(row);
    else if (row.length < 3 || row[1] === "") listing.skip(row.join(","), "an S3 Inventory report");
    else addRow(listing, (columns ??= usualColumns(row)), row);
  };
  const parser = parse({
    bom: true,
    delimiter: /(?:"|bucket)([,;\t])/i.exec(source.head.toString())?.[1] ?? ",",
    record_delimiter: ["\r\n", "\n"],
    // For the sake of prompts and log lines; addRow is strict.
    relax_column_count: true,
    relax_quotes: true,
    max_record_size: MAX_ROW_BYTES,
    on_record(row: string[], { lines }) {
      listing.line = lines;
      takeRow(row);
      return null;
    },
  });
  try {
    await pipeline(source.chunks(), parser.resume());
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    listing.line++;
    throw listing.bad(
      `the CSV is damaged or cut short (${printable(error.message.slice(0, 200))}). Download it again.`,
    );
  }
}

/** Lower case and without separators, since Athena spells IsLatest as is_latest. */
function columnsOf(names: readonly string[]): string[] {
  return names.map((name) => name.toLowerCase().replace(/[ _]/g, ""));
}

function usualColumns(row: readonly string[]): string[] {
  const versioned = /^(?:true|false)$/i.test(row[3]) && /^(?:true|false)$/i.test(row[4]);
  const names = ["bucket", "key", ...(versioned ? ["versionid", "islatest", "isdeletemarker"] : []), "size"];
  return row.map((_, index) => names[index] ?? "");
}

function addRow(listing: Listing, columns: readonly string[], row: readonly string[]): void {
  if (row.length !== columns.length) {
    throw listing.bad(
      `${quoted(row.join(","))} has ${row.length} fields where ${columns.length} are due. Download the report again.`,
    );
  }
  const field = (name: string): string | undefined => row[columns.indexOf(name)];
  if (field("islatest")?.toLowerCase() === "false" || field("isdeletemarker")?.toLowerCase() === "true")
    return;
  const [bucket, key, size] = ["bucket", "key", "size"].map((name) => {
    const value = field(name);
    if (value === undefined)
      throw listing.bad(`the report has no ${name} column. Add that field to the inventory's configuration.`);
    return value;
  });
  if (!/^[\w.-]+$/.test(bucket))
    throw listing.bad(`${quoted(bucket)} is no bucket name. Download the report again.`);
  addObject(listing, `s3a://${bucket}`, decodeKey(listing, key), listing.bytes(size, "the size"));
}

function decodeKey(listing: Listing, key: string): string {
  try {
    if (!/["\n\ufffd]/.test(key)) return decodeURIComponent(key.replaceAll("+", " "));
  } catch {
    // Reported below, as is a key with characters that encoding removes.
  }
  throw listing.bad(`the key ${quoted(key)} is not URL-encoded UTF-8. Give the report as S3 wrote it.`);
}

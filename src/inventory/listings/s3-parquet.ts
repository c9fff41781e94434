import { gunzipSync } from "node:zlib";
import { messageOf, SplitwrightError } from "../../support/errors.js";
import { printable } from "../../support/format.js";
import type { Source } from "../source.js";
import type { Listing } from "./listing.js";
import { addReportedObject } from "./s3-objects.js";

const REQUIRED_COLUMNS = ["bucket", "key", "size"];
const OPTIONAL_COLUMNS = ["is_latest", "is_delete_marker", "last_modified_date", "object_owner"];
/** The library itself reads only Snappy. */
const compressors = {
  GZIP: (page: Uint8Array, size: number): Uint8Array => gunzipSync(page, { maxOutputLength: size || 1 }),
};

/** Reads one Parquet file of an S3 Inventory report, a row group at a time. Its keys are not URL-encoded. */
export async function readParquetPart(source: Source, listing: Listing): Promise<void> {
  const { parquetMetadataAsync, parquetRead, parquetSchema } = await import("hyparquet");
  const plain = source.plainFile("a Parquet file");
  const file = {
    byteLength: plain.size,
    slice: async (start: number, end: number = plain.size) => (await plain.bytes(start, end)).buffer,
  };
  const refuse = (problem: string, cure: string): Error =>
    new SplitwrightError("BAD_INVENTORY", `${listing.name} ${problem}.`, { cure });
  const damaged = (error: unknown): never => {
    listing.options.signal?.throwIfAborted();
    throw refuse(
      `is a Parquet file that cannot be read (${printable(messageOf(error))})`,
      "Download it again.",
    );
  };

  const { metadata, names } = await parquetMetadataAsync(file)
    .then((metadata) => ({
      metadata,
      names: parquetSchema(metadata).children.map(({ element }) => element.name),
    }))
    .catch(damaged);
  const lacking = REQUIRED_COLUMNS.find((name) => !names.includes(name));
  if (lacking) {
    throw refuse(
      `is a Parquet file without the column ${lacking}`,
      "Give an S3 Inventory report that has the Size field. To plan this file as data, name it without --inventory.",
    );
  }
  const columns = [...REQUIRED_COLUMNS, ...OPTIONAL_COLUMNS.filter((name) => names.includes(name))];
  const [isLatest, isDeleteMarker, modified, owner] = OPTIONAL_COLUMNS.map((name) => columns.indexOf(name));

  let rowStart = 0;
  for (const group of metadata.row_groups) {
    const rowEnd = rowStart + Number(group.num_rows);
    let rows: unknown[][] = [];
    const onComplete = (read: unknown[][]): void => void (rows = read);
    await parquetRead({ file, metadata, columns, rowStart, rowEnd, compressors, onComplete }).catch(damaged);
    if (rows.length !== rowEnd - rowStart) damaged("a row group lacks rows");
    for (const row of rows) {
      listing.line++;
      if (row[isLatest] === false || row[isDeleteMarker] === true) continue;
      const [bucket, key, size] = row;
      if (typeof bucket !== "string" || typeof key !== "string")
        return damaged(`row ${listing.line} has no key`);
      addReportedObject(listing, bucket, {
        key,
        size: listing.bytes(String(size), "the size"),
        modified: row[modified] instanceof Date ? row[modified].getTime() : NaN,
        owner: typeof row[owner] === "string" ? row[owner] : undefined,
      });
    }
    rowStart = rowEnd;
  }
}

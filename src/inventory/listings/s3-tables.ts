import { openParquet } from "../../compression/parquet-file.js";
import { messageOf, SplitwrightError } from "../../core/support/errors.js";
import { printable } from "../../core/support/format.js";
import { Pace } from "../../core/support/pace.js";
import { MalformedProto } from "../../support/protobuf.js";
import type { PlainFile, Source } from "../source.js";
import type { Listing } from "./listing.js";
import { openOrc, type ColumnarFile } from "./orc-table.js";
import { addReportedObject } from "./objects.js";

const REQUIRED_COLUMNS = ["bucket", "key", "size"];
const OPTIONAL_COLUMNS = ["is_latest", "is_delete_marker", "last_modified_date", "object_owner"];

/** Reads one Parquet or ORC file of an S3 Inventory report. Unlike those of CSV, its keys are not URL-encoded. */
export async function readTablePart(
  source: Source,
  listing: Listing,
  format: "Parquet" | "ORC",
): Promise<void> {
  const what = format === "ORC" ? "an ORC file" : "a Parquet file";
  const file = source.plainFile(what);
  const refuse = (problem: string, cure: string): Error =>
    new SplitwrightError("BAD_INVENTORY", `${listing.name} is ${what} ${problem}.`, { cure });
  const damaged = (error: unknown): never => {
    listing.options.signal?.throwIfAborted();
    const why = error instanceof MalformedProto ? "it is damaged or cut short" : printable(messageOf(error));
    throw refuse(`that cannot be read (${why})`, "Download it again.");
  };

  const table = await (format === "ORC" ? openOrc : openParquetTable)(file).catch(damaged);
  const lacking = REQUIRED_COLUMNS.find((name) => !table.names.includes(name));
  if (lacking) {
    throw refuse(
      `without the column ${lacking}`,
      "Give an S3 Inventory report that has the Size field. To plan this file as data, name it without --inventory.",
    );
  }
  const columns = [...REQUIRED_COLUMNS, ...OPTIONAL_COLUMNS.filter((name) => table.names.includes(name))];
  const [isLatest, isDeleteMarker, modified, owner] = OPTIONAL_COLUMNS.map((name) => columns.indexOf(name));

  const pace = new Pace(listing.options.signal);
  const batches = table.rows(columns)[Symbol.asyncIterator]();
  for (let batch; !(batch = await batches.next().catch(damaged)).done;) {
    for (const row of batch.value) {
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
    if (pace.due()) await pace.turn();
  }
}

async function openParquetTable(plain: PlainFile): Promise<ColumnarFile> {
  const { parquetRead } = await import("hyparquet");
  const { metadata, schema, options } = await openParquet({
    length: plain.size,
    bytes: (start, end) => plain.bytes(start, end),
  });

  async function* rows(columns: string[]): AsyncGenerator<unknown[][]> {
    let rowStart = 0;
    for (const group of metadata.row_groups) {
      const rowEnd = rowStart + Number(group.num_rows);
      let batch: unknown[][] = [];
      const onComplete = (read: unknown[][]): void => void (batch = read);
      await parquetRead({ ...options, columns, rowStart, rowEnd, onComplete });
      if (batch.length !== rowEnd - rowStart) throw new Error("a row group lacks rows");
      yield batch;
      rowStart = rowEnd;
    }
  }
  return { names: schema.children.map(({ element }) => element.name), rows };
}

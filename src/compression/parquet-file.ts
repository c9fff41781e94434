// The one way to hand Parquet to hyparquet. The library makes room for whatever count it reads, so a few damaged
// bytes could exhaust the heap. Each footer and page is therefore checked before the library sees it.

import type { ColumnMetaData, FileMetaData, ParquetReadOptions, SchemaTree } from "hyparquet";
import { PageGuard } from "./parquet-pages.js";
import { checkStruct, inRange } from "./parquet-thrift.js";

const MAGIC = "PAR1";
const TRAILER_BYTES = 8;
const TAIL_BYTES = 1 << 16;

/** A footer is decoded in memory, where it takes many times its size. */
const MAX_FOOTER_BYTES = 32 * 2 ** 20;

export interface ParquetBytes {
  readonly length: number;
  bytes(start: number, end: number): Promise<Uint8Array>;
}

export interface ParquetFile {
  readonly metadata: FileMetaData;
  readonly schema: SchemaTree;
  /** To be spread into the options of hyparquet's readers. Only whole column chunks are checked: use no page index. */
  readonly options: Pick<ParquetReadOptions, "file" | "metadata" | "compressors">;
  /** Fetches a column chunk, for a reader that takes one page at a time. */
  pagesOf(column: ColumnMetaData): Promise<Iterable<Uint8Array>>;
}

/** Opens a file that lists other files: an S3 Inventory report or a table's log. Damage is a plain Error. */
export async function openParquet(file: ParquetBytes): Promise<ParquetFile> {
  const { parquetMetadata, parquetSchema } = await import("hyparquet");
  const footer = await readFooter(file);
  checkStruct(footer);
  const metadata = parquetMetadata(footer);
  const schema = parquetSchema(metadata);

  // A run of equal values takes no room, but in a list of files each row has a name of its own.
  const mostValues = 2 ** 20 + 64 * file.length;
  const chunks = metadata.row_groups.flatMap((group) => {
    const rows = inRange(group.num_rows, mostValues, "a row group's count of rows");
    return group.columns.flatMap(({ meta_data: column }) => {
      if (column === undefined) return [];
      if (inRange(column.num_values, mostValues, "a column's count of values") < rows)
        throw new RangeError("a row group has more rows than one of its columns has values");
      const start = inRange(
        column.dictionary_page_offset || column.data_page_offset,
        file.length,
        "an offset",
      );
      const length = inRange(column.total_compressed_size, file.length - start, "a column's length");
      return { start, end: start + length, column };
    });
  });

  const pages = await PageGuard.open(schema, new Set(chunks.map(({ column }) => column.codec)), mostValues);
  const slice = async (start: number, end: number = file.length): Promise<ArrayBuffer> => {
    const read = await file.bytes(start, end);
    const bytes = read.length === read.buffer.byteLength ? read : new Uint8Array(read);
    for (const chunk of chunks) {
      if (chunk.start >= start && chunk.end <= end)
        pages.check(bytes.subarray(chunk.start - start, chunk.end - start), chunk.column);
    }
    return bytes.buffer as ArrayBuffer;
  };
  const options = { file: { byteLength: file.length, slice }, metadata, compressors: pages.compressors };
  const pagesOf = async (column: ColumnMetaData): Promise<Iterable<Uint8Array>> => {
    const { start, end } = chunks.find((chunk) => chunk.column === column)!;
    // Inflated pages are known by their buffer, so a chunk must not share one.
    const read = await file.bytes(start, end);
    return pages.oneByOne(read.length === read.buffer.byteLength ? read : new Uint8Array(read), column);
  };
  return { metadata, schema, options, pagesOf };
}

/** The file's metadata, with the trailer after it. */
async function readFooter(file: ParquetBytes): Promise<Uint8Array> {
  const tail = Buffer.from(await file.bytes(Math.max(0, file.length - TAIL_BYTES), file.length));
  if (tail.length < TRAILER_BYTES || tail.toString("latin1", tail.length - MAGIC.length) !== MAGIC)
    throw new RangeError("it has no plain footer, so it is cut short or encrypted");
  const most = Math.min(file.length - TRAILER_BYTES, MAX_FOOTER_BYTES);
  const length =
    inRange(tail.readUInt32LE(tail.length - TRAILER_BYTES), most, "its footer's length") + TRAILER_BYTES;
  return length <= tail.length ? tail.subarray(-length) : file.bytes(file.length - length, file.length);
}

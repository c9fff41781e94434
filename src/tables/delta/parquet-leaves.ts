import { crc32 } from "node:zlib";
import type { ColumnMetaData, RowGroup, SchemaElement, SchemaTree } from "hyparquet";
import type * as Pages from "hyparquet/src/column.js";
import type { DEFAULT_PARSERS } from "hyparquet/src/convert.js";
import type { ParquetFile } from "../../compression/parquet-file.js";

// hyparquet's readers assemble an object for each row of a struct, which for a million files takes seconds and a
// gigabyte. So its pages are taken one at a time, for only the leaves that are needed.

const MOST_GROWTH = 16;

/** A value as Parquet stores it, whatever it stands for. */
export type Stored = Uint8Array | number | bigint | boolean;

type PageReader = Pick<typeof Pages, "parquetHeader" | "readPage"> & { parsers: typeof DEFAULT_PARSERS };

// hyparquet is an ES module, which the command's bundle cannot require on every Node that we support.
async function loadPageReader(): Promise<PageReader> {
  const [{ parquetHeader, readPage }, { DEFAULT_PARSERS }] = await Promise.all([
    import("hyparquet/src/column.js"),
    import("hyparquet/src/convert.js"),
  ]);
  return { parquetHeader, readPage, parsers: DEFAULT_PARSERS };
}

/** The column chunk of one leaf in one row group. It can be read once. */
export class Leaf {
  constructor(
    /** From the schema's root to the leaf. */
    private readonly schemaPath: SchemaTree[],
    private readonly chunk: ColumnMetaData,
    private readonly pages: Iterable<Uint8Array>,
    private readonly rows: number,
    private readonly file: ParquetFile,
    private readonly pageReader: PageReader,
  ) {}

  /** At least the bytes of its values, if the file is honest. */
  get likelyBytes(): number {
    return Math.min(
      Number(this.chunk.total_uncompressed_size),
      MOST_GROWTH * Number(this.chunk.total_compressed_size),
    );
  }

  get element(): SchemaElement {
    return (this.schemaPath.at(-1) as SchemaTree).element;
  }

  /**
   * Visits each value that is not null, and for a list or a map also each entry that is. `convert` is called only once
   * for each value of a dictionary.
   */
  forEach<T>(convert: (stored: Stored) => T, visit: (row: number, value: T | null) => void): void {
    const { schemaPath, chunk } = this;
    const { parquetHeader, readPage, parsers } = this.pageReader;
    const { type, codec, path_in_schema: pathInSchema } = chunk;
    // Without a type, hyparquet converts nothing.
    const element = { name: "", type_length: this.element.type_length };
    const { compressors } = this.file.options;
    const decoder = {
      pathInSchema,
      type,
      element,
      schemaPath,
      codec,
      compressors,
      parsers,
      utf8: false,
    };
    const optional = schemaPath.slice(1).filter((node) => node.element.repetition_type !== "REQUIRED");
    const ofValue = optional.length;
    const ofEntry =
      optional.findLastIndex((node) => node.element.repetition_type === "REPEATED") + 1 || ofValue;

    let dictionary: T[] | undefined;
    let row = -1;
    for (const bytes of this.pages) {
      const reader = { view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length), offset: 0 };
      const header = parquetHeader(reader);
      if (header.crc !== undefined && crc32(bytes.subarray(reader.offset)) !== header.crc >>> 0)
        throw new RangeError("a page fails its checksum");
      const page = readPage(reader, header, decoder, dictionary, 0);
      const data = page.data as ArrayLike<Stored>;
      if (header.type === "DICTIONARY_PAGE") {
        dictionary = Array.from(data, convert);
        continue;
      }
      const { encoding, num_values: count } = (header.data_page_header ?? header.data_page_header_v2)!;
      const isConverted = encoding.endsWith("_DICTIONARY");
      const { definitionLevels: levels = [], repetitionLevels: repeats = [] } = page;
      for (let at = 0, next = 0; at < count; at++) {
        if (repeats.length === 0 || repeats[at] === 0) row++;
        const level = levels.length === 0 ? ofValue : levels[at];
        if (level < ofEntry) continue;
        const value = level < ofValue ? null : data[next++];
        if (value === undefined || row < 0 || row >= this.rows || (isConverted && !dictionary))
          throw new RangeError("a page has not the values that it counts");
        visit(row, value === null || isConverted ? (value as T | null) : convert(value));
      }
    }
    if (row + 1 !== this.rows)
      throw new RangeError(`a column has ${row + 1} rows, and its row group ${this.rows}`);
  }
}

/**
 * The leaves at or beneath a path in one row group: one for a value or a list, and two for a map. There are none if the
 * schema lacks the path or if the first is always null.
 */
export async function readLeaves(
  file: ParquetFile,
  group: RowGroup,
  path: readonly string[],
): Promise<Leaf[]> {
  const chunks = group.columns
    .flatMap((column) => column.meta_data ?? [])
    .filter((chunk) => path.every((name, depth) => chunk.path_in_schema[depth] === name));
  if (chunks.length === 0 || chunks[0].statistics?.null_count === chunks[0].num_values) return [];
  const pageReader = await loadPageReader();
  return Promise.all(
    chunks.map(async (chunk) => {
      const schemaPath = [file.schema];
      for (const name of chunk.path_in_schema) {
        const child = schemaPath.at(-1)?.children.find(({ element }) => element.name === name);
        if (child === undefined) throw new RangeError("a column is not in its schema");
        schemaPath.push(child);
      }
      return new Leaf(schemaPath, chunk, await file.pagesOf(chunk), Number(group.num_rows), file, pageReader);
    }),
  );
}

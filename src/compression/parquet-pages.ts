import { gunzipSync } from "node:zlib";
import type { ColumnMetaData, CompressionCodec, Compressors, SchemaTree } from "hyparquet";
import { inRange, thriftDecoder, type ThriftDecoder, type ThriftStruct } from "./parquet-thrift.js";
import { rawDecoder } from "./raw-blocks.js";
import type { RawDecoder } from "./transcoding.js";

// The numbers of parquet.thrift.
const PageHeader = {
  type: "field_1",
  plainBytes: "field_2",
  storedBytes: "field_3",
  data: "field_5",
  dictionary: "field_7",
  dataV2: "field_8",
} as const;
const DictionaryPage = { values: "field_1" } as const;
const DataPage = { values: "field_1", encoding: "field_2" } as const;
const DataPageV2 = {
  values: "field_1",
  nulls: "field_2",
  encoding: "field_4",
  definitionBytes: "field_5",
  repetitionBytes: "field_6",
  isCompressed: "field_7",
} as const;
const PageType = { data: 0, dictionary: 2, dataV2: 3 } as const;
const Encoding = { plainDictionary: 2, runs: 3, runsDictionary: 8 } as const;

const MAX_PAGE_BYTES = 1 << 30;
/** Writers pad a page's last run, by far fewer values than this. */
const RUN_PADDING = 1 << 16;
const LENGTH_BYTES = 4;

const RAW_CODECS = { SNAPPY: "snappy", ZSTD: "zstd", LZ4_RAW: "lz4" } as const;

/** Checks the lengths, counts and runs of a column's pages. hyparquet is then given the pages that were inflated here. */
export class PageGuard {
  readonly compressors: Compressors = {};
  /** By the buffer and the offset of the compressed bytes. */
  private readonly inflated = new WeakMap<ArrayBufferLike, Map<number, Uint8Array>>();

  private constructor(
    private readonly schema: SchemaTree,
    private readonly mostValues: number,
    private readonly decodeHeader: ThriftDecoder,
    private readonly decoders: ReadonlyMap<CompressionCodec, RawDecoder>,
  ) {
    for (const codec of decoders.keys())
      this.compressors[codec] = (stored, size) => this.inflate(stored, size, codec);
  }

  static async open(
    schema: SchemaTree,
    codecs: ReadonlySet<CompressionCodec>,
    mostValues: number,
  ): Promise<PageGuard> {
    const decoders = new Map<CompressionCodec, RawDecoder>([
      ["UNCOMPRESSED", (page) => page],
      ["GZIP", (page, size) => gunzipSync(page, { maxOutputLength: size || 1 })],
    ]);
    for (const [codec, format] of Object.entries(RAW_CODECS) as [CompressionCodec, "snappy"][])
      if (codecs.has(codec)) decoders.set(codec, await rawDecoder(format));
    return new PageGuard(schema, mostValues, await thriftDecoder(), decoders);
  }

  check(chunk: Uint8Array, column: ColumnMetaData): void {
    Array.from(this.checked(chunk, column));
  }

  /** Each page with its header, once it is checked. Only one is kept inflated at a time. */
  *oneByOne(chunk: Uint8Array, column: ColumnMetaData): Generator<Uint8Array> {
    for (const page of this.checked(chunk, column)) {
      yield page;
      this.inflated.delete(chunk.buffer);
    }
  }

  private *checked(chunk: Uint8Array, column: ColumnMetaData): Generator<Uint8Array> {
    const widths = levelWidths(this.schema, column.path_in_schema);
    let valuesLeft = Number(column.num_values);
    // The library, too, takes one last byte for the end.
    for (let at = 0; at < chunk.length - 1;) {
      const start = at;
      const { struct: header, length } = this.decodeHeader(chunk.subarray(at));
      at += length;
      const storedBytes = inRange(header[PageHeader.storedBytes], chunk.length - at, "a page's length");
      const stored = chunk.subarray(at, (at += storedBytes));
      const plainBytes = inRange(header[PageHeader.plainBytes], MAX_PAGE_BYTES, "a page's plain length");
      const part = (field: keyof ThriftStruct): ThriftStruct => (header[field] ?? {}) as ThriftStruct;

      if (header[PageHeader.type] === PageType.dictionary) {
        const most = Math.min(8 * plainBytes, this.mostValues);
        inRange(part(PageHeader.dictionary)[DictionaryPage.values], most, "a dictionary's count of values");
      } else if (header[PageHeader.type] === PageType.data) {
        const page = part(PageHeader.data);
        const values = inRange(page[DataPage.values], valuesLeft, "a page's count of values");
        let rest = this.inflate(stored, plainBytes, column.codec);
        for (const width of widths.filter(Boolean)) {
          const levelBytes = new DataView(rest.buffer, rest.byteOffset, rest.length).getUint32(0, true);
          checkRuns(rest.subarray(LENGTH_BYTES), width, values);
          rest = rest.subarray(LENGTH_BYTES + levelBytes);
        }
        checkValues(rest, page[DataPage.encoding], column, values);
        valuesLeft -= values;
      } else if (header[PageHeader.type] === PageType.dataV2) {
        const page = part(PageHeader.dataV2);
        const values = inRange(page[DataPageV2.values], valuesLeft, "a page's count of values");
        inRange(page[DataPageV2.nulls], values, "a page's count of nulls");
        let rest = stored;
        [DataPageV2.repetitionBytes, DataPageV2.definitionBytes].forEach((field, level) => {
          if (widths[level] > 0) checkRuns(rest, widths[level], values);
          rest = rest.subarray(inRange(page[field], rest.length, "the length of a page's levels"));
        });
        if (page[DataPageV2.isCompressed] !== false && rest.length > 0)
          rest = this.inflate(rest, plainBytes - (storedBytes - rest.length), column.codec);
        checkValues(rest, page[DataPageV2.encoding], column, values);
        valuesLeft -= values;
      }
      yield chunk.subarray(start, at);
    }
  }

  private inflate(stored: Uint8Array, size: number, codec: CompressionCodec): Uint8Array {
    const decode = this.decoders.get(codec);
    if (decode === undefined) throw new RangeError(`its codec, ${codec}, is not supported`);
    const pages = this.inflated.get(stored.buffer) ?? new Map<number, Uint8Array>();
    this.inflated.set(stored.buffer, pages);
    if (!pages.has(stored.byteOffset)) pages.set(stored.byteOffset, decode(stored, size));
    return pages.get(stored.byteOffset)!;
  }
}

/** The bits that a column's repetition levels take, and its definition levels. */
function levelWidths(root: SchemaTree, path: readonly string[]): [number, number] {
  let [repeated, optional] = [0, 0];
  let node: SchemaTree | undefined = root;
  for (const name of path) {
    node = node?.children.find(({ element }) => element.name === name);
    if (node?.element.repetition_type === "REPEATED") repeated++;
    if (node?.element.repetition_type !== "REQUIRED") optional++;
  }
  return [32 - Math.clz32(repeated), 32 - Math.clz32(optional)];
}

function checkValues(bytes: Uint8Array, encoding: unknown, column: ColumnMetaData, values: number): void {
  const isDictionary = encoding === Encoding.plainDictionary || encoding === Encoding.runsDictionary;
  if (!isDictionary && encoding !== Encoding.runs) return;
  if (isDictionary === (column.type === "BOOLEAN"))
    throw new RangeError("a page's encoding does not fit its column");
  if (isDictionary) checkRuns(bytes.subarray(1), bytes[0], values);
  else checkRuns(bytes.subarray(LENGTH_BYTES), 1, values);
}

/** Values of `width` bits come in runs: one value and how often it repeats, or a count of packed groups of eight. */
function checkRuns(bytes: Uint8Array, width: number, values: number): void {
  for (let at = 0, seen = 0; seen < values && at < bytes.length;) {
    let header = 0;
    for (let weight = 1, digit = 128; digit >= 128; weight *= 128)
      header += ((digit = bytes[at++]) & 127) * weight;
    const [isPacked, count] = [header % 2 === 1, Math.floor(header / 2)];
    seen += inRange(isPacked ? 8 * count : count, values + RUN_PADDING, "the length of a run");
    at += isPacked ? Math.max(count * width, 1) : Math.ceil(width / 8);
  }
}

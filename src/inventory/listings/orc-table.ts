import { orcChunks, orcCodecName, type OrcChunks } from "../../compression/orc-chunks.js";
import { MalformedProto, ProtoMessage, ProtoReader } from "../../support/protobuf.js";
import type { PlainFile } from "../source.js";
import { booleans, integers, OrcStream, type Values } from "./orc-streams.js";

// Reads the top-level columns of an ORC file that hold text, whole numbers, booleans or times. No library for Node
// reads ORC, and S3 Inventory needs no more than this.

// Field numbers and enumerations of orc_proto.proto.
const PostScript = { footerLength: 1, compression: 2, chunkSize: 3 } as const;
const Footer = { stripes: 3, types: 4, rows: 6, encryption: 10 } as const;
const Stripe = { offset: 1, indexLength: 2, dataLength: 3, footerLength: 4, rows: 5 } as const;
const StripeFooter = { streams: 1, encodings: 2, zone: 3 } as const;
const Stream = { kind: 1, column: 2, length: 3 } as const;
const Encoding = { kind: 1, dictionarySize: 2 } as const;
const Type = { kind: 1, subtypes: 2, fieldNames: 3 } as const;
const Kind = { boolean: 0, int: 3, long: 4, string: 7, timestamp: 9, varchar: 16, instant: 18 } as const;
const StreamKind = { present: 0, data: 1, length: 2, dictionary: 3, secondary: 5 } as const;

const MAX_FOOTER_BYTES = 2 ** 26;
const MAX_STREAM_BYTES = 2 ** 30;
const MAX_TEXT_BYTES = 2 ** 16;
const MAX_DICTIONARY_ENTRIES = 2 ** 24;
const BATCH_ROWS = 8192;
const FIRST_TIME = Date.UTC(2015, 0);

/** A file of named columns. */
export interface ColumnarFile {
  readonly names: readonly string[];
  /** Batches of rows, each with the values of `columns`: strings, numbers, booleans, dates or null. */
  rows(columns: string[]): AsyncIterable<unknown[][]>;
}

export async function openOrc(file: PlainFile): Promise<ColumnarFile> {
  const [postScriptBytes] = await file.bytes(file.size - 1, file.size);
  const footerEnd = file.size - 1 - postScriptBytes;
  const postScript = new ProtoMessage(await file.bytes(footerEnd, file.size - 1));
  const codec = postScript.number(PostScript.compression);
  const chunks = await orcChunks(codec, postScript.number(PostScript.chunkSize));
  if (chunks === undefined) throw new Error(`it is compressed with ${orcCodecName(codec)}`);
  const footer = await readFooter(file, chunks, footerEnd, postScript.number(PostScript.footerLength));
  if (footer.has(Footer.encryption)) throw new Error("it has encrypted columns");
  const types = footer.messages(Footer.types);
  const stripes = footer.messages(Footer.stripes);
  const rowCount = stripes.reduce((sum, stripe) => sum + stripe.number(Stripe.rows), 0);
  if (types.length === 0 || rowCount !== footer.number(Footer.rows)) throw new MalformedProto();
  const names = types[0].repeated(Type.fieldNames).map(String);
  const subtypes = new ProtoReader(types[0].bytes(Type.subtypes));
  const ids = names.map(() => subtypes.varint());

  async function* rows(columns: string[]): AsyncGenerator<unknown[][]> {
    for (const stripe of stripes) {
      const reader = await StripeReader.open(file, chunks!, stripe);
      const values: Values<unknown>[] = [];
      for (const name of columns) {
        const id = ids[names.indexOf(name)];
        values.push(await reader.column(name, id, types[id]?.number(Type.kind)));
      }
      for (let left = stripe.number(Stripe.rows); left > 0; left -= BATCH_ROWS) {
        const length = Math.min(left, BATCH_ROWS);
        yield Array.from({ length }, () => values.map((column) => column.next().value));
      }
    }
  }
  return { names, rows };
}

async function readFooter(
  file: PlainFile,
  chunks: OrcChunks,
  end: number,
  length: number,
): Promise<ProtoMessage> {
  if (length > MAX_FOOTER_BYTES) throw new MalformedProto();
  const parts: Uint8Array[] = [];
  let total = 0;
  for (const chunk of chunks(await file.bytes(end - length, end))) {
    if ((total += chunk.length) > MAX_FOOTER_BYTES) throw new MalformedProto();
    parts.push(chunk);
  }
  return new ProtoMessage(Buffer.concat(parts));
}

class StripeReader {
  private constructor(
    private readonly file: PlainFile,
    private readonly chunks: OrcChunks,
    private readonly start: number,
    private readonly footer: ProtoMessage,
  ) {}

  static async open(file: PlainFile, chunks: OrcChunks, stripe: ProtoMessage): Promise<StripeReader> {
    const [start, length] = [stripe.number(Stripe.offset), stripe.number(Stripe.footerLength)];
    const end = start + stripe.number(Stripe.indexLength) + stripe.number(Stripe.dataLength) + length;
    return new StripeReader(file, chunks, start, await readFooter(file, chunks, end, length));
  }

  /** A column's other streams leave out the rows that are null. */
  async column(name: string, id: number, kind: number | undefined): Promise<Values<unknown>> {
    const values = await this.presentValues(name, id, kind);
    const present = await this.stream(id, StreamKind.present);
    return present ? mapped(booleans(present), (has) => (has ? values.next().value : null)) : values;
  }

  private async presentValues(name: string, id: number, kind: number | undefined): Promise<Values<unknown>> {
    const encoding = this.footer.messages(StripeFooter.encodings)[id];
    if (encoding === undefined) throw new MalformedProto();
    // The kinds are direct and dictionary with runs of version 1, and then the same with version 2.
    const encodingKind = encoding.number(Encoding.kind);
    const stream = async (kind: number): Promise<OrcStream> =>
      (await this.stream(id, kind)) ?? new OrcStream([]);
    const numbers = async (kind: number, isSigned = false): Promise<Values<number>> =>
      integers(await stream(kind), encodingKind < 2 ? 1 : 2, isSigned);

    if (kind === Kind.boolean) return booleans(await stream(StreamKind.data));
    if (kind === Kind.int || kind === Kind.long) return numbers(StreamKind.data, true);
    if (kind === Kind.timestamp || kind === Kind.instant) {
      const [seconds, nanos] = [await numbers(StreamKind.data, true), await numbers(StreamKind.secondary)];
      // Seconds count from midnight in the writer's zone. In any other zone than UTC, the times stay unknown.
      const isUtc =
        kind === Kind.instant || /^(?:(?:Etc\/)?(?:UTC|GMT))?$/.test(this.footer.text(StripeFooter.zone));
      const first = isUtc ? FIRST_TIME : NaN;
      return mapped(seconds, (whole) => new Date(first + 1000 * whole + millisecondsOf(nanos.next().value)));
    }
    if (kind !== Kind.string && kind !== Kind.varchar)
      throw new Error(`its column ${name} has an unusual type`);

    const isDirect = encodingKind % 2 === 0;
    const bytes = await stream(isDirect ? StreamKind.data : StreamKind.dictionary);
    const texts = mapped(await numbers(StreamKind.length), (length) =>
      length >= 0 && length <= MAX_TEXT_BYTES ? bytes.text(length) : malformed(),
    );
    if (isDirect) return texts;
    const length = encoding.number(Encoding.dictionarySize);
    if (length > MAX_DICTIONARY_ENTRIES) throw new MalformedProto();
    const dictionary = Array.from({ length }, () => texts.next().value);
    return mapped(await numbers(StreamKind.data), (index) => dictionary[index] ?? malformed());
  }

  /** Streams lie end to end, in the order of the stripe's footer. */
  private async stream(id: number, kind: number): Promise<OrcStream | undefined> {
    let start = this.start;
    for (const stream of this.footer.messages(StripeFooter.streams)) {
      const length = stream.number(Stream.length);
      if (length > MAX_STREAM_BYTES) throw new MalformedProto();
      if (stream.number(Stream.column) === id && stream.number(Stream.kind) === kind) {
        return new OrcStream(this.chunks(await this.file.bytes(start, start + length)));
      }
      start += length;
    }
    return undefined;
  }
}

function* mapped<From, To>(values: Values<From>, change: (value: From) => To): Values<To> {
  for (;;) yield change(values.next().value);
}

/** The lowest three bits of a stored number of nanoseconds say how many zeros it lost, less one. */
function millisecondsOf(stored: number): number {
  const zeros = stored % 8;
  return Math.floor((Math.floor(stored / 8) * 10 ** (zeros && zeros + 1)) / 1e6);
}

function malformed(): never {
  throw new MalformedProto();
}

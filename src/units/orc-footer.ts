import { orcChunks, orcCodecName } from "../compression/orc-chunks.js";
import { formatBytes } from "../core/support/format.js";
import { DELIMITED, MalformedProto, ProtoReader } from "../support/protobuf.js";
import type { ByteRanges } from "./byte-ranges.js";
import {
  damagedLayout,
  MAX_FOOTER_BYTES,
  UnitList,
  UnknownLayout,
  type FileUnits,
} from "../core/units/file-units.js";
import { columnWeights, numberIn } from "./orc-columns.js";

// An ORC file ends with its footer, a postscript that says how long the footer is and how it is compressed, and
// one byte with the postscript's length.

const MAGIC = "ORC";

/** The numbers of the fields in orc_proto.proto that are read here. */
const PostScript = { footerLength: 1, compression: 2, chunkSize: 3 } as const;
const Footer = { stripes: 3, types: 4, statistics: 7 } as const;
const StripeInformation = { offset: 1, indexLength: 2, dataLength: 3, footerLength: 4, rows: 5 } as const;

/** The magic word is the postscript's last field. Hive 0.11 left it out, so its files are told by their start. */
export function endsAsOrc(tail: Buffer): boolean {
  const field = tail.toString("latin1", tail.length - MAGIC.length - 5, tail.length - 1);
  return field === `\x82\xf4\x03\x03${MAGIC}`;
}

/** `tail` is the end of the file, with the whole postscript; more is read only if the footer is longer. */
export async function readStripes(file: ByteRanges, tail: Buffer): Promise<FileUnits> {
  try {
    const postScriptStart = tail.length - 1 - tail[tail.length - 1];
    if (postScriptStart < 0) throw new MalformedProto();
    const postScript = tail.subarray(postScriptStart, -1);
    const footerBytes = numberIn(postScript, PostScript.footerLength);
    const tailStart = file.length - tail.length;
    const footerStart = tailStart + postScriptStart - footerBytes;
    if (footerBytes === 0 || footerStart < MAGIC.length) throw new MalformedProto();
    if (footerBytes > MAX_FOOTER_BYTES) throw oversized(formatBytes(footerBytes));
    const stored =
      footerStart >= tailStart
        ? tail.subarray(footerStart - tailStart, postScriptStart)
        : Buffer.concat([await file.bytes(footerStart, tailStart), tail.subarray(0, postScriptStart)]);
    const codec = numberIn(postScript, PostScript.compression);
    const chunkBytes = numberIn(postScript, PostScript.chunkSize) || undefined;
    return stripesOf(await decompress(stored, codec, chunkBytes), file.length);
  } catch (error) {
    if (!(error instanceof MalformedProto)) throw error;
    throw damagedLayout(
      "orc",
      endsAsOrc(tail)
        ? "its footer cannot be decoded"
        : "it has no footer, so it was cut short or is still being written",
    );
  }
}

function oversized(size: string): UnknownLayout {
  return new UnknownLayout("orc", "oversized", `its footer has ${size}`);
}

async function decompress(stored: Buffer, codec: number, chunkBytes?: number): Promise<Buffer> {
  const chunksOf = await orcChunks(codec, chunkBytes);
  if (chunksOf === undefined) {
    throw new UnknownLayout("orc", "unsupported", `its footer is compressed with ${orcCodecName(codec)}`);
  }
  const chunks: Uint8Array[] = [];
  let total = 0;
  for (const chunk of chunksOf(stored)) {
    if ((total += chunk.length) > MAX_FOOTER_BYTES)
      throw oversized(`more than ${formatBytes(MAX_FOOTER_BYTES)}`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function stripesOf(footer: Buffer, fileLength: number): FileUnits {
  const messages = new Map<number, Uint8Array[]>(Object.values(Footer).map((field) => [field, []]));
  for (const reader = new ProtoReader(footer); reader.position < reader.end;) {
    const tag = reader.tag();
    const list = (tag & 7) === DELIMITED ? messages.get(tag >> 3) : undefined;
    if (list === undefined) reader.skip(tag);
    else list.push(reader.bytes());
  }
  const [stripes, types, statistics] = messages.values();
  const units = new UnitList("orc", fileLength);
  const { offset, indexLength, dataLength, footerLength, rows } = StripeInformation;
  for (const stripe of stripes) {
    const value = (field: number): number => numberIn(stripe, field);
    units.add(value(offset), value(indexLength) + value(dataLength) + value(footerLength), value(rows));
  }
  return { ...units.sorted(), columns: columnWeights(types, statistics) };
}

import { brotliDecompressSync, inflateRawSync } from "node:zlib";
import { MalformedProto } from "../support/protobuf.js";
import { rawDecoder } from "./raw-blocks.js";
import type { RawDecoder } from "./transcoding.js";

// ORC compresses its footers and its streams alike, as a series of chunks.

const HEADER_BYTES = 3;
/** The most that a chunk's header can count. */
const MAX_CHUNK_BYTES = 2 ** 23;
const DEFAULT_CHUNK_BYTES = 256 * 1024;

/** By the number that a postscript gives the codec. 0 is none, and 3 is LZO, which Node has no library for. */
const CODECS: Readonly<Record<number, () => RawDecoder | Promise<RawDecoder>>> = {
  1: () => (chunk, limit) => inflateRawSync(chunk, { maxOutputLength: limit }),
  2: () => rawDecoder("snappy"),
  4: () => rawDecoder("lz4"),
  5: () => rawDecoder("zstd"),
  6: () => (chunk, limit) => brotliDecompressSync(chunk, { maxOutputLength: limit }),
};

/** The plain bytes of a footer or a stream, a chunk at a time. Damage throws MalformedProto. */
export type OrcChunks = (stored: Uint8Array) => Iterable<Uint8Array>;

/** Takes the codec and the chunk size of a postscript. Undefined if the codec cannot be read. */
export async function orcChunks(codec: number, chunkBytes?: number): Promise<OrcChunks | undefined> {
  if (codec === 0) return (stored) => [stored];
  const decode = await CODECS[codec]?.();
  if (decode === undefined) return undefined;
  const limit = Math.min(chunkBytes || DEFAULT_CHUNK_BYTES, MAX_CHUNK_BYTES);
  return function* (stored) {
    for (let at = 0; at < stored.length;) {
      // Twice the chunk's length, plus one if it is stored as it is.
      const header = stored[at] | (stored[at + 1] << 8) | (stored[at + 2] << 16);
      const end = at + HEADER_BYTES + (header >> 1);
      if (end > stored.length) throw new MalformedProto();
      let chunk = stored.subarray(at + HEADER_BYTES, (at = end));
      try {
        if ((header & 1) === 0) chunk = decode(chunk, limit);
      } catch {
        throw new MalformedProto();
      }
      yield chunk;
    }
  };
}

export function orcCodecName(codec: number): string {
  return codec === 3 ? "LZO" : `ORC's codec number ${codec}`;
}

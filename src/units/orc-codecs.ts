import { brotliDecompressSync, inflateRawSync } from "node:zlib";
import { rawDecoder } from "../compression/raw-blocks.js";

/** Decodes one chunk into at most `limit` bytes, or throws. */
export type ChunkDecoder = (chunk: Buffer, limit: number) => Uint8Array | Promise<Uint8Array>;

/** By the number that an ORC postscript gives the codec. 0 is none, and 3 is LZO, which Node has no library for. */
export const ORC_CODECS: ReadonlyMap<number, ChunkDecoder> = new Map<number, ChunkDecoder>([
  [1, (chunk, limit) => inflateRawSync(chunk, { maxOutputLength: limit })],
  [2, async (chunk, limit) => (await rawDecoder("snappy"))(chunk, limit)],
  [4, async (chunk, limit) => (await rawDecoder("lz4"))(chunk, limit)],
  [5, async (chunk, limit) => (await rawDecoder("zstd"))(chunk, limit)],
  [6, (chunk, limit) => brotliDecompressSync(chunk, { maxOutputLength: limit })],
]);

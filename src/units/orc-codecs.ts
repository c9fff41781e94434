import { brotliDecompressSync, inflateRawSync } from "node:zlib";

/** Decodes one chunk into at most `limit` bytes, or throws. */
export type ChunkDecoder = (chunk: Buffer, limit: number) => Uint8Array | Promise<Uint8Array>;

/** By the number that an ORC postscript gives the codec. 0 is none, and 3 is LZO, which Node has no library for. */
export const ORC_CODECS: ReadonlyMap<number, ChunkDecoder> = new Map<number, ChunkDecoder>([
  [1, (chunk, limit) => inflateRawSync(chunk, { maxOutputLength: limit })],
  [2, async (chunk, limit) => (await import("snappyjs")).default.uncompress(chunk, limit)],
  [
    4,
    async (chunk, limit) => {
      const output = Buffer.alloc(limit);
      const { decompressBlock } = await import("lz4js");
      return output.subarray(0, decompressBlock(chunk, output, 0, chunk.length, 0));
    },
  ],
  [
    5,
    async (chunk, limit) => {
      const decoder = new (await import("zstddec")).ZSTDDecoder();
      await decoder.init();
      const output = decoder.decode(chunk, limit);
      if (output.length === 0) throw new RangeError("not Zstandard data");
      return output;
    },
  ],
  [6, (chunk, limit) => brotliDecompressSync(chunk, { maxOutputLength: limit })],
]);

// Single blocks with no framing, as Hadoop's framing, ORC and Parquet hold them.

import { onFirstUse, type RawDecoder } from "./transcoding.js";

export interface RawBlocks {
  readonly decode: RawDecoder;
  readonly encode: (plain: Uint8Array) => Uint8Array;
}

export const RAW_BLOCKS = {
  snappy: onFirstUse("Snappy", async (): Promise<RawBlocks> => {
    const { snappyCompressor, snappyUncompressor } = await import("hysnappy");
    const uncompress = snappyUncompressor();
    let compress: RawBlocks["encode"] | undefined;
    return {
      decode: (block, limit) => uncompress(block, atMost(snappyLength(block), limit)),
      encode: (plain) => (compress ??= snappyCompressor())(plain),
    };
  }),

  // The library keeps the plain length in four bytes before a block.
  lz4: onFirstUse("LZ4", async (): Promise<RawBlocks> => {
    const { compress, decompress } = (await import("lz4-wasm-nodejs")).default;
    return {
      decode(block, limit) {
        const sized = Buffer.allocUnsafe(4 + block.length);
        sized.writeUInt32LE(atMost(lz4Length(block), limit));
        sized.set(block, 4);
        return decompress(sized);
      },
      encode: (plain) => compress(plain).subarray(4),
    };
  }),
};

export async function rawDecoder(format: "snappy" | "lz4" | "zstd"): Promise<RawDecoder> {
  if (format === "zstd") return (await import("./zstd.js")).loadRawZstd();
  return (await RAW_BLOCKS[format]()).decode;
}

function atMost(length: number, limit: number): number {
  if (length > limit) throw new RangeError(`the block holds ${length} bytes, and at most ${limit} are due`);
  return length;
}

/** A Snappy block begins with its plain length, seven bits to a byte. */
function snappyLength(block: Uint8Array): number {
  for (let at = 0, length = 0; at < Math.min(block.length, 5); at++) {
    length += (block[at] & 0x7f) * 2 ** (7 * at);
    if (block[at] < 0x80) return length;
  }
  throw new RangeError("the block has no length");
}

/** An LZ4 block does not state its plain length, so this adds up its literals and matches. */
function lz4Length(block: Uint8Array): number {
  let at = 0;
  const count = (nibble: number): number => {
    for (let more = nibble === 15; more && at < block.length; more = block[at++] === 255) nibble += block[at];
    return nibble;
  };
  for (let length = 0; at < block.length;) {
    const token = block[at++];
    const literals = count(token >> 4);
    length += literals;
    if ((at += literals) === block.length) return length;
    const distance = block[at++] | (block[at++] << 8);
    if (distance === 0 || distance > length) break;
    length += count(token & 15) + 4;
  }
  throw new RangeError("the block is cut short, or refers to bytes before its start");
}

import { decompressBlock } from "lz4js";
import snappy from "snappyjs";
import { SplitwrightError } from "../../support/errors.js";
import type { InputFile } from "../split-data.js";
import { ByteWindow } from "./byte-window.js";
import { CUT_SHORT, damaged } from "./damage.js";

type BlockCodec = "snappy" | "lz4";

/** Hadoop's buffer is 256 KiB unless configured; a longer piece than this is taken for damage. */
const MAX_PIECE_BYTES = 1 << 26;
const MAX_LZ4_RATIO = 255;

/** Formats that share these suffixes, by their first four bytes. */
const OTHER_FRAMINGS = new Map([
  [0x04224d18, "the frame format of the lz4 command"],
  [0x02214c18, "the legacy format of the lz4 command"],
  [0xff060000, "Snappy's own framing format"],
  [0x82534e41, "the stream format of snappy-java"],
]);

/** Each returns at most `limit` bytes, or throws. */
const DECOMPRESS: Record<BlockCodec, (piece: Buffer, limit: number) => Uint8Array> = {
  snappy: (piece, limit) => snappy.uncompress(piece, limit),
  lz4: (piece, limit) => {
    const output = Buffer.allocUnsafe(Math.min(limit, piece.length * MAX_LZ4_RATIO));
    const length = decompressBlock(piece, output, 0, piece.length, 0);
    if (length > output.length) throw new RangeError("more output than the block declares");
    return output.subarray(0, length);
  },
};

/** Hadoop's framing: blocks, each its plain length and then compressed pieces that have a length in front. */
async function* unframe(file: InputFile, codec: BlockCodec): AsyncGenerator<Uint8Array> {
  const window = new ByteWindow(file.read(0, file.length), 0);
  let position = 0;
  async function take(count: number): Promise<Buffer> {
    if (position + count > file.length) throw damaged(file, codec, CUT_SHORT);
    window.release(position);
    return window.slice(position, (position += count));
  }

  try {
    while (position < file.length) {
      let remaining = (await take(4)).readUInt32BE();
      if (position === 4 && OTHER_FRAMINGS.has(remaining)) throw otherFraming(file, remaining);
      while (remaining > 0) {
        const corrupt = `the block at byte ${position} is corrupt`;
        const length = (await take(4)).readUInt32BE();
        if (length === 0 || length > MAX_PIECE_BYTES) throw damaged(file, codec, corrupt);
        const piece = await take(length);
        let output: Uint8Array;
        try {
          output = DECOMPRESS[codec](piece, Math.min(remaining, MAX_PIECE_BYTES));
        } catch {
          throw damaged(file, codec, corrupt);
        }
        remaining -= output.length;
        yield output;
      }
    }
  } finally {
    await window.close();
  }
}

export function unsnappy(file: InputFile): AsyncIterable<Uint8Array> {
  return unframe(file, "snappy");
}

export function unlz4(file: InputFile): AsyncIterable<Uint8Array> {
  return unframe(file, "lz4");
}

function otherFraming(file: InputFile, magic: number): SplitwrightError {
  return new SplitwrightError(
    "UNSUPPORTED_CODEC",
    `${file.path} is in ${OTHER_FRAMINGS.get(magic)}, not in the block framing that Hadoop expects of this ` +
      "suffix, so a cluster cannot read it either.",
    { cure: "Decompress it, or compress it with bzip2, gzip or zstd." },
  );
}

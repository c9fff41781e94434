// Hadoop's framing of Snappy and LZ4: blocks, each its plain length and then compressed pieces that have their
// own length in front. A block of length 0 stands for an empty file, and ends the data for Hadoop's reader.

import type { FindingCode } from "../core/support/codes.js";
import { SplitwrightError } from "../core/support/errors.js";
import { formatBytes, formatCount } from "../core/support/format.js";
import { RAW_BLOCKS, type RawBlocks } from "./raw-blocks.js";
import {
  bufferSizeKey,
  ByteQueue,
  compressorOf,
  CUT_SHORT,
  damaged,
  dataWarning,
  transcode,
  transcodeWhole,
  type CompressionCodec,
  type CompressedSource,
  type Transcoder,
} from "./transcoding.js";

type Format = keyof typeof RAW_BLOCKS;

const DEFAULT_BUFFER_BYTES = 1 << 18;
/** A longer piece than this is taken for damage. */
const MAX_PIECE_BYTES = 1 << 26;
const LENGTH_BYTES = 4;

/** Formats that share these suffixes, by their first four bytes. */
const OTHER_FRAMINGS = new Map([
  [0x04224d18, "the frame format of the lz4 command"],
  [0x02214c18, "the legacy format of the lz4 command"],
  [0xff060000, "Snappy's own framing format"],
  [0x82534e41, "the stream format of snappy-java"],
]);

class Unframer implements Transcoder {
  private readonly queue = new ByteQueue();
  private position = 0;
  /** The plain bytes that the current block still owes. */
  private owed = 0;
  /** The length of the next piece, once it has been read. */
  private pieceLength = 0;
  /** How many empty blocks there were since the last one with data. */
  private emptyBlocks = 0;
  private readonly warned = new Set<string>();

  constructor(
    private readonly format: Format,
    private readonly blocks: RawBlocks,
    private readonly source: CompressedSource,
  ) {}

  *push(chunk: Uint8Array): Generator<Uint8Array> {
    this.queue.add(chunk);
    for (let count; this.queue.length >= (count = this.pieceLength || LENGTH_BYTES); this.position += count) {
      const bytes = this.queue.take(count);
      if (this.pieceLength > 0) yield this.decodePiece(bytes);
      else if (this.owed === 0) this.beginBlock(bytes.readUInt32BE());
      else {
        this.pieceLength = bytes.readUInt32BE();
        if (this.pieceLength === 0 || this.pieceLength > MAX_PIECE_BYTES) throw this.corrupt();
      }
    }
  }

  finish(): [] {
    const { name } = this.source;
    if (this.owed > 0) throw damaged(name, this.format, CUT_SHORT);
    if (this.queue.length > 0) {
      // A block's length begins with a zero byte, so anything else was added, as an editor adds a line end.
      if (this.position === 0 || this.queue.take(1)[0] === 0) throw damaged(name, this.format, CUT_SHORT);
      this.warn(
        "STRAY_BYTES",
        `${name} has stray bytes from byte ${this.position} on, after its ${this.format} data. Hadoop passes over them too.`,
        "Unless they are padding, copy or write the file again.",
      );
    }
    // Hadoop itself ends some files with one empty block.
    if (this.emptyBlocks > 1) {
      this.warn(
        "STRAY_BYTES",
        `${name} ends in ${formatCount(this.emptyBlocks * LENGTH_BYTES)} zero bytes, as a crash or a failed copy leaves them.`,
        "Unless it was joined from empty files, records are missing: copy or write it again.",
      );
    }
    return [];
  }

  private beginBlock(length: number): void {
    const { name } = this.source;
    if (this.position === 0 && OTHER_FRAMINGS.has(length)) {
      throw new SplitwrightError(
        "UNSUPPORTED_CODEC",
        `${name} is in ${OTHER_FRAMINGS.get(length)}, not in the block framing that Hadoop expects of this ` +
          "suffix, so a cluster cannot read it either.",
        { cure: "Decompress it, or compress it with bzip2, gzip or zstd." },
      );
    }
    this.owed = length;
    if (length === 0) this.emptyBlocks++;
  }

  private decodePiece(piece: Buffer): Uint8Array {
    const { name, bufferBytes = DEFAULT_BUFFER_BYTES } = this.source;
    let plain: Uint8Array;
    try {
      plain = this.blocks.decode(piece, Math.min(this.owed, MAX_PIECE_BYTES));
    } catch {
      throw this.corrupt();
    }
    if (this.emptyBlocks > 0) {
      const offset = this.position - (2 + this.emptyBlocks) * LENGTH_BYTES;
      this.warn(
        "HADOOP_LOSES_RECORDS",
        `${name} has an empty block at byte ${offset}. Hadoop takes that for the end, and drops the records after it without an error.`,
        "Joining part files leaves such a block for each empty part. Read the parts themselves, or compress the data again.",
      );
    }
    const size = Math.max(plain.length, piece.length);
    if (size > bufferBytes) {
      this.warn(
        "HADOOP_CANNOT_READ",
        `${name} has a piece of ${formatBytes(size)}, and Hadoop fails on one that passes its buffer of ${formatBytes(bufferBytes)}.`,
        `Set ${bufferSizeKey(this.format)} to the size that the writer used, which is ${size} or more.`,
      );
    }
    this.owed -= plain.length;
    this.pieceLength = this.emptyBlocks = 0;
    return plain;
  }

  private corrupt(): SplitwrightError {
    return damaged(this.source.name, this.format, `the block at byte ${this.position} is corrupt`);
  }

  private warn(code: FindingCode, problem: string, cure: string): void {
    if (!this.warned.has(code)) this.source.onWarning?.(dataWarning(code, problem, cure));
    this.warned.add(code);
  }
}

/** Writes blocks of one piece each, small enough for Hadoop's buffer even if they do not compress. */
function framer({ encode }: RawBlocks, bufferBytes: number): Transcoder {
  const blockBytes = Math.max(bufferBytes - Math.floor(bufferBytes / 6) - 32, 1);
  const queue = new ByteQueue();
  let isEmpty = true;
  const block = (length: number): Buffer => {
    const piece = encode(queue.take(length));
    const lengths = Buffer.alloc(2 * LENGTH_BYTES);
    lengths.writeUInt32BE(piece.length, lengths.writeUInt32BE(length));
    isEmpty = false;
    return Buffer.concat([lengths, piece]);
  };
  return {
    *push(chunk) {
      for (queue.add(chunk); queue.length >= blockBytes;) yield block(blockBytes);
    },
    *finish() {
      if (queue.length > 0) yield block(queue.length);
      if (isEmpty) yield Buffer.alloc(LENGTH_BYTES);
    },
  };
}

export async function loadFramed(format: Format): Promise<CompressionCodec> {
  const blocks = await RAW_BLOCKS[format]();
  return {
    decompress: (chunks, source) => transcode(() => new Unframer(format, blocks, source), chunks),
    decompressWhole: (packed, source) => transcodeWhole(new Unframer(format, blocks, source), packed),
    loadCompressor: async (bufferBytes = DEFAULT_BUFFER_BYTES) =>
      compressorOf(() => framer(blocks, bufferBytes)),
  };
}

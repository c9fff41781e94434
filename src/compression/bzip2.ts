import { createRequire } from "node:module";
import { ByteWindow } from "../support/byte-window.js";
import {
  addChecksum,
  bitsAt,
  CHECKSUM_BITS,
  findMarkers,
  STREAM_HEADER_BYTES,
  MARKER_BITS,
  MARKER_SPAN_BYTES,
  StreamJoiner,
  streamOfBlock,
  type Marker,
} from "./bzip2-bits.js";
import {
  ByteQueue,
  type CompressionCodec,
  compressorOf,
  CUT_SHORT,
  damaged,
  dataWarning,
  onFirstUse,
  type CompressedSource,
  type Transcoder,
} from "./transcoding.js";

/** 900,000 bytes of run-length pairs, each five of which stand for up to 259. */
const MAX_PLAIN_BLOCK_BYTES = (900_000 / 5) * 259;
const MAX_PLAIN_BYTES = 1 << 30;

/** Undefined unless the bytes are one whole stream, of at most that many blocks, with the right checksums. */
export type StreamDecoder = (stream: Uint8Array, blocks: number) => Uint8Array | undefined;

const streamDecoder = onFirstUse("bzip2", async (): Promise<StreamDecoder> => {
  const { default: Bzip2 } = await import("@foxglove/wasm-bz2");
  const bzip2 = await withoutProcessHooks(() => Bzip2.init());
  return (stream, blocks) => {
    try {
      return bzip2.decompress(stream, Math.min(blocks * MAX_PLAIN_BLOCK_BYTES, MAX_PLAIN_BYTES));
    } catch {
      return undefined;
    }
  };
});

interface Libbzip2 {
  /** The output lies in the library's memory, and is the caller's to free. */
  compressBZ2(plain: Uint8Array, level: number, workFactor: number): { error: number; output: Uint8Array };
  _free(address: number): void;
}

/** Makes one whole stream with blocks of 900 kB. The library's memory is fixed, and holds 1 MB of input. */
const streamEncoder = onFirstUse("bzip2", async () => {
  const start = createRequire(import.meta.url)("libbzip2-wasm") as (settings: object) => Libbzip2;
  let libbzip2: Libbzip2;
  await new Promise<void>((onRuntimeInitialized, onAbort) => {
    libbzip2 = withoutProcessHooks(() => start({ onRuntimeInitialized, onAbort, TOTAL_MEMORY: 32 << 20 }));
  });
  return (plain: Uint8Array): Buffer => {
    const { error, output } = libbzip2.compressBZ2(plain, 9, 30);
    if (error !== 0) throw new Error(`libbzip2 failed with code ${error}`);
    const stream = Buffer.from(output);
    libbzip2._free(output.byteOffset);
    return stream;
  };
});

/** Both libraries' loaders hook the process's fatal errors, which belong to the application. */
function withoutProcessHooks<Result>(load: () => Result): Result {
  const emitter: NodeJS.EventEmitter = process;
  const hooks = ["uncaughtException", "unhandledRejection"].map((event) => ({
    event,
    before: emitter.listenerCount(event),
  }));
  const result = load();
  for (const { event, before } of hooks) {
    for (const added of emitter.listeners(event).slice(before)) emitter.off(event, added as () => void);
  }
  return result;
}

export const SCAN_BYTES = 1 << 16;
/** 900,000 symbols of at most 20 bits, and their tables. */
export const MAX_BLOCK_BYTES = 2_300_000;
/** Compressed data imitates a marker about once in 16 TiB, and a block's table of symbols can do so once. */
const MAX_FALSE_MARKERS = 3;
/** So much always fits one block, although its first run-length step can add a quarter. */
const PLAIN_BLOCK_BYTES = 700_000;

export interface Bzip2Block {
  /** The byte in which its marker begins. */
  readonly offset: number;
  readonly text: Uint8Array;
}

/** Reads blocks in order, checking everything that lies between them. */
export class Bzip2BlockReader {
  private readonly window: ByteWindow;
  private readonly markers: Marker[] = [];
  private scanned: number;
  /** The checksum of the current stream's blocks so far, if its beginning was seen. */
  private checksum: number | undefined;

  constructor(
    chunks: AsyncIterable<Uint8Array>,
    /** The offset of the chunks in their file. */
    private readonly start: number,
    private readonly source: CompressedSource,
  ) {
    this.window = new ByteWindow(chunks, start);
    this.scanned = start;
  }

  /** Gives nothing, not an error, if there is no marker from `start` on: the earlier split checks those bytes. */
  async *blocks(): AsyncGenerator<Bzip2Block> {
    try {
      if (this.start === 0 && (await this.window.slice(0, 1)).length > 0) await this.beginStream(0);
      for (let marker; (marker = await this.marker(0)) !== undefined;) {
        const offset = Math.floor(marker.bit / 8);
        this.window.release(offset);
        if (marker.startsBlock) yield { offset, text: await this.decodeBlock(marker.bit, offset) };
        else await this.endStream(marker.bit % 8, offset);
      }
    } finally {
      await this.window.close();
    }
  }

  /** The marker that is `ahead` places after the current one, if it is within a block's reach. */
  private async marker(ahead: number): Promise<Marker | undefined> {
    const limit = this.scanned + MAX_BLOCK_BYTES;
    for (; this.markers.length <= ahead && this.scanned < limit; this.scanned += SCAN_BYTES) {
      const bytes = await this.window.slice(this.scanned, this.scanned + SCAN_BYTES + MARKER_SPAN_BYTES);
      if (bytes.length === 0) break;
      this.markers.push(...findMarkers(bytes, SCAN_BYTES, this.scanned));
    }
    return this.markers[ahead];
  }

  private async decodeBlock(bit: number, offset: number): Promise<Uint8Array> {
    for (let ahead = 1, next; ahead <= 1 + MAX_FALSE_MARKERS && (next = await this.marker(ahead)); ahead++) {
      const bytes = await this.window.slice(offset, Math.ceil(next.bit / 8));
      const text = (await streamDecoder())(streamOfBlock(bytes, bit % 8, next.bit - bit), 1);
      if (text === undefined) continue;
      if (this.checksum !== undefined) {
        this.checksum = addChecksum(this.checksum, bitsAt(bytes, (bit % 8) + MARKER_BITS, CHECKSUM_BITS));
      }
      this.markers.splice(0, ahead);
      return text;
    }
    throw damaged(this.source.name, "bzip2", `the block at byte ${offset} is corrupt or cut short`);
  }

  private async endStream(shift: number, offset: number): Promise<void> {
    const end = offset + Math.ceil((shift + MARKER_BITS + CHECKSUM_BITS) / 8);
    const bytes = await this.window.slice(offset, end + 1);
    if (offset + bytes.length < end) throw damaged(this.source.name, "bzip2", CUT_SHORT);
    const checksum = bitsAt(bytes, shift + MARKER_BITS, CHECKSUM_BITS);
    if (checksum !== (this.checksum ?? checksum)) {
      throw damaged(this.source.name, "bzip2", `the checksum before byte ${end} is wrong`);
    }
    this.markers.shift();
    if (offset + bytes.length > end) await this.beginStream(end);
  }

  private async beginStream(offset: number): Promise<void> {
    const header = (await this.window.slice(offset, offset + STREAM_HEADER_BYTES)).toString("latin1");
    const next = await this.marker(0);
    if (/^BZh[1-9]$/.test(header) && next?.bit === (offset + STREAM_HEADER_BYTES) * 8) this.checksum = 0;
    else if (offset > 0 && next === undefined && !header.startsWith("BZ") && (await this.isAtEnd())) {
      const problem = `${this.source.name} has stray bytes from byte ${offset} on, after its bzip2 data. Hadoop passes over them too.`;
      this.source.onWarning?.(
        dataWarning("STRAY_BYTES", problem, "Unless they are padding, copy or write the file again."),
      );
    } else throw damaged(this.source.name, "bzip2", `no stream begins at byte ${offset}`);
  }

  private async isAtEnd(): Promise<boolean> {
    return (await this.window.slice(this.scanned, this.scanned + 1)).length === 0;
  }
}

function blockWriter(encode: (plain: Uint8Array) => Buffer): Transcoder {
  const queue = new ByteQueue();
  const joiner = new StreamJoiner();
  return {
    *push(chunk) {
      for (queue.add(chunk); queue.length >= PLAIN_BLOCK_BYTES;) {
        yield joiner.add(encode(queue.take(PLAIN_BLOCK_BYTES)));
      }
    },
    *finish() {
      if (queue.length > 0) yield joiner.add(encode(queue.take(queue.length)));
      yield joiner.finish();
    },
  };
}

export async function loadBzip2(): Promise<CompressionCodec> {
  const decode = await streamDecoder();
  return {
    async *decompress(chunks, source) {
      for await (const { text } of new Bzip2BlockReader(chunks, 0, source).blocks()) yield text;
    },
    decompressWhole(packed, { name }) {
      const markers = findMarkers(
        Buffer.from(packed.buffer, packed.byteOffset, packed.length),
        packed.length,
        0,
      );
      const plain = decode(packed, Math.max(markers.length - 1, 1));
      if (plain === undefined) throw damaged(name, "bzip2", "a stream is corrupt or cut short");
      return plain;
    },
    async loadCompressor() {
      const encode = await streamEncoder();
      return compressorOf(() => blockWriter(encode));
    },
  };
}

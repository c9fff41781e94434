import { codeOf } from "../../support/errors.js";
import { SPLIT_END, type InputFile, type SplitData } from "../split-data.js";
import { ByteWindow } from "./byte-window.js";
import {
  bitsAt,
  CHECKSUM_BITS,
  findMarkers,
  HEADER_BYTES,
  MARKER_BITS,
  MARKER_SPAN_BYTES,
  streamOfBlock,
  type Marker,
} from "./bzip2-bits.js";
import { decodeOneBlock } from "./bzip2-library.js";
import { CUT_SHORT, damaged } from "./damage.js";

const SCAN_BYTES = 1 << 16;
/** 900,000 symbols of at most 20 bits, and their tables. */
const MAX_BLOCK_BYTES = 2_300_000;
/** Compressed data imitates a marker about once in 16 TiB, and a block's table of symbols can do so once. */
const MAX_FALSE_MARKERS = 3;

interface Block {
  /** The byte in which its marker begins. */
  readonly offset: number;
  readonly text: Uint8Array;
}

/** Reads blocks in order, checking everything that lies between them. */
class BlockReader {
  private readonly window: ByteWindow;
  private readonly markers: Marker[] = [];
  private scanned: number;
  /** The checksum of the current stream's blocks so far, if its beginning was seen. */
  private checksum: number | undefined;

  constructor(
    private readonly file: InputFile,
    private readonly start: number,
    likelyEnd: number,
  ) {
    this.window = new ByteWindow(file.readOn(start, likelyEnd), start);
    this.scanned = start;
  }

  /** Gives nothing, not an error, if there is no marker from `start` on: the earlier split checks those bytes. */
  async *blocks(): AsyncGenerator<Block> {
    try {
      if (this.start === 0) await this.beginStream(0);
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
    const limit = Math.min(this.file.length, this.scanned + MAX_BLOCK_BYTES);
    for (; this.markers.length <= ahead && this.scanned < limit; this.scanned += SCAN_BYTES) {
      const bytes = await this.window.slice(this.scanned, this.scanned + SCAN_BYTES + MARKER_SPAN_BYTES);
      this.markers.push(...findMarkers(bytes, SCAN_BYTES, this.scanned));
    }
    return this.markers[ahead];
  }

  private async decodeBlock(bit: number, offset: number): Promise<Uint8Array> {
    for (let ahead = 1, next; ahead <= 1 + MAX_FALSE_MARKERS && (next = await this.marker(ahead)); ahead++) {
      const bytes = await this.window.slice(offset, Math.ceil(next.bit / 8));
      const text = await decodeOneBlock(streamOfBlock(bytes, bit % 8, next.bit - bit));
      if (text === undefined) continue;
      if (this.checksum !== undefined) {
        const rotated = (this.checksum << 1) | (this.checksum >>> 31);
        this.checksum = (rotated ^ bitsAt(bytes, (bit % 8) + MARKER_BITS, CHECKSUM_BITS)) >>> 0;
      }
      this.markers.splice(0, ahead);
      return text;
    }
    throw damaged(this.file, "bzip2", `the block at byte ${offset} is corrupt or cut short`);
  }

  private async endStream(shift: number, offset: number): Promise<void> {
    const end = offset + Math.ceil((shift + MARKER_BITS + CHECKSUM_BITS) / 8);
    if (end > this.file.length) throw damaged(this.file, "bzip2", CUT_SHORT);
    const checksum = bitsAt(await this.window.slice(offset, end), shift + MARKER_BITS, CHECKSUM_BITS);
    if (checksum !== (this.checksum ?? checksum)) {
      throw damaged(this.file, "bzip2", `the checksum before byte ${end} is wrong`);
    }
    this.markers.shift();
    if (end < this.file.length) await this.beginStream(end);
  }

  private async beginStream(offset: number): Promise<void> {
    const header = (await this.window.slice(offset, offset + HEADER_BYTES)).toString("latin1");
    if (!/^BZh[1-9]$/.test(header) || (await this.marker(0))?.bit !== (offset + HEADER_BYTES) * 8) {
      throw damaged(this.file, "bzip2", `no stream begins at byte ${offset}`);
    }
    this.checksum = 0;
  }
}

/** The blocks whose markers begin before `end`, last first. */
async function* blocksBefore(file: InputFile, end: number): AsyncGenerator<Block> {
  for (; end > 0; end -= SCAN_BYTES) {
    const start = Math.max(0, end - SCAN_BYTES);
    const markers = findMarkers(await file.bytes(start, end + MARKER_SPAN_BYTES), end - start, start);
    for (const { bit } of markers.filter(({ startsBlock }) => startsBlock).reverse()) {
      const offset = Math.floor(bit / 8);
      const blocks = blocksFrom(file, offset, offset);
      const { value } = await blocks.next();
      await blocks.return(undefined);
      if (value?.offset === offset) yield value;
    }
  }
}

/**
 * The blocks whose markers begin at or after `start`. If the first marker leads nowhere, it is either damage
 * or an imitation inside an earlier block; reading from a little earlier tells which.
 */
async function* blocksFrom(file: InputFile, start: number, likelyEnd: number): AsyncGenerator<Block> {
  let given = false;
  try {
    for await (const block of new BlockReader(file, start, likelyEnd).blocks()) {
      given = true;
      yield block;
    }
  } catch (error) {
    if (given || start === 0 || codeOf(error) !== "DAMAGED_INPUT") throw error;
    const from = Math.max(0, start - MAX_BLOCK_BYTES);
    const markers = findMarkers(await file.bytes(from, start + MARKER_SPAN_BYTES), start - from, from);
    const earlier = markers.findLast(({ startsBlock }) => startsBlock);
    if (earlier === undefined) throw error;
    for await (const block of new BlockReader(file, Math.floor(earlier.bit / 8), likelyEnd).blocks()) {
      if (block.offset >= start) yield block;
    }
  }
}

/** Where the first block begins: after the header, and after any streams that are empty. */
async function firstBlockOffset(file: InputFile): Promise<number> {
  for (let size = 64; ; size = Math.min(size * 16, MAX_BLOCK_BYTES)) {
    const head = await file.bytes(0, size + MARKER_SPAN_BYTES);
    const marker = findMarkers(head, size, 0).find(({ startsBlock }) => startsBlock);
    if (marker !== undefined) return Math.floor(marker.bit / 8);
    if (size >= Math.min(file.length, MAX_BLOCK_BYTES)) return 0;
  }
}

/** As in Hadoop, a split owns the blocks whose markers begin in it, and the first split owns the first block. */
export async function bzip2Data(file: InputFile, start: number, end: number): Promise<SplitData> {
  const pastFirstBlock = (await firstBlockOffset(file)) + 1;
  const from = start === 0 ? 0 : Math.max(start, pastFirstBlock);
  const to = Math.max(end, pastFirstBlock);
  return {
    offset: start,
    async *forward() {
      let ended = false;
      for await (const { offset, text } of blocksFrom(file, from, to)) {
        if (offset >= to && !ended) yield SPLIT_END;
        ended = offset >= to;
        yield text;
      }
    },
    async *backward() {
      for await (const { text } of blocksBefore(file, from)) yield text;
    },
  };
}

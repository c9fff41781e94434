import { findMarkers, MARKER_SPAN_BYTES } from "../compression/bzip2-bits.js";
import { Bzip2BlockReader, MAX_BLOCK_BYTES, SCAN_BYTES, type Bzip2Block } from "../compression/bzip2.js";
import { codeOf } from "../core/support/errors.js";
import { SPLIT_END, type InputFile, type SplitData } from "./split-data.js";

function readBlocks(file: InputFile, start: number, likelyEnd: number): AsyncGenerator<Bzip2Block> {
  return new Bzip2BlockReader(file.readOn(start, likelyEnd), start, file.source()).blocks();
}

/** The blocks whose markers begin before `end`, last first. */
async function* blocksBefore(file: InputFile, end: number): AsyncGenerator<Bzip2Block> {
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
async function* blocksFrom(file: InputFile, start: number, likelyEnd: number): AsyncGenerator<Bzip2Block> {
  let given = false;
  try {
    for await (const block of readBlocks(file, start, likelyEnd)) {
      given = true;
      yield block;
    }
  } catch (error) {
    if (given || start === 0 || codeOf(error) !== "DAMAGED_INPUT") throw error;
    const from = Math.max(0, start - MAX_BLOCK_BYTES);
    const markers = findMarkers(await file.bytes(from, start + MARKER_SPAN_BYTES), start - from, from);
    const earlier = markers.findLast(({ startsBlock }) => startsBlock);
    if (earlier === undefined) throw error;
    for await (const block of readBlocks(file, Math.floor(earlier.bit / 8), likelyEnd)) {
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

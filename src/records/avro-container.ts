// The frame of an Avro file: a header with the schema, and then blocks of records.

import { promisify } from "node:util";
import zlib from "node:zlib";
import { loadCodec } from "../compression/codecs.js";
import { rawDecoder } from "../compression/raw-blocks.js";
import { ByteWindow } from "../support/byte-window.js";

const MAGIC = "Obj\x01";
const MARKER_BYTES = 16;
const LONGEST_NUMBER_BYTES = 10;
const MAX_BLOCK_BYTES = 1 << 30;
const MAX_HEADER_BYTES = 1 << 26;
/** Avro's writer closes a block once it has passed 64,000 bytes. */
const USUAL_BLOCK_BYTES = 72 * 1024;
const BLOCKS_AHEAD = 8;

const inflate = promisify(zlib.inflateRaw);

/** Reads Avro's primitives. Whatever is wrong with the bytes is a RangeError. */
export class AvroCursor {
  at = 0;

  constructor(readonly bytes: Buffer) {}

  take(count: number): Buffer {
    if (count < 0 || this.at + count > this.bytes.length) throw new RangeError("it is cut short");
    return this.bytes.subarray(this.at, (this.at += count));
  }

  long(): bigint {
    let zigzag = 0n;
    for (let shift = 0n, byte = 0x80; byte > 0x7f; shift += 7n) {
      if (shift > 63n) throw new RangeError("a number has no end");
      byte = this.bytes.readUInt8(this.at++);
      zigzag |= BigInt(byte & 0x7f) << shift;
    }
    return (zigzag >> 1n) ^ -(zigzag & 1n);
  }

  count(): number {
    return Number(this.long());
  }

  sized(): Buffer {
    return this.take(this.count());
  }

  /** The items of an array or map come in runs. A negative count is followed by its run's length. */
  eachItem(read: (index: number) => void): void {
    for (let count, index = 0; (count = this.count()) !== 0;) {
      if (count < 0) this.long();
      for (let left = Math.abs(count); left > 0; left--) read(index++);
    }
  }
}

export interface AvroBytes {
  readonly length: number;
  read(start: number, end: number): AsyncGenerator<Uint8Array>;
  bytes(start: number, end: number): Promise<Buffer>;
}

export interface AvroFile {
  readonly metadata: ReadonlyMap<string, string>;
  /** The writer's schema, as parsed JSON. */
  readonly schema: unknown;
  /** Each block's count of records, which the records have yet to bear out, and its decompressed bytes. */
  blocks(): AsyncGenerator<{ count: number; bytes: Buffer }>;
}

/** Damage is a plain Error, for the caller to word. `name` is what the refusal of a codec blames. */
export async function openAvro(file: AvroBytes, name: string): Promise<AvroFile> {
  const { metadata, marker, length } = await readHeader(file);
  const decode = await blockDecoder(metadata.get("avro.codec") ?? "null", name);

  // A block is a count of records, a length, the records, and the header's marker.
  async function* storedBlocks(): ReturnType<AvroFile["blocks"]> {
    const window = new ByteWindow(file.read(0, file.length), 0);
    try {
      for (let position = length; position < file.length; window.release(position)) {
        const head = new AvroCursor(await window.slice(position, position + 2 * LONGEST_NUMBER_BYTES));
        const [count, size] = [head.count(), head.count()];
        const end = position + head.at + size + MARKER_BYTES;
        if (count < 0 || size < 0 || end > file.length) throw new RangeError("it is cut short");
        if (size > MAX_BLOCK_BYTES)
          throw new RangeError(`the block at byte ${position} is longer than 1 GiB`);
        const block = await window.slice(position + head.at, end);
        if (!block.subarray(size).equals(marker))
          throw new RangeError(`the block at byte ${position} lacks its marker`);
        yield { count, bytes: block.subarray(0, size) };
        position = end;
      }
    } finally {
      await window.close();
    }
  }

  // Inflating takes about as long as reading the records, so small blocks are inflated ahead, on Node's own threads.
  async function* blocks(): ReturnType<AvroFile["blocks"]> {
    const isDeflated = metadata.get("avro.codec") === "deflate";
    const ahead: Promise<{ count: number; bytes: Buffer }>[] = [];
    for await (const { count, bytes } of storedBlocks()) {
      const block = decode(bytes).then((plain) => ({ count, bytes: plain }));
      // Its failure is reported when its turn comes.
      block.catch(() => {});
      ahead.push(block);
      const most = isDeflated && bytes.length < USUAL_BLOCK_BYTES ? BLOCKS_AHEAD : 0;
      while (ahead.length > most) yield ahead.shift()!;
    }
    yield* ahead;
  }
  return { metadata, schema: JSON.parse(metadata.get("avro.schema") ?? ""), blocks };
}

async function readHeader(
  file: AvroBytes,
): Promise<{ metadata: Map<string, string>; marker: Buffer; length: number }> {
  for (let size = 1 << 14; ; size *= 16) {
    const cursor = new AvroCursor(await file.bytes(0, Math.min(size, file.length)));
    if (cursor.bytes.toString("latin1", 0, MAGIC.length) !== MAGIC)
      throw new RangeError("it does not begin as an Avro file does");
    try {
      cursor.take(MAGIC.length);
      const metadata = new Map<string, string>();
      cursor.eachItem(() => metadata.set(String(cursor.sized()), String(cursor.sized())));
      return { metadata, marker: cursor.take(MARKER_BYTES), length: cursor.at };
    } catch {
      if (size >= Math.min(file.length, MAX_HEADER_BYTES)) throw new RangeError("its header has no end");
    }
  }
}

async function blockDecoder(codec: string, name: string): Promise<(block: Buffer) => Promise<Buffer>> {
  if (codec === "null") return async (block) => block;
  if (codec === "deflate")
    return (block) => inflate(block, { maxOutputLength: MAX_BLOCK_BYTES, chunkSize: USUAL_BLOCK_BYTES });
  if (codec === "snappy") {
    const decode = await rawDecoder("snappy");
    return async (block) => {
      const plain = decode(block.subarray(0, -4), MAX_BLOCK_BYTES);
      if (zlib.crc32(plain) !== block.readUInt32BE(block.length - 4))
        throw new RangeError("a checksum is wrong");
      return Buffer.from(plain);
    };
  }
  const { decompressWhole } = await loadCodec(codec === "zstandard" ? "zstd" : codec, name);
  return async (block) => Buffer.from(decompressWhole(block, { name }));
}

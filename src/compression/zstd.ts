import {
  type CompressionCodec,
  CUT_SHORT,
  damaged,
  onFirstUse,
  type RawDecoder,
  transcode,
  type Transcoder,
  transcodeWhole,
} from "./transcoding.js";

/** The part of libzstd's C interface that streams. All numbers but the results are addresses. */
interface Libzstd {
  readonly memory: WebAssembly.Memory;
  malloc(size: number): number;
  free(address: number): void;
  ZSTD_createDCtx(): number;
  ZSTD_freeDCtx(context: number): void;
  /** 0 at the end of a frame, and a negated error code on failure. */
  ZSTD_decompressStream(context: number, output: number, input: number): number;
}

const BUFFER_BYTES = 1 << 17;
/** A ZSTD_inBuffer or ZSTD_outBuffer is an address, a size and a position. */
const CURSOR_BYTES = 12;
const POSITION = 8;

/** By libzstd's error code. */
const CAUSES = new Map([
  [10, "no frame begins where one is due"],
  [16, "a frame needs a window above 128 MiB"],
  [22, "a frame's checksum is wrong"],
  [32, "a frame needs a dictionary"],
  [64, "a frame needs more memory than there is"],
]);

/** zstddec ships libzstd, but its wrapper drops the error codes, so this calls the compiled library itself. */
const library = onFirstUse("Zstandard", async () => {
  const { ZSTDDecoder } = await import("zstddec/stream");
  let exports: Libzstd | undefined;
  const decoder = new ZSTDDecoder();
  const initialize = decoder._init;
  decoder._init = (compiled) => {
    exports = compiled.instance.exports as unknown as Libzstd;
    initialize(compiled);
  };
  await decoder.init();
  if (exports === undefined) throw new Error("other code in this process has already started zstddec/stream");
  return exports;
});

class FrameDecoder implements Transcoder {
  private readonly context: number;
  /** The input's cursor, the output's cursor, the input and the output, one after another. */
  private readonly address: number;
  private inFrame = false;

  constructor(
    private readonly zstd: Libzstd,
    private readonly name: string,
  ) {
    this.context = zstd.ZSTD_createDCtx();
    this.address = zstd.malloc(2 * (CURSOR_BYTES + BUFFER_BYTES));
  }

  *push(chunk: Uint8Array): Generator<Uint8Array> {
    const [input, output] = [this.address, this.address + CURSOR_BYTES];
    const inputBytes = output + CURSOR_BYTES;
    const outputBytes = inputBytes + BUFFER_BYTES;
    for (let at = 0; at < chunk.length; at += BUFFER_BYTES) {
      const slice = chunk.subarray(at, at + BUFFER_BYTES);
      this.heap().set(slice, inputBytes);
      this.setCursor(input, inputBytes, slice.length);
      for (let more = true; more;) {
        this.setCursor(output, outputBytes, BUFFER_BYTES);
        const result = this.zstd.ZSTD_decompressStream(this.context, output, input);
        if (result < 0) throw damaged(this.name, "zstd", CAUSES.get(-result) ?? "a frame is corrupt");
        this.inFrame = result !== 0;
        const heap = this.heap();
        const length = heap.readUInt32LE(output + POSITION);
        more =
          heap.readUInt32LE(input + POSITION) < slice.length || (this.inFrame && length === BUFFER_BYTES);
        if (length > 0) yield Buffer.from(heap.subarray(outputBytes, outputBytes + length));
      }
    }
  }

  finish(): [] {
    if (this.inFrame) throw damaged(this.name, "zstd", CUT_SHORT);
    return [];
  }

  close(): void {
    this.zstd.ZSTD_freeDCtx(this.context);
    this.zstd.free(this.address);
  }

  /** Any call into the library may grow its memory, which empties older views. */
  private heap(): Buffer {
    return Buffer.from(this.zstd.memory.buffer);
  }

  private setCursor(cursor: number, address: number, size: number): void {
    new Uint32Array(this.zstd.memory.buffer, cursor, 3).set([address, size, 0]);
  }
}

export async function loadZstd(): Promise<CompressionCodec> {
  const zstd = await library();
  return {
    decompress: (chunks, { name }) => transcode(() => new FrameDecoder(zstd, name), chunks),
    decompressWhole: (packed, { name }) => transcodeWhole(new FrameDecoder(zstd, name), packed),
  };
}

export async function loadRawZstd(): Promise<RawDecoder> {
  const zstd = await library();
  return (block, limit) => {
    const decoder = new FrameDecoder(zstd, "a block");
    try {
      const parts: Uint8Array[] = [];
      for (const part of decoder.push(block)) {
        if ((limit -= part.length) < 0) throw new RangeError("the block holds more bytes than are due");
        parts.push(part);
      }
      decoder.finish();
      return Buffer.concat(parts);
    } finally {
      decoder.close();
    }
  };
}

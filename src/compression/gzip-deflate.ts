import { pipeline } from "node:stream";
import zlib from "node:zlib";
import { messageOf, codeOf } from "../core/support/errors.js";
import { CUT_SHORT, damaged, type CompressionCodec, type CompressedSource } from "./transcoding.js";

const FORMATS = {
  gzip: {
    createInflater: zlib.createGunzip,
    createDeflater: zlib.createGzip,
    inflate: zlib.gunzipSync,
    deflate: zlib.gzipSync,
  },
  deflate: {
    createInflater: zlib.createInflate,
    createDeflater: zlib.createDeflate,
    inflate: zlib.inflateSync,
    deflate: zlib.deflateSync,
  },
};

type Format = keyof typeof FORMATS;

/** Drives one of Node's inflaters a chunk at a time, to learn exactly where in the input it stopped. */
class Inflation {
  private failure: Error | undefined;
  private ended = false;
  private wake = (): void => {};

  constructor(readonly inflater: zlib.Inflate | zlib.Gunzip) {
    inflater
      .on("readable", () => this.wake())
      .on("end", () => ((this.ended = true), this.wake()))
      .on("error", (error) => ((this.failure = error), this.wake()));
  }

  /** What the chunk inflates to, or without a chunk what is left. Returns the bytes past the stream's end. */
  async *push(chunk?: Uint8Array): AsyncGenerator<Uint8Array, Uint8Array | undefined> {
    const { inflater } = this;
    const before = inflater.bytesWritten;
    let taken = false;
    if (chunk === undefined) inflater.end();
    else inflater.write(chunk, (error) => ((taken = !error), this.wake()));
    for (;;) {
      for (let plain; (plain = inflater.read()) !== null;) yield plain;
      if (this.failure) throw this.failure;
      if (taken || this.ended) return chunk?.subarray(inflater.bytesWritten - before);
      await new Promise<void>((resolve) => (this.wake = resolve));
    }
  }
}

/** Every member of a file. Node stops quietly before bytes that it has no use for; this does not. */
async function* members(
  format: Format,
  chunks: AsyncIterable<Uint8Array>,
  source: CompressedSource,
): AsyncGenerator<Uint8Array> {
  let inflation: Inflation | undefined;
  try {
    for await (const chunk of chunks) {
      for (let rest = chunk; rest.length > 0;) {
        inflation ??= new Inflation(FORMATS[format].createInflater({ chunkSize: 1 << 18 }));
        rest = (yield* inflation.push(rest))!;
        if (rest.length > 0) inflation = void inflation.inflater.destroy();
      }
    }
    if (inflation !== undefined) yield* inflation.push();
  } catch (error) {
    throw asDamage(error, format, source);
  } finally {
    inflation?.inflater.destroy();
  }
}

function asDamage(error: unknown, format: Format, { name }: CompressedSource): unknown {
  const code = codeOf(error);
  if (!code?.startsWith("Z_")) return error;
  return damaged(name, format, code === "Z_BUF_ERROR" ? CUT_SHORT : messageOf(error));
}

function codecOf(format: Format): CompressionCodec {
  const { inflate, deflate, createDeflater } = FORMATS[format];
  return {
    decompress: (chunks, source) => members(format, chunks, source),
    decompressWhole(packed, source) {
      try {
        return inflate(packed);
      } catch (error) {
        throw asDamage(error, format, source);
      }
    },
    loadCompressor: async () => ({
      // A failure of the chunks destroys the deflater, and so reaches its reader.
      compress: (chunks) => pipeline(chunks, createDeflater({ chunkSize: 1 << 16 }), () => {}),
      compressWhole: (plain) => deflate(plain),
    }),
  };
}

export const GZIP = codecOf("gzip");
export const DEFLATE = codecOf("deflate");

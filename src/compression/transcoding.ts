import type { FindingCode, Listed } from "../core/support/codes.js";
import { codeOf, messageOf, SplitwrightError } from "../core/support/errors.js";
import type { Warning } from "../core/support/observer.js";

/** Something odd about data that can still be read. Its message is the problem and then the cure. */
export interface DataWarning extends Warning {
  readonly code: Listed<FindingCode>;
  readonly problem: string;
  readonly cure: string;
}

/** Where compressed bytes come from. */
export interface CompressedSource {
  /** What errors and warnings blame. */
  readonly name: string;
  readonly onWarning?: (warning: DataWarning) => void;
  /** The size of Hadoop's buffer for Snappy or LZ4, if the configuration changes it. */
  readonly bufferBytes?: number;
}

export interface Compressor {
  compress(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array>;
  compressWhole(plain: Uint8Array): Uint8Array;
}

/** One compression format, in the framing that Hadoop's codec gives it. Damage is the error `DAMAGED_INPUT`. */
export interface CompressionCodec {
  decompress(chunks: AsyncIterable<Uint8Array>, source: CompressedSource): AsyncIterable<Uint8Array>;
  /** For the many short streams inside a SequenceFile. */
  decompressWhole(packed: Uint8Array, source: CompressedSource): Uint8Array;
  /** Absent if the format is only read here. */
  readonly loadCompressor?: (bufferBytes?: number) => Promise<Compressor>;
}

export function bufferSizeKey(format: string): string {
  return `io.compression.codec.${format}.buffersize`;
}

export const CUT_SHORT = "it is cut short";

export function damaged(name: string, format: string, cause: string): SplitwrightError {
  return new SplitwrightError("DAMAGED_INPUT", `cannot read ${name} as ${format} data: ${cause}.`, {
    cure: "Copy or write the file again, or rename it if its suffix is wrong.",
  });
}

export function dataWarning(code: FindingCode, problem: string, cure: string): DataWarning {
  return { code, problem, cure, message: `${problem} ${cure}` };
}

/** Turns bytes into other bytes without waiting for anything. */
export interface Transcoder {
  push(chunk: Uint8Array): Iterable<Uint8Array>;
  finish(): Iterable<Uint8Array>;
  /** Frees what the garbage collector cannot. */
  close?(): void;
}

export async function* transcode(
  start: () => Transcoder,
  chunks: AsyncIterable<Uint8Array>,
): AsyncGenerator<Uint8Array> {
  const transcoder = start();
  try {
    for await (const chunk of chunks) yield* transcoder.push(chunk);
    yield* transcoder.finish();
  } finally {
    transcoder.close?.();
  }
}

export function transcodeWhole(transcoder: Transcoder, bytes: Uint8Array): Uint8Array {
  try {
    const parts = [...transcoder.push(bytes), ...transcoder.finish()];
    return parts.length === 1 ? parts[0] : Buffer.concat(parts);
  } finally {
    transcoder.close?.();
  }
}

export function compressorOf(start: () => Transcoder): Compressor {
  return {
    compress: (chunks) => transcode(start, chunks),
    compressWhole: (plain) => transcodeWhole(start(), plain),
  };
}

/** Gathers chunks of any size, and hands their bytes out in the sizes asked for. */
export class ByteQueue {
  length = 0;
  private chunks: Buffer[] = [];

  add(chunk: Uint8Array): void {
    this.chunks.push(Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length));
    this.length += chunk.length;
  }

  /** `count` must be at most `length`, and above 0. */
  take(count: number): Buffer {
    if (this.chunks[0].length < count) this.chunks = [Buffer.concat(this.chunks)];
    const [first] = this.chunks;
    if (first.length === count) this.chunks.shift();
    else this.chunks[0] = first.subarray(count);
    this.length -= count;
    return first.subarray(0, count);
  }
}

/** Loads a library once, when it is first needed. Each is WebAssembly, which `ulimit -v` can keep from starting. */
export function onFirstUse<Library>(format: string, load: () => Promise<Library>): () => Promise<Library> {
  let loading: Promise<Library> | undefined;
  return () =>
    (loading ??= load().catch((cause: unknown) => {
      if (codeOf(cause) !== undefined || !/memory/i.test(messageOf(cause))) throw cause;
      throw new SplitwrightError(
        "OUT_OF_MEMORY",
        `cannot start the ${format} library: ${messageOf(cause)}.`,
        {
          cure: "Raise ulimit -v, or set NODE_OPTIONS=--disable-wasm-trap-handler.",
          cause,
        },
      );
    }));
}

/** Decodes one unframed block into at most `limit` bytes, or throws. */
export type RawDecoder = (block: Uint8Array, limit: number) => Uint8Array;

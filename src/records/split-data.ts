import type { DataWarning, CompressedSource } from "../compression/transcoding.js";
import type { FileSystem } from "../fs/file-system.js";
import type { Path } from "../core/fs/path.js";
import { SplitwrightError } from "../core/support/errors.js";
import { formatCount } from "../core/support/format.js";

/** Stands in a stream of chunks where the split's own bytes end and those of later splits begin. */
export const SPLIT_END = Symbol("split end");

/** The text around one split, after any decompression. */
export interface SplitData {
  /** The offset to give the split's first byte; 0 only at the start of the file. */
  readonly offset: number;
  /** From the split's first byte to the end of the file. */
  forward(): AsyncIterable<Uint8Array | typeof SPLIT_END>;
  /** From the split's first byte back to the start of the file, nearest chunk first. */
  backward?(): AsyncIterable<Uint8Array>;
}

/** Most records end within this many bytes of a split's end, so one request usually does. */
const OVERREAD_BYTES = 1 << 16;

export interface ReadWatcher {
  readonly signal?: AbortSignal;
  /** Told the size of each chunk that comes from the store. */
  readonly onBytesRead?: (bytes: number) => void;
  readonly onWarning?: (warning: DataWarning) => void;
}

/** A file of known length, whose reads are never short. */
export class InputFile {
  constructor(
    private readonly fileSystem: FileSystem,
    readonly path: Path,
    readonly length: number,
    private readonly watcher: ReadWatcher,
  ) {}

  source(bufferBytes?: number): CompressedSource {
    return { name: this.path.toString(), onWarning: this.watcher.onWarning, bufferBytes };
  }

  async *read(start: number, end: number): AsyncGenerator<Uint8Array> {
    end = Math.min(end, this.length);
    if (start >= end) return;
    for await (const chunk of this.fileSystem.read(this.path, { start, end, signal: this.watcher.signal })) {
      start += chunk.length;
      this.watcher.onBytesRead?.(chunk.length);
      yield chunk;
    }
    if (start < end)
      throw inputChanged(this.path, `it ends at byte ${formatCount(start)}, sooner than listed`);
  }

  /** To the end of the file, in requests that grow once past `likelyEnd`. */
  async *readOn(start: number, likelyEnd: number): AsyncGenerator<Uint8Array> {
    for (let extra = OVERREAD_BYTES; start < this.length; extra *= 4) {
      yield* this.read(start, likelyEnd + extra);
      start = likelyEnd + extra;
    }
  }

  async bytes(start: number, end: number): Promise<Buffer> {
    const chunks: Uint8Array[] = [];
    for await (const chunk of this.read(start, end)) chunks.push(chunk);
    return Buffer.concat(chunks);
  }
}

export function inputChanged(path: Path, how: string): SplitwrightError {
  return new SplitwrightError("INPUT_CHANGED", `${path} changed after it was planned: ${how}.`, {
    cure: "Run again once nothing is writing to the input.",
  });
}

export function plainData(file: InputFile, start: number, end: number): SplitData {
  return {
    offset: start,
    async *forward() {
      let owned = end - start;
      for await (const chunk of file.readOn(start, end)) {
        if (owned >= 0 && owned < chunk.length)
          yield* [chunk.subarray(0, owned), SPLIT_END, chunk.subarray(owned)];
        else yield chunk;
        owned -= chunk.length;
      }
    },
    async *backward() {
      for (let to = start, size = OVERREAD_BYTES; to > 0; to -= size, size *= 2) {
        yield file.bytes(Math.max(0, to - size), to);
      }
    },
  };
}

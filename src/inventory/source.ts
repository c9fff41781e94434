import { constants, openSync } from "node:fs";
import { open, stat, type FileHandle } from "node:fs/promises";
import type { Readable } from "node:stream";
import { codeOf, messageOf, SplitwrightError, systemCause } from "../core/support/errors.js";
import { withoutFileScheme } from "../support/local-files.js";
import type { Observer } from "../core/support/observer.js";

/** Reads some bytes into `target` and says how many; 0 at the end. */
type ReadSome = (target: Uint8Array) => Promise<number>;

/** How far into a listing its format must show. */
const HEAD_BYTES = 64 * 1024;
const IMAGE_SIGNATURE = "HDFSIMG1";
const READS_AT_ONCE = 4;
export const CHUNK_BYTES = 2 ** 20;
/** PowerShell's `>` writes UTF-16. */
const BYTE_ORDER_MARKS: Readonly<Record<string, string>> = { fffe: "utf-16le", feff: "utf-16be" };

/** A file that can be read at any place. */
export interface PlainFile {
  readonly size: number;
  /** Fills `target`, of less than 2 GiB, with the bytes from `start` on. */
  readInto(target: Uint8Array, start: number): Promise<void>;
  /** The bytes in `[start, end)`, in a buffer of their own. */
  bytes(start: number, end: number): Promise<Uint8Array<ArrayBuffer>>;
}

/** The bytes of a saved listing, from a file, a pipe or standard input, gunzipped if need be, with text in UTF-8. */
export class Source {
  /** The first bytes, which `fill` gives again. */
  head: Buffer = Buffer.alloc(0);
  /** Whether it starts as a NameNode's image does. */
  isImage = false;
  private unread: Uint8Array = this.head;

  private constructor(
    /** What messages call it. */
    readonly name: string,
    private readonly readSome: ReadSome,
    readonly close: () => Promise<void>,
    /** Known only for a plain file. */
    readonly size?: number,
    private readonly handle?: FileHandle,
  ) {}

  /** `file` is a path on this machine, or `-`. */
  static async open(file: string, observer: Observer): Promise<Source> {
    const raw = await (
      file === "-" || file === "/dev/stdin"
        ? Source.ofStream(process.stdin, "standard input", observer)
        : await Source.ofFile(file, observer)
    ).peek();
    const plain = raw.magic === "1f8b" ? await (await raw.gunzipped()).peek() : raw;
    const encoding = BYTE_ORDER_MARKS[plain.magic];
    return encoding ? plain.inUtf8(encoding).peek() : plain;
  }

  private static ofStream(stream: Readable, name: string, observer: Observer): Source {
    // A terminal or a quiet pipe may never answer the read that is under way.
    const stop = (): void => void stream.destroy();
    observer.signal?.addEventListener("abort", stop);
    const close = async (): Promise<void> => {
      observer.signal?.removeEventListener("abort", stop);
      stop();
    };
    return new Source(name, observed(readerOf(stream), name, undefined, observer), close);
  }

  private static async ofFile(file: string, observer: Observer): Promise<Source> {
    const path = withoutFileScheme(file);
    try {
      if ((await stat(path)).isFIFO()) {
        // The thread pool would wait on a named pipe where no signal can reach it.
        const { Socket } = await import("node:net");
        const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
        return Source.ofStream(new Socket({ fd, writable: false }), file, observer);
      }
      const handle = await open(path);
      const stats = await handle.stat();
      const size = stats.isFile() ? stats.size : undefined;
      const readSome: ReadSome =
        size === undefined
          ? async (target) => (await handle.read(target, 0, target.length, null)).bytesRead
          : overlappingReader(handle);
      return new Source(
        file,
        observed(readSome, file, size, observer),
        () => handle.close(),
        size,
        size === undefined ? undefined : handle,
      );
    } catch (error) {
      throw unreadable(file, error);
    }
  }

  /** Fills `target`, of less than 2 GiB, and returns the number of bytes, which falls short only at the end. */
  async fill(target: Uint8Array): Promise<number> {
    let filled = Math.min(this.unread.length, target.length);
    target.set(this.unread.subarray(0, filled));
    this.unread = this.unread.subarray(filled);
    while (filled < target.length) {
      const count = await this.readSome(target.subarray(filled));
      if (count === 0) break;
      filled += count;
    }
    return filled;
  }

  /**
   * Fills the targets with consecutive bytes, and yields each with its count. A plain file has some reads under way
   * at once, since most of a read into fresh memory goes into mapping that.
   */
  async *fillEach(targets: Iterable<Uint8Array>): AsyncGenerator<{ target: Uint8Array; count: number }> {
    const reads: Promise<{ target: Uint8Array; count: number }>[] = [];
    for (const target of targets) {
      const read = this.fill(target).then((count) => ({ target, count }));
      // A failure is thrown when its turn comes, and must not count as unhandled until then.
      read.catch(() => {});
      if (reads.push(read) >= (this.handle ? READS_AT_ONCE : 1)) yield* reads.splice(0, 1);
    }
    yield* reads;
  }

  /** For a format that has its index at the end. `what` names it, for the refusal of a pipe or a gzipped file. */
  plainFile(what: string): PlainFile {
    const { name, size, handle } = this;
    if (size === undefined || handle === undefined) {
      throw new SplitwrightError(
        "BAD_INVENTORY",
        `${name} is ${what}, which cannot be read from a pipe or gzipped.`,
        {
          cure: "Save it as a plain file, and give that file's name.",
        },
      );
    }
    const readInto = async (target: Uint8Array, start: number): Promise<void> => {
      const count = await readAt(handle, target, start).catch((error: unknown) => {
        throw unreadable(name, error);
      });
      if (count < target.length) throw unreadable(name, "it ends before its last part");
    };
    const bytes = async (start: number, end: number): Promise<Uint8Array<ArrayBuffer>> => {
      if (!(start >= 0 && start <= end && end <= size))
        throw new RangeError("an offset lies outside the file");
      const target = new Uint8Array(end - start);
      await readInto(target, start);
      return target;
    };
    return { size, readInto, bytes };
  }

  /** The rest of the bytes, in chunks that are the caller's to keep. */
  async *chunks(): AsyncGenerator<Buffer> {
    for (;;) {
      const chunk = Buffer.allocUnsafe(HEAD_BYTES);
      const count = await this.fill(chunk);
      if (count > 0) yield chunk.subarray(0, count);
      if (count < chunk.length) return;
    }
  }

  private async peek(): Promise<this> {
    const head = Buffer.allocUnsafe(HEAD_BYTES);
    try {
      // Nothing more of an image is read than its sections call for, since one of them holds secret keys.
      let size = await this.fill(head.subarray(0, IMAGE_SIGNATURE.length));
      this.isImage = head.toString("latin1", 0, size) === IMAGE_SIGNATURE;
      if (size === IMAGE_SIGNATURE.length && !this.isImage) size += await this.fill(head.subarray(size));
      this.unread = this.head = head.subarray(0, size);
    } catch (error) {
      await this.close();
      throw error;
    }
    return this;
  }

  private get magic(): string {
    return this.head.toString("hex", 0, 2);
  }

  private inUtf8(encoding: string): Source {
    const decoder = new TextDecoder(encoding);
    async function* recoded(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
      for await (const chunk of chunks) yield Buffer.from(decoder.decode(chunk, { stream: true }));
    }
    return new Source(this.name, readerOf(recoded(this.chunks())), this.close);
  }

  private async gunzipped(): Promise<Source> {
    const [{ pipeline }, { createGunzip }] = await Promise.all([import("node:stream"), import("node:zlib")]);
    // A failure anywhere in the pipeline also reaches whoever reads its end.
    const gunzip = pipeline(this.chunks(), createGunzip({ chunkSize: 4 * HEAD_BYTES }), () => {});
    const read = readerOf(gunzip);
    const readSome: ReadSome = (target) =>
      read(target).catch((error: unknown) => {
        if (!codeOf(error)?.startsWith("Z_")) throw error;
        throw new SplitwrightError(
          "BAD_INVENTORY",
          `${this.name} is a gzip file that is damaged or cut short (${messageOf(error)}).`,
          { cure: "Copy or export it again." },
        );
      });
    return new Source(this.name, readSome, () => (gunzip.destroy(), this.close()));
  }
}

/** Each read claims its place in the file at once, so that several can be under way. */
function overlappingReader(handle: FileHandle): ReadSome {
  let next = 0;
  return async (target) => {
    const start = next;
    next += target.length;
    const count = await readAt(handle, target, start);
    if (count < target.length) next = Math.min(next, start + count);
    return count;
  };
}

/** Falls short only at the file's end. */
async function readAt(handle: FileHandle, target: Uint8Array, start: number): Promise<number> {
  let filled = 0;
  for (let count = -1; count !== 0 && filled < target.length; filled += count)
    count = (await handle.read(target, filled, target.length - filled, start + filled)).bytesRead;
  return filled;
}

function readerOf(stream: AsyncIterable<Uint8Array>): ReadSome {
  const chunks = stream[Symbol.asyncIterator]();
  let rest: Uint8Array = new Uint8Array(0);
  return async (target) => {
    while (rest.length === 0) {
      const next = await chunks.next();
      if (next.done) return 0;
      rest = next.value;
    }
    const count = Math.min(rest.length, target.length);
    target.set(rest.subarray(0, count));
    rest = rest.subarray(count);
    return count;
  };
}

function observed(readSome: ReadSome, name: string, total: number | undefined, observer: Observer): ReadSome {
  let done = 0;
  return async (target) => {
    observer.signal?.throwIfAborted();
    const count = await readSome(target).catch((error: unknown) => {
      observer.signal?.throwIfAborted();
      throw unreadable(name, error);
    });
    // Ctrl-C ends the writer of a pipe too, and what it wrote until then is no listing.
    observer.signal?.throwIfAborted();
    done += count;
    observer.onProgress?.({ step: "reading the inventory", done, total, unit: "bytes" });
    return count;
  };
}

function unreadable(name: string, error: unknown): SplitwrightError {
  const cause = codeOf(error) === "EISDIR" ? "it is a directory" : systemCause(error);
  return new SplitwrightError(
    codeOf(error) === "ENOENT" ? "NOT_FOUND" : "BAD_INVENTORY",
    `cannot read the inventory ${name}: ${cause}.`,
    { cure: "Name a saved listing on this machine, or - for standard input.", cause: error },
  );
}

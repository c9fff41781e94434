import { constants, openSync } from "node:fs";
import { open, stat } from "node:fs/promises";
import type { Readable } from "node:stream";
import { codeOf, messageOf, SplitwrightError, systemCause } from "../support/errors.js";
import { withoutFileScheme } from "../support/local-files.js";
import type { Observer } from "../support/observer.js";

/** Reads some bytes into `target` and says how many; 0 at the end. */
type ReadSome = (target: Uint8Array) => Promise<number>;

/** How far into a listing its format must show. */
const HEAD_BYTES = 64 * 1024;
export const CHUNK_BYTES = 2 ** 20;

/** The bytes of a saved listing, from a file, a pipe or standard input, gunzipped if need be. */
export class Source {
  /** The first bytes, which `fill` gives again. */
  head: Buffer = Buffer.alloc(0);
  private unread: Uint8Array = this.head;

  private constructor(
    /** What messages call it. */
    readonly name: string,
    private readonly readSome: ReadSome,
    readonly close: () => Promise<void>,
    /** Known only for a plain file. */
    readonly size?: number,
  ) {}

  /** `file` is a path on this machine, or `-`. */
  static async open(file: string, observer: Observer): Promise<Source> {
    const raw = await (
      file === "-" || file === "/dev/stdin"
        ? Source.ofStream(process.stdin, "standard input", observer)
        : await Source.ofFile(file, observer)
    ).peek();
    return raw.head[0] === 0x1f && raw.head[1] === 0x8b ? (await raw.gunzipped()).peek() : raw;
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
      const readSome: ReadSome = async (target) =>
        (await handle.read(target, 0, target.length, null)).bytesRead;
      return new Source(file, observed(readSome, file, size, observer), () => handle.close(), size);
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
      this.unread = this.head = head.subarray(0, await this.fill(head));
    } catch (error) {
      await this.close();
      throw error;
    }
    return this;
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

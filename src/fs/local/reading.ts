import { closeSync, constants, createReadStream, fstatSync, openSync, type Stats } from "node:fs";
import { Socket } from "node:net";
import { crc32 } from "node:zlib";
import { fileChanged } from "../contents.js";
import type { ReadOptions } from "../file-system.js";
import type { Path } from "../../core/fs/path.js";
import { nameOf, statOf, translate, versionOf } from "./system-calls.js";

const READ_CHUNK_BYTES = 256 * 1024;

/** Reads a file, a pipe or a device. With a `version`, a file that is written over meanwhile is an error. */
export async function* readLocal(path: Path, options: ReadOptions): AsyncGenerator<Uint8Array> {
  const { start = 0, end = Infinity, signal, version } = options;
  if (end <= start) return;
  try {
    signal?.throwIfAborted();
    // Opening a pipe would otherwise wait for its writer, in a call that no signal ends.
    const fd = openSync(nameOf(path), constants.O_RDONLY | constants.O_NONBLOCK);
    const opened = fstatSync(fd);
    if (version !== undefined && version !== versionOf(opened)) {
      closeSync(fd);
      throw fileChanged(path, "was replaced");
    }
    const range = { start: opened.isFile() ? start : undefined, end: end - 1 };
    const chunks: AsyncIterable<Buffer> = opened.isFIFO()
      ? upTo(end - start, new Socket({ fd, writable: false, signal }))
      : createReadStream("", { ...range, fd, signal, highWaterMark: READ_CHUNK_BYTES });
    if (version === undefined || !opened.isFile()) return yield* chunks;

    let [offset, checksum] = [start, 0];
    for await (const chunk of chunks) {
      offset += chunk.length;
      checksum = crc32(chunk, checksum);
      yield chunk;
    }
    if (!wasWritten(path, opened)) return;
    // A log that has only grown still starts with what was read.
    let again = 0;
    for await (const chunk of readLocal(path, { start, end: offset, signal })) again = crc32(chunk, again);
    if (again !== checksum) throw fileChanged(path, "was written over");
  } catch (error) {
    throw translate(error, "read", path);
  }
}

function wasWritten(path: Path, before: Stats): boolean {
  const now = statOf(path);
  if (now === undefined || versionOf(now) !== versionOf(before)) return false;
  return now.ctimeMs !== before.ctimeMs || now.size !== before.size;
}

async function* upTo(bytes: number, chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  for await (const chunk of chunks) {
    yield chunk.subarray(0, Math.min(bytes, chunk.length));
    if ((bytes -= chunk.length) <= 0) return;
  }
}

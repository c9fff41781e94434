import { crc32 } from "node:zlib";
import { collectBytes } from "../fs/contents.js";
import type { ReadOptions } from "../fs/file-system.js";
import type { Path } from "../core/fs/path.js";
import { SplitwrightError } from "../core/support/errors.js";
import type { Invocation } from "./invocation.js";
import { isNamedAsChecksums, type Found } from "./operands.js";
import { placeOf, type Place } from "./places.js";

// Hadoop keeps the checksums of a local file NAME in .NAME.crc: "crc\0", the size of a chunk, and a CRC-32 for each
// chunk, all as big-endian words.

const MAGIC = "crc\0";
const HEADER_BYTES = 8;
const SUM_BYTES = 4;
const SUMS_AHEAD = 16_384;

export function checksumPathOf(path: Path): Path {
  return path.parent.child(`.${path.name}.crc`);
}

/** The size of its chunks, or undefined if the place holds anything but Hadoop's checksums. */
export async function chunkBytesIn({ store, path }: Place): Promise<number | undefined> {
  if (!isNamedAsChecksums(path)) return undefined;
  const status = await store.status(path).catch(() => undefined);
  if (!status || status.isDirectory || status.oddity || status.length < HEADER_BYTES) return undefined;
  const header = await collectBytes(store.read(path, { end: HEADER_BYTES })).catch(() => Buffer.alloc(0));
  const isHadoops = header.length === HEADER_BYTES && header.toString("latin1", 0, MAGIC.length) === MAGIC;
  return isHadoops && header.readInt32BE(4) > 0 ? header.readInt32BE(4) : undefined;
}

/** Hadoop would refuse to read a file by the checksums of the one that it replaced. */
export async function dropChecksums({ store, path }: Place): Promise<void> {
  const sums = checksumPathOf(path);
  if (await chunkBytesIn({ store, path: sums })) await store.delete(sums);
}

/** Follows a rename of the file itself. */
export async function moveChecksums({ store, path }: Place, to: Path): Promise<void> {
  await dropChecksums({ store, path: to });
  const sums = checksumPathOf(path);
  if (await chunkBytesIn({ store, path: sums })) await store.rename(sums, checksumPathOf(to));
}

/** Whether `readChecked` has anything to check. */
export async function hasChecksums(call: Invocation, entry: Found): Promise<boolean> {
  return (await checksumsOf(call, entry)) !== undefined;
}

async function checksumsOf(
  call: Invocation,
  entry: Found,
): Promise<(Place & { chunkBytes: number }) | undefined> {
  if (call.has("ignoreCrc") || entry.status.oddity) return undefined;
  const { store, path } = await placeOf(call, entry);
  const sums = { store, path: checksumPathOf(path) };
  const chunkBytes = await chunkBytesIn(sums);
  return chunkBytes ? { ...sums, chunkBytes } : undefined;
}

/** Reads a file, and fails where it differs from the checksums that Hadoop left beside it. */
export async function* readChecked(
  call: Invocation,
  entry: Found,
  { start = 0, end = Infinity, version }: ReadOptions = {},
): AsyncGenerator<Uint8Array> {
  const { signal } = call;
  const sums = await checksumsOf(call, entry);
  if (!sums) return yield* entry.store.read(entry.path, { start, end, signal, version });

  const { chunkBytes } = sums;
  const [first, last] = [Math.floor(start / chunkBytes), Math.ceil(end / chunkBytes)];
  let [chunk, filled, sum] = [first, 0, 0];
  /** The checksums from `chunk` on, as far as they have been read. */
  let expected: Buffer = Buffer.alloc(0);
  const readSumsFor = async (bytes: number): Promise<void> => {
    const needed = Math.ceil((filled + bytes) / chunkBytes) + 1;
    if (expected.length >= SUM_BYTES * needed) return;
    const [from, to] = [chunk, Math.min(last, chunk + needed + SUMS_AHEAD)].map(
      (at) => HEADER_BYTES + SUM_BYTES * at,
    );
    expected = await collectBytes(sums.store.read(sums.path, { start: from, end: to, signal }));
  };
  const mismatch = (): SplitwrightError =>
    new SplitwrightError("DAMAGED_DATA", `Checksum error: ${entry.path} at ${chunk * chunkBytes}.`, {
      cure: `If the file was changed on purpose, remove ${sums.path.pathname}.`,
    });
  const endChunk = (): void => {
    if (expected.length < SUM_BYTES || expected.readUInt32BE() !== sum) throw mismatch();
    expected = expected.subarray(SUM_BYTES);
    chunk++;
    filled = sum = 0;
  };

  let offset = first * chunkBytes;
  // Each piece is held back until the next has come, so that the last is checked before it goes out.
  let held: Uint8Array | undefined;
  await readSumsFor(0);
  for await (const piece of entry.store.read(entry.path, {
    start: offset,
    end: last * chunkBytes,
    signal,
    version,
  })) {
    await readSumsFor(piece.length);
    for (let at = 0; at < piece.length;) {
      const part = piece.subarray(at, at + chunkBytes - filled);
      sum = crc32(part, sum);
      at += part.length;
      if ((filled += part.length) === chunkBytes) endChunk();
    }
    if (held?.length) yield held;
    held = piece.subarray(Math.max(0, start - offset), Math.max(0, Math.min(piece.length, end - offset)));
    offset += piece.length;
  }
  if (filled > 0) endChunk();
  if (expected.length > 0) throw mismatch();
  if (held?.length) yield held;
}

import { createHash } from "node:crypto";
import { closeSync, createReadStream, openSync, readSync, statSync, writeFileSync, writeSync } from "node:fs";
import { pipeline } from "node:stream/promises";

export function saveText(file: string, pieces: Iterable<string>): string {
  const descriptor = openSync(file, "w");
  let batch = "";
  for (const piece of pieces) {
    batch += piece;
    if (batch.length < 2 ** 20) continue;
    writeFileSync(descriptor, batch);
    batch = "";
  }
  writeFileSync(descriptor, batch);
  closeSync(descriptor);
  return file;
}

/** Reads a file and does nothing with it: through one small buffer, or to `keep` it all, as a snapshot must. */
export function plainRead(file: string, keep: boolean): void {
  const buffer = Buffer.allocUnsafe(keep ? statSync(file).size : 2 ** 20);
  const descriptor = openSync(file, "r");
  for (let at = 0, count = 1; count > 0; at += keep ? count : 0) {
    count = readSync(descriptor, buffer.subarray(at, at + 2 ** 30));
  }
  closeSync(descriptor);
}

const FILLER = Buffer.alloc(2 ** 20, "splitwright");

/** Writes that many bytes from one small buffer, computing nothing. */
export function plainWrite(file: string, bytes: number): void {
  const descriptor = openSync(file, "w");
  while (bytes > 0) bytes -= writeSync(descriptor, FILLER, 0, Math.min(bytes, FILLER.length));
  closeSync(descriptor);
}

export async function digestOfFile(file: string): Promise<string> {
  const hash = createHash("sha1");
  await pipeline(createReadStream(file, { highWaterMark: 2 ** 20 }), hash);
  return hash.digest("hex");
}

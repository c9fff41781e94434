import { FileFlag, Inventory } from "../inventory/inventory.js";
import { SplitwrightError } from "../support/errors.js";
import type { ByteSource, FileSystem } from "./file-system.js";
import { Path } from "./path.js";

export interface Entry {
  readonly path: Path;
  readonly isDirectory: boolean;
  readonly length: number;
}

/** A small directory's entries as objects. Input is listed into columns instead. */
export async function listEntries(
  fileSystem: FileSystem,
  path: Path,
  signal?: AbortSignal,
): Promise<Entry[]> {
  const inventory = new Inventory();
  const rows = await fileSystem.listInto(path, inventory, { signal, needsLocations: () => false });
  if (rows === undefined) throw new SplitwrightError("NOT_FOUND", `cannot list ${path}: it does not exist.`);
  return rows.map((row) => ({
    path: new Path(inventory.path(row)),
    isDirectory: inventory.hasFlag(row, FileFlag.directory),
    length: inventory.length(row),
  }));
}

export function chunksOf(data: ByteSource): Iterable<Uint8Array> | AsyncIterable<Uint8Array> {
  return data instanceof Uint8Array ? [data] : data;
}

export async function collectBytes(data: ByteSource): Promise<Buffer> {
  const chunks: Buffer[] = [];
  for await (const chunk of chunksOf(data)) chunks.push(Buffer.from(chunk));
  return Buffer.concat(chunks);
}

import { randomUUID } from "node:crypto";
import { mkdir, open, realpath, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { crc32 } from "node:zlib";
import { SplitwrightError, systemCause } from "../support/errors.js";
import type { Observer } from "../support/observer.js";
import type { Inventory } from "./inventory.js";
import {
  HEADER_FIELDS,
  MAGIC,
  slicesOf,
  snapshotBytes,
  VERSION,
  type Header,
  type Metadata,
} from "./snapshot-format.js";

const FROZEN = "when the snapshot was taken: ";

/**
 * Saves an inventory for `readInventory`, and returns the size in bytes. `file` is a path on this machine,
 * which is replaced whole or not at all. The inventory must not be planned meanwhile.
 */
export async function writeSnapshot(
  inventory: Inventory,
  file: string,
  observer: Observer = {},
): Promise<number> {
  const target = await snapshotTarget(file);
  // Hidden, so that a plan of the same directory never takes it for input.
  const temporary = join(dirname(target), `.splitwright-${randomUUID()}.tmp`);
  const metadata = Buffer.from(JSON.stringify(metadataOf(inventory)));
  const { columns } = inventory;
  const header: Header = {
    version: VERSION,
    files: inventory.fileCount,
    blocks: inventory.blockCount,
    replicas: columns.replicas.length,
    pathBytes: columns.pathBytes.length,
    metadataBytes: metadata.length,
  };
  const total = snapshotBytes(columns, header);
  try {
    await mkdir(dirname(target), { recursive: true });
    const handle = await open(temporary, "wx");
    try {
      let done = 0;
      for (const bytes of encode(inventory, header, metadata)) {
        observer.signal?.throwIfAborted();
        await handle.writeFile(bytes);
        observer.onProgress?.({
          step: "writing the snapshot",
          done: (done += bytes.length),
          total,
          unit: "bytes",
        });
      }
      await handle.sync();
    } finally {
      await handle.close();
    }
    await rename(temporary, target);
  } catch (error) {
    await rm(temporary, { force: true }).catch(() => {});
    observer.signal?.throwIfAborted();
    throw unwritable(file, systemCause(error));
  }
  return total;
}

/** The file that a snapshot would replace, past any link. Refuses what a rename must not replace. */
export async function snapshotTarget(file: string): Promise<string> {
  if (file === "" || file === "-" || /^[a-z][a-z0-9+.-]*:\/\//i.test(file)) {
    throw unwritable(`'${file}'`, "that is not a path on this machine");
  }
  const existing = await stat(file).catch(() => undefined);
  if (existing === undefined) return file;
  if (!existing.isFile())
    throw unwritable(file, `it is ${existing.isDirectory() ? "a directory" : "not a regular file"}`);
  return realpath(file);
}

function metadataOf({ nodes, notes }: Inventory): Metadata {
  return {
    nodes: nodes.addresses.map((address, node) => [nodes.host(node), nodes.rack(node), address]),
    // Settings that a note suggests no longer act on what the snapshot holds.
    notes: notes.map(({ code, message }) => ({
      code,
      message: message.startsWith(FROZEN) ? message : FROZEN + message,
    })),
  };
}

function* encode(inventory: Inventory, header: Header, metadata: Buffer): Generator<Uint8Array> {
  const head = Buffer.concat([MAGIC, ...HEADER_FIELDS.map((field) => uint32(header[field]))]);
  yield Buffer.concat([head, uint32(crc32(head)), metadata]);
  let checksum = crc32(metadata);
  for (const { bytes } of slicesOf(inventory.columns, header)) {
    checksum = crc32(bytes, checksum);
    yield bytes;
  }
  yield uint32(checksum);
}

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32LE(value);
  return bytes;
}

function unwritable(file: string, cause: string): SplitwrightError {
  return new SplitwrightError(
    "CANNOT_WRITE_SNAPSHOT",
    `cannot write the snapshot ${file}: ${cause}. Name a file that you can write.`,
  );
}

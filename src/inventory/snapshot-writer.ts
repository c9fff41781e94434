import { crc32 } from "node:zlib";
import { SplitwrightError, systemCause } from "../support/errors.js";
import type { Observer } from "../support/observer.js";
import { replaceFile, replacementTarget } from "../support/replace-file.js";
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
  function* observed(): Generator<Uint8Array> {
    let done = 0;
    for (const bytes of encode(inventory, header, metadata)) {
      observer.signal?.throwIfAborted();
      yield bytes;
      observer.onProgress?.({
        step: "writing the snapshot",
        done: (done += bytes.length),
        total,
        unit: "bytes",
      });
    }
  }
  await replaceFile(file, observed()).catch((error: unknown) => {
    observer.signal?.throwIfAborted();
    throw unwritable(file, error);
  });
  return total;
}

/** Refuses at once a name that `writeSnapshot` would refuse. */
export async function checkSnapshotTarget(file: string): Promise<void> {
  await replacementTarget(file).catch((error: unknown) => {
    throw unwritable(file, error);
  });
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

function unwritable(file: string, error: unknown): SplitwrightError {
  return new SplitwrightError(
    "CANNOT_WRITE_SNAPSHOT",
    `cannot write the snapshot ${file}: ${systemCause(error)}.`,
    { cure: "Name a file that you can write." },
  );
}

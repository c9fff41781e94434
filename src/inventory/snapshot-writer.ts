import { crc32 } from "node:zlib";
import { InventoryColumns, NO_LIMITS, type Stretch } from "../kernel/columns.js";
import { batchOf, forEachRange, RowWriter } from "../kernel/row-writer.js";
import { SplitwrightError, systemCause } from "../support/errors.js";
import type { Observer } from "../support/observer.js";
import { replaceFile, replacementTarget } from "../support/replace-file.js";
import type { Attachments, Inventory } from "./inventory.js";
import {
  CHECKSUM_BYTES,
  HEADER_BYTES,
  HEADER_FIELDS,
  MAGIC,
  SLICE_BYTES,
  slicesOf,
} from "./snapshot-format.js";
import { storedBytes, storedColumns, VERSION, type Metadata, type SegmentCounts } from "./snapshot-format.js";

const FROZEN = "when the snapshot was taken: ";

/**
 * Saves an inventory for `readInventory`, and returns the size in bytes. `file` is a path on this machine,
 * which is replaced whole or not at all.
 */
export function writeSnapshot(inventory: Inventory, file: string, observer: Observer = {}): Promise<number> {
  return writeSnapshotWith(inventory, file, inventory.attachments, observer);
}

/** `attachments` are about the files of `inventory`, and come back on the one that is read. */
export async function writeSnapshotWith(
  inventory: Inventory,
  file: string,
  attachments: Attachments,
  observer: Observer,
): Promise<number> {
  const metadata = metadataOf(inventory, attachments);
  const json = Buffer.from(JSON.stringify(metadata));
  const attachedBytes = metadata.attachments.reduce((sum, [, bytes]) => sum + bytes, 0);
  const total =
    HEADER_BYTES +
    json.length +
    storedBytes(metadata.segments.flatMap(storedColumns)) +
    attachedBytes +
    CHECKSUM_BYTES;
  function* observed(): Generator<Uint8Array> {
    let done = 0;
    for (const bytes of encode(json, bodyOf(inventory, metadata, attachments))) {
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

function metadataOf(inventory: Inventory, attachments: Attachments): Metadata {
  const { nodes, notes, owners } = inventory;
  return {
    nodes: nodes.addresses.map((address, node) => [nodes.host(node), nodes.rack(node), address]),
    // Settings that a note suggests no longer act on what the snapshot holds.
    notes: notes.map(({ code, message }) => ({
      code,
      message: message.startsWith(FROZEN) ? message : FROZEN + message,
    })),
    owners: owners.slice(1),
    segments: inventory.stretches().map(countsOf),
    attachments: Object.entries(attachments).map(([name, { length }]) => [name, length]),
  };
}

/** What a segment of only the stretch's files holds. */
function countsOf(stretch: Stretch): SegmentCounts {
  const { count: files, columns } = stretch;
  const { firstBlock, firstReplica, fileNameStart, filePrefix, prefixStart, prefixBytes } = columns;
  const [times, owners] = [columns.modified, columns.owner].map(({ length }) => (length > 0 ? files : 0));
  const counts = { files, blocks: 0, replicas: 0, prefixes: 0, prefixBytes: 0, nameBytes: 0, times, owners };
  if (stretch.rows === undefined) {
    const [blocks, replicas, nameBytes] = [columns.blockEnd, columns.replicas, columns.fileNames].map(
      ({ length }) => length,
    );
    return {
      ...counts,
      blocks,
      replicas,
      nameBytes,
      prefixes: prefixStart.length - 1,
      prefixBytes: prefixBytes.length,
    };
  }
  forEachRange(stretch, (from, to) => {
    counts.blocks += firstBlock.array[to] - firstBlock.array[from];
    counts.replicas += firstReplica.array[firstBlock.array[to]] - firstReplica.array[firstBlock.array[from]];
    counts.nameBytes += fileNameStart.array[to] - fileNameStart.array[from];
  });
  // Only writing the prefixes shows which neighbours share one.
  const writer = new RowWriter(new InventoryColumns("ts", NO_LIMITS));
  for (let file = 0, last = -1; file < files; file++) {
    if (filePrefix.array[stretch.rows[file]] === last) continue;
    last = filePrefix.array[stretch.rows[file]];
    writer.setPrefix(prefixBytes.array, prefixStart.array[last], prefixStart.array[last + 1]);
  }
  return {
    ...counts,
    prefixes: writer.columns.prefixStart.length - 1,
    prefixBytes: writer.columns.prefixBytes.length,
  };
}

/** The files that a selection leaves out must not be saved, so each of its stretches is copied in turn. */
function segmentOf(stretch: Stretch): InventoryColumns {
  if (stretch.rows === undefined) return stretch.columns;
  const writer = new RowWriter(new InventoryColumns("ts", NO_LIMITS));
  const batch = batchOf(stretch.columns);
  forEachRange(stretch, (from, to) => writer.appendAll(batch, from, to));
  return writer.columns;
}

function* bodyOf(
  inventory: Inventory,
  { segments }: Metadata,
  attachments: Attachments,
): Generator<Uint8Array> {
  for (const [index, stretch] of inventory.stretches().entries()) {
    const columns = segmentOf(stretch);
    for (const [name] of storedColumns(segments[index]))
      for (const { bytes } of slicesOf(columns[name])) yield bytes;
  }
  for (const bytes of Object.values(attachments)) {
    for (let at = 0; at < bytes.length; at += SLICE_BYTES) yield bytes.subarray(at, at + SLICE_BYTES);
  }
}

function* encode(metadata: Buffer, body: Iterable<Uint8Array>): Generator<Uint8Array> {
  const header = {
    version: VERSION,
    files: 0,
    blocks: 0,
    replicas: 0,
    pathBytes: 0,
    metadataBytes: metadata.length,
  };
  const head = Buffer.concat([MAGIC, ...HEADER_FIELDS.map((field) => uint32(header[field]))]);
  yield Buffer.concat([head, uint32(crc32(head)), metadata]);
  let checksum = crc32(metadata);
  for (const bytes of body) {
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

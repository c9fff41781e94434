import { crc32 } from "node:zlib";
import type { NumberArray } from "../core/kernel/arena.js";
import { forEachRange, newSegment, type Stretch } from "../core/kernel/columns.js";
import { RowWriter } from "../core/kernel/row-writer.js";
import { COLUMN_NAMES, type FactName } from "../core/kernel/schema.js";
import { SplitwrightError, systemCause } from "../core/support/errors.js";
import type { Observer } from "../core/support/observer.js";
import { replaceFile, replacementTarget } from "../support/replace-file.js";
import { readDirectories } from "../core/inventory/directories.js";
import { TableAttachment, type Attachments, type Inventory } from "../core/inventory/inventory.js";
import { HEADER_FIELDS, MAGIC, sizeOfSnapshot, slicesOf, VERSION } from "./snapshot-format.js";
import type { SnapshotMetadata, StoredColumn } from "./snapshot-format.js";

type NamedArrays = Readonly<Record<string, NumberArray>>;

const FROZEN = "when the snapshot was taken: ";

/**
 * Saves an inventory for `readInventory`, and returns the size in bytes. `file` is a path on this machine,
 * which is replaced whole or not at all.
 */
export function writeSnapshot(inventory: Inventory, file: string, observer: Observer = {}): Promise<number> {
  return writeSnapshotWith(inventory, file, inventory.attachments, observer);
}

/** `ofFiles` are about the files of `inventory`, and come back on the one that is read. */
export async function writeSnapshotWith(
  inventory: Inventory,
  file: string,
  ofFiles: Attachments,
  observer: Observer,
): Promise<number> {
  const lasting: string[] = Object.values(TableAttachment);
  const ofTables = Object.entries(inventory.source.attachments).filter(([name]) => lasting.includes(name));
  const attachments = { ...ofFiles, ...Object.fromEntries(ofTables) };
  const { nameStart, names, entries } = await readDirectories(inventory, observer.signal);
  const directories = {
    nameStart: nameStart.view(),
    names: names.view(),
    holders: entries.holders(),
    starts: entries.starts.view(),
    ends: entries.ends.view(),
  };
  const metadata = metadataOf(inventory, directories, attachments);
  const json = Buffer.from(JSON.stringify(metadata));
  const total = sizeOfSnapshot(metadata, json.length);
  function* observed(): Generator<Uint8Array> {
    let done = 0;
    for (const bytes of encode(json, bodyOf(inventory, directories, attachments))) {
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

function metadataOf(
  inventory: Inventory,
  directories: NamedArrays,
  attachments: Attachments,
): SnapshotMetadata {
  const { nodes, notes, owners } = inventory;
  return {
    nodes: nodes.addresses.map((address, node) => [nodes.host(node), nodes.rack(node), address]),
    // Settings that a note suggests no longer act on what the snapshot holds.
    notes: notes.map(({ code, message }) => ({
      code,
      message: message.startsWith(FROZEN) ? message : FROZEN + message,
    })),
    owners: owners.slice(1),
    isListing: inventory.isListing,
    segments: inventory.stretches().map((stretch) => layoutOf(columnsOf(inventory, stretch))),
    directories: layoutOf(directories),
    attachments: Object.entries(attachments).map(([name, { length }]) => [name, length]),
  };
}

function layoutOf(arrays: NamedArrays): StoredColumn[] {
  return Object.entries(arrays).map(([name, { length, BYTES_PER_ELEMENT }]) => [
    name,
    length,
    BYTES_PER_ELEMENT,
  ]);
}

/**
 * The columns that a stretch has values in. The files that a selection leaves out must not be saved, so its stretches are
 * copied: once to measure them and once to write them, which spares holding them all.
 */
function columnsOf({ nodes, addedFacts }: Inventory, stretch: Stretch): NamedArrays {
  let { columns } = stretch;
  if (stretch.rows) {
    const writer = new RowWriter((columns = newSegment("ts", nodes)));
    forEachRange(stretch, (from, to) => writer.appendAll(stretch.columns, from, to));
    writer.finish();
  }
  const arrays = COLUMN_NAMES.map((name): [string, NumberArray] => [
    name,
    addedFacts[name as FactName]?.subarray(stretch.first, stretch.first + stretch.count) ??
      columns[name].view(),
  ]);
  return Object.fromEntries(arrays.filter(([, { length }]) => length > 0));
}

function* bodyOf(
  inventory: Inventory,
  directories: NamedArrays,
  attachments: Attachments,
): Generator<Uint8Array> {
  for (const stretch of inventory.stretches())
    for (const values of Object.values(columnsOf(inventory, stretch))) yield* slicesOf(values);
  for (const values of [...Object.values(directories), ...Object.values(attachments)])
    yield* slicesOf(values);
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

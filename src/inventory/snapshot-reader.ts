import { crc32 } from "node:zlib";
import { columnChecks } from "../kernel/column-checks.js";
import type { EngineName } from "../kernel/wasm.js";
import { SplitwrightError } from "../support/errors.js";
import { formatCount, printable } from "../support/format.js";
import { Inventory } from "./inventory.js";
import { checksFor } from "./snapshot-checks.js";
import {
  CHECKSUM_BYTES,
  columnLengths,
  HEADER_BYTES,
  HEADER_FIELDS,
  MAGIC,
  slicesOf,
  snapshotBytes,
  VERSION,
  type ColumnName,
  type Header,
  type Metadata,
  type Slice,
} from "./snapshot-format.js";
import type { Source } from "./source.js";

const MAX_METADATA_BYTES = 64 * 2 ** 20;
/** Covers the padding between columns. */
const SPARE_BYTES = 4096;

/** Reads a snapshot straight into columns of the exact size, checking each slice while the next is read. */
export async function readSnapshot(source: Source, engine?: EngineName): Promise<Inventory> {
  const inventory = new Inventory();
  const { columns } = inventory;
  const header = await readHeader(source);
  const size = snapshotBytes(columns, header);
  if (source.size !== undefined && source.size !== size) {
    const lengths = `${formatCount(source.size)} bytes where ${formatCount(size)} are due`;
    throw damaged(source, source.size < size ? `it is cut short, at ${lengths}` : `it has ${lengths}`);
  }
  if (header.metadataBytes > MAX_METADATA_BYTES)
    throw damaged(source, "its list of nodes is impossibly long");
  const metadata = await readExactly(source, Buffer.allocUnsafe(header.metadataBytes));
  if (!restoreMetadata(inventory, metadata))
    throw damaged(source, "its list of nodes and notes is malformed");

  // Each growth of the memory can cost a garbage collection, so it grows once.
  columns.arena.column(Uint8Array, size + SPARE_BYTES).release();
  const lengths = Object.entries(columnLengths(header)).map(
    ([name, length]) => [columns[name as ColumnName], length] as const,
  );
  // In order of address, so that no column is moved once it is large.
  for (const [column, length] of lengths.sort(([a], [b]) => a.address - b.address)) column.resize(length);

  const checks = checksFor(columns, await columnChecks(columns.arena, engine));
  let checksum = crc32(metadata);
  const take = async (slice: Slice | undefined): Promise<void> => {
    if (slice === undefined) return;
    checksum = crc32(slice.bytes, checksum);
    if (!checks[slice.column](slice.from, slice.to))
      throw damaged(source, `its column ${slice.column} is impossible`);
  };
  let previous: Slice | undefined;
  for (const slice of slicesOf(columns, header)) {
    await Promise.all([readExactly(source, slice.bytes), take(previous)]);
    previous = slice;
  }
  await take(previous);

  const trailer = await readExactly(source, Buffer.alloc(CHECKSUM_BYTES));
  if (trailer.readUInt32LE() !== checksum) throw damaged(source, "its checksum does not match");
  if ((await source.fill(Buffer.alloc(1))) > 0) throw damaged(source, "more bytes follow its end");
  return inventory;
}

async function readHeader(source: Source): Promise<Header> {
  const bytes = await readExactly(source, Buffer.alloc(HEADER_BYTES));
  if (!bytes.subarray(0, MAGIC.length).equals(MAGIC))
    throw damaged(source, "its first bytes are wrong, as after a copy in text mode");
  const fields = HEADER_FIELDS.map((field, index) => [field, bytes.readUInt32LE(MAGIC.length + index * 4)]);
  const header = Object.fromEntries(fields) as Header;
  if (header.version !== VERSION) {
    throw new SplitwrightError(
      "UNKNOWN_SNAPSHOT_VERSION",
      `the snapshot ${source.name} is damaged, or has format version ${header.version} where this splitwright reads ${VERSION}.`,
      { cure: "Upgrade splitwright, or take the snapshot again." },
    );
  }
  if (crc32(bytes.subarray(0, -CHECKSUM_BYTES)) !== bytes.readUInt32LE(HEADER_BYTES - CHECKSUM_BYTES)) {
    throw damaged(source, "the checksum of its header does not match");
  }
  return header;
}

/** False if the metadata is malformed. */
function restoreMetadata(inventory: Inventory, json: Buffer): boolean {
  let metadata: Partial<Metadata> | null;
  try {
    metadata = JSON.parse(json.toString()) as typeof metadata;
  } catch {
    return false;
  }
  const { nodes, notes } = metadata ?? {};
  if (!Array.isArray(nodes) || !Array.isArray(notes)) return false;
  for (const node of nodes) {
    const id = inventory.nodes.count;
    if (!Array.isArray(node) || node.length !== 3 || !node.every((name) => typeof name === "string"))
      return false;
    if (inventory.nodes.intern(node[0], node[1], node[2]) !== id) return false;
  }
  for (const note of notes) {
    if (typeof note?.code !== "string" || typeof note.message !== "string") return false;
    inventory.notes.push({ code: printable(note.code), message: printable(note.message) });
  }
  return true;
}

async function readExactly<T extends Uint8Array>(source: Source, target: T): Promise<T> {
  if ((await source.fill(target)) < target.length) throw damaged(source, "it is cut short");
  return target;
}

function damaged(source: Source, cause: string): SplitwrightError {
  return new SplitwrightError("DAMAGED_SNAPSHOT", `the snapshot ${source.name} is damaged: ${cause}.`, {
    cure: "Copy it or take it again.",
  });
}

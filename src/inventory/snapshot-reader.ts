import { crc32 } from "node:zlib";
import { Arena, Column, type AnyColumn, type EngineName, type NumberArray } from "../core/kernel/arena.js";
import { widen } from "../core/kernel/columns.js";
import { requireMemory } from "../core/kernel/machine.js";
import type { RowWriter } from "../core/kernel/row-writer.js";
import { FIELDS } from "../core/kernel/schema.js";
import type { WarningCode } from "../core/support/codes.js";
import { SplitwrightError } from "../core/support/errors.js";
import { formatCount, printable } from "../core/support/format.js";
import { InventoryBuilder } from "../core/inventory/builder.js";
import { DirectoryTable, numberList } from "../core/inventory/directory-table.js";
import { TableAttachment, type Inventory } from "../core/inventory/inventory.js";
import { settleParents, unsoundColumn } from "./snapshot-checks.js";
import {
  CHECKSUM_BYTES,
  HEADER_BYTES,
  HEADER_FIELDS,
  MAGIC,
  sizeOfSnapshot,
  slicesOf,
  VERSION,
} from "./snapshot-format.js";
import type { Header, SnapshotMetadata, StoredColumn } from "./snapshot-format.js";
import { columnsOfVersion1, columnsOfVersion2, FormerColumns } from "./snapshot-upgrade.js";
import type { Source } from "./source.js";

const MAX_METADATA_BYTES = 64 * 2 ** 20;
/** Each takes a memory. So many hold eight billion files. */
const MAX_SEGMENTS = 2048;

/** Reads a snapshot straight into columns of the exact size. */
export async function readSnapshot(source: Source, engine?: EngineName): Promise<Inventory> {
  const header = await readHeader(source);
  if (header.metadataBytes > MAX_METADATA_BYTES)
    throw damaged(source, "its list of nodes is impossibly long");
  const json = await readExactly(source, Buffer.allocUnsafe(header.metadataBytes));
  const builder = new InventoryBuilder(engine);
  const metadata = restoreMetadata(builder, json, header);
  if (metadata === undefined) throw damaged(source, "its list of nodes and notes is malformed");

  const size = sizeOfSnapshot(metadata, json.length);
  if (source.size !== undefined && source.size !== size) {
    const lengths = `${formatCount(source.size)} bytes where ${formatCount(size)} are due`;
    throw damaged(source, source.size < size ? `it is cut short, at ${lengths}` : `it has ${lengths}`);
  }
  requireMemory(size);

  const reader = new BodyReader(source, crc32(json));
  for (const [index, layout] of metadata.segments.entries()) {
    const writer = index === 0 ? builder.writer : builder.startSegment();
    const former = header.version < VERSION ? new FormerColumns() : undefined;
    await reader.readSegment(writer, layout, former, builder.owners.length);
  }
  const directories =
    header.version < VERSION ? undefined : await reader.readDirectories(metadata, builder.fileCount);
  const attachments = metadata.attachments.map(([name, bytes]): [string, Uint8Array] => [
    name,
    new Arena("ts").column(Uint8Array, bytes).array,
  ]);
  await reader.read(attachments.map(([, bytes]) => bytes));
  if (header.version < VERSION) attachments.push([TableAttachment.unseen, new Uint8Array(0)]);
  const trailer = await readExactly(source, Buffer.alloc(CHECKSUM_BYTES));
  if (trailer.readUInt32LE() !== reader.checksum) throw damaged(source, "its checksum does not match");
  if ((await source.fill(Buffer.alloc(1))) > 0) throw damaged(source, "more bytes follow its end");
  const { isListing } = metadata;
  return Object.assign(builder.seal(), {
    attachments: Object.fromEntries(attachments),
    directories,
    isListing,
  });
}

class BodyReader {
  constructor(
    private readonly source: Source,
    public checksum: number,
  ) {}

  async readSegment(
    writer: RowWriter,
    layout: readonly StoredColumn[],
    former: FormerColumns | undefined,
    owners: number,
  ): Promise<void> {
    const { columns } = writer;
    for (const [name, , width] of former ? [] : layout) {
      const field = FIELDS.find((field) => field.name === name);
      if (field?.widerType?.BYTES_PER_ELEMENT === width) widen(columns, field);
    }
    await this.readColumns(layout, { ...columns, ...former });
    let unsound = former?.moveTo(writer);
    if (former && !unsound) writer.finish();
    unsound ??= unsoundColumn(columns, owners);
    if (unsound) throw damaged(this.source, `its column ${unsound} is impossible`);
  }

  async readDirectories({ directories }: SnapshotMetadata, files: number): Promise<DirectoryTable> {
    const table = new DirectoryTable(files);
    const { nameStart, names, entries } = table;
    const holders = numberList();
    await this.readColumns(directories, {
      nameStart,
      names,
      holders,
      starts: entries.starts,
      ends: entries.ends,
    });
    if (!settleParents(table, holders.view(), files))
      throw damaged(this.source, "its directories are impossible");
    entries.chain(holders, table.count);
    return table;
  }

  async read(arrays: readonly NumberArray[]): Promise<void> {
    const slices = arrays.flatMap((values) => [...slicesOf(values)]);
    for await (const { target, count } of this.source.fillEach(slices)) {
      if (count < target.length) throw damaged(this.source, "it is cut short");
      this.checksum = crc32(target, this.checksum);
    }
  }

  private async readColumns(
    layout: readonly StoredColumn[],
    columns: Record<string, unknown>,
  ): Promise<void> {
    const arrays = layout.map(([name, length, width]) => {
      const column = Object.hasOwn(columns, name) ? columns[name] : undefined;
      if (!(column instanceof Column) || column.type.BYTES_PER_ELEMENT !== width) {
        throw unknownFormat(
          this.source,
          `has a column "${printable(name.slice(0, 100))}" that this splitwright does not know`,
        );
      }
      return (column as AnyColumn).resize(length).view();
    });
    await this.read(arrays);
  }
}

async function readHeader(source: Source): Promise<Header> {
  const bytes = await readExactly(source, Buffer.alloc(HEADER_BYTES));
  if (!bytes.subarray(0, MAGIC.length).equals(MAGIC))
    throw damaged(source, "its first bytes are wrong, as after a copy in text mode");
  const fields = HEADER_FIELDS.map((field, index) => [field, bytes.readUInt32LE(MAGIC.length + index * 4)]);
  const header = Object.fromEntries(fields) as Header;
  if (header.version < 1 || header.version > VERSION)
    throw unknownFormat(
      source,
      `has format version ${header.version} where this splitwright reads 1 to ${VERSION}`,
    );
  if (crc32(bytes.subarray(0, -CHECKSUM_BYTES)) !== bytes.readUInt32LE(HEADER_BYTES - CHECKSUM_BYTES)) {
    throw damaged(source, "the checksum of its header does not match");
  }
  return header;
}

/** Enters the nodes, owners and notes. Undefined if the metadata is malformed. */
function restoreMetadata(
  builder: InventoryBuilder,
  json: Buffer,
  header: Header,
): SnapshotMetadata | undefined {
  let metadata: SnapshotMetadata;
  try {
    const stored = JSON.parse(json.toString());
    if (header.version === 1)
      Object.assign(stored, { owners: [], segments: [columnsOfVersion1(header)], attachments: [] });
    if (header.version === 2) stored.segments = stored.segments.map(columnsOfVersion2);
    metadata = header.version < VERSION ? { ...stored, isListing: false, directories: [] } : { ...stored };
  } catch {
    return undefined;
  }
  const { nodes, notes, owners, segments, directories, attachments } = metadata;
  const isText = (value: unknown): boolean => typeof value === "string";
  const isSound =
    [nodes, notes, owners, segments, attachments].every(Array.isArray) &&
    nodes.every(
      (node, id) =>
        Array.isArray(node) &&
        node.length === 3 &&
        node.every(isText) &&
        builder.nodes.intern(node[0], node[1], node[2]) === id,
    ) &&
    notes.every((note) => isText(note?.code) && isText(note.message)) &&
    owners.every((owner, index) => isText(owner) && builder.ownerId(owner) === index + 1) &&
    segments.length <= MAX_SEGMENTS &&
    [...segments, directories].every(areColumns) &&
    typeof metadata.isListing === "boolean" &&
    attachments.every(
      (attachment) => Array.isArray(attachment) && isText(attachment[0]) && isCount(attachment[1]),
    );
  if (!isSound) return undefined;
  // Another release may have written codes that this one lacks.
  for (const { code, message } of notes)
    builder.notes.push({ code: printable(code) as WarningCode, message: printable(message) });
  return metadata;
}

function isCount(value: number | undefined): boolean {
  return value !== undefined && Number.isInteger(value) && value >= 0 && value <= 2 ** 32;
}

function areColumns(columns: readonly StoredColumn[]): boolean {
  return (
    Array.isArray(columns) &&
    columns.every((column) => typeof column?.[0] === "string" && isCount(column[1]) && isCount(column[2])) &&
    new Set(columns.map(([name]) => name)).size === columns.length
  );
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

function unknownFormat(source: Source, evidence: string): SplitwrightError {
  return new SplitwrightError(
    "UNKNOWN_SNAPSHOT_VERSION",
    `the snapshot ${source.name} is damaged, or ${evidence}.`,
    {
      cure: "Upgrade splitwright, or take the snapshot again.",
    },
  );
}

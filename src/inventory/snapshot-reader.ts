import { isUtf8 } from "node:buffer";
import { crc32 } from "node:zlib";
import { Arena, requireMemory, type AnyColumn, type Column, type EngineName } from "../kernel/arena.js";
import { NODE_MASK } from "../kernel/columns.js";
import type { RowWriter } from "../kernel/row-writer.js";
import { Workspace } from "../kernel/workspace.js";
import { SplitwrightError } from "../support/errors.js";
import { formatCount, printable } from "../support/format.js";
import { InventoryBuilder } from "./builder.js";
import type { Inventory } from "./inventory.js";
import {
  CHECKSUM_BYTES,
  HEADER_BYTES,
  HEADER_FIELDS,
  MAGIC,
  SEGMENT_FIELDS,
  SLICE_BYTES,
} from "./snapshot-format.js";
import { slicesOf, storedBytes, storedColumns, storedColumnsOfVersion1, VERSION } from "./snapshot-format.js";
import type { Header, Metadata, SegmentCounts, StoredColumn, StoredName } from "./snapshot-format.js";
import type { Source } from "./source.js";

const MAX_METADATA_BYTES = 64 * 2 ** 20;
/** Each takes a memory. So many hold eight billion files. */
const MAX_SEGMENTS = 2048;

/** The whole paths of version 1. */
interface Paths {
  readonly pathStart: Column<Uint32Array>;
  readonly pathBytes: Column<Uint8Array>;
}

/** Reads a snapshot straight into columns of the exact size, checking each slice while the next is read. */
export async function readSnapshot(source: Source, engine?: EngineName): Promise<Inventory> {
  const header = await readHeader(source);
  if (header.metadataBytes > MAX_METADATA_BYTES)
    throw damaged(source, "its list of nodes is impossibly long");
  const json = await readExactly(source, Buffer.allocUnsafe(header.metadataBytes));
  const builder = new InventoryBuilder(engine);
  const metadata = restoreMetadata(builder, json, header.version);
  if (metadata === undefined) throw damaged(source, "its list of nodes and notes is malformed");

  const layouts: StoredColumn[][] =
    header.version === 1 ? [storedColumnsOfVersion1(header)] : metadata.segments.map(storedColumns);
  const attachedBytes = metadata.attachments.reduce((sum, [, bytes]) => sum + bytes, 0);
  const size = HEADER_BYTES + json.length + storedBytes(layouts.flat()) + attachedBytes + CHECKSUM_BYTES;
  if (source.size !== undefined && source.size !== size) {
    const lengths = `${formatCount(source.size)} bytes where ${formatCount(size)} are due`;
    throw damaged(source, source.size < size ? `it is cut short, at ${lengths}` : `it has ${lengths}`);
  }
  requireMemory(size);

  const reader = new BodyReader(source, builder, crc32(json));
  for (const [index, layout] of layouts.entries()) {
    await reader.readSegment(index === 0 ? builder.writer : builder.startSegment(), layout);
  }
  const attachments = [];
  for (const [name, bytes] of metadata.attachments) attachments.push([name, await reader.readBytes(bytes)]);
  const trailer = await readExactly(source, Buffer.alloc(CHECKSUM_BYTES));
  if (trailer.readUInt32LE() !== reader.checksum) throw damaged(source, "its checksum does not match");
  if ((await source.fill(Buffer.alloc(1))) > 0) throw damaged(source, "more bytes follow its end");
  return Object.assign(builder.seal(), { attachments: Object.fromEntries(attachments) });
}

class BodyReader {
  constructor(
    private readonly source: Source,
    private readonly builder: InventoryBuilder,
    public checksum: number,
  ) {}

  async readSegment(writer: RowWriter, layout: readonly StoredColumn[]): Promise<void> {
    const { source } = this;
    const { columns } = writer;
    const space = new Workspace({ columns, first: 0, count: 0 });
    try {
      const paths = { pathStart: space.words(0), pathBytes: new Arena("ts").column(Uint8Array) };
      const stored: Record<StoredName, AnyColumn> = { ...columns, ...paths };
      for (const [name, length] of layout) stored[name].resize(length);
      const checks = checksFor(space, paths, this.builder);
      let check = async (): Promise<void> => {};
      for (const [name] of layout) {
        for (const { from, to, bytes } of slicesOf(stored[name])) {
          await Promise.all([readExactly(source, bytes), check()]);
          check = async () => {
            this.checksum = crc32(bytes, this.checksum);
            if (!checks[name](from, to)) throw damaged(source, `its column ${name} is impossible`);
          };
        }
      }
      await check();
      if (paths.pathStart.length > 0) splitPaths(writer, paths);
    } finally {
      space.close();
    }
  }

  async readBytes(length: number): Promise<Uint8Array> {
    const bytes = new Arena("ts").column(Uint8Array, length).array;
    for (let at = 0; at < length; at += SLICE_BYTES) {
      this.checksum = crc32(
        await readExactly(this.source, bytes.subarray(at, at + SLICE_BYTES)),
        this.checksum,
      );
    }
    return bytes;
  }
}

function splitPaths(writer: RowWriter, { pathStart, pathBytes }: Paths): void {
  const { filePrefix, prefixStart, fileNameStart, fileNames } = writer.columns;
  for (let row = 0; row + 1 < pathStart.length; row++) {
    writer.setPath(pathBytes.array, pathStart.array[row], pathStart.array[row + 1]);
    filePrefix.push(prefixStart.length - 2);
    fileNameStart.push(fileNames.length);
  }
}

/** Says whether elements [from, to) of a column are sound. It is called for each slice in turn. */
type Check = (from: number, to: number) => boolean;

/**
 * The planners index and divide without checking, so a snapshot must prove all that they take for granted.
 * A checksum cannot: whoever crafts a file can also sum it.
 */
function checksFor(
  { columns, kernel }: Workspace,
  paths: Paths,
  { nodes, owners }: InventoryBuilder,
): Record<StoredName, Check> {
  const { fileLength, blockSize, firstBlock, blockEnd, firstReplica, replicas, prefixStart } = columns;
  const startsInto =
    (starts: Column<Uint32Array>, { length }: AnyColumn, noneEmpty: boolean = false): Check =>
    (from, to) =>
      starts.array[0] === 0 &&
      kernel.noneFall(starts, from, to, noneEmpty) &&
      (to < starts.length || starts.array[to - 1] === length);
  const isText =
    (text: Column<Uint8Array>): Check =>
    (_, to) =>
      to < text.length || isUtf8(text.view());
  const anything: Check = () => true;
  return {
    // Bits that have no meaning yet are never read.
    fileFlags: anything,
    fileLength: (from, to) => kernel.areSizes(fileLength, from, to),
    blockSize: (from, to) => kernel.areSizes(blockSize, from, to),
    modified: (from, to) => areTimes(columns.modified.array, from, to),
    owner: (from, to) => kernel.allBelow(columns.owner, from, to, ~0, owners.length),
    prefixStart: startsInto(prefixStart, columns.prefixBytes),
    prefixBytes: (from, to) =>
      isText(columns.prefixBytes)(from, to) &&
      (to < columns.prefixBytes.length || endInSlashes(columns.prefixBytes.array, prefixStart.view())),
    filePrefix: (from, to) => kernel.allBelow(columns.filePrefix, from, to, ~0, prefixStart.length - 1),
    fileNameStart: startsInto(columns.fileNameStart, columns.fileNames),
    fileNames: isText(columns.fileNames),
    pathStart: startsInto(paths.pathStart, paths.pathBytes, true),
    pathBytes: isText(paths.pathBytes),
    firstBlock: startsInto(firstBlock, blockEnd),
    blockEnd: (from, to) =>
      kernel.areSizes(blockEnd, from, to) &&
      (to < blockEnd.length || kernel.blocksCover(fileLength, firstBlock, blockEnd, 0, fileLength.length)),
    firstReplica: startsInto(firstReplica, replicas),
    replicas: (from, to) => kernel.allBelow(replicas, from, to, NODE_MASK, nodes.count),
  };
}

function areTimes(times: Float64Array, from: number, to: number): boolean {
  for (let index = from; index < to; index++) if (Math.abs(times[index]) === Infinity) return false;
  return true;
}

function endInSlashes(bytes: Uint8Array, starts: Uint32Array): boolean {
  for (let index = 1; index < starts.length; index++) {
    if (starts[index] > starts[index - 1] && bytes[starts[index] - 1] !== 0x2f) return false;
  }
  return true;
}

async function readHeader(source: Source): Promise<Header> {
  const bytes = await readExactly(source, Buffer.alloc(HEADER_BYTES));
  if (!bytes.subarray(0, MAGIC.length).equals(MAGIC))
    throw damaged(source, "its first bytes are wrong, as after a copy in text mode");
  const fields = HEADER_FIELDS.map((field, index) => [field, bytes.readUInt32LE(MAGIC.length + index * 4)]);
  const header = Object.fromEntries(fields) as Header;
  if (header.version < 1 || header.version > VERSION) {
    throw new SplitwrightError(
      "UNKNOWN_SNAPSHOT_VERSION",
      `the snapshot ${source.name} is damaged, or has format version ${header.version} where this splitwright reads 1 to ${VERSION}.`,
      { cure: "Upgrade splitwright, or take the snapshot again." },
    );
  }
  if (crc32(bytes.subarray(0, -CHECKSUM_BYTES)) !== bytes.readUInt32LE(HEADER_BYTES - CHECKSUM_BYTES)) {
    throw damaged(source, "the checksum of its header does not match");
  }
  return header;
}

/** Enters the nodes, owners and notes. Undefined if the metadata is malformed. */
function restoreMetadata(builder: InventoryBuilder, json: Buffer, version: number): Metadata | undefined {
  let metadata: Metadata;
  try {
    metadata = {
      ...JSON.parse(json.toString()),
      ...(version === 1 && { owners: [], segments: [], attachments: [] }),
    };
  } catch {
    return undefined;
  }
  const { nodes, notes, owners, segments, attachments } = metadata;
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
    segments.every(isSegment) &&
    attachments.every(
      (attachment) => Array.isArray(attachment) && isText(attachment[0]) && isCount(attachment[1]),
    );
  if (!isSound) return undefined;
  for (const { code, message } of notes)
    builder.notes.push({ code: printable(code), message: printable(message) });
  return metadata;
}

function isCount(value: number | undefined): boolean {
  return value !== undefined && Number.isInteger(value) && value >= 0 && value < 2 ** 32 - 1;
}

function isSegment(counts: SegmentCounts): boolean {
  return (
    SEGMENT_FIELDS.every((field) => isCount(counts?.[field])) &&
    [counts.times, counts.owners].every((count) => count === 0 || count === counts.files)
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

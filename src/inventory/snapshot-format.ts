import type { Column, NumberArray } from "../kernel/arena.js";
import type { InventoryColumns } from "../kernel/columns.js";
import type { Warning } from "../support/observer.js";

// docs/inventories.md describes this layout. Any change to it needs a new version, and a fixture of it.

export const MAGIC = Buffer.from("\x89SWSNAP\n", "latin1");
export const VERSION = 1;

/** The header's 32-bit fields, after the magic and before its own checksum. */
export const HEADER_FIELDS = [
  "version",
  "files",
  "blocks",
  "replicas",
  "pathBytes",
  "metadataBytes",
] as const;
export type Header = Record<(typeof HEADER_FIELDS)[number], number>;
export const CHECKSUM_BYTES = 4;
export const HEADER_BYTES = MAGIC.length + HEADER_FIELDS.length * 4 + CHECKSUM_BYTES;

export interface Metadata {
  readonly nodes: readonly (readonly [host: string, rack: string, address: string])[];
  readonly notes: readonly Warning[];
}

/** Small enough to be summed and checked while in the cache, and far below the 2 GiB that one I/O call takes. */
export const SLICE_BYTES = 2 * 2 ** 20;

/** The columns of nodes and names are not stored, but rebuilt from the metadata. */
export type ColumnName = Exclude<keyof InventoryColumns, "arena" | `node${string}` | `name${string}`>;

/** How many elements each column has, in the order stored: each can be checked knowing only those before it. */
export function columnLengths({ files, blocks, replicas, pathBytes }: Header): Record<ColumnName, number> {
  return {
    fileFlags: files,
    fileLength: files,
    blockSize: files,
    pathStart: files + 1,
    pathBytes,
    firstBlock: files + 1,
    blockEnd: blocks,
    firstReplica: blocks + 1,
    replicas,
  };
}

export interface Slice {
  readonly column: ColumnName;
  /** The range of elements. */
  readonly from: number;
  readonly to: number;
  readonly bytes: Uint8Array;
}

/** The stored columns, piece by piece. */
export function* slicesOf(columns: InventoryColumns, header: Header): Generator<Slice> {
  for (const column of Object.keys(columnLengths(header)) as ColumnName[]) {
    const { length, type }: Column<NumberArray> = columns[column];
    const width = type.BYTES_PER_ELEMENT;
    for (let from = 0, to; from < length; from = to) {
      to = Math.min(length, from + SLICE_BYTES / width);
      const { buffer, byteOffset } = columns[column].array;
      yield {
        column,
        from,
        to,
        bytes: new Uint8Array(buffer, byteOffset + from * width, (to - from) * width),
      };
    }
  }
}

export function snapshotBytes(columns: InventoryColumns, header: Header): number {
  let bytes = HEADER_BYTES + header.metadataBytes + CHECKSUM_BYTES;
  for (const [column, length] of Object.entries(columnLengths(header))) {
    bytes += length * columns[column as ColumnName].type.BYTES_PER_ELEMENT;
  }
  return bytes;
}

/** Also true of one whose first byte or line feed was mangled as text, so that it is refused by name. */
export function isSnapshot(head: Buffer): boolean {
  return head.subarray(0, MAGIC.length + 2).includes("SWSNAP");
}

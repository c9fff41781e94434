import { bytesOf, type AnyColumn } from "../kernel/arena.js";
import type { Warning } from "../support/observer.js";

// docs/inventories.md describes this layout. Any change to it needs a new version, and a fixture of it.

export const MAGIC = Buffer.from("\x89SWSNAP\n", "latin1");
export const VERSION = 2;

/** The header's 32-bit fields, after the magic and before its own checksum. Only version 1 uses the middle four. */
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

/** How many there are of each in a segment. `times` and `owners` are 0, or else equal to `files`. */
export const SEGMENT_FIELDS = [
  "files",
  "blocks",
  "replicas",
  "prefixes",
  "prefixBytes",
  "nameBytes",
  "times",
  "owners",
] as const;
export type SegmentCounts = Record<(typeof SEGMENT_FIELDS)[number], number>;

export interface Metadata {
  readonly nodes: readonly (readonly [host: string, rack: string, address: string])[];
  readonly notes: readonly Warning[];
  /** The rest is absent from version 1. The first owner has the id 1. */
  readonly owners: readonly string[];
  readonly segments: readonly SegmentCounts[];
  readonly attachments: readonly (readonly [name: string, bytes: number])[];
}

/** Small enough to be summed and checked while in the cache, and far below the 2 GiB that one I/O call takes. */
export const SLICE_BYTES = 2 * 2 ** 20;

/**
 * The stored columns of a segment in order, each with its length and the bytes of one element. Each can be checked
 * knowing only those before it. The columns of nodes are rebuilt from the metadata.
 */
export function storedColumns(counts: SegmentCounts): StoredColumn<SegmentColumn>[] {
  const { files, blocks } = counts;
  return [
    ["fileFlags", files, 1],
    ["fileLength", files, 8],
    ["blockSize", files, 8],
    ["modified", counts.times, 8],
    ["owner", counts.owners, 4],
    ["prefixStart", counts.prefixes + 1, 4],
    ["prefixBytes", counts.prefixBytes, 1],
    ["filePrefix", files, 4],
    ["fileNameStart", files + 1, 4],
    ["fileNames", counts.nameBytes, 1],
    ["firstBlock", files + 1, 4],
    ["blockEnd", blocks, 8],
    ["firstReplica", blocks + 1, 4],
    ["replicas", counts.replicas, 4],
  ];
}

/** Version 1 has one segment, and whole paths in place of prefixes and names. */
export function storedColumnsOfVersion1({ files, blocks, replicas, pathBytes }: Header): StoredColumn[] {
  return [
    ["fileFlags", files, 1],
    ["fileLength", files, 8],
    ["blockSize", files, 8],
    ["pathStart", files + 1, 4],
    ["pathBytes", pathBytes, 1],
    ["firstBlock", files + 1, 4],
    ["blockEnd", blocks, 8],
    ["firstReplica", blocks + 1, 4],
    ["replicas", replicas, 4],
  ];
}

export type StoredColumn<Name = StoredName> = readonly [name: Name, length: number, width: number];
export type StoredName = SegmentColumn | "pathStart" | "pathBytes";
type SegmentColumn =
  | `file${"Flags" | "Length" | "Prefix" | "NameStart" | "Names"}`
  | `prefix${"Start" | "Bytes"}`
  | "blockSize"
  | "modified"
  | "owner"
  | "firstBlock"
  | "blockEnd"
  | "firstReplica"
  | "replicas";

export function storedBytes(columns: readonly StoredColumn[]): number {
  return columns.reduce((sum, [, length, width]) => sum + length * width, 0);
}

/** A column piece by piece, with the range of elements in each. */
export function* slicesOf(column: AnyColumn): Generator<{ from: number; to: number; bytes: Uint8Array }> {
  for (let from = 0, to; from < column.length; from = to) {
    to = Math.min(column.length, from + SLICE_BYTES / column.type.BYTES_PER_ELEMENT);
    yield { from, to, bytes: bytesOf(column.array.subarray(from, to)) };
  }
}

/** Also true of one whose first byte or line feed was mangled as text, so that it is refused by name. */
export function isSnapshot(head: Buffer): boolean {
  return head.subarray(0, MAGIC.length + 2).includes("SWSNAP");
}

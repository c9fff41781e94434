import { bytesOf, type NumberArray } from "../core/kernel/arena.js";
import type { Warning } from "../core/support/observer.js";

// docs/inventories.md describes this layout. Any change to it needs a new version, and a fixture of it. A new optional
// column is no such change, since a snapshot names the columns that it holds.

export const MAGIC = Buffer.from("\x89SWSNAP\n", "latin1");
export const VERSION = 3;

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

/** Its number of elements, and the bytes of one. */
export type StoredColumn = readonly [name: string, length: number, width: number];

export interface SnapshotMetadata {
  readonly nodes: readonly (readonly [host: string, rack: string, address: string])[];
  readonly notes: readonly Warning[];
  /** The first has the id 1. */
  readonly owners: readonly string[];
  readonly isListing: boolean;
  /** The body is these, in this order. A column that is left out is empty. */
  readonly segments: readonly (readonly StoredColumn[])[];
  readonly directories: readonly StoredColumn[];
  readonly attachments: readonly (readonly [name: string, bytes: number])[];
}

/** Small enough to be summed while in the cache, and far below the 2 GiB that one I/O call takes. */
const SLICE_BYTES = 2 * 2 ** 20;

export function sizeOfSnapshot(
  { segments, directories, attachments }: SnapshotMetadata,
  metadataBytes: number,
): number {
  const columnBytes = [...segments.flat(), ...directories].reduce(
    (sum, [, length, width]) => sum + length * width,
    0,
  );
  const attachedBytes = attachments.reduce((sum, [, bytes]) => sum + bytes, 0);
  return HEADER_BYTES + metadataBytes + columnBytes + attachedBytes + CHECKSUM_BYTES;
}

export function* slicesOf(values: NumberArray): Generator<Uint8Array> {
  const step = SLICE_BYTES / values.BYTES_PER_ELEMENT;
  for (let from = 0; from < values.length; from += step) yield bytesOf(values.subarray(from, from + step));
}

/** Also true of one whose first byte or line feed was mangled as text, so that it is refused by name. */
export function isSnapshot(head: Buffer): boolean {
  return head.subarray(0, MAGIC.length + 2).includes("SWSNAP");
}

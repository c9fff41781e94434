import { MalformedProto } from "../support/protobuf.js";
import type { Column } from "./arena.js";
import { boundKernel } from "./bind.js";
import type { InventoryColumns } from "./columns.js";
import type { Interner } from "./interner.js";

export interface DecodedPage {
  readonly hasMore: boolean;
  readonly lastName: Buffer;
  /** The row of a symbolic link, or -1. */
  readonly link: number;
}

/** The DataNodes seen so far, by the bytes of their DatanodeID. */
export interface KnownNodes {
  readonly interner: Interner;
  /** Enters the node that a DatanodeInfo describes. */
  nodeOf(info: Buffer): number;
}

/** The words of `Page` in assembly/hdfs/listing.ts that the kernel writes. */
const Field = {
  strangerCount: 7,
  files: 9,
  pathLength: 11,
  blocks: 13,
  replicas: 15,
  isFull: 17,
  hasMore: 18,
  lastName: 19,
  lastNameEnd: 20,
  link: 21,
} as const;
const PAGE_WORDS = 22;
/** Real entries, blocks and replicas all take more than this, so one pass nearly always has room. */
const REPLY_BYTES_PER_ROW = 64;
const PATH_BYTES_PER_ROW = 128;

/** Appends the entries of a NameNode's DirectoryListing; a damaged one appends nothing, and throws. */
export function decodeListing(
  columns: InventoryColumns,
  listing: Buffer,
  directory: Uint8Array,
  known: KnownNodes,
): DecodedPage {
  const input = columns.arena.column(Uint8Array, listing.length + directory.length);
  const state = columns.arena.column(Uint32Array);
  try {
    input.array.set(listing);
    input.array.set(directory, listing.length);
    for (let room = Math.ceil((input.length + 1) / REPLY_BYTES_PER_ROW); ;) {
      const isSound = runKernel(columns, input, listing.length, state, room, known.interner);
      const page = state.array.slice(0, PAGE_WORDS + 2 * state.array[Field.strangerCount]);
      if (page[Field.isFull]) room *= 4;
      else if (!isSound) throw new MalformedProto();
      else if (page.length === PAGE_WORDS) {
        commit(columns, page);
        const [start, end] = [page[Field.lastName], page[Field.lastNameEnd]];
        const lastName = Buffer.from(listing.subarray(start - input.address, start && end - input.address));
        return { hasMore: page[Field.hasMore] !== 0, lastName, link: page[Field.link] - 1 };
      } else {
        // Learning a node may move the columns, so the page is decoded afresh. That ends after the first pages.
        for (let at = PAGE_WORDS; at < page.length; at += 2)
          known.nodeOf(listing.subarray(page[at], page[at + 1]));
      }
    }
  } finally {
    input.release();
    state.release();
  }
}

function runKernel(
  columns: InventoryColumns,
  input: Column<Uint8Array>,
  listingBytes: number,
  state: Column<Uint32Array>,
  room: number,
  interner: Interner,
): boolean {
  const { fileLength, pathBytes, blockEnd, replicas } = columns;
  for (const column of [...fileColumns(columns), blockEnd, columns.firstReplica, replicas])
    column.reserve(room);
  pathBytes.reserve(room * PATH_BYTES_PER_ROW);
  state.resize(PAGE_WORDS + 2 * room);
  const countAndLimit = ({ length }: { length: number }, extra: number): number[] => [length, length + extra];
  state.array
    .fill(0, 0, PAGE_WORDS)
    .set([
      ...[0, listingBytes, input.length].map((offset) => input.address + offset),
      interner.table.address,
      interner.keys.address,
      columns.fileFlags.address,
      state.address + PAGE_WORDS * Uint32Array.BYTES_PER_ELEMENT,
      ...countAndLimit([], room),
      ...countAndLimit(fileLength, room),
      ...countAndLimit(pathBytes, room * PATH_BYTES_PER_ROW),
      ...countAndLimit(blockEnd, room),
      ...countAndLimit(replicas, room),
    ]);
  return boundKernel<{ decodeListing(page: number): number }>(columns).decodeListing(state.address) !== 0;
}

function commit(columns: InventoryColumns, page: Uint32Array): void {
  const added = page[Field.files] - columns.fileLength.length;
  for (const column of fileColumns(columns)) column.length += added;
  columns.pathBytes.length = page[Field.pathLength];
  columns.blockEnd.length = page[Field.blocks];
  columns.firstReplica.length = page[Field.blocks] + 1;
  columns.replicas.length = page[Field.replicas];
}

function fileColumns(columns: InventoryColumns): Pick<Column<Uint8Array>, "length" | "reserve">[] {
  return [columns.fileLength, columns.blockSize, columns.fileFlags, columns.pathStart, columns.firstBlock];
}

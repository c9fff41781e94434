import type { Column } from "../arena.js";

// A piece is a stretch of one file that goes whole into one split. It takes 32 bytes, laid out and
// explained in assembly/packing/columns.ts.

export const PIECE_DOUBLES = 4;
export const LENGTH = 0;
export const START = 1;

export const PIECE_WORDS = 8;
export const FILE = 4;
export const FIRST_REPLICA = 5;
export const REPLICA_LIMIT = 6;
export const OWNER = 7;

/** No block, split or host. It fits a small integer, which keeps the baseline off the heap. */
export const NONE = 0x7fff_ffff;

/** How many hosts a split of the balanced or the Spark planner names at most. */
export const BEST_HOSTS = 3;

/** The same memory as `pieces`, for the fields that are whole numbers. */
export function pieceWords(pieces: Float64Array): Int32Array {
  return new Int32Array(pieces.buffer, pieces.byteOffset, pieces.length * 2);
}

/** Splits made of pieces. A column of starts has one more element than it has rows. */
export interface PackedColumns {
  readonly pieces: Column<Float64Array>;
  /** The pieces of each split in turn. */
  readonly parts: Column<Uint32Array>;
  readonly firstPart: Column<Uint32Array>;
  readonly splitLength: Column<Float64Array>;
  /** A place is a list of hosts. Splits share places, since one rack can have thousands of hosts. */
  readonly splitPlace: Column<Uint32Array>;
  readonly placeStart: Column<Uint32Array>;
  readonly placeHosts: Column<Uint32Array>;
  /** The splits in task order. */
  readonly order: Column<Uint32Array>;
}

/** Keeps the columns for as long as anything uses them, or until the returned function is called. */
export function keepPacked(packed: PackedColumns): () => void {
  return packed.order.arena.keep(packed, Object.values(packed));
}

/** The fields of an encoding's state, as assembly/packing/encode.ts lays them out and explains them. */
export const PackedState = { position: 0, step: 1, offset: 2, splitBytes: 3, metaBytes: 4 } as const;

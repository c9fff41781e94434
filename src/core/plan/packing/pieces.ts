import { doubled, type Lists } from "./lists.js";

/** In the `block` column: the piece lies in none of its file's blocks, and so on no host. */
export const NO_BLOCK = -1;

/** Offsets or lengths. They take 32 bits each unless one needs more. */
export type ByteCounts = Uint32Array | Float64Array;

/**
 * What every cut gives and every grouper takes. A piece is a range of one file that goes whole into one task, and is
 * known by its row. It mostly takes 12 bytes without the optional columns.
 */
export interface Pieces {
  readonly count: number;
  /** A file of the inventory that is being planned. */
  readonly file: Uint32Array;
  readonly start: ByteCounts;
  readonly length: ByteCounts;
  /** What a piece counts for, to a grouper that weighs. Without it, that is its length. */
  readonly weight?: ByteCounts;
  /** The block of its file whose hosts a piece has. Without it, that is the block that holds most of the piece. */
  readonly block?: Int32Array;
  /** From a cut that chooses hosts itself, as Hadoop's input formats do: indexes into `inventory.nodes.names`. */
  readonly hosts?: Lists;
}

export class PiecesBuilder {
  count = 0;
  private file: Uint32Array;
  private start: ByteCounts;
  private length: ByteCounts;
  private weight?: Float64Array;
  private block?: Int32Array;

  /** It grows past `expected` if it must. Room that is never written takes no memory. */
  constructor(expected: number, columns: { readonly weight?: boolean; readonly block?: boolean } = {}) {
    this.file = new Uint32Array(expected);
    this.start = new Uint32Array(expected);
    this.length = new Uint32Array(expected);
    if (columns.weight) this.weight = new Float64Array(expected);
    if (columns.block) this.block = new Int32Array(expected);
  }

  /** `weight` and `block` are kept only if their columns were asked for. */
  add(file: number, start: number, length: number, weight: number = length, block: number = NO_BLOCK): void {
    if (this.count === this.file.length) this.grow();
    if (start + length >= 2 ** 32) this.widen(start, length);
    const piece = this.count++;
    this.file[piece] = file;
    // Most starts are 0, and room that is never written takes no memory.
    if (start !== 0) this.start[piece] = start;
    this.length[piece] = length;
    if (this.weight !== undefined) this.weight[piece] = weight;
    if (this.block !== undefined && block !== 0) this.block[piece] = block;
  }

  finish(): Pieces {
    const { count } = this;
    return {
      count,
      file: this.file.subarray(0, count),
      start: this.start.subarray(0, count),
      length: this.length.subarray(0, count),
      weight: this.weight?.subarray(0, count),
      block: this.block?.subarray(0, count),
    };
  }

  private widen(start: number, length: number): void {
    if (start >= 2 ** 32 && this.start instanceof Uint32Array) this.start = new Float64Array(this.start);
    if (length >= 2 ** 32 && this.length instanceof Uint32Array) this.length = new Float64Array(this.length);
  }

  private grow(): void {
    this.file = doubled(this.file);
    this.start = doubled(this.start);
    this.length = doubled(this.length);
    this.weight &&= doubled(this.weight);
    this.block &&= doubled(this.block);
  }
}

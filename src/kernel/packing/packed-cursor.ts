import { FILE, LENGTH, PIECE_DOUBLES, PIECE_WORDS, pieceWords, START, type PackedColumns } from "./layout.js";

/** Steps through packed splits in task order. */
export class PackedCursor {
  length = 0;
  partCount = 0;
  private position = 0;
  private firstPart = 0;
  private place = 0;
  private readonly words: Int32Array;

  constructor(private readonly packed: PackedColumns) {
    this.words = pieceWords(packed.pieces.array);
  }

  next(): boolean {
    const { order, firstPart, splitLength, splitPlace } = this.packed;
    if (this.position === order.length) return false;
    const split = order.array[this.position++];
    this.length = splitLength.array[split];
    this.firstPart = firstPart.array[split];
    this.partCount = firstPart.array[split + 1] - this.firstPart;
    this.place = splitPlace.array[split];
    return true;
  }

  partFile(part: number): number {
    return this.words[this.piece(part) * PIECE_WORDS + FILE];
  }

  partStart(part: number): number {
    return this.packed.pieces.array[this.piece(part) * PIECE_DOUBLES + START];
  }

  partLength(part: number): number {
    return this.packed.pieces.array[this.piece(part) * PIECE_DOUBLES + LENGTH];
  }

  locate(): number {
    const placeStart = this.packed.placeStart.array;
    return placeStart[this.place + 1] - placeStart[this.place];
  }

  hostId(index: number): number {
    return this.packed.placeHosts.array[this.packed.placeStart.array[this.place] + index];
  }

  hostIsCached(): boolean {
    return false;
  }

  private piece(part: number): number {
    return this.packed.parts.array[this.firstPart + part];
  }
}

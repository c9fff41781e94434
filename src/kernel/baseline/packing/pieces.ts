import { NODE_MASK, type SelectedColumns } from "../../columns.js";
import {
  FILE,
  FIRST_REPLICA,
  LENGTH,
  NONE,
  OWNER,
  PIECE_DOUBLES,
  PIECE_WORDS,
  pieceWords,
  REPLICA_LIMIT,
  START,
} from "../../packing/layout.js";

/** Writes pieces one after another, or only counts them. */
export class PieceWriter {
  count = 0;
  /** How many entries `listPieces` makes of them. */
  entries = 0;
  private readonly firstReplica: Uint32Array;
  private readonly words: Int32Array;

  constructor(
    columns: SelectedColumns,
    private readonly pieces: Float64Array,
    private readonly onlyCount: boolean,
    private readonly maxLength: number = Infinity,
  ) {
    this.firstReplica = columns.firstReplica.array;
    this.words = pieceWords(pieces);
  }

  set(index: number, file: number, start: number, length: number, block: number): void {
    const { pieces, words, firstReplica } = this;
    pieces[index * PIECE_DOUBLES + LENGTH] = length;
    pieces[index * PIECE_DOUBLES + START] = start;
    const at = index * PIECE_WORDS;
    words[at + FILE] = file;
    words[at + FIRST_REPLICA] = block === NONE ? 0 : firstReplica[block];
    words[at + REPLICA_LIMIT] = block === NONE ? 0 : firstReplica[block + 1];
    words[at + OWNER] = NONE;
  }

  add(file: number, start: number, length: number, block: number): void {
    if (this.onlyCount) this.tally(1, block);
    else this.set(this.count++, file, start, length, block);
  }

  cutBlock(file: number, start: number, end: number, block: number): void {
    if (this.onlyCount) return this.tally(this.piecesIn(end - start), block);
    const { maxLength } = this;
    do {
      const left = end - start;
      const length = left <= maxLength ? left : left < 2 * maxLength ? Math.floor(left / 2) : maxLength;
      this.set(this.count++, file, start, length, block);
      start += length;
    } while (start < end);
  }

  cutUnlocated(file: number, start: number, end: number, size: number): void {
    if (this.onlyCount) {
      const whole = Math.floor((end - start) / size);
      this.tally(whole * this.piecesIn(size), NONE);
      start += whole * size;
    }
    for (; start < end; start += size) this.cutBlock(file, start, Math.min(start + size, end), NONE);
  }

  private piecesIn(length: number): number {
    return length <= this.maxLength ? 1 : Math.ceil(length / this.maxLength);
  }

  private tally(added: number, block: number): void {
    this.count += added;
    this.entries +=
      added * (block === NONE ? 1 : this.firstReplica[block + 1] - this.firstReplica[block] || 1);
  }
}

/**
 * Cuts every block into pieces of at most `maxLength`; an unsplittable or empty file is one piece. Bytes that
 * no block covers count as hostless blocks of the file's block size. With `trustBlocks`, as in Hadoop, blocks
 * that are empty or pass the file's length are taken as listed.
 *
 * With `onlyCount` it writes none, and finds by arithmetic the two `totals`: the number of pieces, and of entries
 * that `listPieces` makes of them.
 */
export function cutBlocks(
  columns: SelectedColumns,
  files: number,
  unsplittable: Uint8Array,
  maxLength: number,
  trustBlocks: boolean,
  pieces: Float64Array,
  onlyCount: boolean,
  totals: Float64Array,
): void {
  const { rows } = columns;
  const fileLength = columns.fileLength.array;
  const firstBlock = columns.firstBlock.array;
  const blockEnd = columns.blockEnd.array;
  const writer = new PieceWriter(columns, pieces, onlyCount, maxLength);
  for (let file = 0; file < files; file++) {
    const row = rows ? rows[file] : file;
    const length = fileLength[row];
    const first = firstBlock[row];
    const limit = firstBlock[row + 1];
    if (unsplittable[file] !== 0 || (length === 0 && (first === limit || !trustBlocks))) {
      writer.add(file, 0, length, first < limit ? first : NONE);
      continue;
    }
    let start = 0;
    for (let block = first; block < limit; block++) {
      const end = trustBlocks ? blockEnd[block] : Math.min(blockEnd[block], length);
      if (trustBlocks || end > start) writer.cutBlock(file, start, end, block);
      start = end;
    }
    if (start < length) writer.cutUnlocated(file, start, length, columns.blockSize.array[row] || length);
  }
  totals[0] = writer.count;
  totals[1] = writer.entries;
}

/**
 * Enters each piece that has no owner in the list of every node that holds it, in the order of `sequence`.
 * `listStart` needs two more elements than there are lists.
 */
export function listPieces(
  columns: SelectedColumns,
  pieces: Float64Array,
  sequence: Uint32Array,
  total: number,
  listOfNode: Uint32Array,
  hostlessList: number,
  listCount: number,
  listStart: Uint32Array,
  listed: Uint32Array,
): void {
  const replicas = columns.replicas.array;
  const words = pieceWords(pieces);
  listStart.fill(0, 0, listCount + 2);
  for (let at = 0; at < total * PIECE_WORDS; at += PIECE_WORDS) {
    if (words[at + OWNER] !== NONE) continue;
    const limit = words[at + REPLICA_LIMIT];
    let replica = words[at + FIRST_REPLICA];
    if (replica === limit) listStart[hostlessList + 2]++;
    for (; replica < limit; replica++) listStart[listOfNode[replicas[replica] & NODE_MASK] + 2]++;
  }
  for (let list = 2; list < listCount + 2; list++) listStart[list] += listStart[list - 1];
  for (let position = 0; position < total; position++) {
    const piece = sequence[position];
    const at = piece * PIECE_WORDS;
    if (words[at + OWNER] !== NONE) continue;
    const limit = words[at + REPLICA_LIMIT];
    let replica = words[at + FIRST_REPLICA];
    if (replica === limit) listed[listStart[hostlessList + 1]++] = piece;
    for (; replica < limit; replica++)
      listed[listStart[listOfNode[replicas[replica] & NODE_MASK] + 1]++] = piece;
  }
}

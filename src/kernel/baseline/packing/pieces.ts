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

export type PieceSetter = (index: number, file: number, start: number, length: number, block: number) => void;

export function pieceSetter(columns: SelectedColumns, pieces: Float64Array): PieceSetter {
  const firstReplica = columns.firstReplica.array;
  const words = pieceWords(pieces);
  return (index, file, start, length, block) => {
    pieces[index * PIECE_DOUBLES + LENGTH] = length;
    pieces[index * PIECE_DOUBLES + START] = start;
    const at = index * PIECE_WORDS;
    words[at + FILE] = file;
    words[at + FIRST_REPLICA] = block === NONE ? 0 : firstReplica[block];
    words[at + REPLICA_LIMIT] = block === NONE ? 0 : firstReplica[block + 1];
    words[at + OWNER] = NONE;
  };
}

/**
 * Cuts every block into pieces of at most `maxLength`; an unsplittable or empty file is one piece. Bytes that
 * no block covers count as hostless blocks of the file's block size. With `trustBlocks`, as in Hadoop, blocks
 * that are empty or pass the file's length are taken as listed.
 *
 * `totals` gets the number of pieces, and of entries that `listPieces` makes of them. `onlyCount` finds both
 * by arithmetic.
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
  const firstReplica = columns.firstReplica.array;
  const setPiece = pieceSetter(columns, pieces);
  totals.fill(0);

  const tally = (added: number, block: number): void => {
    totals[0] += added;
    totals[1] += added * (block === NONE ? 1 : Math.max(firstReplica[block + 1] - firstReplica[block], 1));
  };
  const piecesIn = (length: number): number => (length <= maxLength ? 1 : Math.ceil(length / maxLength));
  const addPiece = (file: number, start: number, length: number, block: number): void => {
    if (!onlyCount) setPiece(totals[0] | 0, file, start, length, block);
    tally(1, block);
  };
  const cutBlock = (file: number, start: number, end: number, block: number): void => {
    if (onlyCount) return tally(piecesIn(end - start), block);
    do {
      const left = end - start;
      const length =
        left > maxLength && left < 2 * maxLength ? Math.floor(left / 2) : Math.min(maxLength, left);
      addPiece(file, start, length, block);
      start += length;
    } while (start < end);
  };
  const cutUnlocated = (file: number, start: number, end: number): void => {
    const size = columns.blockSize.array[rows ? rows[file] : file] || end;
    if (onlyCount) {
      const whole = Math.floor((end - start) / size);
      tally(whole * piecesIn(size), NONE);
      start += whole * size;
    }
    for (; start < end; start += size) cutBlock(file, start, Math.min(start + size, end), NONE);
  };

  for (let file = 0; file < files; file++) {
    const row = rows ? rows[file] : file;
    const length = fileLength[row];
    const first = firstBlock[row];
    const limit = firstBlock[row + 1];
    if (unsplittable[file] !== 0 || (length === 0 && (first === limit || !trustBlocks))) {
      addPiece(file, 0, length, first < limit ? first : NONE);
      continue;
    }
    let start = 0;
    for (let block = first; block < limit; block++) {
      const end = trustBlocks ? blockEnd[block] : Math.min(blockEnd[block], length);
      if (trustBlocks || end > start) cutBlock(file, start, end, block);
      start = end;
    }
    if (start < length) cutUnlocated(file, start, length);
  }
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

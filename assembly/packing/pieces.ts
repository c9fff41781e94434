import { blockEnd, blockSize, fileLength, firstBlock, firstReplica, NODE_MASK, replicas } from "../inventory";
import { rowOf } from "../inventory";
import { f64At, u32At } from "../memory";
import { F64s, NONE, Pieces, U32s } from "./columns";

// The cut under way. With no `pieces` to fill, it only counts.
let pieces: Pieces = changetype<Pieces>(0);
let counting = false;
let maxLength: f64 = 0;
let count: f64 = 0;
let entries: f64 = 0;

export function setPiece(into: Pieces, index: u32, file: u32, start: f64, length: f64, block: u32): void {
  const piece = into[index];
  piece.length = length;
  piece.start = start;
  piece.file = file;
  piece.firstReplica = block == NONE ? 0 : u32At(firstReplica, block);
  piece.replicaLimit = block == NONE ? 0 : u32At(firstReplica, block + 1);
  piece.owner = NONE;
}

function tally(added: f64, block: u32): void {
  const copies = block == NONE ? 0 : u32At(firstReplica, block + 1) - u32At(firstReplica, block);
  count += added;
  entries += added * <f64>max(copies, 1);
}

function piecesIn(length: f64): f64 {
  return length <= maxLength ? 1 : ceil(length / maxLength);
}

function addPiece(file: u32, start: f64, length: f64, block: u32): void {
  if (!counting) setPiece(pieces, <u32>count, file, start, length, block);
  tally(1, block);
}

/** Hadoop halves the last two pieces of a block rather than leave a sliver. */
function cutBlock(file: u32, start: f64, end: f64, block: u32): void {
  if (counting) return tally(piecesIn(end - start), block);
  do {
    const left = end - start;
    const length = left > maxLength && left < 2 * maxLength ? floor(left / 2) : min(maxLength, left);
    addPiece(file, start, length, block);
    start += length;
  } while (start < end);
}

function cutUnlocated(file: u32, start: f64, end: f64): void {
  const listed = f64At(blockSize, rowOf(file));
  const size = listed > 0 ? listed : end;
  if (counting) {
    const whole = floor((end - start) / size);
    tally(whole * piecesIn(size), NONE);
    start += whole * size;
  }
  for (; start < end; start += size) cutBlock(file, start, min(start + size, end), NONE);
}

export function cutBlocks(
  files: u32,
  unsplittable: usize,
  most: f64,
  trustBlocks: bool,
  into: Pieces,
  onlyCount: bool,
  totals: F64s,
): void {
  pieces = into;
  counting = onlyCount;
  maxLength = most;
  count = entries = 0;
  for (let file: u32 = 0; file < files; file++) {
    const row = rowOf(file);
    const length = f64At(fileLength, row);
    const first = u32At(firstBlock, row);
    const limit = u32At(firstBlock, row + 1);
    if (load<u8>(unsplittable + file) != 0 || (length == 0 && (first == limit || !trustBlocks))) {
      addPiece(file, 0, length, first < limit ? first : NONE);
      continue;
    }
    let start: f64 = 0;
    for (let block = first; block < limit; block++) {
      const end = trustBlocks ? f64At(blockEnd, block) : min(f64At(blockEnd, block), length);
      if (trustBlocks || end > start) cutBlock(file, start, end, block);
      start = end;
    }
    if (start < length) cutUnlocated(file, start, length);
  }
  totals[0] = count;
  totals[1] = entries;
}

export function nodeOf(replica: u32): u32 {
  return u32At(replicas, replica) & NODE_MASK;
}

export function listPieces(
  all: Pieces,
  sequence: U32s,
  total: u32,
  listOfNode: U32s,
  hostlessList: u32,
  listCount: u32,
  listStart: U32s,
  listed: U32s,
): void {
  // Sizes are counted two places up, so that filling moves each list's start into its own place.
  for (let list: u32 = 0; list < listCount + 2; list++) listStart[list] = 0;
  for (let index: u32 = 0; index < total; index++) {
    const piece = all[index];
    if (piece.owner != NONE) continue;
    if (piece.firstReplica == piece.replicaLimit) listStart[hostlessList + 2] += 1;
    for (let replica = piece.firstReplica; replica < piece.replicaLimit; replica++) {
      const slot = listOfNode[nodeOf(replica)] + 2;
      listStart[slot] += 1;
    }
  }
  for (let list: u32 = 2; list < listCount + 2; list++) listStart[list] += listStart[list - 1];
  for (let at: u32 = 0; at < total; at++) {
    const index = sequence[at];
    const piece = all[index];
    if (piece.owner != NONE) continue;
    if (piece.firstReplica == piece.replicaLimit) append(listStart, listed, hostlessList, index);
    for (let replica = piece.firstReplica; replica < piece.replicaLimit; replica++) {
      append(listStart, listed, listOfNode[nodeOf(replica)], index);
    }
  }
}

export function append(listStart: U32s, listed: U32s, list: u32, index: u32): void {
  const at = listStart[list + 1];
  listed[at] = index;
  listStart[list + 1] = at + 1;
}

import { blockEnd, fileLength, findBlock, firstBlock, rowOf } from "../inventory";
import { f64At, u32At } from "../memory";
import { NONE, Pieces, U32s } from "./columns";
import { setPiece } from "./pieces";

function mostOverlapping(row: u32, start: f64, end: f64): u32 {
  const limit = u32At(firstBlock, row + 1);
  let best = NONE;
  let most: f64 = 0;
  for (let block = findBlock(u32At(firstBlock, row), limit, start); block < limit && start < end; block++) {
    const overlap = min(f64At(blockEnd, block), end) - start;
    if (overlap > most) {
      best = block;
      most = overlap;
    }
    start += overlap;
  }
  return best;
}

export function cutFiles(
  files: u32,
  unsplittable: usize,
  splitSize: f64,
  pieces: Pieces,
  onlyCount: bool,
): f64 {
  let count: f64 = 0;
  for (let file: u32 = 0; file < files; file++) {
    const length = f64At(fileLength, rowOf(file));
    if (length == 0) continue;
    const size = load<u8>(unsplittable + file) != 0 ? length : splitSize;
    if (onlyCount) count += ceil(length / size);
    else {
      for (let start: f64 = 0; start < length; start += size) {
        const end = min(start + size, length);
        setPiece(pieces, <u32>count, file, start, end - start, mostOverlapping(rowOf(file), start, end));
        count += 1;
      }
    }
  }
  return count;
}

export function fillPartitions(
  pieces: Pieces,
  parts: U32s,
  total: u32,
  splitSize: f64,
  openCost: f64,
  firstPart: U32s,
): u32 {
  let partitions: u32 = 0;
  let size: f64 = Infinity;
  for (let part: u32 = 0; part < total; part++) {
    const length = pieces[parts[part]].length;
    if (size + length > splitSize) {
      firstPart[partitions++] = part;
      size = 0;
    }
    size += length + openCost;
  }
  firstPart[partitions] = total;
  return partitions;
}

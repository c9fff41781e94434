import { findBlock, type SelectedColumns } from "../../columns.js";
import { LENGTH, NONE, PIECE_DOUBLES } from "../../packing/layout.js";
import { PieceWriter } from "./pieces.js";

/** Cuts files every `splitSize` bytes, whatever their blocks. A piece lies where the block that holds most of it does. */
export function cutFiles(
  columns: SelectedColumns,
  files: number,
  unsplittable: Uint8Array,
  splitSize: number,
  pieces: Float64Array,
  onlyCount: boolean,
): number {
  const { rows } = columns;
  const fileLength = columns.fileLength.array;
  const firstBlock = columns.firstBlock.array;
  const blockEnd = columns.blockEnd.array;
  const writer = new PieceWriter(columns, pieces, onlyCount);
  const mostOverlapping = (row: number, start: number, end: number): number => {
    const limit = firstBlock[row + 1];
    let best = NONE;
    let most = 0;
    for (
      let block = findBlock(blockEnd, firstBlock[row], limit, start);
      block < limit && start < end;
      block++
    ) {
      const overlap = Math.min(blockEnd[block], end) - start;
      if (overlap > most) {
        best = block;
        most = overlap;
      }
      start += overlap;
    }
    return best;
  };

  let count = 0;
  for (let file = 0; file < files; file++) {
    const row = rows ? rows[file] : file;
    const length = fileLength[row];
    if (length === 0) continue;
    const size = unsplittable[file] !== 0 ? length : splitSize;
    if (onlyCount) count += Math.ceil(length / size);
    else {
      for (let start = 0; start < length; start += size) {
        const end = Math.min(start + size, length);
        writer.set(count++, file, start, end - start, mostOverlapping(row, start, end));
      }
    }
  }
  return count;
}

/** A partition closes when the next part would take it past `splitSize`. Returns how many there are. */
export function fillPartitions(
  _columns: SelectedColumns,
  pieces: Float64Array,
  parts: Uint32Array,
  total: number,
  splitSize: number,
  openCost: number,
  firstPart: Uint32Array,
): number {
  let partitions = 0;
  let size = Infinity;
  for (let part = 0; part < total; part++) {
    const length = pieces[parts[part] * PIECE_DOUBLES + LENGTH];
    if (size + length > splitSize) {
      firstPart[partitions++] = part;
      size = 0;
    }
    size += length + openCost;
  }
  firstPart[partitions] = total;
  return partitions;
}

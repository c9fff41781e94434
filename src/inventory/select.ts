import type { Column, NumberArray } from "../kernel/arena.js";
import { Inventory } from "./inventory.js";

/** An inventory of the given rows, in that order; the source itself if they are all of its rows. */
export function selectRows(source: Inventory, rows: ArrayLike<number>): Inventory {
  if (isIdentity(rows, source.fileCount)) return source;
  const selected = new Inventory();
  selected.notes.push(...source.notes);
  for (let node = 0; node < source.nodes.count; node++) {
    selected.nodes.intern(source.nodes.host(node), source.nodes.rack(node), source.nodes.addresses[node]);
  }
  const from = source.columns;
  const to = selected.columns;
  const pathStart = from.pathStart.array;
  const firstBlock = from.firstBlock.array;
  const firstReplica = from.firstReplica.array;

  let pathBytes = 0;
  let blocks = 0;
  let replicas = 0;
  for (let index = 0; index < rows.length; index++) {
    const row = rows[index];
    pathBytes += pathStart[row + 1] - pathStart[row];
    blocks += firstBlock[row + 1] - firstBlock[row];
    replicas += firstReplica[firstBlock[row + 1]] - firstReplica[firstBlock[row]];
  }
  to.replicas.reserve(replicas);
  to.blockEnd.reserve(blocks);
  to.firstReplica.reserve(blocks);
  to.pathBytes.reserve(pathBytes);
  for (const column of [to.pathStart, to.fileLength, to.blockSize, to.firstBlock, to.fileFlags]) {
    column.reserve(rows.length);
  }

  for (let index = 0; index < rows.length; index++) {
    const row = rows[index];
    const start = firstBlock[row];
    const end = firstBlock[row + 1];
    const shift = to.replicas.length - firstReplica[start];
    for (let block = start; block < end; block++) to.firstReplica.push(firstReplica[block + 1] + shift);
    copyRange(from.replicas, firstReplica[start], firstReplica[end], to.replicas);
    copyRange(from.blockEnd, start, end, to.blockEnd);
    copyRange(from.pathBytes, pathStart[row], pathStart[row + 1], to.pathBytes);
    selected.addFileWithPendingPath(source.length(row), source.blockSize(row), from.fileFlags.array[row]);
  }
  return selected;
}

function isIdentity(rows: ArrayLike<number>, count: number): boolean {
  if (rows.length !== count) return false;
  for (let index = 0; index < count; index++) if (rows[index] !== index) return false;
  return true;
}

function copyRange<T extends NumberArray>(from: Column<T>, start: number, end: number, to: Column<T>): void {
  // A view costs about as much as copying this many elements one by one.
  if (end - start > 24) to.append(from.array.subarray(start, end));
  else for (let index = start; index < end; index++) to.push(from.array[index]);
}

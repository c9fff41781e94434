import { isUtf8 } from "node:buffer";
import { NODE_MASK, type InventoryColumns } from "../kernel/columns.js";
import type { ColumnName } from "./snapshot-format.js";

// The planners index and divide without checking, so a snapshot must prove all that they take for granted.
// A checksum cannot: whoever crafts a file can also sum it.

/** Says whether elements [from, to) of a column are sound. It is called for each slice in turn. */
type Check = (from: number, to: number) => boolean;

export function checksFor(columns: InventoryColumns): Record<ColumnName, Check> {
  const {
    fileFlags,
    fileLength,
    blockSize,
    pathStart,
    pathBytes,
    firstBlock,
    blockEnd,
    firstReplica,
    replicas,
  } = columns;
  return {
    fileFlags: (from, to) => allBelow(fileFlags.array, from, to, 0xff, 16),
    fileLength: (from, to) => areSizes(fileLength.array, from, to),
    blockSize: (from, to) => areSizes(blockSize.array, from, to),
    pathStart: (from, to) => areStarts(pathStart.view(), from, to, pathBytes.length, 1),
    pathBytes: (_, to) => to < pathBytes.length || isUtf8(pathBytes.view()),
    firstBlock: (from, to) => areStarts(firstBlock.view(), from, to, blockEnd.length, 0),
    blockEnd: blocksCoverFiles(columns),
    firstReplica: (from, to) => areStarts(firstReplica.view(), from, to, replicas.length, 0),
    replicas: (from, to) => allBelow(replicas.array, from, to, NODE_MASK, columns.nodeHost.length),
  };
}

function allBelow(
  values: Uint8Array | Uint32Array,
  from: number,
  to: number,
  mask: number,
  limit: number,
): boolean {
  for (let index = from; index < to; index++) if ((values[index] & mask) >= limit) return false;
  return true;
}

function isSize(value: number): boolean {
  // Minus zero equals zero, but its bits sort elsewhere.
  return value > 0 ? value <= Number.MAX_SAFE_INTEGER && Math.floor(value) === value : Object.is(value, 0);
}

function areSizes(values: Float64Array, from: number, to: number): boolean {
  for (let index = from; index < to; index++) if (!isSize(values[index])) return false;
  return true;
}

function areStarts(starts: Uint32Array, from: number, to: number, total: number, leastStep: number): boolean {
  for (let index = Math.max(from, 1); index < to; index++) {
    if (starts[index] < starts[index - 1] + leastStep) return false;
  }
  return starts[0] === 0 && (to < starts.length || starts[to - 1] === total);
}

function blocksCoverFiles(columns: InventoryColumns): Check {
  let nextFile = 0;
  return (_, to) => {
    const lengths = columns.fileLength.view();
    const firstBlock = columns.firstBlock.array;
    const blockEnd = columns.blockEnd.array;
    let file = nextFile;
    for (; file < lengths.length && firstBlock[file + 1] <= to; file++) {
      const limit = firstBlock[file + 1];
      let end = 0;
      for (let block = firstBlock[file]; block < limit; end = blockEnd[block++]) {
        if (blockEnd[block] < end || !isSize(blockEnd[block])) return false;
      }
      // The last block of a file being written may run past the length that the NameNode knows.
      if (end < lengths[file] && limit > firstBlock[file]) return false;
    }
    nextFile = file;
    return true;
  };
}

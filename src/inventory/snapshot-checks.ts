import { isUtf8 } from "node:buffer";
import type { Column } from "../kernel/arena.js";
import type { ColumnChecks } from "../kernel/column-checks.js";
import { NODE_MASK, type InventoryColumns } from "../kernel/columns.js";
import type { ColumnName } from "./snapshot-format.js";

// The planners index and divide without checking, so a snapshot must prove all that they take for granted.
// A checksum cannot: whoever crafts a file can also sum it.

/** Says whether elements [from, to) of a column are sound. It is called for each slice in turn. */
type Check = (from: number, to: number) => boolean;

export function checksFor(columns: InventoryColumns, checks: ColumnChecks): Record<ColumnName, Check> {
  const { fileLength, blockSize, pathStart, pathBytes, firstBlock, blockEnd, firstReplica, replicas } =
    columns;
  const startsInto =
    (starts: Column<Uint32Array>, total: number, noneEmpty: boolean = false): Check =>
    (from, to) =>
      starts.array[0] === 0 &&
      checks.noneFall(starts, from, to, noneEmpty) &&
      (to < starts.length || starts.array[to - 1] === total);
  return {
    // Bits that have no meaning yet are never read.
    fileFlags: () => true,
    fileLength: (from, to) => checks.areSizes(fileLength, from, to),
    blockSize: (from, to) => checks.areSizes(blockSize, from, to),
    pathStart: startsInto(pathStart, pathBytes.length, true),
    pathBytes: (_, to) => to < pathBytes.length || isUtf8(pathBytes.view()),
    firstBlock: startsInto(firstBlock, blockEnd.length),
    blockEnd: (from, to) =>
      checks.areSizes(blockEnd, from, to) &&
      (to < blockEnd.length || checks.blocksCover(fileLength, firstBlock, blockEnd, 0, fileLength.length)),
    firstReplica: startsInto(firstReplica, replicas.length),
    replicas: (from, to) => checks.allBelow(replicas, from, to, NODE_MASK, columns.nodeHost.length),
  };
}

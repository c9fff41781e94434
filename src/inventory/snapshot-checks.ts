// The planners index and divide without checking, so a snapshot must prove all that they take for granted.
// A checksum cannot: whoever crafts a file can also sum it.
import { isUtf8 } from "node:buffer";
import type { AnyColumn, Column } from "../core/kernel/arena.js";
import * as twins from "../core/kernel/baseline/column-checks.js";
import { areBlocksSound, replicaLimit } from "../core/kernel/blocks.js";
import { isInUse, type Segment } from "../core/kernel/columns.js";
import { FIELDS, type ValueCheck } from "../core/kernel/schema.js";
import { Workspace, type Kernel } from "../core/kernel/workspace.js";
import { NONE, type DirectoryTable } from "../core/inventory/directory-table.js";

const SLASH = 0x2f;

/** The name of the first column that cannot be right, if there is one. */
export function unsoundColumn(columns: Segment, owners: number): string | undefined {
  const prefixes = columns.prefixStart.length - 1;
  const { kernel } = new Workspace({ columns, first: 0, count: 0 });
  const areBelow = (values: AnyColumn, limit: number): boolean =>
    kernel.areBelow(values, values.length, values.type.BYTES_PER_ELEMENT, limit) === 1;
  const checks: Record<ValueCheck, (values: AnyColumn) => boolean> = {
    any: () => true,
    size: (values) => areSizes(values as Column<Float64Array>, kernel),
    number: (values) => areNumbers(values.view() as Float64Array),
    text: (values) => isUtf8(values.view()),
    prefix: (values) => areBelow(values, prefixes),
    owner: (values) => areBelow(values, owners),
    replica: (values) => areBelow(values, replicaLimit(columns.nodes.hostOf.length)),
  };
  for (const field of FIELDS) {
    const { name, starts, per, check } = field;
    const values = columns[name];
    const rows = per ? prefixes : columns.fileLength.length;
    if (!isInUse(columns, field) && values.length === 0) continue;
    if (starts && !areStarts(columns[starts], rows, values.length, kernel)) return starts;
    if ((!starts && values.length !== rows) || !checks[check](values)) return name;
  }
  if (!endInSlashes(columns.prefixBytes.array, columns.prefixStart.view())) return "prefixBytes";
  return areBlocksSound(columns) ? undefined : "blockList";
}

/** For columns that are plain arrays, whatever the engine. */
const PLAIN: Pick<Kernel, "neverFall" | "areSizes"> = {
  neverFall: ({ array }, count) => twins.neverFall(undefined, array, count),
  areSizes: ({ array }, count) => twins.areSizes(undefined, array, count),
};

/** Whether they rise from 0 to `end`, with one more element than there are rows. */
export function areStarts(
  starts: Column<Uint32Array | Int32Array>,
  rows: number,
  end: number,
  kernel: typeof PLAIN = PLAIN,
): boolean {
  const { array, length } = starts;
  return (
    length === rows + 1 && array[0] === 0 && array[rows] === end && kernel.neverFall(starts, length) === 1
  );
}

export function areSizes(values: Column<Float64Array>, kernel: typeof PLAIN = PLAIN): boolean {
  return kernel.areSizes(values, values.length) === 1;
}

function areNumbers(values: Float64Array): boolean {
  for (let index = 0; index < values.length; index++) if (Math.abs(values[index]) === Infinity) return false;
  return true;
}

function endInSlashes(bytes: Uint8Array, starts: Uint32Array): boolean {
  for (let index = 1; index < starts.length; index++)
    if (starts[index] > starts[index - 1] && bytes[starts[index] - 1] !== SLASH) return false;
  return true;
}

/**
 * Gives a table whose stored columns have been read its parents and roots. False unless its links make a tree in
 * which each directory, and each of so many files, stands at most once.
 */
export function settleParents(table: DirectoryTable, holders: Int32Array, files: number): boolean {
  const count = table.nameStart.length - 1;
  const [starts, ends] = [table.entries.starts.view(), table.entries.ends.view()];
  if (count < Math.min(1, files) || starts.length !== holders.length || ends.length !== holders.length)
    return false;
  if (!areStarts(table.nameStart, count, table.names.length) || !isUtf8(table.names.view())) return false;
  const parents = table.parents.resize(count).array;
  let directories = 0;
  const addRoots = (limit: number): void => {
    while (directories < limit) parents[directories++] = NONE;
  };
  for (let link = 0, file = 0; link < holders.length; link++) {
    const start = starts[link];
    const holder = holders[link];
    if (holder < 0 || holder >= count) return false;
    if (start >= 0) {
      if (start < file || ends[link] <= start || (file = ends[link]) > files) return false;
      continue;
    }
    if (~start < directories || ~start >= count || holder >= ~start || ends[link] !== start + 1) return false;
    if (~start > directories) addRoots(~start);
    parents[directories++] = holder;
  }
  addRoots(count);
  for (let root = -1; (root = parents.indexOf(NONE, root + 1)) >= 0;) table.roots.push(root);
  return true;
}

import type { SelectedColumns } from "../columns.js";

// The twin of assembly/column-checks.ts: checks on elements [from, to) of columns that come from outside.

/** Whether each, under `mask`, is below `limit`. */
export function allBelow(
  _: SelectedColumns,
  values: Uint32Array,
  from: number,
  to: number,
  mask: number,
  limit: number,
): boolean {
  for (let index = from; index < to; index++) if ((values[index] & mask) >>> 0 >= limit) return false;
  return true;
}

/** Whether each is at least the one before it or, `strictly`, more. */
export function noneFall(
  _: SelectedColumns,
  values: Uint32Array,
  from: number,
  to: number,
  strictly: boolean,
): boolean {
  const leastStep = Number(strictly);
  for (let index = Math.max(from, 1); index < to; index++) {
    if (values[index] < values[index - 1] + leastStep) return false;
  }
  return true;
}

/** Whether each is a whole number from 0 to 2^53 - 1. Minus zero is not: its bits sort elsewhere. */
export function areSizes(_: SelectedColumns, values: Float64Array, from: number, to: number): boolean {
  for (let index = from; index < to; index++) {
    const value = values[index];
    if (!(value > 0 ? Number.isSafeInteger(value) : Object.is(value, 0))) return false;
  }
  return true;
}

/**
 * Whether the blocks of each file that has any are in order and reach its length. They may run past it,
 * as those of a file being written do. `firstBlock` must have been checked already.
 */
export function blocksCover(
  _: SelectedColumns,
  fileLength: Float64Array,
  firstBlock: Uint32Array,
  ends: Float64Array,
  from: number,
  to: number,
): boolean {
  for (let file = from; file < to; file++) {
    const first = firstBlock[file];
    const limit = firstBlock[file + 1];
    if (first === limit) continue;
    for (let block = first + 1; block < limit; block++) if (ends[block] < ends[block - 1]) return false;
    if (ends[limit - 1] < fileLength[file]) return false;
  }
  return true;
}

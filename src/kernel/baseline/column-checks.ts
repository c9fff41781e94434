import type { ColumnChecks } from "../column-checks.js";

// The twin of assembly/column-checks.ts.

export const allBelow: ColumnChecks["allBelow"] = ({ array }, from, to, mask, limit) => {
  for (let index = from; index < to; index++) if ((array[index] & mask) >>> 0 >= limit) return false;
  return true;
};

export const noneFall: ColumnChecks["noneFall"] = ({ array }, from, to, strictly) => {
  const leastStep = Number(strictly);
  for (let index = Math.max(from, 1); index < to; index++) {
    if (array[index] < array[index - 1] + leastStep) return false;
  }
  return true;
};

export const areSizes: ColumnChecks["areSizes"] = ({ array }, from, to) => {
  for (let index = from; index < to; index++) {
    const value = array[index];
    if (!(value > 0 ? Number.isSafeInteger(value) : Object.is(value, 0))) return false;
  }
  return true;
};

export const blocksCover: ColumnChecks["blocksCover"] = (
  fileLength,
  firstBlock,
  { array: ends },
  from,
  to,
) => {
  for (let file = from; file < to; file++) {
    const first = firstBlock.array[file];
    const limit = firstBlock.array[file + 1];
    if (first === limit) continue;
    for (let block = first + 1; block < limit; block++) if (ends[block] < ends[block - 1]) return false;
    if (ends[limit - 1] < fileLength.array[file]) return false;
  }
  return true;
};

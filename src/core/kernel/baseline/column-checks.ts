import type { NumberArray } from "../arena.js";

// The twin of assembly/column-checks.ts. Each looks at the first `count` values, and returns 1 for yes.

/** For whole numbers of `width` bytes, which is 2 or 4. */
export function areBelow(
  _: unknown,
  values: NumberArray,
  count: number,
  _width: number,
  limit: number,
): number {
  for (let index = 0; index < count; index++) if (values[index] >= limit) return 0;
  return 1;
}

export function neverFall(_: unknown, values: Uint32Array | Int32Array, count: number): number {
  for (let index = 1; index < count; index++) if (values[index - 1] > values[index]) return 0;
  return 1;
}

/** Whether each is a whole number from 0 to 2^53 - 1. Minus zero is not: its bits sort elsewhere. */
export function areSizes(_: unknown, values: Float64Array, count: number): number {
  for (let index = 0; index < count; index++) {
    const value = values[index];
    if (!(value > 0 ? value < 2 ** 53 && Math.floor(value) === value : Object.is(value, 0))) return 0;
  }
  return 1;
}

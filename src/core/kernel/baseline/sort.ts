import type { Stretch } from "../columns.js";

// The twin of assembly/sort.ts. An item is two elements: its row, then 32 bits of its key.

const DIGIT_BITS = 11;
const TABLE = 1 << DIGIT_BITS;
const HIGH_WORD = 2 ** -32;

/** Fills `order` with the rows by descending key, stably. `scratch` takes 4 elements a row, and `counts` 3 x 2,048. */
export function sortDescending(
  _: Stretch,
  keys: Float64Array,
  stride: number,
  rows: number,
  order: Uint32Array,
  scratch: Int32Array,
  counts: Int32Array,
): void {
  if (rows === 0) return;
  const firstLow = keys[0] | 0;
  const firstHigh = (keys[0] * HIGH_WORD) | 0;
  let varyingLow = 0;
  let varyingHigh = 0;
  let previous = keys[0];
  let rises = 0;
  for (let row = 0; row < rows; row++) {
    const key = keys[row * stride];
    varyingLow |= key ^ firstLow;
    varyingHigh |= (key * HIGH_WORD) ^ firstHigh;
    rises |= +(key > previous);
    previous = key;
    scratch[2 * row] = row;
    scratch[2 * row + 1] = ~key;
  }
  let items = 0;
  if (rises !== 0) {
    items = sortItems(scratch, items, rows, varyingLow, counts);
    if (varyingHigh !== 0) {
      for (let at = items, end = items + 2 * rows; at < end; at += 2) {
        scratch[at + 1] = ~(keys[scratch[at] * stride] * HIGH_WORD);
      }
      items = sortItems(scratch, items, rows, varyingHigh, counts);
    }
  }
  for (let index = 0; index < rows; index++) order[index] = scratch[items + 2 * index];
}

/** `items` is the half of `scratch` that holds the items; returns the half that holds them afterwards. */
function sortItems(
  scratch: Int32Array,
  items: number,
  rows: number,
  varying: number,
  counts: Int32Array,
): number {
  if (varying === 0) return items;
  const lowest = 31 - Math.clz32(varying & -varying);
  const bits = 32 - Math.clz32(varying) - lowest;
  const passes = Math.ceil(bits / DIGIT_BITS);
  const width = Math.ceil(bits / passes);
  const mask = (1 << width) - 1;
  const half = 2 * rows;

  counts.fill(0);
  for (let at = items, end = items + half; at < end; at += 2) {
    const key = scratch[at + 1] >>> lowest;
    counts[key & mask]++;
    counts[TABLE + ((key >>> width) & mask)]++;
    counts[2 * TABLE + ((key >>> (2 * width)) & mask)]++;
  }

  for (let pass = 0; pass < passes; pass++) {
    const table = counts.subarray(pass * TABLE, (pass + 1) * TABLE);
    const target = half - items;
    for (let digit = 0, next = target; digit <= mask; digit++) {
      const count = table[digit];
      table[digit] = next;
      next += 2 * count;
    }
    scatter(scratch, items, items + half, table, lowest + pass * width, mask);
    items = target;
  }
  return items;
}

function scatter(
  scratch: Int32Array,
  from: number,
  to: number,
  table: Int32Array,
  shift: number,
  mask: number,
): void {
  for (let at = from; at < to; at += 2) {
    const key = scratch[at + 1];
    const digit = (key >>> shift) & mask;
    const place = table[digit];
    table[digit] = place + 2;
    scratch[place] = scratch[at];
    scratch[place + 1] = key;
  }
}

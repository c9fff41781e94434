import { setU32, u32At } from "./memory";

// A stable radix sort, least significant digit first. An item is a u64: 32 key bits above its row.

// V8 swaps in a function's optimised code only at its next call, and a plan sorts once. So each loop is a function that
// takes a slice. They are exported, or the compiler would inline them again.

const SLICE_ROWS: u32 = 1 << 14;
const DIGIT_BITS: u32 = 11;
const MAX_PASSES: u32 = 3;
const TABLE_BYTES: u32 = 4 << DIGIT_BITS;

/** What `loadItems` has seen: the bits in which keys differ, and whether any is greater than the one before. */
let varyingBits: u64 = 0;
let rises: u32 = 0;

function keyAt(keys: usize, stride: usize, row: u32): u64 {
  return <u64>(<i64>load<f64>(keys + ((<usize>row * stride) << 3)));
}

/**
 * Fills `order` with the rows by descending key. Keys are whole f64 from 0 to 2^53, `stride` elements apart.
 * `scratch` takes 16 bytes a row, and `counts` 3 x 2048 u32.
 */
export function sortDescending(
  keys: usize,
  stride: usize,
  rows: u32,
  order: usize,
  scratch: usize,
  counts: usize,
): void {
  varyingBits = rises = 0;
  for (let from: u32 = 0; from < rows; from += SLICE_ROWS)
    loadItems(keys, stride, from, min(from + SLICE_ROWS, rows), scratch);
  let items = scratch;
  const both = scratch ^ (scratch + ((<usize>rows) << 3));
  if (rises) {
    items = sortItems(items, both, rows, <u32>varyingBits, counts);
    if (varyingBits >> 32) {
      for (let at = items, end = items + ((<usize>rows) << 3); at < end; at += 8) {
        store<u32>(at, ~(<u32>(keyAt(keys, stride, load<u32>(at)) >> 32)), 4);
      }
      items = sortItems(items, both, rows, <u32>(varyingBits >> 32), counts);
    }
  }
  for (let index: u32 = 0; index < rows; index++) setU32(order, index, u32At(items, index << 1));
}

export function loadItems(keys: usize, stride: usize, from: u32, to: u32, items: usize): void {
  let previous = keyAt(keys, stride, max(from, 1) - 1);
  let varying: u64 = 0;
  let rose: u32 = 0;
  for (let row = from; row < to; row++) {
    const key = inline.always(keyAt(keys, stride, row));
    varying |= key ^ previous;
    rose |= <u32>(key > previous);
    previous = key;
    store<u64>(items + ((<usize>row) << 3), (~key << 32) | row);
  }
  varyingBits |= varying;
  rises |= rose;
}

/** Sorts on the key bits that vary, to and fro between two buffers whose addresses xor to `both`. */
function sortItems(items: usize, both: usize, rows: u32, varying: u32, counts: usize): usize {
  if (varying == 0) return items;
  const lowest: u32 = ctz(varying);
  const bits: u32 = 32 - clz(varying) - lowest;
  const passes: u32 = (bits + DIGIT_BITS - 1) / DIGIT_BITS;
  const width: u32 = (bits + passes - 1) / passes;

  memory.fill(counts, 0, MAX_PASSES * TABLE_BYTES);
  for (let from: u32 = 0; from < rows; from += SLICE_ROWS)
    countDigits(items + (usize(from) << 3), min(SLICE_ROWS, rows - from), lowest, width, counts);

  for (let pass: u32 = 0; pass < passes; pass++) {
    for (let from: u32 = 0; from < rows; from += SLICE_ROWS) {
      const table = counts + pass * TABLE_BYTES;
      placeItems(
        items,
        from,
        min(from + SLICE_ROWS, rows),
        lowest + pass * width,
        width,
        table,
        items ^ both,
      );
    }
    items ^= both;
  }
  return items;
}

export function countDigits(items: usize, count: u32, lowest: u32, width: u32, counts: usize): void {
  const mask: u32 = (1 << width) - 1;
  for (let at = items, end = items + (usize(count) << 3); at < end; at += 8) {
    const key = load<u32>(at, 4) >> lowest;
    tally(counts, key & mask);
    tally(counts + TABLE_BYTES, (key >> width) & mask);
    tally(counts + 2 * TABLE_BYTES, (key >> (2 * width)) & mask);
  }
}

/** The first slice turns the counts of `table` into addresses in `target`. */
export function placeItems(
  items: usize,
  from: u32,
  to: u32,
  lowest: u32,
  width: u32,
  table: usize,
  target: usize,
): void {
  const mask: u32 = (1 << width) - 1;
  for (let digit: u32 = 0; from == 0 && digit <= mask; digit++) {
    const count = u32At(table, digit);
    setU32(table, digit, <u32>target);
    target += (<usize>count) << 3;
  }
  const shift = u64(32 + lowest);
  for (let at = items + (usize(from) << 3), end = items + (usize(to) << 3); at < end; at += 8) {
    const item = load<u64>(at);
    const digit = u32(item >> shift) & mask;
    const place = u32At(table, digit);
    setU32(table, digit, place + 8);
    store<u64>(place, item);
  }
}

function tally(table: usize, digit: u32): void {
  setU32(table, digit, u32At(table, digit) + 1);
}

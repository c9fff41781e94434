import { setU32, u32At } from "./memory";

// A stable radix sort, least significant digit first. An item is a u64: 32 key bits above its row.

const DIGIT_BITS: u32 = 11;
const MAX_PASSES: u32 = 3;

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
  if (rows == 0) return;
  const first = keyAt(keys, stride, 0);
  let varying: u64 = 0;
  let previous = first;
  let rises: u32 = 0;
  for (let row: u32 = 0; row < rows; row++) {
    const key = inline.always(keyAt(keys, stride, row));
    varying |= key ^ first;
    rises |= <u32>(key > previous);
    previous = key;
    store<u64>(scratch + ((<usize>row) << 3), (~key << 32) | row);
  }
  let items = scratch;
  const both = scratch ^ (scratch + ((<usize>rows) << 3));
  if (rises) {
    items = sortItems(items, both, rows, <u32>varying, counts);
    if (varying >> 32) {
      for (let at = items, end = items + ((<usize>rows) << 3); at < end; at += 8) {
        store<u32>(at, ~(<u32>(keyAt(keys, stride, load<u32>(at)) >> 32)), 4);
      }
      items = sortItems(items, both, rows, <u32>(varying >> 32), counts);
    }
  }
  for (let index: u32 = 0; index < rows; index++) setU32(order, index, u32At(items, index << 1));
}

/** Sorts on the key bits that vary, to and fro between two buffers whose addresses xor to `both`. */
function sortItems(items: usize, both: usize, rows: u32, varying: u32, counts: usize): usize {
  if (varying == 0) return items;
  const lowest: u32 = ctz(varying);
  const bits: u32 = 32 - clz(varying) - lowest;
  const passes: u32 = (bits + DIGIT_BITS - 1) / DIGIT_BITS;
  const width: u32 = (bits + passes - 1) / passes;
  const mask: u32 = (1 << width) - 1;
  const tableBytes: u32 = 4 << DIGIT_BITS;
  const bytes = (<usize>rows) << 3;

  memory.fill(counts, 0, MAX_PASSES * tableBytes);
  for (let at = items, end = items + bytes; at < end; at += 8) {
    const key = load<u32>(at, 4) >> lowest;
    tally(counts, key & mask);
    tally(counts + tableBytes, (key >> width) & mask);
    tally(counts + 2 * tableBytes, (key >> (2 * width)) & mask);
  }

  for (let pass: u32 = 0; pass < passes; pass++) {
    const table = counts + pass * tableBytes;
    const target = items ^ both;
    for (let digit: u32 = 0, next = target; digit <= mask; digit++) {
      const count = u32At(table, digit);
      setU32(table, digit, <u32>next);
      next += (<usize>count) << 3;
    }
    const shift = <u64>(32 + lowest + pass * width);
    for (let at = items, end = items + bytes; at < end; at += 8) {
      const item = load<u64>(at);
      const digit = (<u32>(item >> shift)) & mask;
      const place = u32At(table, digit);
      setU32(table, digit, place + 8);
      store<u64>(place, item);
    }
    items = target;
  }
  return items;
}

function tally(table: usize, digit: u32): void {
  setU32(table, digit, u32At(table, digit) + 1);
}

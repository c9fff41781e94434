// A table from byte strings to numbers. src/core/kernel/rows.ts owns its columns and decides when it grows.
//
// `table` holds a slot-index mask and a hash seed, then 16-byte slots. A key of no bytes marks a free slot.

const HEADER_BYTES: usize = 16;
const GOLDEN_RATIO: u64 = (u64(0x9e3779b9) << 32) | 0x7f4a7c15;

@unmanaged
class Slot {
  hash!: u32;
  keyStart!: u32;
  keyLength!: u32;
  value!: i32;
}

/** The first `count` bytes at `at`, from 1 to 8. The slack after every column covers the rest of the load. */
function partialWord(at: usize, count: u32): u64 {
  return load<u64>(at) << (64 - 8 * u64(count));
}

function mix(hash: u64, word: u64): u64 {
  const product = (hash ^ word) * GOLDEN_RATIO;
  return product ^ (product >> 32);
}

function hashOf(table: usize, at: usize, length: u32): u32 {
  let hash = u64(load<u32>(table, 4)) + length;
  for (; length > 8; length -= 8, at += 8) hash = mix(hash, load<u64>(at));
  return u32(mix(mix(hash, partialWord(at, length)), 0));
}

function sameBytes(left: usize, right: usize, length: u32): bool {
  for (; length > 8; length -= 8, left += 8, right += 8) {
    if (load<u64>(left) != load<u64>(right)) return false;
  }
  return partialWord(left, length) == partialWord(right, length);
}

/** The slot that holds the key, or else the free one that would. */
function slotFor(table: usize, keys: usize, at: usize, length: u32, hash: u32): Slot {
  const mask = load<u32>(table);
  let index = hash & mask;
  while (true) {
    const slot = changetype<Slot>(table + HEADER_BYTES + usize(index) * offsetof<Slot>());
    if (slot.keyLength == 0) return slot;
    const key = keys + slot.keyStart;
    if (slot.hash == hash && slot.keyLength == length && inline.always(sameBytes(key, at, length)))
      return slot;
    index = (index + 1) & mask;
  }
}

/** The value of the `length` bytes at `at`, or -1. */
export function findInterned(table: usize, keys: usize, at: usize, length: u32): i32 {
  if (length == 0) return -1;
  const slot = slotFor(table, keys, at, length, inline.always(hashOf(table, at, length)));
  return slot.keyLength == 0 ? -1 : slot.value;
}

/** Enters a key that already lies in `keys`. The table must have a free slot to spare. */
export function addInterned(table: usize, keys: usize, keyStart: u32, keyLength: u32, value: i32): void {
  const hash = hashOf(table, keys + keyStart, keyLength);
  const slot = slotFor(table, keys, keys + keyStart, keyLength, hash);
  slot.hash = hash;
  slot.keyStart = keyStart;
  slot.keyLength = keyLength;
  slot.value = value;
}

// The layout of a SortBuffer's memory, in 32-bit words. An entry is a key with its list of values:
//   entry: partition, key length, its last value; the key's bytes; its first value
//   value: the next value or 0, how often it repeats, length; its bytes

export const PARTITION = 0;
export const KEY_LENGTH = 1;
export const LAST_VALUE = 2;

export const NEXT_VALUE = 0;
export const REPEATS = 1;
export const VALUE_LENGTH = 2;

const HEADER_WORDS = 3;

/** Where the bytes of an entry's key, or of a value, begin. */
export function startOfBytes(word: number): number {
  return (word + HEADER_WORDS) << 2;
}

/** The words taken by a header and `length` bytes. */
export function wordsFor(length: number): number {
  return HEADER_WORDS + ((length + 3) >> 2);
}

/** The same memory, seen as bytes and as words. */
export interface EntryMemory {
  readonly bytes: Buffer;
  readonly words: Int32Array;
}

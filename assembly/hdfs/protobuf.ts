// A cursor over Protocol Buffers. Every read is checked against an end; a bad one sets `damaged`, after
// which `hasField` is false, so that all loops unwind.

export const VARINT: u32 = 0;
export const DELIMITED: u32 = 2;
const FIXED_64: u32 = 1;
const FIXED_32: u32 = 5;

export let cursor: usize = 0;
export let damaged: bool = false;

export function begin(at: usize): void {
  cursor = at;
  damaged = false;
}

export function seek(at: usize): void {
  cursor = at;
}

export function refuse(): void {
  damaged = true;
}

export function hasField(end: usize): bool {
  return cursor < end && !damaged;
}

/** What does not fit in 64 bits still comes back as a huge number. */
export function varint(end: usize): u64 {
  let value: u64 = 0;
  for (let shift: u64 = 0; shift < 64 && cursor < end; shift += 7) {
    const byte = u64(load<u8>(cursor++));
    value |= (shift == 63 ? min<u64>(byte, 1) : byte & 127) << shift;
    if (byte < 128) return value;
  }
  refuse();
  return 0;
}

/** The field's number times eight, plus its wire type. */
export function readTag(end: usize): u32 {
  const tag = inline.always(varint(end));
  if (tag < 8 || tag >= 0x80000000) refuse();
  return u32(tag);
}

/** Reads a length, and returns where that many bytes end. */
export function span(end: usize): usize {
  return endOf(inline.always(varint(end)), end);
}

export function skip(tag: u32, end: usize): void {
  const type = tag & 7;
  if (type == VARINT) varint(end);
  else if (type == DELIMITED) cursor = span(end);
  else if (type == FIXED_64 || type == FIXED_32) cursor = endOf(type == FIXED_64 ? 8 : 4, end);
  else refuse();
}

function endOf(length: u64, end: usize): usize {
  if (length <= u64(end - cursor)) return cursor + usize(length);
  refuse();
  return cursor;
}

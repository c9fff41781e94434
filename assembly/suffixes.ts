import { pathBytes, pathStart } from "./inventory";
import { u32At } from "./memory";

const SLASH: u8 = 0x2f;

/** `suffixes` holds a length byte and lower-case ASCII for each, and ends with a zero. */
export function hasSuffix(file: u32, suffixes: usize): bool {
  const start = pathBytes + u32At(pathStart, file);
  const end = pathBytes + u32At(pathStart, file + 1);
  for (let size: usize; (size = load<u8>(suffixes)) != 0; suffixes += size + 1) {
    if (end - start <= size) continue;
    const before = end - size - 1;
    let left = size;
    while (left > 0 && lowerCase(load<u8>(before + left)) == load<u8>(suffixes + left)) left--;
    // A name that is nothing but the suffix selects no codec.
    if (left == 0 && load<u8>(before) != SLASH) return true;
  }
  return false;
}

export function markSuffixes(files: u32, suffixes: usize, marks: usize): void {
  for (let file: u32 = 0; file < files; file++) store<u8>(marks + file, hasSuffix(file, suffixes));
}

function lowerCase(byte: u32): u32 {
  return byte - 0x41 < 26 ? byte | 0x20 : byte;
}

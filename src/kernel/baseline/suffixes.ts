import type { InventoryColumns } from "../columns.js";

const SLASH = 0x2f;

export function hasSuffix(columns: InventoryColumns, file: number, suffixes: Uint8Array): boolean {
  const bytes = columns.pathBytes.array;
  const start = columns.pathStart.array[file];
  const end = columns.pathStart.array[file + 1];
  for (let at = 0, size; (size = suffixes[at]) !== 0; at += size + 1) {
    const before = end - size - 1;
    if (before < start) continue;
    let left = size;
    while (left > 0 && lowerCase(bytes[before + left]) === suffixes[at + left]) left--;
    if (left === 0 && bytes[before] !== SLASH) return true;
  }
  return false;
}

function lowerCase(byte: number): number {
  return byte >= 0x41 && byte <= 0x5a ? byte | 0x20 : byte;
}

// Passes over the names of an inventory's files that make no string. The bytes that a visitor is handed are only lent.
import type { Inventory } from "./inventory.js";

/** Visits the name of each file, without its directory. */
export function forEachName(
  inventory: Inventory,
  visit: (file: number, bytes: Uint8Array, start: number, end: number) => void,
): void {
  for (const { columns, rows, first, count } of inventory.stretches()) {
    const [bytes, starts] = [columns.fileNames.array, columns.fileNameStart.array];
    for (let file = 0; file < count; file++) {
      const row = rows ? rows[file] : file;
      visit(first + file, bytes, starts[row], starts[row + 1]);
    }
  }
}

/**
 * By file: one more than the index of the longest suffix that its name ends in, or 0. Suffixes are lower-case
 * ASCII and match in any case. As in Hadoop, a name that is nothing but the suffix does not match.
 */
export function suffixIndex(inventory: Inventory, suffixes: readonly string[]): Uint8Array {
  // A tree of the suffixes spelled backwards, with 256 steps from each state. State 0 is the root and the dead end.
  const states = 1 + suffixes.join("").length;
  const steps = new Uint16Array(states * 256);
  const matchAt = new Uint8Array(states);
  let used = 0;
  suffixes.forEach((suffix, position) => {
    let state = 0;
    for (const letter of [...suffix].reverse()) {
      const next = (steps[state * 256 + letter.charCodeAt(0)] ||= ++used);
      steps[state * 256 + letter.toUpperCase().charCodeAt(0)] = next;
      state = next;
    }
    matchAt[state] ||= position + 1;
  });
  const index = new Uint8Array(inventory.fileCount);
  forEachName(inventory, (file, bytes, start, end) => {
    for (let at = end - 1, state = 0; at > start && (state = steps[state * 256 + bytes[at]]) !== 0; at--) {
      if (matchAt[state] !== 0) index[file] = matchAt[state];
    }
  });
  return index;
}

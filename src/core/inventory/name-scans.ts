// Passes over the names of an inventory's files that make no string.
import { machine } from "../kernel/machine.js";
import { utf8 } from "../support/utf8.js";
import type { Inventory } from "./inventory.js";

const SLASH = 0x2f;

/** The files that have this byte in their name. */
export function* filesNamedWith(inventory: Inventory, byte: number): Generator<number> {
  for (const { columns, rows, first, count } of inventory.stretches()) {
    const [bytes, starts] = [columns.fileNames.view(), columns.fileNameStart.array];
    // Such names are rare, and one search of all the names together is far quicker than a look at each.
    if (machine.search(bytes, Uint8Array.of(byte), 0) < 0) continue;
    for (let file = 0; file < count; file++) {
      const row = rows ? rows[file] : file;
      let at = starts[row];
      while (at < starts[row + 1] && bytes[at] !== byte) at++;
      if (at < starts[row + 1]) yield first + file;
    }
  }
}

/**
 * By file: one more than the index of the longest suffix that its name ends in, or 0. Suffixes are lower-case
 * ASCII and match in any case, unless `matchesCase`. As in Hadoop, a name that is nothing but the suffix does not match.
 */
export function suffixIndex(
  inventory: Inventory,
  suffixes: readonly string[],
  matchesCase: boolean = false,
): Uint8Array {
  const { steps, matchAt } = suffixTree(suffixes, matchesCase);
  const index = new Uint8Array(inventory.fileCount);
  for (const { columns, rows, first, count } of inventory.stretches()) {
    const [bytes, starts] = [columns.fileNames.array, columns.fileNameStart.array];
    for (let file = 0; file < count; file++) {
      const row = rows ? rows[file] : file;
      for (let at = starts[row + 1] - 1, state = 0; at > starts[row]; at--) {
        state = steps[state * 256 + bytes[at]];
        if (state === 0) break;
        if (matchAt[state] !== 0) index[first + file] = matchAt[state];
      }
    }
  }
  return index;
}

/** Suffixes spelled backwards, with 256 steps from each state. State 0 is the root and the dead end. */
interface SuffixTree {
  readonly steps: Uint16Array;
  readonly matchAt: Uint8Array;
}

/** A survey asks about the same few lists for each of thousands of tables, and a tree costs more than a table. */
const suffixTrees = new Map<string, SuffixTree>();

function suffixTree(suffixes: readonly string[], matchesCase: boolean): SuffixTree {
  const key = [matchesCase, ...suffixes].join("/");
  const known = suffixTrees.get(key);
  if (known !== undefined) return known;
  const states = 1 + suffixes.join("").length;
  const steps = new Uint16Array(states * 256);
  const matchAt = new Uint8Array(states);
  let used = 0;
  suffixes.forEach((suffix, position) => {
    let state = 0;
    for (const letter of [...suffix].reverse()) {
      const next = (steps[state * 256 + letter.charCodeAt(0)] ||= ++used);
      if (!matchesCase) steps[state * 256 + letter.toUpperCase().charCodeAt(0)] = next;
      state = next;
    }
    matchAt[state] ||= position + 1;
  });
  suffixTrees.set(key, { steps, matchAt });
  return { steps, matchAt };
}

/** Visits the first file of each directory whose path, with a slash at its end, holds one of `words`. */
export function forEachDirectoryWith(
  inventory: Inventory,
  words: readonly string[],
  visit: (file: number) => void,
): void {
  for (const { columns, rows, first, count } of inventory.stretches()) {
    const bytes = columns.prefixBytes.view();
    const starts = columns.prefixStart.view();
    let marks: Uint8Array | undefined;
    for (const word of words) {
      // A search stops at each byte that its word starts with, and no byte is as common as the slash.
      const rest = utf8(word.replace(/^\//, ""));
      for (let at = 0, prefix = 0; (at = machine.search(bytes, rest, at)) >= 0; at++) {
        if (word[0] === "/" && bytes[at - 1] !== SLASH) continue;
        while (starts[prefix + 1] <= at) prefix++;
        (marks ??= new Uint8Array(starts.length))[prefix] = 1;
      }
    }
    const filePrefix = columns.filePrefix.array;
    for (let file = 0; marks !== undefined && file < count; file++) {
      const prefix = filePrefix[rows ? rows[file] : file];
      if (marks[prefix] === 1) visit(first + file);
      marks[prefix] = 0;
    }
  }
}

// Passes over the names of an inventory's files that make no string.
import { viewOf } from "../kernel/baseline/wire.js";
import type { Stretch } from "../kernel/columns.js";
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
  return matchSuffixes(inventory, suffixTree(suffixes, matchesCase));
}

/** By file: 1 if `suffixIndex` finds a suffix, in any case. */
export function markSuffixes(inventory: Inventory, suffixes: readonly string[]): Uint8Array {
  const { steps, matchAt } = suffixTree(suffixes, false);
  return matchSuffixes(inventory, { steps, matchAt: matchAt.map(Math.sign) });
}

function matchSuffixes(inventory: Inventory, tree: SuffixTree): Uint8Array {
  const index = new Uint8Array(inventory.fileCount);
  for (const stretch of inventory.stretches())
    matchNames(stretch, sharedEndings(stretch), tree, index.subarray(stretch.first));
  return index;
}

function matchNames(
  { columns, rows, count }: Stretch,
  shared: Uint8Array,
  { steps, matchAt }: SuffixTree,
  index: Uint8Array,
): void {
  const bytes = columns.fileNames.array;
  const starts = columns.fileNameStart.array;
  // What the last name that was read gave, and how many of its last bytes decided that.
  for (let file = 0, match = 0, deciding = MOST_SHARED + 1; file < count; file++) {
    if (shared[file] < deciding) {
      const row = rows ? rows[file] : file;
      const last = starts[row + 1] - 1;
      let at = last;
      match = 0;
      for (let state = 0; at > starts[row] && (state = steps[state * 256 + bytes[at]]) !== 0; at--)
        match = matchAt[state] || match;
      deciding = at > starts[row] ? last - at + 1 : MOST_SHARED + 1;
    }
    if (match !== 0) index[file] = match;
  }
}

const MOST_SHARED = 16;
/** A plan asks about several lists of suffixes, and with this only the first has to read all the names. */
const knownEndings = new WeakMap<Stretch, Uint8Array>();

/** By file: its name ends in at least so many bytes of the name before, and both are longer than that. */
function sharedEndings(stretch: Stretch): Uint8Array {
  const known = knownEndings.get(stretch);
  if (known !== undefined) return known;
  const { columns, rows, count } = stretch;
  const names = viewOf(columns.fileNames.array);
  const starts = columns.fileNameStart.array;
  const shared = new Uint8Array(count);
  for (let file = 0, formerEnd = 0, formerSize = 0; file < count; file++) {
    const row = rows ? rows[file] : file;
    const end = starts[row + 1];
    const size = end - starts[row];
    const most = Math.min(MOST_SHARED, size - 1, formerSize - 1);
    let next = 4;
    while (next <= most && names.getInt32(end - next, true) === names.getInt32(formerEnd - next, true))
      next += 4;
    shared[file] = next - 4;
    formerEnd = end;
    formerSize = size;
  }
  knownEndings.set(stretch, shared);
  return shared;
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
  const states = 1 + utf8(suffixes.join("")).length;
  const steps = new Uint16Array(states * 256);
  const matchAt = new Uint8Array(states);
  let used = 0;
  suffixes.forEach((suffix, position) => {
    // Hadoop lowers the name but not a configured suffix.
    if (!matchesCase && /[A-Z]/.test(suffix)) return;
    let state = 0;
    for (const byte of utf8(suffix).reverse()) {
      const next = (steps[state * 256 + byte] ||= ++used);
      if (!matchesCase && byte >= 0x61 && byte <= 0x7a) steps[state * 256 + byte - 0x20] = next;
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

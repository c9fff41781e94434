import { copyText, viewOf } from "../kernel/baseline/wire.js";
import type { Inventory } from "./inventory.js";

/** Few enough to stay in the processor's cache until they are copied. */
export const BATCH_PATHS = 256;

/** Where the paths of one stretch lie. */
interface Texts {
  readonly first: number;
  readonly rows: Uint32Array | undefined;
  readonly filePrefix: Uint32Array;
  readonly prefixStart: Uint32Array;
  readonly nameStart: Uint32Array;
  readonly prefixes: DataView;
  readonly names: DataView;
}

/**
 * Copies the paths of files that lie all over an inventory. Each path is four dependent reads from memory. So it looks
 * up a batch in one short loop for each read, which has many of them under way at once.
 */
export class PathBatch {
  /** Only keeps the compiler from leaving out the reads that warm the cache. */
  warmth = 0;
  private readonly texts: Texts[];
  private readonly stretch = new Uint32Array(BATCH_PATHS);
  private readonly row = new Uint32Array(BATCH_PATHS);
  /** By path: the start and the size of its prefix, and then of its name. */
  private readonly places = new Uint32Array(4 * BATCH_PATHS);

  constructor(inventory: Inventory) {
    this.texts = inventory.stretches().map(({ columns, rows, first }) => ({
      first,
      rows,
      filePrefix: columns.filePrefix.array,
      prefixStart: columns.prefixStart.array,
      nameStart: columns.fileNameStart.array,
      prefixes: viewOf(columns.prefixBytes.array),
      names: viewOf(columns.fileNames.array),
    }));
  }

  /** Makes `size` and `copy` speak of `files[from]` and of those that follow it. */
  load(files: Uint32Array, from: number, count: number): void {
    const { texts, stretch, row, places } = this;
    for (let at = 0; at < count; at++) {
      const file = files[from + at];
      let low = 0;
      for (let high = texts.length - 1; low < high;) {
        const middle = (low + high + 1) >> 1;
        if (texts[middle].first <= file) low = middle;
        else high = middle - 1;
      }
      const { first, rows } = texts[(stretch[at] = low)];
      row[at] = rows === undefined ? file - first : rows[file - first];
    }
    for (let at = 0; at < count; at++) {
      const { nameStart, filePrefix } = texts[stretch[at]];
      const own = row[at];
      places[4 * at + 3] = nameStart[own + 1] - (places[4 * at + 2] = nameStart[own]);
      row[at] = filePrefix[own];
    }
    let warmth = 0;
    for (let at = 0; at < count; at++) {
      const { names } = texts[stretch[at]];
      const name = places[4 * at + 2];
      warmth ^= names.getInt8(name) ^ names.getInt8(name + places[4 * at + 3]);
    }
    for (let at = 0; at < count; at++) {
      const { prefixStart, prefixes } = texts[stretch[at]];
      const prefix = row[at];
      places[4 * at + 1] = prefixStart[prefix + 1] - (places[4 * at] = prefixStart[prefix]);
      warmth ^= prefixes.getInt8(prefixStart[prefix]);
    }
    this.warmth ^= warmth;
  }

  /** In bytes of UTF-8. */
  size(path: number): number {
    return this.places[4 * path + 1] + this.places[4 * path + 3];
  }

  /** Returns where it ends. It may scribble on the 8 bytes that follow. */
  copy(path: number, out: DataView, at: number): number {
    const { places } = this;
    const { prefixes, names } = this.texts[this.stretch[path]];
    at = copyText(out, at, prefixes, places[4 * path], places[4 * path + 1]);
    return copyText(out, at, names, places[4 * path + 2], places[4 * path + 3]);
  }
}

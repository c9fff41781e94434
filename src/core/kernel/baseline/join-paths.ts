import type { Stretch } from "../columns.js";
import { copyText, viewOf, writeVLong } from "./wire.js";

// The twin of assembly/join-paths.ts.

const NUMBER_BYTES = 5;

/** Writes the paths of these rows end to end, each as a Hadoop Text, and notes where each ends. Returns how many fit. */
export function joinPaths(
  { columns }: Stretch,
  rows: Uint32Array,
  count: number,
  ends: Uint32Array,
  out: Uint8Array,
  capacity: number,
): number {
  const [filePrefix, prefixStart] = [columns.filePrefix.array, columns.prefixStart.array];
  const nameStart = columns.fileNameStart.array;
  const [prefixes, names, view] = [columns.prefixBytes.array, columns.fileNames.array, out].map(viewOf);
  for (let path = 0, at = 0; path < count; path++) {
    const row = rows[path];
    const prefix = prefixStart[filePrefix[row]];
    const prefixSize = prefixStart[filePrefix[row] + 1] - prefix;
    const nameSize = nameStart[row + 1] - nameStart[row];
    if (at + NUMBER_BYTES + prefixSize + nameSize > capacity) return path;
    at = copyText(view, writeVLong(view, at, prefixSize + nameSize), prefixes, prefix, prefixSize);
    ends[path] = at = copyText(view, at, names, nameStart[row], nameSize);
  }
  return count;
}

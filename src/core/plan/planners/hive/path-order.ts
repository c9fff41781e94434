import { asUri } from "../../../fs/path.js";
import type { Inventory } from "../../../inventory/inventory.js";
import type { Pace } from "../../../support/pace.js";
import { counting, doubled } from "../../packing/lists.js";
import type { Pieces } from "../../packing/pieces.js";

/** Pieces that were cut file by file, in the order of their paths as Hadoop compares them, and then as they were cut. */
export async function byPath(
  inventory: Inventory,
  { count, file }: Pieces,
  pace: Pace,
): Promise<Uint32Array> {
  let [previous, isInOrder] = ["", true];
  await pace.inSlices(inventory.fileCount, (from, to) => {
    for (let at = from; at < to && isInOrder; at++) {
      const path = asUri(inventory.path(at));
      isInOrder = previous <= path;
      previous = path;
    }
  });
  if (isInOrder) return counting(count);

  const firstPiece = new Uint32Array(inventory.fileCount + 1);
  for (let piece = 0; piece < count; piece++) firstPiece[file[piece] + 1]++;
  for (let at = 1; at < firstPiece.length; at++) firstPiece[at] += firstPiece[at - 1];
  const order = new Uint32Array(count);
  let filled = 0;
  for (const at of await sortedFiles(inventory, pace))
    for (let piece = firstPiece[at]; piece < firstPiece[at + 1]; piece++) order[filled++] = piece;
  return order;
}

/** A merge sort on the paths' bytes, which keeps no string and lets the event loop turn. */
async function sortedFiles(inventory: Inventory, pace: Pace): Promise<Uint32Array> {
  const { fileCount } = inventory;
  const encoder = new TextEncoder();
  const starts = new Float64Array(fileCount + 1);
  let bytes = new Uint8Array(0);
  await pace.inSlices(fileCount, (from, to) => {
    for (let file = from; file < to; file++) {
      const path = asUri(inventory.path(file));
      while (starts[file] + 3 * path.length > bytes.length) bytes = doubled(bytes);
      starts[file + 1] = starts[file] + encoder.encodeInto(path, bytes.subarray(starts[file])).written;
    }
  });
  const isAfter = (a: number, b: number): boolean => {
    let [left, right] = [starts[a], starts[b]];
    while (left < starts[a + 1] && right < starts[b + 1] && bytes[left] === bytes[right]) {
      left++;
      right++;
    }
    return left < starts[a + 1] && (right === starts[b + 1] || bytes[left] > bytes[right]);
  };
  let [runs, merged] = [counting(fileCount), counting(fileCount)];
  for (let width = 1; width < fileCount; width *= 2) {
    for (let start = 0; start < fileCount; start += 2 * width) {
      const [middle, end] = [Math.min(start + width, fileCount), Math.min(start + 2 * width, fileCount)];
      for (let at = start, left = start, right = middle; at < end; at++) {
        const takesRight = left === middle || (right < end && isAfter(runs[left], runs[right]));
        merged[at] = runs[takesRight ? right++ : left++];
        if (pace.dueAfter(0)) await pace.turn();
      }
    }
    [runs, merged] = [merged, runs];
  }
  return runs;
}

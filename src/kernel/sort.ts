import type { Arena, Column } from "./arena.js";
import * as baseline from "./baseline/sort.js";
import { kernelOn, type EngineName } from "./wasm.js";

interface SortKernel {
  sortDescending(
    keys: number,
    stride: number,
    rows: number,
    order: number,
    scratch: number,
    counts: number,
  ): void;
}

/**
 * The rows by descending key, equal keys in their old order. Keys are whole numbers from 0 to 2^53, one in
 * every `stride` elements. The caller releases the result.
 */
export function sortDescending(
  arena: Arena,
  keys: Column<Float64Array>,
  engine: EngineName,
  stride: number = 1,
): Column<Uint32Array> {
  const rows = keys.length / stride;
  const order = arena.column(Uint32Array, rows);
  const scratch = arena.column(Int32Array, rows * 4);
  const counts = arena.column(Int32Array, baseline.COUNTS);
  if (engine === "wasm") {
    const kernel = kernelOn<SortKernel>(arena);
    kernel.sortDescending(keys.address, stride * 8, rows, order.address, scratch.address, counts.address);
  } else baseline.sortDescending(keys.array, stride, order.array, scratch.array, counts.array);
  counts.release();
  scratch.release();
  return order;
}

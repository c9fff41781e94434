/** The first block in `[low, high)` that ends after `offset`, or `high`. */
export function findBlock(blockEnd: Float64Array, low: number, high: number, offset: number): number {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (blockEnd[middle] > offset) high = middle;
    else low = middle + 1;
  }
  return low;
}

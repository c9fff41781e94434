// Choosing among many numbers without sorting them all.

/** The numbers from 0 up to `count` that pass the test. */
export function indexesWhere(count: number, test: (index: number) => boolean): Uint32Array {
  const indexes = new Uint32Array(count);
  let found = 0;
  for (let index = 0; index < count; index++) if (test(index)) indexes[found++] = index;
  return indexes.subarray(0, found);
}

/** The first `top` items in the order of `compare`, without sorting the others. */
export function best(
  items: Uint32Array,
  top: number,
  compare: (a: number, b: number) => number,
): Uint32Array {
  if (2 * top >= items.length) return items.toSorted(compare).subarray(0, top);
  // Each time the buffer fills, its better half is kept, and an item must beat the last of those to get in.
  const buffer = new Uint32Array(2 * top);
  let [length, hasBar] = [0, false];
  for (let index = 0; index < items.length; index++) {
    if (hasBar && compare(items[index], buffer[top - 1]) > 0) continue;
    buffer[length++] = items[index];
    if (length < buffer.length) continue;
    buffer.sort(compare);
    [length, hasBar] = [top, true];
  }
  return buffer.subarray(0, length).sort(compare).subarray(0, top);
}

/** Of the first `count` values, which it reorders; rounded down. It is Hoare's selection, in linear time. */
export function medianOf(values: Float64Array, count: number): number {
  const middle = count >> 1;
  for (let low = 0, high = count - 1; low < high;) {
    const pivot = values[low + Math.floor(Math.random() * (high - low))];
    let [left, right] = [low, high];
    while (left <= right) {
      while (values[left] < pivot) left++;
      while (values[right] > pivot) right--;
      if (left > right) break;
      const value = values[left];
      values[left++] = values[right];
      values[right--] = value;
    }
    if (right < middle) low = left;
    if (left > middle) high = right;
  }
  let below = count % 2 === 1 ? values[middle] : 0;
  for (let index = 0; index < middle; index++) below = Math.max(below, values[index]);
  return Math.floor((below + values[middle]) / 2);
}

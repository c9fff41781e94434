import type { Pace } from "../../support/pace.js";

/** Lists of whole numbers, end to end: list `i` is `items` from `first[i]` up to `first[i + 1]`. */
export interface Lists {
  readonly first: Uint32Array;
  readonly items: Uint32Array;
}

export class ListsBuilder {
  /** How many lists have been closed. */
  count = 0;
  private itemCount = 0;
  private first: Uint32Array;
  private items: Uint32Array;

  /** It grows past what is expected if it must. Room that is never written takes no memory. */
  constructor(expectedLists: number = 0, expectedItems: number = expectedLists) {
    this.first = new Uint32Array(expectedLists + 1);
    this.items = new Uint32Array(expectedItems);
  }

  /** Adds to the open list. */
  add(item: number): void {
    if (this.itemCount === this.items.length) this.items = doubled(this.items);
    this.items[this.itemCount++] = item;
  }

  /** Ends the open list, and opens the next. */
  close(): void {
    if (++this.count === this.first.length) this.first = doubled(this.first);
    this.first[this.count] = this.itemCount;
  }

  finish(): Lists {
    return { first: this.first.subarray(0, this.count + 1), items: this.items.subarray(0, this.itemCount) };
  }
}

export function longestList({ first }: Lists): number {
  let most = 0;
  for (let list = 1; list < first.length; list++) most = Math.max(most, first[list] - first[list - 1]);
  return most;
}

/** The lists in another order. */
export async function reorderedLists(lists: Lists, order: Uint32Array, pace: Pace): Promise<Lists> {
  const sorted = { first: new Uint32Array(order.length + 1), items: new Uint32Array(lists.items.length) };
  await pace.inSlices(order.length, (from, to) => {
    const chosen = order.subarray(from, to);
    const first = sorted.first.subarray(from, to + 1);
    const sources = new Uint32Array(chosen.length);
    measureLists(lists, chosen, first, sources);
    copyLists(lists, sources, first, sorted.items);
  });
  return sorted;
}

// Lists are picked in short loops of one read each, since such a loop has many cache misses under way at once.

/** So few that a second loop finds in the cache what the first has read. */
const LISTS_AT_ONCE = 1024;

/** Notes where each chosen list starts, and in `first`, going on from `first[0]`, where its copy will end. */
export function measureLists(
  lists: Lists,
  chosen: Uint32Array,
  first: Uint32Array,
  sources: Uint32Array,
): void {
  const starts = lists.first;
  for (let from = 0; from < chosen.length; from += LISTS_AT_ONCE) {
    const to = Math.min(chosen.length, from + LISTS_AT_ONCE);
    for (let at = from; at < to; at++) sources[at] = starts[chosen[at]];
    for (let at = from; at < to; at++) first[at + 1] = first[at] + starts[chosen[at] + 1] - sources[at];
  }
}

/** Copies as many of the measured lists as `sources` has. */
export function copyLists(
  { items }: Lists,
  sources: Uint32Array,
  first: Uint32Array,
  into: Uint32Array,
): void {
  for (let from = 0; from < sources.length; from += LISTS_AT_ONCE) {
    const to = Math.min(sources.length, from + LISTS_AT_ONCE);
    for (let at = from; at < to; at++) if (first[at] < first[at + 1]) into[first[at]] = items[sources[at]];
    for (let at = from; at < to; at++)
      for (let copy = first[at] + 1, item = sources[at] + 1; copy < first[at + 1];)
        into[copy++] = items[item++];
  }
}

/** `into[i] = column[rows[i]]`, for the first so many. */
export function gatherWords(
  column: Uint32Array,
  rows: Uint32Array,
  count: number,
  into: Uint32Array,
): Uint32Array {
  for (let at = 0; at < count; at++) into[at] = column[rows[at]];
  return into;
}

/** Apart from `gatherWords`, so that V8 sees one kind of array in each. */
export function gatherDoubles<Column extends Float64Array>(
  column: Uint32Array | Float64Array,
  rows: Uint32Array,
  count: number,
  into: Column,
): Column {
  for (let at = 0; at < count; at++) into[at] = column[rows[at]];
  return into;
}

/** A copy of `column` with twice the room. */
export function doubled<Column extends Uint8Array | Uint32Array | Int32Array | Float64Array>(
  column: Column,
): Column {
  const larger = new (column.constructor as new (length: number) => Column)(2 * column.length + 1);
  larger.set(column);
  return larger;
}

/** `column` if it has room for `rows`, and otherwise a new one that has. */
export function withRoom<Column extends Uint32Array | Float64Array>(column: Column, rows: number): Column {
  return rows <= column.length
    ? column
    : new (column.constructor as new (length: number) => Column)(rows + (rows >>> 3));
}

/** 0, 1, 2 and so on. */
export function counting(count: number): Uint32Array {
  const numbers = new Uint32Array(count);
  for (let index = 0; index < count; index++) numbers[index] = index;
  return numbers;
}

export function sumOf(values: Uint32Array | Float64Array): number {
  let sum = 0;
  for (let index = 0; index < values.length; index++) sum += values[index];
  return sum;
}

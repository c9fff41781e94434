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

/** The lists in another order. */
export async function reorderedLists(
  { first, items }: Lists,
  order: Uint32Array,
  pace: Pace,
): Promise<Lists> {
  const sorted = { first: new Uint32Array(order.length + 1), items: new Uint32Array(items.length) };
  await pace.inSlices(order.length, (from, to) => {
    // Two loops, so that the reads of the second do not wait for those of the first.
    const ends = sorted.first;
    for (let list = from; list < to; list++)
      ends[list + 1] = ends[list] + first[order[list] + 1] - first[order[list]];
    for (let list = from; list < to; list++) {
      for (let at = ends[list], source = first[order[list]]; at < ends[list + 1]; at++)
        sorted.items[at] = items[source++];
    }
  });
  return sorted;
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

import type { Inventory } from "../../inventory/inventory.js";
import type { Pace } from "../../support/pace.js";
import { descendingOrder } from "./descending-order.js";
import { counting, gatherWords, withRoom, type Lists } from "./lists.js";
import type { Pieces } from "./pieces.js";

/** Pieces joined into tasks. */
export interface Groups {
  readonly pieces: Pieces;
  readonly count: number;
  /** For each group, its pieces in the order in which the task reads them. */
  readonly members: Lists;
  readonly hosts: GroupHosts;
  /** The groups in task order. Without it, they are in that order already. */
  readonly order?: Uint32Array;
  /** By group, if they had to be added up for the order. */
  readonly lengths?: Float64Array;
}

/** Tells the hosts of some groups at a time, so that they need not be stored for all. */
export interface GroupHosts {
  /** No group has more. */
  readonly most: number;
  /** What it returns holds until the next call. */
  locate(groups: Uint32Array): LocatedHosts;
}

/** The `i`th group has `items` from `starts[i]` up to `ends[i]`, which are indexes into `inventory.nodes.names`. */
export interface LocatedHosts {
  readonly starts: Uint32Array;
  readonly ends: Uint32Array;
  readonly items: Uint32Array;
}

export const NO_HOSTS: GroupHosts = {
  most: 0,
  locate: ({ length }) => {
    const zeros = new Uint32Array(length);
    return { starts: zeros, ends: zeros, items: zeros };
  },
};

/** Hosts that were written down. With `listOfGroup`, groups share lists. */
export class ListedHosts implements GroupHosts {
  readonly most = Infinity;
  private starts = new Uint32Array(0);
  private ends = new Uint32Array(0);

  constructor(
    private readonly lists: Lists,
    private readonly listOfGroup?: Uint32Array,
  ) {}

  locate(groups: Uint32Array): LocatedHosts {
    const { first, items } = this.lists;
    const count = groups.length;
    const starts = (this.starts = withRoom(this.starts, count));
    const ends = (this.ends = withRoom(this.ends, count));
    const lists = this.listOfGroup ? gatherWords(this.listOfGroup, groups, count, ends) : groups;
    gatherWords(first, lists, count, starts);
    gatherWords(first.subarray(1), lists, count, ends);
    return { starts, ends, items };
  }
}

const COUNTED_AT_ONCE = 2 ** 12;

/** How many groups have more hosts than this. */
export function countHostsOver({ count, hosts }: Groups, limit: number): number {
  let over = 0;
  const groups = counting(Math.min(count, COUNTED_AT_ONCE));
  for (let from = 0; from < count && hosts.most > limit; from += groups.length) {
    const size = Math.min(groups.length, count - from);
    const { starts, ends } = hosts.locate(groups.subarray(0, size));
    for (let at = 0; at < size; at++) {
      if (ends[at] - starts[at] > limit) over++;
      groups[at] += size;
    }
  }
  return over;
}

export function lengthOfGroup({ pieces: { length }, members, lengths }: Groups, group: number): number {
  if (lengths !== undefined) return lengths[group];
  const { first, items } = members;
  let sum = 0;
  for (let at = first[group], end = first[group + 1]; at < end; at++) sum += length[items[at]];
  return sum;
}

/** The task order of Hadoop and Tez: the longest group first, and equals as they were made. */
export async function longestGroupFirst(inventory: Inventory, groups: Groups, pace: Pace): Promise<Groups> {
  const lengths = new Float64Array(groups.count);
  await pace.inSlices(groups.count, (from, to) => {
    for (let group = from; group < to; group++) lengths[group] = lengthOfGroup(groups, group);
  });
  return { ...groups, lengths, order: await descendingOrder(lengths, pace, inventory) };
}

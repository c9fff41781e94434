import type { Pace } from "../../support/pace.js";
import { descendingOrder } from "./descending-order.js";
import type { Lists } from "./lists.js";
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
}

/** Tells the hosts of one group at a time, so that they need not be stored for all. */
export interface GroupHosts {
  /** No group has more. */
  readonly most: number;
  /** Returns how many hosts the group has. */
  locate(group: number): number;
  /** Of the group that was last located: an index into `inventory.nodes.names`. */
  hostId(index: number): number;
  /** The hosts of each of these groups, where that is quicker than one group at a time. */
  locateAll?(groups: Uint32Array): Lists;
}

export const NO_HOSTS: GroupHosts = { most: 0, locate: () => 0, hostId: () => 0 };

/** Hosts that were written down. With `listOfGroup`, groups share lists. */
export class ListedHosts implements GroupHosts {
  readonly most = Infinity;
  private first = 0;

  constructor(
    private readonly lists: Lists,
    private readonly listOfGroup?: Uint32Array,
  ) {}

  locate(group: number): number {
    const list = this.listOfGroup ? this.listOfGroup[group] : group;
    this.first = this.lists.first[list];
    return this.lists.first[list + 1] - this.first;
  }

  hostId(index: number): number {
    return this.lists.items[this.first + index];
  }
}

export function lengthOfGroup({ pieces: { length }, members }: Groups, group: number): number {
  const { first, items } = members;
  let sum = 0;
  for (let at = first[group], end = first[group + 1]; at < end; at++) sum += length[items[at]];
  return sum;
}

/** The task order of Hadoop and Tez: the longest group first, and equals as they were made. */
export async function longestGroupFirst(groups: Groups, pace: Pace): Promise<Groups> {
  const lengths = new Float64Array(groups.count);
  await pace.inSlices(groups.count, (from, to) => {
    for (let group = from; group < to; group++) lengths[group] = lengthOfGroup(groups, group);
  });
  return { ...groups, order: await descendingOrder(lengths, pace) };
}

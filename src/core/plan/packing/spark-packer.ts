import type { Inventory } from "../../inventory/inventory.js";
import type { Pace } from "../../support/pace.js";
import { BestHosts } from "./best-hosts.js";
import { descendingOrder } from "./descending-order.js";
import type { Groups } from "./groups.js";
import { sumOf } from "./lists.js";
import type { Pieces } from "./pieces.js";

export interface SparkRule {
  readonly splitSize: number;
  readonly openCost: number;
  /** Infinity for no limit. */
  readonly maxPartitions: number;
}

/** Spark's FilePartition.getFilePartitions, on the pieces by descending length. The groups are in Spark's order. */
export async function packAsSpark(
  inventory: Inventory,
  pieces: Pieces,
  { splitSize, openCost, maxPartitions }: SparkRule,
  pace: Pace,
): Promise<Groups> {
  const items = await descendingOrder(pieces.length, pace, inventory);
  let first = await fillPartitions(pieces, items, splitSize, openCost, pace);
  if (first.length - 1 > maxPartitions) {
    const size = Math.ceil((sumOf(pieces.length) + pieces.count * openCost) / maxPartitions);
    first = await fillPartitions(pieces, items, size, openCost, pace);
  }
  const members = { first, items };
  // Spark takes "localhost" for no location at all.
  const ignored = inventory.nodes.names.indexOf("localhost");
  return {
    pieces,
    count: first.length - 1,
    members,
    hosts: new BestHosts(inventory, pieces, members, { ignored }),
  };
}

/** A partition closes when the next piece would take it past `size`. Returns where each starts in `order`. */
async function fillPartitions(
  { count, length }: Pieces,
  order: Uint32Array,
  size: number,
  openCost: number,
  pace: Pace,
): Promise<Uint32Array> {
  const first = new Uint32Array(count + 1);
  const open = { partitions: 0, filled: Infinity };
  await pace.inSlices(count, (from, to) => {
    let { partitions, filled } = open;
    for (let at = from; at < to; at++) {
      const bytes = length[order[at]];
      if (filled + bytes > size) {
        first[partitions++] = at;
        filled = 0;
      }
      filled += bytes + openCost;
    }
    Object.assign(open, { partitions, filled });
  });
  first[open.partitions] = count;
  return first.subarray(0, open.partitions + 1);
}

import type { Inventory } from "../../inventory/inventory.js";
import type { Pace } from "../../support/pace.js";
import { BestHosts } from "./best-hosts.js";
import { descendingOrder } from "./descending-order.js";
import type { Groups } from "./groups.js";
import { counting, reorderedLists, type Lists } from "./lists.js";
import type { Pieces } from "./pieces.js";
import { placesOfPieces, queuePieces } from "./places.js";
import { TaskFiller, type Targets } from "./task-filler.js";

export interface BalancedRule {
  /** No task reads more bytes than this, unless it is one file that cannot be split. */
  readonly maxSize: number;
  /** What opening one part costs, in bytes. At most half of `maxSize`. */
  readonly fileCost: number;
  /** By file: 1 if its pieces must not be cut again. */
  readonly unsplittable: Uint8Array;
  /** Told how many tasks there will be before any is made; it throws to refuse. */
  readonly admit: (tasks: number) => void;
}

/** How far a task may pass its goal. That room keeps small files whole, and takes in local leftovers. */
const SLACK = 1.08;
/** A task's cost may pass `maxSize` by this share, so that whole blocks can fill it to the last byte. */
const HEADROOM = 1 / 64;

/** Tasks of even cost, each as local to one host as it can be. Its groups are over the pieces as it has cut them again. */
export async function packBalanced(
  inventory: Inventory,
  cut: Pieces,
  rule: BalancedRule,
  pace: Pace,
): Promise<Groups> {
  const hostCount = inventory.nodes.names.length;
  const hosts = await placesOfPieces(inventory, cut, Uint32Array.from(inventory.nodes.hostOf), pace);
  const hasWholeFiles = rule.unsplittable.includes(1);
  const fill = async (targets: Targets): Promise<TaskFiller> => {
    rule.admit(targets.budget);
    const order = await largestFirst(inventory, cut, rule.unsplittable, targets, pace);
    const byHost = {
      queueCount: hostCount + 1,
      queueOfPlace: counting(hostCount),
      placelessQueue: hostCount,
    };
    const sortedHosts = await reorderedLists(hosts, order, pace);
    const queues = await queuePieces(sortedHosts, { ...byHost, isTaken: new Uint8Array(cut.count) }, pace);
    const length = new Float64Array(cut.count);
    const isWhole = new Uint8Array(cut.count);
    await pace.inSlices(cut.count, (from, to) => {
      for (let rank = from; rank < to; rank++) length[rank] = cut.length[order[rank]];
      if (hasWholeFiles)
        for (let rank = from; rank < to; rank++) isWhole[rank] = rule.unsplittable[cut.file[order[rank]]];
    });
    const filler = new TaskFiller({ order, length, isWhole, hosts: sortedHosts }, queues, targets);
    await filler.run(pace);
    return filler;
  };

  const targets = targetsFor(cut, rule, 0);
  let filler = await fill(targets);
  // Among few tasks, one more that holds a sliver would spoil the balance.
  if (filler.extraTasks > 0 && targets.budget === targets.fewest)
    filler = await fill(targetsFor(cut, rule, 1));

  const { tasks: count, homes } = filler;
  const { pieces, owner } = await filler.finish(cut, pace);
  const members = await membersByOwner(owner, count, pace);
  return { pieces, count, members, hosts: new BestHosts(inventory, pieces, members, { homes }) };
}

function targetsFor(
  { count, file, length }: Pieces,
  { maxSize, fileCost, unsplittable }: BalancedRule,
  spareTasks: number,
): Targets {
  let bytes = 0;
  let parts = 0;
  for (let piece = 0; piece < count; piece++) {
    if (length[piece] > maxSize && unsplittable[file[piece]] !== 0) continue;
    bytes += length[piece];
    parts++;
  }
  const cost = bytes + parts * fileCost;
  const cap = maxSize + Math.max(fileCost, Math.floor(maxSize * HEADROOM));
  const fewest = Math.max(1, Math.ceil(bytes / maxSize), Math.ceil(cost / cap)) + spareTasks;
  const wanted = Math.max(Math.ceil(cost / fewest), Math.floor((SLACK * cost) / fewest), 2 * fileCost + 1);
  const limit = Math.min(cap, wanted);
  const goal = Math.ceil(limit / SLACK);
  const budget = Math.max(fewest, Math.floor(cost / goal));
  return { maxSize, fileCost, goal, limit, small: limit - goal - fileCost, fewest, budget };
}

/** The lumps come first, and the small pieces last. Small pieces keep their order; the others go largest first. */
async function largestFirst(
  inventory: Inventory,
  { count, file, length }: Pieces,
  unsplittable: Uint8Array,
  { small, limit }: Targets,
  pace: Pace,
): Promise<Uint32Array> {
  const keys = new Float64Array(count);
  const firstLump = Math.min(limit, inventory.totalBytes) + 1;
  await pace.inSlices(count, (from, to) => {
    for (let piece = from; piece < to; piece++) {
      if (length[piece] <= small) continue;
      keys[piece] =
        unsplittable[file[piece]] === 0 ? Math.min(length[piece], limit) : firstLump + length[piece];
    }
  });
  return descendingOrder(keys, pace, inventory);
}

async function membersByOwner(owner: Int32Array, tasks: number, pace: Pace): Promise<Lists> {
  const first = new Uint32Array(tasks + 2);
  const items = new Uint32Array(owner.length);
  await pace.inSlices(owner.length, (from, to) => {
    for (let piece = from; piece < to; piece++) first[owner[piece] + 2]++;
  });
  for (let task = 2; task < first.length; task++) first[task] += first[task - 1];
  await pace.inSlices(owner.length, (from, to) => {
    for (let piece = from; piece < to; piece++) items[first[owner[piece] + 1]++] = piece;
  });
  return { first: first.subarray(0, tasks + 1), items };
}

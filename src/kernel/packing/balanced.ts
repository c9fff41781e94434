import { withBestHosts } from "./best-hosts.js";
import { PIECE_DOUBLES, type PackedColumns } from "./layout.js";
import { byHost, cutIntoPieces, listByNode, type Cut, type PackingRule } from "./pieces.js";
import type { Workspace } from "../workspace.js";

export interface BalancedRule extends PackingRule {
  readonly maxSize: number;
  /** At most half of `maxSize`. */
  readonly fileCost: number;
}

/** How far a task may pass its goal. That room keeps small files whole, and takes in local leftovers. */
const SLACK = 1.08;
/** A task's cost may pass `maxSize` by this share, so that whole blocks can fill it to the last byte. */
const HEADROOM = 1 / 64;

/** A task's cost is its bytes plus `fileCost` for each part. */
interface Targets {
  /** The cost that a task is filled to, and the one that it never passes. */
  readonly goal: number;
  readonly limit: number;
  /** The fewest tasks that could hold the input, and the most at which their mean cost reaches the goal. */
  readonly fewest: number;
  readonly budget: number;
}

/** Tasks of even cost, each as local to one host as it can be. */
export async function packBalanced(
  space: Workspace,
  rule: BalancedRule,
  spareTasks: number = 0,
): Promise<PackedColumns> {
  const { maxSize, fileCost } = rule;
  const cut = cutIntoPieces(space, rule, Infinity, false);
  const { pieces, count, unsplittable } = cut;
  const { goal, limit, fewest, budget } = targetsFor(space, cut, rule, spareTasks);
  rule.admit(Math.max(count, budget));

  await space.pause();
  const small = limit - goal - fileCost;
  const keys = space.doubles(count);
  const lumps = space.kernel.rankPieces(pieces, count, unsplittable, small, limit, keys);
  const sequence = space.sortDescending(keys);
  keys.release();

  // The kernel appends tasks and pieces with no bounds checks, so these sizes must hold in the worst case.
  // Tasks: the budget; one more for each lump, since a lump that fits no task raises the budget; and the extra tasks
  // that take what is left. An extra task is over a third full unless a lump is in the way, so those number at most
  // three for each task of the budget, and one for each lump.
  // Pieces: an extra task cuts at most one, and a task within the budget at most four, one in each pass that tops it
  // up. `makeRoom` stops once it has added as many as the raised budget has tasks.
  const mostExtra = 3 * (budget + 1) + lumps;
  const mostTasks = budget + lumps + mostExtra;
  pieces.resize((count + 5 * (budget + 1) + lumps + mostExtra) * PIECE_DOUBLES);

  await space.pause();
  // After the hosts' lists and the hostless one comes a list of every piece.
  const grouping = byHost(space);
  const hosts = grouping.hostlessList;
  const listed = space.words(cut.entries + count);
  const listStart = listByNode(space, cut, sequence, grouping, listed);
  listed.array.set(sequence.view(), cut.entries);
  listStart.array[hosts + 2] = listed.length;

  await space.pause();
  const homes = space.words(mostTasks);
  const totals = space.doubles(3);
  const lists = [
    listStart,
    listed,
    space.words(lumps > 0 ? listed.length : 0),
    space.words(hosts + 2),
    space.words(hosts + 2),
  ] as const;
  const perHost = [hosts, space.doubles(hosts, 0), space.words(hosts)] as const;
  const perTask = [space.doubles(mostTasks), space.doubles(mostTasks), homes] as const;
  const sizes = [maxSize, fileCost, goal, limit, small, budget] as const;
  space.kernel.fillTasks(pieces, count, unsplittable, ...lists, ...perHost, ...sizes, ...perTask, totals);
  const [tasks, total, extraTasks] = totals.array;
  pieces.length = total * PIECE_DOUBLES;
  // Among few tasks, one more that holds a sliver would spoil the balance.
  if (extraTasks > 0 && budget === fewest && spareTasks === 0) return packBalanced(space, rule, 1);

  await space.pause();
  const firstPart = space.words(tasks + 2, 0);
  const parts = space.words(total);
  space.kernel.groupByOwner(pieces, total, tasks, firstPart, parts);
  firstPart.length = tasks + 1;
  await space.pause();
  const splits = withBestHosts(space, { pieces, parts, firstPart }, { homes, onlyTies: true });
  return { ...splits, order: space.sortDescending(splits.splitLength) };
}

function targetsFor(
  space: Workspace,
  cut: Cut,
  { maxSize, fileCost }: BalancedRule,
  spareTasks: number,
): Targets {
  const totals = space.doubles(2);
  space.kernel.weighPieces(cut.pieces, cut.count, cut.unsplittable, maxSize, totals);
  const [bytes, parts] = totals.array;
  const cost = bytes + parts * fileCost;
  const cap = maxSize + Math.max(fileCost, Math.floor(maxSize * HEADROOM));
  const fewest = Math.max(1, Math.ceil(bytes / maxSize), Math.ceil(cost / cap)) + spareTasks;
  const wanted = Math.max(Math.ceil(cost / fewest), Math.floor((SLACK * cost) / fewest), 2 * fileCost + 1);
  const limit = Math.min(cap, wanted);
  const goal = Math.ceil(limit / SLACK);
  return { goal, limit, fewest, budget: Math.max(fewest, Math.floor(cost / goal)) };
}

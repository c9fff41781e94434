import type { Column } from "../arena.js";
import { PIECE_DOUBLES } from "./layout.js";
import type { SplittingRule, Workspace } from "../workspace.js";

export interface PackingRule extends SplittingRule {
  /** Told how many pieces there will be before any is allocated; it throws to refuse. */
  readonly admit: (pieces: number) => void;
}

export interface Cut {
  readonly pieces: Column<Float64Array>;
  readonly count: number;
  /** How many entries the lists of all nodes take. */
  readonly entries: number;
  /** By file. */
  readonly unsplittable: Column<Uint8Array>;
}

export function cutIntoPieces(
  space: Workspace,
  rule: PackingRule,
  maxLength: number,
  trustBlocks: boolean,
): Cut {
  const unsplittable = space.markUnsplittable(rule);
  const totals = space.doubles(2);
  const pieces = space.doubles(0);
  const files = unsplittable.length;
  const cut = (onlyCount: boolean): void =>
    space.kernel.cutBlocks(files, unsplittable, maxLength, trustBlocks, pieces, onlyCount, totals);
  cut(true);
  const [count, entries] = totals.array;
  rule.admit(count);
  pieces.resize(count * PIECE_DOUBLES);
  cut(false);
  return { pieces, count, entries, unsplittable };
}

/** Which list takes the pieces of each node, and the hostless ones. */
export interface Grouping {
  readonly listOfNode: Column<Uint32Array>;
  readonly hostlessList: number;
  readonly listCount: number;
}

/** One list for each name, and a last one for hostless pieces. */
export function byHost({ columns }: Workspace): Grouping {
  const names = columns.hostStart.length - 1;
  return { listOfNode: columns.nodeHost, hostlessList: names, listCount: names + 1 };
}

/** Fills `listed` with the pieces that no split has taken, list by list, and returns where each list starts. */
export function listByNode(
  space: Workspace,
  { pieces, count }: Cut,
  sequence: Column<Uint32Array>,
  { listOfNode, hostlessList, listCount }: Grouping,
  listed: Column<Uint32Array>,
): Column<Uint32Array> {
  const listStart = space.words(listCount + 2);
  space.kernel.listPieces(pieces, sequence, count, listOfNode, hostlessList, listCount, listStart, listed);
  return listStart;
}

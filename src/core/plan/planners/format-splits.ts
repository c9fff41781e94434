import type { Inventory } from "../../inventory/inventory.js";
import { RunCursor } from "../../kernel/run-cursor.js";
import { Pace } from "../../support/pace.js";
import { admitPieces } from "../packing/cuts.js";
import { ListedHosts, type Groups } from "../packing/groups.js";
import { counting, ListsBuilder, type Lists } from "../packing/lists.js";
import { PiecesBuilder, type Pieces } from "../packing/pieces.js";
import { USUAL_REPLICAS } from "../packing/places.js";
import type { PlanRequest, Sizing } from "../planner.js";
import { cutAtBlocks, type SizeBounds } from "./block-cut.js";
import { blockSizes, packingSizing } from "./planner-parts.js";

/** The splits that an input format made, before an engine makes tasks of them. */
export type FormatSplits = Pieces & { readonly hosts: Lists };

/** An input format's splits, and the lines of a formula that say how it cut them. */
export interface FormatCut {
  readonly splits: FormatSplits;
  readonly formula: readonly string[];
  /** The size of a large file's splits, where that is not its block size. */
  readonly sizeFor?: (blockSize: number) => number;
  /** Where the cut itself assumed an ample queue: how many splits a queue of one slot would give. */
  readonly fewestSplits?: number;
  /** There too: how many splits the format must be asked for to cut as it did, and how many slots that takes. */
  readonly splitsNeeded?: number;
  readonly slotsNeeded?: number;
}

/** The splits of Hadoop's FileInputFormat, file by file. */
export async function blockSplits(
  request: PlanRequest,
  bounds: SizeBounds,
  ranked: boolean,
): Promise<FormatSplits> {
  const pace = new Pace(request.observer.signal);
  const cut = await cutAtBlocks(request, bounds, ranked);
  try {
    admitPieces(request, cut.count, { size: bounds.most, key: bounds.mostKey });
    const pieces = new PiecesBuilder(cut.count);
    const hosts = new ListsBuilder(cut.count, USUAL_REPLICAS * cut.count);
    const cursor = new RunCursor(cut.runs, "listing");
    await pace.inSlices(cut.count, (from, to) => {
      for (let split = from; split < to && cursor.next(); split++) {
        pieces.add(cursor.partFile(), cursor.partStart(), cursor.length);
        for (let index = 0, count = cursor.locate(); index < count; index++) hosts.add(cursor.hostId(index));
        hosts.close();
      }
    });
    return { ...pieces.finish(), hosts: hosts.finish() };
  } finally {
    for (const { runs, starts } of cut.runs) for (const column of [runs, starts]) column.release();
  }
}

/** The splits that `order` names, in that order. One whose only host is `loneHostToDrop` is left with none. */
export async function reordered(
  { file, start, length, weight, hosts: { first, items } }: FormatSplits,
  order: Uint32Array,
  loneHostToDrop: number,
  pace: Pace,
): Promise<FormatSplits> {
  const count = order.length;
  const pieces = new PiecesBuilder(count, { weight: weight !== undefined });
  const hosts = new ListsBuilder(count, items.length);
  await pace.inSlices(count, (from, to) => {
    for (let position = from; position < to; position++) {
      const split = order[position];
      const end = first[split + 1];
      pieces.add(file[split], start[split], length[split], weight?.[split]);
      const isDropped = end - first[split] === 1 && items[end - 1] === loneHostToDrop;
      for (let at = first[split]; at < end && !isDropped; at++) hosts.add(items[at]);
      hosts.close();
    }
  });
  return { ...pieces.finish(), hosts: hosts.finish() };
}

/** For an engine that does not group. */
export function taskForEach(pieces: FormatSplits): Groups {
  const { count, hosts } = pieces;
  const first = counting(count + 1);
  return {
    pieces,
    count,
    members: { first, items: first.subarray(0, count) },
    hosts: new ListedHosts(hosts),
  };
}

/** The sizing of tasks that are each one split of this cut. */
export function ungroupedSizing(
  inventory: Inventory,
  { formula, sizeFor }: Pick<FormatCut, "formula" | "sizeFor">,
): Sizing {
  const { commonest } = blockSizes(inventory);
  return packingSizing(sizeFor?.(commonest) ?? commonest, "the split size", [
    ...formula,
    "each split is a task",
  ]);
}

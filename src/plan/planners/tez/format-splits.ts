import { Pace } from "../../../support/pace.js";
import { admitPieces } from "../../packing/cuts.js";
import { ListsBuilder, type Lists } from "../../packing/lists.js";
import { PiecesBuilder, type Pieces } from "../../packing/pieces.js";
import { USUAL_REPLICAS } from "../../packing/places.js";
import type { PlanRequest } from "../../planner.js";
import { cutAtBlocks, longestFirst, type SizeBounds } from "../block-cut.js";

/** The splits that an input format made, before Tez groups them. */
export type FormatSplits = Pieces & { readonly hosts: Lists };

/** An input format's splits, and the lines of a formula that say how it cut them. */
export interface FormatCut {
  readonly splits: FormatSplits;
  readonly formula: readonly string[];
  /** The size of a large file's splits, where that is not its block size. */
  readonly sizeFor?: (blockSize: number) => number;
  /** Where the cut itself assumed an ample queue: how many splits a queue of one slot would give. */
  readonly fewestSplits?: number;
}

/** The splits of Hadoop's FileInputFormat, file by file. */
export async function blockSplits(
  request: PlanRequest,
  bounds: SizeBounds,
  ranked: boolean,
): Promise<FormatSplits> {
  const plan = await longestFirst(request, await cutAtBlocks(request, bounds, ranked));
  try {
    admitPieces(request, plan.count, { size: bounds.most, key: bounds.mostKey });
    const pieces = new PiecesBuilder(plan.count);
    const hosts = new ListsBuilder(plan.count, USUAL_REPLICAS * plan.count);
    const cursor = plan.cursor("listing");
    await new Pace(request.observer.signal).inSlices(plan.count, (from, to) => {
      for (let split = from; split < to && cursor.next(); split++) {
        pieces.add(cursor.partFile(0), cursor.partStart(0), cursor.length);
        for (let index = 0, count = cursor.locate(); index < count; index++) hosts.add(cursor.hostId(index));
        hosts.close();
      }
    });
    return { ...pieces.finish(), hosts: hosts.finish() };
  } finally {
    plan.release();
  }
}

/** The splits in another order. One whose only host is `loneHostToDrop` is left with none. */
export async function reordered(
  { count, file, start, length, hosts: { first, items } }: FormatSplits,
  order: Uint32Array,
  loneHostToDrop: number,
  pace: Pace,
): Promise<FormatSplits> {
  const pieces = new PiecesBuilder(count);
  const hosts = new ListsBuilder(count, items.length);
  await pace.inSlices(count, (from, to) => {
    for (let position = from; position < to; position++) {
      const split = order[position];
      const end = first[split + 1];
      pieces.add(file[split], start[split], length[split]);
      const isDropped = end - first[split] === 1 && items[end - 1] === loneHostToDrop;
      for (let at = first[split]; at < end && !isDropped; at++) hosts.add(items[at]);
      hosts.close();
    }
  });
  return { ...pieces.finish(), hosts: hosts.finish() };
}

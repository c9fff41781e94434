import type { Inventory } from "../../inventory/inventory.js";
import type { Blocks } from "../../kernel/blocks.js";
import type { Pace } from "../../support/pace.js";
import { doubled, type Lists } from "./lists.js";
import { NO_BLOCK, type Pieces } from "./pieces.js";

// Where pieces lie. A place is a node, a host or a rack, whichever the grouper goes by.

export const USUAL_REPLICAS = 3;

/** The block whose hosts a piece has, or NO_BLOCK. `blocks` are those of its file. */
export function blockOfPiece(pieces: Pieces, piece: number, blocks: Blocks): number {
  if (pieces.block !== undefined) return pieces.block[piece];
  let start = pieces.start[piece];
  const end = start + pieces.length[piece];
  let best = NO_BLOCK;
  let most = 0;
  for (let block = blocks.find(start); block < blocks.count && start < end; block++) {
    const overlap = Math.min(blocks.end(block), end) - start;
    if (overlap > most) {
      best = block;
      most = overlap;
    }
    start += overlap;
  }
  return best;
}

/** For each piece, the place of each of its replicas. */
export async function placesOfPieces(
  inventory: Inventory,
  pieces: Pieces,
  placeOfNode: Uint32Array,
  pace: Pace,
): Promise<Lists> {
  const first = new Uint32Array(pieces.count + 1);
  const places = { first, items: new Uint32Array(USUAL_REPLICAS * pieces.count) };
  await pace.inSlices(pieces.count, (from, to) => {
    let { items } = places;
    for (let piece = from, end = first[from]; piece < to; piece++) {
      const blocks = inventory.blocksOf(pieces.file[piece]);
      const block = blockOfPiece(pieces, piece, blocks);
      const replicas = block === NO_BLOCK ? 0 : blocks.select(block);
      while (end + replicas > items.length) items = places.items = doubled(items);
      blocks.copyPlaces(replicas, placeOfNode, items, end);
      first[piece + 1] = end += replicas;
    }
  });
  return { first, items: places.items.subarray(0, first[pieces.count]) };
}

export interface QueueRule {
  readonly queueCount: number;
  /** Which queue takes the pieces of each place, and which takes those that have no place. */
  readonly queueOfPlace: Uint32Array;
  readonly placelessQueue: number;
  /** By piece: not 0 to leave it out. */
  readonly isTaken: Uint8Array;
}

/** For each queue, the pieces that lie there. A piece with two replicas in one queue stands there twice in a row. */
export async function queuePieces({ first, items }: Lists, rule: QueueRule, pace: Pace): Promise<Lists> {
  const { queueCount, queueOfPlace, placelessQueue, isTaken } = rule;
  // A counting sort. Each queue's count lies two elements on, and filling the queue moves its start one element back.
  const starts = new Uint32Array(queueCount + 2);
  await pace.inSlices(isTaken.length, (from, to) => {
    // The places of neighbouring free pieces lie end to end, and are counted in one loop.
    for (let piece = from; piece < to; piece++) {
      let at = first[piece];
      for (; piece < to && isTaken[piece] === 0; piece++)
        if (first[piece] === first[piece + 1]) starts[placelessQueue + 2]++;
      for (const end = first[piece]; at < end; at++) starts[queueOfPlace[items[at]] + 2]++;
    }
  });
  for (let queue = 2; queue < starts.length; queue++) starts[queue] += starts[queue - 1];
  const queued = new Uint32Array(starts[queueCount + 1]);
  await pace.inSlices(isTaken.length, (from, to) => {
    for (let piece = from; piece < to; piece++) {
      if (isTaken[piece] !== 0) continue;
      const end = first[piece + 1];
      if (first[piece] === end) queued[starts[placelessQueue + 1]++] = piece;
      for (let at = first[piece]; at < end; at++) queued[starts[queueOfPlace[items[at]] + 1]++] = piece;
    }
  });
  return { first: starts.subarray(0, queueCount + 1), items: queued };
}

/** The places in the order in which the pieces first name them. A piece with none names `placeCount`. */
export async function placesAsNamed(
  { first, items }: Lists,
  placeCount: number,
  pace: Pace,
): Promise<number[]> {
  const named: number[] = [];
  const isNamed = new Uint8Array(placeCount + 1);
  const name = (place: number): void => {
    if (isNamed[place] === 0) named.push(place);
    isNamed[place] = 1;
  };
  await pace.inSlices(first.length - 1, (from, to) => {
    for (let piece = from; piece < to; piece++) {
      const end = first[piece + 1];
      if (first[piece] === end) name(placeCount);
      if (named.length < placeCount + isNamed[placeCount])
        for (let at = first[piece]; at < end; at++) name(items[at]);
    }
  });
  return named;
}

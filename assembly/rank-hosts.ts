import { blockEnd, nodeAt, selectBlock } from "./blocks";
import { setU32, u32At } from "./memory";

/** What one node or rack holds of the split in hand. All zero between calls. */
@unmanaged
class Share {
  bytes: f64;
  /** One more than the block last credited, so that a block counts once. */
  stamp: u32;
  /** For racks: how many nodes had been met before it. */
  arrival: u32;
}

let nodeRack: usize = 0;
let nodeShares: usize = 0;
let rackShares: usize = 0;
let met: usize = 0;

/** `scratch` takes 36 zero bytes for each node: there are no more racks than nodes. */
export function bindRanking(scratch: usize, racks: usize, nodes: usize): void {
  nodeRack = racks;
  nodeShares = scratch;
  rackShares = scratch + nodes * offsetof<Share>();
  met = rackShares + nodes * offsetof<Share>();
}

/** Where `rankHosts` leaves its nodes. */
export function rankedNodes(): usize {
  return met;
}

function shareOfNode(node: u32): Share {
  return changetype<Share>(nodeShares + ((<usize>node) << 4));
}

function shareOfRack(node: u32): Share {
  return changetype<Share>(rackShares + ((<usize>u32At(nodeRack, node)) << 4));
}

function credit(share: Share, block: u32, bytes: f64): void {
  if (share.stamp == block + 1) return;
  share.stamp = block + 1;
  share.bytes += bytes;
}

/** Ties go to whichever was met first; Hadoop leaves them to chance. */
function outranks(node: u32, other: u32): bool {
  const rack = inline.always(shareOfRack(node));
  const otherRack = inline.always(shareOfRack(other));
  if (changetype<usize>(rack) == changetype<usize>(otherRack)) {
    return shareOfNode(node).bytes > shareOfNode(other).bytes;
  }
  return rack.bytes == otherRack.bytes ? rack.arrival < otherRack.arrival : rack.bytes > otherRack.bytes;
}

/**
 * The old API's hosts for a split that spans blocks of the open file: racks by the bytes they hold, then hosts within each.
 * Returns how many it keeps, which is as many as the split's last block has replicas.
 */
export function rankHosts(block: u32, blocks: u32, start: f64, end: f64): u32 {
  let count: u32 = 0;
  let wanted: u32 = 0;
  for (; start < end && block < blocks; block++) {
    const stop = min(end, blockEnd(block));
    wanted = selectBlock(block);
    for (let index: u32 = 0; index < wanted; index++) {
      const node = inline.always(nodeAt(index));
      const share = shareOfNode(node);
      const rack = inline.always(shareOfRack(node));
      if (rack.stamp == 0) rack.arrival = count;
      if (share.stamp == 0) setU32(met, count++, node);
      inline.always(credit(share, block, stop - start));
      inline.always(credit(rack, block, stop - start));
    }
    start = stop;
  }

  // An insertion sort that keeps only the head of the list in order.
  const kept = min(wanted, count);
  for (let index: u32 = 1; index < count && kept > 0; index++) {
    const node = u32At(met, index);
    let place = index;
    for (let ahead = min(index, kept); ahead > 0 && outranks(node, u32At(met, ahead - 1)); ahead--) {
      setU32(met, place, u32At(met, ahead - 1));
      place = ahead - 1;
    }
    setU32(met, place, node);
  }

  for (let index: u32 = 0; index < count; index++) {
    const node = u32At(met, index);
    v128.store(changetype<usize>(shareOfNode(node)), i64x2.splat(0));
    v128.store(changetype<usize>(shareOfRack(node)), i64x2.splat(0));
  }
  return kept;
}

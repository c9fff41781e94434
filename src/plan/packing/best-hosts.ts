import type { Inventory } from "../../inventory/inventory.js";
import type { GroupHosts } from "./groups.js";
import type { Lists } from "./lists.js";
import { NO_BLOCK, type Pieces } from "./pieces.js";
import { blockOfPiece } from "./places.js";

export interface HostChoice {
  /** A host that is never listed. */
  readonly ignored?: number;
  /** By group: the host that wins ties. With it, a host is listed only if it holds as much as the best. */
  readonly homes?: Int32Array;
}

/** The three hosts that hold the most of a group, best first, worked out when they are asked for. */
export class BestHosts implements GroupHosts {
  readonly most = 3;
  private readonly best = new Uint32Array(this.most);
  private readonly hostOfNode: Uint32Array;
  /** By host: the bytes that it holds of the group in hand, and the last of its members that it was counted for. */
  private readonly held: Float64Array;
  private readonly lastMember: Uint32Array;
  /** The hosts of the group in hand, in the order in which its members name them. */
  private readonly met: Uint32Array;
  private readonly ignored: number;
  private readonly homes?: Int32Array;

  constructor(
    private readonly inventory: Inventory,
    private readonly pieces: Pieces,
    private readonly members: Lists,
    { ignored = -1, homes }: HostChoice,
  ) {
    const { names, hostOf } = inventory.nodes;
    this.hostOfNode = Uint32Array.from(hostOf);
    this.held = new Float64Array(names.length);
    this.lastMember = new Uint32Array(names.length);
    this.met = new Uint32Array(names.length);
    this.ignored = ignored;
    this.homes = homes;
  }

  locate(group: number): number {
    const { held, met, lastMember, homes } = this;
    if (held.length === 0) return 0;
    const hosts = this.addUp(group);
    const home = homes === undefined ? -1 : homes[group];
    let listed = 0;
    for (let least = 1; listed < this.most; listed++) {
      let best = -1;
      let most = least - 1;
      for (let at = 0; at < hosts; at++) {
        const host = met[at];
        if (held[host] > most || (held[host] === most && best >= 0 && host === home)) {
          best = host;
          most = held[host];
        }
      }
      if (best < 0) break;
      this.best[listed] = best;
      held[best] = 0;
      if (homes !== undefined) least = most;
    }
    for (let at = 0; at < hosts; at++) {
      held[met[at]] = 0;
      lastMember[met[at]] = 0;
    }
    return listed;
  }

  hostId(index: number): number {
    return this.best[index];
  }

  /** Returns how many hosts it met. */
  private addUp(group: number): number {
    const { inventory, pieces, held, met, lastMember, hostOfNode, ignored } = this;
    const { first, items } = this.members;
    let hosts = 0;
    for (let at = first[group], end = first[group + 1]; at < end; at++) {
      const piece = items[at];
      const blocks = inventory.blocksOf(pieces.file[piece]);
      const block = blockOfPiece(pieces, piece, blocks);
      const replicas = block === NO_BLOCK ? 0 : blocks.select(block);
      for (let replica = 0; replica < replicas; replica++) {
        const host = hostOfNode[blocks.node(replica)];
        if (host === ignored || lastMember[host] === at + 1) continue;
        if (lastMember[host] === 0) met[hosts++] = host;
        lastMember[host] = at + 1;
        held[host] += pieces.length[piece];
      }
    }
    return hosts;
  }
}

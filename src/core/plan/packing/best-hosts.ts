import type { Inventory } from "../../inventory/inventory.js";
import { NO_HOSTS, type GroupHosts, type LocatedHosts } from "./groups.js";
import { doubled, ListsBuilder, withRoom, type Lists } from "./lists.js";
import { NO_BLOCK, type Pieces } from "./pieces.js";
import { blockOfPiece } from "./places.js";

export interface HostChoice {
  /** A host that is never listed. */
  readonly ignored?: number;
  /** By group: the host that wins ties. With it, a host is listed only if it holds as much as the best. */
  readonly homes?: Int32Array;
}

/** How many parts `inFileOrder` leaves unsorted among themselves, on average. */
const PARTS_PER_BUCKET = 32;

/** The three hosts that hold the most of a group, best first, worked out when they are asked for. */
export class BestHosts implements GroupHosts {
  readonly most = 3;
  private readonly hostOfNode: Uint32Array;
  private readonly ignored: number;
  private readonly homes?: Int32Array;

  /** For each part of the groups in hand: its piece, its bytes, and where its hosts start and end in `holders`. */
  private piece = new Uint32Array(0);
  private bytes = new Float64Array(0);
  private bounds = new Uint32Array(0);
  private holders = new Uint32Array(0);
  private visits = new Uint32Array(0);

  /** By host: the bytes that it holds of one group, and 1 more than the last part that it was counted for. */
  private readonly held: Float64Array;
  private readonly lastPart: Uint32Array;
  /** That group's hosts, in the order in which its parts name them. */
  private readonly met: Uint32Array;

  constructor(
    private readonly inventory: Inventory,
    private readonly pieces: Pieces,
    private readonly members: Lists,
    { ignored = -1, homes }: HostChoice,
  ) {
    const { names, hostOf } = inventory.nodes;
    this.hostOfNode = Uint32Array.from(hostOf);
    this.held = new Float64Array(names.length);
    this.lastPart = new Uint32Array(names.length);
    this.met = new Uint32Array(names.length);
    this.ignored = ignored;
    this.homes = homes;
  }

  locate(groups: Uint32Array): LocatedHosts {
    if (this.held.length === 0) return NO_HOSTS.locate(groups);
    const { first } = this.members;
    this.findHolders(this.listParts(groups));
    const best = new ListsBuilder(groups.length, this.most * groups.length);
    for (let at = 0, part = 0; at < groups.length; at++) {
      const group = groups[at];
      const hosts = this.addUp(part, (part += first[group + 1] - first[group]));
      this.choose(hosts, this.homes === undefined ? -1 : this.homes[group], best);
    }
    const { first: starts, items } = best.finish();
    return { starts, ends: starts.subarray(1), items };
  }

  /** Returns how many there are. */
  private listParts(groups: Uint32Array): number {
    const { first, items } = this.members;
    let parts = 0;
    for (let at = 0; at < groups.length; at++) parts += first[groups[at] + 1] - first[groups[at]];
    const piece = (this.piece = withRoom(this.piece, parts));
    for (let at = 0, part = 0; at < groups.length; at++) {
      for (let member = first[groups[at]]; member < first[groups[at] + 1]; member++)
        piece[part++] = items[member];
    }
    return parts;
  }

  /** Each part and then its piece, roughly as their files lie in the inventory. Their blocks are quicker to read in that order. */
  private inFileOrder(parts: number): Uint32Array {
    const { piece } = this;
    const visits = (this.visits = withRoom(this.visits, 2 * parts));
    const shift = Math.min(31, Math.ceil(Math.log2((this.pieces.count / parts) * PARTS_PER_BUCKET)));
    const next = new Uint32Array((this.pieces.count >>> shift) + 2);
    for (let part = 0; part < parts; part++) next[(piece[part] >>> shift) + 1]++;
    for (let bucket = 1; bucket < next.length; bucket++) next[bucket] += next[bucket - 1];
    for (let part = 0; part < parts; part++) {
      const visit = 2 * next[piece[part] >>> shift]++;
      visits[visit] = part;
      visits[visit + 1] = piece[part];
    }
    return visits;
  }

  private findHolders(parts: number): void {
    const { inventory, pieces, hostOfNode } = this;
    const visits = this.inFileOrder(parts);
    const bytes = (this.bytes = withRoom(this.bytes, parts));
    const bounds = (this.bounds = withRoom(this.bounds, 2 * parts));
    for (let visit = 0, end = 0; visit < parts; visit++) {
      const part = visits[2 * visit];
      const piece = visits[2 * visit + 1];
      const blocks = inventory.blocksOf(pieces.file[piece]);
      const block = blockOfPiece(pieces, piece, blocks);
      const replicas = block === NO_BLOCK ? 0 : blocks.select(block);
      while (end + replicas > this.holders.length) this.holders = doubled(this.holders);
      bytes[part] = pieces.length[piece];
      bounds[2 * part] = end;
      blocks.copyPlaces(replicas, hostOfNode, this.holders, end);
      bounds[2 * part + 1] = end += replicas;
    }
  }

  /** Returns how many hosts it met. */
  private addUp(firstPart: number, partLimit: number): number {
    const { bytes, bounds, holders, held, met, lastPart, ignored } = this;
    let hosts = 0;
    for (let part = firstPart; part < partLimit; part++) {
      for (let at = bounds[2 * part]; at < bounds[2 * part + 1]; at++) {
        const host = holders[at];
        if (host === ignored || lastPart[host] === part + 1) continue;
        if (lastPart[host] === 0) met[hosts++] = host;
        lastPart[host] = part + 1;
        held[host] += bytes[part];
      }
    }
    return hosts;
  }

  private choose(hosts: number, home: number, into: ListsBuilder): void {
    const { held, met, lastPart } = this;
    for (let listed = 0, least = 1; listed < this.most; listed++) {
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
      into.add(best);
      held[best] = 0;
      if (this.homes !== undefined) least = most;
    }
    into.close();
    for (let at = 0; at < hosts; at++) held[met[at]] = lastPart[met[at]] = 0;
  }
}

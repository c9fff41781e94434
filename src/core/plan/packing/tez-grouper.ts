import type { Inventory } from "../../inventory/inventory.js";
import type { Pace } from "../../support/pace.js";
import { ListedHosts, type Groups } from "./groups.js";
import { JavaHashSet } from "./java-hash-set.js";
import { counting, ListsBuilder, sumOf, type Lists } from "./lists.js";
import type { ByteCounts, Pieces } from "./pieces.js";
import { placesAsNamed, placesOfPieces, queuePieces } from "./places.js";

// The grouping of Tez's TezSplitGrouper. Places (first hosts, later racks) take turns, and in its turn a place
// gathers its next free pieces into one group.

export interface GroupingRule {
  /** How many groups to aim at, once the size limits have had their say. With 0, nothing is grouped. */
  readonly wanted: number;
  readonly byLength: boolean;
  readonly byCount: boolean;
  readonly nodeLocalOnly: boolean;
  /** What the aim is multiplied by when racks take over from hosts. */
  readonly rackReduction: number;
  /** Whether places take turns in the order of their names, and not in that of a Java hash map. */
  readonly repeatable: boolean;
}

/** The made-up place of the pieces that have no host. It takes its turn under this name, and has the last id. */
const NOWHERE = "EmptyLocation";

/** The groups are in the order in which Tez makes them. */
export async function groupAsTez(
  inventory: Inventory,
  pieces: Pieces,
  rule: GroupingRule,
  pace: Pace,
): Promise<Groups> {
  const { count } = pieces;
  const hosts =
    pieces.hosts ?? (await placesOfPieces(inventory, pieces, Uint32Array.from(inventory.nodes.hostOf), pace));
  if (rule.wanted > 0 && rule.wanted < count) return new Grouper(inventory, pieces, hosts, rule).run(pace);
  const each = counting(count + 1);
  return {
    pieces,
    count,
    members: { first: each, items: each.subarray(0, count) },
    hosts: new ListedHosts(hosts),
  };
}

/** Java multiplies a whole number by a float in 32 bits, and the result is cut to a whole number again. */
export function timesFloat(whole: number, factor: number): number {
  return Math.trunc(Math.fround(Math.fround(whole) * Math.fround(factor)));
}

/** By host. The old API names a host by its address where a split spans blocks, so both names lead to the rack. */
export function racksOfHosts({ nodes }: Inventory): Uint32Array {
  const racks = new Uint32Array(nodes.names.length);
  for (let node = nodes.count - 1; node >= 0; node--) {
    racks[nodes.addressOf[node]] = racks[nodes.hostOf[node]] = nodes.rackOf[node];
  }
  return racks;
}

class Grouper {
  private readonly weight: ByteCounts;
  private readonly isTaken: Uint8Array;
  private readonly members: Lists;
  private readonly groupHosts: ListsBuilder;
  private groupCount = 0;
  private memberCount = 0;

  private aimedWeight: number;
  private aimedMembers: number;
  private allowsSmall = false;
  private isRacksTurn = false;
  /** Tez keeps one set for all groups, and a set that has grown orders its names otherwise. */
  private readonly rackGroupHosts: JavaHashSet;

  constructor(
    private readonly inventory: Inventory,
    private readonly pieces: Pieces,
    private readonly hosts: Lists,
    private readonly rule: GroupingRule,
  ) {
    const { count } = pieces;
    this.weight = pieces.weight ?? pieces.length;
    this.isTaken = new Uint8Array(count);
    this.members = { first: new Uint32Array(count + 1), items: new Uint32Array(count) };
    this.groupHosts = new ListsBuilder(rule.wanted);
    this.aimedWeight = Math.floor(sumOf(this.weight) / rule.wanted);
    this.aimedMembers = Math.floor(count / rule.wanted);
    this.rackGroupHosts = new JavaHashSet(inventory.nodes.names);
  }

  async run(pace: Pace): Promise<Groups> {
    const { names, racks } = this.inventory.nodes;
    const hostOrder = this.turnOrder(names, await placesAsNamed(this.hosts, names.length, pace));
    let order = hostOrder;
    let turns = order.slice();
    let queues = await this.queuesOf(counting(names.length), names.length, pace);
    let heads = queues.first.slice();
    while (this.memberCount < this.pieces.count) {
      const groupsBefore = this.groupCount;
      let staying = 0;
      for (let turn = 0; turn < turns.length; turn++) {
        const place = turns[turn];
        const taken = this.takeTurn(queues, heads, place);
        // A place that made no group has too little left, and can make none until small groups are allowed.
        if (taken > 0) turns[staying++] = place;
        if (pace.dueAfter(taken)) await pace.turn();
      }
      turns.length = staying;

      const made = this.groupCount - groupsBefore;
      if (made === 0 && !this.isRacksTurn && !this.rule.nodeLocalOnly) {
        const rackOfHost = racksOfHosts(this.inventory);
        const named = new Set(
          hostOrder.map((host) => (host < names.length ? rackOfHost[host] : racks.length)),
        );
        order = this.turnOrder(racks, [...named]);
        turns = order.slice();
        queues = await this.queuesOf(rackOfHost, racks.length, pace);
        heads = queues.first.slice();
        this.handOverToRacks();
      } else if (!this.allowsSmall && made <= Math.floor(hostOrder.length / 10)) {
        this.allowsSmall = true;
        turns = order.slice();
      }
    }
    const { pieces, groupCount: count } = this;
    const members = { first: this.members.first.subarray(0, count + 1), items: this.members.items };
    return { pieces, count, members, hosts: new ListedHosts(this.groupHosts.finish()) };
  }

  private queuesOf(queueOfPlace: Uint32Array, nowhere: number, pace: Pace): Promise<Lists> {
    const rule = { queueCount: nowhere + 1, queueOfPlace, placelessQueue: nowhere, isTaken: this.isTaken };
    return queuePieces(this.hosts, rule, pace);
  }

  private turnOrder(realNames: readonly string[], places: number[]): number[] {
    const names = [...realNames, NOWHERE];
    if (this.rule.repeatable) return places.sort((a, b) => (names[a] < names[b] ? -1 : 1));
    const hashed = new JavaHashSet(names);
    for (const place of places) hashed.add(place);
    return hashed.ids();
  }

  private handOverToRacks(): void {
    const { rackReduction } = this.rule;
    this.isRacksTurn = true;
    if (!(rackReduction > 0)) return;
    this.aimedWeight = timesFloat(this.aimedWeight, rackReduction) || this.aimedWeight;
    this.aimedMembers = timesFloat(this.aimedMembers, rackReduction) || this.aimedMembers;
  }

  /** Makes a group of the place's next pieces, if it may, and returns how many that has. */
  private takeTurn({ first, items: queued }: Lists, heads: Uint32Array, place: number): number {
    const { isTaken, weight, memberCount } = this;
    const { items } = this.members;
    const { byLength, byCount } = this.rule;
    const mostWeight = byLength ? this.aimedWeight : Infinity;
    const mostMembers = byCount ? this.aimedMembers : items.length;
    const limit = first[place + 1];
    let at = heads[place];
    let taken = 0;
    let sum = 0;
    for (; at < limit; at++) {
      const piece = queued[at];
      if (isTaken[piece] !== 0) continue;
      if (taken > 0 && (sum + weight[piece] > mostWeight || taken >= mostMembers)) break;
      isTaken[piece] = 1;
      items[memberCount + taken++] = piece;
      sum += weight[piece];
    }
    if (taken === 0) return 0;
    const isSmall =
      (!byLength || sum < Math.floor(mostWeight / 2)) && (!byCount || taken < Math.floor(mostMembers / 2));
    if (at === limit && isSmall && !this.allowsSmall) {
      for (let member = memberCount; member < memberCount + taken; member++) isTaken[items[member]] = 0;
      return 0;
    }
    heads[place] = at;
    this.closeGroup(taken, place === first.length - 2 ? -1 : place);
    return taken;
  }

  /** Makes a group of the pieces that were last put in `members`. `place` is -1 for NOWHERE. */
  private closeGroup(size: number, place: number): void {
    const first = this.memberCount;
    this.members.first[++this.groupCount] = this.memberCount += size;
    if (place >= 0 && this.isRacksTurn) this.addHostsOfMembers(first, this.memberCount);
    else if (place >= 0) this.groupHosts.add(place);
    this.groupHosts.close();
  }

  private addHostsOfMembers(from: number, to: number): void {
    const { first, items } = this.hosts;
    this.rackGroupHosts.clear();
    for (const piece of this.members.items.subarray(from, to)) {
      for (let at = first[piece]; at < first[piece + 1]; at++) this.rackGroupHosts.add(items[at]);
    }
    for (const host of this.rackGroupHosts.ids()) this.groupHosts.add(host);
  }
}

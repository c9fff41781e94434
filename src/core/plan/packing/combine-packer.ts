import type { Inventory } from "../../inventory/inventory.js";
import { DEFAULT_RACK } from "../../inventory/nodes.js";
import type { Pace } from "../../support/pace.js";
import { ListedHosts, type Groups } from "./groups.js";
import { JavaHashOrder, JavaHashSet } from "./java-hash-set.js";
import { counting, ListsBuilder, sumOf, type Lists } from "./lists.js";
import type { ByteCounts, Pieces } from "./pieces.js";
import { placesAsNamed, placesOfPieces, queuePieces } from "./places.js";

/** In bytes. */
export interface CombineRule {
  /** Infinity when there is none. */
  readonly maxSize: number;
  /** Zero turns it off; likewise for racks. */
  readonly minSizePerNode: number;
  readonly minSizePerRack: number;
}

/** The names of hosts and racks by id, and their ids in the order in which Hadoop's hash maps give them. */
interface Topology {
  readonly hostNames: readonly string[];
  readonly rackNames: readonly string[];
  /** Takes the hostless pieces, and lends its groups no hosts. */
  readonly defaultRack: number;
  readonly rackOfNode: Uint32Array;
  readonly hosts: number[];
  readonly racks: number[];
  readonly hostsOfRack: number[][];
}

/** CombineFileInputFormat's grouping: host by host, then rack by rack, and then what overflows. */
export async function packAsCombine(
  inventory: Inventory,
  pieces: Pieces,
  rule: CombineRule,
  pace: Pace,
): Promise<Groups> {
  const nodes = await placesOfPieces(inventory, pieces, counting(inventory.nodes.count), pace);
  const topology = topologyOf(inventory, await placesAsNamed(nodes, inventory.nodes.count, pace));
  const gatherer = new Gatherer(pieces, rule.maxSize);
  const { isTaken } = gatherer;
  const hostCount = topology.hostNames.length;

  const byHost = {
    queueCount: hostCount + 1,
    queueOfPlace: Uint32Array.from(inventory.nodes.hostOf),
    placelessQueue: hostCount,
    isTaken,
  };
  await gatherer.gatherOnHosts(
    await queuePieces(nodes, byHost, pace),
    topology.hosts,
    rule.minSizePerNode,
    pace,
  );
  const byRack = {
    queueCount: topology.rackNames.length,
    queueOfPlace: topology.rackOfNode,
    placelessQueue: topology.defaultRack,
    isTaken,
  };
  const rackQueues = await queuePieces(nodes, byRack, pace);
  const overflow = await gatherer.gatherOnRacks(
    rackQueues,
    topology.racks,
    hostCount,
    rule.minSizePerRack,
    pace,
  );
  const firstOverflowing = gatherer.count;
  gatherer.gatherOverflow(overflow, hostCount + topology.rackNames.length);

  const { count, items, first, placeOfGroup } = gatherer;
  const members = { first: first.subarray(0, count + 1), items };
  const places = await hostsOfPlaces(topology, nodes, members, firstOverflowing, pace);
  return { pieces, count, members, hosts: new ListedHosts(places, placeOfGroup) };
}

function topologyOf({ nodes }: Inventory, namedNodes: readonly number[]): Topology {
  const rackNames = nodes.racks.includes(DEFAULT_RACK) ? nodes.racks : [...nodes.racks, DEFAULT_RACK];
  const defaultRack = rackNames.indexOf(DEFAULT_RACK);
  const hosts = new JavaHashSet(nodes.names);
  const racks = new JavaHashSet(rackNames);
  const hostsOfRack = rackNames.map(() => new JavaHashSet(nodes.names));
  for (const node of namedNodes) {
    const rack = node === nodes.count ? defaultRack : nodes.rackOf[node];
    racks.add(rack);
    if (node < nodes.count) hosts.add(nodes.hostOf[node]);
    if (rack !== defaultRack) hostsOfRack[rack].add(nodes.hostOf[node]);
  }
  return {
    hostNames: nodes.names,
    rackNames,
    defaultRack,
    rackOfNode: Uint32Array.from(nodes.rackOf),
    hosts: hosts.ids(),
    racks: racks.ids(),
    hostsOfRack: hostsOfRack.map((set) => set.ids()),
  };
}

/** Queues take turns, and in its turn a queue gathers its next free pieces until they reach `maxSize`. */
class Gatherer {
  count = 0;
  readonly isTaken: Uint8Array;
  readonly items: Uint32Array;
  readonly first: Uint32Array;
  /** The places are each host, then each rack, and then one for each group of the overflow. */
  readonly placeOfGroup: Uint32Array;
  private readonly length: ByteCounts;
  /** The group in hand ends here in `items`, and has this size. */
  private end = 0;
  private size = 0;

  constructor(
    pieces: Pieces,
    private readonly maxSize: number,
  ) {
    this.length = pieces.length;
    this.isTaken = new Uint8Array(pieces.count);
    this.items = new Uint32Array(pieces.count);
    this.first = new Uint32Array(pieces.count + 1);
    this.placeOfGroup = new Uint32Array(pieces.count);
  }

  /** A host's leftover is a group if it is its first and reaches `minSize`. Otherwise it is left to the racks. */
  async gatherOnHosts(queues: Lists, hosts: number[], minSize: number, pace: Pace): Promise<void> {
    const heads = queues.first.slice();
    let unplaced = sumOf(this.length);
    for (let round = 0; hosts.length > 0 && (round === 0 || unplaced > 0); round++) {
      let staying = 0;
      for (let turn = 0; turn < hosts.length; turn++) {
        const host = hosts[turn];
        if (pace.dueAfter(this.gather(queues, heads, host))) await pace.turn();
        if (this.size >= this.maxSize) hosts[staying++] = host;
        if (this.isEnough(round === 0 ? minSize : 0)) {
          unplaced -= this.size;
          this.close(host);
        } else for (const piece of this.inHand()) this.isTaken[piece] = 0;
      }
      hosts.length = staying;
    }
  }

  /** A rack's leftover is a group if it reaches `minSize`. Returns the pieces of the other leftovers. */
  async gatherOnRacks(
    queues: Lists,
    racks: number[],
    firstPlace: number,
    minSize: number,
    pace: Pace,
  ): Promise<Uint32Array> {
    const heads = queues.first.slice();
    const overflow = new Uint32Array(this.items.length - this.first[this.count]);
    let overflowing = 0;
    while (racks.length > 0) {
      let staying = 0;
      for (let turn = 0; turn < racks.length; turn++) {
        const rack = racks[turn];
        if (pace.dueAfter(this.gather(queues, heads, rack))) await pace.turn();
        if (this.size >= this.maxSize) racks[staying++] = rack;
        if (this.isEnough(minSize)) this.close(firstPlace + rack);
        else {
          overflow.set(this.inHand(), overflowing);
          overflowing += this.inHand().length;
        }
      }
      racks.length = staying;
    }
    return overflow.subarray(0, overflowing);
  }

  gatherOverflow(overflow: Uint32Array, firstPlace: number): void {
    this.end = this.first[this.count];
    for (let at = 0, size = 0, place = firstPlace; at < overflow.length; at++) {
      this.items[this.end++] = overflow[at];
      size += this.length[overflow[at]];
      if (size < this.maxSize && at + 1 < overflow.length) continue;
      this.close(place++);
      size = 0;
    }
  }

  /** Takes a new group in hand, and returns how many pieces it looked at. */
  private gather({ first, items: queued }: Lists, heads: Uint32Array, queue: number): number {
    const { isTaken, items, length, maxSize } = this;
    const head = heads[queue];
    let end = this.first[this.count];
    let size = 0;
    let at = head;
    for (const limit = first[queue + 1]; at < limit && size < maxSize; at++) {
      const piece = queued[at];
      if (isTaken[piece] !== 0) continue;
      isTaken[piece] = 1;
      size += length[piece];
      items[end++] = piece;
    }
    heads[queue] = at;
    this.end = end;
    this.size = size;
    return at - head;
  }

  private inHand(): Uint32Array {
    return this.items.subarray(this.first[this.count], this.end);
  }

  private isEnough(minSize: number): boolean {
    const { size } = this;
    return size >= this.maxSize || (this.end > this.first[this.count] && minSize !== 0 && size >= minSize);
  }

  private close(place: number): void {
    this.placeOfGroup[this.count] = place;
    this.first[++this.count] = this.end;
  }
}

/** A group of the overflow lists every host of every rack that holds some of it. */
async function hostsOfPlaces(
  { hostNames, rackNames, rackOfNode, hostsOfRack }: Topology,
  nodes: Lists,
  members: Lists,
  firstOverflowing: number,
  pace: Pace,
): Promise<Lists> {
  const places = new ListsBuilder();
  const hashOrder = new JavaHashOrder(hostNames);
  const hosts = new Uint32Array(hostNames.length);
  /** A host that has moved may be known on two racks. */
  const lastPlace = new Int32Array(hostNames.length).fill(-1);
  const addHostsOf = (racks: readonly number[]): void => {
    let count = 0;
    for (const rack of racks) {
      for (const host of hostsOfRack[rack]) {
        if (lastPlace[host] !== places.count) hosts[count++] = host;
        lastPlace[host] = places.count;
      }
    }
    for (const host of hashOrder.of(hosts.subarray(0, count))) places.add(host);
    places.close();
  };
  for (let host = 0; host < hostNames.length; host++) {
    places.add(host);
    places.close();
  }
  for (let rack = 0; rack < rackNames.length; rack++) addHostsOf([rack]);

  const racks = new JavaHashSet(rackNames);
  for (let group = firstOverflowing; group + 1 < members.first.length; group++) {
    if (pace.due()) await pace.turn();
    for (let member = members.first[group]; member < members.first[group + 1]; member++) {
      const piece = members.items[member];
      for (let at = nodes.first[piece]; at < nodes.first[piece + 1]; at++)
        racks.add(rackOfNode[nodes.items[at]]);
    }
    addHostsOf(racks.ids());
    racks.clear();
  }
  return places.finish();
}

import { JavaHashSet } from "../../../kernel/packing/java-hash-set.js";
import { Pace } from "../../../support/pace.js";
import { counting, doubled, type SplitColumns } from "./split-columns.js";

// The grouping of Tez's TezSplitGrouper. Places (first hosts, later racks) take turns, and in its turn a place
// gathers its next free splits into one group.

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

export interface Topology {
  readonly hostNames: readonly string[];
  readonly rackNames: readonly string[];
  readonly rackOfHost: ArrayLike<number>;
}

/** Groups in the order in which they were made. A column named `first…` has one more element than there are groups. */
export interface Groups {
  readonly count: number;
  /** The splits of each group in turn. */
  readonly members: Uint32Array;
  readonly firstMember: Uint32Array;
  readonly hosts: Uint32Array;
  readonly firstHost: Uint32Array;
}

/** The made-up place of the splits that have no host. It takes its turn under this name. */
const NOWHERE = "EmptyLocation";

/** `weights` is what each split counts for: its length, unless Hive has its own estimate. */
export async function groupSplits(
  splits: SplitColumns,
  weights: Float64Array,
  topology: Topology,
  rule: GroupingRule,
  pace: Pace = new Pace(),
): Promise<Groups> {
  const { count, firstHost, hosts } = splits;
  if (rule.wanted > 0 && rule.wanted < count) return new Grouper(splits, weights, topology, rule).run(pace);
  const each = counting(count + 1);
  return { count, members: each.subarray(0, count), firstMember: each, hosts, firstHost };
}

export function sumOf(values: Float64Array): number {
  let sum = 0;
  for (let index = 0; index < values.length; index++) sum += values[index];
  return sum;
}

/** Java multiplies a whole number by a float in 32 bits, and the result is cut to a whole number again. */
export function timesFloat(whole: number, factor: number): number {
  return Math.trunc(Math.fround(Math.fround(whole) * Math.fround(factor)));
}

/** For each place, the splits that lie there, in their order. The last place is NOWHERE. */
interface Queues {
  readonly splits: Uint32Array;
  /** By place: all of its splits before this position are in groups. */
  readonly head: Uint32Array;
  readonly end: Uint32Array;
}

class Grouper {
  private readonly isGrouped: Uint8Array;
  private readonly members: Uint32Array;
  private readonly firstMember: Uint32Array;
  private readonly firstHost: Uint32Array;
  private hosts: Uint32Array;
  private groupCount = 0;
  private memberCount = 0;
  private hostCount = 0;

  private aimedWeight: number;
  private aimedMembers: number;
  private allowsSmall = false;
  private isRacksTurn = false;
  /** Tez keeps one set for all groups, and a set that has grown orders its names otherwise. */
  private readonly rackGroupHosts: JavaHashSet;

  constructor(
    private readonly splits: SplitColumns,
    private readonly weights: Float64Array,
    private readonly topology: Topology,
    private readonly rule: GroupingRule,
  ) {
    const { count } = splits;
    this.isGrouped = new Uint8Array(count);
    this.members = new Uint32Array(count);
    this.firstMember = new Uint32Array(count + 1);
    this.firstHost = new Uint32Array(count + 1);
    this.hosts = new Uint32Array(rule.wanted);
    this.aimedWeight = Math.floor(sumOf(weights) / rule.wanted);
    this.aimedMembers = Math.floor(count / rule.wanted);
    this.rackGroupHosts = new JavaHashSet(topology.hostNames);
  }

  async run(pace: Pace): Promise<Groups> {
    const { hostNames, rackNames, rackOfHost } = this.topology;
    let queues = this.queuesOf(counting(hostNames.length), hostNames.length);
    const hostTurns = this.turnOrder(hostNames, this.hostsWithSplits(queues));
    let turns = [...hostTurns];
    while (this.memberCount < this.splits.count) {
      if (pace.due()) await pace.turn();
      const made = this.playRound(queues, turns);
      if (made > 0 || this.isRacksTurn) this.allowsSmall ||= made <= Math.floor(hostTurns.length / 10);
      else if (this.rule.nodeLocalOnly) this.allowsSmall = true;
      else {
        const racks = hostTurns.map((host) =>
          host < hostNames.length ? rackOfHost[host] : rackNames.length,
        );
        queues = this.queuesOf(Uint32Array.from(rackOfHost), rackNames.length);
        turns = this.turnOrder(rackNames, new Set(racks));
        this.handOverToRacks();
      }
    }
    const { groupCount: count, members, firstMember, hosts, firstHost } = this;
    return { count, members, firstMember, hosts, firstHost };
  }

  /** A counting sort of the free splits by place. A split that lies twice in one place is queued there once. */
  private queuesOf(placeOfHost: Uint32Array, nowhere: number): Queues {
    const { count, firstHost, hosts } = this.splits;
    const { isGrouped } = this;
    const head = new Uint32Array(nowhere + 2);
    for (let split = 0; split < count; split++) {
      if (isGrouped[split] !== 0) continue;
      const to = firstHost[split + 1];
      if (firstHost[split] === to) head[nowhere + 1]++;
      for (let at = firstHost[split]; at < to; at++) head[placeOfHost[hosts[at]] + 1]++;
    }
    for (let place = 0; place <= nowhere; place++) head[place + 1] += head[place];

    const splits = new Uint32Array(head[nowhere + 1]);
    const end = head.slice(0, nowhere + 1);
    const lastQueued = new Int32Array(nowhere).fill(-1);
    for (let split = 0; split < count; split++) {
      if (isGrouped[split] !== 0) continue;
      const to = firstHost[split + 1];
      if (firstHost[split] === to) splits[end[nowhere]++] = split;
      for (let at = firstHost[split]; at < to; at++) {
        const place = placeOfHost[hosts[at]];
        if (lastQueued[place] !== split) splits[end[place]++] = lastQueued[place] = split;
      }
    }
    return { splits, head, end };
  }

  /** In the order in which the splits first name them, which only a hash map's order depends on. */
  private hostsWithSplits({ head, end }: Queues): Iterable<number> {
    if (this.rule.repeatable) return counting(end.length).filter((host) => end[host] > head[host]);
    const { count, firstHost, hosts } = this.splits;
    const named = new Set<number>();
    for (let split = 0; split < count; split++) {
      if (firstHost[split] === firstHost[split + 1]) named.add(end.length - 1);
      for (let at = firstHost[split]; at < firstHost[split + 1]; at++) named.add(hosts[at]);
    }
    return named;
  }

  private turnOrder(realNames: readonly string[], places: Iterable<number>): number[] {
    const names = [...realNames, NOWHERE];
    if (this.rule.repeatable) return [...places].sort((a, b) => (names[a] < names[b] ? -1 : 1));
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

  /** Gives each place a turn, takes those with nothing left out of `turns`, and returns how many groups were made. */
  private playRound({ splits: queued, head, end }: Queues, turns: number[]): number {
    const { isGrouped, members, weights, allowsSmall } = this;
    const { byLength, byCount } = this.rule;
    const mostWeight = byLength ? this.aimedWeight : Infinity;
    const mostMembers = byCount ? this.aimedMembers : members.length;
    const halfWeight = byLength ? Math.floor(this.aimedWeight / 2) : Infinity;
    const halfMembers = byCount ? Math.floor(this.aimedMembers / 2) : Infinity;
    const groupsBefore = this.groupCount;
    let playing = 0;
    for (let turn = 0; turn < turns.length; turn++) {
      const place = turns[turn];
      const first = this.memberCount;
      const limit = end[place];
      let at = head[place];
      let taken = 0;
      let weight = 0;
      for (; at < limit; at++) {
        const split = queued[at];
        if (isGrouped[split] !== 0) continue;
        if (taken > 0 && (weight + weights[split] > mostWeight || taken >= mostMembers)) break;
        members[first + taken++] = split;
        weight += weights[split];
      }
      if (taken === 0) continue;
      turns[playing++] = place;
      if (at === limit && !allowsSmall && weight < halfWeight && taken < halfMembers) continue;
      head[place] = at;
      this.closeGroup(taken, place === end.length - 1 ? -1 : place);
    }
    turns.length = playing;
    return this.groupCount - groupsBefore;
  }

  /** Makes a group of the splits that were last put in `members`. `place` is -1 for NOWHERE. */
  private closeGroup(size: number, place: number): void {
    const first = this.memberCount;
    const end = (this.memberCount += size);
    for (let member = first; member < end; member++) this.isGrouped[this.members[member]] = 1;
    if (place >= 0 && this.isRacksTurn) this.addHostsOfMembers(first, end);
    else if (place >= 0) this.addHost(place);
    this.firstMember[++this.groupCount] = end;
    this.firstHost[this.groupCount] = this.hostCount;
  }

  private addHostsOfMembers(first: number, end: number): void {
    const { firstHost, hosts } = this.splits;
    this.rackGroupHosts.clear();
    for (const split of this.members.subarray(first, end)) {
      for (let at = firstHost[split]; at < firstHost[split + 1]; at++) this.rackGroupHosts.add(hosts[at]);
    }
    for (const host of this.rackGroupHosts.ids()) this.addHost(host);
  }

  private addHost(host: number): void {
    if (this.hostCount === this.hosts.length) this.hosts = doubled(this.hosts);
    this.hosts[this.hostCount++] = host;
  }
}

import { NODE_MASK } from "../columns.js";
import { JavaHashSet } from "./java-hash-set.js";
import { FIRST_REPLICA, NONE, PIECE_WORDS, pieceWords, REPLICA_LIMIT, type PackedColumns } from "./layout.js";
import { byHost, cutIntoPieces, listByNode, type Cut, type Grouping, type PackingRule } from "./pieces.js";
import type { Workspace } from "../workspace.js";

export interface CombineRule extends PackingRule {
  /** Infinity for no limit. */
  readonly maxSize: number;
  readonly minSizePerNode: number;
  readonly minSizePerRack: number;
  /** By id. Their hash codes decide the order of hosts and racks. */
  readonly names: readonly string[];
  readonly racks: readonly string[];
  /** Takes the hostless pieces, and lends its splits no hosts. */
  readonly defaultRack: number;
}

/** Hosts and racks, each in the order in which Hadoop's hash maps give them. */
interface Topology {
  readonly hosts: number[];
  readonly racks: number[];
  readonly hostsOfRack: number[][];
}

type Splits = Pick<PackedColumns, "pieces" | "parts" | "firstPart" | "splitLength" | "splitPlace">;

/** CombineFileInputFormat's plan. */
export async function packCombined(space: Workspace, rule: CombineRule): Promise<PackedColumns> {
  const { maxSize } = rule;
  const cut = cutIntoPieces(space, rule, maxSize, true);
  const { pieces, count } = cut;
  await space.pause();
  const topology = topologyOf(space, cut, rule);
  const parts = space.words(count);
  const firstPart = space.words(count + 1);
  const splitLength = space.doubles(count);
  const splitPlace = space.words(count);
  const sequence = space.counting(count);
  const listed = space.words(cut.entries);
  firstPart.array[0] = 0;

  const pass = async (byRack: boolean, grouping: Grouping, splits: number): Promise<number> => {
    await space.pause();
    const listStart = listByNode(space, cut, sequence, grouping, listed);
    await space.pause();
    const turns = space.wordsOf(byRack ? topology.racks : topology.hosts);
    const cursors = space.words(grouping.listCount);
    const overflow = space.words(byRack ? count - firstPart.array[splits] : 0);
    const minSize = byRack ? rule.minSizePerRack : rule.minSizePerNode;
    const firstPlace = byRack ? rule.names.length : 0;
    const lists = [turns, turns.length, listStart, listed, cursors] as const;
    const output = [splits, parts, firstPart, splitLength, splitPlace, overflow] as const;
    return space.kernel.gatherSplits(
      pieces,
      count,
      byRack,
      ...lists,
      maxSize,
      minSize,
      firstPlace,
      ...output,
    );
  };
  const byRack = {
    listOfNode: space.columns.nodeRack,
    hostlessList: rule.defaultRack,
    listCount: rule.racks.length,
  };
  const splits = await pass(true, byRack, await pass(false, byHost(space), 0));
  await space.pause();

  const gathered = {
    pieces,
    parts,
    firstPart: firstPart.resize(splits + 1),
    splitLength: splitLength.resize(splits),
    splitPlace: splitPlace.resize(splits),
  };
  return {
    ...gathered,
    ...placeSplits(space, gathered, topology, rule),
    order: space.sortDescending(splitLength),
  };
}

function topologyOf(space: Workspace, { pieces, count }: Cut, rule: CombineRule): Topology {
  const { nodeHost, nodeRack } = space.columns;
  const nodes = nodeHost.length;
  const order = space.words(nodes + 1);
  order.length = space.kernel.orderNodes(pieces, count, nodes, space.words(nodes + 1, 0), order);
  const hosts = new JavaHashSet(rule.names);
  const racks = new JavaHashSet(rule.racks);
  const hostsOfRack = rule.racks.map(() => new JavaHashSet(rule.names));
  for (const node of order.view()) {
    const rack = node === nodes ? rule.defaultRack : nodeRack.array[node];
    racks.add(rack);
    if (node < nodes) hosts.add(nodeHost.array[node]);
    if (rack !== rule.defaultRack) hostsOfRack[rack].add(nodeHost.array[node]);
  }
  return { hosts: hosts.ids(), racks: racks.ids(), hostsOfRack: hostsOfRack.map((set) => set.ids()) };
}

/** The places are each name alone, then each rack, then one for each overflow split. */
function placeSplits(
  space: Workspace,
  splits: Splits,
  { hostsOfRack }: Topology,
  rule: CombineRule,
): Pick<PackedColumns, "placeStart" | "placeHosts"> {
  const placeHosts = rule.names.map((_, name) => name);
  const placeStart = [...placeHosts, placeHosts.length];
  const addPlace = (racks: readonly number[]): number => {
    const hosts = new JavaHashSet(rule.names);
    for (const rack of racks) for (const host of hostsOfRack[rack]) hosts.add(host);
    for (const host of hosts.ids()) placeHosts.push(host);
    return placeStart.push(placeHosts.length) - 2;
  };
  rule.racks.forEach((_, rack) => addPlace([rack]));

  const replicas = space.columns.replicas.array;
  const nodeRack = space.columns.nodeRack.array;
  const words = pieceWords(splits.pieces.array);
  const parts = splits.parts.array;
  const firstPart = splits.firstPart.array;
  const splitPlace = splits.splitPlace.view();
  const addedFor = new Int32Array(rule.racks.length).fill(-1);
  const racks = new JavaHashSet(rule.racks);
  for (let split = splitPlace.indexOf(NONE); split >= 0 && split < splitPlace.length; split++) {
    for (let part = firstPart[split]; part < firstPart[split + 1]; part++) {
      const at = parts[part] * PIECE_WORDS;
      for (let replica = words[at + FIRST_REPLICA]; replica < words[at + REPLICA_LIMIT]; replica++) {
        const rack = nodeRack[replicas[replica] & NODE_MASK];
        if (addedFor[rack] !== split) racks.add(rack);
        addedFor[rack] = split;
      }
    }
    splitPlace[split] = addPlace(racks.ids());
    racks.clear();
  }
  return { placeStart: space.wordsOf(placeStart), placeHosts: space.wordsOf(placeHosts) };
}

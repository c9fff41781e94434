// The iteration order of java.util.HashSet<String> and HashMap<String, ?>, from Java 8 on. Hadoop's combined
// plan depends on it. Keys come bin by bin, and within a bin in order of arrival, until the bin gets
// crowded: Java then builds a red-black tree over it, and the tree's shape steers the order.
import { javaStringHash } from "../../support/java-text.js";

const FIRST_BINS = 16;
const LOAD_FACTOR = 0.75;
const LONGEST_LIST = 8;
const FEWEST_BINS_FOR_TREES = 64;
const LONGEST_LIST_AFTER_GROWTH = 6;

const LEFT = 0;
const RIGHT = 1;

interface Entry {
  readonly id: number;
  readonly name: string;
  readonly hash: number;
}

interface TreeNode {
  readonly entry: Entry;
  readonly children: (TreeNode | undefined)[];
  parent?: TreeNode;
  red: boolean;
}

class Bin {
  private root?: TreeNode;

  constructor(readonly entries: Entry[] = []) {}

  get isTree(): boolean {
    return this.root !== undefined;
  }

  add(entry: Entry): void {
    if (!this.isTree) return void this.entries.push(entry);
    this.entries.splice(this.entries.indexOf(this.plant(entry)) + 1, 0, entry);
    this.moveRootToFront();
  }

  buildTree(): void {
    this.root = { entry: this.entries[0], children: [], red: false };
    for (const entry of this.entries.slice(1)) this.plant(entry);
    this.moveRootToFront();
  }

  /** The entries that go to one of the two bins that this one becomes when the table doubles. */
  half(bit: number, value: number): Bin {
    const half = new Bin(this.entries.filter(({ hash }) => (hash & bit) === value));
    if (!this.isTree || half.entries.length <= LONGEST_LIST_AFTER_GROWTH) return half;
    if (half.entries.length === this.entries.length) return this;
    half.buildTree();
    return half;
  }

  private moveRootToFront(): void {
    this.entries.unshift(...this.entries.splice(this.entries.indexOf(this.root!.entry), 1));
  }

  /** Returns the entry under which the new one first hung. */
  private plant(entry: Entry): Entry {
    const sideOf = ({ entry: other }: TreeNode): number =>
      (entry.hash === other.hash ? entry.name < other.name : entry.hash < other.hash) ? LEFT : RIGHT;
    let parent = this.root!;
    for (let next; (next = parent.children[sideOf(parent)]);) parent = next;
    this.rebalance((parent.children[sideOf(parent)] = { entry, children: [], parent, red: true }));
    return parent.entry;
  }

  private rebalance(node: TreeNode): void {
    while (node.parent?.red) {
      const parent = node.parent;
      const grandparent = parent.parent!;
      const side = grandparent.children.indexOf(parent);
      const uncle = grandparent.children[1 - side];
      grandparent.red = true;
      if (uncle?.red) {
        uncle.red = parent.red = false;
        node = grandparent;
        continue;
      }
      const top = parent.children[side] === node ? parent : this.lift(node);
      this.lift(top).red = false;
      break;
    }
    this.root!.red = false;
  }

  /** Rotates a node above its parent. */
  private lift(node: TreeNode): TreeNode {
    const parent = node.parent!;
    const side = parent.children.indexOf(node);
    const inner = (parent.children[side] = node.children[1 - side]);
    if (inner !== undefined) inner.parent = parent;
    node.parent = parent.parent;
    if (node.parent === undefined) this.root = node;
    else node.parent.children[node.parent.children.indexOf(parent)] = node;
    node.children[1 - side] = parent;
    parent.parent = node;
    return node;
  }
}

/** A set of ids, ordered as Java orders the names that they stand for. */
export class JavaHashSet {
  private bins = new Array<Bin | undefined>(FIRST_BINS);
  private readonly members = new Set<number>();

  constructor(private readonly names: readonly string[]) {}

  add(id: number): void {
    if (this.members.has(id)) return;
    this.members.add(id);
    const name = this.names[id];
    const hash = spreadHash(name);
    const bin = (this.bins[hash & (this.bins.length - 1)] ??= new Bin());
    bin.add({ id, name, hash });
    if (!bin.isTree && bin.entries.length > LONGEST_LIST) {
      if (this.bins.length < FEWEST_BINS_FOR_TREES) this.grow();
      else bin.buildTree();
    }
    if (this.members.size > this.bins.length * LOAD_FACTOR) this.grow();
  }

  /** The table keeps its size, so the order afterwards is not that of a new set. */
  clear(): void {
    this.members.clear();
    this.bins.fill(undefined);
  }

  ids(): number[] {
    const ids: number[] = [];
    for (const bin of this.bins) for (const { id } of bin?.entries ?? []) ids.push(id);
    return ids;
  }

  private grow(): void {
    const bit = this.bins.length;
    this.bins = [0, bit].flatMap((value) => Array.from(this.bins, (bin) => bin?.half(bit, value)));
  }
}

/** Orders many sets over the same names, each as a new JavaHashSet would, without an object for each member. */
export class JavaHashOrder {
  private readonly hashes: Int32Array;

  constructor(private readonly names: readonly string[]) {
    this.hashes = Int32Array.from(names, spreadHash);
  }

  /** `ids` are distinct, and in the order in which they are added. */
  of(ids: Uint32Array): Uint32Array {
    const { hashes } = this;
    for (let bins = FIRST_BINS; ; bins *= 2) {
      // The table has this size until one member more than it may hold has been added.
      const added = Math.min(ids.length, bins * LOAD_FACTOR + 1);
      const next = new Uint32Array(bins + 1);
      for (let at = 0; at < added; at++) {
        if (++next[(hashes[ids[at]] & (bins - 1)) + 1] > LONGEST_LIST) return this.ofCrowded(ids);
      }
      if (added > bins * LOAD_FACTOR) continue;
      for (let bin = 0; bin < bins; bin++) next[bin + 1] += next[bin];
      const ordered = new Uint32Array(ids.length);
      for (let at = 0; at < ids.length; at++) ordered[next[hashes[ids[at]] & (bins - 1)]++] = ids[at];
      return ordered;
    }
  }

  private ofCrowded(ids: Uint32Array): Uint32Array {
    const set = new JavaHashSet(this.names);
    for (const id of ids) set.add(id);
    return Uint32Array.from(set.ids());
  }
}

function spreadHash(name: string): number {
  const hash = javaStringHash(name);
  return hash ^ (hash >>> 16);
}

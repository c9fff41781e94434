import type { NodeTable } from "../kernel/columns.js";

export const DEFAULT_RACK = "/default-rack";

/** Interns the places that hold replicas. A node is a host, a rack and an address; names and racks get ids too. */
export class Nodes implements NodeTable {
  /** Host names and addresses, by name id. */
  readonly names: string[] = [];
  readonly racks: string[] = [];
  /** By node, as given to `intern`. */
  readonly addresses: string[] = [];
  /** By node: the name id of its host, that of its address less the port, and its rack's id. */
  readonly hostOf: number[] = [];
  readonly addressOf: number[] = [];
  readonly rackOf: number[] = [];
  private readonly nameIds = new Map<string, number>();
  private readonly rackIds = new Map<string, number>();
  private readonly firstNodeOfHost = new Map<string, number>();
  private readonly otherNodes = new Map<string, number>();

  get count(): number {
    return this.hostOf.length;
  }

  /**
   * `address` is the leaf of the node's topology path (`ip:port` on HDFS). The old API tells nodes apart by
   * it, and names it, less the port, for splits that span blocks.
   */
  intern(host: string, rack: string = DEFAULT_RACK, address: string = host): number {
    // Most hosts have one rack and one address, and then no key need be built.
    const first = this.firstNodeOfHost.get(host);
    if (first !== undefined && this.addresses[first] === address && this.rack(first) === rack) return first;
    const [nodes, key] =
      first === undefined
        ? [this.firstNodeOfHost, host]
        : [this.otherNodes, JSON.stringify([host, rack, address])];
    const node = nodes.get(key) ?? this.count;
    if (node < this.count) return node;
    nodes.set(key, node);
    this.addresses.push(address);
    this.hostOf.push(idOf(host, this.nameIds, this.names));
    this.addressOf.push(idOf(address.split(":", 1)[0], this.nameIds, this.names));
    this.rackOf.push(idOf(rack, this.rackIds, this.racks));
    return node;
  }

  host(node: number): string {
    return this.names[this.hostOf[node]];
  }

  rack(node: number): string {
    return this.racks[this.rackOf[node]];
  }
}

export function idOf(text: string, ids: Map<string, number>, texts: string[]): number {
  let id = ids.get(text);
  if (id === undefined) ids.set(text, (id = texts.push(text) - 1));
  return id;
}

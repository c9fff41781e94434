import type { InventoryColumns } from "../kernel/columns.js";
import { WireWriter } from "../support/wire.js";

export const DEFAULT_RACK = "/default-rack";

/** Interns the places that hold replicas. A node is a host, a rack and an address; names and racks get ids too. */
export class Nodes {
  /** Host names and addresses, by name id. */
  readonly names: string[] = [];
  readonly racks: string[] = [];
  private readonly nameIds = new Map<string, number>();
  private readonly rackIds = new Map<string, number>();
  private readonly nodesByHost = new Map<string, { node: number; rack: string; address: string }[]>();

  constructor(private readonly columns: InventoryColumns) {}

  get count(): number {
    return this.columns.nodeHost.length;
  }

  /**
   * `address` is the leaf of the node's topology path (`ip:port` on HDFS). The old API tells nodes apart by
   * it, and names it, less the port, for splits that span blocks.
   */
  intern(host: string, rack: string = DEFAULT_RACK, address: string = host): number {
    let known = this.nodesByHost.get(host);
    if (known === undefined) this.nodesByHost.set(host, (known = []));
    for (const entry of known) if (entry.rack === rack && entry.address === address) return entry.node;
    const node = this.count;
    known.push({ node, rack, address });
    this.addresses.push(address);
    this.columns.nodeHost.push(this.nameId(host));
    this.columns.nodeAddress.push(this.nameId(address.split(":", 1)[0]));
    this.columns.nodeRack.push(idOf(rack, this.rackIds, this.racks));
    return node;
  }

  /** By node, as given to `intern`. */
  readonly addresses: string[] = [];

  host(node: number): string {
    return this.names[this.columns.nodeHost.array[node]];
  }

  rack(node: number): string {
    return this.racks[this.columns.nodeRack.array[node]];
  }

  nameId(name: string): number {
    const { nameBytes, nameStart } = this.columns;
    const id = idOf(name, this.nameIds, this.names);
    if (id === nameStart.length - 1) {
      nameBytes.append(new WireWriter().text(name).finish());
      nameStart.push(nameBytes.length);
    }
    return id;
  }
}

function idOf(text: string, ids: Map<string, number>, texts: string[]): number {
  let id = ids.get(text);
  if (id === undefined) ids.set(text, (id = texts.push(text) - 1));
  return id;
}

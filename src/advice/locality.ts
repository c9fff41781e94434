import type { Inventory } from "../inventory/inventory.js";
import type { SplitCursor } from "../plan/split-plan.js";

export interface HostLoad {
  readonly host: string;
  /** Each split is shared equally among the hosts that it names, so neither figure need be whole. */
  readonly bytes: number;
  readonly tasks: number;
  /** The most that one split adds to `bytes`. */
  readonly largest: number;
}

export interface Locality {
  /** False if no block has a host but `localhost`, which a local disk and an object store both report. */
  readonly real: boolean;
  /** The bytes read on the spot if every task runs on the best host that its split names. */
  readonly localBytes: number;
  /** Heaviest first. */
  readonly hosts: readonly HostLoad[];
  /** How many splits have more hosts than the split files keep, and the most that one has. */
  readonly cappedSplits: number;
  readonly mostHosts: number;
}

/** Adds up locality split by split. */
export class LocalityMeter {
  private localBytes = 0;
  private cappedSplits = 0;
  private mostHosts = 0;
  // These five are indexed by name id.
  private readonly bytes: Float64Array;
  private readonly tasks: Float64Array;
  private readonly largest: Float64Array;
  /** The bytes of the current split that a name holds; only those of its own hosts are reset and read. */
  private readonly held: Float64Array;
  /** The last visit to a block that credited a name, since one host may hold two replicas. */
  private readonly creditedAt: Float64Array;
  private visits = 0;

  constructor(
    private readonly inventory: Inventory,
    private readonly maxHosts: number,
  ) {
    [this.bytes, this.tasks, this.largest, this.held, this.creditedAt] = Array.from(
      { length: 5 },
      () => new Float64Array(inventory.nodes.names.length),
    );
  }

  add(split: SplitCursor): void {
    const located = split.locate();
    if (located > this.maxHosts) this.cappedSplits++;
    if (located > this.mostHosts) this.mostHosts = located;
    const hosts = Math.min(located, this.maxHosts);
    if (hosts <= 0) return;
    for (let index = 0; index < hosts; index++) {
      const host = split.hostId(index);
      this.bytes[host] += split.length / hosts;
      this.tasks[host] += 1 / hosts;
      this.largest[host] = Math.max(this.largest[host], split.length / hosts);
      this.held[host] = 0;
    }
    for (let part = 0; part < split.partCount; part++) {
      const start = split.partStart(part);
      this.creditHolders(split.partFile(part), start, start + split.partLength(part));
    }
    let best = 0;
    for (let index = 0; index < hosts; index++) best = Math.max(best, this.held[split.hostId(index)]);
    this.localBytes += best;
  }

  result(): Locality {
    const { localBytes, cappedSplits, mostHosts, bytes, tasks, largest } = this;
    const hosts = this.inventory.nodes.names
      .map((host, id) => ({ host, bytes: bytes[id], tasks: tasks[id], largest: largest[id] }))
      .filter((load) => load.tasks > 0)
      .sort((a, b) => b.bytes - a.bytes);
    const real = this.inventory.nodes.names.some((host) => host !== "localhost");
    return { real, localBytes, hosts, cappedSplits, mostHosts };
  }

  private creditHolders(file: number, start: number, end: number): void {
    const { hostOf, addressOf } = this.inventory.nodes;
    this.inventory.forEachHolder(file, start, end, (node, bytes, isFirstOfBlock) => {
      if (isFirstOfBlock) this.visits++;
      this.credit(hostOf[node], bytes);
      // The old API names a node by its address when a split spans blocks.
      this.credit(addressOf[node], bytes);
    });
  }

  private credit(name: number, bytes: number): void {
    if (this.creditedAt[name] === this.visits) return;
    this.creditedAt[name] = this.visits;
    this.held[name] += bytes;
  }
}

/**
 * The hosts with several tasks, and more than twice the mean bytes of the others even without their largest:
 * one giant task is no fault of where the blocks lie.
 */
export function hotHosts({ hosts }: Locality): HostLoad[] {
  if (hosts.length < 2) return [];
  const total = hosts.reduce((sum, { bytes }) => sum + bytes, 0);
  return hosts.filter(
    ({ bytes, tasks, largest }) => tasks >= 4 && bytes - largest > (2 * (total - bytes)) / (hosts.length - 1),
  );
}

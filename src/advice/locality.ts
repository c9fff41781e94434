import type { Inventory } from "../core/inventory/inventory.js";
import type { SplitCursor } from "../core/plan/split-plan.js";

/** How much of the plan one host would read from its own disks. */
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
  /** About how many bytes the hosts' names take in job.splitmetainfo. */
  readonly nameBytes: number;
}

const BYTES = 0;
const TASKS = 1;
const LARGEST = 2;
const MENTIONS = 3;
const LOAD_FIELDS = 4;

/** Adds up locality split by split. */
export class LocalityMeter {
  private localBytes = 0;
  private cappedSplits = 0;
  private mostHosts = 0;
  /** The figures of each name lie together, at `LOAD_FIELDS` times its id. */
  private readonly loads: Float64Array;
  // These two are indexed by name id.
  /** The bytes of the current split that a name holds; only those of its own hosts are reset and read. */
  private readonly held: Float64Array;
  /** The last visit to a block that credited a name, since one host may hold two replicas. */
  private readonly creditedAt: Float64Array;
  private visits = 0;

  constructor(
    private readonly inventory: Inventory,
    private readonly maxHosts: number,
  ) {
    const names = inventory.nodes.names.length;
    this.loads = new Float64Array(LOAD_FIELDS * names);
    this.held = new Float64Array(names);
    this.creditedAt = new Float64Array(names);
  }

  add(split: SplitCursor): void {
    const located = split.locate();
    if (located > this.maxHosts) this.cappedSplits++;
    if (located > this.mostHosts) this.mostHosts = located;
    const hosts = Math.min(located, this.maxHosts);
    if (hosts <= 0) return;
    const { loads } = this;
    const tasks = 1 / hosts;
    const bytes = split.length / hosts;
    for (let index = 0; index < hosts; index++) {
      const at = LOAD_FIELDS * split.hostId(index);
      loads[at + BYTES] += bytes;
      loads[at + TASKS] += tasks;
      loads[at + MENTIONS]++;
      if (bytes > loads[at + LARGEST]) loads[at + LARGEST] = bytes;
    }
    this.localBytes += split.isInOneBlock ? split.length : this.heldByBestHost(split, hosts);
  }

  result(): Locality {
    const { localBytes, cappedSplits, mostHosts, loads } = this;
    const { names } = this.inventory.nodes;
    const hosts = names
      .map((host, id) => {
        const at = LOAD_FIELDS * id;
        return { host, bytes: loads[at + BYTES], tasks: loads[at + TASKS], largest: loads[at + LARGEST] };
      })
      .filter((load) => load.tasks > 0)
      .sort((a, b) => b.bytes - a.bytes);
    const nameBytes = names.reduce(
      (sum, name, id) => sum + loads[LOAD_FIELDS * id + MENTIONS] * (1 + name.length),
      0,
    );
    const real = names.some((host) => host !== "localhost");
    return { real, localBytes, hosts, cappedSplits, mostHosts, nameBytes };
  }

  private heldByBestHost(split: SplitCursor, hosts: number): number {
    for (let index = 0; index < hosts; index++) this.held[split.hostId(index)] = 0;
    for (let part = 0; part < split.partCount; part++) {
      const start = split.partStart(part);
      this.inventory.forEachHolder(
        split.partFile(part),
        start,
        start + split.partLength(part),
        this.creditHolder,
      );
    }
    let best = 0;
    for (let index = 0; index < hosts; index++) best = Math.max(best, this.held[split.hostId(index)]);
    return best;
  }

  private readonly creditHolder = (node: number, bytes: number, isFirstOfBlock: boolean): void => {
    const { hostOf, addressOf } = this.inventory.nodes;
    if (isFirstOfBlock) this.visits++;
    this.credit(hostOf[node], bytes);
    // The old API names a node by its address when a split spans blocks.
    this.credit(addressOf[node], bytes);
  };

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

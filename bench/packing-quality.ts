import type { Inventory } from "../src/inventory/inventory.js";
import type { PackedSplit } from "../src/plan/split-plan.js";

export interface Quality {
  readonly tasks: number;
  /** The costliest task over the mean, leaving out gzipped files that are too large for any task. */
  readonly unevenness: number;
  /** The share of bytes that are local when each task runs on the best of the hosts that it lists. */
  readonly localShare: number;
  /** The most tasks that name one host first. */
  readonly busiestHost: number;
}

/** Measures splits from any source, Hadoop's too, against the listing alone. */
export function qualityOf(
  splits: Iterable<PackedSplit>,
  inventory: Inventory,
  { maxSize, fileCost }: { maxSize: number; fileCost: number },
): Quality {
  const rows = new Map(Array.from({ length: inventory.fileCount }, (_, row) => [inventory.path(row), row]));
  const costs: number[] = [];
  const firstHosts = new Map<string, number>();
  let tasks = 0;
  let localBytes = 0;
  for (const { length, hosts, parts } of splits) {
    tasks++;
    const hasGiant = parts.some((part) => part.path.endsWith(".gz") && part.length > maxSize);
    if (!hasGiant) costs.push(length + parts.length * fileCost);
    if (hosts.length > 0) firstHosts.set(hosts[0], (firstHosts.get(hosts[0]) ?? 0) + 1);
    const held = hosts.map(() => 0);
    for (const { path, start, length } of parts) {
      for (let at = start, block; at < start + length && (block = inventory.blockAt(rows.get(path)!, at));) {
        const end = Math.min(start + length, block.offset + block.length);
        for (const [index, host] of hosts.entries()) if (block.hosts.includes(host)) held[index] += end - at;
        at = end;
      }
    }
    localBytes += Math.max(0, ...held);
  }
  const mean = costs.reduce((sum, cost) => sum + cost, 0) / costs.length;
  return {
    tasks,
    unevenness: costs.reduce((most, cost) => Math.max(most, cost), 0) / mean,
    localShare: localBytes / inventory.totalBytes,
    busiestHost: Math.max(0, ...firstHosts.values()),
  };
}

/** The maximum size at which `countAt`, which mostly falls as the size grows, comes nearest to `tasks`. */
export async function sizeForCount(
  tasks: number,
  highest: number,
  countAt: (size: number) => Promise<number>,
): Promise<number> {
  let best = { size: highest, miss: Infinity };
  for (let low = highest / 16, high = highest; high - low > 1 && best.miss > 0;) {
    const size = Math.floor((low + high) / 2);
    const count = await countAt(size);
    if (Math.abs(count - tasks) < best.miss) best = { size, miss: Math.abs(count - tasks) };
    if (count > tasks) low = size;
    else high = size;
  }
  return best.size;
}

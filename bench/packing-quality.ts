import { Configuration } from "../src/config/configuration.js";
import { Key } from "../src/core/config/keys.js";
import type { Inventory } from "../src/core/inventory/inventory.js";
import { planListed } from "../src/plan/plan-splits.js";
import { balancedSettings } from "../src/core/plan/planners/balanced/balanced-planner.js";
import type { PackedSplit, PlannerName, SplitPlan } from "../src/core/plan/split-plan.js";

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
function qualityOf(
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

function confWithMaxSize(maxSize: number): Configuration {
  return new Configuration({ confDir: "" }).set(Key.maxSize, maxSize);
}

export function planAt(inventory: Inventory, planner: PlannerName, maxSize: number): Promise<SplitPlan> {
  return planListed({ inventory, skipped: [] }, { planner, conf: confWithMaxSize(maxSize) });
}

/** Combine's count jumps about where blocks start to be halved, so several brackets are searched. */
async function combineSizeFor(inventory: Inventory, tasks: number): Promise<number> {
  const mean = inventory.totalBytes / tasks;
  let best = { size: 0, miss: Infinity };
  for (let top = 2 * mean; top > mean / 8 && best.miss > 0; top /= 1.5) {
    for (let low = top / 1.5, high = top, step = 0; step < 14 && best.miss > 0; step++) {
      const size = Math.ceil((low + high) / 2);
      const plan = await planAt(inventory, "combine", size);
      plan.release();
      if (Math.abs(plan.count - tasks) < best.miss) best = { size, miss: Math.abs(plan.count - tasks) };
      if (plan.count > tasks) low = size;
      else high = size;
    }
  }
  return best.size;
}

/** The balanced plan, beside the combined plan that comes nearest to its number of tasks. */
export async function compareWithCombine(
  inventory: Inventory,
  maxSize: number,
  combineAt: (size: number) => Promise<Iterable<unknown>> = (size) => planAt(inventory, "combine", size),
): Promise<{ balanced: Quality; combine: Quality }> {
  const settings = balancedSettings(confWithMaxSize(maxSize));
  const measure = (splits: Iterable<unknown>): Quality =>
    qualityOf(splits as Iterable<PackedSplit>, inventory, settings);
  const balanced = measure(await planAt(inventory, "balanced", maxSize));
  return { balanced, combine: measure(await combineAt(await combineSizeFor(inventory, balanced.tasks))) };
}

import type { Finding } from "../../src/advice/finding.js";
import { planFindings } from "../../src/advice/plan-findings.js";
import { Configuration } from "../../src/config/configuration.js";
import { InventoryBuilder } from "../../src/core/inventory/builder.js";
import { planSplits, type PlanOptions } from "../../src/plan/plan-splits.js";
import { seededRandom } from "../../bench/datasets.js";

export const MIB = 2 ** 20;

export type Settings = Record<string, string | number>;

export interface TestFile {
  path: string;
  length: number;
  blockSize: number;
  blocks: { offset: number; length: number; hosts: string[] }[];
  flags?: number;
}

/** `hosts` gives the hosts of each block. */
export function file(
  name: string,
  length: number,
  blockSize = 128 * MIB,
  hosts = (_block: number) => ["h1"],
): TestFile {
  const blocks = Array.from({ length: Math.ceil(length / blockSize) }, (_, block) => ({
    offset: block * blockSize,
    length: Math.min(blockSize, length - block * blockSize),
    hosts: hosts(block),
  }));
  return { path: `hdfs://nn:8020/in/${name}`, length, blockSize, blocks };
}

export const many = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, index) => make(index));

/** Files from kilobytes to gigabytes on twelve hosts, one in ten of them gzipped. */
export function mixedFiles(seed: number, count: number) {
  const random = seededRandom(seed * 2654435761);
  const hosts = () => {
    const first = Math.floor(random() * 12);
    return [0, 1, 5].map((step) => `h${(first + step) % 12}`);
  };
  return many(count, (index) =>
    file(
      `f${index}${index % 10 === 9 ? ".gz" : ""}`,
      Math.floor(2 ** (14 + 19 * random())),
      128 * MIB,
      hosts,
    ),
  );
}

export function inventoryOf(files: TestFile[]) {
  const inventory = new InventoryBuilder();
  for (const { path, length, blockSize, blocks, flags } of files) {
    inventory.addFile(path, length, blockSize, flags);
    for (const block of blocks) {
      inventory.addBlock(block.offset + block.length);
      for (const host of block.hosts) inventory.addReplica(inventory.nodes.intern(host));
    }
  }
  return inventory.seal();
}

export function confOf(settings: Settings = {}) {
  const conf = new Configuration();
  for (const [key, value] of Object.entries(settings)) conf.set(key, value);
  return conf;
}

export async function planned(
  files: TestFile[],
  settings: Settings = {},
  planner: PlanOptions["planner"] = "file",
) {
  const conf = confOf(settings);
  const plan = await planSplits({ conf, planner, inventory: inventoryOf(files) });
  return { plan, conf, found: byCode(planFindings(plan, conf)) };
}

export const byCode = (findings: readonly Finding[]) =>
  Object.fromEntries(findings.map((finding) => [finding.code, finding]));

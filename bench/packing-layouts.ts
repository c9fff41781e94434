import { sparkFileName } from "../src/bench/made-up-files.js";
import { InventoryBuilder } from "../src/core/inventory/builder.js";
import { type Inventory } from "../src/core/inventory/inventory.js";
import type { StubFile } from "../test/hadoop/support/oracle.js";
import { BLOCK_BYTES, seededRandom } from "./datasets.js";

const KIB = 2 ** 10;
const MIB = 2 ** 20;
const HOSTS_PER_RACK = 20;

type Draw = (random: () => number) => { length: number; gzipped?: boolean };

const between = (random: () => number, low: number, high: number): number =>
  Math.floor(low * (high / low) ** random());

/** How each kind of layout draws a file. */
export const LAYOUTS = {
  /** A heavy tail: most files are under a block, and a few have hundreds. */
  skewed: (random) => ({ length: Math.floor((8 * MIB) / Math.max(1e-4, random()) ** 1.1) }),
  "small files": (random) => ({ length: between(random, KIB, 8 * MIB) }),
  /** Mostly small files, with some large plain ones and some gzipped ones. */
  mixed: (random) => {
    const kind = random();
    if (kind < 0.8) return { length: between(random, KIB, 8 * MIB) };
    if (kind < 0.9) return { length: between(random, 64 * MIB, 2048 * MIB) };
    return { length: between(random, MIB, 400 * MIB), gzipped: true };
  },
} satisfies Record<string, Draw>;

export type LayoutName = keyof typeof LAYOUTS;

/** Three replicas of each block, placed as HDFS does: one anywhere, and two on one other rack. */
export function layout(name: LayoutName, files: number, hosts: number, seed: number = 1): Inventory {
  const random = seededRandom(Math.imul(seed, 0x9e3779b1));
  const pick = (count: number): number => Math.floor(random() * count);
  const inventory = new InventoryBuilder();
  const racks = Math.max(2, Math.floor(hosts / HOSTS_PER_RACK));
  const rackSize = Math.floor(hosts / racks);
  for (let host = 0; host < racks * rackSize; host++) {
    inventory.nodes.intern(`dn${host}.example.com`, `/rack${Math.floor(host / rackSize)}`);
  }
  for (let file = 0; file < files; file++) {
    const { length, gzipped } = (LAYOUTS[name] as Draw)(random);
    inventory.addFile(
      `hdfs://nn:8020/data/${sparkFileName(file, seed, gzipped ? ".json.gz" : undefined)}`,
      length,
      BLOCK_BYTES,
    );
    for (let start = 0; start < length; start += BLOCK_BYTES) {
      const rack = pick(racks);
      const other = (rack + 1 + pick(racks - 1)) % racks;
      const second = pick(rackSize);
      inventory.addBlock(Math.min(start + BLOCK_BYTES, length));
      inventory.addReplica(rack * rackSize + pick(rackSize));
      inventory.addReplica(other * rackSize + second);
      inventory.addReplica(other * rackSize + ((second + 1 + pick(rackSize - 1)) % rackSize));
    }
  }
  return inventory.seal();
}

/** The inventory as Hadoop's side of a comparison takes it, racks included. */
export function* filesOf(inventory: Inventory): Iterable<StubFile> {
  for (let file = 0; file < inventory.fileCount; file++) {
    const blocks = [];
    for (let offset = 0, block; (block = inventory.blockAt(file, offset)); offset += block.length) {
      blocks.push({ offset, length: block.length, hosts: [...block.hosts], racks: [...block.racks] });
    }
    yield { path: inventory.path(file), length: inventory.length(file), blockSize: BLOCK_BYTES, blocks };
  }
}

import { InventoryBuilder } from "../src/inventory/builder.js";
import { type Inventory } from "../src/inventory/inventory.js";

export const BLOCK_BYTES = 128 * 2 ** 20;
const HOSTS = 1000;
const HOSTS_PER_RACK = 40;
const REPLICAS = 3;

export interface Shape {
  readonly files: number;
  /** Blocks in each file; `skewed` is a heavy tail with a mean near 10, one file in five being gzipped. */
  readonly blocks: number | "skewed";
}

/** About a million blocks each. */
export const SHAPES: readonly Shape[] = [
  { files: 1_000_000, blocks: 1 },
  { files: 10_000, blocks: 100 },
  { files: 100, blocks: 10_000 },
];
export const SKEWED: Shape = { files: 100_000, blocks: "skewed" };

export function scaled(shape: Shape, factor: number): Shape {
  return { ...shape, files: Math.max(1, Math.round(shape.files * factor)) };
}

export function shapeName({ files, blocks }: Shape): string {
  return `${files.toLocaleString("en")} x ${blocks.toLocaleString("en")}`;
}

/** A seeded stream of numbers in [0, 1). */
export function seededRandom(seed: number): () => number {
  let state = seed || 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}

/** Every file ends in a block of random length, so that the sort has real work and scatters the files. */
export function generate(shape: Shape): Inventory {
  const random = seededRandom(2463534242);
  const inventory = new InventoryBuilder();
  for (let host = 0; host < HOSTS; host++) {
    inventory.nodes.intern(
      `dn${String(host).padStart(4, "0")}.example.com`,
      `/rack${Math.floor(host / HOSTS_PER_RACK)}`,
    );
  }
  for (let file = 0; file < shape.files; file++) {
    const skewed = shape.blocks === "skewed";
    const blocks = skewed ? Math.min(20_000, Math.floor(1 / (1 - random()))) : shape.blocks;
    const length = (blocks - 1) * BLOCK_BYTES + 1 + Math.floor(random() * BLOCK_BYTES);
    const directory = String(Math.floor(file / 1000)).padStart(5, "0");
    const name = `part-${String(file % 1000).padStart(5, "0")}${skewed && random() < 0.2 ? ".gz" : ""}`;
    inventory.addFile(`hdfs://nn:8020/data/events/batch=${directory}/${name}`, length, BLOCK_BYTES);
    for (let block = 1; block <= blocks; block++) {
      inventory.addBlock(Math.min(block * BLOCK_BYTES, length));
      for (let replica = 0, host = Math.floor(random() * HOSTS); replica < REPLICAS; replica++) {
        inventory.addReplica(host);
        host = (host + 1 + Math.floor(random() * (HOSTS / REPLICAS - 1))) % HOSTS;
      }
    }
  }
  return inventory.seal();
}

/** The inventory as JSON Lines, a line at a time. */
export function* jsonLinesOf(inventory: Inventory): Iterable<string> {
  for (let file = 0; file < inventory.fileCount; file++) {
    const blocks = [];
    for (let offset = 0, block; (block = inventory.blockAt(file, offset)); offset += block.length) {
      blocks.push({ offset, length: block.length, hosts: block.hosts });
    }
    const length = inventory.length(file);
    yield `${JSON.stringify({ path: inventory.path(file), length, blockSize: inventory.blockSize(file), blocks })}\n`;
  }
}

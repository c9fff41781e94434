import { MadeUpFiles } from "../src/bench/made-up-files.js";
import { type Inventory } from "../src/core/inventory/inventory.js";

export { BLOCK_BYTES, seededRandom } from "../src/bench/made-up-files.js";

const MAX_SIZE = "mapreduce.input.fileinputformat.split.maxsize";

/** Every planner that needs only a listing, with settings that a user would give it. */
export const PLANNER_CASES = [
  { planner: "file", settings: {} },
  { planner: "mapred", settings: {} },
  { planner: "combine", settings: { [MAX_SIZE]: 2 ** 28 } },
  { planner: "balanced", settings: { [MAX_SIZE]: 2 ** 28 } },
  { planner: "spark", settings: { "spark.default.parallelism": 1000 } },
  { planner: "tez", settings: { "splitwright.tez.slots": 1000 } },
] as const;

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

export function generate({ files, blocks }: Shape): Inventory {
  const warehouse = new MadeUpFiles();
  for (let file = 0; file < files; file++) {
    if (blocks !== "skewed") warehouse.add(blocks);
    else warehouse.add(Math.min(20_000, Math.floor(1 / (1 - warehouse.random()))), 0.2);
  }
  return warehouse.builder.seal();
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

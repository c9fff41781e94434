import fc from "fast-check";
import { expect } from "vitest";
import { Configuration } from "../../../src/config/configuration.js";
import { InventoryBuilder } from "../../../src/core/inventory/builder.js";
import { planSplits } from "../../../src/plan/plan-splits.js";
import { partsOf } from "../../../src/core/plan/split-plan.js";

export const MAX = "mapreduce.input.fileinputformat.split.maxsize";
export const PER_NODE = "mapreduce.input.fileinputformat.split.minsize.per.node";
export const PER_RACK = "mapreduce.input.fileinputformat.split.minsize.per.rack";
export const LINES = "mapreduce.input.lineinputformat.linespermap";
export const HOST_CAP = "mapreduce.job.max.split.locations";
export const FILE_COST = "splitwright.balanced.file.cost";

export function confOf(settings) {
  const conf = new Configuration();
  for (const [key, value] of Object.entries(settings)) if (value !== undefined) conf.set(key, value);
  return conf;
}

/** A file as our JSON Lines spell it, with `hostsOf(block)` holding each block. */
export function fileOf(name, length, blockSize = 128, hostsOf = (_block) => ["h1"]) {
  const blocks = Array.from({ length: Math.ceil(length / blockSize) }, (_, block) => ({
    offset: block * blockSize,
    length: Math.min(blockSize, length - block * blockSize),
    hosts: hostsOf(block),
  }));
  return { path: `hdfs://nn/${name}`, length, blockSize, blocks };
}

export function inventoryOf(files) {
  const inventory = new InventoryBuilder();
  for (const { path, length, blockSize = 2 ** 27, blocks = [], modificationTime } of files) {
    inventory.addFile(path, length, blockSize);
    if (modificationTime !== undefined) inventory.describeLast(modificationTime);
    for (const { offset, length, hosts, racks } of blocks) {
      inventory.addBlock(offset + length);
      hosts.forEach((host, replica) => inventory.addReplica(inventory.nodes.intern(host, racks?.[replica])));
    }
  }
  return inventory.seal();
}

/** `files` may be an Inventory, or absent if the options name paths. */
export async function planned(planner, files, settings = {}, options = {}) {
  const warnings = [];
  const inventory = Array.isArray(files) ? inventoryOf(files) : files;
  const onWarning = (warning) => warnings.push(warning);
  const plan = await planSplits({ planner, inventory, conf: confOf(settings), onWarning, ...options });
  return { plan, splits: [...plan], warnings };
}

export function encoded(plan) {
  const chunks = Array.from(plan.encode(), ({ split, meta }) => [Buffer.from(split), Buffer.from(meta)]);
  return {
    split: Buffer.concat(chunks.map(([split]) => split)),
    metaInfo: Buffer.concat(chunks.map(([, meta]) => meta)),
  };
}

export function expectEveryByteOnce(splits, files) {
  const reached = new Map();
  for (const { path, start, length } of splits.flatMap(partsOf).sort((a, b) => a.start - b.start)) {
    if (start !== (reached.get(path) ?? 0)) expect.fail(`${path} has a gap or an overlap at ${start}`);
    reached.set(path, start + length);
  }
  expect(reached).toEqual(new Map(files.map(({ path, length }) => [path, length])));
}

/** Small listings with ragged and hostless blocks, repeated hosts, empty, gzipped and unlocated files. */
export const listings = fc
  .array(
    fc.record({
      suffix: fc.constantFrom("", "", ".gz", ".bz2"),
      located: fc.constantFrom(true, true, true, false),
      blocks: fc.array(
        fc.record({ length: fc.integer({ min: 1, max: 300 }), hosts: fc.array(fc.nat(7), { maxLength: 4 }) }),
        { maxLength: 5 },
      ),
    }),
    { maxLength: 40, size: "max" },
  )
  .map((files) =>
    files.map(({ suffix, located, blocks }, index) => {
      let end = 0;
      const listed = blocks.map(({ length, hosts }) => ({
        offset: (end += length) - length,
        length,
        hosts: hosts.map((host) => `h${host}`),
        racks: hosts.map((host) => (host < 6 ? `/r${host % 3}` : "/default-rack")),
      }));
      return {
        path: `hdfs://nn/f${index}${suffix}`,
        length: end,
        blockSize: 100,
        blocks: located ? listed : [],
      };
    }),
  );

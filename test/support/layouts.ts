import fc from "fast-check";
import { Configuration } from "../../src/config/configuration.js";
import { InventoryBuilder } from "../../src/core/inventory/builder.js";

export const MIN_SIZE = "mapreduce.input.fileinputformat.split.minsize";
export const MAX_SIZE = "mapreduce.input.fileinputformat.split.maxsize";

export function confWith(settings = {}) {
  const conf = new Configuration({ confDir: "" });
  for (const [key, value] of Object.entries(settings)) conf.set(key, value);
  return conf;
}

/** Files as `{path, blockSize, blocks: [{length, hosts, cached?}]}`. A host may be spelled "/rack/host". */
export function inventoryOf(files, engine?) {
  const inventory = new InventoryBuilder(engine);
  for (const { path, blockSize, blocks = [], length } of files) {
    inventory.addFile(path, length ?? blocks.reduce((sum, block) => sum + block.length, 0), blockSize);
    let end = 0;
    for (const block of blocks) {
      inventory.addBlock((end += block.length));
      for (const place of block.hosts) {
        const slash = place.lastIndexOf("/");
        const node = inventory.nodes.intern(
          place.slice(slash + 1),
          slash > 0 ? place.slice(0, slash) : undefined,
        );
        inventory.addReplica(node, block.cached?.includes(place));
      }
    }
  }
  return inventory.seal();
}

export function encoded(plan) {
  const [split, meta] = [[], []];
  for (const chunk of plan.encode()) {
    split.push(Buffer.from(chunk.split));
    meta.push(Buffer.from(chunk.meta));
  }
  return { split: Buffer.concat(split), meta: Buffer.concat(meta) };
}

const HOSTS = ["/r1/a", "/r1/bb", "/r2/node-3.example.com", "/r2/é", "/r3/" + "long".repeat(40), "plain"];

/** Ragged layouts and settings, at sizes from bytes to terabytes. */
export const layouts = fc.constantFrom(1, 1000, 2 ** 27 + 1, 2 ** 40).chain((unit) => {
  const size = (most) =>
    fc
      .tuple(fc.integer({ min: 1, max: most }), fc.nat(unit - 1 > 9 ? 9 : 0))
      .map(([n, extra]) => n * unit + extra);
  const block = fc.record({
    length: size(30),
    hosts: fc.shuffledSubarray(HOSTS),
    cached: fc.subarray(HOSTS),
  });
  const file = fc.record({
    name: fc.constantFrom("", ".gz", ".GZ", ".bz2", ".zst", "日志", "x".repeat(200)),
    blockSize: size(30),
    blocks: fc.array(block, { maxLength: 6 }),
  });
  return fc.record({
    files: fc
      .array(file, { maxLength: 12 })
      .map((files) => files.map((f, index) => ({ ...f, path: `/in/${index}${f.name}` }))),
    planner: fc.constantFrom("file", "mapred"),
    settings: fc.record(
      {
        [MIN_SIZE]: size(50),
        [MAX_SIZE]: size(50),
        "mapreduce.job.maps": fc.nat(40),
        "mapreduce.job.max.split.locations": fc.nat(4),
      },
      { requiredKeys: [] },
    ),
  });
});

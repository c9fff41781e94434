import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { planSplits, readInventory, writeSnapshot, writeSplits } from "../../src/index.js";
import { InventoryBuilder } from "../../src/core/inventory/builder.js";
import { columnsOf, fixture, readListing } from "../inventory/support.js";
import { scratch } from "../support/cli.js";
import { confWith, encoded, inventoryOf, layouts, MAX_SIZE } from "../support/layouts.js";
import { countSharedCalls, useSmallSegments, useUsualSegments } from "../support/segments.js";

const THREADS = "splitwright.threads";
const engines = fc.constantFrom("wasm", "ts");
const planners = fc.constantFrom("file", "mapred", "combine", "balanced");
const outcome = (plan) => ({
  splits: JSON.stringify([...plan]),
  bytes: Object.values(encoded(plan)).map((bytes) => bytes.toString("latin1")),
});

/** One-block files of scattered lengths, a thousand to a directory. */
function manyFiles(count: number) {
  const builder = new InventoryBuilder();
  for (let file = 0; file < count; file++) {
    const length = 1 + ((file * 7919) % 5003);
    builder.addFile(`/d/${Math.floor(file / 1000)}/${file}`, length, 4000);
    builder.addBlock(length);
    builder.addReplica(builder.nodes.intern(`h${file % 9}`));
  }
  return builder.seal();
}

test("any selection of any segments plans as an inventory of just those files does", () =>
  fc.assert(
    fc.asyncProperty(
      layouts,
      planners,
      engines,
      fc.integer({ min: 1, max: 4 }),
      fc.option(fc.array(fc.nat(), { maxLength: 30 })),
      async ({ files, settings }, planner, engine, segmentFiles, picks) => {
        const chosen =
          picks && files.length > 0 ? picks.map((pick) => pick % files.length) : [...files.keys()];
        // Sizes of a byte would pack terabytes into too many parts.
        const conf = confWith({ [MAX_SIZE]: 2 ** 44, ...settings, [THREADS]: 2 });
        useUsualSegments();
        // Ties between hosts go by the order in which the whole listing names them.
        const whole = inventoryOf(files).select(Uint32Array.from(chosen));
        const plain = planner === "balanced" ? whole : inventoryOf(chosen.map((file) => files[file]));
        const expected = outcome(await planSplits({ inventory: plain, planner, conf }));
        useSmallSegments(segmentFiles);
        const segmented = inventoryOf(files, engine);
        expect(segmented.stretches()).toHaveLength(Math.max(1, Math.ceil(files.length / segmentFiles)));
        const inventory = segmented.select(Uint32Array.from(chosen));
        expect(columnsOf(inventory)).toEqual(columnsOf(plain));
        expect(outcome(await planSplits({ inventory, planner, conf }))).toEqual(expected);
      },
    ),
    { seed: 11, numRuns: 80 },
  ));

test.each(["wasm", "ts"] as const)("the decoders of %s go on in the next segment", async (engine) => {
  const texts = [
    fixture("hdfs-3.4/fsck-details.txt"),
    readFileSync("test/fixtures/vectors/codecs/inventory.jsonl", "utf8"),
  ];
  const expected = await Promise.all(texts.map((text) => readListing(text).then(columnsOf)));
  useSmallSegments(5);
  const read = await Promise.all(texts.map((text) => readListing(text, { engine })));
  expect(read.map(columnsOf)).toEqual(expected);
  for (const inventory of read)
    expect(inventory.stretches()).toHaveLength(Math.ceil(inventory.fileCount / 5));
});

test("worker threads take a share of the work, and the bytes stay the same", async () => {
  const expected = encoded(await planSplits({ inventory: manyFiles(40_000) }));
  useSmallSegments(15_000);
  const inventory = manyFiles(40_000);
  const shared = countSharedCalls();
  expect(
    encoded(await planSplits({ inventory, conf: confWith({ [THREADS]: 1 }) })).meta.equals(expected.meta),
  ).toBe(true);
  expect(shared.all).toBe(0);
  // A worker that is still starting leaves everything to this thread.
  while (shared.all < 10) {
    const { split, meta } = encoded(await planSplits({ inventory, conf: confWith({ [THREADS]: 3 }) }));
    expect(split.equals(expected.split) && meta.equals(expected.meta)).toBe(true);
    await setTimeout(10);
  }
  await expect(planSplits({ inventory, conf: confWith({ [THREADS]: -1 }) })).rejects.toThrow(
    `${THREADS}="-1"`,
  );
});

test("plans, writers and snapshots of one inventory run at once", async () => {
  const conf = confWith({ [MAX_SIZE]: 3000 });
  const works = {
    plan: async (inventory, planner) => encoded(await planSplits({ inventory, planner, conf })).split,
    write: async (inventory, planner) => {
      const directory = scratch();
      await writeSplits(await planSplits({ inventory, planner, conf }), directory);
      return readFileSync(join(directory, "job.split"));
    },
    snapshot: async (inventory, planner) => {
      const file = join(scratch(), "snapshot");
      await writeSnapshot(inventory, file);
      return works.plan(await readInventory(file), planner);
    },
  };
  const alone = {};
  for (const planner of ["file", "mapred", "combine", "balanced"])
    alone[planner] = await works.plan(manyFiles(10_000), planner);
  const task = fc.tuple(fc.constantFrom(...Object.values(works)), planners, fc.nat(8));
  const property = fc.asyncProperty(
    fc.constantFrom(4000, 10_000),
    fc.array(task, { minLength: 4, maxLength: 6 }),
    async (segmentFiles, tasks) => {
      useSmallSegments(segmentFiles);
      const inventory = manyFiles(10_000);
      const run = async ([work, planner, delay]) =>
        (await setTimeout(delay).then(() => work(inventory, planner))).equals(alone[planner]);
      expect(await Promise.all(tasks.map(run))).not.toContain(false);
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 6 });
});

import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readSplits, writeSplits } from "../../../src/index.js";
import { planListed } from "../../../src/plan/plan-splits.js";
import { scratch } from "../../support/cli.js";
import {
  confOf,
  encoded,
  expectEveryByteOnce,
  FILE_COST,
  fileOf,
  HOST_CAP,
  inventoryOf,
  listings,
  MAX,
  PER_NODE,
  PER_RACK,
  planned,
} from "./support.js";

const size = fc.oneof(fc.integer({ min: 3, max: 40 }), fc.integer({ min: 40, max: 3000 }));

const SETTINGS = {
  combine: fc
    .tuple(fc.option(size, { nil: 0 }), fc.constantFrom(0, 0.2), fc.constantFrom(0, 0.6))
    .map(([max, node, rack]) => ({
      [MAX]: max,
      [PER_NODE]: Math.floor(max * node),
      [PER_RACK]: Math.floor(max * rack),
    })),
  balanced: fc
    .tuple(size, fc.constantFrom(0, 0.01, 0.1, 0.5))
    .map(([max, cost]) => ({ [MAX]: max, [FILE_COST]: Math.floor(max * cost) })),
  spark: fc.record({
    "spark.sql.files.maxPartitionBytes": size,
    "spark.sql.files.openCostInBytes": fc.integer({ min: 1, max: 100 }),
    "spark.sql.files.maxPartitionNum": fc.option(fc.integer({ min: 1, max: 9 }), { nil: undefined }),
    "spark.default.parallelism": fc.integer({ min: 1, max: 50 }),
  }),
};

test.each(Object.keys(SETTINGS))("%s: the engines agree, and cover every byte once", async (planner) => {
  const property = fc.asyncProperty(listings, SETTINGS[planner], async (files, settings) => {
    const wasm = await planned(planner, files, settings, { engine: "wasm" });
    const ts = await planned(planner, files, settings, { engine: "ts" });
    expect(JSON.stringify(ts.splits)).toBe(JSON.stringify(wasm.splits));
    expectEveryByteOnce(wasm.splits, planner === "spark" ? files.filter(({ length }) => length > 0) : files);
    const lengths = wasm.splits.map(({ parts }) => parts.reduce((sum, { length }) => sum + length, 0));
    expect(wasm.splits.map(({ length }) => length)).toEqual(lengths);
    const cutGzips = wasm.splits
      .flatMap(({ parts }) => parts)
      .filter(({ path, start }) => path.endsWith(".gz") && start > 0);
    expect(cutGzips).toEqual([]);
    if (planner === "spark") return;
    expect(lengths).toEqual(lengths.toSorted((a, b) => b - a));
    const [ours, twins] = [encoded(wasm.plan), encoded(ts.plan)];
    expect(ours.split.equals(twins.split) && ours.metaInfo.equals(twins.metaInfo)).toBe(true);
  });
  await fc.assert(property, { seed: 6, numRuns: 80 });
});

describe.each(["wasm", "ts"])("split files from %s", (engine) => {
  const roundTrip = async (files, settings, api = "mapreduce") => {
    const { plan, splits } = await planned("combine", files, settings, { engine, api });
    const directory = scratch();
    await writeSplits(plan, directory);
    const read = [...(await readSplits(directory))];
    expect(JSON.parse(JSON.stringify(read.map(({ split }) => split)))).toEqual(splits);
    return { plan, read };
  };

  test.each([
    ["mapreduce", "org.apache.hadoop.mapreduce.lib.input.CombineFileSplit"],
    ["mapred", "org.apache.hadoop.mapred.lib.CombineFileSplit"],
  ])("name the %s API's class", async (api, className) => {
    const { read } = await roundTrip([fileOf("é", 300), fileOf("empty", 0)], { [MAX]: 200 }, api);
    expect(read.map((record) => record.className)).toEqual([className, className]);
  });

  test("stream a split that is larger than the buffers", async () => {
    const { plan } = await roundTrip(
      Array.from({ length: 40_000 }, (_, index) => fileOf(`f${index}`, 1)),
      {},
    );
    expect(Math.max(...Array.from(plan.encode(), ({ split }) => split.length))).toBeLessThanOrEqual(2 ** 18);
  });

  test("hold a path and a host that are longer than the buffers", () =>
    roundTrip([fileOf("p".repeat(300_000), 5, 128, () => ["h".repeat(600_000)])], { [MAX]: 5 }));
});

test("a plan stays whole while its listing is planned again", async () => {
  const listed = { inventory: inventoryOf([fileOf("a", 1000), fileOf("b.gz", 300)]), skipped: [] };
  const plan = (planner, max) => planListed(listed, { planner, conf: confOf({ [MAX]: max }) });
  const first = await plan("balanced", 200);
  const before = { splits: [...first], ...encoded(first) };
  (await plan("combine", 10)).release();
  await plan("file", 50);
  expect({ splits: [...first], ...encoded(first) }).toEqual(before);
});

describe.each(["combine", "balanced"])("%s", (planner) => {
  test("takes a file without blocks as hostless blocks of its block size", async () => {
    const { splits } = await planned(planner, [{ path: "hdfs://nn/f", length: 250, blockSize: 100 }], {
      [MAX]: 10_000,
    });
    expect(splits).toMatchObject([{ hosts: [], parts: [{ length: 100 }, { length: 100 }, { length: 50 }] }]);
  });

  test("plans the bytes that a file's blocks do not reach", async () => {
    const files = [{ ...fileOf("f", 128), length: 300 }];
    expectEveryByteOnce((await planned(planner, files, { [MAX]: 100 })).splits, files);
  });

  test("cuts host lists to the cap, with one warning that counts the splits", async () => {
    const hosts = ["h1", "h2", "h3"];
    const files = ["a", "b"].map((name) => fileOf(name, 10, 128, () => hosts));
    for (const { blocks } of files) blocks[0].racks = hosts.map(() => "/rack");
    const { plan, splits, warnings } = await planned(planner, files, { [MAX]: 100, [HOST_CAP]: 2 });
    await writeSplits(plan, scratch(), { onWarning: (warning) => warnings.push(warning) });
    expect(splits.map((split) => split.hosts.length)).toEqual([2]);
    expect(warnings).toMatchObject([
      { code: "HOSTS_CAPPED", message: expect.stringContaining("1 split were cut to 2") },
    ]);
  });

  test.each([
    [{ length: 2 ** 50, blockSize: 2 ** 40 }, 1, `Raise ${MAX}="1"`],
    [{ length: 2 ** 50, blockSize: 0 }, 100, `Raise ${MAX}="100"`],
    [{ length: 2 ** 50, blockSize: 1 }, 2 ** 30, "check its block size"],
    [{ length: 10 }, -5, `${MAX}="-5"`],
  ])("refuses %o with a maximum of %i before allocating", async (file, max, blame) => {
    const inventory = inventoryOf([{ path: "hdfs://nn/huge", ...file }]);
    await expect(planned(planner, inventory, { [MAX]: max })).rejects.toThrow(blame);
    expect(inventory.stretches()[0].columns.arena.memory.buffer.byteLength).toBeLessThan(2 ** 22);
  });

  test("takes 3.5 PiB, as 60 million files have, and loses no byte of it", async () => {
    const files = ["a.gz", "b", "c"].map((name, at) => ({
      path: `hdfs://nn/${name}`,
      length: 2 ** (51 - at) + 1,
      blockSize: 2 ** 48,
    }));
    const { length } = (await planned(planner, files, { [MAX]: 2 ** 48 })).plan.columns();
    expect(length.reduce((sum, bytes) => sum + bytes)).toBe(3.5 * 2 ** 50 + 3);
  });

  test("refuses more bytes than it can count exactly", async () => {
    const files = ["a", "b"].map((name) => ({ path: `hdfs://nn/${name}.gz`, length: 2 ** 52 }));
    await expect(planned(planner, files)).rejects.toMatchObject({ code: "INPUT_TOO_LARGE" });
  });
});

describe("combine", () => {
  const tiny = Array.from({ length: 100 }, (_, index) => fileOf(`f${index}`, 10));

  test("packs 100 files of 10 bytes into 4 splits of 250", async () => {
    const { splits, warnings } = await planned("combine", tiny, { [MAX]: 250 });
    expect(splits).toMatchObject(Array(4).fill({ length: 250, hosts: ["h1"] }));
    expect(warnings).toEqual([]);
  });

  test("makes one split without a maximum, and warns", async () => {
    const { splits, warnings } = await planned("combine", tiny);
    expect(splits).toMatchObject([{ length: 1000 }]);
    expect(warnings).toMatchObject([{ code: "NO_SIZE_CAP", message: expect.stringContaining(MAX) }]);
  });

  test.each([
    [96, 16, 40, [48, 48]],
    [250, 1000, 100, [150, 100]],
  ])("overshoots: %i bytes in blocks of %i with a maximum of %i", async (length, blockSize, max, lengths) => {
    const { splits } = await planned("combine", [fileOf("f", length, blockSize)], { [MAX]: max });
    expect(splits.map((split) => split.length)).toEqual(lengths);
  });

  test("evens out bytes, not files", async () => {
    const files = Array.from({ length: 103 }, (_, index) => fileOf(`f${index}`, index < 3 ? 100 : 1));
    const { splits } = await planned("combine", files, { [MAX]: 100 });
    expect(splits.map(({ parts }) => parts.length)).toEqual([1, 1, 1, 100]);
  });

  test("names both settings when they contradict", async () => {
    const refusal = planned("combine", tiny, { [PER_NODE]: 9, [PER_RACK]: 8 });
    await expect(refusal).rejects.toThrow(/per\.node="9".* is larger than .*per\.rack="8"/);
  });
});

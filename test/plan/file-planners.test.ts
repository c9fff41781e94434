import { expect, test } from "vitest";
import { planSplits } from "../../src/index.js";
import { confWith, inventoryOf, MAX_SIZE, MIN_SIZE } from "../support/layouts.js";

async function plan(files, settings = {}, planner = "file") {
  const warnings = [];
  const onWarning = ({ message }) => warnings.push(message);
  const result = await planSplits({
    inventory: inventoryOf(files),
    conf: confWith(settings),
    planner,
    onWarning,
  });
  return { splits: [...result], count: result.count, warnings };
}

const oneBlock = (path, length, blockSize = 2 ** 27) => ({
  path,
  blockSize,
  blocks: [{ length, hosts: ["h"] }],
});

test("the old API ignores the maximum size, and says which key it reads instead", async () => {
  const settings = { [MAX_SIZE]: 100, "mapreduce.job.maps": 2 };
  expect((await plan([oneBlock("/a", 1000)], settings)).count).toBe(10);
  const old = await plan([oneBlock("/a", 1000)], settings, "mapred");
  expect(old.count).toBe(2);
  expect(old.warnings).toEqual([expect.stringMatching(/never reads .*split\.maxsize.*mapreduce\.job\.maps/)]);
});

test("compressed files stay whole however many maps are asked for", async () => {
  const files = [oneBlock("/a.csv.gz", 5000), oneBlock("/b.csv.gz", 7000)];
  expect((await plan(files, { "mapred.map.tasks": 100 }, "mapred")).count).toBe(2);
});

test("io.compression.codecs adds suffixes, and an unknown class draws a warning", async () => {
  const codecs = "com.hadoop.compression.lzo.LzopCodec, com.example.Mystery";
  expect((await plan([oneBlock("/a.lzo", 300, 100)])).count).toBe(3);
  const { count, warnings } = await plan([oneBlock("/a.lzo", 300, 100)], { "io.compression.codecs": codecs });
  expect([count, warnings]).toEqual([1, [expect.stringContaining("com.example.Mystery")]]);
});

test("PassthroughCodec keeps the files of its suffix whole", async () => {
  const files = [oneBlock("/a.passthrough", 300, 100), oneBlock("/b.bz2", 500, 100)];
  const settings = { "io.compression.codecs": "org.apache.hadoop.io.compress.PassthroughCodec" };
  expect(await plan(files, settings)).toMatchObject({ count: 6, warnings: [] });
  expect((await plan(files, { ...settings, "io.compress.passthrough.extension": "bz2" })).count).toBe(4);
});

test("a split takes the cached hosts of its first block", async () => {
  const blocks = [
    { length: 10, hosts: ["a", "b"], cached: ["b"] },
    { length: 5, hosts: ["c"] },
  ];
  expect((await plan([{ path: "/f", blockSize: 10, blocks }])).splits).toEqual([
    { path: "/f", start: 0, length: 10, hosts: ["a", "b"], cachedHosts: ["b"] },
    { path: "/f", start: 10, length: 5, hosts: ["c"], cachedHosts: [] },
  ]);
});

test("the old API ranks racks, then hosts, and keeps as many as the last block has", async () => {
  const blocks = [
    { length: 50, hosts: ["/r1/big"] },
    { length: 30, hosts: ["/r2/x"] },
    { length: 40, hosts: ["/r2/y", "/r3/z"], cached: ["/r2/y"] },
  ];
  const { splits } = await plan([{ path: "/f", blockSize: 50, blocks }], { [MIN_SIZE]: 120 }, "mapred");
  expect(splits).toEqual([{ path: "/f", start: 0, length: 120, hosts: ["y", "x"], cachedHosts: [] }]);
});

test("the old API's goal size is exact when the bytes add up past 2^53", async () => {
  const files = [2 ** 53 - 1, 2 ** 53 - 2].map((length, file) => ({
    path: `/${file}`,
    length,
    blockSize: length,
  }));
  const { splits } = await plan(files, { "mapreduce.job.maps": 4 }, "mapred");
  expect(splits.map((split) => split.length)).toEqual([2 ** 52, 2 ** 52 - 1, 2 ** 52 - 1, 2 ** 52 - 1]);
});

test.each([
  [{ [MAX_SIZE]: 0 }, 2 ** 27, /1,125,899,906,842,624 splits.*\/huge.*split\.maxsize="0"/],
  [{}, 0, /1,125,899,906,842,624 splits.*\/huge.*block size is 0/],
])("an absurd plan is refused by arithmetic, blaming its cause: %j", async (settings, blockSize, message) => {
  await expect(plan([{ path: "/huge", length: 2 ** 50, blockSize }], settings)).rejects.toThrow(message);
});

test("a maximum size of zero gives a split for each byte, as on Hadoop, and a warning", async () => {
  const { count, warnings } = await plan([oneBlock("/a", 7)], { [MAX_SIZE]: 0 });
  expect([count, warnings]).toEqual([7, [expect.stringContaining("one split for each byte")]]);
});

test("a hundred million splits are counted and can be iterated without being made", async () => {
  const result = await planSplits({ inventory: inventoryOf([{ path: "/a", length: 1e10, blockSize: 100 }]) });
  const [, second] = result;
  expect([result.count, second.start]).toEqual([1e8, 100]);
  expect(result.inventory.stretches()[0].columns.arena.memory.buffer.byteLength).toBeLessThan(2 ** 20);
});

test("blocks can be looked up by file and offset", () => {
  const blocks = [
    { length: 10, hosts: ["/r/a"] },
    { length: 5, hosts: ["b", "c"], cached: ["c"] },
  ];
  const inventory = inventoryOf([oneBlock("/other", 3), { path: "/f", blockSize: 10, blocks }]);
  expect([-1, 0, 9, 10, 14, 15].map((offset) => inventory.blockIndex(1, offset))).toEqual([
    -1, 0, 0, 1, 1, -1,
  ]);
  expect(inventory.blockAt(1, 12)).toEqual({
    offset: 10,
    length: 5,
    hosts: ["b", "c"],
    cachedHosts: ["c"],
    racks: ["/default-rack", "/default-rack"],
  });
  expect(inventory.blockAt(2, 0)).toBeUndefined();
});

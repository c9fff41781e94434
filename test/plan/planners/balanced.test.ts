import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { layout, LAYOUTS } from "../../../bench/packing-layouts.js";
import { compareWithCombine } from "../../../bench/packing-quality.js";
import { FILE_COST, fileOf, inventoryOf, listings, MAX, planned } from "./support.js";

const MIB = 2 ** 20;

// Our combine stands in for Hadoop's here; test/hadoop/packing.test.ts holds the two equal.
describe.each(Object.keys(LAYOUTS))("on the %s layout", (name) => {
  test.each([
    [1000, 10, 128],
    [1000, 100, 256],
    [1500, 40, 512],
    [2000, 400, 128],
    [2000, 1000, 1024],
  ])("%i files on %i hosts, at most %i MiB", async (files, hosts, max) => {
    const { balanced, combine } = await compareWithCombine(layout(name, files, hosts), max * MIB);
    expect(Math.abs(combine.tasks - balanced.tasks)).toBeLessThanOrEqual(0.02 * balanced.tasks);
    expect(balanced.unevenness).toBeLessThanOrEqual(1.1);
    expect(balanced.localShare).toBeGreaterThanOrEqual(combine.localShare);
    expect(balanced.busiestHost).toBeLessThanOrEqual((1.2 * balanced.tasks) / hosts + 3);
  });
});

test("only a file that cannot be split takes a task past the maximum, and it has that task to itself", async () => {
  const property = fc.asyncProperty(
    listings,
    fc.integer({ min: 5, max: 2000 }),
    fc.constantFrom(0, 0.02, 0.5),
    async (files, max, cost) => {
      const { splits } = await planned("balanced", files, {
        [MAX]: max,
        [FILE_COST]: Math.floor(max * cost),
      });
      for (const { parts } of splits.filter(({ length }) => length > max)) {
        expect(parts.filter(({ length }) => length > 0)).toMatchObject([
          { path: expect.stringMatching(/\.gz$/) },
        ]);
      }
    },
  );
  await fc.assert(property, { seed: 7, numRuns: 200 });
});

test("the costliest task is within 10% of the mean whenever every file can be split", async () => {
  const file = fc.tuple(fc.oneof(fc.nat(20_000), fc.nat(3_000_000)), fc.array(fc.nat(9), { maxLength: 3 }));
  const listing = fc.array(file, { minLength: 1, maxLength: 60 });
  const property = fc.asyncProperty(
    listing,
    fc.integer({ min: 100_000, max: 9_000_000 }),
    async (drawn, max) => {
      const files = drawn.map(([length, hosts], index) =>
        fileOf(`f${index}`, length, 500_000, (block) => hosts.map((host) => `h${(host * (block + 1)) % 10}`)),
      );
      const { splits } = await planned("balanced", files, { [MAX]: max });
      const costs = splits.map(({ length, parts }) => length + parts.length * Math.floor(max / 128));
      expect(Math.max(...costs)).toBeLessThanOrEqual((1.1 * costs.reduce((a, b) => a + b)) / costs.length);
    },
  );
  await fc.assert(property, { seed: 8, numRuns: 400 });
});

test.each([1, 2, 8])("whole blocks stay whole, %i to a task", async (blocks) => {
  const file = fileOf("f", 400 * 128 * MIB, 128 * MIB, (block) => [`h${block % 5}`]);
  const { splits } = await planned("balanced", [file], { [MAX]: blocks * 128 * MIB });
  expect(splits.map(({ parts }) => parts.length)).toEqual(Array(400 / blocks).fill(blocks));
});

test("the cost of a file spreads many tiny files over several tasks", async () => {
  const files = Array.from({ length: 103 }, (_, index) => fileOf(`f${index}`, index < 3 ? 100 : 1));
  const mostParts = async (cost) => {
    const { splits } = await planned("balanced", files, { [MAX]: 100, [FILE_COST]: cost });
    return Math.max(...splits.map(({ parts }) => parts.length));
  };
  expect(await mostParts(0)).toBeGreaterThan(90);
  expect(await mostParts(9)).toBeLessThanOrEqual(11);
});

test("a host that holds a replica of everything gets no more than its share of tasks", async () => {
  const file = fileOf("f", 200 * 128, 128, (block) => ["writer", `h${block % 9}`]);
  const { splits } = await planned("balanced", [file], { [MAX]: 128 });
  expect(splits.filter(({ hosts }) => hosts[0] === "writer").length).toBeLessThanOrEqual(22);
});

test("a task hands over what another host can read, so that its own leftovers stay local", async () => {
  const files = Array.from({ length: 100 }, (_, index) =>
    fileOf(`f${index}`, 10, 128, () => (index < 40 ? ["h1", "h2"] : index < 70 ? ["h1"] : ["h2"])),
  );
  const { balanced } = await compareWithCombine(inventoryOf(files), 1000);
  expect(balanced).toMatchObject({ tasks: 2, localShare: 1 });
});

test("a task lists only the hosts that hold most of it", async () => {
  const files = [
    fileOf("a", 60, 128, () => ["h1", "h2", "h3"]),
    fileOf("b", 30, 128, () => ["h2", "h3", "h4", "h4"]),
  ];
  expect((await planned("balanced", files, { [MAX]: 100 })).splits).toMatchObject([{ hosts: ["h2", "h3"] }]);
});

test.each([
  [MAX, "0"],
  [FILE_COST, "-1"],
  [FILE_COST, "65m"],
])("refuses %s=%s by name", async (key, value) => {
  await expect(planned("balanced", [fileOf("f", 1)], { [key]: value })).rejects.toThrow(`${key}="${value}"`);
});

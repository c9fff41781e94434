// The values here are worked by hand. test/engines/tez.test.ts holds the planner against Tez itself.
import fc from "fast-check";
import { expect, test } from "vitest";
import { explainPlan } from "../../../src/advice/explain.js";
import { HiveKey } from "../../../src/core/plan/planners/hive/hive-keys.js";
import { TezKey } from "../../../src/core/plan/planners/tez/tez-settings.js";
import { confOf, encoded, expectEveryByteOnce, fileOf, listings, planned } from "./support.js";

const sizes = (least: number, most: number) => ({ [TezKey.minSize]: least, [TezKey.maxSize]: most });
const equalFiles = (count: number, host = "h1") =>
  Array.from({ length: count }, (_, index) => fileOf(`t/f${index}`, 100, 128, () => [host]));
const codes = ({ warnings }) => warnings.map(({ code }) => code);

test.each([
  ["slots times waves", { [TezKey.slots]: 3, ...sizes(1, 1000) }, 5],
  ["the greatest size", { [TezKey.slots]: 1, ...sizes(1, 450) }, 5],
  ["the least size", { [TezKey.slots]: 100, ...sizes(1500, 9000) }, 2],
  ["a fixed count", { [TezKey.count]: 4 }, 4],
])("%s decides the number of tasks", async (_, settings, count) => {
  const { splits, warnings } = await planned("tez", equalFiles(20), settings);
  expect([splits.map(({ length }) => length), warnings]).toEqual([Array(count).fill(2000 / count), []]);
});

test("the least size does not apply on localhost, except under Hive", async () => {
  const settings = { [TezKey.slots]: 100, [TezKey.waves]: 0.5, ...sizes(1500, 9000) };
  const files = equalFiles(20, "localhost");
  expect((await planned("tez", files, settings)).splits).toHaveLength(20);
  expect((await planned("tez", files, { ...settings, [HiveKey.engine]: "tez" })).splits).toHaveLength(2);
});

test("warns of unknown slots only where they could change the plan", async () => {
  expect(codes(await planned("tez", equalFiles(20), sizes(100, 1000)))).toEqual(["SLOTS_ASSUMED"]);
  expect(codes(await planned("tez", equalFiles(20), sizes(9000, 9000)))).toEqual([]);
});

test("in an ample queue Hive cuts down to its least size, and the warning says what a full one gives", async () => {
  const files = [fileOf("t/a", 1280)];
  const settings = { [HiveKey.engine]: "tez", "splitwright.hive.version": 4, ...sizes(32, 32) };
  const { splits, warnings } = await planned("tez", files, settings);
  expect([splits.length, warnings.at(-1).message]).toEqual([40, expect.stringContaining("at 10 tasks")]);
  expect((await planned("tez", files, { ...settings, [TezKey.slots]: 1 })).splits).toHaveLength(10);
});

test("every byte is in one task, on both engines", () =>
  fc.assert(
    fc.asyncProperty(listings, fc.integer({ min: 1, max: 30 }), fc.boolean(), async (files, count, hive) => {
      const settings = { [TezKey.count]: count, [HiveKey.engine]: hive ? "tez" : undefined };
      const { splits } = await planned("tez", files, settings);
      expectEveryByteOnce(splits, files);
      expect((await planned("tez", files, settings, { engine: "ts" })).splits).toEqual(splits);
    }),
    { seed: 14, numRuns: 25 },
  ));

test("explains itself with the user's numbers, and has no split files", async () => {
  const settings = { [TezKey.slots]: 1, ...sizes(1, 450) };
  const { plan } = await planned("tez", equalFiles(20), settings);
  expect(explainPlan(plan, confOf(settings)).formula.slice(-3)).toEqual([
    "tasks wanted = slots x split-waves = 1 x 1.7 = 1",
    "that passes max-size, so tasks wanted = total / max-size + 1 = 2 KiB / 450 B + 1 = 5",
    "20 splits are grouped up to total / tasks wanted = 400 B: by host, then by rack",
  ]);
  expect(() => encoded(plan)).toThrow("Tez has no split files");
});

test.each([
  [TezKey.slots, "-1"],
  [TezKey.waves, "-2"],
  [TezKey.minSize, "0"],
  [TezKey.maxSize, "1000"],
  [TezKey.byLength, "false"],
])("refuses %s=%s by name", async (key, value) => {
  await expect(planned("tez", equalFiles(2), { [key]: value })).rejects.toThrow(`${key}="${value}"`);
});

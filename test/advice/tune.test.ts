import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { settingsLine } from "../../src/advice/finding.js";
import { Key } from "../../src/core/config/keys.js";
import { PLANNERS } from "../../src/core/plan/planners/planner-list.js";
import { tuneSplits, type TuneTarget } from "../../src/advice/tune.js";
import { MemoryFileSystem } from "../../src/fs/memory/memory-file-system.js";
import type { PlannerName } from "../../src/core/plan/split-plan.js";
import {
  confOf,
  file,
  inventoryOf,
  many,
  MIB,
  mixedFiles,
  planned,
  type Settings,
  type TestFile,
} from "./support.js";

const tuned = (
  files: TestFile[],
  target: TuneTarget,
  planner: PlannerName = "file",
  settings: Settings = {},
) => tuneSplits(target, { planner, conf: confOf(settings), inventory: inventoryOf(files) });

test.each(["file", "mapred", "combine", "balanced", "spark", "tez"] as const)(
  "%s lands within a fiftieth of any count that some size gives, and the settings give it again",
  async (planner) => {
    const property = fc.asyncProperty(
      fc.integer({ min: 1, max: 1e6 }),
      fc.integer({ min: 200, max: 330 }),
      async (seed, power) => {
        const files = mixedFiles(seed, 1 + (seed % 40));
        const total = files.reduce((sum, { length }) => sum + length, 0);
        const basis = { conf: confOf(), inventory: inventoryOf(files) };
        const maps = (
          await planned(
            files,
            PLANNERS[planner].settingsForSize(Math.round(2 ** (power / 10)), total, basis),
            planner,
          )
        ).plan.count;
        const earlier = { [Key.minSize]: 7, [Key.maxSize]: 300 * MIB, [Key.maps]: 5 };
        const { settings, splits, reached } = await tuned(files, { maps }, planner, earlier);
        expect(Math.abs(splits - maps)).toBeLessThanOrEqual(0.02 * maps);
        expect(reached).toBe(true);
        expect((await planned(files, { ...earlier, ...settings }, planner)).plan.count).toBe(splits);
      },
    );
    await fc.assert(property, {
      seed: 1,
      examples: [[103136, 326]],
      numRuns: Number(process.env.FUZZ_RUNS ?? 20),
    });
  },
);

test("each API gets the keys that it reads, and a round size", async () => {
  const files = [file("a", 10_240 * MIB)];
  expect((await tuned(files, { maps: 20 })).settings).toEqual({
    [Key.minSize]: `${512 * MIB}`,
    [Key.maxSize]: `${512 * MIB}`,
  });
  expect((await tuned(files, { maps: 160 }, "mapred")).settings).toEqual({
    [Key.minSize]: `${64 * MIB}`,
    [Key.maps]: "160",
  });
});

test.each(["file", "mapred", "combine", "balanced", "spark", "tez"] as const)(
  "%s is tuned to a split size",
  async (planner) => {
    const { splits, reached } = await tuned([file("a", 10_240 * MIB)], { splitSize: 512 * MIB }, planner);
    expect({ splits, reached }).toEqual({ splits: 20, reached: true });
  },
);

test("the input is listed once, and nline is tuned in lines", async () => {
  const memory = new MemoryFileSystem();
  const paths = memory.addFile("/a", "line\n".repeat(1000));
  const list = vi.spyOn(memory, "list");
  const { settings, splits } = await tuneSplits(
    { maps: 10 },
    { planner: "nline", paths, fileSystems: [memory] },
  );
  expect(splits).toBe(10);
  expect(Math.ceil(1000 / Number(settings[Key.linesPerMap]))).toBe(10);
  expect(list).toHaveBeenCalledTimes(1);
});

describe("a target that cannot be reached says what is in the way", () => {
  const equalFiles = many(100, (index) => file(`f${index}`, 10 * MIB));
  test.each([
    [
      [file("a.gz", 900 * MIB), file("b.gz", MIB)],
      { maps: 100 },
      2,
      /the most is 2.*unsplittable.*a\.gz.*b\.gz/,
    ],
    [equalFiles, { maps: 10 }, 100, /the fewest is 100.*f0.*97 more files/],
    [equalFiles, { maps: 140 }, 100, /steps from 100 to 200/],
    [[file("a", 5)], { maps: 100 }, 5, /the most is 5, for 5 B/],
    [[], { maps: 3 }, 0, /the most is 0/],
    [[file("a.gz", 900 * MIB)], { splitSize: 64 * MIB }, 1, /unsplittable.*a\.gz/],
    [equalFiles, { splitSize: 512 * MIB }, 100, /never joins files/],
  ])("%#", async (files, target, splits, message) => {
    const tuning = await tuned(files, target);
    expect(tuning).toMatchObject({ splits, reached: false });
    expect(tuning.findings[0]).toMatchObject({
      code: "TARGET_UNREACHABLE",
      message: expect.stringMatching(message),
    });
  });
});

test("a count that would break a limit of Hadoop's comes with that error", async () => {
  const { findings } = await tuned([file("a", 1e6)], { maps: 1000 }, "file", { [Key.maxMaps]: 500 });
  expect(findings[0].code).toBe("TOO_MANY_MAPS");
});

test("sizes that the minimum per node rules out are passed over", async () => {
  const { settings } = await tuned([file("a", 1024, 16)], { maps: 64 }, "combine", {
    [Key.minSizePerNode]: 100,
  });
  expect(Number(settings[Key.maxSize])).toBeGreaterThanOrEqual(100);
});

test.each([{ maps: 0 }, { maps: 1.5 }, { splitSize: -1 }])("%j is refused", async (target) => {
  await expect(tuned([], target)).rejects.toMatchObject({ code: "BAD_OPTION" });
});

test("a packer is tuned in a few plans, and Spark's settings are spelled as spark-submit takes them", async () => {
  let plans = 0;
  const { settings, reached } = await tuneSplits(
    { maps: 3000 },
    { planner: "spark", inventory: inventoryOf(mixedFiles(3, 2000)), onProgress: () => plans++ },
  );
  expect([reached, plans <= 4]).toEqual([true, true]);
  expect(settingsLine(settings)).toMatch(/^--conf spark\S+=\d+ --conf spark\S+=1$/);
});

test("Tez is given a count on localhost, where it passes over its least size", async () => {
  const files = many(100, (index) => file(`f${index}`, 10 * MIB, 128 * MIB, () => ["localhost"]));
  expect(await tuned(files, { maps: 4 }, "tez")).toMatchObject({
    settings: { "tez.grouping.split-count": "4" },
    splits: 4,
  });
});

test("the readers of tables are never sent to the balanced planner, and others are told its price", async () => {
  const cureFor = async (suffix: string) =>
    (
      await tuned(
        many(100, (index) => file(`f${index}${suffix}`, MIB)),
        { maps: 10 },
      )
    ).findings[0].cure;
  expect(await cureFor(".parquet")).toMatch(/^Compact/);
  expect(await cureFor(".txt")).toMatch(/balanced.*name of its input file/);
});

describe.each([true, false])("what a task really reads decides, with rows: %s", (rows) => {
  const memory = new MemoryFileSystem();
  const paths = memory.addFile("/t/000000_0", readFileSync("test/fixtures/tables/none.orc"));
  const options = { paths, rows, fileSystems: [memory] };

  test("tasks without rows do not meet a count", async () => {
    const { reached, splits, findings } = await tuneSplits({ maps: 40 }, options);
    expect(findings[0].message).toMatch(/40 tasks cannot be kept at work.*each stripe is read whole/);
    expect([reached, splits <= 40]).toEqual([false, true]);
  });

  test("a stripe that is larger than the size is in the way", async () => {
    const { findings } = await tuneSplits({ splitSize: 50 }, options);
    expect(findings[0].message).toMatch(/one task reads a whole stripe/);
  });
});

test("Spark's count is capped, where the size for it would allow huge tasks once small files are compacted", async () => {
  const files = [...many(2100, (index) => file(`s${index}`, 13_000)), file("large", 180 * MIB)];
  const { settings, splits, findings } = await tuned(files, { maps: 8 }, "spark", {
    "spark.default.parallelism": 2,
  });
  expect({ settings, splits }).toEqual({ settings: { "spark.sql.files.maxPartitionNum": "8" }, splits: 8 });
  expect(findings.at(-1).cure).toContain("spark.sql.files.openCostInBytes=65536");
});

test("tuning goes by `settings` and `where`, as a plan does", async () => {
  const inventory = inventoryOf(many(8, (at) => file(`day=${at % 2}/${at}.json`, 128 * MIB)));
  const options = { inventory, paths: "/in", where: "day = 1", settings: { multiLine: true } };
  expect(await tuneSplits({ maps: 64 }, options)).toMatchObject({
    planner: "spark",
    splits: 4,
    reached: false,
  });
});

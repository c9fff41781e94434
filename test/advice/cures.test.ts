import fc from "fast-check";
import { expect, test } from "vitest";
import { explainPlan } from "../../src/advice/explain.js";
import { tuneSplits } from "../../src/advice/tune.js";
import { Key } from "../../src/plan/keys.js";
import { confOf, file, inventoryOf, many, MIB, mixedFiles, planned, type Settings } from "./support.js";

const DELIMITER = "textinputformat.record.delimiter";
const onTwelveHosts = (index: number) => (block: number) =>
  [0, 1, 5].map((step) => `h${(index * 7 + block * 5 + step) % 12}`);

test("the options that come with a finding cure it", async () => {
  const size = fc.constantFrom(MIB, 40 * MIB, 128 * MIB, 300 * MIB, 1024 * MIB);
  const seen = new Set<string>();
  const property = fc.asyncProperty(
    fc.integer({ min: 1, max: 1e6 }),
    fc.constantFrom(0, 0, 300),
    fc.constantFrom("file", "mapred", "combine", "balanced", "spark"),
    fc.record(
      {
        [Key.maxSize]: size,
        [Key.minSize]: size,
        [Key.maps]: fc.integer({ min: 1, max: 5000 }),
        [Key.maxLocations]: fc.constant(2),
        [Key.maxMaps]: fc.constant(50),
        [DELIMITER]: fc.constant("++"),
      },
      { requiredKeys: [] },
    ),
    async (seed, smallFiles, planner, drawn) => {
      const small = many(smallFiles, (index) =>
        file(`s${index}`, index * 99, 128 * MIB, onTwelveHosts(index)),
      );
      const files = [...mixedFiles(seed, 1 + (seed % 30)), ...small];
      const settings = { ...drawn } as Settings;
      for (const finding of Object.values((await planned(files, settings, planner)).found)) {
        // An unread key is replaced, not added to.
        if (finding.code === "UNREAD_SETTING" || !(finding.settings ?? finding.planner)) continue;
        seen.add(finding.code);
        const { found } = await planned(
          files,
          { ...settings, ...finding.settings },
          finding.planner ?? planner,
        );
        // What is left of it is no warning, or has nothing more to paste.
        const { settings: again, planner: other } = found[finding.code] ?? {};
        expect({ code: finding.code, again, other }).toEqual({ code: finding.code });
      }
    },
  );
  await fc.assert(property, { seed: 1, numRuns: Number(process.env.FUZZ_RUNS ?? 60) });
  expect([...seen]).toEqual(
    expect.arrayContaining(["TINY_TASKS", "BYTE_SKEW", "FILE_SKEW", "LOW_LOCALITY", "OVERRULED_SETTING"]),
  );
});

test("tune does not find fault with its own settings, nor offer a line that undoes them", async () => {
  const inventory = inventoryOf([file("a", 10_001 * MIB, 128 * MIB, onTwelveHosts(0))]);
  const tune = (splitSize: number) =>
    tuneSplits({ splitSize }, { planner: "mapred", conf: confOf(), inventory });
  const { findings } = await tune(1000 * MIB);
  expect(findings).toMatchObject([{ code: "LOW_LOCALITY", cure: "Tune with --planner balanced instead." }]);
  expect(findings[0].settings).toBeUndefined();
  expect((await tune(MIB)).findings).toMatchObject([
    { code: "TINY_TASKS", cure: "Aim at fewer, larger tasks." },
  ]);
});

test("no size is offered for files that cannot be cut", async () => {
  const { found } = await planned([file("a.gz", 5000)], { [Key.maps]: 100 });
  expect(found.UNREAD_SETTING.settings).toBeUndefined();
});

test("Spark's users are never sent to a planner that Spark cannot use", async () => {
  const small = many(600, (index) => file(`s${index}`, 1000, 128 * MIB, onTwelveHosts(index)));
  const large = many(200, (index) => file(`l${index}`, 60 * MIB, 128 * MIB, onTwelveHosts(index)));
  const { found } = await planned([...small, ...large], { "spark.default.parallelism": 2 }, "spark");
  expect(Object.keys(found)).toContain("FILE_SKEW");
  expect(JSON.stringify(found)).not.toContain("balanced");
});

test("a giant gzip file is blamed neither on its host nor on combine's overshoot", async () => {
  const files = [
    file("plain", 120 * 128 * MIB, 128 * MIB, (block) => [`h${block % 12}`]),
    file("a.gz", 9000 * MIB),
  ];
  const { found } = await planned(files, { [Key.maxSize]: 128 * MIB }, "combine");
  expect(Object.keys(found)).toEqual(["UNSPLITTABLE_FILES"]);
});

test("the blocks of one file are one file in a task", async () => {
  const { plan, conf } = await planned([file("a", 96, 16)], { [Key.maxSize]: 40 }, "combine");
  expect(explainPlan(plan, conf).filesPerTask).toEqual({ mean: 1, largest: 1 });
});

test("a limit that only packing can meet names a planner that packs", async () => {
  const settings = { [Key.maxMaps]: 10 };
  const cureOf = async (files) => (await planned(files, settings)).found.TOO_MANY_MAPS.cure;
  expect(await cureOf(many(20, (index) => file(`f${index}`, 9)))).toContain(
    "tune --planner balanced --maps 10",
  );
  expect(await cureOf([file("a", 20, 1)])).toContain("tune --maps 10");
});

test.each(["\\n\\n", "\\u0001", "|\\t"])("the delimiter %s is pointed out as no escape", async (typed) => {
  expect(Object.keys((await planned([file("a", 9)], { [DELIMITER]: typed })).found)).toEqual([
    "ESCAPED_DELIMITER",
  ]);
});

test("dfs.blocksize is shown as unread for files that have their own", async () => {
  const { plan, conf } = await planned([file("a", 9)], { "dfs.blocksize": 4096 });
  expect(explainPlan(plan, conf).settings.at(-1)).toMatchObject({ key: "dfs.blocksize", read: false });
});

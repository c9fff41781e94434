import fc from "fast-check";
import { expect, test } from "vitest";
import { explainPlan } from "../../src/advice/explain.js";
import { SIZING_KEYS } from "../../src/advice/findings/setting-findings.js";
import { planFindings } from "../../src/advice/plan-findings.js";
import { tuneSplits } from "../../src/advice/tune.js";
import { Key } from "../../src/core/config/keys.js";
import { confOf, file, inventoryOf, many, MIB, mixedFiles, planned, type Settings } from "./support.js";

const DELIMITER = "textinputformat.record.delimiter";
const onTwelveHosts = (index: number) => (block: number) =>
  [0, 1, 5].map((step) => `h${(index * 7 + block * 5 + step) % 12}`);

const size = fc.constantFrom(MIB, 40 * MIB, 128 * MIB, 300 * MIB, 1024 * MIB);
const anyJob = fc.record({
  files: fc
    .tuple(fc.integer({ min: 1, max: 1e6 }), fc.constantFrom(0, 0, 300))
    .map(([seed, smallFiles]) => [
      ...mixedFiles(seed, 1 + (seed % 30)),
      ...many(smallFiles, (index) => file(`s${index}`, index * 99, 128 * MIB, onTwelveHosts(index))),
    ]),
  planner: fc.constantFrom("file", "mapred", "combine", "balanced", "spark"),
  settings: fc.record(
    {
      [Key.maxSize]: size,
      [Key.minSize]: size,
      [Key.maps]: fc.integer({ min: 1, max: 5000 }),
      [Key.maxLocations]: fc.constant(2),
      [Key.maxMaps]: fc.constantFrom(50, 400),
      [Key.maxMetaInfoSize]: fc.constant(4000),
      [DELIMITER]: fc.constantFrom("++", "|", "|", "|"),
    },
    { requiredKeys: [] },
  ),
});

test("all the options of a report can be pasted at once, bring no error, and never lead in a circle", async () => {
  const cured = new Set<string>();
  const property = fc.asyncProperty(anyJob, async ({ files, planner, settings: drawn }) => {
    let settings = { ...drawn } as Settings;
    const states: string[] = [];
    for (let errors: string[] | undefined; ;) {
      const { plan, conf } = await planned(files, settings, planner);
      const findings = planFindings(plan, conf);
      const now = findings.filter(({ severity }) => severity === "error").map(({ code }) => code);
      expect(now.filter((code) => errors !== undefined && !errors.includes(code))).toEqual([]);
      errors = now;
      const cures = findings.filter((finding) => finding.settings ?? finding.planner);
      if (cures.length === 0) return;
      const state = JSON.stringify([planner, Object.entries(settings).sort()]);
      expect(states).not.toContain(state);
      expect(states.push(state)).toBeLessThan(6);

      const pasted = Object.assign({}, ...cures.map((finding) => finding.settings));
      for (const finding of cures) expect(pasted).toMatchObject(finding.settings ?? {});
      const sizing = cures.filter((finding) => SIZING_KEYS.some((key) => finding.settings?.[key]));
      expect(new Set(sizing.map((finding) => finding.planner)).size).toBeLessThan(2);
      if (settings[DELIMITER] === "++")
        expect(sizing.filter(({ code }) => code !== "AMBIGUOUS_DELIMITER")).toEqual([]);
      if (planner === "spark") expect(cures.filter((finding) => finding.planner)).toEqual([]);
      for (const { code } of cures) cured.add(code);
      // An unread key is replaced, not added to.
      const isUnread = (key: string) =>
        findings.some(({ code, message }) => code === "UNREAD_SETTING" && message.includes(`${key}=`));
      settings = {
        ...Object.fromEntries(Object.entries(settings).filter(([key]) => !isUnread(key))),
        ...pasted,
      };
      planner = (cures.find((finding) => finding.planner)?.planner ?? planner) as typeof planner;
    }
  });
  await fc.assert(property, { seed: 1, numRuns: Number(process.env.FUZZ_RUNS ?? 80) });
  expect([...cured]).toEqual(
    expect.arrayContaining(["TINY_TASKS", "BYTE_SKEW", "FILE_SKEW", "LOW_LOCALITY", "OVERRULED_SETTING"]),
  );
});

test("no cure changes the planner of a job whose input format rules that out, nor of table files", async () => {
  const small = (suffix: string) => [
    ...many(100, (index) => file(`s${index}${suffix}`, 1000)),
    file(`large${suffix}`, 128 * MIB),
  ];
  const { plan, conf, found } = await planned(small(""));
  expect([found.TINY_TASKS.planner, found.BYTE_SKEW.planner]).toEqual(["balanced", "balanced"]);
  expect(found.BYTE_SKEW.settings).toEqual(found.TINY_TASKS.settings);
  expect(found.TINY_TASKS.cure).toContain("name of its input file");
  const tables = Object.values((await planned(small(".parquet"))).found);
  for (const findings of [planFindings(plan, conf, { planners: ["file", "mapred"] }), tables]) {
    expect(findings.map(({ code }) => code)).toEqual(["TINY_TASKS", "BYTE_SKEW"]);
    expect(JSON.stringify(findings)).not.toContain("balanced");
  }
});

test("packing small files does not cut the large ones finer", async () => {
  const files = [
    ...many(100, (index) => file(`s${index}`, 9, 512 * MIB)),
    file("large", 9000 * MIB, 512 * MIB),
  ];
  expect((await planned(files)).found.TINY_TASKS.settings).toEqual({ [Key.maxSize]: `${512 * MIB}` });
});

test("the cap that is offered to combine lies above its minimum sizes", async () => {
  const { found } = await planned([file("a", 900 * MIB)], { [Key.minSizePerNode]: 300 * MIB }, "combine");
  expect(found.NO_SIZE_CAP.settings).toEqual({ [Key.maxSize]: `${300 * MIB}` });
});

test("tune does not find fault with its own settings, nor offer a line that undoes them", async () => {
  const inventory = inventoryOf([file("a", 10_001 * MIB, 128 * MIB, onTwelveHosts(0))]);
  const tune = (splitSize: number) =>
    tuneSplits({ splitSize }, { planner: "mapred", conf: confOf(), inventory });
  const { findings } = await tune(1000 * MIB);
  expect(findings).toMatchObject([{ code: "LOW_LOCALITY", cure: "Aim at splits of one block." }]);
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

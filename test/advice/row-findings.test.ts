import { expect, test } from "vitest";
import { analyse } from "../../src/advice/analysis.js";
import { explainPlan, explanationOf } from "../../src/advice/explain.js";
import { explanationText } from "../../src/advice/explanation-text.js";
import { sampleLayouts } from "../../src/advice/layout-sample.js";
import { Key } from "../../src/core/config/keys.js";
import { planSplits, type PlanOptions } from "../../src/plan/plan-splits.js";
import { scratch } from "../support/cli.js";
import { hollowParquet, tableFixture } from "../units/table-files.js";
import { byCode, confOf, file, inventoryOf, many, MIB, planned, type Settings } from "./support.js";

const KIB = 1024;
const groups = (count: number, bytes: number, rows: number) =>
  hollowParquet(...many(count, (): [number, number] => [bytes, rows]));

/** As `explain` has it: by a sample, unless `rows` is asked for. */
async function explained(
  files: Record<string, Uint8Array | string>,
  settings: Settings,
  options: PlanOptions = {},
) {
  const [root, conf] = [scratch(files), confOf(settings)];
  const plan = await planSplits({ conf, paths: root, ...options });
  const explanation = explanationOf(analyse(plan, conf, await sampleLayouts(plan, { conf })));
  return {
    ...explanation,
    found: byCode(explanation.findings),
    text: explanationText(explanation, plan.skippedList),
    path: (name: string) => `file:${root}/${name}`,
  };
}

const ONE_GIANT = { giant: groups(1, 800 * KIB, 500_000), fine: groups(8, 50 * KIB, 1000) };

test.each([
  ["file", { [Key.maxSize]: 101 * KIB }],
  ["spark", { "spark.sql.files.maxPartitionBytes": 101 * KIB, "spark.sql.files.openCostInBytes": 0 }],
] as const)(
  "under %s, a file of one row group is the straggler and the one to rewrite",
  async (planner, sizes) => {
    const settings = { ...sizes, "spark.default.parallelism": 1 };
    const { splits, bytesPerTask, rowsPerTask, found, path } = await explained(ONE_GIANT, settings, {
      planner,
    });
    expect([splits, bytesPerTask.largest]).toEqual([12, 800 * KIB]);
    expect(rowsPerTask).toEqual({ mean: 508_000 / 12, largest: 500_000, tasks: 12, emptyTasks: 7 });
    expect(found.EMPTY_TASKS).toMatchObject({
      severity: "warning",
      figures: { emptyTasks: 7 },
      paths: [path("giant")],
    });
    expect(found.BYTE_SKEW).toMatchObject({
      severity: "warning",
      figures: { skew: 8, largestRows: 500_000 },
    });
    expect(found.BYTE_SKEW.cure).toContain(
      'with row groups of 64 KiB (in Spark, `.write.option("parquet.block.size", 65536)`)',
    );
    expect([found.EMPTY_TASKS.settings, found.BYTE_SKEW.settings, found.ROW_SKEW]).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
  },
);

test("splits that are smaller than even row groups are cured by a size", async () => {
  const files = { a: groups(6, 64 * KIB, 10) };
  const { found } = await explained(files, { [Key.maxSize]: 16 * KIB });
  expect(found.EMPTY_TASKS.figures).toMatchObject({ emptyTasks: 18, tasks: 24 });
  expect((await explained(files, found.EMPTY_TASKS.settings!)).rowsPerTask).toMatchObject({
    tasks: 6,
    emptyTasks: 0,
  });
});

test("rows that are uneven where bytes are even, and files with none, show only with all layouts", async () => {
  const even = Object.fromEntries(many(9, (index) => [`f${index}`, groups(1, KIB, index === 4 ? 900 : 10)]));
  const files = { ...even, none: hollowParquet() };
  expect((await explained(files, {})).rowsPerTask).toBeNull();
  const { found, path } = await explained(files, {}, { rows: true });
  expect(found.ROW_SKEW).toMatchObject({ figures: { largestRows: 900, rows: 980 }, paths: [path("f4")] });
  expect(found.EMPTY_TASKS).toMatchObject({
    cure: "Delete the files that have no rows.",
    paths: [path("none")],
  });
});

test("the sample is bounded, takes the largest files, and is called a sample", async () => {
  const files = Object.fromEntries(many(40, (index) => [`f${index}`, groups(1, 3000 + index, index)]));
  const explanation = await explained(files, { [Key.maxSize]: 2000 });
  expect(explanation.found.LAYOUTS_SAMPLED.figures).toEqual({ sampledFiles: 32, files: 40 });
  expect(explanation.rowsPerTask).toMatchObject({ largest: 39, tasks: 64, emptyTasks: 32 });
  expect(explanation.text).toMatch(/32 empty, of the 64 tasks whose rows are known[^]*at least 32 of 80/);
});

test("text is sampled without a word", async () => {
  const { found } = await explained({ a: "line\n".repeat(999) }, { [Key.maxSize]: 1000 });
  expect(Object.keys(found)).toEqual(["NO_LOCALITY"]);
});

test("footers that are damaged or encrypted are findings that name their files", async () => {
  const files = {
    cut: tableFixture("zlib.orc").subarray(0, -40),
    secret: tableFixture("encrypted.parquet"),
    sound: tableFixture("four-groups.parquet"),
  };
  const { found, path } = await explained(files, {}, { rows: true });
  expect(found.DAMAGED_LAYOUT.paths).toEqual([path("cut")]);
  expect(found.UNREAD_LAYOUT.message).toContain(`${path("secret")} is encrypted`);
});

test("a listing alone says what it cannot know, and blames no codec for a table file", async () => {
  const files = [file("a.snappy.parquet", 900 * MIB), file("b.parquet.gzip", 9), file("c.orc.gz", 900 * MIB)];
  const { plan, conf, found } = await planned(files);
  expect(Object.keys(found).sort()).toEqual(["LAYOUTS_UNKNOWN", "TABLE_KEPT_WHOLE"]);
  expect([found.LAYOUTS_UNKNOWN.paths, found.TABLE_KEPT_WHOLE.paths]).toEqual([
    [files[0].path],
    [files[2].path],
  ]);
  expect(explainPlan(plan, conf).rowsPerTask).toBeNull();
});

test("--rows is no cure where the engine itself keeps a table file whole", async () => {
  const files = [file("c.orc.gz", 900 * MIB)];
  const cureOf = async (...how: [Settings?, PlanOptions["planner"]?]) =>
    (await planned(files, ...how)).found.TABLE_KEPT_WHOLE.cure;
  expect(await cureOf()).toContain("--rows");
  expect(await cureOf({ format: "sc.textFile" }, "spark")).not.toContain("--rows");
  expect(await cureOf({ "hive.execution.engine": "mr" }, "tez")).not.toContain("--rows");
});

test("a store that cannot be read fails the sample, and not the explanation", async () => {
  const conf = confOf();
  const plan = await planSplits({
    conf,
    inventory: inventoryOf([{ ...file("a", 900 * MIB), path: "nowhere://x/a" }]),
  });
  const { findings } = explanationOf(analyse(plan, conf, await sampleLayouts(plan, { conf })));
  expect(byCode(findings).LAYOUTS_UNKNOWN.message).toMatch(/The sample failed: .*nowhere/);
});

test("a straggler and the tasks that it leaves empty are not called tiny", async () => {
  const settings = { "spark.sql.files.maxPartitionBytes": 20 * KIB, "spark.default.parallelism": 2 };
  const { found } = await explained({ giant: ONE_GIANT.giant }, settings, { planner: "spark", rows: true });
  expect(Object.keys(found)).toEqual(["EMPTY_TASKS", "BYTE_SKEW", "NO_LOCALITY"]);
  expect(found.EMPTY_TASKS.figures.emptyTasks).toBeGreaterThan(32);
});

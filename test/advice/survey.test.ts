import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { analyse } from "../../src/advice/analysis.js";
import { explainPlan } from "../../src/advice/explain.js";
import { explanationText } from "../../src/advice/explanation-text.js";
import { Survey, type SurveyDepth } from "../../src/advice/survey.js";
import { Key } from "../../src/config/keys.js";
import { InventoryBuilder } from "../../src/inventory/builder.js";
import { directoriesOf } from "../../src/inventory/directories.js";
import { planSplits } from "../../src/plan/plan-splits.js";
import { partsOf, type SplitPlan } from "../../src/plan/split-plan.js";
import { packageFile } from "../../src/support/package-file.js";
import { scratch, splitwright } from "../support/cli.js";
import { hollowParquet } from "../units/table-files.js";
import { confOf, file, many, MIB, planned } from "./support.js";

function rowsOf(plan: SplitPlan, conf = confOf(), depth?: SurveyDepth, top = Infinity) {
  const survey = new Survey(analyse(plan, conf), directoriesOf(plan.inventory), depth);
  return [...survey.describe(survey.worst(top))];
}

test("each directory's row is what its own files and splits give, and what one file of its bytes would", async () => {
  const anyFile = fc.record({
    folders: fc.array(fc.constantFrom("a", "b", "é=1"), { maxLength: 3 }),
    length: fc.oneof(fc.nat(30), fc.nat(900), fc.constantFrom(100, 110, 111, 210)),
    suffix: fc.constantFrom("", "", ".gz"),
  });
  const property = fc.asyncProperty(
    fc.array(anyFile, { maxLength: 40, size: "max" }),
    fc.constantFrom("file", "combine", "spark"),
    fc.option(fc.nat(2), { nil: undefined }),
    async (drawn, planner, levels) => {
      const files = drawn.map(({ folders, length, suffix }, index) =>
        file([...folders, `f${index}${suffix}`].join("/"), length, 100),
      );
      const settings = { [Key.maxSize]: 100, "spark.sql.files.maxPartitionBytes": 100 };
      const { plan, conf } = await planned(files, settings, planner);
      const depth =
        levels === undefined ? undefined : { levels, roots: [{ path: "hdfs://nn:8020/in", isFile: false }] };
      const rowOf = (path: string, kept = levels ?? 9) =>
        path
          .split("/")
          .slice(0, -1)
          .slice(0, 4 + kept)
          .join("/");
      const rows = rowsOf(plan, conf, depth);
      expect(rows.map(({ path }) => path).sort()).toEqual(
        [...new Set(files.map(({ path }) => rowOf(path)))].sort(),
      );
      const splits = [...plan];
      for (const row of rows) {
        const own = files.filter(({ path }) => rowOf(path) === row.path);
        const sizes = own.map(({ length }) => length).sort((a, b) => a - b);
        expect(row).toMatchObject({
          files: own.length,
          bytes: sizes.reduce((a, b) => a + b),
          medianBytes: Math.floor((sizes[(sizes.length - 1) >> 1] + sizes[sizes.length >> 1]) / 2),
          tasks: splits.filter((split) => partsOf(split).some(({ path }) => rowOf(path) === row.path)).length,
        });
      }
      expect(rowsOf(plan, conf, depth, 2)).toEqual(rows.slice(0, 2));
      if (planner !== "file") return;
      const saved = rows.map(({ tasks, tasksIfCompacted }) => tasks - tasksIfCompacted);
      expect(saved).toEqual(saved.toSorted((a, b) => b - a));
      const bytesByDirectory = new Map<string, number>();
      for (const { path, length } of files)
        bytesByDirectory.set(rowOf(path, 9), (bytesByDirectory.get(rowOf(path, 9)) ?? 0) + length);
      const compacted = Array.from(bytesByDirectory, ([path, bytes]) => ({
        ...file("", bytes, 100),
        path: `${path}/all`,
      }));
      const after = rowsOf((await planned(compacted, settings)).plan, conf, depth);
      expect(Object.fromEntries(rows.map((row) => [row.path, row.tasksIfCompacted]))).toEqual(
        Object.fromEntries(after.map((row) => [row.path, row.tasks])),
      );
    },
  );
  await fc.assert(property, { seed: 14, numRuns: 60 });
});

test.each([
  ["spark", { "spark.default.parallelism": 40 }],
  ["tez", { "hive.execution.engine": "tez", "splitwright.tez.slots": 40 }],
  ["tez", {}],
  ["combine", { [Key.maxSize]: 700e6 }],
  ["balanced", {}],
])("under %s %j, the saving is near what a plan of the compacted table saves", async (planner, settings) => {
  const conf = confOf({ ...settings, [Key.recursive]: true });
  const table = { inventory: packageFile("examples/warehouse.jsonl.gz"), paths: "/warehouse/clicks" };
  const plan = await planSplits({ ...table, planner, conf });
  const survey = new Survey(analyse(plan, conf), directoriesOf(plan.inventory));
  const blockSize = plan.inventory.blockSize(0);
  let host = 0;
  const lines = Array.from(survey.describe(survey.listed), ({ path, bytes }) => {
    const blocks = Array.from({ length: Math.ceil(bytes / blockSize) }, (_, index) => ({
      offset: index * blockSize,
      length: Math.min(blockSize, bytes - index * blockSize),
      hosts: [0, 1, 2].map(() => `dn${(host += 7) % 24}`),
    }));
    return JSON.stringify({ path: `${path}/all`, length: bytes, blockSize, blocks });
  });
  const inventory = join(scratch({ "compacted.jsonl": lines.join("\n") }), "compacted.jsonl");
  const saved = plan.count - (await planSplits({ inventory, planner, conf })).count;
  expect(Math.abs(survey.tasksSaved - saved)).toBeLessThan(0.02 * plan.count);
});

test.each(["spark", "tez", "combine", "balanced"])(
  "under %s, a block size of 0 still gives a saving",
  (planner) => {
    const cwd = scratch({ listing: '{"path":"/t/a.orc","length":900,"blockSize":0}\n' });
    const args = [
      "survey",
      "--inventory",
      "listing",
      "--planner",
      planner,
      "-D",
      "hive.execution.engine=tez",
    ];
    expect(splitwright(args, { cwd }).stdout).toContain("would save about 0 tasks");
  },
);

test("a directory has the age and the owner of its newest file", async () => {
  const builder = new InventoryBuilder("ts");
  for (const [path, time, owner] of [
    ["/t/a/1", 1000, "etl"],
    ["/t/a/2", 9000, "ann"],
    ["/t/a/3", 2000, "etl"],
    ["/t/b/1", NaN, ""],
  ] as const) {
    builder.addFile(path, 5, 100);
    builder.describeLast(time, owner);
  }
  expect(rowsOf(await planSplits({ inventory: builder.seal() }))).toMatchObject([
    { path: "/t/a", modified: "1970-01-01T00:00:09.000Z", owner: "ann" },
    { path: "/t/b", modified: null, owner: null },
  ]);
});

test.each(["file", "spark"] as const)(
  "explain names the directories of small files under %s",
  async (planner) => {
    const files = [
      ...many(10, (index) => file(`dt=1/f${index}`, 128 * MIB)),
      ...many(50, (index) => file(`dt=2/f${index}`, 9000)),
      ...many(70, (index) => file(`dt=3/f${index}`, 9000)),
    ];
    const { plan, conf } = await planned(files, { "spark.default.parallelism": 8 }, planner);
    const explanation = explainPlan(plan, conf);
    const paths = ["hdfs://nn:8020/in/dt=3", "hdfs://nn:8020/in/dt=2"];
    expect(explanation.directories.map(({ path }) => path)).toEqual(paths);
    expect(explanation.findings.find(({ code }) => code === "SMALL_FILES")).toMatchObject({
      severity: "warning",
      figures: { directories: 2, files: 120 },
      paths,
    });
    expect(explanationText(explanation, plan.skippedList)).toMatch(
      /in\/dt=3 +70 +615.2 KiB +8.8 KiB +\d+ +1\n/,
    );
  },
);

test("the command enters directories, counts depth from each input path, and prints JSON and CSV", () => {
  const table = hollowParquet([50, 7]);
  const cwd = scratch({
    "w/t/d=1/h=1/a": table,
    "w/t/d=1/h=1/b": table,
    "w/t/d=1/h=2/a": table,
    "u/x,y/deep/a": "1",
  });
  const survey = (...args: string[]) =>
    splitwright(["survey", "w/*", "u", "--depth", "1", ...args], { cwd }).stdout;
  expect(JSON.parse(survey("--rows", "--format", "json")).directories).toMatchObject([
    {
      path: `file:${join(cwd, "w/t/d=1")}`,
      files: 3,
      bytes: 3 * table.length,
      tasks: 3,
      tasksIfCompacted: 2,
      rows: 21,
    },
    { path: `file:${join(cwd, "u/x,y")}`, files: 1, rows: null },
  ]);
  const [heading, , row] = survey("--format", "csv").split("\n");
  expect(heading).toBe("path,files,bytes,tasks,tasksIfCompacted,medianBytes,rows,modified,owner");
  expect(row).toContain(`"file:${cwd}/u/x,y",1,1,1,1,1,,`);
});

test("the example warehouse fails a gate on small files, and its worst directory comes first", () => {
  const inventory = packageFile("examples/warehouse.jsonl.gz");
  const { status, stdout } = splitwright([
    "survey",
    "--inventory",
    inventory,
    "--top",
    "1",
    "--fail-on",
    "SMALL_FILES",
  ]);
  expect(status).toBe(1);
  expect(stdout).toMatch(/compacted\n\/warehouse\/clicks\/dt=2026-02-2[5-8] .*\nand 56 more directories/);
});

test.each([
  ["--top", "0"],
  ["--depth", "-1"],
  ["--planner", "nline"],
])("survey %s %s is bad usage", (...args) => {
  expect(splitwright(["survey", scratch(), ...args])).toMatchObject({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining(args[1]),
  });
});

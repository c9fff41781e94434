import { expect, test } from "vitest";
import { generate } from "../../bench/datasets.js";
import { explainPlan } from "../../src/advice/explain.js";
import { explanationText } from "../../src/advice/explanation-text.js";
import { htmlReport } from "../../src/advice/report/plan-report.js";
import { Key } from "../../src/core/config/keys.js";
import { SkippedEntries } from "../../src/core/plan/skipped-entries.js";
import { planSplits } from "../../src/plan/plan-splits.js";
import { confOf, file, many, MIB, mixedFiles, planned } from "./support.js";

test("files are grouped by the rule that decided them", async () => {
  const files = [
    file("fits", 100, 100),
    file("slop", 110, 100),
    file("cut", 350, 100),
    file("wide", 600, 500),
    file("z.gz", 900, 100),
    file("e", 0),
  ];
  const { plan, conf } = await planned(files, { [Key.maxSize]: 200 });
  const { groups } = explainPlan(plan, conf);
  expect(
    groups.map(({ rule, pieces, largestFile }) => [largestFile.split("/").at(-1), pieces, rule]),
  ).toEqual([
    ["cut", 4, "cut by the block size"],
    ["wide", 3, "cut by maxsize"],
    ["fits", 1, "whole: fits in one split"],
    ["slop", 1, "whole: within 10% of a split"],
    ["z.gz", 1, "whole: gzip cannot be split"],
    ["e", 1, "empty"],
  ]);
});

test.each([
  ["file", { [Key.maxSize]: 64 * MIB }, "= max(1 B, min(64 MiB, 128 MiB)) = 64 MiB"],
  ["mapred", { [Key.maps]: 32 }, "goal = total / job.maps = 1 GiB / 32 = 32 MiB"],
  ["combine", { [Key.maxSize]: 256 * MIB }, "maxsize = 256 MiB"],
  ["balanced", {}, "its bytes + 1 MiB for each file or block"],
  ["spark", { "spark.default.parallelism": 16 }, "= min(128 MiB, max(4 MiB, 1 GiB / 16)) = 64.3 MiB"],
] as const)("the formula of %s has the user's numbers in it", async (planner, settings, line) => {
  const { plan, conf } = await planned([file("a", 1024 * MIB)], settings, planner);
  expect(explanationText(explainPlan(plan, conf), plan.skippedList)).toContain(line);
});

test.each(["file", "mapred", "combine", "balanced", "spark"] as const)(
  "%s accounts for every file, or for none",
  async (planner) => {
    for (const files of [mixedFiles(1, 200), [file("e", 0)], []]) {
      const { plan, conf } = await planned(files, { [Key.maxSize]: 200 * MIB }, planner);
      const explanation = explainPlan(plan, conf);
      expect(explanation.groups.reduce((sum, group) => sum + group.files, 0)).toBe(files.length);
      expect(explanationText(explanation, plan.skippedList) + htmlReport(plan, conf)).not.toMatch(
        /NaN|undefined|Infinity/,
      );
    }
  },
);

test("the page lists the ten largest tasks, heaviest first", async () => {
  const sizes = [3, 12, 1, 7, 9, 2, 11, 5, 4, 10, 8, 6];
  const { plan, conf } = await planned(sizes.map((size) => file(`f${size}`, size * MIB)));
  const section = /<section id="tasks">.*?<\/section>/s.exec(htmlReport(plan, conf))[0];
  expect(section.match(/(?<=\/f)\d+/g).map(Number)).toEqual([12, 11, 10, 9, 8, 7, 6, 5, 4, 3]);
});

test("the text stays on one screen, however many files there are and are skipped", async () => {
  const conf = confOf({ [Key.maps]: 7, [Key.maxSize]: 1024 * MIB });
  const plan = await planSplits({ conf, inventory: generate({ files: 50_000, blocks: "skewed" }) });
  const skipped = new SkippedEntries((index) => `/in/_${index}`);
  for (let index = 0; index < 5000; index++) skipped.add(index, "hidden");
  const explanation = explainPlan(plan, conf);
  expect(explanationText(explanation, skipped).split("\n").length).toBeLessThan(60);
  expect(explanationText(explanation, skipped)).toContain("and 4,997 more");
  expect(explanationText(explanation, skipped, true)).toContain("/in/_4999");
});

test("names cannot steer the terminal", async () => {
  const { plan, conf } = await planned([file("a\x1b[2J\n.gz", 2000 * MIB, 128 * MIB, () => ["\x1b]0;h"])]);
  expect(explanationText(explainPlan(plan, conf), plan.skippedList)).not.toContain("\x1b");
});

const SPARK = { "spark.default.parallelism": 2 };

test("findings wrap, options do not, and a long directory is spelled once", async () => {
  const directory = `${"very-".repeat(12)}long name`;
  const { plan, conf } = await planned([
    ...many(100, (index) => file(`${directory}/day=1/f${index}`, 900)),
    ...many(3, (index) => file(`${directory}/day=2/a b ${index}.gz`, 2000 * MIB)),
  ]);
  const text = explanationText(explainPlan(plan, conf), plan.skippedList);
  expect(text.split(directory)).toHaveLength(2);
  const findings = text.slice(text.indexOf("\nwarning")).split("\n");
  expect(findings.filter((line) => line.length > 100)).toEqual([]);
  for (const index of [0, 1, 2]) expect(text).toContain(`…/day=2/a b ${index}.gz`);
  expect(findings).toContain(`  --planner balanced -D ${Key.maxSize}=${128 * MIB}`);
});

test.each(["file", "spark"] as const)(
  "under %s, a straggler that outlasts the tiny tasks comes first",
  async (planner) => {
    const files = [...many(2100, (index) => file(`f${index}`, 13_000)), file("all.gz", 9000 * MIB)];
    const { plan, conf } = await planned(files, SPARK, planner);
    const codes = explainPlan(plan, conf).findings.map(({ code }) => code);
    expect(codes[0]).toBe("UNSPLITTABLE_FILES");
    expect(codes).toContain("TINY_TASKS");
  },
);

test("Spark's partitions are tiny though their size is not, where opening files fills them", async () => {
  const { found } = await planned(
    many(2100, (index) => file(`f${index}`, 13_312)),
    SPARK,
    "spark",
  );
  expect(found.TINY_TASKS).toMatchObject({ figures: { tinyTasks: 66, tasks: 66 } });
  expect(found.TINY_TASKS.settings).toBeUndefined();
});

test("empty files are named where Hive gives each a task", async () => {
  const files = many(52, (index) => file(`d=${index}/000000_0`, index < 50 ? 0 : 100 * MIB));
  const { found } = await planned(
    files,
    { "hive.execution.engine": "tez", "splitwright.tez.slots": 10 },
    "tez",
  );
  expect(found.EMPTY_FILES.figures).toMatchObject({ files: 50 });
});

test("no cure deletes or rewrites a file of a managed table by hand", async () => {
  const { found } = await planned([
    file("t/delta_0000001_0000001/bucket_0", 0),
    file("t/delta_0000002_0000002/bucket_0.gz", 900 * MIB),
    file("t/delta_0000002_0000002/bucket_1.tmp", 9),
  ]);
  for (const code of ["EMPTY_FILES", "UNSPLITTABLE_FILES", "FILES_IN_FLIGHT"]) {
    expect(found[code].cure).toMatch(/^The files of a transactional Hive table must not be changed by hand/);
  }
});

test("the page has no empty card, no raw backtick, and a row for each gap between sizes", async () => {
  const files = [...many(40, (index) => file(`f${index}.orc`, 1500)), file("a.orc", 20_000)];
  const { plan, conf } = await planned(files.map((each) => ({ ...each, blocks: [] })));
  const page = htmlReport(plan, conf);
  expect(page).not.toMatch(/Load by host|>n\/a<|NO_LOCALITY|`/);
  expect(page).toContain("<code>splitwright survey --format sql</code>");
  expect(/id="sizes".*?<\/section>/s.exec(page)[0].match(/(?<=<td>)\d+/g)).toEqual([
    "40",
    "0",
    "0",
    "0",
    "1",
  ]);
  expect(page.match(/<figure>/g)).toHaveLength(1);
});

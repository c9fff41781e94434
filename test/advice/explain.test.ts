import { expect, test } from "vitest";
import { generate } from "../../bench/datasets.js";
import { explainPlan } from "../../src/advice/explain.js";
import { explanationText } from "../../src/advice/explanation-text.js";
import { htmlReport } from "../../src/advice/report/plan-report.js";
import { Key } from "../../src/config/keys.js";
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
  expect(explanationText(explainPlan(plan, conf))).toContain(line);
});

test.each(["file", "mapred", "combine", "balanced", "spark"] as const)(
  "%s accounts for every file, or for none",
  async (planner) => {
    for (const files of [mixedFiles(1, 200), [file("e", 0)], []]) {
      const { plan, conf } = await planned(files, { [Key.maxSize]: 200 * MIB }, planner);
      const explanation = explainPlan(plan, conf);
      expect(explanation.groups.reduce((sum, group) => sum + group.files, 0)).toBe(files.length);
      expect(explanationText(explanation) + htmlReport(plan, conf)).not.toMatch(/NaN|undefined|Infinity/);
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
  const skipped = many(5000, (index) => ({ path: `/in/_${index}`, rule: "hidden" as const }));
  const explanation = { ...explainPlan(plan, conf), skipped };
  expect(explanationText(explanation).split("\n").length).toBeLessThan(50);
  expect(explanationText(explanation)).toContain("and 4,997 more");
  expect(explanationText(explanation, true)).toContain("/in/_4999");
});

test("names cannot steer the terminal", async () => {
  const { plan, conf } = await planned([file("a\x1b[2J\n.gz", 2000 * MIB, 128 * MIB, () => ["\x1b]0;h"])]);
  expect(explanationText(explainPlan(plan, conf))).not.toContain("\x1b");
});

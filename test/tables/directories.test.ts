import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { jsonLines, scratch, splitwright } from "../support/cli.js";
import { failure } from "../support/failure.js";
import { ROOT, scanOf } from "./logs.js";

const treeOf = (...directories: string[]) =>
  Object.fromEntries(directories.map((directory) => [`${directory}/p`, 10]));
const NULL = "__HIVE_DEFAULT_PARTITION__";

describe("a filter on name=value directories", () => {
  it.each([
    [["007", "10", NULL], "k = '7'", ["007"]],
    [["007", "10", NULL], "k <> 7", ["10"]],
    [["007", "10", NULL], "k IS NULL", [NULL]],
    [["007", "10", "x"], "k < '1'", ["007"]],
    [["9", "10"], "K > 9", ["10"]],
    [["1.5", "2"], "k >= 1.75", ["2"]],
    [["2026-01-31", "2026-02-01"], "k BETWEEN '2026-1-1' AND DATE '2026-01-31'", ["2026-01-31"]],
    [["2026-01-31 10%3A00%3A00", "2026-01-31"], "k > '2026-01-31 09:00'", ["2026-01-31 10%3A00%3A00"]],
    [["a+b", "a%20b"], "k = 'a b'", ["a%20b"]],
  ])("among %j, %s", async (values, where, expected) => {
    const { names } = await scanOf(treeOf(...values.map((value) => `k=${value}`)), { where });
    expect(names).toEqual(expected.map((value) => `k=${value}/p`));
  });

  const tree = treeOf("k=1/area=eu", "k=2/area=eu", "k=3/area=us");

  it("keeps the partition terms of an OR, and says which columns it could not check", async () => {
    const { names, pruning, warnings } = await scanOf(tree, {
      where: "(k = 1 AND v > 5 OR k = 2) AND area <> 'uk'",
    });
    expect(names).toEqual(["k=1/area=eu/p", "k=2/area=eu/p"]);
    expect(pruning).toMatchObject({
      filesByPartition: 1,
      bytes: 10,
      idleTerms: [{ term: "area <> 'uk'" }, { term: "v > 5" }],
    });
    expect(warnings).toMatchObject([
      { code: "COLUMN_ASSUMED", message: expect.stringContaining("names v,") },
    ]);
  });

  it.each([
    ["2026-01-31", "k >= '2026-01-31'", false],
    ["2026-01-31", "k >= TIMESTAMP '2026-01-31 00:00:00Z'", true],
    ["2026-01-31 10%3A00%3A00", "k > '2026-01-31 09:00:00Z'", true],
  ])("on k=%s, %s rests on this machine's time zone: %s", async (value, where, isAssumed) => {
    const settings = { "spark.sql.session.timeZone": undefined };
    const { plan, warnings } = await scanOf(treeOf(`k=${value}`), { where, settings });
    expect(warnings.map(({ code }) => code)).toEqual(isAssumed ? ["TIME_ZONE_ASSUMED"] : []);
    expect(plan.prediction.isEstimate).toBe(isAssumed);
  });

  it("prunes Hive's partitions too", async () => {
    expect((await scanOf(tree, { where: "k = 2", planner: "tez", recursive: true })).names).toEqual([
      "k=2/area=eu/p",
    ]);
  });

  it.each([
    [{ where: "aera = 'eu'" }, failure("BAD_FILTER", "names aera", "k, area")],
    [{ where: "k = 1", paths: [`${ROOT}/k=1`] }, failure("BAD_FILTER", "names k", "are area")],
    [{ where: "k = 1", recursive: true }, failure("BAD_FILTER", "--recursive")],
    [{ where: "area = 5" }, failure("BAD_FILTER", "Spark fails on its value")],
    [{ where: "k = ", paths: ["mem://lake/missing"] }, failure("BAD_FILTER", "at its end")],
    [
      { where: "k = 1", settings: { "spark.sql.session.timeZone": "Mars" } },
      failure("BAD_CONF_VALUE", "Mars"),
    ],
  ])("refuses %j", async (options, expected) => {
    await expect(scanOf(tree, options)).rejects.toMatchObject(expected);
  });

  it("is --where to the command, which checks other columns against a Parquet file", () => {
    const parquet = readFileSync(new URL("../fixtures/tables/one-group.parquet", import.meta.url));
    const cwd = scratch({
      "t/k=1/a.parquet": parquet,
      "t/k=2/a.parquet": parquet,
      "t/k=3/a.parquet": parquet,
    });
    const plan = (...filters: string[]) =>
      splitwright(["plan", "t", "--format", "jsonl", ...filters.flatMap((filter) => ["--where", filter])], {
        cwd,
      });
    const parts = jsonLines(plan("k > 1 -- not the first", "k < 3 AND n0 > 0").stdout).flatMap(
      (split) => split.parts,
    );
    expect(parts.map(({ path }) => path)).toEqual([`file:${cwd}/t/k=2/a.parquet`]);
    expect(plan("k = 1 AND nope > 0").stderr).toContain("names nope, which is not a column, at character 11");
  });
});

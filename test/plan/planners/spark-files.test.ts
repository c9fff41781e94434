// test/engines/spark.test.ts holds these rules against a real Spark.
import { describe, expect, test } from "vitest";
import { planFindings } from "../../../src/advice/plan-findings.js";
import { MemoryFileSystem } from "../../../src/fs/memory/memory-file-system.js";
import { confOf, fileOf, planned } from "./support.js";

const ROOT = "hdfs://nn";

describe.each(["a saved listing", "a store"])("from %s", (source) => {
  function plan(planner: string, names: string, paths: string, settings = {}, options = {}) {
    const files = names.split(" ").map((name) => fileOf(name, 5));
    const store = new MemoryFileSystem(ROOT);
    for (const { path } of files) store.addFile(path, "12345");
    const all = {
      ...options,
      paths: paths.split(" ").map((path) => `${ROOT}/${path}`),
      fileSystems: [store],
    };
    return planned(
      planner,
      source === "a store" ? undefined : files,
      { "spark.master": planner === "spark" ? "local" : undefined, ...settings },
      all,
    );
  }
  const namesOf = ({ splits }) =>
    splits.flatMap(({ parts }) => parts.map(({ path }) => path.slice(ROOT.length + 1))).join(" ");

  test.each([
    ["t/_d=1/a t/_d=1/_SUCCESS", "t", {}, "t/_d=1/a"],
    ["t/_metadata t/_x=1 t/a t/b._COPYING_ t/c._copying_", "t", {}, "t/_x=1 t/a t/c._copying_"],
    ["t/sub/a t/top", "t", {}, "t/top"],
    ["t/sub/a t/top", "t", { recursiveFileLookup: true }, "t/top t/sub/a"],
    ["t/sub/a t/top", "t/sub t", { recursiveFileLookup: true }, "t/sub/a t/top"],
    ["t/d=1/a t/top", "t", {}, "t/d=1/a"],
    ["t/a", "t t/a", {}, "t/a t/a"],
    ["t/a.csv t/b.txt", "t", { pathGlobFilter: "*.{csv,tsv}" }, "t/a.csv"],
    ["t/d=1/a t/sub/b", "t", { "spark.sql.files.ignoreInvalidPartitionPaths": true }, "t/d=1/a"],
  ])("Spark's scan of %s, given %s and %o, reads %s", async (names, paths, settings, read) => {
    expect(namesOf(await plan("spark", names, paths, settings))).toBe(read);
  });

  test("partitions come in the order of Spark's hash map", async () => {
    const names = [1, 2, 3, 4, 5, 6].map((day) => `t/d=${day}/a`).join(" ");
    expect(namesOf(await plan("spark", names, "t")).replace(/\D/g, "")).toBe("153264");
  });

  test("what Spark leaves out is named, and --recursive reads it", async () => {
    const { plan: left, warnings } = await plan("spark", "t/_SUCCESS t/a._COPYING_ t/sub/a", "t");
    expect(left.skipped.map(({ rule }) => rule)).toEqual(["hidden", "copying", "outside"]);
    expect(warnings).toMatchObject([
      { code: "SUBDIRECTORY_SKIPPED", message: expect.stringContaining("t/sub/a") },
    ]);
    expect(namesOf(await plan("spark", "t/sub/a", "t", {}, { recursive: true }))).toBe("t/sub/a");
  });

  test.each([
    ["t/d=1/a t/sub/b", "t", /t\/d=1 is a partition of hdfs:\/\/nn\/t, and hdfs:\/\/nn\/t\/sub is not/],
    ["t/d=1/a t/d=2/h=1/b", "t", /columns d(, h)?, and .* has d/],
    ["t/d=1/h=1/a t/d=2/h=1/b", "t/*", /basePath/],
  ])("Spark refuses %s", async (names, paths, message) => {
    await expect(plan("spark", names, paths)).rejects.toMatchObject({
      code: "BAD_PARTITIONS",
      message: expect.stringMatching(message),
    });
  });

  test.each([
    ["t/_delta_log/0.json t/a", "a Delta table"],
    ["t/.hoodie/hoodie.properties t/a", "a Hudi table"],
    ["t/data/a t/metadata/v1.metadata.json", "an Iceberg table"],
    [
      "t/d=1/base_0000002_v0000009/bucket_0 t/d=2/delta_0000003_0000003_0000/bucket_0",
      "a transactional Hive table",
    ],
    ["t/_spark_metadata/0 t/a", "the output of a Spark stream"],
  ])("%s is recognised by a planner that reads no log", async (names, kind) => {
    const result = await plan("file", `${names} u/a`, "t", {}, { recursive: true });
    const message = expect.stringContaining(`${ROOT}/t is ${kind}, and the plan counts dead files`);
    expect(result.warnings).toEqual([{ code: "DEAD_FILES", message }]);
    expect(planFindings(result.plan, confOf({}))).toContainEqual(
      expect.objectContaining({ code: "DEAD_FILES", paths: [`${ROOT}/t`] }),
    );
  });

  test("a table beside the input, or a name that only looks like a marker, is not", async () => {
    const names = "t/base_rates/a t/delta_1/a t/metadata/a.json u/_delta_log/0.json";
    expect((await plan("file", names, "t", {}, { recursive: true })).warnings).toEqual([]);
  });
});

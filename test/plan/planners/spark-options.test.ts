// test/engines/spark.test.ts holds these rules against Spark 3.5 and 4 themselves.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { planFindings } from "../../../src/advice/plan-findings.js";
import { MemoryFileSystem } from "../../../src/fs/memory/memory-file-system.js";
import { SplitwrightError } from "../../../src/core/support/errors.js";
import { failure } from "../../support/failure.js";
import { confOf, fileOf, planned } from "./support.js";

const VERSION = "splitwright.spark.version";
const SIZES = {
  "spark.default.parallelism": 8,
  "spark.sql.files.maxPartitionBytes": 100,
  "spark.sql.files.openCostInBytes": 1,
};
const RECURSIVE = "mapreduce.input.fileinputformat.input.dir.recursive";

const scan = (files, settings = {}) =>
  planned("spark", files, { ...SIZES, ...settings }, { paths: "hdfs://nn/t" });
const one = (name: string) => [fileOf(`t/${name}`, 800)];
const names = ({ splits }) =>
  [...new Set(splits.flatMap(({ parts }) => parts.map(({ path }) => path.slice(12))))].sort();
const codes = ({ warnings }) => warnings.map(({ code }) => code);

test.each([
  ["a.csv", {}, 8],
  ["a.csv", { multiLine: true }, 1],
  ["a.csv", { MULTILINE: "True" }, 1],
  ["a.txt", { wholeText: true }, 1],
  ["a.parquet", { multiLine: true }, 8],
  ["a.png", { format: "binaryFile" }, 1],
  ["a.xml", { format: "xml" }, 1],
  ["a.xml", { format: "xml", multiLine: false }, 8],
  ["000000_0.snappy", {}, 1],
  ["000000_0.snappy", { "spark.sql.sources.default": "parquet" }, 8],
  ["A.CSV.GZ", { [VERSION]: 4 }, 1],
  ["A.CSV.GZ", { [VERSION]: "3.5.6" }, 8],
  ["a.csv", { "spark.sql.files.maxPartitionNum": 2 }, 2],
  ["a.csv", { "spark.sql.files.maxPartitionNum": 2, [VERSION]: 3.4 }, 8],
])("%s under %o makes %i partitions", async (name, settings, count) => {
  expect((await scan(one(name), settings)).splits).toHaveLength(count);
});

test("explain names the option that keeps a large file whole", async () => {
  const { plan } = await scan(one("a.json"), { multiLine: true });
  expect(planFindings(plan, confOf({ ...SIZES, multiLine: true }))).toContainEqual(
    expect.objectContaining({ code: "UNSPLITTABLE_FILES", message: expect.stringContaining("multiLine") }),
  );
});

test("without a release, it gives the count of each that differs", async () => {
  const result = await scan(one("A.CSV.GZ"));
  expect(result.plan.prediction).toMatchObject({
    release: "Spark 4",
    isEstimate: false,
    otherReleases: [{ release: "Spark 3.5", splits: 8 }],
  });
  expect(codes(result)).toEqual(["SUFFIX_NOT_LOWER_CASE", "RELEASE_ASSUMED"]);
  expect(codes(await scan(one("A.CSV.GZ"), { [VERSION]: 4 }))).toEqual([]);
});

test("a file's content tells Parquet from compressed text, and a store that will not say leaves it to the name", async () => {
  const store = new MemoryFileSystem("hdfs://nn");
  store.addFile("/t/000000_0.snappy", readFileSync("test/fixtures/tables/one-group.parquet"));
  const settings = { ...SIZES, "spark.sql.files.maxPartitionBytes": 702 };
  const live = () => planned("spark", undefined, settings, { paths: "hdfs://nn/t", fileSystems: [store] });
  expect((await live()).splits).toHaveLength(9);
  store.read = () => {
    throw new SplitwrightError("CONNECTION_FAILED", "no DataNode answers.");
  };
  expect((await live()).splits).toHaveLength(1);
});

test("files are chosen by their times, in the zone that is given", async () => {
  const files = ["09", "11", "13"].map((hour) => ({
    ...fileOf(`t/${hour}`, 5),
    modificationTime: Date.parse(`2026-06-01T${hour}:00Z`),
  }));
  const utc = { "spark.sql.session.timeZone": "UTC" };
  expect(
    names(
      await scan(files, { ...utc, modifiedAfter: "2026-06-01T10:00:00", modifiedbefore: "2026-06-01 12:00" }),
    ),
  ).toEqual(["11"]);
  // 14:00 there is 12:00 UTC, which Spark compares with the zone's clocks: 11:00, 13:00 and 15:00.
  expect(
    names(await scan(files, { ...utc, timeZone: "+02:00", modifiedBefore: "2026-06-01T14:00:00" })),
  ).toEqual(["09"]);
  const unzoned = await scan(files, { modifiedBefore: "2026-06-01T14:00:00" });
  expect([codes(unzoned), unzoned.plan.prediction.isEstimate]).toEqual([["TIME_ZONE_ASSUMED"], true]);
  expect(await scan(files, { modifiedBefore: "2001-01-01" })).toMatchObject({ splits: [], warnings: [] });
  await expect(scan(one("a"), { modifiedBefore: "2001-01-01" })).rejects.toMatchObject(
    failure("BAD_CONF_VALUE", "the time of"),
  );
});

test("sc.textFile cuts as the old API does, and drops empty splits", async () => {
  const files = [fileOf("t/a", 0), fileOf("t/b", 100), fileOf("t/c", 20)];
  const lengths = async (settings) =>
    (await planned("spark", files, { format: "sc.textFile", ...settings })).splits.map(
      ({ length }) => length,
    );
  expect(await lengths({})).toEqual([60, 40, 20]);
  expect(await lengths({ minpartitions: 1, "spark.hadoopRDD.ignoreEmptySplits": false })).toEqual([
    0, 100, 20,
  ]);
});

test("a directory that is still being copied is read if it is named", async () => {
  const files = [...one("a"), ...one("d._COPYING_/b")];
  expect(names(await planned("spark", files, SIZES, { paths: "hdfs://nn/t/*" }))).toEqual([
    "a",
    "d._COPYING_/b",
  ]);
  expect(names(await scan(files, { recursiveFileLookup: true }))).toEqual(["a"]);
});

test("Hadoop's recursive key is not recursiveFileLookup", async () => {
  const result = await scan([...one("a"), ...one("old/b")], { [RECURSIVE]: true });
  expect([names(result), codes(result)]).toEqual([["a"], ["SUBDIRECTORY_SKIPPED", "KEY_NOT_READ"]]);
});

test.each([
  [{ "spark.files.maxPartitionBytes": "1g" }, "spark.sql.files.maxPartitionBytes"],
  [{ format: "text", multiLine: true }, "csv, json, xml"],
  [{ "spark.sql.files.maxPartitionNum": 2, [VERSION]: 3.3 }, "came with Spark 3.5"],
  [{ versionAsOf: 3 }, "no table with a log"],
  [{ "tez.grouping.min-size": 5 }, "--planner tez"],
])("%o is named as having no effect", async (settings, reason) => {
  const { plan, warnings } = await scan(one("a"), settings);
  expect(warnings).toMatchObject([failure("KEY_NOT_READ", reason)]);
  const unread = planFindings(plan, confOf({ ...SIZES, ...settings })).filter(
    ({ code }) => code === "UNREAD_SETTING",
  );
  expect(unread).toHaveLength(1);
});

test.each([
  ["format", "jdbc", "UNSUPPORTED_OPTION"],
  ["format", "constructor", "UNSUPPORTED_OPTION"],
  ["format", "delta", "BAD_CONF_VALUE"],
  ["spark.sql.sources.useV1SourceList", "avro", "UNSUPPORTED_OPTION"],
  ["IGNOREDPATHSEGMENTREGEX", "^x", "UNSUPPORTED_OPTION"],
  ["mapreduce.input.pathFilter.class", "a.Filter", "UNSUPPORTED_OPTION"],
  ["multiLine", "yes", "BAD_CONF_VALUE"],
  ["modifiedAfter", "yesterday", "BAD_CONF_VALUE"],
  [VERSION, "2.4", "BAD_CONF_VALUE"],
])("refuses %s=%s by name", async (key, value, code) => {
  await expect(scan(one("a"), { [key]: value })).rejects.toMatchObject(failure(code, `${key}="${value}"`));
});

test("refuses one option in two spellings that disagree, and a partition without a value", async () => {
  await expect(scan(one("a"), { multiLine: true, multiline: false })).rejects.toThrow("are one option");
  await expect(scan(one("d=/a"))).rejects.toMatchObject(failure("BAD_PARTITIONS", "t/d="));
});

test("the cure for a stray directory is one that the release has", async () => {
  const files = [...one("d=1/a"), ...one("sub/b")];
  const allowed = { "spark.sql.files.ignoreInvalidPartitionPaths": true };
  expect(names(await scan(files, allowed))).toEqual(["d=1/a"]);
  const error = await scan(files, { ...allowed, [VERSION]: 3.5 }).catch((error) => error);
  expect([error.code, error.message]).toEqual([
    "BAD_PARTITIONS",
    expect.not.stringContaining("ignoreInvalid"),
  ]);
});

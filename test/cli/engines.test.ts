// Spark's and Hive's settings as people keep them, through the built command.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { property, site } from "../config/support.js";
import { jsonLines, scratch, splitwright } from "../support/cli.js";

const LISTING = { "t.jsonl": '{"path":"/t/all.csv","length":3221225472}\n' };

test("spark-submit's options give the cores, beat --conf, and choose the planner", () => {
  const flags = "--master yarn --num-executors 10 --executor-cores 4 --conf spark.executor.cores=1".split(
    " ",
  );
  const { stdout } = splitwright(["plan", "--inventory", "t.jsonl", ...flags, "--format", "jsonl"], {
    cwd: scratch(LISTING),
  });
  expect(jsonLines(stdout)).toHaveLength(40);
});

test("without a planner, Spark's keys and a partitioned table lead to --planner spark", () => {
  const cwd = scratch({ ...LISTING, "t/d=1/a.parquet": "x" });
  const keyed = splitwright(
    ["explain", "--inventory", "t.jsonl", "--conf", "spark.sql.files.maxPartitionBytes=1g"],
    { cwd },
  );
  expect(keyed.stdout.replace(/\s+/g, " ")).toContain("--planner spark");
  expect(keyed.stdout).not.toContain("-D mapreduce");
  expect(splitwright(["explain", "t"], { cwd }).stderr).toContain("--planner spark");
});

test("--conf with a key that is not Spark's leads to -D", () => {
  expect(splitwright(["conf", "--conf", "split-size=1"]).stderr).toContain("-D split-size=");
});

test("conf shows the value that a plan would use", () => {
  const cwd = scratch({
    "spark/spark-defaults.conf": "spark.sql.files.maxPartitionBytes 256m\nspark.hadoop.dfs.blocksize 5\n",
    "hive/hive-site.xml": site(property("hive.exec.orc.split.strategy", "BI")),
  });
  const env = { SPARK_CONF_DIR: join(cwd, "spark"), HIVE_CONF_DIR: join(cwd, "hive") };
  const conf = (...args: string[]) => splitwright(["conf", ...args], { cwd, env }).stdout;
  const all = conf();
  for (const line of [
    "spark.sql.files.maxPartitionBytes=256m",
    "hive.exec.orc.split.strategy=BI",
    "dfs.blocksize=134217728",
  ])
    expect(all).toContain(line);
  expect([conf("spark.sql.files.openCostInBytes"), conf("dfs.blocksize", "--planner", "spark")]).toEqual([
    "4MB\n",
    "5\n",
  ]);
  expect([conf("spark.sql.shuffle.partitions"), conf("splitwright.hive.version")]).toEqual(["200\n", "4\n"]);
});

test("plan, explain, survey and a snapshot agree on a Hive table, and tune's settings give its count", () => {
  const orc = readFileSync("test/fixtures/tables/zlib.orc");
  const cwd = scratch(Object.fromEntries(Array.from({ length: 12 }, (_, index) => [`t/${index}_0`, orc])));
  const hive =
    "--planner tez -D hive.execution.engine=tez -D splitwright.tez.slots=100 -D tez.grouping.min-size=26000".split(
      " ",
    );
  const json = (...args: string[]) => JSON.parse(splitwright([...args, "--format", "json"], { cwd }).stdout);
  splitwright(["snapshot", "t", "--rows", "--out", "t.snapshot"], { cwd });
  const saved = json("explain", "--inventory", "t.snapshot", ...hive);
  expect([
    json("plan", "t", ...hive).count,
    json("explain", "t", ...hive).splits,
    json("survey", "t", ...hive).splits,
    saved.splits,
  ]).toEqual([6, 6, 6, 6]);
  expect(saved.prediction).toEqual({
    origin: "Hive on Tez",
    release: "Hive 4",
    isEstimate: false,
    otherReleases: [],
  });
  const tuned = json("tune", "t", ...hive, "--maps", "4");
  const settings = Object.entries(tuned.settings).flatMap(([key, value]) => ["-D", `${key}=${value}`]);
  expect([tuned.splits, json("plan", "t", ...hive, ...settings).count]).toEqual([4, 4]);
});

test("the first line says that a count is an estimate, and the next names the release", () => {
  const { stdout } = splitwright(["explain", "--inventory", "t.jsonl", "--master", "yarn"], {
    cwd: scratch(LISTING),
  });
  expect(stdout.split("\n", 2)).toEqual([
    "24 partitions for 1 file, 3 GiB (an estimate)",
    "planner: spark (Spark's file scan), as in Spark 4",
  ]);
});

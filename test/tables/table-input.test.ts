// What the commands make of input that is a table, or lies in one.
import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { tableFacts } from "../../src/advice/table-facts.js";
import { tuneSplits } from "../../src/advice/tune.js";
import { MemoryFileSystem } from "../../src/fs/memory/memory-file-system.js";
import { Path } from "../../src/core/fs/path.js";
import { writeSnapshot } from "../../src/inventory/snapshot-writer.js";
import { planSplits } from "../../src/plan/plan-splits.js";
import { scratch, splitwright } from "../support/cli.js";
import { failure } from "../support/failure.js";

const DAY = "data/ts_day=2026-03-02";
const CORES = ["--conf", "spark.default.parallelism=8"];

/** The example, with a dead file in one of its partitions. */
function tableWithDeadFile() {
  const table = join(scratch({ [`t/${DAY}/dead.parquet`]: "x" }), "t");
  fs.cpSync("examples/events", table, { recursive: true });
  return table;
}

async function planned(options) {
  const codes = [];
  const settings = {
    "spark.default.parallelism": 8,
    "spark.sql.session.timeZone": "UTC",
    ...options.settings,
  };
  const plan = await planSplits({ ...options, settings, onWarning: ({ code }) => codes.push(code) });
  const paths = Array.from({ length: plan.inventory.fileCount }, (_, file) => plan.inventory.path(file));
  return { plan, paths, warnsOfDeadFiles: codes.includes("DEAD_FILES"), codes };
}

describe("under spark", () => {
  test("a table is planned from its log by default, and so are its data and metadata directories", async () => {
    const table = tableWithDeadFile();
    const { plan, paths, codes } = await planned({ paths: table });
    expect([plan.planner, codes]).toEqual(["spark", []]);
    expect(
      paths.filter((path) => !path.startsWith(`file:${table}/data/`) || path.endsWith("/dead.parquet")),
    ).toEqual([]);
    for (const inner of ["data", "metadata", "data/*", "*"])
      expect([...(await planned({ paths: `${table}/${inner}`, planner: "spark" })).plan]).toEqual([...plan]);
  });

  test("partitions give their live files", async () => {
    const table = tableWithDeadFile();
    const { paths } = await planned({
      paths: table,
      where: "CAST(ts AS DATE) BETWEEN '2026-03-02' AND '2026-03-03'",
    });
    for (const named of [`${table}/data/ts_day=2026-03-0{2,3}`, [`${table}/${DAY}`, `${table}/data/*03-03`]])
      expect((await planned({ paths: named, planner: "spark" })).paths).toEqual(paths);
    await expect(planned({ paths: `${table}/data/ts_day=1999`, planner: "spark" })).rejects.toMatchObject(
      failure("INPUT_NOT_FOUND", "Iceberg", "--where"),
    );
  });

  test.each([
    [{ where: "ts >= '2026-03-12'" }, true],
    [{ where: "to_date(ts) = '2026-03-12'" }, true],
    [{ where: "ts >= '2026-03-12 00:00:00Z' AND country = 'DE'" }, false],
    [{ settings: { timestampAsOf: "2100-01-01" } }, true],
  ])("%j rests on this machine's time zone: %s", async (options, isAssumed) => {
    const settings = { "spark.sql.session.timeZone": undefined, ...options.settings };
    const { plan, codes } = await planned({ paths: "examples/events", ...options, settings });
    expect([codes.includes("TIME_ZONE_ASSUMED"), plan.prediction.isEstimate]).toEqual([isAssumed, isAssumed]);
  });

  test("a table beside other input is refused", async () => {
    const paths = ["examples/data", "examples/events"];
    await expect(planned({ paths, planner: "spark" })).rejects.toMatchObject(
      failure("AMBIGUOUS_TABLE", "examples/data"),
    );
  });

  test("a table on a store of the caller's is read through it", async () => {
    const store = new MemoryFileSystem("memory://lake");
    for (const name of fs.readdirSync("examples/events/metadata"))
      await store.create(
        new Path(`memory://lake/t/metadata/${name}`),
        fs.readFileSync(`examples/events/metadata/${name}`),
      );
    const { paths } = await planned({ paths: "memory://lake/t", fileSystems: [store] });
    const local = (await planned({ paths: "examples/events" })).paths;
    expect(paths).toEqual(local.map((path) => path.replace(/.*\/events\//, "memory://lake/t/")));
  });

  test("a directory that is merely called metadata is no table", async () => {
    const directory = scratch({ "metadata/notes.txt": "x", "data/a=1/b.txt": "x" });
    const { plan, codes } = await planned({ paths: directory, recursive: true });
    expect([plan.planner, plan.count, codes.includes("DEAD_FILES")]).toEqual(["file", 2, false]);
  });
});

describe("under Hadoop's planners", () => {
  test.each(["", "/data", `/${DAY}`, "/data/*", `/${DAY}/dead.parquet`, `*/${DAY}`])(
    "the plan of TABLE%s stays Hadoop's, with a warning",
    async (inner) => {
      const paths = tableWithDeadFile() + inner;
      const result = await planned({ paths, planner: "file", recursive: true });
      expect(result.paths).toContainEqual(expect.stringContaining("dead.parquet"));
      expect(result.warnsOfDeadFiles).toBe(true);
    },
  );

  test.each(["", "/data"])("the subdirectories of TABLE%s are refused as a table's", async (inner) => {
    const paths = tableWithDeadFile() + inner;
    await expect(planned({ paths, planner: "file" })).rejects.toMatchObject(
      failure("NOT_A_FILE", "Not a file", "is an Iceberg table", "--planner spark", "old snapshots"),
    );
  });

  test.each([
    ["t/a=1", "t/_delta_log/00000000000000000000.json"],
    ["t/Xy", "t/_delta_log/00000000000000000000.json"],
    ["t/2026/march", "t/.hoodie/hoodie.properties"],
    ["t/a=1", "t/_spark_metadata/0"],
  ])("%s is seen to lie beside %s", async (partition, log) => {
    const directory = scratch({
      [`${partition}/f.parquet`]: "x",
      [`${partition}/.hoodie_partition_metadata`]: "",
      [log]: "",
    });
    expect((await planned({ paths: join(directory, partition) })).warnsOfDeadFiles).toBe(true);
  });

  test("split files and jobs keep Hadoop's default", () => {
    const [table, out] = [tableWithDeadFile(), scratch()];
    const written = splitwright(["plan", table, "--recursive", "--write-splits", out]);
    expect([written.status, fs.existsSync(join(out, "job.split"))]).toEqual([0, true]);
    expect(written.stdout + written.stderr).toMatch(/Planner +file[^]*is an Iceberg table/);
    const checked = splitwright([
      "check",
      "-input",
      `${table}/${DAY}`,
      "-output",
      `${out}/o`,
      "-mapper",
      "cat",
    ]);
    expect(checked.stdout).toContain("DEAD_FILES");
  });
});

describe("saved input", () => {
  const listing = (directory: string) => {
    const lines = ["/w/t/metadata/v1.metadata.json", "/w/t/data/a=1/f.parquet", "/w/plain/a=1/f.parquet"];
    fs.writeFileSync(
      join(directory, "l.jsonl"),
      lines.map((path) => `${JSON.stringify({ path, length: 9 })}\n`).join(""),
    );
    return join(directory, "l.jsonl");
  };

  test.each([undefined, "/w/t", "/w/t/data/a=1"])(
    "a listing of a table, at %s, is refused by spark alone",
    async (paths) => {
      const inventory = listing(scratch());
      await expect(planned({ inventory, paths, planner: "spark" })).rejects.toMatchObject(
        failure("TABLE_LOG_NEEDED", "/w/t/metadata", "Iceberg"),
      );
      expect((await planned({ inventory, paths, recursive: true })).warnsOfDeadFiles).toBe(true);
      expect((await planned({ inventory, paths: "/w/plain", planner: "spark" })).warnsOfDeadFiles).toBe(
        false,
      );
    },
  );

  test("a listing of a Hudi table is not sent to a copy of its log alone", async () => {
    const lines = ["/t/.hoodie/hoodie.properties", "/t/a.parquet"].map((path) =>
      JSON.stringify({ path, length: 1 }),
    );
    const inventory = join(scratch({ listing: lines.join("\n") }), "listing");
    await expect(planned({ inventory, planner: "spark" })).rejects.toMatchObject(
      failure("TABLE_LOG_NEEDED", "whole table"),
    );
  });

  test("a snapshot of a table gives its plans without it", async () => {
    const table = tableWithDeadFile();
    const inventory = `${table}.snapshot`;
    const where = "country = 'DE'";
    expect(splitwright(["snapshot", table, "--where", where, "--out", inventory]).stdout).toContain(
      "Iceberg",
    );
    const sizes = [{}, { "split-size": 2 ** 29 }];
    const plans = await Promise.all(
      sizes.map(async (settings) => [...(await planned({ paths: table, where, settings })).plan]),
    );
    fs.rmSync(table, { recursive: true });
    for (const [at, settings] of sizes.entries())
      for (const paths of [undefined, table])
        expect([...(await planned({ inventory, paths, settings })).plan]).toEqual(plans[at]);
    for (const more of [{ where }, { settings: { versionAsOf: "main" } }])
      await expect(planned({ inventory, ...more })).rejects.toMatchObject(
        failure("TABLE_LOG_NEEDED", "snapshot"),
      );

    const { plan } = await planned({ inventory, paths: `${table}/${DAY}` });
    await writeSnapshot(plan.inventory, `${table}.day`);
    expect([...(await planned({ inventory: `${table}.day` })).plan]).toEqual([...plan]);
  });
});

test("a table's snapshot of format version 3 opens whole", async () => {
  const kept = await planned({ inventory: "test/fixtures/snapshots/version-3-iceberg.snapshot" });
  const { plan } = kept;
  expect([plan.planner, plan.count, plan.inventory.fileCount, plan.inventory.totalBytes]).toEqual([
    "spark",
    26,
    17,
    2212729443,
  ]);
  expect(kept.paths[0]).toMatch(/^mem:\/\/lake\/events\/data\/ts_day=2026-03-1/);
  expect(tableFacts(plan)).toMatchObject({
    table: {
      format: "iceberg",
      path: "mem://lake/events",
      version: "snapshot 2320312522514376941",
      committed: "2026-12-31T06:36:20.321Z",
      metadataFile: "mem://lake/events/metadata/v8.metadata.json",
      partitionedBy: ["day(ts)"],
      rows: 55318236,
      deletes: null,
    },
    pruning: {
      filter: "ts >= '2026-03-12' AND country = 'DE'",
      filesByPartition: 220,
      filesByStatistics: 46,
      bytes: 26459562158,
      manifests: { dropped: 0, total: 1 },
      idleTerms: [],
    },
  });
  expect([...plan][0].parts[0]).toMatchObject({ start: 4 });
});

describe("advice", () => {
  test("explain and the report speak of the table, and of the keys that it does not read", () => {
    const page = join(scratch(), "plan.html");
    const filter = ["--where", "ts >= '2026-03-08' AND amount > 1"];
    const unread = ["--conf", "spark.sql.files.maxPartitionBytes=1g"];
    const { stdout, stderr } = splitwright([
      "explain",
      "examples/events",
      ...CORES,
      ...filter,
      ...unread,
      "--html",
      page,
    ]);
    expect(stdout + stderr).toMatch(/never reads spark.sql.files.maxPartitionBytes/);
    for (const text of [stdout.replace(/\s+/g, " "), fs.readFileSync(page, "utf8")])
      for (const part of [
        "an Iceberg table at snapshot",
        "by its log",
        "by partition",
        "1 pruned nothing",
        "threads may move",
      ])
        expect(text).toContain(part);
  });

  test("the JSON of a plan has the table and what was pruned", () => {
    const { stdout } = splitwright([
      "plan",
      "examples/events",
      "--where",
      "ts > '2030-01-01'",
      "--format",
      "json",
    ]);
    expect(JSON.parse(stdout)).toMatchObject({
      table: { format: "iceberg" },
      pruning: { filesByPartition: 283 },
    });
  });

  test("no saving is promised where the compacted table would have more tasks", () => {
    expect(splitwright(["explain", "examples/events", ...CORES]).stdout).toMatch(
      /^227 partitions(?![^]*If compacted)/,
    );
    expect(splitwright(["survey", "examples/events", ...CORES]).stdout).toMatch(/227 +234[^]*7 more tasks/);
  });

  test("tune turns the key that Iceberg reads", async () => {
    const { settings, splits, planner } = await tuneSplits({ maps: 40 }, { paths: "examples/events" });
    expect([planner, Object.keys(settings), splits]).toEqual(["spark", ["split-size"], 40]);
    expect((await planned({ paths: "examples/events", settings })).plan.count).toBe(40);
  });

  test("the rows of files that no tasks share come from the log", async () => {
    const options = { paths: "examples/events", settings: { "split-size": 2 ** 40 }, rows: true };
    const summary = fs.readdirSync("examples/events/metadata").find((name) => name.endsWith(".json"));
    const [, records] = /"total-records"\s*:\s*"(\d+)"/.exec(
      fs.readFileSync(`examples/events/metadata/${summary}`, "utf8"),
    );
    expect([...(await planned(options)).plan].map(({ rows }) => rows)).toEqual([Number(records)]);
  });

  test("Spark's own site file is read for a table, though no planner is named", () => {
    const SPARK_CONF_DIR = scratch({
      "spark-defaults.conf": "spark.sql.iceberg.read.split-size 999999999999\n",
    });
    expect(splitwright(["plan", "examples/events"], { env: { SPARK_CONF_DIR } }).stdout).toMatch(
      /^Splits +1$/m,
    );
  });
});

import { readFileSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Key } from "../../src/core/config/keys.js";
import {
  explainPlan,
  planSplits,
  surveyReport,
  surveyTables,
  tuneSplits,
  writeSnapshot,
  type SurveyOptions,
} from "../../src/index.js";
import { InventoryBuilder } from "../../src/core/inventory/builder.js";
import { partsOf } from "../../src/core/plan/split-plan.js";
import { packageFile } from "../../src/support/package-file.js";
import { scratch, splitwright } from "../support/cli.js";
import { hollowParquet, tableFixture } from "../units/table-files.js";
import { byCode, confOf, file, inventoryOf, many, MIB, planned } from "./support.js";

type Row = [path: string, length: number, owner?: string, modified?: number];

const KIB = 1024;
const WAREHOUSE = packageFile("examples/warehouse.jsonl.gz");
const SPARK = { planner: "spark", settings: { "spark.default.parallelism": 200 } } as const;

const filesIn = (directory: string, count: number, length: number, owner?: string, modified?: number) =>
  many(count, (index): Row => [`${directory}/part-${index}.parquet`, length, owner, modified]);

const listingOf = (rows: Row[]) =>
  rows
    .map(([path, length, owner, modificationTime]) =>
      JSON.stringify({ path, length, owner, modificationTime }),
    )
    .join("\n");

const saved = (rows: Row[]) => join(scratch({ listing: listingOf(rows) }), "listing");
const surveyOf = (rows: Row[], options: SurveyOptions = {}) =>
  surveyTables({ inventory: saved(rows), ...options });
const tablesOf = async (rows: Row[], options?: SurveyOptions) => [
  ...(await surveyOf(rows, options)).tables(),
];
const sqlOf = async (rows: Row[], options?: SurveyOptions) =>
  [...(await surveyOf(rows, options)).sql()].join("");

/** A Delta table's files: those of `live` are in its log, with the partition value that each is given. */
function deltaTable(root: string, live: [name: string, day: string][], dead: string[] = []) {
  const fields = ["id", "day"].map((name) => ({ name, type: "string", nullable: true, metadata: {} }));
  const schemaString = JSON.stringify({ type: "struct", fields });
  const log = [
    { protocol: { minReaderVersion: 1, minWriterVersion: 2 } },
    {
      metaData: {
        id: "1",
        format: { provider: "parquet" },
        schemaString,
        partitionColumns: ["day"],
        configuration: {},
      },
    },
    ...live.map(([path, day]) => ({
      add: { path, partitionValues: { day }, size: 5, modificationTime: 1, dataChange: true },
    })),
  ];
  return Object.fromEntries([
    [`${root}/_delta_log/${"0".repeat(20)}.json`, log.map((action) => JSON.stringify(action)).join("\n")],
    ...[...live.map(([name]) => name), ...dead].map((name) => [`${root}/${name}`, "12345"]),
  ]);
}

describe("tables", () => {
  test("are found at any depth: by a log, above partitions, or as a directory of files", async () => {
    const tables = await tablesOf([
      ["/w/plain/a", 1],
      ["/w/plain/archive/a", 1],
      ["/w/db/deep/events/dt=1/h=1/a", 1],
      ["/w/db/deep/events/dt=2/h=1/extra/a", 1],
      ["/w/delta/_delta_log/0.json", 1],
      ["/w/delta/ab/a", 1],
      ["/w/hudi/.hoodie/hoodie.properties", 1],
      ["/w/hudi/2026/01/a", 1],
      ["/w/ice/metadata/v1.metadata.json", 1],
      ["/w/ice/data/dt=1/a", 1],
      ["/w/acid/dt=1/delta_0000001_0000001/bucket_0", 1],
    ]);
    expect(tables.map(({ path, format, files }) => `${path} ${format} ${files}`).sort()).toEqual([
      "/w/acid hive 1",
      "/w/db/deep/events plain 2",
      "/w/delta delta 1",
      "/w/hudi hudi 1",
      "/w/ice iceberg 1",
      "/w/plain plain 1",
      "/w/plain/archive plain 1",
    ]);
  });

  test("markers and hidden directories are no data, in a program's inventory either", async () => {
    const names = ["t/a", "t/_SUCCESS", "t/.a.crc", "t/_temporary/0/a", "t/_temporary/0/b", "_compacted/t/a"];
    const survey = await surveyTables({ inventory: inventoryOf(names.map((name) => file(name, 9))) });
    expect([...survey.tables()]).toMatchObject([{ path: "hdfs://nn:8020/in/t", files: 1 }]);
  });

  test("a name=value above the input joins no tables, and one in the input belongs to its table", async () => {
    const rows: Row[] = ["a/dt=1", "a/dt=2", "b/dt=1"].map((name) => [`/env=prod/w/${name}/f`, 1]);
    const pathsOf = async (paths: string) =>
      (await tablesOf(rows, { paths })).map(({ path, files }) => [path, files]);
    expect(await pathsOf("/env=prod/w")).toEqual([
      ["/env=prod/w/a", 2],
      ["/env=prod/w/b", 1],
    ]);
    expect(await pathsOf("/env=prod/w/a/dt=2")).toEqual([["/env=prod/w/a", 1]]);
  });

  test("Spark's partitions may begin with an underscore, and it passes over files beside them", async () => {
    const rows: Row[] = [...filesIn("/w/t/_day=1", 3, MIB), ...filesIn("/w/t", 9, MIB), ["/w/u/a", 1]];
    expect(await tablesOf(rows, SPARK)).toMatchObject([{ path: "/w/t", files: 3 }, { path: "/w/u" }]);
    expect(await sqlOf(rows)).not.toContain("`/w/t`");
  });

  test.each([["a=1", "b=1"], ["a=1", "a=2/b=1"], ["a="]])(
    "one that Spark refuses for %s %s has no tasks",
    async (...names) => {
      const rows = names.flatMap((name) => filesIn(`/w/t/${name}`, 2, MIB));
      await expect(planSplits({ inventory: saved(rows), paths: "/w/t", ...SPARK })).rejects.toThrow(
        "Spark refuses",
      );
      expect(await tablesOf(rows, SPARK)).toMatchObject([
        { tasks: 0, note: expect.stringContaining("Spark refuses") },
      ]);
      expect(await tablesOf(rows, { ...SPARK, recursive: true })).toMatchObject([{ note: null }]);
    },
  );

  test("each has the tasks of its own plan, and after compaction those of the compacted table's", async () => {
    const anyFile = fc.record({
      table: fc.constantFrom("a", "db/b"),
      day: fc.nat(2),
      length: fc.oneof(fc.integer({ min: 1, max: 1023 }), fc.integer({ min: 1, max: 1023 }), fc.nat(20_000)),
    });
    const planners = fc.constantFrom("file", "mapred", "spark", "combine", "tez", "balanced");
    const property = fc.asyncProperty(
      fc.array(anyFile, { maxLength: 60, size: "max" }),
      planners,
      async (drawn, planner) => {
        const settings = {
          [Key.maxSize]: 3000,
          [Key.recursive]: true,
          "spark.sql.files.openCostInBytes": 200,
          "spark.default.parallelism": 7,
          "splitwright.tez.slots": 5,
        };
        const files = drawn.map(({ table, day, length }, at) =>
          file(`${table}/day=${day}/f${at}`, length, 2048),
        );
        const options = { planner, settings, inventory: inventoryOf(files) } as const;
        const survey = await surveyTables({
          ...options,
          paths: files.length > 0 ? "/in" : [],
          fileSize: 4096,
        });
        const directoryOf = (path: string) => path.slice(0, path.lastIndexOf("/"));
        const compacted = [...new Set(files.map(({ path }) => directoryOf(path)))].flatMap((directory) => {
          const own = files.filter(({ path }) => directoryOf(path) === directory);
          const small = own.filter(({ length }) => length < 1024);
          if (small.length < 2) return own;
          const bytes = small.reduce((sum, { length }) => sum + length, 0);
          const count = Math.ceil(bytes / 4096) || 1;
          const each = Math.ceil(bytes / count);
          const made = many(count, (at) => ({
            ...file("", Math.min(each, bytes - at * each), 2048),
            path: `${directory}/new${at}`,
          }));
          return [...own.filter((one) => !small.includes(one)), ...made];
        });
        const directories = [...survey.directories()];
        for (const table of survey.tables()) {
          const plan = await planSplits({ ...options, paths: table.path });
          expect(table).toMatchObject({
            tasks: plan.count,
            files: plan.inventory.fileCount,
            bytes: plan.inventory.totalBytes,
          });
          const after = await planSplits({
            ...options,
            inventory: inventoryOf(compacted),
            paths: table.path,
          });
          // Packers that go by the order of files cannot know the new names.
          const leeway = ["file", "mapred", "spark"].includes(planner) ? 0 : 1 + after.count / 10;
          expect(Math.abs(table.tasksIfCompacted - after.count)).toBeLessThanOrEqual(leeway);
          for (const row of planner === "spark"
            ? []
            : directories.filter(({ path }) => path.startsWith(`${table.path}/`))) {
            const sizes = files
              .flatMap(({ path, length }) => (directoryOf(path) === row.path ? [length] : []))
              .sort((a, b) => a - b);
            expect(row).toMatchObject({
              files: sizes.length,
              medianBytes: Math.floor((sizes[(sizes.length - 1) >> 1] + sizes[sizes.length >> 1]) / 2),
              tasks: [...plan].filter((split) =>
                partsOf(split).some(({ path }) => directoryOf(path) === row.path),
              ).length,
            });
          }
        }
        expect([...survey.directories(2)]).toEqual(directories.slice(0, 2));
        expect(survey.totals.files).toBe(files.length);
      },
    );
    await fc.assert(property, { seed: 14, numRuns: 60 });
  });

  test("Hive's files are looked into, as in a plan, and the compacted ones keep their format", async () => {
    const root = scratch(Object.fromEntries(many(3, (at) => [`t/00000${at}_0`, tableFixture("zlib.orc")])));
    const settings = {
      "hive.execution.engine": "tez",
      "splitwright.tez.slots": 50,
      "tez.grouping.min-size": 1000,
    };
    const options = { paths: join(root, "t"), planner: "tez", settings } as const;
    const [table] = (await surveyTables(options)).tables();
    expect(table).toMatchObject({ tasks: (await planSplits(options)).count, tasksIfCompacted: 1 });
  });

  test("a filter keeps to the partitions that Spark would read, in each table", async () => {
    const rows = ["a/day=1", "a/day=2", "b/day=2", "b/day=3"].flatMap((name) => filesIn(`/w/${name}`, 9, 9));
    const options = { where: "day >= 2", settings: SPARK.settings };
    expect(await tablesOf(rows, options)).toMatchObject([
      { path: "/w/b", files: 18 },
      { path: "/w/a", files: 9 },
    ]);
    expect(await sqlOf(rows, options)).not.toContain("day=1");
  });

  test("one that the planner refuses is named, and the others are still surveyed", async () => {
    const rows: Row[] = [
      ["/w/bad/a", 1],
      ["/w/bad/x=1/a", 1],
      ["/w/bad/y=1/a", 1],
      ...filesIn("/w/good", 9, 9),
    ];
    const survey = await surveyOf(rows, SPARK);
    expect([...survey.tables()]).toMatchObject([
      { path: "/w/good", note: null },
      { path: "/w/bad", note: expect.stringContaining("Spark refuses") },
    ]);
    expect(byCode(survey.findings).TABLE_NOT_PLANNED.paths).toEqual(["/w/bad"]);
  });
});

describe("savings", () => {
  test("under Spark come from the compacted table's own split size, in explain too", async () => {
    const rows = filesIn("/w/t", 5000, MIB);
    expect(await tablesOf(rows, SPARK)).toMatchObject([
      { tasks: 200, tasksIfCompacted: 200, bytesToRewrite: 5000 * MIB },
    ]);
    const { plan, conf } = await planned(
      many(2100, (at) => file(`f${at}`, 100 * KIB)),
      { "spark.default.parallelism": 64 },
      "spark",
    );
    const [promised] = (await surveyTables({ conf, planner: "spark", inventory: plan.inventory })).tables();
    expect(promised.tasksIfCompacted).toBe(52);
    expect(explainPlan(plan, conf).directories).toMatchObject([{ tasks: plan.count, tasksIfCompacted: 52 }]);
  });

  test("leave large files alone, and put first what saves most for least", async () => {
    const survey = await surveyOf([
      ...filesIn("/w/huge", 20, 10_800e6),
      ...filesIn("/w/dear", 600, 20 * MIB),
      ...filesIn("/w/cheap", 300, KIB),
      ["/w/cheap/large.parquet", 100 * MIB],
      ...filesIn("/w/pair", 2, 9),
    ]);
    expect(
      [...survey.tables()].map(({ path, tasks, tasksIfCompacted, bytesToRewrite }) => [
        path,
        tasks - tasksIfCompacted,
        bytesToRewrite,
      ]),
    ).toEqual([
      ["/w/cheap", 299, 300 * KIB],
      ["/w/dear", 506, 12_000 * MIB],
      ["/w/pair", 1, 18],
      ["/w/huge", 0, 0],
    ]);
    expect(survey.totals).toMatchObject({ tablesToCompact: 3, tasksSaved: 806 });
  });

  test("are the same at any depth", async () => {
    const totals = async (depth?: number) =>
      (await surveyTables({ ...SPARK, inventory: WAREHOUSE, depth })).totals.tasksSaved;
    expect(await totals()).toBeGreaterThan(0);
    expect([await totals(0), await totals(2)]).toEqual([await totals(), await totals()]);
  });

  test("leave out partitions that are being written", async () => {
    const rows: Row[] = [
      ...filesIn("/t/d=old", 9, 9, "", 1000),
      ...filesIn("/t/d=new", 9, 9, "", 5000),
      ...filesIn("/t/d=copying", 9, 9, "", 1000),
      ["/t/d=copying/a._COPYING_", 9, "", 1000],
    ];
    const options = { settledBy: new Date(2000) };
    expect(await tablesOf(rows, options)).toMatchObject([
      { tasks: 28, tasksIfCompacted: 20, note: expect.stringContaining("2 partitions") },
    ]);
    expect((await sqlOf(rows, options)).match(/(?<=FROM parquet.`).*(?=`)/g)).toEqual(["/t/d=old"]);
    await expect(surveyOf([["/t/a", 1]], options)).rejects.toThrow("does not tell when");
  });

  test.each(["spark", "tez", "combine", "balanced"] as const)(
    "under %s survive a block size of 0",
    async (planner) => {
      const inventory = new InventoryBuilder();
      for (const name of "ab") inventory.addFile(`/t/${name}.orc`, 900, 0);
      const [table] = (
        await surveyTables({
          inventory: inventory.seal(),
          planner,
          settings: { "hive.execution.engine": "tez" },
        })
      ).tables();
      expect(table.tasksIfCompacted).toBe(1);
    },
  );
});

describe("a table with a log", () => {
  const live = [
    ...many(9, (at): [string, string] => [`x${at}/a.parquet`, "it's"]),
    ["y/a.parquet", "2"] as [string, string],
  ];

  test("counts its live files and dead bytes, and is compacted by the partitions of its log", async () => {
    const root = scratch({
      ...deltaTable("w/t", live, ["x0/old.parquet", "y/old.parquet"]),
      "w/plain/a": "1",
    });
    const settings = { "spark.default.parallelism": 10 };
    const survey = await surveyTables({ paths: join(root, "w"), settings });
    const tasks = (await planSplits({ paths: join(root, "w/t"), settings })).count;
    expect([...survey.tables(1)]).toMatchObject([
      {
        format: "delta",
        files: 10,
        bytes: 50,
        deadBytes: 10,
        deleteFiles: 0,
        tasks,
        tasksIfCompacted: 2,
        bytesToRewrite: 45,
      },
    ]);
    expect([...survey.sql()].join("")).toContain(
      `OPTIMIZE delta.\`file:${root}/w/t\`\n  WHERE \`day\` = 'it\\'s';\n`,
    );
    expect(survey.findings.map(({ code }) => code)).toEqual(["DEAD_FILES"]);
    expect(survey.totals.prediction?.isEstimate).toBe(false);
    const onYarn = { "spark.master": "yarn" };
    expect(
      (await surveyTables({ paths: join(root, "w"), settings: onYarn })).totals.prediction?.isEstimate,
    ).toBe(true);
    expect(byCode(survey.findings).DEAD_FILES).toMatchObject({
      figures: { bytes: 10 },
      cure: expect.stringContaining("VACUUM"),
    });
  });

  test("is given no cure by hand when it is explained", async () => {
    const plan = await planSplits({ paths: join(scratch(deltaTable("t", [["a.tmp", "1"]])), "t") });
    expect(byCode(explainPlan(plan, confOf()).findings).FILES_IN_FLIGHT.cure).toMatch(
      /^The files of a Delta table must not/,
    );
  });

  test("is one when only its partitions are named, or only its log is there", async () => {
    const root = scratch(
      deltaTable(
        "t",
        [
          ["day=1/a", "1"],
          ["day=2/a", "2"],
        ],
        ["day=1/old"],
      ),
    );
    expect([...(await surveyTables({ paths: join(root, "t/day=1") })).tables()]).toMatchObject([
      { format: "delta", files: 1, deadBytes: 5 },
    ]);
    for (const day of [1, 2]) rmSync(join(root, `t/day=${day}`), { recursive: true });
    expect([...(await surveyTables({ paths: root })).tables()]).toMatchObject([
      { format: "delta", files: 2, deadBytes: 0 },
    ]);
  });

  test("is promised nothing if the log is damaged, or a listing or a snapshot only names it", async () => {
    const cwd = scratch({ ...deltaTable("w/t", live), [`w/t/_delta_log/${"0".repeat(19)}1.json`]: "{" });
    expect(splitwright(["snapshot", "w", "--recursive", "--out", "snapshot"], { cwd }).status).toBe(0);
    const listed: Row[] = [["/w/t/_delta_log/0.json", 9], ...filesIn("/w/t/day=1", 40, 9)];
    for (const input of [
      { paths: join(cwd, "w") },
      { inventory: join(cwd, "snapshot") },
      { inventory: saved(listed) },
    ]) {
      const survey = await surveyTables(input);
      const [table, ...others] = survey.tables();
      expect(others).toEqual([]);
      expect(table).toMatchObject({
        format: "delta",
        tasksIfCompacted: table.tasks,
        deadBytes: null,
        note: expect.stringContaining("log was not read"),
      });
      expect(survey.findings.map(({ code }) => code)).toContain("TABLE_LOG_UNREAD");
      expect(survey.findings.map(({ code }) => code)).not.toContain("SMALL_FILES");
      expect([...survey.sql()].join("")).not.toContain("CREATE");
    }
  });

  test("is not said to have shrunk because the earlier listing counts its dead files", async () => {
    const cwd = scratch(deltaTable("w/t", live, ["y/old.parquet"]));
    splitwright(["snapshot", "w", "--recursive", "--out", "old"], { cwd });
    const { stdout } = splitwright(["survey", "w", "--since", "old"], { cwd });
    expect(stdout).toContain(
      "listing: 0 files.\n0 tables grew.\n0 tables shrank.\n1 table with dead files cannot be compared",
    );
  });
});

describe("files that a program keeps track of get no statement", () => {
  const UUID = "0a426885-f79e-492e-be35-2b27a953332d";
  const sparks = (directory: string) =>
    many(9, (at): Row => [`${directory}/part-0000${at}-${UUID}.c000.snappy.parquet`, 9]);
  const sqlFor = async (options: SurveyOptions) => [...(await surveyTables(options)).sql()].join("");
  const snapshotOf = async (options: SurveyOptions) => {
    const snapshot = join(scratch({}), "snapshot");
    await writeSnapshot((await planSplits({ recursive: true, ...options })).inventory, snapshot);
    return snapshot;
  };

  test("in a snapshot that the library wrote, of a store, a listing or another snapshot", async () => {
    const live = many(9, (at): [string, string] => [`day=1/${at}.parquet`, "1"]);
    const plain = Object.fromEntries(live.map(([name]) => [`w/plain/${name}`, "12345"]));
    const ofStore = await snapshotOf({ paths: join(scratch({ ...deltaTable("w/t", live), ...plain }), "w") });
    expect((await sqlFor({ inventory: ofStore })).match(/^(OPTIMIZE|CREATE)/gm)?.sort()).toEqual([
      "CREATE",
      "OPTIMIZE",
    ]);

    const rows = many(100, (at): Row[] => [[`/w/t${at}/_delta_log/0.json`, 9], ...sparks(`/w/t${at}/day=1`)]);
    const options = { inventory: saved(rows.flat()), paths: "/w/*/day=1" };
    expect((await planSplits(options)).managedTables.length).toBe(100);
    const again = await snapshotOf({ inventory: await snapshotOf(options), paths: "/w" });
    const sql = await sqlFor({ inventory: again });
    expect([sql.match(/^OPTIMIZE/gm)?.length, sql.includes("CREATE")]).toEqual([100, false]);
  });

  test("in a snapshot that cannot tell: one of 0.1.0, or of partitions that a wildcard chose", async () => {
    const live = many(9, (at): [string, string] => [`day=1/${at}.parquet`, "1"]);
    const root = scratch(Object.assign({}, ...many(20, (at) => deltaTable(`t${at}`, live))));
    const old = packageFile("test/fixtures/snapshots/version-2-delta.snapshot");
    const snapshots = [
      old,
      await snapshotOf({ inventory: old }),
      await snapshotOf({ paths: `${root}/*/day=1` }),
    ];
    expect(readFileSync(old).readUInt32LE(8)).toBe(2);
    for (const inventory of snapshots) {
      const survey = await surveyTables({ inventory });
      expect([...survey.sql()].join("")).toMatch(/^(?!.*CREATE).*so it gets no statement/s);
      expect(byCode(survey.findings).TABLE_LOG_UNREAD).toBeDefined();
    }
    const { findings } = explainPlan(await planSplits({ inventory: old }), confOf());
    expect(byCode(findings).EMPTY_FILES.cure).toMatch(/^This input may hide Delta or Hudi tables/);
  });

  test("in a listing of one partition, or one that is relative to the table", async () => {
    expect(await sqlOf(sparks("/w/t/day=1"))).not.toContain("CREATE");
    expect(await sqlOf([...sparks("/w/t/day=1"), ...sparks("/w/t/day=2")])).toContain("CREATE");
    for (const root of ["", "s3a://bucket"]) {
      const rows: Row[] = [
        [`${root}/_delta_log/0.json`, 9],
        ...sparks(`${root}/day=1`),
        ...sparks(`${root}/day=2`),
      ];
      expect(await tablesOf(rows)).toMatchObject([{ format: "delta", files: 18 }]);
      await expect(
        planSplits({ inventory: saved(rows), paths: `${root}/day=1`, ...SPARK }),
      ).rejects.toMatchObject({
        code: "TABLE_LOG_NEEDED",
      });
    }
  });

  test.each([
    `data/0110/00000-#-${UUID}-0-00001.parquet`,
    `hudi/2026/${UUID}-0_#-21-21_20260101123456789.parquet`,
    `paimon/bucket-0/data-${UUID}-#.orc`,
    "paimon/snapshot/snapshot-#",
    "checkpoint/offsets/#",
    "checkpoint/state/0/7/#.delta",
    `flink/chk-7/${UUID}#`,
    `hbase/data/default/t/${"a".repeat(32)}/cf/${"b".repeat(31)}#`,
    "lib/#.jar",
    "spark-history/application_1700000000000_000#",
  ])("where only their names tell: %s", async (name) => {
    const rows = many(9, (at): Row => [`/w/${name.replace("#", `${at}`)}`, 9]);
    expect(await tablesOf(rows)).toMatchObject([{ tasksIfCompacted: 9, note: expect.any(String) }]);
    expect(await sqlOf(rows)).not.toContain("CREATE");
  });

  test("nor a cure by hand, from tune or beside larger plain files", async () => {
    const inventory = saved([
      ["/w/t/_delta_log/0.json", 9],
      ["/w/t/a.gz", 900 * MIB],
      ...many(9, (at): Row => [`/w/plain/${at}.gz`, 800 * MIB]),
      ...many(9, (at): Row => [`/w/plain/${at}.tmp`, 9]),
      ["/w/t/b.tmp", 1],
    ]);
    const { findings } = explainPlan(await planSplits({ inventory }), confOf());
    expect(byCode(findings).FILES_IN_FLIGHT.cure).toMatch(
      /^The files of a Delta table, such as .w.t, must not/,
    );
    await expect(planSplits({ inventory, paths: "/w/t/_delta_log" })).rejects.toThrow("no log or marker");
    for (const target of [{ maps: 900 }, { splitSize: MIB }])
      expect(byCode((await tuneSplits(target, { inventory })).findings).TARGET_UNREACHABLE.cure).toMatch(
        /^The files of a Delta table must not/,
      );
  });
});

describe("under Hive", () => {
  const texts = (table: string) => many(10, (at): Row => [`/w/${table}/${at}.txt`, 1024 * MIB]);

  test("the count of another release is the sum of the tables' own", async () => {
    const settings = { "hive.execution.engine": "tez", "splitwright.tez.slots": 100 };
    const warnings: string[] = [];
    const options = {
      planner: "tez",
      settings,
      onWarning: ({ message }) => void warnings.push(message),
    } as SurveyOptions;
    const rows = [...texts("a"), ...texts("b")];
    expect((await surveyOf(rows, options)).totals).toMatchObject({
      splits: 200,
      prediction: { otherReleases: [{ release: "Hive 3.1", splits: 340 }] },
    });
    expect(warnings).toEqual([expect.stringMatching(/^Hive 4 makes 200, and Hive 3.1 would make 340/)]);
    const chosen = { ...options, settings: { ...settings, "splitwright.hive.version": 3.1 } };
    expect((await surveyOf(rows, chosen)).totals).toMatchObject({
      splits: 340,
      prediction: { otherReleases: [] },
    });
  });

  test("on MapReduce, one transactional table does not end the survey", async () => {
    const rows: Row[] = [...texts("a"), ["/w/a/empty", 0], ["/w/acid/delta_0000001_0000001/bucket_0", 9]];
    const options = { planner: "tez", settings: { "hive.execution.engine": "mr" } } as const;
    const tasks = (await planSplits({ ...options, inventory: saved(rows), paths: "/w/a" })).count;
    expect(await tablesOf(rows, options)).toMatchObject([
      { path: "/w/acid", note: expect.stringContaining("not modelled") },
      { path: "/w/a", files: 10, tasks },
    ]);
  });
});

describe("statements", () => {
  test("are each format's own, for the partitions that need them", async () => {
    const crowd = (directory: string) => [
      ...filesIn(`${directory}/d=a%2Fb`, 9, 9),
      ...filesIn(`${directory}/d=fine`, 9, 99 * MIB),
    ];
    const sql = await sqlOf([
      ["/w/delta/_delta_log/0.json", 9],
      ["/w/hudi/.hoodie/hoodie.properties", 9],
      ["/w/stream/_spark_metadata/0", 9],
      ...many(50, (at): Row => [`/w/ice/metadata/v${at}.metadata.json`, 9]),
      ...many(9, (at): Row => [`/w/acid/d=1/delta_000000${at}_000000${at}/bucket_0`, 9]),
      ...many(9, (at): Row => [`/w/acid/d=2/base_0000009/bucket_${at}`, 9]),
      ...many(9, (at): Row => [`/w/buckets/part-00000-${"0".repeat(36)}_0000${at}.c000.parquet`, 9]),
      ...many(9, (at): Row => [`/w/csv/${at}.csv`, 9]),
      ...["delta", "hudi", "ice/data", "stream", "plain"].flatMap((name) => crowd(`/w/${name}`)),
    ]);
    for (const statement of [
      "OPTIMIZE delta.`/w/delta`\n  WHERE `d` = 'a/b';",
      "run_clustering(\n  path => '/w/hudi',\n  selected_partitions => 'd=a%2Fb',",
      "CALL <catalog>.system.rewrite_data_files(\n  table => '<database>.<table>',",
      "where => '`d` = \\'a/b\\'');",
      "ALTER TABLE <database>.<table> PARTITION (`d` = '1') COMPACT 'major';",
      "LOCATION '/w/_compacted/plain/d=a%2Fb'",
      "FROM <format>.`/w/csv`",
    ]) {
      expect(sql).toContain(statement);
    }
    expect(sql).not.toMatch(/fine|stream|buckets|metadata\/|`d` = '2'|OVERWRITE/);
  });

  test("leave a blank for a format or a root that the listing does not tell", async () => {
    const names = ["part-#.json", "#.jsonl", "#.json"];
    const rows = names.flatMap((name, table) =>
      many(9, (at): Row => [`/${table}/${name.replace("#", `${at}`)}`, 9]),
    );
    expect((await sqlOf(rows)).match(/FROM .*/g)?.sort()).toEqual([
      "FROM <format>.`/2`",
      "FROM text.`/0`",
      "FROM text.`/1`",
    ]);
    const listing = JSON.stringify(rows.map(([path, Size]) => ({ Path: path.slice(1), Size, IsDir: false })));
    const survey = await surveyTables({ inventory: join(scratch({ listing }), "listing") });
    const sql = [...survey.sql()].join("");
    expect(sql).toContain("LOCATION '<root of the listing>/_compacted/0'");
    expect(sql).toContain("FROM text.`<root of the listing>/0`");
  });

  test("keep any name from ending a comment, a string or a statement", async () => {
    const name = fc
      .array(fc.constantFrom(..."'`\"\\;\n\r -$a", "${x}", "*", "--"), { minLength: 1 })
      .map((parts) => parts.join(""));
    const shapeOf = async (text: string) => {
      const crowd = (table: string) => filesIn(`/w/${table}x${text}/d=${text}`, 9, 9, `o${text}`);
      const sql = await sqlOf([
        [`/w/deltax${text}/_delta_log/0.json`, 9],
        [`/w/hudix${text}/.hoodie/x`, 9],
        [`/w/icex${text}/metadata/v1.metadata.json`, 9],
        ...["delta", "hudi", "ice", "plain"].flatMap(crowd),
      ]);
      expect(sql).not.toMatch(/\$\{|\\\n|\r/);
      // As Spark's lexer reads it, less the choice between a name and a string.
      const bare = sql.replace(/--[^\n]*|'(?:[^'\\]|\\.)*'|`(?:[^`]|``)*`/g, "?");
      expect(bare.split(";").length).toBe(sql.split(";").length);
      return bare.replace(/IDENTIFIER\(\?\)|(?:parquet|delta)\.\?/g, "?");
    };
    const usual = await shapeOf("a");
    await fc.assert(
      fc.asyncProperty(name, async (text) => void expect(await shapeOf(text)).toBe(usual)),
      { seed: 3, numRuns: 40 },
    );
  });
});

describe("owners and changes", () => {
  const today: Row[] = [
    ...filesIn("/w/t/d=1", 90, KIB, "ads", 1),
    ...filesIn("/w/t/d=2", 100, 99 * MIB, "hdfs", 2),
    ...filesIn("/w/mended", 1, 50 * MIB, "web"),
    ...filesIn("/w/new", 9, KIB, "web"),
  ];
  const earlier: Row[] = [
    ...filesIn("hdfs://nn/w/t/d=0", 5, KIB, "ads"),
    ...filesIn("hdfs://nn/w/t/d=1", 20, KIB, "ads"),
    ...filesIn("hdfs://nn/w/mended", 50, MIB, "web"),
    ...filesIn("hdfs://nn/w/gone", 7, KIB, "web"),
  ];

  test("a table belongs to the owner of its small files, and an owner's row counts its own files", async () => {
    const survey = await surveyOf(today, { paths: "/w", depth: 1 });
    expect([...survey.tables(1), ...survey.directories(1)]).toMatchObject([
      { owner: "ads" },
      { path: "/w/t", owner: "ads" },
    ]);
    expect(survey.owners()).toMatchObject([
      { owner: "ads", files: 90, bytes: 90 * KIB, smallFiles: 90, tablesToCompact: 1, tasksSaved: 89 },
      { owner: "web", files: 10, smallFiles: 9, tasksSaved: 8 },
      { owner: "hdfs", files: 100, smallFiles: 0, tablesToCompact: 0 },
    ]);
    expect((await tablesOf(today, { owner: "web" })).map(({ path }) => path)).toEqual([
      "/w/new",
      "/w/mended",
    ]);
    await expect(surveyOf(today, { owner: "Web" })).rejects.toThrow(
      'no file of the listing is owned by "Web"',
    );
  });

  test.each([[[]], [["/w"]], [["/w/t", "/w/mended", "/w/new"]]])(
    "each row of %j has what it held before",
    async (paths) => {
      const survey = await surveyOf(today, { paths, since: saved(earlier) });
      const before = (rows) =>
        Object.fromEntries([...rows].map((row) => [row.path ?? row.owner, row.filesBefore]));
      const gone = paths.length > 1 ? 0 : 7;
      expect(before(survey.tables())).toEqual({ "/w/t": 25, "/w/mended": 50, "/w/new": 0 });
      expect(before(survey.directories())).toEqual({
        "/w/t/d=1": 20,
        "/w/t/d=2": 0,
        "/w/mended": 50,
        "/w/new": 0,
      });
      expect(before(survey.owners())).toEqual({ ads: 25, web: 50 + gone, hdfs: 0 });
      expect(survey.totals).toMatchObject({
        filesBefore: 75 + gone,
        bytesBefore: (25 + gone) * KIB + 50 * MIB,
      });
    },
  );

  test("a row at a depth had the directories that are gone", async () => {
    const survey = await surveyOf(today, { paths: "/w", depth: 1, since: saved(earlier) });
    expect([...survey.directories(1)]).toMatchObject([{ path: "/w/t", filesBefore: 25 }]);
  });

  test("the command prints each view as text, JSON and CSV", () => {
    const cwd = scratch({ today: listingOf(today), earlier: listingOf(earlier) });
    const survey = (...args: string[]) =>
      splitwright(["survey", "--inventory", "today", "--since", "earlier", ...args], { cwd }).stdout;
    const text = survey("--by", "table");
    expect(text).toMatch(/^\/w\/t +190 +25 +90 +9.7 GiB +90 KiB +101 +190 +101 .* ads$/m);
    expect(text).toContain("2 tables grew: /w/t (+165), /w/new (+9).\n1 table shrank: /w/mended (-49).");
    expect(JSON.parse(survey("--by", "OWNER", "--format", "json", "--top", "1")).owners).toMatchObject([
      { owner: "ads", bytesBefore: 25 * KIB },
    ]);
    expect(survey("--by", "table", "--format", "csv").split("\n")[1]).toMatch(
      /^\/w\/t,plain,190,\d+,90,190,101,92160,0,0,.*,ads,,101,25,25600$/,
    );
  });
});

test("the command enters directories, counts depth from each input path, and minds ages", () => {
  const table = hollowParquet([50, 7]);
  const cwd = scratch({
    "w/t/d=1/h=1/a": table,
    "w/t/d=1/h=1/b": table,
    "w/t/d=1/h=2/a": table,
    "u/x,y/deep/a": "1",
  });
  const survey = (...args: string[]) =>
    splitwright(["survey", "w/*", "u", "--depth", "1", ...args], { cwd }).stdout;
  for (const name of "ab") utimesSync(join(cwd, "w/t/d=1/h=1", name), 0, Date.now() / 1000 - 7200);
  expect(JSON.parse(survey("--rows", "--older-than", "1h", "--format", "json")).directories).toMatchObject([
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
  const [heading, young, row] = survey("--older-than", "3h", "--format", "csv").split("\n");
  expect(heading).toMatch(/^path,files,bytes,tasks,tasksIfCompacted,medianBytes,rows,modified,owner,/);
  expect(young).toContain(`,3,${3 * table.length},3,3,`);
  expect(row).toContain(`"file:${cwd}/u/x,y",1,1,1,1,1,,`);
});

test("a job's limits are no finding, and a setting that no table's plan reads is one", async () => {
  const settings = { [Key.maxMaps]: 1, [Key.maxMetaInfoSize]: 1, [Key.maps]: 9 };
  const { findings } = await surveyTables({
    inventory: inventoryOf([file("a", 900 * MIB)]),
    conf: confOf(settings),
  });
  expect(findings).toMatchObject([{ code: "UNREAD_SETTING", cure: "Remove the setting." }]);
});

test("a long survey tells its progress, and can be stopped", async () => {
  const stop = new AbortController();
  const onProgress = ({ step }) => step === "surveying" && stop.abort();
  const rows = many(20_000, (at): Row => [`/w/t${at}/a`, 9]);
  await expect(surveyOf(rows, { ...SPARK, onProgress, signal: stop.signal })).rejects.toMatchObject({
    name: "AbortError",
  });
});

test("the page stays under 3 MB, whatever the names", async () => {
  const odd = "<é\u0007>".repeat(60);
  const rows = many(1500, (at) =>
    many(3, (day) => filesIn(`/w/${at}${odd}/d=${day}${odd}`, 2, 9, odd)).flat(),
  ).flat();
  const page = surveyReport(await surveyOf(rows));
  expect(Buffer.byteLength(page)).toBeLessThan(3e6);
  expect(page).toMatch(/The page holds the worst [\d,]+ of 1,500/);
  expect(surveyReport(await surveyTables({ inventory: inventoryOf([]) }))).not.toMatch(
    /NaN|undefined|<section/,
  );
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
    const { directories, findings } = explainPlan(plan, conf);
    const paths = ["hdfs://nn:8020/in/dt=3", "hdfs://nn:8020/in/dt=2"];
    expect(directories).toMatchObject(paths.map((path) => ({ path, tasksIfCompacted: 1 })));
    expect(byCode(findings).SMALL_FILES).toMatchObject({
      severity: "warning",
      figures: { directories: 2, files: 120 },
      paths,
    });
  },
);

test("the example warehouse fails a gate on small files, and its worst directory comes first", () => {
  const { status, stdout } = splitwright([
    "survey",
    "--inventory",
    WAREHOUSE,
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
  ["--planner", "nline"],
  ["--older-than", "2"],
  ["--file-size", "128"],
  ["--by", "owner", "--depth", "1"],
])("survey %s %s is bad usage", (...args) => {
  expect(splitwright(["survey", scratch(), ...args])).toMatchObject({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining(args[1]),
  });
});

test("a compaction that adds tasks counts against the saving, and its fewer files are shown", async () => {
  const survey = await surveyTables({ paths: "examples/events", ...SPARK });
  expect([...survey.tables()]).toMatchObject([
    { files: 283, filesIfCompacted: 178, tasks: 227, tasksIfCompacted: 234 },
  ]);
  expect(survey.totals.tasksSaved).toBe(-7);
});

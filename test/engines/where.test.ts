// Filters on directories that have no table's log, and on the output of streams, against real Spark's scans.
import { copyFileSync, cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { dice, type Dice } from "./listed-files.js";
import { randomFilter, type FilterColumn } from "./tables/random-filters.js";
import { recordTable } from "./tables/recording.js";
import { ourPartitions, randomSizes } from "./tables/scans.js";
import { startSpark } from "./tables/spark-tables.js";

const SEED = Number(process.env.WHERE_SEED ?? 0);
const NULL = "__HIVE_DEFAULT_PARTITION__";

const directory = mkdtempSync(join(tmpdir(), "splitwright-"));
const spark = startSpark(directory);
afterAll(async () => {
  await spark.stop();
  rmSync(directory, { recursive: true });
});

const parquetIn = (path: string) =>
  readdirSync(path, { recursive: true })
    .map((name) => join(path, String(name)))
    .filter((name) => /\/part[^/]*\.parquet$/.test(name));

const source = join(directory, "source");
beforeAll(() =>
  spark.sql(
    `INSERT OVERWRITE DIRECTORY '${source}' USING parquet SELECT id AS v, repeat(md5(string(id)), int(id / 4)) AS w, ` +
      "int(id % 7) AS k, element_at(array('eu', 'a b', '50%', null), int(id % 4) + 1) AS area FROM range(0, 30, 1, 5)",
  ),
);

/** By kind of column: the values of its directories, and constants to compare it with. */
const KINDS: Record<string, [values: string[], constants: string[]]> = {
  ints: [
    ["1", "007", "-3", "+20", NULL],
    ["1", "7", "'7'", "1.5", "-3L", "20"],
  ],
  longs: [
    ["5", "9007199254740993", "9007199254740992"],
    ["5", "9007199254740993", "'5'", "9.007199254740992e15"],
  ],
  decimals: [
    ["5", "99999999999999999999", "1e3"],
    ["5", "99999999999999999999", "1000.0", "'1000'"],
  ],
  doubles: [
    ["1.5", "2", "-0.0", "NaN", "3d"],
    ["0", "1.5", "2", "'3'", "1e0"],
  ],
  mixed: [
    ["1.5", "9007199254740993", "10"],
    ["'1.5'", "'10'", "'2'", "9.5"],
  ],
  dates: [
    ["2026-01-31", "2026-02-01", "1969-12-31", NULL],
    ["'2026-01-31'", "DATE '2026-02-01'", "'2026'", "TIMESTAMP '2026-01-31 12:00:00'"],
  ],
  times: [
    ["2026-01-31 10%3A00%3A00", "2026-02-01", "2026-01-31 23%3A59%3A59.5"],
    ["'2026-01-31 10:00:00'", "DATE '2026-02-01'", "'2026-02-01T00:00:00Z'"],
  ],
  loose: [
    ["2026-1-5", "2026-01-10", "2026-02"],
    ["'2026-01-10'", "'2026-1'", "DATE '2026-01-05'"],
  ],
  words: [
    ["eu", "EU", "a+b", "a%20b", "50%25", "é", "7", NULL],
    ["'eu'", "'a b'", "'a+b'", "'50%'", "'é'", "'7'"],
  ],
};

function randomTree({ pick, random, below }: Dice, root: string, kinds: string[]) {
  const files = parquetIn(source);
  let leaves = [root];
  for (const kind of kinds) {
    const values = KINDS[kind][0];
    leaves = leaves.flatMap((leaf, at) =>
      values.filter(() => at === 0 || random() < 0.5).map((value) => `${leaf}/${kind}=${value}`),
    );
  }
  for (const leaf of leaves) {
    mkdirSync(leaf, { recursive: true });
    // One to a directory, since Spark takes the files of a local one in no fixed order.
    copyFileSync(pick(files), `${leaf}/p${below(9)}.parquet`);
  }
}

async function expectSame(scan: { paths: string[]; where?: string; settings: Record<string, string> }) {
  const { partitions, refusal } = await spark.scan({ format: "parquet", ...scan });
  if (refusal?.includes("CAST_INVALID_INPUT"))
    await expect.soft(ourPartitions(scan), JSON.stringify(scan)).rejects.toThrow("the filter");
  else {
    expect.soft(refusal, JSON.stringify(scan)).toBeUndefined();
    expect.soft(await ourPartitions(scan).catch(String), JSON.stringify(scan)).toEqual(partitions);
  }
  return partitions;
}

const TREES = [
  ["ints", "words"],
  ["dates", "doubles"],
  ["times", "longs"],
  ["decimals", "mixed"],
  ["loose", "ints"],
  ["words"],
];

test.each(TREES.map((kinds, index) => [kinds, index] as const))(
  "directories of %s are pruned as Spark prunes them",
  async (kinds, index) => {
    const thrown = dice(100 * SEED + index);
    const { pick, below, someOf } = thrown;
    const root = join(directory, kinds.join("-"));
    randomTree(thrown, root, kinds);
    const partitionColumns = kinds.map((kind): FilterColumn => ({
      name: pick([kind, kind.toUpperCase()]),
      constant: () => pick(KINDS[kind][1]),
      pattern: kind === "words" ? () => pick(["'e%'", "'a_b'", "'%\\%'", "'_'"]) : undefined,
    }));
    const columns = [...partitionColumns, ...partitionColumns, { name: "v", constant: () => `${below(30)}` }];
    const counts = new Set();
    for (let count = 0; count < 25; count++) {
      const settings = {
        ...randomSizes(thrown, 1500),
        "spark.sql.sources.parallelPartitionDiscovery.threshold": "1000",
        ...someOf([["spark.sql.session.timeZone", 0.3, "Asia/Kolkata"]]),
      };
      const paths = count % 8 === 7 ? [`${root}/*`] : [root];
      const based = count % 8 === 7 ? { ...settings, basePath: root } : settings;
      counts.add(
        (await expectSame({ paths, where: randomFilter(thrown, columns), settings: based }))?.flat().length,
      );
    }
    expect(counts.size).toBeGreaterThan(4);
  },
);

test.each([
  [["area"], "3"],
  [["k", "area"], "2"],
  [[], "10"],
])("the output of a stream by %s has Spark's partitions", async (by, interval) => {
  const thrown = dice(100 * SEED + by.length);
  const root = join(directory, `stream-${by.length}`);
  await spark.stream(source, root, by, { "spark.sql.streaming.fileSink.log.compactInterval": interval });
  // What a failed batch leaves behind.
  const [written] = parquetIn(root);
  cpSync(written, join(dirname(written), "part-dead.parquet"));
  const columns = [
    { name: "area", constant: () => thrown.pick(["'eu'", "'a b'", "'50%'"]) },
    { name: "k", constant: () => `${thrown.below(7)}` },
  ];
  const answered = [];
  for (let count = 0; count < 8; count++) {
    const where = count === 0 ? undefined : randomFilter(thrown, columns, 1);
    const settings = randomSizes(thrown, statSync(written).size);
    answered.push({ where, settings, partitions: await expectSame({ paths: [root], where, settings }) });
  }
  if (by.length === 2) recordTable("stream", root, answered);
  expect(JSON.stringify(await ourPartitions({ paths: [root] }))).not.toContain("part-dead");
});

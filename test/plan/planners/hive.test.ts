// test/engines/hive.test.ts holds these rules against Hive 3.1 and 4 themselves.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { planFindings } from "../../../src/advice/plan-findings.js";
import { Configuration } from "../../../src/config/configuration.js";
import { MemoryFileSystem } from "../../../src/fs/memory/memory-file-system.js";
import { COMBINE_INPUT, HIVE_INPUT, HiveKey } from "../../../src/core/plan/planners/hive/hive-keys.js";
import { TezKey } from "../../../src/core/plan/planners/tez/tez-settings.js";
import { property, site } from "../../config/support.js";
import { scratch } from "../../support/cli.js";
import { failure } from "../../support/failure.js";
import { confOf, fileOf, MAX, planned } from "./support.js";

const [MIB, GIB] = [2 ** 20, 2 ** 30];
const VERSION = "splitwright.hive.version";
const ORC = readFileSync("test/fixtures/tables/zlib.orc");

const several = (count: number, make) => Array.from({ length: count }, (_, index) => make(index));
const onHdfs = (count: number, suffix = ".txt") =>
  several(count, (index) =>
    fileOf(`t/${index}${suffix}`, GIB, 128 * MIB, () => [0, 1, 2].map((host) => `h${(index + host) % 12}`)),
  );
const onS3 = (count: number, length: number, suffix: string) =>
  several(count, (index) => ({
    ...fileOf("", length, length, () => ["localhost"]),
    path: `s3a://b/t/${index}${suffix}`,
    blockSize: 32 * MIB,
  }));
const query = (files, settings = {}, options = {}) =>
  planned("tez", files, { [HiveKey.engine]: "tez", ...settings }, options);
const codes = ({ warnings }) => warnings.map(({ code }) => code);

function live(files: Record<string, Uint8Array>, settings = {}, options = {}) {
  const store = new MemoryFileSystem("hdfs://nn", { blockSize: 2000 });
  for (const [name, bytes] of Object.entries(files)) store.addFile(`/t/${name}`, bytes);
  return query(undefined, settings, { paths: "hdfs://nn/t", fileSystems: [store], ...options });
}

function withSite(name: string, settings: Record<string, string>) {
  const directory = scratch({
    [name]: site(...Object.entries(settings).map(([key, value]) => property(key, value))),
  });
  return new Configuration({ confDir: "" }).addResource(join(directory, name));
}

test.each([
  ["text", onHdfs(10), { [TezKey.slots]: 100 }, 100, 170],
  ["ORC on S3", onS3(20, GIB, ".orc"), { [TezKey.slots]: 200, [HiveKey.strategy]: "BI" }, 160, 20],
])(
  "the releases differ on %s, and both counts are given unless one is chosen",
  async (_, files, settings, four, three) => {
    const { plan, warnings } = await query(files, settings);
    expect([plan.count, plan.prediction.otherReleases]).toEqual([
      four,
      [{ release: "Hive 3.1", splits: three }],
    ]);
    expect(warnings).toMatchObject([failure("RELEASE_ASSUMED", VERSION)]);
    const chosen = await query(files, { ...settings, [VERSION]: "3.1.3" });
    expect([chosen.plan.count, chosen.plan.prediction.release, chosen.warnings]).toEqual([
      three,
      "Hive 3.1",
      [],
    ]);
  },
);

test("any hive-site.xml makes the plan Hive's, and its strategy does not make the table ORC", async () => {
  const count = async (files, settings) => {
    const conf = withSite("hive-site.xml", settings).set(TezKey.slots, 100);
    return (await planned("tez", files, {}, { conf })).plan.count;
  };
  expect(await count(onS3(1000, MIB, "_0"), { "javax.jdo.option.ConnectionURL": "x" })).toBe(22);
  expect(await count(onHdfs(4, ".csv.gz"), { [HiveKey.strategy]: "HYBRID" })).toBe(4);
  const sparks = { "hive.metastore.uris": "x", "spark.hadoop.hive.metastore.uris": "x", [TezKey.slots]: 100 };
  expect((await planned("tez", onS3(1000, MIB, "_0"), sparks)).plan.count).toBe(200);
});

test.each([
  ["tez", { [HiveKey.engine]: "mr" }, 80],
  ["combine", { [HiveKey.engine]: "mr" }, 80],
  ["tez", { [HiveKey.tezInputFormat]: COMBINE_INPUT }, 80],
  ["tez", { [HiveKey.engine]: "mr", [HiveKey.inputFormat]: HIVE_INPUT }, 161],
])("%s under %o makes %i tasks", async (planner, settings, count) => {
  const { plan, warnings } = await planned(planner, [...onHdfs(20), fileOf("t/empty.txt", 0)], settings);
  expect([plan.count, warnings]).toEqual([count, []]);
});

test("Hive's own maximum overrules mapred-site.xml, which is said, and does not steer a job", async () => {
  const conf = withSite("mapred-site.xml", { [MAX]: `${GIB}` }).set(HiveKey.engine, "mr");
  const { plan, warnings } = await planned("tez", onHdfs(20), {}, { conf });
  expect([plan.count, warnings]).toMatchObject([80, [failure("KEY_NOT_READ", MAX, "overrules")]]);
  const job = await planned(
    "combine",
    onHdfs(20),
    {},
    { conf: withSite("hive-site.xml", { [HiveKey.engine]: "mr" }) },
  );
  expect(codes(job)).toContain("NO_SIZE_CAP");
});

test("ORC is told by its content, and cut at stripes or at blocks", async () => {
  const under = (strategy?: string) =>
    live(
      { "d=1/000000_0": ORC },
      { [HiveKey.strategy]: strategy, [MAX]: 1, [TezKey.count]: 99 },
      { rows: strategy === "ETL" },
    );
  const [bi, etl, hybrid] = [await under("BI"), await under("ETL"), await under()];
  expect([bi.splits.length, codes(bi)]).toEqual([2, []]);
  const starts = ({ splits }) => splits.map(({ parts }) => parts[0].start).sort((a, b) => a - b);
  expect(starts(etl)).toEqual([...etl.plan.units.unitsOf(0).starts]);
  expect([starts(hybrid), codes(hybrid)]).toEqual([starts(etl), []]);
});

test("a split between stripes weighs the uncompressed size of the columns that are read", async () => {
  const files = Object.fromEntries(several(12, (index) => [`${index}_0`, ORC]));
  const settings = { [TezKey.slots]: 100, [TezKey.minSize]: 26_000 };
  const count = async (more) => (await live(files, { ...settings, ...more })).plan.count;
  // A file has 129 rows of a short string and a long, which Hive takes for 90 and 8 bytes.
  expect([await count({}), await count({ [HiveKey.columns]: "N0" })]).toEqual([6, 1]);
  await expect(count({ [HiveKey.columns]: "word,price" })).rejects.toMatchObject(
    failure("BAD_CONF_VALUE", "names price"),
  );
});

test("in an ample queue HYBRID reads every footer, and says how many slots that takes", async () => {
  const { plan, warnings } = await live(Object.fromEntries(several(120, (index) => [`${index}_0`, ORC])));
  expect([plan.footers.knownFiles, plan.prediction.isEstimate]).toEqual([120, true]);
  expect(warnings).toMatchObject([failure("SLOTS_ASSUMED", "120 free slots")]);
});

test("a row group goes to the split that holds its first data page", async () => {
  const files = { "000000_0": readFileSync("test/fixtures/tables/one-group.parquet") };
  const { splits } = await live(files, { [TezKey.slots]: 3, [TezKey.minSize]: 1 }, { rows: true });
  expect(splits.filter(({ rows }) => rows > 0)).toMatchObject([{ rows: 300, parts: [{ start: 0 }] }]);
  expect(splits).toHaveLength(3);
});

test.each([
  [
    "base_0000005 delta_0000004_0000004_0000 delta_0000006_0000006_0000 .",
    "base_0000005 delta_0000006_0000006_0000",
  ],
  ["base_0000002_v0000009 base_0000005_v0000012", "base_0000005_v0000012"],
  [
    "delta_0000001_0000001_0000 delta_0000001_0000002 delete_delta_0000001_0000002 .",
    ". delta_0000001_0000002",
  ],
  [
    "delta_0000001_0000001_0000 delta_0000001_0000001_0001",
    "delta_0000001_0000001_0000 delta_0000001_0000001_0001",
  ],
])("of %s, Hive reads %s", async (directories, expected) => {
  const files = directories
    .split(" ")
    .map((name) => fileOf(name === "." ? "t/d=1/000000_0" : `t/d=1/${name}/bucket_00000`, 100));
  const settings = { [HiveKey.strategy]: "BI", [TezKey.slots]: 9 };
  const result = await query(files, settings, { paths: "hdfs://nn/t" });
  const read = result.splits.flatMap(({ parts }) =>
    parts.map(({ path }) => /d=1\/(\w+)\//.exec(path)?.[1] ?? "."),
  );
  expect(read.sort().join(" ")).toBe(expected);
  expect([codes(result), result.plan.prediction.isEstimate]).toEqual([["HIVE_ESTIMATED"], true]);
  expect(planFindings(result.plan, confOf(settings)).map(({ code }) => code)).not.toContain("DEAD_FILES");
});

test("splits of one length are in the order of their paths, however they were listed", async () => {
  const files = ["b", "a b", "a!", "é", "a", "B"].map((name) => fileOf(`t/${name}`, 100));
  const { splits } = await query(files, { [TezKey.count]: 1 });
  expect(splits[0].parts.map(({ path }) => path.slice(12))).toEqual(["B", "a", "a!", "a b", "b", "é"]);
});

test("says what a saved listing cannot tell of a table", async () => {
  const messages = async (settings) =>
    (await query(onS3(2, 100, "_0"), { [TezKey.slots]: 9, ...settings })).warnings.map(
      ({ message }) => message,
    );
  expect(await messages({})).toEqual([expect.stringContaining("taken not to be ORC")]);
  expect((await messages({ [HiveKey.strategy]: "etl" }))[0]).toContain(
    "2 files at stripes that could not be read",
  );
});

test("header lines keep files whole in Hive 3, and a key of ORC's is named beside text", async () => {
  const settings = { "skip.header.line.count": 1, [MAX]: MIB, [TezKey.slots]: 100, [VERSION]: 3 };
  const { plan, warnings } = await query(onHdfs(10), settings);
  expect([plan.count, warnings]).toMatchObject([10, [failure("KEY_NOT_READ", MAX, "ORC")]]);
});

test.each([
  [HiveKey.engine, "spark"],
  [HiveKey.tezInputFormat, "org.apache.hadoop.hive.ql.io.BucketizedHiveInputFormat"],
  [HiveKey.strategy, "FAST"],
  ["hive.execution.mode", "llap"],
  ["skip.footer.line.count", "2"],
  [VERSION, "2.3"],
])("refuses %s=%s by name", async (key, value) => {
  await expect(query(onHdfs(1, ""), { [key]: value })).rejects.toThrow(`${key}="${value}"`);
});

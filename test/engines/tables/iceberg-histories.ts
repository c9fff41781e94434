// Iceberg tables with seeded random histories, written by Spark, and random scans of them.
import type { Dice } from "../listed-files.js";
import { randomFilter, type FilterColumn } from "./random-filters.js";
import type { Scan, Spark } from "./spark-tables.js";

const MIB = 2 ** 20;
const HOUR = 3_600_000;
const WORDS = [
  "",
  "a",
  "ab",
  "abc",
  "abd",
  "b c",
  "eu",
  "é",
  "éa",
  "\u{1F600}x",
  "\uFFFDy",
  "zebra crossing with a long name",
];
const TRANSFORMS = [
  ["word", "truncate(2, word)", "bucket(3, word)"],
  ["hours(ts)", "days(ts)", "months(ts)", "years(ts)", "bucket(3, ts)"],
  ["day", "days(day)", "months(day)", "years(day)", "bucket(2, day)"],
  ["bucket(4, id)", "truncate(200, id)"],
  ["n", "truncate(4, n)", "bucket(2, n)"],
  ["truncate(500, price)", "bucket(3, price)", "price"],
  ["days(clock)", "flag", "place.zip"],
];

export interface History {
  /** What `versionAsOf` takes, and the columns that a filter may then name. */
  versions: { version: string; columns: FilterColumn[] }[];
  commitTimes: string[];
  /** Those that no version lacks, and those of today. */
  lasting: FilterColumn[];
  columns: FilterColumn[];
  statements: string[];
}

/** The values of a column drift with `step`, so that files differ in their ranges. Times cross the start of 1970. */
function valueMakers({ below, pick }: Dice, start: number, hoursPerStep: number) {
  const time = (step: number) =>
    new Date(start + (step * hoursPerStep + below(2)) * HOUR + below(2) * 1500).toISOString();
  return {
    id: (step: number) => `${step * 100 - 150 + below(100)}`,
    n: (step: number) => `${step - 3 + below(2)}`,
    word: (step: number) => `'${WORDS[(2 * step + below(2)) % WORDS.length]}'`,
    day: (step: number) => `DATE '${time(step).slice(0, 10)}'`,
    ts: (step: number) => `TIMESTAMP '${time(step)}'`,
    clock: (step: number) => `TIMESTAMP_NTZ '${time(step).slice(0, -1)}'`,
    price: (step: number) => `${step * 3 - 5}.${pick(["00", "25"])}`,
    ratio: (step: number) => `${(step - 2 + below(2)) / 2}D`,
    flag: (step: number) => `${step % 3 === 0}`,
    "place.zip": (step: number) => `${step >> 1}`,
  };
}

const STEPS = 8;

/** `index` takes the tables through the format versions and the ways to delete in turn. */
export async function writeHistory(
  spark: Spark,
  table: string,
  index: number,
  thrown: Dice,
  settings = {},
): Promise<History> {
  const { random, below, pick, several } = thrown;
  const statements: string[] = [];
  const sql = (text: string) => (statements.push(text.slice(0, 300)), spark.sql(text, settings));
  const hoursPerStep = pick([7, 400, 3000]);
  const makers = valueMakers(thrown, pick([0, Date.UTC(2026, 0, 1)]) - 3 * hoursPerStep * HOUR, hoursPerStep);
  const filterColumn = (name: string, make: (step: number) => string): FilterColumn => ({
    name,
    constant: () => make(below(STEPS)),
    pattern:
      name === "word"
        ? () => `'${[...pick(WORDS)].slice(0, 1 + below(3)).join("")}${pick(["%", "%", "_%"])}'`
        : undefined,
  });
  const lasting = Object.entries(makers).map(([name, make]) => filterColumn(name, make));
  lasting.push(
    filterColumn("CAST(ts AS DATE)", makers.day),
    filterColumn("n", (step) => `${makers.n(step)}.5`),
  );
  let extra: string | undefined;
  const columns = () => (extra ? [...lasting, filterColumn(extra, makers.n)] : lasting);

  const formatVersion = [2, 3, 1, 2, 3][index % 5];
  const mode = formatVersion === 1 || index % 7 === 6 ? "copy-on-write" : "merge-on-read";
  const properties = {
    "format-version": formatVersion,
    "write.delete.mode": mode,
    "write.update.mode": mode,
    "write.delete.granularity": index % 2 === 0 ? "file" : "partition",
    "write.format.default": ["parquet", "parquet", "parquet", "orc", "parquet", "avro"][index % 6],
    "write.parquet.row-group-size-bytes": 100,
    "write.parquet.row-group-check-min-record-count": 3,
    "write.parquet.row-group-check-max-record-count": 3,
    ...thrown.someOf([
      ["write.metadata.metrics.default", 0.25, pick(["none", "counts", "full", "truncate(2)"])],
      ["write.metadata.compression-codec", 0.3, "gzip"],
      ["write.manifest.compression-codec", 0.4, pick(["snappy", "zstd", "uncompressed"])],
      ["write.object-storage.enabled", 0.2, true],
      ["commit.manifest.min-count-to-merge", 0.3, 4],
      ["read.split.target-size", 0.4, pick([9 * MIB, 64 * MIB])],
      ["read.split.open-file-cost", 0.4, pick([0, 1000])],
      ["read.split.planning-lookback", 0.3, pick([1, 3])],
      ["read.split.adaptive-size.enabled", 0.15, false],
    ]),
  };
  const unused = TRANSFORMS.map((choices) => pick(choices));
  const takeTransform = (at = below(unused.length)) => unused.splice(at, 1)[0];
  const spec =
    index % 4 === 3
      ? []
      : [takeTransform(index % unused.length), ...(random() < 0.5 ? [takeTransform()] : [])];
  await sql(
    `CREATE TABLE ${table} (id BIGINT NOT NULL, n INT, word STRING, day DATE, ts TIMESTAMP, clock TIMESTAMP_NTZ, ` +
      `price DECIMAL(9, 2), ratio DOUBLE, flag BOOLEAN, place STRUCT<zip: INT>) USING iceberg ` +
      (spec.length > 0 ? `PARTITIONED BY (${spec}) ` : "") +
      `TBLPROPERTIES (${Object.entries(properties).map(([key, value]) => `'${key}' = '${value}'`)})`,
  );

  const rows = () =>
    [below(STEPS), below(STEPS)].flatMap((step) => {
      const nullShares = Object.keys(makers).map((name) => (name === "id" ? 0 : pick([0, 0, 0, 0, 0.3, 1])));
      return several(8, () => {
        const values = Object.values(makers).map((make, at) =>
          random() < nullShares[at] ? "NULL" : make(step),
        );
        if (random() < 0.05) values[7] = "DOUBLE('NaN')";
        values.push(`named_struct('zip', CAST(${values.pop()} AS INT))`, ...(extra ? [makers.n(step)] : []));
        return `(${values})`;
      });
    });
  const insert = (target = table) => sql(`INSERT INTO ${target} VALUES ${rows()}`);
  const call = (procedure: string, more = "") =>
    sql(`CALL ${table.split(".")[0]}.system.${procedure}(table => '${table}'${more})`);
  const versions: History["versions"] = [];
  const refs: { version: string; columns?: FilterColumn[] }[] = [];
  const evolve = {
    addField: async () =>
      sql(`ALTER TABLE ${table} ADD PARTITION FIELD ${(spec[spec.length] = takeTransform())}`),
    dropField: async () =>
      spec.length > 0 && sql(`ALTER TABLE ${table} DROP PARTITION FIELD ${spec.shift()}`),
    widen: () =>
      sql(`ALTER TABLE ${table} ALTER COLUMN ${pick(["n TYPE BIGINT", "price TYPE DECIMAL(20, 2)"])}`),
    addColumn: () =>
      sql(
        `ALTER TABLE ${table} ${extra ? `RENAME COLUMN ${extra} TO ${(extra += "r")}` : `ADD COLUMN ${(extra = "extra")} INT`}`,
      ),
  };
  const remove = () =>
    sql(`DELETE FROM ${table} WHERE id % ${pick([2, 3, 5])} = 0 OR n = ${makers.n(below(STEPS))}`);
  const changes = [
    () => sql(`UPDATE ${table} SET ratio = 7 WHERE id % 4 = ${below(4)}`),
    () =>
      spark.sql(`INSERT OVERWRITE ${table} VALUES ${rows()}`, {
        ...settings,
        "spark.sql.sources.partitionOverwriteMode": "dynamic",
      }),
    () => call("rewrite_data_files", ", options => map('min-input-files', '2')"),
    () => call("rewrite_manifests"),
    async () => {
      await sql(`ALTER TABLE ${table} CREATE BRANCH side`);
      refs.push({ version: "side" });
      await insert(`${table}.branch_side`);
    },
  ];
  const remember = async () => {
    const [[id]] = await spark.sql(`SELECT snapshot_id FROM ${table}.refs WHERE name = 'main'`, settings);
    if (!versions.some(({ version }) => version === id)) versions.push({ version: id, columns: columns() });
  };

  await insert();
  await insert();
  await remember();
  await remove();
  await sql(`ALTER TABLE ${table} CREATE TAG early`);
  refs.push({ version: "early", columns: columns() });
  for (let round = 0; round < 2; round++) {
    await Object.values(evolve)[(index + 3 * round) % 4]();
    await insert();
    await remember();
    await changes[(2 * index + round) % changes.length]();
  }
  await remove();
  await remember();

  // From here on the table has files that do not exist, so nothing may read its rows.
  const like = () => below(1000);
  for (let commits = pick([1, 2, 9]); commits > 0; commits--) {
    const files = several(6, () => {
      const length = pick([0, 3, 20, 150, 900].map((most) => Math.floor(random() * most * MIB)));
      const rising = several(6, () => 4 + below(length)).sort((a, b) => a - b);
      const offsets = pick([undefined, [4, ...rising], [4, ...rising], rising.toReversed(), [4, length]]);
      return { like: like(), length, offsets, rows: random() < 0.1 ? 0 : undefined };
    });
    await spark.makeUp({ table, files }, settings);
    if (formatVersion === 1 || random() < 0.3) continue;
    const deletesBy = () => pick([["id"], ["n"], ["word", "day"], ["ts"], ["price"]]);
    await spark.makeUp(
      {
        table,
        files: several(3, () => ({
          like: like(),
          length: 1 + below(pick([3000, 9 * MIB])),
          deletesBy: deletesBy(),
        })),
      },
      settings,
    );
  }
  const times = await spark.sql(`SELECT CAST(made_current_at AS STRING) FROM ${table}.history`, settings);
  versions.push(...refs.map((ref) => ({ columns: columns(), ...ref })));
  return { versions, commitTimes: times.flat(), lasting, columns: columns(), statements };
}

export function randomScan(history: History, thrown: Dice): Pick<Scan, "where" | "settings"> {
  const { random, pick, someOf } = thrown;
  const travel = pick(["", "", "", "version", "version", "time"]);
  const { version, columns } = pick(history.versions);
  const named = { "": history.columns, version: columns, time: history.lasting }[travel];
  // Only Spark's own files are small enough for small splits, and no old version has the others.
  const isSmall = travel === "version";
  const size = () => (isSmall ? pick([1500, 6000, 40_000]) : pick([7, 50, 400]) * MIB);
  const hoursAhead = pick([0, 0, 5.5]);
  const time = new Date(Date.parse(`${pick(history.commitTimes)}Z`) + hoursAhead * HOUR);
  return {
    where: random() < 0.85 ? randomFilter(thrown, named) : undefined,
    settings: someOf([
      [
        version === "side" && random() < 0.5 ? "branch" : pick(["versionAsOf", "VERSIONASOF"]),
        Number(travel === "version"),
        version,
      ],
      ["timestampAsOf", Number(travel === "time"), time.toISOString().slice(0, -1)],
      ["split-size", isSmall ? 0.8 : 0.3, size()],
      ["spark.sql.iceberg.read.split-size", 0.1, size()],
      ["file-open-cost", isSmall ? 0.8 : 0.2, pick([0, 200, 2000])],
      ["lookback", 0.3, pick([1, 2, 50])],
      ["spark.sql.shuffle.partitions", 0.6, pick([2, 9, 30])],
      ["spark.sql.iceberg.read.adaptive-split-size.parallelism", 0.15, pick([5, 40])],
      ["spark.sql.iceberg.read.adaptive-split-size.enabled", 0.15, pick([true, false])],
      ["spark.sql.session.timeZone", hoursAhead, "Asia/Kolkata"],
    ]),
  };
}

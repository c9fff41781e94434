// Has Spark write the Iceberg tables that `npm test` holds with Spark's partitions, and the table in examples/.
//
//   npx tsx test/engines/tables/record-iceberg.ts [fixtures] [example]

import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { create } from "tar";
import { packageFile } from "../../../src/support/package-file.js";
import { dice } from "../listed-files.js";
import { randomScan, writeHistory } from "./iceberg-histories.js";
import { startSpark } from "./spark-tables.js";

const MIB = 2 ** 20;
const warehouse = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "splitwright-iceberg-")));
const spark = startSpark(warehouse);

/** Iceberg writes absolute paths into its files, so a mount table keeps this machine's out of them. */
const LAKE = {
  "spark.sql.catalog.lake": "org.apache.iceberg.spark.SparkCatalog",
  "spark.sql.catalog.lake.type": "hadoop",
  "spark.sql.catalog.lake.cache-enabled": "false",
  "spark.sql.catalog.lake.warehouse": "viewfs://lake/warehouse",
  "spark.sql.catalog.lake.hadoop.fs.viewfs.mounttable.lake.link./warehouse": `file://${warehouse}`,
};

/** The manifests, the hint and the current metadata file. */
function copyMetadata(table: string, to: string) {
  const from = join(warehouse, "db", table, "metadata");
  const version = fs.readFileSync(join(from, "version-hint.text"), "utf8");
  fs.mkdirSync(join(to, "metadata"), { recursive: true });
  for (const name of fs.readdirSync(from)) {
    if (new RegExp(`^(v${version}\\.|version-hint|[^.].*\\.avro$)`).test(name))
      fs.copyFileSync(join(from, name), join(to, "metadata", name));
  }
}

async function recordFixtures() {
  const folder = join(warehouse, "fixtures");
  for (const seed of [0, 1, 2, 3]) {
    const [name, thrown] = [`t${seed}`, dice(seed)];
    const history = await writeHistory(spark, `lake.db.${name}`, seed, thrown, LAKE);
    const scans = [];
    while (scans.length < 40) {
      const { where, settings } =
        scans.length === 0 ? { where: undefined, settings: {} } : randomScan(history, thrown);
      const scan = {
        format: "iceberg",
        paths: [`lake.db.${name}`],
        where,
        settings: { ...LAKE, ...settings },
      };
      const { partitions, refusal } = await spark.scan(scan);
      if (refusal !== undefined) throw new Error(refusal);
      const inTable = (path: string) => path.replace(`viewfs://lake/warehouse/db/${name}/`, "");
      scans.push({
        where,
        settings,
        partitions: partitions.map((parts) =>
          parts.map(({ path, start, length }) => [inTable(path), start, length]),
        ),
      });
    }
    copyMetadata(name, join(folder, name));
    const short = scans.filter(({ partitions }) => partitions.flat().length <= 400);
    fs.writeFileSync(join(folder, `${name}.json`), JSON.stringify(short));
  }
  const file = packageFile("test/fixtures/spark/iceberg.tar.gz");
  await create(
    { file, cwd: folder, gzip: { level: 9 }, portable: true, noMtime: true },
    fs.readdirSync(folder),
  );
}

/** Two weeks of made-up events, in which each file holds one country's. */
async function recordExample() {
  const table = "lake.db.events";
  const sql = (text: string) => spark.sql(text, LAKE);
  await sql(
    `CREATE TABLE ${table} (id BIGINT, ts TIMESTAMP, country STRING, amount DECIMAL(9, 2)) USING iceberg PARTITIONED BY (days(ts))`,
  );
  const countries = ["BR", "DE", "IN", "US"];
  for (const country of countries) {
    const ts = "TIMESTAMP '2026-03-01 00:00:00' + make_dt_interval(0, id)";
    await sql(
      `INSERT INTO ${table} SELECT id, ${ts}, '${country}', CAST(id % 24 * 20 AS DECIMAL(9, 2)) FROM range(${14 * 24})`,
    );
  }
  const { random, several } = dice(1);
  const files = Array.from({ length: 14 * countries.length }, (_, like) =>
    several(9, () => {
      const length = Math.round((2 + 400 * random() ** 3) * MIB);
      const offsets = Array.from(
        { length: Math.ceil(length / (120 * MIB)) },
        (_, group) => 4 + group * 120 * MIB,
      );
      return { like, length, offsets, rows: Math.round(length / 40) };
    }),
  );
  await spark.makeUp({ table, files: files.flat(), replaces: true }, LAKE);
  await sql(`CALL lake.system.rewrite_manifests('${table}')`);
  await sql(`CALL lake.system.expire_snapshots(table => '${table}', older_than => TIMESTAMP '2100-01-01')`);
  fs.rmSync(packageFile("examples/events"), { recursive: true, force: true });
  copyMetadata("events", packageFile("examples/events"));
}

try {
  if (process.argv.includes("example")) await recordExample();
  if (process.argv.includes("fixtures")) await recordFixtures();
} finally {
  await spark.stop();
  fs.rmSync(warehouse, { recursive: true });
}

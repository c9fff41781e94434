import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { dice } from "./listed-files.js";
import { randomScan, writeHistory } from "./tables/iceberg-histories.js";
import { ourPartitions } from "./tables/scans.js";
import { startSpark, type Spark } from "./tables/spark-tables.js";

const FIRST = Number(process.env.ICEBERG_SEED ?? 0);
const TABLES = Number(process.env.ICEBERG_TABLES ?? 7);
const SCANS_PER_TABLE = Number(process.env.ICEBERG_SCANS ?? 70);

let warehouse: string;
let spark: Spark;

beforeAll(() => {
  warehouse = realpathSync(mkdtempSync(join(tmpdir(), "splitwright-iceberg-")));
  spark = startSpark(warehouse);
});

afterAll(async () => {
  await spark.stop();
  rmSync(warehouse, { recursive: true });
});

test.each(Array.from({ length: TABLES }, (_, at) => FIRST + at))(
  "the scans of Iceberg table %i have Spark's partitions",
  async (seed) => {
    const thrown = dice(seed);
    const history = await writeHistory(spark, `ice.db.t${seed}`, seed, thrown);
    const paths = [join(warehouse, "db", `t${seed}`)];
    const counts = new Set();
    for (let left = SCANS_PER_TABLE; left > 0; left--) {
      const scan = { paths, ...randomScan(history, thrown) };
      const { partitions, refusal } = await spark.scan({ format: "iceberg", ...scan });
      const about = `${JSON.stringify(scan)} after ${history.statements[0]}`;
      expect.soft(refusal, about).toBeUndefined();
      if (refusal !== undefined) continue;
      // Iceberg keeps a local path as it was given, without a scheme.
      const theirs = partitions.map((parts) =>
        parts.map((part) => ({ ...part, path: part.path.replace(/^(file:)?/, "file:") })),
      );
      expect.soft(await ourPartitions(scan), about).toEqual(theirs);
      counts.add(partitions.length);
    }
    expect(counts.size).toBeGreaterThan(5);
  },
);

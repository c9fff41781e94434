// Delta tables that real Spark has written, scanned with random filters, versions and sizes.
import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { DeltaTable, DESIGNS, QUICK_QUERIES } from "./tables/delta-histories.js";
import { recordTable } from "./tables/recording.js";
import { ourPartitions, randomSizes } from "./tables/scans.js";
import { startSpark } from "./tables/spark-tables.js";

const SEED = Number(process.env.DELTA_SEED ?? 0);
const SCANS_OF_EACH = Number(process.env.DELTA_SCANS ?? 42);
const DEFAULT_SCANS = 2;

const directory = mkdtempSync(join(tmpdir(), "splitwright-"));
const spark = startSpark(directory);
afterAll(async () => {
  await spark.stop();
  if (!process.env.KEEP_TABLES) rmSync(directory, { recursive: true });
});

const logOf = (path: string) => readdirSync(join(path, "_delta_log")).sort();
const commitsOf = (path: string) => logOf(path).filter((name) => /^\d+\.json$/.test(name));

const CHECKPOINTS = {
  parts: /\.checkpoint\.0+2\.\d+\.parquet/,
  vectors: /\d\.checkpoint\.parquet/,
  sidecars: /\.checkpoint\.[-\w]{36}\.json/,
  structs: /\.checkpoint\.[-\w]{36}\.parquet/,
  clone: /\d\.checkpoint\.parquet/,
};

test.each(DESIGNS.map((design, index) => [design.name, design, index] as const))(
  "scans of the table %s have Spark's partitions",
  async (name, design, index) => {
    const table = new DeltaTable(spark, join(directory, name), design, 100 * SEED + index);
    await table.write((path) => commitsOf(path).length);
    expect(logOf(join(directory, name)).concat(logOf(table.path)).join()).toMatch(CHECKPOINTS[name]);
    const { random, below, pick } = table.thrown;
    const sizes = new Set<number>();
    const answered = [];
    for (let count = 0; count < SCANS_OF_EACH; count++) {
      const version = count % 6 === 5 ? below(table.latest + 1) : table.latest;
      // Spark replays a log in 50 tasks by default, which is slow. A statement makes it forget what it has read.
      if (count === DEFAULT_SCANS) await spark.sql("SELECT 1");
      const settings: Record<string, string> = {
        ...randomSizes(table.thrown, 4000),
        ...(count >= DEFAULT_SCANS && { "spark.databricks.delta.snapshotPartitions": "2" }),
        "spark.sql.session.timeZone": pick(["UTC", "UTC", "America/New_York"]),
      };
      if (version < table.latest && random() < 0.5) settings.versionAsOf = `${version}`;
      else if (version < table.latest) {
        const { mtimeMs } = statSync(join(table.path, "_delta_log", commitsOf(table.path)[version]));
        settings.timestampAsOf = new Date(mtimeMs + 1).toISOString();
      }
      const scan = {
        paths: [table.path],
        where: count === 0 ? undefined : table.filterAt(version),
        settings,
      };
      const { partitions, refusal } = await spark.scan({
        ...scan,
        format: "delta",
        settings: { ...settings, ...QUICK_QUERIES },
      });
      expect.soft(refusal, JSON.stringify(scan)).toBeUndefined();
      expect.soft(await ourPartitions(scan).catch(String), JSON.stringify(scan)).toEqual(partitions);
      answered.push({ where: scan.where, settings, partitions });
      sizes.add(new Set(partitions?.flat().map((part) => part.path)).size);
    }
    // The filters must keep differing shares of the files for the comparison to mean anything.
    expect(sizes.size).toBeGreaterThan(6);
    // A clone's log names the place of its source.
    if (name !== "clone") recordTable(`delta-${name}`, table.path, answered.slice(0, 24));
  },
);

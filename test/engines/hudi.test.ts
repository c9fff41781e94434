// Hudi tables that real Spark has written, scanned with random filters, instants and sizes.
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { dice } from "./listed-files.js";
import { DESIGNS, hudiColumns, writeHudi } from "./tables/hudi-histories.js";
import { randomFilter } from "./tables/random-filters.js";
import { recordTable } from "./tables/recording.js";
import { inAnyOrder, ourPartitions, randomSizes } from "./tables/scans.js";
import { startSpark } from "./tables/spark-tables.js";

const SCANS_OF_EACH = 10;

const directory = mkdtempSync(join(tmpdir(), "splitwright-"));
const spark = startSpark(directory, "hudi", "Hudi");
afterAll(async () => {
  await spark.stop();
  if (!process.env.KEEP_TABLES) rmSync(directory, { recursive: true });
});

const SIGNS = {
  cow: [/timeline\/\d+_\d+\.replacecommit/],
  mor: [/\.log\.1_/, /timeline\/\d+_\d+\.commit/, /\.compaction\.requested/],
  "old-cow": [/hoodie\/\d+\.replacecommit/, /\.commits_\.archive/],
  "old-mor": [/\.log\.1_/, /hoodie\/\d+\.compaction\.requested/],
};

test.each(DESIGNS.map((design, seed) => [design.name, design, seed] as const))(
  "scans of the table %s have Spark's partitions",
  async (name, design, seed) => {
    const thrown = dice(seed);
    const path = join(directory, name);
    await writeHudi(spark, path, design, thrown);
    const names = readdirSync(path, { recursive: true }).map(String).sort();
    for (const sign of SIGNS[name]) expect.soft(names.join()).toMatch(sign);
    const instants = names.flatMap((name) => /\/(\d{17})(_\d+)?\.\w*commit$/.exec(name)?.[1] ?? []);
    const partitionedBy = design.options["hoodie.datasource.write.partitionpath.field"].split(",");
    const columns = hudiColumns(thrown).filter(({ name }) => name === "id" || partitionedBy.includes(name));

    const answered = [];
    for (let count = 0; count < SCANS_OF_EACH; count++) {
      const settings = {
        ...randomSizes(thrown, 4000),
        "hoodie.metadata.enable": "false",
        ...(count % 3 === 2 && { "as.of.instant": thrown.pick(instants) }),
        ...(count % 4 === 3 && { "hoodie.datasource.query.type": "read_optimized" }),
      };
      const scan = {
        paths: [path],
        where: count % 2 ? randomFilter(thrown, columns, 1) : undefined,
        settings,
      };
      const { partitions, refusal } = await spark.scan({ format: "hudi", ...scan });
      if (/Cleaner cleaned/.test(refusal)) await expect(ourPartitions(scan)).rejects.toThrow(/cleaner/);
      else {
        expect.soft(refusal, JSON.stringify(scan)).toBeUndefined();
        answered.push({ where: scan.where, settings, partitions });
        // Hudi takes its files in the order of Java's hash maps.
        expect
          .soft(inAnyOrder(await ourPartitions(scan)), JSON.stringify(scan))
          .toEqual(inAnyOrder(partitions ?? []));
      }
    }
    recordTable(`hudi-${name}`, path, answered);
  },
);

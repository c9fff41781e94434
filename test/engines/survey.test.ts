// Real Spark runs the statements that a survey prints, and then makes the tasks that it promised.
import {
  copyFileSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { afterAll, expect, test } from "vitest";
import { sqlString } from "../../src/tables/sql.js";
import { splitwright } from "../support/cli.js";
import { startSpark } from "./tables/spark-tables.js";

const directory = mkdtempSync(join(tmpdir(), "splitwright-"));
const spark = startSpark(directory);
afterAll(async () => {
  await spark.stop();
  rmSync(directory, { recursive: true });
});

const KIB = 1024;
const FILE_SIZE = 256 * KIB;
const SETTINGS = {
  "spark.sql.files.maxPartitionBytes": `${FILE_SIZE}`,
  "spark.sql.files.openCostInBytes": `${128 * KIB}`,
  "spark.sql.files.minPartitionNum": "4",
  "spark.sql.shuffle.partitions": "4",
};
const ODD = "it's a `t`; -- ${x} [1]é";
/** The first gets enough for two new files. The last has one file, and so needs nothing. */
const VALUES = ["a b", "'; DROP TABLE t; --", "x/y=%20+\\${z}", "007", null, "alone"];
const ROWS_PER_FILE = 800;

/** Rows that do not compress, so that their bytes stay the same in any file. */
function rowsOf(files: readonly number[]) {
  let end = 0;
  const cases = VALUES.map(
    (value, at) =>
      `WHEN id < ${(end += files[at] * ROWS_PER_FILE)} THEN ${value === null ? "NULL" : sqlString(value)}`,
  );
  const numbers = [1, 2, 3].map((seed) => `xxhash64(id, ${seed}) AS n${seed}`).join(", ");
  return `SELECT ${numbers}, CASE ${cases.join(" ")} END AS \`the-key\`, DATE'2026-01-31' AS day FROM range(0, ${end}, 1, ${end / ROWS_PER_FILE})`;
}
const SMALL_FILES = rowsOf([17, 4, 3, 3, 3, 1]);
const LARGE_FILE = `SELECT id, xxhash64(id), xxhash64(-id), 'a b', DATE'2026-01-31' FROM range(0, 6000, 1, 1)`;

const dataFilesIn = (root: string) =>
  readdirSync(root, { recursive: true, encoding: "utf8" })
    .filter((name) => /(^|\/)[^._][^/]*\.(parquet|txt(\.gz)?)$/.test(name) && !name.startsWith("_"))
    .map((name) => join(root, name));

function survey(warehouse: string, format: string) {
  const settings = Object.entries(SETTINGS).flatMap(([key, value]) => ["--conf", `${key}=${value}`]);
  const options = ["--planner", "spark", "--by", "table", "--file-size", `${FILE_SIZE}`, "--format", format];
  const { status, stdout, stderr } = splitwright(["survey", warehouse, ...options, ...settings]);
  expect(status, stderr).toBe(0);
  return stdout;
}

interface Table {
  warehouse: string;
  format: string;
  /** As Spark's reader takes it. */
  path: string;
  blanks?: Record<string, string>;
  afterwards?: () => void;
}

/** Returns the survey's row from before, and the one from after. */
async function compact({ warehouse, format, path, blanks = {}, afterwards }: Table) {
  const partitions = async () => {
    const { partitions, refusal } = await spark.scan({ format, paths: [path], settings: SETTINGS });
    expect(refusal).toBeUndefined();
    return partitions!;
  };
  const digest = async () => {
    await spark.sql(
      `CREATE OR REPLACE TEMPORARY VIEW whole USING ${format} OPTIONS (path ${sqlString(path)}, mergeSchema true)`,
    );
    return spark.sql("SELECT count(*), bit_xor(xxhash64(*)) FROM whole");
  };
  const [rows, before] = [await digest(), await partitions()];
  const [promised] = JSON.parse(survey(warehouse, "json")).tables;
  expect(promised.tasks).toBe(before.length);
  expect(promised.tasksIfCompacted).toBeLessThan(0.7 * promised.tasks);

  const script = Object.entries(blanks).reduce(
    (text, pair) => text.replaceAll(...pair),
    survey(warehouse, "sql"),
  );
  expect(script).not.toContain("alone");
  for (const statement of script.split(";").slice(0, -1))
    await spark.sql(statement.replace(/^\s*(--.*\n\s*)*/, ""));
  afterwards?.();

  expect(await digest()).toEqual(rows);
  const after = await partitions();
  console.log(
    `${format}: ${before.length} tasks, ${promised.tasksIfCompacted} promised, ${after.length} made`,
  );
  expect(Math.abs(after.length - promised.tasksIfCompacted)).toBeLessThanOrEqual(
    Math.max(1, after.length / 10),
  );
  const large = before.flat().filter(({ length }) => length >= FILE_SIZE / 4);
  expect(after.flat()).toEqual(
    expect.arrayContaining(large.map(({ path }) => expect.objectContaining({ path }))),
  );
  expect(survey(warehouse, "sql")).toMatch(/^-- No table is worth compacting/);
  return [promised, JSON.parse(survey(warehouse, "json")).tables[0]];
}

/** Does what the comments above a plain table's statements say. */
function putInPlace(root: string) {
  const [name] = readdirSync(join(dirname(root), "_compacted"));
  const made = join(dirname(root), "_compacted", name);
  // Of the characters of a glob, which a location may not have, Spark leaves only this one in a partition's name.
  const moves = dataFilesIn(made).map((file) => [file, join(root, relative(made, file).replace("%7D", "}"))]);
  const rewritten = new Set(moves.map(([, to]) => dirname(to)));
  for (const file of dataFilesIn(root)) {
    if (rewritten.has(dirname(file)) && statSync(file).size < FILE_SIZE / 4) rmSync(file);
  }
  for (const [from, to] of moves) renameSync(from, to);
}

const globbed = (path: string) => path.replace(/[\\*?[\]{}]/g, "\\$&");

test("plain Parquet is rewritten beside its table, with every column of every file", async () => {
  const [warehouse, written] = [join(directory, "plain"), join(directory, "written")];
  await spark.sql(
    `CREATE TABLE plain USING parquet PARTITIONED BY (\`the-key\`, day) LOCATION '${written}' AS ${SMALL_FILES}`,
  );
  await spark.sql(`INSERT INTO plain ${LARGE_FILE}`);
  await spark.sql("ALTER TABLE plain ADD COLUMN (later INT)");
  await spark.sql("INSERT INTO plain VALUES (1, 2, 3, 4, '007', DATE'2026-01-31')");
  const root = join(warehouse, ODD);
  mkdirSync(warehouse);
  renameSync(written, root);
  const files = dataFilesIn(root);
  const afterwards = () => {
    expect(dataFilesIn(root)).toEqual(files);
    putInPlace(root);
  };
  await compact({ warehouse, format: "parquet", path: globbed(root), afterwards });
});

test("lines of text are kept byte for byte, and a second run overwrites nothing", async () => {
  const warehouse = join(directory, "text");
  const root = join(warehouse, "logs");
  mkdirSync(root, { recursive: true });
  for (let at = 0; at < 12; at++)
    writeFileSync(join(root, `${at}.txt`), Buffer.from(`{"n": 00${at}}\n\n\xff,"\n`, "latin1"));
  const script = survey(warehouse, "sql");
  const afterwards = () => {
    const [made] = dataFilesIn(join(warehouse, "_compacted/logs"));
    copyFileSync(made, join(directory, "kept"));
    putInPlace(root);
    renameSync(join(directory, "kept"), made);
  };
  await compact({ warehouse, format: "text", path: root, afterwards });
  await expect(spark.sql(/^CREATE[^;]*/m.exec(script)![0])).rejects.toThrow("non-empty");
});

test.each([
  ["plainly named", "t", ""],
  ["oddly named, with mapped columns", ODD, "TBLPROPERTIES ('delta.columnMapping.mode' = 'name')"],
])("a Delta table, %s, is optimized", async (title, table, properties) => {
  const warehouse = join(directory, `delta ${title.slice(0, 5)}`);
  const [written, root] = [join(directory, `written${table.length}`), join(warehouse, table)];
  await spark.sql("SET spark.databricks.delta.snapshotPartitions=1");
  await spark.sql(
    `CREATE TABLE delta.\`${written}\` USING delta PARTITIONED BY (\`the-key\`, day) ${properties} AS ${SMALL_FILES}`,
  );
  await spark.sql(`INSERT INTO delta.\`${written}\` ${LARGE_FILE}`);
  mkdirSync(warehouse);
  renameSync(written, root);
  const [before, after] = await compact({
    warehouse,
    format: "delta",
    path: root,
  });
  expect([before.deadBytes, after.deadBytes]).toEqual([0, before.bytesToRewrite]);
});

test("an Iceberg table is rewritten by its values and by a transform, and its deletes are counted", async () => {
  const [warehouse, name] = [join(directory, "db"), "ice.db.`o't`"];
  const properties = [
    `'read.split.target-size' = '${FILE_SIZE}', 'read.split.open-file-cost' = '${128 * KIB}'`,
    "'write.distribution-mode' = 'none', 'write.delete.mode' = 'merge-on-read', 'write.object-storage.enabled' = 'true'",
  ];
  await spark.sql(
    `CREATE TABLE ${name} USING iceberg PARTITIONED BY (\`the-key\`, months(day)) TBLPROPERTIES (${properties}) AS ${SMALL_FILES}`,
  );
  await spark.sql(`INSERT INTO ${name} ${LARGE_FILE}`);
  await spark.sql(`DELETE FROM ${name} WHERE n1 = 5`);
  const blanks = { "<catalog>": "ice", "<database>.<table>": "db.`o\\'t`" };
  const [before, after] = await compact({
    warehouse,
    format: "iceberg",
    path: join(warehouse, "o't"),
    blanks,
  });
  expect(before).toMatchObject({ format: "iceberg", deleteFiles: 1, deadBytes: 0 });
  expect(after.deadBytes).toBe(before.bytesToRewrite);
});

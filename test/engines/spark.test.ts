// The files and partitions of a real Spark's scan, on random trees with made-up blocks.
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { SparkKey, SparkOption } from "../../src/plan/planners/spark/spark-keys.js";
import { planned } from "../plan/planners/support.js";
import { dice, randomCluster, storeOf, type Dice } from "./listed-files.js";
import { askPeer } from "./peers.js";

const directory = mkdtempSync(join(tmpdir(), "splitwright-"));
afterAll(() => rmSync(directory, { recursive: true }));

// Java hashes a URI with a port, one without, and one whose authority is no host name in three ways.
const ROOTS = ["hdfs://nn:8020", "hdfs://nn", "hdfs://name_service"];
const ODD_NAMES = ["_SUCCESS", ".p.crc", "p._COPYING_", "_x=1", "_metadata", "_common_metadata", ".y=1"];
const ODD_DIRECTORIES = ["sub", "_tmp", ".git", "_temporary", "other=1", "d._COPYING_", "_metadata", "D=7"];

/** The directories of a table's files: partitions down to one depth, and now and then something that does not belong. */
function randomDirectories({ random, below, pick, several }: Dice, root: string, oddShare: number) {
  const columns = pick([[], ["d"], ["d"], ["_z"], ["d", "hour"], ["d", "_z", "k"]]);
  const value = () => pick([`${below(40)}`, `${below(40)}`, "2026-12-01", "a b", "é", "10%3A00"]);
  return several(pick([1, 3, 5, 40]), () => {
    const names = columns.map((column) => `${column}=${value()}`);
    if (random() < oddShare)
      names.splice(below(names.length + 1), below(2), ...several(1, () => pick(ODD_DIRECTORIES)));
    if (random() < oddShare / 2) names.pop();
    return [`${root}/t`, ...names].join("/");
  });
}

function sizeSettings({ pick, someOf }: Dice, unit: number) {
  return someOf([
    [SparkKey.maxPartitionBytes, 1, unit * pick([1, 3])],
    [SparkKey.openCost, 1, Math.ceil(unit * pick([0.01, 0.1]))],
    [SparkKey.leafParallelism, 1, pick([1, 4, 20])],
    [SparkKey.maxPartitions, 0.1, 3],
  ]);
}

/** As a store lists them: each path once, by name. */
const listed = (files) =>
  [...new Map(files.map((file) => [file.path, file])).values()].sort((a, b) =>
    Buffer.compare(...[a, b].map(({ path }) => Buffer.from(path.replaceAll("/", "\0")))),
  );

function textTable(seed: number) {
  const thrown = dice(seed);
  const root = ROOTS[seed % ROOTS.length];
  const { random, below, pick, several, someOf } = thrown;
  const fileOf = randomCluster(thrown);
  const name = (index: number) =>
    random() < 0.15
      ? pick(ODD_NAMES.filter((odd) => odd !== "_metadata"))
      : `p${index}${pick(["", "", ".gz", ".bz2", ".gzip", ".zstd"])}`;
  const files = randomDirectories(thrown, root, pick([0, 0, 0.05, 0.3])).flatMap((parent) =>
    // Many parts are of one length, so that the order of the files decides where each goes.
    several(3, (index) => fileOf(`${parent}/${name(index)}`, pick([0, 100, 100, 2000, below(5000)]), 1000)),
  );
  const parentOfOne = () => pick(files).path.replace(/\/[^/]*$/, "");
  const paths = pick([
    ...Array(6).fill([`${root}/t`]),
    [`${root}/t/*`],
    [`${root}/t/*/p*`, `${root}/t`],
    several(3, parentOfOne),
  ]);
  const settings = someOf([
    [SparkOption.recursive, 0.2, true],
    [SparkOption.basePath, 0.15, `${root}/t`],
    [SparkOption.nameFilter, 0.1, "p[01]*"],
    [SparkKey.ignoreInvalidPartitions, 0.15, true],
  ]);
  return { files: listed(files), paths, settings: { ...sizeSettings(thrown, 1000), ...settings } };
}

const written = ["parquet", "orc"].flatMap((format) =>
  [[], [20], [400, 400, 400, 77], [3000], Array(9).fill(150)].map((units, index) => ({
    format,
    codec: "SNAPPY",
    units,
    path: join(directory, `${format}${index}`),
  })),
);

function tableWithRows(seed: number) {
  const thrown = dice(seed);
  const root = ROOTS[seed % ROOTS.length];
  const { pick, several } = thrown;
  const format = seed % 2 === 0 ? "parquet" : "orc";
  const fileOf = randomCluster(thrown);
  const files = randomDirectories(thrown, root, 0)
    .slice(0, 5)
    .flatMap((parent) =>
      several(2, (index) => {
        const source = pick(written.filter((file) => file.format === format)).path;
        const name = `p${index}${pick(["", `.snappy.${format}`, `.${format}.gz`, ".snappy"])}`;
        return { ...fileOf(`${parent}/${name}`, statSync(source).size, 16_000), source };
      }),
    );
  return {
    files: listed(files),
    paths: [`${root}/t`],
    format,
    rows: true,
    settings: sizeSettings(thrown, 9000),
  };
}

let textCases, rowCases, answers;
beforeAll(async () => {
  await askPeer("formats", "Formats", written);
  textCases = Array.from({ length: 300 }, (_, seed) => textTable(seed));
  rowCases = Array.from({ length: 16 }, (_, seed) => tableWithRows(1000 + seed));
  answers = await askPeer("spark", "Partitions", [...textCases, ...rowCases], { cwd: directory });
});

test("random trees give Spark's files in Spark's partitions, or are refused by both", async () => {
  const refusals = [];
  for (const [seed, { files, paths, settings }] of textCases.entries()) {
    const { partitions, refusal } = answers[seed];
    const ours = await planned("spark", files, settings, { paths }).then(
      ({ splits }) => splits.map(({ parts }) => ({ parts })),
      (error) => error.code,
    );
    // Where every match is hidden, Spark scans nothing, and we say why.
    if (ours === "INPUT_NOT_FOUND" && partitions?.length === 0) continue;
    if (refusal !== undefined) refusals.push(ours);
    const expected =
      partitions ?? (refusal.includes("PATH_NOT_FOUND") ? "INPUT_NOT_FOUND" : "BAD_PARTITIONS");
    expect(ours, `seed ${seed}: ${refusal}`).toEqual(expected);
  }
  expect(refusals.filter((code) => code === "BAD_PARTITIONS").length).toBeGreaterThan(10);
  expect(refusals.length).toBeLessThan(100);
});

test("partitioned Parquet and ORC tables give Spark's rows in each partition, whatever their suffixes", async () => {
  const theirs = answers.slice(textCases.length);
  for (const [index, { files, paths, settings }] of rowCases.entries()) {
    const { splits } = await planned("spark", undefined, settings, {
      paths,
      rows: true,
      fileSystems: [storeOf(paths[0], files)],
    });
    expect({ partitions: splits.map(({ parts, rows }) => ({ parts, rows })) }, `case ${index}`).toEqual(
      theirs[index],
    );
  }
  expect(
    theirs.flatMap(({ partitions }) => partitions).filter(({ rows }) => rows === 0).length,
  ).toBeGreaterThan(10);
});

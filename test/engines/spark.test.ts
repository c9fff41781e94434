// The files and partitions of a real Spark's scan, on random trees with made-up blocks.
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Key } from "../../src/core/config/keys.js";
import {
  SessionKey,
  SPARK_RELEASES,
  SparkKey,
  SparkOption,
} from "../../src/core/plan/planners/spark/spark-keys.js";
import { planned } from "../plan/planners/support.js";
import { dice, randomCluster, storeOf, type Dice } from "./listed-files.js";
import { askPeer } from "./peers.js";

const directory = mkdtempSync(join(tmpdir(), "splitwright-"));
afterAll(() => rmSync(directory, { recursive: true }));

// Java hashes a URI with a port, one without, and one whose authority is no host name in three ways.
const ROOTS = ["hdfs://nn:8020", "hdfs://nn", "hdfs://name_service"];
const ODD_NAMES = ["_SUCCESS", ".p.crc", "p._COPYING_", "_x=1", "_metadata", "_common_metadata", ".y=1"];
const ODD_DIRECTORIES = [
  "sub",
  "_tmp",
  ".git",
  "_temporary",
  "other=1",
  "d._COPYING_",
  "_metadata",
  "D=7",
  "e=",
  "=1",
];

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
    [SparkKey.maxPartitionBytes, 1, pick([unit, unit, 3 * unit, 3 * unit, "2k", "3KB"])],
    [SparkKey.openCost, 1, Math.ceil(unit * pick([0.01, 0.1]))],
    [SparkKey.leafParallelism, 1, pick([1, 4, 20])],
    [SparkKey.maxPartitions, 0.15, 3],
  ]);
}

/** As a store lists them: each path once, by name. */
const listed = (files) =>
  [...new Map(files.map((file) => [file.path, file])).values()].sort((a, b) =>
    Buffer.compare(...[a, b].map(({ path }) => Buffer.from(path.replaceAll("/", "\0")))),
  );

const HOUR = 3_600_000;
/** Some hours before the clocks go forward in Europe. */
const NOON = Date.parse("2026-03-28T12:00:00Z");
const FORMATS = ["text", "text", "text", "csv", "csv", "json", "json", "parquet", "orc", "binaryFile", "xml"];

function readerOptions({ pick, someOf }: Dice, root: string) {
  const time = () =>
    pick(["2026-03-28T12:00:00", "2026-03-29 07:30", "2026-03-28", "2026-03-28T15:00:00+02:00"]);
  const zone = () => pick(["UTC", "Europe/Paris", "America/Los_Angeles", "+05:30"]);
  const inAnyCase = (name: string) => pick([name, name, name.toLowerCase(), name.toUpperCase()]);
  return someOf([
    [inAnyCase(SparkOption.recursive), 0.2, pick([true, true, "TRUE", false])],
    [inAnyCase(SparkOption.basePath), 0.15, `${root}/t`],
    [inAnyCase(SparkOption.nameFilter), 0.1, pick(["p[01]*", "*.{gz,bz2}"])],
    [inAnyCase(SparkOption.multiLine), 0.3, pick([true, true, false])],
    [inAnyCase(SparkOption.wholeText), 0.2, true],
    [inAnyCase(SparkOption.modifiedBefore), 0.15, time()],
    [inAnyCase(SparkOption.modifiedAfter), 0.15, time()],
    [inAnyCase(SparkOption.timeZone), 0.3, zone()],
    [inAnyCase(SparkOption.ignoreInvalidPartitions), 0.1, pick([true, false])],
    [SessionKey.timeZone, 1, zone()],
    [SessionKey.caseSensitive, 0.1, true],
    [SparkKey.ignoreInvalidPartitions, 0.15, true],
    [Key.compressionCodecs, 0.05, "org.apache.hadoop.io.compress.GzipCodec"],
    // These look as if they mattered, and do not.
    [Key.recursive, 0.1, true],
    [Key.maxSize, 0.1, 500],
    ["maxPartitionBytes", 0.1, 500],
    ["maxFilesPerTrigger", 0.1, 1],
    // These are refused where they matter.
    ["spark.sql.sources.useV1SourceList", 0.05, pick(["", "csv,text"])],
    [inAnyCase("ignoredPathSegmentRegex"), 0.03, pick(["", "^[._]"])],
    [SparkKey.maxPartitionBytes, 0.03, pick(["2KiB", "2ki"])],
  ]);
}

function textTable(seed: number) {
  const thrown = dice(seed);
  const root = ROOTS[seed % ROOTS.length];
  const { random, below, pick, several } = thrown;
  const fileOf = randomCluster(thrown);
  const name = (index: number) =>
    random() < 0.15
      ? pick(ODD_NAMES.filter((odd) => odd !== "_metadata"))
      : `p${index}${pick(["", "", ".gz", ".bz2", ".gzip", ".zstd", ".GZ", ".Snappy"])}`;
  const files = randomDirectories(thrown, root, pick([0, 0, 0.05, 0.3])).flatMap((parent) =>
    // Many parts are of one length, so that the order of the files decides where each goes.
    several(3, (index) => ({
      ...fileOf(`${parent}/${name(index)}`, pick([0, 100, 100, 2000, below(5000)]), 1000),
      modificationTime: NOON + (below(60) - 30) * HOUR,
    })),
  );
  const parentOfOne = () => pick(files).path.replace(/\/[^/]*$/, "");
  const paths = pick([
    ...Array(6).fill([`${root}/t`]),
    [`${root}/t/*`],
    [`${root}/t/*/p*`, `${root}/t`],
    several(3, parentOfOne),
  ]);
  const format = pick(FORMATS);
  const settings = { ...sizeSettings(thrown, 1000), ...readerOptions(thrown, root), rowTag: "row" };
  return { files: listed(files), paths, format, settings };
}

function textFileCase(seed: number) {
  const thrown = dice(seed);
  const { pick, someOf } = thrown;
  const { files, paths } = textTable(seed);
  const settings = someOf([
    [SparkKey.parallelism, 1, pick([1, 8])],
    [SparkOption.minPartitions, 0.6, pick([1, 7, 90])],
    [Key.recursive, 0.8, true],
    [Key.minSize, 0.3, pick([300, 1500])],
    [Key.maxSize, 0.2, 100],
    [SessionKey.ignoreEmptySplits, 0.3, false],
  ]);
  return { files, paths, format: "sc.textFile", settings };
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

beforeAll(() => askPeer("formats", "Formats", written));

/** What we say of an input that Spark refuses in these words. */
function codeFor(refusal: string) {
  if (/PATH_NOT_FOUND|Path does not exist|Input (path|Pattern)/.test(refusal)) return "INPUT_NOT_FOUND";
  if (/Not a file|is a directory/.test(refusal)) return "NOT_A_FILE";
  if (/Failed to find (the )?data source: xml/.test(refusal)) return "UNSUPPORTED_OPTION";
  return refusal.includes("Size must be specified") ? "BAD_CONF_VALUE" : "BAD_PARTITIONS";
}

// SPARK_RELEASES=3.3 asks a release that is otherwise only read.
describe.each((process.env.SPARK_RELEASES ?? "4 3.5").split(" "))("Spark %s", (release) => {
  const scans = Array.from({ length: 300 }, (_, seed) => textTable(seed));
  const textFiles = Array.from({ length: 60 }, (_, seed) => textFileCase(500 + seed));
  let rowCases, answers;
  beforeAll(async () => {
    rowCases = Array.from({ length: release === "4" ? 16 : 6 }, (_, seed) => tableWithRows(1000 + seed));
    const peer = release === "4" ? "spark" : `spark@${release}`;
    answers = await askPeer(peer, "Partitions", [...scans, ...textFiles, ...rowCases], { cwd: directory });
  });

  /** How many cases gave equal partitions, and how many each refusal. */
  async function compare(cases, theirs) {
    const outcomes = { equal: 0, BAD_PARTITIONS: 0, UNSUPPORTED_OPTION: 0 };
    for (const [index, { files, paths, format, settings }] of cases.entries()) {
      const { partitions, refusal } = theirs[index];
      const given = { ...settings, format, [SPARK_RELEASES.key]: release };
      const ours = await planned("spark", files, given, { paths }).then(
        ({ splits }) => splits.map(({ parts }) => ({ parts })),
        (error) => error,
      );
      const outcome = ours.code ?? "equal";
      outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
      const shown = `case ${index}: ${JSON.stringify(given)}: ${refusal}: ${ours.message}`;
      if (outcome === "UNSUPPORTED_OPTION")
        expect(ours.message, shown).toMatch(/^(format="xml"|\S*(useV1SourceList|ignoredPathSegmentRegex)=)/i);
      // Where every match is hidden, Spark scans nothing, and we say why.
      else if (outcome !== "INPUT_NOT_FOUND" || partitions?.length !== 0)
        expect.soft(ours.code ?? ours, shown).toEqual(partitions ?? codeFor(refusal));
    }
    console.info(`Spark ${release}:`, outcomes);
    return outcomes;
  }

  test("random trees and options give its files in its partitions, or are refused by both, or by name", async () => {
    const outcomes = await compare(scans, answers);
    expect(outcomes.equal).toBeGreaterThan(170);
    expect(outcomes.BAD_PARTITIONS).toBeGreaterThan(10);
  });

  test("sc.textFile has its partitions", async () => {
    expect((await compare(textFiles, answers.slice(scans.length))).equal).toBeGreaterThan(40);
  });

  test("partitioned Parquet and ORC tables give its rows in each partition, whatever their suffixes", async () => {
    const theirs = answers.slice(-rowCases.length);
    for (const [index, { files, paths, settings }] of rowCases.entries()) {
      const given = { ...settings, [SPARK_RELEASES.key]: release };
      const options = { paths, fileSystems: [storeOf(paths[0], files)] };
      const { splits } = await planned("spark", undefined, given, { ...options, rows: true });
      expect({ partitions: splits.map(({ parts, rows }) => ({ parts, rows })) }, `case ${index}`).toEqual(
        theirs[index],
      );
      const unasked = await planned("spark", undefined, given, options);
      expect(
        unasked.splits.map(({ parts }) => parts),
        `case ${index}`,
      ).toEqual(splits.map(({ parts }) => parts));
    }
    expect(
      theirs.flatMap(({ partitions }) => partitions).filter(({ rows }) => rows === 0).length,
    ).toBeGreaterThan(5);
  });
});

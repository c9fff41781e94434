// The tasks that Hive makes, on random tables with made-up blocks.
import { mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Key } from "../../src/core/config/keys.js";
import {
  COMBINE_INPUT,
  HIVE_INPUT,
  HIVE_RELEASES,
  HiveKey,
  TableProperty,
} from "../../src/core/plan/planners/hive/hive-keys.js";
import { TezKey } from "../../src/core/plan/planners/tez/tez-settings.js";
import { planned } from "../plan/planners/support.js";
import { dice, randomCluster, storeOf, type Dice } from "./listed-files.js";
import { askPeer } from "./peers.js";
import { AMPLE, comparable, groupingSettings, seeds, textTable, withoutAmple } from "./tez-cases.js";

const directory = mkdtempSync(join(tmpdir(), "splitwright-"));
afterAll(() => rmSync(directory, { recursive: true }));

const COLUMNS = {
  word: "string",
  n: "bigint",
  small: "smallint",
  flag: "boolean",
  price: "decimal(9,2)",
  day: "date",
  at: "timestamp",
  blob: "binary",
  tags: "array<varchar(20)>",
  point: "struct<x:float,y:double>",
};
const ROW = `struct<${Object.entries(COLUMNS).map((column) => column.join(":"))}>`;
const WRAPPED_ROW = `struct<operation:int,originalTransaction:bigint,bucket:int,rowId:bigint,currentTransaction:bigint,row:${ROW}>`;

const { several, below } = dice(7);
const orcFiles = (name: string, schema: string, variant = "") =>
  seeds(6).map((index) => ({
    ...{ format: "orc", codec: "ZLIB", schema, variant, path: join(directory, `${name}${index}`) },
    units: index === 0 ? [] : several(12, () => 1 + below(400)),
  }));
const [plainOrc, wrappedOrc] = [orcFiles("plain", ROW), orcFiles("wrapped", WRAPPED_ROW, "transactional")];
const parquet = seeds(4).map((index) => ({
  ...{ format: "parquet", codec: "SNAPPY", path: join(directory, `parquet${index}`) },
  ...{ variant: index % 2 === 0 ? "dictionary" : "", units: Array(3 + index).fill(100 + 70 * index) },
}));
const emptyFile = join(directory, "empty");
writeFileSync(emptyFile, "");
beforeAll(() => askPeer("formats", "Formats", [...plainOrc, ...wrappedOrc, ...parquet]));

const partitionsOf = (files) => [...new Set(files.map(({ path }) => /^.*?\/d=\d+/.exec(path)[0]))];
const byPath = (files) => files.toSorted((a, b) => (a.path < b.path ? -1 : 1));

/** Keys that look as if they mattered and do not, and now and then one that is refused. */
const otherKeys = ({ someOf }: Dice) =>
  someOf([
    ["hive.merge.size.per.task", 0.2, 1000],
    ["hive.orc.splits.include.file.footer", 0.1, true],
    ["hive.compute.splits.in.am", 0.02, false],
    ["hive.mapper.cannot.span.multiple.partitions", 0.05, true],
  ]);

function textCase(seed: number) {
  const thrown = dice(seed + 1);
  const { pick, random, someOf } = thrown;
  const { files: plain, settings } = textTable(seed, "mapred");
  const suffix = () => (random() < 0.02 ? ".GZ" : "");
  const below = () => (random() < 0.1 ? "/HIVE_UNION_SUBDIR_1/" : "/");
  const files = plain.map((file) => ({
    ...file,
    path: file.path.replace(/\/(?=[^/]*$)/, below()) + suffix(),
  }));
  const unit = Number(settings["dfs.blocksize"]);
  const way = pick([
    ...Array(5).fill({}),
    { [HiveKey.tezInputFormat]: COMBINE_INPUT },
    { [HiveKey.engine]: "mr" },
    { [HiveKey.engine]: "mr", [HiveKey.inputFormat]: HIVE_INPUT, [Key.recursive]: "true" },
  ]);
  const combining = someOf([
    [Key.minSizePerNode, 0.2, pick([0, Math.ceil(unit / 5)])],
    [Key.minSizePerRack, 1, pick([Math.ceil(unit / 4), Math.ceil(unit / 5)])],
    [Key.maxSize, unit > 2 ** 27 ? 1 : 0.5, unit * pick([3, 10])],
    [Key.minSize, 1, 1],
    [Key.recursive, 0.5, true],
    // MapReduce's submitter applies the cap, and the peer does not ask it.
    [Key.maxLocations, 1, 1000],
  ]);
  const isCombined = Object.keys(way).length === 1;
  const lines = someOf([[pick([TableProperty.headerLines, TableProperty.footerLines]), 0.1, 1]]);
  const all = {
    ...settings,
    ...(isCombined && combining),
    ...otherKeys(thrown),
    ...lines,
    [HiveKey.engine]: "tez",
    ...way,
  };
  return { files: byPath(files), format: "text", settings: all, root: "hdfs://nn" };
}

/** What a query's plan tells ORC's reader: the table's columns, and those that it reads. */
function projection({ random }: Dice, readsAll: boolean) {
  const names = Object.keys(COLUMNS);
  const ids = [...names.keys()].filter(() => random() < 0.3);
  return {
    "schema.evolution.columns": names.join(),
    "schema.evolution.columns.types": Object.values(COLUMNS).join(":"),
    ...(!readsAll && {
      "hive.io.file.read.all.columns": "false",
      "hive.io.file.readcolumn.ids": ids.join(),
      [HiveKey.columns]: ids.map((id) => names[id].toUpperCase()).join(),
    }),
  };
}

function orcSettings(thrown: Dice, strategy: string, unit: number) {
  const { pick, someOf, random } = thrown;
  return {
    // A split weighs several times its bytes.
    ...groupingSettings(thrown, unit * pick([1, 20])),
    ...projection(thrown, random() < 0.7),
    ...otherKeys(thrown),
    ...someOf([
      [HiveKey.strategy, 1, strategy],
      [HiveKey.blobSplitSize, 0.7, 7000],
      [Key.minSize, 0.4, pick([1, 2, 9000, 30_000])],
      [Key.maxSize, 0.6, pick([1, 8000, 30_000])],
      ["dfs.blocksize", 1, unit],
      [TezKey.slots, 0.15, AMPLE],
    ]),
  };
}

/** A maker of files with real bytes. An object has one block on localhost. */
function fileMaker(thrown: Dice, root: string, unit: number) {
  const fileOf = randomCluster(thrown, true);
  return (path: string, { path: source }) => {
    const { size: length } = statSync(source);
    const blocks = [{ offset: 0, length, hosts: ["localhost"], racks: ["/default-rack"] }];
    const file = root.startsWith("s3a")
      ? { path, length, blockSize: length || 1, blocks }
      : fileOf(path, length, unit);
    return { ...file, source };
  };
}

function orcCase(seed: number) {
  const thrown = dice(seed);
  const { pick, several } = thrown;
  const strategy = ["BI", "ETL", "HYBRID"][seed % 3];
  const [unit, root] = [pick([3001, 10_007, 40_009]), pick(["hdfs://nn", "hdfs://nn", "s3a://b"])];
  const fileOf = fileMaker(thrown, root, unit);
  // HYBRID repeats only on a table of one directory.
  const files = several(strategy === "HYBRID" ? 1 : 3, (partition) =>
    several(8, (index) => fileOf(`${root}/t/d=${partition}/00000${index}_0`, pick(plainOrc))),
  ).flat();
  // Hive 4 counts empty files toward HYBRID's choice, except on a real HDFS, which the peer's is not.
  if (root.startsWith("s3a") && strategy === "HYBRID")
    files.push(...several(9, (index) => fileOf(`${root}/t/d=0/00001${index}_0`, { path: emptyFile })));
  return { files, format: "orc", settings: orcSettings(thrown, strategy, unit), root };
}

/** The directories that some writes and compactions leave in one partition, until the cleaner comes. */
function history({ random, below, several }: Dice, isFull: boolean, hasVisibility: boolean) {
  const id = (write: number) => `${write}`.padStart(7, "0");
  const made = () => (hasVisibility && random() < 0.7 ? `_v${id(1 + below(99))}` : "");
  const kinds = () =>
    isFull && random() < 0.4 ? (random() < 0.5 ? ["delete_delta"] : ["delta", "delete_delta"]) : ["delta"];
  let uncompacted = 1;
  return several(9, (index) => {
    const write = index + 1;
    const names = several(2, (statement) =>
      kinds().map((kind) => `${kind}_${id(write)}_${id(write)}_000${statement}`),
    ).flat();
    if (random() < 0.15) {
      names.push(`base_${id(write)}${made()}`);
      uncompacted = write + 1;
    } else if (random() < 0.25) {
      const suffix = `_${id(uncompacted)}_${id(write)}${made()}`;
      names.push(...kinds().map((kind) => kind + suffix));
    }
    return names;
  }).flat();
}

function transactionalCase(seed: number, release: string) {
  const thrown = dice(seed);
  const { pick, several, random } = thrown;
  const [isFull, unit, root] = [seed % 3 > 0, pick([3001, 40_009]), "hdfs://nn"];
  const fileOf = fileMaker(thrown, root, unit);
  const files = several(2, (partition) => {
    const home = `${root}/t/d=${partition}`;
    const written = history(thrown, isFull, release === "4").flatMap((name) =>
      several(2, (bucket) =>
        isFull
          ? fileOf(`${home}/${name}/bucket_0000${bucket}`, pick(wrappedOrc.slice(1)))
          : fileOf(`${home}/${name}/00000${bucket}_0`, pick(plainOrc)),
      ),
    );
    return random() < 0.4 ? [fileOf(`${home}/000000_0`, pick(plainOrc)), ...written] : written;
  }).flat();
  const table = {
    transactional: "true",
    [TableProperty.transactionalKind]: isFull ? "default" : "insert_only",
    "hive.transactional.table.scan": `${isFull}`,
  };
  const repeats = isFull && partitionsOf(files).length === 1;
  const settings = { ...orcSettings(thrown, repeats ? "HYBRID" : pick(["BI", "ETL"]), unit), ...table };
  return { files: byPath(files), format: "orc", settings, root };
}

function parquetCase(seed: number) {
  const thrown = dice(seed);
  const { pick, several } = thrown;
  const [unit, root] = [pick([701, 1500, 4300]), "hdfs://nn"];
  const fileOf = fileMaker(thrown, root, unit);
  const files = several(3, (index) =>
    fileOf(`${root}/t/d=0/00000${index}_0${pick(["", ".snappy"])}`, pick(parquet)),
  );
  const settings = {
    ...{ [HiveKey.engine]: "tez", [TezKey.slots]: "4", [TezKey.count]: "1000", "dfs.blocksize": `${unit}` },
    ...{ columns: "word,n0", "columns.types": "string:bigint" },
  };
  return { files, format: "parquet", settings, root, rows: true };
}

/** MapReduce's submitter sorts the splits, which the peer does not ask. */
const inAnyOrder = (tasks) =>
  tasks
    .map((task) =>
      JSON.stringify([task.hosts, task.parts.map(({ path, start, length }) => [path, start, length])]),
    )
    .sort();

describe.each(["4", "3.1"])("Hive %s", (release) => {
  const kinds = {
    text: () => seeds(160, 1000).map(textCase),
    orc: () => seeds(120, 2000).map(orcCase),
    transactional: () => seeds(45, 3000).map((seed) => transactionalCase(seed, release)),
    parquet: () => seeds(6, 4000).map(parquetCase),
  };
  let cases, answers;
  beforeAll(async () => {
    cases = Object.entries(kinds).flatMap(([kind, make]) =>
      make().map((made) => ({ ...made, kind, partitions: partitionsOf(made.files) })),
    );
    // Hive 4 would read the header lines of files that have no bytes here, which we refuse to plan.
    const questions = cases.map((made) =>
      isHeaderRead(made) ? { ...made, settings: withoutLines(made.settings) } : made,
    );
    answers = await askPeer(release === "4" ? "tez" : `tez@${release}`, "HiveTasks", questions, {
      cwd: directory,
    });
  });

  const withoutLines = (settings) =>
    Object.fromEntries(Object.entries(settings).filter(([key]) => !key.startsWith("skip.")));
  const isHeaderRead = ({ files }) => release === "4" && !files.some(({ path }) => /\.(gz|bz2)$/i.test(path));

  /** The peer's answers that equal ours. The other cases were refused by name. */
  async function compare(kind: string) {
    const equal = [];
    for (const [index, made] of cases.entries()) {
      if (made.kind !== kind) continue;
      const { files, root, rows } = made;
      // The kind of a transactional table is told from its files.
      const settings = {
        ...withoutAmple(made.settings),
        [HIVE_RELEASES.key]: release,
        [TableProperty.transactionalKind]: undefined,
      };
      const options = {
        paths: `${root}/t`,
        rows,
        fileSystems: kind === "text" ? [] : [storeOf(root, files)],
      };
      const shown = `case ${index}: ${JSON.stringify(settings)}`;
      const plan = await planned("tez", kind === "text" ? files : undefined, settings, options).catch(
        (error) => {
          expect(`${error.code} ${error.message}`, shown).toMatch(
            /^UNSUPPORTED_OPTION (skip\.|hive\.(compute|mapper))/,
          );
        },
      );
      if (!plan) continue;
      const ours = plan.splits.map(({ hosts, parts, rows }) => ({ hosts, parts, rows }));
      const isGrouped = plan.plan.prediction.origin === "Hive on Tez";
      const view = (tasks) => {
        const withSortedHosts = comparable(tasks, "mapred");
        if (!isGrouped) return inAnyOrder(withSortedHosts);
        return kind === "text"
          ? withSortedHosts
          : kind === "parquet"
            ? tasks.map(({ parts, rows }) => ({ parts, rows }))
            : tasks;
      };
      expect.soft(view(ours), shown).toEqual(view(answers[index]));
      equal.push(answers[index]);
    }
    console.info(`Hive ${release}, ${kind}: ${equal.length} equal`);
    return equal;
  }

  const joined = (answers) => answers.filter((tasks) => tasks.some(({ parts }) => parts.length > 1));

  test("text gives its tasks on Tez and on MapReduce, under either input format", async () => {
    const equal = await compare("text");
    expect(equal.length).toBeGreaterThan(140);
    expect(joined(equal).length).toBeGreaterThan(50);
  });

  test("ORC gives its groups under each strategy, for all columns and for some", async () => {
    const equal = await compare("orc");
    expect(equal.length).toBeGreaterThan(110);
    expect(joined(equal).length).toBeGreaterThan(40);
  });

  test("a transactional table gives its groups of the files that are live", async () => {
    expect((await compare("transactional")).length).toBeGreaterThan(40);
  });

  test("Parquet's rows go to the tasks that its reader gives them to", async () => {
    const rows = (await compare("parquet")).flat().map(({ rows }) => rows);
    expect([rows.includes(0), rows.some((count) => count > 0)]).toEqual([true, true]);
  });
});

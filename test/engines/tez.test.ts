// The tasks that the split generators of Tez and of Hive make, on random tables with made-up blocks.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { Key } from "../../src/config/keys.js";
import { HiveKey, TezKey } from "../../src/plan/planners/tez/tez-settings.js";
import { planned } from "../plan/planners/support.js";
import { dice, randomCluster, storeOf, type Dice } from "./listed-files.js";
import { askPeer } from "./peers.js";

const directory = mkdtempSync(join(tmpdir(), "splitwright-"));
afterAll(() => rmSync(directory, { recursive: true }));

const seeds = (count: number, first = 0) => Array.from({ length: count }, (_, index) => first + index);

function groupingSettings({ below, pick, someOf }: Dice, unit: number) {
  const minSize = Math.ceil(unit * pick([0.01, 0.4, 1, 3]));
  const byCount = pick([false, false, false, true]);
  return someOf([
    [TezKey.slots, 1, pick([0, 1, 3, 10, 30, below(200)])],
    [TezKey.waves, 0.4, pick([0.5, 1, 1.3, 2.9])],
    [TezKey.minSize, 1, minSize],
    [TezKey.maxSize, 1, minSize * pick([1, 2, 8, 1000])],
    [TezKey.count, 0.15, 1 + below(40)],
    [TezKey.byCount, 1, byCount],
    [TezKey.byLength, byCount ? 0.5 : 0, false],
    [TezKey.rackReduction, 0.3, pick([0, 0.1, 0.33, 1, 1.5])],
    [TezKey.nodeLocalOnly, 0.15, true],
  ]);
}

/**
 * Where a split of the old API spans blocks, Hadoop settles ties between hosts by their objects' addresses. So under
 * that API all blocks of a file have the same hosts, and the order of a task's hosts is left out of the comparison.
 */
function textTable(seed: number, api: string) {
  const thrown = dice(seed);
  const { below, pick, several, someOf } = thrown;
  const unit = pick([10_000, 2 ** 16, 2 ** 27, 2 ** 33 + 1]);
  const fileOf = randomCluster(thrown, api === "mapred");
  const files = several(3, (partition) =>
    several(pick([3, 20, 60]), (index) => {
      const name = `${pick(["p", "P", "p ", "p!"])}${index}${pick(["", "", "", "", ".gz", ".bz2"])}`;
      const length = pick([
        below(unit / 8),
        below(unit),
        below(unit),
        unit,
        below(7 * unit),
        pick([0, 1, unit >> 1]),
      ]);
      return fileOf(`hdfs://nn/t/d=${partition}/${name}`, length, unit);
    }),
  ).flat();
  const settings = {
    ...groupingSettings(thrown, unit),
    ...someOf([
      [Key.minSize, 0.3, Math.ceil(unit * pick([0.5, 2.5]))],
      [Key.maxSize, 0.3, Math.ceil(unit * pick([0.3, 1.5]))],
      [Key.maps, 0.3, pick([1, 50, 300])],
      ["dfs.blocksize", 1, unit],
      [TezKey.slots, 0.15, AMPLE],
      [TezKey.repeatable, api === "mapred" ? 0 : 0.3, false],
    ]),
  };
  return { files, settings, api };
}

const comparable = (tasks, api: string) =>
  api === "mapred" ? tasks.map(({ hosts, parts }) => ({ hosts: hosts.toSorted(), parts })) : tasks;

/** More slots than any case has splits. Leaving the key unset must give the same tasks. */
const AMPLE = "1000000";

async function ourTasks(files, given, options = {}) {
  const settings = given[TezKey.slots] === AMPLE ? { ...given, [TezKey.slots]: undefined } : given;
  const { splits } = await planned("tez", files, settings, options);
  return splits.map(({ hosts, parts }) => ({ hosts, parts }));
}

test("600 random cases give Tez's tasks: members, hosts and order", async () => {
  const cases = seeds(600).map((seed) => textTable(seed, seed % 3 === 0 ? "mapred" : "mapreduce"));
  const answers = await askPeer("tez", "Groups", cases);
  for (const [seed, { files, settings, api }] of cases.entries()) {
    const ours = await ourTasks(files, settings, { api });
    expect(comparable(ours, api), `seed ${seed}`).toEqual(comparable(answers[seed], api));
  }
  const having = (isSo) => answers.filter((tasks) => tasks.some(isSo)).length;
  expect(having(({ parts }) => parts.length > 1)).toBeGreaterThan(250);
  // Only a rack's group has several parts and several hosts.
  expect(having(({ parts, hosts }) => parts.length > 1 && hosts.length > 1)).toBeGreaterThan(50);
});

test("100 random text tables give Hive's tasks", async () => {
  const cases = seeds(100, 1000).map((seed) => ({ ...textTable(seed, "mapred"), hive: "text" }));
  const answers = await askPeer("tez", "Groups", cases);
  for (const [index, { files, settings }] of cases.entries()) {
    const ours = await ourTasks(files, { ...settings, [HiveKey.engine]: "tez" });
    expect(comparable(ours, "mapred"), `case ${index}`).toEqual(comparable(answers[index], "mapred"));
  }
});

test("random ORC tables give Hive's splits under each strategy, and its tasks under BI", async () => {
  const { several, below } = dice(7);
  const written = seeds(8).map((index) => ({
    format: "orc",
    codec: "ZLIB",
    units: index === 0 ? [] : several(12, () => 1 + below(900)),
    path: join(directory, `${index}`),
  }));
  await askPeer("formats", "Formats", written);
  const cases = seeds(150, 2000).map((seed) => {
    const thrown = dice(seed);
    const { pick, several, someOf } = thrown;
    const strategy = ["BI", "ETL", "HYBRID"][seed % 3];
    const [unit, root, fileOf] = [
      pick([3001, 10_007, 40_009]),
      pick(["hdfs://nn", "hdfs://nn", "s3a://b"]),
      randomCluster(thrown),
    ];
    // HYBRID repeats only on a table of one directory.
    const files = several(strategy === "HYBRID" ? 1 : 3, (partition) =>
      several(8, (index) => {
        const source = pick(written).path;
        return {
          ...fileOf(`${root}/t/d=${partition}/00000${index}_0`, readFileSync(source).length, unit),
          source,
        };
      }),
    ).flat();
    const settings = {
      ...groupingSettings(thrown, unit),
      ...someOf([
        [HiveKey.strategy, 1, strategy],
        [HiveKey.blobSplitSize, 0.7, 7000],
        [Key.minSize, 0.4, pick([1, 2, 9000, 30_000])],
        [Key.maxSize, 0.6, pick([1, 8000, 30_000])],
        ["dfs.blocksize", 1, unit],
        // With a task for each split, the answer shows every split's own hosts.
        [TezKey.count, strategy === "BI" ? 0 : 1, 100_000],
      ]),
    };
    return { files, settings, hive: "orc", root };
  });
  const answers = await askPeer("tez", "Groups", cases);
  for (const [index, { files, settings, root }] of cases.entries()) {
    const options = { paths: `${root}/t`, fileSystems: [storeOf(root, files)] };
    expect(await ourTasks(undefined, settings, options), `case ${index}`).toEqual(answers[index]);
  }
  expect(answers.flat().length).toBeGreaterThan(1500);
});

// Random text tables and grouping settings, for Tez alone and for Hive on it.
import { Key } from "../../src/core/config/keys.js";
import { TezKey } from "../../src/core/plan/planners/tez/tez-settings.js";
import { dice, randomCluster, type Dice } from "./listed-files.js";

export const seeds = (count: number, first = 0) => Array.from({ length: count }, (_, index) => first + index);

export function groupingSettings({ below, pick, someOf }: Dice, unit: number) {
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
export function textTable(seed: number, api: string) {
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

export const comparable = (tasks, api: string) =>
  api === "mapred" ? tasks.map(({ hosts, parts }) => ({ hosts: hosts.toSorted(), parts })) : tasks;

/** More slots than any case has splits. Leaving the key unset must give the same tasks. */
export const AMPLE = "1000000";

/** The settings that we are given. */
export const withoutAmple = (settings) =>
  settings[TezKey.slots] === AMPLE ? { ...settings, [TezKey.slots]: undefined } : settings;

import { availableParallelism, tmpdir } from "node:os";
import type { Configuration } from "../../config/configuration.js";
import { Key } from "../../core/config/keys.js";
import { SplitwrightError } from "../../core/support/errors.js";

export type Phase = "map" | "reduce";

export interface LocalSettings {
  readonly reducers: number;
  readonly slots: Readonly<Record<Phase, number>>;
  readonly maxAttempts: Readonly<Record<Phase, number>>;
  readonly timeout: number;
  readonly sortBytes: number;
  readonly localDirectory: string;
}

/** Unless the user says otherwise, the maps that run at once share this much for sorting. */
const SHARED_SORT_MEGABYTES = 256;
const MIN_SORT_MEGABYTES = 16;

export function localSettings(conf: Configuration): LocalSettings {
  const bounded = (key: string, fallback: number, least: number, most: number = Infinity): number => {
    const value = conf.getInt(key, fallback);
    if (value >= least && value <= most) return value;
    const range = most === Infinity ? `${least} or more` : `${least} to ${most}`;
    throw new SplitwrightError("BAD_CONF_VALUE", `cannot use ${conf.describe(key)}.`, {
      cure: `Choose ${range}.`,
    });
  };
  const byPhase = (read: (phase: Phase) => number): Record<Phase, number> => ({
    map: read("map"),
    reduce: read("reduce"),
  });
  const slots = byPhase((phase) =>
    bounded(`mapreduce.local.${phase}.tasks.maximum`, availableParallelism(), 1),
  );
  const reducers = conf.getInt(Key.reduces, 1);
  // Without reducers nothing is sorted, and Hadoop never reads the key.
  const asked = reducers > 0 ? bounded(Key.sortMegabytes, 100, 1, 2047) : MIN_SORT_MEGABYTES;
  const share = Math.max(Math.floor(SHARED_SORT_MEGABYTES / slots.map), MIN_SORT_MEGABYTES);
  return {
    reducers,
    slots,
    maxAttempts: byPhase((phase) => bounded(`mapreduce.${phase}.maxattempts`, 4, 1)),
    timeout: conf.getLong(Key.taskTimeout, 600_000),
    sortBytes: (conf.isSetByUser(Key.sortMegabytes) ? asked : Math.min(asked, share)) * 2 ** 20,
    localDirectory: conf.getTrimmedStrings("mapreduce.cluster.local.dir")[0] ?? tmpdir(),
  };
}

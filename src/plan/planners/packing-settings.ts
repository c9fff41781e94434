import type { Configuration } from "../../config/configuration.js";
import { SplitwrightError } from "../../support/errors.js";
import { Key } from "../keys.js";

export const FILE_COST_KEY = "splitwright.balanced.file.cost";

/** Each part of a packed split, and each split of `nline`, takes its own row in the kernel's 4 GiB. */
export const MAX_PARTS = 40_000_000;

const MIB = 2 ** 20;

export function badSetting(conf: Configuration, key: string, problem: string): SplitwrightError {
  return new SplitwrightError("BAD_CONF_VALUE", `${conf.describe(key)} ${problem}`);
}

/** In bytes. Zero turns each of them off. */
export interface CombineSettings {
  readonly maxSize: number;
  readonly minSizePerNode: number;
  readonly minSizePerRack: number;
}

export function combineSettings(conf: Configuration): CombineSettings {
  const maxSize = conf.getSize(Key.maxSize, 0);
  const minSizePerNode = conf.getSize(Key.minSizePerNode, 0);
  const minSizePerRack = conf.getSize(Key.minSizePerRack, 0);
  const exceeds = (lower: string, upper: string): SplitwrightError =>
    badSetting(conf, lower, `is larger than ${conf.describe(upper)}. Lower the first or raise the second.`);
  if (maxSize < 0) throw badSetting(conf, Key.maxSize, "is negative. Give a size, or 0 for no limit.");
  if (maxSize !== 0 && minSizePerNode > maxSize) throw exceeds(Key.minSizePerNode, Key.maxSize);
  if (maxSize !== 0 && minSizePerRack > maxSize) throw exceeds(Key.minSizePerRack, Key.maxSize);
  if (minSizePerRack !== 0 && minSizePerNode > minSizePerRack) {
    throw exceeds(Key.minSizePerNode, Key.minSizePerRack);
  }
  return { maxSize, minSizePerNode, minSizePerRack };
}

export interface BalancedSettings {
  /** No task reads more bytes than this, unless it is one file that cannot be split. */
  readonly maxSize: number;
  /** What opening one part costs, in bytes. */
  readonly fileCost: number;
}

export function balancedSettings(conf: Configuration): BalancedSettings {
  const maxSize = conf.getSize(Key.maxSize, 128 * MIB);
  if (maxSize <= 0) {
    throw badSetting(conf, Key.maxSize, "leaves no room in a task. Give the most that one task should read.");
  }
  const fileCost = conf.getLongBytes(FILE_COST_KEY, Math.min(MIB, Math.floor(maxSize / 128)));
  if (fileCost < 0 || fileCost > maxSize / 2) {
    const range = `0 to ${Math.floor(maxSize / 2)}, which is half of ${Key.maxSize}`;
    throw badSetting(conf, FILE_COST_KEY, `is out of range. Give a size from ${range}.`);
  }
  return { maxSize, fileCost };
}

/** Infinity where Hadoop would never end a group, which gives one split for each file. */
export function linesPerMap(conf: Configuration): number {
  const lines = conf.getInt(Key.linesPerMap, 1);
  return lines > 0 ? lines : Infinity;
}

import type { Settings } from "../../../config/settings.js";
import { badSetting } from "../../planner.js";
import { MIB } from "../planner-parts.js";
import { timesFloat, type GroupingRule } from "../../packing/tez-grouper.js";

export const TezKey = {
  slots: "splitwright.tez.slots",
  waves: "tez.grouping.split-waves",
  minSize: "tez.grouping.min-size",
  maxSize: "tez.grouping.max-size",
  count: "tez.grouping.split-count",
  byLength: "tez.grouping.by-length",
  byCount: "tez.grouping.by-count",
  rackReduction: "tez.grouping.rack-split-reduction",
  nodeLocalOnly: "tez.grouping.node.local.only",
  repeatable: "tez.grouping.repeatable",
} as const;

export interface TezSettings extends Omit<GroupingRule, "wanted"> {
  /** How many tasks the queue has room for. Unknown, it is taken to have room for all. */
  readonly slots?: number;
  readonly waves: number;
  readonly minSize: number;
  readonly maxSize: number;
  /** 0 unless the number of groups is fixed. */
  readonly fixedCount: number;
}

export function tezSettings(conf: Settings): TezSettings {
  const settings: TezSettings = {
    slots: conf.get(TezKey.slots) === undefined ? undefined : conf.getInt(TezKey.slots, 0),
    waves: conf.getFloat(TezKey.waves, 1.7),
    minSize: conf.getSize(TezKey.minSize, 50 * MIB),
    maxSize: conf.getSize(TezKey.maxSize, 1024 * MIB),
    fixedCount: Math.max(0, conf.getInt(TezKey.count, 0)),
    byLength: conf.getBoolean(TezKey.byLength, true),
    byCount: conf.getBoolean(TezKey.byCount, false),
    rackReduction: conf.getFloat(TezKey.rackReduction, 0.75),
    nodeLocalOnly: conf.getBoolean(TezKey.nodeLocalOnly, false),
    repeatable: conf.getBoolean(TezKey.repeatable, true),
  };
  const { slots = 0, waves, minSize, maxSize, fixedCount, byLength, byCount } = settings;
  const refuseIf = (isWrong: boolean, key: string, problem: string, cure: string): void => {
    if (isWrong) throw badSetting(conf, key, problem, cure);
  };
  refuseIf(slots < 0, TezKey.slots, "is negative.", "Give the queue's free memory divided by a task's.");
  refuseIf(!(waves >= 0 && waves < Infinity), TezKey.waves, "is out of range.", "Give a number such as 1.7.");
  refuseIf(
    !byLength && !byCount,
    TezKey.byLength,
    `is false, and so is ${TezKey.byCount}.`,
    "Set one to true.",
  );
  refuseIf(fixedCount === 0 && minSize <= 0, TezKey.minSize, "must be 1 or more.", "Raise it.");
  refuseIf(
    fixedCount === 0 && minSize > maxSize,
    conf.get(TezKey.minSize) === undefined ? TezKey.maxSize : TezKey.minSize,
    `puts the least size of a group (${minSize}) above the greatest (${maxSize}), which Tez refuses.`,
    `Set both ${TezKey.minSize} and ${TezKey.maxSize}.`,
  );
  return settings;
}

/** How many groups Tez aims at, and why. */
export interface Aim {
  /** What the slots and waves ask for; 0 leaves it to the sizes. */
  readonly asked: number;
  readonly wanted: number;
  /** The key that settled `wanted`. */
  readonly key: string;
}

/** What the grouper is given. */
export interface Load {
  readonly splits: number;
  readonly weight: number;
  /** As on object stores, where Tez passes over its least size. */
  readonly isAllOnLocalhost: boolean;
}

export function askedTasks({ slots = 0, waves }: TezSettings): number {
  return timesFloat(slots, waves);
}

export function aimOf({ fixedCount, minSize, maxSize }: TezSettings, asked: number, load: Load): Aim {
  if (fixedCount > 0) return { asked, wanted: fixedCount, key: TezKey.count };
  const each = Math.floor(load.weight / (asked || load.splits));
  if (each > maxSize) return { asked, wanted: Math.floor(load.weight / maxSize) + 1, key: TezKey.maxSize };
  if (each < minSize && !load.isAllOnLocalhost) {
    return { asked, wanted: Math.floor(load.weight / minSize) + 1, key: TezKey.minSize };
  }
  return { asked, wanted: asked, key: TezKey.slots };
}

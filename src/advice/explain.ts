import type { Configuration } from "../config/configuration.js";
import type { Inventory } from "../inventory/inventory.js";
import { Key } from "../plan/keys.js";
import { PLANNERS } from "../plan/planners/planner-list.js";
import type { PlannerName, SkippedEntry, SplitPlan } from "../plan/split-plan.js";
import { analyse, type Analysis } from "./analysis.js";
import { fileGroups, type FileGroup } from "./file-groups.js";
import type { Finding } from "./finding.js";
import { isSetForThisJob, SIZING_KEYS } from "./findings/settings.js";
import { hotHosts, type HostLoad } from "./locality.js";
import { findingsOf } from "./plan-findings.js";

export interface ExplainedSetting {
  readonly key: string;
  /** Null when unset; likewise `source`. */
  readonly value: string | null;
  readonly source: string | null;
  /** Whether the planner reads the key at all. */
  readonly read: boolean;
}

export interface Spread {
  readonly mean: number;
  readonly largest: number;
}

/** Why a plan is what it is. Plain data: `explain --format json` prints it. */
export interface Explanation {
  readonly planner: PlannerName;
  readonly files: number;
  readonly bytes: number;
  readonly splits: number;
  readonly packed: boolean;
  readonly formula: readonly string[];
  readonly groups: readonly FileGroup[];
  readonly settings: readonly ExplainedSetting[];
  readonly skipped: readonly SkippedEntry[];
  readonly bytesPerTask: Spread;
  readonly filesPerTask: Spread;
  /** From 0 to 1; null where there is no real locality. */
  readonly localShare: number | null;
  readonly hosts: number;
  readonly hotHosts: readonly HostLoad[];
  readonly findings: readonly Finding[];
}

const READ_BY_ALL: readonly string[] = [
  Key.recursive,
  Key.ignoreSubdirs,
  Key.maxLocations,
  "io.compression.codecs",
];

/** Whether each key gave the input its block size. HDFS and most listings state each file's own. */
const BLOCK_SIZE_KEYS = new Map<string, (inventory: Inventory) => boolean>([
  ["dfs.blocksize", ({ notes }) => notes.some(({ code }) => code === "BLOCK_SIZE_FROM_SETTING")],
  ["fs.local.block.size", (inventory) => beginsOn(inventory, /^file:/)],
  ["fs.s3a.block.size", (inventory) => beginsOn(inventory, /^s3a?:/)],
]);

function beginsOn(inventory: Inventory, scheme: RegExp): boolean {
  return inventory.fileCount > 0 && scheme.test(inventory.path(0));
}

/** `conf` is the configuration that the plan was made with. */
export function explainPlan(plan: SplitPlan, conf: Configuration): Explanation {
  return explanationOf(analyse(plan, conf));
}

export function explanationOf(analysis: Analysis): Explanation {
  const { plan, tasks, locality } = analysis;
  const perTask = (total: number): number => total / Math.max(1, plan.count);
  return {
    planner: plan.planner,
    files: plan.inventory.fileCount,
    bytes: plan.inventory.totalBytes,
    splits: plan.count,
    packed: plan.packed,
    formula: analysis.sizing.formula,
    groups: fileGroups(analysis),
    settings: explainedSettings(analysis),
    skipped: plan.skipped,
    bytesPerTask: { mean: perTask(tasks.totalBytes), largest: tasks.largest },
    filesPerTask: { mean: perTask(tasks.totalFiles), largest: tasks.mostFiles },
    localShare: locality.real && tasks.totalBytes > 0 ? locality.localBytes / tasks.totalBytes : null,
    hosts: locality.hosts.length,
    hotHosts: hotHosts(locality),
    findings: findingsOf(analysis),
  };
}

function explainedSettings({ plan, conf }: Analysis): ExplainedSetting[] {
  const { keys, shownKeys } = PLANNERS[plan.planner];
  const chosen = [...SIZING_KEYS, ...READ_BY_ALL].filter((key) => conf.isSetByUser(key));
  const blockKeys = [...BLOCK_SIZE_KEYS.keys()];
  const applies = (key: string): boolean => BLOCK_SIZE_KEYS.get(key)?.(plan.inventory) ?? false;
  chosen.push(
    ...blockKeys.filter((key) => (applies(key) ? conf.isSetByUser(key) : isSetForThisJob(conf, key))),
  );
  return [...new Set([...shownKeys, ...chosen])].map((key) => ({
    key,
    value: conf.getMasked(key) ?? null,
    source: conf.getPropertySources(key).join(", ") || null,
    read: keys.includes(key) || READ_BY_ALL.includes(key) || applies(key),
  }));
}

import type { Configuration } from "../config/configuration.js";
import { Key } from "../plan/keys.js";
import { PLANNER_FACTS } from "../plan/planners/facts.js";
import type { PlannerName, SkippedEntry, SplitPlan } from "../plan/split-plan.js";
import { analyse, type Analysis } from "./analysis.js";
import { fileGroups, type FileGroup } from "./file-groups.js";
import type { Finding } from "./finding.js";
import { SIZING_KEYS } from "./findings/settings.js";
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

/** People expect these to matter, so each is shown even when it is unset and unread. */
const USUAL_SUSPECTS: readonly string[] = [Key.minSize, Key.maxSize, Key.maps];
const READ_BY_ALL: readonly string[] = [
  Key.recursive,
  Key.ignoreSubdirs,
  Key.maxLocations,
  "io.compression.codecs",
];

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
    filesPerTask: { mean: perTask(tasks.totalParts), largest: tasks.mostParts },
    localShare: locality.real && tasks.totalBytes > 0 ? locality.localBytes / tasks.totalBytes : null,
    hosts: locality.hosts.length,
    hotHosts: hotHosts(locality),
    findings: findingsOf(analysis),
  };
}

function explainedSettings({ plan, conf }: Analysis): ExplainedSetting[] {
  const { keys } = PLANNER_FACTS[plan.planner];
  const always = plan.planner === "spark" ? keys.slice(0, 3) : [...keys, ...USUAL_SUSPECTS];
  const chosen = [...SIZING_KEYS, ...READ_BY_ALL].filter((key) => conf.isSetByUser(key));
  return [...new Set([...always, ...chosen])].map((key) => ({
    key,
    value: conf.getMasked(key) ?? null,
    source: conf.getPropertySources(key).join(", ") || null,
    read: keys.includes(key) || READ_BY_ALL.includes(key),
  }));
}

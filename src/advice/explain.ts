import { blockSizeKeys } from "../config/block-size-keys.js";
import type { Configuration } from "../config/configuration.js";
import { Key } from "../core/config/keys.js";
import { knownSchemes } from "../config/store-traits.js";
import { directoriesOf, type DirectoryTable } from "../core/inventory/directories.js";
import type { Inventory } from "../core/inventory/inventory.js";
import { parsePath } from "../core/inventory/path-spelling.js";
import {
  ENGINE_DEFAULT,
  engineDefault,
  givenSettings,
  isSetForThisJob,
} from "../core/plan/planners/engine-settings.js";
import { unreadEngineSettings } from "../core/plan/planners/planner-list.js";
import type { Prediction } from "../core/plan/prediction.js";
import type { PlannerName, SkippedEntry, SplitPlan } from "../core/plan/split-plan.js";
import type { Pruning } from "../core/tables/scanned-table.js";
import { analyse, type Analysis } from "./analysis.js";
import type { SurveyedDirectory } from "./directory-figures.js";
import type { Finding } from "./finding.js";
import { SIZING_KEYS } from "./findings/setting-findings.js";
import { hotHosts, type HostLoad } from "./locality.js";
import { findingsOf } from "./plan-findings.js";
import { worstDirectories } from "./worst-directories.js";
import { tableFacts, type ExplainedTable } from "./table-facts.js";

/** A setting that the planner reads, with its value and where that came from. */
export interface ExplainedSetting {
  readonly key: string;
  /** Null when unset; likewise `source`. */
  readonly value: string | null;
  readonly source: string | null;
  /** Whether the planner reads the key at all. */
  readonly read: boolean;
}

/** The files whose splits one rule decided. */
export interface FileGroup {
  readonly rule: string;
  readonly files: number;
  readonly bytes: number;
  /** Splits, or parts of splits for a planner that packs. */
  readonly pieces: number;
  readonly largestFile: string;
}

/** The rows of the tasks whose files' layouts were all read. */
export interface RowSpread extends Spread {
  /** How many such tasks there are, and how many of them get no rows. */
  readonly tasks: number;
  readonly emptyTasks: number;
}

/** How a figure is spread over the tasks. */
export interface Spread {
  readonly mean: number;
  readonly largest: number;
}

/** Why a plan is what it is. Plain data: `explain --format json` prints it. */
export interface Explanation {
  readonly planner: PlannerName;
  /** Only for a planner that predicts Spark, Tez or Hive. */
  readonly prediction?: Prediction;
  /** Only if the files were taken from a table's log. */
  readonly table?: ExplainedTable;
  /** Only with a filter. */
  readonly pruning?: Pruning;
  readonly files: number;
  readonly bytes: number;
  readonly splits: number;
  readonly packed: boolean;
  readonly formula: readonly string[];
  readonly groups: readonly FileGroup[];
  readonly settings: readonly ExplainedSetting[];
  readonly skipped: readonly SkippedEntry[];
  /** By what tasks really read: whole row groups, stripes and sync blocks, where those are known. */
  readonly bytesPerTask: Spread;
  /** Null if no task's rows are known. */
  readonly rowsPerTask: RowSpread | null;
  readonly filesPerTask: Spread;
  /** From 0 to 1; null where there is no real locality. */
  readonly localShare: number | null;
  readonly hosts: number;
  readonly hotHosts: readonly HostLoad[];
  /** The few directories where compacting would save most for least, worst first. Their savings are estimates. */
  readonly directories: readonly SurveyedDirectory[];
  readonly findings: readonly Finding[];
}

const READ_BY_ALL: readonly string[] = [
  Key.recursive,
  Key.ignoreSubdirs,
  Key.maxLocations,
  Key.compressionCodecs,
];

/** Every store's key for the block size, and whether it gave the input its own. HDFS and most listings state each file's. */
function blockSizeSettings(inventory: Inventory, conf: Configuration): Map<string, boolean> {
  const { scheme, authority } = parsePath(inventory.fileCount > 0 ? inventory.path(0) : "");
  const { keys, keepsBlocks } = blockSizeKeys(scheme, authority, conf);
  const decisive = keepsBlocks ? undefined : keys.find((key) => conf.isSetByUser(key));
  const notes = inventory.notes.filter(({ code }) => code === "BLOCK_SIZE_FROM_SETTING");
  const all = [...knownSchemes().map(([, { blockSizeKey }]) => blockSizeKey), ...keys];
  return new Map(
    all.map((key) => [key, key === decisive || notes.some(({ message }) => message.includes(key))]),
  );
}

/** `conf` is the configuration that the plan was made with. */
export function explainPlan(plan: SplitPlan, conf: Configuration): Explanation {
  return explanationOf(analyse(plan, conf));
}

export function explanationOf(
  analysis: Analysis,
  directories: DirectoryTable = directoriesOf(analysis.plan.inventory),
): Explanation {
  const worst = worstDirectories(analysis, directories);
  const { plan, tasks, rows, locality } = analysis;
  const perTask = (total: number): number => total / Math.max(1, plan.count);
  return {
    planner: plan.planner,
    prediction: plan.prediction,
    ...tableFacts(plan),
    files: plan.inventory.fileCount,
    bytes: plan.inventory.totalBytes,
    splits: plan.count,
    packed: plan.packed,
    formula: analysis.sizing.formula,
    groups: fileGroups(analysis),
    settings: explainedSettings(analysis),
    // There may be millions, of which the text and the page show a few.
    get skipped() {
      return plan.skipped;
    },
    bytesPerTask: { mean: perTask(tasks.readBytes), largest: tasks.heaviest.bytes },
    rowsPerTask: rows?.tasks
      ? {
          mean: rows.total / rows.tasks,
          largest: rows.fullest.rows,
          tasks: rows.tasks,
          emptyTasks: rows.emptyTasks,
        }
      : null,
    filesPerTask: { mean: perTask(tasks.totalFiles), largest: tasks.mostFiles },
    localShare: locality.real && tasks.totalBytes > 0 ? locality.localBytes / tasks.totalBytes : null,
    hosts: locality.hosts.length,
    hotHosts: hotHosts(locality),
    directories: worst.directories,
    findings: findingsOf(analysis, worst.findings),
  };
}

/** Most pieces first. */
function fileGroups(analysis: Analysis): FileGroup[] {
  const { plan, lengths, pieces } = analysis;
  const ruleFor = ruleFinder(analysis);
  const groups: { rule: string; files: number; bytes: number; pieces: number; largest: number }[] = [];
  for (let file = 0; file < lengths.length; file++) {
    const rule = ruleFor(file);
    let at = 0;
    while (at < groups.length && groups[at].rule !== rule) at++;
    const group = (groups[at] ??= { rule, files: 0, bytes: 0, pieces: 0, largest: file });
    group.files++;
    group.bytes += lengths[file];
    group.pieces += pieces[file];
    if (lengths[file] > lengths[group.largest]) group.largest = file;
  }
  return groups
    .map(({ largest, ...group }) => ({ ...group, largestFile: plan.inventory.path(largest) }))
    .sort((a, b) => b.pieces - a.pieces);
}

/** Gives the words for the rule that decided a file's splits. Each wording is made once, not for each file. */
export function ruleFinder({
  plan,
  lengths,
  pieces,
  sizing,
  wholeFileCodec,
}: Analysis): (file: number) => string {
  const worded = (words: (subject: string) => string): ((subject: string) => string) => {
    const made: Record<string, string> = {};
    return (subject) => (made[subject] ??= words(subject));
  };
  const cutBy = worded((cause) => `cut by ${cause}`);
  const wholeFor = worded((codec) => `whole: ${codec} cannot be split`);
  const { wholeFileCause } = plan.descriptor.advice;
  const keptWhole = `whole: ${wholeFileCause}`;
  return (file) => {
    if (lengths[file] === 0) return "empty";
    const blockSize = plan.inventory.blockSize(file);
    if (pieces[file] > 1) return plan.packed ? "packed in parts" : cutBy(sizing.decidedBy(blockSize));
    const codec = wholeFileCodec(file);
    if (codec !== undefined) return wholeFor(codec.name);
    if (wholeFileCause !== undefined && !plan.inventory.fact("splittable", file)) return keptWhole;
    if (plan.packed) return "packed whole";
    return lengths[file] > sizing.sizeFor(blockSize)
      ? "whole: within 10% of a split"
      : "whole: fits in one split";
  };
}

function explainedSettings({ plan, conf }: Analysis): ExplainedSetting[] {
  const { keys, shownKeys, model } = plan.descriptor;
  const fallback = (key: string): string | undefined => engineDefault(plan.descriptor, conf, key);
  const modelled = givenSettings(conf, model?.settings ?? []).map(({ key }) => key);
  const unread = unreadEngineSettings(plan.descriptor, { ...plan, conf, observer: {} }).map(({ key }) => key);
  const chosen = [...SIZING_KEYS, ...READ_BY_ALL, ...modelled].filter((key) => conf.isSetByUser(key));
  const blockSettings = blockSizeSettings(plan.inventory, conf);
  const blockKeys = [...blockSettings.keys()];
  const applies = (key: string): boolean => blockSettings.get(key) ?? false;
  chosen.push(
    ...blockKeys.filter((key) => (applies(key) ? conf.isSetByUser(key) : isSetForThisJob(conf, key))),
  );
  return [...new Set([...shownKeys, ...chosen])].map((key) => ({
    key,
    value: fallback(key) ?? conf.getMasked(key) ?? null,
    source: fallback(key) === undefined ? conf.getPropertySources(key).join(", ") || null : ENGINE_DEFAULT,
    read: ([...keys, ...READ_BY_ALL, ...modelled].includes(key) && !unread.includes(key)) || applies(key),
  }));
}

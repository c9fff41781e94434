// Findings are written one by one, but their cures are pasted together. This file holds the cures that change the
// size or the planner, and the rule that lets only one such change stand in a report.
import { Configuration } from "../config/configuration.js";
import { mayHideTables } from "../core/plan/managed-tables.js";
import { PLANNERS } from "../core/plan/planners/planner-list.js";
import type { SplitPlan } from "../core/plan/split-plan.js";
import { confusesHadoop } from "../records/delimiter.js";
import { recordFormat } from "../records/read-records.js";
import { SplitwrightError } from "../core/support/errors.js";
import { TABLE_FORMATS } from "../core/tables/formats.js";
import { tableOf } from "../core/tables/scanned-table.js";
import { sortFindings, type Finding } from "./finding.js";

// Round figures for ranking findings against each other, in seconds of one task's slot. They measure no cluster.
export const FILE_OPEN_SECONDS = 0.02;
/** How many tasks are taken to run at once. */
const SLOTS = 100;

/** MapReduce starts a container for each task. Other engines hand it to a process that is running already. */
export function taskStartSeconds({ planner }: Pick<SplitPlan, "planner">): number {
  return PLANNERS[planner].inputFormat === undefined ? 0.05 : 2;
}

export function readingSeconds(bytes: number): number {
  return bytes / (50 * 2 ** 20);
}

/** While one task reads these bytes and opens these files more than the others, every slot waits. */
export function waitingSeconds(bytes: number, files: number = 0): number {
  return SLOTS * (readingSeconds(Math.max(0, bytes)) + files * FILE_OPEN_SECONDS);
}

/** Below this, starting a task takes longer than reading its input. */
export const TINY_TASK_BYTES = 8 * 2 ** 20;
/** A good size for a task when nothing suggests another. */
export const USUAL_TASK_BYTES = 128 * 2 ** 20;
/** Fewer tiny tasks than this start in one wave on any cluster. */
export const MANY_TASKS = 32;

export const COMPACT_CURE =
  "Compact the small files: `splitwright survey --format sql` on the same input prints the statements.";
export const UNPACK_CURE = "Decompress the files, compress them with bzip2, or write more and smaller ones.";

/** A finding before its cure has been weighed against the others. */
export interface DraftFinding extends Finding {
  /** The split size that its options aim at. NaN if they bear on the size in some other way. */
  readonly size?: number;
  /** Set where the options give the user what they had asked for, which goes before any advice of ours. */
  readonly isAskedFor?: boolean;
  /** The cure in words alone, for where the options must be left out. */
  readonly otherwise?: string;
  /** Set where the cure is to delete, rename or rewrite the files of `paths`. */
  readonly changesFiles?: boolean;
}

export type Cure = Pick<
  DraftFinding,
  "cure" | "planner" | "settings" | "size" | "otherwise" | "changesFiles"
>;

/** Whether the plan's tasks are sized in lines, so that their bytes say nothing about their work. */
export function countsLines({ planner }: SplitPlan): boolean {
  return PLANNERS[planner].sizedBy === "lines";
}

/** The cure that is another size under the same planner. */
export function resized(
  { plan, conf }: Pick<CureContext, "plan" | "conf">,
  size: number,
  cure: string,
): Cure {
  const { descriptor, inventory, footers } = plan;
  return {
    cure,
    size,
    settings: descriptor.settingsForSize(size, inventory.totalBytes, { conf, inventory, footers }),
  };
}

/** The cure that is a change to the balanced planner. `purpose` begins a sentence. */
export function repacked(size: number, purpose: string): Cure {
  return {
    cure: `${purpose}, pack the input, unless the mapper asks for the name of its input file:`,
    size,
    planner: "balanced",
    settings: PLANNERS.balanced.settingsForSize(size, 0),
  };
}

export interface CureContext {
  readonly plan: SplitPlan;
  readonly conf: Configuration;
  /** The most tasks that Hadoop's limits allow this job. */
  readonly mostTasks: number;
  readonly boundToSplits?: string;
}

/** The findings, worst first, with cures that can all be pasted at once and that break nothing. */
export function withAgreedCures(drafts: readonly DraftFinding[], context: CureContext): Finding[] {
  const sorted: readonly DraftFinding[] = sortFindings(drafts);
  const sizing = sorted.filter(({ size }) => size !== undefined);
  const cures = new Map<DraftFinding, Cure>();
  let chosen: DraftFinding | undefined;
  for (const draft of sizing.toSorted((a, b) => Number(b.isAskedFor ?? 0) - Number(a.isAskedFor ?? 0))) {
    const harm = harmOf(draft, context);
    if (harm !== undefined) cures.set(draft, { cure: `${harm} ${draft.otherwise ?? ""}`.trimEnd() });
    else if (chosen === undefined) chosen = draft;
    else cures.set(draft, cureBeside(chosen, draft));
  }
  return sorted.map((draft) => {
    const { size, isAskedFor, otherwise, changesFiles, ...finding } = draft;
    const { cure, planner, settings, ...facts } = finding;
    const agreed = cures.get(draft) ?? draft;
    const words = changesFiles ? harmless(agreed.cure, facts.paths ?? [], context.plan) : agreed.cure;
    const keepsOptions = words.endsWith(agreed.cure);
    return {
      ...facts,
      cure: words,
      ...(keepsOptions && agreed.planner && { planner: agreed.planner }),
      ...(keepsOptions && agreed.settings && { settings: agreed.settings }),
    };
  });
}

/** A table's log names its files, so to change one by hand breaks the table. `paths` are some of those to change. */
export function harmless(
  cure: string,
  paths: readonly string[],
  { managedTables, inventory }: SplitPlan,
): string {
  const scanned = tableOf(inventory);
  const format = scanned
    ? TABLE_FORMATS[scanned.format]
    : managedTables.find(({ path }) => paths.some((own) => own.startsWith(`${path}/`)))?.format;
  const caution = "must not be changed by hand. Have the table's engine rewrite them.";
  if (format) return `The files of ${format.kind} ${caution}`;
  if (managedTables.length > 0) {
    const [{ path, format }] = managedTables;
    return `The files of ${format.kind}, such as ${path}, ${caution} For the others: ${cure}`;
  }
  return mayHideTables(inventory)
    ? `This input may hide Delta or Hudi tables, whose files ${caution} For the others: ${cure}`
    : cure;
}

function cureBeside(chosen: DraftFinding, draft: DraftFinding): Cure {
  // Two keys that are merely spelled right, or one change that two findings ask for.
  if (draft.planner === chosen.planner && Object.is(draft.size, chosen.size)) return draft;
  if (draft.planner !== undefined && draft.planner === chosen.planner) {
    return { ...chosen, cure: `The options for ${chosen.code} help here too:` };
  }
  if (draft.isAskedFor && draft.otherwise !== undefined) return { cure: draft.otherwise };
  return { cure: `Apply the cure for ${chosen.code} first, and then look again.` };
}

/** Why a cure's options must not be offered, if they would change the records or stop the job. */
function harmOf(
  draft: DraftFinding,
  { plan, conf, mostTasks, boundToSplits }: CureContext,
): string | undefined {
  if (boundToSplits !== undefined) return boundToSplits;
  const { delimiter } = recordFormat(conf);
  if (delimiter !== undefined && confusesHadoop(delimiter)) {
    return "Choose another record delimiter first: with this one, other splits can give other records.";
  }
  const cured = new Configuration(conf);
  for (const [key, value] of Object.entries(draft.settings ?? {})) cured.set(key, value, "the cure");
  const planner = draft.planner === undefined ? plan.descriptor : PLANNERS[draft.planner];
  try {
    planner.sizing(plan, cured);
  } catch (error) {
    if (!(error instanceof SplitwrightError)) throw error;
    return `Another setting stands in the way of the cure: ${error.problem}`;
  }
  const { totalBytes, fileCount } = plan.inventory;
  const full = totalBytes / (draft.size ?? NaN);
  // A packer leaves some room in its tasks, and any other planner leaves a short task at the end of each file.
  const tasks = planner.inputFormat?.cuts === "packs" ? 1.25 * full + fileCount / 128 + 1 : full + fileCount;
  const mayGrow = draft.planner !== undefined || full > plan.count - fileCount;
  if (mayGrow && tasks > Math.max(mostTasks, plan.count)) {
    return "The size that would cure this may give more tasks than Hadoop's limits allow this job.";
  }
  return undefined;
}

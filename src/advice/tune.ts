import { Configuration } from "../config/configuration.js";
import { Stores } from "../fs/stores.js";
import { chosenPlanner, listInput, planListed, type PlanOptions } from "../plan/plan-splits.js";
import type { Planner } from "../plan/planner.js";
import { DEFAULT_PLANNER, PLANNERS } from "../plan/planners/planner-list.js";
import type { PlannerName, SplitPlan } from "../plan/split-plan.js";
import { codeOf, SplitwrightError } from "../support/errors.js";
import { formatBytes, formatCount, plural } from "../support/format.js";
import { analyse, type Analysis } from "./analysis.js";
import { UNPACK_CURE } from "./cures.js";
import { FileSet } from "./file-set.js";
import type { Finding } from "./finding.js";
import { oversizeWholeFiles } from "./findings/file-findings.js";
import { findingsOf } from "./plan-findings.js";
import { searchSizes, TOLERANCE, UNBOUNDED_SIZE, type Trial } from "./size-search.js";

/** A number of map tasks, or the bytes of one. */
export type TuneTarget = { readonly maps: number } | { readonly splitSize: number };

export interface Tuning {
  readonly settings: Readonly<Record<string, string>>;
  /** How many splits the settings give. */
  readonly splits: number;
  /** False if the settings are only the nearest; a finding then says what is in the way. */
  readonly reached: boolean;
  readonly planner: PlannerName;
  /** The errors and warnings of the tuned plan. */
  readonly findings: readonly Finding[];
}

/** How planners refuse a size for being too small, once the largest has been planned. */
const TOO_SMALL = ["TOO_MANY_SPLITS", "BAD_CONF_VALUE", "OUT_OF_MEMORY"];

/** Lists the input once, and plans it again and again until the target is met. */
export async function tuneSplits(target: TuneTarget, options: PlanOptions = {}): Promise<Tuning> {
  const { planner = DEFAULT_PLANNER, onWarning, onTrace } = options;
  checkTarget(target, planner, chosenPlanner(options));
  const conf = options.conf ?? new Configuration({ onWarning, onTrace });
  const stores = new Stores(conf, options, options.fileSystems);
  try {
    const listed = await listInput({ ...options, conf }, stores);
    const { totalBytes } = listed.inventory;
    let plans = 0;
    const planAt = async <T>(size: number, look: (plan: SplitPlan, conf: Configuration) => T): Promise<T> => {
      const tuned = new Configuration(conf);
      for (const [key, value] of Object.entries(PLANNERS[planner].settingsForSize(size, totalBytes)))
        tuned.set(key, value, "tune");
      options.onProgress?.({ step: "tuning", done: ++plans, unit: "plans" });
      // Planning never waits, and Ctrl-C needs a turn of the event loop.
      await new Promise(setImmediate);
      const quietly = { ...options, conf: tuned, onWarning: undefined };
      const plan = await planListed(listed, quietly, options.inventory === undefined ? stores : undefined);
      try {
        return look(plan, tuned);
      } finally {
        plan.release();
      }
    };
    const conclude = (size: number, obstacle: (analysis: Analysis) => Finding | undefined): Promise<Tuning> =>
      planAt(size, (plan, tuned) => {
        const analysis = analyse(plan, tuned);
        const blocked = obstacle(analysis);
        const settings = PLANNERS[planner].settingsForSize(size, totalBytes);
        const others = findingsOf(analysis)
          .filter(({ code, severity }) => severity !== "info" && !isSaid(code, blocked))
          .map((finding) => keepingTarget(finding, settings));
        return {
          settings,
          splits: plan.count,
          reached: !blocked,
          planner,
          findings: blocked ? [blocked, ...others] : others,
        };
      });

    if ("splitSize" in target) return await conclude(target.splitSize, sizeObstacle);
    const { count: fewest, packed } = await planAt(UNBOUNDED_SIZE, (plan) => plan);
    const countAt = (size: number): Promise<number> =>
      planAt(size, ({ count }) => count).catch((error: unknown) => {
        if (TOO_SMALL.includes(codeOf(error) ?? "")) return Infinity;
        throw error;
      });
    const aim = Math.max(target.maps, fewest);
    const trials = await searchSizes(countAt, aim, totalBytes / aim, packed);
    return await conclude(trials[0].size, (analysis) => countObstacle(analysis, target.maps, fewest, trials));
  } finally {
    await stores.close();
  }
}

/** Unread keys are what the user is tuning to be rid of, and an obstacle names unsplittable files itself. */
function isSaid(code: string, obstacle: Finding | undefined): boolean {
  return code === "UNREAD_SETTING" || (code === "UNSPLITTABLE_FILES" && obstacle !== undefined);
}

/** A line that sets the size again would undo the tuning, so it gives way to words. */
function keepingTarget(finding: Finding, tuned: Tuning["settings"]): Finding {
  const { planner, settings = {}, ...rest } = finding;
  if (planner === undefined && !Object.keys(settings).some((key) => key in tuned)) return finding;
  if (finding.code === "AMBIGUOUS_DELIMITER") return { ...rest, cure: "Choose another delimiter." };
  const isTooSmall = finding.code === "TINY_TASKS" && planner === undefined;
  return {
    ...rest,
    cure: isTooSmall ? "Aim at fewer, larger tasks." : "Tune with --planner balanced instead.",
  };
}

function checkTarget(target: TuneTarget, planner: PlannerName, { sizedBy }: Planner): void {
  const [what, value] =
    "maps" in target ? ["a number of maps", target.maps] : ["a split size", target.splitSize];
  if (!Number.isSafeInteger(value) || value < 1) {
    throw new SplitwrightError("BAD_OPTION", `cannot tune for ${what} of ${value}.`, {
      cure: "Give a whole number from 1 up.",
    });
  }
  if ("splitSize" in target && sizedBy !== "bytes") {
    throw new SplitwrightError("BAD_OPTION", `the ${planner} planner counts ${sizedBy}, not bytes.`, {
      cure: "Tune for a number of maps.",
    });
  }
}

function unreachable(message: string, cure: string): Finding {
  return { code: "TARGET_UNREACHABLE", severity: "warning", message, cure };
}

const PACK_CURE = "Use --planner balanced, which packs small files and parts of large ones into tasks.";

function sizeObstacle(analysis: Analysis): Finding | undefined {
  const { plan, sizing, tasks } = analysis;
  const size = sizing.sizeFor(0);
  const whole = oversizeWholeFiles(analysis);
  if (whole.count > 0) {
    return unreachable(
      `splits of ${formatBytes(size)} cannot be reached for files that are unsplittable: ${whole}.`,
      UNPACK_CURE,
    );
  }
  const small = FileSet.where(plan.inventory, (file) => plan.inventory.length(file) < size / 2);
  if (plan.packed || small.count < 2 || tasks.totalBytes / plan.count >= size / 2) return undefined;
  return unreachable(
    `splits of ${formatBytes(size)} cannot be reached: the ${plan.planner} planner never joins files, and these are smaller: ${small}.`,
    PACK_CURE,
  );
}

function countObstacle(
  analysis: Analysis,
  maps: number,
  fewest: number,
  trials: readonly Trial[],
): Finding | undefined {
  const { plan, wholeFileCodec, pieces } = analysis;
  const { inventory } = plan;
  if (Math.abs(plan.count - maps) <= maps * TOLERANCE) return undefined;
  const lead = `${plural(maps, "task")} cannot be reached`;
  if (maps < fewest) {
    const files = FileSet.where(inventory, (file) => pieces[file] > 0);
    return unreachable(
      `${lead}: the fewest is ${formatCount(fewest)}, since the ${plan.planner} planner keeps these apart: ${files}.`,
      plan.packed ? "Lower or unset the minimum sizes per node and per rack." : PACK_CURE,
    );
  }
  const beyond = trials.find(({ splits }) => splits !== Infinity && splits > maps !== plan.count > maps);
  if (beyond !== undefined) {
    const [below, above] = [plan.count, beyond.splits].sort((a, b) => a - b).map(formatCount);
    return unreachable(
      `${lead}: the count steps from ${below} to ${above}, because files or blocks of like size all gain a split at once.`,
      PLANNERS[plan.planner].advice.hasFineSteps
        ? "Take the nearest count."
        : "Take the nearest count, or use --planner balanced, whose steps are finer.",
    );
  }
  const whole = FileSet.where(inventory, (file) => wholeFileCodec(file) !== undefined);
  const most = `${lead}: the most is ${formatCount(plan.count)}`;
  return whole.count > 0
    ? unreachable(`${most}, since these files are unsplittable: ${whole}.`, UNPACK_CURE)
    : unreachable(
        `${most}, for ${formatBytes(inventory.totalBytes)} in ${plural(inventory.fileCount, "file")}.`,
        "Ask for fewer.",
      );
}

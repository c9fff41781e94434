// What keeps `tune` from its target.
import { SparkKey } from "../../core/plan/planners/spark/spark-keys.js";
import { sparkSettings } from "../../core/plan/planners/spark/spark-settings.js";
import { formatBytes, formatCount, plural } from "../../core/support/format.js";
import { FORMAT_WORDS } from "../../core/units/file-units.js";
import type { Analysis } from "../analysis.js";
import { COMPACT_CURE, harmless, MANY_TASKS, UNPACK_CURE } from "../cures.js";
import { FileSet } from "../file-set.js";
import type { Finding } from "../finding.js";
import { TOLERANCE, type Trial } from "../size-search.js";
import { oversizeWholeFiles } from "./file-findings.js";
import { mayPack } from "./task-findings.js";

export const SEVERAL_FILES =
  "A task then reads several files, so keep your planner if the mapper asks for the name of its input file.";

function unreachable(message: string, cure: string): Finding {
  return { code: "TARGET_UNREACHABLE", severity: "warning", message, cure };
}

/** A cure that is to rewrite `files`. */
function byHand(cure: string, files: readonly number[], plan: Analysis["plan"]): string {
  return harmless(
    cure,
    files.map((file) => plan.inventory.path(file)),
    plan,
  );
}

function packCure(analysis: Analysis): string {
  return mayPack(analysis)
    ? `Use --planner balanced, which packs small files. ${SEVERAL_FILES}`
    : COMPACT_CURE;
}

/** What the units of a file are called. */
function unitOf({ formatOf }: Analysis, file: number): string {
  return FORMAT_WORDS[formatOf(file) ?? "parquet"].unit;
}

export function sizeObstacle(analysis: Analysis, size: number): Finding | undefined {
  const { plan, tasks, lengths } = analysis;
  const lead = `splits of ${formatBytes(size)} cannot be reached`;
  const whole = oversizeWholeFiles(analysis);
  if (whole.count > 0)
    return unreachable(
      `${lead} for files that are unsplittable: ${whole}.`,
      byHand(UNPACK_CURE, whole.largest, plan),
    );
  const { file, unitBytes } = tasks.heaviest;
  if (unitBytes > 1.1 * size) {
    const unit = unitOf(analysis, file);
    return unreachable(
      `${lead}: one task reads a whole ${unit} of ${formatBytes(unitBytes)}, in ${plan.inventory.path(file)}.`,
      byHand(`Rewrite such files with smaller ${unit}s, or aim at a larger size.`, [file], plan),
    );
  }
  const mean = tasks.totalBytes / plan.count;
  if (mean > 2 * size) {
    return unreachable(
      `${lead}: the ${plan.planner} planner's other settings leave a task ${formatBytes(mean)} on average.`,
      "`splitwright explain` shows what decides the size.",
    );
  }
  if (plan.packed || mean >= size / 2) return undefined;
  const small = FileSet.where(plan.inventory, (row) => lengths[row] < size / 2);
  if (small.count < 2) return undefined;
  return unreachable(
    `${lead}: the ${plan.planner} planner never joins files, and these are smaller: ${small}.`,
    packCure(analysis),
  );
}

/** Spark charges for each file that it opens. Where that outweighs their bytes, sizes mean less than they say. */
export function openCostNote({ plan: { descriptor, inventory }, conf }: Analysis): Finding | undefined {
  if (!descriptor.keys.includes(SparkKey.openCost) || inventory.fileCount < MANY_TASKS) return undefined;
  const { totalBytes, fileCount } = inventory;
  const { openCost, totalCost } = sparkSettings(conf, inventory);
  if (totalCost <= 2 * totalBytes) return undefined;
  const lower = 2 ** Math.floor(Math.log2(Math.max(1, totalBytes / fileCount)));
  return {
    code: "SIZED_BY_OPEN_COST",
    severity: "info",
    message: `Spark adds ${formatBytes(openCost)} for each file that it opens, so to it these ${formatBytes(totalBytes)} weigh ${formatBytes(totalCost)}. Tune again once the files are compacted.`,
    cure: `To let more small files share a partition, tune with \`--conf ${SparkKey.openCost}=${lower}\`.`,
    figures: { bytes: totalBytes, weighedBytes: totalCost },
  };
}

/** The count may be met by tasks that have bytes and find no row in them. */
export function idleObstacle(analysis: Analysis, maps: number): Finding | undefined {
  const { plan, rows, units } = analysis;
  if (rows === undefined || plan.count - rows.emptyTasks >= Math.min(maps, plan.count) * (1 - TOLERANCE)) {
    return undefined;
  }
  const files = FileSet.where(plan.inventory, (file) => rows.leavesEmpty[file] === 1);
  const unit = unitOf(analysis, files.largest[0]);
  const busy = `${units?.isSample ? "at most " : ""}${formatCount(plan.count - rows.emptyTasks)}`;
  return unreachable(
    `${plural(maps, "task")} cannot be kept at work: of ${formatCount(plan.count)}, ${busy} would get rows, since each ${unit} is read whole by one task: ${files}.`,
    byHand(`Rewrite such files with more and smaller ${unit}s.`, files.largest, plan),
  );
}

/** `fewest` is the count at the largest size, and `trials` are the sizes that were tried, nearest first. */
export function countObstacle(
  analysis: Analysis,
  maps: number,
  fewest: number,
  trials: readonly Trial[],
): Finding | undefined {
  const { plan, wholeFileCodec, pieces } = analysis;
  const { inventory } = plan;
  if (Math.abs(plan.count - maps) <= maps * TOLERANCE) return undefined;
  const { hasFineSteps, fewerTasksCure } = plan.descriptor.advice;
  const lead = `${plural(maps, "task")} cannot be reached`;
  if (maps < fewest) {
    const files = FileSet.where(inventory, (file) => pieces[file] > 0);
    return unreachable(
      `${lead}: the fewest is ${formatCount(fewest)}, since the ${plan.planner} planner keeps these apart: ${files}.`,
      fewerTasksCure ?? (plan.packed ? "Take the nearest count." : packCure(analysis)),
    );
  }
  const beyond = trials.find(({ splits }) => splits !== Infinity && splits > maps !== plan.count > maps);
  if (beyond !== undefined) {
    const [below, above] = [plan.count, beyond.splits].sort((a, b) => a - b).map(formatCount);
    return unreachable(
      `${lead}: the count steps from ${below} to ${above}, because files or blocks of like size all gain a split at once.`,
      hasFineSteps || !mayPack(analysis)
        ? "Take the nearest count."
        : `Take the nearest count, or use --planner balanced, whose steps are finer. ${SEVERAL_FILES}`,
    );
  }
  const whole = FileSet.where(inventory, (file) => wholeFileCodec(file) !== undefined);
  const most = `${lead}: the most is ${formatCount(plan.count)}`;
  return whole.count > 0
    ? unreachable(
        `${most}, since these files are unsplittable: ${whole}.`,
        byHand(UNPACK_CURE, whole.largest, plan),
      )
    : unreachable(
        `${most}, for ${formatBytes(inventory.totalBytes)} in ${plural(inventory.fileCount, "file")}.`,
        "Ask for fewer.",
      );
}

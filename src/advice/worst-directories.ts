// The directories that `explain` names. An explanation is made without waiting, so it works out the tasks after
// compaction by arithmetic, where a survey plans them.
import { NONE, type DirectoryTable } from "../core/inventory/directories.js";
import { blockSizes } from "../core/plan/planners/planner-parts.js";
import { SparkKey } from "../core/plan/planners/spark/spark-keys.js";
import { sparkSettings, splitSizeOf } from "../core/plan/planners/spark/spark-settings.js";
import type { Analysis } from "./analysis.js";
import { DirectoryFigures, DirectoryRows, TaskCounts, type SurveyedDirectory } from "./directory-figures.js";
import type { Finding } from "./finding.js";
import { smallBelow, USUAL_FILE_BYTES } from "./small-files.js";

const WORST_DIRECTORIES = 3;
/** The last split of a file may run this much over the split size. */
const SLOP = 1.1;
/** A packer cannot be counted on to fill its tasks further than this, whatever the files are. */
const WELL_FILLED = 0.9;

export function worstDirectories(
  analysis: Analysis,
  directories: DirectoryTable,
): { directories: SurveyedDirectory[]; findings: Finding[] } {
  const { plan, lengths, units } = analysis;
  const directoryOf = new Int32Array(directories.ofFiles());
  const listed = { inventory: plan.inventory, directories, directoryOf, units };
  const figures = new DirectoryFigures(listed, smallBelow(USUAL_FILE_BYTES));
  figures.addFiles(lengths, directoryOf);
  countTasks(figures.now, analysis, directoryOf);
  const offLimits = offLimitsIn(directories, analysis);
  estimateCompacted(
    figures,
    analysis,
    (directory) => figures.smallFiles[directory] > 1 && !offLimits[directory],
  );
  const rows = new DirectoryRows(figures);
  return {
    directories: [...rows.describe(rows.worthCompacting(WORST_DIRECTORIES))],
    findings: figures.crowdFindings((directory) => offLimits[directory] === 1),
  };
}

/** By directory: 1 in a table whose dead files the plan counts, so that nothing can be said of its live ones. */
function offLimitsIn(directories: DirectoryTable, { plan }: Analysis): Uint8Array {
  const marks = new Uint8Array(directories.count);
  for (const { path } of plan.managedTables) marks[directories.find(path)] = 1;
  for (let directory = 0; directory < marks.length; directory++) {
    const parent = directories.parent(directory);
    if (parent !== NONE && marks[parent]) marks[directory] = 1;
  }
  return marks;
}

/** Spark takes its size from the number of files too. Undefined under any other planner. */
function sparkSizeWithout(
  files: number,
  { plan: { descriptor, inventory }, conf }: Analysis,
): number | undefined {
  if (!descriptor.keys.includes(SparkKey.openCost)) return undefined;
  const spark = sparkSettings(conf, inventory);
  return (
    splitSizeOf({ ...spark, totalCost: spark.totalCost - files * spark.openCost }, spark.cores) || undefined
  );
}

function estimateCompacted(
  figures: DirectoryFigures,
  analysis: Analysis,
  isCompacted: (directory: number) => boolean,
): void {
  const { smallFiles, smallBytes, bytes, bytesToRewrite, now, compacted } = figures;
  const { plan, sizing } = analysis;
  compacted.tasks.set(now.tasks);
  compacted.shares.set(now.shares);
  // With no cap, it is the hosts that decide the tasks, and not the files.
  if (sizing.cap === Infinity) return;
  const newFiles = smallBytes.map((size, at) =>
    isCompacted(at) ? Math.ceil(size / USUAL_FILE_BYTES) || 1 : 0,
  );
  const fewer = newFiles.reduce((sum, count, at) => (count > 0 ? sum + smallFiles[at] - count : sum), 0);
  const blockSize = blockSizes(plan.inventory).commonest;
  const size = sparkSizeWithout(fewer, analysis) ?? (sizing.filledTo ?? sizing.sizeFor)(blockSize);
  const hasLargeFiles = newFiles.some((count, at) => count > 0 && bytes[at] > smallBytes[at]);
  const kept = hasLargeFiles ? tasksOfLargeFiles(figures, analysis) : undefined;
  newFiles.forEach((count, directory) => {
    if (count === 0) return;
    const splits = smallBytes[directory] / count / size;
    const added = count * (plan.packed ? splits : splits > SLOP ? Math.ceil(splits - SLOP) + 1 : 1);
    const smallShares = now.shares[directory] - (kept?.shares[directory] ?? 0);
    if (plan.packed && added >= WELL_FILLED * smallShares) return;
    // The large files stay, and pack no better than they do now.
    const least = plan.packed ? (bytes[directory] - smallBytes[directory]) / size : 0;
    compacted.shares[directory] = Math.max(least, kept?.shares[directory] ?? 0) + added;
    compacted.tasks[directory] = Math.ceil(Math.max(least, kept?.tasks[directory] ?? 0) + added) || 1;
    bytesToRewrite[directory] = smallBytes[directory];
  });
}

/** By directory: the tasks that read the files which a compaction leaves alone. */
function tasksOfLargeFiles(
  { listed: { directoryOf, directories }, smallBelow }: DirectoryFigures,
  analysis: Analysis,
): TaskCounts {
  // The small files count in a spare row.
  const spare = directories.count;
  const counts = new TaskCounts(new Int32Array(spare + 1).map((_, row) => row));
  const rowOfFile = directoryOf.map((directory, file) =>
    analysis.lengths[file] < smallBelow ? spare : directory,
  );
  countTasks(counts, analysis, rowOfFile);
  return counts;
}

function countTasks(counts: TaskCounts, { plan, pieces }: Analysis, directoryOf: Int32Array): void {
  if (plan.packed) return counts.add(plan, directoryOf);
  for (let file = 0; file < pieces.length; file++) counts.tasks[directoryOf[file]] += pieces[file];
  counts.shares.set(counts.tasks);
}

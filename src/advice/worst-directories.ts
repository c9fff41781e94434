// The directories that `explain` names. An explanation is made without waiting, so it works out the tasks after
// compaction by arithmetic, where a survey plans them.
import { NONE, type DirectoryTable } from "../core/inventory/directories.js";
import { blockSizes } from "../core/plan/planners/planner-parts.js";
import { SparkKey } from "../core/plan/planners/spark/spark-keys.js";
import { sparkSettings, splitSizeOf } from "../core/plan/planners/spark/spark-settings.js";
import type { Analysis } from "./analysis.js";
import { DirectoryFigures, DirectoryRows, type SurveyedDirectory } from "./directory-figures.js";
import type { Finding } from "./finding.js";
import { smallBelow, USUAL_FILE_BYTES } from "./small-files.js";

const WORST_DIRECTORIES = 3;
/** The last split of a file may run this much over the split size. */
const SLOP = 1.1;

export function worstDirectories(
  analysis: Analysis,
  directories: DirectoryTable,
): { directories: SurveyedDirectory[]; findings: Finding[] } {
  const { plan, lengths, pieces, units } = analysis;
  const directoryOf = new Int32Array(directories.ofFiles());
  const listed = { inventory: plan.inventory, directories, directoryOf, units };
  const figures = new DirectoryFigures(listed, smallBelow(USUAL_FILE_BYTES));
  const { now } = figures;
  figures.addFiles(lengths, directoryOf);
  if (plan.packed) now.add(plan, directoryOf);
  else {
    for (let file = 0; file < pieces.length; file++) now.tasks[directoryOf[file]] += pieces[file];
    now.shares.set(now.tasks);
  }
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
  { smallFiles, smallBytes, bytes, bytesToRewrite, now, compacted, listed, smallBelow }: DirectoryFigures,
  analysis: Analysis,
  isCompacted: (directory: number) => boolean,
): void {
  const { plan, sizing, lengths, pieces } = analysis;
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
  const keptTasks = new Float64Array(bytes.length);
  for (let file = 0; !plan.packed && file < lengths.length; file++) {
    if (lengths[file] >= smallBelow) keptTasks[listed.directoryOf[file]] += pieces[file];
  }
  newFiles.forEach((count, directory) => {
    if (count === 0) return;
    const splits = smallBytes[directory] / count / size;
    const tasks = plan.packed
      ? bytes[directory] / size
      : keptTasks[directory] + count * (splits > SLOP ? Math.ceil(splits - SLOP) + 1 : 1);
    compacted.shares[directory] = tasks;
    compacted.tasks[directory] = Math.ceil(tasks) || 1;
    bytesToRewrite[directory] = smallBytes[directory];
  });
}

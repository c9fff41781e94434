// Findings from the layouts of Parquet, ORC, Avro and SequenceFiles, and about the layouts that are not known.
import { Key } from "../../core/config/keys.js";
import { formatBytes, formatCount, plural, times } from "../../core/support/format.js";
import {
  FORMAT_WORDS,
  LAYOUT_FAULTS,
  type LayoutFault,
  type FileFormat,
} from "../../core/units/file-units.js";
import type { UnitTable } from "../../core/units/unit-table.js";
import type { Analysis, RowFigures, TaskLoad } from "../analysis.js";
import {
  resized,
  taskStartSeconds,
  TINY_TASK_BYTES,
  USUAL_TASK_BYTES,
  waitingSeconds,
  type Cure,
  type DraftFinding,
} from "../cures.js";
import { FileSet } from "../file-set.js";

/** A task is a straggler from this many times the mean. */
export const SKEW = 3;

/** The setting by which each format's writer makes smaller units. */
const UNIT_SIZE_KEYS: Readonly<Record<FileFormat, string>> = {
  parquet: "parquet.block.size",
  orc: "orc.stripe.size",
  avro: "avro.mapred.sync.interval",
  sequence: Key.sequenceFileCompressBlockSize,
};

const FAULT_CURES: Readonly<Record<LayoutFault, string>> = {
  damaged: "A task that reads such a file is likely to fail. Write it again, or leave it out.",
  encrypted: "Only a reader with the key can tell where the rows lie. The plan itself is not affected.",
  oversized: "Every task must decode that footer too. Write the file with fewer row groups or columns.",
  unsupported: "The plan itself is not affected.",
  unreadable: "Get read access, or list the input again if it has changed.",
};

export function* rowFindings(analysis: Analysis): Generator<DraftFinding> {
  const { units, rows } = analysis;
  if (units) yield* unreadLayouts(analysis, units);
  if (units && rows) {
    yield* emptyTasks(analysis, units, rows);
    yield* rowSkew(analysis, rows);
  }
  yield* unknownLayouts(analysis);
}

/** The cure for a task that one unit makes a straggler, whatever the settings; undefined for any other task. */
export function rewriteCure(analysis: Analysis, { bytes, file, unitBytes }: TaskLoad): Cure | undefined {
  const { plan, tasks, formatOf } = analysis;
  const format = formatOf(file);
  if (format === undefined || unitBytes < bytes / 2 || unitBytes <= tasks.readBytes / plan.count)
    return undefined;
  const cause = `No setting cuts a ${FORMAT_WORDS[format].unit}, and this one has ${formatBytes(unitBytes)}.`;
  return {
    cure: `${cause} Rewrite the file ${withSmallerUnits(analysis, file, format)}.`,
    changesFiles: true,
  };
}

/** Names a size of unit that fits the splits and divides the file's largest, and says how a writer is given it. */
function withSmallerUnits({ plan, sizing, units }: Analysis, file: number, format: FileFormat): string {
  const splitSize = sizing.sizeFor(plan.inventory.blockSize(file));
  const quarter = Math.max(TINY_TASK_BYTES, (units ? largestUnit(units, file) : 0) / 4);
  const size = 2 ** Math.floor(Math.log2(Math.min(USUAL_TASK_BYTES, splitSize, quarter)));
  const key = UNIT_SIZE_KEYS[format];
  const how =
    format === "parquet" || format === "orc"
      ? `in Spark, \`.write.option("${key}", ${size})\``
      : `give its writer \`-D ${key}=${size}\``;
  return `with ${FORMAT_WORDS[format].unit}s of ${formatBytes(size)} (${how})`;
}

function largestUnit(units: UnitTable, file: number): number {
  return units.ownedBy(file, 0, Infinity)?.largest ?? 0;
}

function* emptyTasks(analysis: Analysis, units: UnitTable, rows: RowFigures): Generator<DraftFinding> {
  const { plan, tasks, sizing } = analysis;
  if (rows.emptyTasks === 0) return;
  const files = FileSet.where(plan.inventory, (file) => rows.leavesEmpty[file] === 1);
  const [worst] = files.largest;
  const format = units.formatOf(worst) as FileFormat;
  const { unit } = FORMAT_WORDS[format];
  const unitBytes = largestUnit(units, worst);
  const size = sizing.sizeFor(plan.inventory.blockSize(worst));
  const rewrite = `Rewrite such files ${withSmallerUnits(analysis, worst, format)}`;
  // Where one unit holds the job up, larger splits would only hide the empty tasks beside it.
  const isEven = tasks.heaviest.bytes <= (2 * tasks.readBytes) / (plan.count - rows.emptyTasks);
  const cure: Cure =
    unitBytes === 0
      ? { cure: "Delete the files that have no rows." }
      : unitBytes > size && isEven && plan.count - rows.emptyTasks > 1
        ? {
            ...resized(
              analysis,
              2 ** Math.ceil(Math.log2(unitBytes)),
              `${rewrite}, or make the splits as large:`,
            ),
            otherwise: `${rewrite}.`,
          }
        : { cure: `${rewrite}.` };
  const reason = unitBytes === 0 ? "their files have none" : `each ${unit} is read whole by one task`;
  const share = `${formatCount(rows.emptyTasks)} of ${plural(plan.count, plan.descriptor.taskNoun)}`;
  yield {
    code: "EMPTY_TASKS",
    severity: rows.emptyTasks >= rows.tasks / 10 ? "warning" : "info",
    message: `no rows go to ${rows.tasks < plan.count ? "at least " : ""}${share}, since ${reason}: ${files}.`,
    ...cure,
    changesFiles: true,
    cost: rows.emptyTasks * taskStartSeconds(plan),
    ...files.facts({ emptyTasks: rows.emptyTasks, tasks: plan.count, largestUnitBytes: unitBytes }),
  };
}

/** Rows can be uneven where bytes are not, since some files compress far better than others. */
function* rowSkew(analysis: Analysis, { tasks: known, total, fullest }: RowFigures): Generator<DraftFinding> {
  const { plan, tasks } = analysis;
  const mean = total / plan.count;
  if (known < plan.count || fullest.rows <= SKEW * mean) return;
  const isToldInBytes =
    fullest.file === tasks.heaviest.file && fullest.bytes > (SKEW * tasks.readBytes) / plan.count;
  if (isToldInBytes) return;
  const path = plan.inventory.path(fullest.file);
  yield {
    code: "ROW_SKEW",
    severity: "warning",
    message: `a straggler: one task gets ${formatCount(fullest.rows)} of ${plural(total, "row")}, ${times(fullest.rows / mean)} the mean, and reads most from ${path}. The job waits for it.`,
    ...(rewriteCure(analysis, fullest) ?? {
      cure: "Planners count bytes, not rows. Rewrite the table so that its files hold like numbers of rows.",
    }),
    cost: waitingSeconds(fullest.bytes * (1 - mean / fullest.rows)),
    figures: { largestRows: fullest.rows, meanRows: mean, rows: total, skew: fullest.rows / mean },
    paths: [path],
  };
}

function* unreadLayouts({ plan: { inventory } }: Analysis, { problems }: UnitTable): Generator<DraftFinding> {
  for (const fault of LAYOUT_FAULTS) {
    const [first, ...more] = problems.filter((problem) => problem.fault === fault);
    if (first === undefined) continue;
    const paths = [first, ...more].map(({ file }) => inventory.path(file));
    const kind = first.format === undefined ? "file" : `${FORMAT_WORDS[first.format].name} file`;
    const others =
      more.length > 0 ? ` The same holds for ${plural(more.length, "more file")}, such as ${paths[1]}.` : "";
    yield {
      code: fault === "damaged" ? "DAMAGED_LAYOUT" : "UNREAD_LAYOUT",
      severity: "warning",
      message: `the layout of the ${kind} ${paths[0]} is ${fault}, so its rows are not known: ${first.reason.replace(/\.$/, "")}.${others}`,
      cure: FAULT_CURES[fault],
      changesFiles: fault === "damaged" || fault === "oversized",
      figures: { files: paths.length },
      paths,
    };
  }
}

function* unknownLayouts(analysis: Analysis): Generator<DraftFinding> {
  const { plan, units, names, pieces, sampleFailure } = analysis;
  if (units !== undefined && !units.isSample) return;
  if (units !== undefined && units.tableFiles > 0) {
    if (units.knownFiles + units.problems.length === plan.inventory.fileCount) return;
    yield {
      code: "LAYOUTS_SAMPLED",
      severity: "info",
      message: `rows and empty tasks are known only for a sample: ${formatCount(units.knownFiles)} of ${plural(plan.inventory.fileCount, "file")}, taken from the largest.`,
      cure: "Add --rows to read the layout of every file.",
      figures: { sampledFiles: units.knownFiles, files: plan.inventory.fileCount },
    };
    return;
  }
  const cut = names.files(
    ({ format }) => format,
    // A file that is cut at the offsets in its table's log is cut between its units.
    (file) =>
      pieces[file] > 1 && !units?.isOpened(file) && plan.inventory.list("splitOffsets", file).length === 0,
  );
  if (cut.count === 0 && sampleFailure === undefined) return;
  const subject =
    cut.count > 0 ? `table files are cut without a look inside: ${cut}` : "no file was looked into";
  yield {
    code: "LAYOUTS_UNKNOWN",
    severity: "info",
    message:
      `${subject}. A row group or stripe goes whole to one task, so some tasks may get no rows and others ` +
      `far more than their bytes suggest.${sampleFailure === undefined ? "" : ` The sample failed: ${sampleFailure}`}`,
    cure: "Run `splitwright explain --rows` where the files can be read, or on a snapshot that was taken with --rows.",
    ...cut.facts(),
  };
}

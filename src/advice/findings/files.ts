import { FileFlag, type Inventory } from "../../inventory/inventory.js";
import { Key } from "../../plan/keys.js";
import { configuredCodecs } from "../../records/codec-suffixes.js";
import { formatBytes, plural } from "../../support/format.js";
import { suffixIndex, type Analysis } from "../analysis.js";
import { FileSet } from "../file-set.js";
import type { Finding } from "../finding.js";
import { countsLines } from "../sizing.js";
import { readingSeconds, TASK_START_SECONDS, USUAL_TASK_BYTES } from "./costs.js";
import { isSetForThisJob, SIZING_KEYS } from "./settings.js";

const COMPRESSED_SUFFIXES = [".7z", ".br", ".bzip2", ".gzip", ".lzo", ".tgz", ".xz", ".zip", ".zstd"];
/** What jobs and tools leave beside their output. */
const BOOKKEEPING_NAME =
  /\/(_(SUCCESS|temporary|logs|(common_|spark_)?metadata|delta_log|(started|committed)_\d+)|\.[^/]*\.crc|\.DS_Store)$/;

export function* fileFindings(analysis: Analysis): Generator<Finding> {
  yield* unsplittableFiles(analysis);
  yield* misreadFiles(analysis);
  yield* flaggedFiles(analysis.plan.inventory);
  yield* idleFiles(analysis);
  for (const { message } of analysis.plan.inventory.notes) {
    yield {
      code: "LISTING_NOTE",
      severity: "info",
      message,
      cure: "If that matters, plan from the live file system or a snapshot of it.",
    };
  }
}

export const UNPACK_CURE = "Decompress the files, compress them with bzip2, or write more and smaller ones.";

/** Whether only its codec keeps a file from being cut to size. */
export function isOversizeWhole(
  { plan: { inventory }, sizing, wholeFileCodec }: Analysis,
  file: number,
): boolean {
  return (
    wholeFileCodec(file) !== undefined &&
    inventory.length(file) > 1.1 * sizing.sizeFor(inventory.blockSize(file))
  );
}

export function oversizeWholeFiles(analysis: Analysis): FileSet {
  return FileSet.where(analysis.plan.inventory, (file) => isOversizeWhole(analysis, file));
}

function* unsplittableFiles(analysis: Analysis): Generator<Finding> {
  const { plan, conf, sizing, wholeFileCodec } = analysis;
  const { inventory } = plan;
  const wantsMore = isSetForThisJob(conf, Key.maps) && Number(conf.get(Key.maps)) > plan.count;
  const files = wantsMore
    ? FileSet.where(inventory, (file) => wholeFileCodec(file) !== undefined)
    : oversizeWholeFiles(analysis);
  if (files.count === 0 || countsLines(plan)) return;
  const [largest] = files.largest;
  const length = inventory.length(largest);
  const codecs = new Set(files.largest.map((file) => wholeFileCodec(file)?.name));
  const matters = length > USUAL_TASK_BYTES || SIZING_KEYS.some((key) => isSetForThisJob(conf, key));
  yield {
    code: "UNSPLITTABLE_FILES",
    severity: matters ? "warning" : "info",
    message: `${[...codecs].join(" and ")} cannot be split, so one task reads all of each: ${files}.`,
    cure: `No setting changes this. ${UNPACK_CURE}`,
    cost: readingSeconds(Math.max(0, length - sizing.sizeFor(inventory.blockSize(largest)))),
  };
}

function* misreadFiles({ plan, conf }: Analysis): Generator<Finding> {
  const { inventory } = plan;
  const known = configuredCodecs(conf).map(({ suffix }) => suffix);
  const index = suffixIndex(
    inventory,
    COMPRESSED_SUFFIXES.filter((suffix) => !known.includes(suffix)),
  );
  const unknown = FileSet.where(inventory, (file) => index[file] > 0);
  if (unknown.count > 0) {
    yield {
      code: "UNKNOWN_COMPRESSION",
      severity: "warning",
      message: `no codec has the suffix of ${unknown}, so compressed bytes would be read as text.`,
      cure: `Rename or recompress to one of ${known.join(" ")}, or add the codec to io.compression.codecs.`,
      cost: readingSeconds(unknown.bytes),
    };
  }
  const withColon = FileSet.where(inventory, (file) => nameHasColon(inventory, file));
  if (withColon.count > 0) {
    yield {
      code: "COLON_IN_NAME",
      severity: "warning",
      message: `Hadoop fails on a name with a colon, when a wildcard meets it or it is read from a local disk: ${withColon}.`,
      cure: "Rename the files before a Java job reads them. The local runner is not affected.",
    };
  }
}

function nameHasColon({ columns }: Inventory, file: number): boolean {
  const bytes = columns.pathBytes.array;
  const start = columns.pathStart.array[file];
  for (let at = columns.pathStart.array[file + 1] - 1; at >= start && bytes[at] !== 0x2f; at--) {
    if (bytes[at] === 0x3a) return true;
  }
  return false;
}

function* flaggedFiles(inventory: Inventory): Generator<Finding> {
  const flagged = (flag: number): FileSet =>
    FileSet.where(inventory, (file) => inventory.hasFlag(file, flag));
  const corrupt = flagged(FileFlag.corrupt);
  if (corrupt.count > 0) {
    yield {
      code: "MISSING_BLOCKS",
      severity: "error",
      message: `blocks are missing or corrupt in ${corrupt}, and the tasks that read them would fail.`,
      cure: "Bring back the DataNodes that hold them, or restore the files, or leave them out of the input.",
    };
  }
  const open = flagged(FileFlag.open);
  if (open.count > 0) {
    yield {
      code: "OPEN_FILES",
      severity: "warning",
      message: `still being written, so that the plan may miss the end: ${open}.`,
      cure: "Wait for the writers, or have them write under names that begin with _ and rename when done.",
    };
  }
  const striped = flagged(FileFlag.erasureCoded);
  if (striped.count > 0) {
    yield {
      code: "ERASURE_CODED",
      severity: "info",
      message: `${plural(striped.count, "file")} (${formatBytes(striped.bytes)}) of the input is striped over many hosts, so less is local than is reported.`,
      cure: "Nothing to set: erasure coding trades locality for space.",
    };
  }
}

function* idleFiles({ plan, pieces }: Analysis): Generator<Finding> {
  const { inventory } = plan;
  const empty = FileSet.where(inventory, (file) => inventory.length(file) === 0 && pieces[file] > 0, 1);
  if (empty.count > 0 && !plan.packed) {
    yield {
      code: "EMPTY_FILES",
      severity: "info",
      message: `an empty file still gets a split of length 0, and so a task: ${empty}.`,
      cure: "Delete the empty files, or pack them:",
      planner: "balanced",
      cost: empty.count * TASK_START_SECONDS,
    };
  }
  const hidden = plan.skipped.filter(({ path, rule }) => rule === "hidden" && !BOOKKEEPING_NAME.test(path));
  if (hidden.length > 0) {
    const more = hidden.length > 1 ? ` and ${plural(hidden.length - 1, "more entry", "more entries")}` : "";
    yield {
      code: "HIDDEN_INPUT",
      severity: "info",
      message: `names that begin with _ or . are never input, which leaves out ${hidden[0].path}${more}.`,
      cure: "If any of these is data, rename it.",
    };
  }
}

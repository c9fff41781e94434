import { Key } from "../../core/config/keys.js";
import { filesNamedWith } from "../../core/inventory/name-scans.js";
import { FileFlag, type Inventory } from "../../core/inventory/inventory.js";
import { deadFilesCure, deadFilesMessage, withDeadFiles } from "../../core/plan/managed-tables.js";
import { isSetForThisJob } from "../../core/plan/planners/engine-settings.js";
import { configuredCodecs } from "../../core/records/codec-suffixes.js";
import { formatBytes, plural } from "../../core/support/format.js";
import type { Analysis } from "../analysis.js";
import {
  countsLines,
  readingSeconds,
  taskStartSeconds,
  UNPACK_CURE,
  USUAL_TASK_BYTES,
  waitingSeconds,
  type DraftFinding,
} from "../cures.js";
import { FileSet } from "../file-set.js";
import type { NameKind } from "../name-kinds.js";
import { skippedEntries } from "../summary.js";
import { SIZING_KEYS } from "./setting-findings.js";

/** What jobs and tools leave beside their output. */
const BOOKKEEPING_NAME =
  /\/(_(SUCCESS|temporary|logs|(common_|spark_)?metadata|delta_log|change_data|orc_acid_version|metadata_acid|(started|committed)_\d+)|\.[^/]*\.crc|\.DS_Store|\.hoodie[^/]*)$/;
const COLON = 0x3a;
const NAMED_PATHS = 3;

export function* fileFindings(analysis: Analysis): Generator<DraftFinding> {
  yield* deadFiles(analysis);
  yield* skippedDirectories(analysis);
  yield* unsplittableFiles(analysis);
  const { plan, pieces } = analysis;
  const { inventory, descriptor } = plan;
  const isRead = (file: number): boolean => pieces[file] > 0;
  yield* misnamedFiles({ ...analysis, inventory, isRead }, descriptor.advice.unknownCodecNote);
  yield* flaggedFiles(inventory);
  yield* emptyFiles(analysis);
  yield* hiddenEntries(analysis);
  yield* listingNotes(inventory);
}

export function* listingNotes({ notes }: Inventory): Generator<DraftFinding> {
  for (const { message } of notes) {
    yield {
      code: "LISTING_NOTE",
      severity: "info",
      message,
      cure: "If that matters, plan from the live file system or a snapshot of it.",
    };
  }
}

function* deadFiles({ plan, tasks }: Analysis): Generator<DraftFinding> {
  const managedTables = withDeadFiles(plan.managedTables);
  if (managedTables.length === 0) return;
  yield {
    code: "DEAD_FILES",
    severity: "warning",
    message: deadFilesMessage(managedTables),
    cure: deadFilesCure(managedTables),
    // Any of the work may be in vain.
    cost: readingSeconds(tasks.totalBytes),
    figures: { tables: managedTables.length },
    paths: managedTables.slice(0, NAMED_PATHS).map(({ path }) => path),
  };
}

function* skippedDirectories({ plan: { skippedList }, conf }: Analysis): Generator<DraftFinding> {
  const outside = skippedList.firstWith("outside");
  const isAccepted = conf.getBoolean(Key.ignoreSubdirs, false);
  const path = (outside ?? (isAccepted ? undefined : skippedList.firstWith("subdirectory")))?.path;
  if (path === undefined) return;
  yield {
    code: "SUBDIRECTORY_SKIPPED",
    severity: "warning",
    message: outside
      ? `Spark reads partition directories (name=value), or else only the files directly in its input, so it leaves out files such as ${path}.`
      : `directories inside the input are not read, which leaves out ${path}.`,
    cure: outside
      ? "--recursive (Spark's recursiveFileLookup) reads them all."
      : `Read them with --recursive (${Key.recursive}=true), or accept that with -D ${Key.ignoreSubdirs}=true.`,
    paths: [path],
  };
}

/** Whether only its codec keeps a file from being cut to size. */
export function isOversizeWhole({ plan, sizing, lengths, wholeFileCodec }: Analysis, file: number): boolean {
  return (
    wholeFileCodec(file) !== undefined && lengths[file] > 1.1 * sizing.sizeFor(plan.inventory.blockSize(file))
  );
}

function hasCodec({ codec }: NameKind): boolean {
  return codec !== undefined;
}

export function oversizeWholeFiles(analysis: Analysis): FileSet {
  return analysis.names.files(hasCodec, (file) => isOversizeWhole(analysis, file));
}

function* unsplittableFiles(analysis: Analysis): Generator<DraftFinding> {
  const { plan, conf, sizing, names, wholeFileCodec, formatOf } = analysis;
  if (countsLines(plan)) return;
  if (plan.descriptor.advice.wholeFileCause !== undefined) return yield* filesKeptWhole(analysis);
  const wantsMore = isSetForThisJob(conf, Key.maps) && Number(conf.get(Key.maps)) > plan.count;
  const isInTheWay = (file: number): boolean =>
    wantsMore ? wholeFileCodec(file) !== undefined : isOversizeWhole(analysis, file);
  const tables = new FileSet(plan.inventory);
  const files = names.files(hasCodec, (file) => {
    if (!isInTheWay(file)) return false;
    if (formatOf(file) !== undefined) tables.add(file);
    return formatOf(file) === undefined;
  });
  if (tables.count > 0) {
    // Only Hadoop's planners stand in for whichever reader the content calls for.
    const isEnginesChoice = plan.descriptor.splittable !== undefined;
    yield {
      code: "TABLE_KEPT_WHOLE",
      severity: "warning",
      message: isEnginesChoice
        ? `the engine keeps table files whole for their suffix, as it does compressed text: ${tables}.`
        : `the plan keeps table files whole for their suffix, as a reader of text would, but their own reader cuts them: ${tables}.`,
      cure: isEnginesChoice
        ? "Rename them without the codec's suffix, or read them with their format's own reader."
        : "Add --rows to plan them by their content, or rename them without the codec's suffix.",
      changesFiles: true,
      ...tables.facts(),
    };
  }
  if (files.count === 0) return;
  const [largest] = files.largest;
  const length = plan.inventory.length(largest);
  const codecs = new Set(files.largest.map((file) => wholeFileCodec(file)?.name));
  const matters = length > USUAL_TASK_BYTES || SIZING_KEYS.some((key) => isSetForThisJob(conf, key));
  yield {
    code: "UNSPLITTABLE_FILES",
    severity: matters ? "warning" : "info",
    message: `${[...codecs].join(" and ")} cannot be split, so one task reads all of each: ${files}.`,
    cure: codecs.has("lzop")
      ? `${UNPACK_CURE} Or index the .lzo files, so that hadoop-lzo's LzoTextInputFormat can cut them.`
      : `No setting changes this. ${UNPACK_CURE}`,
    cost: waitingSeconds(length - sizing.sizeFor(plan.inventory.blockSize(largest))),
    changesFiles: true,
    ...files.facts({ largestBytes: length }),
  };
}

function* filesKeptWhole({ plan, sizing, lengths, pieces }: Analysis): Generator<DraftFinding> {
  const { inventory, descriptor } = plan;
  const size = sizing.sizeFor(Infinity);
  const files = FileSet.where(inventory, (file) => pieces[file] === 1 && lengths[file] > 1.1 * size);
  if (files.count === 0) return;
  const length = lengths[files.largest[0]];
  yield {
    code: "UNSPLITTABLE_FILES",
    severity: length > USUAL_TASK_BYTES ? "warning" : "info",
    message: `under ${descriptor.advice.wholeFileCause} no file is cut, so one task reads all of each: ${files}.`,
    cure: "No size changes this. Write more and smaller files, or in a form that can be read a line at a time.",
    cost: waitingSeconds(length - size),
    changesFiles: true,
    ...files.facts({ largestBytes: length }),
  };
}

/** What is known of files without a plan. */
interface NamedFiles extends Pick<Analysis, "conf" | "names" | "formatOf"> {
  readonly inventory: Inventory;
  readonly isRead: (file: number) => boolean;
}

/** `note` is what the engine adds about suffixes that no codec has. */
export function* misnamedFiles(files: NamedFiles, note?: string): Generator<DraftFinding> {
  yield* misreadFiles(files, note);
  yield* riskyFiles(files);
}

function* misreadFiles(
  { conf, names, formatOf, isRead }: NamedFiles,
  note?: string,
): Generator<DraftFinding> {
  const unknown = names.files(
    ({ lacksCodec }) => lacksCodec,
    (file) => formatOf(file) === undefined && isRead(file),
  );
  if (unknown.count > 0) {
    const known = configuredCodecs(conf).map(({ suffix }) => suffix);
    yield {
      code: "UNKNOWN_COMPRESSION",
      severity: "warning",
      message: `no codec of Hadoop's has the suffix of ${unknown}, so its reader would take compressed bytes for text.`,
      cure: `Rename or recompress to one of ${known.join(" ")}, or add the codec to io.compression.codecs.${note ? ` ${note}` : ""}`,
      cost: readingSeconds(unknown.bytes),
      changesFiles: true,
      ...unknown.facts(),
    };
  }
  const indexes = names.files(({ isLzoIndex }) => isLzoIndex, isRead);
  if (indexes.count > 0) {
    yield {
      code: "LZO_INDEXES",
      severity: "warning",
      message: `the plan reads LZO indexes as data, as TextInputFormat does: ${indexes}.`,
      cure: "hadoop-lzo's LzoTextInputFormat skips them and cuts the indexed files, which this plan does not show. Under any other format, leave them out with a glob.",
      ...indexes.facts(),
    };
  }
}

/** Files on which a task may fail, as their names and lengths show. */
function* riskyFiles({ inventory, names, isRead }: NamedFiles): Generator<DraftFinding> {
  const headless = names.files(
    ({ codec }) => codec?.name === "gzip" || codec?.name === "deflate",
    (file) => inventory.length(file) === 0 && isRead(file),
  );
  if (headless.count > 0) {
    yield {
      code: "EMPTY_COMPRESSED_FILE",
      severity: "warning",
      message: `a gzip or deflate file of 0 bytes fails its task on Hadoop, with "Unexpected end of input stream": ${headless}.`,
      cure: "Delete such files, or write them again. Packing does not help, and the local runner takes them as empty.",
      changesFiles: true,
      ...headless.facts(),
    };
  }
  const inFlight = names.files(({ isInFlight }) => isInFlight, isRead);
  if (inFlight.count > 0) {
    yield {
      code: "FILES_IN_FLIGHT",
      severity: "warning",
      message: `the input has files that are named as unfinished, and may be cut short or be renamed before their tasks start: ${inFlight}.`,
      cure: "Wait for their writers, delete them if they were abandoned, or leave them out with a glob.",
      changesFiles: true,
      ...inFlight.facts(),
    };
  }
  const withColon = new FileSet(inventory);
  for (const file of filesNamedWith(inventory, COLON)) if (isRead(file)) withColon.add(file);
  if (withColon.count > 0) {
    yield {
      code: "COLON_IN_NAME",
      severity: "warning",
      message: `Hadoop fails on a name with a colon, when a wildcard meets it or it is read from a local disk: ${withColon}.`,
      cure: "Rename the files before a Java job reads them. The local runner is not affected.",
      changesFiles: true,
      ...withColon.facts(),
    };
  }
}

export function* flaggedFiles(
  inventory: Inventory,
  counts: (file: number) => boolean = () => true,
): Generator<DraftFinding> {
  const flags = inventory.flags();
  const [corrupt, open, striped] = Array.from({ length: 3 }, () => new FileSet(inventory));
  for (let file = 0; file < flags.length; file++) {
    if (flags[file] === 0 || !counts(file)) continue;
    if (flags[file] & FileFlag.corrupt) corrupt.add(file);
    if (flags[file] & FileFlag.open) open.add(file);
    if (flags[file] & FileFlag.erasureCoded) striped.add(file);
  }
  if (corrupt.count > 0) {
    yield {
      code: "MISSING_BLOCKS",
      severity: "error",
      message: `blocks are missing or corrupt in ${corrupt}, and the tasks that read them would fail.`,
      cure: "Bring back the DataNodes that hold them, or restore the files, or leave them out of the input.",
      ...corrupt.facts(),
    };
  }
  if (open.count > 0) {
    yield {
      code: "OPEN_FILES",
      severity: "warning",
      message: `still being written, so that the plan may miss the end: ${open}.`,
      cure: "Wait for the writers, or have them write under names that begin with _ and rename when done.",
      ...open.facts(),
    };
  }
  if (striped.count > 0) {
    yield {
      code: "ERASURE_CODED",
      severity: "info",
      message: `${plural(striped.count, "file")} (${formatBytes(striped.bytes)}) of the input is striped over many hosts, so less is local than is reported.`,
      cure: "Nothing to set: erasure coding trades locality for space.",
      ...striped.facts(),
    };
  }
}

function* emptyFiles({ plan, tasks: { emptyFiles: empty } }: Analysis): Generator<DraftFinding> {
  if (empty.count > 0) {
    yield {
      code: "EMPTY_FILES",
      severity: "info",
      message: `an empty file still gets a split of length 0, and so a task: ${empty}.`,
      cure: "Delete the empty files, unless they are markers, such as _SUCCESS, or stand for the empty buckets of a bucketed table.",
      changesFiles: true,
      cost: empty.count * taskStartSeconds(plan),
      ...empty.facts(),
    };
  }
}

function* hiddenEntries({ plan: { skippedList } }: Analysis): Generator<DraftFinding> {
  const paths: string[] = [];
  let entries = 0;
  for (const { path, rule } of skippedEntries(skippedList)) {
    if (rule === "hidden" && !BOOKKEEPING_NAME.test(path) && entries++ < NAMED_PATHS) paths.push(path);
  }
  if (entries > 0) {
    const more = entries > 1 ? ` and ${plural(entries - 1, "more entry", "more entries")}` : "";
    yield {
      code: "HIDDEN_INPUT",
      severity: "info",
      message: `the input leaves out hidden names, such as those that begin with _ or a dot: ${paths[0]}${more}.`,
      cure: "If any of these is data, rename it.",
      changesFiles: true,
      figures: { entries },
      paths,
    };
  }
}

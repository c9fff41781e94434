import type { Configuration } from "../../config/configuration.js";
import { Key } from "../../core/config/keys.js";
import { PLANNERS } from "../../core/plan/planners/planner-list.js";
import { blockSizes } from "../../core/plan/planners/planner-parts.js";
import type { SplitPlan } from "../../core/plan/split-plan.js";
import { formatBytes, formatCount, percent, plural, times } from "../../core/support/format.js";
import type { Warning } from "../../core/support/observer.js";
import { hasTableSuffix } from "../../core/units/table-names.js";
import { analyse, type Analysis, type RowFigures } from "../analysis.js";
import {
  COMPACT_CURE,
  countsLines,
  MANY_TASKS,
  readingSeconds,
  repacked,
  resized,
  taskStartSeconds,
  waitingSeconds,
  TINY_TASK_BYTES,
  UNPACK_CURE,
  USUAL_TASK_BYTES,
  withAgreedCures,
  type Cure,
  type DraftFinding,
} from "../cures.js";
import { cureText } from "../finding.js";
import { hotHosts } from "../locality.js";
import { SizeHistogram } from "../summary.js";
import { isOversizeWhole } from "./file-findings.js";
import { rewriteCure, SKEW } from "./row-findings.js";

const MANY_FILES = 20;
const LOW_LOCAL_SHARE = 0.75;

export function* taskFindings(analysis: Analysis): Generator<DraftFinding> {
  if (analysis.plan.count === 0) return;
  yield* tinyTasks(analysis.plan, analysis.conf, mayPack(analysis), analysis.rows);
  yield* combineFindings(analysis);
  yield* byteSkew(analysis);
  yield* fileSkew(analysis);
  yield* localityFindings(analysis);
}

/** Whether a cure may change to the balanced planner. Spark and Tez cannot, nor can the readers of table formats. */
export function mayPack({ plan, planners, names, units }: Analysis): boolean {
  if (planners !== undefined) return planners.includes("balanced");
  const holdsTables = Boolean(units?.knownFiles) || names.count(({ format }) => format) > 0;
  return plan.descriptor.inputFormat !== undefined && !holdsTables;
}

/** The TINY_TASKS finding for `plan`, which cannot afford a whole analysis. */
export function tinyTaskWarning(plan: SplitPlan, conf: Configuration): Warning | undefined {
  const { inventory, planner } = plan;
  if (inventory.fileCount === 0) return undefined;
  const canPack = PLANNERS[planner].inputFormat !== undefined && !hasTableSuffix(inventory.path(0));
  const rows = plan.units && analyse(plan, conf).rows;
  const [found] = withAgreedCures([...tinyTasks(plan, conf, canPack, rows)], {
    plan,
    conf,
    mostTasks: Infinity,
  });
  return found && { code: found.code, message: `${found.message} ${cureText(found)}` };
}

function* tinyTasks(
  plan: SplitPlan,
  conf: Configuration,
  canPack: boolean,
  rows?: RowFigures,
): Generator<DraftFinding> {
  // NLineInputFormat is for tasks whose work has nothing to do with their bytes.
  if (plan.count < MANY_TASKS || countsLines(plan)) return;
  // Tasks that find no row in their bytes have a finding and a cure of their own.
  const tiny = (rows?.sizes ?? SizeHistogram.of(plan)).countBelow(TINY_TASK_BYTES) - (rows?.emptyTasks ?? 0);
  if (tiny < MANY_TASKS || tiny < plan.count / 4) return;
  const planner = plan.descriptor;
  const size = planner.sizing(plan, conf).sizeFor(blockSizes(plan.inventory).commonest);
  // Such a planner has weighed the start of a task against the opening of its files.
  if (planner.advice.evensOutCost && size >= USUAL_TASK_BYTES) return;
  yield {
    code: "TINY_TASKS",
    severity: "warning",
    message:
      `${formatCount(tiny)} of ${plural(plan.count, "task")} are tiny: each reads less than ` +
      `${formatBytes(TINY_TASK_BYTES)}, and spends longer starting than working.`,
    ...tinyTaskCure(plan, conf, size, canPack),
    cost: tiny * taskStartSeconds(plan),
    figures: { tinyTasks: tiny, tasks: plan.count },
  };
}

function tinyTaskCure(plan: SplitPlan, conf: Configuration, size: number, canPack: boolean): Cure {
  const { inventory } = plan;
  let smallFiles = 0;
  for (let file = 0; file < inventory.fileCount && smallFiles < MANY_TASKS; file++) {
    if (inventory.length(file) < TINY_TASK_BYTES) smallFiles++;
  }
  const larger = (words: string): Cure => resized({ plan, conf }, USUAL_TASK_BYTES, words);
  if (plan.packed && size >= USUAL_TASK_BYTES) {
    return {
      cure: `The splits are large enough, but are not filled. ${smallFiles < MANY_TASKS ? "Write fewer and larger files." : COMPACT_CURE}`,
    };
  }
  if (smallFiles < MANY_TASKS) return larger("Make the splits larger:");
  if (plan.packed) {
    return {
      ...larger(`${COMPACT_CURE} Until then, larger splits give fewer tasks:`),
      otherwise: COMPACT_CURE,
    };
  }
  // Larger splits would leave each small file its own task, so only a packer helps.
  if (!canPack) return { cure: `Every small file gets a task of its own. ${COMPACT_CURE}` };
  // Packing small files is no reason to cut the large ones finer.
  const packedSize = size > inventory.totalBytes ? USUAL_TASK_BYTES : Math.max(size, USUAL_TASK_BYTES);
  return { ...repacked(packedSize, "To let small files share tasks"), otherwise: COMPACT_CURE };
}

function* combineFindings(analysis: Analysis): Generator<DraftFinding> {
  const { plan, conf, tasks } = analysis;
  const { cap = Infinity } = analysis.sizing;
  if (!plan.descriptor.advice.overshootsCap) return;
  if (cap === Infinity) {
    const minimums = [Key.minSizePerNode, Key.minSizePerRack].map((key) => conf.getSize(key, 0));
    yield {
      code: "NO_SIZE_CAP",
      severity: "warning",
      message: `${Key.maxSize} is not set, so a combined split has no cap: the largest holds ${formatBytes(tasks.heaviest.bytes)} of ${formatBytes(tasks.totalBytes)}.`,
      ...resized(
        analysis,
        Math.max(USUAL_TASK_BYTES, ...minimums),
        "Give the most that one task should read:",
      ),
      isAskedFor: true,
      cost: waitingSeconds(tasks.heaviest.bytes - USUAL_TASK_BYTES),
      figures: { largestBytes: tasks.heaviest.bytes, bytes: tasks.totalBytes },
    };
  } else if (tasks.overCap > 0) {
    yield {
      code: "COMBINE_OVERSHOOT",
      severity: "info",
      message:
        `maxsize is ${formatBytes(cap)}, and is overshot by ${plural(tasks.overCap, "split")}, up to ` +
        `${formatBytes(tasks.largestOverCap)}: a split is closed only after the block that takes it to maxsize or beyond.`,
      ...(mayPack(analysis)
        ? repacked(cap, "To give splits a true cap")
        : { cure: "Allow for one block more." }),
      cost: waitingSeconds(tasks.largestOverCap - cap),
      figures: { tasks: tasks.overCap, largestBytes: tasks.largestOverCap, limit: cap },
    };
  }
}

function* byteSkew(analysis: Analysis): Generator<DraftFinding> {
  const { plan, tasks, rows } = analysis;
  const { heaviest } = tasks;
  const mean = tasks.readBytes / plan.count;
  if (countsLines(plan) || heaviest.bytes <= SKEW * mean || isOversizeWhole(analysis, heaviest.file)) return;
  const rewrite = rewriteCure(analysis, heaviest);
  const { evensOutCost, byteSkewCure } = plan.descriptor.advice;
  if (evensOutCost && rewrite === undefined) return;
  const evenSize = 2 ** Math.ceil(Math.log2(Math.max(mean, 2 * TINY_TASK_BYTES)));
  const words = byteSkewCure ?? (mayPack(analysis) ? undefined : "Rewrite the input as files of like size.");
  const path = plan.inventory.path(heaviest.file);
  // A task of the size that was asked for stands out only because the others are small.
  const isStraggler = rewrite !== undefined || heaviest.bytes > 1.1 * presentSize(analysis);
  const hasRows = !Number.isNaN(heaviest.rows);
  const ofAll = rows?.tasks === plan.count ? ` of ${formatCount(rows.total)}` : "";
  yield {
    code: "BYTE_SKEW",
    severity: rewrite !== undefined || heaviest.bytes - mean > USUAL_TASK_BYTES ? "warning" : "info",
    message:
      `${isStraggler ? "a straggler: " : ""}the largest task reads ${formatBytes(heaviest.bytes)}${hasRows ? ` (${formatCount(heaviest.rows)}${ofAll} rows)` : ""}, ` +
      `${times(heaviest.bytes / mean)} the mean, most of all from ${path}. The job waits for it.`,
    ...(rewrite ?? (words === undefined ? repacked(evenSize, "To even the tasks out") : { cure: words })),
    cost: (isStraggler ? waitingSeconds : readingSeconds)(heaviest.bytes - mean),
    figures: {
      largestBytes: heaviest.bytes,
      meanBytes: mean,
      skew: heaviest.bytes / mean,
      ...(hasRows && { largestRows: heaviest.rows }),
    },
    paths: [path],
  };
}

function* fileSkew(analysis: Analysis): Generator<DraftFinding> {
  const { plan, tasks } = analysis;
  const mean = tasks.totalFiles / plan.count;
  if (tasks.mostFiles < MANY_FILES || tasks.mostFiles <= 2 * mean) return;
  const { evensOutCost, fileSkewCure } = plan.descriptor.advice;
  const words = fileSkewCure ?? (mayPack(analysis) ? undefined : COMPACT_CURE);
  yield {
    code: "FILE_SKEW",
    severity: evensOutCost ? "info" : "warning",
    message: `one task opens ${plural(tasks.mostFiles, "file")}, ${times(tasks.mostFiles / mean)} the mean, and opening a file takes time however small it is.`,
    ...(words === undefined
      ? repacked(presentSize(analysis), "To count files as well as their bytes")
      : { cure: words }),
    cost: waitingSeconds(0, tasks.mostFiles - mean),
    figures: { mostFiles: tasks.mostFiles, meanFiles: mean, skew: tasks.mostFiles / mean },
  };
}

/** The size that the plan aims at, for a cure that should keep it. */
function presentSize({ plan, sizing, tasks }: Analysis): number {
  const size = sizing.sizeFor(blockSizes(plan.inventory).commonest);
  return size > tasks.totalBytes ? USUAL_TASK_BYTES : size;
}

function localityCure(analysis: Analysis): Cure {
  const { plan, tasks, sizing, names, lengths, wholeFileCodec } = analysis;
  const { inventory } = plan;
  const { commonest } = blockSizes(inventory);
  const spread = names.files(
    ({ codec }) => codec,
    (file) => wholeFileCodec(file) !== undefined && lengths[file] > inventory.blockSize(file),
  );
  if (spread.bytes > (tasks.totalBytes - analysis.locality.localBytes) / 2) {
    return { cure: `Unsplittable files span blocks on several hosts. ${UNPACK_CURE}` };
  }
  const { localityCure: cure } = plan.descriptor.advice;
  if (cure !== undefined) return { cure };
  // Splits of a block must be neither tiny nor smaller than the units that they are to read.
  const suitsBlocks = commonest >= TINY_TASK_BYTES || tasks.totalBytes / commonest < MANY_TASKS;
  const fitsUnits = tasks.heaviest.unitBytes <= commonest;
  if (!plan.packed && commonest > 0 && sizing.sizeFor(commonest) > commonest && suitsBlocks && fitsUnits) {
    return resized(analysis, commonest, "Each split spans blocks on different hosts. To cut at blocks:");
  }
  return mayPack(analysis)
    ? repacked(presentSize(analysis), "To give each task the blocks of one host")
    : { cure: "Tasks read blocks from several hosts. Write the files with blocks as large as the splits." };
}

function* localityFindings(analysis: Analysis): Generator<DraftFinding> {
  const { plan, tasks, locality } = analysis;
  if (tasks.totalBytes === 0) return;
  if (!locality.real || countsLines(plan)) {
    yield {
      code: "NO_LOCALITY",
      severity: "info",
      message: `${locality.hosts.length > 0 ? "the only host is localhost" : "no split names a host"}, so there is no real locality.`,
      cure: "That is normal for local files, S3 and the nline planner. For HDFS, plan from a listing with block locations.",
    };
    return;
  }
  const localShare = locality.localBytes / tasks.totalBytes;
  const remoteBytes = tasks.totalBytes - locality.localBytes;
  if (localShare < LOW_LOCAL_SHARE) {
    yield {
      code: "LOW_LOCALITY",
      severity: "warning",
      message: `the input is at best ${percent(localShare)} local: ${formatBytes(remoteBytes)} must cross the network.`,
      ...localityCure(analysis),
      cost: readingSeconds(remoteBytes) / 4,
      figures: { localShare, remoteBytes },
    };
  }
  const hot = hotHosts(locality);
  if (hot.length > 0) {
    const hosts = locality.hosts.length;
    const share = hot[0].bytes / tasks.totalBytes;
    const more =
      hot.length > 1 ? `, and ${plural(hot.length - 1, "more host is", "more hosts are")} hot too` : "";
    yield {
      code: "HOT_HOSTS",
      severity: "warning",
      message: `${hot[0].host} is asked for ${percent(share)} of the bytes, as one of ${formatCount(hosts)} hosts${more}.`,
      cure: "Its tasks will queue or read remotely. Raise the input's replication, or run the HDFS balancer.",
      cost: readingSeconds(hot[0].bytes - tasks.totalBytes / hosts) / 4,
      figures: { hotHosts: hot.length, hosts, largestShare: share },
    };
  }
}

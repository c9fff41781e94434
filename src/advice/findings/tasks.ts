import { Key } from "../../plan/keys.js";
import { PLANNERS } from "../../plan/planners/planner-list.js";
import { formatBytes, formatCount, plural } from "../../support/format.js";
import type { Analysis } from "../analysis.js";
import { FileSet } from "../file-set.js";
import type { Finding } from "../finding.js";
import { hotHosts } from "../locality.js";
import { percent, times } from "../ratios.js";
import { balancedAt, blockSizes, countsLines, settingsForSize } from "../sizing.js";
import { MANY_TASKS, tinyTasks } from "../tiny-tasks.js";
import { FILE_OPEN_SECONDS, readingSeconds, TINY_TASK_BYTES, USUAL_TASK_BYTES } from "./costs.js";
import { isOversizeWhole, UNPACK_CURE } from "./files.js";

const MANY_FILES = 20;
const LOW_LOCAL_SHARE = 0.75;

type Cure = Pick<Finding, "cure" | "planner" | "settings">;

export function* taskFindings(analysis: Analysis): Generator<Finding> {
  if (analysis.plan.count === 0) return;
  yield* tinyTasks(analysis);
  yield* combineFindings(analysis);
  yield* byteSkew(analysis);
  yield* fileSkew(analysis);
  yield* localityFindings(analysis);
}

function* combineFindings({ plan, tasks, sizing: { cap = Infinity } }: Analysis): Generator<Finding> {
  if (!PLANNERS[plan.planner].advice.overshootsCap) return;
  if (cap === Infinity) {
    yield {
      code: "NO_SIZE_CAP",
      severity: "warning",
      message: `${Key.maxSize} is not set, so a combined split has no cap: the largest holds ${formatBytes(tasks.largest)} of ${formatBytes(tasks.totalBytes)}.`,
      cure: "Give the most that one task should read:",
      settings: settingsForSize(plan.planner, USUAL_TASK_BYTES, tasks.totalBytes),
      cost: readingSeconds(Math.max(0, tasks.largest - USUAL_TASK_BYTES)),
    };
  } else if (tasks.overCap > 0) {
    yield {
      code: "COMBINE_OVERSHOOT",
      severity: "info",
      message:
        `maxsize is ${formatBytes(cap)}, and is overshot by ${plural(tasks.overCap, "split")}, up to ` +
        `${formatBytes(tasks.largestOverCap)}: a split is closed only after the block that takes it to maxsize or beyond.`,
      ...balancedAt(cap, "For a true cap:"),
      cost: readingSeconds(tasks.largestOverCap - cap),
    };
  }
}

function* byteSkew(analysis: Analysis): Generator<Finding> {
  const { plan, tasks } = analysis;
  const mean = tasks.totalBytes / plan.count;
  const { evensOutCost, byteSkewCure } = PLANNERS[plan.planner].advice;
  if (evensOutCost || countsLines(plan)) return;
  if (tasks.largest <= 3 * mean || isOversizeWhole(analysis, tasks.largestFile)) return;
  const evenSize = 2 ** Math.ceil(Math.log2(Math.max(mean, 2 * TINY_TASK_BYTES)));
  yield {
    code: "BYTE_SKEW",
    severity: tasks.largest - mean > USUAL_TASK_BYTES ? "warning" : "info",
    message:
      `the largest task reads ${formatBytes(tasks.largest)}, ${times(tasks.largest / mean)} the mean, ` +
      `most of all from ${plan.inventory.path(tasks.largestFile)}. The job waits for it.`,
    ...(byteSkewCure ? { cure: byteSkewCure } : balancedAt(evenSize, "To even the tasks out:")),
    cost: readingSeconds(tasks.largest - mean),
  };
}

function* fileSkew(analysis: Analysis): Generator<Finding> {
  const { plan, tasks } = analysis;
  const mean = tasks.totalFiles / plan.count;
  if (tasks.mostFiles < MANY_FILES || tasks.mostFiles <= 2 * mean) return;
  const { evensOutCost, fileSkewCure } = PLANNERS[plan.planner].advice;
  yield {
    code: "FILE_SKEW",
    severity: evensOutCost ? "info" : "warning",
    message: `one task opens ${plural(tasks.mostFiles, "file")}, ${times(tasks.mostFiles / mean)} the mean, and opening a file takes time however small it is.`,
    ...(fileSkewCure
      ? { cure: fileSkewCure }
      : balancedAt(presentSize(analysis), "To count files as well as bytes:")),
    cost: (tasks.mostFiles - mean) * FILE_OPEN_SECONDS,
  };
}

/** The size that the plan aims at, for a cure that should keep it. */
function presentSize({ plan, sizing, tasks }: Analysis): number {
  const size = sizing.sizeFor(blockSizes(plan.inventory).commonest);
  return size > tasks.totalBytes ? USUAL_TASK_BYTES : size;
}

function localityCure(analysis: Analysis): Cure {
  const { plan, tasks, sizing, wholeFileCodec } = analysis;
  const { inventory, planner } = plan;
  const { commonest } = blockSizes(inventory);
  const spread = FileSet.where(
    inventory,
    (file) => wholeFileCodec(file) !== undefined && inventory.length(file) > inventory.blockSize(file),
  );
  if (spread.bytes > (tasks.totalBytes - analysis.locality.localBytes) / 2) {
    return { cure: `Unsplittable files span blocks on several hosts. ${UNPACK_CURE}` };
  }
  const { localityCure: cure } = PLANNERS[planner].advice;
  if (cure !== undefined) return { cure };
  if (!plan.packed && commonest > 0 && sizing.sizeFor(commonest) > commonest) {
    if (commonest >= TINY_TASK_BYTES || tasks.totalBytes / commonest < MANY_TASKS) {
      return {
        cure: "Each split spans blocks on different hosts. Use --planner balanced for large local tasks, or cut at blocks:",
        settings: settingsForSize(planner, commonest, tasks.totalBytes),
      };
    }
  }
  return balancedAt(
    presentSize(analysis),
    "Tasks read blocks from several hosts, or name no host. To pack by host:",
  );
}

function* localityFindings(analysis: Analysis): Generator<Finding> {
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
  const share = locality.localBytes / tasks.totalBytes;
  if (share < LOW_LOCAL_SHARE) {
    yield {
      code: "LOW_LOCALITY",
      severity: "warning",
      message: `the input is at best ${percent(share)} local: ${formatBytes(tasks.totalBytes - locality.localBytes)} must cross the network.`,
      ...localityCure(analysis),
      cost: readingSeconds(tasks.totalBytes - locality.localBytes) / 4,
    };
  }
  const hot = hotHosts(locality);
  if (hot.length > 0) {
    const mean = tasks.totalBytes / locality.hosts.length;
    const more =
      hot.length > 1 ? `, and ${plural(hot.length - 1, "more host is", "more hosts are")} hot too` : "";
    yield {
      code: "HOT_HOSTS",
      severity: "warning",
      message: `${hot[0].host} is asked for ${percent(hot[0].bytes / tasks.totalBytes)} of the bytes, as one of ${formatCount(locality.hosts.length)} hosts${more}.`,
      cure: "Its tasks will queue or read remotely. Raise the input's replication, or run the HDFS balancer.",
      cost: readingSeconds(hot[0].bytes - mean) / 4,
    };
  }
}

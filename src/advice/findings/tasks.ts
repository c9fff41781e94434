import { Key } from "../../plan/keys.js";
import { FILE_COST_KEY } from "../../plan/planners/packing-settings.js";
import { formatBytes, formatCount, plural } from "../../support/format.js";
import { TINY_TASK_BYTES, type Analysis } from "../analysis.js";
import { FileSet } from "../file-set.js";
import type { Finding } from "../finding.js";
import { hotHosts } from "../locality.js";
import { percent, times } from "../ratios.js";
import { blockSizes, settingsForSize } from "../sizing.js";
import { FILE_OPEN_SECONDS, readingSeconds, TASK_START_SECONDS, USUAL_TASK_BYTES } from "./costs.js";

/** Fewer tiny tasks than this start in one wave on any cluster. */
const MANY_TASKS = 32;
const MANY_FILES = 20;
const LOW_LOCAL_SHARE = 0.75;

export function* taskFindings(analysis: Analysis): Generator<Finding> {
  if (analysis.plan.count === 0) return;
  yield* tinyTasks(analysis);
  yield* combineFindings(analysis);
  yield* skew(analysis);
  yield* localityFindings(analysis);
}

function* tinyTasks({ plan, tasks, sizing }: Analysis): Generator<Finding> {
  // NLineInputFormat is for tasks whose work has nothing to do with their bytes.
  if (tasks.tiny < MANY_TASKS || tasks.tiny < plan.count / 4 || plan.planner === "nline") return;
  // A packer that has room left and still makes small tasks has charged for the files that they open.
  if ((sizing.cap ?? 0) >= USUAL_TASK_BYTES) return;
  const { inventory } = plan;
  const smallFiles =
    !plan.packed &&
    FileSet.where(inventory, (file) => inventory.length(file) < TINY_TASK_BYTES).count > tasks.tiny / 2;
  yield {
    code: "TINY_TASKS",
    severity: "warning",
    message:
      `${formatCount(tasks.tiny)} of ${plural(plan.count, "task")} are tiny: each reads less than ` +
      `${formatBytes(TINY_TASK_BYTES)}, and spends longer starting than working.`,
    cure: smallFiles
      ? "Every small file gets a task of its own. Pack them with --planner balanced or --planner combine, and:"
      : "Make the splits larger:",
    settings: settingsForSize(smallFiles ? "combine" : plan.planner, USUAL_TASK_BYTES, tasks.totalBytes),
    cost: tasks.tiny * TASK_START_SECONDS,
  };
}

function* combineFindings({ plan, tasks, sizing: { cap = Infinity } }: Analysis): Generator<Finding> {
  if (plan.planner !== "combine") return;
  if (cap === Infinity) {
    yield {
      code: "NO_SIZE_CAP",
      severity: "warning",
      message: `${Key.maxSize} is not set, so a combined split has no cap: the largest holds ${formatBytes(tasks.largest)} of ${formatBytes(tasks.totalBytes)}.`,
      cure: "Give the most that one task should read:",
      settings: settingsForSize("combine", USUAL_TASK_BYTES, tasks.totalBytes),
      cost: readingSeconds(Math.max(0, tasks.largest - USUAL_TASK_BYTES)),
    };
  } else if (tasks.overCap > 0) {
    yield {
      code: "COMBINE_OVERSHOOT",
      severity: "info",
      message:
        `maxsize is ${formatBytes(cap)}, and is overshot by ${plural(tasks.overCap, "split")}, up to ` +
        `${formatBytes(tasks.largest)}: a split is closed only after the block that takes it to maxsize or beyond.`,
      cure: "For a true cap, use --planner balanced.",
      cost: readingSeconds(tasks.largest - cap),
    };
  }
}

function* skew({ plan, tasks, wholeFileCodec, sizing }: Analysis): Generator<Finding> {
  const { inventory, count } = plan;
  const meanBytes = tasks.totalBytes / count;
  const blockSize = inventory.blockSize(tasks.largestFile);
  const isTheCodec =
    wholeFileCodec(tasks.largestFile) !== undefined &&
    inventory.length(tasks.largestFile) > 1.1 * sizing.sizeFor(blockSize);
  if (tasks.largest > 3 * meanBytes && !isTheCodec) {
    yield {
      code: "BYTE_SKEW",
      severity: tasks.largest - meanBytes > USUAL_TASK_BYTES ? "warning" : "info",
      message:
        `the largest task reads ${formatBytes(tasks.largest)}, ${times(tasks.largest / meanBytes)} the mean, ` +
        `from ${inventory.path(tasks.largestFile)}. The job waits for it.`,
      cure: "Use --planner balanced, which evens tasks out, or a smaller split size.",
      cost: readingSeconds(tasks.largest - meanBytes),
    };
  }
  const meanParts = tasks.totalParts / count;
  if (tasks.mostParts >= MANY_FILES && tasks.mostParts > 2 * meanParts) {
    yield {
      code: "FILE_SKEW",
      severity: plan.planner === "balanced" ? "info" : "warning",
      message: `one task opens ${plural(tasks.mostParts, "file")}, ${times(tasks.mostParts / meanParts)} the mean, and opening a file takes time however small it is.`,
      cure:
        plan.planner === "balanced"
          ? `Such tasks were given fewer bytes. If they still finish last, raise ${FILE_COST_KEY}.`
          : "Use --planner balanced, which counts files as well as bytes.",
      cost: (tasks.mostParts - meanParts) * FILE_OPEN_SECONDS,
    };
  }
}

function* localityFindings({ plan, tasks, locality, sizing }: Analysis): Generator<Finding> {
  if (tasks.totalBytes === 0) return;
  if (!locality.real || plan.planner === "nline") {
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
    const { commonest } = blockSizes(plan.inventory);
    const spansBlocks = !plan.packed && commonest > 0 && sizing.sizeFor(commonest) > commonest;
    yield {
      code: "LOW_LOCALITY",
      severity: "warning",
      message: `the input is at best ${percent(share)} local: ${formatBytes(tasks.totalBytes - locality.localBytes)} must cross the network.`,
      cure: spansBlocks
        ? "Each split spans blocks on different hosts. Use --planner balanced for large local tasks, or cut at blocks:"
        : "Tasks read blocks from several hosts, or name no host. Smaller tasks, splittable files and --planner balanced all help.",
      settings: spansBlocks ? settingsForSize(plan.planner, commonest, tasks.totalBytes) : undefined,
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

import { codeOf, messageOf, SplitwrightError } from "../../support/errors.js";

const FEWER_TASKS = "lower mapreduce.local.map.tasks.maximum and mapreduce.local.reduce.tasks.maximum";

/** By the system's error code: which limit was reached, and the cure. */
const LIMITS = new Map([
  ["EMFILE", ["too many files are open", `Raise ulimit -n, or ${FEWER_TASKS}.`]],
  ["ENFILE", ["the system has too many files open", `Raise fs.file-max, or ${FEWER_TASKS}.`]],
  ["EAGAIN", ["no more processes can be started", `Raise ulimit -u, or ${FEWER_TASKS}.`]],
  ["ENOMEM", ["the system has no memory left", `Lower mapreduce.task.io.sort.mb, or ${FEWER_TASKS}.`]],
  [
    "E2BIG",
    [
      "the job's settings do not fit in a command's environment",
      "Set stream.jobconf.truncate.limit, for example to 20000.",
    ],
  ],
]);

/** An error that names the limit and its cure, if `error` is the system's word for one. Otherwise `error` itself. */
export function namingLimit(error: unknown): unknown {
  const code = codeOf(error) ?? "";
  if (["ENOSPC", "EDQUOT"].includes(code)) {
    return new SplitwrightError("DISK_FULL", `a disk is full (${messageOf(error)}).`, {
      cure: "Free some space, or move the output or mapreduce.cluster.local.dir to a larger disk.",
    });
  }
  const isAllocation = error instanceof RangeError && error.message === "Array buffer allocation failed";
  const [limit, cure] = LIMITS.get(isAllocation ? "ENOMEM" : code) ?? [];
  return limit === undefined
    ? error
    : new SplitwrightError("SYSTEM_LIMIT", `${limit} (${messageOf(error)}).`, { cure });
}

import { accessSync, constants } from "node:fs";
import type { Finding } from "../../advice/finding.js";
import type { Configuration } from "../../config/configuration.js";
import { maskText } from "../../core/config/secrets.js";
import { Path } from "../../core/fs/path.js";
import { qualifyPattern } from "../../plan/input-paths.js";
import type { RunnerContext } from "../../runner/runner.js";
import { systemCause, type ErrorCode, type SplitwrightError } from "../../core/support/errors.js";
import { plural } from "../../core/support/format.js";
import { jobError, jobWarning, someOf } from "../job-findings.js";
import type { JobInput } from "../resolve/job-input.js";
import type { ResolvedJob } from "../resolve/resolve-job.js";

/** A file with one of these could be opened. The checks of the data speak of them. */
const DATA_FAULTS: readonly ErrorCode[] = ["DAMAGED_INPUT", "UNSUPPORTED_CODEC", "INPUT_CHANGED"];

/** Checks that the input paths hold data, each file once, and that the files can be opened. */
export function checkInput({ input, conf }: ResolvedJob, context: RunnerContext): Finding[] {
  if (input === undefined) return [];
  const unreadable = input.isLive ? checkReadable(input, context) : [];
  return [...checkContents(input, conf), ...unreadable];
}

function checkContents({ listed, paths, isLive }: JobInput, conf: Configuration): Finding[] {
  const { inventory, skipped } = listed;
  const findings: Finding[] = [];
  const warnOfEmpty = (what: string): void => {
    const hint =
      skipped.length > 0
        ? ` \`splitwright plan\` lists the ${plural(skipped.length, "entry", "entries")} skipped.`
        : "";
    findings.push(
      jobWarning(
        "INPUT_EMPTY",
        `there is no data in ${maskText(what)}.`,
        `Check that it has been written.${hint}`,
      ),
    );
  };
  if (inventory.totalBytes === 0) warnOfEmpty(someOf(paths.map(String)) || "the saved listing");
  if (paths.length < 2 && !paths[0]?.pathname.includes("{")) return findings;

  const seen = new Set<string>();
  const repeated = new Set<string>();
  // A saved listing spells its paths in its own way.
  const plain = isLive ? paths.map((path) => String(qualifyPattern(path, conf))) : [];
  const empty = new Set(plain.filter((path) => !/[*?[{\\]/.test(path)));
  for (let file = 0; file < inventory.fileCount; file++) {
    const path = inventory.path(file);
    (seen.has(path) ? repeated : seen).add(path);
    if (inventory.length(file) === 0) continue;
    for (let end = path.length; end > 0 && empty.size > 0; end = path.lastIndexOf("/", end - 1)) {
      empty.delete(path.slice(0, end));
    }
  }
  if (inventory.totalBytes > 0 && empty.size > 0) warnOfEmpty(someOf([...empty]));
  if (repeated.size > 0) {
    const message = `the input paths reach ${someOf([...repeated])} more than once, so those records are read twice, as on Hadoop.`;
    findings.push(jobWarning("INPUT_REPEATED", message, "Leave out the path or glob that overlaps another."));
  }
  return findings;
}

/** Asks of every local file whether it may be read. Of the others, only the sampled ones were opened. */
function checkReadable({ listed: { inventory }, samples }: JobInput, { stores }: RunnerContext): Finding[] {
  const isReplaced = stores.supplied.some(({ root }) => root.scheme === "file");
  const isOnDisk = (path: string): boolean => path.startsWith("file:") && !isReplaced;
  const problems: Pick<SplitwrightError, "problem" | "cure">[] = samples.flatMap(({ path, problem }) =>
    problem === undefined || isOnDisk(path) || DATA_FAULTS.includes(problem.code) ? [] : problem,
  );
  for (let file = 0; file < inventory.fileCount; file++) {
    const path = inventory.path(file);
    try {
      if (isOnDisk(path)) accessSync(new Path(path).pathname, constants.R_OK);
    } catch (error) {
      problems.push({ problem: `cannot read ${path}: ${systemCause(error)}.`, cure: undefined });
    }
  }
  const [first, ...more] = problems;
  if (first === undefined) return [];
  const message =
    first.problem + (more.length > 0 ? ` ${plural(more.length, "more file")} cannot be read either.` : "");
  return [
    jobError("INPUT_UNREADABLE", message, first.cure ?? "Get read access, or narrow the input with a glob."),
  ];
}

import { accessSync, constants } from "node:fs";
import type { Finding } from "../../advice/finding.js";
import type { Configuration } from "../../config/configuration.js";
import { maskText } from "../../config/secrets.js";
import { Path } from "../../fs/path.js";
import type { Inventory } from "../../inventory/inventory.js";
import { qualifyPattern } from "../../plan/input-paths.js";
import type { RunnerContext } from "../../runner/runner.js";
import { systemCause, type SplitwrightError } from "../../support/errors.js";
import { plural } from "../../support/format.js";
import { jobError, jobWarning, someOf } from "../job-findings.js";
import type { JobInput } from "../resolve/job-input.js";
import type { ResolvedJob } from "../resolve/resolve-job.js";
import { readProblem } from "../shipped-files.js";

/** Opening a remote file costs a round trip or two, so only so many are tried. */
const REMOTE_SAMPLE = 16;

/** Checks that the input paths hold data, each file once, and that the files can be opened. */
export async function checkInput({ input, conf }: ResolvedJob, context: RunnerContext): Promise<Finding[]> {
  if (input === undefined) return [];
  const unreadable = input.isLive ? await checkReadable(input.listed.inventory, context) : [];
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

async function checkReadable(inventory: Inventory, context: RunnerContext): Promise<Finding[]> {
  const problems: Promise<Pick<SplitwrightError, "problem" | "cure"> | undefined>[] = [];
  const stride = Math.ceil(inventory.fileCount / REMOTE_SAMPLE);
  const isReplaced = context.stores.supplied.some(({ root }) => root.scheme === "file");
  for (let file = 0; file < inventory.fileCount; file++) {
    const path = inventory.path(file);
    if (path.startsWith("file:") && !isReplaced) {
      try {
        accessSync(new Path(path).pathname, constants.R_OK);
      } catch (error) {
        problems.push(
          Promise.resolve({ problem: `cannot read ${path}: ${systemCause(error)}.`, cure: undefined }),
        );
      }
    } else if (file % stride === 0) {
      problems.push(readProblem(new Path(path), inventory.length(file), context));
    }
  }
  const [first, ...more] = (await Promise.all(problems)).filter((problem) => problem !== undefined);
  if (first === undefined) return [];
  const message =
    first.problem + (more.length > 0 ? ` ${plural(more.length, "more file")} cannot be read either.` : "");
  return [
    jobError("INPUT_UNREADABLE", message, first.cure ?? "Get read access, or narrow the input with a glob."),
  ];
}

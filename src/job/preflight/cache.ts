import type { Finding } from "../../advice/finding.js";
import type { Path } from "../../fs/path.js";
import { LAUNCHER_FILE, MODULE_FILE, type JobJars, type RunnerContext } from "../../runner/runner.js";
import { linkName, shippedPath, type CacheEntry } from "../cache.js";
import { curable, jobError, jobWarning } from "../findings.js";
import { JobKey } from "../keys.js";
import { readProblem } from "./readable.js";

/** What the framework itself puts into a task's working directory. */
const RESERVED_NAMES = ["job.xml", "job.jar", "jobSubmitDir", "tmp", MODULE_FILE, LAUNCHER_FILE];
/** A NodeManager writes each link's name between double quotes in a shell script. */
const UNSAFE_NAME = /^\.{0,2}$|[/"$`\\\p{Cc}]/u;
const ARCHIVE_NAME = /\.(?:jar|zip|tar|tgz|tar\.gz)$/i;

export interface CheckedCache {
  /** The entries that can be linked. */
  readonly usable: CacheEntry[];
  readonly jars: JobJars;
  readonly findings: Finding[];
}

/** Checks the job's jar and everything else that it ships. */
export async function checkCache(
  entries: readonly CacheEntry[],
  context: RunnerContext,
): Promise<CheckedCache> {
  const usable: CacheEntry[] = [];
  const findings: Finding[] = [];
  const owners = new Map<string, Path>();
  for (const entry of entries) {
    const name = linkName(entry);
    const errors = [nameProblem(name, entry.path, owners.get(name)), await fileProblem(entry.path, context)];
    owners.set(name, entry.path);
    findings.push(...errors.filter((error) => error !== undefined));
    if (errors.every((error) => error === undefined)) usable.push(entry);
    if (entry.folder === "archives" && !ARCHIVE_NAME.test(entry.path.name)) {
      const message = `${entry.path} will not be unpacked: only .zip, .jar, .tar, .tgz and .tar.gz are.`;
      findings.push(jobWarning("CACHE_NOT_AN_ARCHIVE", message, "Rename it, or ship it with -files."));
    }
  }
  const jarName = context.conf.getTrimmed(JobKey.jar);
  const jar = jarName ? shippedPath(jarName, context.conf) : undefined;
  const jarProblem = jar && (await fileProblem(jar, context));
  if (jarProblem !== undefined) findings.push(jarProblem);
  const libJars = usable.filter(({ folder }) => folder === "libjars").map(({ path }) => path);
  return { usable, jars: { jobJar: jarProblem ? undefined : jar, libJars }, findings };
}

function nameProblem(name: string, path: Path, earlier: Path | undefined): Finding | undefined {
  const cure = `Give it another name after a #, as in ${path.name}#other.`;
  if (earlier !== undefined || RESERVED_NAMES.includes(name)) {
    const rival = earlier ?? "a file of the framework";
    return jobError(
      "CACHE_ALIAS_CLASH",
      `${path} and ${rival} would both be "${name}" in a task's directory.`,
      cure,
    );
  }
  if (!UNSAFE_NAME.test(name)) return undefined;
  const message = `${path} cannot be linked as "${name}": a link is one plain name, without any of / \\ " $ \`.`;
  return jobError("CACHE_ALIAS_INVALID", message, cure);
}

async function fileProblem(path: Path, { stores, observer }: RunnerContext): Promise<Finding | undefined> {
  let problem: string | undefined;
  try {
    const status = await (await stores.of(path)).status(path, observer.signal);
    if (status === undefined) {
      const cure =
        "Check its spelling. In -files, -archives, -libjars and --jar, a path with no scheme is local.";
      return jobError("CACHE_FILE_MISSING", `File ${path} does not exist.`, cure);
    }
    if (!status.isDirectory) problem = await readProblem(path, status.length, stores, observer.signal);
  } catch (error) {
    problem = curable(error);
  }
  if (problem === undefined) return undefined;
  return jobError(
    "CACHE_FILE_UNREADABLE",
    problem,
    "The submitter must be able to read all that the job ships.",
  );
}

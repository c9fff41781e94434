import type { Finding } from "../../advice/finding.js";
import { Key } from "../../core/config/keys.js";
import type { Path } from "../../core/fs/path.js";
import { LAUNCHER_FILE, MODULE_FILE, type RunnerContext, type RunnerTraits } from "../../runner/runner.js";
import { shellWord } from "../../core/support/format.js";
import { errorFinding, jobError } from "../job-findings.js";
import { cacheEntries, linkName, readProblem, shippedPath, type CacheEntry } from "../shipped-files.js";

/** Those of a job's jars that exist, where they lie before the upload. */
export interface JobJars {
  readonly jobJar?: Path;
  readonly libJars: readonly Path[];
}

/** All that a job ships. */
export interface Shipped {
  readonly entries: readonly CacheEntry[];
  /** Those that exist, and that can be linked under their names. */
  readonly usable: readonly CacheEntry[];
  readonly jars: JobJars;
}

export const NOTHING_SHIPPED: Shipped = { entries: [], usable: [], jars: { libJars: [] } };

/** Finds the job's jar and everything else that it ships. What is missing or cannot be linked goes to `findings`. */
export async function locateShipped(
  context: RunnerContext,
  traits: RunnerTraits,
  findings: Finding[],
): Promise<Shipped> {
  const { conf, stores } = context;
  const entries = await cacheEntries(conf, stores, traits);
  const usable: CacheEntry[] = [];
  const owners = new Map<string, Path>();
  for (const entry of entries) {
    const name = linkName(entry);
    const errors = [nameProblem(name, entry.path, owners.get(name)), await fileProblem(entry.path, context)];
    owners.set(name, entry.path);
    findings.push(...errors.filter((error) => error !== undefined));
    if (errors.every((error) => error === undefined)) usable.push(entry);
  }
  const jarName = conf.getTrimmed(Key.jar);
  const jar = jarName ? shippedPath(jarName, conf) : undefined;
  const jarProblem = jar && (await fileProblem(jar, context));
  if (jarProblem !== undefined) findings.push(jarProblem);
  const libJars = usable.filter(({ folder }) => folder === "libjars").map(({ path }) => path);
  return { entries, usable, jars: { jobJar: jarProblem ? undefined : jar, libJars } };
}

export function aliasCure(path: Path): string {
  return `Give it another name after a #, as in ${shellWord(`${path.name}#other`)}.`;
}

function nameProblem(name: string, path: Path, earlier: Path | undefined): Finding | undefined {
  if (earlier !== undefined || name === MODULE_FILE || name === LAUNCHER_FILE) {
    const message = `${path} and ${earlier ?? "a file of the framework"} would both be "${name}" in a task's directory.`;
    return jobError("CACHE_ALIAS_CLASH", message, aliasCure(path));
  }
  if (!/^\.{0,2}$|[/\p{Cc}]/u.test(name)) return undefined;
  const message = `${path} cannot be linked as "${name}": a link has one plain name.`;
  return jobError("CACHE_ALIAS_INVALID", message, aliasCure(path));
}

async function fileProblem(path: Path, context: RunnerContext): Promise<Finding | undefined> {
  const unreadable = (error: unknown): Finding =>
    errorFinding(
      "CACHE_FILE_UNREADABLE",
      error,
      "The submitter must be able to read all that the job ships.",
    );
  try {
    const status = await (await context.stores.of(path)).status(path, context.observer.signal);
    if (status === undefined) {
      const cure =
        "Check its spelling. In -files, -archives, -libjars and --jar, a path with no scheme is local.";
      return jobError("CACHE_FILE_MISSING", `File ${path} does not exist.`, cure);
    }
    const problem = status.isDirectory ? undefined : await readProblem(path, status.length, context);
    return problem && unreadable(problem);
  } catch (error) {
    return unreadable(error);
  }
}

import { setMaxListeners } from "node:events";
import { Configuration } from "../../config/configuration.js";
import { maskText } from "../../config/secrets.js";
import { Path } from "../../fs/path.js";
import type { Stores } from "../../fs/stores.js";
import { FileFlag, type Inventory } from "../../inventory/inventory.js";
import { selectRows } from "../../inventory/select.js";
import type { EngineName } from "../../kernel/wasm.js";
import { SplitwrightError } from "../../support/errors.js";
import { plural } from "../../support/format.js";
import type { Observer } from "../../support/observer.js";
import { getInputPaths, parsePathList, qualifyPattern, type InputPath } from "../input-paths.js";
import { Key } from "../keys.js";
import { DEFAULT_PLANNER, PLANNERS } from "../planners/planner-list.js";
import type { PlannerName, SkippedEntry } from "../split-plan.js";
import { expandGlob, type GlobResult, type Match } from "./glob.js";
import { rooted, SavedTree } from "./saved-tree.js";
import { LiveTree, type Tree } from "./tree.js";
import { rejectionOf, walk, type PathFilter, type WalkRules } from "./walk.js";

export interface InputOptions extends Observer {
  readonly conf?: Configuration;
  /** Files, directories and globs; by default those set on `conf`. */
  readonly paths?: InputPath | readonly InputPath[];
  /** A saved listing, or the name of a file that holds one. It stands in for the file systems. */
  readonly inventory?: Inventory | string;
  /** Overrides `mapreduce.input.fileinputformat.input.dir.recursive`. */
  readonly recursive?: boolean;
  readonly filter?: PathFilter;
  /** `file` by default. */
  readonly planner?: PlannerName;
  /** `wasm` by default; both give the same plan. */
  readonly engine?: EngineName;
}

export interface ListedInput {
  /** Files only, in the order that Hadoop would list them. */
  readonly inventory: Inventory;
  readonly skipped: readonly SkippedEntry[];
}

const FILTER_CLASS = "mapreduce.input.pathFilter.class";
const PROGRESS_EVERY_MS = 200;

/** Finds the files that a job would read. */
export async function listInput(
  options: InputOptions & { readonly conf: Configuration },
  stores: Stores,
): Promise<ListedInput> {
  const { conf } = options;
  const given = parsePathList(...[options.paths ?? []].flat());
  const paths = given.length > 0 ? given : getInputPaths(conf);
  if (conf.getTrimmed(FILTER_CLASS)) {
    const message = `${conf.describe(FILTER_CLASS)} is Java code and is not applied, so the plan may hold files that Hadoop leaves out. Use a glob instead.`;
    options.onWarning?.({ code: "PATH_FILTER_IGNORED", message });
  }

  if (options.inventory !== undefined) {
    const saved = await openInventory(options.inventory, options);
    if (paths.length === 0) return everyFile(saved, options);
    const tree = new SavedTree(saved);
    return select(tree, paths, (path) => matchSaved(tree, path, conf), options);
  }
  if (paths.length === 0) {
    throw new SplitwrightError("NO_INPUT", "No input paths specified in job.", {
      cure: "Name a file, a directory or a glob, or a saved listing with --inventory.",
    });
  }
  const failure = new AbortController();
  const signal = options.signal ? AbortSignal.any([options.signal, failure.signal]) : failure.signal;
  setMaxListeners(0, signal);
  const tree = new LiveTree(stores, { ...options, signal });
  // One directory may hold millions of files.
  const ticker = setInterval(() => tree.reportProgress(), PROGRESS_EVERY_MS);
  try {
    return await select(tree, paths, (path) => expandGlob(tree, qualifyPattern(path, conf)), options);
  } catch (error) {
    failure.abort();
    throw error;
  } finally {
    clearInterval(ticker);
  }
}

async function openInventory(source: Inventory | string, options: InputOptions): Promise<Inventory> {
  if (typeof source !== "string") return source;
  const { readInventory } = await import("../../inventory/read-inventory.js");
  return readInventory(source, options);
}

function everyFile(saved: Inventory, { filter }: InputOptions): ListedInput {
  const flags = saved.columns.fileFlags.view();
  let anyFlags = 0;
  for (let row = 0; row < flags.length; row++) anyFlags |= flags[row];
  if (!filter && !(anyFlags & FileFlag.directory)) return { inventory: saved, skipped: [] };
  const rows: number[] = [];
  const skipped: SkippedEntry[] = [];
  for (let row = 0; row < saved.fileCount; row++) {
    if (saved.hasFlag(row, FileFlag.directory)) continue;
    if (!filter || filter(new Path(saved.path(row)))) rows.push(row);
    else skipped.push({ path: saved.path(row), rule: "filtered" });
  }
  return { inventory: selectRows(saved, rows), skipped };
}

/** Whatever of scheme, host and port the path or the listing leaves out matches anything. */
async function matchSaved(tree: SavedTree, pattern: Path, conf: Configuration): Promise<GlobResult> {
  const agree = (a: string, b: string): boolean => a === "" || b === "" || a === b;
  const family = (scheme: string): string => scheme.toLowerCase().replace(/^s3[an]$/, "s3");
  const [host, port] = hostAndPort(pattern);
  const fitting = tree.roots.filter((root) => {
    const [rootHost, rootPort] = hostAndPort(root);
    return (
      agree(family(root.scheme), family(pattern.scheme)) && agree(rootHost, host) && agree(rootPort, port)
    );
  });
  const named = fitting.filter((root) => root.scheme !== "" && pattern.scheme !== "");
  const exact = named.filter((root) => root.authority !== "" && root.authority === pattern.authority);
  const roots = [exact, named].find((closer) => closer.length > 0) ?? fitting;
  const under = async ({ pathname }: Path): Promise<GlobResult> => {
    const results = await Promise.all(roots.map((root) => expandGlob(tree, root.withPathname(pathname))));
    return { matches: results.flatMap(({ matches }) => matches), literal: results[0]?.literal ?? true };
  };
  const result = await under(qualifyPattern(pattern, conf));
  // The listing may come from another working directory, or hold relative paths itself.
  if (result.matches.length > 0 || pattern.isAbsolute) return result;
  return under(rooted(pattern.pathname || "/"));
}

function hostAndPort({ authority }: Path): [host: string, port: string] {
  const [, host, port = ""] = /^(.*?)(?::(\d+))?$/s.exec(authority) as RegExpExecArray;
  return [host.toLowerCase(), port];
}

async function select(
  tree: Tree,
  paths: readonly Path[],
  expand: (path: Path) => Promise<GlobResult>,
  options: InputOptions & { readonly conf: Configuration },
): Promise<ListedInput> {
  const { conf, recursive, planner = DEFAULT_PLANNER } = options;
  const ignoring = conf.getBoolean(Key.ignoreSubdirs, false);
  const asked = recursive === undefined ? conf : new Configuration(conf).set(Key.recursive, recursive);
  const rules: WalkRules = { ...PLANNERS[planner].select(asked), filter: options.filter };

  const problems: string[] = [];
  const results = await Promise.all(paths.map(expand));
  const matches = results.flatMap(({ matches, literal }, index) => {
    const judged: (Match | SkippedEntry)[] = matches.map((match) => rejectionOf(match, rules) ?? match);
    if (judged.every((item) => "rule" in item))
      problems.push(describeMiss(paths[index], literal, judged, tree, conf));
    return judged;
  });
  if (problems.length > 0) throw new SplitwrightError("INPUT_NOT_FOUND", problems.join("\n"));

  const { rows, skipped } = await walk(tree, matches, rules);
  const dropped = ignoring ? undefined : skipped.find(({ rule }) => rule === "subdirectory");
  if (dropped) {
    const message = `directories inside the input, such as ${dropped.path}, are left out, as CombineFileInputFormat leaves them. Read them with --recursive (${Key.recursive}=true), or accept that with -D ${Key.ignoreSubdirs}=true.`;
    options.onWarning?.({ code: "SUBDIRECTORY_SKIPPED", message });
  }
  options.onTrace?.(`${plural(rows.length, "input file")} found, ${skipped.length} skipped`);
  if (tree instanceof LiveTree) tree.inventory.columns.arena.trim();
  return { inventory: selectRows(tree.inventory, rows), skipped };
}

function describeMiss(
  given: Path,
  literal: boolean,
  rejected: readonly SkippedEntry[],
  tree: Tree,
  conf: Configuration,
): string {
  const saved = tree instanceof SavedTree;
  const path = saved ? given : qualifyPattern(given, conf);
  const shown = maskText(path.toString());
  const head = literal ? `Input path does not exist: ${shown}` : `Input Pattern ${shown} matches 0 files`;
  if (rejected.length === 0 && saved) {
    const example = tree.inventory.fileCount > 0 ? ` (such as ${maskText(tree.inventory.path(0))})` : "";
    return `${head} (in the saved listing). Spell it as the listing does${example}, or give no path to plan all of it.`;
  }
  if (rejected.length === 0) {
    const escaping = literal ? "" : ", and put a backslash before any of *?[]{} that is part of a name";
    const remote = given.scheme === "" && path.scheme !== "file";
    const local = remote
      ? " A path without a scheme is on fs.defaultFS; for one on this machine, add --fs local."
      : "";
    return `${head}. Check its spelling${escaping}.${local}`;
  }
  return rejected[0].rule === "hidden"
    ? `${head}: Hadoop hides ${rejected[0].path}, as it does every name that starts with "_" or ".". Rename it, or name what is inside it.`
    : `${head}: the path filter rejects ${rejected[0].path}.`;
}

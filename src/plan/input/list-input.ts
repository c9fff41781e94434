import { setMaxListeners } from "node:events";
import { Configuration } from "../../config/configuration.js";
import { Key, RECURSIVE_OPTION } from "../../core/config/keys.js";
import { maskText } from "../../core/config/secrets.js";
import { familyOfScheme } from "../../config/store-traits.js";
import { isHiddenName, type Path } from "../../core/fs/path.js";
import { qualify } from "../../fs/qualify.js";
import type { Stores } from "../../fs/stores.js";
import { readDirectories } from "../../core/inventory/directories.js";
import { Inventory } from "../../core/inventory/inventory.js";
import type { InventoryOptions } from "../../inventory/listings/listing.js";
import type { EngineName } from "../../core/kernel/wasm.js";
import "../../machine/this-machine.js";
import { SplitwrightError } from "../../core/support/errors.js";
import { plural } from "../../core/support/format.js";
import type { Observer } from "../../core/support/observer.js";
import { Pace } from "../../core/support/pace.js";
import { TABLE_FORMATS } from "../../core/tables/formats.js";
import { attachTable, tableOf } from "../../core/tables/scanned-table.js";
import { TableStore } from "../../tables/table-store.js";
import { getInputPaths, parsePathList, qualifyPattern, type InputPath } from "../input-paths.js";
import { reportManagedTables, type ManagedTable } from "../../core/plan/managed-tables.js";
import type { InputRoot, SelectedInput } from "../../core/plan/planner.js";
import { DEFAULT_PLANNER, descriptorOf } from "../../core/plan/planners/planner-list.js";
import { SkippedEntries } from "../../core/plan/skipped-entries.js";
import type { PlannerName, SkippedEntry } from "../../core/plan/split-plan.js";
import { checkFilter, withinFilter } from "./filtered-input.js";
import { expandGlobs, type Glob, type GlobResult } from "./glob.js";
import { keptLiveFiles, TableFinder } from "./table-input.js";
import { LiveTree, SavedTree, type Tree } from "./tree.js";
import { Walk, type PathFilter, type WalkRules } from "./walk.js";
import { everyFile } from "../../core/plan/input/whole-listing.js";

export interface InputOptions extends Observer {
  readonly conf?: Configuration;
  /** Files, directories and globs; by default those set on `conf`. */
  readonly paths?: InputPath | readonly InputPath[];
  /** A saved listing, or the name of a file that holds one. It stands in for the file systems. */
  readonly inventory?: Inventory | string;
  /** Overrides `mapreduce.input.fileinputformat.input.dir.recursive`. */
  readonly recursive?: boolean;
  readonly filter?: PathFilter;
  /** `file` by default, and `spark` if the input is a table with a log or there is a `where`. */
  readonly planner?: PlannerName;
  /** A filter in Spark's SQL. The files that Spark would prune by it are left out. */
  readonly where?: string;
  /** @internal Takes sizes such as 2.9 MiB from a saved listing, which are enough for a survey. */
  readonly acceptsRoundedSizes?: boolean;
  /** @internal False takes a table for the directories that it is. */
  readonly readsTableLogs?: boolean;
  /** @internal Called once the input is known to be a table with a log, before any setting is read for it. */
  readonly onTable?: () => void;
  /** `wasm` by default, or else the engine that `inventory` was read with; both give the same plan. */
  readonly engine?: EngineName;
}

export interface FoundInput extends SelectedInput {
  /** @internal */
  readonly managedTables?: readonly ManagedTable[];
}

/** What the rules that are applied during the listing leave. */
export type Walked = SelectedInput & { readonly skipped: SkippedEntries };

type Expand = (globs: readonly Glob[]) => Promise<GlobResult[]>;

const FILTER_CLASS = "mapreduce.input.pathFilter.class";
const PROGRESS_EVERY_MS = 200;

/** Finds the files that a job would read. */
export async function findInput(
  options: InputOptions & { readonly conf: Configuration },
  stores: Stores,
): Promise<FoundInput> {
  const {
    conf,
    recursive,
    where,
    planner = where === undefined ? DEFAULT_PLANNER : "spark",
    filter,
  } = options;
  await checkFilter(options, planner);
  const given = parsePathList(...[options.paths ?? []].flat());
  const paths = given.length > 0 ? given : getInputPaths(conf);
  const saved =
    options.inventory === undefined
      ? undefined
      : await openInventory(options.inventory, { ...options, inputs: paths });
  const store = new TableStore(stores, options.signal);
  const finder = new TableFinder(store, options);
  const asked =
    recursive === undefined ? conf : new Configuration(conf).set(Key.recursive, recursive, RECURSIVE_OPTION);
  const rules: WalkRules = { ...descriptorOf(planner, conf).select(asked), filter };
  const walk = (signal?: AbortSignal): Promise<Walked> =>
    walkInput(paths, saved, { ...options, signal }, rules, stores);
  const walked = saved
    ? (keptLiveFiles(saved, paths, options) ?? (await walk(options.signal)))
    : await finder.readOrWalk(paths, walk);
  if (walked instanceof Inventory) {
    const live = { inventory: walked, skipped: new SkippedEntries((file) => walked.path(file)) };
    return saved ? live : asSparkTakes(live, options, store);
  }

  const managedTables = reportManagedTables(await finder.listedTables(paths, saved, walked), rules, options);
  const chosen = (await rules.narrow?.(walked, options)) ?? walked;
  return { ...(await withinFilter(chosen, options, saved ? undefined : store)), managedTables };
}

/** A stream's log only stands in for a listing, in which Spark then finds the partitions as usual. */
async function asSparkTakes(
  live: SelectedInput,
  options: InputOptions & { readonly conf: Configuration },
  store: TableStore,
): Promise<SelectedInput> {
  const table = tableOf(live.inventory);
  if (!table || !TABLE_FORMATS[table.format].log?.onlyAtRoot || live.inventory.fileCount === 0) return live;
  const listed = { ...live, roots: () => [{ path: table.path, isFile: false }] };
  const chosen = await descriptorOf("spark", options.conf).select(options.conf).narrow?.(listed, options);
  const kept = await withinFilter(chosen ?? listed, options, store);
  // A snapshot of what is left must not pass for the whole.
  if (kept.pruning) attachTable(kept.inventory.source, { ...table, pruning: kept.pruning });
  return kept;
}

async function walkInput(
  paths: readonly Path[],
  saved: Inventory | undefined,
  options: InputOptions & { readonly conf: Configuration },
  rules: WalkRules,
  stores: Stores,
): Promise<Walked> {
  const { conf } = options;
  if (conf.getTrimmed(FILTER_CLASS)) {
    const message = `${conf.describe(FILTER_CLASS)} is Java code and is not applied, so the plan may hold files that Hadoop leaves out. Use a glob instead.`;
    options.onWarning?.({ code: "PATH_FILTER_IGNORED", message });
  }

  if (saved !== undefined) {
    if (paths.length === 0) return everyFile(saved, rules, options.signal);
    const tree = new SavedTree(saved, await readDirectories(saved, options.signal), options);
    return select(tree, paths, (expand) => matchSaved(tree, paths, conf, expand), rules, options);
  }
  if (paths.length === 0) {
    throw new SplitwrightError("NO_INPUT", "No input paths specified in job.", {
      cure: "Name a file, a directory or a glob, or a saved listing with --inventory.",
    });
  }
  const over = new AbortController();
  const signal = options.signal ? AbortSignal.any([options.signal, over.signal]) : over.signal;
  setMaxListeners(0, signal);
  const tree = new LiveTree(stores, { ...options, signal });
  // One directory may hold millions of files.
  const ticker = setInterval(() => tree.reportProgress(), PROGRESS_EVERY_MS);
  try {
    return await select(tree, paths, (expand) => expand(liveGlobs(tree, paths, conf)), rules, options);
  } finally {
    // Listings may still be under way: the others after one has failed, or those that a store began by itself.
    over.abort();
    clearInterval(ticker);
  }
}

async function openInventory(source: Inventory | string, options: InventoryOptions): Promise<Inventory> {
  if (source instanceof Inventory) return source;
  if (typeof source !== "string") {
    throw new SplitwrightError("BAD_OPTION", "`inventory` is neither an inventory nor the name of a file.", {
      cure: "Pass what createInventory or readInventory returns.",
    });
  }
  const { readInventory } = await import("../../inventory/read-inventory.js");
  return readInventory(source, options);
}

function liveGlobs(tree: LiveTree, paths: readonly Path[], conf: Configuration): Glob[] {
  const roots = new Map<string, number>();
  return paths.map((path) => {
    const pattern = qualifyPattern(path, conf);
    const top = pattern.withPathname("/");
    const root = roots.get(top.toString()) ?? tree.root(top);
    roots.set(top.toString(), root);
    return { root, pattern };
  });
}

async function matchSaved(
  tree: SavedTree,
  paths: readonly Path[],
  conf: Configuration,
  expand: Expand,
): Promise<GlobResult[]> {
  /** `pathnames` has the one to try for each path, if any. */
  const under = async (pathnames: readonly (string | undefined)[]): Promise<GlobResult[]> => {
    const globs = pathnames.map((pathname, index) =>
      pathname === undefined
        ? []
        : rootsFor(tree, paths[index]).map(({ path, entry }) => ({
            root: entry,
            pattern: path.withPathname(pathname),
          })),
    );
    const results = await expand(globs.flat());
    let end = 0;
    return globs.map(({ length }) => {
      const own = results.slice(end, (end += length));
      return length === 1
        ? own[0]
        : { matches: own.flatMap(({ matches }) => matches), literal: own[0]?.literal ?? true };
    });
  };
  const qualified = await under(paths.map((path) => qualifyPattern(path, conf).pathname));
  // The listing may come from another working directory, or hold relative paths itself.
  const retries = paths.map((path, index) =>
    path.isAbsolute || qualified[index].matches.length > 0 ? undefined : `/${path.pathname}`,
  );
  return (await under(retries)).map((result, index) =>
    retries[index] === undefined ? qualified[index] : result,
  );
}

/** Whatever of scheme, host and port the path or the listing leaves out matches anything. */
function rootsFor(tree: SavedTree, pattern: Path): SavedTree["roots"] {
  const agree = (a: string, b: string): boolean => a === "" || b === "" || a === b;
  const family = familyOfScheme(pattern.scheme);
  const [host, port] = hostAndPort(pattern);
  const fitting = tree.roots.filter(({ path: root }) => {
    const [rootHost, rootPort] = hostAndPort(root);
    return agree(familyOfScheme(root.scheme), family) && agree(rootHost, host) && agree(rootPort, port);
  });
  const named = fitting.filter(({ path: root }) => root.scheme !== "" && pattern.scheme !== "");
  const exact = named.filter(
    ({ path: root }) => root.authority !== "" && root.authority === pattern.authority,
  );
  return [exact, named].find((closer) => closer.length > 0) ?? fitting;
}

function hostAndPort({ authority }: Path): [host: string, port: string] {
  const [, host, port = ""] = /^(.*?)(?::(\d+))?$/s.exec(authority) as RegExpExecArray;
  return [host.toLowerCase(), port];
}

async function select(
  tree: Tree,
  paths: readonly Path[],
  match: (expand: Expand) => Promise<GlobResult[]>,
  rules: WalkRules,
  options: InputOptions & { readonly conf: Configuration },
): Promise<Walked> {
  const { conf } = options;
  const ignoring = conf.getBoolean(Key.ignoreSubdirs, false);

  const isInput = (name: string): boolean => !isHiddenName(name) || rules.keeps?.(name) === true;
  const pace = new Pace(options.signal);
  const walk = new Walk(tree, rules, isInput, pace);

  const results = await match((globs) => expandGlobs(tree, globs, isInput, pace));
  for (const { matches } of results) walk.noteMatches(matches);
  const misses = results.flatMap(({ matches, literal }, index) => {
    if (matches.some((entry) => !walk.rejectionOf(entry, true))) return [];
    const rejected = matches
      .slice(0, 1)
      .map((entry) => ({ path: tree.pathOf(entry), rule: walk.rejectionOf(entry) ?? "hidden" }));
    return describeMiss(paths[index], literal, rejected, tree, conf);
  });
  const last = misses.pop();
  if (last !== undefined) {
    const problems = [...misses.map(({ problem, cure }) => `${problem} ${cure}`), last.problem];
    throw new SplitwrightError("INPUT_NOT_FOUND", problems.join("\n"), { cure: last.cure });
  }

  const matches = results.length === 1 ? results[0].matches : results.flatMap((result) => result.matches);
  const files = await walk.run(matches);
  const { skipped } = walk;
  const dropped = ignoring ? undefined : skipped.firstWith("subdirectory");
  if (dropped) {
    const message = `directories inside the input, such as ${dropped.path}, are left out, as CombineFileInputFormat leaves them. Read them with --recursive (${Key.recursive}=true), or accept that with -D ${Key.ignoreSubdirs}=true.`;
    options.onWarning?.({ code: "SUBDIRECTORY_SKIPPED", message });
  }
  options.onTrace?.(`${plural(files.length, "input file")} found, ${skipped.length} skipped`);
  function* roots(): Generator<InputRoot> {
    for (const entry of matches)
      if (!walk.rejectionOf(entry)) yield { path: tree.pathOf(entry), isFile: entry >= 0 };
  }
  return {
    inventory: tree.seal().select(files),
    skipped,
    roots,
    pathnameOf: (path) => qualify(path, conf).pathname,
  };
}

function describeMiss(
  given: Path,
  literal: boolean,
  rejected: readonly SkippedEntry[],
  tree: Tree,
  conf: Configuration,
): { problem: string; cure: string } {
  const saved = !tree.isLive;
  const path = saved ? given : qualifyPattern(given, conf);
  const shown = maskText(path.toString());
  const head = literal ? `Input path does not exist: ${shown}` : `Input Pattern ${shown} matches 0 files`;
  if (rejected.length === 0 && saved) {
    const example = tree.inventory.fileCount > 0 ? ` (such as ${maskText(tree.inventory.path(0))})` : "";
    return {
      problem: `${head} (in the saved listing).`,
      cure: `Spell it as the listing does${example}, or give no path to plan all of it.`,
    };
  }
  if (rejected.length === 0) {
    const escaping = literal ? "" : ", and put a backslash before any of *?[]{} that is part of a name";
    const remote = given.scheme === "" && path.scheme !== "file";
    const local = remote
      ? " A path without a scheme is on fs.defaultFS; for one on this machine, begin it with file://, or give the command --fs local."
      : "";
    return { problem: `${head}.`, cure: `Check its spelling${escaping}.${local}` };
  }
  return rejected[0].rule === "hidden"
    ? {
        problem: `${head}: Hadoop hides ${rejected[0].path}, as it does every name that starts with "_" or ".".`,
        cure: "Name what is inside it. Rename it only if it is data, and no log or marker.",
      }
    : {
        problem: `${head}: the path filter rejects ${rejected[0].path}.`,
        cure: "Change the filter, or leave the path out.",
      };
}

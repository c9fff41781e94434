import { isHiddenName } from "../../fs/names.js";
import { Path } from "../../fs/path.js";
import { SplitwrightError } from "../../support/errors.js";
import { Key } from "../keys.js";
import type { SkippedEntry } from "../split-plan.js";
import { isInput, vanished, type Match } from "./glob.js";
import type { Entry, Tree } from "./tree.js";

/** Decides for each file and directory that is not hidden; a rejected directory is not entered. */
export type PathFilter = (path: Path) => boolean;

export interface WalkRules {
  readonly subdirectories: "enter" | "skip" | "refuse";
  readonly filter?: PathFilter;
}

/** Directories are listed all at once; this nesting keeps their results in depth-first order. */
type Found = Entry | SkippedEntry | Found[];

export interface Selection {
  readonly rows: Entry[];
  readonly skipped: SkippedEntry[];
}

/** Why a glob's match is no input, if it is none. */
export function rejectionOf({ path }: Match, { filter }: WalkRules): SkippedEntry | undefined {
  if (isHiddenName(path.slice(path.lastIndexOf("/") + 1))) return { path, rule: "hidden" };
  return filter && !filter(new Path(path)) ? { path, rule: "filtered" } : undefined;
}

/** The files that the matches stand for, in Hadoop's order. */
export async function walk(
  tree: Tree,
  matches: readonly (Match | SkippedEntry)[],
  rules: WalkRules,
): Promise<Selection> {
  async function enter(path: string, listed?: Entry[]): Promise<Found[]> {
    const entries = listed ?? (await tree.list(new Path(path), isInput));
    if (entries === undefined) throw vanished(path);
    return settle(entries, classify);
  }

  function classify(entry: Entry): Found | Promise<Found> {
    if (tree.isHidden(entry)) return { path: tree.pathOf(entry), rule: "hidden" };
    if (rules.filter && !rules.filter(new Path(tree.pathOf(entry)))) {
      return { path: tree.pathOf(entry), rule: "filtered" };
    }
    if (!tree.isDirectory(entry)) return entry;
    const path = tree.pathOf(entry);
    if (rules.subdirectories === "enter") return enter(path);
    if (rules.subdirectories === "skip") return { path, rule: "subdirectory" };
    throw new SplitwrightError(
      "NOT_A_FILE",
      `Not a file: ${path} is a directory inside the input. Read it with --recursive (${Key.recursive}=true), ` +
        `or leave it out with -D ${Key.ignoreSubdirs}=true.`,
    );
  }

  const selection: Selection = { rows: [], skipped: [] };
  flatten(
    await settle(matches, (item) => ("rule" in item ? item : (item.file ?? enter(item.path, item.entries)))),
    selection,
  );
  return selection;
}

/** Like Promise.all over a map, but with no promise for the items that are ready, which most are. */
async function settle<T>(items: readonly T[], find: (item: T) => Found | Promise<Found>): Promise<Found[]> {
  const found: Found[] = new Array(items.length);
  const waiting: Promise<unknown>[] = [];
  try {
    items.forEach((item, index) => {
      const result = find(item);
      if (result instanceof Promise) waiting.push(result.then((value) => (found[index] = value)));
      else found[index] = result;
    });
  } catch (error) {
    // Through Promise.all, so that the listings under way keep a handler.
    waiting.unshift(Promise.reject(error));
  }
  await Promise.all(waiting);
  return found;
}

function flatten(found: readonly Found[], into: Selection): void {
  for (const item of found) {
    if (typeof item === "number") into.rows.push(item);
    else if (Array.isArray(item)) flatten(item, into);
    else into.skipped.push(item);
  }
}

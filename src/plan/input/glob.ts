import { parseGlob, type NamePattern } from "../../fs/glob-pattern.js";
import { compareNames, isHiddenName } from "../../fs/names.js";
import { Path } from "../../fs/path.js";
import { SplitwrightError } from "../../support/errors.js";
import type { Entry, Tree } from "./tree.js";

export interface Match {
  readonly path: string;
  /** The file that matched; absent for a directory. */
  readonly file?: Entry;
  /** A directory's entries, if finding it has listed it already. */
  readonly entries?: Entry[];
}

export interface GlobResult {
  /** In Hadoop's order, hidden names included. */
  readonly matches: Match[];
  /** Whether the pattern stood for one plain path. */
  readonly literal: boolean;
}

export const isInput = (name: string): boolean => !isHiddenName(name);

/** Expands a glob with one listing for each directory that it passes through, and no call for each file. */
export async function expandGlob(tree: Tree, pattern: Path): Promise<GlobResult> {
  const patterns = parseGlob(pattern.pathname, pattern.toString());
  const root = pattern.withPathname("/");
  const found = await Promise.all(patterns.map((components) => match(tree, root, components, false)));
  const matches = found
    .flat()
    .map((item) => ({ item, key: sortKey(item.path) }))
    .sort((a, b) => compareNames(a.key, b.key))
    .map(({ item }) => item);
  return { matches, literal: patterns.length === 1 && patterns[0].every((name) => typeof name === "string") };
}

export function vanished(path: Path | string): SplitwrightError {
  return new SplitwrightError("INPUT_CHANGED", `${path} vanished while the input was being listed.`, {
    cure: "Plan again when the input is at rest.",
  });
}

/** `seen` says that an earlier listing showed `path`. */
async function match(
  tree: Tree,
  path: Path,
  components: readonly NamePattern[],
  seen: boolean,
): Promise<Match[]> {
  let next = 0;
  for (let name; typeof (name = components[next]) === "string"; next++) path = path.child(name);
  if (next === components.length) {
    const entries = await tree.list(path, isInput);
    if (entries === undefined) return [];
    return [
      { path: path.toString(), ...(tree.isFileListing(path, entries) ? { file: entries[0] } : { entries }) },
    ];
  }

  const accepts = components[next] as (name: string) => boolean;
  const rest = components.slice(next + 1);
  const entries = await tree.list(path, (name) => rest.length === 0 && isInput(name) && accepts(name));
  if (entries === undefined && seen && next === 0) throw vanished(path);
  if (entries === undefined || tree.isFileListing(path, entries)) return [];
  const matches: Match[] = [];
  for (const entry of entries) {
    const isDirectory = tree.isDirectory(entry);
    if (rest.length > 0 && !isDirectory) continue;
    const text = tree.pathOf(entry);
    if (accepts(text.slice(text.lastIndexOf("/") + 1))) {
      matches.push({ path: text, file: isDirectory ? undefined : entry });
    }
  }
  if (rest.length === 0) return matches;
  return (await Promise.all(matches.map((below) => match(tree, new Path(below.path), rest, true)))).flat();
}

/** What java.net.URI escapes in a path: it keeps letters outside ASCII, but not spaces or controls. */
const ESCAPED = /["#%<>?[\\\]^`{|}\p{Cc}\p{Z}]/gu;

/** Hadoop sorts matches as URIs, so `a!` comes before `a b`. */
function sortKey(path: string): string {
  return path.replace(ESCAPED, encodeURIComponent);
}

import { parseGlob, type NamePattern, type Wildcard } from "../../fs/glob-pattern.js";
import { asUri, compareNames, type Path } from "../../fs/path.js";
import { NONE } from "../../inventory/directories.js";
import type { Pace } from "../../support/pace.js";
import type { Entry, NameTest, Tree } from "./tree.js";

export interface Glob {
  /** The directory that the pattern's path starts from. */
  readonly root: Entry;
  readonly pattern: Path;
}

export interface GlobResult {
  /** In Hadoop's order, hidden names included. */
  readonly matches: readonly Entry[];
  /** Whether the pattern stood for one plain path. */
  readonly literal: boolean;
}

/** Patterns that begin alike share their first steps, so that each directory on the way is read once for them all. */
class Step {
  readonly named = new Map<string, Step>();
  /** By the wildcard's text, with a slash if the pattern goes on. */
  readonly wild = new Map<string, { readonly accepts: Wildcard; readonly step: Step }>();
  /** Whether a pattern ends here; and then, what it matched. */
  isEnd = false;
  matches: readonly Entry[] = [];

  follow(components: readonly NamePattern[]): Step {
    const end = components.reduce(
      (step: Step, component, index) => step.next(component, index + 1 < components.length),
      this,
    );
    end.isEnd = true;
    return end;
  }

  private next(component: NamePattern, goesOn: boolean): Step {
    if (typeof component === "string") return kept(this.named, component, () => new Step());
    return kept(this.wild, component.text + (goesOn ? "/" : ""), () => ({
      accepts: component,
      step: new Step(),
    })).step;
  }
}

const ENTRIES_PER_TURN = 4096;

/**
 * Expands globs with one listing and one scan of each directory that they pass through, and no call for each file.
 * `isInput` says which names can be input at all.
 */
export async function expandGlobs(
  tree: Tree,
  globs: readonly Glob[],
  isInput: NameTest,
  pace: Pace,
): Promise<GlobResult[]> {
  const starts = new Map<Entry, Step>();
  const parsed = globs.map(({ root, pattern }) => {
    const patterns = parseGlob(pattern.pathname, pattern.toString());
    const ends = patterns.map((components) => kept(starts, root, () => new Step()).follow(components));
    return { ends, literal: patterns.length === 1 && patterns[0].every((name) => typeof name === "string") };
  });

  /** Goes on from places that were reached by name, and may not exist. */
  async function reach(step: Step, places: readonly Entry[]): Promise<void> {
    const find = async (): Promise<void> => {
      step.matches = (await tree.open(places, isInput)).filter((entry) => entry !== undefined);
    };
    await Promise.all([step.isEnd && find(), goOn(step, places)]);
  }

  async function goOn(step: Step, places: readonly Entry[]): Promise<void> {
    const named = [...step.named].map(([name, next]) => ({ name, next, found: [] as Entry[] }));
    for (const place of named.length > 0 ? places : []) {
      for (const { name, found } of named) {
        const child = tree.child(place, name);
        if (child !== undefined) found.push(child);
      }
    }
    // Not at once, or a path of thousands of names would overflow the stack.
    await undefined;
    await Promise.all([
      ...named.map(({ next, found }) => reach(next, found)),
      step.wild.size > 0 && scan(step, places),
    ]);
  }

  async function scan(from: Step, places: readonly Entry[]): Promise<void> {
    const scanner = new Scanner(tree, [...from.wild.values()]);
    const opened = await tree.open(places, (name) => isInput(name) && scanner.endsWith(name), true);
    const { entries } = tree;
    let scanned = 0;
    for (const directory of opened) {
      if (directory === undefined || directory >= 0) continue;
      for (let link = entries.first(~directory); link !== NONE; link = entries.next(link)) {
        for (let entry = entries.start(link); entry < entries.end(link); entry++) {
          scanner.offer(entry);
          if (++scanned % ENTRIES_PER_TURN === 0 && pace.due()) await pace.turn();
        }
      }
      scanner.endDirectory();
    }
    await Promise.all(
      scanner.searches.map(({ step, found }) => (step.isEnd ? (step.matches = found) : goOn(step, found))),
    );
  }

  await Promise.all([...starts].map(([root, step]) => reach(step, [root])));
  return parsed.map(({ ends, literal }) => {
    const matches =
      ends.length === 1
        ? ends[0].matches
        : sortedBy(
            ends.flatMap((end) => end.matches),
            (entry) => asUri(tree.pathOf(entry)),
          );
    return { matches, literal };
  });
}

interface Search {
  readonly accepts: Wildcard;
  readonly step: Step;
  readonly found: Entry[];
  /** Of the directory in hand: where its matches start in `found`, the key of the last, and whether they are in order. */
  from: number;
  lastKey: string;
  isSorted: boolean;
}

/** Tries several wildcards on each entry. A name is tried only against those whose plain beginning it has. */
class Scanner {
  readonly searches: Search[];
  private readonly byHead = new Map<string, Search[]>();
  private readonly headLengths: number[];
  private readonly takesFiles: boolean;
  private readonly touched: Search[] = [];

  constructor(
    private readonly tree: Tree,
    wildcards: readonly Pick<Search, "accepts" | "step">[],
  ) {
    this.searches = wildcards.map(({ accepts, step }) => ({
      accepts,
      step,
      found: [],
      from: 0,
      lastKey: "",
      isSorted: true,
    }));
    for (const search of this.searches) kept(this.byHead, search.accepts.head, () => []).push(search);
    this.headLengths = [...new Set([...this.byHead.keys()].map((head) => head.length))];
    this.takesFiles = wildcards.some(({ step }) => step.isEnd);
  }

  /** Whether some pattern ends with this name. */
  endsWith(name: string): boolean {
    return (
      this.takesFiles &&
      this.headLengths.some((length) =>
        this.byHead.get(name.slice(0, length))?.some(({ step, accepts }) => step.isEnd && accepts(name)),
      )
    );
  }

  offer(entry: Entry): void {
    if (entry >= 0 && !this.takesFiles) return;
    const name = this.tree.nameOf(entry);
    for (const length of this.headLengths) {
      const searches = length <= name.length && this.byHead.get(name.slice(0, length));
      if (!searches) continue;
      for (const search of searches) {
        if ((entry >= 0 && !search.step.isEnd) || !search.accepts(name)) continue;
        const key = keyOf(search, name);
        if (search.found.push(entry) === search.from + 1) this.touched.push(search);
        else if (key < search.lastKey) search.isSorted = false;
        search.lastKey = key;
      }
    }
  }

  /** Directories are scanned in order, so sorting the matches of each sorts all their paths. */
  endDirectory(): void {
    for (let search; (search = this.touched.pop());) {
      const { found, from } = search;
      if (!search.isSorted) {
        const sorted = sortedBy(found.slice(from), (entry) => keyOf(search, this.tree.nameOf(entry)));
        sorted.forEach((entry, index) => (found[from + index] = entry));
      }
      search.from = found.length;
      search.isSorted = true;
    }
  }
}

function keyOf({ step }: Search, name: string): string {
  return asUri(step.isEnd ? name : `${name}/`);
}

function sortedBy(entries: readonly Entry[], keyOf: (entry: Entry) => string): Entry[] {
  const keys = entries.map(keyOf);
  return keys
    .map((_, index) => index)
    .sort((a, b) => compareNames(keys[a], keys[b]))
    .map((index) => entries[index]);
}

function kept<Key, Value>(map: Map<Key, Value>, key: Key, make: () => Value): Value {
  if (!map.has(key)) map.set(key, make());
  return map.get(key) as Value;
}

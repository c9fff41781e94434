import { parseGlob, type NamePattern, type Wildcard } from "../../core/fs/glob-pattern.js";
import type { Path } from "../../core/fs/path.js";
import { NONE } from "../../core/inventory/directories.js";
import type { Pace } from "../../core/support/pace.js";
import { utf8 } from "../../core/support/utf8.js";
import type { Entry, NameTest, Tree } from "./tree.js";
import { UriOrder } from "./uri-order.js";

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
    for (const directory of opened) {
      if (directory === undefined || directory >= 0) continue;
      for (let link = entries.first(~directory); link !== NONE;) {
        link = scanner.offerSome(link);
        if (pace.dueAfter(scanner.offered)) await pace.turn();
      }
      scanner.endDirectory();
    }
    await Promise.all(
      scanner.searches.map(({ step, found }) => (step.isEnd ? (step.matches = found) : goOn(step, found))),
    );
  }

  await Promise.all([...starts].map(([root, step]) => reach(step, [root])));
  const byPath = new UriOrder((entry, use) => {
    const path = utf8(tree.pathOf(entry));
    use(path, 0, path.length);
  });
  return parsed.map(({ ends, literal }) => {
    if (ends.length === 1) return { matches: ends[0].matches, literal };
    const matches = ends.flatMap((end) => end.matches);
    byPath.sort(matches, 0, false);
    return { matches, literal };
  });
}

interface Search {
  readonly accepts: Wildcard;
  readonly step: Step;
  readonly found: Entry[];
  /** Where the matches of the directory in hand start in `found`. */
  from: number;
}

/** The wildcards whose plain beginning ends here, and by byte those whose beginning goes on. */
interface Beginning {
  readonly searches: Search[];
  readonly longer: Beginning[];
}

/** Tries several wildcards on the bytes of each entry's name, but only those whose plain beginning it has. */
class Scanner {
  readonly searches: Search[];
  /** How many entries the last `offerSome` took. */
  offered = 0;
  private readonly start: Beginning = { searches: [], longer: [] };
  private readonly takesFiles: boolean;
  private readonly touched: Search[] = [];
  private readonly order: UriOrder;
  private entry: Entry = 0;

  constructor(
    private readonly tree: Tree,
    wildcards: readonly Pick<Search, "accepts" | "step">[],
  ) {
    this.searches = wildcards.map(({ accepts, step }) => ({ accepts, step, found: [], from: 0 }));
    for (const search of this.searches) {
      let beginning = this.start;
      for (const byte of utf8(search.accepts.head))
        beginning = beginning.longer[byte] ??= { searches: [], longer: [] };
      beginning.searches.push(search);
    }
    this.takesFiles = wildcards.some(({ step }) => step.isEnd);
    this.order = new UriOrder((entry, use) => tree.withName(entry, use));
  }

  /** Whether some pattern ends with this name. */
  endsWith(name: string): boolean {
    let beginning: Beginning | undefined = this.takesFiles ? this.start : undefined;
    // A plain beginning is ASCII, so characters serve for bytes.
    for (let at = 0; beginning; beginning = beginning.longer[name.charCodeAt(at++)])
      if (beginning.searches.some(({ step, accepts }) => step.isEnd && accepts(name))) return true;
    return false;
  }

  /** Tries some thousands of entries from this link on, and returns the first link that it has not reached. */
  offerSome(link: number): number {
    const { tree } = this;
    const { entries } = tree;
    for (this.offered = 0; link !== NONE && this.offered < ENTRIES_PER_TURN; link = entries.next(link)) {
      const end = entries.end(link);
      this.offered += end - entries.start(link);
      if (end > 0 && !this.takesFiles) continue;
      for (this.entry = entries.start(link); this.entry < end; this.entry++)
        tree.withName(this.entry, this.offer);
    }
    return link;
  }

  /** Directories are scanned in order, so sorting the matches of each sorts all their paths. */
  endDirectory(): void {
    for (let search; (search = this.touched.pop());) {
      this.order.sort(search.found, search.from, !search.step.isEnd);
      search.from = search.found.length;
    }
  }

  private readonly offer = (bytes: Uint8Array, start: number, end: number): number => {
    const { entry } = this;
    for (let beginning = this.start, at = start; beginning; beginning = beginning.longer[bytes[at++]]) {
      for (const search of beginning.searches) {
        if ((entry >= 0 && !search.step.isEnd) || !search.accepts.matches(bytes, start, end)) continue;
        if (search.found.push(entry) === search.from + 1) this.touched.push(search);
      }
      if (at === end) break;
    }
    return 0;
  };
}

function kept<Key, Value>(map: Map<Key, Value>, key: Key, make: () => Value): Value {
  if (!map.has(key)) map.set(key, make());
  return map.get(key) as Value;
}

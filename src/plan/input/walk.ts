import { Key } from "../../core/config/keys.js";
import { Path } from "../../core/fs/path.js";
import { NONE, numberList } from "../../core/inventory/directories.js";
import { SplitwrightError } from "../../core/support/errors.js";
import type { Pace } from "../../core/support/pace.js";
import type { FileSelection } from "../../core/plan/planner.js";
import { SkippedEntries } from "../../core/plan/skipped-entries.js";
import type { Entry, NameTest, Tree } from "./tree.js";

/** Decides for each file and directory that is not hidden; a rejected directory is not entered. */
export type PathFilter = (path: Path) => boolean;

export interface WalkRules extends FileSelection {
  readonly filter?: PathFilter;
}

const ENTRIES_PER_TURN = 2 ** 14;

/** Finds the files that the matches of globs stand for, in Hadoop's order. */
export class Walk {
  readonly skipped: SkippedEntries;
  private readonly files = numberList();
  /** What the filter said of the entries that are looked at twice, so that it is asked once. */
  private readonly verdicts = new Map<Entry, boolean>();
  /** What each closed directory became when it was opened. */
  private readonly opened: (Entry | undefined)[] = [];
  /** The next link of each directory on the way down to the one in hand. */
  private readonly links: number[] = [];
  private readonly hiddenRoots = new Set<Entry>();
  private visited = 0;

  constructor(
    private readonly tree: Tree,
    private readonly rules: WalkRules,
    private readonly isInput: NameTest,
    private readonly pace: Pace,
  ) {
    this.skipped = new SkippedEntries((entry) => tree.pathOf(entry));
  }

  /** Is told what the input paths matched, before any entry is judged. */
  noteMatches(matches: readonly Entry[]): void {
    if (!this.rules.readsHiddenRoots) return;
    for (const entry of matches) if (entry < 0 && this.tree.isHidden(entry)) this.hiddenRoots.add(entry);
  }

  /** Why an entry is no input, if it is none. */
  rejectionOf(entry: Entry, remember: boolean = false): "hidden" | "filtered" | undefined {
    const { tree, rules } = this;
    if (tree.isHidden(entry) && !rules.keeps?.(tree.nameOf(entry)) && !this.hiddenRoots.has(entry))
      return "hidden";
    if (rules.filter === undefined) return undefined;
    const passes = this.verdicts.get(entry) ?? Boolean(rules.filter(new Path(tree.pathOf(entry))));
    if (remember) this.verdicts.set(entry, passes);
    return passes ? undefined : "filtered";
  }

  async run(matches: readonly Entry[]): Promise<Uint32Array> {
    if (this.tree.isLive) await this.openAll(matches);
    this.files.reserve(this.tree.inventory.fileCount);
    for (let next = 0; next < matches.length || this.links.length > 0;) {
      next = this.advance(matches, next);
      if (this.pace.due()) await this.pace.turn();
    }
    const { buffer, byteOffset, length } = this.files.view();
    return new Uint32Array(buffer, byteOffset, length);
  }

  /** Lists all that the walk will enter, a level at a time, so that many listings are under way at once. */
  private async openAll(matches: readonly Entry[]): Promise<void> {
    const { tree } = this;
    const { entries } = tree;
    const isEntered = (entry: Entry): boolean => entry < 0 && !this.rejectionOf(entry, true);
    for (let level = [...new Set(matches.filter(isEntered))]; level.length > 0;) {
      const closed = level.filter((directory) => tree.isClosed(directory));
      (await tree.open(closed, this.isInput)).forEach(
        (entry, index) => (this.opened[~closed[index]] = entry),
      );
      if (this.rules.subdirectories !== "enter") return;
      const below: Entry[] = [];
      for (const directory of level.map((entry) => this.opened[~entry] ?? entry)) {
        for (
          let link = directory < 0 ? entries.first(~directory) : NONE;
          link !== NONE;
          link = entries.next(link)
        ) {
          if (isEntered(entries.start(link))) below.push(entries.start(link));
        }
      }
      level = below;
    }
  }

  /** Walks on for a while, depth first, and returns the first match that it has not reached. */
  private advance(matches: readonly Entry[], next: number): number {
    const { links } = this;
    const { entries } = this.tree;
    for (this.visited = 0; this.visited < ENTRIES_PER_TURN;) {
      const link = links.pop();
      if (link === undefined) {
        if (next === matches.length) break;
        this.visit(matches[next++], true);
        continue;
      }
      if (entries.next(link) !== NONE) links.push(entries.next(link));
      for (let entry = entries.start(link), end = entries.end(link); entry < end; entry++)
        this.visit(entry, false);
    }
    return next;
  }

  private visit(entry: Entry, isMatch: boolean): void {
    this.visited++;
    const { tree } = this;
    const rejection = this.rejectionOf(entry);
    if (rejection) this.skipped.add(entry, rejection);
    else if (entry >= 0) this.files.push(entry);
    else if (isMatch || this.rules.subdirectories === "enter") {
      // A directory may have been replaced by a file since it was seen.
      const found = tree.isLive ? (this.opened[~entry] ?? entry) : entry;
      if (found >= 0) this.files.push(found);
      else if (tree.entries.first(~found) !== NONE) this.links.push(tree.entries.first(~found));
    } else if (this.rules.subdirectories === "skip") this.skipped.add(entry, "subdirectory");
    else {
      const lead = tree.nameOf(entry).includes("=")
        ? "It looks like a partition of a table. For Spark's tasks use --planner spark, and for Hive's --planner tez -D hive.execution.engine=tez. For MapReduce, read"
        : "Read";
      throw new SplitwrightError(
        "NOT_A_FILE",
        `Not a file: ${tree.pathOf(entry)} is a directory inside the input.`,
        {
          cure: `${lead} it with --recursive (${Key.recursive}=true), or leave it out with -D ${Key.ignoreSubdirs}=true.`,
        },
      );
    }
  }
}

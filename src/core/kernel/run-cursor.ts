import { Blocks } from "./blocks.js";
import type { Segment } from "./columns.js";
import type { Runs, SortedRuns } from "./cut.js";
import { HostRanker } from "./host-ranker.js";
import { Run, RUN_DOUBLES, RUN_WORDS, StartKind, TAIL, wordsOf } from "./layouts.js";

/** `task` is longest first, as Hadoop numbers the splits. `listing` is file by file, which reads much faster. */
export type CursorOrder = "task" | "listing";

/** `seek` steps over at most this many runs. */
const RUNS_PER_BOOKMARK = 32;

/** One stretch's place in its runs. */
class StretchCursor {
  position = 0;
  readonly doubles: Float64Array;
  readonly words: Uint32Array;
  readonly count: number;
  private readonly order?: Uint32Array;

  constructor(
    readonly runs: Runs,
    order: CursorOrder,
  ) {
    this.doubles = runs.runs.array;
    this.count = runs.runs.length / RUN_DOUBLES;
    this.words = wordsOf(this.doubles);
    if (order === "task") this.order = (runs as SortedRuns).order.array;
  }

  get isDone(): boolean {
    return this.position === this.count;
  }

  get run(): number {
    return this.order ? this.order[this.position] : this.position;
  }

  /** The length of the next run; -1 if there is none. */
  get nextLength(): number {
    return this.isDone ? -1 : this.doubles[this.run * RUN_DOUBLES + Run.length];
  }
}

/** Steps through the splits of the runs of all stretches. */
export class RunCursor {
  length = 0;
  readonly partCount = 1;
  isInOneBlock = false;
  private readonly cursors: StretchCursor[];
  /** With several cursors in task order: the `nextLength` of each. */
  private readonly heads?: Float64Array;
  /** Made by the first `seek`. A bookmark is a task that starts a run, and then the position in each stretch. */
  private bookmarks?: Uint32Array;
  private currentIndex = 0;
  private current: StretchCursor;
  private columns: Segment;
  private left = 0;
  private file = 0;
  private row = 0;
  private start = 0;
  /** Whether `blocks` are those of the file in hand. */
  private isOpen = false;
  private readonly blocks = new Blocks();
  private ranker?: HostRanker;
  /** The located nodes if they were ranked; otherwise they are those of the selected block. */
  private rankedNodes?: Uint32Array;

  constructor(sorted: readonly SortedRuns[], order?: CursorOrder);
  constructor(cut: readonly Runs[], order: "listing");
  constructor(cut: readonly Runs[], order: CursorOrder = "task") {
    this.cursors = cut.map((runs) => new StretchCursor(runs, order));
    if (order === "task" && cut.length > 1)
      this.heads = Float64Array.from(this.cursors, (cursor) => cursor.nextLength);
    this.current = this.cursors[0];
    this.columns = cut[0].stretch.columns;
  }

  next(): boolean {
    if (this.left > 0) {
      this.left--;
      this.start += this.length;
      return true;
    }
    const { cursors, heads } = this;
    let index = heads ? longestOf(heads) : this.currentIndex;
    if (!heads) while (cursors[index].isDone && index + 1 < cursors.length) index++;
    const cursor = cursors[index];
    if (cursor.isDone) return false;

    const { run, words, runs } = cursor;
    const { columns, rows, first } = runs.stretch;
    cursor.position++;
    if (heads) heads[index] = cursor.nextLength;
    const file = words[run * RUN_WORDS + Run.file];
    const count = words[run * RUN_WORDS + Run.count];
    this.currentIndex = index;
    this.current = cursor;
    this.columns = columns;
    this.length = cursor.doubles[run * RUN_DOUBLES + Run.length];
    this.file = first + file;
    this.row = rows ? rows[file] : file;
    this.left = count === TAIL ? 0 : count - 1;
    this.isOpen = false;
    if (runs.startKind !== StartKind.fromCounts) this.start = runs.starts.array[run];
    else this.start = count === TAIL ? columns.fileLength.array[this.row] - this.length : 0;
    return true;
  }

  /** In task order: makes `next` step to this task. */
  seek(task: number): void {
    const bookmarks = (this.bookmarks ??= this.makeBookmarks());
    const width = 1 + this.cursors.length;
    let low = 0;
    for (let high = bookmarks.length / width - 1; low < high;) {
      const middle = (low + high + 1) >>> 1;
      if (bookmarks[middle * width] <= task) low = middle;
      else high = middle - 1;
    }
    this.moveTo((stretch) => bookmarks[low * width + 1 + stretch]);
    for (let ahead = task - bookmarks[low * width]; ahead > 0 && this.next();) {
      const skipped = Math.min(ahead - 1, this.left);
      this.left -= skipped;
      this.start += skipped * this.length;
      ahead -= 1 + skipped;
    }
  }

  private makeBookmarks(): Uint32Array {
    const { cursors } = this;
    const runs = cursors.reduce((sum, cursor) => sum + cursor.count, 0);
    const bookmarks = new Uint32Array(Math.ceil(runs / RUNS_PER_BOOKMARK) * (1 + cursors.length));
    this.moveTo(() => 0);
    for (let run = 0, task = 0, at = 0; run < runs; run++) {
      if (run % RUNS_PER_BOOKMARK === 0) {
        bookmarks[at++] = task;
        for (const cursor of cursors) bookmarks[at++] = cursor.position;
      }
      this.next();
      task += 1 + this.left;
      this.left = 0;
    }
    return bookmarks;
  }

  private moveTo(positionOf: (stretch: number) => number): void {
    this.left = 0;
    this.cursors.forEach((cursor, index) => {
      cursor.position = positionOf(index);
      if (this.heads) this.heads[index] = cursor.nextLength;
    });
  }

  partFile(): number {
    return this.file;
  }

  partStart(): number {
    return this.start;
  }

  partLength(): number {
    return this.length;
  }

  locate(): number {
    const { start, length, blocks } = this;
    const { startKind, ranked } = this.current.runs;
    this.rankedNodes = undefined;
    this.isInOneBlock = false;
    if (length === 0 || startKind === StartKind.listedWithoutHosts) return 0;
    if (!this.isOpen) blocks.open(this.columns, this.row);
    this.isOpen = true;
    const block = blocks.find(start);
    if (block === blocks.count) return 0;
    this.isInOneBlock = blocks.end(block) >= start + length;
    if (this.isInOneBlock || !ranked || block + 1 === blocks.count) return blocks.select(block);
    this.ranker ??= new HostRanker(Uint32Array.from(this.columns.nodes.rackOf));
    this.rankedNodes = this.ranker.nodes;
    return this.ranker.rank(blocks, block, start, start + length);
  }

  hostId(index: number): number {
    const { addressOf, hostOf } = this.columns.nodes;
    return this.rankedNodes ? addressOf[this.rankedNodes[index]] : hostOf[this.blocks.node(index)];
  }

  hostIsCached(index: number): boolean {
    return !this.rankedNodes && this.blocks.isCached(index);
  }
}

/** The file of each of the `count` tasks, if the files lie in one stretch and none of them is cut. A view. */
export function wholeFilesInOrder(sorted: readonly SortedRuns[], count: number): Uint32Array | undefined {
  const [{ order, startKind, stretch }] = sorted;
  return sorted.length === 1 && startKind === StartKind.fromCounts && count === stretch.count
    ? order.view()
    : undefined;
}

/** The task of each of the `count` splits, in listing order. */
export function tasksOfSplits(sorted: readonly SortedRuns[], count: number): Uint32Array {
  const tasks = new Uint32Array(count);
  if (sorted.length === 1 && sorted[0].order.length === count) {
    // Each run is one split, as with small files.
    const order = sorted[0].order.array;
    for (let task = 0; task < count; task++) tasks[order[task]] = task;
    return tasks;
  }
  const cursors = sorted.map((runs) => new StretchCursor(runs, "task"));
  let splits = 0;
  const firstSplits = cursors.map(({ words, count: runs }) => {
    const first = new Uint32Array(runs + 1);
    first[0] = splits;
    for (let run = 0; run < runs; run++)
      first[run + 1] = first[run] + Math.max(1, words[run * RUN_WORDS + Run.count]);
    splits = first[runs];
    return first;
  });
  const heads = Float64Array.from(cursors, (cursor) => cursor.nextLength);
  for (let task = 0; task < count;) {
    const index = longestOf(heads);
    const { run } = cursors[index];
    cursors[index].position++;
    if (heads.length > 1) heads[index] = cursors[index].nextLength;
    for (let split = firstSplits[index][run]; split < firstSplits[index][run + 1]; split++)
      tasks[split] = task++;
  }
  return tasks;
}

/** Of equals, the first. */
function longestOf(heads: Float64Array): number {
  let index = 0;
  for (let other = 1; other < heads.length; other++) index = heads[other] > heads[index] ? other : index;
  return index;
}

/** Reports the length of every run, and how many splits it has. */
export function forEachRun(
  sorted: readonly SortedRuns[],
  visit: (length: number, splits: number) => void,
): void {
  for (const { runs, order } of sorted) {
    const doubles = runs.array;
    const words = wordsOf(doubles);
    for (let run = 0; run < order.length; run++) {
      visit(doubles[run * RUN_DOUBLES + Run.length], Math.max(1, words[run * RUN_WORDS + Run.count]));
    }
  }
}

import { CACHED, findBlock, NODE_MASK, type InventoryColumns } from "./columns.js";
import type { SortedRuns } from "./cut.js";
import { HostRanker } from "./host-ranker.js";
import { Run, RUN_DOUBLES, RUN_WORDS, StartKind, TAIL, wordsOf } from "./layouts.js";

/** `task` is longest first, as Hadoop numbers the splits. `listing` is file by file, which reads much faster. */
export type CursorOrder = "task" | "listing";

/** One stretch's place in its runs. */
class Lane {
  position = 0;
  ranker?: HostRanker;
  readonly doubles: Float64Array;
  readonly words: Uint32Array;
  private readonly order?: Uint32Array;

  constructor(
    readonly sorted: SortedRuns,
    order: CursorOrder,
  ) {
    this.doubles = sorted.runs.array;
    this.words = wordsOf(this.doubles);
    if (order === "task") this.order = sorted.order.array;
  }

  get isDone(): boolean {
    return this.position === this.sorted.order.length;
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
  private readonly lanes: Lane[];
  /** With several lanes in task order: the `nextLength` of each. */
  private readonly heads?: Float64Array;
  private laneIndex = 0;
  private lane: Lane;
  private columns: InventoryColumns;
  private left = 0;
  private file = 0;
  private row = 0;
  private start = 0;
  /** The block that holds `start`, or an earlier one; -1 until the run is first located. */
  private block = 0;
  /** The located nodes if they were ranked; otherwise they are the replicas from `firstReplica` on. */
  private rankedNodes?: Uint32Array;
  private firstReplica = 0;

  constructor(sorted: readonly SortedRuns[], order: CursorOrder = "task") {
    this.lanes = sorted.map((runs) => new Lane(runs, order));
    if (order === "task" && sorted.length > 1)
      this.heads = Float64Array.from(this.lanes, (lane) => lane.nextLength);
    this.lane = this.lanes[0];
    this.columns = sorted[0].stretch.columns;
  }

  next(): boolean {
    if (this.left > 0) {
      this.left--;
      this.start += this.length;
      return true;
    }
    const { lanes, heads } = this;
    let index = heads ? 0 : this.laneIndex;
    if (heads)
      for (let other = 1; other < heads.length; other++) index = heads[other] > heads[index] ? other : index;
    else while (lanes[index].isDone && index + 1 < lanes.length) index++;
    const lane = lanes[index];
    if (lane.isDone) return false;

    const { run, words, sorted } = lane;
    const { columns, rows, first } = sorted.stretch;
    lane.position++;
    if (heads) heads[index] = lane.nextLength;
    const file = words[run * RUN_WORDS + Run.file];
    const count = words[run * RUN_WORDS + Run.count];
    this.laneIndex = index;
    this.lane = lane;
    this.columns = columns;
    this.length = lane.doubles[run * RUN_DOUBLES + Run.length];
    this.file = first + file;
    this.row = rows ? rows[file] : file;
    this.left = count === TAIL ? 0 : count - 1;
    this.block = -1;
    if (sorted.startKind !== StartKind.fromCounts) this.start = sorted.starts.array[run];
    else this.start = count === TAIL ? columns.fileLength.array[this.row] - this.length : 0;
    return true;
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
    const { start, length, columns, lane } = this;
    this.rankedNodes = undefined;
    this.isInOneBlock = false;
    if (length === 0 || lane.sorted.startKind === StartKind.listedWithoutHosts) return 0;
    const blockEnd = columns.blockEnd.array;
    const blockLimit = columns.firstBlock.array[this.row + 1];
    let { block } = this;
    if (block >= 0) while (block < blockLimit && blockEnd[block] <= start) block++;
    else {
      block = columns.firstBlock.array[this.row];
      if (start > 0) block = findBlock(blockEnd, block, blockLimit, start);
    }
    this.block = block;
    if (block === blockLimit) return 0;
    this.isInOneBlock = blockEnd[block] >= start + length;
    if (!this.isInOneBlock && lane.sorted.ranked && block + 1 < blockLimit) {
      lane.ranker ??= new HostRanker(columns);
      this.rankedNodes = lane.ranker.nodes;
      return lane.ranker.rank(block, blockLimit, start, start + length);
    }
    this.firstReplica = columns.firstReplica.array[block];
    return columns.firstReplica.array[block + 1] - this.firstReplica;
  }

  hostId(index: number): number {
    const { nodeAddress, nodeHost, replicas } = this.columns;
    if (this.rankedNodes) return nodeAddress.array[this.rankedNodes[index]];
    return nodeHost.array[replicas.array[this.firstReplica + index] & NODE_MASK];
  }

  hostIsCached(index: number): boolean {
    return !this.rankedNodes && (this.columns.replicas.array[this.firstReplica + index] & CACHED) !== 0;
  }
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

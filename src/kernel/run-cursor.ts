import { HostRanker } from "./baseline/rank-hosts.js";
import { CACHED, NODE_MASK, type InventoryColumns } from "./columns.js";
import type { SortedRuns } from "./encoding.js";
import { BLOCK, BLOCK_LIMIT, COUNT, FILE, LENGTH, RUN_DOUBLES, RUN_WORDS, runWords, START } from "./runs.js";

/** Steps through the splits of sorted runs. The arena may move between any two calls. */
export class RunCursor {
  length = 0;
  readonly partCount = 1;
  private position = 0;
  private left = 0;
  private file = 0;
  private start = 0;
  private block = 0;
  private blockLimit = 0;
  private doubles?: Float64Array;
  private words: Uint32Array = new Uint32Array(0);
  private ranker?: HostRanker;
  /** The located nodes if they were ranked; otherwise they are the replicas from `firstReplica` on. */
  private rankedNodes?: Uint32Array;
  private firstReplica = 0;

  constructor(
    private readonly columns: InventoryColumns,
    private readonly sorted: SortedRuns,
  ) {}

  next(): boolean {
    if (this.left > 0) {
      this.left--;
      this.start += this.length;
      return true;
    }
    const { runs, order } = this.sorted;
    if (this.position === order.length) return false;
    if (this.doubles !== runs.array) this.words = runWords(runs);
    this.doubles = runs.array;
    const run = order.array[this.position++];
    this.length = this.doubles[run * RUN_DOUBLES + LENGTH];
    this.start = this.doubles[run * RUN_DOUBLES + START];
    this.file = this.words[run * RUN_WORDS + FILE];
    this.left = this.words[run * RUN_WORDS + COUNT] - 1;
    this.block = this.words[run * RUN_WORDS + BLOCK];
    this.blockLimit = this.words[run * RUN_WORDS + BLOCK_LIMIT];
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
    const blockEnd = this.columns.blockEnd.array;
    const { start, blockLimit } = this;
    while (this.block < blockLimit && blockEnd[this.block] <= start) this.block++;
    const { block } = this;
    this.rankedNodes = undefined;
    if (block === blockLimit) return 0;
    if (this.sorted.ranked && block + 1 < blockLimit && blockEnd[block] < start + this.length) {
      this.ranker ??= new HostRanker(this.columns);
      this.rankedNodes = this.ranker.nodes;
      return this.ranker.rank(block, blockLimit, start, start + this.length);
    }
    this.firstReplica = this.columns.firstReplica.array[block];
    return this.columns.firstReplica.array[block + 1] - this.firstReplica;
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

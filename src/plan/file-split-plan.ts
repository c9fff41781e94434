import { keepRuns, type SortedRuns } from "../kernel/cut.js";
import { encodeRuns } from "../kernel/encode-runs.js";
import { forEachRun, RunCursor, type CursorOrder } from "../kernel/run-cursor.js";
import type { PlanRequest } from "./planner.js";
import { FILE_SPLIT_CLASS, metaHeader, SPLIT_HEADER } from "./split-format.js";
import { SplitPlan, type SplitCursor, type SplitFileChunk } from "./split-plan.js";

/** A plan of FileSplits, held as runs (see src/kernel/cut.ts). */
export class FileSplitPlan extends SplitPlan {
  readonly packed = false;
  readonly release: () => void;
  private readonly className: string;

  /** Takes over `sorted`, which has the runs of each stretch of the inventory, and `count` splits in all. */
  constructor(
    request: PlanRequest,
    readonly sorted: readonly SortedRuns[],
    readonly count: number,
  ) {
    super(request);
    this.className = FILE_SPLIT_CLASS[request.api];
    this.release = keepRuns(sorted);
  }

  cursor(order?: CursorOrder): SplitCursor {
    return new RunCursor(this.sorted, order);
  }

  encode(): Iterable<SplitFileChunk> {
    return this.records();
  }

  override *records(): Iterable<SplitFileChunk> {
    const { className, maxHosts } = this;
    yield { split: SPLIT_HEADER, meta: metaHeader(this.count), done: 0 };
    yield* encodeRuns(this.sorted, { className, maxHosts, firstOffset: SPLIT_HEADER.length });
  }

  override forEachLength(visit: (length: number, splits: number) => void): void {
    forEachRun(this.sorted, visit);
  }
}

import type { InventoryColumns } from "../kernel/columns.js";
import { encodeRuns } from "../kernel/encode-runs.js";
import type { SortedRuns } from "../kernel/encoding.js";
import { RunCursor } from "../kernel/run-cursor.js";
import { COUNT, LENGTH, RUN_DOUBLES, RUN_WORDS, runWords, type Runs } from "../kernel/runs.js";
import { sortDescending } from "../kernel/sort.js";
import type { EngineName } from "../kernel/wasm.js";
import type { PlanRequest } from "./planner.js";
import { FILE_SPLIT_CLASS, metaHeader, SPLIT_HEADER } from "./split-format.js";
import { SplitPlan, type SplitCursor, type SplitFileChunk } from "./split-plan.js";

/** A plan of FileSplits, held as runs (see src/kernel/runs.ts). */
export class FileSplitPlan extends SplitPlan {
  readonly packed = false;
  private readonly columns: InventoryColumns;
  private readonly sorted: SortedRuns;
  private readonly engine: EngineName;
  private readonly className: string;

  /** Takes over `runs`, which are in listing order and hold `count` splits, and sorts them. */
  constructor(
    request: PlanRequest,
    runs: Runs,
    readonly count: number,
    ranked: boolean = false,
  ) {
    super(request);
    this.columns = request.inventory.columns;
    this.engine = request.engine;
    this.className = FILE_SPLIT_CLASS[request.api];
    const { arena } = this.columns;
    arena.holdResults([runs]);
    this.sorted = { runs, order: sortDescending(arena, runs, this.engine, RUN_DOUBLES), ranked };
    arena.holdResults([runs, this.sorted.order]);
  }

  cursor(): SplitCursor {
    return new RunCursor(this.columns, this.sorted);
  }

  *encode(): Iterable<SplitFileChunk> {
    const { className, maxHosts, engine } = this;
    yield { split: SPLIT_HEADER, meta: metaHeader(this.count), done: 0 };
    yield* encodeRuns(this.columns, this.sorted, {
      className,
      maxHosts,
      engine,
      firstOffset: SPLIT_HEADER.length,
    });
  }

  override forEachLength(visit: (length: number, splits: number) => void): void {
    const { runs, order } = this.sorted;
    const doubles = runs.array;
    const words = runWords(runs);
    for (let run = 0; run < order.length; run++) {
      visit(doubles[run * RUN_DOUBLES + LENGTH], words[run * RUN_WORDS + COUNT]);
    }
  }

  release(): void {
    this.sorted.order.release();
    this.sorted.runs.release();
  }
}

import type { Column } from "./arena.js";
import * as baseline from "./baseline/gather.js";
import { boundKernel } from "./bind.js";
import type { InventoryColumns } from "./columns.js";
import { Gathered, TILES, type RunBatch, type SortedRuns } from "./encoding.js";
import type { EngineName } from "./wasm.js";

interface GatherKernel {
  gatherRuns(...addressesAndCounts: number[]): number;
}

/** The sort has just given back this much, so a batch adds nothing to the peak. */
const BYTES_PER_RUN = 16;
const LEAST_BATCH_BYTES = 2 ** 20;

/** Copies sorted runs out of the inventory, a batch at a time. assembly/gather.ts says how and why. */
export class RunGatherer implements RunBatch {
  readonly tileShift: number;
  readonly tiles: Column<Uint32Array>;
  readonly grouped: Column<Uint32Array>;
  readonly bytes: Column<Uint8Array>;
  start = 0;
  end = 0;

  constructor(
    private readonly columns: InventoryColumns,
    private readonly sorted: SortedRuns,
    private readonly engine: EngineName,
  ) {
    const { arena, pathBytes, fileLength, replicas, blockEnd } = columns;
    const runs = sorted.order.length;
    const meanPath = pathBytes.length / (fileLength.length || 1);
    const meanHosts = replicas.length / (blockEnd.length || 1);
    const runBytes = Math.ceil(1.05 * (Gathered.bytes + 4 * meanHosts + meanPath + 8));
    const budget = Math.max(LEAST_BATCH_BYTES, runs * BYTES_PER_RUN);
    const batchRuns = Math.min(runs, Math.ceil(budget / (runBytes + 4)));
    this.tileShift = 32 - Math.clz32(runs / TILES);
    this.tiles = arena.column(Uint32Array, TILES);
    this.grouped = arena.column(Uint32Array, batchRuns);
    this.bytes = arena.column(Uint8Array, batchRuns * runBytes + Gathered.overreadBytes);
  }

  /** Gathers the runs that follow the last batch. Where they are larger than most, it takes fewer. */
  next(): void {
    this.start = this.end;
    this.end = Math.min(this.start + this.grouped.length, this.sorted.order.length);
    while (!this.gather()) {
      const count = this.end - this.start;
      if (count > 1) this.end -= count >>> 1;
      else this.bytes.resize(this.bytes.length * 2);
    }
  }

  release(): void {
    for (const column of [this.bytes, this.grouped, this.tiles]) column.release();
  }

  private gather(): boolean {
    const { columns, sorted, start, end, bytes } = this;
    if (this.engine === "ts") return baseline.gatherRuns(columns, sorted, this);
    const fits = boundKernel<GatherKernel>(columns).gatherRuns(
      sorted.runs.address,
      sorted.order.address + 4 * start,
      end - start,
      this.tileShift,
      this.tiles.address,
      this.grouped.address,
      bytes.address,
      bytes.length - Gathered.overreadBytes,
    );
    return fits !== 0;
  }
}

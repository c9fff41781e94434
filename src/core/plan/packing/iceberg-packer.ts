import type { Inventory } from "../../inventory/inventory.js";
import type { Pace } from "../../support/pace.js";
import { NO_HOSTS, type Groups } from "./groups.js";
import { ListsBuilder } from "./lists.js";

export interface IcebergRule {
  readonly splitSize: number;
  readonly openCost: number;
  /** How many tasks may be open at once. */
  readonly lookback: number;
}

/** Iceberg cuts a file at each of its split offsets, whatever the size is. Only one without them is cut by size. */
export function countIcebergPieces(inventory: Inventory, splitSize: number): number {
  let count = 0;
  for (let file = 0; file < inventory.fileCount; file++)
    count += inventory.list("splitOffsets", file).length || Math.ceil(inventory.length(file) / splitSize);
  return count;
}

/**
 * Iceberg's TableScanUtil.planTaskGroups. It joins the pieces of a task that touch, so cutting and packing are one
 * pass, which keeps only the joined pieces. `most` is what `countIcebergPieces` gave.
 */
export async function packAsIceberg(
  inventory: Inventory,
  most: number,
  rule: IcebergRule,
  pace: Pace,
): Promise<Groups> {
  const { splitSize, openCost } = rule;
  const bins = new Bins(most, rule);
  for (let file = 0; file < inventory.fileCount; file++) {
    const length = inventory.length(file);
    const offsets = inventory.list("splitOffsets", file);
    const count = offsets.length || Math.ceil(length / splitSize);
    // Every piece is read with all of its file's deletes.
    const deleteBytes = inventory.fact("deleteBytes", file);
    const leastWeight = openCost * (1 + inventory.fact("deleteFiles", file));
    for (let piece = 0, start = offsets.length > 0 ? offsets[0] : 0; piece < count; piece++) {
      const end = piece === count - 1 ? length : offsets.length > 0 ? offsets[piece + 1] : start + splitSize;
      bins.add(file, start, end - start, Math.max(end - start + deleteBytes, leastWeight));
      start = end;
      if (pace.dueAfter(bins.open)) await pace.turn();
    }
  }
  return bins.finish();
}

/** The open tasks, oldest first. Each holds its pieces as a chain. */
class Bins {
  open = 0;
  private readonly weight: Float64Array;
  private readonly first: Uint32Array;
  private readonly last: Uint32Array;
  private readonly closed: ListsBuilder;
  private count = 0;
  private readonly file: Uint32Array;
  private readonly start: Float64Array;
  private readonly length: Float64Array;
  private readonly next: Uint32Array;

  constructor(
    most: number,
    private readonly rule: IcebergRule,
  ) {
    const bins = Math.min(rule.lookback, most) + 1;
    [this.weight, this.first, this.last] = [
      new Float64Array(bins),
      new Uint32Array(bins),
      new Uint32Array(bins),
    ];
    [this.file, this.next] = [new Uint32Array(most), new Uint32Array(most)];
    [this.start, this.length] = [new Float64Array(most), new Float64Array(most)];
    this.closed = new ListsBuilder(most);
  }

  /** The piece goes into the oldest task that has room. One task too many closes the heaviest. */
  add(file: number, start: number, length: number, weight: number): void {
    const { splitSize, lookback } = this.rule;
    let bin = 0;
    while (bin < this.open && this.weight[bin] + weight > splitSize) bin++;
    if (bin === this.open) {
      this.open++;
      this.weight[bin] = weight;
      this.first[bin] = this.count;
    } else {
      const before = this.last[bin];
      this.weight[bin] += weight;
      if (this.file[before] === file && this.start[before] + this.length[before] === start) {
        this.length[before] += length;
        return;
      }
      this.next[before] = this.count;
    }
    const piece = (this.last[bin] = this.count++);
    this.file[piece] = file;
    this.start[piece] = start;
    this.length[piece] = length;
    if (this.open > lookback) this.closeHeaviest();
  }

  finish(): Groups {
    for (let bin = 0; bin < this.open; bin++) this.close(bin);
    const { count } = this;
    const [file, start, length] = [
      this.file.subarray(0, count),
      this.start.subarray(0, count),
      this.length.subarray(0, count),
    ];
    return {
      pieces: { count, file, start, length },
      count: this.closed.count,
      members: this.closed.finish(),
      hosts: NO_HOSTS,
    };
  }

  private closeHeaviest(): void {
    const { weight, first, last } = this;
    let heaviest = 0;
    for (let bin = 1; bin < this.open; bin++) if (weight[bin] > weight[heaviest]) heaviest = bin;
    this.close(heaviest);
    this.open--;
    for (let bin = heaviest; bin < this.open; bin++) {
      weight[bin] = weight[bin + 1];
      first[bin] = first[bin + 1];
      last[bin] = last[bin + 1];
    }
  }

  private close(bin: number): void {
    for (let piece = this.first[bin]; piece !== this.last[bin]; piece = this.next[piece])
      this.closed.add(piece);
    this.closed.add(this.last[bin]);
    this.closed.close();
  }
}

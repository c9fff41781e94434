import { Workspace } from "../../../kernel/workspace.js";
import type { PlanRequest } from "../../planner.js";
import { MAX_PARTS } from "../../split-format.js";
import { cutAtBlocks, longestFirst, type SizeBounds } from "../block-cut.js";

/** The splits that an input format made, before Tez groups them. A split is known by its row. */
export interface SplitColumns {
  readonly count: number;
  readonly file: Uint32Array;
  readonly start: Float64Array;
  readonly length: Float64Array;
  /** A split's hosts are `hosts` from its `firstHost` up to the next split's. */
  readonly firstHost: Uint32Array;
  /** Indexes into `inventory.nodes.names`. */
  readonly hosts: Uint32Array;
}

/** An input format's splits, and the lines of a formula that say how it cut them. */
export interface FormatCut {
  readonly splits: SplitColumns;
  readonly formula: readonly string[];
  /** The size of a large file's splits, where that is not its block size. */
  readonly sizeFor?: (blockSize: number) => number;
  /** Where the cut itself assumed an ample queue: how many splits a queue of one slot would give. */
  readonly fewestSplits?: number;
}

const USUAL_REPLICAS = 3;

/** A copy of `column` with twice the room. */
export function doubled<Column extends Uint32Array | Float64Array>(column: Column): Column {
  const larger = new (column.constructor as new (length: number) => Column)(2 * column.length + 1);
  larger.set(column);
  return larger;
}

export class SplitColumnsBuilder {
  count = 0;
  private hostCount = 0;
  private file: Uint32Array;
  private start: Float64Array;
  private length: Float64Array;
  private firstHost: Uint32Array;
  private hosts: Uint32Array;

  /** It grows past `expectedSplits` if it must. */
  constructor(expectedSplits: number) {
    this.file = new Uint32Array(expectedSplits + 1);
    this.start = new Float64Array(expectedSplits + 1);
    this.length = new Float64Array(expectedSplits + 1);
    this.firstHost = new Uint32Array(expectedSplits + 1);
    this.hosts = new Uint32Array(expectedSplits * USUAL_REPLICAS);
  }

  addSplit(file: number, start: number, length: number): void {
    const split = this.count++;
    if (this.count === this.file.length) {
      this.file = doubled(this.file);
      this.start = doubled(this.start);
      this.length = doubled(this.length);
      this.firstHost = doubled(this.firstHost);
    }
    this.file[split] = file;
    this.start[split] = start;
    this.length[split] = length;
    this.firstHost[split] = this.hostCount;
  }

  /** Adds a host to the last split. */
  addHost(host: number): void {
    if (this.hostCount === this.hosts.length) this.hosts = doubled(this.hosts);
    this.hosts[this.hostCount++] = host;
  }

  finish(): SplitColumns {
    const { count } = this;
    this.firstHost[count] = this.hostCount;
    return {
      count,
      file: this.file.subarray(0, count),
      start: this.start.subarray(0, count),
      length: this.length.subarray(0, count),
      firstHost: this.firstHost.subarray(0, count + 1),
      hosts: this.hosts.subarray(0, this.hostCount),
    };
  }
}

/** The splits of Hadoop's FileInputFormat, file by file. */
export async function blockSplits(
  request: PlanRequest,
  bounds: SizeBounds,
  ranked: boolean,
): Promise<SplitColumns> {
  const plan = await longestFirst(request, await cutAtBlocks(request, bounds, ranked, MAX_PARTS));
  const builder = new SplitColumnsBuilder(plan.count);
  for (const cursor = plan.cursor("listing"); cursor.next();) {
    builder.addSplit(cursor.partFile(0), cursor.partStart(0), cursor.length);
    for (let index = 0, hosts = cursor.locate(); index < hosts; index++)
      builder.addHost(cursor.hostId(index));
  }
  plan.release();
  return builder.finish();
}

/** The splits in another order. One whose only host is `loneHostToDrop` is left with none. */
export function reordered(
  splits: SplitColumns,
  order: Uint32Array,
  loneHostToDrop: number = -1,
): SplitColumns {
  const { file, start, length, firstHost, hosts } = splits;
  const result = new SplitColumnsBuilder(splits.count);
  for (let place = 0; place < order.length; place++) {
    const split = order[place];
    const from = firstHost[split];
    const to = firstHost[split + 1];
    result.addSplit(file[split], start[split], length[split]);
    if (to - from === 1 && hosts[from] === loneHostToDrop) continue;
    for (let at = from; at < to; at++) result.addHost(hosts[at]);
  }
  return result.finish();
}

/** 0, 1, 2 and so on. */
export function counting(count: number): Uint32Array {
  const numbers = new Uint32Array(count);
  for (let index = 0; index < count; index++) numbers[index] = index;
  return numbers;
}

/** The rows by descending length, those of one length in their old order. */
export function byDescendingLength({ inventory, engine }: PlanRequest, lengths: Float64Array): Uint32Array {
  const [anyStretch] = inventory.stretches(engine);
  return Workspace.run(anyStretch, (space) => space.sortDescending(space.doublesOf(lengths)).view().slice());
}

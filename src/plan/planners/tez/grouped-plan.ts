import { planningOnly, type PlanRequest } from "../../planner.js";
import { SplitPlan, type SplitCursor } from "../../split-plan.js";
import { byDescendingLength, counting, type FormatCut, type SplitColumns } from "./split-columns.js";
import type { Groups } from "./tez-grouper.js";
import type { Aim, Load } from "./tez-settings.js";

/** Splits, the groups that Tez makes of them, and how it came to those. */
export interface Grouping extends FormatCut {
  readonly groups: Groups;
  readonly load: Load;
  readonly aim: Aim;
}

/** A plan of Tez's groups. Each part of a task is one split of the input format. */
export class GroupedPlan extends SplitPlan {
  readonly packed = true;
  readonly count: number;
  private readonly lengths: Float64Array;
  private readonly order: Uint32Array;

  /** Unless `isSorted`, the tasks stay in the order in which the groups were made. */
  constructor(
    request: PlanRequest,
    readonly grouping: Grouping,
    isSorted: boolean,
  ) {
    // Tez has no cap on a task's hosts.
    super({ ...request, maxHosts: request.inventory.nodes.names.length });
    const { count, members, firstMember } = grouping.groups;
    const { length } = grouping.splits;
    const lengths = new Float64Array(count);
    for (let group = 0; group < count; group++) {
      for (let at = firstMember[group]; at < firstMember[group + 1]; at++)
        lengths[group] += length[members[at]];
    }
    this.count = count;
    this.lengths = lengths;
    this.order = isSorted ? byDescendingLength(request, lengths) : counting(count);
  }

  cursor(): SplitCursor {
    return new GroupCursor(this.grouping.splits, this.grouping.groups, this.lengths, this.order);
  }

  encode(): never {
    throw planningOnly(this.planner, "Tez");
  }

  /** Its columns are ordinary arrays, which the garbage collector frees. */
  readonly release = (): void => {};
}

class GroupCursor implements SplitCursor {
  length = 0;
  partCount = 0;
  private position = 0;
  private group = 0;
  private firstMember = 0;

  constructor(
    private readonly splits: SplitColumns,
    private readonly groups: Groups,
    private readonly lengths: Float64Array,
    private readonly order: Uint32Array,
  ) {}

  next(): boolean {
    if (this.position === this.order.length) return false;
    const group = (this.group = this.order[this.position++]);
    this.length = this.lengths[group];
    this.firstMember = this.groups.firstMember[group];
    this.partCount = this.groups.firstMember[group + 1] - this.firstMember;
    return true;
  }

  partFile(part: number): number {
    return this.splits.file[this.groups.members[this.firstMember + part]];
  }

  partStart(part: number): number {
    return this.splits.start[this.groups.members[this.firstMember + part]];
  }

  partLength(part: number): number {
    return this.splits.length[this.groups.members[this.firstMember + part]];
  }

  locate(): number {
    return this.groups.firstHost[this.group + 1] - this.groups.firstHost[this.group];
  }

  hostId(index: number): number {
    return this.groups.hosts[this.groups.firstHost[this.group] + index];
  }

  hostIsCached(): boolean {
    return false;
  }
}

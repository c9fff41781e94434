import { Key } from "../config/keys.js";
import { plural } from "../support/format.js";
import { encodeGroups } from "./packing/encode-groups.js";
import { GroupCursor } from "./packing/group-cursor.js";
import { countHostsOver, lengthOfGroup, type Groups } from "./packing/groups.js";
import type { Lists } from "./packing/lists.js";
import { hostsInOrder, rangesOfParts, type RangeColumns } from "./plan-columns.js";
import { planningOnly, type PlanRequest, type Sizing } from "./planner.js";
import { COMBINE_SPLIT_CLASS, metaHeader, SPLIT_HEADER } from "./split-format.js";
import { SplitPlan, type SplitCursor, type SplitFileChunk } from "./split-plan.js";

export interface PackedOptions {
  /** The engine, such as "Spark", if the plan only predicts one. It then has no split files. */
  readonly predicts?: string;
  /** For an engine that does not obey Hadoop's cap on a task's hosts. */
  readonly maxHosts?: number;
  /** What the planner knew as it planned, for its `sizing` to tell. */
  readonly sizing?: Sizing;
}

/** The plan of every planner that packs: a task for each group, none of which may be empty. */
export class PackedPlan extends SplitPlan {
  readonly packed = true;
  readonly count: number;
  readonly sizing?: Sizing;
  private readonly className: string;
  private readonly predicts?: string;

  constructor(
    request: PlanRequest,
    readonly groups: Groups,
    { predicts, maxHosts = request.maxHosts, sizing }: PackedOptions = {},
  ) {
    super({ ...request, maxHosts });
    this.count = groups.count;
    this.className = COMBINE_SPLIT_CLASS[request.api];
    this.predicts = predicts;
    this.sizing = sizing;

    const capped = countHostsOver(groups, maxHosts);
    if (capped > 0) {
      const message = `the host lists of ${plural(capped, "split")} were cut to ${maxHosts}. Raise ${Key.maxLocations} to keep them whole.`;
      request.observer.onWarning?.({ code: "HOSTS_CAPPED", message });
    }
  }

  cursor(): SplitCursor {
    return new GroupCursor(this.groups);
  }

  override forEachLength(visit: (length: number, splits: number) => void): void {
    for (let group = 0; group < this.count; group++) visit(lengthOfGroup(this.groups, group), 1);
  }

  encode(): Iterable<SplitFileChunk> {
    if (this.predicts !== undefined) throw planningOnly(this.planner, this.predicts);
    return this.records();
  }

  *records(): Iterable<SplitFileChunk> {
    const { className, maxHosts } = this;
    yield { split: SPLIT_HEADER, meta: metaHeader(this.count), done: 0 };
    yield* encodeGroups(this.inventory, this.groups, {
      className,
      maxHosts,
      firstOffset: SPLIT_HEADER.length,
    });
  }

  protected rangeColumns(): RangeColumns {
    return rangesOfParts(this, this.groups.members.first[this.count]);
  }

  hostLists(): Lists {
    return hostsInOrder(this, "task");
  }

  /** Its columns are ordinary arrays, which the garbage collector frees. */
  readonly release = (): void => {};
}

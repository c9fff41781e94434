import { ListsBuilder, type Lists } from "./packing/lists.js";
import type { SplitPlan } from "./split-plan.js";

/** A plan as typed arrays, in task order. A row is one range of a file: a split, or a part of a packed split. */
export interface PlanColumns {
  /** A file of the plan's `inventory`. */
  readonly file: Uint32Array;
  readonly start: Float64Array;
  readonly length: Float64Array;
  /** Only if the plan is packed: the task that reads the row. */
  readonly task?: Uint32Array;
  /** The file's row in what `createInventory` was given. It differs from `file` only if the planner left files out. */
  readonly sourceFile: Uint32Array;
  /** Indexes into `hostNames`. Task `t` has those from `firstHost[t]` up to `firstHost[t + 1]`. */
  readonly hosts: Uint32Array;
  readonly firstHost: Uint32Array;
  readonly hostNames: readonly string[];
}

/** @internal */
export type RangeColumns = Pick<PlanColumns, "file" | "start" | "length" | "task">;

/** @internal Adds the columns that not every program wants. Each is worked out when it is first read. */
export function completeColumns(plan: SplitPlan, ranges: RangeColumns): PlanColumns {
  const { inventory } = plan;
  let hosts: Lists | undefined;
  let sourceFile: Uint32Array | undefined;
  return {
    ...ranges,
    get sourceFile() {
      return (sourceFile ??=
        inventory.source === inventory ? ranges.file : ranges.file.map((file) => inventory.sourceFile(file)));
    },
    get hosts() {
      return (hosts ??= plan.hostLists()).items;
    },
    get firstHost() {
      return (hosts ??= plan.hostLists()).first;
    },
    hostNames: [...inventory.nodes.names],
  };
}

/** @internal */
export function rangesByCursor(plan: SplitPlan, rows: number): RangeColumns {
  const file = new Uint32Array(rows);
  const start = new Float64Array(rows);
  const length = new Float64Array(rows);
  const task = plan.packed ? new Uint32Array(rows) : undefined;
  const cursor = plan.cursor();
  for (let split = 0, row = 0; cursor.next(); split++) {
    for (let part = 0; part < cursor.partCount; part++, row++) {
      file[row] = cursor.partFile(part);
      start[row] = cursor.partStart(part);
      length[row] = cursor.partLength(part);
      if (task !== undefined) task[row] = split;
    }
  }
  return { file, start, length, ...(task && { task }) };
}

/** @internal */
export function hostsByCursor(plan: SplitPlan): Lists {
  const hosts = new ListsBuilder(plan.count, plan.count);
  for (const cursor = plan.cursor(); cursor.next(); hosts.close()) {
    const count = Math.min(cursor.locate(), plan.maxHosts);
    for (let index = 0; index < count; index++) hosts.add(cursor.hostId(index));
  }
  return hosts.finish();
}

import { requireMemory } from "../kernel/machine.js";
import { gatherDoubles, ListsBuilder, type Lists } from "./packing/lists.js";
import { USUAL_REPLICAS } from "./packing/places.js";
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

/** Of the columns that are made at once. A plan of few runs can stand for billions of rows. */
const BYTES_PER_ROW = 28;

/** @internal */
export type RangeColumns = Pick<PlanColumns, "file" | "start" | "length" | "task">;

/** @internal Adds the columns that not every program wants. Each is worked out when it is first read. */
export function completeColumns(plan: SplitPlan, ranges: RangeColumns): PlanColumns {
  const { inventory } = plan;
  // The caller may change `file`, or send it to another thread, before it reads `sourceFile`.
  const files = ranges.file.slice();
  let hosts: Lists | undefined;
  let sourceFile: Uint32Array | undefined;
  return {
    ...ranges,
    get sourceFile() {
      return (sourceFile ??=
        inventory.source === inventory ? files : files.map((file) => inventory.sourceFile(file)));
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

/** @internal For a packed plan with so many parts in all. */
export function rangesOfParts(plan: SplitPlan, parts: number): RangeColumns {
  requireMemory(parts * BYTES_PER_ROW);
  const file = new Uint32Array(parts);
  const start = new Float64Array(parts);
  const length = new Float64Array(parts);
  const task = new Uint32Array(parts);
  const cursor = plan.cursor();
  for (let split = 0, row = 0; cursor.next(); split++) {
    for (let part = 0; part < cursor.partCount; part++, row++) {
      file[row] = cursor.partFile(part);
      start[row] = cursor.partStart(part);
      length[row] = cursor.partLength(part);
      task[row] = split;
    }
  }
  return { file, start, length, task };
}

/** @internal */
export function hostsInOrder(plan: SplitPlan, order: "task" | "listing"): Lists {
  const hosts = new ListsBuilder(plan.count, USUAL_REPLICAS * plan.count);
  for (const cursor = plan.cursor(order); cursor.next(); hosts.close()) {
    const count = Math.min(cursor.locate(), plan.maxHosts);
    for (let index = 0; index < count; index++) hosts.add(cursor.hostId(index));
  }
  return hosts.finish();
}

/** @internal For a plan whose splits are whole files, which `order` lists. */
export function rangesOfFiles({ inventory }: SplitPlan, order: Uint32Array): RangeColumns {
  requireMemory(order.length * BYTES_PER_ROW);
  const file = new Uint32Array(order);
  const length = gatherDoubles(inventory.lengths(), file, file.length, new Float64Array(file.length));
  return { file, start: new Float64Array(file.length), length };
}

// Any other plan that is not packed is read file by file, and each split is put where `tasks` says. Writing at random is
// quicker than reading the inventory at random.

/** @internal */
export function rangesOfSplits(plan: SplitPlan, tasks: Uint32Array): RangeColumns {
  requireMemory(tasks.length * BYTES_PER_ROW);
  const file = new Uint32Array(tasks.length);
  const start = new Float64Array(tasks.length);
  const length = new Float64Array(tasks.length);
  const cursor = plan.cursor("listing");
  for (let split = 0; cursor.next(); split++) {
    const task = tasks[split];
    file[task] = cursor.partFile(0);
    length[task] = cursor.length;
    if (cursor.partStart(0) > 0) start[task] = cursor.partStart(0);
  }
  return { file, start, length };
}

function isEven(first: Uint32Array, width: number): boolean {
  for (let list = 0; list < first.length; list++) if (first[list] !== width * list) return false;
  return true;
}

/** @internal */
export function hostsOfSplits(plan: SplitPlan, tasks: Uint32Array): Lists {
  const listed = hostsInOrder(plan, "listing");
  const items = new Uint32Array(listed.items.length);
  const width = listed.first[1];
  if (isEven(listed.first, width)) {
    for (let split = 0, from = 0; split < tasks.length; split++)
      for (let to = width * tasks[split], end = from + width; from < end;) items[to++] = listed.items[from++];
    return { first: listed.first, items };
  }
  const first = new Uint32Array(tasks.length + 1);
  for (let split = 0; split < tasks.length; split++)
    first[tasks[split] + 1] = listed.first[split + 1] - listed.first[split];
  for (let task = 0; task < tasks.length; task++) first[task + 1] += first[task];
  for (let split = 0, from = 0; split < tasks.length; split++) {
    for (let to = first[tasks[split]]; from < listed.first[split + 1];) items[to++] = listed.items[from++];
  }
  return { first, items };
}

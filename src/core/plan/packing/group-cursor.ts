import type { SplitCursor } from "../split-plan.js";
import type { Groups } from "./groups.js";
import { withRoom, type Lists } from "./lists.js";
import type { ByteCounts } from "./pieces.js";

const WINDOW_PARTS = 2 ** 18;

/**
 * Steps through groups in task order. That order visits the pieces at random, so it copies out those of many tasks at
 * once, column by column: a short loop over one column waits far less for memory than a long one over all.
 */
export class GroupCursor implements SplitCursor {
  length = 0;
  partCount = 0;
  /** The task after the window, and how many parts the next window should have. */
  private nextTask = 0;
  private wantedParts = WINDOW_PARTS;

  /** The window. By task: its group, and its first part. */
  private taskCount = 0;
  windowParts = 0;
  private group = new Uint32Array(0);
  private firstParts = new Uint32Array(1);
  /** By part. The last two are filled when they are first asked for, as is `hosts`. */
  private piece = new Uint32Array(0);
  lengths = new Float64Array(0);
  files = new Uint32Array(0);
  starts = new Float64Array(0);
  private hasRanges = false;
  private hosts?: Lists;

  /** The task in hand, and its first part, as the window counts them. */
  private task = -1;
  firstPart = 0;

  constructor(private readonly groups: Groups) {}

  next(): boolean {
    if (this.task + 1 === this.taskCount) {
      if (this.nextTask === this.groups.count) return false;
      this.moveWindow();
    }
    const { lengths, firstParts } = this;
    const end = firstParts[++this.task + 1];
    let length = 0;
    this.firstPart = firstParts[this.task];
    for (let part = this.firstPart; part < end; part++) length += lengths[part];
    this.length = length;
    this.partCount = end - this.firstPart;
    return true;
  }

  seek(task: number): void {
    this.nextTask = task;
    this.task = this.taskCount - 1;
    this.wantedParts = 1;
  }

  partFile(part: number): number {
    return this.withRanges().files[this.firstPart + part];
  }

  partStart(part: number): number {
    return this.withRanges().starts[this.firstPart + part];
  }

  partLength(part: number): number {
    return this.lengths[this.firstPart + part];
  }

  /** For a reader that takes `files` and `starts` as they lie. */
  withRanges(): this {
    if (!this.hasRanges) this.copyRanges();
    return this;
  }

  locate(): number {
    const { hosts } = this.groups;
    if (hosts.locateAll === undefined) return hosts.locate(this.group[this.task]);
    const { first } = (this.hosts ??= hosts.locateAll(this.group.subarray(0, this.taskCount)));
    return first[this.task + 1] - first[this.task];
  }

  hostId(index: number): number {
    const { hosts } = this;
    return hosts === undefined
      ? this.groups.hosts.hostId(index)
      : hosts.items[hosts.first[this.task] + index];
  }

  hostIsCached(): boolean {
    return false;
  }

  private moveWindow(): void {
    const { count, order, members, pieces } = this.groups;
    const { first, items } = members;
    const most = Math.min(this.wantedParts, count - this.nextTask);
    const group = (this.group = withRoom(this.group, most));
    const firstParts = (this.firstParts = withRoom(this.firstParts, most + 1));
    let tasks = 0;
    for (; tasks < most && firstParts[tasks] < this.wantedParts; tasks++) {
      const next = (group[tasks] =
        order === undefined ? this.nextTask + tasks : order[this.nextTask + tasks]);
      firstParts[tasks + 1] = firstParts[tasks] + first[next + 1] - first[next];
    }
    const parts = (this.windowParts = firstParts[tasks]);
    const piece = (this.piece = withRoom(this.piece, parts));
    for (let task = 0; task < tasks; task++) {
      for (let part = firstParts[task], at = first[group[task]]; part < firstParts[task + 1]; part++)
        piece[part] = items[at++];
    }
    this.lengths = gatherDoubles(pieces.length, piece, parts, withRoom(this.lengths, parts));
    this.nextTask += this.taskCount = tasks;
    this.task = -1;
    this.hasRanges = false;
    this.hosts = undefined;
  }

  private copyRanges(): void {
    const { piece } = this;
    const { file, start } = this.groups.pieces;
    const parts = this.windowParts;
    const files = (this.files = withRoom(this.files, parts));
    for (let part = 0; part < parts; part++) files[part] = file[piece[part]];
    this.starts = gatherDoubles(start, piece, parts, withRoom(this.starts, parts));
    this.hasRanges = true;
  }
}

function gatherDoubles<Column extends Float64Array>(
  column: ByteCounts,
  rows: Uint32Array,
  count: number,
  into: Column,
): Column {
  for (let at = 0; at < count; at++) into[at] = column[rows[at]];
  return into;
}

import type { SplitCursor } from "../split-plan.js";
import type { Groups, LocatedHosts } from "./groups.js";
import { copyLists, gatherDoubles, gatherWords, measureLists, withRoom } from "./lists.js";

/** Windows start small, so that the first task comes at once, and V8 has seen every loop before it compiles one. */
const FIRST_WINDOW_PARTS = 2 ** 7;
const WINDOW_PARTS = 2 ** 19;

/**
 * Steps through groups in task order. That order visits the pieces at random, so it copies out those of many tasks at
 * once, column by column: a short loop over one column waits far less for memory than a long one over all.
 */
export class GroupCursor implements SplitCursor {
  length = 0;
  partCount = 0;
  /** The task after the window, and how many parts the next window should have. */
  private nextTask = 0;
  private wantedParts = FIRST_WINDOW_PARTS;

  /** The window. By task: its group, its first part, and where its members start. */
  private taskCount = 0;
  windowParts = 0;
  private group = new Uint32Array(0);
  private firstParts = new Uint32Array(1);
  private sources = new Uint32Array(0);
  /** By part. The last two are filled when they are first asked for, as is `hosts`. */
  private piece = new Uint32Array(0);
  lengths = new Float64Array(0);
  files = new Uint32Array(0);
  starts = new Float64Array(0);
  private hasRanges = false;
  private hosts?: LocatedHosts;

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
    const { starts, ends } = (this.hosts ??= this.groups.hosts.locate(
      this.group.subarray(0, this.taskCount),
    ));
    return ends[this.task] - starts[this.task];
  }

  hostId(index: number): number {
    const { starts, items } = this.hosts!;
    return items[starts[this.task] + index];
  }

  hostIsCached(): boolean {
    return false;
  }

  private moveWindow(): void {
    const { count, order, members, pieces } = this.groups;
    const most = Math.min(
      Math.ceil((this.wantedParts * count) / members.first[count]),
      count - this.nextTask,
    );
    const group = (this.group = withRoom(this.group, most));
    const firstParts = (this.firstParts = withRoom(this.firstParts, most + 1));
    const sources = (this.sources = withRoom(this.sources, most));
    if (order !== undefined) group.set(order.subarray(this.nextTask, this.nextTask + most));
    else for (let task = 0; task < most; task++) group[task] = this.nextTask + task;
    measureLists(members, group.subarray(0, most), firstParts, sources);
    let tasks = 1;
    while (tasks < most && firstParts[tasks] < 2 * this.wantedParts) tasks++;
    const parts = (this.windowParts = firstParts[tasks]);
    const piece = (this.piece = withRoom(this.piece, parts));
    copyLists(members, sources.subarray(0, tasks), firstParts, piece);
    this.lengths = gatherDoubles(pieces.length, piece, parts, withRoom(this.lengths, parts));
    this.nextTask += this.taskCount = tasks;
    this.wantedParts = Math.min(WINDOW_PARTS, 8 * this.wantedParts);
    this.task = -1;
    this.hasRanges = false;
    this.hosts = undefined;
  }

  private copyRanges(): void {
    const { piece } = this;
    const { file, start } = this.groups.pieces;
    const parts = this.windowParts;
    gatherWords(file, piece, parts, (this.files = withRoom(this.files, parts)));
    this.starts = gatherDoubles(start, piece, parts, withRoom(this.starts, parts));
    this.hasRanges = true;
  }
}

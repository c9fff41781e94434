import type { Pace } from "../../support/pace.js";
import { counting, doubled, type Lists } from "./lists.js";
import type { Pieces } from "./pieces.js";

// The heart of the balanced planner. A task's load is its bytes plus `fileCost` for each part. A lump is a piece that
// is not small and cannot be cut. A head is the front of a piece, cut off to fill a task.

export interface Targets {
  readonly maxSize: number;
  readonly fileCost: number;
  /** The load that a task is filled to, and the one that it never passes. */
  readonly goal: number;
  readonly limit: number;
  /** A piece of at most this length fits any task that is short of its goal. */
  readonly small: number;
  /** The fewest tasks that could hold the input, and the most at which their mean load reaches the goal. */
  readonly fewest: number;
  readonly budget: number;
}

/**
 * The pieces in the order in which tasks take them, lumps first. The filler numbers them so, since all hosts then work
 * on neighbouring rows, which stay in the cache.
 */
export interface SortedPieces {
  /** Each one's row in the cut. */
  readonly order: Uint32Array;
  /** The filler changes it. */
  readonly length: Float64Array;
  /** 1 if it cannot be cut. */
  readonly isWhole: Uint8Array;
  readonly hosts: Lists;
}

/** No task, piece or host. */
const NONE = -1;

/** Pieces that a task can take. Its lumps come first, largest first. */
interface Queue {
  /** The host that holds the pieces, or NONE for the queue of all pieces. */
  readonly host: number;
  readonly pieces: Uint32Array;
  /** For each lump: where to look next if it is taken. */
  readonly skips: Uint32Array;
  /** The pieces between the lumps and this position are taken. */
  head: number;
}

export class TaskFiller {
  tasks = 0;
  /** How many tasks were needed past the budget. */
  extraTasks = 0;
  /** By task: the host that it was opened on, or NONE. */
  homes: Int32Array;
  private loads: Float64Array;
  private sizes: Float64Array;
  private budget: number;

  /** By piece: the bytes that no head has taken, and the task that owns them. */
  private readonly left: Float64Array;
  private readonly owner: Int32Array;
  /** How many pieces have no owner. */
  private waiting: number;
  /** For each head: its piece, the bytes that the piece had left, its own length, and its task. */
  private heads = new Float64Array(0);
  private headCount = 0;

  private readonly onHost: Queue[];
  private readonly anywhere: Queue;
  /** By host: the load of its pieces that have no owner. */
  private readonly unclaimed: Float64Array;
  /** A shorter part would not be worth opening. */
  private readonly leastCut: number;

  /** `queues` has the pieces of each host, and then the hostless ones. */
  constructor(
    private readonly pieces: SortedPieces,
    queues: Lists,
    private readonly targets: Targets,
  ) {
    const { budget, limit, goal } = targets;
    this.budget = budget;
    this.homes = new Int32Array(budget);
    this.loads = new Float64Array(budget);
    this.sizes = new Float64Array(budget);
    this.left = pieces.length;
    this.waiting = this.left.length;
    this.owner = new Int32Array(this.waiting).fill(NONE);
    this.onHost = Array.from({ length: queues.first.length - 2 }, (_, host) =>
      this.queueOf(host, queues.items.subarray(queues.first[host], queues.first[host + 1])),
    );
    this.anywhere = this.queueOf(NONE, counting(this.waiting));
    this.unclaimed = new Float64Array(this.onHost.length);
    this.leastCut = Math.max(1, Math.floor((limit - goal) / 8));
  }

  /** Gives every piece an owner. */
  async run(pace: Pace): Promise<void> {
    const { goal, limit, fileCost } = this.targets;
    const brim = limit + 1;
    await pace.inSlices(this.left.length, (from, to) => {
      for (let piece = from; piece < to; piece++) this.credit(piece, this.left[piece] + fileCost);
    });
    // Local work: tasks that are at least half full, their slack, and then whatever the budget still allows.
    for (const least of [goal / 2, 1]) {
      await this.openOnHosts(least, pace);
      await this.topUp(brim, true, pace);
    }
    await this.makeRoom(pace);
    // What is left is read remotely, by the emptier tasks first.
    await this.topUp(goal, false, pace);
    while (this.waiting > 0 && this.tasks < this.budget) {
      if (pace.dueAfter(this.open(this.anywhere, goal))) await pace.turn();
    }
    await this.topUp(brim, false, pace);
    for (; this.waiting > 0; this.extraTasks++) {
      if (pace.dueAfter(this.open(this.anywhere, brim))) await pace.turn();
    }
  }

  /** What is left of each piece, and then the heads, with the task that owns each. */
  async finish(cut: Pieces, pace: Pace): Promise<{ pieces: Pieces; owner: Int32Array }> {
    const { left, heads } = this;
    const { order } = this.pieces;
    const count = cut.count + this.headCount;
    const file = new Uint32Array(count);
    const start = new Float64Array(count);
    const length = new Float64Array(count);
    const block = cut.block && new Int32Array(count);
    const owner = new Int32Array(count);
    file.set(cut.file);
    block?.set(cut.block!);
    await pace.inSlices(cut.count, (from, to) => {
      for (let piece = from; piece < to; piece++) {
        length[order[piece]] = left[piece];
        owner[order[piece]] = this.owner[piece];
      }
    });
    await pace.inSlices(cut.count, (from, to) => {
      for (let row = from; row < to; row++) start[row] = cut.start[row] + cut.length[row] - length[row];
    });
    await pace.inSlices(this.headCount, (from, to) => {
      for (let head = from, row = cut.count + from; head < to; head++, row++) {
        const source = order[heads[4 * head]];
        file[row] = file[source];
        start[row] = cut.start[source] + cut.length[source] - heads[4 * head + 1];
        length[row] = heads[4 * head + 2];
        owner[row] = heads[4 * head + 3];
        if (block) block[row] = block[source];
      }
    });
    return { pieces: { count, file, start, length, block }, owner };
  }

  private queueOf(host: number, pieces: Uint32Array): Queue {
    let lumps = 0;
    while (
      lumps < pieces.length &&
      this.isWhole(pieces[lumps]) &&
      this.left[pieces[lumps]] > this.targets.small
    )
      lumps++;
    const skips = new Uint32Array(lumps);
    for (let at = 0; at < lumps; at++) skips[at] = at + 1;
    return { host, pieces, skips, head: lumps };
  }

  /** Hosts take turns while they can fill a task. Then the bar drops in steps, so the fullest go first. */
  private async openOnHosts(least: number, pace: Pace): Promise<void> {
    const { unclaimed } = this;
    const { goal } = this.targets;
    while (this.tasks < this.budget) {
      const most = unclaimed.reduce((a, b) => Math.max(a, b), 0);
      if (most < least) return;
      const bar = Math.max(least, Math.min(goal, 0.95 * most));
      const turns = this.onHost.slice();
      for (let staying = 0; turns.length > 0; turns.length = staying, staying = 0) {
        for (let turn = 0; turn < turns.length && this.tasks < this.budget; turn++) {
          const queue = turns[turn];
          if (unclaimed[queue.host] < bar) continue;
          turns[staying++] = queue;
          if (pace.dueAfter(this.open(queue, goal))) await pace.turn();
        }
      }
    }
  }

  private async topUp(target: number, isLocal: boolean, pace: Pace): Promise<void> {
    for (let task = 0; task < this.tasks && this.waiting > 0; task++) {
      const queue = isLocal ? this.onHost[this.homes[task]] : this.anywhere;
      if (pace.dueAfter(this.fill(task, queue, target))) await pace.turn();
    }
  }

  /** A task with room takes over pieces from a full one whose host still has leftovers, which then fit there. */
  private async makeRoom(pace: Pace): Promise<void> {
    const mostHeads = this.headCount + this.budget;
    const tried = new Uint32Array(this.onHost.length);
    for (let task = 0; task < this.tasks && this.waiting > 0; task++) {
      const home = this.homes[task];
      const { pieces } = this.onHost[home];
      while (
        tried[home] < pieces.length &&
        this.roomIn(task) >= this.leastCut &&
        this.headCount < mostHeads
      ) {
        this.takeOver(task, pieces[tried[home]++]);
        if (pace.dueAfter(1)) await pace.turn();
      }
    }
  }

  private takeOver(task: number, piece: number): void {
    const { homes, left } = this;
    const { fileCost, small, limit } = this.targets;
    const donor = this.owner[piece];
    if (donor === NONE || homes[donor] === homes[task] || this.unclaimed[homes[donor]] === 0) return;
    const room = this.roomIn(task);
    if (left[piece] <= room) {
      if (this.loads[donor] === left[piece] + fileCost) return;
      this.release(piece);
      this.take(task, piece);
    } else {
      if (this.isWhole(piece) || left[piece] <= small) return;
      this.release(piece);
      this.takeHead(task, piece, room);
      this.take(donor, piece);
    }
    this.fill(donor, this.onHost[homes[donor]], limit + 1);
  }

  private open(queue: Queue, target: number): number {
    if (this.tasks === this.homes.length) {
      this.homes = doubled(this.homes);
      this.loads = doubled(this.loads);
      this.sizes = doubled(this.sizes);
    }
    this.homes[this.tasks] = queue.host;
    return this.fill(this.tasks++, queue, target);
  }

  /**
   * Takes the largest lumps that fit, then other pieces in turn, and cuts the first that does not fit. Returns how
   * many of those it looked at.
   */
  private fill(task: number, queue: Queue, target: number): number {
    const { loads, left, owner, leastCut } = this;
    while (queue.skips.length > 0 && loads[task] < target) {
      const lump = this.largestLump(queue, loads[task] === 0 ? Infinity : this.roomIn(task));
      if (lump === NONE) break;
      // A lump that fits no task gets one of its own, outside the budget.
      if (left[lump] > this.roomIn(task)) this.budget++;
      this.take(task, lump);
    }
    const { pieces, head } = queue;
    let at = head;
    for (; at < pieces.length && loads[task] < target; at++) {
      const piece = pieces[at];
      if (owner[piece] !== NONE) continue;
      const room = this.roomIn(task);
      if (left[piece] <= room) {
        this.take(task, piece);
        continue;
      }
      const { small, fileCost } = this.targets;
      if (room >= leastCut && !this.isWhole(piece) && (queue.host === NONE || left[piece] > small)) {
        this.takeHead(task, piece, Math.min(room, Math.max(leastCut, target - loads[task] - fileCost)));
      }
      break;
    }
    queue.head = at;
    return at - head;
  }

  /** The largest free lump within `room`, or NONE. */
  private largestLump({ pieces, skips }: Queue, room: number): number {
    let low = 0;
    for (let high = skips.length; low < high;) {
      const middle = (low + high) >>> 1;
      if (this.left[pieces[middle]] <= room) high = middle;
      else low = middle + 1;
    }
    let at = low;
    while (at < skips.length && this.owner[pieces[at]] !== NONE) at = skips[at];
    for (let next; low < at; low = next) {
      next = skips[low];
      skips[low] = at;
    }
    return at < skips.length ? pieces[at] : NONE;
  }

  private take(task: number, piece: number): void {
    const cost = this.left[piece] + this.targets.fileCost;
    this.owner[piece] = task;
    this.loads[task] += cost;
    this.sizes[task] += this.left[piece];
    this.credit(piece, -cost);
    this.waiting--;
  }

  private release(piece: number): void {
    const cost = this.left[piece] + this.targets.fileCost;
    this.loads[this.owner[piece]] -= cost;
    this.sizes[this.owner[piece]] -= this.left[piece];
    this.owner[piece] = NONE;
    this.credit(piece, cost);
    this.waiting++;
  }

  private takeHead(task: number, piece: number, length: number): void {
    const at = 4 * this.headCount++;
    while (at + 4 > this.heads.length) this.heads = doubled(this.heads);
    const { heads } = this;
    heads[at] = piece;
    heads[at + 1] = this.left[piece];
    heads[at + 2] = length;
    heads[at + 3] = task;
    this.left[piece] -= length;
    this.loads[task] += length + this.targets.fileCost;
    this.sizes[task] += length;
    this.credit(piece, -length);
  }

  private credit(piece: number, cost: number): void {
    const { unclaimed } = this;
    const { first, items } = this.pieces.hosts;
    for (let at = first[piece], end = first[piece + 1]; at < end; at++) unclaimed[items[at]] += cost;
  }

  private roomIn(task: number): number {
    const { limit, fileCost, maxSize } = this.targets;
    return Math.min(limit - this.loads[task] - fileCost, maxSize - this.sizes[task]);
  }

  private isWhole(piece: number): boolean {
    return this.pieces.isWhole[piece] !== 0;
  }
}

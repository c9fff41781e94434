import { NODE_MASK, type SelectedColumns } from "../../columns.js";
import {
  FILE,
  FIRST_REPLICA,
  LENGTH,
  NONE,
  OWNER,
  PIECE_DOUBLES,
  PIECE_WORDS,
  pieceWords,
  REPLICA_LIMIT,
  START,
} from "../../packing/layout.js";

/** `totals` gets the bytes and the number of the pieces, apart from unsplittable ones past `maxSize`. */
export function weighPieces(
  _columns: SelectedColumns,
  pieces: Float64Array,
  total: number,
  unsplittable: Uint8Array,
  maxSize: number,
  totals: Float64Array,
): void {
  const words = pieceWords(pieces);
  let bytes = 0;
  let count = 0;
  for (let piece = 0; piece < total; piece++) {
    const length = pieces[piece * PIECE_DOUBLES + LENGTH];
    if (length > maxSize && unsplittable[words[piece * PIECE_WORDS + FILE]] !== 0) continue;
    bytes += length;
    count++;
  }
  totals[0] = bytes;
  totals[1] = count;
}

/**
 * Gives keys that sort the lumps (unsplittable pieces that are not small) first and the small pieces last.
 * Small pieces keep their order; the others go largest first. Returns the number of lumps.
 */
export function rankPieces(
  _columns: SelectedColumns,
  pieces: Float64Array,
  total: number,
  unsplittable: Uint8Array,
  small: number,
  limit: number,
  keys: Float64Array,
): number {
  const words = pieceWords(pieces);
  let lumps = 0;
  for (let piece = 0; piece < total; piece++) {
    const length = pieces[piece * PIECE_DOUBLES + LENGTH];
    if (length <= small) keys[piece] = 0;
    else if (unsplittable[words[piece * PIECE_WORDS + FILE]] === 0) keys[piece] = Math.min(length, limit);
    else {
      keys[piece] = limit + 1 + length;
      lumps++;
    }
  }
  return lumps;
}

/**
 * Gives every piece an owner, appending the pieces that it cuts off; assembly/packing/balanced.ts explains
 * the steps. `totals` gets the numbers of tasks, of pieces, and of tasks past the budget.
 */
export function fillTasks(
  columns: SelectedColumns,
  pieces: Float64Array,
  total: number,
  unsplittable: Uint8Array,
  listStart: Uint32Array,
  listed: Uint32Array,
  skips: Uint32Array,
  lumpLimit: Uint32Array,
  cursors: Uint32Array,
  hosts: number,
  unclaimed: Float64Array,
  turns: Uint32Array,
  maxSize: number,
  fileCost: number,
  goal: number,
  limit: number,
  small: number,
  budget: number,
  loads: Float64Array,
  sizes: Float64Array,
  homes: Uint32Array,
  totals: Float64Array,
): void {
  const lists = [listStart, listed, skips, lumpLimit, cursors] as const;
  const bounds = [maxSize, fileCost, goal, limit, small, budget] as const;
  const tasks = [loads, sizes, homes] as const;
  new Packer(
    columns,
    pieces,
    total,
    unsplittable,
    ...lists,
    hosts,
    unclaimed,
    turns,
    ...bounds,
    ...tasks,
  ).run(totals);
}

/** The state of `fillTasks`. Fields are quicker than variables that closures share. */
class Packer {
  private readonly replicas: Uint32Array;
  private readonly nodeHost: Uint32Array;
  private readonly words: Int32Array;
  private readonly anywhere: number;
  private readonly leastCut: number;
  private waiting: number;
  private tasks = 0;

  constructor(
    columns: SelectedColumns,
    private readonly pieces: Float64Array,
    private total: number,
    private readonly unsplittable: Uint8Array,
    private readonly listStart: Uint32Array,
    private readonly listed: Uint32Array,
    private readonly skips: Uint32Array,
    private readonly lumpLimit: Uint32Array,
    private readonly cursors: Uint32Array,
    private readonly hosts: number,
    private readonly unclaimed: Float64Array,
    private readonly turns: Uint32Array,
    private readonly maxSize: number,
    private readonly fileCost: number,
    private readonly goal: number,
    private readonly limit: number,
    private readonly small: number,
    private budget: number,
    private readonly loads: Float64Array,
    private readonly sizes: Float64Array,
    private readonly homes: Uint32Array,
  ) {
    this.replicas = columns.replicas.array;
    this.nodeHost = columns.nodeHost.array;
    this.words = pieceWords(pieces);
    this.anywhere = hosts + 1;
    this.leastCut = Math.max(1, Math.floor((limit - goal) / 8));
    this.waiting = total;
  }

  run(totals: Float64Array): void {
    const { anywhere, listStart, listed, skips, lumpLimit, cursors, fileCost, goal, limit, small, homes } =
      this;
    for (let piece = 0; piece < this.total; piece++) this.credit(piece, this.lengthOf(piece) + fileCost);
    for (let list = 0; list <= anywhere; list++) {
      let at = listStart[list];
      for (; at < listStart[list + 1] && this.lengthOf(listed[at]) > small && this.isWhole(listed[at]); at++)
        skips[at] = at + 1;
      lumpLimit[list] = cursors[list] = at;
    }
    const brim = limit + 1;
    this.openOnHosts(goal / 2);
    for (let task = 0; task < this.tasks; task++) this.fill(task, homes[task], brim);
    this.openOnHosts(1);
    for (let task = 0; task < this.tasks; task++) this.fill(task, homes[task], brim);
    this.makeRoom();
    for (let task = 0; task < this.tasks && this.waiting > 0; task++) this.fill(task, anywhere, goal);
    while (this.waiting > 0 && this.tasks < this.budget) this.open(anywhere, goal);
    for (let task = 0; task < this.tasks && this.waiting > 0; task++) this.fill(task, anywhere, brim);
    const withinBudget = this.tasks;
    while (this.waiting > 0) this.open(anywhere, brim);
    totals[0] = this.tasks;
    totals[1] = this.total;
    totals[2] = this.tasks - withinBudget;
  }

  private lengthOf(piece: number): number {
    return this.pieces[piece * PIECE_DOUBLES + LENGTH];
  }

  private isTaken(piece: number): boolean {
    return this.words[piece * PIECE_WORDS + OWNER] !== NONE;
  }

  private isWhole(piece: number): boolean {
    return this.unsplittable[this.words[piece * PIECE_WORDS + FILE]] !== 0;
  }

  private credit(piece: number, cost: number): void {
    const { replicas, nodeHost, words, unclaimed } = this;
    const at = piece * PIECE_WORDS;
    for (let replica = words[at + FIRST_REPLICA]; replica < words[at + REPLICA_LIMIT]; replica++) {
      unclaimed[nodeHost[replicas[replica] & NODE_MASK]] += cost;
    }
  }

  private roomIn(task: number): number {
    return Math.min(this.limit - this.loads[task] - this.fileCost, this.maxSize - this.sizes[task]);
  }

  private take(task: number, piece: number): void {
    const { words, fileCost, loads, sizes } = this;
    const cost = this.lengthOf(piece) + fileCost;
    words[piece * PIECE_WORDS + OWNER] = task;
    loads[task] += cost;
    sizes[task] += this.lengthOf(piece);
    this.credit(piece, -cost);
    this.waiting--;
  }

  private release(piece: number): void {
    const { words, fileCost, loads, sizes } = this;
    const at = piece * PIECE_WORDS + OWNER;
    const cost = this.lengthOf(piece) + fileCost;
    loads[words[at]] -= cost;
    sizes[words[at]] -= this.lengthOf(piece);
    words[at] = NONE;
    this.credit(piece, cost);
    this.waiting++;
  }

  private takeHead(task: number, piece: number, length: number): void {
    const { words, pieces, fileCost, loads, sizes } = this;
    const from = piece * PIECE_DOUBLES;
    pieces.copyWithin(this.total * PIECE_DOUBLES, from, from + PIECE_DOUBLES);
    pieces[this.total * PIECE_DOUBLES + LENGTH] = length;
    words[this.total++ * PIECE_WORDS + OWNER] = task;
    pieces[from + START] += length;
    pieces[from + LENGTH] -= length;
    loads[task] += length + fileCost;
    sizes[task] += length;
    this.credit(piece, -length);
  }

  private largestLump(list: number, room: number): number {
    const { listStart, listed, skips, lumpLimit } = this;
    const end = lumpLimit[list];
    let low = listStart[list];
    for (let high = end; low < high;) {
      const middle = (low + high) >>> 1;
      if (this.lengthOf(listed[middle]) <= room) high = middle;
      else low = middle + 1;
    }
    let at = low;
    while (at < end && this.isTaken(listed[at])) at = skips[at];
    for (let next; low < at; low = next) {
      next = skips[low];
      skips[low] = at;
    }
    return at < end ? listed[at] : NONE;
  }

  private fill(task: number, list: number, target: number): void {
    const { anywhere, leastCut, listStart, listed, cursors, fileCost, small, loads } = this;
    while (loads[task] < target) {
      const lump = this.largestLump(list, loads[task] === 0 ? Infinity : this.roomIn(task));
      if (lump === NONE) break;
      if (this.lengthOf(lump) > this.roomIn(task)) this.budget++;
      this.take(task, lump);
    }
    const end = listStart[list + 1];
    let at = cursors[list];
    for (; at < end && loads[task] < target; at++) {
      const piece = listed[at];
      if (this.isTaken(piece)) continue;
      const room = this.roomIn(task);
      if (this.lengthOf(piece) <= room) {
        this.take(task, piece);
        continue;
      }
      if (room >= leastCut && !this.isWhole(piece) && (list === anywhere || this.lengthOf(piece) > small)) {
        this.takeHead(task, piece, Math.min(room, Math.max(leastCut, target - loads[task] - fileCost)));
      }
      break;
    }
    cursors[list] = at;
  }

  private open(list: number, target: number): void {
    const { anywhere, loads, sizes, homes } = this;
    loads[this.tasks] = sizes[this.tasks] = 0;
    homes[this.tasks] = list === anywhere ? NONE : list;
    this.fill(this.tasks++, list, target);
  }

  private openOnHosts(least: number): void {
    const { hosts, unclaimed, turns, goal } = this;
    for (;;) {
      let most = 0;
      for (let host = 0; host < hosts; host++) most = Math.max(most, unclaimed[host]);
      if (most < least || this.tasks >= this.budget) return;
      const threshold = Math.max(least, Math.min(goal, 0.95 * most));
      for (let host = 0; host < hosts; host++) turns[host] = host;
      for (let active = hosts, staying = 0; active > 0; active = staying, staying = 0) {
        for (let turn = 0; turn < active && this.tasks < this.budget; turn++) {
          const host = turns[turn];
          if (unclaimed[host] < threshold) continue;
          this.open(host, goal);
          turns[staying++] = host;
        }
      }
    }
  }

  private makeRoom(): void {
    const {
      words,
      leastCut,
      listStart,
      listed,
      hosts,
      unclaimed,
      turns,
      fileCost,
      limit,
      small,
      loads,
      homes,
    } = this;
    const mostPieces = this.total + this.budget;
    for (let host = 0; host < hosts; host++) turns[host] = listStart[host];
    for (let task = 0; task < this.tasks && this.waiting > 0; task++) {
      const home = homes[task];
      for (
        ;
        turns[home] < listStart[home + 1] && this.roomIn(task) >= leastCut && this.total < mostPieces;
        turns[home]++
      ) {
        const piece = listed[turns[home]];
        const donor = words[piece * PIECE_WORDS + OWNER];
        if (donor === NONE || homes[donor] === home || unclaimed[homes[donor]] === 0) continue;
        const room = this.roomIn(task);
        if (this.lengthOf(piece) <= room) {
          if (loads[donor] === this.lengthOf(piece) + fileCost) continue;
          this.release(piece);
          this.take(task, piece);
        } else {
          if (this.isWhole(piece) || this.lengthOf(piece) <= small) continue;
          this.release(piece);
          this.takeHead(task, piece, room);
          this.take(donor, piece);
        }
        this.fill(donor, homes[donor], limit + 1);
      }
    }
  }
}

/** Sorts the pieces by the task that owns them. `firstPart` starts as zeros, two more than there are tasks. */
export function groupByOwner(
  _columns: SelectedColumns,
  pieces: Float64Array,
  total: number,
  tasks: number,
  firstPart: Uint32Array,
  parts: Uint32Array,
): void {
  const words = pieceWords(pieces);
  for (let piece = 0; piece < total; piece++) firstPart[words[piece * PIECE_WORDS + OWNER] + 2]++;
  for (let task = 2; task < tasks + 2; task++) firstPart[task] += firstPart[task - 1];
  for (let piece = 0; piece < total; piece++)
    parts[firstPart[words[piece * PIECE_WORDS + OWNER] + 1]++] = piece;
}

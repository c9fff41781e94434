import { nodeHost } from "../inventory";
import { u32At } from "../memory";
import { F64s, NONE, Piece, Pieces, U32s } from "./columns";
import { append, nodeOf } from "./pieces";

export function weighPieces(
  pieces: Pieces,
  total: u32,
  unsplittable: usize,
  maxSize: f64,
  totals: F64s,
): void {
  let bytes: f64 = 0;
  let count: u32 = 0;
  for (let index: u32 = 0; index < total; index++) {
    const piece = pieces[index];
    if (piece.length > maxSize && load<u8>(unsplittable + piece.file) != 0) continue;
    bytes += piece.length;
    count++;
  }
  totals[0] = bytes;
  totals[1] = count;
}

export function rankPieces(
  pieces: Pieces,
  total: u32,
  unsplittable: usize,
  small: f64,
  limit: f64,
  keys: F64s,
): u32 {
  let lumps: u32 = 0;
  for (let index: u32 = 0; index < total; index++) {
    const piece = pieces[index];
    if (piece.length <= small) keys[index] = 0;
    else if (load<u8>(unsplittable + piece.file) == 0) keys[index] = min(piece.length, limit);
    else {
      keys[index] = limit + 1 + piece.length;
      lumps++;
    }
  }
  return lumps;
}

/** The packing under way. A task's load is its bytes plus `fileCost` for each part. */
@unmanaged
class Packer {
  pieces: Pieces;
  total: u32;
  /** How many pieces have no owner. */
  waiting: u32;
  unsplittable: usize;

  /** A list for each host, then the hostless one, then one of every piece. Each starts with its lumps. */
  listStart: U32s;
  listed: U32s;
  /** By entry, for lumps: where to look next if this one is taken. */
  skips: U32s;
  /** By list: where its lumps end, and how far the other pieces have been taken. */
  lumpLimit: U32s;
  cursors: U32s;

  hosts: u32;
  /** By host: the cost of its pieces that have no owner. */
  unclaimed: F64s;
  turns: U32s;

  maxSize: f64;
  fileCost: f64;
  goal: f64;
  limit: f64;
  small: f64;
  budget: u32;

  tasks: u32;
  loads: F64s;
  sizes: F64s;
  homes: U32s;

  get anywhere(): u32 {
    return this.hosts + 1;
  }

  /** A shorter part would not be worth opening. */
  get leastCut(): f64 {
    return max(1, floor((this.limit - this.goal) / 8));
  }

  /** Returns the number of tasks past the budget. */
  pack(): u32 {
    this.prepare();
    const brim = this.limit + 1;
    // Local work: tasks that are at least half full, their slack, and then whatever the budget still allows.
    this.openOnHosts(this.goal / 2);
    for (let task: u32 = 0; task < this.tasks; task++) this.fill(task, this.homes[task], brim);
    this.openOnHosts(1);
    for (let task: u32 = 0; task < this.tasks; task++) this.fill(task, this.homes[task], brim);
    this.makeRoom();
    // What is left is read remotely, by the emptier tasks first.
    this.pour(this.goal);
    while (this.waiting > 0 && this.tasks < this.budget) this.open(this.anywhere, this.goal);
    this.pour(brim);
    const withinBudget = this.tasks;
    while (this.waiting > 0) this.open(this.anywhere, brim);
    return this.tasks - withinBudget;
  }

  prepare(): void {
    for (let index: u32 = 0; index < this.total; index++) {
      this.credit(this.pieces[index], this.pieces[index].length + this.fileCost);
    }
    for (let list: u32 = 0; list <= this.anywhere; list++) {
      let at = this.listStart[list];
      for (; at < this.listStart[list + 1] && this.isLump(this.entry(at)); at++) this.skips[at] = at + 1;
      this.lumpLimit[list] = at;
      this.cursors[list] = at;
    }
  }

  /** Hosts take turns while they can fill a task. Then the bar drops in steps, so the fullest go first. */
  openOnHosts(least: f64): void {
    const turns = this.turns;
    while (this.tasks < this.budget) {
      let most: f64 = 0;
      for (let host: u32 = 0; host < this.hosts; host++) most = max(most, this.unclaimed[host]);
      if (most < least) return;
      const threshold = max(least, min(this.goal, 0.95 * most));
      for (let host: u32 = 0; host < this.hosts; host++) turns[host] = host;
      for (let active = this.hosts, staying: u32 = 0; active > 0; active = staying, staying = 0) {
        for (let turn: u32 = 0; turn < active && this.tasks < this.budget; turn++) {
          const host = turns[turn];
          if (this.unclaimed[host] < threshold) continue;
          this.open(host, this.goal);
          turns[staying++] = host;
        }
      }
    }
  }

  /** A task with room takes over pieces from a full one whose host still has leftovers, which then fit there. */
  makeRoom(): void {
    const mostPieces = this.total + this.budget;
    const next = this.turns;
    for (let host: u32 = 0; host < this.hosts; host++) next[host] = this.listStart[host];
    for (let task: u32 = 0; task < this.tasks && this.waiting > 0; task++) {
      const home = this.homes[task];
      const end = this.listStart[home + 1];
      for (
        ;
        next[home] < end && this.roomIn(task) >= this.leastCut && this.total < mostPieces;
        next[home] += 1
      ) {
        const piece = this.entry(next[home]);
        const donor = piece.owner;
        if (donor == NONE || this.homes[donor] == home || this.unclaimed[this.homes[donor]] == 0) continue;
        const room = this.roomIn(task);
        if (piece.length <= room) {
          if (this.loads[donor] == piece.length + this.fileCost) continue;
          this.release(piece);
          this.take(task, piece);
        } else {
          if (this.isWhole(piece) || piece.length <= this.small) continue;
          this.release(piece);
          this.takeHead(task, piece, room);
          this.take(donor, piece);
        }
        this.fill(donor, this.homes[donor], this.limit + 1);
      }
    }
  }

  pour(target: f64): void {
    for (let task: u32 = 0; task < this.tasks && this.waiting > 0; task++)
      this.fill(task, this.anywhere, target);
  }

  open(list: u32, target: f64): void {
    const task = this.tasks++;
    this.loads[task] = 0;
    this.sizes[task] = 0;
    this.homes[task] = list == this.anywhere ? NONE : list;
    this.fill(task, list, target);
  }

  /** Takes the largest lumps that fit, then other pieces in turn, and cuts the first that does not fit. */
  fill(task: u32, list: u32, target: f64): void {
    const loads = this.loads;
    while (loads[task] < target) {
      const at = this.largestLump(list, loads[task] == 0 ? Infinity : this.roomIn(task));
      if (at == this.lumpLimit[list]) break;
      // A lump that fits no task gets one of its own, outside the budget.
      if (this.entry(at).length > this.roomIn(task)) this.budget++;
      this.take(task, this.entry(at));
    }
    const end = this.listStart[list + 1];
    let at = this.cursors[list];
    for (; at < end && loads[task] < target; at++) {
      const piece = this.entry(at);
      if (piece.owner != NONE) continue;
      const room = this.roomIn(task);
      if (piece.length <= room) {
        this.take(task, piece);
        continue;
      }
      const leastCut = this.leastCut;
      if (room >= leastCut && !this.isWhole(piece) && (list == this.anywhere || piece.length > this.small)) {
        this.takeHead(task, piece, min(room, max(leastCut, target - loads[task] - this.fileCost)));
      }
      break;
    }
    this.cursors[list] = at;
  }

  /** The entry of the largest free lump within `room`, or the end of the list's lumps. */
  largestLump(list: u32, room: f64): u32 {
    const end = this.lumpLimit[list];
    let low = this.listStart[list];
    for (let high = end; low < high;) {
      const middle = (low + high) >> 1;
      if (this.entry(middle).length <= room) high = middle;
      else low = middle + 1;
    }
    let at = low;
    while (at < end && this.entry(at).owner != NONE) at = this.skips[at];
    while (low < at) {
      const next = this.skips[low];
      this.skips[low] = at;
      low = next;
    }
    return at;
  }

  take(task: u32, piece: Piece): void {
    this.assign(task, piece);
    this.credit(piece, -(piece.length + this.fileCost));
    this.waiting--;
  }

  release(piece: Piece): void {
    this.loads[piece.owner] -= piece.length + this.fileCost;
    this.sizes[piece.owner] -= piece.length;
    piece.owner = NONE;
    this.credit(piece, piece.length + this.fileCost);
    this.waiting++;
  }

  takeHead(task: u32, piece: Piece, length: f64): void {
    const head = this.pieces[this.total++];
    memory.copy(changetype<usize>(head), changetype<usize>(piece), offsetof<Piece>());
    head.length = length;
    piece.start += length;
    piece.length -= length;
    this.assign(task, head);
    this.credit(piece, -length);
  }

  @inline assign(task: u32, piece: Piece): void {
    piece.owner = task;
    this.loads[task] += piece.length + this.fileCost;
    this.sizes[task] += piece.length;
  }

  @inline credit(piece: Piece, cost: f64): void {
    for (let replica = piece.firstReplica; replica < piece.replicaLimit; replica++) {
      const host = u32At(nodeHost, nodeOf(replica));
      this.unclaimed[host] += cost;
    }
  }

  @inline roomIn(task: u32): f64 {
    return min(this.limit - this.loads[task] - this.fileCost, this.maxSize - this.sizes[task]);
  }

  @inline entry(at: u32): Piece {
    return this.pieces[this.listed[at]];
  }

  isWhole(piece: Piece): bool {
    return load<u8>(this.unsplittable + piece.file) != 0;
  }

  isLump(piece: Piece): bool {
    return piece.length > this.small && this.isWhole(piece);
  }
}

const PACKER: usize = memory.data(offsetof<Packer>(), 8);

export function fillTasks(
  pieces: Pieces,
  total: u32,
  unsplittable: usize,
  listStart: U32s,
  listed: U32s,
  skips: U32s,
  lumpLimit: U32s,
  cursors: U32s,
  hosts: u32,
  unclaimed: F64s,
  turns: U32s,
  maxSize: f64,
  fileCost: f64,
  goal: f64,
  limit: f64,
  small: f64,
  budget: u32,
  loads: F64s,
  sizes: F64s,
  homes: U32s,
  totals: F64s,
): void {
  const packer = changetype<Packer>(PACKER);
  packer.pieces = pieces;
  packer.total = packer.waiting = total;
  packer.unsplittable = unsplittable;
  packer.listStart = listStart;
  packer.listed = listed;
  packer.skips = skips;
  packer.lumpLimit = lumpLimit;
  packer.cursors = cursors;
  packer.hosts = hosts;
  packer.unclaimed = unclaimed;
  packer.turns = turns;
  packer.maxSize = maxSize;
  packer.fileCost = fileCost;
  packer.goal = goal;
  packer.limit = limit;
  packer.small = small;
  packer.budget = budget;
  packer.tasks = 0;
  packer.loads = loads;
  packer.sizes = sizes;
  packer.homes = homes;
  totals[2] = packer.pack();
  totals[0] = packer.tasks;
  totals[1] = packer.total;
}

export function groupByOwner(pieces: Pieces, total: u32, tasks: u32, firstPart: U32s, parts: U32s): void {
  for (let index: u32 = 0; index < total; index++) {
    const slot = pieces[index].owner + 2;
    firstPart[slot] += 1;
  }
  for (let task: u32 = 2; task < tasks + 2; task++) firstPart[task] += firstPart[task - 1];
  for (let index: u32 = 0; index < total; index++) append(firstPart, parts, pieces[index].owner, index);
}

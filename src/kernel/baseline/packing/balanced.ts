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
  const replicas = columns.replicas.array;
  const nodeHost = columns.nodeHost.array;
  const words = pieceWords(pieces);
  const anywhere = hosts + 1;
  const leastCut = Math.max(1, Math.floor((limit - goal) / 8));
  let waiting = total;
  let tasks = 0;

  const lengthOf = (piece: number): number => pieces[piece * PIECE_DOUBLES + LENGTH];
  const isTaken = (piece: number): boolean => words[piece * PIECE_WORDS + OWNER] !== NONE;
  const isWhole = (piece: number): boolean => unsplittable[words[piece * PIECE_WORDS + FILE]] !== 0;
  const credit = (piece: number, cost: number): void => {
    const at = piece * PIECE_WORDS;
    for (let replica = words[at + FIRST_REPLICA]; replica < words[at + REPLICA_LIMIT]; replica++) {
      unclaimed[nodeHost[replicas[replica] & NODE_MASK]] += cost;
    }
  };
  const roomIn = (task: number): number => Math.min(limit - loads[task] - fileCost, maxSize - sizes[task]);
  const take = (task: number, piece: number): void => {
    const cost = lengthOf(piece) + fileCost;
    words[piece * PIECE_WORDS + OWNER] = task;
    loads[task] += cost;
    sizes[task] += lengthOf(piece);
    credit(piece, -cost);
    waiting--;
  };
  const release = (piece: number): void => {
    const at = piece * PIECE_WORDS + OWNER;
    const cost = lengthOf(piece) + fileCost;
    loads[words[at]] -= cost;
    sizes[words[at]] -= lengthOf(piece);
    words[at] = NONE;
    credit(piece, cost);
    waiting++;
  };
  const takeHead = (task: number, piece: number, length: number): void => {
    const from = piece * PIECE_DOUBLES;
    pieces.copyWithin(total * PIECE_DOUBLES, from, from + PIECE_DOUBLES);
    pieces[total * PIECE_DOUBLES + LENGTH] = length;
    words[total++ * PIECE_WORDS + OWNER] = task;
    pieces[from + START] += length;
    pieces[from + LENGTH] -= length;
    loads[task] += length + fileCost;
    sizes[task] += length;
    credit(piece, -length);
  };
  const largestLump = (list: number, room: number): number => {
    const end = lumpLimit[list];
    let low = listStart[list];
    for (let high = end; low < high;) {
      const middle = (low + high) >>> 1;
      if (lengthOf(listed[middle]) <= room) high = middle;
      else low = middle + 1;
    }
    let at = low;
    while (at < end && isTaken(listed[at])) at = skips[at];
    for (let next; low < at; low = next) {
      next = skips[low];
      skips[low] = at;
    }
    return at < end ? listed[at] : NONE;
  };
  const fill = (task: number, list: number, target: number): void => {
    while (loads[task] < target) {
      const lump = largestLump(list, loads[task] === 0 ? Infinity : roomIn(task));
      if (lump === NONE) break;
      if (lengthOf(lump) > roomIn(task)) budget++;
      take(task, lump);
    }
    const end = listStart[list + 1];
    let at = cursors[list];
    for (; at < end && loads[task] < target; at++) {
      const piece = listed[at];
      if (isTaken(piece)) continue;
      const room = roomIn(task);
      if (lengthOf(piece) <= room) {
        take(task, piece);
        continue;
      }
      if (room >= leastCut && !isWhole(piece) && (list === anywhere || lengthOf(piece) > small)) {
        takeHead(task, piece, Math.min(room, Math.max(leastCut, target - loads[task] - fileCost)));
      }
      break;
    }
    cursors[list] = at;
  };
  const open = (list: number, target: number): void => {
    loads[tasks] = sizes[tasks] = 0;
    homes[tasks] = list === anywhere ? NONE : list;
    fill(tasks++, list, target);
  };
  const openOnHosts = (least: number): void => {
    for (;;) {
      let most = 0;
      for (let host = 0; host < hosts; host++) most = Math.max(most, unclaimed[host]);
      if (most < least || tasks >= budget) return;
      const threshold = Math.max(least, Math.min(goal, 0.95 * most));
      for (let host = 0; host < hosts; host++) turns[host] = host;
      for (let active = hosts, staying = 0; active > 0; active = staying, staying = 0) {
        for (let turn = 0; turn < active && tasks < budget; turn++) {
          const host = turns[turn];
          if (unclaimed[host] < threshold) continue;
          open(host, goal);
          turns[staying++] = host;
        }
      }
    }
  };
  const makeRoom = (): void => {
    const mostPieces = total + budget;
    for (let host = 0; host < hosts; host++) turns[host] = listStart[host];
    for (let task = 0; task < tasks && waiting > 0; task++) {
      const home = homes[task];
      for (
        ;
        turns[home] < listStart[home + 1] && roomIn(task) >= leastCut && total < mostPieces;
        turns[home]++
      ) {
        const piece = listed[turns[home]];
        const donor = words[piece * PIECE_WORDS + OWNER];
        if (donor === NONE || homes[donor] === home || unclaimed[homes[donor]] === 0) continue;
        const room = roomIn(task);
        if (lengthOf(piece) <= room) {
          if (loads[donor] === lengthOf(piece) + fileCost) continue;
          release(piece);
          take(task, piece);
        } else {
          if (isWhole(piece) || lengthOf(piece) <= small) continue;
          release(piece);
          takeHead(task, piece, room);
          take(donor, piece);
        }
        fill(donor, homes[donor], limit + 1);
      }
    }
  };

  for (let piece = 0; piece < total; piece++) credit(piece, lengthOf(piece) + fileCost);
  for (let list = 0; list <= anywhere; list++) {
    let at = listStart[list];
    for (; at < listStart[list + 1] && lengthOf(listed[at]) > small && isWhole(listed[at]); at++)
      skips[at] = at + 1;
    lumpLimit[list] = cursors[list] = at;
  }
  const brim = limit + 1;
  openOnHosts(goal / 2);
  for (let task = 0; task < tasks; task++) fill(task, homes[task], brim);
  openOnHosts(1);
  for (let task = 0; task < tasks; task++) fill(task, homes[task], brim);
  makeRoom();
  for (let task = 0; task < tasks && waiting > 0; task++) fill(task, anywhere, goal);
  while (waiting > 0 && tasks < budget) open(anywhere, goal);
  for (let task = 0; task < tasks && waiting > 0; task++) fill(task, anywhere, brim);
  const withinBudget = tasks;
  while (waiting > 0) open(anywhere, brim);
  totals[0] = tasks;
  totals[1] = total;
  totals[2] = tasks - withinBudget;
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

import { NODE_MASK, type SelectedColumns } from "../../columns.js";
import {
  FIRST_REPLICA,
  LENGTH,
  NONE,
  OWNER,
  PIECE_DOUBLES,
  PIECE_WORDS,
  pieceWords,
  REPLICA_LIMIT,
} from "../../packing/layout.js";

/** Lists nodes as the pieces first mention them, with `nodes` for a hostless piece. `seen` starts as zeros. */
export function orderNodes(
  columns: SelectedColumns,
  pieces: Float64Array,
  total: number,
  nodes: number,
  seen: Uint32Array,
  order: Uint32Array,
): number {
  const replicas = columns.replicas.array;
  const words = pieceWords(pieces);
  let count = 0;
  for (let at = 0; at < total * PIECE_WORDS && count <= nodes; at += PIECE_WORDS) {
    const limit = words[at + REPLICA_LIMIT];
    const hostless = words[at + FIRST_REPLICA] === limit;
    for (let replica = words[at + FIRST_REPLICA]; replica < (hostless ? limit + 1 : limit); replica++) {
      const node = hostless ? nodes : replicas[replica] & NODE_MASK;
      if (seen[node] !== 0) continue;
      seen[node] = 1;
      order[count++] = node;
    }
  }
  return count;
}

/**
 * Hadoop's node pass, or its rack and overflow passes. The first `active` lists of `turns` take turns, each
 * gathering one split of at least `maxSize`. A shorter leftover becomes a split if it reaches `minSize` (for
 * a host, only as its first split); otherwise a host releases it, and a rack sends it to the overflow.
 *
 * Appends to the `splits` that exist, and returns their new number. Overflow splits get no place.
 */
export function gatherSplits(
  _columns: SelectedColumns,
  pieces: Float64Array,
  total: number,
  byRack: boolean,
  turns: Uint32Array,
  active: number,
  listStart: Uint32Array,
  listed: Uint32Array,
  cursors: Uint32Array,
  maxSize: number,
  minSize: number,
  firstPlace: number,
  splits: number,
  parts: Uint32Array,
  firstPart: Uint32Array,
  splitLength: Float64Array,
  splitPlace: Uint32Array,
  overflow: Uint32Array,
): number {
  const words = pieceWords(pieces);
  let unplaced = 0;
  for (let piece = 0; piece < total; piece++) unplaced += pieces[piece * PIECE_DOUBLES + LENGTH];
  for (let turn = 0; turn < active; turn++) cursors[turns[turn]] = listStart[turns[turn]];
  let overflowing = 0;
  for (let round = 0; active > 0 && (byRack || round === 0 || unplaced > 0); round++) {
    let staying = 0;
    for (let turn = 0; turn < active; turn++) {
      const list = turns[turn];
      const limit = listStart[list + 1];
      const first = firstPart[splits];
      let end = first;
      let size = 0;
      let at = cursors[list];
      for (; at < limit && size < maxSize; at++) {
        const piece = listed[at];
        if (words[piece * PIECE_WORDS + OWNER] !== NONE) continue;
        words[piece * PIECE_WORDS + OWNER] = splits;
        size += pieces[piece * PIECE_DOUBLES + LENGTH];
        parts[end++] = piece;
      }
      cursors[list] = at;
      if (size >= maxSize) turns[staying++] = list;
      if (size >= maxSize || (end > first && minSize !== 0 && size >= minSize && (byRack || round === 0))) {
        splitLength[splits] = size;
        splitPlace[splits] = firstPlace + list;
        firstPart[++splits] = end;
        unplaced -= size;
        continue;
      }
      for (let part = first; part < end; part++) {
        if (byRack) overflow[overflowing++] = parts[part];
        else words[parts[part] * PIECE_WORDS + OWNER] = NONE;
      }
    }
    active = staying;
  }

  let end = firstPart[splits];
  let size = 0;
  for (let at = 0; at < overflowing; at++) {
    parts[end++] = overflow[at];
    size += pieces[overflow[at] * PIECE_DOUBLES + LENGTH];
    if (size < maxSize && at + 1 < overflowing) continue;
    splitLength[splits] = size;
    splitPlace[splits] = NONE;
    firstPart[++splits] = end;
    size = 0;
  }
  return splits;
}

import { F64s, NONE, Pieces, U32s } from "./columns";
import { nodeOf } from "./pieces";

export function orderNodes(pieces: Pieces, total: u32, nodes: u32, seen: U32s, order: U32s): u32 {
  let count: u32 = 0;
  for (let index: u32 = 0; index < total && count <= nodes; index++) {
    const piece = pieces[index];
    const hostless = piece.firstReplica == piece.replicaLimit;
    for (let replica = piece.firstReplica; replica < piece.replicaLimit + u32(hostless); replica++) {
      const node = hostless ? nodes : nodeOf(replica);
      if (seen[node] != 0) continue;
      seen[node] = 1;
      order[count++] = node;
    }
  }
  return count;
}

export function gatherSplits(
  pieces: Pieces,
  total: u32,
  byRack: bool,
  turns: U32s,
  active: u32,
  listStart: U32s,
  listed: U32s,
  cursors: U32s,
  maxSize: f64,
  minSize: f64,
  firstPlace: u32,
  splits: u32,
  parts: U32s,
  firstPart: U32s,
  splitLength: F64s,
  splitPlace: U32s,
  overflow: U32s,
): u32 {
  let unplaced: f64 = 0;
  for (let index: u32 = 0; index < total; index++) unplaced += pieces[index].length;
  for (let turn: u32 = 0; turn < active; turn++) cursors[turns[turn]] = listStart[turns[turn]];
  let overflowing: u32 = 0;
  for (let round = 0; active > 0 && (byRack || round == 0 || unplaced > 0); round++) {
    let staying: u32 = 0;
    for (let turn: u32 = 0; turn < active; turn++) {
      const list = turns[turn];
      const limit = listStart[list + 1];
      const first = firstPart[splits];
      let end = first;
      let size: f64 = 0;
      let at = cursors[list];
      for (; at < limit && size < maxSize; at++) {
        const piece = pieces[listed[at]];
        if (piece.owner != NONE) continue;
        piece.owner = splits;
        size += piece.length;
        parts[end++] = listed[at];
      }
      cursors[list] = at;
      if (size >= maxSize) turns[staying++] = list;
      if (size >= maxSize || (end > first && minSize != 0 && size >= minSize && (byRack || round == 0))) {
        splitLength[splits] = size;
        splitPlace[splits] = firstPlace + list;
        firstPart[++splits] = end;
        unplaced -= size;
        continue;
      }
      for (let part = first; part < end; part++) {
        if (byRack) overflow[overflowing++] = parts[part];
        else pieces[parts[part]].owner = NONE;
      }
    }
    active = staying;
  }

  let end = firstPart[splits];
  let size: f64 = 0;
  for (let at: u32 = 0; at < overflowing; at++) {
    parts[end++] = overflow[at];
    size += pieces[overflow[at]].length;
    if (size < maxSize && at + 1 < overflowing) continue;
    splitLength[splits] = size;
    splitPlace[splits] = NONE;
    firstPart[++splits] = end;
    size = 0;
  }
  return splits;
}

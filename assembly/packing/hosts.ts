import { nodeHost } from "../inventory";
import { u32At } from "../memory";
import { F64s, NONE, Pieces, U32s } from "./columns";
import { nodeOf } from "./pieces";

const BEST_HOSTS = 3;

export function describeSplits(
  pieces: Pieces,
  parts: U32s,
  firstPart: U32s,
  splits: u32,
  homes: U32s,
  onlyTies: bool,
  ignored: u32,
  held: F64s,
  lastPart: U32s,
  met: U32s,
  splitLength: F64s,
  placeStart: U32s,
  placeHosts: U32s,
): void {
  let placed: u32 = 0;
  placeStart[0] = 0;
  for (let split: u32 = 0; split < splits; split++) {
    const first = firstPart[split];
    let hosts: u32 = 0;
    // The pieces lie all over memory. A loop of its own lets their cache misses overlap.
    let total: f64 = 0;
    for (let part = first; part < firstPart[split + 1]; part++) total += pieces[parts[part]].length;
    for (let part = first; part < firstPart[split + 1]; part++) {
      const piece = pieces[parts[part]];
      for (let replica = piece.firstReplica; replica < piece.replicaLimit; replica++) {
        const host = u32At(nodeHost, nodeOf(replica));
        // Two DataNodes on one host count once.
        if (host == ignored || lastPart[host] > part) continue;
        if (lastPart[host] <= first) met[hosts++] = host;
        lastPart[host] = part + 1;
        held[host] += piece.length;
      }
    }
    let least: f64 = 1;
    for (let rank = 0; rank < BEST_HOSTS; rank++) {
      let best = NONE;
      let most = least - 1;
      for (let at: u32 = 0; at < hosts; at++) {
        const host = met[at];
        if (held[host] > most || (held[host] == most && best != NONE && host == homes[split])) {
          best = host;
          most = held[host];
        }
      }
      if (best == NONE) break;
      placeHosts[placed++] = best;
      held[best] = 0;
      if (onlyTies) least = most;
    }
    for (let at: u32 = 0; at < hosts; at++) held[met[at]] = 0;
    splitLength[split] = total;
    placeStart[split + 1] = placed;
  }
}

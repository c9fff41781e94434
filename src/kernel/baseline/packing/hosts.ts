import { NODE_MASK, type SelectedColumns } from "../../columns.js";
import {
  FIRST_REPLICA,
  LENGTH,
  NONE,
  PIECE_DOUBLES,
  PIECE_WORDS,
  pieceWords,
  REPLICA_LIMIT,
} from "../../packing/layout.js";

export const BEST_HOSTS = 3;

/**
 * Gives each split its length and, as its place, the hosts that hold the most of it, best first. With
 * `onlyTies`, a host must hold as much as the best. A split's entry in `homes` wins ties, and `ignored` is
 * never listed. `held` and `lastPart` are by name and start as zeros; `met` is scratch.
 */
export function describeSplits(
  columns: SelectedColumns,
  pieces: Float64Array,
  parts: Uint32Array,
  firstPart: Uint32Array,
  splits: number,
  homes: Uint32Array,
  onlyTies: boolean,
  ignored: number,
  held: Float64Array,
  lastPart: Uint32Array,
  met: Uint32Array,
  splitLength: Float64Array,
  placeStart: Uint32Array,
  placeHosts: Uint32Array,
): void {
  const replicas = columns.replicas.array;
  const nodeHost = columns.nodeHost.array;
  const words = pieceWords(pieces);
  let placed = (placeStart[0] = 0);
  for (let split = 0; split < splits; split++) {
    const first = firstPart[split];
    let hosts = 0;
    let total = 0;
    for (let part = first; part < firstPart[split + 1]; part++) {
      total += pieces[parts[part] * PIECE_DOUBLES + LENGTH];
    }
    for (let part = first; part < firstPart[split + 1]; part++) {
      const length = pieces[parts[part] * PIECE_DOUBLES + LENGTH];
      const at = parts[part] * PIECE_WORDS;
      for (let replica = words[at + FIRST_REPLICA]; replica < words[at + REPLICA_LIMIT]; replica++) {
        const host = nodeHost[replicas[replica] & NODE_MASK];
        if (host === ignored || lastPart[host] > part) continue;
        if (lastPart[host] <= first) met[hosts++] = host;
        lastPart[host] = part + 1;
        held[host] += length;
      }
    }
    let least = 1;
    for (let rank = 0; rank < BEST_HOSTS; rank++) {
      let best = NONE;
      let most = least - 1;
      for (let at = 0; at < hosts; at++) {
        const host = met[at];
        if (held[host] > most || (held[host] === most && best !== NONE && host === homes[split])) {
          best = host;
          most = held[host];
        }
      }
      if (best === NONE) break;
      placeHosts[placed++] = best;
      held[best] = 0;
      if (onlyTies) least = most;
    }
    for (let at = 0; at < hosts; at++) held[met[at]] = 0;
    splitLength[split] = total;
    placeStart[split + 1] = placed;
  }
}

// Random tables, as ListedFiles.java serves them to a peer and as a saved listing gives them to us.
import { readFileSync } from "node:fs";
import { seededRandom } from "../../bench/datasets.js";
import { MemoryFileSystem } from "../../src/fs/memory/memory-file-system.js";

export function dice(seed: number) {
  const random = seededRandom(Math.imul(seed + 1, 0x9e3779b1));
  const below = (limit: number) => Math.floor(random() * limit);
  const pick = <T>(items: readonly T[]) => items[below(items.length)];
  const several = <T>(most: number, make: (index: number) => T) =>
    Array.from({ length: 1 + below(most) }, (_, index) => make(index));
  /** Each setting with its chance of being there. */
  const someOf = (choices: [key: string, chance: number, value: unknown][]) =>
    Object.fromEntries(
      choices.filter(([, chance]) => random() < chance).map(([key, , value]) => [key, `${value}`]),
    );
  return { random, below, pick, several, someOf };
}

export type Dice = ReturnType<typeof dice>;

/** A maker of files whose blocks lie on one random cluster, or all on localhost, as on an object store. */
export function randomCluster({ random, below, pick }: Dice, keepsFilesTogether = false) {
  const hostCount = pick([0, 1, 3, 8, 25, 60]);
  const rackCount = pick([1, 2, 5]);
  const replicas = pick([1, 2, 3, 3]);
  const hostlessShare = pick([0, 0, 0, 0.2]);
  // Names on both sides of "EmptyLocation", under which splits without a host take their turn.
  const nameOf = (host: number) => `${host % 4 === 0 ? "Dn" : "dn"}${host}`;
  return (path: string, length: number, blockSize: number) => {
    const blocks = [];
    // Hadoop's old API fails on a split that spans blocks without hosts.
    const holders = length <= blockSize && random() < hostlessShare ? 0 : replicas;
    const draw = () => [...new Set(Array.from({ length: holders }, () => below(hostCount)))];
    const ofFile = draw();
    for (let offset = 0; offset < length; offset += blockSize) {
      const ids = keepsFilesTogether ? ofFile : draw();
      blocks.push({
        offset,
        length: Math.min(blockSize, length - offset),
        hosts: ids.map((id) => (hostCount === 0 ? "localhost" : nameOf(id))),
        racks: ids.map((id) => `/rack${id % rackCount}`),
      });
    }
    return { path, length, blockSize, blocks };
  };
}

/** The same files on a store that we can read, for those that have a `source`. */
export function storeOf(root: string, files) {
  const blocks = files.flatMap((file) => file.blocks);
  const racks = Object.fromEntries(
    blocks.flatMap(({ hosts, racks }) => hosts.map((host, at) => [host, racks[at]])),
  );
  const store = new MemoryFileSystem(root, { racks });
  for (const { path, source, blockSize, blocks } of files) {
    store.addFile(path, readFileSync(source), { blockSize, blockHosts: blocks.map(({ hosts }) => hosts) });
  }
  return store;
}

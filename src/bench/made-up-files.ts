import { InventoryBuilder } from "../core/inventory/builder.js";

export const BLOCK_BYTES = 128 * 2 ** 20;
const HOSTS = 1000;
const HOSTS_PER_RACK = 40;
const REPLICAS = 3;
const FILES_PER_DIRECTORY = 1000;

/** A seeded stream of numbers in [0, 1). */
export function seededRandom(seed: number): () => number {
  let state = seed || 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}

/** A name as Spark gives it, which with the usual suffix has 67 bytes. The files of one job share its id. */
export function sparkFileName(part: number, job: number, suffix: string = ".snappy.parquet"): string {
  const id = `${(Math.imul(job + 1, 0x9e3779b1) >>> 0).toString(16).padStart(8, "0")}-5c1e-4b7a-9d42-7f3a0c6e81b5`;
  return `part-${String(part).padStart(5, "0")}-${id}-c000${suffix}`;
}

/** Makes up a warehouse, the same one each time: every block has three replicas among 1,000 hosts in 25 racks. */
export class MadeUpFiles {
  readonly random = seededRandom(2463534242);
  readonly builder = new InventoryBuilder();
  private count = 0;

  constructor() {
    for (let host = 0; host < HOSTS; host++) {
      const rack = `/rack${Math.floor(host / HOSTS_PER_RACK)}`;
      this.builder.nodes.intern(`dn${String(host).padStart(4, "0")}.example.com`, rack);
    }
  }

  /** The last block has a random length, so that a sort has real work, and scatters the files. */
  add(blocks: number, gzippedShare: number = 0): void {
    const { builder, random } = this;
    const file = this.count++;
    const length = (blocks - 1) * BLOCK_BYTES + 1 + Math.floor(random() * BLOCK_BYTES);
    const batch = Math.floor(file / FILES_PER_DIRECTORY);
    const suffix = gzippedShare > 0 && random() < gzippedShare ? ".json.gz" : undefined;
    const name = sparkFileName(file % FILES_PER_DIRECTORY, batch, suffix);
    builder.addFile(
      `hdfs://nn:8020/data/events/batch=${String(batch).padStart(5, "0")}/${name}`,
      length,
      BLOCK_BYTES,
    );
    for (let block = 1; block <= blocks; block++) {
      builder.addBlock(Math.min(block * BLOCK_BYTES, length));
      for (let replica = 0, host = Math.floor(random() * HOSTS); replica < REPLICAS; replica++) {
        builder.addReplica(host);
        host = (host + 1 + Math.floor(random() * (HOSTS / REPLICAS - 1))) % HOSTS;
      }
    }
  }
}

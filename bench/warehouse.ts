import { InventoryBuilder } from "../src/core/inventory/builder.js";
import type { Inventory } from "../src/core/inventory/inventory.js";
import { BLOCK_BYTES, seededRandom } from "./datasets.js";

const DATABASES = "ads billing catalog clicks crm finance growth logistics mail risk search video".split(" ");
const SUBJECTS = "events orders sessions impressions users payments audit metrics items visits".split(" ");
const HOSTS = 200;
const DAY = 86_400_000;

export interface WarehouseShape {
  readonly files: number;
  readonly tables: number;
  /** Gives a table another name. */
  readonly rename?: (name: string, table: number) => string;
  /** What share of its files a table has; 1 by default. It makes an earlier listing of the same warehouse. */
  readonly share?: (table: number) => number;
}

/**
 * Daily partitions of tables whose sizes have a heavy tail. In two tables of five nearly all files are small, in one a
 * quarter are, and in the others few. Each file is one block with three replicas.
 */
export function generateWarehouse({
  files,
  tables,
  rename = (name) => name,
  share = () => 1,
}: WarehouseShape): Inventory {
  const [ofTables, random] = [seededRandom(88172645), seededRandom(2463534242)];
  const inventory = new InventoryBuilder();
  for (let host = 0; host < HOSTS; host++)
    inventory.nodes.intern(`dn${host}.example.com`, `/rack${host % 10}`);
  const weights = Array.from({ length: tables }, () => 1 / (0.004 + ofTables()));
  let [weightLeft, filesLeft] = [weights.reduce((a, b) => a + b), files];
  weights.forEach((weight, table) => {
    const count = Math.round((filesLeft * weight) / weightLeft);
    [weightLeft, filesLeft] = [weightLeft - weight, filesLeft - count];
    const database = DATABASES[Math.floor(DATABASES.length * ofTables() ** 1.5)];
    const name = rename(`${SUBJECTS[table % SUBJECTS.length]}_${table}`, table);
    const smallShare = [0.98, 0.93, 0.25, 0.02, 0][Math.floor(5 * ofTables())];
    const smallBytes = 2 ** (14 + 9 * ofTables());
    const perPartition = Math.max(Math.ceil(count / 365), 20 + Math.floor(200 * ofTables()));
    let directory = "";
    for (let file = 0, day = 0; file < count * share(table); file++) {
      if (file % perPartition === 0) {
        day = Date.UTC(2026, 0, 1) + (file / perPartition) * DAY;
        directory = `hdfs://nn:8020/warehouse/${database}.db/${name}/dt=${new Date(day).toJSON().slice(0, 10)}`;
      }
      const length = Math.ceil((random() < smallShare ? smallBytes : BLOCK_BYTES) * (0.5 + random() / 2));
      inventory.addFile(`${directory}/part-${file % perPartition}.parquet`, length, BLOCK_BYTES);
      inventory.addBlock(length);
      const host = Math.floor(random() * HOSTS);
      for (const step of [0, 11, 22]) inventory.addReplica((host + step) % HOSTS);
      inventory.describeLast(day + DAY, database);
    }
  });
  return inventory.seal();
}

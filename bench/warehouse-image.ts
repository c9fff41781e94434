import { sparkFileName } from "../src/bench/made-up-files.js";
import { ROOT_ID, writeImage, type DirectoryEntry, type Inode } from "../test/support/image-writer.js";

// A NameNode image of /warehouse/table-N/day=N/part-N-….parquet. As on a cluster, ids follow the time of writing
// and not the names: 16 partitions are written at once, partitions in no order, and two ids in three are gone.

const PARTITION_FILES = 50;
const TABLE_PARTITIONS = 400;
const WRITTEN_AT_ONCE = 16;
const ID_STEP = 3;
const BLOCK = 2 ** 27;
/** A prime, so that multiplying by it shuffles any smaller count. */
const SHUFFLE = 1_000_003;

/** How the files of a partition are named: in 67 bytes as by Spark, or in 18. */
export const NAMINGS = {
  spark: (part: number): string => sparkFileName(part, 0),
  short: (part: number): string => `part-${padded(part)}.parquet`,
};

function padded(number: number): string {
  return String(number).padStart(5, "0");
}

/** Nine files in ten have one block, and the others three. */
function blocksOf(serial: number): number[] {
  const tail = 1 + (Math.imul(serial, 0x9e3779b1) >>> 6);
  return serial % 10 === 0 ? [BLOCK, BLOCK, BLOCK / 4 + tail] : [tail];
}

/** Rounds `files` up to whole tables, of 20,000 each, and says what it wrote. */
export function writeWarehouseImage(
  file: string,
  files: number,
  nameOf: (part: number) => string = NAMINGS.spark,
): { files: number; bytes: number } {
  const names = Array.from({ length: PARTITION_FILES }, (_, part) => nameOf(part));
  const tables = Math.ceil(files / (PARTITION_FILES * TABLE_PARTITIONS));
  const partitions = tables * TABLE_PARTITIONS;
  const written = { files: partitions * PARTITION_FILES, bytes: 0 };
  const warehouse = ROOT_ID + 1;
  const firstPartition = warehouse + 1 + tables;
  const firstFile = firstPartition + partitions;
  const range = (first: number, length: number, step = 1): number[] =>
    Array.from({ length }, (_, index) => first + index * step);

  function* inodes(): Iterable<Inode> {
    yield { id: ROOT_ID, name: "" };
    yield { id: warehouse, name: "warehouse" };
    for (let table = 0; table < tables; table++)
      yield { id: warehouse + 1 + table, name: `table-${padded(table)}` };
    for (let day = 0; day < partitions; day++) {
      yield { id: firstPartition + day, name: `day=${padded(day % TABLE_PARTITIONS)}` };
    }
    for (let serial = 0; serial < written.files; serial++) {
      const blocks = blocksOf(serial);
      for (const block of blocks) written.bytes += block;
      const name = names[Math.floor(serial / WRITTEN_AT_ONCE) % PARTITION_FILES];
      yield { id: firstFile + serial * ID_STEP, name, blocks, modified: 1.7e12 + serial, owner: 2 };
    }
  }

  function* directories(): Iterable<DirectoryEntry> {
    yield { parent: ROOT_ID, children: [warehouse] };
    yield { parent: warehouse, children: range(warehouse + 1, tables) };
    for (let table = 0; table < tables; table++) {
      const children = range(firstPartition + table * TABLE_PARTITIONS, TABLE_PARTITIONS);
      yield { parent: warehouse + 1 + table, children };
    }
    for (let day = 0; day < partitions; day++) {
      const turn = (day * SHUFFLE) % partitions;
      const lane = turn % WRITTEN_AT_ONCE;
      const first = firstFile + ((turn - lane) * PARTITION_FILES + lane) * ID_STEP;
      yield {
        parent: firstPartition + day,
        children: range(first, PARTITION_FILES, WRITTEN_AT_ONCE * ID_STEP),
      };
    }
  }

  const inodeCount = firstFile - ROOT_ID + written.files;
  writeImage(file, { inodeCount, inodes: inodes(), directories: directories() });
  return written;
}

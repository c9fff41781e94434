// Hudi tables that real Spark writes, each by a seeded random history.
import type { Dice } from "../listed-files.js";
import type { FilterColumn } from "./random-filters.js";
import type { Spark } from "./spark-tables.js";

export interface Design {
  name: string;
  options: Record<string, string>;
  /** After a first insert. Each is a kind of write, and options for it alone. */
  steps: [operation: string, options?: Record<string, string>][];
}

const WRITE = "hoodie.datasource.write";
const ON_READ = { [`${WRITE}.table.type`]: "MERGE_ON_READ", "hoodie.compact.inline": "false" };
const BEFORE_1_0 = { "hoodie.write.table.version": "6", "hoodie.write.auto.upgrade": "false" };
const HIVE_STYLE = { [`${WRITE}.hive_style_partitioning`]: "true" };
const COMPACTS = { "hoodie.compact.inline": "true", "hoodie.compact.inline.max.delta.commits": "1" };
const PLANS_COMPACTION = {
  "hoodie.compact.schedule.inline": "true",
  "hoodie.compact.inline.max.delta.commits": "1",
};
const CLUSTERS = { "hoodie.clustering.inline": "true", "hoodie.clustering.inline.max.commits": "1" };
const ARCHIVES = {
  "hoodie.keep.min.commits": "2",
  "hoodie.keep.max.commits": "3",
  "hoodie.cleaner.commits.retained": "1",
  "hoodie.commits.archival.batch": "1",
};

export const DESIGNS: Design[] = [
  {
    name: "cow",
    options: { ...HIVE_STYLE, [`${WRITE}.partitionpath.field`]: "region,n" },
    steps: [["upsert", CLUSTERS], ["insert_overwrite"], ["upsert"]],
  },
  {
    name: "mor",
    options: { ...ON_READ, [`${WRITE}.partitionpath.field`]: "day" },
    steps: [["upsert", COMPACTS], ["upsert", PLANS_COMPACTION], ["delete"]],
  },
  {
    name: "old-cow",
    options: {
      ...BEFORE_1_0,
      [`${WRITE}.partitionpath.field`]: "region",
      [`${WRITE}.partitionpath.urlencode`]: "true",
    },
    steps: [["upsert"], ["upsert"], ["insert_overwrite", ARCHIVES]],
  },
  {
    name: "old-mor",
    options: {
      ...BEFORE_1_0,
      ...ON_READ,
      ...HIVE_STYLE,
      "hoodie.index.type": "INMEMORY",
      [`${WRITE}.partitionpath.field`]: "n",
    },
    steps: [["upsert", PLANS_COMPACTION], ["upsert"]],
  },
];

const REGIONS = ["'eu'", "'us'", "'a b'"];
const dayOf = (id: number) => `DATE '2026-01-0${1 + (id % 3)}'`;

export async function writeHudi(
  spark: Spark,
  path: string,
  { name, options, steps }: Design,
  { below }: Dice,
) {
  for (const [step, [operation, own]] of [["insert"], ...steps].entries()) {
    // A later write leaves one of the three partitions alone.
    const spared = step === 0 ? -1 : below(3);
    const ids = [...new Set(Array.from({ length: 14 }, () => below(24)))].filter((id) => id % 3 !== spared);
    const rows = ids.map(
      (id) =>
        `(${id}, ${step}, ${REGIONS[id % 3]}, ${(id % 3) * 5}, ${dayOf(id)}, '${"x".repeat(below(60))}')`,
    );
    await spark.sql(`SELECT /*+ COALESCE(1) */ * FROM VALUES ${rows} AS t(id, step, region, n, day, note)`, {
      path,
      "hoodie.table.name": name.replace("-", "_"),
      "hoodie.metadata.enable": "false",
      // Each write then begins new file groups beside the old.
      "hoodie.parquet.small.file.limit": "0",
      "hoodie.bloom.index.filter.type": "SIMPLE",
      "hoodie.index.bloom.num_entries": "100",
      "hoodie.datasource.compaction.async.enable": "false",
      [`${WRITE}.recordkey.field`]: "id",
      [`${WRITE}.precombine.field`]: "step",
      [`${WRITE}.operation`]: operation as string,
      ...options,
      ...(own as object),
    });
  }
}

export function hudiColumns({ below, pick }: Dice): FilterColumn[] {
  return [
    { name: "region", constant: () => pick(REGIONS), pattern: () => pick(["'e%'", "'a b%'"]) },
    { name: "n", constant: () => `${pick([0, 5, 7, 10])}` },
    { name: "day", constant: () => dayOf(below(3)) },
    { name: "id", constant: () => `${below(24)}` },
  ];
}

import { Configuration } from "../../../src/config/configuration.js";
import { planSplits } from "../../../src/plan/plan-splits.js";
import type { Dice } from "../listed-files.js";
import type { Part, Scan } from "./spark-tables.js";

/** Our plan of a scan, in the form of Spark's answer. */
export async function ourPartitions({
  paths,
  where,
  settings = {},
}: Omit<Scan, "format">): Promise<Part[][]> {
  const conf = new Configuration()
    .set("spark.sql.session.timeZone", "UTC")
    .set("spark.default.parallelism", 1);
  for (const [key, value] of Object.entries(settings)) conf.set(key, value);
  const plan = await planSplits({ paths, where, conf, planner: "spark" });
  return [...plan].map(({ parts }) => parts.map(({ path, start, length }) => ({ path, start, length })));
}

/** Sizes at which files of about `unit` bytes are sometimes cut and sometimes packed. */
export function randomSizes({ pick }: Dice, unit: number): Record<string, string> {
  return {
    "spark.sql.files.maxPartitionBytes": `${Math.round(unit * pick([0.4, 1, 3, 30]))}`,
    "spark.sql.files.openCostInBytes": `${Math.round(unit * pick([0.01, 0.3]))}`,
    "spark.sql.files.minPartitionNum": `${pick([1, 4, 20])}`,
  };
}

/** For where parts of one length may change places. */
export function inAnyOrder(partitions: Part[][]) {
  return {
    lengths: partitions.map((parts) => parts.map(({ length }) => length)),
    parts: partitions
      .flat()
      .map(({ path, start, length }) => `${path} ${start}+${length}`)
      .sort(),
  };
}

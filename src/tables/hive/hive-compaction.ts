import type { Compaction } from "../compaction.js";
import { fitsBackticks, sqlName, sqlString, valuesInPath } from "../sql.js";

/** These statements are for Hive itself, since Spark cannot compact its tables. */
export const hiveCompaction: Compaction = {
  fillsFiles: false,
  cleanUp: "Hive's cleaner",
  partitionAt: valuesInPath,
  statements: ({ partitions }) =>
    partitions.map((values) => {
      const pairs = Object.entries(values).map(
        ([column, value]) =>
          `${fitsBackticks(column) ? sqlName(column) : "<column>"} = ${sqlString(value ?? "__HIVE_DEFAULT_PARTITION__")}`,
      );
      return `ALTER TABLE <database>.<table>${pairs.length > 0 ? ` PARTITION (${pairs.join(", ")})` : ""} COMPACT 'major';`;
    }),
};

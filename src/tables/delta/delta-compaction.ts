import type { Compaction } from "../compaction.js";
import { equalTo, fitsBackticks, partitionFilters, sqlName, sqlString, valuesInPath } from "../sql.js";

export const deltaCompaction: Compaction = {
  fillsFiles: true,
  cleanUp: "VACUUM",
  partitionAt: valuesInPath,
  statements({ path, fileBytes, smallBytes, partitions }) {
    const table = fitsBackticks(path) ? `delta.${sqlName(path)}` : sqlString(path);
    const conditions = partitions.map((values) => Object.entries(values).flatMap((pair) => equalTo(...pair)));
    return [
      `SET spark.databricks.delta.optimize.minFileSize=${smallBytes};`,
      `SET spark.databricks.delta.optimize.maxFileSize=${fileBytes};`,
      ...partitionFilters(conditions).map(
        (filter) => `OPTIMIZE ${table}${filter ? `\n  WHERE ${filter}` : ""};`,
      ),
    ];
  },
};

import type { Compaction } from "../compaction.js";
import { sqlString } from "../sql.js";

/** Hudi knows a partition by its path, which is the value under the empty name. */
export const hudiCompaction: Compaction = {
  fillsFiles: false,
  cleanUp: "CALL run_clean",
  partitionAt: (path) => ({ "": path }),
  statements({ path, fileBytes, smallBytes, partitions }) {
    const paths = partitions.map((values) => values[""] ?? "");
    const options = [
      `hoodie.clustering.plan.strategy.small.file.limit=${smallBytes}`,
      `hoodie.clustering.plan.strategy.target.file.max.bytes=${fileBytes}`,
      // By default a run stops at 30 groups, and each partition is at least one.
      `hoodie.clustering.plan.strategy.max.num.groups=${2 ** 31 - 1}`,
    ];
    // The list has no way to escape its commas.
    const canChoose = paths.every((each) => each !== "" && !each.includes(","));
    const values = [
      `path => ${sqlString(path)}`,
      ...(canChoose ? [`selected_partitions => ${sqlString(paths.join(","))}`] : []),
      `options => ${sqlString(options.join(","))}`,
    ];
    return [`CALL run_clustering(\n  ${values.join(",\n  ")});`];
  },
};

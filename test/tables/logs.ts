import { MemoryFileSystem } from "../../src/fs/memory/memory-file-system.js";
import { planSplits } from "../../src/plan/plan-splits.js";
import { tableOf } from "../../src/core/tables/scanned-table.js";

export const ROOT = "mem://lake/t";

/** Plans the directory ROOT, which holds these files. A number stands for so many bytes. */
export async function scanOf(files: Record<string, string | number>, { settings = {}, ...options } = {}) {
  const store = new MemoryFileSystem("mem://lake");
  for (const [path, data] of Object.entries(files))
    store.addFile(`/t/${path}`, typeof data === "number" ? new Uint8Array(data) : data);
  const warnings = [];
  const plan = await planSplits({
    paths: [ROOT],
    planner: "spark",
    fileSystems: [store],
    settings: { "spark.default.parallelism": "2", "spark.sql.session.timeZone": "UTC", ...settings },
    onWarning: (warning) => warnings.push(warning),
    ...options,
  });
  const { inventory } = plan;
  const rows = Array.from({ length: inventory.fileCount }, (_, file) => file);
  const lengths = Object.fromEntries(
    rows.map((file) => [inventory.path(file).replace(`${ROOT}/`, ""), inventory.length(file)]),
  );
  const table = tableOf(inventory);
  return {
    plan,
    names: Object.keys(lengths).sort(),
    lengths,
    table,
    pruning: table?.pruning ?? plan.pruning,
    warnings,
  };
}

import type { TableFormat } from "../table-format.js";

export const deltaFormat: TableFormat = {
  name: "delta",
  kind: "a Delta table",
  deadFiles: "files that its log has removed",
  marker: /\/_delta_log\//,
  markerWords: ["/_delta_log/"],
  log: { directory: "_delta_log", versionOptions: ["versionAsOf", "timestampAsOf"] },
};

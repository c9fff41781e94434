import type { TableFormat } from "../table-format.js";

export const streamFormat: TableFormat = {
  name: "stream",
  kind: "the output of a Spark stream",
  deadFiles: "files that _spark_metadata does not list",
  marker: /\/_spark_metadata\//,
  markerWords: ["/_spark_metadata/"],
  log: { directory: "_spark_metadata", onlyAtRoot: true, versionOptions: [] },
};

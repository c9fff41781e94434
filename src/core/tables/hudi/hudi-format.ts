import type { TableFormat } from "../table-format.js";

export const hudiFormat: TableFormat = {
  name: "hudi",
  kind: "a Hudi table",
  deadFiles: "old versions of its files",
  marker: /\/\.hoodie\//,
  markerWords: ["/.hoodie/"],
  log: {
    directory: ".hoodie",
    proof: /^hoodie\.properties$/,
    needsListing: true,
    versionOptions: ["as.of.instant"],
  },
};

import type { TableFormat } from "../table-format.js";

const LOG_FILE = /\d[^/]*\.metadata\.json|-m(\d+|-[\da-f-]{36})\.avro|snap-\d+[^/]*\.avro|version-hint\.text/;

/** Besides today's options, those that Spark's reader had before 4.1. */
export const VERSION_OPTIONS = [
  "versionAsOf",
  "snapshot-id",
  "branch",
  "tag",
  "timestampAsOf",
  "as-of-timestamp",
];

export const icebergFormat: TableFormat = {
  name: "iceberg",
  kind: "an Iceberg table",
  deadFiles: "its metadata, and the files of old snapshots",
  marker: new RegExp(`/metadata/[^/]*(${LOG_FILE.source})[^/]*$`),
  markerWords: ["/metadata/"],
  log: {
    directory: "metadata",
    proof: LOG_FILE,
    entryFile: /.\.metadata\.json(\.gz)?$/,
    versionOptions: VERSION_OPTIONS,
  },
};

/** The table's own properties that steer its scans. */
export const IcebergProperty = {
  splitSize: "read.split.target-size",
  openCost: "read.split.open-file-cost",
  lookback: "read.split.planning-lookback",
  adaptive: "read.split.adaptive-size.enabled",
} as const;

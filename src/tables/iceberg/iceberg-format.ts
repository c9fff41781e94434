import type { TableFormat } from "../table-format.js";

export const icebergFormat: TableFormat = {
  name: "iceberg",
  kind: "an Iceberg table",
  deadFiles: "its metadata, and the files of old snapshots",
  marker: /\/metadata\/[^/]*(metadata\.json|-m\d+\.avro|snap-\d+[^/]*\.avro|version-hint\.text)[^/]*$/,
  markerWords: ["/metadata/"],
};

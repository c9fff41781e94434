import { deltaFormat } from "./delta/delta-format.js";
import { hudiFormat } from "./hudi/hudi-format.js";
import { icebergFormat } from "./iceberg/iceberg-format.js";
import type { TableFormatName } from "./scanned-table.js";
import { streamFormat } from "./stream/stream-format.js";
import type { TableFormat } from "./table-format.js";

/** It has no log: the tez planner tells its live files by their directories' names. */
const hiveFormat: TableFormat = {
  name: "hive",
  kind: "a transactional Hive table",
  deadFiles: "compacted, aborted and delete deltas",
  marker: /\/(base_\d{7,}|(delete_)?delta_\d{7,}_\d{7,})(_v?\d+)*\//,
  markerWords: ["delta_", "/base_"],
};

/** A directory that has two logs is of the first format: Delta and Hudi can write Iceberg's metadata as well. */
export const TABLE_FORMATS: Readonly<Record<TableFormatName, TableFormat>> = {
  delta: deltaFormat,
  hudi: hudiFormat,
  iceberg: icebergFormat,
  hive: hiveFormat,
  stream: streamFormat,
};

import { Path } from "../../fs/path.js";
import { decodeUtf8 } from "../../support/bytes.js";
import { SplitwrightError } from "../../support/errors.js";
import { Pace } from "../../support/pace.js";
import { bindFilter, sessionTimeZone } from "../filter/bind.js";
import { parseFilter } from "../filter/parse.js";
import { Pruner } from "../filter/pruner.js";
import { addLiveFile, type ScanRequest, type TableState } from "../log-reader.js";
import { ActionFile } from "./commits.js";
import type { DeltaField } from "./definition.js";
import { openVersion, unescaped } from "./open-version.js";
import { Replay } from "./replay.js";
import { Skipping } from "./skipping.js";
import { inSparkOrder } from "./spark-order.js";
import { Statistics } from "./statistics.js";

const DeltaKey = {
  skipping: "spark.databricks.delta.stats.skipping",
  snapshotPartitions: "spark.databricks.delta.snapshotPartitions",
  rowIndex: "spark.databricks.delta.deletionVectors.useMetadataRowIndex",
} as const;

export async function scanDelta(request: ScanRequest): Promise<TableState> {
  const { root, conf, where, store, option } = request;
  if (/^true$/i.test(option("readChangeFeed") ?? option("readChangeData") ?? "")) {
    throw new SplitwrightError(
      "UNSUPPORTED_OPTION",
      "a scan of a Delta table's change feed is not modelled.",
      {
        cure: "Leave out readChangeFeed to plan the table itself.",
      },
    );
  }
  const { version, committed, definition, hasDeletionVectors, sources } = await openVersion(request);
  const { fields, partitionFields } = definition;
  const zone = sessionTimeZone(conf);
  const pruner =
    where === undefined
      ? undefined
      : new Pruner(bindFilter(parseFilter(where), fields, zone), ({ path }) =>
          partitionFields.includes(path[0] as DeltaField),
        );
  const statistics = new Statistics(zone);
  const skipping =
    pruner && new Skipping(pruner, definition, statistics, conf.getBoolean(DeltaKey.skipping, true));

  const pace = new Pace(store.signal);
  const replay = new Replay(
    root.withPathname("/").toString().slice(0, -1),
    statistics,
    pruner,
    skipping,
    pace,
  );
  for (const source of sources) {
    if (source instanceof ActionFile) replay.addCommit(source);
    else await source.addFilesTo(replay);
    if (pace.due()) await pace.turn();
  }
  const buckets = Math.max(1, conf.getInt(DeltaKey.snapshotPartitions, 50));
  const order = inSparkOrder(replay.files, replay.partitions.values, buckets);
  const deletes = addFiles(replay, order, partitionFields, request);
  return {
    version: `version ${version}`,
    committed,
    partitionedBy: partitionFields.map((field) => field.name),
    keepsFilesWhole: hasDeletionVectors && !conf.getBoolean(DeltaKey.rowIndex, true),
    deletes: deletes.files > 0 ? deletes : undefined,
    pruning: skipping && pruner.result((term) => skipping.whyIdle(term)),
  };
}

function addFiles(
  { files: logged, partitions }: Replay,
  order: Uint32Array,
  partitionFields: readonly DeltaField[],
  { root, files, onPartition }: ScanRequest,
): { files: number; bytes: number } {
  const directory = root.child("x").toString().slice(0, -1);
  const deletes = { files: 0, bytes: 0 };
  const { bytes } = logged.keys;
  for (const file of order) {
    const uri = decodeUtf8(bytes, logged.keyStart(file), logged.pathEnd[file]);
    const path = uri.includes("%") ? unescaped(uri, root.child("_delta_log")) : uri;
    // A shallow clone names the files of its source by whole URIs.
    addLiveFile(
      files,
      /^[a-z][\w+.-]*:\//i.test(uri) ? new Path(path).toString() : directory + path,
      logged.size[file],
    );
    files.describeLast(logged.modified[file]);
    onPartition?.(
      Object.fromEntries(
        partitionFields.map((field) => [field.name, partitions.textOf(logged.partition[file], field)]),
      ),
    );
    if (logged.keyEnd[file] === logged.pathEnd[file]) continue;
    deletes.files++;
    deletes.bytes += logged.vectorBytes[file];
  }
  return deletes;
}

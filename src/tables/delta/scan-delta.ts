import { SplitwrightError } from "../../core/support/errors.js";
import { printable } from "../../core/support/format.js";
import { Pace } from "../../core/support/pace.js";
import { bindFilter } from "../filter/bind.js";
import { sessionTimeZone } from "../filter/session-zone.js";
import { parseFilter } from "../filter/parse.js";
import { Pruner } from "../filter/pruner.js";
import type { ScanRequest, TableState } from "../log-reader.js";
import { ActionFile } from "./commits.js";
import type { DeltaField } from "./definition.js";
import { LiveFiles } from "./live-files.js";
import { openVersion } from "./open-version.js";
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
  if (pruner?.dependsOnZone || pruner?.filter.zonedColumns.size) request.onZoneUsed();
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
  const live = new LiveFiles(replay.files, request);
  const { files, partitions } = replay;
  const valuesOf = (file: number): Record<string, string | null> =>
    Object.fromEntries(
      partitionFields.map((field) => [field.name, partitions.textOf(files.partition[file], field)]),
    );
  await inSparkOrder(files, partitions.values, conf.getInt(DeltaKey.snapshotPartitions, 50), pace, (file) => {
    live.add(file);
    request.onPartition?.(valuesOf(file));
  });
  const generated = skipping?.unmodelledPartition();
  if (generated) {
    const message = `Delta also prunes by the generated column ${generated.name}, which is not modelled, so Spark may read fewer files. Add a term on that column.`;
    request.observer.onWarning?.({ code: "PRUNING_ESTIMATED", message: printable(message) });
  }
  return {
    isEstimate: generated !== undefined,
    version: `version ${version}`,
    committed,
    partitionedBy: partitionFields.map((field) => field.name),
    keepsFilesWhole: hasDeletionVectors && !conf.getBoolean(DeltaKey.rowIndex, true),
    deletes: live.deletes.files > 0 ? live.deletes : undefined,
    pruning: skipping && pruner.result((term) => skipping.whyIdle(term)),
  };
}

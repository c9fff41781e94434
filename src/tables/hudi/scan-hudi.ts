import { parse as parseProperties } from "dot-properties";
import type { FileStatus } from "../../fs/file-system.js";
import type { Path } from "../../core/fs/path.js";
import { SplitwrightError } from "../../core/support/errors.js";
import { printable } from "../../core/support/format.js";
import { addLiveFile, type ScanRequest, type TableState } from "../log-reader.js";
import { damagedTable } from "../table-store.js";
import { liveSlices } from "./file-slices.js";
import { forEachPartition } from "./partitions.js";
import { HudiPruning, type Properties } from "./pruning.js";
import { RESTORE_CURE, Timeline, type Instant } from "./timeline.js";

/** Hudi 1.0 writes this version of a table, and 1.2 the newest. */
const FIRST_WITH_COMPLETION_TIMES = 8;
const NEWEST_VERSION = 9;

const HudiOption = {
  asOf: "as.of.instant",
  queryType: "hoodie.datasource.query.type",
  logShare: "hoodie.logfile.to.parquet.compression.ratio",
} as const;

export async function scanHudi(request: ScanRequest): Promise<TableState> {
  const { root, store, option, files, where, observer, onPartition } = request;
  const directory = root.child(".hoodie");
  const { properties, version } = await readProperties(directory.child("hoodie.properties"), request);
  const namesLogsByBase = version < FIRST_WITH_COMPLETION_TIMES;
  const timelinePath = namesLogsByBase
    ? directory
    : directory.child(properties["hoodie.timeline.path"] ?? "timeline");
  if (!(await store.status(timelinePath)))
    throw damagedTable(timelinePath, "the table's timeline is missing", RESTORE_CURE);
  const timeline = await Timeline.read(timelinePath, store);
  const asOf = await chosenInstant(timeline, request);
  const commits = timeline.commits.filter(({ begun }) => asOf === undefined || begun <= asOf);
  const replaced = await replacedGroups(commits, timeline);
  const laterCompactions = asOf === undefined ? undefined : await timeline.compactionsAfter(asOf);
  const rules = { timeline, asOf, namesLogsByBase, replaced, laterCompactions };
  const merges =
    isSnapshotQuery(option(HudiOption.queryType)) && properties["hoodie.table.type"] === "MERGE_ON_READ";
  const logShare = shareOf(option(HudiOption.logShare));
  const columns = (properties["hoodie.table.partition.fields"] ?? "")
    .split(",")
    .flatMap((name) => name.trim().split(":")[0] || []);
  const pruning =
    where === undefined ? undefined : await HudiPruning.of(where, columns, properties, timeline, request);

  const deletes = { files: 0, bytes: 0 };
  let hasPartitions = false;
  await forEachPartition(root, store, (partition, entries) => {
    hasPartitions = true;
    for (const slice of liveSlices(entries, partition, rules)) {
      const logs = merges ? slice.logs : [];
      const file: FileStatus | undefined = slice.base ?? logs[0];
      if (file === undefined) continue;
      const logBytes = logs.reduce((sum, log) => sum + log.length, 0);
      // Spark is told of one file, as long as the slice might be once it is compacted.
      const logWeight = Math.floor(logBytes * logShare);
      const length = (slice.base?.length ?? 0) + logWeight;
      if (pruning?.drops(partition, file.path.name, length)) continue;
      addLiveFile(files, file.path.toString(), length);
      files.describeLast(file.modificationTime, file.owner);
      files.setFact("deleteFiles", logs.length);
      files.setFact("deleteBytes", logWeight);
      onPartition?.({ "": partition });
      deletes.files += logs.length;
      deletes.bytes += logBytes;
    }
  });
  const last = commits.at(-1);
  if (
    !hasPartitions &&
    last &&
    Object.keys((await timeline.record(last)).partitionToWriteStats ?? {}).length > 0
  ) {
    const cure =
      "Hudi's timeline does not list all live files. Plan the table itself, or copy its partitions too, with their hidden files.";
    throw damagedTable(
      root,
      `the instant ${last.begun} wrote files, but no directory holds .hoodie_partition_metadata`,
      cure,
    );
  }
  const doubt = pruning?.doubt();
  if (doubt)
    observer.onWarning?.({
      code: "PRUNING_ESTIMATED",
      message: `${doubt}, which is not modelled, so Spark may read fewer files.`,
    });
  return {
    version: last ? `instant ${last.begun}` : asOf ? `instant ${asOf}` : "no instant",
    committed: last?.modificationTime,
    partitionedBy: columns,
    keepsFilesWhole: merges,
    deletes: deletes.files > 0 ? deletes : undefined,
    pruning: pruning?.result(),
    isEstimate: doubt !== undefined,
  };
}

async function readProperties(
  file: Path,
  { store }: ScanRequest,
): Promise<{ properties: Properties; version: number }> {
  const properties = parseProperties((await store.bytes(file)).toString().trim()) as Properties;
  const version = Number(properties["hoodie.table.version"] ?? 0);
  const type = properties["hoodie.table.type"];
  if (!Number.isInteger(version) || (type !== "COPY_ON_WRITE" && type !== "MERGE_ON_READ"))
    throw damagedTable(file, "it has no valid hoodie.table.type or hoodie.table.version", RESTORE_CURE);
  const format = properties["hoodie.table.base.file.format"] ?? "PARQUET";
  const unmodelled =
    (version > NEWEST_VERSION && `has version ${version}`) ||
    (!/^(PARQUET|ORC)$/i.test(format) && `keeps its data as ${format}`) ||
    (!/^native$/i.test(properties["hoodie.table.format"] ?? "native") &&
      "keeps its timeline in another format") ||
    (properties["hoodie.bootstrap.base.path"] && "was bootstrapped from files elsewhere");
  if (!unmodelled) return { properties, version };
  throw new SplitwrightError(
    "UNSUPPORTED_TABLE",
    printable(`${file} says that the table ${unmodelled}, which is not modelled.`),
    {
      cure: "--planner file --recursive plans every file in it, live or dead.",
    },
  );
}

function isSnapshotQuery(type = "snapshot"): boolean {
  if (/^(snapshot|read_optimized)$/i.test(type)) return type.toLowerCase() === "snapshot";
  throw new SplitwrightError(
    "UNSUPPORTED_OPTION",
    printable(`${HudiOption.queryType}=${type} is not modelled.`),
    {
      cure: "Choose snapshot or read_optimized.",
    },
  );
}

function shareOf(text = "0.35"): number {
  if (/^\d{0,3}\.?\d+$/.test(text) && Number(text) <= 1000) return Number(text);
  throw new SplitwrightError("BAD_OPTION", printable(`${HudiOption.logShare}=${text} is not a ratio.`), {
    cure: "Write a number such as 0.35.",
  });
}

/** The time to travel to, in the digits of an instant. */
async function chosenInstant(timeline: Timeline, { root, option }: ScanRequest): Promise<string | undefined> {
  const foreign = ["versionAsOf", "timestampAsOf"].find((name) => option(name) !== undefined);
  const text = option(HudiOption.asOf)?.trim();
  if (foreign === undefined && text === undefined) return undefined;
  if (foreign || !/^(\d{14}|\d{17}|\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d{3})?)?)$/.test(text ?? "")) {
    const problem = foreign
      ? `Hudi does not read ${foreign}.`
      : `${HudiOption.asOf}=${text} is not an instant.`;
    throw new SplitwrightError("BAD_OPTION", printable(problem), {
      cure: `Write -D ${HudiOption.asOf}=20260131143000000, or a time such as '2026-01-31 14:30:00'.`,
    });
  }
  const asOf = text?.includes("-") ? text.replace(/\D/g, "").padEnd(17, "0") : (text as string);
  const { lastClean, commits } = timeline;
  const earliest =
    lastClean && ((await timeline.record(lastClean)).earliestCommitToRetain || commits[0]?.begun);
  if (!earliest || asOf >= earliest) return asOf;
  throw new SplitwrightError(
    "NO_SUCH_VERSION",
    `Hudi's cleaner has removed the files that ${root} had at ${asOf}.`,
    {
      cure: `Choose ${printable(String(earliest))} or later.`,
    },
  );
}

/** By partition: the file groups that clustering or an overwrite has replaced. Their files look as live as any. */
async function replacedGroups(
  commits: readonly Instant[],
  timeline: Timeline,
): Promise<Map<string, Set<string>>> {
  const replaced = new Map<string, Set<string>>();
  for (const commit of commits.filter(({ action }) => action === "replacecommit")) {
    for (const [partition, ids] of Object.entries(
      (await timeline.record(commit)).partitionToReplaceFileIds ?? {},
    )) {
      if (!Array.isArray(ids))
        throw damagedTable(commit.path, "it has no list of the groups that it replaced", RESTORE_CURE);
      const groups = replaced.get(partition) ?? new Set<string>();
      for (const id of ids as string[]) groups.add(id);
      replaced.set(partition, groups);
    }
  }
  return replaced;
}

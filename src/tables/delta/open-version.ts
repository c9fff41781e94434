import type { FileStatus } from "../../fs/file-system.js";
import type { Path } from "../../core/fs/path.js";
import { limiter } from "../../support/concurrency.js";
import { SplitwrightError } from "../../core/support/errors.js";
import { printable } from "../../core/support/format.js";
import { sessionTimeZone, watched } from "../filter/session-zone.js";
import { parseTimestamp } from "../../core/tables/filter/times.js";
import type { ScanRequest } from "../log-reader.js";
import { damagedTable, type TableStore } from "../table-store.js";
import type { CheckpointFile } from "./checkpoint.js";
import { ActionFile, type Actions } from "./commits.js";
import { checkProtocol, definitionOf, type Definition } from "./definition.js";
import { LogFiles } from "./log-files.js";

const READS_AT_ONCE = 16;

interface ActionSource {
  all<Kind extends "protocol" | "metaData" | "sidecar">(
    kind: Kind,
  ): Actions[Kind][] | Promise<Actions[Kind][]>;
}

/** One version of a table, with the files of its log open. */
export interface OpenVersion {
  readonly version: number;
  /** In milliseconds since 1970. */
  readonly committed: number | undefined;
  readonly definition: Definition;
  readonly hasDeletionVectors: boolean;
  /** The newest first: the commits, and then the checkpoint's parts and sidecars. */
  readonly sources: readonly (ActionFile | CheckpointFile)[];
}

/** The newest version, or the one that `versionAsOf` or `timestampAsOf` names. */
export async function openVersion(request: ScanRequest): Promise<OpenVersion> {
  const { root, store, option } = request;
  const directory = root.child("_delta_log");
  const log = new LogFiles(directory, await store.list(directory));
  const [version, time] = [option("versionAsOf")?.trim(), option("timestampAsOf")];
  if (version !== undefined && time !== undefined)
    throw badOption("versionAsOf and timestampAsOf are both set", "Give one of them.");
  if (version !== undefined && !/^\d{1,15}$/.test(version))
    throw badOption(
      `versionAsOf=${version} is not a version of a Delta table`,
      `Give a number, up to ${log.latest}.`,
    );
  if (time !== undefined) return open(log, await versionAt(time, log, request), store);
  return open(log, version === undefined ? log.latest : Number(version), store);
}

function badOption(problem: string, cure: string): SplitwrightError {
  return new SplitwrightError("BAD_OPTION", `${printable(problem)}.`, { cure });
}

async function open(log: LogFiles, version: number, store: TableStore): Promise<OpenVersion> {
  const { commits, checkpoint } = log.segmentAt(version);
  const inTurn = limiter(READS_AT_ONCE);
  const openFile = (file: FileStatus): Promise<ActionFile | CheckpointFile> =>
    inTurn(async () =>
      file.path.name.endsWith(".json")
        ? new ActionFile(file.path, await store.bytes(file.path))
        : (await import("./checkpoint.js")).CheckpointFile.open(file, store),
    );
  const sources = await Promise.all([...commits, ...checkpoint].map(openFile));

  const newest = async <Kind extends "protocol" | "metaData">(kind: Kind): Promise<[Actions[Kind], Path]> => {
    for (const source of sources) {
      const action = (await (source as ActionSource).all(kind)).at(-1);
      if (action !== undefined) return [action, source.path];
    }
    // Any part of a checkpoint may be the one that held it.
    if (checkpoint.length > 1) {
      const [first, last] = [checkpoint[0].path, checkpoint[checkpoint.length - 1].path];
      const problem = `it or another part of its checkpoint, up to ${last.name}, is damaged: none has a ${kind} action`;
      throw damagedTable(first, problem, "Copy or restore all of the parts again.");
    }
    throw damagedTable(
      sources[sources.length - 1].path,
      `neither it nor a later commit has a ${kind} action`,
    );
  };
  const [protocol, protocolFile] = await newest("protocol");
  checkProtocol(protocol, protocolFile);
  const definition = definitionOf(...(await newest("metaData")));

  for (const part of sources.slice(commits.length)) {
    const sidecars = (await (part as ActionSource).all("sidecar")).map(async ({ path }) => {
      // Sidecars always lie in one directory, so those of a copy are found too.
      const name = unescaped(String(path).slice(String(path).lastIndexOf("/") + 1), part.path);
      const sidecar = log.directory.child("_sidecars").child(name);
      const status = await inTurn(() => store.status(sidecar));
      if (status === undefined)
        throw damagedTable(sidecar, `${part.path.name} names it, but it does not exist`);
      return openFile(status);
    });
    for (const sidecar of await Promise.all(sidecars)) sources.push(sidecar);
  }
  const commit = log.commits.get(version);
  const committed = commit && (await commitTime(commit, version >= firstStamped(definition), store));
  const hasDeletionVectors = protocol.readerFeatures?.includes("deletionVectors") ?? false;
  return { version, committed, definition, hasDeletionVectors, sources };
}

/** The log writes each path as a URI. */
export function unescaped(uri: string, log: Path): string {
  try {
    return decodeURIComponent(uri);
  } catch {
    throw damagedTable(log, `the log names the file ${printable(uri)}, which is not a URI`);
  }
}

/** The first version whose commit holds its own time. Earlier ones have only the times of their files. */
function firstStamped({ properties }: Definition): number {
  if (properties["delta.enableInCommitTimestamps"]?.toLowerCase() !== "true") return Infinity;
  return Number(properties["delta.inCommitTimestampEnablementVersion"] ?? 0);
}

async function commitTime(
  { path, modificationTime }: FileStatus,
  isStamped: boolean,
  store: TableStore,
): Promise<number> {
  if (!isStamped) return modificationTime;
  const time = new ActionFile(path, await store.bytes(path)).all("commitInfo")[0]?.inCommitTimestamp;
  if (typeof time !== "number" || !(Math.abs(time) < 8e15))
    throw damagedTable(path, "it has no inCommitTimestamp");
  return time;
}

async function versionAt(
  text: string,
  log: LogFiles,
  { conf, store, onZoneUsed }: ScanRequest,
): Promise<number> {
  const micros = parseTimestamp(text, watched(sessionTimeZone(conf), onZoneUsed));
  if (micros === undefined)
    throw badOption(`timestampAsOf=${text} is not a time`, "Write one such as '2026-01-31 14:30:00'.");
  const time = Number(micros / 1000n);
  const { latest } = log;
  const stampedFrom = firstStamped((await open(log, latest, store)).definition);
  let earliest = latest;
  while (earliest > log.earliest && log.commits.has(earliest - 1)) earliest--;

  // Delta makes the times of the files rise, by at least a millisecond.
  const fileTimes: number[] = [];
  for (let version = earliest; version <= latest && version < stampedFrom; version++)
    fileTimes.push(
      Math.max(log.commitAt(version, latest).modificationTime, (fileTimes.at(-1) ?? -Infinity) + 1),
    );
  const timeOf = async (version: number): Promise<number> =>
    fileTimes[version - earliest] ?? commitTime(log.commitAt(version, latest), true, store);

  const firstWithStamp = Math.max(stampedFrom, earliest);
  const isStamped = firstWithStamp <= latest && (await timeOf(firstWithStamp)) <= time;
  let [low, high] = isStamped ? [firstWithStamp, latest] : [earliest, earliest + fileTimes.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if ((await timeOf(middle)) <= time) low = middle;
    else high = middle - 1;
  }
  const found = await timeOf(low);
  if (found === time || (found < time && low < latest)) return low;
  const [first, last] = (await Promise.all([earliest, latest].map(timeOf))).map((at) =>
    new Date(at).toISOString(),
  );
  const choice = `a time from ${first} to ${last}, or a version. Copying a table can change the times of its commits`;
  throw log.noSuchVersion(`version as of ${printable(text)}`, choice);
}

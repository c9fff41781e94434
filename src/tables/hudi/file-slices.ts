import type { FileStatus } from "../../fs/file-system.js";
import { compareNames } from "../../core/fs/path.js";
import type { Timeline } from "./timeline.js";

/** What a scan reads of one file group: a base file, its logs, or both. */
export interface FileSlice {
  readonly base: FileStatus | undefined;
  /** The newest first. */
  readonly logs: readonly FileStatus[];
}

export interface SliceRules {
  readonly timeline: Timeline;
  /** The latest time at which a slice may have begun. */
  readonly asOf: string | undefined;
  /** By partition: the groups that clustering or an overwrite has replaced. */
  readonly replaced: ReadonlyMap<string, ReadonlySet<string>>;
  /** By `partition/group`: when a compaction began that is later than `asOf` and has not completed. */
  readonly laterCompactions?: ReadonlyMap<string, string>;
  /** Before Hudi 1.0, a log is named after its base file's time. Since then it is named after its own write. */
  readonly namesLogsByBase: boolean;
}

const BASE = /^([^._][^_]*)_[^_]+_(\d+)\.(?:parquet|orc)$/;
const LOG = /^\.([^._]+)_(\d+)\.log\.(\d+)(?:_\d+-\d+-\d+(?:\.cdc)?)?$/;

interface Written {
  readonly file: FileStatus;
  readonly begun: string;
  /** For a log: the time that tells which base file it follows. */
  readonly placed: string;
  readonly version: number;
}

/** The live slice of each group among the files of one partition. */
export function liveSlices(files: readonly FileStatus[], partition: string, rules: SliceRules): FileSlice[] {
  const { timeline, asOf, namesLogsByBase } = rules;
  const replaced = rules.replaced.get(partition);
  const groups = new Map<string, { bases: Written[]; logs: Written[] }>();
  for (const file of files) {
    const [, id, begun, version] = BASE.exec(file.path.name) ?? LOG.exec(file.path.name) ?? [];
    if (id === undefined || replaced?.has(id)) continue;
    const isLog = version !== undefined;
    // Until a compaction completes, the logs that follow it are read with the slice before it.
    const awaitsBase = isLog && namesLogsByBase && timeline.isPendingCompaction(begun);
    const completed = awaitsBase ? begun : timeline.completionOf(begun);
    if (completed === undefined) continue;
    const group = groups.get(id) ?? { bases: [], logs: [] };
    groups.set(id, group);
    const placed = namesLogsByBase ? begun : completed;
    (isLog ? group.logs : group.bases).push({ file, begun, placed, version: Number(version ?? 0) });
  }

  const isInTime = ({ begun }: Written): boolean => asOf === undefined || begun <= asOf;
  const newestFirst = (a: Written, b: Written): number =>
    compareNames(b.begun, a.begun) ||
    b.version - a.version ||
    compareNames(b.file.path.name, a.file.path.name);
  return [...groups].flatMap(([id, { bases, logs }]) => {
    const base = bases.sort(newestFirst).find(isInTime);
    const next =
      bases.findLast((later) => !isInTime(later))?.begun ?? rules.laterCompactions?.get(`${partition}/${id}`);
    const own = logs
      .filter(({ placed }) => (!base || placed >= base.begun) && (!next || placed < next))
      .filter((log) => !namesLogsByBase || isInTime(log))
      .sort(newestFirst);
    return base || own.some(isInTime) ? { base: base?.file, logs: own.map(({ file }) => file) } : [];
  });
}

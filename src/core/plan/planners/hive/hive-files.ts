import { Key } from "../../../config/keys.js";
import type { Settings } from "../../../config/settings.js";
import { NONE, type DirectoryTable } from "../../../inventory/directories.js";
import type { Observer } from "../../../support/observer.js";
import { counting } from "../../packing/lists.js";
import type { SelectedInput } from "../../planner.js";
import { SkippedEntries } from "../../skipped-entries.js";
import type { SkippedEntry } from "../../split-plan.js";
import { HiveKey, isOnMapReduce, packing } from "./hive-keys.js";
import { readLayout, WRITE_DIRECTORY, type TableLayout } from "./table-layout.js";

/** Of all the files beneath the input paths, those that Hive makes splits of. */
export async function chooseAsHive(
  listed: SelectedInput,
  conf: Settings,
  observer: Observer,
): Promise<SelectedInput> {
  const { inventory, roots } = listed;
  const markRoots = (directories: DirectoryTable): Uint8Array => {
    const marks = new Uint8Array(directories.count);
    for (const { path, isFile } of roots?.() ?? [])
      marks[directories.find(isFile ? path.slice(0, path.lastIndexOf("/") + 1) : path)] = 1;
    return marks;
  };
  const layout = await readLayout({ inventory, conf, observer }, markRoots);
  const { directories, directoryOf, partitionOf, writeOf, transactions } = layout;
  const isCombined = packing(conf) === "combined";
  const isLive = transactions && liveDirectories(layout, conf);
  if (transactions !== undefined && !isCombined) {
    const example = directories.pathOf(writeOf.find((write) => write !== NONE) as number);
    const message = `${example} belongs to a transactional table. Only its metastore knows which writes and compactions are open or aborted, so all were taken as committed.`;
    observer.onWarning?.({ code: "HIVE_ESTIMATED", message });
  }
  // Hive turns recursion on for Tez. Without roots, a partition cannot be told from what lies in one.
  const staysInPartitions =
    isOnMapReduce(conf) && roots !== undefined && !conf.getBoolean(Key.recursive, false);

  const ruleAgainst = (file: number): SkippedEntry["rule"] | undefined => {
    const directory = directoryOf[file];
    if (isLive) {
      const isSideFile = transactions === "full" && inventory.name(file).endsWith("_flush_length");
      // CombineHiveInputFormat's planner refuses such a table, and must see its files to do so.
      if (isCombined && writeOf[directory] !== NONE) return undefined;
      if (!isLive[directory] || isSideFile) return "transactional";
    } else if (staysInPartitions && partitionOf[directory] !== directory) return "subdirectory";
    return isCombined && inventory.length(file) === 0 ? "empty" : undefined;
  };
  const skipped = new SkippedEntries((file) => inventory.path(file));
  const files = counting(inventory.fileCount).filter((file) => {
    const rule = ruleAgainst(file);
    if (rule !== undefined) skipped.add(file, rule);
    return rule === undefined;
  });
  const nested = skipped.firstWith("subdirectory");
  if (nested !== undefined) {
    const message = `on MapReduce, Hive reads only the files directly in a partition, and leaves out ones such as ${nested.path}. ${Key.recursive}=true reads them.`;
    observer.onWarning?.({ code: "SUBDIRECTORY_SKIPPED", message });
  }
  if (skipped.length === 0) return { ...listed, isEstimate: transactions !== undefined };
  return {
    ...listed,
    inventory: inventory.select(files),
    skipped: skipped.after(listed.skipped),
    isEstimate: transactions !== undefined,
  };
}

/** A base or a delta. A base holds every write up to `last`. */
interface Write {
  readonly directory: number;
  readonly name: string;
  readonly isBase: boolean;
  readonly first: number;
  readonly last: number;
  /** -1 for a compacted delta, which has all statements. */
  readonly statement: number;
  /** The transaction of the compaction that made it, or 0. */
  readonly compaction: number;
}

function writeAt(directories: DirectoryTable, directory: number): Write {
  const name = directories.name(directory);
  const [, base, first = 0, last = base, statement = -1, compaction = 0] = WRITE_DIRECTORY.exec(name) ?? [];
  return {
    directory,
    name,
    isBase: base !== undefined,
    first: +first,
    last: +last,
    statement: +statement,
    compaction: +compaction,
  };
}

/** By directory: 1 if Hive makes splits of its files. It follows `AcidUtils.getAcidState`, a partition at a time. */
function liveDirectories(
  { directories, partitionOf, writeOf, transactions }: TableLayout,
  conf: Settings,
): Uint8Array {
  const isLive = new Uint8Array(directories.count);
  const readsOriginals = new Uint8Array(directories.count).fill(1);
  const { entries } = directories;
  for (let parent = 0; parent < directories.count; parent++) {
    const writes: Write[] = [];
    for (let link = entries.first(parent); link !== NONE; link = entries.next(link)) {
      const child = ~entries.start(link);
      if (child >= 0 && writeOf[child] === child) writes.push(writeAt(directories, child));
    }
    if (writes.length === 0) continue;
    const [base] = writes
      .filter(({ isBase }) => isBase)
      .sort((a, b) => b.last - a.last || b.compaction - a.compaction);
    const deltas = liveDeltas(
      writes.filter(({ isBase }) => !isBase),
      base?.last ?? 0,
    );
    // A delete delta is read by the tasks of the rows that it deletes.
    for (const { directory, name } of [base ?? [], deltas].flat())
      isLive[directory] = Number(!name.startsWith("delete_"));
    const allowsOriginals = transactions === "full" || conf.getBoolean(HiveKey.allowsOriginals, false);
    readsOriginals[partitionOf[parent]] = Number(base === undefined && allowsOriginals);
  }
  return isLive.map((_, at) =>
    writeOf[at] === NONE ? readsOriginals[partitionOf[at]] : isLive[writeOf[at]],
  );
}

/** The deltas that add writes past `covered`, the widest first, with the other statements and twins of each. */
function liveDeltas(deltas: Write[], covered: number): Write[] {
  deltas.sort(
    (a, b) => a.first - b.first || b.last - a.last || a.statement - b.statement || (a.name < b.name ? -1 : 1),
  );
  const live: Write[] = [];
  let hasStatements = false;
  for (const delta of deltas) {
    const { first, last, statement } = delta;
    const previous = live.at(-1);
    const isTwin = previous?.first === first && previous.last === last && previous.statement === statement;
    if (last > covered) [covered, hasStatements] = [last, statement >= 0];
    else if (!(last === covered && hasStatements) && !isTwin) continue;
    live.push(delta);
  }
  return live;
}

import { utf8 } from "../support/utf8.js";
import { Arena, type Column } from "./arena.js";
import type { Stretch } from "./columns.js";
import { Run, RUN_DOUBLES, RUN_WORDS, StartKind, wordsOf } from "./layouts.js";
import { requireMemory } from "./machine.js";
import { Workspace, type Effort } from "./workspace.js";

/** A file's split size is its block size, lowered to `most` and then raised to `least`, which is at least 1. */
export interface CutRule {
  readonly least: number;
  readonly most: number;
  readonly unsplittableSuffixes: readonly string[];
  /** By file of the inventory: not 0 for one that can be cut whatever its suffix. */
  readonly splittable?: Uint8Array;
}

export interface SplitCount {
  /** By stretch. */
  readonly runs: readonly number[];
  readonly splits: number;
  /** The file with the most splits, and how many it has. */
  readonly worstFile: number;
  readonly worstSplits: number;
}

/** The splits of one stretch, in listing order. A run is consecutive splits of one file and one length. */
export interface Runs {
  readonly stretch: Stretch;
  readonly runs: Column<Float64Array>;
  readonly startKind: number;
  /** By run, where they are listed; otherwise empty. */
  readonly starts: Column<Float64Array>;
  /** Whether a split that spans blocks ranks their hosts, as the old API does. */
  readonly ranked: boolean;
}

export interface SortedRuns extends Runs {
  /** The runs by descending length. */
  readonly order: Column<Uint32Array>;
  /** How many may share the encoding. */
  readonly threads: number;
}

/** A run, its place in the order, and the sort's scratch. */
const BYTES_PER_RUN = 36;

/** Counts by arithmetic, so an absurd plan costs no more than a sane one. */
export function countSplits(stretches: readonly Stretch[], rule: CutRule): SplitCount {
  const count = { runs: [] as number[], splits: 0, worstFile: 0, worstSplits: 1 };
  for (const stretch of stretches) {
    const [runs, splits, worstSplits, worstFile] = Workspace.run(stretch, (space) => {
      const totals = space.doubles(4);
      space.kernel.countRuns(...cutArguments(space, rule), totals);
      return [...totals.array];
    });
    count.runs.push(runs);
    count.splits += splits;
    if (worstSplits > count.worstSplits)
      Object.assign(count, { worstSplits, worstFile: stretch.first + worstFile });
  }
  return count;
}

/** `count` is what `countSplits` gave for the same stretches and rule. */
export function cutRuns(
  stretches: readonly Stretch[],
  rule: CutRule,
  count: SplitCount,
  ranked: boolean,
  effort: Effort,
): Promise<Runs[]> {
  requireMemory(count.runs.reduce((sum, runs) => sum + runs * BYTES_PER_RUN, 0));
  const items = stretches.map((stretch, index) => ({ stretch, runCount: count.runs[index] }));
  return Workspace.runEach(items, effort, (space, { stretch, runCount }) => {
    const runs = space.doubles(runCount * RUN_DOUBLES);
    const call = space.calls.cutRuns(...cutArguments(space, rule), runs);
    return {
      call,
      result: { stretch, runs, startKind: StartKind.fromCounts, starts: space.doubles(0), ranked },
    };
  });
}

function cutArguments(
  space: Workspace,
  { least, most, unsplittableSuffixes, splittable }: CutRule,
): [number, number, number, Column<Uint8Array>, Column<Uint8Array>, number] {
  const { first, count } = space.stretch;
  const exempt = space.bytesOf(splittable?.subarray(first, first + count) ?? []);
  const suffixes = unsplittableSuffixes.map(utf8).flatMap((bytes) => [bytes.length, ...bytes]);
  return [count, least, most, space.bytesOf([...suffixes, 0]), exempt, exempt.length];
}

/** Splits that are given one by one, in listing order. */
export interface Ranges {
  readonly files: ArrayLike<number>;
  readonly starts: ArrayLike<number>;
  readonly lengths: ArrayLike<number>;
}

/** `stretch` is the whole inventory. A `located` split has the hosts of the block where it starts; others have none. */
export function listRanges(stretch: Stretch, { files, starts, lengths }: Ranges, located: boolean): Runs {
  return Workspace.run(stretch, (space) => {
    const runs = space.doubles(files.length * RUN_DOUBLES);
    const words = wordsOf(runs.array);
    for (let run = 0; run < files.length; run++) {
      runs.array[run * RUN_DOUBLES + Run.length] = lengths[run];
      words[run * RUN_WORDS + Run.file] = files[run];
      words[run * RUN_WORDS + Run.count] = 1;
    }
    const startKind = located ? StartKind.listed : StartKind.listedWithoutHosts;
    return { stretch, runs, startKind, starts: space.doublesOf(starts), ranked: false };
  });
}

export function sortRuns(cut: readonly Runs[], effort: Effort): Promise<SortedRuns[]> {
  return Workspace.runEach(cut, effort, (space, runs) => {
    const { call, order } = space.prepareSort(runs.runs, RUN_DOUBLES);
    return { call, result: { ...runs, order, threads: effort.threads } };
  });
}

/** Keeps the runs' columns for as long as anything uses them, or until the returned function is called. */
export function keepRuns(sorted: readonly SortedRuns[]): () => void {
  const releases = sorted.map((owner) =>
    owner.stretch.columns.arena.keep(owner, [owner.runs, owner.starts, owner.order]),
  );
  return () => releases.forEach((release) => release());
}

/** Whether the system gives a memory to every step of a plan of these stretches. */
export function runsOnWebAssembly(stretches: readonly Stretch[]): boolean {
  const arenas = stretches.map(({ columns }) => columns.arena);
  // The records of several stretches are merged in a memory of their own.
  if (arenas.length > 1) arenas.push(new Arena("wasm"));
  return arenas.every(({ engine }) => engine === "wasm");
}

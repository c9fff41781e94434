import { closeSync, openSync, rmSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import { Key } from "../core/config/keys.js";
import { setInputKeys } from "./input.js";
import { TASK_COUNTERS } from "./reporter.js";
import { bufferedOutput } from "./sort/map-output.js";
import { Merge, mergeSpills } from "./sort/merge-spills.js";
import type { Combiner } from "./sort/record-groups.js";
import type { SortBuffer } from "./sort/sort-buffer.js";
import { findSegment, SpillWriter } from "./sort/spill-file.js";
import type { Program, ShuffleOutput, Task, TaskInput } from "./task.js";

/** Each open segment costs 64 KiB, so Hadoop's default of 10 would only add passes. */
const MERGE_FACTOR = 200;
/** Left unused by a merge, for the reducer's output and its command's pipes. */
const SPARE_FILES = 24;

/** Returns the spills in the order written, for the reducers to merge. `buffer` is absent without reducers. */
export async function runMap(
  task: Task,
  program: Program,
  input: TaskInput,
  buffer: SortBuffer | undefined,
  spillDirectory: string,
): Promise<string[]> {
  const spills: { path: string; records: number; isCombined: boolean }[] = [];
  const spill = (full: SortBuffer, combiner?: Combiner): void => {
    const path = join(spillDirectory, `${task.attemptId}-${spills.length}`);
    const writer = new SpillWriter(path, task.reducers);
    task.reporter.progress();
    full.drain((partition, groups) => {
      writer.startPartition(partition);
      if (combiner === undefined) writer.writeGroups(groups);
      else combiner(groups, writer);
      task.reporter.progress();
    });
    writer.close();
    spills.push({ path, records: writer.records, isCombined: combiner !== undefined });
  };
  const combineSpills: ShuffleOutput["combineSpills"] = async (combiner) => {
    for (const plain of spills.filter(({ isCombined }) => !isCombined)) {
      const path = `${plain.path}-combined`;
      const writer = new SpillWriter(path, task.reducers);
      for (let partition = 0; partition < task.reducers; partition++) {
        const segment = findSegment(plain.path, partition, task.reducers);
        if (segment.end === segment.start) continue;
        const groups = new Merge([segment], task.reporter.tick);
        writer.startPartition(partition);
        await combiner(groups, writer);
        groups.close();
      }
      writer.close();
      rmSync(plain.path);
      Object.assign(plain, { path, records: writer.records, isCombined: true });
    }
  };
  // A command starts before the first part is read, and takes its environment with it.
  if ("parts" in input && input.parts.length > 0) setInputKeys(task, input.parts[0]);
  await program.map(
    input,
    buffer && ((combiner) => ({ ...bufferedOutput(buffer, () => spill(buffer, combiner)), combineSpills })),
  );
  const spilled = spills.reduce((sum, { records }) => sum + records, 0);
  const combines = spills.some(({ isCombined }) => isCombined);
  const collected = task.reporter.counters.get(TASK_COUNTERS, "MAP_OUTPUT_RECORDS");
  if (buffer !== undefined) {
    task.reporter.countTask({
      COMBINE_INPUT_RECORDS: combines ? collected : 0,
      COMBINE_OUTPUT_RECORDS: combines ? spilled : 0,
    });
  }
  task.reporter.countTask({ SPILLED_RECORDS: spilled });
  return spills.map(({ path }) => path);
}

export async function runReduce(task: Task, program: Program, spills: readonly string[]): Promise<void> {
  const { conf, reporter, scratch } = task;
  const factor = conf.isSetByUser(Key.sortFactor)
    ? Math.max(conf.getInt(Key.sortFactor, 0), 2)
    : MERGE_FACTOR;
  const merge = mergeSpills(spills, task.partition, task.reducers, {
    factor: Math.max(
      Math.min(factor, openableFiles(Math.min(factor, spills.length) + SPARE_FILES) - SPARE_FILES),
      2,
    ),
    scratch,
    onRecord: reporter.tick,
  });
  reporter.fraction = () => merge.progress;
  await program.reduce(merge);
  merge.close();
  reporter.countTask({
    REDUCE_INPUT_GROUPS: merge.groups,
    REDUCE_INPUT_RECORDS: merge.records,
    SPILLED_RECORDS: merge.records,
  });
}

/** How many more files `ulimit -n` lets this process open, up to `wanted`. Node has no call that tells. */
function openableFiles(wanted: number): number {
  const opened: number[] = [];
  try {
    while (opened.length < wanted) opened.push(openSync(devNull, "r"));
  } catch {
    // The limit has been reached.
  }
  for (const descriptor of opened) closeSync(descriptor);
  return opened.length;
}

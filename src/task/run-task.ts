import { join } from "node:path";
import { setInputKeys } from "./input.js";
import { TaskKey } from "./keys.js";
import { TASK_COUNTERS } from "./reporter.js";
import { bufferedOutput, type MapOutput } from "./sort/map-output.js";
import { mergeSpills } from "./sort/merge.js";
import type { Combiner } from "./sort/records.js";
import type { SortBuffer } from "./sort/sort-buffer.js";
import { SpillWriter } from "./sort/spill-file.js";
import type { Program, Task, TaskInput } from "./task.js";

/** Each open segment costs 64 KiB, so Hadoop's default of 10 would only add passes. */
const MERGE_FACTOR = 200;

/** Returns the spills in the order written, for the reducers to merge. `buffer` is absent without reducers. */
export async function runMap(
  task: Task,
  program: Program,
  input: TaskInput,
  buffer: SortBuffer | undefined,
  spillDirectory: string,
): Promise<string[]> {
  const spills: string[] = [];
  let spilled = 0;
  let combines = false;
  const spilling = (full: SortBuffer, combiner?: Combiner): MapOutput =>
    bufferedOutput(full, () => {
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
      spills.push(path);
      spilled += writer.records;
      combines = combiner !== undefined;
    });
  // A command starts before the first part is read, and takes its environment with it.
  if ("parts" in input && input.parts.length > 0) setInputKeys(task, input.parts[0]);
  await program.map(input, buffer && ((combiner) => spilling(buffer, combiner)));
  const collected = task.reporter.counters.get(TASK_COUNTERS, "MAP_OUTPUT_RECORDS");
  if (buffer !== undefined) {
    task.reporter.countTask({
      COMBINE_INPUT_RECORDS: combines ? collected : 0,
      COMBINE_OUTPUT_RECORDS: combines ? spilled : 0,
    });
  }
  task.reporter.countTask({ SPILLED_RECORDS: spilled });
  return spills;
}

export async function runReduce(task: Task, program: Program, spills: readonly string[]): Promise<void> {
  const { conf, reporter, scratch } = task;
  const factor = conf.isSetByUser(TaskKey.sortFactor)
    ? Math.max(conf.getInt(TaskKey.sortFactor, 0), 2)
    : MERGE_FACTOR;
  const merge = mergeSpills(spills, task.partition, task.reducers, {
    factor,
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

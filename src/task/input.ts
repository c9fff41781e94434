import { Path } from "../fs/path.js";
import type { RecordBatch } from "../records/line-splitter.js";
import { lineBatches, recordFormat, type RecordRange } from "../records/read-records.js";
import { TaskKey } from "./keys.js";
import { INPUT_COUNTERS } from "./reporter.js";
import type { Task } from "./task.js";

export function setInputKeys({ conf }: Task, { path, start, length }: RecordRange): void {
  conf
    .set(TaskKey.inputFile, path)
    .set("mapreduce.map.input.start", start)
    .set("mapreduce.map.input.length", length);
}

/** The lines of a map's split, counted. The task's settings name each part while it is read. */
export async function* readLines(task: Task, parts: readonly RecordRange[]): AsyncGenerator<RecordBatch> {
  const { reporter } = task;
  const format = recordFormat(task.conf);
  const total = parts.reduce((sum, { length }) => sum + length, 0);
  let bytes = 0;
  let records = 0;
  reporter.fraction = () => Math.min(bytes / (total + 1), 1);
  for (const part of parts) {
    setInputKeys(task, part);
    const batches = lineBatches(await task.stores.of(new Path(part.path)), part, format, {
      onWarning: task.warn,
      onBytesRead(count) {
        bytes += count;
        reporter.progress();
      },
    });
    for await (const batch of batches) {
      records += batch.count;
      yield batch;
    }
    reporter.progress();
  }
  reporter.countTask({ MAP_INPUT_RECORDS: records });
  reporter.count(INPUT_COUNTERS, "BYTES_READ", bytes);
}

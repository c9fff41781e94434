import { Key } from "../core/config/keys.js";
import { Path } from "../core/fs/path.js";
import type { RecordBatch } from "../records/line-splitter.js";
import { linesOf, openUnchanged, recordFormat, type RecordRange } from "../records/read-records.js";
import type { InputFile, ReadWatcher } from "../records/split-data.js";
import { INPUT_COUNTERS } from "./reporter.js";
import type { Task } from "./task.js";

export function setInputKeys({ conf }: Task, { path, start, length }: RecordRange): void {
  conf
    .set(Key.inputFile, path)
    .set("mapreduce.map.input.start", start)
    .set("mapreduce.map.input.length", length);
}

export type PartReader = (
  file: InputFile,
  part: RecordRange,
  watcher: ReadWatcher,
) => AsyncIterable<RecordBatch>;

export function readLines(task: Task, parts: readonly RecordRange[]): AsyncGenerator<RecordBatch> {
  const format = recordFormat(task.conf);
  return readParts(task, parts, (file, part, watcher) => linesOf(file, part, format, watcher));
}

/** The records of a map's split, counted. The task's settings name each part while it is read. */
export async function* readParts(
  task: Task,
  parts: readonly RecordRange[],
  read: PartReader,
): AsyncGenerator<RecordBatch> {
  const { reporter } = task;
  const total = parts.reduce((sum, { length }) => sum + length, 0);
  let bytes = 0;
  let records = 0;
  reporter.fraction = () => Math.min(bytes / (total + 1), 1);
  const watcher: ReadWatcher = {
    onWarning: ({ code, message }) => task.warn({ code, message }),
    onBytesRead(count) {
      bytes += count;
      reporter.progress();
    },
  };
  for (const part of parts) {
    setInputKeys(task, part);
    reporter.lastRecord = undefined;
    const file = await openUnchanged(await task.stores.of(new Path(part.path)), part, watcher);
    for await (const batch of read(file, part, watcher)) {
      records += batch.count;
      reporter.lastRecord = { path: part.path, offset: batch.offsets[batch.count - 1] };
      yield batch;
    }
    reporter.progress();
  }
  reporter.countTask({ MAP_INPUT_RECORDS: records });
  reporter.count(INPUT_COUNTERS, "BYTES_READ", bytes);
}

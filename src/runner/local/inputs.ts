import type { Configuration } from "../../config/configuration.js";
import { Key } from "../../config/keys.js";
import { qualify } from "../../fs/qualify.js";
import { plannerNamed } from "../../plan/planners/planner-list.js";
import type { StoredSplits } from "../../plan/read-split-files.js";
import { partsOf, type FilePart } from "../../plan/split-plan.js";
import type { RecordRange } from "../../records/read-records.js";
import { WireReader } from "../../support/wire.js";
import type { TaskInput } from "../../task/task.js";

/** Each map's input, in task order. The splits of a file add up to its planned length, which tasks then check. */
export function* mapInputs(splits: StoredSplits, conf: Configuration): Generator<TaskInput> {
  const ends = new Map<string, number>();
  for (const { split } of splits) {
    for (const { path, start, length } of split === undefined ? [] : partsOf(split)) {
      ends.set(path, Math.max(ends.get(path) ?? 0, start + length));
    }
  }
  // NLine's splits stop one byte short of their file.
  const shortfall = plannerNamed(conf.get(Key.jobPlanner))?.inputFormat?.cuts === "lines" ? 1 : 0;
  const ranged = ({ path, start, length }: FilePart): RecordRange => ({
    // A saved listing may spell its paths without a scheme.
    path: qualify(path, conf).toString(),
    start,
    length,
    fileLength: ends.get(path)! + shortfall,
  });
  for (const { split, body } of splits) {
    yield split === undefined
      ? { custom: JSON.parse(new WireReader(body, "job.split").text()) }
      : { parts: partsOf(split).map(ranged) };
  }
}

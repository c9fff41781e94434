import { Key } from "../../core/config/keys.js";
import { Path } from "../../core/fs/path.js";
import { openUnchanged, type RecordRange } from "../../records/read-records.js";
import { readLines, setInputKeys } from "../input.js";
import type {
  AnyJobModule,
  Context,
  InputSplit,
  OutputContext,
  RecordWriter,
  StorageContext,
  TaskContext,
} from "../job-module.js";
import { outputCodec, partName } from "../output-files.js";
import type { KeyGroups } from "../sort/record-groups.js";
import { storageContext } from "../storage-context.js";
import type { Program, Shuffle, Task, TaskInput } from "../task.js";
import { ModuleShuffle, runWithContext } from "./shuffle.js";
import { lineDecoder, textWriter } from "./text-records.js";

type AnyContext = Context<unknown, unknown>;

export function taskContext(task: Task): TaskContext & StorageContext {
  const { phase, partition, attemptId, conf, reporter } = task;
  return {
    ...storageContext(conf, task.stores),
    phase,
    partition,
    attemptId,
    get inputFile() {
      return conf.getRaw(Key.inputFile);
    },
    count: reporter.count,
    setStatus: reporter.setStatus,
    progress: reporter.progress,
  };
}

/** Runs a module's functions in a task of the local runner. */
export class ModuleProgram implements Program {
  private readonly context: TaskContext & StorageContext;
  private readonly shuffle: ModuleShuffle;

  constructor(
    private readonly job: AnyJobModule,
    private readonly task: Task,
  ) {
    this.context = taskContext(task);
    this.shuffle = new ModuleShuffle(job, this.context, task.reporter);
  }

  async map(input: TaskInput, shuffle?: Shuffle): Promise<void> {
    const mapAll = (context: AnyContext): Promise<void> => this.mapAll(input, context);
    if (shuffle === undefined) return this.runToOutput("MAP_OUTPUT_RECORDS", mapAll);
    const output = shuffle(this.shuffle.combiner());
    await runWithContext(this.job, this.context, this.shuffle.writer(output, this.task.reducers), mapAll);
    output.close();
    this.task.reporter.countTask(this.shuffle.counters);
  }

  reduce(groups: KeyGroups): Promise<void> {
    return this.runToOutput("REDUCE_OUTPUT_RECORDS", (context) => this.shuffle.reduce(groups, context));
  }

  private async runToOutput(counter: string, work: (context: AnyContext) => Promise<void>): Promise<void> {
    const { reporter } = this.task;
    const writer = await this.openOutput();
    let records = 0;
    await runWithContext(
      this.job,
      this.context,
      (key, value) => {
        writer.write(key, value);
        records++;
        reporter.tick();
      },
      work,
    );
    await writer.close?.();
    reporter.countTask({ [counter]: records });
  }

  private async openOutput(): Promise<RecordWriter<unknown, unknown>> {
    const { conf, output, partition, phase } = this.task;
    const { outputFormat = "text" } = this.job;
    const name = partName(partition, phase);
    if (outputFormat === "null") return { write() {} };
    if (outputFormat === "text") {
      return {
        write: textWriter(output.create(name, outputCodec(conf)), conf.get(Key.outputSeparator, "\t")),
      };
    }
    const files: Pick<OutputContext, "partName" | "createFile"> = {
      partName: name,
      createFile(relativePath) {
        const file = output.create(relativePath);
        return {
          write(data) {
            if (typeof data === "string") file.text(data);
            else file.append(data);
            file.flushIfFull();
          },
        };
      },
    };
    return outputFormat.open(Object.assign(taskContext(this.task), files));
  }

  private async mapAll(input: TaskInput, context: AnyContext): Promise<void> {
    const { task } = this;
    if ("custom" in input) return this.mapWithFormat(input.custom, context);
    if (this.job.inputFormat === undefined) return this.mapLines(input.parts, context);
    for (const part of input.parts) {
      const { path, start, length } = part;
      await openUnchanged(await task.stores.of(new Path(path)), part, {});
      setInputKeys(task, part);
      await this.mapWithFormat({ path, start, length } as InputSplit, context);
    }
  }

  private async mapLines(parts: readonly RecordRange[], context: AnyContext): Promise<void> {
    const { job } = this;
    const { tick } = this.task.reporter;
    const decode = lineDecoder(job);
    for await (const { data, count, starts, ends, offsets } of readLines(this.task, parts)) {
      const place = this.task.reporter.lastRecord!;
      for (let index = 0; index < count; index++) {
        place.offset = offsets[index];
        const pending = job.map(offsets[index], decode(data, starts[index], ends[index]), context);
        if (pending) await pending;
        tick();
      }
    }
  }

  private async mapWithFormat(split: InputSplit, context: AnyContext): Promise<void> {
    const { job } = this;
    let records = 0;
    for await (const [key, value] of job.inputFormat!.read(split, this.context)) {
      await job.map(key, value, context);
      records++;
      this.task.reporter.tick();
    }
    this.task.reporter.countTask({ MAP_INPUT_RECORDS: records });
  }
}

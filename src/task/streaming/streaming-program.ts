import type { RecordBatch } from "../../records/line-splitter.js";
import type { RecordRange } from "../../records/read-records.js";
import { ByteBuilder, hashBytes, partitionOfHash } from "../../support/bytes.js";
import { textSize } from "../codecs.js";
import { readLines } from "../input.js";
import { TaskKey } from "../keys.js";
import { outputCodec, partName } from "../output-files.js";
import type { MapOutput } from "../sort/map-output.js";
import { copyGroups, type Combiner, type Groups, type RecordSink } from "../sort/records.js";
import { BY_HASH } from "../sort/sort-buffer.js";
import type { Program, Task, TaskInput } from "../task.js";
import { aggregate } from "./aggregate.js";
import { KeyFields, parseKeySpecs } from "./key-fields.js";
import { withRealKeys, withSortKeys } from "./key-order.js";
import { lineParser, lineWriter } from "./lines.js";
import { Command, type LineConsumer } from "./pipe.js";
import {
  classMeaning,
  commandLine,
  inputSeparator,
  keepsLinesWhole,
  keyComparator,
  keyPartitioner,
  outputLayout,
  type Stage,
} from "./settings.js";

const FEED_BYTES = 1 << 16;
const NOTHING = Buffer.alloc(0);

class CountingSink implements RecordSink {
  records = 0;

  constructor(private readonly sink: RecordSink) {}

  write(
    key: Buffer,
    keyStart: number,
    keyEnd: number,
    value: Buffer,
    valueStart: number,
    valueEnd: number,
  ): void {
    this.records++;
    this.sink.write(key, keyStart, keyEnd, value, valueStart, valueEnd);
  }
}

/** A Hadoop Streaming job: its commands, and the few Java classes that such jobs commonly name. */
export class StreamingProgram implements Program {
  /** The identity mapper passes on each line's offset, which sorts and hashes as a number. */
  private readonly keysAreOffsets: boolean;
  private readonly comparator: KeyFields | undefined;
  private readonly wholeLines: boolean;

  constructor(private readonly task: Task) {
    const { conf } = task;
    this.keysAreOffsets =
      classMeaning(conf, "mapred.mapper.class") === "identity" &&
      classMeaning(conf, "mapred.input.format.class") !== "keyValue";
    this.comparator = this.keysAreOffsets
      ? new KeyFields(parseKeySpecs("-n", "offsets"), Buffer.from("\t"))
      : keyComparator(conf);
    this.wholeLines = keepsLinesWhole(conf, task.reducers);
  }

  async map(input: TaskInput, shuffle?: (combiner?: Combiner) => MapOutput): Promise<void> {
    const { conf, reporter } = this.task;
    const { parts } = input as { parts: readonly RecordRange[] };
    const output = shuffle?.(this.combiner());
    const toShuffle = output && this.shuffleSink(output);
    const sink = new CountingSink(toShuffle ?? this.outputSink());
    if (classMeaning(conf, "mapred.mapper.class") === "pipe") {
      const mapper = new Command(this.task, "mapper", commandLine(conf, "map"));
      await mapper.run(this.mapperInput(parts), this.outputParser("map", sink, output === undefined));
    } else {
      const consume = this.inputParser(sink);
      for await (const lines of readLines(this.task, parts)) consume(lines);
    }
    output?.close();
    reporter.countTask({ MAP_OUTPUT_RECORDS: sink.records });
    if (toShuffle) reporter.countTask({ MAP_OUTPUT_BYTES: toShuffle.bytes });
  }

  async reduce(stored: Groups): Promise<void> {
    const { conf, reporter } = this.task;
    const groups = withRealKeys(this.comparator, stored);
    const sink = new CountingSink(this.outputSink());
    const kind = classMeaning(conf, "mapred.reducer.class");
    if (kind === "identity") copyGroups(groups, sink);
    else if (kind === "aggregate") aggregate(groups, sink, "reduce");
    else {
      const reducer = new Command(this.task, "reducer", commandLine(conf, "reduce"));
      // Hadoop starts a reducer that has no input, and drops what it prints.
      if (groups.nextKey())
        await reducer.run(this.reducerInput(groups), this.outputParser("reduce", sink, true));
      else await reducer.run([], () => {});
    }
    reporter.countTask({ REDUCE_OUTPUT_RECORDS: sink.records });
  }

  /** Gives the input format's key and value for each line. */
  private inputParser(sink: RecordSink): LineConsumer {
    const { conf } = this.task;
    if (classMeaning(conf, "mapred.input.format.class") === "keyValue") {
      const separator = conf.get("mapreduce.input.keyvaluelinerecordreader.key.value.separator", "\t");
      return lineParser({ separator: Buffer.of(separator.charCodeAt(0)), keyFields: 1 }, sink);
    }
    const offset = new ByteBuilder();
    return ({ data, count, starts, ends, offsets }) => {
      for (let index = 0; index < count; index++) {
        offset.length = 0;
        offset.text(String(offsets[index]));
        sink.write(offset.bytes, 0, offset.length, data, starts[index], ends[index]);
      }
    };
  }

  private async *mapperInput(parts: readonly RecordRange[]): AsyncIterable<Uint8Array> {
    const { conf } = this.task;
    const format = classMeaning(conf, "mapred.input.format.class");
    const chunk = new ByteBuilder();
    const values = lineWriter(chunk, NOTHING);
    const valuesOnly: RecordSink = {
      write: (key, _start, _end, value, start, end) => values.write(key, 0, 0, value, start, end),
    };
    let consume = this.inputParser(lineWriter(chunk, inputSeparator(conf, "map")));
    if (conf.getBoolean("stream.map.input.ignoreKey", format === "text")) {
      consume = format === "keyValue" ? this.inputParser(valuesOnly) : wholeLines(values);
    }
    for await (const lines of readLines(this.task, parts)) {
      chunk.length = 0;
      consume(lines);
      yield chunk.view();
    }
  }

  /** `groups` stands at its first key. */
  private *reducerInput(groups: Groups): Iterable<Uint8Array> {
    const chunk = new ByteBuilder();
    const lines = lineWriter(chunk, inputSeparator(this.task.conf, "reduce"));
    const fill = (): boolean => {
      for (chunk.length = 0; chunk.length < FEED_BYTES;) {
        if (groups.nextValue()) {
          lines.write(
            groups.key,
            groups.keyStart,
            groups.keyEnd,
            groups.value,
            groups.valueStart,
            groups.valueEnd,
          );
        } else if (!groups.nextKey()) return false;
      }
      return true;
    };
    while (fill()) yield chunk.view();
    yield chunk.view();
  }

  private outputParser(stage: Stage, sink: RecordSink, isLast: boolean): LineConsumer {
    return isLast && this.wholeLines
      ? wholeLines(sink)
      : lineParser(outputLayout(this.task.conf, stage), sink);
  }

  private shuffleSink(output: MapOutput): RecordSink & { readonly bytes: number } {
    const { conf, reducers } = this.task;
    const partitioner = keyPartitioner(conf);
    const { keysAreOffsets, comparator } = this;
    let partition = 0;
    const stored = withSortKeys(comparator, {
      write: (key, keyStart, keyEnd, value, valueStart, valueEnd) =>
        output.add(partition, key, keyStart, keyEnd, value, valueStart, valueEnd),
    });
    const choose = (key: Buffer, start: number, end: number): number => {
      if (partitioner !== undefined) return partitionOfHash(partitioner.hash(key, start, end), reducers);
      if (keysAreOffsets) return partitionOfHash(Number(key.toString("latin1", start, end)), reducers);
      return comparator === undefined ? BY_HASH : partitionOfHash(hashBytes(key, start, end), reducers);
    };
    const sink = {
      bytes: 0,
      write(
        key: Buffer,
        keyStart: number,
        keyEnd: number,
        value: Buffer,
        valueStart: number,
        valueEnd: number,
      ) {
        if (reducers > 1) partition = choose(key, keyStart, keyEnd);
        sink.bytes += (keysAreOffsets ? 8 : textSize(keyEnd - keyStart)) + textSize(valueEnd - valueStart);
        stored.write(key, keyStart, keyEnd, value, valueStart, valueEnd);
      },
    };
    return sink;
  }

  private combiner(): Combiner | undefined {
    const { conf } = this.task;
    const kind = classMeaning(conf, "mapred.combiner.class");
    if (kind === "none") return undefined;
    return (stored, spill) => {
      const groups = withRealKeys(this.comparator, stored);
      const sink = withSortKeys(this.comparator, spill);
      if (kind === "identity") copyGroups(groups, sink);
      else if (kind === "aggregate") aggregate(groups, sink, "combine");
      else {
        new Command(this.task, "combiner", commandLine(conf, "combine")).runBlocking(
          (input) => copyGroups(groups, lineWriter(input, inputSeparator(conf, "reduce"))),
          this.outputParser("reduce", sink, false),
        );
      }
    };
  }

  private outputSink(): RecordSink {
    const { conf, output, partition } = this.task;
    const format = classMeaning(conf, "mapred.output.format.class");
    if (format === "null") return { write() {} };
    const separator = this.wholeLines ? NOTHING : Buffer.from(conf.get(TaskKey.separator, "\t"));
    const open = (): RecordSink =>
      lineWriter(output.create(partName(partition), outputCodec(conf)), separator);
    if (format === "text") return open();
    let lazy: RecordSink | undefined;
    return { write: (...record) => (lazy ??= open()).write(...record) };
  }
}

/** Each line as a key without a value. */
function wholeLines(sink: RecordSink): LineConsumer {
  return ({ data, count, starts, ends }: RecordBatch) => {
    for (let index = 0; index < count; index++) sink.write(data, starts[index], ends[index], data, 0, 0);
  };
}

import type { Configuration } from "../../config/configuration.js";
import { ClassKey, Key } from "../../core/config/keys.js";
import type { RecordRange } from "../../records/read-records.js";
import {
  LONG,
  TEXT,
  writableNamed,
  type Convert,
  type PairTypes,
  type Writable,
} from "../../records/writables.js";
import { ByteBuilder, partitionOfHash } from "../../support/bytes.js";
import { SplitwrightError } from "../../core/support/errors.js";
import { textSize } from "../serializers.js";
import type { KeyGroups, RecordSink } from "../sort/record-groups.js";
import { BY_HASH } from "../sort/sort-buffer.js";
import type { Program, Shuffle, ShuffleOutput, Task, TaskInput } from "../task.js";
import { feedInput, inputKind, lineTypes, openOutput, sequenceSettings } from "./job-formats.js";
import { ignoresComparator, keyHash, keyOrder, withRealKeys, withSortKeys } from "./key-order.js";
import { Command } from "./pipe.js";
import { commandOutputTypes, inputWriter, outputReader, protocolOf } from "./protocols.js";
import { CLASS_KEYS, classMeaning, commandLine } from "./streaming-settings.js";
import { stockMapper, stockReducer } from "./stock-steps.js";
import { declaredClasses, requiringClasses, type SinkFor } from "./typed-sinks.js";

/** How many records a mapper must have written for Hadoop to let it stop reading. */
const MAY_STOP_KEY = "stream.minRecWrittenToEnableSkip_";
const FEED_BYTES = 1 << 16;

/** Each reads some of a job's settings as its tasks will, and throws what they would. */
export function streamingChecks(conf: Configuration, reducers: number): (() => unknown)[] {
  const ofMaps = [
    ...CLASS_KEYS.map((key) => () => classMeaning(conf, key)),
    ...(["map", "reduce"] as const).flatMap((stage) =>
      (["input", "output"] as const).map((end) => () => protocolOf(conf, stage, end)),
    ),
    () => inputKind(conf),
    () => stockMapper(conf),
    () => sequenceSettings(conf),
  ];
  const ofShuffle = [
    () => keyOrder(conf, shuffleTypes(conf).key),
    () => keyHash(conf, shuffleTypes(conf).key),
    () => stockReducer(conf, "combiner"),
    () => stockReducer(conf, "reducer"),
  ];
  return reducers > 0 ? [...ofMaps, ...ofShuffle] : ofMaps;
}

/** The classes of the map's output. Lines that pass the identity mapper keep theirs, whatever the job declares. */
function shuffleTypes(conf: Configuration): PairTypes {
  const mapper = classMeaning(conf, ClassKey.mapred.mapper);
  if (mapper === "pipe") return commandOutputTypes(conf, "map");
  const { key, value } = declaredClasses(conf, "map output");
  return (
    (mapper === "identity" ? lineTypes(conf) : undefined) ?? {
      key: writableNamed(key, Key.mapOutputKeyClass),
      value: writableNamed(value, Key.mapOutputValueClass),
    }
  );
}

/** A Hadoop Streaming job: its commands, and the classes of Hadoop's own that stand in for them. */
export class StreamingProgram implements Program {
  private records = 0;

  constructor(private readonly task: Task) {}

  async map(input: TaskInput, shuffle?: Shuffle): Promise<void> {
    const { task } = this;
    const { parts } = input as { parts: readonly RecordRange[] };
    const output: MapTarget = shuffle ? this.openShuffle(shuffle) : await openOutput(task);
    const sinkFor = this.counted(output.sinkFor);
    const mapper = stockMapper(task.conf);
    if (mapper === undefined)
      await this.runCommand("mapper", this.mapperInput(parts), sinkFor, output.combine);
    else
      for (const batches = feedInput(task, parts, mapper(sinkFor)); !(await batches.next()).done;)
        await output.combine?.();
    output.close();
    await output.combine?.();
    task.reporter.countTask({ MAP_OUTPUT_RECORDS: this.records });
  }

  async reduce(stored: KeyGroups): Promise<void> {
    const { conf, reporter } = this.task;
    const types = shuffleTypes(conf);
    const groups = withRealKeys(keyOrder(conf, types.key), stored);
    const output = await openOutput(this.task);
    const sinkFor = this.counted(output.sinkFor);
    const reducer = stockReducer(conf, "reducer");
    if (reducer !== undefined) reducer(groups, types, sinkFor);
    else await this.reduceByCommand("reducer", groups, types, sinkFor);
    output.close();
    reporter.countTask({ REDUCE_OUTPUT_RECORDS: this.records });
  }

  private counted(sinkFor: SinkFor): SinkFor {
    return (types) => {
      const sink = sinkFor(types);
      return {
        write: (key, keyStart, keyEnd, value, valueStart, valueEnd) => {
          this.records++;
          sink.write(key, keyStart, keyEnd, value, valueStart, valueEnd);
        },
      };
    };
  }

  private async runCommand(
    role: "mapper" | "combiner" | "reducer",
    input: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
    sinkFor: SinkFor,
    afterChunk?: () => Promise<void>,
  ): Promise<void> {
    const { conf } = this.task;
    const stage = role === "mapper" ? "map" : "reduce";
    const command = new Command(this.task, role, commandLine(conf, role === "combiner" ? "combine" : stage));
    const sink = sinkFor(commandOutputTypes(conf, stage));
    const reader = outputReader(conf, stage, sink, `the output of ${command.name}`);
    if (await command.run(input, reader, afterChunk)) return;
    const mayStop = role === "mapper" && conf.get(MAY_STOP_KEY) !== undefined;
    if (mayStop && this.records >= conf.getLong(MAY_STOP_KEY, 0)) return;
    throw new SplitwrightError(
      "INPUT_NOT_READ",
      `${command.name} ended before it had read all its input, which fails the task on Hadoop too.`,
      { cure: "Have it read to the end, for example with `sed -n 1,10p` in place of `head`." },
    );
  }

  private async *mapperInput(parts: readonly RecordRange[]): AsyncIterable<Uint8Array> {
    const { conf } = this.task;
    const ignoresKey =
      protocolOf(conf, "map", "input") === "text" &&
      conf.getBoolean(Key.streamMapInputIgnoreKey, inputKind(conf) === "text");
    const chunk = new ByteBuilder();
    const sinkFor: SinkFor = (types) => inputWriter(conf, "map", types, chunk, ignoresKey);
    for await (const batch of feedInput(this.task, parts, sinkFor, !ignoresKey)) {
      if (batch.count > 0) yield chunk.view();
      chunk.length = 0;
    }
  }

  private reduceByCommand(
    role: "combiner" | "reducer",
    groups: KeyGroups,
    types: PairTypes,
    sinkFor: SinkFor,
  ): Promise<void> {
    // Hadoop starts a reducer that has no input, and drops what it prints.
    if (!groups.nextKey()) return this.runCommand(role, [], () => ({ write() {} }));
    const chunk = new ByteBuilder();
    const sink = inputWriter(this.task.conf, "reduce", types, chunk);
    const fill = (): boolean => {
      for (chunk.length = 0; chunk.length < FEED_BYTES;) {
        if (groups.nextValue()) {
          sink.write(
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
    function* chunks(): Iterable<Uint8Array> {
      while (fill()) yield chunk.view();
      yield chunk.view();
    }
    return this.runCommand(role, chunks(), sinkFor);
  }

  private openShuffle(shuffle: Shuffle): MapTarget {
    const { conf, reporter } = this.task;
    const types = shuffleTypes(conf);
    const order = keyOrder(conf, types.key);
    if (ignoresComparator(conf, types.key)) {
      const message = `${conf.describe(Key.sortComparatorClass)} is passed over, since the keys are numbers. Hadoop would sort their bytes as if they were text.`;
      this.task.warn({ code: "COMPARATOR_IGNORED", message });
    }
    const toSpill =
      (spill: RecordSink): SinkFor =>
      (given) =>
        this.combinerSink(given, types, withSortKeys(order, spill));
    const stock = stockReducer(conf, "combiner");
    const output = shuffle(
      stock && ((stored, spill) => stock(withRealKeys(order, stored), types, toSpill(spill))),
    );
    const sink = this.partitioning(output, types, order);
    const wanted = { key: types.key.className, value: types.value.className };
    return {
      sinkFor: (given) => requiringClasses(given, wanted, "map output", sink),
      combine:
        classMeaning(conf, ClassKey.mapred.combiner) === "pipe"
          ? () =>
              output.combineSpills((stored, spill) =>
                this.reduceByCommand("combiner", withRealKeys(order, stored), types, toSpill(spill)),
              )
          : undefined,
      close() {
        output.close();
        reporter.countTask({ MAP_OUTPUT_BYTES: sink.bytes });
      },
    };
  }

  /** A combiner must write the classes that it reads. */
  private combinerSink(given: PairTypes, wanted: PairTypes, sink: RecordSink): RecordSink {
    if (given.key === wanted.key && given.value === wanted.value) return sink;
    const names = ({ key, value }: PairTypes): string => `${key.className} and ${value.className}`;
    const problem = `the combiner writes ${names(given)}, where the map wrote ${names(wanted)}.`;
    // Numbers are held as text, so a line's offset can pass through a command here.
    if (wanted.key === LONG && given.key === TEXT && given.value === wanted.value) {
      this.task.warn({ code: "COMBINER_CHANGES_CLASS", message: `${problem} Hadoop would fail the task.` });
      return sink;
    }
    throw new SplitwrightError("CLASS_MISMATCH", problem, {
      cure: "Leave the combiner out, or have both write the same.",
    });
  }

  private partitioning(
    output: ShuffleOutput,
    types: PairTypes,
    order?: Convert,
  ): RecordSink & { readonly bytes: number } {
    const { conf, reducers } = this.task;
    const hash = keyHash(conf, types.key);
    // The buffer hashes a key only when it first meets it, but can do so only if it is stored as it is.
    const leavesHashing = hash === TEXT.hash && order === undefined;
    let partition = leavesHashing && reducers > 1 ? BY_HASH : 0;
    const stored = withSortKeys(order, {
      write: (key, keyStart, keyEnd, value, valueStart, valueEnd) =>
        output.add(partition, key, keyStart, keyEnd, value, valueStart, valueEnd),
    });
    const [keySize, valueSize] = [serializedSize(types.key), serializedSize(types.value)];
    const sink: RecordSink & { bytes: number } = {
      bytes: 0,
      write(key, keyStart, keyEnd, value, valueStart, valueEnd) {
        if (reducers > 1 && !leavesHashing)
          partition = partitionOfHash(hash(key, keyStart, keyEnd), reducers);
        sink.bytes += keySize(key, keyStart, keyEnd) + valueSize(value, valueStart, valueEnd);
        stored.write(key, keyStart, keyEnd, value, valueStart, valueEnd);
      },
    };
    return sink;
  }
}

/** Where a map's records go: to the reducers, or to the job's output. */
interface MapTarget {
  readonly sinkFor: SinkFor;
  /** Runs the combiner's command on what has been spilled since the last call. */
  readonly combine?: () => Promise<void>;
  close(): void;
}

function serializedSize(type: Writable): (bytes: Buffer, start: number, end: number) => number {
  if (type === TEXT) return (_bytes, start, end) => textSize(end - start);
  if (type === LONG) return () => 8;
  const serialized = new ByteBuilder();
  return (bytes, start, end) => {
    serialized.length = 0;
    type.serialize(bytes, start, end, serialized);
    return serialized.length;
  };
}

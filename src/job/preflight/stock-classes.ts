// Follows a record through the classes that come with Hadoop. Its tasks compare the class of every key and value
// with the job's settings, and a Streaming line leaves those at LongWritable and Text unless a command is the mapper.
import type { Finding } from "../../advice/finding.js";
import type { Configuration } from "../../config/configuration.js";
import { BUNDLED_CODECS } from "../../records/codec-suffixes.js";
import { TaskKey } from "../../task/keys.js";
import { failsOnHadoop, jobWarning } from "../job-findings.js";
import { ClassKey, SharedClassKey } from "../job-keys.js";
import { LAZY_FORMAT_KEY } from "../resolve/class-keys.js";
import type { ResolvedJob } from "../resolve/resolve-job.js";
import { typesReadBy } from "../resolve/streaming-keys.js";
import { sequenceHeaderOf } from "./data-checks.js";

const HADOOP = "org.apache.hadoop.";
const TEXT = `${HADOOP}io.Text`;
const LONG = `${HADOOP}io.LongWritable`;
const BYTES = `${HADOOP}io.BytesWritable`;

/** The classes of a key and of a value. Undefined is any class, or one that only Java code knows. */
type Types = readonly [key?: string, value?: string];

interface Stage {
  readonly takes?: Types;
  gives(input: Types, conf: Configuration): Types;
}

const same: Stage = { gives: (input) => input };
const opaque: Stage = { gives: () => [] };
const counting: Stage = { takes: [undefined, TEXT], gives: () => [TEXT, LONG] };
const ofText: Stage = { takes: [TEXT, TEXT], gives: () => [TEXT, TEXT] };
const piped = (end: string): Stage => ({ gives: (_input, conf) => typesReadBy(conf, end) });

// Each table has the classes of its kind by their names after `org.apache.hadoop.`.
const INPUTS: Readonly<Record<string, Types>> = {
  "mapred.TextInputFormat": [LONG, TEXT],
  "mapred.lib.NLineInputFormat": [LONG, TEXT],
  "mapred.lib.CombineTextInputFormat": [LONG, TEXT],
  "mapred.KeyValueTextInputFormat": [TEXT, TEXT],
  "mapred.SequenceFileAsTextInputFormat": [TEXT, TEXT],
  "mapred.SequenceFileAsBinaryInputFormat": [BYTES, BYTES],
  "streaming.StreamInputFormat": [TEXT, TEXT],
};

const MAPPERS: Readonly<Record<string, Stage>> = {
  "streaming.PipeMapper": piped("map"),
  "mapred.lib.IdentityMapper": same,
  "mapred.lib.InverseMapper": { gives: ([key, value]) => [value, key] },
  "mapred.lib.TokenCountMapper": counting,
  "mapred.lib.RegexMapper": counting,
  "mapred.lib.FieldSelectionMapReduce": { gives: () => [TEXT, TEXT] },
  "mapred.lib.aggregate.ValueAggregatorMapper": { gives: () => [TEXT, TEXT] },
  "mapred.lib.ChainMapper": opaque,
  "mapred.lib.DelegatingMapper": opaque,
};

const REDUCERS: Readonly<Record<string, Stage>> = {
  "streaming.PipeReducer": piped("reduce"),
  "streaming.PipeCombiner": piped("reduce"),
  "mapred.lib.IdentityReducer": same,
  "mapred.lib.LongSumReducer": { takes: [undefined, LONG], gives: ([key]) => [key, LONG] },
  "mapred.lib.FieldSelectionMapReduce": ofText,
  "mapred.lib.aggregate.ValueAggregatorReducer": ofText,
  "mapred.lib.aggregate.ValueAggregatorCombiner": ofText,
  "mapred.lib.ChainReducer": opaque,
};

const PARTITIONERS = ["Hash", "KeyFieldBased", "Binary", "TotalOrder"].map(
  (name) => `mapred.lib.${name}Partitioner`,
);

/** Those that write each record's class into the file, and so insist on the one that the job declares. */
const TYPED_OUTPUTS = [
  "mapred.SequenceFileOutputFormat",
  "mapred.MapFileOutputFormat",
  "mapred.lib.MultipleSequenceFileOutputFormat",
];
const BINARY_OUTPUT = "mapred.SequenceFileAsBinaryOutputFormat";
const OUTPUTS = [
  ...[...TYPED_OUTPUTS, BINARY_OUTPUT, "mapred.TextOutputFormat", "mapred.lib.db.DBOutputFormat"],
  ...["Null", "Lazy", "Filter", "MultipleText"].map((name) => `mapred.lib.${name}OutputFormat`),
];

/** What each key takes. The tables are whole for Hadoop's `mapred` and `streaming` packages. */
const KINDS: readonly (readonly [key: string, kind: string, names: readonly string[]])[] = [
  [ClassKey.mapred.mapper, "mapper", Object.keys(MAPPERS)],
  [ClassKey.mapred.combiner, "reducer", Object.keys(REDUCERS)],
  [ClassKey.mapred.reducer, "reducer", Object.keys(REDUCERS)],
  [ClassKey.mapred.partitioner, "partitioner", PARTITIONERS],
  [ClassKey.mapred.outputFormat, "output format", OUTPUTS],
  [LAZY_FORMAT_KEY, "output format", OUTPUTS],
];

const CODEC_KEYS = [
  [TaskKey.compress, TaskKey.compressCodec],
  ["mapreduce.map.output.compress", "mapreduce.map.output.compress.codec"],
] as const;

/** Checks that each of Hadoop's own classes exists, is of the right kind, and gets the records that it expects. */
export function checkStockClasses(job: ResolvedJob): Finding[] {
  const findings = [...missingMapper(job), ...unknownCodecs(job)];
  if (job.api !== "mapred") return findings;
  findings.push(...wrongKinds(job));
  // A module's tasks choose their own types.
  const [mismatch] = job.kind === "module" ? [] : typeMismatches(job);
  return mismatch === undefined ? findings : [...findings, mismatch];
}

function* missingMapper({ kind, api, conf, shipped }: ResolvedJob): Generator<Finding> {
  const { jobJar } = shipped.jars;
  if (kind !== "java" || jobJar === undefined || conf.get(ClassKey[api].mapper) !== undefined) return;
  yield jobWarning(
    "NO_MAPPER",
    `no mapper is named, so maps copy their input: the main method of ${jobJar.name} never runs.`,
    "Give what it would set as options, such as --mapper-class and --reducer-class.",
  );
}

function* unknownCodecs({ conf, runner }: ResolvedJob): Generator<Finding> {
  const hasReducers = conf.getInt(TaskKey.reduces, 1) > 0;
  for (const [switchKey, key] of hasReducers ? CODEC_KEYS : CODEC_KEYS.slice(0, 1)) {
    const name = conf.get(key);
    if (name === undefined || !conf.getBoolean(switchKey, false)) continue;
    if (BUNDLED_CODECS.some(({ className }) => className === name)) continue;
    // The local runner refuses an output codec that it lacks in its own words.
    if (key === TaskKey.compressCodec && !runner.traits.runsJava) continue;
    const gist = simpleName(name)
      .trim()
      .toLowerCase()
      .replace(/codec$/, "");
    const meant = BUNDLED_CODECS.find((codec) => codec.name === gist)?.className;
    if (meant !== undefined && (!name.includes(".") || name.trim().startsWith(HADOOP))) {
      const message = `Hadoop has no class named ${conf.describe(key)}.`;
      yield failsOnHadoop(runner.traits, "CLASS_NOT_FOUND", message, "Spell it whole:", { [key]: meant });
    } else {
      const message = `${conf.describe(key)} is not one of Hadoop's own codecs.`;
      yield jobWarning("CLASS_UNCHECKED", message, "Check its spelling, and that every worker has it.");
    }
  }
}

function* wrongKinds({ conf, runner }: ResolvedJob): Generator<Finding> {
  // The local runner refuses every class that it does not imitate.
  if (!runner.traits.runsJava) return;
  for (const [key, kind, names] of KINDS) {
    const name = stockName(conf, key);
    if (!/^(?:mapred|streaming)\./.test(name) || names.includes(name)) continue;
    const cure = `Those of Hadoop's are ${names
      .filter((known) => !known.includes(".Pipe"))
      .map(simpleName)
      .join(", ")}.`;
    const isOfOtherKind = KINDS.some(([, , others]) => others.includes(name));
    // A user's own class may lie in one of Hadoop's packages.
    yield isOfOtherKind
      ? failsOnHadoop(
          runner.traits,
          "CLASS_WRONG_KIND",
          `${HADOOP}${name}, named by ${key}, is no ${kind}.`,
          cure,
        )
      : jobWarning("CLASS_NOT_FOUND", `Hadoop has no ${kind} ${HADOOP}${name}, which ${key} names.`, cure);
  }
}

/** In the order in which a job meets them. One leads to the next, so only the first is worth reporting. */
function* typeMismatches(job: ResolvedJob): Generator<Finding> {
  const { conf, runner } = job;
  const fail = (message: string, cure: string, settings?: Finding["settings"]): Finding =>
    failsOnHadoop(runner.traits, "TYPE_MISMATCH", message, cure, settings);

  function* expectTypes(taker: string, wanted: Types, types: Types): Generator<Finding> {
    const side = firstDifference(wanted, types);
    if (side === undefined) return;
    const message = `${taker} takes ${describeSide(side, wanted)}, and would get ${describeSide(side, types)}.`;
    yield fail(message, "Choose classes that fit each other, or use commands, which take any type as text.");
  }

  function* through(key: string, stages: typeof MAPPERS, types: Types): Generator<Finding, Types> {
    const name = conf.getTrimmed(key);
    const stage = name === undefined ? same : (stages[stockName(conf, key)] ?? opaque);
    yield* expectTypes(simpleName(name ?? ""), stage.takes ?? [], types);
    return stage.gives(types, conf);
  }

  /** StreamJob overwrites the declaring keys where the stage's protocol is named, so they cure nothing there. */
  function* expectDeclared(
    giver: string,
    keys: readonly string[],
    declared: Types,
    types: Types,
    end: string,
  ): Generator<Finding> {
    const side = firstDifference(declared, types);
    if (side === undefined) return;
    const message = `the ${giver} gives ${describeSide(side, types)}, and Hadoop expects ${describeSide(side, declared)} of it, so its tasks fail.`;
    const protocolKey = `stream.${end}.output`;
    if (job.kind === "streaming" && conf.get(protocolKey) !== undefined)
      yield fail(message, `Leave out -io and ${protocolKey}, which are for commands.`);
    else {
      const wrong = [0, 1].filter((at) => types[at] !== undefined && types[at] !== declared[at]);
      yield fail(
        message,
        "Declare its types:",
        Object.fromEntries(wrong.map((at) => [keys[at], types[at] as string])),
      );
    }
  }

  const outputKeys = [SharedClassKey.outputKey, SharedClassKey.outputValue];
  const output: Types = [conf.getTrimmed(outputKeys[0], LONG), conf.getTrimmed(outputKeys[1], TEXT)];
  const hasReducers = conf.getInt(TaskKey.reduces, 1) > 0;
  let types = yield* through(ClassKey.mapred.mapper, MAPPERS, inputTypes(job));
  if (hasReducers) {
    const keys = [SharedClassKey.mapOutputKey, SharedClassKey.mapOutputValue];
    const shuffled: Types = [conf.getTrimmed(keys[0], output[0]), conf.getTrimmed(keys[1], output[1])];
    yield* expectDeclared("mapper", keys, shuffled, types, "map");
    if (stockName(conf, SharedClassKey.sortComparator).endsWith(".KeyFieldBasedComparator"))
      yield* expectTypes("KeyFieldBasedComparator", [TEXT], shuffled);
    if (
      stockName(conf, ClassKey.mapred.partitioner) === "mapred.lib.BinaryPartitioner" &&
      shuffled[0] === LONG
    )
      yield* expectTypes("BinaryPartitioner", [TEXT], shuffled);
    const combined = yield* through(ClassKey.mapred.combiner, REDUCERS, shuffled);
    const side = firstDifference(shuffled, combined);
    if (side !== undefined) {
      const message = `the combiner gives ${describeSide(side, combined)}, and must give ${describeSide(side, shuffled)}, as the mapper does.`;
      yield fail(
        message,
        "Leave out the combiner, or make both the mapper and the combiner commands of one protocol.",
      );
    }
    types = yield* through(ClassKey.mapred.reducer, REDUCERS, shuffled);
  }
  const isLazy = stockName(conf, ClassKey.mapred.outputFormat) === "mapred.lib.LazyOutputFormat";
  const format = stockName(conf, isLazy ? LAZY_FORMAT_KEY : ClassKey.mapred.outputFormat);
  if (format === BINARY_OUTPUT) yield* expectTypes(simpleName(format), [BYTES, BYTES], types);
  else if (TYPED_OUTPUTS.includes(format)) {
    const [giver, end] = hasReducers ? ["reducer", "reduce"] : ["mapper", "map"];
    yield* expectDeclared(giver, outputKeys, output, types, end);
  }
}

function inputTypes({ conf, input }: ResolvedJob): Types {
  const format = stockName(conf, ClassKey.mapred.inputFormat);
  if (!format.endsWith("SequenceFileInputFormat")) return INPUTS[format] ?? [];
  const header = input?.samples.map(sequenceHeaderOf).find(Boolean);
  return [header?.keyClass, header?.valueClass];
}

/** 0 for the keys, 1 for the values. */
function firstDifference(wanted: Types, given: Types): number | undefined {
  return [0, 1].find((side) => wanted[side] && given[side] && wanted[side] !== given[side]);
}

function describeSide(side: number, types: Types): string {
  return `${simpleName(types[side] ?? "")} ${side === 0 ? "keys" : "values"}`;
}

/** The class under a key, without `org.apache.hadoop.`. Empty if the class is not Hadoop's. */
function stockName(conf: Configuration, key: string): string {
  const name = conf.getTrimmed(key, "");
  return name.startsWith(HADOOP) ? name.slice(HADOOP.length) : "";
}

function simpleName(className: string): string {
  return className.slice(className.lastIndexOf(".") + 1);
}

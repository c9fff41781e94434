// Follows a record through a job's classes. Hadoop's tasks compare the class of every key and value with the job's
// settings, which stay at LongWritable and Text unless an option changes them, or a command is the mapper.
import type { Finding } from "../../advice/finding.js";
import { ClassKey, Key } from "../../core/config/keys.js";
import {
  BYTES_CLASS,
  IDENTITY,
  INPUTS,
  LONG_CLASS,
  MAPPERS,
  OPAQUE,
  REDUCERS,
  simpleName,
  stockName,
  TEXT_CLASS,
  type StageTypes,
  type Types,
} from "../java/stock-classes.js";
import { jobError, jobWarning } from "../job-findings.js";
import type { ResolvedJob } from "../resolve/resolve-job.js";
import { sequenceHeaderOf } from "./data-checks.js";

/** These write each record's class into the file, and so insist on the one that the job declares. */
const TYPED_OUTPUT = /(?:Sequence|Map)FileOutputFormat$/;

/**
 * The first place where a record would have the wrong type; one leads to the next. `ownStages` are the user's
 * mappers and reducers by class name, with the types that their source declares.
 */
export function checkTypes(job: ResolvedJob, ownStages: ReadonlyMap<string, StageTypes>): Finding[] {
  // A module's tasks choose their own types.
  const [first] = job.kind === "module" ? [] : typeMismatches(job, ownStages);
  return first === undefined ? [] : [first];
}

function* typeMismatches(job: ResolvedJob, ownStages: ReadonlyMap<string, StageTypes>): Generator<Finding> {
  const { conf, runner } = job;
  const classKey = ClassKey[job.api];
  // A class may declare a type and never write a record of it.
  const fail = (message: string, cure: string, settings?: Finding["settings"]): Finding =>
    (ownStages.size > 0 ? jobWarning : jobError)("TYPE_MISMATCH", message, cure, settings);

  function* expectTypes(taker: string, wanted: Types, types: Types): Generator<Finding> {
    const side = firstDifference(wanted, types);
    if (side === undefined) return;
    const message = `${taker} takes ${describeSide(side, wanted)}, and would get ${describeSide(side, types)}.`;
    yield fail(message, "Choose classes that fit each other, or use commands, which take any type as text.");
  }

  function* through(key: string, stages: typeof MAPPERS, types: Types): Generator<Finding, Types> {
    const name = conf.getTrimmed(key);
    const stage =
      name === undefined ? IDENTITY : (ownStages.get(name) ?? stages.get(stockName(conf, key)) ?? OPAQUE);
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

  const outputKeys = [Key.outputKeyClass, Key.outputValueClass];
  const output: Types = [
    conf.getTrimmed(outputKeys[0], LONG_CLASS),
    conf.getTrimmed(outputKeys[1], TEXT_CLASS),
  ];
  const hasReducers = conf.getInt(Key.reduces, 1) > 0;
  let types = yield* through(classKey.mapper, MAPPERS, inputTypes(job));
  if (hasReducers) {
    const keys = [Key.mapOutputKeyClass, Key.mapOutputValueClass];
    const shuffled: Types = [conf.getTrimmed(keys[0], output[0]), conf.getTrimmed(keys[1], output[1])];
    yield* expectDeclared("mapper", keys, shuffled, types, "map");
    if (stockName(conf, Key.sortComparatorClass).endsWith(".KeyFieldBasedComparator"))
      yield* expectTypes("KeyFieldBasedComparator", [TEXT_CLASS], shuffled);
    if (stockName(conf, classKey.partitioner).endsWith(".BinaryPartitioner") && shuffled[0] === LONG_CLASS)
      yield* expectTypes("BinaryPartitioner", [TEXT_CLASS], shuffled);
    const combined = yield* through(classKey.combiner, REDUCERS, shuffled);
    const side = firstDifference(shuffled, combined);
    if (side !== undefined) {
      const message = `the combiner gives ${describeSide(side, combined)}, and must give ${describeSide(side, shuffled)}, as the mapper does.`;
      const cure =
        "Leave out the combiner, or make both the mapper and the combiner commands of one protocol.";
      // The local runner puts up with some such combiners.
      yield runner.traits.runsJava ? fail(message, cure) : jobWarning("TYPE_MISMATCH", message, cure);
    }
    types = yield* through(classKey.reducer, REDUCERS, shuffled);
  }
  const isLazy = stockName(conf, classKey.outputFormat).endsWith(".LazyOutputFormat");
  const format = stockName(conf, isLazy ? Key.lazyOutputFormat : classKey.outputFormat);
  if (format.endsWith(".SequenceFileAsBinaryOutputFormat"))
    yield* expectTypes(simpleName(format), [BYTES_CLASS, BYTES_CLASS], types);
  else if (TYPED_OUTPUT.test(format)) {
    const [giver, end] = hasReducers ? ["reducer", "reduce"] : ["mapper", "map"];
    yield* expectDeclared(giver, outputKeys, output, types, end);
  }
}

function inputTypes({ api, conf, input }: ResolvedJob): Types {
  const format = simpleName(stockName(conf, ClassKey[api].inputFormat));
  const header = input?.samples.map(sequenceHeaderOf).find(Boolean);
  if (format === "AutoInputFormat" && header === undefined)
    return input?.isLive ? [LONG_CLASS, TEXT_CLASS] : [];
  if (!/(?:SequenceFile|Auto)InputFormat$/.test(format)) return INPUTS.get(format) ?? [];
  return [header?.keyClass, header?.valueClass];
}

/** 0 for the keys, 1 for the values. */
function firstDifference(wanted: Types, given: Types): number | undefined {
  return [0, 1].find((side) => wanted[side] && given[side] && wanted[side] !== given[side]);
}

function describeSide(side: number, types: Types): string {
  return `${simpleName(types[side] ?? "")} ${side === 0 ? "keys" : "values"}`;
}

// What Hadoop's own classes are, and the types of the records that they take and give.
import type { Configuration } from "../../config/configuration.js";
import { typesReadBy } from "../resolve/streaming-keys.js";

export const HADOOP = "org.apache.hadoop.";
export const TEXT = `${HADOOP}io.Text`;
export const LONG = `${HADOOP}io.LongWritable`;
export const BYTES = `${HADOOP}io.BytesWritable`;
const INT = `${HADOOP}io.IntWritable`;

/** The classes of a key and of a value. Undefined is any class, or one that only Java code knows. */
export type Types = readonly [key?: string, value?: string];

/** A mapper, a combiner or a reducer. */
export interface Stage {
  readonly takes?: Types;
  gives(input: Types, conf: Configuration): Types;
}

export const IDENTITY: Stage = { gives: (input) => input };
export const OPAQUE: Stage = { gives: () => [] };
const inverse: Stage = { gives: ([key, value]) => [value, key] };
const toText: Stage = { gives: () => [TEXT, TEXT] };
const ofText: Stage = { ...toText, takes: [TEXT, TEXT] };
const counting = (count: string): Stage => ({ takes: [undefined, TEXT], gives: () => [TEXT, count] });
const summing = (sum: string): Stage => ({ takes: [undefined, sum], gives: ([key]) => [key, sum] });
const piped = (end: string): Stage => ({ gives: (_input, conf) => typesReadBy(conf, end) });

/** By their simple names, which both APIs share. */
export const INPUTS = new Map<string, Types>([
  ["TextInputFormat", [LONG, TEXT]],
  ["NLineInputFormat", [LONG, TEXT]],
  ["CombineTextInputFormat", [LONG, TEXT]],
  ["KeyValueTextInputFormat", [TEXT, TEXT]],
  ["SequenceFileAsTextInputFormat", [TEXT, TEXT]],
  ["SequenceFileAsBinaryInputFormat", [BYTES, BYTES]],
  ["StreamInputFormat", [TEXT, TEXT]],
]);

// The lists below name each class by what follows `org.apache.hadoop.`.
export const MAPPERS = new Map<string, Stage>([
  ["streaming.PipeMapper", piped("map")],
  ["mapred.lib.IdentityMapper", IDENTITY],
  ["mapred.lib.InverseMapper", inverse],
  ["mapred.lib.TokenCountMapper", counting(LONG)],
  ["mapred.lib.RegexMapper", counting(LONG)],
  ["mapred.lib.FieldSelectionMapReduce", toText],
  ["mapred.lib.aggregate.ValueAggregatorMapper", toText],
  ["mapred.lib.ChainMapper", OPAQUE],
  ["mapred.lib.DelegatingMapper", OPAQUE],
  ["mapreduce.Mapper", IDENTITY],
  ["mapreduce.lib.map.InverseMapper", inverse],
  ["mapreduce.lib.map.TokenCounterMapper", counting(INT)],
  ["mapreduce.lib.map.RegexMapper", counting(LONG)],
  ["mapreduce.lib.fieldsel.FieldSelectionMapper", toText],
  ["mapreduce.lib.aggregate.ValueAggregatorMapper", toText],
  ["mapreduce.lib.map.MultithreadedMapper", OPAQUE],
  ["mapreduce.lib.chain.ChainMapper", OPAQUE],
  ["mapreduce.lib.input.DelegatingMapper", OPAQUE],
]);

export const REDUCERS = new Map<string, Stage>([
  ["streaming.PipeReducer", piped("reduce")],
  ["streaming.PipeCombiner", piped("reduce")],
  ["mapred.lib.IdentityReducer", IDENTITY],
  ["mapred.lib.LongSumReducer", summing(LONG)],
  ["mapred.lib.FieldSelectionMapReduce", ofText],
  ["mapred.lib.aggregate.ValueAggregatorReducer", ofText],
  ["mapred.lib.aggregate.ValueAggregatorCombiner", ofText],
  ["mapred.lib.ChainReducer", OPAQUE],
  ["mapreduce.Reducer", IDENTITY],
  ["mapreduce.lib.reduce.IntSumReducer", summing(INT)],
  ["mapreduce.lib.reduce.LongSumReducer", summing(LONG)],
  ["mapreduce.lib.fieldsel.FieldSelectionReducer", ofText],
  ["mapreduce.lib.aggregate.ValueAggregatorReducer", ofText],
  ["mapreduce.lib.aggregate.ValueAggregatorCombiner", ofText],
  ["mapreduce.lib.chain.ChainReducer", OPAQUE],
]);

export const PARTITIONERS = ["mapred.lib", "mapreduce.lib.partition"].flatMap((folder) =>
  ["Hash", "KeyFieldBased", "Binary", "TotalOrder"].map((name) => `${folder}.${name}Partitioner`),
);

export const OUTPUTS = [
  ...["Text", "SequenceFile", "SequenceFileAsBinary", "MapFile"].flatMap((name) => [
    `mapred.${name}`,
    `mapreduce.lib.output.${name}`,
  ]),
  ...["Null", "Lazy", "Filter"].flatMap((name) => [`mapred.lib.${name}`, `mapreduce.lib.output.${name}`]),
  ...[
    "mapred.lib.MultipleText",
    "mapred.lib.MultipleSequenceFile",
    "mapred.lib.db.DB",
    "mapreduce.lib.db.DB",
  ],
].map((stem) => `${stem}OutputFormat`);

/** The class under a key, without `org.apache.hadoop.`. Empty if the class is not Hadoop's. */
export function stockName(conf: Configuration, key: string): string {
  const name = conf.getTrimmed(key, "");
  return name.startsWith(HADOOP) ? name.slice(HADOOP.length) : "";
}

export function simpleName(className: string): string {
  return className.slice(className.lastIndexOf(".") + 1);
}

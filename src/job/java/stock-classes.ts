// What Hadoop's own classes are, and the types of the records that they take and give.
import type { Configuration } from "../../config/configuration.js";
import { typesReadBy } from "../resolve/streaming-keys.js";

export const HADOOP = "org.apache.hadoop.";
export const TEXT_CLASS = `${HADOOP}io.Text`;
export const LONG_CLASS = `${HADOOP}io.LongWritable`;
export const BYTES_CLASS = `${HADOOP}io.BytesWritable`;
const INT_CLASS = `${HADOOP}io.IntWritable`;

/** The classes of a key and of a value. Undefined is any class, or one that only Java code knows. */
export type Types = readonly [key?: string, value?: string];

/** A mapper, a combiner or a reducer. */
export interface StageTypes {
  readonly takes?: Types;
  gives(input: Types, conf: Configuration): Types;
}

export const IDENTITY: StageTypes = { gives: (input) => input };
export const OPAQUE: StageTypes = { gives: () => [] };
const inverse: StageTypes = { gives: ([key, value]) => [value, key] };
const toText: StageTypes = { gives: () => [TEXT_CLASS, TEXT_CLASS] };
const ofText: StageTypes = { ...toText, takes: [TEXT_CLASS, TEXT_CLASS] };
const counting = (count: string): StageTypes => ({
  takes: [undefined, TEXT_CLASS],
  gives: () => [TEXT_CLASS, count],
});
const summing = (sum: string): StageTypes => ({ takes: [undefined, sum], gives: ([key]) => [key, sum] });
const piped = (end: string): StageTypes => ({ gives: (_input, conf) => typesReadBy(conf, end) });

/** By their simple names, which both APIs share. */
export const INPUTS = new Map<string, Types>([
  ["TextInputFormat", [LONG_CLASS, TEXT_CLASS]],
  ["NLineInputFormat", [LONG_CLASS, TEXT_CLASS]],
  ["CombineTextInputFormat", [LONG_CLASS, TEXT_CLASS]],
  ["KeyValueTextInputFormat", [TEXT_CLASS, TEXT_CLASS]],
  ["SequenceFileAsTextInputFormat", [TEXT_CLASS, TEXT_CLASS]],
  ["SequenceFileAsBinaryInputFormat", [BYTES_CLASS, BYTES_CLASS]],
  ["StreamInputFormat", [TEXT_CLASS, TEXT_CLASS]],
]);

// The lists below name each class by what follows `org.apache.hadoop.`.
export const MAPPERS = new Map<string, StageTypes>([
  ["streaming.PipeMapper", piped("map")],
  ["mapred.lib.IdentityMapper", IDENTITY],
  ["mapred.lib.InverseMapper", inverse],
  ["mapred.lib.TokenCountMapper", counting(LONG_CLASS)],
  ["mapred.lib.RegexMapper", counting(LONG_CLASS)],
  ["mapred.lib.FieldSelectionMapReduce", toText],
  ["mapred.lib.aggregate.ValueAggregatorMapper", toText],
  ["mapred.lib.ChainMapper", OPAQUE],
  ["mapred.lib.DelegatingMapper", OPAQUE],
  ["mapreduce.Mapper", IDENTITY],
  ["mapreduce.lib.map.InverseMapper", inverse],
  ["mapreduce.lib.map.TokenCounterMapper", counting(INT_CLASS)],
  ["mapreduce.lib.map.RegexMapper", counting(LONG_CLASS)],
  ["mapreduce.lib.fieldsel.FieldSelectionMapper", toText],
  ["mapreduce.lib.aggregate.ValueAggregatorMapper", toText],
  ["mapreduce.lib.map.MultithreadedMapper", OPAQUE],
  ["mapreduce.lib.chain.ChainMapper", OPAQUE],
  ["mapreduce.lib.input.DelegatingMapper", OPAQUE],
]);

export const REDUCERS = new Map<string, StageTypes>([
  ["streaming.PipeReducer", piped("reduce")],
  ["streaming.PipeCombiner", piped("reduce")],
  ["mapred.lib.IdentityReducer", IDENTITY],
  ["mapred.lib.LongSumReducer", summing(LONG_CLASS)],
  ["mapred.lib.FieldSelectionMapReduce", ofText],
  ["mapred.lib.aggregate.ValueAggregatorReducer", ofText],
  ["mapred.lib.aggregate.ValueAggregatorCombiner", ofText],
  ["mapred.lib.ChainReducer", OPAQUE],
  ["mapreduce.Reducer", IDENTITY],
  ["mapreduce.lib.reduce.IntSumReducer", summing(INT_CLASS)],
  ["mapreduce.lib.reduce.LongSumReducer", summing(LONG_CLASS)],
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

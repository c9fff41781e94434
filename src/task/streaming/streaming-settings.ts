import type { Configuration } from "../../config/configuration.js";
import { ClassKey, Key } from "../../core/config/keys.js";
import { SplitwrightError } from "../../core/support/errors.js";

const REDUCERS = {
  "mapred.lib.IdentityReducer": "identity",
  "mapred.lib.LongSumReducer": "sum",
  "mapred.lib.FieldSelectionMapReduce": "fields",
  "mapred.lib.aggregate.ValueAggregatorReducer": "aggregate",
  "mapred.lib.aggregate.ValueAggregatorCombiner": "aggregatePartly",
} as const;

const OUTPUT_FORMATS = {
  "": "text",
  "mapred.TextOutputFormat": "text",
  "mapred.SequenceFileOutputFormat": "sequence",
  "mapred.SequenceFileAsBinaryOutputFormat": "sequenceAsBinary",
  "mapred.lib.NullOutputFormat": "null",
} as const;

const COMPARATORS = {
  "": "natural",
  "mapred.lib.KeyFieldBasedComparator": "fields",
  "mapreduce.lib.partition.KeyFieldBasedComparator": "fields",
  "io.LongWritable$DecreasingComparator": "decreasing",
  "io.Text$Comparator": "ofItsClass",
  "io.BytesWritable$Comparator": "ofItsClass",
  "io.IntWritable$Comparator": "ofItsClass",
  "io.LongWritable$Comparator": "ofItsClass",
  "io.FloatWritable$Comparator": "ofItsClass",
  "io.DoubleWritable$Comparator": "ofItsClass",
} as const;

/** What each of Hadoop's own classes comes to here, by key and by the class's name after `org.apache.hadoop.`. */
const CLASSES = {
  [ClassKey.mapred.mapper]: {
    "": "identity",
    "mapred.lib.IdentityMapper": "identity",
    "mapred.lib.InverseMapper": "inverse",
    "mapred.lib.TokenCountMapper": "tokens",
    "mapred.lib.RegexMapper": "regex",
    "mapred.lib.FieldSelectionMapReduce": "fields",
    "streaming.PipeMapper": "pipe",
  },
  [ClassKey.mapred.combiner]: { "": "none", ...REDUCERS, "streaming.PipeCombiner": "pipe" },
  [ClassKey.mapred.reducer]: { "": "identity", ...REDUCERS, "streaming.PipeReducer": "pipe" },
  [ClassKey.mapred.inputFormat]: {
    "": "text",
    "mapred.TextInputFormat": "text",
    "mapred.KeyValueTextInputFormat": "keyValue",
    // Read as by TextInputFormat, but a command gets their keys too.
    "mapred.lib.NLineInputFormat": "lines",
    "mapred.lib.CombineTextInputFormat": "lines",
    "mapred.SequenceFileInputFormat": "sequence",
    "mapred.lib.CombineSequenceFileInputFormat": "sequence",
    "mapred.SequenceFileAsTextInputFormat": "sequenceAsText",
    "mapred.SequenceFileAsBinaryInputFormat": "sequenceAsBinary",
    "streaming.AutoInputFormat": "auto",
    "streaming.StreamInputFormat": "byReader",
  },
  [Key.streamRecordReaderClass]: {
    "": "keyValue",
    "mapred.LineRecordReader": "keyValue",
    "mapred.KeyValueLineRecordReader": "keyValue",
    "streaming.StreamXmlRecordReader": "xml",
  },
  [ClassKey.mapred.outputFormat]: { ...OUTPUT_FORMATS, "mapred.lib.LazyOutputFormat": "lazy" },
  [Key.lazyOutputFormat]: OUTPUT_FORMATS,
  [ClassKey.mapred.partitioner]: {
    "": "hash",
    "mapred.lib.HashPartitioner": "hash",
    "mapred.lib.KeyFieldBasedPartitioner": "fields",
    "mapred.lib.BinaryPartitioner": "binary",
  },
  [Key.sortComparatorClass]: COMPARATORS,
  // Grouping asks only whether two keys are equal, on which all of these agree.
  [Key.groupingComparatorClass]: COMPARATORS,
  "mapred.output.committer.class": { "": "file", "mapred.FileOutputCommitter": "file" },
} as const;

const HADOOP = "org.apache.hadoop.";

export type StreamingClassKey = keyof typeof CLASSES;
export type Meaning<Key extends StreamingClassKey> = Key extends StreamingClassKey
  ? (typeof CLASSES)[Key][keyof (typeof CLASSES)[Key]]
  : never;

export const CLASS_KEYS = Object.keys(CLASSES) as StreamingClassKey[];

/** What the class under a key does. One that only a JVM could run is refused by name. */
export function classMeaning<Key extends StreamingClassKey>(conf: Configuration, key: Key): Meaning<Key> {
  const known = Object.entries(CLASSES[key]).map(
    ([name, meaning]) => [name && HADOOP + name, meaning] as const,
  );
  const meaning = known.find(([name]) => name === conf.getTrimmed(key, ""))?.[1];
  if (meaning !== undefined) return meaning as Meaning<Key>;
  const choices = known.slice(1).map(([name]) => name);
  throw new SplitwrightError("UNSUPPORTED_CLASS", `the local runner has no JVM for ${conf.describe(key)}.`, {
    cure: `Use --runner yarn, or one of ${choices.join(", ")}.`,
  });
}

export function commandLine(conf: Configuration, stage: "map" | "combine" | "reduce"): string {
  return decodeURIComponent(conf.get(`stream.${stage}.streamprocessor`, "").replaceAll("+", " "));
}

import type { Configuration } from "../../config/configuration.js";
import { SplitwrightError } from "../../support/errors.js";
import { KeyFields, parseKeySpecs } from "./key-fields.js";
import type { LineLayout } from "./lines.js";

/** What each of Hadoop's own classes comes to here, by key and by the class's name after `org.apache.hadoop.`. */
const CLASSES = {
  "mapred.mapper.class": {
    "": "identity",
    "mapred.lib.IdentityMapper": "identity",
    "streaming.PipeMapper": "pipe",
  },
  "mapred.combiner.class": {
    "": "none",
    "mapred.lib.IdentityReducer": "identity",
    "streaming.PipeCombiner": "pipe",
    "mapred.lib.aggregate.ValueAggregatorCombiner": "aggregate",
  },
  "mapred.reducer.class": {
    "": "identity",
    "mapred.lib.IdentityReducer": "identity",
    "streaming.PipeReducer": "pipe",
    "mapred.lib.aggregate.ValueAggregatorReducer": "aggregate",
  },
  "mapred.input.format.class": {
    "": "text",
    "mapred.TextInputFormat": "text",
    "mapred.KeyValueTextInputFormat": "keyValue",
    "mapred.lib.NLineInputFormat": "nline",
    "mapred.lib.CombineTextInputFormat": "combine",
  },
  "mapred.output.format.class": {
    "": "text",
    "mapred.TextOutputFormat": "text",
    "mapred.lib.NullOutputFormat": "null",
    "mapred.lib.LazyOutputFormat": "lazy",
  },
  "mapreduce.output.lazyoutputformat.outputformat": { "": "text", "mapred.TextOutputFormat": "text" },
  "mapred.partitioner.class": {
    "": "hash",
    "mapred.lib.HashPartitioner": "hash",
    "mapred.lib.KeyFieldBasedPartitioner": "fields",
  },
  "mapreduce.job.output.key.comparator.class": {
    "": "bytes",
    "mapred.lib.KeyFieldBasedComparator": "fields",
    "mapreduce.lib.partition.KeyFieldBasedComparator": "fields",
  },
  "mapreduce.job.output.group.comparator.class": { "": "none" },
  "mapred.output.committer.class": { "": "file", "mapred.FileOutputCommitter": "file" },
} as const;

const HADOOP = "org.apache.hadoop.";

export type ClassKey = keyof typeof CLASSES;
type Meaning<Key extends ClassKey> = (typeof CLASSES)[Key][keyof (typeof CLASSES)[Key]];

export const CLASS_KEYS = Object.keys(CLASSES) as ClassKey[];

/** What the class under a key does. One that only a JVM could run is refused by name. */
export function classMeaning<Key extends ClassKey>(conf: Configuration, key: Key): Meaning<Key> {
  const known = Object.entries(CLASSES[key]).map(
    ([name, meaning]) => [name && HADOOP + name, meaning] as const,
  );
  const meaning = known.find(([name]) => name === conf.getTrimmed(key, ""))?.[1];
  if (meaning !== undefined) return meaning as Meaning<Key>;
  const choices = known.slice(1).map(([name]) => name);
  throw new SplitwrightError("UNSUPPORTED_CLASS", `the local runner has no JVM for ${conf.describe(key)}.`, {
    cure: `Use --runner yarn, or ${choices.length === 0 ? "unset the key" : `one of ${choices.join(", ")}`}.`,
  });
}

export type Stage = "map" | "reduce";

export function commandLine(conf: Configuration, stage: Stage | "combine"): string {
  return decodeURIComponent(conf.get(`stream.${stage}.streamprocessor`, "").replaceAll("+", " "));
}

export function inputSeparator(conf: Configuration, stage: Stage): Buffer {
  return Buffer.from(conf.get(`stream.${stage}.input.field.separator`, "\t"));
}

/** The combiner's is the reducer's, as on Hadoop. */
export function outputLayout(conf: Configuration, stage: Stage): LineLayout {
  return {
    separator: Buffer.from(conf.get(`stream.${stage}.output.field.separator`, "\t")),
    keyFields: conf.getInt(`stream.num.${stage}.output.key.fields`, 1),
  };
}

/** Whether the job's last command prints lines that are written as they are. Binary protocols are refused. */
export function keepsLinesWhole(conf: Configuration, reducers: number): boolean {
  const last = reducers > 0 ? "stream.reduce.output" : "stream.map.output";
  const protocol = (key: string): string => conf.getTrimmed(key, "text").toLowerCase();
  for (const key of [
    "stream.map.input",
    "stream.map.output",
    "stream.reduce.input",
    "stream.reduce.output",
  ]) {
    if (protocol(key) === "text" || (key === last && protocol(key) === "keyonlytext")) continue;
    throw new SplitwrightError("UNSUPPORTED_IO", `the local runner does not speak ${conf.describe(key)}.`, {
      cure: "Use text, or --runner yarn.",
    });
  }
  return protocol(last) === "keyonlytext";
}

export function keyComparator(conf: Configuration): KeyFields | undefined {
  if (classMeaning(conf, "mapreduce.job.output.key.comparator.class") !== "fields") return undefined;
  const key = "mapreduce.partition.keycomparator.options";
  return conf.getTrimmed(key) ? keyFields(conf, conf.get(key, ""), key) : undefined;
}

export function keyPartitioner(conf: Configuration): KeyFields | undefined {
  if (classMeaning(conf, "mapred.partitioner.class") !== "fields") return undefined;
  const oldKey = "num.key.fields.for.partition";
  const key = "mapreduce.partition.keypartitioner.options";
  if (conf.get(oldKey) === undefined) return keyFields(conf, conf.get(key, ""), key);
  const fields = conf.getInt(oldKey, 0);
  return keyFields(conf, fields > 0 ? `-k1,${fields}` : "", oldKey);
}

function keyFields(conf: Configuration, options: string, key: string): KeyFields {
  const separator = Buffer.from(conf.get("mapreduce.map.output.key.field.separator", "\t"));
  return new KeyFields(parseKeySpecs(options, conf.describe(key)), separator);
}

import type { Configuration } from "../../config/configuration.js";
import { TaskKey } from "../keys.js";
import { PARTITION_PREFIX_BYTES } from "./protocol.js";

const HADOOP = "org.apache.hadoop.";
const IO = `${HADOOP}streaming.io.`;

/**
 * The keys with which Hadoop Streaming runs a module through the launcher. `command` starts the launcher with
 * the module's bundle as its argument. The module's combine runs inside the mapper, so no combiner is set.
 */
export function hostedSettings(
  conf: Configuration,
  { command }: { command: string },
): Record<string, string> {
  const encoded = (phase: string): string => encodeURIComponent(`${command} ${phase}`);
  const shared = {
    "mapred.mapper.class": `${HADOOP}streaming.PipeMapper`,
    "mapred.map.runner.class": `${HADOOP}streaming.PipeMapRunner`,
    "stream.map.streamprocessor": encoded("map"),
    "stream.map.input.writer.class": `${IO}RawBytesInputWriter`,
    "mapreduce.job.output.key.class": `${HADOOP}io.Text`,
    "mapreduce.job.output.value.class": `${HADOOP}io.NullWritable`,
    // Set outright, so that it reaches the launcher's environment even when it is the default.
    [TaskKey.reduces]: String(conf.getInt(TaskKey.reduces, 1)),
  };
  if (conf.getInt(TaskKey.reduces, 1) === 0) {
    return { ...shared, "stream.map.output.reader.class": `${IO}KeyOnlyTextOutputReader` };
  }
  return {
    ...shared,
    "stream.map.output.reader.class": `${IO}RawBytesOutputReader`,
    "mapreduce.map.output.key.class": `${HADOOP}io.BytesWritable`,
    "mapreduce.map.output.value.class": `${HADOOP}io.BytesWritable`,
    "mapred.partitioner.class": `${HADOOP}mapred.lib.BinaryPartitioner`,
    "mapreduce.partition.binarypartitioner.left.offset": "0",
    "mapreduce.partition.binarypartitioner.right.offset": String(PARTITION_PREFIX_BYTES - 1),
    "mapred.reducer.class": `${HADOOP}streaming.PipeReducer`,
    "stream.reduce.streamprocessor": encoded("reduce"),
    "stream.reduce.input.writer.class": `${IO}RawBytesInputWriter`,
    "stream.reduce.output.reader.class": `${IO}KeyOnlyTextOutputReader`,
  };
}

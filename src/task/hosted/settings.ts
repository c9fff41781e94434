import type { Configuration } from "../../config/configuration.js";
import { ClassKey, Key } from "../../config/keys.js";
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
    [ClassKey.mapred.mapper]: `${HADOOP}streaming.PipeMapper`,
    [Key.mapRunnerClass]: `${HADOOP}streaming.PipeMapRunner`,
    [Key.streamMapCommand]: encoded("map"),
    [Key.streamMapInputWriterClass]: `${IO}RawBytesInputWriter`,
    [Key.outputKeyClass]: `${HADOOP}io.Text`,
    [Key.outputValueClass]: `${HADOOP}io.NullWritable`,
    // Set outright, so that it reaches the launcher's environment even when it is the default.
    [Key.reduces]: String(conf.getInt(Key.reduces, 1)),
  };
  if (conf.getInt(Key.reduces, 1) === 0) {
    return { ...shared, [Key.streamMapOutputReaderClass]: `${IO}KeyOnlyTextOutputReader` };
  }
  return {
    ...shared,
    [Key.streamMapOutputReaderClass]: `${IO}RawBytesOutputReader`,
    [Key.mapOutputKeyClass]: `${HADOOP}io.BytesWritable`,
    [Key.mapOutputValueClass]: `${HADOOP}io.BytesWritable`,
    [ClassKey.mapred.partitioner]: `${HADOOP}mapred.lib.BinaryPartitioner`,
    [Key.binaryPartitionerLeftOffset]: "0",
    [Key.binaryPartitionerRightOffset]: String(PARTITION_PREFIX_BYTES - 1),
    [ClassKey.mapred.reducer]: `${HADOOP}streaming.PipeReducer`,
    "stream.reduce.streamprocessor": encoded("reduce"),
    [Key.streamReduceInputWriterClass]: `${IO}RawBytesInputWriter`,
    [Key.streamReduceOutputReaderClass]: `${IO}KeyOnlyTextOutputReader`,
  };
}

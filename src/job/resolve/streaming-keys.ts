import type { Finding } from "../../advice/finding.js";
import type { Configuration } from "../../config/configuration.js";
import { ClassKey, Key } from "../../core/config/keys.js";
import { isClassName, type JobDefinition, type StreamingStage } from "../definition.js";
import { jobError } from "../job-findings.js";

const STREAMING = "org.apache.hadoop.streaming.";
const AGGREGATE = "org.apache.hadoop.mapred.lib.aggregate.ValueAggregator";
const TEXT = "org.apache.hadoop.io.Text";

const STAGES = {
  map: { classKey: ClassKey.mapred.mapper, pipe: "PipeMapper" },
  combine: { classKey: ClassKey.mapred.combiner, pipe: "PipeCombiner" },
  reduce: { classKey: ClassKey.mapred.reducer, pipe: "PipeReducer" },
} as const;

interface Protocol {
  readonly writer: string;
  readonly reader: string;
  readonly key: string;
  readonly value: string;
}

function protocol(prefix: string, key: string, value: string = key): Protocol {
  const stem = `${STREAMING}io.${prefix}`;
  return { writer: `${stem}InputWriter`, reader: `${stem}OutputReader`, key, value };
}

/** How records travel to and from a command, by the identifier that -io takes. */
const PROTOCOLS = new Map([
  ["text", protocol("Text", TEXT)],
  ["rawbytes", protocol("RawBytes", "org.apache.hadoop.io.BytesWritable")],
  ["typedbytes", protocol("TypedBytes", "org.apache.hadoop.typedbytes.TypedBytesWritable")],
  ["keyonlytext", protocol("KeyOnlyText", TEXT, "org.apache.hadoop.io.NullWritable")],
]);

/** The keys that -io sets. */
export const PROTOCOL_KEYS = ["map.input", "map.output", "reduce.input", "reduce.output"].map(
  (end) => `stream.${end}`,
);

/** Sets the keys that Hadoop's StreamJob would. `links` are the names of the files shipped with the job. */
export function configureStreaming(
  conf: Configuration,
  commands: JobDefinition["commands"],
  links: ReadonlySet<string>,
): Finding[] {
  const setStage = (stage: StreamingStage): boolean => {
    const command = commands[stage];
    if (command === undefined) return false;
    const isCommand = !isClassName(command) || links.has(command);
    conf.set(STAGES[stage].classKey, isCommand ? STREAMING + STAGES[stage].pipe : command);
    if (isCommand) setCommandLine(conf, stage, command);
    return isCommand;
  };

  conf.setIfUnset(Key.jobName, "streamjob");
  const mapsByCommand = setStage("map");
  if (mapsByCommand) conf.set(Key.mapRunnerClass, `${STREAMING}PipeMapRunner`);
  setStage("combine");
  if (commands.reduce === "NONE") conf.set(Key.reduces, 0);
  const hasReducers = conf.getInt(Key.reduces, 1) !== 0;
  const aggregates = hasReducers && commands.reduce?.toLowerCase() === "aggregate";
  if (aggregates) {
    conf
      .set(STAGES.reduce.classKey, `${AGGREGATE}Reducer`)
      .set(STAGES.combine.classKey, `${AGGREGATE}Combiner`);
  }
  const reducesByCommand = hasReducers && !aggregates && setStage("reduce");
  // A command that calls `hadoop` must not log through the task's own appender.
  conf.set(
    Key.streamEnvironment,
    `HADOOP_ROOT_LOGGER= ${conf.getRaw(Key.streamEnvironment) ?? ""}`.trimEnd(),
  );

  const findings: Finding[] = [];
  const [mapInput, mapOutput, reduceInput, reduceOutput] = PROTOCOL_KEYS.map((key) => {
    const found = PROTOCOLS.get(conf.getTrimmed(key, "text").toLowerCase());
    if (found === undefined && findings.length === 0) {
      const cure = `Give -io one of ${[...PROTOCOLS.keys()].join(", ")}.`;
      findings.push(jobError("BAD_SETTING", `${conf.describe(key)} names no protocol.`, cure));
    }
    return found;
  });
  if (!(mapInput && mapOutput && reduceInput && reduceOutput)) return findings;

  conf.set(Key.streamMapInputWriterClass, mapInput.writer);
  conf.set(Key.streamReduceInputWriterClass, reduceInput.writer);
  conf.set(Key.streamMapOutputReaderClass, mapOutput.reader);
  conf.set(Key.streamReduceOutputReaderClass, reduceOutput.reader);
  const setOutputClasses = ({ key, value }: Protocol): Configuration =>
    conf.set(Key.outputKeyClass, key).set(Key.outputValueClass, value);
  if (mapsByCommand || conf.get("stream.map.output") !== undefined) {
    conf.set(Key.mapOutputKeyClass, mapOutput.key).set(Key.mapOutputValueClass, mapOutput.value);
    if (!hasReducers) setOutputClasses(mapOutput);
  }
  if (reducesByCommand || conf.get("stream.reduce.output") !== undefined) setOutputClasses(reduceOutput);
  return findings;
}

/** The classes of the keys and values that Hadoop makes of a command's output. `end` is "map" or "reduce". */
export function typesReadBy(conf: Configuration, end: string): [key?: string, value?: string] {
  const protocol = PROTOCOLS.get(conf.getTrimmed(`stream.${end}.output`, "text").toLowerCase());
  return [protocol?.key, protocol?.value];
}

/** Encodes the line as Java's URLEncoder does. */
export function setCommandLine(conf: Configuration, stage: StreamingStage, line: string): void {
  conf.set(`stream.${stage}.streamprocessor`, new URLSearchParams({ "": line }).toString().slice(1));
}

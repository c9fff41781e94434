import { InvalidArgumentError, Option, type Command } from "commander";
import type { Configuration } from "../config/configuration.js";
import { Key } from "../core/config/keys.js";
import { appendToList } from "../job/shipped-files.js";
import { isClassName } from "../job/definition.js";
import { FileOutputFormat } from "../job/file-formats.js";
import { Job, type JobOptions } from "../job/job.js";
import { PROTOCOL_KEYS } from "../job/resolve/streaming-keys.js";
import { parsePathList } from "../plan/input-paths.js";
import type { RunnerName } from "../runner/runner.js";
import { SplitwrightError } from "../core/support/errors.js";
import { choiceOption, collect, applySetting, type Session } from "./options.js";
import { addPlannerOptions, type PlanFlags } from "./plan-options.js";

type Apply = (job: Job, value: string, conf: Configuration) => unknown;

interface JobOption {
  readonly flags: string;
  /** Absent for one of Hadoop's older spellings, which help leaves out. */
  readonly help?: string;
  readonly repeats?: boolean;
  readonly apply: Apply;
}

export interface JobFlags extends PlanFlags {
  readonly runner?: RunnerName;
  readonly jar?: string;
  readonly [name: string]: unknown;
}

const appendTo =
  (key: string): Apply =>
  (_job, value, conf) =>
    appendToList(conf, key, value);

const refuse =
  (name: string, cure: string): Apply =>
  () => {
    throw new SplitwrightError("UNSUPPORTED_OPTION", `the option -${name} is not supported.`, { cure });
  };

/** With --jar, the options of Streaming name the jar's classes. */
const stage =
  (name: "Mapper" | "Combiner" | "Reducer"): Apply =>
  (job, value, conf) => {
    if (conf.get(Key.jar) === undefined) return job[`set${name}Command`](value);
    if (value === "NONE") return job.setNumReduceTasks(0);
    if (isClassName(value) || /^[A-Z][\w$]*$/.test(value)) return job[`set${name}Class`](value);
    throw new SplitwrightError(
      "BAD_OPTION",
      `with --jar, -${name.toLowerCase()} takes a Java class, and "${value}" is none.`,
      { cure: "For a command, leave out --jar." },
    );
  };

/** In the order in which they are applied, by the heading under which help lists them. */
const OPTIONS: Record<string, readonly JobOption[]> = {
  "Job:": [
    {
      flags: "--jobconf <key=value>",
      repeats: true,
      apply: (_job, value, conf) => applySetting(conf, value),
    },
    { flags: "--additionalconfspec <file>", apply: (_job, file, conf) => conf.addResource(file) },
    { flags: "--dfs <uri>", apply: (_job, uri, conf) => conf.set(Key.defaultFileSystem, uri) },
    { flags: "--jt <address>", apply: setResourceManager },
    {
      flags: "--job <module>",
      help: "a TypeScript or JavaScript module to run",
      apply: (job, file) => job.setModule(file),
    },
    {
      flags: "--jar <file>",
      help: "a jar of Java classes to run on YARN",
      apply: (job, jar) => job.setJar(jar),
    },
    {
      flags: "--output <dir>",
      help: "the output directory, which must not exist",
      apply: setOutput,
    },
    { flags: "--name <text>", help: "the job's name", apply: (job, name) => job.setJobName(name) },
    {
      flags: "--queue <name>",
      help: "the YARN queue",
      apply: (_job, queue, conf) => conf.set(Key.queue, queue),
    },
    { flags: "--numReduceTasks <n>", help: "how many reducers; 0 skips the sort", apply: setReducers },
    {
      flags: "--files <list>",
      help: "files to ship to tasks, each as PATH or PATH#alias",
      repeats: true,
      apply: appendTo(Key.shippedFiles),
    },
    {
      flags: "--archives <list>",
      help: "archives to unpack for tasks",
      repeats: true,
      apply: appendTo(Key.shippedArchives),
    },
    {
      flags: "--libjars <list>",
      help: "jars for the class path of tasks",
      repeats: true,
      apply: appendTo(Key.shippedJars),
    },
    {
      flags: "--inputformat <class>",
      help: "such as CombineTextInputFormat or NLineInputFormat",
      apply: (job, name) => job.setInputFormatClass(name),
    },
    {
      flags: "--outputformat <class>",
      help: "TextOutputFormat by default",
      apply: (job, name) => job.setOutputFormatClass(name),
    },
    {
      flags: "--partitioner <class>",
      help: "such as KeyFieldBasedPartitioner",
      apply: (job, name) => job.setPartitionerClass(name),
    },
    { flags: "--lazyOutput", help: "make no empty part files", apply: (job) => job.setLazyOutput(true) },
    {
      flags: "--tokenCacheFile <file>",
      apply: refuse("tokenCacheFile", "Name the file in HADOOP_TOKEN_FILE_LOCATION."),
    },
  ],
  "Streaming:": [
    { flags: "--mapper <command>", help: "the command to run on each split", apply: stage("Mapper") },
    {
      flags: "--combiner <command>",
      help: "the command to run on sorted map output",
      apply: stage("Combiner"),
    },
    {
      flags: "--reducer <command>",
      help: "the command to run on each partition, aggregate or NONE",
      apply: stage("Reducer"),
    },
    {
      flags: "--cmdenv <name=value>",
      help: "an environment variable for tasks",
      repeats: true,
      apply: (job, value) => job.addTaskEnvironment(value),
    },
    {
      flags: "--file <paths...>",
      help: "local files to ship to tasks",
      repeats: true,
      apply: (job, file) => job.addPackagedFile(file),
    },
    {
      flags: "--io <protocol>",
      help: "text (the default), keyonlytext, rawbytes or typedbytes",
      apply: (_job, io, conf) => PROTOCOL_KEYS.forEach((key) => conf.set(key, io)),
    },
    { flags: "--cacheFile <uris...>", repeats: true, apply: appendTo(Key.cacheFiles) },
    { flags: "--cacheArchive <uris...>", repeats: true, apply: appendTo(Key.cacheArchives) },
    {
      flags: "--inputreader <spec>",
      help: "such as StreamXmlRecordReader,begin=<page>,end=</page>",
      apply: (job, spec) => job.setInputReader(spec),
    },
    {
      flags: "--mapdebug <script>",
      apply: refuse("mapdebug", "A failed job shows the end of its task's log."),
    },
    {
      flags: "--reducedebug <script>",
      apply: refuse("reducedebug", "A failed job shows the end of its task's log."),
    },
    { flags: "--debug", apply: refuse("debug", "Use --verbose.") },
  ],
  "Java classes:": [
    {
      flags: "--mapper-class <class>",
      help: "the mapper, in the jar or on the cluster",
      apply: (job, name) => job.setMapperClass(name),
    },
    {
      flags: "--combiner-class <class>",
      help: "the combiner",
      apply: (job, name) => job.setCombinerClass(name),
    },
    {
      flags: "--reducer-class <class>",
      help: "the reducer",
      apply: (job, name) => job.setReducerClass(name),
    },
    {
      flags: "--output-key-class <class>",
      help: "the Writable of output keys, such as Text",
      apply: (job, name) => job.setOutputKeyClass(writable(name)),
    },
    {
      flags: "--output-value-class <class>",
      help: "that of output values, such as IntWritable",
      apply: (job, name) => job.setOutputValueClass(writable(name)),
    },
    {
      flags: "--map-output-key-class <class>",
      help: "where the mapper's keys differ",
      apply: (job, name) => job.setMapOutputKeyClass(writable(name)),
    },
    {
      flags: "--map-output-value-class <class>",
      help: "where the mapper's values differ",
      apply: (job, name) => job.setMapOutputValueClass(writable(name)),
    },
    {
      flags: "--sort-comparator-class <class>",
      help: "the order of keys",
      apply: (job, name) => job.setSortComparatorClass(name),
    },
    {
      flags: "--grouping-comparator-class <class>",
      help: "which keys share a reduce call",
      apply: (job, name) => job.setGroupingComparatorClass(name),
    },
  ],
};

/** The options that `run` and `check` share: those of Hadoop Streaming, Hadoop's generic ones, and ours. */
export function addJobOptions(command: Command): Command {
  addPlannerOptions(command.argument("[paths...]", "input, in place of -input"));
  // A shell expands `-input logs/*` into many words, and Streaming takes them all.
  for (const option of command.options) option.variadic ||= option.long === "--input";
  command.addOption(
    choiceOption("--runner <name>", "where the job runs (default: mapreduce.framework.name)", [
      "local",
      "yarn",
    ]),
  );
  command.addOption(new Option("--info").hideHelp()).on("option:info", () => command.help());
  for (const [heading, options] of Object.entries(OPTIONS)) {
    for (const { flags, help, repeats } of options) {
      const option = new Option(flags, help).helpGroup(heading).hideHelp(help === undefined);
      command.addOption(
        option.required ? option.argParser<unknown>(repeats ? (collect as typeof once) : once) : option,
      );
    }
  }
  return command;
}

export function jobOfFlags(paths: readonly string[], flags: JobFlags, session: Session & JobOptions): Job {
  if (flags.input !== undefined && paths.length > 0) {
    throw new SplitwrightError("BAD_OPTION", `"${paths[0]}" belongs to no option.`, {
      cure: "Put quotes around a command that has arguments, and commas between -files.",
    });
  }
  const job = Job.getInstance(session.conf, { ...session, engine: flags.engine });
  const conf = job.getConfiguration();
  for (const { flags: spelling, apply } of Object.values(OPTIONS).flat()) {
    for (const value of [flags[new Option(spelling).attributeName()] ?? []].flat())
      apply(job, String(value), conf);
  }
  // Left unqualified, since a saved listing matches a path that has no scheme on its path alone.
  const inputs = parsePathList(...(flags.input ?? paths)).map((path) => `${path}`.replace(/[\\,]/g, "\\$&"));
  if (inputs.length > 0) appendToList(conf, Key.inputDir, inputs.join(","));
  if (flags.runner !== undefined) job.setRunner(flags.runner);
  if (flags.planner !== undefined) job.setPlanner(flags.planner);
  if (flags.api !== undefined) job.setApi(flags.api);
  if (flags.inventory !== undefined) job.setInventory(flags.inventory);
  return job;
}

function once(value: string, earlier: unknown): unknown {
  if (earlier === undefined || earlier === value) return value;
  throw new InvalidArgumentError("The option is given twice; keep one.");
}

function setOutput(job: Job, directory: string): void {
  if (directory !== "-") return FileOutputFormat.setOutputPath(job, directory);
  throw new SplitwrightError(
    "BAD_OPTION",
    "-output - does not mean standard output: a job writes a directory.",
    {
      cure: "Name one, and print it with `splitwright fs -cat 'DIRECTORY/part-*'`. For a directory named -, write ./-",
    },
  );
}

function setReducers(job: Job, text: string): void {
  if (!/^\d{1,9}$/.test(text)) {
    throw new SplitwrightError(
      "BAD_OPTION",
      `-numReduceTasks takes a whole number from 0 up, not "${text}".`,
    );
  }
  job.setNumReduceTasks(Number(text));
}

function setResourceManager(job: Job, address: string, conf: Configuration): void {
  if (address.toLowerCase() === "local") job.setRunner("local");
  else
    conf
      .set("yarn.resourcemanager.address", address)
      .set("yarn.resourcemanager.hostname", address.replace(/:\d+$/, ""));
}

function writable(name: string): string {
  return /^(?:Text|(?:Null|Boolean|Bytes?|Short|V?Int|V?Long|Float|Double|Map)Writable)$/.test(name)
    ? `org.apache.hadoop.io.${name}`
    : name;
}

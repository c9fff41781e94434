import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { Finding } from "../../advice/finding.js";
import type { Configuration } from "../../config/configuration.js";
import { ClassKey, Key } from "../../core/config/keys.js";
import { Path } from "../../core/fs/path.js";
import { localPath, qualify } from "../../fs/qualify.js";
import type { Stores } from "../../fs/stores.js";
import { PARTITION_PREFIX_BYTES } from "../../task/on-yarn/protocol.js";
import { cacheUri } from "../cache-list.js";
import { LAUNCHER_FILE, MODULE_FILE, type JobKind } from "../runner.js";
import { CLASSPATH_KEY, LOG4J_KEY, mapReduceClasspath } from "./master-launch.js";

const HADOOP = "org.apache.hadoop.";
const IO = `${HADOOP}streaming.io.`;

/**
 * The keys with which Hadoop Streaming runs a module through the launcher. `command` starts the launcher with
 * the module's bundle as its argument. The module's combine runs inside the mapper, so no combiner is set.
 */
export function moduleSettings(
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

const NODE_KEY = "splitwright.yarn.node";
const TOOLS = "share/hadoop/tools/lib";
const INSTALL_DIRECTORIES = [
  `/opt/hadoop/${TOOLS}`,
  `/usr/local/hadoop/${TOOLS}`,
  "/usr/lib/hadoop-mapreduce",
  "/usr/lib/hadoop",
  "/opt/cloudera/parcels/CDH/lib/hadoop-mapreduce",
  "/usr/hdp/current/hadoop-mapreduce-client",
];

/** Where the workers' own copy is in Apache's layout. Packaged distributions have it on the class path already. */
const WORKER_TOOLS = `$HADOOP_COMMON_HOME/${TOOLS}/*`;

/** Ships the job's log4j file, and sets the keys with which Hadoop Streaming runs a job's commands or its module. */
export async function configureTasks(conf: Configuration, kind: JobKind): Promise<void> {
  const log4j = namedFile(conf, LOG4J_KEY);
  // Every container's directory is on its class path, which is where log4j looks.
  if (log4j !== undefined)
    conf.set(Key.shippedFiles, [...conf.getStrings(Key.shippedFiles), cacheUri(log4j)].join(","));
  if (kind === "java") return;
  if (kind === "module") {
    const command = `"${conf.getTrimmed(NODE_KEY) || "node"}" ${LAUNCHER_FILE} ${MODULE_FILE}`;
    for (const [key, value] of Object.entries(moduleSettings(conf, { command }))) conf.set(key, value);
  }

  const jar = await findStreamingJar(conf);
  if (jar === undefined) conf.set(CLASSPATH_KEY, [...rawClasspath(conf), WORKER_TOOLS].join(","));
  else if (!conf.getTrimmed(Key.jar)) conf.set(Key.jar, String(jar));
  else conf.set(Key.shippedJars, [...conf.getStrings(Key.shippedJars), cacheUri(jar)].join(","));
}

function rawClasspath(conf: Configuration): string[] {
  const raw = conf.getRaw(CLASSPATH_KEY);
  return raw === undefined ? mapReduceClasspath(conf) : [raw];
}

/** Whether Hadoop Streaming can run the job's commands or its module. */
export async function checkTasks(conf: Configuration, kind: JobKind, stores: Stores): Promise<Finding[]> {
  const findings: Finding[] = [];
  const isFile = async (path: Path): Promise<boolean> =>
    (await (await stores.of(path)).status(path))?.isDirectory === false;
  const log4j = namedFile(conf, LOG4J_KEY);
  if (log4j !== undefined && !(await isFile(log4j))) {
    const message = `${log4j}, named by ${LOG4J_KEY}, is no file.`;
    const cure = "Correct that key; a path with no scheme is local.";
    findings.push({ code: "CACHE_FILE_MISSING", severity: "error", message, cure });
  }
  if (kind === "java") return findings;
  const parts = conf.getTrimmedStrings(Key.moduleParts).filter((part) => part !== "partitioner");
  if (kind === "module" && parts.length > 0) {
    findings.push({
      code: "MODULE_PART_NEEDS_LOCAL",
      severity: "error",
      message: `the module has its own ${parts.join(" and ")}, and on YARN, Hadoop's Java classes read and write the data.`,
      cure: "Use --runner local, or name a Java format with -inputformat or -outputformat instead.",
    });
  }
  const jar = await findStreamingJar(conf);
  if (jar === undefined) {
    findings.push({
      code: "STREAMING_JAR_ASSUMED",
      severity: "info",
      message: `this machine has no Hadoop Streaming jar, so tasks will look for the workers' own, as far as ${WORKER_TOOLS}.`,
      cure: `If it is elsewhere, name a local or HDFS copy in ${Key.streamingJar}.`,
    });
  } else if (!(await isFile(jar))) {
    findings.push({
      code: "STREAMING_JAR_MISSING",
      severity: "error",
      message: `the Hadoop Streaming jar ${jar} is no file.`,
      cure: `Correct ${Key.streamingJar}; a path with no scheme is local.`,
    });
  }
  return findings;
}

/** A path with no scheme is on this machine. */
function namedFile(conf: Configuration, key: string): Path | undefined {
  const text = conf.getTrimmed(key);
  if (!text) return undefined;
  return new Path(text).scheme ? qualify(text, conf) : localPath(text);
}

/** The jar named by the setting, or else one of a Hadoop installed on this machine. */
async function findStreamingJar(conf: Configuration): Promise<Path | undefined> {
  const named = namedFile(conf, Key.streamingJar);
  if (named !== undefined) return named;
  const homes = [conf.env.HADOOP_MAPRED_HOME, conf.env.HADOOP_HOME].flatMap((home) =>
    home ? [join(home, TOOLS), home] : [],
  );
  for (const directory of [...homes, ...INSTALL_DIRECTORIES]) {
    const names = await readdir(directory).catch(() => []);
    const jar = names
      .sort()
      .find((name) => /^hadoop-streaming(?!.*-(?:sources|tests|javadoc)\b).*\.jar$/.test(name));
    if (jar !== undefined) return localPath(join(directory, jar));
  }
  return undefined;
}

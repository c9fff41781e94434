import type { Finding } from "../../advice/finding.js";
import type { Configuration } from "../../config/configuration.js";
import type { Stores } from "../../fs/stores.js";
import { hostedSettings } from "../../task/hosted/settings.js";
import { LAUNCHER_FILE, MODULE_FILE, RunnerKey, type JobKind } from "../runner.js";
import { CLASSPATH_KEY, mapReduceClasspath } from "./environment.js";
import { findStreamingJar, STREAMING_JAR_KEY, WORKER_TOOLS } from "./streaming-jar.js";

const NODE_KEY = "splitwright.yarn.node";
const JAR_KEY = "mapreduce.job.jar";
/** Linux starts no program with a variable past 128 KiB, and Streaming exports every key. */
const LONGEST_EXPORT = 30_000;

/** Sets the keys with which Hadoop Streaming runs a job's commands or its module. */
export async function configureTasks(conf: Configuration, kind: JobKind): Promise<void> {
  if (kind === "java") return;
  if (kind === "module") {
    const command = `"${conf.getTrimmed(NODE_KEY) || "node"}" ${LAUNCHER_FILE} ${MODULE_FILE}`;
    for (const [key, value] of Object.entries(hostedSettings(conf, { command }))) conf.set(key, value);
  }
  conf.setIfUnset("stream.jobconf.truncate.limit", LONGEST_EXPORT);

  const jar = await findStreamingJar(conf);
  if (jar === undefined) conf.set(CLASSPATH_KEY, [...rawClasspath(conf), WORKER_TOOLS].join(","));
  else if (!conf.getTrimmed(JAR_KEY)) conf.set(JAR_KEY, String(jar));
  else conf.set("tmpjars", [...conf.getStrings("tmpjars"), encodeURI(String(jar))].join(","));
}

function rawClasspath(conf: Configuration): string[] {
  const raw = conf.getRaw(CLASSPATH_KEY);
  return raw === undefined ? mapReduceClasspath(conf) : [raw];
}

/** Whether Hadoop Streaming can run the job's commands or its module. */
export async function checkTasks(conf: Configuration, kind: JobKind, stores: Stores): Promise<Finding[]> {
  if (kind === "java") return [];
  const findings: Finding[] = [];
  const parts = conf.getTrimmedStrings(RunnerKey.moduleParts).filter((part) => part !== "partitioner");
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
      cure: `If it is elsewhere, name a local or HDFS copy in ${STREAMING_JAR_KEY}.`,
    });
  } else if ((await (await stores.of(jar)).status(jar))?.isDirectory !== false) {
    findings.push({
      code: "STREAMING_JAR_MISSING",
      severity: "error",
      message: `the Hadoop Streaming jar ${jar} is no file.`,
      cure: `Correct ${STREAMING_JAR_KEY}; a path with no scheme is local.`,
    });
  }
  return findings;
}

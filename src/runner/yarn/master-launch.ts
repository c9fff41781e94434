// The command and the environment that start MRAppMaster, as Hadoop's YARNRunner builds them.
// `version` is the cluster's Hadoop version, where it is known.
import { posix } from "node:path";
import type { Finding } from "../../advice/finding.js";
import type { Configuration } from "../../config/configuration.js";
import { Key } from "../../core/config/keys.js";
import { SplitwrightError } from "../../core/support/errors.js";
import { parseCacheUri, readCacheList } from "../cache-list.js";
import { isOlder } from "./application.js";

export const CLASSPATH_KEY = "mapreduce.application.classpath";
export const LOG4J_KEY = "mapreduce.job.log4j-properties-file";
const ADD_OPENS_KEY = "mapreduce.jvm.add-opens-as-default";
const HPROF = "-agentlib:hprof=cpu=samples,heap=sites,force=n,thread=y,verbose=n,file=%s";
/** The keys that add to the environment, with their defaults. */
const ENVIRONMENT_KEYS = [
  ["yarn.app.mapreduce.am.admin.user.env", "LD_LIBRARY_PATH={{HADOOP_COMMON_HOME}}/lib/native"],
  ["yarn.app.mapreduce.am.env", ""],
] as const;
const VARIABLE = /\$([a-z_]\w*)/gi;

const jarsOf = (home: string, part: string): string[] =>
  ["*", "lib/*"].map((jars) => `$HADOOP_${home}_HOME/share/hadoop/${part}/${jars}`);

export function mapReduceClasspath(conf: Configuration): string[] {
  return conf.getTrimmedStrings(CLASSPATH_KEY, jarsOf("MAPRED", "mapreduce"));
}

/** A shell runs this. The keys for options are shell text by design; no other text of the user's gets in. */
export function masterCommand(conf: Configuration, version?: string): string {
  const levelKey = "yarn.app.mapreduce.am.log.level";
  const level = conf.getTrimmed(levelKey, "INFO");
  if (!/^\w+$/.test(level)) {
    throw new SplitwrightError("BAD_CONF_VALUE", `cannot use ${conf.describe(levelKey)}.`, {
      cure: "Write a level such as DEBUG.",
    });
  }
  const logBytes = conf.getLong("yarn.app.mapreduce.am.container.log.limit.kb", 0) * 1024;
  const backups = logBytes > 0 ? conf.getInt("yarn.app.mapreduce.am.container.log.backups", 0) : 0;
  const profiler = conf.get("yarn.app.mapreduce.am.profile.params", HPROF);
  // NodeManagers before 3.4 would leave the marker for the shell to trip over, and 3.5 has no need of it.
  const wantsMarker = version !== undefined && !isOlder(version, "3.4") && isOlder(version, "3.5");
  return [
    "$JAVA_HOME/bin/java",
    "-Djava.io.tmpdir=$PWD/tmp",
    `-Dlog4j.configuration=${log4jName(conf)}`,
    "-Dyarn.app.container.log.dir=<LOG_DIR>",
    `-Dyarn.app.container.log.filesize=${logBytes}`,
    backups > 0 && `-Dyarn.app.container.log.backups=${backups}`,
    `-Dhadoop.root.logger=${level},${backups > 0 ? "CRLA" : "CLA"}`,
    "-Dhadoop.root.logfile=syslog",
    conf.getTrimmed("yarn.app.mapreduce.am.admin-command-opts"),
    conf.getTrimmed(Key.masterCommandOpts),
    conf.getBoolean(ADD_OPENS_KEY, wantsMarker) && "<ADD_OPENS>",
    conf.getBoolean("yarn.app.mapreduce.am.profile", false) &&
      profiler.replace("%s", "<LOG_DIR>/profile.out"),
    "org.apache.hadoop.mapreduce.v2.app.MRAppMaster",
    "1><LOG_DIR>/stdout",
    "2><LOG_DIR>/stderr",
  ]
    .filter(Boolean)
    .join(" ");
}

/** The application master puts the same name, unquoted, into the command of every task. */
function log4jName(conf: Configuration): string {
  const name = posix.basename(conf.getTrimmed(LOG4J_KEY) || "container-log4j.properties");
  if (/^[\w.+=@-]+$/.test(name)) return name;
  throw new SplitwrightError("BAD_CONF_VALUE", `cannot use ${conf.describe(LOG4J_KEY)} in a command line.`, {
    cure: "Give the file a name of letters, digits, dots and dashes.",
  });
}

/** The NodeManager expands the variables that are left in the values. */
export function masterEnvironment(conf: Configuration, version?: string): Map<string, string> {
  const environment = new Map<string, string>();
  const append = (name: string, ...values: string[]): void => {
    environment.set(name, [environment.get(name) ?? [], values].flat().join(":"));
  };

  const jobVariable = conf.getBoolean("mapreduce.job.classloader", false) ? "APP_CLASSPATH" : "CLASSPATH";
  const jobFirst = conf.getBoolean("mapreduce.job.user.classpath.first", false);
  append(jobVariable, "$PWD");
  if (!jobFirst) append("CLASSPATH", ...frameworkClasspath(conf));
  append(jobVariable, "job.jar/*", "job.jar/classes/", "job.jar/lib/*", "$PWD/*", ...cachedClasspath(conf));
  if (jobFirst) append("CLASSPATH", ...frameworkClasspath(conf));
  append("SHELL", conf.get("mapreduce.admin.user.shell", "/bin/bash"));
  append("LD_LIBRARY_PATH", "$PWD");

  for (const [key, fallback] of ENVIRONMENT_KEYS) {
    for (const [name, value] of variablesUnder(conf, key, fallback)) {
      // Hadoop's client empties a variable that it lacks, but it runs on a machine that has Hadoop's.
      const expand = (whole: string, used: string): string =>
        environment.get(used) ?? conf.env[used] ?? whole;
      append(name, value.replace(VARIABLE, expand).replace(/\$\{env\.(\w+)\}/g, "$${$1}"));
    }
  }
  // Before 3.4 the master needs this on Java 17, and nothing supplies it. Java 8 does not read the variable.
  const mayNeedOpening = version === undefined || isOlder(version, "3.4");
  if (mayNeedOpening && !conf.isSetByUser(ADD_OPENS_KEY) && !environment.has("JDK_JAVA_OPTIONS")) {
    environment.set("JDK_JAVA_OPTIONS", "--add-opens=java.base/java.lang=ALL-UNNAMED");
  }
  return environment;
}

/** Names the variables that Hadoop's client would have expanded on its own machine. */
export function checkMasterEnvironment(conf: Configuration): Finding[] {
  const environment = masterEnvironment(conf);
  const left = ENVIRONMENT_KEYS.flatMap(([key, fallback]) => variablesUnder(conf, key, fallback))
    .flatMap(([, value]) => Array.from(value.matchAll(VARIABLE), ([, used]) => used))
    .filter((used) => !environment.has(used) && conf.env[used] === undefined && used !== "PWD");
  if (left.length === 0) return [];
  return [
    {
      code: "VARIABLE_LEFT_TO_WORKERS",
      severity: "info",
      message: `the application master's environment uses $${[...new Set(left)].join(", $")}, which this machine lacks, so the worker's own value counts.`,
      cure: "If yarn.nodemanager.env-whitelist does not pass it on, export the workers' value here.",
    },
  ];
}

/** From `key=A=1,B=2`, and from `key.A=1`, which wins. */
function variablesUnder(conf: Configuration, key: string, fallback: string): [string, string][] {
  const single = new Map<string, string>();
  for (const [name] of conf) {
    if (name.startsWith(`${key}.`)) single.set(name.slice(key.length + 1), conf.get(name, ""));
  }
  const listed = [...conf.get(key, fallback).matchAll(/(?<=^|,)([a-z_]\w*)=([^,]*)/gi)]
    .filter(([, name]) => !single.has(name))
    .map(([, name, value]): [string, string] => [name, value]);
  return [...listed, ...single];
}

function frameworkClasspath(conf: Configuration): string[] {
  const mapReduce = mapReduceClasspath(conf);
  const archive = conf.getTrimmed(Key.frameworkArchive);
  if (!archive) {
    const standard = [
      "$HADOOP_CONF_DIR",
      jarsOf("COMMON", "common"),
      jarsOf("HDFS", "hdfs"),
      jarsOf("YARN", "yarn"),
    ];
    return [...conf.getTrimmedStrings("yarn.application.classpath", standard.flat()), ...mapReduce];
  }
  const link = parseCacheUri(archive).linkName;
  if (mapReduce.some((entry) => entry.includes(link))) return mapReduce;
  throw new SplitwrightError(
    "BAD_CONF_VALUE",
    `${conf.describe(Key.frameworkArchive)} is unpacked as "${link}".`,
    {
      cure: `Name the jars under $PWD/${link} in ${CLASSPATH_KEY}.`,
    },
  );
}

/** Class path entries from the cache that `$PWD/*` misses, because their links are not named like jars. */
function cachedClasspath(conf: Configuration): string[] {
  return ["files", "archives"].flatMap((kind) => {
    const cached = readCacheList(conf, `mapreduce.job.cache.${kind}`);
    return conf
      .getStrings(`mapreduce.job.classpath.${kind}`)
      .map((path) => {
        const entry = cached.find(({ location }) => location.endsWith(path));
        return entry === undefined ? path.slice(path.lastIndexOf("/") + 1) : entry.linkName;
      })
      .filter((link) => !link.toLowerCase().endsWith(".jar"))
      .map((link) => `$PWD/${link}`);
  });
}

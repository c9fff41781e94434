import type { Configuration } from "../../config/configuration.js";
import { SplitwrightError } from "../../support/errors.js";
import { parseCacheUri, readCacheList } from "../cache-list.js";

export const CLASSPATH_KEY = "mapreduce.application.classpath";
const FRAMEWORK_KEY = "mapreduce.application.framework.path";

const jarsOf = (home: string, part: string): string[] =>
  ["*", "lib/*"].map((jars) => `$HADOOP_${home}_HOME/share/hadoop/${part}/${jars}`);

export function mapReduceClasspath(conf: Configuration): string[] {
  return conf.getTrimmedStrings(CLASSPATH_KEY, jarsOf("MAPRED", "mapreduce"));
}

/** The application master's environment, as YARNRunner builds it. The NodeManager expands the variables. */
export function masterEnvironment(conf: Configuration): Map<string, string> {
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

  for (const [key, fallback] of [
    ["yarn.app.mapreduce.am.admin.user.env", "LD_LIBRARY_PATH={{HADOOP_COMMON_HOME}}/lib/native"],
    ["yarn.app.mapreduce.am.env", ""],
  ]) {
    for (const [name, value] of variablesUnder(conf, key, fallback)) {
      append(
        name,
        value.replace(/\$([a-z_]\w*)/gi, (_, used) => environment.get(used) ?? conf.env[used] ?? ""),
      );
    }
  }
  return environment;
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
  const archive = conf.getTrimmed(FRAMEWORK_KEY);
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
  throw new SplitwrightError("BAD_CONF_VALUE", `${conf.describe(FRAMEWORK_KEY)} is unpacked as "${link}".`, {
    cure: `Name the jars under $PWD/${link} in ${CLASSPATH_KEY}.`,
  });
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

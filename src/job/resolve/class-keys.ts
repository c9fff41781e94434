import type { Finding } from "../../advice/finding.js";
import type { Configuration } from "../../config/configuration.js";
import { ClassKey, Key, type ClassRole } from "../../core/config/keys.js";
import { plannerNamed } from "../../core/plan/planners/planner-list.js";
import type { HadoopApi } from "../../core/plan/split-plan.js";
import type { JobDefinition } from "../definition.js";
import { apiByPackage, apiOfClass } from "../java/class-path.js";
import { jobError } from "../job-findings.js";
import type { ModuleShape } from "../module/inspect-module.js";
import type { JobJars } from "./locate-shipped.js";

const HADOOP = "org.apache.hadoop.";
const APIS = ["mapred", "mapreduce"] as const;

/** Hadoop's own classes that may be named without their package: that of the old API, then that of the new. */
const PACKAGES = new Map([
  ["TextOutputFormat", ["mapred", "mapreduce.lib.output"]],
  ["SequenceFileOutputFormat", ["mapred", "mapreduce.lib.output"]],
  ["SequenceFileAsBinaryOutputFormat", ["mapred", "mapreduce.lib.output"]],
  ["BinaryPartitioner", ["mapred.lib", "mapreduce.lib.partition"]],
  ["NullOutputFormat", ["mapred.lib", "mapreduce.lib.output"]],
  ["LazyOutputFormat", ["mapred.lib", "mapreduce.lib.output"]],
  ["HashPartitioner", ["mapred.lib", "mapreduce.lib.partition"]],
  ["KeyFieldBasedPartitioner", ["mapred.lib", "mapreduce.lib.partition"]],
]);

/** Sets the keys of every class but the input format, and says which API the tasks use. */
export function configureClasses(conf: Configuration, definition: JobDefinition, api: HadoopApi): Finding[] {
  const keys = ClassKey[api];
  for (const role of ["mapper", "combiner", "reducer", "partitioner", "outputFormat"] as const) {
    const name = definition.classes[role];
    if (name !== undefined) conf.set(keys[role], fullName(name, api));
  }
  conf.setIfUnset(keys.outputFormat, fullName("TextOutputFormat", api));
  if (definition.lazyOutput) {
    conf.set(Key.lazyOutputFormat, conf.get(keys.outputFormat, ""));
    conf.set(keys.outputFormat, fullName("LazyOutputFormat", api));
  }
  conf.set(Key.newMapApi, api === "mapreduce").set(Key.newReduceApi, api === "mapreduce");

  const other = api === "mapred" ? "mapreduce" : "mapred";
  return (Object.keys(keys) as ClassRole[]).flatMap((role) => {
    if (conf.get(ClassKey[other][role]) !== undefined) {
      const message = `${conf.describe(ClassKey[other][role])} is incompatible with the ${api} API, which this job uses.`;
      return jobError("API_MISMATCH", message, `Name a class of that API in ${keys[role]} instead.`);
    }
    const name = conf.getTrimmed(keys[role], "");
    // The old API's partitioners extend those of the new, and input formats have a check of their own.
    const isExempt = role === "inputFormat" || (role === "partitioner" && api === "mapreduce");
    if (isExempt || apiByPackage(name) !== other) return [];
    const message = `${name} belongs to the ${other} API, and this job uses the ${api} API.`;
    return jobError("API_MISMATCH", message, `Use its namesake under ${HADOOP}${api}.`);
  });
}

/** Which API a Java job's classes are written for. The new one, if nothing tells. */
export async function javaApi(
  definition: JobDefinition,
  conf: Configuration,
  jars: JobJars,
): Promise<HadoopApi> {
  if (definition.api !== undefined) return definition.api;
  for (const api of APIS) {
    if ((conf.getRaw(ClassKey[api].mapper) ?? conf.getRaw(ClassKey[api].reducer)) !== undefined) return api;
  }
  const localJars = [jars.jobJar ?? [], jars.libJars].flat().filter(({ scheme }) => scheme === "file");
  const { mapper, reducer, inputFormat } = definition.classes;
  for (const name of [mapper, reducer, inputFormat].filter((name) => name !== undefined)) {
    let api = apiByPackage(name);
    for (const jar of localJars) api ??= await apiOfClass(jar.pathname, name);
    if (api !== undefined) return api;
  }
  return plannerNamed(definition.planner)?.api ?? "mapreduce";
}

/** False for an output format that may write no files, unless the job names a directory anyway. */
export function needsOutputDirectory(conf: Configuration, api: HadoopApi, shape?: ModuleShape): boolean {
  if (conf.get(Key.outputDir) !== undefined) return true;
  if (shape?.parts.includes("outputFormat")) return false;
  const format = conf.getTrimmed(ClassKey[api].outputFormat, "");
  return format.startsWith(HADOOP) && !/\.(?:Null|DB)OutputFormat$/.test(format);
}

function fullName(name: string, api: HadoopApi): string {
  const packages = PACKAGES.get(name);
  return packages === undefined ? name : `${HADOOP}${packages[api === "mapred" ? 0 : 1]}.${name}`;
}

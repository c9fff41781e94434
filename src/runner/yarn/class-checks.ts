import type { Finding } from "../../advice/finding.js";
import type { Configuration } from "../../config/configuration.js";
import { collectBytes } from "../../fs/contents.js";
import { SplitwrightError } from "../../support/errors.js";
import { formatBytes } from "../../support/format.js";
import type { JobJars, RunnerContext } from "../runner.js";
import { ClassPath, MAX_JAR_BYTES } from "./jar.js";

/** Tasks make an instance of each of these, and the first three must suit the job's API. */
const STAGE_KEY = /^(?:mapreduce\.job\.(?:map|combine|reduce)|mapred\.(?:mapper|combiner|reducer))\.class$/;
const HELPER_KEY =
  /^(?:mapreduce\.job\.(?:partitioner|inputformat|outputformat|output\.(?:key|group)\.comparator)|mapred\.(?:partitioner|input\.format|output\.format|output\.committer))\.class$/;
/** These need only exist: a job that never reads a type back never constructs it. */
const TYPE_KEY = /^mapreduce\.(?:job|map)\.output\.(?:key|value)\.class$/;

/** Checks each class of the user's that the job names, by reading its class file. */
export async function checkClasses(
  conf: Configuration,
  jars: JobJars,
  context: RunnerContext,
): Promise<Finding[]> {
  const named = Array.from(conf, ([key]) => key)
    .filter((key) => [STAGE_KEY, HELPER_KEY, TYPE_KEY].some((pattern) => pattern.test(key)))
    .map((key) => ({ key, name: conf.getTrimmed(key, "") }))
    .filter(({ name }) => !/^(?:org\.apache\.hadoop\.|java\.|$)/.test(name));
  if (named.length === 0) return [];
  const unchecked = (why: string): Finding => ({
    code: "CLASS_UNCHECKED",
    severity: "warning",
    message: `cannot check ${[...new Set(named.map(({ name }) => name))].join(", ")}: ${why}.`,
    cure: "Make sure that every worker has the classes, or ship them with --jar or -libjars.",
  });
  const paths = [jars.jobJar ?? [], jars.libJars].flat();
  if (paths.length === 0) return [unchecked("the job has no jar")];

  const classPath = new ClassPath();
  try {
    let room = MAX_JAR_BYTES;
    for (const path of paths) {
      const { signal } = context.observer;
      const fileSystem = await context.stores.of(path);
      const status = await fileSystem.status(path, signal);
      if (status === undefined || status.isDirectory) return [unchecked(`${path} is no file`)];
      if ((room -= status.length) < 0) return [unchecked(`the jars hold over ${formatBytes(MAX_JAR_BYTES)}`)];
      await classPath.add(
        await collectBytes(fileSystem.read(path, { signal })),
        String(path),
        path === jars.jobJar,
      );
    }
    const findings = await Promise.all(named.map(({ key, name }) => checkClass(key, name, classPath, jars)));
    return findings.filter((finding) => finding !== undefined);
  } catch (error) {
    if (!(error instanceof SplitwrightError)) throw error;
    return [
      { code: "JAR_UNREADABLE", severity: "error", message: error.message, cure: "Check it with `jar -tf`." },
    ];
  }
}

async function checkClass(
  key: string,
  name: string,
  classPath: ClassPath,
  jars: JobJars,
): Promise<Finding | undefined> {
  const found = await classPath.find(name);
  if (found === undefined) {
    const simple = (full: string): string | undefined =>
      full
        .replace(/\.class$/, "")
        .split(/[.$/]/)
        .at(-1)
        ?.toLowerCase();
    const namesake = classPath.names.find((other) => simple(other) === simple(name));
    return {
      code: "CLASS_NOT_FOUND",
      // Without a job jar, the user has said that the job's own classes are on the cluster.
      severity: jars.jobJar !== undefined || namesake !== undefined ? "error" : "warning",
      message: `${name}, named by ${key}, is in none of the job's jars.`,
      cure: namesake ? `Did you mean ${namesake}?` : "Check its spelling, or add its jar with -libjars.",
      ...(namesake && { settings: { [key]: namesake } }),
    };
  }
  if (found.name !== name) {
    const message = `the file of ${name} holds the class ${found.name}.`;
    return {
      code: "CLASS_NOT_FOUND",
      severity: "error",
      message,
      cure: "Pack the jar from the root of the packages.",
    };
  }
  if (TYPE_KEY.test(key)) return undefined;
  if (found.isAbstract || !found.hasDefaultConstructor) {
    const isNested = !found.isAbstract && name.includes("$");
    return {
      code: "CLASS_NOT_CONSTRUCTIBLE",
      severity: "error",
      message: `${name}, named by ${key}, ${found.isAbstract ? "is abstract" : "has no constructor without arguments"}.`,
      cure: `Tasks must be able to construct it. ${isNested ? "A nested class must be static." : "Name another class, or change this one."}`,
    };
  }
  const api = STAGE_KEY.test(key) ? await classPath.apiOf(name) : undefined;
  if (api === undefined || key.startsWith(`${api}.`)) return undefined;
  return {
    code: "API_MISMATCH",
    severity: "error",
    message: `${name} is written for the ${api} API, but ${key} takes a class of the other one.`,
    cure: `Add --api ${api}, and use classes of that API alone.`,
  };
}

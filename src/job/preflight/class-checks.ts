// Whether each class that a job names exists, can be constructed, and is of the kind that its key wants.
import type { Finding } from "../../advice/finding.js";
import type { Configuration } from "../../config/configuration.js";
import { ClassKey, Key } from "../../core/config/keys.js";
import { collectBytes } from "../../fs/contents.js";
import { BUNDLED_CODECS } from "../../core/records/codec-suffixes.js";
import type { RunnerContext } from "../../runner/runner.js";
import { formatBytes } from "../../core/support/format.js";
import { ClassPath, MAX_JAR_BYTES } from "../java/class-path.js";
import {
  HADOOP,
  MAPPERS,
  OUTPUTS,
  PARTITIONERS,
  REDUCERS,
  simpleName,
  stockName,
  type StageTypes,
} from "../java/stock-classes.js";
import { errorFinding, failsOnHadoop, jobError, jobWarning } from "../job-findings.js";
import type { JobJars } from "../resolve/locate-shipped.js";
import type { ResolvedJob } from "../resolve/resolve-job.js";
import { checkTypes } from "./type-checks.js";

/** Tasks make an instance of each of these, and the first three must suit the job's API. */
const STAGE_KEY = /^(?:mapreduce\.job\.(?:map|combine|reduce)|mapred\.(?:mapper|combiner|reducer))\.class$/;
const HELPER_KEY =
  /^(?:mapreduce\.job\.(?:partitioner|inputformat|outputformat|output\.(?:key|group)\.comparator)|mapred\.(?:partitioner|input\.format|output\.format|output\.committer))\.class$/;
/** These need only exist: a job that never reads a type back never constructs it. */
const TYPE_KEY = /^mapreduce\.(?:job|map)\.output\.(?:key|value)\.class$/;

/** Packages that every cluster has. Others below org.apache.hadoop, such as the examples', come in jars. */
const ON_EVERY_CLUSTER = /^(?:org\.apache\.hadoop\.(?:mapred|mapreduce|streaming|typedbytes|io)\.|java\.|$)/;
/** A declared type that no record's class can be a subclass of. */
const EXACT_TYPE =
  /^org\.apache\.hadoop\.io\.(?:Text|(?:Null|Boolean|Bytes?|Short|V?Int|V?Long|Float|Double)Writable)$/;

const KINDS = [
  { roles: ["mapper"], kind: "mapper", names: [...MAPPERS.keys()] },
  { roles: ["combiner", "reducer"], kind: "reducer", names: [...REDUCERS.keys()] },
  { roles: ["partitioner"], kind: "partitioner", names: PARTITIONERS },
  { roles: ["outputFormat"], kind: "output format", names: OUTPUTS },
] as const;

const CODEC_KEYS = [
  [Key.compress, Key.compressCodec],
  ["mapreduce.map.output.compress", "mapreduce.map.output.compress.codec"],
] as const;

export async function checkClasses(job: ResolvedJob, context: RunnerContext): Promise<Finding[]> {
  const findings = [...missingMapper(job), ...unknownCodecs(job), ...unknownTypes(job)];
  // The local runner refuses every class that it does not imitate.
  if (!job.runner.traits.runsJava) return [...findings, ...checkTypes(job, new Map())];
  const own = await checkOwnClasses(job.conf, job.shipped.jars, context);
  return [...findings, ...wrongKinds(job), ...own.findings, ...checkTypes(job, own.stages)];
}

function* missingMapper({ kind, api, conf, shipped }: ResolvedJob): Generator<Finding> {
  const { jobJar } = shipped.jars;
  if (kind !== "java" || jobJar === undefined || conf.get(ClassKey[api].mapper) !== undefined) return;
  yield jobWarning(
    "NO_MAPPER",
    `no mapper is named, so maps copy their input: the main method of ${jobJar.name} never runs.`,
    "Give what it would set as options, such as --mapper-class and --reducer-class.",
  );
}

function* unknownCodecs({ conf, runner }: ResolvedJob): Generator<Finding> {
  const hasReducers = conf.getInt(Key.reduces, 1) > 0;
  for (const [switchKey, key] of hasReducers ? CODEC_KEYS : CODEC_KEYS.slice(0, 1)) {
    const name = conf.get(key);
    if (name === undefined || !conf.getBoolean(switchKey, false)) continue;
    if (BUNDLED_CODECS.some(({ className }) => className === name)) continue;
    // The local runner refuses an output codec that it lacks in its own words.
    if (key === Key.compressCodec && !runner.traits.runsJava) continue;
    const gist = simpleName(name)
      .trim()
      .toLowerCase()
      .replace(/codec$/, "");
    const meant = BUNDLED_CODECS.find((codec) => codec.name === gist)?.className;
    if (meant !== undefined && (!name.includes(".") || name.trim().startsWith(HADOOP))) {
      const message = `Hadoop has no class named ${conf.describe(key)}.`;
      yield failsOnHadoop(runner.traits, "CLASS_NOT_FOUND", message, "Spell it whole:", { [key]: meant });
    } else {
      const message = `${conf.describe(key)} is not one of Hadoop's own codecs.`;
      yield jobWarning("CLASS_UNCHECKED", message, "Check its spelling, and that every worker has it.");
    }
  }
}

/** Our own options add the package to a name such as Text, and -D does not. */
function* unknownTypes({ conf, runner }: ResolvedJob): Generator<Finding> {
  for (const [key] of conf) {
    const meant = TYPE_KEY.test(key) ? `${HADOOP}io.${conf.getTrimmed(key)}` : "";
    if (!EXACT_TYPE.test(meant)) continue;
    const message = `Hadoop has no class named ${conf.describe(key)}.`;
    yield failsOnHadoop(runner.traits, "CLASS_NOT_FOUND", message, "Spell it whole:", { [key]: meant });
  }
}

function* wrongKinds({ api, conf }: ResolvedJob): Generator<Finding> {
  for (const { roles, kind, names } of KINDS) {
    const keys = roles.flatMap((role) => [
      ClassKey[api][role],
      ...(role === "outputFormat" ? [Key.lazyOutputFormat] : []),
    ]);
    for (const key of keys) {
      const name = stockName(conf, key);
      if (!/^(?:mapred|mapreduce|streaming)\./.test(name) || names.includes(name)) continue;
      const cure = `Hadoop's own are ${names
        .filter((known) => known.startsWith(`${api}.`))
        .map(simpleName)
        .join(", ")}.`;
      // A user's own class may lie in one of Hadoop's packages.
      yield KINDS.some((other) => other.names.includes(name))
        ? jobError("CLASS_WRONG_KIND", `${HADOOP}${name}, named by ${key}, is no ${kind}.`, cure)
        : jobWarning("CLASS_NOT_FOUND", `Hadoop has no ${kind} ${HADOOP}${name}, which ${key} names.`, cure);
    }
  }
}

/** Checks each class of the user's that the job names, by reading its class file. */
async function checkOwnClasses(
  conf: Configuration,
  jars: JobJars,
  context: RunnerContext,
): Promise<{ findings: Finding[]; stages: Map<string, StageTypes> }> {
  const stages = new Map<string, StageTypes>();
  const named = Array.from(conf, ([key]) => key)
    .filter((key) => [STAGE_KEY, HELPER_KEY, TYPE_KEY].some((pattern) => pattern.test(key)))
    .map((key) => ({ key, name: conf.getTrimmed(key, "") }))
    .filter(({ name }) => !ON_EVERY_CLUSTER.test(name) && !EXACT_TYPE.test(`${HADOOP}io.${name}`));
  if (named.length === 0) return { findings: [], stages };
  const unchecked = (why: string): { findings: Finding[]; stages: typeof stages } => {
    const message = `cannot check ${[...new Set(named.map(({ name }) => name))].join(", ")}: ${why}.`;
    const cure = "Make sure that every worker has the classes, or ship them with --jar or -libjars.";
    return { findings: [jobWarning("CLASS_UNCHECKED", message, cure)], stages };
  };
  const paths = [jars.jobJar ?? [], jars.libJars].flat();
  if (paths.length === 0) return unchecked("the job has no jar");

  const classPath = new ClassPath();
  try {
    let room = MAX_JAR_BYTES;
    for (const path of paths) {
      const { signal } = context.observer;
      const fileSystem = await context.stores.of(path);
      const status = await fileSystem.status(path, signal);
      if (status === undefined || status.isDirectory) return unchecked(`${path} is no file`);
      if ((room -= status.length) < 0) return unchecked(`the jars hold over ${formatBytes(MAX_JAR_BYTES)}`);
      await classPath.add(
        await collectBytes(fileSystem.read(path, { signal })),
        String(path),
        path === jars.jobJar,
      );
    }
    const findings = await Promise.all(named.map(({ key, name }) => checkClass(key, name, classPath, jars)));
    for (const { name } of named.filter(({ key }) => STAGE_KEY.test(key))) {
      const declared = (await classPath.find(name))?.stageTypes?.map((type) =>
        EXACT_TYPE.test(type) ? type : undefined,
      );
      if (declared)
        stages.set(name, { takes: [declared[0], declared[1]], gives: () => [declared[2], declared[3]] });
    }
    return { findings: findings.filter((finding) => finding !== undefined), stages };
  } catch (error) {
    return { findings: [errorFinding("JAR_UNREADABLE", error, "Check it with `jar -tf`.")], stages };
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
    // Without a job jar, the user has said that the job's own classes are on the cluster. So may Apache's be.
    const folder = name.slice(0, name.lastIndexOf(".") + 1);
    const belongsInJar = name.startsWith(HADOOP)
      ? classPath.names.some((other) => other.startsWith(folder))
      : jars.jobJar !== undefined || namesake !== undefined;
    return {
      code: "CLASS_NOT_FOUND",
      severity: belongsInJar ? "error" : "warning",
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
  if (!STAGE_KEY.test(key)) return undefined;
  const kind = /\.map(?:per)?\.class$/.test(key) ? "Mapper" : "Reducer";
  const ancestors = await classPath.foreignAncestors(name);
  // A class from elsewhere, such as one of Hadoop's own mappers, may be of the right kind.
  const isKnown = (type: string): boolean =>
    /^java\.|^org\.apache\.hadoop\.(?:conf\.|util\.Tool$|mapred\.MapReduceBase$|mapred(?:uce)?\.(?:Mapper|Reducer)$)/.test(
      type,
    );
  if (ancestors.every((type) => isKnown(type) && !type.endsWith(`.${kind}`))) {
    const nested = classPath.names.filter((other) => other.startsWith(`${name}$`) && !/\$\d+$/.test(other));
    const cure = `Name a class that derives from Hadoop's ${kind}.${nested.length > 0 ? ` Nested in this one: ${nested.join(", ")}.` : ""}`;
    return jobError("CLASS_WRONG_KIND", `${name}, named by ${key}, is no ${kind}.`, cure);
  }
  const api = await classPath.apiOf(name);
  if (api === undefined || key.startsWith(`${api}.`)) return undefined;
  return {
    code: "API_MISMATCH",
    severity: "error",
    message: `${name} is written for the ${api} API, but ${key} takes a class of the other one.`,
    cure: `Add --api ${api}, and use classes of that API alone.`,
  };
}

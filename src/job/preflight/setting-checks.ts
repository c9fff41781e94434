import type { Finding } from "../../advice/finding.js";
import type { Configuration } from "../../config/configuration.js";
import { ClassKey, Key } from "../../core/config/keys.js";
import { parseBytes } from "../../core/config/values.js";
import type { RunnerTraits } from "../../runner/runner.js";
import { printable } from "../../core/support/format.js";
import { skippedKeyOptions } from "../../task/streaming/key-fields.js";
import { curable, errorFinding, failsOnHadoop, jobError, jobWarning } from "../job-findings.js";
import type { ResolvedJob } from "../resolve/resolve-job.js";

const MIB = 2 ** 20;
/** Hadoop's default for mapreduce.job.heap.memory-mb.ratio, and its default container. */
const HEAP_SHARE = 0.8;
const CONTAINER_MB = 1024;

const SINGLE_SHUFFLE_KEY = "mapreduce.reduce.shuffle.memory.limit.percent";
const MERGE_KEY = "mapreduce.reduce.shuffle.merge.percent";
const SHUFFLE_DEFAULTS: Readonly<Record<string, number>> = { [SINGLE_SHUFFLE_KEY]: 0.25, [MERGE_KEY]: 0.66 };

/** How Hadoop reads a number, and which ones it takes. */
interface NumberRule {
  readonly read: "getInt" | "getLong" | "getFloat";
  readonly allows?: (value: number) => boolean;
  readonly range?: string;
}

const WHOLE: NumberRule = { read: "getInt" };
const POSITIVE: NumberRule = { read: "getInt", allows: (value) => value > 0, range: "1 or more" };
const SHARE: NumberRule = {
  read: "getFloat",
  allows: (value) => value >= 0 && value <= 1,
  range: "a share from 0 to 1",
};
const SOME_SHARE: NumberRule = {
  ...SHARE,
  allows: (value) => value > 0 && value <= 1,
  range: "a share above 0, and 1 at most",
};

const TASK_NUMBERS: Readonly<Record<string, NumberRule>> = {
  [Key.taskTimeout]: { read: "getLong" },
  [Key.committerVersion]: {
    read: "getInt",
    allows: (value) => value === 1 || value === 2,
    range: "1 or 2",
  },
  "io.file.buffer.size": POSITIVE,
  "mapreduce.map.maxattempts": WHOLE,
  "mapreduce.reduce.maxattempts": WHOLE,
  [Key.countersMax]: WHOLE,
  "mapreduce.job.reduce.slowstart.completedmaps": { read: "getFloat" },
  "stream.num.map.output.key.fields": WHOLE,
  "stream.num.reduce.output.key.fields": WHOLE,
  [Key.streamJobConfTruncateLimit]: WHOLE,
  "stream.joindelay.milli": { read: "getLong" },
};

/** Read only by a job that has reducers. */
const SHUFFLE_NUMBERS: Readonly<Record<string, NumberRule>> = {
  [Key.sortMegabytes]: {
    read: "getInt",
    allows: (value) => value > 0 && value < 2048,
    range: "1 to 2047",
  },
  [Key.sortFactor]: { read: "getInt", allows: (value) => value > 1, range: "2 or more" },
  "mapreduce.map.sort.spill.percent": SOME_SHARE,
  "mapreduce.map.combine.minspills": WHOLE,
  "mapreduce.reduce.shuffle.parallelcopies": POSITIVE,
  "mapreduce.reduce.shuffle.input.buffer.percent": SOME_SHARE,
  "mapreduce.reduce.input.buffer.percent": SHARE,
  [SINGLE_SHUFFLE_KEY]: SHARE,
  [MERGE_KEY]: { read: "getFloat" },
};

/** Checks the settings that every runner reads. */
export async function checkSettings(job: ResolvedJob): Promise<Finding[]> {
  const { kind, conf, runner } = job;
  const findings: Finding[] = [];
  // Streaming and modules hand every key to their tasks, so a cycle of variables in any of them stops the job.
  for (const [key] of conf) {
    try {
      if (kind !== "java" || key === Key.jobName) conf.get(key);
    } catch (error) {
      return [errorFinding("BAD_SETTING", error, "Every value that tasks get must expand.")];
    }
  }
  if (conf.getInt(Key.reduces, 1) < 0) {
    findings.push(jobError("BAD_SETTING", `${conf.describe(Key.reduces)} is negative.`, "Write 0 or more."));
  }
  const refusedHere = runner.traits.runsHere && kind !== "java" ? await runner.check(conf, kind) : [];
  return [...findings, ...refusedByHadoop(job, refusedHere), ...skippedByHadoop(job), ...plainSpills(job)];
}

function* skippedByHadoop({ conf }: ResolvedJob): Generator<Finding> {
  for (const key of ["keypartitioner", "keycomparator"].map(
    (name) => `mapreduce.partition.${name}.options`,
  )) {
    const skipped = skippedKeyOptions(conf.get(key, ""));
    if (skipped.length === 0) continue;
    const message = `${conf.describe(key)} has words that are no key options, and are skipped, as on Hadoop: ${printable(skipped.join(" "))}.`;
    yield jobWarning(
      "KEY_OPTION_IGNORED",
      message,
      "Write -n, -r, -nr or -kF[.C][nr][,F[.C][nr]], such as -k2,2nr.",
    );
  }
}

function* plainSpills({ conf, runner }: ResolvedJob): Generator<Finding> {
  const key = "mapreduce.job.encrypted-intermediate-data";
  if (!runner.traits.runsHere || conf.getInt(Key.reduces, 1) === 0 || !conf.getBoolean(key, false)) return;
  const message = `${conf.describe(key)} asks for encrypted spill files, which the local runner cannot write.`;
  yield jobError(
    "SETTING_NOT_HONOURED",
    message,
    "Use --runner yarn, or accept plain files on this machine.",
    {
      [key]: "false",
    },
  );
}

/** Hadoop takes any value at submission, and its tasks throw on a bad one. `said` are the local runner's own errors. */
function* refusedByHadoop(
  { conf, runner: { traits } }: ResolvedJob,
  said: readonly Finding[],
): Generator<Finding> {
  const hasReducers = conf.getInt(Key.reduces, 1) > 0;
  const refusal = (message: string, cure: string): Finding =>
    failsOnHadoop(traits, "BAD_SETTING", message, cure);
  for (const [key, { read, allows, range }] of Object.entries({
    ...TASK_NUMBERS,
    ...(hasReducers && SHUFFLE_NUMBERS),
  })) {
    if (!conf.isSetByUser(key) || said.some(({ message }) => message.includes(`${key}=`))) continue;
    try {
      const value = conf[read](key, 0);
      if (allows?.(value) !== false) continue;
      yield refusal(`Hadoop's tasks refuse ${conf.describe(key)}.`, `Write ${range}.`);
    } catch (error) {
      const { problem, cure } = curable(error);
      // The local runner's tasks read many of these numbers too.
      yield jobError("BAD_SETTING", `the job's tasks ${problem}`, cure ?? "Write a number.");
    }
  }
  const type = conf.get(Key.compressType, "RECORD");
  const writesSequences = [
    ClassKey.mapred.outputFormat,
    ClassKey.mapreduce.outputFormat,
    Key.lazyOutputFormat,
  ].some((key) => /(?:Sequence|Map)File\w*OutputFormat$/.test(conf.getTrimmed(key, "")));
  if (writesSequences && conf.getBoolean(Key.compress, false) && !/^(?:NONE|RECORD|BLOCK)$/.test(type))
    yield refusal(
      `Hadoop's tasks refuse ${conf.describe(Key.compressType)}.`,
      "Write NONE, RECORD or BLOCK, in capitals.",
    );

  if (!hasReducers) return;
  const [single, merge] = [SINGLE_SHUFFLE_KEY, MERGE_KEY].map((key) =>
    Number(conf.getTrimmed(key) ?? SHUFFLE_DEFAULTS[key]),
  );
  if (single >= merge && single <= 1) {
    const message = `Hadoop's reducers refuse ${conf.describe(SINGLE_SHUFFLE_KEY)} unless it is below ${conf.describe(MERGE_KEY)}.`;
    yield refusal(message, "Leave both at their defaults, 0.25 and 0.66.");
  }
}

/** Checks each JVM's heap against its container, and a map's sort buffer against its heap. */
export function checkMemory({ conf, runner: { traits } }: ResolvedJob): Finding[] {
  try {
    return memoryFindings(conf, traits);
  } catch (error) {
    const { code, message, cure } = errorFinding("BAD_SETTING", error, "Write a number.");
    return [failsOnHadoop(traits, code, message, cure)];
  }
}

function memoryFindings(conf: Configuration, traits: RunnerTraits): Finding[] {
  const reduces = conf.getInt(Key.reduces, 1) > 0;
  const optionsKey = (phase: string): string =>
    conf.get(`mapreduce.${phase}.java.opts`) === undefined
      ? "mapred.child.java.opts"
      : `mapreduce.${phase}.java.opts`;
  const findings = (reduces ? ["map", "reduce"] : ["map"]).flatMap((phase) =>
    checkHeap(conf, optionsKey(phase), `mapreduce.${phase}.memory.mb`, (...finding) =>
      failsOnHadoop(traits, ...finding),
    ),
  );
  // An ApplicationMaster seldom fills its heap, so small clusters get by with this.
  findings.push(...checkHeap(conf, Key.masterCommandOpts, Key.masterResourceMb, jobWarning));

  const container = conf.getInt("mapreduce.map.memory.mb", -1);
  const share = conf.getFloat("mapreduce.job.heap.memory-mb.ratio", HEAP_SHARE);
  const heap =
    heapMb(conf, optionsKey("map")) ?? Math.ceil((container > 0 ? container : CONTAINER_MB) * share);
  if (reduces && traits.hasContainers && conf.getInt(Key.sortMegabytes, 100) >= heap) {
    const message = `${conf.describe(Key.sortMegabytes)} does not fit into a map's heap of ${heap} MB.`;
    const settings = { [Key.sortMegabytes]: String(Math.max(Math.floor(heap * 0.4), 1)) };
    findings.push(
      jobError("SORT_BUFFER_EXCEEDS_HEAP", message, "Shrink the buffer, or give maps more memory.", settings),
    );
  }
  return findings;
}

function checkHeap(
  conf: Configuration,
  optionsKey: string,
  containerKey: string,
  report: typeof jobError,
): Finding[] {
  const heap = heapMb(conf, optionsKey);
  const container = conf.getInt(containerKey, -1);
  if (heap === undefined || container <= 0 || heap <= container) return [];
  const message = `${optionsKey} allows a heap of ${heap} MB, and ${containerKey} a container of ${container} MB. YARN kills a container that outgrows its size.`;
  const cure = `Lower -Xmx to ${Math.floor(container * HEAP_SHARE)}m, or enlarge the container.`;
  return [
    report("HEAP_EXCEEDS_CONTAINER", message, cure, { [containerKey]: String(Math.ceil(heap / HEAP_SHARE)) }),
  ];
}

/** The JVM obeys the last -Xmx. */
function heapMb(conf: Configuration, optionsKey: string): number | undefined {
  const size = [...conf.get(optionsKey, "").matchAll(/(?:^|\s)-Xmx(\S+)/g)].at(-1)?.[1];
  const bytes = size === undefined ? undefined : parseBytes(size);
  return bytes === undefined ? undefined : Math.ceil(Number(bytes) / MIB);
}

import type { Finding } from "../../advice/finding.js";
import type { Configuration } from "../../config/configuration.js";
import { parseBytes } from "../../config/values.js";
import type { RunnerTraits } from "../../runner/runner.js";
import { TaskKey } from "../../task/keys.js";
import { errorFinding, failsOnHadoop, jobError, jobWarning } from "../job-findings.js";
import { JobKey } from "../job-keys.js";
import type { ResolvedJob } from "../resolve/resolve-job.js";

const MIB = 2 ** 20;
/** Hadoop's default for mapreduce.job.heap.memory-mb.ratio, and its default container. */
const HEAP_SHARE = 0.8;
const CONTAINER_MB = 1024;

/** Checks the settings that every runner reads. */
export function checkSettings({ kind, conf }: ResolvedJob): Finding[] {
  const findings: Finding[] = [];
  // Streaming and modules hand every key to their tasks, so a cycle of variables in any of them stops the job.
  for (const [key] of conf) {
    try {
      if (kind !== "java" || key === JobKey.name) conf.get(key);
    } catch (error) {
      return [errorFinding("BAD_SETTING", error, "Every value that tasks get must expand.")];
    }
  }
  if (conf.getInt(TaskKey.reduces, 1) < 0) {
    findings.push(
      jobError("BAD_SETTING", `${conf.describe(TaskKey.reduces)} is negative.`, "Write 0 or more."),
    );
  }
  return findings;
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
  const reduces = conf.getInt(TaskKey.reduces, 1) > 0;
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
  findings.push(
    ...checkHeap(conf, "yarn.app.mapreduce.am.command-opts", "yarn.app.mapreduce.am.resource.mb", jobWarning),
  );

  const container = conf.getInt("mapreduce.map.memory.mb", -1);
  const share = conf.getFloat("mapreduce.job.heap.memory-mb.ratio", HEAP_SHARE);
  const heap =
    heapMb(conf, optionsKey("map")) ?? Math.ceil((container > 0 ? container : CONTAINER_MB) * share);
  if (reduces && traits.hasContainers && conf.getInt(TaskKey.sortMegabytes, 100) >= heap) {
    const message = `${conf.describe(TaskKey.sortMegabytes)} does not fit into a map's heap of ${heap} MB.`;
    const settings = { [TaskKey.sortMegabytes]: String(Math.max(Math.floor(heap * 0.4), 1)) };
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

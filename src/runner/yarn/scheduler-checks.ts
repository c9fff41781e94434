import type { Finding } from "../../advice/finding.js";
import type { Configuration } from "../../config/configuration.js";
import type { Queue, Resources } from "./resource-manager.js";
import { masterResources, queueOf } from "./submission.js";
import { listOf } from "./web-services.js";

const QUEUE_KEY = "mapreduce.job.queuename";

interface PlacedQueue {
  readonly path: string;
  readonly queue: Queue;
}

/** Whether the scheduler will take the job, and can give it containers. `nodeSizes` are in megabytes. */
export function checkScheduling(
  conf: Configuration,
  scheduler: Queue,
  nodeSizes: readonly number[],
): Finding[] {
  // The other schedulers make a queue on demand, or have just one.
  const queues = scheduler.type === "capacityScheduler" ? queuesUnder(scheduler, "root") : [];
  const name = queueOf(conf);
  const matches = queues.filter(({ path, queue }) => path === name || queue.queueName === name);
  const findings = queues.length > 0 ? checkQueue(conf, matches, queues) : [];
  if (nodeSizes.length === 0) {
    findings.push({
      code: "NO_NODES",
      severity: "warning",
      message: "the cluster has no healthy NodeManager, so the job would wait.",
      cure: "See `yarn node -list -all`. A node whose disk is over 90% full counts as unhealthy.",
    });
  }
  const { memory = Infinity, vCores = Infinity } = matches[0]?.queue.maximumAllocation ?? {};
  const largestNode = nodeSizes.reduce((a, b) => Math.max(a, b), 0) || Infinity;
  return [...findings, ...checkContainers(conf, { memory: Math.min(memory, largestNode), vCores })];
}

function queuesUnder(queue: Queue, path: string): PlacedQueue[] {
  const children = listOf(queue.queues?.queue);
  return [{ path, queue }, ...children.flatMap((child) => queuesUnder(child, `${path}.${child.queueName}`))];
}

function checkQueue(conf: Configuration, matches: PlacedQueue[], queues: PlacedQueue[]): Finding[] {
  const isLeaf = ({ queue }: PlacedQueue): boolean => listOf(queue.queues?.queue).length === 0;
  const open = queues.filter((placed) => isLeaf(placed) && placed.queue.state === "RUNNING");
  const choices =
    open
      .slice(0, 10)
      .map(({ path }) => path)
      .join(", ") + (open.length > 10 ? ", ..." : "");
  const cure =
    open.length > 0 ? `Name an open queue with --queue: ${choices}.` : "Ask for a queue to be opened.";
  const name = queueOf(conf);
  if (matches.length === 1 && isLeaf(matches[0])) {
    if (open.includes(matches[0])) return [];
    return [
      { code: "QUEUE_STOPPED", severity: "error", message: `the queue "${name}" takes no new jobs.`, cure },
    ];
  }
  // Placement rules may send a job that names no queue anywhere, and may make the queue that one names.
  const makesQueues = ({ queue }: PlacedQueue): boolean =>
    queue.autoCreateChildQueueEnabled === true || (queue.autoCreationEligibility ?? "off") !== "off";
  const mayBePlaced = !conf.isSetByUser(QUEUE_KEY) || (matches.length === 0 && queues.some(makesQueues));
  const fault =
    ["does not exist", "only holds other queues"][matches.length] ?? "is the name of several queues";
  return [
    {
      code: "QUEUE_UNKNOWN",
      severity: mayBePlaced ? "warning" : "error",
      message: `the queue "${name}" ${fault}.`,
      cure,
    },
  ];
}

function checkContainers(conf: Configuration, limit: Resources): Finding[] {
  const master = masterResources(conf);
  const phases = conf.getInt("mapreduce.job.reduces", 1) > 0 ? ["map", "reduce"] : ["map"];
  const taskNeed = (key: string, fallback: number): [string, number] => {
    const asked = conf.getInt(key, -1);
    return [key, asked > 0 ? asked : fallback];
  };
  const needs = [
    ["yarn.app.mapreduce.am.resource.mb", master.memory, limit.memory, "MB"],
    ["yarn.app.mapreduce.am.resource.cpu-vcores", master.vCores, limit.vCores, "cores"],
    ...phases.flatMap((phase) => [
      [...taskNeed(`mapreduce.${phase}.memory.mb`, 1024), limit.memory, "MB"] as const,
      [...taskNeed(`mapreduce.${phase}.cpu.vcores`, 1), limit.vCores, "cores"] as const,
    ]),
  ] as const;
  return needs
    .filter(([, asked, most]) => asked > most)
    .map(([key, asked, most, unit]) => ({
      code: "CONTAINER_TOO_LARGE",
      severity: "error",
      message: `${key} asks for ${asked} ${unit}, and the largest container that the job can get has ${most}.`,
      cure: "Ask for less, and lower any -Xmx to match.",
      settings: { [key]: String(most) },
    }));
}

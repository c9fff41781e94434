// Whether the scheduler will take a job, and can give it containers. Placement rules may move any job to
// another queue, and no API shows them. So what holds only for the queue that the job names is a warning.
import type { Finding } from "../../advice/finding.js";
import type { Configuration } from "../../config/configuration.js";
import { Key } from "../../core/config/keys.js";
import type { Resources } from "./application.js";
import type { CapacityQueue, FairQueue, Scheduler } from "./rest-route.js";
import { masterNeeds, queueOf, taskNeeds } from "./submission.js";
import { listOf } from "./web-services.js";

const UNLIMITED: Resources = { memory: Infinity, vCores: Infinity };
const UNLESS_PLACED = "The job is rejected unless a placement rule finds it a queue.";

/** A queue of either scheduler. */
interface Queue {
  readonly path: string;
  /** What a job may call it, besides its path. */
  readonly shortName: string;
  readonly isLeaf: boolean;
  readonly isOpen: boolean;
  /** The largest container that it grants. */
  readonly limit: Resources;
}

/** `nodeSizes` are in megabytes. Either may be unknown. */
export function checkScheduling(conf: Configuration, scheduler?: Scheduler, nodeSizes?: number[]): Finding[] {
  const isFair = scheduler?.rootQueue !== undefined;
  const queues = queuesOf(scheduler);
  const name = queueOf(conf);
  const matches = queues.filter(({ path, shortName }) => path === name || shortName === name);
  const findings = queues.length > 0 ? checkQueue(name, matches, queues, isFair) : [];
  if (nodeSizes?.length === 0) {
    findings.push({
      code: "NO_NODES",
      severity: "warning",
      message: "the cluster has no healthy NodeManager, so the job would wait.",
      cure: "See `yarn node -list -all`. A node whose disk is over 90% full counts as unhealthy.",
    });
  }
  // The fair scheduler caps its queues at the cluster's present size, so a cluster without nodes shows zero.
  const largest = (sizes: number[]): number => sizes.reduce((a, b) => Math.max(a, b), 0) || Infinity;
  const inAnyQueue = (kind: keyof Resources): number => largest(queues.map(({ limit }) => limit[kind]));
  const anywhere = {
    memory: Math.min(inAnyQueue("memory"), largest(nodeSizes ?? [])),
    vCores: inAnyQueue("vCores"),
  };
  return [...findings, ...checkContainers(conf, anywhere, matches.length === 1 ? matches[0] : undefined)];
}

/** None for the FIFO scheduler, which has no queues to choose from. */
function queuesOf(scheduler?: Scheduler): Queue[] {
  if (scheduler?.rootQueue !== undefined) return fairQueues(scheduler.rootQueue);
  return scheduler?.type === "capacityScheduler" ? capacityQueues(scheduler, "root") : [];
}

function capacityQueues(queue: CapacityQueue, path: string): Queue[] {
  const children = listOf(queue.queues?.queue);
  const { queueName: shortName = "", state, maximumAllocation: limit = UNLIMITED } = queue;
  const below = children.flatMap((child) => capacityQueues(child, `${path}.${child.queueName}`));
  const isLeaf = children.length === 0;
  // Only a leaf grants containers.
  const granted = isLeaf ? limit : { memory: 0, vCores: 0 };
  return [{ path, shortName, isLeaf, isOpen: state === "RUNNING", limit: granted }, ...below];
}

function fairQueues({ type, queueName: path, maxResources = UNLIMITED, childQueues }: FairQueue): Queue[] {
  const isLeaf = type === "fairSchedulerLeafQueueInfo";
  const own = { path, shortName: path.replace(/^root\./, ""), isLeaf, isOpen: true, limit: maxResources };
  return [own, ...listOf(childQueues?.queue).flatMap(fairQueues)];
}

function checkQueue(name: string, matches: Queue[], queues: Queue[], isFair: boolean): Finding[] {
  const open = queues.filter(({ isLeaf, isOpen }) => isLeaf && isOpen).map(({ path }) => path);
  const choices = open.slice(0, 10).join(", ") + (open.length > 10 ? ", ..." : "");
  const cure =
    open.length > 0 ? `Name an open queue with --queue: ${choices}.` : "Ask for a queue to be opened.";
  if (matches.length === 1 && matches[0].isLeaf) {
    if (matches[0].isOpen) return [];
    const message = `the queue "${name}" takes no new jobs. ${UNLESS_PLACED}`;
    return [{ code: "QUEUE_STOPPED", severity: "warning", message, cure }];
  }
  if (isFair && matches.length === 0) {
    // To the fair scheduler, "default" means that no queue is named.
    if (name === "default") return [];
    const message = `the queue "${name}" does not exist now. The fair scheduler will make it, or place the job by its rules.`;
    return [{ code: "QUEUE_UNKNOWN", severity: "info", message, cure }];
  }
  const fault =
    ["does not exist", "only holds other queues"][matches.length] ?? "is the name of several queues";
  const message = `the queue "${name}" ${fault}. ${UNLESS_PLACED}`;
  return [{ code: "QUEUE_UNKNOWN", severity: "warning", message, cure }];
}

function checkContainers(conf: Configuration, anywhere: Resources, queue?: Queue): Finding[] {
  const containers = [masterNeeds(conf), taskNeeds(conf, "map")];
  if (conf.getInt(Key.reduces, 1) > 0) containers.push(taskNeeds(conf, "reduce"));
  return containers.flatMap((needs) =>
    (["memory", "vCores"] as const).flatMap((kind): Finding[] => {
      const { key, amount } = needs[kind];
      const most = Math.min(anywhere[kind], queue?.limit[kind] || Infinity);
      if (amount <= most) return [];
      const fitsNowhere = amount > anywhere[kind];
      const where = fitsNowhere ? "the job can get" : `the queue ${queue?.path} grants`;
      const has = fitsNowhere ? anywhere[kind] : most;
      return [
        {
          code: "CONTAINER_TOO_LARGE",
          severity: fitsNowhere ? "error" : "warning",
          message: `${key} asks for ${amount} ${kind === "memory" ? "MB" : "cores"}, and the largest container that ${where} has ${has}.`,
          cure: "Ask for less, and lower any -Xmx to match.",
          settings: { [key]: String(most) },
        },
      ];
    }),
  );
}

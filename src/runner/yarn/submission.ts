// What Hadoop's YARNRunner would ask of the ResourceManager for a staged job.
import { randomBytes } from "node:crypto";
import { Configuration } from "../../config/configuration.js";
import { Key } from "../../core/config/keys.js";
import { Path } from "../../core/fs/path.js";
import { qualify } from "../../fs/qualify.js";
import type { Stores } from "../../fs/stores.js";
import { SplitwrightError } from "../../core/support/errors.js";
import { readCacheList } from "../cache-list.js";
import type { StagedJob } from "../runner.js";
import {
  applicationIdOf,
  type CustomResource,
  type LocalResource,
  type RequestedPlace,
  type Submission,
} from "./application.js";
import type { JobTokens } from "./job-tokens.js";
import { masterCommand, masterEnvironment } from "./master-launch.js";

const RESOURCE_PREFIX = "yarn.app.mapreduce.am.resource.";
const LOCALITY_KEY = "mapreduce.job.am.strict-locality";
const RENEWAL_KEY = "mapreduce.job.send-token-conf";
const PRIORITIES = ["DEFAULT", "VERY_LOW", "LOW", "NORMAL", "HIGH", "VERY_HIGH"];
/** YARN's units of size, in bytes. */
const UNITS = new Map([
  ...["k", "M", "G", "T", "P"].map((unit, index) => [unit, 1000 ** (index + 1)] as const),
  ...["Ki", "Mi", "Gi", "Ti", "Pi"].map((unit, index) => [unit, 1024 ** (index + 1)] as const),
]);

/** An amount that a job asks for, and the key that it does so with. */
export interface Need {
  readonly key: string;
  readonly amount: number;
}

/** `version` is the cluster's Hadoop version, where it is known. */
export async function submissionOf(
  job: StagedJob,
  stores: Stores,
  version?: string,
  tokens?: JobTokens,
): Promise<Submission> {
  const { conf } = job;
  const { memory, vCores } = masterNeeds(conf);
  return {
    id: applicationIdOf(job.id),
    name: conf.get(Key.jobName, "N/A"),
    queue: queueOf(conf),
    priority: priorityOf(conf),
    maxAttempts: maxAttemptsOf(conf),
    tags: conf.getTrimmedStrings("mapreduce.job.tags"),
    nodeLabel: conf.getTrimmed("mapreduce.job.node-label-expression"),
    reservation: reservationOf(conf),
    acls: {
      VIEW_APP: conf.get("mapreduce.job.acl-view-job", " "),
      MODIFY_APP: conf.get("mapreduce.job.acl-modify-job", " "),
    },
    tokens: tokens?.tokens ?? new Map(),
    cancelTokensWhenComplete: tokens?.cancelWhenComplete ?? true,
    renewalSettings: renewalSettingsOf(conf),
    secrets: new Map([["MapReduceShuffleToken", randomBytes(8)], ...(tokens?.secrets ?? [])]),
    master: {
      resources: { memory: memory.amount, vCores: vCores.amount },
      customResources: customResourcesOf(conf),
      places: placesOf(conf),
      nodeLabel: conf.getTrimmed("mapreduce.job.am.node-label-expression") || undefined,
      files: await masterFiles(job, stores),
      environment: masterEnvironment(conf, version),
      command: masterCommand(conf, version),
    },
  };
}

/** Refuses a setting that `submissionOf` would refuse, which is better heard of before the upload. */
export function refuseBadSettings(conf: Configuration): void {
  const readers = [masterCommand, masterEnvironment, masterNeeds, customResourcesOf, placesOf];
  for (const read of [...readers, priorityOf, reservationOf, renewalSettingsOf]) read(conf);
}

/** A key of the job's for which the REST API has no field. */
export function keyThatNeedsRpc(conf: Configuration): string | undefined {
  const custom = customResourcesOf(conf).map(({ name }) => RESOURCE_PREFIX + name);
  return [LOCALITY_KEY, RENEWAL_KEY, ...custom].find((key) => conf.getTrimmed(key));
}

export function queueOf(conf: Configuration): string {
  return conf.getTrimmed(Key.queue) || "default";
}

/** Left out, REST would take -1, and so rank the job below every other. */
function priorityOf(conf: Configuration): number {
  const key = "mapreduce.job.priority";
  const text = conf.getTrimmed(key) || "DEFAULT";
  const priority = /^\d{1,9}$/.test(text) ? Number(text) : PRIORITIES.indexOf(text.toUpperCase());
  if (priority >= 0) return priority;
  throw badValue(conf, key, `Write a whole number or one of ${PRIORITIES.join(", ")}.`);
}

/** The key for encrypted spills dies with the first master, so a second could not read them. */
function maxAttemptsOf(conf: Configuration): number {
  if (conf.getBoolean("mapreduce.job.encrypted-intermediate-data", false)) return 1;
  return conf.getInt("mapreduce.am.max-attempts", 2);
}

function reservationOf(conf: Configuration): string | undefined {
  const key = "mapreduce.job.reservation.id";
  const text = conf.getTrimmed(key) || undefined;
  if (text === undefined || /^reservation_\d+_\d+$/.test(text)) return text;
  throw badValue(conf, key, "An id looks like reservation_1700000000000_0001.");
}

function renewalSettingsOf(conf: Configuration): Uint8Array | undefined {
  const source = conf.get(RENEWAL_KEY);
  if (!source) return undefined;
  let pattern: RegExp;
  try {
    pattern = new RegExp(`^(?:${source})$`);
  } catch {
    throw badValue(conf, RENEWAL_KEY, "Write a regular expression that matches whole keys.");
  }
  const chosen = new Configuration({ loadDefaults: false });
  for (const [key, value] of conf) if (pattern.test(key)) chosen.set(key, value);
  return chosen.toWritable();
}

/** The application master's memory in mebibytes, and its cores. */
export function masterNeeds(conf: Configuration): { memory: Need; vCores: Need } {
  return {
    memory: memoryNeed(conf, RESOURCE_PREFIX, Key.masterResourceMb, 1536),
    vCores: coresNeed(conf, RESOURCE_PREFIX, "yarn.app.mapreduce.am.resource.cpu-vcores"),
  };
}

/** The same for each task of a phase. */
export function taskNeeds(conf: Configuration, phase: "map" | "reduce"): { memory: Need; vCores: Need } {
  const prefix = `mapreduce.${phase}.resource.`;
  return {
    memory: memoryNeed(conf, prefix, `mapreduce.${phase}.memory.mb`, 1024),
    vCores: coresNeed(conf, prefix, `mapreduce.${phase}.cpu.vcores`),
  };
}

/** Hadoop 3's keys, `memory-mb` or `memory` after `prefix`, take a unit and win over the older key. */
function memoryNeed(conf: Configuration, prefix: string, olderKey: string, fallback: number): Need {
  const [key, rival] = [`${prefix}memory-mb`, `${prefix}memory`].filter((name) => conf.getTrimmed(name));
  if (key === undefined) return plainNeed(conf, olderKey, fallback);
  if (rival !== undefined) throw badValue(conf, rival, `Set either it or ${key}.`);
  const { value, units } = quantityOf(conf, key);
  return { key, amount: Math.floor((value * (UNITS.get(units) ?? 2 ** 20)) / 2 ** 20) };
}

function coresNeed(conf: Configuration, prefix: string, olderKey: string): Need {
  const key = `${prefix}vcores`;
  if (!conf.getTrimmed(key)) return plainNeed(conf, olderKey, 1);
  const { value, units } = quantityOf(conf, key);
  return { key, amount: value * (UNITS.get(units) ?? 1) };
}

function plainNeed(conf: Configuration, key: string, fallback: number): Need {
  const amount = conf.getInt(key, -1);
  return { key, amount: amount > 0 ? amount : fallback };
}

function customResourcesOf(conf: Configuration): CustomResource[] {
  return Array.from(conf, ([key]) => key)
    .filter((key) => key.startsWith(RESOURCE_PREFIX))
    .map((key) => key.slice(RESOURCE_PREFIX.length))
    .filter((name) => /^(?!(?:mb|memory|memory-mb|vcores|cpu-vcores)$)(?:yarn\.io\/)?[^.]+$/.test(name))
    .map((name) => ({ name, ...quantityOf(conf, RESOURCE_PREFIX + name) }));
}

function quantityOf(conf: Configuration, key: string): { value: number; units: string } {
  const [, digits, units] = /^(\d{1,15}) ?([a-z]*)$/i.exec(conf.getTrimmed(key, "")) ?? [];
  if (digits !== undefined && (units === "" || UNITS.has(units))) return { value: Number(digits), units };
  throw badValue(conf, key, `Write a whole number, with no unit or one of ${[...UNITS.keys()].join(", ")}.`);
}

/** YARN grants a node only if its rack and `*` are asked for too, and those must then be closed to others. */
function placesOf(conf: Configuration): RequestedPlace[] {
  const isOpen = new Map([["*", true]]);
  for (const item of conf.getTrimmedStrings(LOCALITY_KEY)) {
    const [whole, lone, rack = "/default-rack", node = lone] =
      /^(?:([^/]+)|(\/[^/]+)(?:\/([^/]+))?)$/.exec(item) ?? [];
    if (whole === undefined) throw badValue(conf, LOCALITY_KEY, "Write each as NODE, /RACK or /RACK/NODE.");
    isOpen.set("*", false).set(rack, node === undefined && (isOpen.get(rack) ?? true));
    if (node !== undefined) isOpen.set(node, true);
  }
  return Array.from(isOpen, ([name, relaxLocality]) => ({ name, relaxLocality }));
}

function badValue(conf: Configuration, key: string, cure: string): SplitwrightError {
  return new SplitwrightError("BAD_CONF_VALUE", `cannot use ${conf.describe(key)}.`, { cure });
}

/** A NodeManager fetches these by its own site files, which may lack the job's mount tables. */
async function masterFiles(job: StagedJob, stores: Stores): Promise<Map<string, LocalResource>> {
  const files = new Map<string, LocalResource>();
  for (const [link, file] of [...(await stagedFiles(job, stores)), ...cachedFiles(job.conf)])
    files.set(link, { ...file, path: await stores.targetOf(file.path) });
  return files;
}

async function stagedFiles(
  { conf, directory }: StagedJob,
  stores: Stores,
): Promise<[string, LocalResource][]> {
  const describe = async (path: Path): Promise<LocalResource> => {
    // A NodeManager refuses a file whose time differs from the one submitted.
    const status = await (await stores.of(path)).status(path);
    if (status === undefined) {
      throw new SplitwrightError("NOT_FOUND", `${path} has vanished since it was staged.`, {
        cure: "Submit the job again.",
      });
    }
    const { length: size, modificationTime: timestamp } = status;
    return { path, type: "FILE", visibility: "APPLICATION", size, timestamp };
  };
  const files = await Promise.all(
    ["job.xml", "jobSubmitDir/job.split", "jobSubmitDir/job.splitmetainfo"].map(
      async (link): Promise<[string, LocalResource]> => [
        link,
        await describe(directory.child(link.replace("jobSubmitDir/", ""))),
      ],
    ),
  );
  const jar = conf.getTrimmed(Key.jar);
  if (!jar) return files;
  const pattern = conf.get("mapreduce.job.jar.unpack.pattern", "(?:classes/|lib/).*");
  return [...files, ["job.jar", { ...(await describe(qualify(jar, conf))), type: "PATTERN", pattern }]];
}

function cachedFiles(conf: Configuration): [string, LocalResource][] {
  return (["archives", "files"] as const).flatMap((kind) => {
    const [sizes, times, publics] = [".filesizes", ".timestamps", ".visibilities"].map((list) =>
      conf.getStrings(`mapreduce.job.cache.${kind}${list}`),
    );
    return readCacheList(conf, `mapreduce.job.cache.${kind}`).map(
      ({ location, linkName }, index): [string, LocalResource] => [
        linkName,
        {
          path: new Path(location.replace(/\/\*$/, "")),
          type: kind === "files" ? "FILE" : "ARCHIVE",
          visibility: publics[index] === "true" ? "PUBLIC" : "PRIVATE",
          size: Number(sizes[index]),
          timestamp: Number(times[index]),
        },
      ],
    );
  });
}

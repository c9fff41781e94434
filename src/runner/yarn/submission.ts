import { randomBytes } from "node:crypto";
import type { Configuration } from "../../config/configuration.js";
import type { Path } from "../../fs/path.js";
import { qualify } from "../../fs/qualify.js";
import type { Stores } from "../../fs/stores.js";
import { SplitwrightError } from "../../support/errors.js";
import { readCacheList } from "../cache-list.js";
import type { StagedJob } from "../runner.js";
import { masterEnvironment } from "./master-environment.js";
import type { Resources } from "./resource-manager.js";

const MASTER = "yarn.app.mapreduce.am";
const PRIORITIES = ["DEFAULT", "VERY_LOW", "LOW", "NORMAL", "HIGH", "VERY_HIGH"];

interface LocalResource {
  readonly resource: string;
  readonly type: "FILE" | "ARCHIVE" | "PATTERN";
  readonly visibility: "APPLICATION" | "PRIVATE" | "PUBLIC";
  readonly size: number;
  readonly timestamp: number;
}

/** The body of a POST to /ws/v1/cluster/apps. */
export type Submission = Readonly<Record<string, unknown>>;

export function applicationIdOf(jobId: string): string {
  return jobId.replace("job_", "application_");
}

/** What Hadoop's YARNRunner would ask of the ResourceManager for this job. */
export async function submissionOf(job: StagedJob, stores: Stores): Promise<Submission> {
  const { conf } = job;
  const resources = new Map([...(await stagedResources(job, stores)), ...cacheResources(conf)]);
  return {
    "application-id": applicationIdOf(job.id),
    "application-name": conf.get("mapreduce.job.name", "N/A"),
    "application-type": "MAPREDUCE",
    "application-tags": { tag: conf.getTrimmedStrings("mapreduce.job.tags") },
    queue: queueOf(conf),
    priority: priorityOf(conf),
    "max-app-attempts": conf.getInt("mapreduce.am.max-attempts", 2),
    "app-node-label-expression": conf.getTrimmed("mapreduce.job.node-label-expression"),
    "am-container-node-label-expression": conf.getTrimmed("mapreduce.job.am.node-label-expression"),
    "reservation-id": conf.getTrimmed("mapreduce.job.reservation.id"),
    resource: masterResources(conf),
    "am-container-spec": {
      "local-resources": entries(resources),
      environment: entries(masterEnvironment(conf)),
      commands: { command: masterCommand(conf) },
      credentials: { secrets: entries([["MapReduceShuffleToken", randomBytes(8).toString("base64")]]) },
      "application-acls": entries([
        ["VIEW_APP", conf.get("mapreduce.job.acl-view-job", " ")],
        ["MODIFY_APP", conf.get("mapreduce.job.acl-modify-job", " ")],
      ]),
    },
  };
}

export function queueOf(conf: Configuration): string {
  return conf.getTrimmed("mapreduce.job.queuename") || "default";
}

export function masterResources(conf: Configuration): Resources {
  return {
    memory: conf.getInt(`${MASTER}.resource.mb`, 1536),
    vCores: conf.getInt(`${MASTER}.resource.cpu-vcores`, 1),
  };
}

/** Left out, REST would take -1, and so rank the job below every other. */
export function priorityOf(conf: Configuration): number {
  const key = "mapreduce.job.priority";
  const text = conf.getTrimmed(key) || "DEFAULT";
  const priority = /^\d{1,9}$/.test(text) ? Number(text) : PRIORITIES.indexOf(text.toUpperCase());
  if (priority >= 0) return priority;
  throw new SplitwrightError("BAD_CONF_VALUE", `cannot use ${conf.describe(key)}.`, {
    cure: `Write a whole number or one of ${PRIORITIES.join(", ")}.`,
  });
}

/** A shell runs this. The two command-opts keys are shell text by design; nothing else of the user's gets in. */
export function masterCommand(conf: Configuration): string {
  const levelKey = `${MASTER}.log.level`;
  const level = conf.getTrimmed(levelKey, "INFO");
  if (!/^\w+$/.test(level)) {
    throw new SplitwrightError("BAD_CONF_VALUE", `cannot use ${conf.describe(levelKey)}.`, {
      cure: "Write a level such as DEBUG.",
    });
  }
  const logBytes = conf.getLong(`${MASTER}.container.log.limit.kb`, 0) * 1024;
  const backups = logBytes > 0 ? conf.getInt(`${MASTER}.container.log.backups`, 0) : 0;
  return [
    "$JAVA_HOME/bin/java",
    "-Djava.io.tmpdir=$PWD/tmp",
    "-Dlog4j.configuration=container-log4j.properties",
    "-Dyarn.app.container.log.dir=<LOG_DIR>",
    `-Dyarn.app.container.log.filesize=${logBytes}`,
    backups > 0 && `-Dyarn.app.container.log.backups=${backups}`,
    `-Dhadoop.root.logger=${level},${backups > 0 ? "CRLA" : "CLA"}`,
    "-Dhadoop.root.logfile=syslog",
    conf.getTrimmed(`${MASTER}.admin-command-opts`),
    conf.getTrimmed(`${MASTER}.command-opts`),
    conf.getBoolean("mapreduce.jvm.add-opens-as-default", true) && "<ADD_OPENS>",
    "org.apache.hadoop.mapreduce.v2.app.MRAppMaster",
    "1><LOG_DIR>/stdout",
    "2><LOG_DIR>/stderr",
  ]
    .filter(Boolean)
    .join(" ");
}

function stagedResources({ conf, directory }: StagedJob, stores: Stores): Promise<[string, LocalResource][]> {
  const files: [link: string, path: Path][] = [
    ["job.xml", directory.child("job.xml")],
    ["jobSubmitDir/job.split", directory.child("job.split")],
    ["jobSubmitDir/job.splitmetainfo", directory.child("job.splitmetainfo")],
  ];
  const jar = conf.getTrimmed("mapreduce.job.jar");
  if (jar) files.push(["job.jar", qualify(jar, conf)]);
  return Promise.all(
    files.map(async ([link, path]): Promise<[string, LocalResource]> => {
      // A NodeManager refuses a file whose time differs from the one submitted.
      const status = await (await stores.of(path)).status(path);
      if (status === undefined) {
        throw new SplitwrightError("NOT_FOUND", `${path} has vanished since it was staged.`, {
          cure: "Submit the job again.",
        });
      }
      const resource = String(path.withPathname(path.pathname.split("/").map(encodeURIComponent).join("/")));
      const type = link === "job.jar" ? "PATTERN" : "FILE";
      return [
        link,
        {
          resource,
          type,
          visibility: "APPLICATION",
          size: status.length,
          timestamp: status.modificationTime,
        },
      ];
    }),
  );
}

function cacheResources(conf: Configuration): [string, LocalResource][] {
  return (["archives", "files"] as const).flatMap((kind) => {
    const [sizes, times, publics] = [".filesizes", ".timestamps", ".visibilities"].map((list) =>
      conf.getStrings(`mapreduce.job.cache.${kind}${list}`),
    );
    return readCacheList(conf, `mapreduce.job.cache.${kind}`).map(
      ({ uri, linkName }, index): [string, LocalResource] => [
        linkName,
        {
          resource: uri.replace(/\/(?:\*|%2A)$/i, ""),
          type: kind === "files" ? "FILE" : "ARCHIVE",
          visibility: publics[index] === "true" ? "PUBLIC" : "PRIVATE",
          size: Number(sizes[index]),
          timestamp: Number(times[index]),
        },
      ],
    );
  });
}

function entries<T>(map: Iterable<readonly [string, T]>): { entry: { key: string; value: T }[] } {
  return { entry: Array.from(map, ([key, value]) => ({ key, value })) };
}

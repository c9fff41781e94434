import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { javaHome } from "./cluster.js";
import { hadoopHome, LIGHT_JVM, packJar, spawnServer, streamingJar } from "./java.js";
import { addresses, freePort, type Settings } from "./site-files.js";

export interface SmallClusterOptions {
  /** Such as "3.3.6"; the usual Hadoop by default. */
  release?: string;
  /** False starts HDFS alone. */
  yarn?: boolean;
  /** False leaves the NodeManager to `startWorker`. */
  worker?: boolean;
  /** What the daemons know and clients do not, by file name. `root` is the cluster's own directory. */
  serverFiles?: (root: string) => Record<string, Settings | string>;
}

export interface SmallCluster {
  /** The site files that a user would be given. */
  confDir: string;
  /** The daemons' own, with `serverFiles`. */
  serverConfDir: string;
  logFile: string;
  startWorker(): Promise<void>;
  stop(): Promise<void>;
}

const YARN_SERVER = "org.apache.hadoop.yarn.server";

/** One of each daemon of a Hadoop release, on loopback and with no high availability. */
export async function startSmallCluster(options: SmallClusterOptions): Promise<SmallCluster> {
  const { release, yarn = true, worker = true, serverFiles } = options;
  const root = fs.mkdtempSync(join(tmpdir(), "splitwright-cluster-"));
  const [confDir, serverConfDir, logFile] = ["conf", "server-conf", "cluster.log"].map((name) =>
    join(root, name),
  );
  // HDFS binds where it is told to. Only YARN needs the agent, which cannot run beside the ASM of Hadoop 2.
  const manifest = "Premain-Class: splitwright.LoopbackAgent\nCan-Retransform-Classes: true\n";
  const agent = yarn
    ? [`-javaagent:${packJar(join(root, "loopback.jar"), "splitwright/LoopbackAgent", manifest)}`]
    : [];
  const sites = await smallSiteFiles(join(root, "data"), agent);
  writeFiles(confDir, sites);
  const own = { "capacity-scheduler.xml": ONE_QUEUE, ...serverFiles?.(root) };
  writeFiles(serverConfDir, sites, own);

  const homes = ["COMMON", "HDFS", "YARN", "MAPRED"].map((part) => [
    `HADOOP_${part}_HOME`,
    hadoopHome(release),
  ]);
  const env = { ...Object.fromEntries(homes), HADOOP_CONF_DIR: serverConfDir, JAVA_HOME: javaHome() };
  const jvmFlags = [
    ...LIGHT_JVM,
    "-Xmx1g",
    ...agent,
    `-Djava.io.tmpdir=${root}`,
    "-Dhadoop.root.logger=WARN",
    // The JAXB of Hadoop 2 would define classes in a way that Java 17 forbids.
    "-Dcom.sun.xml.bind.v2.bytecode.ClassTailor.noOptimize=true",
  ];
  const endings: (() => Promise<unknown>)[] = [];
  const stop = async () => {
    await Promise.all(endings.map((end) => end()));
    fs.rmSync(root, { recursive: true, force: true, maxRetries: 3 });
  };
  const start = async (mainClass: string, ...args: string[]) => {
    const child = spawnServer(mainClass, args, logFile, {
      release,
      confDir: serverConfDir,
      cwd: root,
      jvmFlags,
      env,
    });
    const ended = once(child, "close");
    endings.push(() => (child.stdin.destroy(), ended));
    for await (const line of createInterface({ input: child.stdout })) {
      if (line === "ready") return void child.stdout.resume();
    }
    await ended;
    throw new Error(`Hadoop ${release} did not start:\n${fs.readFileSync(logFile, "utf8").slice(-6000)}`);
  };
  const startWorker = () => start("splitwright.Daemon", `${YARN_SERVER}.nodemanager.NodeManager`);

  try {
    await Promise.all([
      start("splitwright.SmallHdfs"),
      yarn && start("splitwright.Daemon", `${YARN_SERVER}.resourcemanager.ResourceManager`),
    ]);
    await Promise.all([
      yarn && start("splitwright.Daemon", "org.apache.hadoop.mapreduce.v2.hs.JobHistoryServer"),
      yarn && worker && startWorker(),
    ]);
  } catch (error) {
    await stop();
    throw error;
  }
  return { confDir, serverConfDir, logFile, startWorker, stop };
}

const ONE_QUEUE = {
  "yarn.scheduler.capacity.root.queues": "default",
  "yarn.scheduler.capacity.root.default.capacity": 100,
};

/** A text is a whole file. Settings for one file add up. */
function writeFiles(directory: string, ...layers: Record<string, Settings | string>[]): void {
  fs.mkdirSync(directory);
  for (const name of new Set(layers.flatMap(Object.keys))) {
    const parts = layers.map((layer) => layer[name] ?? {});
    const properties = Object.entries(Object.assign({}, ...parts)).map(
      ([key, value]) => `  <property><name>${key}</name><value>${value}</value></property>\n`,
    );
    const whole = parts.find((part) => typeof part === "string");
    fs.writeFileSync(
      join(directory, name),
      whole ?? `<configuration>\n${properties.join("")}</configuration>\n`,
    );
  }
}

async function smallSiteFiles(dataDir: string, agent: string[]): Promise<Record<string, Settings>> {
  const history = await addresses(
    ["address", "webapp.address", "admin.address"].map((name) => `mapreduce.jobhistory.${name}`),
  );
  return {
    "core-site.xml": { "fs.defaultFS": `hdfs://localhost:${await freePort()}`, "hadoop.tmp.dir": dataDir },
    "hdfs-site.xml": {
      ...(await addresses([
        "dfs.namenode.http-address",
        ...["address", "http.address", "ipc.address"].map((name) => `dfs.datanode.${name}`),
      ])),
      "dfs.datanode.hostname": "localhost",
      "dfs.replication": 1,
      "dfs.namenode.fs-limits.min-block-size": 0,
      "dfs.namenode.safemode.extension": 0,
      "dfs.client.block.write.locateFollowingBlock.initial.delay.ms": 20,
      "dfs.client.block.write.locateFollowingBlock.retries": 12,
    },
    "yarn-site.xml": {
      ...(await addresses([
        ...["", "scheduler.", "resource-tracker.", "admin.", "webapp."].map(
          (service) => `yarn.resourcemanager.${service}address`,
        ),
        ...["", "localizer.", "webapp."].map((service) => `yarn.nodemanager.${service}address`),
      ])),
      "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": 250,
      "yarn.scheduler.minimum-allocation-mb": 256,
      "yarn.nodemanager.log-dirs": join(dataDir, "container-logs"),
      "yarn.nodemanager.hostname": "localhost",
      "yarn.nodemanager.resource.memory-mb": 4096,
      "yarn.nodemanager.aux-services": "mapreduce_shuffle",
      "yarn.nodemanager.vmem-check-enabled": false,
      "yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage": 100,
      // HADOOP_MAPRED_HOME is not passed on, as in a stock installation. The job's keys below set it.
      "yarn.nodemanager.env-whitelist":
        "JAVA_HOME,HADOOP_COMMON_HOME,HADOOP_HDFS_HOME,HADOOP_CONF_DIR,HADOOP_YARN_HOME,PATH,LC_ALL",
      "yarn.nodemanager.admin-env": `JAVA_TOOL_OPTIONS=${[
        ...LIGHT_JVM,
        "-Djava.net.preferIPv4Stack=true",
        ...agent,
      ].join(" ")}`,
      "yarn.log-aggregation-enable": true,
      "yarn.log.server.url": `http://${history["mapreduce.jobhistory.webapp.address"]}/jobhistory/logs`,
    },
    "mapred-site.xml": {
      "mapreduce.framework.name": "yarn",
      ...history,
      "mapreduce.shuffle.port": await freePort(),
      ...Object.fromEntries(
        ["yarn.app.mapreduce.am", "mapreduce.map", "mapreduce.reduce"].map((owner) => [
          `${owner}.env`,
          "HADOOP_MAPRED_HOME=$HADOOP_COMMON_HOME",
        ]),
      ),
      "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms": 250,
      "mapreduce.task.io.sort.mb": 16,
      "mapreduce.client.submit.file.replication": 1,
      // Maven Central does not have every release's own.
      "splitwright.streaming.jar": streamingJar(),
    },
  };
}

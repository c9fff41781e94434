import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { hadoopHome, LIGHT_JVM, packJar, spawnServer } from "./java.js";
import { Kdc, REALM } from "./kdc.js";
import { federationSiteFiles, secureSiteFiles, siteFiles } from "./site-files.js";

export interface Cluster {
  confDir: string;
  logFile: string;
  /** Settles when the JVM has gone, whatever ended it. */
  ended: Promise<unknown>;
  stop(): Promise<void>;
}

export function javaHome(): string {
  const settings = execFileSync("sh", ["-c", "java -XshowSettings:properties -version 2>&1"], {
    encoding: "utf8",
  });
  return /java\.home = (.*)/.exec(settings)![1];
}

export interface ClusterOptions {
  jvmFlags?: string[];
  /** They override the site files' own. */
  settings?: Record<string, string>;
  /** False starts HDFS alone. */
  yarn?: boolean;
  /** Adds a KDC, a KMS and TLS, and demands Kerberos and encrypted transfer. /zone is then an encryption zone. */
  secure?: boolean;
  /** Makes the second NameNode an observer, and adds a Router that mounts /real/a at /sales and /real/b at /web/logs. */
  federated?: boolean;
}

/** The KDC of a secure cluster. */
export function kdcOf(confDir: string): Kdc {
  return new Kdc(join(dirname(confDir), "kdc"));
}

/** Starts HDFS and YARN on loopback, in a temporary directory. */
export async function startCluster(options: ClusterOptions = {}): Promise<Cluster> {
  const root = fs.mkdtempSync(join(tmpdir(), "splitwright-cluster-"));
  const [confDir, dataDir, logFile] = ["conf", "data", "cluster.log"].map((name) => join(root, name));
  fs.mkdirSync(confDir);
  const kdc = options.secure ? kdcOf(confDir) : undefined;
  const stopKdc = await kdc?.start().catch((error: unknown) => {
    fs.rmSync(root, { recursive: true });
    throw error;
  });
  const manifest = "Premain-Class: splitwright.LoopbackAgent\nCan-Retransform-Classes: true\n";
  const agent = `-javaagent:${packJar(join(root, "loopback.jar"), "splitwright/LoopbackAgent", manifest)}`;
  const everyJvm = kdc ? [`${agent}=secure`, `-Djava.security.krb5.conf=${kdc.config}`] : [agent];
  const layers = [
    await siteFiles(dataDir, everyJvm.join(" ")),
    kdc ? await secureSiteFiles(confDir, dataDir, REALM, kdc.serviceKeytab) : {},
    options.federated ? await federationSiteFiles(dataDir) : {},
  ];
  for (const name of new Set(layers.flatMap(Object.keys))) {
    const settings = Object.assign({}, ...layers.map((layer) => layer[name]), options.settings);
    const properties = Object.entries(settings).map(
      ([key, value]) => `  <property><name>${key}</name><value>${value}</value></property>\n`,
    );
    fs.writeFileSync(join(confDir, name), `<configuration>\n${properties.join("")}</configuration>\n`);
  }

  const homes = ["COMMON", "HDFS", "YARN", "MAPRED"].map((part) => [`HADOOP_${part}_HOME`, hadoopHome()]);
  const child = spawnServer(
    "splitwright.Cluster",
    [dataDir, options.yarn === false ? "hdfs" : "yarn"],
    logFile,
    {
      confDir,
      cwd: root,
      extraServers: options.secure || options.federated,
      jvmFlags: [
        ...(options.jvmFlags ?? LIGHT_JVM),
        "-Xmx3g",
        ...everyJvm,
        `-Djava.io.tmpdir=${root}`,
        "-Dhadoop.root.logger=WARN",
      ],
      env: { ...Object.fromEntries(homes), HADOOP_CONF_DIR: confDir, JAVA_HOME: javaHome() },
    },
  );
  const ended = once(child, "close");
  const stop = async () => {
    child.stdin.destroy();
    await ended;
    await stopKdc?.();
    fs.rmSync(root, { recursive: true, force: true, maxRetries: 3 });
  };
  for await (const line of createInterface({ input: child.stdout })) {
    if (line !== "ready") continue;
    child.stdout.resume();
    return { confDir, logFile, ended, stop };
  }
  await ended;
  const log = fs.readFileSync(logFile, "utf8");
  await stop();
  throw new Error(`the cluster did not start:\n${log.slice(-6000)}`);
}

/** The configuration directory of the cluster that the suite runs against. */
export function clusterConfDir(): string {
  const confDir = process.env.SPLITWRIGHT_TEST_CLUSTER;
  if (!confDir) throw new Error("no cluster is running: use `npm run test:hadoop`");
  return confDir;
}

/** A value from the cluster's site files, such as "dfs.namenode.http-address.testcluster.nn1". */
export function clusterSetting(key: string, confDir: string = clusterConfDir()): string {
  const sites = fs
    .readdirSync(confDir)
    .filter((name) => name.endsWith(".xml"))
    .map((name) => fs.readFileSync(join(confDir, name), "utf8"));
  const rest = sites.join("").split(`<name>${key}</name><value>`)[1];
  if (rest === undefined) throw new Error(`the cluster does not set ${key}`);
  return rest.slice(0, rest.indexOf("<"));
}

/** Resolves once the change has taken effect. A failover swaps the active and the standby. */
export async function control(
  action: "namenode-failover" | "resourcemanager-failover" | "safemode-enter" | "safemode-leave",
  confDir: string = clusterConfDir(),
): Promise<void> {
  const port = clusterSetting("test.cluster.control.port", confDir);
  const reply = await fetch(`http://127.0.0.1:${port}/${action}`, { method: "POST" });
  if (!reply.ok) throw new Error(`${action} failed; see cluster.log beside ${confDir}`);
}

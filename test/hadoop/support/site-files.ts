import { randomInt } from "node:crypto";
import { createServer } from "node:net";
import { authorityIn, makeCertificate } from "./certificate.js";
import { LIGHT_JVM, streamingJar } from "./java.js";

export type Settings = Record<string, string | number | boolean>;

const taken = new Set<number>();

/** Below the ephemeral range, so that no outgoing connection takes it before the daemon starts. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = randomInt(20_000, 32_000);
    if (taken.has(port)) continue;
    taken.add(port);
    const free = await new Promise((resolve) => {
      const probe = createServer().on("error", () => resolve(false));
      probe.listen(port, "127.0.0.1", () => probe.close(() => resolve(true)));
    });
    if (free) return port;
  }
}

export async function addresses(keys: string[]): Promise<Settings> {
  const settings: Settings = {};
  for (const key of keys) settings[key] = `localhost:${await freePort()}`;
  return settings;
}

/** The test cluster's configuration, by file name. Daemons and clients read the same files. */
export async function siteFiles(dataDir: string, agentFlag: string): Promise<Record<string, Settings>> {
  const history = await addresses(
    ["address", "webapp.address", "admin.address"].map((name) => `mapreduce.jobhistory.${name}`),
  );
  return {
    "core-site.xml": {
      "fs.defaultFS": "hdfs://testcluster",
      "hadoop.tmp.dir": dataDir,
      "ipc.client.connect.retry.interval": 200,
      "test.cluster.control.port": await freePort(),
    },
    "hdfs-site.xml": {
      "dfs.nameservices": "testcluster",
      "dfs.ha.namenodes.testcluster": "nn1,nn2",
      ...(await addresses(
        ["nn1", "nn2"].flatMap((id) =>
          ["rpc", "http"].map((kind) => `dfs.namenode.${kind}-address.testcluster.${id}`),
        ),
      )),
      "dfs.client.failover.proxy.provider.testcluster":
        "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider",
      "dfs.ha.tail-edits.period": "2s",
      "dfs.namenode.fs-limits.min-block-size": 0,
      "dfs.namenode.delegation.token.always-use": true,
      "dfs.namenode.redundancy.considerLoad": false,
      "dfs.namenode.safemode.extension": 0,
      "dfs.client.block.write.locateFollowingBlock.initial.delay.ms": 20,
      "dfs.client.block.write.locateFollowingBlock.retries": 12,
      "dfs.block.scanner.volume.bytes.per.second": 0,
    },
    "yarn-site.xml": {
      "yarn.resourcemanager.ha.enabled": true,
      "yarn.resourcemanager.ha.automatic-failover.enabled": false,
      "yarn.resourcemanager.cluster-id": "testcluster",
      "yarn.resourcemanager.ha.rm-ids": "rm1,rm2",
      "yarn.resourcemanager.hostname.rm1": "localhost",
      "yarn.resourcemanager.hostname.rm2": "localhost",
      ...(await addresses(
        ["rm1", "rm2"].flatMap((id) =>
          ["", "scheduler.", "resource-tracker.", "admin.", "webapp."].map(
            (service) => `yarn.resourcemanager.${service}address.${id}`,
          ),
        ),
      )),
      "yarn.resourcemanager.recovery.enabled": true,
      "yarn.resourcemanager.fs.state-store.uri": "hdfs://testcluster/system/rmstore",
      "yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms": 1000,
      "yarn.resourcemanager.connect.retry-interval.ms": 500,
      "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": 250,
      "yarn.scheduler.minimum-allocation-mb": 256,
      "yarn.scheduler.maximum-allocation-mb": 3072,
      "yarn.nodemanager.hostname": "localhost",
      "yarn.nodemanager.resource.memory-mb": 3072,
      "yarn.nodemanager.aux-services": "mapreduce_shuffle",
      "yarn.nodemanager.vmem-check-enabled": false,
      "yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage": 100,
      "yarn.nodemanager.env-whitelist":
        "JAVA_HOME,HADOOP_COMMON_HOME,HADOOP_HDFS_HOME,HADOOP_CONF_DIR,HADOOP_YARN_HOME,HADOOP_MAPRED_HOME,PATH,LC_ALL",
      "yarn.nodemanager.admin-env.JAVA_TOOL_OPTIONS": [
        ...LIGHT_JVM,
        "-Djava.net.preferIPv4Stack=true",
        agentFlag,
      ].join(" "),
      "yarn.log-aggregation-enable": true,
      "yarn.log.server.url": `http://${history["mapreduce.jobhistory.webapp.address"]}/jobhistory/logs`,
    },
    "mapred-site.xml": {
      "mapreduce.framework.name": "yarn",
      ...history,
      "mapreduce.application.classpath": "$HADOOP_MAPRED_HOME/share/hadoop/mapreduce/*",
      "yarn.app.mapreduce.am.resource.mb": 1024,
      "yarn.app.mapreduce.am.command-opts": "-Xmx768m",
      "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms": 250,
      "mapreduce.task.io.sort.mb": 16,
      "mapreduce.map.speculative": false,
      "mapreduce.reduce.speculative": false,
      "mapreduce.client.submit.file.replication": 3,
      "splitwright.streaming.jar": streamingJar(),
    },
    "capacity-scheduler.xml": {
      "yarn.scheduler.capacity.maximum-am-resource-percent": 0.5,
      "yarn.scheduler.capacity.node-locality-delay": 0,
      "yarn.scheduler.capacity.root.queues": "default,narrow,closed",
      "yarn.scheduler.capacity.root.default.capacity": 90,
      "yarn.scheduler.capacity.root.default.user-limit-factor": 2,
      // Starts one job at a time, so that a second waits in ACCEPTED.
      "yarn.scheduler.capacity.root.narrow.capacity": 10,
      "yarn.scheduler.capacity.root.narrow.user-limit-factor": 10,
      "yarn.scheduler.capacity.root.narrow.maximum-am-resource-percent": 0.01,
      "yarn.scheduler.capacity.root.closed.capacity": 0,
      "yarn.scheduler.capacity.root.closed.state": "STOPPED",
    },
  };
}

/** What Kerberos, TLS and a KMS add to `siteFiles`. One keytab holds the keys of all the daemons. */
export async function secureSiteFiles(
  confDir: string,
  dataDir: string,
  realm: string,
  keytab: string,
): Promise<Record<string, Settings>> {
  const kmsPort = await freePort();
  const principal = (service: string, host = "localhost") => `${service}/${host}@${realm}`;
  const spnego = (prefix: string) => ({
    [`${prefix}.authentication.type`]: "kerberos",
    [`${prefix}.authentication.kerberos.principal`]: principal("HTTP"),
    [`${prefix}.authentication.kerberos.keytab`]: keytab,
  });
  const proxy = (prefix: string, user: string, users: string) => ({
    [`${prefix}.proxyuser.${user}.hosts`]: "*",
    [`${prefix}.proxyuser.${user}.users`]: users,
  });
  const history = await addresses(["mapreduce.jobhistory.webapp.https.address"]);
  return {
    ...makeCertificate(confDir),
    "core-site.xml": {
      "hadoop.security.authentication": "kerberos",
      // A client takes the first. The others are there for tests to ask for.
      "hadoop.rpc.protection": "privacy,integrity,authentication",
      "splitwright.webhdfs.ca.file": authorityIn(confDir),
      "hadoop.http.filter.initializers": "org.apache.hadoop.security.AuthenticationFilterInitializer",
      ...spnego("hadoop.http"),
      ...proxy("hadoop", "gateway", "bob"),
      // The cluster's own JVM tells the ResourceManagers which is active, and must know their principal.
      "hadoop.security.service.user.name.key": principal("yarn"),
      // No user needs an account on this machine.
      "hadoop.user.group.static.mapping.overrides":
        "hdfs=supergroup;yarn=supergroup;mapred=supergroup;alice=users;bob=users;gateway=users",
      "hadoop.security.key.provider.path": `kms://https@localhost:${kmsPort}/kms`,
    },
    "hdfs-site.xml": {
      "dfs.namenode.kerberos.principal": principal("hdfs", "_HOST"),
      "dfs.namenode.keytab.file": keytab,
      "dfs.datanode.kerberos.principal": principal("hdfs"),
      "dfs.datanode.keytab.file": keytab,
      "dfs.web.authentication.kerberos.principal": principal("HTTP"),
      "dfs.block.access.token.enable": true,
      "dfs.encrypt.data.transfer": true,
      "dfs.encrypt.data.transfer.cipher.suites": "AES/CTR/NoPadding",
      // The plain ports stay open, so that tests can show that they are not used.
      "dfs.http.policy": "HTTP_AND_HTTPS",
      ...(await addresses(["nn1", "nn2"].map((id) => `dfs.namenode.https-address.testcluster.${id}`))),
      // Otherwise DataNodes insist on TLS alone, or on ports below 1024.
      "ignore.secure.ports.for.testing": true,
    },
    "yarn-site.xml": {
      "yarn.resourcemanager.principal": principal("yarn", "_HOST"),
      "yarn.resourcemanager.keytab": keytab,
      "yarn.nodemanager.principal": principal("yarn"),
      "yarn.nodemanager.keytab": keytab,
      "yarn.http.policy": "HTTPS_ONLY",
      ...(await addresses(["rm1", "rm2"].map((id) => `yarn.resourcemanager.webapp.https.address.${id}`))),
      "yarn.nodemanager.webapp.https.address": "localhost:0",
      "yarn.log.server.url": `https://${Object.values(history)[0]}/jobhistory/logs`,
    },
    "mapred-site.xml": {
      "mapreduce.jobhistory.principal": principal("mapred"),
      "mapreduce.jobhistory.keytab": keytab,
      "mapreduce.jobhistory.http.policy": "HTTPS_ONLY",
      ...history,
    },
    "kms-site.xml": {
      "hadoop.kms.http.host": "localhost",
      "hadoop.kms.http.port": kmsPort,
      "hadoop.kms.ssl.enabled": true,
      "hadoop.kms.key.provider.uri": `jceks://file@${dataDir}/keys.jceks`,
      ...spnego("hadoop.kms"),
      // A DataNode decrypts for WebHDFS, on the user's behalf.
      ...proxy("hadoop.kms", "hdfs", "*"),
      ...proxy("hadoop.kms", "gateway", "bob"),
    },
    "kms-acls.xml": Object.fromEntries(
      ["MANAGEMENT", "GENERATE_EEK", "DECRYPT_EEK", "READ"].map((right) => [`default.key.acl.${right}`, "*"]),
    ),
  };
}

/** What a Router and an observer NameNode add to `siteFiles`. An observer follows the edits through a JournalNode. */
export async function federationSiteFiles(dataDir: string): Promise<Record<string, Settings>> {
  const router = "dfs.federation.router";
  const journal = await addresses(["rpc", "http"].map((kind) => `dfs.journalnode.${kind}-address`));
  return {
    "hdfs-site.xml": {
      ...journal,
      "dfs.journalnode.edits.dir": `${dataDir}/journal`,
      "dfs.namenode.shared.edits.dir": `qjournal://${journal["dfs.journalnode.rpc-address"]}/testcluster`,
      "dfs.namenode.state.context.enabled": true,
      "dfs.ha.tail-edits.in-progress": true,
      "dfs.ha.tail-edits.period": "50ms",
      "dfs.ls.limit": 5,
    },
    "hdfs-rbf-site.xml": {
      ...(await addresses(["rpc", "http", "admin"].map((kind) => `${router}.${kind}-address`))),
      [`${router}.store.driver.class`]:
        "org.apache.hadoop.hdfs.server.federation.store.driver.impl.StateStoreFileImpl",
      [`${router}.store.driver.file.directory`]: `${dataDir}/router`,
      [`${router}.monitor.namenode`]: "testcluster.nn1,testcluster.nn2",
      [`${router}.monitor.localnamenode.enable`]: false,
      [`${router}.default.nameservice.enable`]: false,
      [`${router}.heartbeat.interval`]: 500,
      [`${router}.cache.ttl`]: "500ms",
      [`${router}.safemode.enable`]: false,
    },
  };
}

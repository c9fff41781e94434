import { startCluster } from "./support/cluster.js";

console.error("Starting HDFS and YARN on loopback. The first run also downloads Hadoop with Maven.");
const cluster = await startCluster();
console.log(`export HADOOP_CONF_DIR=${cluster.confDir}`);
console.error(`Ready; the log is ${cluster.logFile}. Ctrl-C stops the cluster and deletes its data.`);
console.error(`To test against it: SPLITWRIGHT_TEST_CLUSTER=${cluster.confDir} npm run test:hadoop`);

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => void cluster.stop());
await cluster.ended;
await cluster.stop();

import { parseArgs } from "node:util";
import { messageOf } from "../../src/core/support/errors.js";
import { authorityIn } from "./support/certificate.js";
import { kdcOf, startCluster } from "./support/cluster.js";

const { secure } = parseArgs({ options: { secure: { type: "boolean" } } }).values;

console.error("Starting HDFS and YARN on loopback. The first run also downloads Hadoop with Maven.");
const cluster = await startCluster({ secure }).catch((error: unknown) => {
  console.error(messageOf(error));
  process.exit(1);
});
const { confDir } = cluster;
const variables = {
  HADOOP_CONF_DIR: confDir,
  ...(secure && { ...kdcOf(confDir).withCache("alice"), NODE_EXTRA_CA_CERTS: authorityIn(confDir) }),
};
for (const [name, value] of Object.entries(variables)) console.log(`export ${name}=${value}`);
console.error(`Ready; the log is ${cluster.logFile}. Ctrl-C stops the cluster and deletes its data.`);
if (secure) {
  console.error(`You are alice. To log in again: kinit -k -t ${kdcOf(confDir).keytabOf("alice")} alice`);
  console.error(`To test against it: SPLITWRIGHT_SECURE_CLUSTER=${confDir} npm run test:hadoop -- kerberos`);
} else {
  console.error(`To test against it: SPLITWRIGHT_TEST_CLUSTER=${confDir} npm run test:hadoop`);
}

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => void cluster.stop());
await cluster.ended;
await cluster.stop();

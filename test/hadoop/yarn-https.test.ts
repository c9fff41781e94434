import { execFileSync } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { scratch, splitwright } from "../support/cli.js";
import { closedPort } from "../support/fault-proxy.js";
import { startCluster } from "./support/cluster.js";
import { jobIdIn } from "./support/yarn.js";

const PASSWORD = "test-only";

test("a cluster that speaks only HTTPS, takes no submission over REST, and keeps logs on its nodes", async () => {
  const directory = scratch({ "in/lines": "one\ntwo\n" });
  const store = ["-keystore", `${directory}/keys.p12`, "-storepass", PASSWORD, "-alias", "cluster"];
  const keytool = (...args: string[]) => execFileSync("keytool", [...args, ...store], { stdio: "pipe" });
  keytool("-genkeypair", "-keyalg", "RSA", "-dname", "CN=localhost", "-ext", "SAN=dns:localhost");
  keytool("-exportcert", "-rfc", "-file", `${directory}/ca.pem`);
  const cluster = await startCluster({
    settings: {
      "ssl.server.keystore.location": `${directory}/keys.p12`,
      "ssl.server.keystore.password": PASSWORD,
      "yarn.http.policy": "HTTPS_ONLY",
      "mapreduce.jobhistory.http.policy": "HTTPS_ONLY",
      "yarn.resourcemanager.webapp.https.address.rm1": `localhost:${await closedPort()}`,
      "yarn.resourcemanager.webapp.https.address.rm2": `localhost:${await closedPort()}`,
      "mapreduce.jobhistory.webapp.https.address": `localhost:${await closedPort()}`,
      "yarn.nodemanager.webapp.https.address": "localhost:0",
      "yarn.log-aggregation-enable": "false",
      "yarn.webapp.enable-rest-app-submissions": "false",
    },
  });
  onTestFinished(cluster.stop);

  const untrusting = { HADOOP_CONF_DIR: cluster.confDir };
  const env = { ...untrusting, NODE_EXTRA_CA_CERTS: `${directory}/ca.pem` };
  const job = [
    "run",
    "--verbose",
    "-input",
    `file:${directory}/in`,
    "-output",
    "/tmp/out",
    "-reducer",
    "NONE",
    "-mapper",
    'sh -c "cat >&2"',
  ];
  expect(splitwright(job, { env: untrusting })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("is not trusted"),
  });
  const { status, stderr } = splitwright(job, { env });
  expect(status, stderr).toBe(0);
  expect(stderr).toContain("RPC, because the REST API refuses submissions");
  expect(stderr).toContain("MAP_INPUT_RECORDS=2");
  expect(splitwright(["logs", jobIdIn(stderr), "--log", "stderr"], { env }).stdout).toMatch(/^two$/m);
});

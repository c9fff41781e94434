import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, vi } from "vitest";
import { Configuration } from "../../../src/config/configuration.js";
import { planSplits } from "../../../src/plan/plan-splits.js";
import { ServiceHttp } from "../../../src/remote/service-http.js";
import { splitwright } from "../../support/cli.js";
import { authorityIn } from "../support/certificate.js";
import { clusterSetting, kdcOf, startCluster } from "../support/cluster.js";
import { writeFiles } from "../support/hdfs.js";
import { LIGHT_JVM } from "../support/java.js";
import { Oracle, type HadoopSplit } from "../support/oracle.js";

// A cluster of its own: a KDC, a KMS, TLS, and highly available HDFS and YARN that demand Kerberos.
// Importing this file starts it, and adds the hooks that fill and stop it.

export type Variables = Record<string, string>;

const reused = process.env.SPLITWRIGHT_SECURE_CLUSTER;
const cluster = reused ? undefined : await startCluster({ secure: true });
export const confDir = cluster?.confDir ?? String(reused);
export const kdc = kdcOf(confDir);
export const alice = kdc.kinit("alice");
export const asBob = { ...kdc.kinit("gateway"), HADOOP_PROXY_USER: "bob" };
for (const [name, value] of Object.entries({ ...alice, NODE_EXTRA_CA_CERTS: authorityIn(confDir) }))
  vi.stubEnv(name, value);

export const oracle = new Oracle({
  confDir,
  jvmFlags: [...LIGHT_JVM, `-Djava.security.krb5.conf=${kdc.config}`],
});
export const id = randomUUID();
export const [home, zone] = [`/tmp/${id}`, `/zone/${id}`];
export const tree = `hdfs://testcluster${home}/tree`;
const TEXT = "b a\nc a\n".repeat(50);
export const COUNTS = ["a\t100", "b\t50", "c\t50"];
/** Hadoop's plan of `tree`. */
export let expected: HadoopSplit[];

export function configured(settings: Variables = {}, env: Variables = {}) {
  const conf = new Configuration({ confDir, env });
  for (const [key, value] of Object.entries(settings)) conf.set(key, value);
  return conf;
}

export function command(args: string[], env: Variables = {}, input?: string) {
  return splitwright(args, { env: { HADOOP_CONF_DIR: confDir, ...env }, input });
}

export function succeed(args: string[], env?: Variables, input?: string) {
  const result = command(args, env, input);
  expect(result.status, result.stderr).toBe(0);
  return result;
}

export async function plan(paths: string, settings?: Variables, env?: Variables) {
  return JSON.parse(JSON.stringify([...(await planSplits({ conf: configured(settings, env), paths }))]));
}

export async function request(url: string, method: string = "GET") {
  const http = new ServiceHttp(configured(), {
    timeoutMs: 30_000,
    ca: readFileSync(authorityIn(confDir), "utf8"),
  });
  const reply = await http.send(new URL(url), { method });
  return { status: reply.status, text: await reply.text().finally(() => http.close()) };
}

export async function activeNameNode(kind: "rpc" | "http") {
  const address = (kind: string, id: string) =>
    clusterSetting(`dfs.namenode.${kind}-address.testcluster.${id}`, confDir);
  return address(
    kind,
    (await request(`http://${address("http", "nn1")}/isActive`)).status === 200 ? "nn1" : "nn2",
  );
}

/** How many delegation tokens the NameNode would honour. */
export async function validTokens(): Promise<number> {
  const active = await activeNameNode("http");
  // The NameNodes share a JVM, which numbers the second one's beans. FSNamesystem's own figure is up to 10 s old.
  const suffix = active === clusterSetting("dfs.namenode.http-address.testcluster.nn1", confDir) ? "" : "-1";
  const { text } = await request(
    `http://${active}/jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState${suffix}`,
  );
  const { beans } = JSON.parse(text);
  expect(beans).toEqual([expect.objectContaining({ CurrentTokensCount: expect.any(Number) })]);
  return beans[0].CurrentTokensCount;
}

export function linesIn(directory: string) {
  return succeed(["fs", "-cat", `${directory}/part-*`])
    .stdout.trim()
    .split("\n")
    .sort();
}

beforeAll(async () => {
  // More than the 64 KiB that one wrapped message may hold.
  const files = Array.from({ length: 60 }, (_, index) => ({
    path: `${tree}/f${index}`,
    length: 150 * index,
  }));
  await writeFiles(oracle, files);
  expected = (await oracle.plan({ paths: [tree] })).splits;
  expect(expected.length).toBeGreaterThan(200);
  for (const directory of [home, zone]) {
    succeed(["fs", "-mkdir", "-p", `${directory}/in`]);
    succeed(["fs", "-put", "-", `${directory}/in/text`], {}, TEXT);
    succeed(["fs", "-chmod", "777", directory]);
  }
});

afterAll(async () => {
  await oracle.close();
  await cluster?.stop();
  vi.unstubAllEnvs();
});

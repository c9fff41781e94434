import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { Configuration } from "../../src/config/configuration.js";
import { collectBytes } from "../../src/fs/contents.js";
import { planSplits, type PlanOptions } from "../../src/plan/plan-splits.js";
import { tokenOfUrlString } from "../../src/security/tokens.js";
import { jsonLines, splitwright } from "../support/cli.js";
import { failure } from "../support/failure.js";
import { closedPort } from "../support/fault-proxy.js";
import { makeCertificate } from "./support/certificate.js";
import { withFileSystem, writeFiles } from "./support/hdfs.js";
import { krb5Conf, REALM } from "./support/kdc.js";
import { Oracle, type HadoopSplit } from "./support/oracle.js";

// A cluster of its own, which demands Kerberos and TLS. Until the last test, its client has only a delegation token.

const confDir = mkdtempSync(join(tmpdir(), "splitwright-secure-"));
const file = (name: string) => join(confDir, name);
const [rpc, https] = [`localhost:${await closedPort()}`, `localhost:${await closedPort()}`];
const kdcPort = await closedPort();
const roots = { hdfs: `hdfs://${rpc}`, swebhdfs: `swebhdfs://${https}` };
const TOKEN_KEY = "splitwright.hdfs.delegation.token";
let oracle: Oracle;
let token: string;
let expected: HadoopSplit[];

function writeSite(name: string, settings: Record<string, string | number | boolean>) {
  const conf = new Configuration({ loadDefaults: false });
  for (const [key, value] of Object.entries(settings)) conf.set(key, value);
  writeFileSync(file(name), conf.toXml());
}

function writeSettings() {
  writeSite("ssl-server.xml", makeCertificate(confDir)["ssl-server.xml"]);
  writeSite("core-site.xml", {
    "fs.defaultFS": roots.hdfs,
    "hadoop.tmp.dir": file("data"),
    "test.kdc.port": kdcPort,
    "hadoop.security.authentication": "kerberos",
    "hadoop.http.authentication.type": "kerberos",
    "hadoop.http.authentication.kerberos.principal": "HTTP/localhost@EXAMPLE.COM",
    "hadoop.http.authentication.kerberos.keytab": file("keytab"),
  });
  writeSite("hdfs-site.xml", {
    "dfs.http.policy": "HTTPS_ONLY",
    "dfs.namenode.https-address": https,
    "dfs.datanode.hostname": "localhost",
    "dfs.datanode.address": "localhost:0",
    "dfs.datanode.ipc.address": "localhost:0",
    "dfs.datanode.https.address": "localhost:0",
    "dfs.namenode.kerberos.principal": "hdfs/localhost@EXAMPLE.COM",
    "dfs.datanode.kerberos.principal": "hdfs/localhost@EXAMPLE.COM",
    "dfs.web.authentication.kerberos.principal": "HTTP/localhost@EXAMPLE.COM",
    "dfs.namenode.keytab.file": file("keytab"),
    "dfs.datanode.keytab.file": file("keytab"),
    "dfs.block.access.token.enable": true,
    "dfs.data.transfer.protection": "authentication",
    "dfs.webhdfs.rest-csrf.enabled": true,
    "dfs.webhdfs.rest-csrf.browser-useragents-regex": ".*",
    "dfs.replication": 1,
    "dfs.ls.limit": 3,
    "dfs.namenode.fs-limits.min-block-size": 0,
    "dfs.namenode.safemode.extension": 0,
  });
  writeSite("yarn-site.xml", { "yarn.resourcemanager.principal": "yarn" });
}

async function run(steps: string[], settings: Record<string, string> = {}) {
  for (const step of steps) await oracle.ask("SecureHdfs", { step, settings });
}

function configured(settings: Record<string, string | number> = {}, tokenFile?: string) {
  const conf = new Configuration({
    confDir,
    env: { HADOOP_TOKEN_FILE_LOCATION: tokenFile && file(tokenFile) },
  });
  conf.set("splitwright.webhdfs.ca.file", file("ca.pem")).set("dfs.client.failover.sleep.base.millis", 20);
  for (const [key, value] of Object.entries(settings)) conf.set(key, value);
  return conf;
}

/** Spelled as Hadoop's plan of the same files is. */
async function plan(root: string, conf: Configuration, options: PlanOptions = {}) {
  const splits = [...(await planSplits({ conf, paths: `${root}/in`, ...options }))];
  return JSON.parse(JSON.stringify(splits).replaceAll(root, roots.hdfs));
}

beforeAll(async () => {
  writeSettings();
  writeFileSync(file("client-krb5.conf"), krb5Conf(await closedPort()));
  vi.stubEnv("KRB5CCNAME", "MEMORY:").stubEnv("KRB5_CONFIG", file("client-krb5.conf"));
  oracle = new Oracle({ confDir, cwd: confDir });
  await run(["format", "start-namenode", "start-datanode", "await-datanode"]);
  await writeFiles(
    oracle,
    Array.from({ length: 8 }, (_, index) => ({ path: `/in/f${index}`, length: 700 * index })),
  );
  token = await oracle.ask("SecureHdfs", { step: "fetch-token", file: file("tokens") });
  expected = (await oracle.plan({ paths: [`${roots.hdfs}/in`] })).splits;
  expect(expected.length).toBeGreaterThan(8);
});

afterAll(async () => {
  await oracle?.close();
  rmSync(confDir, { recursive: true });
});

describe.each(Object.entries(roots))("%s://", (scheme, root) => {
  it("says what to do without a ticket or a token", async () => {
    await expect(plan(root, configured())).rejects.toMatchObject(
      failure("KERBEROS_REQUIRED", `${root}/in`, "kinit", "HADOOP_TOKEN_FILE_LOCATION"),
    );
  });

  it("plans with a token from the setting, or from a file in either format", async () => {
    for (const conf of [
      configured({ [TOKEN_KEY]: token }),
      configured({}, "tokens"),
      configured({}, "tokens.protobuf"),
    ]) {
      const onWarning = (warning: object) => expect.fail(JSON.stringify(warning));
      expect(await plan(root, conf, { onWarning })).toEqual(expected);
    }
  });

  it("writes and reads over TLS, as the token's owner", async () => {
    await withFileSystem(`${root}/out/${scheme}`, configured({}, "tokens"), async (fs, path) => {
      await fs.create(path, Buffer.from("over TLS"));
      expect(await fs.status(path)).toMatchObject({ owner: "hdfs", length: 8 });
      expect(`${await collectBytes(fs.read(path, { start: 5 }))}`).toBe("TLS");
    });
  });

  it("refuses a token with the wrong password, and never shows it", () => {
    const bytes = Buffer.from(token, "base64url");
    bytes[bytes[0] + 5] ^= 1;
    const wrong = bytes.toString("base64url");
    const env = { HADOOP_CONF_DIR: confDir, NODE_EXTRA_CA_CERTS: file("ca.pem") };
    const { status, stdout, stderr } = splitwright(
      ["plan", `${root}/in`, "--verbose", "-D", `${TOKEN_KEY}=${wrong}`],
      { env },
    );
    expect(stderr).toContain("refused the delegation token");
    expect(stdout + stderr).not.toContain(wrong.slice(0, 30));
    expect(status).toBe(2);
  });
});

it("refuses a certificate that nobody vouches for", async () => {
  const conf = configured({ "splitwright.webhdfs.ca.file": "" }, "tokens");
  await expect(plan(roots.swebhdfs, conf)).rejects.toMatchObject(failure("UNTRUSTED_CERTIFICATE", https));
});

it("waits for a NameNode that is starting, rather than plan without hosts", async () => {
  await run(["stop", "start-namenode"]);
  for (const root of Object.values(roots)) {
    await expect(plan(root, configured({}, "tokens"))).rejects.toMatchObject(
      failure("SAFE_MODE", `${root}/in`, "tried 10 times"),
    );
  }
  const patient = configured(
    { "dfs.client.retry.max.attempts": 1000, "dfs.client.failover.sleep.max.millis": 200 },
    "tokens",
  );
  const waiting = plan(roots.hdfs, patient);
  await run(["start-datanode", "await-datanode"]);
  expect(await waiting).toEqual(expected);
});

it("never shows a token to plain HTTP", async () => {
  const conf = configured({ "dfs.http.policy": "HTTP_ONLY" }, "tokens");
  await expect(
    withFileSystem(`${roots.hdfs}/in/f1`, conf, (fs, path) => collectBytes(fs.read(path))),
  ).rejects.toMatchObject(failure("PLAIN_HTTP_REFUSED", "delegation token"));
});

it("lists over WebHDFS when RPC must be encrypted", async () => {
  await run(["stop", "start-namenode", "start-datanode", "await-datanode"], {
    "hadoop.rpc.protection": "privacy",
  });
  const codes: string[] = [];
  expect(
    await plan(roots.hdfs, configured({}, "tokens"), { onWarning: ({ code }) => codes.push(code) }),
  ).toEqual(expected);
  expect(codes).toEqual(["RPC_PROTECTED"]);

  const plain = { "dfs.http.policy": "HTTP_ONLY" };
  await expect(plan(roots.hdfs, configured(plain, "tokens"))).rejects.toMatchObject(
    failure("PLAIN_HTTP_REFUSED"),
  );

  // A server that checks no token cannot be the one that issued ours, and does not get its password.
  const urls: string[] = [];
  const stranger = createServer(({ url }, response) => {
    urls.push(url!);
    response.end(
      JSON.stringify({ FileStatus: { pathSuffix: "", type: "DIRECTORY", length: 0, blockSize: 0 } }),
    );
  });
  await once(stranger.listen(0, "127.0.0.1"), "listening");
  const misled = {
    ...plain,
    "splitwright.allow.plain.http": "true",
    "dfs.namenode.http-address": `localhost:${(stranger.address() as AddressInfo).port}`,
  };
  await expect(
    plan(roots.hdfs, configured(misled, "tokens")).finally(() => stranger.close()),
  ).rejects.toMatchObject(failure("WRONG_CLUSTER"));
  expect(urls.map((url) => tokenOfUrlString(/delegation=([^&]*)/.exec(url)![1], "").password.length)).toEqual(
    [0],
  );
});

it("with a keytab, names the protection that the server demands, and then plans under it", () => {
  writeFileSync(file("keytab-krb5.conf"), krb5Conf(kdcPort).replaceAll(REALM, "EXAMPLE.COM"));
  const env = {
    HADOOP_CONF_DIR: confDir,
    KRB5_CONFIG: file("keytab-krb5.conf"),
    KRB5_CLIENT_KTNAME: file("keytab"),
  };
  const args = ["plan", "/in", "--format", "jsonl"];
  const cure = "hadoop.rpc.protection=privacy";
  expect(splitwright(args, { env })).toMatchObject({ status: 2, stderr: expect.stringContaining(cure) });
  const { stdout, stderr } = splitwright([...args, "-D", cure], { env });
  expect(jsonLines(stdout), stderr).toHaveLength(expected.length);
});

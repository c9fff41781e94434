import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { Configuration } from "../../src/config/configuration.js";
import { Path } from "../../src/core/fs/path.js";
import { Stores } from "../../src/fs/stores.js";
import { PROTECTIONS } from "../../src/security/sasl.js";
import { RULE_CASES } from "../security/rule-cases.js";
import { scratch } from "../support/cli.js";
import { failure } from "../support/failure.js";
import { closedPort, startFaultProxy } from "../support/fault-proxy.js";
import {
  activeNameNode,
  asBob,
  command,
  confDir,
  COUNTS,
  expected,
  home,
  id,
  kdc,
  linesIn,
  oracle,
  plan,
  succeed,
  tree,
  validTokens,
  zone,
  type Variables,
} from "./kerberos/secure-cluster.js";
import { clusterConfDir } from "./support/cluster.js";
import { krb5Conf, REALM } from "./support/kdc.js";
import type { HadoopSplit } from "./support/oracle.js";

test("the short names that our own tests expect are Hadoop's", async () => {
  for (const { name, ...question } of RULE_CASES) {
    expect(await oracle.ask("ShortName", question).catch(() => undefined), question.rules).toBe(name);
  }
});

describe("RPC", () => {
  test.each(PROTECTIONS)("plans as Hadoop does under %s", async (protection) => {
    const proxy = await startFaultProxy(Number((await activeNameNode("rpc")).split(":")[1]));
    const settings = { "hadoop.rpc.protection": protection };
    expect(await plan(tree, settings)).toEqual(expected);

    // The request is longer than one wrapped message.
    const far = `hdfs://localhost:${proxy.port}/${"overheard/".repeat(8000)}x`;
    await expect(plan(far, settings).finally(proxy.close)).rejects.toMatchObject({ code: "INPUT_NOT_FOUND" });
    expect(Buffer.concat(proxy.requests).includes("overheard")).toBe(protection !== "privacy");
  });

  test.each(["integrity", "privacy"])("outlasts a connection that breaks under %s", async (protection) => {
    const proxy = await startFaultProxy(Number((await activeNameNode("rpc")).split(":")[1]));
    proxy.inject({ kind: "drop", afterBytes: 20_000 });
    const splits = await plan(tree.replace("testcluster", `localhost:${proxy.port}`), {
      "hadoop.rpc.protection": protection,
    }).finally(proxy.close);
    expect([splits.length, proxy.counts.strikes]).toEqual([expected.length, 1]);
  });

  test("refuses a server with another principal than the one configured", async () => {
    const key = "dfs.namenode.kerberos.principal";
    const other = { [key]: `other/_HOST@${REALM}` };
    const refused = failure("WRONG_SERVER_PRINCIPAL", `hdfs/localhost@${REALM}`, key);
    await expect(plan(tree, other)).rejects.toMatchObject(refused);
    await expect(plan(tree, { [`${key}.pattern`]: "nn/*" })).rejects.toMatchObject(refused);
    expect(await plan(tree, { ...other, [`${key}.pattern`]: "{nn,hdfs}/*" })).toEqual(expected);
  });

  test("takes a server without Kerberos only if Hadoop's key allows it", async () => {
    const conf = new Configuration({ confDir: clusterConfDir() }).set(
      "hadoop.security.authentication",
      "kerberos",
    );
    const status = async () => {
      const [stores, path] = [new Stores(conf), new Path("hdfs://testcluster/tmp")];
      return (await stores.of(path)).status(path).finally(() => stores.close());
    };
    const key = "ipc.client.fallback-to-simple-auth-allowed";
    await expect(status()).rejects.toMatchObject(failure("INSECURE_SERVER", key));
    conf.set(key, true);
    expect(await status()).toMatchObject({ isDirectory: true });
  });
});

describe("files", () => {
  test("WebHDFS plans by SPNEGO, and leaves no token behind", async () => {
    const before = await validTokens();
    const ranges = (splits: HadoopSplit[]) =>
      splits.map(({ path, start, length, hosts }) => [
        path?.replace(/^web/, ""),
        start,
        length,
        hosts.toSorted(),
      ]);
    expect(ranges(await plan(`web${tree}`))).toEqual(ranges(expected));
    expect(await validTokens()).toBe(before);
  });

  test("the shell prints what Hadoop's prints", async () => {
    for (const args of [
      ["-ls", "-R", home],
      ["-count", "-q", home],
      ["-cat", `${zone}/in/text`],
      ["-tail", `webhdfs://testcluster${home}/in/text`],
    ]) {
      const hadoop = await oracle.ask<{ stdout: string }>("Shell", { args });
      expect(hadoop.stdout).not.toBe("");
      expect(succeed(["fs", ...args]).stdout).toBe(hadoop.stdout);
    }
  });

  test("a keytab logs in without kinit, and the short name gives the home directory", () => {
    const env = {
      KRB5CCNAME: "MEMORY:",
      KRB5_CLIENT_KTNAME: kdc.keytabOf("bob"),
      HADOOP_USER_NAME: "ignored",
    };
    succeed(["fs", "-mkdir", "-p", id], env);
    expect(succeed(["fs", "-stat", "%u", `/user/bob/${id}`]).stdout).toBe("bob\n");
  });

  test.each(["hdfs", "webhdfs"])(
    "a proxy user acts over %s:// only where the cluster allows it",
    (scheme) => {
      const file = `${scheme}://testcluster${home}/by-${scheme}`;
      succeed(["fs", "-put", "-", file], asBob, "text");
      expect(succeed(["fs", "-stat", "%u", file], asBob).stdout).toBe("bob\n");
      const { stderr } = command(["plan", file], { HADOOP_PROXY_USER: "bob" });
      expect(stderr).toMatch(/is not allowed to impersonate bob.*HADOOP_PROXY_USER/);
    },
  );

  test("local tasks read and write an encryption zone", () => {
    const job = ["--job", "examples/wordcount.ts", "-input", `${zone}/in`, "-output", `${zone}/local`];
    succeed(["run", "--runner", "local", ...job]);
    expect(linesIn(`${zone}/local`)).toEqual(COUNTS);
  });
});

describe("a failed login", () => {
  /** A ticket cache's header holds the difference between the KDC's clock and ours, which the library adds. */
  function withClockAhead(env: Variables, seconds: number) {
    const file = env.KRB5CCNAME.replace("FILE:", "");
    const bytes = fs.readFileSync(file);
    bytes.writeInt32BE(seconds, 8);
    fs.writeFileSync(file, bytes);
    return env;
  }
  const ownConfig = async () => `${scratch({ "krb5.conf": krb5Conf(await closedPort()) })}/krb5.conf`;
  function deletedUser() {
    const name = `gone-${randomUUID()}`;
    kdc.administer([
      `addprinc -randkey ${name}`,
      `ktadd -k ${kdc.keytabOf(name)} ${name}`,
      `delprinc -force ${name}`,
    ]);
    return { KRB5CCNAME: "MEMORY:", KRB5_CLIENT_KTNAME: kdc.keytabOf(name) };
  }
  async function expired() {
    const env = kdc.kinit("alice", "brief", ["-l", "1s"]);
    await new Promise((resolve) => setTimeout(resolve, 2100));
    return env;
  }

  test.each<[string, () => Variables | Promise<Variables>, RegExp]>([
    ["KERBEROS_REQUIRED", () => kdc.withCache("none"), /you have no Kerberos ticket.*Run kinit/],
    ["TICKET_EXPIRED", expired, /ticket has expired.*Run kinit again/],
    ["CLOCK_SKEW", () => withClockAhead(kdc.kinit("alice", "ahead"), 3600), /clock is too far.*NTP/],
    ["UNKNOWN_PRINCIPAL", deletedUser, /does not accept your principal.*klist/],
    [
      "KDC_UNREACHABLE",
      async () => ({ ...kdc.kinit("alice", "new"), KRB5_CONFIG: await ownConfig() }),
      /no KDC answers.*krb5\.conf/,
    ],
  ])("is one message with its cure: %s", async (code, login, words) => {
    const env = await login();
    for (const path of [tree, `web${tree}`]) {
      const { status, stderr } = command(["plan", path], env);
      expect([status, stderr.trim().split("\n")]).toEqual([2, [expect.stringMatching(words)]]);
    }
    const { stdout } = command(["check", "-input", tree, "-output", `${home}/never`, "-mapper", "cat"], env);
    expect(stdout.match(/^error \w+/gm)).toEqual([`error ${code}`]);
  });

  test.each([
    ["the package koffi", "throw new Error('not installed')", "--omit=optional"],
    ["libgssapi_krb5.so.2", "return { load() { throw new Error('no such file') } }", "libgssapi-krb5-2"],
  ])("says what to install without %s, and local files still work", (missing, instead, cure) => {
    const directory = scratch({
      "hide.cjs": `const Module = require("node:module"), load = Module._load;
        Module._load = (name, ...rest) => { if (name === "koffi") { ${instead} } return load(name, ...rest); };`,
    });
    const env = { NODE_OPTIONS: `--require ${directory}/hide.cjs` };
    for (const path of [tree, `web${tree}`]) {
      const { status, stderr } = command(["plan", path], env);
      expect([status, stderr.includes(missing), stderr.includes(cure)], stderr).toEqual([2, true, true]);
    }
    succeed(["plan", `file://${directory}`], env);
  });

  test("names a server that the KDC does not know", async () => {
    const byAddress = (await activeNameNode("http")).replace("localhost", "127.0.0.1");
    await expect(plan(`webhdfs://${byAddress}/`)).rejects.toMatchObject(
      failure("UNKNOWN_PRINCIPAL", "HTTP/127.0.0.1"),
    );
  });

  test("points at the clock when it is the server that refuses", () => {
    const env = kdc.kinit("alice", "used");
    for (const path of [tree, `web${tree}`]) succeed(["fs", "-test", "-e", path], env);
    withClockAhead(env, 3600);
    const log = `${confDir}/../cluster.log`;
    const logged = fs.statSync(log).size;
    for (const path of [tree, `web${tree}`])
      expect(command(["plan", path], env).stderr).toContain("this machine's clock");
    // Nothing was awaited, so this also shows that the daemons can log while a test waits for a command.
    expect(String(fs.readFileSync(log).subarray(logged))).toContain("Clock skew too great");
  });
});

// A test file of their own would have to start a second cluster.
await import("./kerberos/secure-jobs.js");
await import("./kerberos/wire-privacy.js");

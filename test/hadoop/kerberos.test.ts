import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { Configuration } from "../../src/config/configuration.js";
import { Path } from "../../src/fs/path.js";
import { Stores } from "../../src/fs/stores.js";
import { planSplits } from "../../src/plan/plan-splits.js";
import { ServiceHttp } from "../../src/remote/service-http.js";
import { jobTokens, type JobTokens } from "../../src/runner/yarn/job-tokens.js";
import { PROTECTIONS } from "../../src/security/sasl.js";
import { urlStringOf, writeCredentials } from "../../src/security/tokens.js";
import { RULE_CASES } from "../security/rule-cases.js";
import { jsonLines, scratch, splitwright } from "../support/cli.js";
import { failure } from "../support/failure.js";
import { closedPort, startFaultProxy } from "../support/fault-proxy.js";
import { clusterConfDir, clusterSetting, control, kdcOf, startCluster } from "./support/cluster.js";
import { writeFiles } from "./support/hdfs.js";
import { LIGHT_JVM } from "./support/java.js";
import { krb5Conf, REALM } from "./support/kdc.js";
import { Oracle, type HadoopSplit } from "./support/oracle.js";
import { defines, jobIdIn } from "./support/yarn.js";

// A cluster of its own: a KDC, a KMS, and highly available HDFS and YARN that demand Kerberos.

type Variables = Record<string, string>;

const reused = process.env.SPLITWRIGHT_SECURE_CLUSTER;
const cluster = reused ? undefined : await startCluster({ secure: true });
const confDir = cluster?.confDir ?? String(reused);
const kdc = kdcOf(confDir);
const alice = kdc.kinit("alice");
const asBob = { ...kdc.kinit("gateway"), HADOOP_PROXY_USER: "bob" };
for (const [name, value] of Object.entries(alice)) vi.stubEnv(name, value);

const oracle = new Oracle({ confDir, jvmFlags: [...LIGHT_JVM, `-Djava.security.krb5.conf=${kdc.config}`] });
const id = randomUUID();
const [home, zone] = [`/tmp/${id}`, `/zone/${id}`];
const tree = `hdfs://testcluster${home}/tree`;
const TEXT = "b a\nc a\n".repeat(50);
const COUNTS = ["a\t100", "b\t50", "c\t50"];
let expected: HadoopSplit[];

function configured(settings: Variables = {}, env: Variables = {}) {
  const conf = new Configuration({ confDir, env });
  for (const [key, value] of Object.entries(settings)) conf.set(key, value);
  return conf;
}

function command(args: string[], env: Variables = {}, input?: string) {
  return splitwright(args, { env: { HADOOP_CONF_DIR: confDir, ...env }, input });
}

function succeed(args: string[], env?: Variables, input?: string) {
  const result = command(args, env, input);
  expect(result.status, result.stderr).toBe(0);
  return result;
}

async function plan(paths: string, settings?: Variables, env?: Variables) {
  return JSON.parse(JSON.stringify([...(await planSplits({ conf: configured(settings, env), paths }))]));
}

async function get(url: string) {
  const http = new ServiceHttp(configured(), { timeoutMs: 30_000 });
  const reply = await http.send(new URL(url));
  return { status: reply.status, text: await reply.text().finally(() => http.close()) };
}

async function activeNameNode(kind: "rpc" | "http") {
  const address = (kind: string, id: string) =>
    clusterSetting(`dfs.namenode.${kind}-address.testcluster.${id}`, confDir);
  return address(
    kind,
    (await get(`http://${address("http", "nn1")}/isActive`)).status === 200 ? "nn1" : "nn2",
  );
}

/** How many delegation tokens the NameNode would honour. */
async function validTokens(): Promise<number> {
  const { text } = await get(
    `http://${await activeNameNode("http")}/jmx?qry=Hadoop:service=*,name=FSNamesystem*`,
  );
  const counts = JSON.parse(text).beans.filter((bean: Variables) => bean["tag.HAState"] === "active");
  expect(counts).toHaveLength(1);
  return counts[0].CurrentTokensCount;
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
    for (const path of [tree, `web${tree}`])
      expect(command(["plan", path], env).stderr).toContain("this machine's clock");
  });
});

describe("a job's tokens", () => {
  async function withTokens(conf: Configuration, use: (tokens: JobTokens) => Promise<void>) {
    const stores = new Stores(conf);
    const observer = { onWarning: (warning: object) => expect.fail(JSON.stringify(warning)) };
    const tokens = await jobTokens(conf, new Path(tree), { conf, stores, observer });
    await use(tokens).finally(() => tokens.cancelUnused().finally(() => stores.close()));
  }
  const kmsTakes = async ({ tokens }: JobTokens) => {
    const token = [...tokens.values()].find(({ kind }) => kind === "kms-dt")!;
    const kms = token.service.replace("kms://http@", "http://");
    return (await fetch(`${kms}/v1/keys/names?delegation=${urlStringOf(token)}`)).ok;
  };

  test("are those that Hadoop's client gets, behind a mount table too", async () => {
    const settings = {
      "fs.viewfs.mounttable.view.link./a": tree,
      "fs.viewfs.mounttable.view.link./b": `hdfs://${await activeNameNode("rpc")}/tmp`,
      "fs.viewfs.mounttable.view.link./c": "file:///tmp",
      "mapreduce.input.fileinputformat.inputdir": "viewfs://view/a",
      "mapreduce.output.fileoutputformat.outputdir": `web${tree}/out`,
    };
    const paths = [tree, "viewfs://view/a", `web${tree}/out`];
    const hadoop = await oracle.ask<string[]>("JobTokens", { paths, settings });
    expect(hadoop).toHaveLength(4);
    await withTokens(configured(settings), async ({ tokens, cancelWhenComplete }) => {
      expect([...tokens.values()].map(({ kind, service }) => `${kind} ${service}`).sort()).toEqual(hadoop);
      expect(cancelWhenComplete).toBe(true);
    });
  });

  test("are cancelled if we fetched them, and never if they are the user's", async () => {
    const before = await validTokens();
    let fetched!: JobTokens;
    await withTokens(configured(), async (tokens) => {
      fetched = tokens;
      const file = `${scratch({ tokens: writeCredentials(tokens.tokens, new Map()) })}/tokens`;
      const supplied = [
        configured({}, { HADOOP_TOKEN_FILE_LOCATION: file }),
        configured({ "mapreduce.job.credentials.binary": file }),
      ];
      for (const conf of supplied) {
        await withTokens(conf, async (own) =>
          expect(own).toMatchObject({ tokens: tokens.tokens, cancelWhenComplete: false }),
        );
      }
      expect([await validTokens(), await kmsTakes(tokens)]).toEqual([before + 1, true]);
    });
    expect([await validTokens(), await kmsTakes(fetched)]).toEqual([before, false]);
  });

  test("are cancelled when the ResourceManager rejects the job", async () => {
    const before = await validTokens();
    const wrongRenewer = defines({
      "yarn.resourcemanager.principal": `mapred/localhost@${REALM}`,
      "splitwright.yarn.protocol": "rest",
    });
    const { stderr } = command([
      "run",
      ...wrongRenewer,
      "-input",
      `${home}/in`,
      "-output",
      `${home}/never`,
      "-mapper",
      "cat",
    ]);
    expect(stderr).toMatch(/rejected job_.*Failed to renew token/);
    expect(await validTokens()).toBe(before);
  });
});

function linesIn(directory: string) {
  return succeed(["fs", "-cat", `${directory}/part-*`])
    .stdout.trim()
    .split("\n")
    .sort();
}

describe.each([
  {
    protocol: "rest",
    protection: "integrity",
    streamer: { user: "bob", env: asBob },
    sleeper: { user: "alice", env: alice },
  },
  {
    protocol: "rpc",
    protection: "privacy",
    streamer: { user: "alice", env: alice },
    sleeper: { user: "bob", env: asBob },
  },
])("jobs through $protocol", ({ protocol, protection, streamer, sleeper }) => {
  const route = defines({ "splitwright.yarn.protocol": protocol, "hadoop.rpc.protection": protection });
  const small = defines({
    "mapreduce.job.maps": 1,
    "mapreduce.map.memory.mb": 512,
    "mapreduce.reduce.memory.mb": 512,
  });
  const statusOf = (id: string, env: Variables, ...flags: string[]) =>
    JSON.parse(command(["status", id, ...route, "--format", "json", ...flags], env).stdout);

  test(`a Streaming job of ${streamer.user} in an encryption zone, with its status and logs`, async () => {
    const { user, env } = streamer;
    const output = `${zone}/streaming-${protocol}`;
    const mapper = `sh -c 'echo "run by $mapreduce_job_user_name" >&2; tr " " "\\n" | sed "s/$/\t1/"'`;
    const job = ["-file", "examples/streaming/sum.sh", "-mapper", mapper, "-reducer", "sum.sh"];
    const { stderr } = succeed(
      ["run", "--verbose", ...route, ...small, "-input", `${zone}/in`, "-output", output, ...job],
      env,
    );
    expect(stderr.includes("using the ResourceManager's RPC")).toBe(protocol === "rpc");
    expect(stderr).not.toMatch(/hadoop\.auth|Negotiate |[\w+-]{80}/);
    expect(linesIn(output)).toEqual(COUNTS);
    expect(succeed(["fs", "-stat", "%u", `${output}/part-00000`]).stdout).toBe(`${user}\n`);

    const id = jobIdIn(stderr);
    const { state, counters } = statusOf(id, env);
    expect([state, counters["org.apache.hadoop.mapreduce.TaskCounter"].MAP_INPUT_RECORDS]).toEqual([
      "SUCCEEDED",
      100,
    ]);
    await expect
      .poll(() => command(["logs", id, ...route, "--log", "stderr"], env).stdout, {
        timeout: 60_000,
        interval: 1000,
      })
      .toContain(`run by ${user}`);
  });

  test("a module with reducers, through a mount table and a NameNode failover", async () => {
    const mounts = defines({ "fs.viewfs.mounttable.view.link./data": `hdfs://testcluster${home}` });
    const paths = ["-input", "viewfs://view/data/in", "-output", `viewfs://view/data/module-${protocol}`];
    const job = ["--job", "examples/wordcount.ts", "-numReduceTasks", "2", "--detach"];
    const { stdout, stderr } = succeed(["run", ...route, ...small, ...mounts, ...paths, ...job]);
    await control("namenode-failover", confDir);
    expect(jsonLines(succeed(["plan", tree, "--format", "jsonl"]).stdout)).toHaveLength(expected.length);
    const status = statusOf(jobIdIn(stdout + stderr), alice, "--wait");
    expect(status, status.diagnostics).toMatchObject({ state: "SUCCEEDED", reduces: { total: 2 } });
    expect(linesIn(`${home}/module-${protocol}`)).toEqual(COUNTS);
  });

  test(`a job of ${sleeper.user} is killed, and its job.xml holds no secret`, () => {
    const { user, env } = sleeper;
    const secrets = `${scratch({ "secrets.json": '{"database": "hunter2"}' })}/secrets.json`;
    const job = ["-input", `${home}/in`, "-output", `${home}/killed`, "-mapper", "sleep 600", "--detach"];
    const { stdout, stderr } = succeed(
      ["run", ...route, ...small, "-D", `mapreduce.job.credentials.json=${secrets}`, ...job],
      env,
    );
    const id = jobIdIn(stdout + stderr);
    const xml = succeed(
      ["fs", "-cat", `/tmp/hadoop-yarn/staging/${user}/.staging/${id}/job.xml`],
      env,
    ).stdout;
    expect(xml).toContain("sleep");
    expect(xml).not.toMatch(/hunter2|hadoop\.auth=|[\w+-]{80}/);
    succeed(["kill", id, ...route], env);
    expect(statusOf(id, env).state).toBe("KILLED");
    succeed(["fs", "-rm", "-r", "-f", `${home}/killed`]);
  });
});

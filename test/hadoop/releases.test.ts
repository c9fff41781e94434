import { execFile } from "node:child_process";
import { rmSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Configuration } from "../../src/config/configuration.js";
import { collectBytes, listEntries } from "../../src/fs/contents.js";
import { Path } from "../../src/core/fs/path.js";
import { Stores } from "../../src/fs/stores.js";
import { CLI, jsonLines, scratch } from "../support/cli.js";
import { Oracle } from "./support/oracle.js";
import { startSmallCluster, type SmallCluster, type SmallClusterOptions } from "./support/small-cluster.js";
import { defines, jobIdIn } from "./support/yarn.js";

// Clusters of other releases, set up as production clusters are. The client is given the site files and no more.

const LINES = Array.from({ length: 900 }, (_, line) => `word${line % 7}`);
const COUNTS = Array.from({ length: 7 }, (_, word) => `word${word}\t${word < 4 ? 129 : 128}\n`).join("");
const ONE_MAP = defines({ "mapreduce.input.fileinputformat.split.minsize": 2 ** 20 });

/** Starts a cluster for the tests of one `describe`, with a file of six blocks in /tmp/in. */
function useCluster(options: SmallClusterOptions) {
  let cluster: SmallCluster;
  let conf: Configuration;
  let stores: Stores;
  const pathOf = (pathname: string) => new Path(`${conf.get("fs.defaultFS")}${pathname}`);
  const hdfs = () => stores.of(pathOf("/"));
  const write = async (pathname: string, text: string) =>
    (await hdfs()).create(pathOf(pathname), Buffer.from(text));
  const read = async (pathname: string) => String(await collectBytes((await hdfs()).read(pathOf(pathname))));

  /** Not synchronous, since this process must keep draining the daemons' output. */
  const run = (args: string[], user = "alice") =>
    new Promise<{ status: unknown; stdout: string; stderr: string }>((resolve) => {
      const env = { ...process.env, HADOOP_CONF_DIR: cluster.confDir, HADOOP_USER_NAME: user };
      execFile(process.execPath, [CLI, ...args], { env, maxBuffer: 2 ** 26 }, (error, stdout, stderr) =>
        resolve({ status: error?.code ?? 0, stdout, stderr }),
      );
    });
  const succeed = async (args: string[], user?: string) => {
    const result = await run(args, user);
    expect(result.status, result.stderr).toBe(0);
    return result;
  };
  const webHdfs = async (pathname: string, query: string) => {
    const server = conf.get("dfs.namenode.http-address");
    const user = (await (await hdfs()).status(pathOf("/")))?.owner;
    const reply = await fetch(`http://${server}/webhdfs/v1${pathname}?${query}&user.name=${user}`, {
      method: "PUT",
    });
    expect(reply.ok, await reply.text()).toBe(true);
  };

  beforeAll(async () => {
    cluster = await startSmallCluster(options);
    conf = new Configuration({ confDir: cluster.confDir });
    stores = new Stores(conf.set("dfs.blocksize", 1024).set("splitwright.allow.plain.http", true));
    await write("/tmp/in/words", `${LINES.join("\n")}\n`);
  });
  afterAll(async () => {
    await stores?.close();
    await cluster?.stop();
  });

  test("plans as Hadoop's client does, over RPC and over WebHDFS", async () => {
    await write("/tmp/names/a é+%41/x.gz", "whole");
    const oracle = new Oracle({ confDir: cluster.confDir });
    const paths = ["/tmp/in", "/tmp/names/*"];
    const { splits } = await oracle.plan({ paths }).finally(() => oracle.close());
    expect(splits).toHaveLength(7);
    for (const root of [conf.get("fs.defaultFS"), `webhdfs://${conf.get("dfs.namenode.http-address")}`]) {
      const { stdout } = await succeed(["plan", "--format", "jsonl", ...paths.map((path) => root + path)]);
      expect(jsonLines(stdout)).toMatchObject(
        splits.map(({ path, start, length, hosts }) => {
          return { path: path!.replace(/^hdfs:\/\/[^/]+/, root!), start, length, hosts };
        }),
      );
    }
  });

  return {
    run,
    succeed,
    write,
    read,
    webHdfs,
    startWorker: () => cluster.startWorker(),
    names: async (pathname: string) =>
      (await listEntries(await hdfs(), pathOf(pathname))).map(({ path }) => path.name),
    jobs: async (...args: string[]) =>
      JSON.parse((await succeed(["jobs", "--format", "json", ...args])).stdout).jobs,
    findings: async (...args: string[]) => {
      const job = ["-input", "/tmp/in", "-output", "/tmp/unused", "-mapper", "cat"];
      return JSON.parse((await succeed(["check", "--format", "json", ...job, ...args])).stdout).findings;
    },
  };
}

describe("Hadoop 2.7.7, HDFS alone", () => {
  useCluster({ release: "2.7.7", yarn: false });
});

describe("Hadoop 3.3.6, with placement rules and no authentication filter", () => {
  const cluster = useCluster({
    release: "3.3.6",
    serverFiles: () => ({
      "core-site.xml": {
        "hadoop.http.filter.initializers":
          "org.apache.hadoop.security.HttpCrossOriginFilterInitializer,org.apache.hadoop.http.lib.StaticUserWebFilter",
        "hadoop.http.staticuser.user": "web",
      },
      "capacity-scheduler.xml": {
        "yarn.scheduler.capacity.root.queues": "default,etl",
        "yarn.scheduler.capacity.root.default.capacity": 0,
        "yarn.scheduler.capacity.root.default.state": "STOPPED",
        "yarn.scheduler.capacity.root.etl.capacity": 100,
        "yarn.scheduler.capacity.queue-mappings": "u:alice:etl,u:web:etl",
        "yarn.scheduler.capacity.queue-mappings-override.enable": true,
      },
    }),
  });

  test("a job runs as its user over RPC, where the rules place it, from an erasure-coded staging area", async () => {
    // One DataNode cannot hold a striped file, so staging works only if it switches the coding off.
    await cluster.webHdfs("/tmp/hadoop-yarn/staging/alice", "op=MKDIRS&permission=777");
    await cluster.webHdfs("/tmp/hadoop-yarn/staging/alice", "op=SETECPOLICY&ecpolicy=RS-6-3-1024k");
    const job = ["--job", "examples/wordcount.ts", "-input", "/tmp/in", "-output", "/tmp/out", ...ONE_MAP];
    const { stderr } = await cluster.succeed(["run", "--verbose", ...job]);
    expect(stderr).toContain("MAP_INPUT_RECORDS=900");
    expect(await cluster.read("/tmp/out/part-00000")).toBe(COUNTS);
    expect(await cluster.jobs("--all")).toMatchObject([
      { id: jobIdIn(stderr), user: "alice", queue: expect.stringMatching(/etl$/), state: "SUCCEEDED" },
    ]);
  });

  test.each(["alice", "web"])(
    "%s's job for a queue that the rules replace is taken, and can be killed",
    async (user) => {
      const job = [
        "--queue",
        "legacy",
        "-input",
        "/tmp/in",
        "-output",
        `/tmp/${user}`,
        "-mapper",
        "sleep 300",
      ];
      // For the static user itself, the REST API will do.
      const route = defines({ "splitwright.yarn.protocol": user === "web" ? "rest" : "rpc" });
      const id = (await cluster.succeed(["run", "--detach", ...route, ...job], user)).stdout.trim();
      expect(await cluster.jobs("--user", user, "--queue", "etl")).toMatchObject([{ id }]);
      expect((await cluster.succeed(["kill", id], user)).stdout).toBe(`Killed job ${id}\n`);
      expect(await cluster.names(`/tmp/hadoop-yarn/staging/${user}/.staging`)).toEqual([]);
    },
  );

  test("REST is refused, and not used, for a user whom it would replace", async () => {
    const { status, stderr } = await cluster.run([
      "jobs",
      ...defines({ "splitwright.yarn.protocol": "rest" }),
    ]);
    expect([status, stderr]).toEqual([2, expect.stringContaining("the REST API takes us for web")]);
  });
});

describe("Hadoop 3.5.0, with the fair scheduler and an encrypted staging area", () => {
  const cluster = useCluster({
    release: "3.5.0",
    worker: false,
    serverFiles: (root) => ({
      "core-site.xml": { "hadoop.security.key.provider.path": `jceks://file${root}/keys.jceks` },
      "hdfs-site.xml": { "test.cluster.encryption.zone": "/zone" },
      "yarn-site.xml": {
        "yarn.resourcemanager.scheduler.class":
          "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler",
      },
      "fair-scheduler.xml": `<allocations>
        <queueMaxAMShareDefault>-1</queueMaxAMShareDefault>
        <queue name="teams"><queue name="small"><maxResources>512 mb, 1 vcores</maxResources></queue></queue>
      </allocations>`,
    }),
  });

  const PLAIN_HTTP = { "splitwright.allow.plain.http": "true" };

  test("the files of the zone, and no others, are kept from plain HTTP", async () => {
    await cluster.write("/zone/kept", "1");
    for (const args of [
      ["-cat", "/zone/kept"],
      ["-cp", "/tmp/in/words", "/zone/words"],
    ])
      expect((await cluster.run(["fs", ...args])).stderr).toMatch(/encryption zone.*allow\.plain\.http=true/);
    expect(await cluster.names("/zone")).toEqual(["kept"]);
    await cluster.succeed(["fs", "-cat", "/tmp/in/words"]);
    expect((await cluster.succeed(["fs", ...defines(PLAIN_HTTP), "-cat", "/zone/kept"])).stdout).toBe("1");
  });

  test("a job needs nothing of the client's once it is submitted", async () => {
    await cluster.write("/zone/one", "1");
    const client = scratch({
      "bin/map.sh": '#!/bin/sh\nsed "s/$/\\t$(cat one)/"\n',
      "sum.sh": "#!/bin/sh\nawk '{ n[$1] += $2 } END { for (w in n) print w \"\\t\" n[w] }' | sort\n",
      "quiet.properties": [
        "log4j.rootLogger=INFO,file",
        "log4j.appender.file=org.apache.log4j.FileAppender",
        "log4j.appender.file.File=${yarn.app.container.log.dir}/syslog",
        "log4j.appender.file.layout=org.apache.log4j.PatternLayout",
        "log4j.appender.file.layout.ConversionPattern=own layout: %m%n",
      ].join("\n"),
    });
    const { stdout } = await cluster.succeed([
      ...["run", "--detach", "-input", "/tmp/in", "-output", "/tmp/out", ...ONE_MAP],
      ...["-file", `${client}/bin/map.sh`, "-mapper", `${client}/bin/map.sh`],
      ...["-files", `${client}/sum.sh,hdfs:///zone/one`, "-reducer", "sum.sh"],
      ...defines({
        "mapreduce.job.log4j-properties-file": `${client}/quiet.properties`,
        "yarn.app.mapreduce.am.staging-dir": "/zone/staging",
        "splitwright.yarn.protocol": "rest",
        ...PLAIN_HTTP,
      }),
    ]);
    const id = stdout.trim();
    const staged = Configuration.fromXml(await cluster.read(`/zone/staging/alice/.staging/${id}/job.xml`));
    // Everyone may read /zone/one, but a shared copy on a worker would lie there decrypted.
    expect(staged.get("mapreduce.job.cache.files.visibilities")).toBe("false,false,false,false");

    rmSync(client, { recursive: true });
    await cluster.startWorker();
    const status = JSON.parse((await cluster.succeed(["status", id, "--wait", "--format", "json"])).stdout);
    expect(await cluster.read("/tmp/out/part-00000")).toBe(COUNTS);
    // The history server knows the job, although it was staged in another place than the site files name.
    expect(status.counters["org.apache.hadoop.mapreduce.TaskCounter"].MAP_INPUT_RECORDS).toBe(900);
    const logs = async () => (await cluster.run(["logs", id, "--task", "_m_", "--log", "syslog"])).stdout;
    await expect.poll(logs, { timeout: 120_000, interval: 1000 }).toContain("own layout: Processing split");
  });

  test("the preflight reads the fair scheduler's queues", async () => {
    const about = async (queue: string) =>
      (await cluster.findings("--queue", queue))
        .filter(({ code }: { code: string }) => /^(?:QUEUE|CONTAINER)_/.test(code))
        .map(({ severity, code }: Record<string, string>) => `${severity} ${code}`);
    expect(await about("default")).toEqual([]);
    expect(await about("teams")).toEqual(["warning QUEUE_UNKNOWN"]);
    expect(await about("teams.new")).toEqual(["info QUEUE_UNKNOWN"]);
    expect(await about("teams.small")).toEqual(Array(3).fill("warning CONTAINER_TOO_LARGE"));
  });
});

import { describe, expect, test } from "vitest";
import type { Configuration } from "../../../src/config/configuration.js";
import { Path } from "../../../src/core/fs/path.js";
import { Stores } from "../../../src/fs/stores.js";
import { jobTokens, type JobTokens } from "../../../src/runner/yarn/job-tokens.js";
import { urlStringOf, writeCredentials } from "../../../src/security/tokens.js";
import { jsonLines, scratch } from "../../support/cli.js";
import { runSection } from "../../support/manual.js";
import { control } from "../support/cluster.js";
import { REALM } from "../support/kdc.js";
import { defines, jobIdIn } from "../support/yarn.js";
import {
  activeNameNode,
  alice,
  asBob,
  command,
  confDir,
  configured,
  COUNTS,
  expected,
  home,
  linesIn,
  oracle,
  request,
  succeed,
  tree,
  validTokens,
  zone,
  type Variables,
} from "./secure-cluster.js";

// The part of kerberos.test.ts that submits jobs to YARN.

describe("a job's tokens", () => {
  async function withTokens(
    conf: Configuration,
    use: (tokens: JobTokens) => Promise<void>,
    expectedWarnings: string[] = [],
  ) {
    const stores = new Stores(conf);
    const warnings: string[] = [];
    const observer = { onWarning: ({ code }: { code: string }) => warnings.push(code) };
    const tokens = await jobTokens(conf, new Path(tree), { conf, stores, observer });
    await use(tokens).finally(() => tokens.cancelUnused().finally(() => stores.close()));
    expect(warnings).toEqual(expectedWarnings);
  }
  const kmsTakes = async ({ tokens }: JobTokens) => {
    const token = [...tokens.values()].find(({ kind }) => kind === "kms-dt")!;
    const kms = token.service.replace("kms://https@", "https://");
    return (await request(`${kms}/v1/keys/names?delegation=${urlStringOf(token)}`)).status === 200;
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

  test("are all cancelled with the job, as in Hadoop, if only some are the user's", async () => {
    await withTokens(configured(), async ({ tokens }) => {
      const own = new Map([...tokens].filter(([, { kind }]) => kind === "kms-dt"));
      const file = `${scratch({ tokens: writeCredentials(own, new Map()) })}/tokens`;
      const conf = configured({ "mapreduce.job.credentials.binary": file });
      await withTokens(conf, async (mixed) => expect(mixed.cancelWhenComplete).toBe(true), [
        "OWN_TOKEN_CANCELLED",
      ]);
    });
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
  const stagedIn = (directory: string) => defines({ "yarn.app.mapreduce.am.staging-dir": directory });
  const statusOf = (id: string, env: Variables, ...flags: string[]) =>
    JSON.parse(command(["status", id, ...route, "--format", "json", ...flags], env).stdout);

  test(`a Streaming job of ${streamer.user} staged and run in an encryption zone, with its status and logs`, async () => {
    const { user, env } = streamer;
    const output = `${zone}/streaming-${protocol}`;
    const mapper = `sh -c 'echo "run by $mapreduce_job_user_name" >&2; tr " " "\\n" | sed "s/$/\t1/"'`;
    // Anyone may read this one, but a NodeManager that took it for public would have no key to it.
    const shared = [
      "-files",
      `hdfs://testcluster${zone}/in/text`,
      ...stagedIn(`${zone}/staging-${protocol}`),
    ];
    const job = ["-file", "examples/streaming/sum.sh", "-mapper", mapper, "-reducer", "sum.sh"];
    const { stderr } = succeed(
      ["run", "--verbose", ...route, ...small, ...shared, "-input", `${zone}/in`, "-output", output, ...job],
      env,
    );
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

  test("a module with reducers, staged under erasure coding, through a mount table and a failover", async () => {
    const striped = `${home}/striped-${protocol}`;
    succeed(["fs", "-mkdir", striped]);
    const url = `http://${await activeNameNode("http")}/webhdfs/v1${striped}?op=SETECPOLICY&ecpolicy=XOR-2-1-1024k`;
    expect((await request(url, "PUT")).status).toBe(200);

    const mounts = defines({ "fs.viewfs.mounttable.view.link./data": `hdfs://testcluster${home}` });
    const paths = ["-input", "viewfs://view/data/in", "-output", `viewfs://view/data/module-${protocol}`];
    const job = ["--job", "examples/wordcount.ts", "-numReduceTasks", "2", "--detach"];
    const { stdout, stderr } = succeed([
      "run",
      ...route,
      ...small,
      ...stagedIn(striped),
      ...mounts,
      ...paths,
      ...job,
    ]);
    const id = jobIdIn(stdout + stderr);
    const staged = ["alice", "alice/.staging", `alice/.staging/${id}/job.xml`].map(
      (name) => `${striped}/${name}`,
    );
    expect(succeed(["fs", "-ls", "-d", "-e", ...staged]).stdout).toMatch(
      /^drwxr-xr-x .* XOR-2-1-1024k .*\ndrwx------ .* XOR-2-1-1024k .*\n-rw-r--r-- .* Replicated /,
    );
    await control("namenode-failover", confDir);
    expect(jsonLines(succeed(["plan", tree, "--format", "jsonl"]).stdout)).toHaveLength(expected.length);
    const status = statusOf(id, alice, "--wait");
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

test("the tutorial's last step works as it is written", async () => {
  const [page, cwd] = ["docs/tutorial.md", scratch()];
  await runSection(page, "6. ", { cwd });
  await runSection(page, "9. ", { cwd, env: { HADOOP_CONF_DIR: confDir } });
  succeed(["fs", "-rm", "-r", "logs", "fast"]);
});
